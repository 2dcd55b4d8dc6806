//! Runs a program for up to 64 invocations in lockstep.
//!
//! A lane that meets a branch too close to call takes neither side. It goes on at the block where
//! the sides meet, with all that either could have written unknown.

mod across;
mod actions;
mod kernels;
mod registers;
mod trace;

pub use registers::{LANES, Mask, Registers, first_lanes, lanes};
pub use trace::{Reach, Trace};

use self::across::Company;
use super::memory::{Memories, Orders};
use super::meter::{Meter, Reserved};
use super::program::{Action, Edge, Exit, Program, Reg};
use super::value::Value;
use super::{Cause, Invocation, Options, Refusal, Undefined};

/// How much more the judge may do.
#[derive(Debug)]
pub struct Fuel {
    /// The steps that each batch of lanes may take.
    pub per_batch: u64,
    /// What is left for the scene, in steps of eight lanes.
    pub left: u64,
    /// The most steps that a batch has taken, or has wanted to.
    pub most: u64,
}

impl Fuel {
    /// All that `options` give.
    pub fn new(options: &Options) -> Self {
        Self { per_batch: options.fuel, left: options.scene_fuel, most: 0 }
    }

    /// Whether one batch has run out, as a shader that never ends makes it.
    pub fn has_run_out_in_a_batch(&self) -> bool {
        self.most > self.per_batch
    }
}

/// What the machines of one command share.
pub struct World<'w> {
    /// The memory.
    pub memories: &'w mut Memories,
    /// The fuel.
    pub fuel: &'w mut Fuel,
    /// The time and the memory taken.
    pub meter: &'w Meter,
    /// For each class of memory, the barriers that the present workgroup has passed.
    pub epochs: [u32; 3],
}

impl World<'_> {
    /// Takes from the fuel that is left for the scene, and minds the limits.
    #[inline]
    pub fn burn(&mut self, amount: u64) -> Result<(), Refusal> {
        self.fuel.left = self.fuel.left.checked_sub(amount).ok_or(Refusal::OutOfFuel)?;
        if self.meter.is_poll_due_after(amount) { self.poll() } else { Ok(()) }
    }

    /// Refuses if the time is up, or if the record of accesses has outgrown the memory.
    #[cold]
    fn poll(&self) -> Result<(), Refusal> {
        self.meter.poll()?;
        self.meter.check_room_for(self.memories.record_footprint())
    }
}

/// The work that the meter counts for one lane's access to memory, which may add a page to the record.
const ACCESS_WORK: u64 = 8;

/// The most steps of one block between two polls of the meter.
const STEPS_PER_POLL: usize = 512;

/// Who runs in a lane.
#[derive(Clone, Copy, Debug)]
pub struct Identity {
    /// Its name in a message.
    pub invocation: Invocation,
    /// Its workgroup, counted from 1. A vertex or a fragment has one to itself.
    pub group: u32,
    /// Its index in that group.
    pub member: u16,
}

/// What is the case with each lane.
#[derive(Clone, Copy, Debug, Default)]
pub struct Fates {
    /// The lanes that hold an invocation.
    pub present: Mask,
    /// Helper invocations, from the start.
    pub helpers: Mask,
    /// Fragments that may or may not be covered.
    pub marginal: Mask,
    /// Fragments that were killed or demoted.
    pub discarded: Mask,
    /// Fragments that may have been.
    pub perhaps_discarded: Mask,
}

/// A control barrier that a machine waits at.
#[derive(Clone, Copy, Debug)]
pub struct Waiting {
    /// The block and the step.
    pub at: (usize, usize),
    /// The memory that it orders, with the memory barriers before it.
    pub orders: Orders,
}

/// The state of a batch of invocations.
pub struct Machine<'p> {
    program: &'p Program<'p>,
    /// The registers.
    pub registers: Registers,
    _reserved: Reserved<'p>,
    /// Who is in each lane.
    pub identities: [Identity; LANES],
    /// What is the case with each lane.
    pub fates: Fates,
    /// Whether the batch has done anything that another invocation might do otherwise.
    pub has_varied: bool,
    /// For each block, the lanes that wait at its start.
    pending: Vec<Mask>,
    /// No lane waits at a block before this one.
    cursor: usize,
    /// The block and step after the barrier that all lanes wait at.
    resume: Option<(usize, usize)>,
    /// The memory barriers since the last control barrier.
    fenced: Orders,
    company: Company,
    steps_taken: u64,
    /// The back edges that each lane has taken, but for those in `streak`.
    iterations: [u64; LANES],
    /// The lanes that took the latest back edges together, and how many.
    streak: (Mask, u64),
}

