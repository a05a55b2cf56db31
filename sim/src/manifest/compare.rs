//! Finds what two manifests disagree on.

use std::collections::{BTreeMap, BTreeSet};

use super::{Manifest, ModuleInfo, Schema};

/// The first difference between our manifest ("here") and another ("there").
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum ManifestMismatch {
    /// A module has another version, or only one side has it.
    #[error("the module `{module}` is {} here and {} there", at(*.here), at(*.there))]
    Version {
        /// Its name.
        module: String,
        /// Our version, if we have it.
        here: Option<u32>,
        /// Theirs.
        there: Option<u32>,
    },
    /// A module has changed, and its version has not.
    #[error("the module `{module}` is at version {version} both here and there, but {difference}")]
    Schema {
        /// Its name.
        module: String,
        /// The version on both sides.
        version: u32,
        /// Which type, field or function differs, and how.
        difference: String,
    },
    /// The modules, the mutators of a think or handler, or the variants of an open enum differ.
    #[error("the {of} are {here:?} here and {there:?} there")]
    List {
        /// What is listed.
        of: String,
        /// Ours, in order.
        here: Vec<String>,
        /// Theirs.
        there: Vec<String>,
    },
}

fn at(version: Option<u32>) -> String {
    version.map_or("missing".into(), |version| format!("at version {version}"))
}

impl Manifest {
    /// Checks that `there` is the same as this manifest.
    pub fn compare(&self, there: &Self) -> Result<(), ManifestMismatch> {
        self.compare_modules(there, |_| true)?;
        let tables = [&self.enums.0, &there.enums.0];
        keys(tables).try_for_each(|name| {
            let variants = tables.map(|it| it.get(name).into_iter().flatten());
            compare_lists(format!("variants of `{name}`"), variants)
        })
    }

    /// Compares the modules that `matter`, and their mutators. `None` is the code outside modules.
    pub(crate) fn compare_modules(
        &self,
        there: &Self,
        matters: impl Fn(Option<&str>) -> bool,
    ) -> Result<(), ManifestMismatch> {
        let modules =
            [self, there].map(|it| it.modules.iter().filter(|it| matters(Some(&it.name))));
        let by_name = modules.clone().map(|all| all.map(|it| (&it.name, it)).collect());
        for name in keys(by_name.each_ref()) {
            compare_module(name, by_name.each_ref().map(|it| it.get(name).copied()))?;
        }
        compare_lists("modules".into(), modules.map(|all| all.map(|it| &it.name)))?;

        let chains = [&self.mutators, &there.mutators];
        keys(chains).try_for_each(|target| {
            let chains = chains.map(|it| it.get(target).into_iter().flatten());
            let names = chains
                .map(|chain| chain.filter(|it| matters(it.module.as_deref())).map(|it| &it.name));
            compare_lists(format!("mutators of `{target}`"), names)
        })
    }
}

fn compare_module(name: &str, sides: [Option<&ModuleInfo>; 2]) -> Result<(), ManifestMismatch> {
    let module = name.to_owned();
    match sides {
        [Some(here), Some(there)] if here.version == there.version => {
            let Some(difference) = first_difference([&here.schema, &there.schema]) else {
                return Ok(());
            };
            Err(ManifestMismatch::Schema { module, version: here.version, difference })
        }
        _ => {
            let [here, there] = sides.map(|side| side.map(|it| it.version));
            Err(ManifestMismatch::Version { module, here, there })
        }
    }
}

fn first_difference(schemas: [&Schema; 2]) -> Option<String> {
    keys(schemas).find_map(|item| match schemas.map(|it| it.get(item)) {
        [Some(here), Some(there)] => {
            let part = keys([here, there]).find(|&part| here.get(part) != there.get(part))?;
            let [here, there] = [here, there]
                .map(|it| it.get(part).map_or("missing".into(), |kind| format!("`{kind}`")));
            Some(format!("in its {item}, the {part} is {here} here and {there} there"))
        }
        [Some(_), None] => Some(format!("its {item} is missing there")),
        [None, _] => Some(format!("its {item} is missing here")),
    })
}

fn compare_lists(
    of: String,
    lists: [impl Iterator<Item: ToString>; 2],
) -> Result<(), ManifestMismatch> {
    let [here, there] = lists.map(|list| list.map(|it| it.to_string()).collect::<Vec<_>>());
    if here == there { Ok(()) } else { Err(ManifestMismatch::List { of, here, there }) }
}

/// The keys that either map has, ascending.
fn keys<K: Ord, V>(maps: [&BTreeMap<K, V>; 2]) -> impl Iterator<Item = &K> {
    maps.into_iter().flat_map(BTreeMap::keys).collect::<BTreeSet<_>>().into_iter()
}
