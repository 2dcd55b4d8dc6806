//! Loops. Each has a counter that nothing else writes, and so a known greatest number of trips.

use super::Synth;
use super::expression::Value;
use super::paths::Target;
use super::statement::{Ending, Flow, Nest};
use super::style::{Motif, weighted};
use super::ty::BOOL;
use isoshade_spirv::{Id, Lane, Op, Shape, StorageClass, ids, ids_and_words};

/// The greatest product of the trips of nested loops.
const MAX_REPEATS: usize = 24;

/// Where a loop tests its counter.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Form {
    /// In a block after the header, as glslang writes a `for`.
    Top,
    /// In the header.
    Header,
    /// In the continue construct.
    Bottom,
    /// At the end of its only block.
    OneBlock,
}

/// How a loop counts: from `start` by `step`, while `counter goes_on end`.
struct Count {
    ty: Shape,
    start: Id,
    step: u32,
    end: Id,
    goes_on: Op,
    /// The negation of `goes_on`.
    stops: Op,
    /// Whether the counter is from 0 to one less than the trips, and so fit to be an index.
    is_index: bool,
}

/// Where the counter is kept.
#[derive(Clone, Copy)]
enum Counter {
    Phi(Id),
    Variable(Id),
}

impl Synth<'_, '_> {
    pub(super) fn counted_loop(&mut self, nest: Nest) {
        let outer_repeats = self.out.repeats();
        let trips = self.choices.one_of([2, 1, 3, 3, 4, 4, 5, 8]).min(MAX_REPEATS / outer_repeats);
        let one_block = (self.style.weigh(Motif::OneBlockLoops, 2), Form::OneBlock);
        let shapes = [(3, Form::Top), (2, Form::Header), (3, Form::Bottom), one_block];
        let shape = weighted(self.choices, shapes);
        let count = self.count(trips as u32);
        let [header, merge] = [self.target(), self.target()];
        let continuing = if shape == Form::OneBlock { header } else { self.target() };
        self.out.set_repeats(outer_repeats * trips);
        let (phis, counter) = self.enter_header(header, &count);
        let inner =
            Nest { loop_merge: None, loop_continue: None, switch_merge: None, ..nest.deeper() };

        if shape == Form::OneBlock {
            let value = self.read_counter(counter, &count);
            self.with_index(value, &count, trips, |synth| {
                (0..synth.choices.between(1, 2)).for_each(|_| synth.simple_statement());
            });
        } else {
            let value = self.enter_body(shape, counter, &count, [merge, continuing]);
            let is_tested = shape != Form::Bottom;
            let may_leave = is_tested && self.sometimes(Motif::DeadEnds, 1, 2);
            let ending = if may_leave { Ending::MayLeave } else { Ending::MustArrive };
            let body = Nest { loop_merge: Some(merge), loop_continue: Some(continuing), ..inner };
            self.with_index(value, &count, trips, |synth| {
                if synth.block(body, ending) == Flow::Arrives {
                    synth.jump(continuing);
                }
            });
            self.enter(continuing);
            if !self.is_reached(continuing) {
                self.frame.path.registers.clone_from(&phis);
            } else if self.sometimes(Motif::BusyContinues, 1, 2) {
                self.statement(Nest { is_continuing: true, ..inner }, Ending::MustArrive);
            }
        }

        let next =
            if self.is_reached(continuing) { self.advance(counter, &count) } else { count.start };
        let latch = self.frame.path.label;
        for (&phi, &value) in phis.iter().zip(&self.frame.path.registers) {
            self.out.add_back_edge(phi, value, latch);
        }
        if let Counter::Phi(phi) = counter {
            self.out.add_back_edge(phi, next, latch);
        }
        if matches!(shape, Form::Top | Form::Header) {
            self.jump(header);
        } else {
            let (condition, targets) = self.test(next, &count, [header, merge]);
            if shape == Form::OneBlock {
                self.head_loop([merge, continuing]);
            }
            self.fork(condition, targets);
        }
        self.out.set_repeats(outer_repeats);
        self.enter(merge);
    }

