//! Reads the attributes of a type and of its fields.

use syn::meta::ParseNestedMeta;
use syn::{Attribute, DeriveInput, Expr, Field, LitInt, LitStr, Path, Result};

pub struct Options {
    /// `None` leaves the trait's default, which spells out generic arguments.
    pub name: Option<String>,
    pub version: u32,
    /// Whether the type is saved whole, by its own serde impls.
    pub is_serde: bool,
    /// Rewrites a value for another world, in place of going field by field.
    pub remap: Option<Path>,
}

impl Options {
    pub fn of(input: &DeriveInput) -> Result<Self> {
        let name = input.generics.params.is_empty().then(|| input.ident.to_string());
        let mut options = Self { name, version: 0, is_serde: false, remap: None };
        for_each_option(&input.attrs, |option| {
            if option.path.is_ident("name") {
                options.name = Some(option.value()?.parse::<LitStr>()?.value());
            } else if option.path.is_ident("version") {
                options.version = option.value()?.parse::<LitInt>()?.base10_parse()?;
            } else if option.path.is_ident("serde") {
                options.is_serde = true;
            } else if option.path.is_ident("remap") {
                options.remap = Some(option.value()?.parse()?);
            } else {
                let advice = "expected `name = \"...\"`, `version = ...`, `serde` or `remap = ...`";
                return Err(option.error(advice));
            }
            Ok(())
        })?;
        Ok(options)
    }
}

/// The value that a field takes when a save lacks it, if one is given.
pub fn default_of(field: &Field) -> Result<Option<Expr>> {
    let mut default = None;
    for_each_option(&field.attrs, |option| {
        if !option.path.is_ident("default") {
            return Err(option.error("expected `default = ...`"));
        }
        default = Some(option.value()?.parse()?);
        Ok(())
    })?;
    Ok(default)
}

fn for_each_option(
    attributes: &[Attribute],
    mut visit: impl FnMut(ParseNestedMeta<'_>) -> Result<()>,
) -> Result<()> {
    let mut ours = attributes.iter().filter(|it| it.path().is_ident("nextthink"));
    ours.try_for_each(|attribute| attribute.parse_nested_meta(&mut visit))
}

pub fn is_packed(input: &DeriveInput) -> bool {
    let reprs = input.attrs.iter().filter(|it| it.path().is_ident("repr"));
    reprs
        .filter_map(|it| it.meta.require_list().ok())
        .any(|list| list.tokens.clone().into_iter().any(|token| token.to_string() == "packed"))
}
