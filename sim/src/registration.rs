//! Turns the functions that a builder was given into a program: named, mutated and staged.

use std::any::{TypeId, type_name};
use std::borrow::Cow;

use hashbrown::{HashMap, HashSet};
use nextthink_core::AliasError;

use crate::error::BuildError;
use crate::manifest::Traits;
use crate::module::{Inventory, Owner};
use crate::mutation::Mutation;
use crate::think::name::{ThinkId, ThinkIndex, default_name, is_closure};
use crate::tick::program::{Code, Function, Program, Stage, Timing};

pub enum Role {
    Function(Code),
    Mutator(Mutation),
}

pub struct Registration {
    pub name: Cow<'static, str>,
    /// Whether the name was given. Otherwise closures and repeats are told apart by a number.
    pub is_named: bool,
    pub owner: Owner,
    stage: u32,
    is_closure: bool,
    function: TypeId,
    path: &'static str,
    role: Result<Role, AliasError>,
}

impl Registration {
    pub fn of<F: 'static>(role: Result<Role, AliasError>, owner: Owner, stage: u32) -> Self {
        let (function, path) = (TypeId::of::<F>(), type_name::<F>());
        let (name, is_closure) = (default_name::<F>(), is_closure::<F>());
        Self { name, is_named: false, owner, stage, is_closure, function, path, role }
    }

    fn is_scheduled(&self) -> bool {
        matches!(self.role, Ok(Role::Function(Code::Think(_, Timing::WhenDue))))
    }
}

/// A function, before it has its place in the program.
struct Unplaced {
    registered: ThinkIndex,
    stage: u32,
    rust_type: TypeId,
    function: Function,
}

/// On entry, the program's handlers are listed by their positions in `registrations`.
pub fn link(
    mut registrations: Vec<Registration>,
    program: &mut Program,
    inventory: &mut Inventory,
) -> Result<(), BuildError> {
    number_repeats(&mut registrations);
    #[cfg(feature = "save")]
    {
        let scheduled = registrations.iter().filter(|it| it.is_scheduled());
        program.loading.think_names = scheduled.map(|it| it.name.to_string()).collect();
    }
    let (mut functions, mut mutations, mut paths) = (Vec::new(), Vec::new(), HashMap::new());
    for (index, registration) in (0..).zip(registrations) {
        let is_scheduled = registration.is_scheduled();
        let Registration { name: own, owner, stage, function: rust_type, path, role, .. } =
            registration;
        inventory.owner = owner;
        let name = inventory.owner_name().map_or(own.to_string(), |it| format!("{it}::{own}"));
        // `NextThink::at` knows only the function, and not its module.
        let key = if is_scheduled { &*own } else { &name };
        let id = ThinkId::of(key);
        for name in HashSet::<&str>::from_iter([key, &name]) {
            if let Some(first) = paths.insert(ThinkId::of(name), path) {
                return Err(BuildError::ThinkName { name: key.into(), first, second: path });
            }
        }
        match role.map_err(|cause| BuildError::Alias { think: name.clone(), cause })? {
            Role::Mutator(mutation) => {
                inventory.note_mutator(&name, &mutation.target);
                mutations.push((name, mutation));
            }
            Role::Function(code) => {
                inventory.note("function", &name, describe(&code, stage));
                let function = Function { name, id, code };
                functions.push(Unplaced {
                    registered: ThinkIndex(index),
                    stage,
                    rust_type,
                    function,
                });
            }
        }
    }
    place(functions, program);
    // The last in line wraps the target itself.
    mutations.into_iter().rev().try_for_each(|(name, it)| Ok(it.apply(name, program)?))
}

/// Counts within each module, so that no module changes the names in another.
fn number_repeats(registrations: &mut [Registration]) {
    // Saves refer to scheduled thinks by name, so theirs never depend on the order of registration.
    let mut registrations: Vec<_> = registrations.iter_mut().collect();
    registrations.sort_by_key(|it| !it.is_scheduled());
    let (mut repeats, mut types) = (HashMap::new(), HashSet::new());
    for it in registrations {
        let is_repeat = !types.insert((it.owner, it.function));
        let repeat: &mut u32 = repeats.entry((it.owner, it.name.clone())).or_default();
        *repeat += 1;
        if *repeat > 1 && !it.is_named && !it.is_scheduled() && (it.is_closure || is_repeat) {
            it.name = format!("{} #{repeat}", it.name).into();
        }
    }
}

fn describe(code: &Code, stage: u32) -> Traits {
    let timing = match code {
        Code::Think(_, Timing::Every(period)) => format!("every {period} in stage {stage}"),
        Code::Think(..) => format!("when due in stage {stage}"),
        Code::Handler(_) => "on message".into(),
        Code::Exclusive(_) => format!("exclusive after stage {stage}"),
    };
    [("timing".into(), timing)].into()
}

/// Puts each stage's thinks together, and then its exclusive steps. Stages without any are left out.
fn place(mut functions: Vec<Unplaced>, program: &mut Program) {
    let stage_of = |it: &Unplaced| match it.function.code {
        Code::Handler(_) => 0,
        _ => it.stage,
    };
    functions.sort_by_key(|it| (stage_of(it), matches!(it.function.code, Code::Exclusive(_))));
    program.stages.push(Stage::Thinks(ThinkIndex(0)..ThinkIndex(0)));
    program.stage_numbers.push(0);
    let mut places = std::collections::BTreeMap::new();
    for (index, unplaced) in (0..).map(ThinkIndex).zip(functions) {
        let (stage, after) = (stage_of(&unplaced), ThinkIndex(index.0 + 1));
        let Unplaced { registered, rust_type, function, .. } = unplaced;
        let is_same_stage = program.stage_numbers.last() == Some(&stage);
        match (&function.code, program.stages.last_mut()) {
            (Code::Exclusive(_), _) => {
                program.stages.push(Stage::Exclusive(index));
                program.stage_numbers.push(function.id.0 | 1 << 31);
            }
            (_, Some(Stage::Thinks(thinks))) if is_same_stage => thinks.end = after,
            _ => program.stages.push(Stage::Thinks(index..after)),
        }
        program.stage_numbers.resize(program.stages.len(), stage);
        if let Code::Think(_, Timing::WhenDue) = function.code {
            program.schedulable.by_id.insert(function.id, index);
            program.schedulable.by_type.entry(rust_type).or_insert(function.id);
        }
        places.insert(registered, index);
        program.functions.push(function);
    }
    program.handlers.iter_mut().flatten().for_each(|index| *index = places[index]);
}
