//! Marks stretches of work for profilers. Without the `tracing` feature, the marks are no code.

/// `let _span = span!(LEVEL, "name", field = value)` lasts to the end of the scope. The values are
/// only worked out if somebody listens.
#[cfg(feature = "tracing")]
macro_rules! span {
    ($level:ident, $name:literal $(, $field:ident = $value:expr)*) => {
        tracing::span!(target: "nextthink", tracing::Level::$level, $name $(, $field = $value)*)
            .entered()
    };
}

#[cfg(not(feature = "tracing"))]
macro_rules! span {
    ($level:ident, $name:literal $(, $field:ident = $value:expr)*) => {{
        $(_ = || $value;)*
        $crate::spans::Span
    }};
}

pub(crate) use span;

#[cfg(feature = "tracing")]
pub type Span = tracing::span::EnteredSpan;

#[cfg(not(feature = "tracing"))]
pub struct Span;

/// So that one can be ended early in the same way.
#[cfg(not(feature = "tracing"))]
impl Drop for Span {
    #[inline(always)]
    fn drop(&mut self) {}
}