impl<'p> Machine<'p> {
    /// A machine of `width` lanes, which is one of `copies`.
    pub fn new(
        program: &'p Program<'p>,
        width: usize,
        copies: usize,
        meter: &'p Meter,
    ) -> Result<Self, Refusal> {
        let (registers, _reserved) = Registers::new(program, width, copies, meter)?;
        Ok(Self {
            program,
            registers,
            _reserved,
            identities: [Identity { invocation: Invocation::Vertex(0), group: 1, member: 0 };
                LANES],
            fates: Fates::default(),
            has_varied: false,
            pending: vec![0; program.blocks.len()],
            cursor: 0,
            resume: None,
            fenced: Orders::default(),
            company: Company::new(program),
            steps_taken: 0,
            iterations: [0; LANES],
            streak: (0, 0),
        })
    }

    /// Starts a batch, whose inputs and identities are in place.
    pub fn start(&mut self, fates: Fates) {
        (self.fates, self.pending[0], self.cursor) = (fates, fates.present, 0);
        (self.has_varied, self.fenced, self.steps_taken) = (false, Orders::default(), 0);
        self.iterations = [0; LANES];
        self.company.start();
    }

    /// Runs to the end, or to a control barrier.
    pub fn run(
        &mut self,
        world: &mut World,
        trace: &mut Trace,
    ) -> Result<Option<Waiting>, Refusal> {
        loop {
            let (index, first, mask) = match self.resume.take() {
                Some((block, step)) => (block, step, self.fates.present),
                None => {
                    let Some(skipped) =
                        self.pending[self.cursor..].iter().position(|&mask| mask != 0)
                    else {
                        break;
                    };
                    self.cursor += skipped;
                    self.steps_taken += skipped as u64 / 64;
                    (self.cursor, 0, std::mem::take(&mut self.pending[self.cursor]))
                }
            };
            let block = &self.program.blocks[index];
            let copies: usize = block.exit.edges().iter().map(|edge| edge.copies.len() + 1).sum();
            self.spend((block.steps.len() - first + copies) as u64, mask, world)?;
            trace.reach[index] = Reach::Surely;
            self.has_varied |= block.reads_input;
            if self.program.subgroup_size > 1 {
                self.note_company(index, mask, first > 0);
            }
            for (at, step) in block.steps.iter().enumerate().skip(first) {
                let is_due = match step.action {
                    Action::Load { .. } | Action::Store { .. } | Action::Atomic { .. } => {
                        world.meter.is_poll_due_after(ACCESS_WORK * u64::from(mask.count_ones()))
                    }
                    _ => (at + 1).is_multiple_of(STEPS_PER_POLL),
                };
                if is_due {
                    world.poll()?;
                }
                match self.act(&step.action, mask, world, trace) {
                    Ok(None) => {}
                    Ok(Some(orders)) => {
                        self.resume = Some((index, at + 1));
                        return Ok(Some(Waiting { at: (index, at), orders }));
                    }
                    Err((lane, cause)) => return Err(self.fault(index, step.source, lane, cause)),
                }
            }
            self.leave(index, mask, world, trace)?;
        }
        self.end_streak(0);
        world.fuel.most = world.fuel.most.max(self.steps_taken);
        trace.most_iterations = self.iterations.into_iter().fold(trace.most_iterations, u64::max);
        Ok(None)
    }

    fn spend(&mut self, steps: u64, mask: Mask, world: &mut World) -> Result<(), Refusal> {
        self.steps_taken += steps;
        if self.steps_taken > world.fuel.per_batch {
            world.fuel.most = self.steps_taken;
            return Err(Refusal::OutOfFuel);
        }
        world.burn(steps * u64::from(mask.count_ones().div_ceil(8)))
    }

