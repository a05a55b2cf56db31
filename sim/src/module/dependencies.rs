//! Checks what modules require of each other.

use std::collections::BTreeSet;
use std::ops::{Bound, RangeBounds};

use super::Heading;
use crate::error::ModuleError;

#[derive(Debug)]
pub struct Requirement {
    pub module: String,
    pub versions: (Bound<u32>, Bound<u32>),
}

impl Requirement {
    /// As the range was written.
    fn spell_versions(&self) -> String {
        let start = match self.versions.0 {
            Bound::Included(start) => start.to_string(),
            Bound::Excluded(before) => (u64::from(before) + 1).to_string(),
            Bound::Unbounded => String::new(),
        };
        match self.versions.1 {
            Bound::Included(end) => format!("{start}..={end}"),
            Bound::Excluded(end) => format!("{start}..{end}"),
            Bound::Unbounded => format!("{start}.."),
        }
    }
}

/// For each module, the positions of all that it requires, directly or not.
pub fn resolve(modules: &[&Heading]) -> Result<Vec<BTreeSet<usize>>, ModuleError> {
    let position = |name: &str| modules.iter().position(|it| it.name == name);
    let mut direct = vec![Vec::new(); modules.len()];
    for (index, module) in modules.iter().enumerate() {
        if position(&module.name) != Some(index) {
            return Err(ModuleError::Duplicate(module.name.clone()));
        }
        for requirement in &module.requirements {
            let (module, required) = (module.name.clone(), requirement.module.clone());
            let Some(other) = position(&required) else {
                return Err(ModuleError::Missing { module, required });
            };
            let found = modules[other].version;
            if !requirement.versions.contains(&found) {
                let versions = requirement.spell_versions();
                return Err(ModuleError::Version { module, required, versions, found });
            }
            direct[index].push(other);
        }
    }
    let name_cycle = |cycle: Vec<usize>| {
        ModuleError::Cycle(cycle.into_iter().map(|it| modules[it].name.clone()).collect())
    };
    let all_of = |start| {
        let mut reached = BTreeSet::new();
        reach(&direct, &mut vec![start], &mut reached).map(|()| reached).map_err(name_cycle)
    };
    (0..modules.len()).map(all_of).collect()
}

/// Adds all that the end of `path` leads to. The error is a path back to its start.
fn reach(
    direct: &[Vec<usize>],
    path: &mut Vec<usize>,
    reached: &mut BTreeSet<usize>,
) -> Result<(), Vec<usize>> {
    for &next in &direct[path[path.len() - 1]] {
        path.push(next);
        if next == path[0] {
            return Err(std::mem::take(path));
        }
        if reached.insert(next) {
            reach(direct, path, reached)?;
        }
        path.pop();
    }
    Ok(())
}
