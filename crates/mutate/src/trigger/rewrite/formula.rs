//! Scalar operations in terms of others.
//!
//! A formula is applied to one component at a time, with hidden operands `a` to `d`. Its integers
//! are unsigned, but around an operation that reads them as signed. `x = ...;` names a value, and
//! `|` parts the members of a structure. `last` is the number of the highest bit. A formula with
//! another number than 0, 1 or -1 is for 32 bits alone.

use std::collections::BTreeMap;

use isoshade_spirv::edit::{Arg, Args, Lane, Node, Shape};
use isoshade_spirv::{Op, args};

use super::Rewriter;
use crate::trigger::operation::Operation;
use crate::trigger::width::{integer_lane, number, odd_width, scalar_type};

#[rustfmt::skip]
const FORMULAS: &[(&str, &str)] = &[
    ("IAdd", "Not(ISub(Not(a), b))"),
    ("ISub", "Not(IAdd(Not(a), b))"),
    ("SNegate", "IAdd(Not(a), 1)"),
    ("SDiv", "IMul(UDiv(SAbs(a), SAbs(b)), IMul(SSign(a), SSign(b)))"),
    ("UMod", "ISub(a, IMul(UDiv(a, b), b))"),
    ("SRem", "ISub(a, IMul(SDiv(a, b), b))"),
    // Vulkan leaves the result undefined for a negative operand.
    ("SMod", "UMod(a, b)"),
    ("IAddCarry", "IAdd(a, b) | Select(UGreaterThan(b, Not(a)), 1, 0)"),
    ("ISubBorrow", "ISub(a, b) | Select(ULessThan(a, b), 1, 0)"),
    ("UMulExtended", "IMul(a, b) | high(a, b)"),
    ("SMulExtended", "IMul(a, b) | ISub(high(a, b), IAdd(BitwiseAnd(sign(a), b), BitwiseAnd(sign(b), a)))"),
    ("UMin", "Select(ULessThan(a, b), a, b)"),
    ("UMax", "Select(ULessThan(a, b), b, a)"),
    ("SMin", "Select(SLessThan(a, b), a, b)"),
    ("SMax", "Select(SLessThan(a, b), b, a)"),
    ("UClamp", "UMin(UMax(a, b), c)"),
    ("SClamp", "SMin(SMax(a, b), c)"),
    ("SAbs", "x = sign(a); ISub(BitwiseXor(a, x), x)"),
    ("SSign", "SMin(SMax(a, -1), 1)"),

    ("Not", "BitwiseXor(a, -1)"),
    ("BitwiseAnd", "Not(BitwiseOr(Not(a), Not(b)))"),
    ("BitwiseOr", "Not(BitwiseAnd(Not(a), Not(b)))"),
    ("BitwiseXor", "ISub(BitwiseOr(a, b), BitwiseAnd(a, b))"),
    ("ShiftLeftLogical", "BitReverse(ShiftRightLogical(BitReverse(a), b))"),
    ("ShiftRightLogical", "BitReverse(ShiftLeftLogical(BitReverse(a), b))"),
    ("ShiftRightArithmetic", "x = sign(a); BitwiseXor(ShiftRightLogical(BitwiseXor(a, x), b), x)"),
    ("BitFieldUExtract", "BitwiseAnd(ShiftRightLogical(a, BitwiseAnd(b, 31)), ones(c))"),
    ("BitFieldSExtract", "x = BitFieldUExtract(a, b, c); y = ones(c); y = BitwiseXor(y, ShiftRightLogical(y, 1)); ISub(BitwiseXor(x, y), y)"),
    ("BitFieldInsert", "c = BitwiseAnd(c, 31); x = ShiftLeftLogical(ones(d), c); BitwiseOr(BitwiseAnd(a, Not(x)), BitwiseAnd(ShiftLeftLogical(b, c), x))"),
    ("BitReverse", "swap(swap(swap(swap(swap(a, 1, 0x55555555), 2, 0x33333333), 4, 0x0f0f0f0f), 8, 0x00ff00ff), 16, 0xffff)"),
    ("BitCount", "sum(sum(sum(sum(sum(a, 1, 0x55555555), 2, 0x33333333), 4, 0x0f0f0f0f), 8, 0x00ff00ff), 16, 0xffff)"),
    ("FindILsb", "FindUMsb(BitwiseAnd(a, ISub(0, a)))"),
    ("FindUMsb", "Select(IEqual(a, 0), -1, ISub(31, FindILsb(BitReverse(a))))"),
    ("FindSMsb", "FindUMsb(BitwiseXor(a, sign(a)))"),

    ("LogicalNot", "LogicalNotEqual(a, true)"),
    ("LogicalAnd", "LogicalNot(LogicalOr(LogicalNot(a), LogicalNot(b)))"),
    ("LogicalOr", "LogicalNot(LogicalAnd(LogicalNot(a), LogicalNot(b)))"),
    ("LogicalEqual", "LogicalNotEqual(LogicalNot(a), b)"),
    ("LogicalNotEqual", "LogicalEqual(LogicalNot(a), b)"),
    ("IEqual", "ULessThan(BitwiseXor(a, b), 1)"),
    ("INotEqual", "UGreaterThan(BitwiseXor(a, b), 0)"),
    ("FOrdEqual", "LogicalAnd(FOrdLessThanEqual(a, b), FOrdLessThanEqual(b, a))"),
    ("FOrdNotEqual", "LogicalOr(FOrdLessThan(a, b), FOrdLessThan(b, a))"),
    ("FUnordEqual", "LogicalNot(FOrdNotEqual(a, b))"),
    ("FUnordNotEqual", "LogicalNot(FOrdEqual(a, b))"),

    ("FAdd", "FSub(a, FNegate(b))"),
    ("FSub", "FAdd(a, FNegate(b))"),
    ("FNegate", "FMul(a, -1.0)"),
    ("VectorTimesScalar", "FMul(a, b)"),
    ("Fma", "FAdd(FMul(a, b), c)"),
    ("FMix", "FAdd(FMul(a, FSub(1.0, c)), FMul(b, c))"),
    ("FAbs", "FMax(a, FNegate(a))"),
    ("FSign", "FSub(Step(0.0, a), Step(a, 0.0))"),
    ("Step", "Select(FOrdLessThan(b, a), 0.0, 1.0)"),
    ("FMin", "FNegate(FMax(FNegate(a), FNegate(b)))"),
    ("FMax", "FNegate(FMin(FNegate(a), FNegate(b)))"),
    ("NMin", "FNegate(NMax(FNegate(a), FNegate(b)))"),
    ("NMax", "FNegate(NMin(FNegate(a), FNegate(b)))"),
    ("FClamp", "FMin(FMax(a, b), c)"),
    ("NClamp", "NMin(NMax(a, b), c)"),
    ("Floor", "FNegate(Ceil(FNegate(a)))"),
    ("Ceil", "FNegate(Floor(FNegate(a)))"),
    ("Trunc", "FAdd(Floor(FMax(a, 0.0)), Ceil(FMin(a, 0.0)))"),
    ("Round", "RoundEven(a)"),
    ("Fract", "FSub(a, Floor(a))"),
    ("ModfStruct", "FSub(a, Trunc(a)) | Trunc(a)"),
    ("FMod", "FSub(a, FMul(b, Floor(FDiv(a, b))))"),
    ("FRem", "FSub(a, FMul(b, Trunc(FDiv(a, b))))"),

    // What the formulas above share.
    ("sign", "ISub(0, ShiftRightLogical(a, last))"),
    ("ones", "x = ShiftRightLogical(a, 1); Not(ShiftLeftLogical(ShiftLeftLogical(-1, x), ISub(a, x)))"),
    ("swap", "BitwiseOr(BitwiseAnd(ShiftRightLogical(a, b), c), ShiftLeftLogical(BitwiseAnd(a, c), b))"),
    ("sum", "IAdd(BitwiseAnd(ShiftRightLogical(a, b), c), BitwiseAnd(a, c))"),
    ("top", "ShiftRightLogical(a, 16)"),
    ("low", "BitwiseAnd(a, 0xffff)"),
    ("high", "x = IAdd(IMul(top(a), low(b)), top(IMul(low(a), low(b)))); y = IAdd(IMul(low(a), top(b)), low(x)); IAdd(IMul(top(a), top(b)), IAdd(top(x), top(y)))"),
];

