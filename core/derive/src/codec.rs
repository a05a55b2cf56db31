//! Lists a type's variants and fields for the macro that turns them into a codec.

use proc_macro2::TokenStream;
use quote::{ToTokens, format_ident, quote};
use syn::ext::IdentExt;
use syn::{Data, DeriveInput, Fields, Ident, Member, Result};

use crate::options::{Options, default_of, is_packed};

pub fn codec(
    input: &DeriveInput,
    options: &Options,
    library: &Ident,
    derived: &Ident,
) -> Result<TokenStream> {
    let version = options.version;
    if options.is_serde {
        return Ok(quote!(::#library::__codec! { whole #version, ::#library::#derived }));
    }
    let variants: Vec<(Option<&Ident>, &Fields)> = match &input.data {
        Data::Struct(data) => vec![(None, &data.fields)],
        Data::Enum(data) => data.variants.iter().map(|it| (Some(&it.ident), &it.fields)).collect(),
        Data::Union(_) => Vec::new(),
    };
    // Fields of a packed struct cannot be borrowed, only copied.
    let binding = if is_packed(input) { quote!() } else { quote!(ref) };
    let mut listed = Vec::new();
    for (index, (case, fields)) in variants.into_iter().enumerate() {
        let name = case.map(|it| it.unraw().to_string()).unwrap_or_default();
        let path = case.map_or(quote!(Self), |case| quote!(Self::#case));
        let mut entries = Vec::new();
        for (number, (member, field)) in fields.members().zip(fields).enumerate() {
            let name = match &member {
                Member::Named(name) => name.unraw().to_string(),
                Member::Unnamed(_) => number.to_string(),
            };
            let (ty, default) = (&field.ty, default_of(field)?.into_iter());
            let variable = format_ident!("__field{index}_{number}");
            // A probe ignores lifetimes, so it would pick serde for `&str` and then not compile.
            let is_borrowed = ty.to_token_stream().to_string().contains('&');
            let coding = if is_borrowed { quote!(no_coding) } else { quote!(coding) };
            entries.push(quote! {
                { #variable, #name, #member, #ty, #coding, #path { #member: #binding #variable, .. }
                    #(, #default)* }
            });
        }
        listed.push(quote!({ #index, #name, [#case], #(#entries)* }));
    }
    Ok(quote!(::#library::__codec! { fields #version, #(#listed)* }))
}
