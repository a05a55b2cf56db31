//! Which bytes of a value are numbers, and which are padding.

use std::alloc::Layout;
use std::ops::Range;

use bytemuck::{Pod, bytes_of, pod_read_unaligned};

use crate::hash::StateHasher;
use crate::log::{Adapter, Blend, Stepped};

/// How the bytes of a [`Field`] are hashed and interpolated.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FieldKind {
    /// Integers, flags and entity handles. Every bit counts, and they step from tick to tick.
    Bits,
    /// One or more `f32`. They blend, and all NaNs hash alike.
    F32,
    /// One or more `f64`, likewise.
    F64,
}

/// A part of a value.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Field {
    /// Where it is.
    pub bytes: Range<usize>,
    /// What it holds.
    pub kind: FieldKind,
}

/// Why a [`ValueLayout`] is impossible.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum LayoutError {
    /// The alignment is not a power of two, or is too large.
    #[error("the alignment is a power of two up to {}, not {}", ValueLayout::MAX_ALIGN, .0)]
    Align(usize),
    /// The size is too large, or would leave the next value of an array unaligned.
    #[error("the size is a multiple of the alignment, up to {}, not {}", ValueLayout::MAX_SIZE, .0)]
    Size(usize),
    /// A field does not fit.
    #[error("the field at bytes {0:?} {1}")]
    Field(Range<usize>, &'static str),
}

/// The size, alignment and fields of a component or message that is defined at run time.
///
/// Bytes in no field are padding: hashes and saves never depend on them.
#[derive(Clone, Debug)]
pub struct ValueLayout {
    layout: Layout,
    fields: Vec<Field>,
    padding: Vec<Range<usize>>,
}

impl ValueLayout {
    /// The most bytes in a value.
    pub const MAX_SIZE: usize = 1 << 16;
    /// The strictest alignment.
    pub const MAX_ALIGN: usize = 64;

    /// A layout with these fields, in any order. With none, the whole value is [`FieldKind::Bits`].
    pub fn new(size: usize, align: usize, fields: &[Field]) -> Result<Self, LayoutError> {
        if !align.is_power_of_two() || align > Self::MAX_ALIGN {
            return Err(LayoutError::Align(align));
        }
        let layout = Layout::from_size_align(size, align).ok();
        let layout = layout.filter(|_| size <= Self::MAX_SIZE && size.is_multiple_of(align));
        let mut whole = Self::from(layout.ok_or(LayoutError::Size(size))?);
        let mut fields = fields.to_vec();
        fields.sort_by_key(|field| field.bytes.start);
        let mut end = if fields.is_empty() { size } else { 0 };
        for field in fields {
            let refuse = |reason| Err(LayoutError::Field(field.bytes.clone(), reason));
            let unit = match field.kind {
                FieldKind::Bits => 1,
                FieldKind::F32 => size_of::<f32>(),
                FieldKind::F64 => size_of::<f64>(),
            };
            if field.bytes.is_empty() || field.bytes.end > size {
                return refuse("is empty, or ends after the value does");
            } else if field.bytes.start < end {
                return refuse("overlaps another");
            } else if !field.bytes.len().is_multiple_of(unit) {
                return refuse("is not a whole number of floats");
            }
            whole.padding.push(end..field.bytes.start);
            end = field.bytes.end;
            whole.fields.push(field);
        }
        whole.padding.push(end..size);
        whole.padding.retain(|gap| !gap.is_empty());
        Ok(whole)
    }

    /// The size and alignment.
    #[inline]
    pub fn layout(&self) -> Layout {
        self.layout
    }

    #[inline]
    fn floats(&self) -> impl Iterator<Item = &Field> {
        self.fields.iter().filter(|it| it.kind != FieldKind::Bits)
    }

    /// Zeroes the padding of a run of values.
    #[inline]
    pub fn clear_padding(&self, values: &mut [u8]) {
        for gap in &self.padding {
            let values = values.chunks_exact_mut(self.layout.size());
            values.for_each(|value| value[gap.clone()].fill(0));
        }
    }

