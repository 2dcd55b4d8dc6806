//! Runs the commands of a scene: gives each stage its inputs, and takes its outputs.

mod blend;
mod compute;
mod depth;
mod draw;
mod fragment;
mod raster;
mod vertex;

use std::collections::BTreeMap;

pub use compute::dispatch;
pub use draw::{clear, draw};

use super::Refusal;
use super::machine::{Trace, World};
use super::memory::{Contents, MemoryId};
use super::program::{Meaning, Program};
use super::value::Value;
use isoshade_spirv::BuiltIn;

/// The most times that a command is run before all that it may write is put in doubt.
const MAX_ROUNDS: usize = 4;

/// The bytes of a memory for which starting to watch it costs one step of fuel.
const BYTES_PER_WATCH_STEP: u64 = 1 << 14;

/// A program, and what its runs have shown.
pub struct Running<'p> {
    /// The program.
    pub program: &'p Program<'p>,
    /// What its runs have shown.
    pub trace: Trace,
}

impl<'p> Running<'p> {
    /// Nothing has run.
    pub fn new(program: &'p Program<'p>) -> Self {
        Self { program, trace: Trace::new(program) }
    }
}

/// Runs a command again and again, from the same memory, until a run adds no doubt.
///
/// `drawn` is what it writes other than through its programs' own stores.
fn until_settled(
    world: &mut World,
    programs: &[&Program],
    drawn: &[MemoryId],
    mut run: impl FnMut(&mut World) -> Result<(), Refusal>,
) -> Result<(), Refusal> {
    let actions = || programs.iter().flat_map(|program| program.actions());
    let stored: Vec<_> = actions().filter_map(|action| action.stored()).collect();
    let mut granules: BTreeMap<_, _> = stored.iter().map(|place| (place.memory, 8)).collect();
    granules.remove(&MemoryId::WORKGROUP);
    for place in actions().filter_map(|action| action.place()) {
        granules.entry(place.memory).and_modify(|least| *least = place.channel.bytes().min(*least));
    }
    for place in &stored {
        let spans = &mut world.memories[place.memory].stored;
        match spans.last_mut() {
            Some(last) if (last.start..=last.end).contains(&place.span.start) => {
                last.end = last.end.max(place.span.end)
            }
            _ => spans.push(place.span.clone()),
        }
    }
    let may_rerun =
        !stored.is_empty() || programs.iter().any(|it| it.derivative_sites + it.uniform_sites > 0);
    let drawn = if may_rerun { drawn } else { &[] };
    let drawn_bytes = drawn.iter().map(|&id| world.memories[id].contents.size()).sum();
    let _before = world.meter.reserve(Contents::footprint(drawn_bytes))?;
    let before: Vec<_> =
        drawn.iter().map(|&id| (id, world.memories[id].contents.clone())).collect();
    for round in 1.. {
        for (&id, &granule) in &granules {
            world.burn(world.memories[id].contents.size() as u64 / BYTES_PER_WATCH_STEP)?;
            world.memories[id].watch(granule);
        }
        world.memories.has_new_doubts = false;
        run(world)?;
        if !world.memories.has_new_doubts {
            break;
        }
        world.meter.poll()?;
        granules.keys().for_each(|&id| world.memories[id].undo());
        for (id, contents) in &before {
            world.memories[*id].contents.assign(contents);
        }
        if round == MAX_ROUNDS {
            stored.iter().for_each(|place| world.memories.doubt(place.memory, place.span.clone()));
        }
    }
    world.memories.end();
    Ok(())
}

/// The value of an input that a stage knows nothing of itself.
fn other_input(meaning: Meaning) -> Result<Value, Refusal> {
    use BuiltIn::*;
    Err(Refusal::unsupported(match meaning {
        Meaning::BuiltIn(ViewIndex | DeviceIndex | DrawIndex, _) => return Ok(Value::Bits(0)),
        Meaning::BuiltIn(
            SubgroupSize | SubgroupLocalInvocationId | SubgroupId | NumSubgroups,
            _,
        )
        | Meaning::BuiltIn(
            SubgroupEqMask | SubgroupGeMask | SubgroupGtMask | SubgroupLeMask | SubgroupLtMask,
            _,
        ) => return Ok(Value::Unknown),
        Meaning::BuiltIn(built_in, _) => format!("the input {built_in:?}"),
        Meaning::Location(location, _) => format!("an input at location {location} in this stage"),
    }))
}
