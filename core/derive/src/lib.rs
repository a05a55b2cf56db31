//! Derive macros for nextthink. Use them through `nextthink` or `nextthink-core`.

mod codec;
mod expand;
mod interpolate;
mod options;
mod remap;
mod replicate;

use expand::{Trait, expand};
use proc_macro::TokenStream;

/// Declares each derive twice, since its output must name the crate that the user depends on.
macro_rules! derives {
    ($($(#[$doc:meta])* $trait:ident, $core_trait:ident: $function:ident, $core_function:ident;)*) => {$(
        $(#[$doc])*
        #[proc_macro_derive($trait, attributes(nextthink))]
        pub fn $function(input: TokenStream) -> TokenStream {
            expand(input.into(), Trait::$trait, "nextthink").into()
        }

        $(#[$doc])*
        #[proc_macro_derive($core_trait, attributes(nextthink))]
        pub fn $core_function(input: TokenStream) -> TokenStream {
            expand(input.into(), Trait::$trait, "nextthink_core").into()
        }
    )*};
}

derives! {
    /// Makes a type a component. `#[nextthink(name = "...")]` sets its stable name.
    ///
    /// For saves, this and the other derives take `#[nextthink(version = 1)]` and
    /// `#[nextthink(serde)]` on the type, and `#[nextthink(default = ...)]` on a field.
    /// `#[nextthink(remap = function)]` replaces the way in which a value moves to another world.
    Component, CoreComponent: component, core_component;
    /// Makes a type a resource. `#[nextthink(name = "...")]` sets its stable name.
    Resource, CoreResource: resource, core_resource;
    /// Lets a type that is a field of a component, message or resource be hashed, and moved to
    /// another world.
    StateHash, CoreStateHash: state_hash, core_state_hash;
}

/// Makes a type a message, input or event. `#[nextthink(name = "...")]` sets its stable name.
#[proc_macro_derive(Message, attributes(nextthink))]
pub fn message(input: TokenStream) -> TokenStream {
    expand(input.into(), Trait::Message, "nextthink").into()
}

/// Blends a struct field by field. On a field or the whole type, `#[blend(step)]`,
/// `#[blend(angle)]` (radians) or `#[blend(with = adapter)]` chooses another way.
#[proc_macro_derive(Blend, attributes(blend))]
pub fn blend(input: TokenStream) -> TokenStream {
    interpolate::expand(input.into(), interpolate::blend).into()
}

/// Keeps a value as the bytes of its fields, in order. An enum starts with a byte for the
/// position of its variant.
#[proc_macro_derive(Pack)]
pub fn pack(input: TokenStream) -> TokenStream {
    interpolate::expand(input.into(), interpolate::pack).into()
}

/// Lets a component be sent to clients. Only the fields marked `#[net]` are, and the others need a
/// `Default`. `docs/replication.md` lists the options.
#[proc_macro_derive(Replicate, attributes(net))]
pub fn replicate(input: TokenStream) -> TokenStream {
    interpolate::expand(input.into(), replicate::replicate).into()
}
