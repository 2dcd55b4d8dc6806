//! Drawing steps. Each takes the one before, and often is of its group, since a compiler's rules
//! are mostly about two or three related operations.

use super::{Known, Operand};
use crate::transform::kit::Operation::{self, Core, Extended};
use crate::transform::kit::{Draw, Feature};
use isoshade_spirv::{GlslStd450Op::*, Op::*, Opcode, Scalar};

type Group = &'static [Operation];

macro_rules! group {
    ($($core:ident)* $(; $($extended:ident)*)?) => {
        &[$(Core($core),)* $($(Extended($extended),)*)?]
    };
}

const ON_INTEGERS: &[Group] = &[
    group![IAdd ISub SNegate IMul],
    group![IAdd ISub IMul SNegate SDiv UDiv UMod SRem SMod],
    group![BitwiseAnd BitwiseOr BitwiseXor Not IAdd ISub],
    group![ShiftLeftLogical ShiftRightLogical ShiftRightArithmetic BitwiseAnd BitwiseOr IMul],
    group![SNegate; SMin SMax UMin UMax SClamp UClamp SAbs SSign],
    group![
        IEqual INotEqual ULessThan ULessThanEqual UGreaterThan UGreaterThanEqual SLessThan
        SLessThanEqual SGreaterThan SGreaterThanEqual
    ],
    group![
        SConvert UConvert Bitcast ConvertSToF ConvertUToF BitCount BitReverse;
        FindILsb FindSMsb FindUMsb
    ],
];

const ON_FLOATS: &[Group] = &[
    group![FAdd FSub FMul FDiv FNegate],
    group![FAdd FSub FMul FDiv FNegate; Fma FMix],
    group![FNegate; FAbs FSign Floor Ceil Trunc RoundEven Fract FMin FMax FClamp Step],
    group![
        FOrdEqual FUnordEqual FOrdNotEqual FUnordNotEqual FOrdLessThan FUnordLessThan
        FOrdGreaterThan FUnordGreaterThan FOrdLessThanEqual FUnordLessThanEqual
        FOrdGreaterThanEqual FUnordGreaterThanEqual ConvertFToS ConvertFToU FConvert
    ],
];

const ON_BOOLEANS: &[Group] =
    &[group![LogicalNot LogicalAnd LogicalOr LogicalEqual LogicalNotEqual], group![Select]];

/// The most steps. A wrong value seldom survives more.
const MOST_STEPS: usize = 4;

/// Steps on `lanes` components. Unless `hides`, all that they take are constants.
pub fn choose(draw: &mut Draw, lanes: u8, hides: bool) -> Vec<super::Step> {
    let mut chooser = Chooser {
        lanes,
        hides,
        mixes_signs: draw.mixes_signs(),
        has_widths: draw.allows(Feature::OtherWidths) && draw.chance(1, 3),
        results: Vec::new(),
        group: &[],
    };
    let first = chooser.number_type(draw);
    let count = draw.between(1, MOST_STEPS);
    (0..count).filter_map(|_| draw.retry(|draw| chooser.step(draw, first))).collect()
}

struct Chooser {
    lanes: u8,
    hides: bool,
    mixes_signs: bool,
    has_widths: bool,
    results: Vec<Known>,
    /// That of the last step.
    group: Group,
}

impl Chooser {
    /// A step that takes the last result, or else a `first`, if the one that is drawn has a result.
    fn step(&mut self, draw: &mut Draw, first: Scalar) -> Option<super::Step> {
        let input = self.results.last().map_or(first, |it| it[0].ty());
        let groups = match input {
            Scalar::Bool => ON_BOOLEANS,
            Scalar::Float(_) => ON_FLOATS,
            _ => ON_INTEGERS,
        };
        let stays = groups.contains(&self.group) && draw.chance(2, 3);
        let group = if stays { self.group } else { *draw.pick(groups)? };
        let op = *draw.pick(group)?;
        let ty = match op {
            Core(Select) => first,
            Core(op) if op == Bitcast || op.is_conversion() => self.number_type(draw),
            Core(op) if op.is_comparison() => Scalar::Bool,
            _ => self.like(draw, input),
        };
        let other = if op == Core(Select) { ty } else { input };
        let mut operands = Vec::from_iter((1..arity(op)).map(|_| self.operand(draw, other)));
        let main = match self.results.len() {
            0 => self.given(draw, input, self.hides),
            count => Operand::Step(count - 1),
        };
        let is_shift = matches!(op, Core(op) if op.is_shift());
        if is_shift && let [Operand::Constant(_, by) | Operand::Hidden(_, by)] = &mut operands[..] {
            by.iter_mut().for_each(|by| *by &= i64::from(input.bits()) - 1);
        }
        let at = if op == Core(Select) { 0 } else { draw.below(operands.len() + 1) };
        operands.insert(at, main);
        let step = super::Step { op, ty, operands };
        let is_allowed = (self.mixes_signs || keeps_sign(op, input, ty))
            && (op != Core(SNegate) || is_signed(input) || draw.allows(Feature::UnsignedNegation));
        let result = step.result(self.lanes, &self.results).filter(|_| is_allowed)?;
        self.results.push(result);
        self.group = group;
        Some(step)
    }

