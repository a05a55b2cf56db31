//! A broken promise of the engine.

pub struct Violation(pub String);

/// Any error that the soak did not provoke is one.
impl<E: std::fmt::Display> From<E> for Violation {
    fn from(cause: E) -> Self {
        Self(cause.to_string())
    }
}

/// Like `assert!`, but returns a [`Violation`].
macro_rules! ensure {
    ($holds:expr, $($what:tt)+) => {
        let holds: bool = $holds;
        if !holds {
            return Err(format!($($what)+).into());
        }
    };
}

pub(super) use ensure;
