//! The program under construction: registers, constants, blocks, and scalar arithmetic.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::{Lowered, lacks};
use crate::Rules;
use crate::program::{Action, Block, Exit, Program, Reg, Step};
use crate::value::{
    Comparison, Elementary, Float, Function, Integer, Logic, Precision, Rounding, Value,
};
use isoshade_scene::ShaderId;
use isoshade_spirv::{Id, Module, Scalar};

/// The registers of a value, one for each scalar in it.
pub type Regs = SmallVec<[Reg; 4]>;

/// The most steps, registers and operands that lowering handles in all.
const MAX_WORK: usize = 1 << 22;

/// The type of an offset.
pub const OFFSET: Scalar = Scalar::Uint(64);

/// A name for a block that may not have been started yet.
#[derive(Clone, Copy, Debug)]
pub struct Target(pub usize);

/// A program under construction.
pub struct Builder<'m> {
    /// What there is so far. Its edges hold [`Target`]s.
    pub program: Program<'m>,
    /// Whose rules say what floats may be.
    pub rules: Rules,
    pub has_loose_division: bool,
    /// The index of the instruction being lowered.
    pub source: u32,
    /// Whether that is decorated `RelaxedPrecision`.
    pub is_relaxed: bool,
    /// Whether it is decorated `NoContraction`, and that counts.
    pub is_precise: bool,
    /// The block of the module being lowered.
    pub label: Option<Id>,
    /// Where the construct ends that the open block starts.
    pub merge: Option<Target>,
    /// Whether the open block reads an input.
    pub reads_input: bool,
    /// For a variable's register, one that holds the same since earlier in the open block.
    pub held: FxHashMap<Reg, Reg>,
    steps: Vec<Step>,
    /// The block of each target.
    starts: Vec<usize>,
    /// For each register, its index in `program.constants`.
    constant_at: Vec<Option<u32>>,
    /// By type and bits; no bits stand for the undefined value.
    interned: FxHashMap<(Scalar, Option<u64>), Reg>,
    /// The results of [`Self::relax`], and as what they were relaxed.
    relaxed: FxHashMap<Reg, Scalar>,
    work: usize,
    /// The part of `work` that [`Self::take_work`] has reported.
    reported_work: usize,
}

impl<'m> Builder<'m> {
    /// An empty program, with its first block open.
    pub fn new(shader: ShaderId, module: &'m Module, rules: Rules) -> Self {
        Self {
            program: Program::empty(shader, module),
            rules,
            has_loose_division: false,
            source: 0,
            is_relaxed: false,
            is_precise: false,
            label: None,
            merge: None,
            reads_input: false,
            held: FxHashMap::default(),
            steps: Vec::new(),
            starts: Vec::new(),
            constant_at: Vec::new(),
            interned: FxHashMap::default(),
            relaxed: FxHashMap::default(),
            work: 0,
            reported_work: 0,
        }
    }

