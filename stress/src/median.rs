//! The middle of several runs, which a disturbed run cannot move far.

use std::time::Duration;

/// # Panics
///
/// If there are no times.
pub fn median(times: impl IntoIterator<Item = Duration>) -> Duration {
    let mut times: Vec<Duration> = times.into_iter().collect();
    times.sort_unstable();
    (times[(times.len() - 1) / 2] + times[times.len() / 2]) / 2
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn odd_and_even_counts() {
        assert_eq!(median([90, 1, 2].map(Duration::from_secs)), Duration::from_secs(2));
        assert_eq!(median([90, 1, 2, 4].map(Duration::from_secs)), Duration::from_secs(3));
    }
}
