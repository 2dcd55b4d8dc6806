//! Integer arithmetic at the edges, with every operand forced into its instruction's domain.

use super::Synth;
use super::expression::Value;
use super::style::{Motif, weighted};
use super::ty::{Ty, UINT};
use isoshade_spirv::{GlslStd450Op as Glsl, Id, Lane, Op, Shape};

const SIGN: u32 = 1 << 31;
const ALL: u32 = u32::MAX;

/// Writes one operation of a type, on operands of at most a height.
type Family<S> = fn(&mut S, Shape, usize) -> Id;

impl Synth<'_, '_> {
    /// A number at which constant folders and peephole rules tend to change their minds.
    pub(super) fn edge_bits(&mut self) -> u32 {
        match self.choices.below(8) {
            0 | 1 => self.choices.one_of([1, 0, 2, 3, 5, 7, 8, 31, 32]),
            2 | 3 => self.choices.one_of([ALL, SIGN, SIGN - 1, SIGN + 1, ALL - 1]),
            4 => {
                self.choices.one_of([0xff, 0x80, 0xffff, 0x8000, 0x1_0000, 0xff_ffff, 0xffff_0000])
            }
            5 => (1u32 << self.choices.below(32)) - self.choices.one_of([0, 1]),
            6 => (1u32 << self.choices.below(32)).wrapping_neg(),
            _ => self.choices.word(),
        }
    }

    /// A value that steps across an edge from one invocation to the next.
    pub(super) fn near_an_edge(&mut self, _: Shape) -> Value {
        let (lane, edge) = (self.lane(), self.edge_bits());
        Value { id: self.out.op_constant(Op::IAdd, UINT, lane, edge.wrapping_sub(2)), ty: UINT }
    }

    /// An integer from 0 to `length - 1`.
    pub(super) fn index(&mut self, length: u32) -> Id {
        let counter = self.frame.indices.iter().rfind(|(_, trips)| *trips <= length).copied();
        match (self.choices.below(4), counter) {
            (0, _) => self.out.constant(UINT, self.choices.below(length as usize) as u32),
            (1 | 2, Some((counter, _))) => counter,
            _ => {
                let any = self.expression(UINT, 0);
                self.at_most(UINT, any, length - 1)
            }
        }
    }

    /// Brings each component of `value` into the range from 0 to `most`.
    fn at_most(&mut self, ty: Shape, value: Id, most: u32) -> Id {
        if (most + 1).is_power_of_two() && (ty.lane == Lane::Int || !self.choices.chance(1, 4)) {
            return self.out.op_constant(Op::BitwiseAnd, ty, value, most);
        }
        let [zero, bound] = [0, most].map(|bits| self.out.constant(ty, bits));
        match ty.lane {
            Lane::Int => self.out.glsl(Glsl::SClamp, ty, &[value, zero, bound]),
            _ if self.choices.chance(1, 4) => self.out.glsl(Glsl::UMin, ty, &[value, bound]),
            _ => self.out.op_constant(Op::UMod, ty, value, most + 1),
        }
    }

    /// The type of an operand that may have either signedness.
    fn either(&mut self, ty: Shape) -> Shape {
        if self.sometimes(Motif::MixedSigns, 1, 2) { ty.of(self.integer_kind()) } else { ty }
    }

    fn operand(&mut self, ty: Shape, height: usize) -> Id {
        let ty = self.either(ty);
        self.expression(ty, height)
    }

    /// Whether an operation on `ty` is to read its operands as signed.
    fn is_signed(&mut self, ty: Shape) -> bool {
        self.either(ty).lane == Lane::Int
    }

    /// One operation on operands of at most `height`.
    pub(super) fn integer(&mut self, ty: Shape, height: usize) -> Id {
        let families: [(usize, Family<Self>); 8] = [
            (6, Self::wrapping),
            (2, Self::chained),
            (self.style.weigh(Motif::Division, 4), Self::division),
            (self.style.weigh(Motif::Shifts, 4), Self::shift),
            (self.style.weigh(Motif::BitFields, 4), Self::bit_field),
            (self.style.weigh(Motif::Extended, 4), Self::extended),
            (self.style.weigh(Motif::Wide, 3), Self::wide),
            (self.style.weigh(Motif::Floats, 2), Self::integer_from_floats),
        ];
        weighted(self.choices, families)(self, ty, height)
    }

