//! The numbers by which C names entities, components, messages and thinks.

use std::collections::BTreeMap;
use std::ffi::c_void;

use nextthink::dynamic::{ComponentType, MessageType, Term, Terms, Value, copy_bytes};
use nextthink::space::{Layer, Position};
use nextthink::{Disabled, Entity, WorldState};
use smallvec::SmallVec;

use crate::raw;
use crate::status::{Error, Result, nt_status};

/// A handle to an entity. It can be kept in components and messages. A stale one never names another,
/// until a rollback, restore or load: handles born after the tick that it goes to are then given out anew.
pub type nt_entity = u64;
/// A component of a game. None is 0.
pub type nt_component = u32;
/// A message of a game. None is 0.
pub type nt_message = u32;
/// A scheduled think of a game.
pub type nt_think = u32;

/// No entity has this handle.
pub const NT_NO_ENTITY: nt_entity = 0;
/// Scheduling this cancels what was scheduled.
pub const NT_NO_THINK: nt_think = 0;

/// An `nt_vec3`: where an entity is.
pub const NT_POSITION: nt_component = 1;
/// A `uint8_t`. With a position, it puts an entity in the spatial index.
pub const NT_LAYER: nt_component = 2;
/// Of no size. Searches, and queries that do not mention it, pass over an entity that has it.
pub const NT_DISABLED: nt_component = 3;

/// What a query asks of a component.
pub type nt_access = u32;
/// The entity has it. Its column must not be written.
pub const NT_READ: nt_access = 1;
/// The entity has it, and its column may be written.
pub const NT_WRITE: nt_access = 2;
/// `NT_READ`, but the column is null where entities lack it.
pub const NT_READ_IF_PRESENT: nt_access = 3;
/// `NT_WRITE`, likewise.
pub const NT_WRITE_IF_PRESENT: nt_access = 4;
/// The entity has it. Its column is null.
pub const NT_WITH: nt_access = 5;
/// The entity lacks it. Its column is null.
pub const NT_WITHOUT: nt_access = 6;

/// One part of a query. See `NT_TERM` and `NT_FILTER`.
#[repr(C)]
pub struct nt_term {
    pub component: nt_component,
    pub access: nt_access,
    /// That of the type that the column will be read as. Filters ignore it.
    pub size: usize,
}

/// A component's value for each entity that is spawned. See `NT_VALUE`.
#[repr(C)]
pub struct nt_value {
    pub component: nt_component,
    pub data: *const c_void,
    /// Of all the values.
    pub size: usize,
}

const MOST_OF_A_KIND: usize = 1 << 13;

/// Things of one kind. Each kind has its own range of ids, so that a mix-up is an error.
#[derive(Clone)]
pub struct Numbered<T> {
    kind: &'static str,
    first_id: u32,
    items: Vec<T>,
}

impl<T> Numbered<T> {
    #[inline]
    pub fn get(&self, id: u32) -> Result<&T> {
        let item = self.items.get(id.wrapping_sub(self.first_id) as usize);
        item.ok_or_else(|| {
            nt_status::NT_UNKNOWN_ID
                .because(format_args!("the game has no {} with id {id}", self.kind))
        })
    }

    pub fn add(&mut self, item: T) -> Result<u32> {
        if self.items.len() == MOST_OF_A_KIND {
            let reason = format_args!("a game has at most {MOST_OF_A_KIND} {}s", self.kind);
            return Err(nt_status::NT_FULL.because(reason));
        }
        self.items.push(item);
        Ok(self.first_id + self.items.len() as u32 - 1)
    }

    pub fn iter(&self) -> impl Iterator<Item = &T> {
        self.items.iter()
    }
}

/// What the ids of one game stand for.
#[derive(Clone)]
pub struct Types {
    pub components: Numbered<ComponentType>,
    pub messages: Numbered<MessageType>,
    /// By name.
    pub thinks: Numbered<String>,
}

impl Default for Types {
    fn default() -> Self {
        let built_in = BTreeMap::from([
            (NT_POSITION, ComponentType::of::<Position>()),
            (NT_LAYER, ComponentType::of::<Layer>()),
            (NT_DISABLED, ComponentType::of::<Disabled>()),
        ]);
        let built_in = built_in.into_values().collect();
        Self {
            components: Numbered { kind: "component", first_id: NT_POSITION, items: built_in },
            messages: Numbered { kind: "message", first_id: 100_001, items: Vec::new() },
            thinks: Numbered { kind: "scheduled think", first_id: 200_001, items: Vec::new() },
        }
    }
}

pub type ValueList<'a> = SmallVec<[Value<'a>; 12]>;

impl Types {
    /// The name of a scheduled think; `None` for `NT_NO_THINK`.
    #[inline]
    pub fn think(&self, think: nt_think) -> Result<Option<&str>> {
        Ok(if think == NT_NO_THINK { None } else { Some(self.thinks.get(think)?) })
    }

    /// # Safety
    ///
    /// The header's contract.
    pub unsafe fn terms(&self, terms: *const nt_term, count: usize) -> Result<Terms> {
        let mut checked = Vec::new();
        // SAFETY: the caller's promise.
        for &nt_term { component, access, size } in unsafe { raw::array(terms, count, "terms")? } {
            let component = self.components.get(component)?;
            let term = match access {
                NT_READ => Term::Read,
                NT_WRITE => Term::Write,
                NT_READ_IF_PRESENT => Term::ReadIfPresent,
                NT_WRITE_IF_PRESENT => Term::WriteIfPresent,
                NT_WITH => Term::With,
                NT_WITHOUT => Term::Without,
                _ => return Err(not_one_of("nt_access", access)),
            };
            if !term.is_filter() {
                component.check_size(1, size)?;
            }
            checked.push((component, term));
        }
        Ok(Terms::new(checked)?)
    }

    /// Fills `list`, which is too large to be worth returning.
    ///
    /// # Safety
    ///
    /// The header's contract.
    #[inline(always)]
    pub unsafe fn values<'a>(
        &'a self,
        (values, count): (*const nt_value, usize),
        list: &mut ValueList<'a>,
    ) -> Result {
        // SAFETY: the caller's promise, which covers the data of each value too.
        unsafe {
            for value in raw::array(values, count, "values")? {
                list.push((
                    self.components.get(value.component)?,
                    raw::bytes(value.data, value.size)?,
                ));
            }
        }
        Ok(())
    }

    /// Copies an entity's value to `out`.
    #[inline(always)]
    pub fn read(
        &self,
        world: &WorldState,
        handle: nt_entity,
        component: nt_component,
        out: &mut [u8],
    ) -> Result {
        let component = self.components.get(component)?;
        component.check_size(1, out.len())?;
        let entity = entity(handle)?;
        copy_bytes(world.get_dynamic(entity, component).ok_or_else(|| miss(world, entity))?, out);
        Ok(())
    }
}

#[inline]
pub fn entity(handle: nt_entity) -> Result<Entity> {
    Entity::from_bits(handle).ok_or_else(|| Error::gone(handle))
}

#[inline]
pub fn handle(entity: Option<Entity>) -> nt_entity {
    entity.map_or(NT_NO_ENTITY, Entity::to_bits)
}

/// Why `world` has no value of some component for `entity`.
pub fn miss(world: &WorldState, entity: Entity) -> Error {
    (if world.contains(entity) { Error::absent } else { Error::gone })(entity.to_bits())
}

pub fn not_one_of(kind: &str, number: u32) -> Error {
    nt_status::NT_INVALID.because(format_args!("{number} is not an `{kind}`"))
}
