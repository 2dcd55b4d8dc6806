//! The steps that look at other lanes: those of subgroups, and the check that an index is uniform.
//!
//! Vulkan promises that a subgroup meets again only where control flow was uniform at the header. So one
//! that has parted is not counted on before then, though its lanes run in lockstep here.

use std::collections::hash_map::Entry;

use super::{LANES, Machine, Mask, Trace, first_lanes, lanes};
use crate::Invocation;
use crate::memory::Memories;
use crate::program::{Among, Program, Reg, Source};
use crate::value::{Function, Value};

/// Which lanes of a batch can count on each other.
pub struct Company {
    /// The lanes of the subgroups that have parted.
    parted: Mask,
    /// For each block, whether it ends a construct that all lanes have entered together.
    reunites: Vec<bool>,
    /// How often the batch has passed each site of an index that must be uniform.
    passes: Vec<u32>,
}

impl Company {
    pub fn new(program: &Program) -> Self {
        let blocks = if program.subgroup_size > 1 { program.blocks.len() } else { 0 };
        Self { parted: 0, reunites: vec![false; blocks], passes: vec![0; program.uniform_sites] }
    }

    pub fn start(&mut self) {
        self.parted = 0;
        self.reunites.fill(false);
        self.passes.fill(0);
    }
}

impl Machine<'_> {
    /// The present lanes of each run of `size`.
    fn clusters(&self, size: u32) -> impl Iterator<Item = Mask> + use<> {
        let (present, size) = (self.fates.present, size as usize);
        (0..LANES).step_by(size).map(move |first| first_lanes(size) << first & present)
    }

    /// Notes that the lanes of `mask` run the block `index`, from its start or from a barrier.
    pub(super) fn note_company(&mut self, index: usize, mask: Mask, is_after_barrier: bool) {
        let reunites = std::mem::take(&mut self.company.reunites[index]) || is_after_barrier;
        if mask != self.fates.present {
            let split = self
                .clusters(self.program.subgroup_size)
                .filter(|it| it & mask != 0 && it & !mask != 0);
            self.company.parted |= split.fold(0, |all, it| all | it);
        } else if reunites || self.company.parted == 0 {
            self.company.parted = 0;
            self.program.blocks[index].merge.inspect(|&it| self.company.reunites[it] = true);
        }
    }

    /// Notes that the subgroups of `mask` may have parted.
    pub(super) fn part_company(&mut self, mask: Mask) {
        if self.program.subgroup_size > 1 {
            let touched = self.clusters(self.program.subgroup_size).filter(|it| it & mask != 0);
            self.company.parted |= touched.fold(0, |all, it| all | it);
        }
    }

    pub(super) fn shuffle(
        &mut self,
        [to, from, by]: [Reg; 3],
        source: Source,
        cluster: u32,
        mask: Mask,
    ) {
        let (size, sure) = (u64::from(cluster), mask & !self.company.parted);
        for lane in lanes(mask) {
            let own = lane as u64 % size;
            let other = match (self.registers.get(by, lane), source) {
                (Value::Bits(by), Source::At) => Some(by),
                (Value::Bits(by), Source::Xor) => Some(own ^ by),
                (Value::Bits(by), Source::Up) => own.checked_sub(by),
                (Value::Bits(by), Source::Down) => own.checked_add(by),
                (Value::Bits(by), Source::Rotated) => Some(own.wrapping_add(by) % size),
                _ => None,
            };
            let other = other.filter(|&it| it < size).map(|it| lane - own as usize + it as usize);
            let other = other.filter(|&it| it == lane || sure >> it & 1 != 0);
            let value = other.map_or(Value::Unknown, |it| self.registers.get(from, it));
            self.registers.set(to, lane, value.flushable());
        }
    }

    pub(super) fn fold(
        &mut self,
        [to, from, identity]: [Reg; 3],
        function: Function,
        over: Among,
        mask: Mask,
    ) {
        let scalar = self.registers.scalar(to);
        let size = if let Among::Cluster(size) = over { size } else { self.program.subgroup_size };
        self.registers.fill(to, Value::Unknown, mask);
        let sure = mask & !self.company.parted;
        for cluster in self.clusters(size).filter(|&it| it != 0 && it & !sure == 0) {
            let mut so_far = None;
            for lane in lanes(cluster) {
                let (before, own) = (so_far, self.registers.get(from, lane).flushable());
                let with_own = |it| {
                    function.apply([it, own, it, it], scalar, scalar).unwrap_or(Value::Unknown)
                };
                let after = *so_far.insert(before.map_or(own, with_own));
                let before = before.unwrap_or_else(|| self.registers.get(identity, lane));
                self.registers.set(to, lane, if over == Among::Exclusive { before } else { after });
            }
            if let (Among::Cluster(_), Some(all)) = (over, so_far) {
                self.registers.fill(to, all, cluster);
            }
        }
    }

    /// An index is uniform over a whole draw, or over a workgroup.
    pub(super) fn uniform(
        &mut self,
        [to, from]: [Reg; 2],
        site: usize,
        mask: Mask,
        memories: &mut Memories,
        trace: &mut Trace,
    ) {
        let first = self.identities[mask.trailing_zeros() as usize];
        let group =
            if matches!(first.invocation, Invocation::Compute(_)) { first.group } else { 0 };
        self.company.passes[site] += 1;
        let shared = self.registers.uniform(from, mask);
        if let Some(seen) = &mut trace.indices[site] {
            let is_same =
                shared.is_some_and(|index| match seen.entry((group, self.company.passes[site])) {
                    Entry::Occupied(known) => *known.get() == index,
                    Entry::Vacant(new) => *new.insert(index) == index,
                });
            if !is_same {
                (trace.indices[site], memories.has_new_doubts) = (None, true);
            }
        }
        let known = shared.filter(|_| trace.indices[site].is_some());
        self.registers.fill(to, known.map_or(Value::Unknown, Value::Bits), mask);
    }
}