    fn wrapping(&mut self, ty: Shape, height: usize) -> Id {
        use Op::*;
        let ops = [IAdd, IAdd, ISub, ISub, IMul, BitwiseXor, BitwiseAnd, BitwiseOr, SNegate, Not];
        let op = self.choices.one_of(ops);
        if op == SNegate && !self.is_signed(ty) {
            let operands = [self.out.constant(ty, 0), self.operand(ty, height)];
            return self.out.op(ISub, ty, &operands);
        }
        let arity = if matches!(op, SNegate | Not) { 1 } else { 2 };
        let operands: Vec<_> = (0..arity).map(|_| self.operand(ty, height)).collect();
        self.out.op(op, ty, &operands)
    }

    /// `(x op a) op b` with constants on either side, which optimisers merge into one operation.
    fn chained(&mut self, ty: Shape, height: usize) -> Id {
        use Op::*;
        let ops = self.choices.one_of([[IAdd, ISub], [IMul, IAdd], [BitwiseAnd, BitwiseOr]]);
        let mut value = self.expression(ty, height);
        for _ in 0..2 {
            let mut operands = [value, self.any_constant(&ty.into())];
            self.choices.shuffle(&mut operands);
            value = self.out.op(self.choices.one_of(ops), ty, &operands);
        }
        value
    }

    fn division(&mut self, ty: Shape, height: usize) -> Id {
        let dividend = self.expression(ty, height);
        if ty.lane == Lane::Uint && !self.is_signed(ty) {
            let divisor = self.non_zero(ty, height);
            return self.out.op(
                self.choices.one_of([Op::UDiv, Op::UMod]),
                ty,
                &[dividend, divisor],
            );
        }
        let op = self.choices.one_of([Op::SDiv, Op::SDiv, Op::SRem, Op::SMod]);
        let operands = if op != Op::SDiv {
            // Vulkan leaves a remainder undefined if either operand is negative.
            let divisor = if self.choices.chance(1, 2) {
                let any = self.expression(ty, height);
                let mask = self.choices.one_of([15, 0xffff, SIGN - 1]);
                let natural = self.out.op_constant(Op::BitwiseAnd, ty, any, mask);
                self.out.op_constant(Op::BitwiseOr, ty, natural, self.choices.one_of([1, 2, 8]))
            } else {
                let bits = self.edge_bits();
                self.out.constant(ty, (bits & !SIGN).max(1))
            };
            [self.out.op_constant(Op::BitwiseAnd, ty, dividend, SIGN - 1), divisor]
        } else if self.choices.chance(1, 3) {
            // An odd dividend is not the least integer, so the divisor may be -1.
            [self.out.op_constant(Op::BitwiseOr, ty, dividend, 1), self.non_zero(ty, height)]
        } else if self.has_logic(ty) && self.choices.chance(1, 2) {
            [dividend, self.guarded_divisor(ty, dividend, height)]
        } else {
            let bits = Some(self.edge_bits()).filter(|bits| ![0, ALL].contains(bits));
            [dividend, self.out.constant(ty, bits.unwrap_or(ALL - 2))]
        };
        self.out.op(op, ty, &operands)
    }

    fn non_zero(&mut self, ty: Shape, height: usize) -> Id {
        let bits = self.edge_bits().max(1);
        let constant = self.out.constant(ty, bits);
        if !self.choices.chance(3, 5) {
            return constant;
        }
        let any = self.expression(ty, height);
        if self.choices.chance(1, 2) {
            return self.out.op_constant(Op::BitwiseOr, ty, any, self.choices.one_of([1, 2, 16]));
        }
        let is_zero = self.equals(ty, any, 0);
        self.out.op(Op::Select, ty, &[is_zero, constant, any])
    }

    /// Any divisor, but 1 where a signed division would be undefined.
    fn guarded_divisor(&mut self, ty: Shape, dividend: Id, height: usize) -> Id {
        let (any, bools) = (self.expression(ty, height), ty.of(Lane::Bool));
        let extremes = [self.equals(ty, dividend, SIGN), self.equals(ty, any, ALL)];
        let faults = [self.out.op(Op::LogicalAnd, bools, &extremes), self.equals(ty, any, 0)];
        let (is_bad, one) = (self.out.op(Op::LogicalOr, bools, &faults), self.out.constant(ty, 1));
        self.out.op(Op::Select, ty, &[is_bad, one, any])
    }

    fn equals(&mut self, ty: Shape, value: Id, bits: u32) -> Id {
        let constant = self.out.constant(ty, bits);
        self.out.op(Op::IEqual, ty.of(Lane::Bool), &[value, constant])
    }

