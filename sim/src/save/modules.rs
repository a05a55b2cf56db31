//! Checks the manifest of a save against the program's.

use nextthink_core::codec::Cursor;
use nextthink_core::save::LoadError;
use nextthink_core::{World, WorldState};

use crate::manifest::Manifest;
use crate::tick::program::Program;

/// Reads the manifest. Each module must be as it was, unless it is newer now or has been accepted.
pub fn check(cursor: &mut Cursor<'_>, program: &Program) -> Result<Manifest, LoadError> {
    let saved = Manifest::from_bytes(cursor.run()?)
        .map_err(|_| LoadError::Corrupt("its manifest cannot be read"))?;
    let is_newer = |name: &str| match [&*program.manifest, &saved].map(|it| version_in(it, name)) {
        [Some(here), Some(there)] => here > there,
        _ => false,
    };
    let modules = program.manifest.modules().iter().map(|it| it.name());
    let accepted = program.loading.accepted_modules.iter().map(String::as_str);
    let excused: Vec<_> = modules.filter(|name| is_newer(name)).chain(accepted).collect();
    let matters = |module: Option<&str>| module.is_some_and(|it| !excused.contains(&it));
    let compared = program.manifest.compare_modules(&saved, matters);
    compared.map_err(|mismatch| LoadError::Modules(Box::new(mismatch)))?;
    Ok(saved)
}

/// Gives a loaded world the starting resources that it lacks, of modules that are new or changed.
pub fn add_new_resources(world: WorldState, saved: &Manifest, program: &Program) -> WorldState {
    let modules = program.manifest.modules().iter();
    let changed: Vec<_> = modules.filter(|it| !saved.modules().contains(it)).collect();
    if changed.is_empty() {
        return world;
    }
    let mut world = World::from(world);
    for resource in &program.resources {
        if changed.iter().any(|it| Some(it.name()) == resource.module.as_deref()) {
            (resource.insert)(&mut world);
        }
    }
    WorldState::clone(&world)
}

fn version_in(manifest: &Manifest, module: &str) -> Option<u32> {
    manifest.modules().iter().find(|it| it.name() == module).map(|it| it.version())
}