    /// The program, once every block has been ended.
    pub fn finish(mut self) -> Program<'m> {
        for edge in self.program.blocks.iter_mut().flat_map(|block| block.exit.edges_mut()) {
            edge.target = self.starts[edge.target];
        }
        for merge in self.program.blocks.iter_mut().filter_map(|block| block.merge.as_mut()) {
            *merge = self.starts[*merge];
        }
        super::tidy::tidy(&mut self.program);
        self.program
    }

    /// Counts `work`, and stops if there has been too much.
    pub fn spend(&mut self, work: usize) -> Lowered {
        self.work += work + 1;
        if self.work > MAX_WORK {
            lacks("a shader this large once its calls are inlined")
        } else {
            Ok(())
        }
    }

    /// All the work so far, and the part of it since the last call.
    pub fn take_work(&mut self) -> (usize, usize) {
        (self.work, self.work - std::mem::replace(&mut self.reported_work, self.work))
    }

    /// Names a block to come.
    pub fn target(&mut self) -> Target {
        self.starts.push(0);
        Target(self.starts.len() - 1)
    }

    /// Makes the open block, which is empty, the one named `target`.
    pub fn start_block(&mut self, target: Target, label: Option<Id>) {
        self.starts[target.0] = self.program.blocks.len();
        self.label = label;
    }

    /// Ends the open block, and opens another.
    pub fn end_block(&mut self, exit: Exit) {
        self.held.clear();
        self.program.blocks.push(Block {
            label: self.label,
            steps: std::mem::take(&mut self.steps),
            exit,
            exit_source: self.source,
            merge: self.merge.take().map(|it| it.0),
            reads_input: std::mem::take(&mut self.reads_input),
        });
    }

    /// Adds a step to the open block.
    pub fn push(&mut self, action: Action) {
        self.work += 1;
        self.steps.push(Step { action, source: self.source });
    }

    /// A new register. Those made in a row have consecutive numbers.
    pub fn register(&mut self, scalar: Scalar) -> Reg {
        self.work += 1;
        self.program.registers.push(scalar);
        self.constant_at.push(None);
        Reg(self.program.registers.len() as u32 - 1)
    }

    /// The type of a register. Whether an integer is signed means nothing.
    pub fn type_of(&self, reg: Reg) -> Scalar {
        self.program.registers[reg.index()]
    }

    /// A register that always holds `value`.
    pub fn constant(&mut self, value: Value, scalar: Scalar) -> Reg {
        let key = match value {
            Value::Undefined => Some((scalar, None)),
            Value::Float(x) if x.terms > 0.0 => None,
            _ => value.bits(scalar).map(|bits| (scalar, Some(bits))),
        };
        if let Some(&reg) = key.and_then(|key| self.interned.get(&key)) {
            return reg;
        }
        let reg = self.register(scalar);
        self.constant_at[reg.index()] = Some(self.program.constants.len() as u32);
        self.program.constants.push((reg, value));
        self.interned.extend(key.map(|key| (key, reg)));
        reg
    }

    /// A constant with these bits.
    pub fn number(&mut self, bits: u64, scalar: Scalar) -> Reg {
        let value = Value::from_bits(bits, scalar);
        self.constant(if self.rules == Rules::Text { value.flushable() } else { value }, scalar)
    }

    /// A constant that may be anything.
    pub fn unknown(&mut self, scalar: Scalar) -> Reg {
        self.constant(Value::Unknown, scalar)
    }

    /// An integer operation on `a` and a number of its type.
    pub fn with(&mut self, op: Integer, a: Reg, number: u64) -> Reg {
        let number = self.number(number, self.type_of(a));
        self.integer(op, a, number)
    }

    /// A float constant of the type of `like`, rounded either way.
    pub fn float(&mut self, number: f64, like: Reg) -> Reg {
        let float = Float::verbatim(number).narrowed(self.precision(like));
        self.constant(Value::Float(float), self.type_of(like))
    }

    /// The value of a constant.
    pub fn known(&self, reg: Reg) -> Option<Value> {
        Some(self.program.constants[self.constant_at[reg.index()]? as usize].1)
    }

    /// The bits of a constant.
    pub fn bits(&self, reg: Reg) -> Option<u64> {
        self.known(reg)?.bits(self.type_of(reg))
    }

    /// `function` of one to four operands, computed now if they are all constants.
    pub fn compute(&mut self, function: Function, to: Scalar, operands: &[Reg]) -> Reg {
        let operands = std::array::from_fn(|at| *operands.get(at).unwrap_or(&operands[0]));
        if let [Some(a), Some(b), Some(c), Some(d)] = operands.map(|reg| self.known(reg))
            && ![a, b][..function.conditions()].iter().any(|it| matches!(it, Value::Undefined))
            && let Ok(value) = function.apply([a, b, c, d], self.type_of(operands[0]), to)
        {
            return self.constant(value, to);
        }
        let to = self.register(to);
        self.push(Action::Compute { function, to, operands });
        to
    }

    /// `function`, with a result of the type of the first operand.
    pub fn same(&mut self, function: Function, operands: &[Reg]) -> Reg {
        self.compute(function, self.type_of(operands[0]), operands)
    }

    /// A value of type `scalar`, less what `RelaxedPrecision` lets it lose.
    pub fn relax(&mut self, reg: Reg, scalar: Scalar) -> Reg {
        let function = match scalar {
            _ if self.relaxed.get(&reg) == Some(&scalar) => return reg,
            Scalar::Float(32) => Function::Narrow(Precision::Relaxed),
            Scalar::Int(32) | Scalar::Uint(32) => {
                Function::RelaxInteger { is_signed: scalar == Scalar::I32 }
            }
            _ => return reg,
        };
        let relaxed = self.same(function, &[reg]);
        self.relaxed.insert(relaxed, scalar);
        relaxed
    }

    /// `reg`, or zero if that is a denormal.
    pub fn flushable(&mut self, reg: Reg) -> Reg {
        match self.type_of(reg) {
            scalar @ Scalar::Float(_) => self.same(Function::Narrow(Precision::of(scalar)), &[reg]),
            _ => reg,
        }
    }

    /// The precision of the present instruction on floats of the type of `reg`.
    pub fn precision(&self, reg: Reg) -> Precision {
        match Precision::of(self.type_of(reg)) {
            Precision::Single if self.is_relaxed => Precision::Relaxed,
            precision => precision,
        }
    }

    /// A float operation that rounds, and that `NoContraction` keeps apart from its neighbours.
    fn rounded(&mut self, function: fn(Precision) -> Function, a: Reg, b: Reg) -> Reg {
        let function = function(self.precision(a));
        if !self.is_precise {
            return self.same(function, &[a, b]);
        }
        let operands = [a, b].map(|reg| self.same(Function::Settle, &[reg]));
        let result = self.same(function, &operands);
        self.same(Function::Settle, &[result])
    }

    /// `a + b`.
    pub fn add(&mut self, a: Reg, b: Reg) -> Reg {
        self.rounded(Function::Add, a, b)
    }

    /// `a - b`.
    pub fn sub(&mut self, a: Reg, b: Reg) -> Reg {
        self.rounded(Function::Sub, a, b)
    }

    /// `a * b`.
    pub fn mul(&mut self, a: Reg, b: Reg) -> Reg {
        self.rounded(Function::Mul, a, b)
    }

    /// `a * factor`.
    pub fn scale(&mut self, a: Reg, factor: f64) -> Reg {
        let factor = self.float(factor, a);
        self.mul(a, factor)
    }

    /// `a + term`.
    pub fn shift(&mut self, a: Reg, term: f64) -> Reg {
        let term = self.float(term, a);
        self.add(a, term)
    }

    /// `a / b`.
    pub fn div(&mut self, a: Reg, b: Reg) -> Reg {
        let reciprocal = self.same(Function::Reciprocal(self.precision(b)), &[b]);
        self.mul(a, reciprocal)
    }

    /// `a - b * whole(a / b)`, which a compiler may regroup as `b * (a / b - whole(a / b))`.
    pub fn remainder(&mut self, whole: Rounding, a: Reg, b: Reg) -> Reg {
        self.is_precise = false;
        let quotient = self.div(a, b);
        let whole = self.round(whole, quotient);
        // Where the formula may be off by `b` in one direction, Vulkan allows as much in the other.
        let doubt = self.sub(whole, whole);
        let doubt = self.same(Function::Settle, &[doubt]);
        let whole = self.add(whole, doubt);
        let whole = self.same(Function::Settle, &[whole]);
        let (product, fraction) = (self.mul(b, whole), self.sub(quotient, whole));
        let forms = [self.sub(a, product), self.mul(b, fraction)];
        self.same(Function::Either, &forms)
    }

    /// `a`, kept from `lo` to `hi`.
    pub fn clamp(&mut self, a: Reg, lo: f64, hi: f64) -> Reg {
        let (lo, hi) = (self.float(lo, a), self.float(hi, a));
        let raised = self.same(Function::Max, &[a, lo]);
        self.same(Function::Min, &[raised, hi])
    }

    /// `a` as a whole number.
    pub fn round(&mut self, rounding: Rounding, a: Reg) -> Reg {
        self.same(Function::Round(rounding), &[a])
    }

    /// A function with a bound of its own.
    pub fn elementary(&mut self, function: Elementary, operands: &[Reg]) -> Reg {
        let result =
            self.same(Function::Elementary(function, self.precision(operands[0])), operands);
        match function {
            Elementary::Sqrt | Elementary::Pow => self.unbounded_near_zero(result, &operands[..1]),
            Elementary::Atan2 => self.unbounded_near_zero(result, operands),
            _ => result,
        }
    }

    /// A comparison of floats.
    pub fn compare(&mut self, comparison: Comparison, a: Reg, b: Reg) -> Reg {
        self.compute(Function::Compare(comparison, self.precision(a)), Scalar::Bool, &[a, b])
    }

    /// An integer operation whose result has the type of `a`.
    pub fn integer(&mut self, op: Integer, a: Reg, b: Reg) -> Reg {
        self.same(Function::Integer(op), &[a, b])
    }

    /// A comparison of integers.
    pub fn test(&mut self, op: Integer, a: Reg, b: Reg) -> Reg {
        self.compute(Function::Integer(op), Scalar::Bool, &[a, b])
    }

    /// `!a`.
    pub fn not(&mut self, a: Reg) -> Reg {
        let yes = self.number(1, Scalar::Bool);
        self.same(Function::Logic(Logic::Xor), &[a, yes])
    }

    /// `a` if `condition`, or else `b`.
    pub fn select(&mut self, condition: Reg, a: Reg, b: Reg) -> Reg {
        match self.bits(condition) {
            Some(0) => b,
            Some(_) => a,
            None => self.compute(Function::Select, self.type_of(a), &[condition, a, b]),
        }
    }

    /// `base + index * stride`, where `index` must be below `length`.
    pub fn index(&mut self, index: Reg, length: u32, stride: u32, base: Option<Reg>) -> Reg {
        let base = base.unwrap_or_else(|| self.number(0, OFFSET));
        self.compute(Function::Index { length, stride }, OFFSET, &[index, base])
    }
}
