//! Writes the method that rewrites each field for another world.

use proc_macro2::TokenStream;
use quote::{format_ident, quote};
use syn::{Data, DeriveInput, Fields, Ident};

use crate::options::{Options, is_packed};

pub fn remap(input: &DeriveInput, options: &Options, library: &Ident) -> TokenStream {
    let body = match (&options.remap, &input.data) {
        (Some(function), _) => quote!(#function(self, __remapper)),
        // Fields of a packed struct cannot be borrowed, only copied.
        (None, Data::Struct(data)) if is_packed(input) => {
            let (members, visit) = (data.fields.members(), visit(&format_ident!("__field")));
            quote!(#({ let __field = &mut { self.#members }; #visit self.#members = *__field; })*)
        }
        (None, Data::Struct(data)) => {
            let arm = arm(&quote!(Self), &data.fields);
            quote!(match *self { #arm })
        }
        (None, Data::Enum(data)) => {
            let variants = data.variants.iter().map(|it| (&it.ident, &it.fields));
            let arms = variants.map(|(name, fields)| arm(&quote!(Self::#name), fields));
            quote!(match *self { #(#arms)* })
        }
        (None, Data::Union(_)) => quote!(__remapper.refuse::<Self>()),
    };
    quote! {
        #[inline]
        #[allow(unused_variables, unused_imports)]
        fn remap(&mut self, __remapper: &mut ::#library::Remapper) {
            use ::#library::__probe::{ByHash as _, ByRefusal as _, ByRemap as _, ByStateHash as _, Probe};
            #body
        }
    }
}

fn arm(path: &TokenStream, fields: &Fields) -> TokenStream {
    let names: Vec<_> = (0..fields.len()).map(|index| format_ident!("__field{index}")).collect();
    let (members, visits) = (fields.members(), names.iter().map(visit));
    quote!(#path { #(#members: ref mut #names),* } => { #(#visits)* })
}

fn visit(field: &Ident) -> TokenStream {
    quote!((&&&&Probe(&*#field)).remap_field()(#field, __remapper);)
}
