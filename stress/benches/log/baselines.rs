//! Two other ways to find a record. Both find a tick by subtraction, and so allow no gaps.

use hashbrown::HashMap;
use nextthink::Tick;
use nextthink::log::{ComponentTypeId, NetworkId, Pack};

use crate::scene::{PLACE, Scene, TICKS};

/// One tick of a baseline.
pub trait Finder: Default {
    fn add(&mut self, id: NetworkId, component: ComponentTypeId, span: Span);
    fn find(&self, id: NetworkId, component: ComponentTypeId) -> Option<Span>;
}

/// Where a record is among its tick's bytes.
#[derive(Clone, Copy, Default)]
pub struct Span {
    start: u32,
    len: u16,
}

pub struct Baseline<F> {
    oldest: Tick,
    ticks: Vec<(F, Vec<u8>)>,
}

impl<F: Finder> Baseline<F> {
    pub fn new(scene: Scene) -> Self {
        let fill = |tick| {
            let (mut finder, mut bytes) = (F::default(), Vec::new());
            for (id, place) in scene.packet(tick) {
                let (start, len) = (bytes.len(), place.packed_len());
                bytes.resize(start + len, 0);
                place.pack(&mut &mut bytes[start..]);
                finder.add(id, PLACE, Span { start: start as u32, len: len as u16 });
            }
            (finder, bytes)
        };
        Self { oldest: Tick(0), ticks: (0..TICKS).map(fill).collect() }
    }

    #[inline(always)]
    pub fn locate(&self, tick: Tick, id: NetworkId, component: ComponentTypeId) -> Option<&[u8]> {
        let (finder, bytes) = self.ticks.get(tick.0.wrapping_sub(self.oldest.0) as usize)?;
        let span = finder.find(id, component)?;
        Some(&bytes[span.start as usize..][..span.len.into()])
    }
}

/// hashbrown with its default hasher.
#[derive(Default)]
pub struct Map(HashMap<(NetworkId, ComponentTypeId), Span>);

impl Finder for Map {
    fn add(&mut self, id: NetworkId, component: ComponentTypeId, span: Span) {
        self.0.insert((id, component), span);
    }

    #[inline(always)]
    fn find(&self, id: NetworkId, component: ComponentTypeId) -> Option<Span> {
        self.0.get(&(id, component)).copied()
    }
}

const PAGE_RECORDS: usize = 39;

/// Pages of 39 records, each headed by a 256-bit Bloom filter on the id.
///
/// It has every advantage: the filters lie together, apart from their pages, an id is hashed once
/// a lookup, and a filter is tested without a branch for each bit.
#[derive(Default)]
pub struct BloomPages {
    filters: Vec<[u64; 4]>,
    records: Vec<(NetworkId, ComponentTypeId, Span)>,
}

/// A bit in each word. Four or five bits give the fewest false positives at this load.
#[inline(always)]
fn bloom_bits(id: NetworkId) -> [u64; 4] {
    let hash = crate::scene::scramble(id.0);
    [0, 6, 12, 18].map(|shift| 1 << (hash >> shift & 63))
}

impl Finder for BloomPages {
    fn add(&mut self, id: NetworkId, component: ComponentTypeId, span: Span) {
        let page = self.records.len() / PAGE_RECORDS;
        self.filters.resize(page + 1, [0; 4]);
        self.filters[page].iter_mut().zip(bloom_bits(id)).for_each(|(word, bit)| *word |= bit);
        self.records.push((id, component, span));
    }

    #[inline(always)]
    fn find(&self, id: NetworkId, component: ComponentTypeId) -> Option<Span> {
        let bits = bloom_bits(id);
        let may_have =
            |filter: &[u64; 4]| (0..4).fold(0, |lacked, it| lacked | bits[it] & !filter[it]) == 0;
        let pages = self.filters.iter().enumerate().filter(|(_, filter)| may_have(filter));
        let mut pages = pages.map(|(page, _)| &self.records[page * PAGE_RECORDS..]);
        pages.find_map(|page| {
            let mut records = page.iter().take(PAGE_RECORDS);
            records.find(|it| it.0 == id && it.1 == component).map(|it| it.2)
        })
    }
}
