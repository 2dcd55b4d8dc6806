//! The memory that invocations share: buffers, images and workgroup variables.
//!
//! The judge runs invocations in one order, and a driver in any. Where the order turns out to
//! matter, the place becomes one of the [`Doubts`], and the command is run again with it unknown.

mod atomic;
mod contents;
mod races;
mod traffic;

use std::collections::BTreeSet;
use std::ops::Range;

use rustc_hash::FxHashSet;

use atomic::Family;
pub use atomic::Update;
pub use contents::{Allowed, Contents};
use races::Order;
pub use races::{Accessor, Scope};
use traffic::Traffic;

use super::Cause;
use super::value::Value;
use isoshade_scene::{Channel, ResourceId};
use isoshade_spirv::Scalar;

/// A resource, or the workgroup's memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct MemoryId(usize);

impl MemoryId {
    /// All the workgroup variables.
    pub const WORKGROUP: Self = Self(0);
}

impl From<ResourceId> for MemoryId {
    fn from(id: ResourceId) -> Self {
        Self(id.0 + 1)
    }
}

/// One component of one memory.
#[derive(Clone, Copy, Debug)]
pub struct Location {
    /// The memory.
    pub memory: MemoryId,
    /// In bytes.
    pub offset: usize,
    /// How it is stored.
    pub channel: Channel,
}

impl Location {
    /// Its bytes.
    pub fn span(self) -> Range<usize> {
        self.offset..self.offset.saturating_add(self.channel.bytes())
    }
}

/// The kinds of memory that barriers order separately.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Class {
    Workgroup,
    Buffer,
    Image,
}

/// For each [`Class`], whether a barrier orders it.
pub type Orders = [bool; 3];

/// What earlier runs of a command have shown to depend on the driver. It only grows.
#[derive(Debug, Default)]
struct Doubts {
    /// For each byte, whether it may or may not be written, at any time. Empty if none is.
    wild: Vec<bool>,
    /// The long spans that have been made wild, each of which is filled only once.
    filled: FxHashSet<Range<usize>>,
    /// The offsets of contended atomics: in one epoch of a group, or else throughout.
    contended: BTreeSet<(usize, Option<u32>)>,
}

/// One buffer or image, or the workgroup's memory.
#[derive(Debug)]
pub struct Memory {
    /// What it may hold.
    pub contents: Contents,
    /// The kind of barrier that orders it, as the command binds it.
    pub class: Class,
    /// The spans that the command's stores to it lie within.
    pub stored: Vec<Range<usize>>,
    traffic: Option<Traffic>,
    doubts: Doubts,
}

impl Memory {
    fn new(contents: Contents, class: Class) -> Self {
        Self { contents, class, stored: Vec::new(), traffic: None, doubts: Doubts::default() }
    }

    /// Whether the command may write it.
    pub fn is_watched(&self) -> bool {
        self.traffic.is_some()
    }

    /// Forgets all accesses, and follows further ones, of which none is smaller than `bytes`.
    pub fn watch(&mut self, bytes: usize) {
        self.traffic = Some(Traffic::new(self.contents.size(), bytes));
    }

    /// Takes back the writes since [`Self::watch`], and ends the watch.
    pub fn undo(&mut self) {
        if let Some(traffic) = self.traffic.take() {
            traffic.undo(&mut self.contents);
        }
    }

    /// The bytes that the record of the command's accesses takes.
    pub fn record_footprint(&self) -> usize {
        let Doubts { wild, filled, contended } = &self.doubts;
        let doubts = wild.len() + 32 * (filled.capacity() + contended.len());
        self.traffic.as_ref().map_or(0, Traffic::footprint) + doubts
    }

    fn is_wild(&self, at: Location) -> bool {
        self.doubts.wild.get(at.span()).is_some_and(|bytes| bytes.contains(&true))
    }

    /// What is at a place, whoever asks.
    #[inline]
    pub fn peek(&self, at: Location, scalar: Scalar) -> Result<Value, Cause> {
        if !self.contents.holds(at.offset, at.channel) {
            return Err(Cause::BeyondBuffer);
        }
        if self.is_wild(at) {
            return Ok(Value::Unknown);
        }
        let sum = || self.traffic.as_ref()?.forwarded.get(&at.offset);
        Ok(match self.contents.get(at.offset, at.channel).value(at.channel, scalar) {
            Value::Float(stored) if let Some(&sum) = sum() => Value::Float(stored.hull(sum)),
            value => value,
        })
    }