    fn count(&mut self, trips: u32) -> Count {
        let ty = self.integer_kind().times(1);
        let (start, step) = match self.choices.chance(1, 3) {
            false => (0, 1),
            true => {
                (self.edge_bits(), self.choices.one_of([1i32, -1, 2, -3, 1 << 28]).cast_unsigned())
            }
        };
        let is_index = (start, step) == (0, 1);
        let last = start.wrapping_add(step.wrapping_mul(trips));
        let end = if is_index && self.choices.chance(1, 2) {
            let value = self.expression(ty, 1);
            let mask = (1 << (trips + 1).ilog2()) - 1;
            self.out.op_constant(Op::BitwiseAnd, ty, value, mask)
        } else {
            self.out.constant(ty, last)
        };
        // An ordering holds only if the counter does not wrap on its way.
        let is_signed = ty.lane == Lane::Int;
        let rises = step.cast_signed() > 0;
        let ends_above =
            if is_signed { last.cast_signed() > start.cast_signed() } else { last > start };
        let (goes_on, stops) = match (is_signed, rises) {
            _ if rises != ends_above || (!is_index && self.choices.chance(1, 3)) => {
                (Op::INotEqual, Op::IEqual)
            }
            (true, true) => (Op::SLessThan, Op::SGreaterThanEqual),
            (true, false) => (Op::SGreaterThan, Op::SLessThanEqual),
            (false, true) => (Op::ULessThan, Op::UGreaterThanEqual),
            (false, false) => (Op::UGreaterThan, Op::ULessThanEqual),
        };
        Count { ty, start: self.out.constant(ty, start), step, end, goes_on, stops, is_index }
    }

    /// Starts the header. Returns the phi of each register, which awaits its back edge.
    fn enter_header(&mut self, header: Target, count: &Count) -> (Vec<Id>, Counter) {
        let variable = (!self.style.has(Motif::Phis)).then(|| {
            let ty = self.out.ty(count.ty);
            let variable = self.out.variable(StorageClass::Function, ty, None);
            self.out.effect(Op::Store, ids(&[variable, count.start]));
            variable
        });
        let before = self.frame.path.label;
        self.jump(header);
        self.enter(header);
        for (value, ty) in self.frame.path.registers.iter_mut().zip(&self.frame.register_types) {
            *value = self.out.op(Op::Phi, ty, &[*value, before]);
        }
        let counter = match variable {
            Some(variable) => Counter::Variable(variable),
            None => Counter::Phi(self.out.op(Op::Phi, count.ty, &[count.start, before])),
        };
        (self.frame.path.registers.clone(), counter)
    }

    /// Ends the header and starts the body. Returns the counter's value there.
    fn enter_body(
        &mut self,
        shape: Form,
        counter: Counter,
        count: &Count,
        ends: [Target; 2],
    ) -> Id {
        if shape != Form::Header {
            let next = self.target();
            self.head_loop(ends);
            self.jump(next);
            self.enter(next);
        }
        let value = self.read_counter(counter, count);
        if shape != Form::Bottom {
            let body = self.target();
            let (condition, targets) = self.test(value, count, [body, ends[0]]);
            if shape == Form::Header {
                self.head_loop(ends);
            }
            self.fork(condition, targets);
            self.enter(body);
        }
        value
    }

    /// Makes the present block the header of a loop with this merge block and continue target.
    fn head_loop(&mut self, ends: [Target; 2]) {
        let (labels, hint) = (ends.map(|target| self.label_of(target)), self.hint());
        self.out.effect(Op::LoopMerge, ids_and_words(&labels, &[hint]));
    }

    fn read_counter(&mut self, counter: Counter, count: &Count) -> Id {
        let id = match counter {
            Counter::Phi(phi) => phi,
            Counter::Variable(variable) => self.out.op(Op::Load, count.ty, &[variable]),
        };
        self.frame.path.values.push(Value { id, ty: count.ty });
        id
    }

    fn advance(&mut self, counter: Counter, count: &Count) -> Id {
        let value = self.read_counter(counter, count);
        let next = self.out.op_constant(Op::IAdd, count.ty, value, count.step);
        if let Counter::Variable(variable) = counter {
            self.out.effect(Op::Store, ids(&[variable, next]));
        }
        next
    }

    /// The condition and the targets of a branch that goes `on` or `out`.
    fn test(&mut self, value: Id, count: &Count, [on, out]: [Target; 2]) -> (Id, [Target; 2]) {
        let (op, targets) =
            self.choices.one_of([(count.goes_on, [on, out]), (count.stops, [out, on])]);
        (self.out.op(op, BOOL, &[value, count.end]), targets)
    }

    /// Offers the counter as an index while `write` runs, if it is fit to be one.
    fn with_index(
        &mut self,
        value: Id,
        count: &Count,
        trips: usize,
        write: impl FnOnce(&mut Self),
    ) {
        let outer = self.frame.indices.len();
        self.frame.indices.extend(count.is_index.then_some((value, trips as u32)));
        write(self);
        self.frame.indices.truncate(outer);
    }
}
