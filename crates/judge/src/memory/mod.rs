//! The memory that invocations share: buffers, images and workgroup variables.
//!
//! The judge runs invocations in one order, and a driver in any. Where the order turns out to
//! matter, the place becomes one of the [`Doubts`], and the command is run again with it unknown.

mod atomic;
mod contents;
mod races;

use std::collections::BTreeSet;
use std::ops::Range;

use rustc_hash::FxHashMap;

use atomic::Family;
pub use atomic::Update;
pub use contents::{Allowed, Contents};
pub use races::Accessor;
use races::{History, Order};

use super::Cause;
use super::value::{Float, Value};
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
    /// The last span made wild.
    latest: Range<usize>,
    /// The offsets of contended atomics: in one epoch of a group, or else throughout.
    contended: BTreeSet<(usize, Option<u32>)>,
}

/// The atomic accesses to one place.
#[derive(Clone, Copy, Debug, Default)]
struct Atomics {
    history: History,
    /// All the updates.
    ever: Family,
    /// Those of the latest epoch, and which that is.
    lately: (Family, u32),
}

/// The accesses of one run of a command to a memory that it may write.
#[derive(Debug)]
struct Traffic {
    /// The bytes that each entry of `plain` covers, as a power of two.
    granule: u32,
    plain: Vec<History>,
    /// By granule.
    atomics: FxHashMap<usize, Atomics>,
    /// The sums that were stored, by offset: a compiler may forward one to a load and regroup it.
    sums: FxHashMap<usize, Float>,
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
        let plain = vec![History::default(); self.contents.size().div_ceil(bytes)];
        let (atomics, sums) = Default::default();
        self.traffic = Some(Traffic { granule: bytes.trailing_zeros(), plain, atomics, sums });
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
        let sum = || self.traffic.as_ref()?.sums.get(&at.offset);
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
        let mut was_read = false;
        for granule in at.offset >> traffic.granule..=(at.span().end - 1) >> traffic.granule {
            let plain = &mut traffic.plain[granule];
            let mut order = plain.order(who, is_write);
            was_read |= plain.reads.any();
            if !is_atomic {
                if let Some(atomics) = traffic.atomics.get(&granule) {
                    order = order.max(atomics.history.order(who, is_write));
                    was_read |= atomics.history.reads.any();
                }
                // A read of the reader's own write adds nothing to what that write conflicts with.
                if is_write || !plain.writes.is_only(who) {
                    plain.add(who, is_write);
                }
            }
            if order != Order::After {
                return Err(Cause::DataRace);
            }
        }
        Ok(was_read)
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
    pub fn new(resources: impl Iterator<Item = Contents>) -> Self {
        let workgroup = (Contents::undefined(0), Class::Workgroup);
        let all = std::iter::once(workgroup).chain(resources.map(|it| (it, Class::Buffer)));
        let all = all.map(|(contents, class)| Memory::new(contents, class)).collect();
        Self { all, may_repeat: false, has_new_doubts: false }
    }

    /// Gives `to` the contents of `from`.
    pub fn copy(&mut self, from: MemoryId, to: MemoryId) {
        self[to].contents = self[from].contents.clone();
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
        if doubts.latest == span {
            return;
        }
        doubts.wild.resize(contents.size(), false);
        let end = span.end.min(contents.size());
        let bytes = &mut doubts.wild[span.start.min(end)..end];
        self.has_new_doubts |= bytes.contains(&false);
        bytes.fill(true);
        doubts.latest = span;
    }

    /// A load that is not atomic.
    pub fn load(&mut self, at: Location, scalar: Scalar, who: Accessor) -> Result<Value, Cause> {
        let value = self[at.memory].peek(at, scalar)?;
        self[at.memory].touch(at, who, false, false)?;
        Ok(value)
    }

    /// A store that is not atomic.
    pub fn store(
        &mut self,
        at: Location,
        value: Value,
        scalar: Scalar,
        who: Accessor,
    ) -> Result<(), Cause> {
        let memory = &mut self.all[at.memory.0];
        if !memory.contents.holds(at.offset, at.channel) {
            return Err(Cause::BeyondBuffer);
        }
        let was_read = memory.touch(at, who, true, false)?;
        let allowed = Allowed::after_writing(value, scalar, at.channel);
        let feeds_itself =
            self.may_repeat && was_read && allowed != memory.contents.get(at.offset, at.channel);
        memory.contents.set(at.offset, at.channel, allowed);
        if let Some(traffic) = &mut memory.traffic {
            match value {
                Value::Float(sum) if sum.terms > 1.0 && memory.class != Class::Image => {
                    traffic.sums.insert(at.offset, sum)
                }
                _ if traffic.sums.is_empty() => None,
                _ => traffic.sums.remove(&at.offset),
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
        scalar: Scalar,
        who: Accessor,
    ) -> Result<Value, Cause> {
        let memory = &mut self.all[at.memory.0];
        let old = memory.peek(at, scalar)?;
        let was_read = memory.touch(at, who, update.is_some(), true)?;
        let Some(traffic) = &mut memory.traffic else { return Ok(old) };
        let atomics = traffic.atomics.entry(at.offset >> traffic.granule).or_default();
        let mut order = atomics.history.order(who, update.is_some());
        let mut is_determined = true;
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
            let new = match update.apply(old, operands, scalar) {
                new if is_determined => Allowed::after_writing(new, scalar, at.channel),
                _ => Allowed::Unconstrained,
            };
            memory.contents.set(at.offset, at.channel, new);
            traffic.sums.remove(&at.offset);
        }
        atomics.history.add(who, update.is_some());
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
