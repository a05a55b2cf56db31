//! Borrows several elements of a slice at once.

/// The elements at `indices`, which must ascend.
pub fn pick_mut<T>(
    items: &mut [T],
    indices: impl ExactSizeIterator<Item = usize>,
) -> impl ExactSizeIterator<Item = &mut T> {
    let (mut rest, mut passed) = (items.iter_mut(), 0);
    indices.map(move |index| {
        let skip = index.checked_sub(passed).expect("indices ascend");
        passed = index + 1;
        rest.nth(skip).expect("indices are in range")
    })
}
