//! What each step does to the lanes that run it.

use std::ops::Range;

use super::trace::Trace;
use super::{Machine, Mask, World, kernels, lanes};
use crate::memory::{Accessor, Memories, Orders, Scope, Update};
use crate::program::{Action, Place, Reg, Sample};
use crate::sampling::Request;
use crate::value::{Function, Precision, Value};
use crate::{Cause, Refusal};

/// The lane that has undefined behaviour, and of what kind.
type Fault = (usize, Cause);

impl Machine<'_> {
    /// Runs one step. A control barrier returns what it orders.
    #[inline]
    pub(super) fn act(
        &mut self,
        action: &Action,
        mask: Mask,
        world: &mut World,
        trace: &mut Trace,
    ) -> Result<Option<Orders>, Fault> {
        match *action {
            Action::Compute { function, to, operands } => {
                trace.chooses_by_undefined |= operands[..function.conditions()]
                    .iter()
                    .any(|&it| self.registers.flags(it).undefined & mask != 0);
                let left = kernels::compute(&mut self.registers, function, to, operands, mask);
                if left != 0 {
                    self.compute(function, to, operands, left)?;
                }
            }
            Action::Copy { to, from } => kernels::copy(&mut self.registers, to, from, mask),
            Action::Gather { to, first, offset, .. } => self.gather(to, first, offset, mask),
            Action::Scatter { first, offset, from, ref span } => {
                self.scatter(first, offset, from, span.clone(), mask)
            }
            Action::Load { to, ref place } => self.load(to, place, mask, world)?,
            Action::Store { ref place, from, unrounded } => {
                self.store(place, from, unrounded, mask, world)?
            }
            Action::Atomic { to, ref place, update, operands, scope } => {
                self.atomic(to, place, update.map(|it| (it, operands)), scope, mask, world)?
            }
            Action::Sample(ref sample) => self.sample(sample, mask, world.memories),
            Action::Converged { to, site, is_explicit } => {
                if self.fates.perhaps_discarded != 0 {
                    trace.doubt_derivatives(world.memories);
                }
                trace.sites[site].passes += 1;
                if let Some(lane) = lanes(self.fates.present & !mask).next() {
                    diverge(site, is_explicit, world.memories, trace)
                        .map_err(|cause| (lane, cause))?;
                }
                let is_uniform =
                    (!trace.doubts_derivatives).then_some(!trace.sites[site].is_divergent);
                self.registers.fill(to, Value::truth(is_uniform), mask);
            }
            Action::Derivative { to, from, axis, is_fine } => {
                self.derivative(to, from, axis, is_fine, mask)
            }
            Action::Shuffle { to, from, by, source, cluster } => {
                self.shuffle([to, from, by], source, cluster, mask)
            }
            Action::Fold { to, from, identity, function, over } => {
                self.fold([to, from, identity], function, over, mask)
            }
            Action::Uniform { to, from, site } => {
                self.uniform([to, from], site, mask, world.memories, trace)
            }
            Action::Demote => self.fates.discarded |= mask,
            Action::IsHelper { to } => {
                self.registers.fill(to, Value::Bits(0), mask);
                self.registers.fill(to, Value::Unknown, mask & self.doubtful());
                self.registers.fill(to, Value::Bits(1), mask & self.helpers());
            }
            Action::Barrier { orders, waits } => {
                self.fenced = std::array::from_fn(|class| self.fenced[class] || orders[class]);
                if waits && mask != self.fates.present {
                    return Err((mask.trailing_zeros() as usize, Cause::DivergentBarrier));
                }
                return Ok(waits.then(|| std::mem::take(&mut self.fenced)));
            }
            Action::Observe { probe, from } => {
                let scalar = self.registers.scalar(from);
                trace.seen[probe]
                    .observe(lanes(mask).map(|lane| self.registers.get(from, lane).bits(scalar)));
            }
        }
        Ok(None)
    }

    /// Checks that the batch that has ended passed each derivative as often as the rest of its
    /// primitive.
    pub fn check_derivatives(
        &self,
        memories: &mut Memories,
        trace: &mut Trace,
    ) -> Result<(), Refusal> {
        for index in 0..trace.sites.len() {
            let site = &mut trace.sites[index];
            let passes = std::mem::take(&mut site.passes);
            if *site.expected.get_or_insert(passes) == passes || site.is_divergent {
                continue;
            }
            for (at, block) in self.program.blocks.iter().enumerate() {
                for step in &block.steps {
                    if let Action::Converged { site, is_explicit, .. } = step.action
                        && site == index
                    {
                        diverge(site, is_explicit, memories, trace)
                            .map_err(|cause| self.fault(at, step.source, 0, cause))?;
                    }
                }
            }
        }
        Ok(())
    }

    /// The lanes that write no memory.
    fn helpers(&self) -> Mask {
        self.fates.helpers | self.fates.discarded
    }

    /// The lanes that may or may not write memory.
    fn doubtful(&self) -> Mask {
        (self.fates.marginal | self.fates.perhaps_discarded) & !self.helpers()
    }

    fn compute(
        &mut self,
        function: Function,
        to: Reg,
        operands: [Reg; 4],
        mask: Mask,
    ) -> Result<(), Fault> {
        let (from, scalar) = (self.registers.scalar(operands[0]), self.registers.scalar(to));
        for lane in lanes(mask) {
            let mut values = [self.registers.get(operands[0], lane); 4];
            for (value, &reg) in
                values.iter_mut().zip(&operands).filter(|&(_, &reg)| reg != operands[0])
            {
                *value = self.registers.get(reg, lane);
            }
            let value = function.apply(values, from, scalar).map_err(|cause| (lane, cause))?;
            self.registers.set(to, lane, value);
        }
        Ok(())
    }

    /// The register that is `offset` after `first`, or the last, in a module that is not valid.
    fn indexed(&self, first: Reg, offset: u64) -> Reg {
        let last = self.program.registers.len() as u64 - 1;
        Reg(offset.saturating_add(first.0.into()).min(last) as u32)
    }

    fn gather(&mut self, to: Reg, first: Reg, offset: Reg, mask: Mask) {
        if let Some(offset) = self.registers.uniform(offset, mask) {
            let from = self.indexed(first, offset);
            return kernels::copy(&mut self.registers, to, from, mask);
        }
        let (lost, offsets) =
            (self.registers.flags(offset).unusable() & mask, self.registers.shelf(offset));
        for lane in lanes(mask & !lost) {
            let from = self.indexed(first, self.registers.word(offsets, lane));
            self.registers.copy_lane(to, from, lane);
        }
        self.registers.fill(to, Value::Unknown, lost);
    }

    fn scatter(&mut self, first: Reg, offset: Reg, from: Reg, span: Range<u32>, mask: Mask) {
        if let Some(offset) = self.registers.uniform(offset, mask) {
            let to = self.indexed(first, offset);
            return kernels::copy(&mut self.registers, to, from, mask);
        }
        let (lost, offsets) =
            (self.registers.flags(offset).unusable() & mask, self.registers.shelf(offset));
        for lane in lanes(mask & !lost) {
            let to = self.indexed(first, self.registers.word(offsets, lane));
            self.registers.copy_lane(to, from, lane);
        }
        if lost != 0 {
            self.steps_taken += span.len() as u64 / 8;
            span.for_each(|reg| self.registers.fill(Reg(reg), Value::Unknown, lost));
        }
    }

    #[inline(always)]
    fn offset(&self, place: &Place, lane: usize) -> Option<u64> {
        let Some(offset) = place.offset else { return Some(0) };
        let is_usable = self.registers.flags(offset).unusable() >> lane & 1 == 0;
        is_usable.then(|| self.registers.word(self.registers.shelf(offset), lane))
    }

    fn accessor(&self, place: &Place, lane: usize, world: &World) -> Accessor {
        let identity = self.identities[lane];
        let epoch = world.epochs[world.memories[place.memory].class as usize];
        Accessor {
            group: identity.group,
            member: identity.member,
            epoch,
            is_private: place.is_private,
        }
    }

    fn load(&mut self, to: Reg, place: &Place, mask: Mask, world: &mut World) -> Result<(), Fault> {
        let scalar = self.registers.scalar(to);
        let memory = &world.memories[place.memory];
        if !memory.is_watched()
            && let Some(offset) =
                place.offset.map_or(Some(0), |offset| self.registers.uniform(offset, mask))
        {
            let value = memory.peek(place.at(offset), scalar);
            self.registers.fill(
                to,
                value.map_err(|cause| (mask.trailing_zeros() as usize, cause))?,
                mask,
            );
            return Ok(());
        }
        let shadowy = self.helpers() | self.doubtful();
        for lane in lanes(mask) {
            let who = self.accessor(place, lane, world);
            let value = match self.offset(place, lane).map(|offset| place.at(offset)) {
                None => Ok(Value::Unknown),
                Some(at) if shadowy >> lane & 1 != 0 => {
                    world.memories[place.memory].glance(at, scalar)
                }
                Some(at) => world.memories.load(at, scalar, who),
            };
            self.registers.set(to, lane, value.map_err(|cause| (lane, cause))?);
        }
        Ok(())
    }

    /// The offset that `lane` surely writes at. If it may write, the place is put in doubt.
    fn sure_offset(&self, place: &Place, lane: usize, memories: &mut Memories) -> Option<u64> {
        let offset = self.offset(place, lane);
        match offset {
            None => memories.doubt(place.memory, place.span.clone()),
            Some(offset) if self.doubtful() >> lane & 1 != 0 => {
                memories.doubt(place.memory, place.at(offset).span())
            }
            Some(_) => return offset,
        }
        None
    }

    fn store(
        &mut self,
        place: &Place,
        from: Reg,
        unrounded: Option<Reg>,
        mask: Mask,
        world: &mut World,
    ) -> Result<(), Fault> {
        self.has_varied = true;
        for lane in lanes(mask & !self.helpers()) {
            if let Some(offset) = self.sure_offset(place, lane, world.memories) {
                let (value, who) =
                    (self.registers.get(from, lane), self.accessor(place, lane, world));
                let unrounded = unrounded.map(|reg| self.registers.get(reg, lane));
                let stored = world.memories.store(
                    place.at(offset),
                    value,
                    unrounded,
                    self.registers.scalar(from),
                    who,
                );
                stored.map_err(|cause| (lane, cause))?;
            }
        }
        Ok(())
    }

    fn atomic(
        &mut self,
        to: Reg,
        place: &Place,
        update: Option<(Update, [Reg; 2])>,
        scope: Scope,
        mask: Mask,
        world: &mut World,
    ) -> Result<(), Fault> {
        self.has_varied = true;
        self.registers.fill(to, Value::Unknown, mask);
        for lane in lanes(mask & !self.helpers()) {
            let offset = match update {
                Some(_) => self.sure_offset(place, lane, world.memories),
                None => self.offset(place, lane),
            };
            let Some(offset) = offset else { continue };
            let update = update.map(|(update, operands)| {
                (update, operands.map(|reg| self.registers.get(reg, lane)))
            });
            let who = self.accessor(place, lane, world);
            let old = world.memories.atomic(
                place.at(offset),
                update,
                scope,
                self.registers.scalar(to),
                who,
            );
            self.registers.set(to, lane, old.map_err(|cause| (lane, cause))?);
        }
        Ok(())
    }

    fn sample(&mut self, sample: &Sample, mask: Mask, memories: &Memories) {
        let texels = &memories[sample.lookup.image.into()].contents;
        let scalar = self.registers.scalar(sample.to);
        for lane in lanes(mask) {
            let get = |reg| self.registers.get(reg, lane);
            let request = Request {
                coordinates: sample.coordinates.map(get),
                offset: sample.offset.map(get),
                level: get(sample.level),
                reference: get(sample.reference),
            };
            for (to, value) in (sample.to.0..).zip(sample.lookup.read(texels, request, scalar)) {
                self.registers.set(Reg(to), lane, value);
            }
        }
    }

    /// A quad is four lanes in a row: top left, top right, bottom left, bottom right.
    fn derivative(&mut self, to: Reg, from: Reg, axis: usize, is_fine: bool, mask: Mask) {
        let (along, across) = (1 << axis, 2 >> axis);
        let precision = Precision::of(self.registers.scalar(to));
        for lane in lanes(mask) {
            let difference = |lane: usize| match [lane | along, lane & !along]
                .map(|lane| self.registers.get(from, lane))
            {
                [Value::Float(a), Value::Float(b)] => {
                    Value::finite(a.plus(b.negated(), precision.limits()), precision)
                }
                ends => Value::spread(&ends),
            };
            let value = if is_fine {
                difference(lane)
            } else {
                difference(lane).either(difference(lane ^ across))
            };
            self.registers.set(to, lane, value);
        }
    }
}

/// Notes that control flow at a derivative is not uniform, unless the judge cannot tell.
fn diverge(
    site: usize,
    is_explicit: bool,
    memories: &mut Memories,
    trace: &mut Trace,
) -> Result<(), Cause> {
    if trace.doubts_derivatives {
        return Ok(());
    }
    memories.has_new_doubts |= !std::mem::replace(&mut trace.sites[site].is_divergent, true);
    if is_explicit { Err(Cause::DivergentDerivative) } else { Ok(()) }
}
