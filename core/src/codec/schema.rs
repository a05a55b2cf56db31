//! The names and kinds of a type's fields, and whether saved ones fit a program's.

use std::collections::BTreeMap;

use hashbrown::HashSet;

use super::Fault;
use super::bytes::{Cursor, Malformed, Put};

#[derive(Clone)]
pub struct Schema {
    pub version: u32,
    /// A struct has one, without a name.
    pub variants: Vec<Variant>,
}

#[derive(Clone)]
pub struct Variant {
    pub(super) name: String,
    /// The name and kind of each field that can be saved.
    pub(super) fields: Vec<(String, String)>,
}

impl Variant {
    pub fn new<const N: usize>(name: &str, fields: [Option<(String, String)>; N]) -> Self {
        Self { name: name.into(), fields: fields.into_iter().flatten().collect() }
    }
}

impl Schema {
    pub(super) fn position(&self, variant: &str) -> Option<usize> {
        self.variants.iter().position(|it| it.name == variant)
    }

    /// How many variants and fields this has gained over `stored`, unless it has lost or changed any.
    pub(crate) fn gains_over(&self, stored: &Self) -> Result<usize, Fault> {
        if self.version != stored.version {
            return Err(format!(
                "it was at version {}, and is at {}",
                stored.version, self.version
            ));
        }
        for Variant { name, fields } in &stored.variants {
            let own = self.position(name).ok_or_else(|| match name.as_str() {
                "" => "it was a struct".into(),
                _ => format!("it has lost its variant `{name}`"),
            })?;
            for (field, kind) in fields {
                match self.variants[own].fields.iter().find(|(name, _)| name == field) {
                    Some((_, own)) if own == kind => {}
                    Some((_, own)) => {
                        return Err(format!("its field `{field}` was `{kind}`, and is `{own}`"));
                    }
                    None if field.is_empty() => return Err("it was saved whole by serde".into()),
                    None => return Err(format!("it has lost its field `{field}`")),
                }
            }
        }
        Ok(self.size() - stored.size())
    }

    pub(super) fn describe(&self) -> BTreeMap<String, String> {
        let mut parts = BTreeMap::new();
        parts.extend((self.version != 0).then(|| ("version".into(), self.version.to_string())));
        for (position, Variant { name, fields }) in self.variants.iter().enumerate() {
            let prefix = if name.is_empty() { String::new() } else { format!("{name}.") };
            if !name.is_empty() {
                parts.insert(format!("variant `{name}`"), format!("number {position}"));
            }
            parts.extend(
                fields.iter().map(|(it, kind)| (format!("field `{prefix}{it}`"), kind.clone())),
            );
        }
        parts
    }

    fn size(&self) -> usize {
        self.variants.iter().map(|variant| 1 + variant.fields.len()).sum()
    }

    pub(crate) fn write(&self, out: &mut Vec<u8>) {
        out.put(self.version);
        out.put_count(self.variants.len());
        for Variant { name, fields } in &self.variants {
            out.put_text(name);
            out.put_count(fields.len());
            fields.iter().flat_map(|(name, kind)| [name, kind]).for_each(|it| out.put_text(it));
        }
    }

    pub(crate) fn read(cursor: &mut Cursor<'_>) -> Result<Self, Malformed> {
        let mut schema = Self { version: cursor.get()?, variants: Vec::new() };
        let mut seen = HashSet::new();
        let mut check_new = |names| match seen.insert(names) {
            true => Ok(()),
            false => Err(Malformed("a type has two fields or variants of one name")),
        };
        for _ in 0..cursor.count()? {
            let (variant, mut fields) = (cursor.text()?, Vec::new());
            check_new((None, variant))?;
            for _ in 0..cursor.count()? {
                let (name, kind) = (cursor.text()?, cursor.text()?);
                check_new((Some(schema.variants.len()), name))?;
                fields.push((name.into(), kind.into()));
            }
            schema.variants.push(Variant { name: variant.into(), fields });
        }
        Ok(schema)
    }
}