    /// Adds a run of values to a state hash.
    pub fn hash(&self, values: &[u8], hasher: &mut StateHasher) {
        if self.padding.is_empty() && self.floats().next().is_none() {
            return hasher.add_bytes(values);
        }
        let mut values = values.to_vec();
        self.clear_padding(&mut values);
        for Field { bytes, kind } in self.floats() {
            for value in values.chunks_exact_mut(self.layout.size()) {
                let field = &mut value[bytes.clone()];
                match kind {
                    FieldKind::F32 => unify_nans(field, f32::is_nan, f32::NAN),
                    _ => unify_nans(field, f64::is_nan, f64::NAN),
                }
            }
        }
        hasher.add_bytes(&values);
    }

    /// A value as its fields, by their offsets. Without any, as its bytes.
    #[cfg(feature = "json")]
    #[doc(hidden)]
    pub fn json(&self, value: &[u8]) -> crate::codec::Json {
        use crate::codec::{Json, Object, Plain, json};

        fn numbers<T: Pod + Plain>(bytes: &[u8]) -> Json {
            let numbers = bytes.chunks_exact(size_of::<T>()).map(pod_read_unaligned::<T>);
            json(numbers.map(T::readable).collect::<Vec<_>>())
        }

        if self.fields.is_empty() {
            return json(value);
        }
        let show = |Field { bytes, kind }: &Field| {
            let show = match kind {
                FieldKind::Bits => numbers::<u8>,
                FieldKind::F32 => numbers::<f32>,
                FieldKind::F64 => numbers::<f64>,
            };
            (bytes.start, show(&value[bytes.clone()]))
        };
        json(Object(self.fields.iter().map(show).collect()))
    }

    /// Writes the value a fraction `t` of the way from one to the other.
    #[inline]
    pub(super) fn blend(&self, [from, to]: [&[u8]; 2], t: f32, out: &mut [u8]) {
        out.copy_from_slice(Stepped.blend(&from, &to, t));
        for Field { bytes, kind } in self.floats() {
            let (ends, out) = ([&from[bytes.clone()], &to[bytes.clone()]], &mut out[bytes.clone()]);
            match kind {
                FieldKind::F32 => blend_each::<f32>(ends, t, out),
                _ => blend_each::<f64>(ends, t, out),
            }
        }
    }
}

/// Every byte counts. The size is padded to the alignment.
impl From<Layout> for ValueLayout {
    fn from(layout: Layout) -> Self {
        Self { layout: layout.pad_to_align(), fields: Vec::new(), padding: Vec::new() }
    }
}

#[inline]
fn unify_nans<T: Pod>(field: &mut [u8], is_nan: impl Fn(T) -> bool, nan: T) {
    let numbers = field.chunks_exact_mut(size_of::<T>());
    for number in numbers.filter(|it| is_nan(pod_read_unaligned(it))) {
        number.copy_from_slice(bytes_of(&nan));
    }
}

/// Blends runs of `T`, which need not be aligned.
#[inline]
pub(super) fn blend_each<T: Pod + Blend>(ends: [&[u8]; 2], t: f32, out: &mut [u8]) {
    let size = size_of::<T>().max(1);
    let [from, to] = ends.map(|end| end.chunks_exact(size).map(pod_read_unaligned::<T>));
    for (out, (from, to)) in out.chunks_exact_mut(size).zip(from.zip(to)) {
        out.copy_from_slice(bytes_of(&from.blend(&to, t)));
    }
}

/// `copy_from_slice`, without a call for the sizes that most values have.
#[doc(hidden)]
#[inline(always)]
pub fn copy_bytes(from: &[u8], to: &mut [u8]) {
    assert_eq!(from.len(), to.len());
    match from.len() {
        4 => to[..4].copy_from_slice(&from[..4]),
        8 => to[..8].copy_from_slice(&from[..8]),
        12 => to[..12].copy_from_slice(&from[..12]),
        16 => to[..16].copy_from_slice(&from[..16]),
        _ => to.copy_from_slice(from),
    }
}