    /// What is at a place for a reader that may not exist, and so cannot be said to race.
    pub fn glance(&self, at: Location, scalar: Scalar) -> Result<Value, Cause> {
        let value = self.peek(at, scalar)?;
        Ok(if self.stored.iter().any(|span| span.contains(&at.offset)) {
            Value::Unknown
        } else {
            value
        })
    }

    /// Records an access. Returns whether a write changes what an earlier read was the first to see.
    fn touch(
        &mut self,
        at: Location,
        who: Accessor,
        is_write: bool,
        is_atomic: bool,
    ) -> Result<bool, Cause> {
        let Some(traffic) = &mut self.traffic else { return Ok(false) };
        traffic.touch(&self.contents, at, who, is_write, is_atomic)
    }
}

/// Every memory of a scene.
#[derive(Debug)]
pub struct Memories {
    all: Vec<Memory>,
    /// Whether an invocation may run more than once, as vertices and fragments may.
    may_repeat: bool,
    /// Whether a doubt has been added since this was last cleared.
    pub has_new_doubts: bool,
}

impl Memories {
    /// The resources of a scene, in order.
    pub fn new(resources: Vec<Contents>) -> Self {
        let workgroup = (Contents::undefined(0), Class::Workgroup);
        let all =
            std::iter::once(workgroup).chain(resources.into_iter().map(|it| (it, Class::Buffer)));
        let all = all.map(|(contents, class)| Memory::new(contents, class)).collect();
        Self { all, may_repeat: false, has_new_doubts: false }
    }

    /// The bytes that the records of the command's accesses take.
    pub fn record_footprint(&self) -> usize {
        self.all.iter().map(Memory::record_footprint).sum()
    }

    /// Gives `to` the contents of `from`.
    pub fn copy(&mut self, from: MemoryId, to: MemoryId) {
        if let Ok([from, to]) = self.all.get_disjoint_mut([from.0, to.0]) {
            to.contents.assign(&from.contents);
        }
    }

    /// Starts a command.
    pub fn begin(&mut self, may_repeat: bool) {
        self.may_repeat = may_repeat;
    }

    /// Ends a command: what may or may not have been written is unconstrained.
    pub fn end(&mut self) {
        for memory in &mut self.all {
            memory.traffic = None;
            memory.stored.clear();
            let mut start = 0;
            for run in std::mem::take(&mut memory.doubts).wild.chunk_by(|a, b| a == b) {
                if run[0] {
                    memory.contents.forget(start..start + run.len());
                }
                start += run.len();
            }
        }
    }

    /// Notes that any of `span` may be written at any time during the command.
    pub fn doubt(&mut self, id: MemoryId, span: Range<usize>) {
        let Memory { contents, doubts, .. } = &mut self.all[id.0];
        if span.len() > size_of::<u64>() && !doubts.filled.insert(span.clone()) {
            return;
        }
        doubts.wild.resize(contents.size(), false);
        let end = span.end.min(contents.size());
        let bytes = &mut doubts.wild[span.start.min(end)..end];
        self.has_new_doubts |= bytes.contains(&false);
        bytes.fill(true);
    }

    /// A load that is not atomic.
    pub fn load(&mut self, at: Location, scalar: Scalar, who: Accessor) -> Result<Value, Cause> {
        let value = self[at.memory].peek(at, scalar)?;
        self[at.memory].touch(at, who, false, false)?;
        Ok(value)
    }

