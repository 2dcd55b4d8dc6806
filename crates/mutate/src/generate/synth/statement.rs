//! Runs of statements, and the ways out of them.

use super::Synth;
use super::paths::Target;
use super::style::{Motif, weighted};
use super::ty::UINT;
use isoshade_scene::Stage;
use isoshade_spirv::Op;

/// The deepest nesting of constructs.
const MAX_DEPTH: usize = 4;

/// The constructs around a statement.
#[derive(Clone, Copy, Default)]
pub struct Nest {
    pub depth: usize,
    /// The merge block of the innermost loop.
    pub loop_merge: Option<Target>,
    /// Its continue target.
    pub loop_continue: Option<Target>,
    /// The merge block of the innermost switch, if that is within the innermost loop.
    pub switch_merge: Option<Target>,
    /// Whether one is a continue construct, which only its back edge may leave.
    pub is_continuing: bool,
}

impl Nest {
    pub fn deeper(self) -> Self {
        Self { depth: self.depth + 1, ..self }
    }
}

/// Whether a run of statements may leave no path that reaches its end.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Ending {
    MayLeave,
    MustArrive,
}

/// Whether control can reach the point after what was just written.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Flow {
    /// It can, and a block is open.
    Arrives,
    /// It cannot, and the last block has its terminator.
    Left,
}

#[derive(Clone, Copy)]
enum Exit {
    To(Target),
    Return,
}

/// Writes a statement that stays within one block.
type Simple<S> = fn(&mut S);

impl Synth<'_, '_> {
    /// Writes a few statements, and perhaps an exit.
    pub(super) fn block(&mut self, nest: Nest, ending: Ending) -> Flow {
        for left in (0..self.choices.between(1, 3)).rev() {
            let ending = if left == 0 { ending } else { Ending::MustArrive };
            if self.statement(nest, ending) == Flow::Left {
                return Flow::Left;
            }
            if self.is_full() {
                break;
            }
        }
        if ending == Ending::MustArrive || !self.choices.chance(2, 5) {
            return Flow::Arrives;
        }
        match self.exit(nest) {
            None => return Flow::Arrives,
            Some(Exit::To(target)) => self.jump(target),
            Some(Exit::Return) => self.leave_function(),
        }
        Flow::Left
    }

    /// Whether the open function has used up its share of the program.
    pub(super) fn is_full(&self) -> bool {
        self.out.size() >= self.frame.size_limit
    }

    pub(super) fn statement(&mut self, nest: Nest, ending: Ending) -> Flow {
        #[derive(Clone, Copy)]
        enum Form {
            Simple,
            If,
            Switch,
            Loop,
            BareExit,
            Quit,
        }
        if self.is_full() {
            // Enough to show in the output that control came this way.
            let mark = self.out.constant(UINT, self.choices.between(1, 8) as u32);
            self.fold(&UINT.into(), mark);
            return Flow::Arrives;
        }
        let room = usize::from(nest.depth < MAX_DEPTH);
        let forms = [
            (4 + 4 * nest.depth, Form::Simple),
            (4 * room, Form::If),
            (self.style.weigh(Motif::Switches, 2 * room), Form::Switch),
            (self.style.weigh(Motif::Loops, 4 * room), Form::Loop),
            (self.style.weigh(Motif::BareExits, nest.depth.min(2)), Form::BareExit),
            (usize::from(self.frame.is_main && !nest.is_continuing), Form::Quit),
        ];
        match weighted(self.choices, forms) {
            Form::Simple => self.simple_statement(),
            Form::If => return self.if_else(nest, ending),
            Form::Switch => return self.switch(nest, ending),
            Form::Loop => self.counted_loop(nest),
            Form::BareExit => self.bare_exit(nest),
            Form::Quit => self.quit(),
        }
        Flow::Arrives
    }

    /// Writes a statement that stays within the present block.
    pub(super) fn simple_statement(&mut self) {
        let is_compute = usize::from(self.ports.stage == Stage::Compute);
        let forms: [(usize, Simple<Self>); 10] = [
            (5, Self::observe),
            (7, Self::assign),
            (self.style.weigh(Motif::Aggregates, 1), Self::copy),
            (self.style.weigh(Motif::Atomics, 2 * is_compute), Self::atomic),
            (self.style.weigh(Motif::LongIntegers, 3), Self::in_long_integers),
            (self.style.weigh(Motif::ShortIntegers, 3), Self::in_short_integers),
            (self.style.weigh(Motif::FloatAtomics, 4), Self::float_atomic),
            (self.style.weigh(Motif::DescriptorArrays, 5), Self::through_descriptors),
            (self.frame.cursors.len() * 8, Self::through_cursor),
            (self.callees.len().min(1) * 3, Self::call),
        ];
        weighted(self.choices, forms)(self);
    }

    /// Folds a new value into the hash.
    pub(super) fn observe(&mut self) {
        let ty = self.basic_type();
        let value = self.operation(ty, self.style.height);
        self.fold(&ty.into(), value);
    }

    fn bare_exit(&mut self, nest: Nest) {
        let Some(Exit::To(target)) = self.exit(nest) else { return self.simple_statement() };
        let condition = self.condition();
        let mut targets = [target, self.target()];
        let next = targets[1];
        self.choices.shuffle(&mut targets);
        self.fork(condition, targets);
        self.enter(next);
    }

    /// Ends a few of the invocations. The rest of the program is lost to them, so the condition is
    /// one that seldom holds.
    fn quit(&mut self) {
        let kills = self.ports.stage == Stage::Fragment && self.sometimes(Motif::Kills, 2, 3);
        if !kills && !self.style.has(Motif::EarlyReturns) {
            return self.simple_statement();
        }
        let condition = self.hash_below(u32::MAX / 12);
        let [arm, merge] = [self.target(), self.target()];
        self.head_selection(merge);
        self.fork(condition, [arm, merge]);
        self.enter(arm);
        if kills {
            self.out.effect(Op::Kill, []);
        } else {
            self.leave_function();
        }
        self.enter(merge);
    }

    /// One of the ways out of `nest`, unless it has none.
    fn exit(&mut self, nest: Nest) -> Option<Exit> {
        let may_break = nest.switch_merge.is_none() || self.style.has(Motif::FarExits);
        let targets =
            [nest.switch_merge, nest.loop_continue, nest.loop_merge.filter(|_| may_break)];
        let mut exits: Vec<_> = targets.into_iter().flatten().map(Exit::To).collect();
        if !nest.is_continuing && !self.frame.is_main && self.style.has(Motif::EarlyReturns) {
            exits.push(Exit::Return);
        }
        self.choices.pick(&exits).copied()
    }
}
