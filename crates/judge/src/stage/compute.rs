//! Dispatches.

use super::{Running, other_input, until_settled};
use crate::machine::{Fates, Identity, LANES, Machine, Trace, World, first_lanes};
use crate::memory::{Allowed, Contents, MemoryId};
use crate::program::{Action, Meaning, Program};
use crate::value::Value;
use crate::{Cause, Invocation, Refusal};
use isoshade_scene::Channel;
use isoshade_spirv::BuiltIn;

/// The invocations of a dispatch, numbered group by group.
struct Grid<'p> {
    program: &'p Program<'p>,
    groups: [u32; 3],
    /// The number of invocations in a group.
    members: u64,
}

/// Runs `groups` workgroups along each axis.
pub fn dispatch(running: &mut Running, groups: [u32; 3], world: &mut World) -> Result<(), Refusal> {
    let (program, trace) = (running.program, &mut running.trace);
    let grid = Grid {
        program,
        groups,
        members: program.local_size.iter().map(|&n| u64::from(n)).product(),
    };
    let count = groups
        .iter()
        .try_fold(1u32, |all, &n| all.checked_mul(n))
        .filter(|&count| count < u32::MAX);
    let count = u64::from(count.ok_or(Refusal::OutOfFuel)?);
    world.burn(count * grid.members * 4)?;
    let cooperates = program.subgroup_size > 1
        || program.actions().any(|action| {
            matches!(action, Action::Barrier { waits: true, .. })
                || action.place().is_some_and(|place| place.memory == MemoryId::WORKGROUP)
        });
    world.memories.begin(false);
    if !cooperates {
        let total = count * grid.members;
        let mut machine = Machine::new(program, total.min(LANES as u64) as usize, 1, world.meter)?;
        return until_settled(world, &[program], &[], |world| {
            for first in (0..total).step_by(LANES) {
                world.meter.tick(LANES as u64)?;
                grid.start(&mut machine, first, total)?;
                machine.run(world, trace)?;
            }
            Ok(())
        });
    }
    let (width, copies) =
        (LANES.min(grid.members as usize), (grid.members as usize).div_ceil(LANES));
    let machines: Result<Vec<_>, _> =
        (0..copies).map(|_| Machine::new(program, width, copies, world.meter)).collect();
    let mut machines = machines?;
    let _workgroup = world.meter.reserve(2 * Contents::footprint(program.workgroup_bytes))?;
    let mut initial = Contents::undefined(program.workgroup_bytes);
    for offset in program.zeroed.iter().cloned().flatten() {
        initial.set(offset, Channel::Uint(8), Allowed::Exact(0));
    }
    until_settled(world, &[program], &[], |world| {
        for group in 0..count {
            world.meter.tick(grid.members)?;
            world.burn(program.workgroup_bytes as u64 / 16)?;
            let memory = &mut world.memories[MemoryId::WORKGROUP];
            memory.contents.assign(&initial);
            memory.watch(8);
            let (first, end) = (group * grid.members, (group + 1) * grid.members);
            for (machine, first) in machines.iter_mut().zip((first..).step_by(LANES)) {
                grid.start(machine, first, end)?;
            }
            run_group(program, &mut machines, world, trace)?;
        }
        Ok(())
    })
}

/// Runs the machines of one workgroup in turn, from barrier to barrier.
fn run_group(
    program: &Program,
    machines: &mut [Machine],
    world: &mut World,
    trace: &mut Trace,
) -> Result<(), Refusal> {
    world.epochs = [0; 3];
    let mut stops = Vec::new();
    loop {
        stops.clear();
        for machine in machines.iter_mut() {
            stops.push(machine.run(world, trace)?);
        }
        let Some((waiter, first)) =
            stops.iter().enumerate().find_map(|(at, stop)| Some((at, (*stop)?)))
        else {
            return Ok(());
        };
        if stops.iter().any(|stop| stop.map(|stop| stop.at) != Some(first.at)) {
            let (block, step) = first.at;
            return Err(machines[waiter].fault(
                block,
                program.blocks[block].steps[step].source,
                0,
                Cause::DivergentBarrier,
            ));
        }
        for (class, epoch) in world.epochs.iter_mut().enumerate() {
            *epoch += u32::from(stops.iter().flatten().any(|stop| stop.orders[class]));
        }
    }
}

impl Grid<'_> {
    /// Starts as many of the invocations from `first` to `end` as a machine takes.
    fn start(&self, machine: &mut Machine, first: u64, end: u64) -> Result<(), Refusal> {
        let size = self.program.local_size;
        let count = (end - first).min(LANES as u64) as usize;
        for (lane, number) in (first..end).take(count).enumerate() {
            let (group, member) = ((number / self.members) as u32, (number % self.members) as u32);
            let (group_id, local_id) = (unflattened(group, self.groups), unflattened(member, size));
            let global_id = [0, 1, 2]
                .map(|axis| group_id[axis].wrapping_mul(size[axis]).wrapping_add(local_id[axis]));
            machine.identities[lane] = Identity {
                invocation: Invocation::Compute(global_id),
                group: group + 1,
                member: member as u16,
            };
            for port in &self.program.inputs {
                let value = match port.meaning {
                    Meaning::BuiltIn(BuiltIn::GlobalInvocationId, axis @ 0..3) => global_id[axis],
                    Meaning::BuiltIn(BuiltIn::LocalInvocationId, axis @ 0..3) => local_id[axis],
                    Meaning::BuiltIn(BuiltIn::WorkgroupId, axis @ 0..3) => group_id[axis],
                    Meaning::BuiltIn(BuiltIn::NumWorkgroups, axis @ 0..3) => self.groups[axis],
                    Meaning::BuiltIn(BuiltIn::LocalInvocationIndex, 0) => member,
                    meaning if let Some(value) = self.of_subgroup(meaning, member) => value,
                    meaning => {
                        machine.registers.set(port.reg, lane, other_input(meaning)?);
                        continue;
                    }
                };
                machine.registers.set(port.reg, lane, Value::Bits(value.into()));
            }
        }
        machine.start(Fates { present: first_lanes(count), ..Fates::default() });
        Ok(())
    }

    /// The input of `member` that says something of its subgroup, if it is one and subgroups are known.
    fn of_subgroup(&self, meaning: Meaning, member: u32) -> Option<u32> {
        let (Meaning::BuiltIn(built_in, word), size @ 2..) = (meaning, self.program.subgroup_size)
        else {
            return None;
        };
        let own = 1u128 << (member % size);
        let mask = match built_in {
            BuiltIn::SubgroupSize => return Some(size),
            BuiltIn::SubgroupLocalInvocationId => return Some(member % size),
            BuiltIn::SubgroupId => return Some(member / size),
            BuiltIn::NumSubgroups => return Some((self.members as u32).div_ceil(size)),
            BuiltIn::SubgroupEqMask => own,
            BuiltIn::SubgroupLtMask => own - 1,
            BuiltIn::SubgroupLeMask => 2 * own - 1,
            BuiltIn::SubgroupGeMask => (1 << size) - own,
            BuiltIn::SubgroupGtMask => (1 << size) - 2 * own,
            _ => return None,
        };
        Some(mask.checked_shr(32 * word as u32)? as u32)
    }
}

fn unflattened(index: u32, [width, height, _]: [u32; 3]) -> [u32; 3] {
    [index % width, index / width % height, index / width / height]
}