fn row(name: &str) -> Option<&'static str> {
    FORMULAS.iter().find(|it| it.0 == name).map(|it| it.1)
}

/// The formula of `operation`. That of an ordering is its mirror image.
fn formula(operation: Operation) -> Option<String> {
    let name = operation.to_string();
    let name = name.strip_prefix("Op").unwrap_or(&name);
    let mirror = [("Less", "Greater"), ("Greater", "Less")].into_iter();
    let mut mirror = mirror.filter(|it| operation.is_comparison() && name.contains(it.0));
    let mirror = mirror.next().map(|(from, to)| name.replace(from, to) + "(b, a)");
    mirror.or_else(|| row(name).map(str::to_owned))
}

type Names<'f> = BTreeMap<&'f str, Node>;

impl Rewriter {
    pub(super) fn replace_by_formula(&mut self, node: Node) -> Option<()> {
        let first = self.node_count();
        self.expand(node, true).or_else(|| {
            let added = (first..self.node_count()).filter_map(|at| self.node(at));
            for node in Vec::from_iter(added.filter(|&it| self.block(it).is_some())) {
                self.remove(node);
            }
            None
        })
    }

    /// Replaces a comparison by another, and hides nothing.
    pub fn compare_otherwise(&mut self, node: Node) -> Option<()> {
        self.expand(node, false)
    }