    /// A store that is not atomic. A compiler may forward `unrounded` to a load in place of `value`.
    pub fn store(
        &mut self,
        at: Location,
        value: Value,
        unrounded: Option<Value>,
        scalar: Scalar,
        who: Accessor,
    ) -> Result<(), Cause> {
        let memory = &mut self.all[at.memory.0];
        if !memory.contents.holds(at.offset, at.channel) {
            return Err(Cause::BeyondBuffer);
        }
        let was_read = memory.touch(at, who, true, false)?;
        let allowed = match (scalar, memory.class) {
            (Scalar::Float(_), Class::Buffer | Class::Workgroup)
                if value.is_moved_denormal()
                    && let Some(bits) = value.bits(scalar) =>
            {
                Allowed::Exact(bits)
            }
            _ => Allowed::after_writing(value, scalar, at.channel),
        };
        let feeds_itself =
            self.may_repeat && was_read && allowed != memory.contents.get(at.offset, at.channel);
        memory.contents.set(at.offset, at.channel, allowed);
        if let Some(traffic) = &mut memory.traffic {
            match (unrounded, value) {
                (Some(Value::Float(x)), _) => traffic.forwarded.insert(at.offset, x),
                (_, Value::Float(sum)) if sum.terms > 1.0 && memory.class != Class::Image => {
                    traffic.forwarded.insert(at.offset, sum)
                }
                _ if traffic.forwarded.is_empty() => None,
                _ => traffic.forwarded.remove(&at.offset),
            };
        }
        if feeds_itself {
            self.doubt(at.memory, at.span());
        }
        Ok(())
    }

    /// An atomic access. Returns the old value.
    pub fn atomic(
        &mut self,
        at: Location,
        update: Option<(Update, [Value; 2])>,
        scope: Scope,
        scalar: Scalar,
        who: Accessor,
    ) -> Result<Value, Cause> {
        let memory = &mut self.all[at.memory.0];
        let old = memory.peek(at, scalar)?;
        let was_read = memory.touch(at, who, update.is_some(), scope > Scope::Invocation)?;
        let Some(traffic) = &mut memory.traffic else { return Ok(old) };
        let atomics = traffic.atomics_at(at.offset);
        let out_of_scope = if scope == Scope::Device { atomics.local } else { atomics.history };
        if out_of_scope.order(who, update.is_some()) == Order::RacesAcrossGroups {
            return Err(Cause::DataRace);
        }
        let mut order = atomics.history.order(who, update.is_some());
        let (mut is_determined, mut sum) = (true, None);
        if let Some((update, operands)) = update {
            let family = update.family(operands);
            let lately =
                if atomics.lately.1 == who.epoch { atomics.lately.0 } else { Family::Empty };
            (atomics.ever, atomics.lately) =
                (atomics.ever.with(family), (lately.with(family), who.epoch));
            is_determined = match atomics.history.writes.order(who) {
                _ if self.may_repeat => atomics.ever.is_idempotent() && !was_read,
                Order::After => true,
                Order::RacesWithinGroup => atomics.lately.0 != Family::Mixed,
                Order::RacesAcrossGroups => atomics.ever != Family::Mixed,
            };
            if self.may_repeat {
                order = Order::RacesAcrossGroups;
            }
            let new =
                if is_determined { update.apply(old, operands, scalar) } else { Value::Unknown };
            memory.contents.set(
                at.offset,
                at.channel,
                Allowed::after_writing(new, scalar, at.channel),
            );
            sum = Some(new);
        }
        atomics.history.add(who, update.is_some());
        if scope < Scope::Device {
            atomics.local.add(who, update.is_some());
        }
        match sum {
            Some(Value::Float(sum)) => traffic.forwarded.insert(at.offset, sum),
            Some(_) => traffic.forwarded.remove(&at.offset),
            None => None,
        };
        let contended = &mut memory.doubts.contended;
        if order != Order::After {
            let epoch = (order == Order::RacesWithinGroup).then_some(who.epoch);
            self.has_new_doubts |= contended.insert((at.offset, epoch));
        }
        let is_contended =
            [None, Some(who.epoch)].iter().any(|&epoch| contended.contains(&(at.offset, epoch)));
        if !is_determined && order == Order::RacesAcrossGroups {
            self.doubt(at.memory, at.span());
        }
        Ok(if is_contended { Value::Unknown } else { old })
    }
}

impl std::ops::Index<MemoryId> for Memories {
    type Output = Memory;

    fn index(&self, id: MemoryId) -> &Memory {
        &self.all[id.0]
    }
}

impl std::ops::IndexMut<MemoryId> for Memories {
    fn index_mut(&mut self, id: MemoryId) -> &mut Memory {
        &mut self.all[id.0]
    }
}