    /// The refusal for what `lane` did at the instruction `source`, in the block `block`.
    pub fn fault(&self, block: usize, source: u32, lane: usize, cause: Cause) -> Refusal {
        if cause == Cause::DataRace && self.program.synchronises && self.program.has_atomics() {
            return Refusal::unsupported("accesses that atomics may or may not order");
        }
        let inst = &self.program.module.instructions[source as usize];
        Refusal::Undefined(Box::new(Undefined {
            shader: self.program.shader,
            instruction: source as usize,
            op: inst.op,
            result: inst.id,
            block: self.program.blocks[block].label,
            invocation: self.identities[lane].invocation,
            cause,
        }))
    }

    /// Sends the lanes of `mask` on from the end of the block `index`.
    fn leave(
        &mut self,
        index: usize,
        mask: Mask,
        world: &mut World,
        trace: &mut Trace,
    ) -> Result<(), Refusal> {
        let block = &self.program.blocks[index];
        match &block.exit {
            Exit::Jump(edge) => self.take(index, edge, mask),
            Exit::Branch(condition, [yes, no]) => {
                let truth = self.registers.flags(*condition).truth;
                let decided = self.decide(index, *condition, mask, world, trace)?;
                self.take(index, yes, decided & truth);
                self.take(index, no, decided & !truth);
            }
            Exit::Switch { selector, cases, edges } => {
                let mut rest = self.decide(index, *selector, mask, world, trace)?;
                while rest != 0 {
                    let (value, alike) = self.registers.alike(*selector, rest);
                    let case = cases.binary_search_by_key(&value, |&(value, _)| value);
                    self.take(index, &edges[case.map_or(0, |at| cases[at].1)], alike);
                    rest &= !alike;
                }
            }
            Exit::Finish => {}
            Exit::Kill => self.fates.discarded |= mask,
            &Exit::Fault(cause) => {
                return Err(self.fault(
                    index,
                    block.exit_source,
                    mask.trailing_zeros() as usize,
                    cause,
                ));
            }
        }
        Ok(())
    }

    /// Returns the lanes that know which way to go on `reg`, and skips the branch in the others.
    fn decide(
        &mut self,
        index: usize,
        reg: Reg,
        mask: Mask,
        world: &mut World,
        trace: &mut Trace,
    ) -> Result<Mask, Refusal> {
        let flags = self.registers.flags(reg);
        if let Some(lane) = lanes(flags.undefined & mask).next() {
            return Err(self.fault(
                index,
                self.program.blocks[index].exit_source,
                lane,
                Cause::UndefinedBranch,
            ));
        }
        let undecided = flags.unknown & mask;
        if undecided == 0 {
            return Ok(mask);
        }
        self.part_company(undecided);
        let mut work = 0;
        let region = trace.region(self.program, index, world.memories, &mut work);
        if region.waits {
            return Err(Refusal::unsupported("a barrier behind a branch too close to call"));
        }
        for reg in region.written.iter().cloned().flatten() {
            self.registers.fill(Reg(reg), Value::Unknown, undecided);
            work += 1;
        }
        if region.discards || region.join.is_none() {
            self.fates.perhaps_discarded |= undecided;
        }
        if let Some(join) = region.join {
            self.pending[join] |= undecided;
            self.cursor = self.cursor.min(join);
        }
        self.spend(work / 8 + 1, undecided, world)?;
        Ok(mask & !undecided)
    }

    fn take(&mut self, from: usize, edge: &Edge, mask: Mask) {
        if mask == 0 {
            return;
        }
        for &(to, from) in &edge.copies {
            kernels::copy(&mut self.registers, to, from, mask);
        }
        self.pending[edge.target] |= mask;
        if edge.target <= from {
            self.cursor = self.cursor.min(edge.target);
            if self.streak.0 != mask {
                self.end_streak(mask);
            }
            self.streak.1 += 1;
        }
    }

    fn end_streak(&mut self, next: Mask) {
        let (mask, count) = std::mem::replace(&mut self.streak, (next, 0));
        lanes(mask).for_each(|lane| self.iterations[lane] += count);
    }
}
