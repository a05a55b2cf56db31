//! Gathers the variants of open enums, and refuses those that clash.

use std::any::{TypeId, type_name};
use std::collections::BTreeMap;

use crate::error::ModuleError;
use crate::manifest::EnumTable;
use crate::open_enum::{VariantName, Variants};

struct OpenEnum {
    base: (TypeId, &'static str),
    has_base: bool,
    /// Each with the Rust enum that it comes from.
    variants: BTreeMap<VariantName, &'static str>,
}

#[derive(Default)]
pub struct Enums(BTreeMap<&'static str, OpenEnum>);

impl Enums {
    pub fn add<V: Variants>(&mut self) -> Result<(), ModuleError> {
        let (name, base) = (V::Base::NAME, (TypeId::of::<V::Base>(), type_name::<V::Base>()));
        let fresh = OpenEnum { base, has_base: false, variants: BTreeMap::new() };
        let known = self.0.entry(name).or_insert(fresh);
        if known.base.0 != base.0 {
            let name = name.into();
            return Err(ModuleError::Name {
                kind: "open enum",
                name,
                first: known.base.1,
                second: base.1,
            });
        }
        known.has_base |= TypeId::of::<V>() == base.0;
        for &(_, variant) in V::ALL {
            if let Some(first) = known.variants.insert(variant, type_name::<V>()) {
                let name = format!("{name}::{variant}");
                return Err(ModuleError::Name {
                    kind: "variant",
                    name,
                    first,
                    second: type_name::<V>(),
                });
            }
        }
        Ok(())
    }

    pub fn into_table(self) -> Result<EnumTable, ModuleError> {
        let entries = self.0.into_iter().map(|(name, it)| match it.has_base {
            true => Ok((name.to_owned(), it.variants.into_keys().collect())),
            false => Err(ModuleError::NoBaseEnum(name)),
        });
        entries.collect::<Result<_, _>>().map(EnumTable)
    }
}
