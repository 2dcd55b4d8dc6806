//! Who has touched each piece of memory during one command.

/// Who makes an access, and when.
///
/// Two accesses are ordered if one invocation makes both, or if they are in one group and a barrier
/// lies between them. A vertex or a fragment is a group of its own.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Accessor {
    /// The workgroup, counted from 1.
    pub group: u32,
    /// The invocation within the group.
    pub member: u32,
    /// The number of barriers passed that order this kind of memory.
    pub epoch: u32,
}

/// Stands for more than one group or member.
const SEVERAL: u32 = u32::MAX;

/// How an access stands to earlier ones.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Order {
    /// It comes after all of them.
    After,
    /// It may come before one of the same group and epoch.
    RacesWithinGroup,
    /// It may come before one of another group.
    RacesAcrossGroups,
}

/// All the accesses of one kind to one place. The members of one group run before the next group.
#[derive(Clone, Copy, Debug)]
pub struct Accesses(Accessor);

impl Default for Accesses {
    fn default() -> Self {
        Self(Accessor { group: 0, member: 0, epoch: 0 })
    }
}

impl Accesses {
    /// Whether there have been any.
    pub fn any(self) -> bool {
        self.0.group != 0
    }

    /// Whether the latest were all made by `who`, in its present epoch.
    pub fn is_only(self, who: Accessor) -> bool {
        self.0 == who
    }

    /// How an access by `who` stands to these.
    pub fn order(self, who: Accessor) -> Order {
        if !self.any() {
            Order::After
        } else if self.0.group != who.group {
            Order::RacesAcrossGroups
        } else if self.0.epoch == who.epoch && self.0.member != who.member {
            Order::RacesWithinGroup
        } else {
            Order::After
        }
    }

    /// Adds one.
    pub fn add(&mut self, who: Accessor) {
        match self.order(who) {
            Order::After => self.0 = who,
            Order::RacesWithinGroup => self.0.member = SEVERAL,
            Order::RacesAcrossGroups => self.0.group = SEVERAL,
        }
    }
}

/// The reads and the writes of one place.
#[derive(Clone, Copy, Debug, Default)]
pub struct History {
    /// The reads.
    pub reads: Accesses,
    /// The writes.
    pub writes: Accesses,
}

impl History {
    /// How an access stands to those that it conflicts with.
    pub fn order(self, who: Accessor, is_write: bool) -> Order {
        self.writes.order(who).max(if is_write { self.reads.order(who) } else { Order::After })
    }

    /// Adds an access.
    pub fn add(&mut self, who: Accessor, is_write: bool) {
        if is_write { &mut self.writes } else { &mut self.reads }.add(who);
    }
}