    fn shift(&mut self, ty: Shape, height: usize) -> Id {
        let mut value = self.operand(ty, height);
        // Two in a row become masks, sign extensions and bit fields.
        for _ in 0..self.choices.between(1, 2) {
            let right =
                if self.is_signed(ty) { Op::ShiftRightArithmetic } else { Op::ShiftRightLogical };
            let amounts = ty.of(self.integer_kind());
            let amount = if self.choices.chance(1, 3) {
                let any = self.expression(amounts, height);
                self.at_most(amounts, any, 31)
            } else {
                let any = self.choices.below(32) as u32;
                self.out.constant(amounts, self.choices.one_of([1, 0, 8, 16, 24, 31, any, any]))
            };
            value = self.out.op(
                self.choices.one_of([Op::ShiftLeftLogical, right]),
                ty,
                &[value, amount],
            );
        }
        value
    }

    fn bit_field(&mut self, ty: Shape, height: usize) -> Id {
        use Op::*;
        let extract = if self.is_signed(ty) { BitFieldSExtract } else { BitFieldUExtract };
        let op = self.choices.one_of([BitCount, BitReverse, extract, extract, BitFieldInsert]);
        let mut operands = vec![self.expression(ty, height)];
        if op == BitFieldInsert {
            operands.push(self.expression(ty, height));
        }
        if !matches!(op, BitCount | BitReverse) {
            operands.extend(self.field());
        }
        self.out.op(op, ty, &operands)
    }

    /// An offset and a count that add up to at most 32.
    fn field(&mut self) -> [Id; 2] {
        if !self.choices.chance(1, 2) {
            let any = self.choices.below(32) as u32;
            let offset = self.choices.one_of([0, 8, 16, 31, any, any]);
            let count = self.choices.one_of([1, 0, 8, 16, 32, any]).min(32 - offset);
            let ty = self.integer_kind().times(1);
            return [offset, count].map(|bits| self.out.constant(ty, bits));
        }
        let [offset, count] = self.expressions(UINT, 0);
        let (offset, count) = (self.at_most(UINT, offset, 31), self.at_most(UINT, count, 32));
        let width = self.out.constant(UINT, 32);
        let room = self.out.op(Op::ISub, UINT, &[width, offset]);
        [offset, self.out.glsl(Glsl::UMin, UINT, &[count, room])]
    }

    fn extended(&mut self, ty: Shape, height: usize) -> Id {
        use Glsl::*;
        let (ops, [min, max]) = if self.is_signed(ty) {
            ([SMin, SMax, SClamp, FindILsb, FindSMsb, SAbs, SSign], [SMin, SMax])
        } else {
            ([UMin, UMax, UClamp, FindILsb, FindUMsb, UMin, UMax], [UMin, UMax])
        };
        let op = self.choices.one_of(ops);
        let mut operands = vec![self.operand(ty, height)];
        if op == min || op == max {
            operands.push(self.operand(ty, height));
        } else if matches!(op, SClamp | UClamp) {
            // Bounds in the wrong order give an undefined result.
            let bounds: [_; 2] = self.expressions(ty, height);
            operands.extend([min, max].map(|op| self.out.glsl(op, ty, &bounds)));
        }
        self.out.glsl(op, ty, &operands)
    }

    /// One half of a result of two words.
    fn wide(&mut self, ty: Shape, height: usize) -> Id {
        let op = match ty.lane {
            Lane::Int => Op::SMulExtended,
            _ => self.choices.one_of([Op::IAddCarry, Op::ISubBorrow, Op::UMulExtended]),
        };
        let operands: [_; 2] = self.expressions(ty, height);
        let pair = self.out.op(op, Ty::Struct([ty.into(), ty.into()].into()), &operands);
        self.out.extract(ty, pair, &[self.choices.one_of([1, 1, 0])])
    }

    /// A comparison with the boolean result `result`.
    pub(super) fn compare_integers(&mut self, result: Shape, height: usize) -> Id {
        use Op::*;
        let ty = result.of(self.integer_kind());
        let orderings = if self.is_signed(ty) {
            [SLessThan, SLessThanEqual, SGreaterThan, SGreaterThanEqual]
        } else {
            [ULessThan, ULessThanEqual, UGreaterThan, UGreaterThanEqual]
        };
        let ordering = self.choices.one_of(orderings);
        let op = weighted(self.choices, [(8, ordering), (1, IEqual), (1, INotEqual)]);
        let operands = [self.operand(ty, height), self.operand(ty, height)];
        self.out.op(op, result, &operands)
    }
}
