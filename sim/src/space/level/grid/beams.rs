//! Lights a grid from whole sectors, to find all that some line from them can reach.
//!
//! Lines are grouped by the axis that they mostly follow, their direction along it, and a range of
//! slopes. Each group is carried from one line of tiles to the next as spans across it, which widen
//! by those slopes and are cut by walls. That lights every line of the group, and a little more.

use std::ops::Range;

use nextthink_core::engine::ones;

use super::sectors::{SectorSet, Sectors};

/// Spans are measured in this many parts of a tile, and each group's slopes differ by one part.
const PARTS: i32 = 4;

/// The stretches of one line of tiles that have no wall, in order.
pub type Gaps = Vec<Range<i32>>;

/// What the lines that mostly follow one axis reach from `sources`. Both sets have a word for each
/// step along that axis, and `gaps_of` gives each of the `count` lines of tiles across it.
pub fn light<'a>(
    sectors: Sectors,
    sources: &SectorSet,
    count: i32,
    gaps_of: impl Fn(i32) -> &'a Gaps,
) -> SectorSet {
    let (mut lit, mut spans, mut next) = (SectorSet::EMPTY, Vec::new(), Vec::new());
    let source_lines = || (0..count).filter(|line| sources.0[(line / sectors.side) as usize] != 0);
    let (Some(first), Some(last)) = (source_lines().next(), source_lines().next_back()) else {
        return lit;
    };
    let width = sectors.side * PARTS;
    for (slope, (start, step)) in
        (-PARTS..PARTS).flat_map(|it| [(it, (first, 1)), (it, (last, -1))])
    {
        let (mut line, (down, up)) = (start, (slope.min(0), (slope + 1).max(0)));
        spans.clear();
        while (0..count).contains(&line) && (!spans.is_empty() || (first..=last).contains(&line)) {
            let (word, gaps) = ((line / sectors.side) as usize, gaps_of(line));
            let entering = spans.drain(..).map(|span| (span, (slope, slope + 1)));
            // These may start anywhere within the line, and so go any part of the way.
            let starting = ones(sources.0[word])
                .map(|at| (at as i32 * width..(at as i32 + 1) * width, (down, up)));
            for (span, (least, most)) in entering.chain(starting) {
                for (part, gap) in parts_in_gaps(span, gaps) {
                    let (low, high) =
                        ((part.start + down).max(gap.start), (part.end + up).min(gap.end) - 1);
                    lit.0[word] |= u64::MAX << (low / width) & u64::MAX >> (63 - high / width);
                    next.push((part.start + least).max(gap.start)..(part.end + most).min(gap.end));
                }
            }
            merge(&mut next, &mut spans);
            line += step;
        }
    }
    lit
}

/// Each part of `span` that is in a gap, and that gap.
fn parts_in_gaps(span: Range<i32>, gaps: &Gaps) -> impl Iterator<Item = (Range<i32>, Range<i32>)> {
    let first = gaps.partition_point(|gap| gap.end * PARTS <= span.start);
    let gaps = gaps[first..].iter().map(|gap| gap.start * PARTS..gap.end * PARTS);
    gaps.take_while(move |gap| gap.start < span.end)
        .map(move |gap| (span.start.max(gap.start)..span.end.min(gap.end), gap))
}

/// Moves `spans` to `merged`, joining those that meet.
fn merge(spans: &mut Vec<Range<i32>>, merged: &mut Vec<Range<i32>>) {
    spans.retain(|span| !span.is_empty());
    spans.sort_by_key(|span| span.start);
    for span in spans.drain(..) {
        match merged.last_mut() {
            Some(last) if span.start <= last.end => last.end = last.end.max(span.end),
            _ => merged.push(span),
        }
    }
}
