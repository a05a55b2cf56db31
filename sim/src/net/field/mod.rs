//! How the fields of components become numbers and bytes.

mod cells;
mod exact;
mod layout;
mod numbers;
mod queue;

pub use cells::{Blob, Cell, Reader, Stamp, VALUE_BITS, VALUE_MASK, Writer, stamp_of};
pub use exact::{Each, Exact, Serde};
pub use layout::{Field, Layout, Mode, Scope, Slot};
pub use numbers::{Angle, Quantised, Ranged};
pub use queue::Queue;

use nextthink_core::Component;

/// A component that is sent to clients. Use `#[derive(Replicate)]`, and mark fields with `#[net]`.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not replicated",
    note = "add `#[derive(Replicate)]` to it, and `#[net]` to the fields to send"
)]
pub trait Replicate: Component {
    #[doc(hidden)]
    fn describe(layout: &mut Layout<'_>);

    /// Whether any field that is sent differs.
    #[doc(hidden)]
    fn differs(&self, other: &Self) -> bool;

    #[doc(hidden)]
    fn write(&self, out: &mut Writer<'_>);

    #[doc(hidden)]
    fn read(input: &mut Reader<'_>) -> Option<Self>;
}

/// Turns a field into a fixed list of slots, each a number of up to 24 bits or a run of bytes. Only
/// the slots that changed are sent, at the cost of a bit for each of the others.
///
/// Its `Debug` text must cover its settings, since the handshake compares that.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot send a field of type `{T}`",
    note = "use `range` for integers, `range` with `step` for floats and vectors, \
            `with = Serde` for any serde type, or a codec of your own"
)]
pub trait Codec<T>: std::fmt::Debug {
    /// Declares the slots.
    fn layout(&self, layout: &mut Layout<'_>);

    /// Fills each of them, in order.
    fn write(&self, value: &T, out: &mut Writer<'_>);

    /// The reverse. `None` if no value has these slots.
    fn read(&self, input: &mut Reader<'_>) -> Option<T>;
}
