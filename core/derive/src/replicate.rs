//! Writes the impl of `Replicate`, from the `#[net(..)]` attributes of a struct's fields.

use proc_macro2::TokenStream;
use quote::{quote, quote_spanned};
use syn::ext::IdentExt;
use syn::spanned::Spanned;
use syn::{Attribute, Data, DeriveInput, Error, Expr, Ident, Member, Meta, Result};

/// How one field is sent.
struct Sent {
    codec: TokenStream,
    mode: TokenStream,
    scope: TokenStream,
    is_private: bool,
}

pub fn replicate(input: DeriveInput) -> Result<TokenStream> {
    let Data::Struct(data) = &input.data else {
        let advice = "only a struct has fields to mark; send this with `Protocol::component_with`";
        return Err(Error::new_spanned(&input.ident, advice));
    };
    let [mut layouts, mut differences, mut writes, mut reads] = [const { Vec::new() }; 4];
    for (member, field) in data.fields.members().zip(&data.fields) {
        let (ty, span) = (&field.ty, field.ty.span());
        let Some(Sent { codec, mode, scope, is_private }) = sent(&field.attrs)? else {
            reads.push(quote_spanned!(span=> #member: ::core::default::Default::default()));
            continue;
        };
        let name = match &member {
            Member::Named(name) => name.unraw().to_string(),
            Member::Unnamed(number) => number.index.to_string(),
        };
        let read = if is_private { quote!(private_field) } else { quote!(field) };
        layouts.push(quote_spanned!(span=> __layout.field::<#ty>(#name, #mode, #scope, &#codec);));
        differences.push(quote_spanned!(span=> | (self.#member != __other.#member)));
        writes.push(quote_spanned!(span=> __out.field::<#ty>(&#codec, &self.#member);));
        reads.push(quote_spanned!(span=> #member: __input.#read::<#ty>(&#codec)?));
    }
    let (ty, (parameters, arguments, bounds)) = (&input.ident, input.generics.split_for_impl());
    Ok(quote! {
        #[automatically_derived]
        impl #parameters ::nextthink::net::Replicate for #ty #arguments #bounds {
            fn describe(__layout: &mut ::nextthink::net::Layout<'_>) { #(#layouts)* }

            #[inline(always)]
            fn differs(&self, __other: &Self) -> bool { false #(#differences)* }

            #[inline(always)]
            fn write(&self, __out: &mut ::nextthink::net::Writer<'_>) { #(#writes)* }

            fn read(__input: &mut ::nextthink::net::Reader<'_>) -> ::core::option::Option<Self> {
                ::core::option::Option::Some(Self { #(#reads),* })
            }
        }
    })
}

fn sent(attributes: &[Attribute]) -> Result<Option<Sent>> {
    let mut ours = attributes.iter().filter(|it| it.path().is_ident("net"));
    let Some(attribute) = ours.next() else { return Ok(None) };
    if let Some(second) = ours.next() {
        return Err(Error::new_spanned(second, "put all the options in one `#[net(..)]`"));
    }
    let (mut values, mut flags, mut to) = ([const { None::<Expr> }; 4], [false; 3], None::<Ident>);
    if !matches!(attribute.meta, Meta::Path(_)) {
        attribute.parse_nested_meta(|option| {
            let among = |names: &[&str]| names.iter().position(|it| option.path.is_ident(it));
            if let Some(index) = among(&["range", "step", "angle", "with"]) {
                values[index] = Some(option.value()?.parse()?);
            } else if let Some(index) = among(&["every_change", "queue", "unreliable"]) {
                flags[index] = true;
            } else if option.path.is_ident("to") {
                to = Some(option.value()?.parse()?);
            } else {
                return Err(option.error(
                    "expected `range`, `step`, `angle`, `with`, `every_change`, `queue`, `unreliable` or `to`",
                ));
            }
            Ok(())
        })?;
    }

    let (net, misuse) =
        (quote!(::nextthink::net), |advice| Err(Error::new_spanned(attribute, advice)));
    let codec = match &values {
        [None, None, None, None] => quote!(#net::Exact),
        _ if flags[1] => {
            return misuse("a queue's items are sent through serde, so it takes no codec");
        }
        [Some(range), None, None, None] => quote!(#net::Ranged(#range)),
        [Some(range), Some(step), None, None] => quote!(#net::Quantised::new(#range, #step)),
        [None, None, Some(bits), None] => quote!(#net::Angle(#bits)),
        [None, None, None, Some(codec)] => quote!((#codec)),
        _ => return misuse("choose one of `range`, `range` with `step`, `angle` and `with`"),
    };
    let mode = match flags {
        [false, false, false] => quote!(#net::Mode::Current),
        [true, false, false] => quote!(#net::Mode::EveryChange),
        [false, true, is_unreliable] => quote!(#net::Mode::Queue { is_reliable: !#is_unreliable }),
        _ => return misuse("choose one of `every_change`, `queue`, and `queue` with `unreliable`"),
    };
    let scope = match &to {
        None => quote!(#net::Scope::Everyone),
        Some(to) if to == "team" => quote!(#net::Scope::Team),
        Some(to) if to == "owner" => quote!(#net::Scope::Owner),
        Some(_) => return misuse("expected `to = team` or `to = owner`"),
    };
    Ok(Some(Sent { codec, mode, scope, is_private: to.is_some() }))
}
