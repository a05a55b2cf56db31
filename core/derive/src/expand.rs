//! Writes the impls: a stable name, a hash and a codec for each field, and which are handles.

use proc_macro2::TokenStream;
use quote::{ToTokens, format_ident, quote};
use syn::{Data, DeriveInput, Error, Field, Fields, Ident, Result, parse_quote};

use crate::codec::codec;
use crate::options::{Options, is_packed};
use crate::remap::remap;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Trait {
    Component,
    Message,
    Resource,
    StateHash,
}

pub fn expand(input: TokenStream, derived: Trait, library: &str) -> TokenStream {
    syn::parse2(input)
        .and_then(|input| implement(input, derived, library))
        .unwrap_or_else(Error::into_compile_error)
}

fn implement(mut input: DeriveInput, derived: Trait, library: &str) -> Result<TokenStream> {
    let library = format_ident!("{library}");
    let options = Options::of(&input)?;
    let name = options.name.as_ref().filter(|_| derived != Trait::StateHash).map(|name| {
        quote!(fn name() -> ::std::borrow::Cow<'static, str> { ::std::borrow::Cow::Borrowed(#name) })
    });
    let arms = hash_arms(&input)?;
    let links = links(&input, &library).filter(|_| derived == Trait::Component);
    let remap = remap(&input, &options, &library);
    let mut saving = None;

    if derived != Trait::StateHash {
        saving = Some(codec(&input, &options, &library, &format_ident!("{derived:?}"))?);
        input.generics.make_where_clause().predicates.push(parse_quote! {
            Self: ::core::clone::Clone + ::core::marker::Send + ::core::marker::Sync + 'static
        });
    }
    let (parameters, arguments, bounds) = input.generics.split_for_impl();
    let ty = &input.ident;
    // A type can derive several of these, so only one of them implements the trait.
    let (remap_method, remap_impl) = match derived {
        Trait::Component | Trait::Message => (Some(remap), None),
        Trait::Resource => (None, None),
        Trait::StateHash => {
            let header = quote!(impl #parameters ::#library::Remap for #ty #arguments #bounds);
            (None, Some(quote!(#[automatically_derived] #header { #remap })))
        }
    };
    let derived = format_ident!("{derived:?}");
    Ok(quote! {
        #remap_impl

        #[automatically_derived]
        impl #parameters ::#library::#derived for #ty #arguments #bounds {
            #name
            #links
            #saving
            #remap_method

            #[allow(unused_variables, unused_imports)]
            fn hash_state(&self, __hasher: &mut ::#library::StateHasher) {
                use ::#library::__probe::{Probe, ViaHash as _, ViaNothing as _, ViaStateHash as _};
                match *self { #(#arms)* }
            }
        }
    })
}

/// Only a hint for prefetching, so going by how a type is spelled is good enough.
fn links(input: &DeriveInput, library: &Ident) -> Option<TokenStream> {
    let Data::Struct(data) = &input.data else { return None };
    let is_link = |field: &Field| {
        let spelling = field.ty.to_token_stream().to_string().replace(' ', "");
        spelling == "Entity" || spelling == "Option<Entity>"
    };
    let members = data.fields.members().zip(&data.fields).filter(|(_, field)| is_link(field));
    let members: Vec<_> = members.map(|(member, _)| member).collect();
    (!members.is_empty() && !is_packed(input)).then(|| quote! {
        const HAS_LINKS: bool = true;

        #[inline(always)]
        fn visit_links(&self, __visit: &mut impl FnMut(::core::option::Option<::#library::Entity>)) {
            #(__visit(::#library::__probe::link(&self.#members));)*
        }
    })
}

fn hash_arms(input: &DeriveInput) -> Result<Vec<TokenStream>> {
    match &input.data {
        Data::Struct(data) => {
            Ok(vec![hash_arm(quote!(Self), &data.fields, quote!(), is_packed(input))])
        }
        Data::Enum(data) => Ok((0u32..)
            .zip(&data.variants)
            .map(|(index, variant)| {
                let name = &variant.ident;
                let tag = quote!(__hasher.add(&#index););
                hash_arm(quote!(Self::#name), &variant.fields, tag, false)
            })
            .collect()),
        Data::Union(_) => Err(Error::new_spanned(&input.ident, "a union cannot be hashed")),
    }
}

fn hash_arm(path: TokenStream, fields: &Fields, tag: TokenStream, packed: bool) -> TokenStream {
    let members = fields.members();
    let names: Vec<_> = (0..fields.len()).map(|index| format_ident!("__field{index}")).collect();
    // Fields of a packed struct cannot be borrowed, only copied.
    let (binding, borrow) = if packed { (quote!(), quote!(&)) } else { (quote!(ref), quote!()) };
    quote! {
        #path { #(#members: #binding #names),* } => {
            #tag
            #((&&&Probe(#borrow #names)).hash_field(__hasher);)*
        }
    }
}