    fn expand(&mut self, node: Node, hides: bool) -> Option<()> {
        let (formula, ty) = (formula(Operation::of(self, node))?, self.ty(node)?);
        let mut inputs = Vec::from_iter(self.inputs(node).skip(self.is_glsl(node).into()));
        let width = odd_width(self, node).unwrap_or(32);
        let is_alike = |&it: &Node| self.number_of(it).is_some_and(|it| it.1 == width);
        inputs.iter().all(is_alike).then_some(())?;
        let first = self.node_count();
        self.before = Some(node);
        for input in inputs.iter_mut().filter(|_| hides) {
            *input = self.hide(*input)?;
        }
        let member = |it: &mut Self, formula: &str, ty| {
            it.build(ty, |it, at, ty| {
                let mut operands = Vec::new();
                for &input in &inputs {
                    let part = it.extract(input, at)?;
                    operands.push(it.with_sign(part, Lane::Uint)?);
                }
                let result = it.evaluate(formula, &operands)?;
                it.with_sign(result, number(it, ty)?.0)
            })
        };
        let mut result = match formula.split_once('|') {
            Some((a, b)) => self.build(ty, |it, at, ty| member(it, [a, b][at as usize], ty))?,
            None => member(self, &formula, ty)?,
        };
        if hides {
            result = self.hide(result).unwrap_or(result);
        }
        self.supplant(node, result, first);
        Some(())
    }

    fn number_of(&self, value: Node) -> Option<(Lane, u32)> {
        number(self, self.ty(value)?)
    }

    /// A scalar integer as `lane`, and any other scalar as it is.
    fn with_sign(&mut self, value: Node, lane: Lane) -> Option<Node> {
        if integer_lane(self, value).is_some() { self.cast(value, lane) } else { Some(value) }
    }

    /// Adds the code of `formula` on scalar `operands`.
    pub(super) fn evaluate(&mut self, formula: &str, operands: &[Node]) -> Option<Node> {
        let mut names: Names =
            ["a", "b", "c", "d"].into_iter().zip(operands.iter().copied()).collect();
        for step in formula.split(';') {
            let (name, mut text) = step.split_once('=').unwrap_or(("", step));
            let value = self.term(&mut text, &names, self.number_of(operands[0])?.1)?;
            names.insert(name.trim(), value);
        }
        names.get("").copied()
    }

    /// Adds the code of the term at the start of `text`, and moves past it.
    fn term(&mut self, text: &mut &str, names: &Names, width: u32) -> Option<Node> {
        let (word, rest) = text.split_at(text.find(['(', ',', ')']).unwrap_or(text.len()));
        let word = word.trim();
        *text = rest;
        if !text.starts_with('(') {
            return names.get(word).copied().or_else(|| self.constant_named(word, width));
        }
        let mut operands = Vec::new();
        while !text.starts_with(')') {
            *text = text.get(1..)?;
            operands.push(self.term(text, names, width)?);
        }
        *text = &text[1..];
        match Operation::named(word) {
            // Vulkan has these for 32 bits alone.
            Some(_)
                if width != 32
                    && ["BitRev", "BitField", "Find"].iter().any(|it| word.starts_with(it)) =>
            {
                None
            }
            Some(operation) => self.apply(operation, &operands),
            None => self.evaluate(row(word)?, &operands),
        }
    }

    fn constant_named(&mut self, word: &str, width: u32) -> Option<Node> {
        let (lane, bits) = match (word, word.strip_prefix("0x"), width) {
            ("true", ..) => return Some(self.splat(Shape::BOOL, 1)),
            ("last", ..) => (Lane::Uint, u64::from(width) - 1),
            (_, Some(digits), 32) => (Lane::Uint, u64::from_str_radix(digits, 16).ok()?),
            _ if word.contains('.') => {
                let value: f32 = word.parse().ok()?;
                let bits = match width {
                    16 => half::f16::from_f32(value).to_bits().into(),
                    32 => value.to_bits().into(),
                    _ => f64::from(value).to_bits(),
                };
                (Lane::Float, bits)
            }
            _ => {
                let value = word.parse::<i64>().ok().filter(|it| it.abs() <= 1 || width == 32)?;
                (Lane::Uint, value.cast_unsigned() & u64::MAX >> (64 - width))
            }
        };
        let ty = scalar_type(self, lane, width);
        let words = [bits as u32, (bits >> 32) as u32].map(Arg::Word);
        Some(self.declare(Op::Constant, Some(ty), &words[..width.div_ceil(32) as usize]))
    }

    fn apply(&mut self, operation: Operation, operands: &[Node]) -> Option<Node> {
        let lane = if operation.reads_signed() == Some(true) { Lane::Int } else { Lane::Uint };
        let (op, mut args) = match operation {
            Operation::Core(op) => (op, Args::new()),
            Operation::Extended(it) => (Op::ExtInst, args![self.glsl(), it as u32][..].into()),
        };
        for &operand in operands {
            args.push(self.with_sign(operand, lane)?.into());
        }
        let ty = match operation.is_comparison() {
            true => self.shape_type(Shape::BOOL),
            false => self.ty(args.last()?.node()?)?,
        };
        let result = self.emit(op, ty, &args);
        self.with_sign(result, Lane::Uint)
    }
}
