//! Who has touched each piece of memory during one command.

/// Who makes an access, and when.
///
/// Two accesses are ordered if one invocation makes both, or if they are in one group, neither is
/// private, and a barrier lies between them. A vertex or a fragment is a group of its own.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Accessor {
    /// The workgroup, counted from 1.
    pub group: u32,
    /// The invocation within the group.
    pub member: u16,
    /// The number of barriers passed that order this kind of memory.
    pub epoch: u32,
    /// Whether the access is neither coherent nor `NonPrivate`, so that no barrier orders it.
    pub is_private: bool,
}

/// The invocations that a barrier or an atomic is in scope with.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Scope {
    /// No other for certain: a subgroup may hold a single invocation.
    Invocation,
    Workgroup,
    Device,
}

/// Stands for more than one group.
const SEVERAL_GROUPS: u32 = u32::MAX;

/// No member of a group, one, or several.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
struct Members(u16);

impl Members {
    const NONE: Self = Self(0);
    const SEVERAL: Self = Self(u16::MAX);

    fn only(who: Accessor) -> Self {
        Self(who.member + 1)
    }

    fn has_other_than(self, who: Accessor) -> bool {
        self != Self::NONE && self != Self::only(who)
    }

    fn add(&mut self, who: Accessor) {
        *self = if self.has_other_than(who) { Self::SEVERAL } else { Self::only(who) };
    }
}

/// How an access stands to earlier ones.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Order {
    /// It comes after all of them.
    After,
    /// It may come before one of the same group.
    RacesWithinGroup,
    /// It may come before one of another group.
    RacesAcrossGroups,
}

/// All the accesses of one kind to one place. The members of one group run before the next group.
#[derive(Clone, Copy, Debug, Default)]
pub struct Accesses {
    /// 0 if there have been no accesses.
    group: u32,
    /// The epoch of the latest access.
    epoch: u32,
    /// Who made the accesses of that epoch.
    lately: Members,
    /// Who made any access.
    ever: Members,
    /// Who made a private access.
    privately: Members,
}

impl Accesses {
    /// Whether there have been any.
    pub fn any(self) -> bool {
        self.group != 0
    }

    /// Whether the latest were all made by `who`, in its present epoch, and no less privately.
    pub fn is_only(self, who: Accessor) -> bool {
        (self.group, self.epoch, self.lately) == (who.group, who.epoch, Members::only(who))
            && (!who.is_private || self.privately == self.lately)
    }

    /// How an access by `who` stands to these.
    pub fn order(self, who: Accessor) -> Order {
        let unordered = if who.is_private { self.ever } else { self.privately };
        if !self.any() {
            Order::After
        } else if self.group != who.group {
            Order::RacesAcrossGroups
        } else if unordered.has_other_than(who)
            || (self.epoch == who.epoch && self.lately.has_other_than(who))
        {
            Order::RacesWithinGroup
        } else {
            Order::After
        }
    }

    /// Adds one.
    pub fn add(&mut self, who: Accessor) {
        self.group = if self.any() && self.group != who.group { SEVERAL_GROUPS } else { who.group };
        if self.epoch != who.epoch {
            (self.epoch, self.lately) = (who.epoch, Members::NONE);
        }
        self.lately.add(who);
        self.ever.add(who);
        if who.is_private {
            self.privately.add(who);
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
