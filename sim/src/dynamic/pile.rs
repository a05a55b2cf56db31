//! The run-time messages of one type that one job sends.

use bytemuck::{Pod, Zeroable};
use nextthink_core::dynamic::{ValueLayout, copy_bytes};
use nextthink_core::engine::clear_for_reuse;

use super::MessageType;
use super::letter::DynamicLetter;
use crate::message::{AnyMessage, LetterId, Letters, Pile};

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, align(64))]
struct Line([u8; 64]);

const _: () = assert!(align_of::<Line>() >= ValueLayout::MAX_ALIGN);

/// An aligned array of values. It has a cache line of its own, as typed piles do.
#[repr(align(64))]
pub struct BytePile {
    kind: MessageType,
    size: usize,
    len: usize,
    lines: Vec<Line>,
}

impl BytePile {
    pub fn new(kind: &MessageType) -> Self {
        Self { kind: kind.clone(), size: kind.size(), len: 0, lines: Vec::new() }
    }

    /// Appends `count` values.
    #[inline]
    pub fn extend(&mut self, count: usize, bytes: &[u8]) {
        let room = self.len * self.size..(self.len + count) * self.size;
        if room.end > size_of_val(&*self.lines) {
            self.lines.resize(room.end.div_ceil(size_of::<Line>()), Line::zeroed());
        }
        copy_bytes(bytes, &mut bytemuck::cast_slice_mut(&mut self.lines)[room]);
        self.len += count;
    }

    #[inline]
    pub fn get(&self, index: usize) -> &[u8] {
        &self.bytes()[index * self.size..][..self.size]
    }

    pub fn iter(&self) -> impl Iterator<Item = &[u8]> {
        (0..self.len).map(|index| self.get(index))
    }

    #[inline]
    fn bytes(&self) -> &[u8] {
        &bytemuck::cast_slice(&self.lines)[..self.len * self.size]
    }
}

impl Pile for BytePile {
    fn clear(&mut self) {
        self.len = 0;
        clear_for_reuse(&mut self.lines);
    }

    fn move_to(&mut self, letters: &mut Letters) -> LetterId {
        let (first, pile) = letters.byte_pile(&self.kind);
        pile.extend(self.len, self.bytes());
        self.len = 0;
        first
    }

    fn boxed(&self, index: usize) -> Box<dyn AnyMessage> {
        DynamicLetter::boxed(&self.kind, self.get(index))
    }

    #[inline]
    fn len(&self) -> usize {
        self.len
    }
}
