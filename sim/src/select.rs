//! Finds the few items of a slice that pass a test.

use nextthink_core::engine::mask_of;

/// The indices of the items that pass `test`, in order.
///
/// It tests 64 items at a time without branching, so a simple test runs on vector instructions. In a
/// slice think that acts on few entities, that is several times faster than an `if` for each.
///
/// ```
/// let health = [10, 0, 7, -3];
/// let dead: Vec<usize> = nextthink::indices_where(&health, |&health| health <= 0).collect();
/// assert_eq!(dead, [1, 3]);
/// ```
#[inline(always)]
pub fn indices_where<T>(items: &[T], test: impl Fn(&T) -> bool) -> impl Iterator<Item = usize> {
    IndicesWhere { rest: items, test, end: 0, passed: 0 }
}

struct IndicesWhere<'a, T, F> {
    rest: &'a [T],
    test: F,
    /// One past the block of 64 that `passed` has a bit for each item of.
    end: usize,
    passed: u64,
}

impl<T, F: Fn(&T) -> bool> Iterator for IndicesWhere<'_, T, F> {
    type Item = usize;

    #[inline(always)]
    fn next(&mut self) -> Option<usize> {
        while self.passed == 0 {
            if self.rest.is_empty() {
                return None;
            }
            let block;
            (block, self.rest) = self.rest.split_at(self.rest.len().min(64));
            (self.passed, self.end) = (mask_of(block, &self.test), self.end + 64);
        }
        let index = self.end - 64 + self.passed.trailing_zeros() as usize;
        self.passed &= self.passed - 1;
        Some(index)
    }
}