    fn number_type(&self, draw: &mut Draw) -> Scalar {
        let width = match draw.one_of([8, 16, 32, 64, 64]) {
            8 | 16 if !draw.allows(Feature::ShortIntegers) => 32,
            width if self.has_widths => width,
            _ => 32,
        };
        match draw.below(5) {
            0 => Scalar::Float(width.max(32)),
            1 | 2 => Scalar::Int(width),
            _ => Scalar::Uint(width),
        }
    }

    /// `ty`, perhaps with the other signedness.
    fn like(&self, draw: &mut Draw, ty: Scalar) -> Scalar {
        match ty {
            _ if !self.mixes_signs || draw.chance(2, 3) => ty,
            Scalar::Int(width) => Scalar::Uint(width),
            Scalar::Uint(width) => Scalar::Int(width),
            _ => ty,
        }
    }

    fn operand(&self, draw: &mut Draw, ty: Scalar) -> Operand {
        let earlier = draw.below(self.results.len());
        let ty = self.like(draw, ty);
        match draw.below(12) {
            0 | 1 if self.results.get(earlier).is_some_and(|it| it[0].ty() == ty) => {
                Operand::Step(earlier)
            }
            2 => Operand::Null(ty),
            roll => self.given(draw, ty, self.hides && roll < 5),
        }
    }

    fn given(&self, draw: &mut Draw, ty: Scalar, is_hidden: bool) -> Operand {
        let (all, is_splat) = (value(draw, ty), draw.chance(1, 2));
        let values = (0..self.lanes).map(|_| if is_splat { all } else { value(draw, ty) });
        let operand = if is_hidden { Operand::Hidden } else { Operand::Constant };
        operand(ty, values.collect())
    }
}

/// Most often one that some rule is about.
fn value(draw: &mut Draw, ty: Scalar) -> i64 {
    let near = draw.between(0, 2) as i64 - 1;
    match (ty, draw.below(8)) {
        (Scalar::Bool, roll) => roll as i64 % 2,
        (Scalar::Float(_), 0..4) => near * 4,
        (Scalar::Float(_), _) => draw.below(65) as i64 - 32,
        (_, 0 | 1) => near,
        (_, 2..5) => draw.below(24) as i64 - 8,
        (_, 5) => (1i64 << (ty.bits() - 1)).wrapping_add(near),
        (_, 6) => (1i64 << draw.below(ty.bits() as usize)).wrapping_add(near.min(0)),
        _ => (i64::from(draw.word()) << 32 | i64::from(draw.word())) >> (64 - ty.bits()),
    }
}

fn arity(op: Operation) -> usize {
    match op {
        Core(Select) | Extended(SClamp | UClamp | FClamp | Fma | FMix) => 3,
        Extended(SMin | SMax | UMin | UMax | FMin | FMax | Step) => 2,
        Core(SNegate | FNegate | Not | LogicalNot | BitCount | BitReverse | Bitcast)
        | Extended(_) => 1,
        Core(op) if op.is_conversion() => 1,
        Core(_) => 2,
    }
}

fn is_signed(ty: Scalar) -> bool {
    matches!(ty, Scalar::Int(_))
}

/// Whether `op` treats an `input` and its `result` as they are declared.
fn keeps_sign(op: Operation, input: Scalar, result: Scalar) -> bool {
    match op {
        Core(SConvert) => is_signed(input) && is_signed(result),
        Core(ConvertFToS) => is_signed(result),
        Core(SDiv | SRem | SMod | ShiftRightArithmetic | ConvertSToF)
        | Core(SLessThan | SLessThanEqual | SGreaterThan | SGreaterThanEqual)
        | Extended(SMin | SMax | SClamp | SAbs | SSign | FindSMsb) => is_signed(input),
        Core(UConvert | ShiftRightLogical | ConvertUToF)
        | Core(ULessThan | ULessThanEqual | UGreaterThan | UGreaterThanEqual)
        | Extended(UMin | UMax | UClamp | FindUMsb) => !is_signed(input),
        _ => true,
    }
}
