//! Writes the impls that the interpolation log needs: `Blend` and `Pack`, field by field.

use proc_macro2::TokenStream;
use quote::{format_ident, quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{Attribute, Data, DeriveInput, Error, Expr, Fields, Result, parse_quote};

pub fn expand(input: TokenStream, write: fn(DeriveInput) -> Result<TokenStream>) -> TokenStream {
    syn::parse2(input).and_then(write).unwrap_or_else(Error::into_compile_error)
}

pub fn blend(input: DeriveInput) -> Result<TokenStream> {
    let mut bounds = Vec::new();
    let body = match (adapter(&input.attrs)?, &input.data) {
        (Some(adapter), _) => {
            bounds.push(quote!(Self: ::core::clone::Clone));
            quote!(::nextthink::log::Adapter::<Self>::blend(&#adapter, self, __other, __t))
        }
        (None, Data::Struct(data)) => {
            let mut values = Vec::new();
            for (member, field) in data.fields.members().zip(&data.fields) {
                let (ty, ends) = (&field.ty, quote!(&self.#member, &__other.#member, __t));
                values.push(if let Some(adapter) = adapter(&field.attrs)? {
                    bounds.push(quote!(#ty: ::core::clone::Clone));
                    quote!(#member: ::nextthink::log::Adapter::<#ty>::blend(&#adapter, #ends))
                } else {
                    bounds.push(quote!(#ty: ::nextthink::Blend));
                    quote_spanned!(ty.span()=> #member: <#ty as ::nextthink::Blend>::blend(#ends))
                });
            }
            quote!(Self { #(#values),* })
        }
        (None, _) => {
            let advice = "only a struct blends field by field; add `#[blend(step)]` to this type";
            return Err(Error::new_spanned(&input.ident, advice));
        }
    };
    let items = quote! {
        #[inline]
        fn blend(&self, __other: &Self, __t: f32) -> Self { #body }
    };
    Ok(implement(input, &quote!(::nextthink::Blend), &bounds, &items))
}

/// The adapter that a `#[blend(..)]` among `attributes` names.
fn adapter(attributes: &[Attribute]) -> Result<Option<TokenStream>> {
    let mut adapter = None;
    for attribute in attributes.iter().filter(|it| it.path().is_ident("blend")) {
        attribute.parse_nested_meta(|option| {
            let named = if option.path.is_ident("step") {
                quote!(::nextthink::log::Stepped)
            } else if option.path.is_ident("angle") {
                quote!(::nextthink::log::Angle::RADIANS)
            } else if option.path.is_ident("with") {
                let expression: Expr = option.value()?.parse()?;
                quote!((#expression))
            } else {
                return Err(option.error("expected `step`, `angle` or `with = adapter`"));
            };
            adapter.replace(named).map_or(Ok(()), |_| Err(option.error("choose one way to blend")))
        })?;
    }
    Ok(adapter)
}

pub fn pack(input: DeriveInput) -> Result<TokenStream> {
    // The path of each variant, its fields, and the byte that comes before them.
    let variants: Vec<(TokenStream, &Fields, Option<u8>)> = match &input.data {
        Data::Struct(data) => vec![(quote!(Self), &data.fields, None)],
        Data::Enum(data) if data.variants.iter().any(|it| it.discriminant.is_some()) => {
            let advice = "`Pack` numbers variants by position, so it would ignore these values";
            return Err(Error::new_spanned(&input.ident, advice));
        }
        Data::Enum(data) if data.variants.len() <= 256 => {
            let variants = data.variants.iter().zip(0..=u8::MAX);
            let variants = variants.map(|(it, tag)| (&it.ident, &it.fields, Some(tag)));
            variants.map(|(name, fields, tag)| (quote!(Self::#name), fields, tag)).collect()
        }
        _ => {
            let advice = "only a struct, or an enum of up to 256 variants, can derive `Pack`";
            return Err(Error::new_spanned(&input.ident, advice));
        }
    };
    let pack = quote!(::nextthink::log::Pack);
    let [mut bounds, mut lengths, mut writes, mut reads] = [const { Vec::new() }; 4];
    for (path, fields, tag) in variants {
        let members: Vec<_> = fields.members().collect();
        let names: Vec<_> = (0..fields.len()).map(|it| format_ident!("__field{it}")).collect();
        let pattern = quote!(#path { #(#members: ref #names),* });
        let parts: Vec<_> =
            tag.iter().map(|it| quote!(&#it)).chain(names.iter().map(|it| quote!(#it))).collect();
        bounds.extend(fields.iter().map(|it| &it.ty).map(|ty| quote!(#ty: #pack)));
        lengths.push(quote!(#pattern => 0 #(+ #pack::packed_len(#parts))*,));
        writes.push(quote!(#pattern => { #(#pack::pack(#parts, __room);)* }));
        let value =
            quote!(::core::option::Option::Some(#path { #(#members: #pack::unpack(__bytes)?),* }));
        reads.push(tag.map_or_else(|| value.clone(), |tag| quote!(#tag => #value,)));
    }
    let read = match input.data {
        Data::Struct(_) => quote!(#(#reads)*),
        _ => quote! {
            match <u8 as #pack>::unpack(__bytes)? { #(#reads)* _ => ::core::option::Option::None }
        },
    };
    let items = quote! {
        #[inline]
        fn packed_len(&self) -> usize { match *self { #(#lengths)* } }

        #[inline]
        fn pack(&self, __room: &mut &mut [u8]) { match *self { #(#writes)* } }

        #[inline]
        #[allow(unreachable_patterns)]
        fn unpack(__bytes: &mut &[u8]) -> ::core::option::Option<Self> { #read }
    };
    Ok(implement(input, &pack, &bounds, &items))
}

fn implement(
    mut input: DeriveInput,
    derived: &TokenStream,
    bounds: &[TokenStream],
    items: &TokenStream,
) -> TokenStream {
    if input.generics.type_params().next().is_some() {
        let predicates = &mut input.generics.make_where_clause().predicates;
        bounds.iter().for_each(|bound| predicates.push(parse_quote!(#bound)));
    }
    let (ty, (parameters, arguments, bounds)) = (&input.ident, input.generics.split_for_impl());
    quote! {
        #[automatically_derived]
        impl #parameters #derived for #ty #arguments #bounds { #items }
    }
}
