//! Expressions of any type: their leaves, conversions and booleans, and the hash that takes them in.

use std::rc::Rc;

use super::Synth;
use super::style::{Motif, weighted};
use super::ty::{BOOL, Ty, UINT};
use isoshade_spirv::{Decoration, Id, Lane, Op, Shape, Version, ids_and_words};

/// The most scalars in an array or a struct.
const MAX_SCALARS: u32 = 9;

/// How many of the latest values an expression may use again.
const REACH: usize = 12;

/// A scalar or a vector that has been computed.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Value {
    pub id: Id,
    pub ty: Shape,
}

/// Writes a leaf, of the given type if that comes easily.
type Source<S> = fn(&mut S, Shape) -> Value;

impl Synth<'_, '_> {
    pub(super) fn integer_kind(&mut self) -> Lane {
        self.choices.one_of([Lane::Uint, Lane::Int])
    }

    pub(super) fn basic_type(&mut self) -> Shape {
        let float = (self.style.weigh(Motif::Floats, 4), Lane::Float);
        let kind =
            weighted(self.choices, [(5, Lane::Uint), (5, Lane::Int), (1, Lane::Bool), float]);
        let is_vector = self.sometimes(Motif::Vectors, 1, 3);
        kind.times(if is_vector { self.choices.one_of([2, 2, 3, 4]) } else { 1 })
    }

    pub(super) fn any_type(&mut self) -> Ty {
        let mut ty = Ty::from(self.basic_type());
        while self.sometimes(Motif::Aggregates, 3, 5) {
            let larger = if self.choices.chance(1, 3) {
                let mut members = [ty.clone(), self.basic_type().into()];
                self.choices.shuffle(&mut members);
                Ty::Struct(members.into())
            } else {
                Ty::Array(Rc::new(ty.clone()), self.choices.one_of([2, 2, 3, 4, 4, 5, 8, 1]))
            };
            if larger.scalars() > MAX_SCALARS {
                break;
            }
            let has_grown = larger.scalars() > ty.scalars();
            ty = larger;
            if !has_grown {
                break;
            }
        }
        ty
    }

    /// A value of any type.
    pub(super) fn any_value(&mut self, ty: &Ty) -> Id {
        match ty {
            Ty::Shape(basic) => self.expression(*basic, 1),
            _ if !self.choices.chance(1, 2) => self.any_constant(ty),
            _ => {
                let parts: Vec<_> = (ty.parts().iter())
                    .map(|part| match part {
                        Ty::Shape(basic) => self.expression(*basic, 0),
                        _ => self.any_value(part),
                    })
                    .collect();
                self.out.op(Op::CompositeConstruct, ty, &parts)
            }
        }
    }

    pub(super) fn any_constant(&mut self, ty: &Ty) -> Id {
        let is_scalar = ty.parts().is_empty();
        match ty {
            _ if !is_scalar && self.choices.chance(1, 10) => {
                let ty = self.out.ty(ty);
                self.out.declare(Op::ConstantNull, Some(ty), [])
            }
            Ty::Shape(basic) if is_scalar || self.choices.chance(1, 2) => {
                let bits = match basic.lane {
                    Lane::Bool => self.choices.one_of([0, 1]),
                    Lane::Int | Lane::Uint => self.edge_bits(),
                    Lane::Float => self.float_constant().to_bits(),
                };
                self.out.constant(*basic, bits)
            }
            _ => {
                let parts: Vec<_> = ty.parts().iter().map(|part| self.any_constant(part)).collect();
                self.out.composite(ty, &parts)
            }
        }
    }

    /// An expression with at most `height` operations above its leaves.
    pub(super) fn expression(&mut self, ty: Shape, height: usize) -> Id {
        if height > 0 && self.choices.chance(2, 3) && !self.is_full() {
            self.operation(ty, height)
        } else {
            self.leaf(ty)
        }
    }

    pub(super) fn expressions<const N: usize>(&mut self, ty: Shape, height: usize) -> [Id; N] {
        [(); N].map(|()| self.expression(ty, height))
    }

    /// An expression that is not a leaf.
    pub(super) fn operation(&mut self, ty: Shape, height: usize) -> Id {
        let below = height - 1;
        let id = match (self.choices.below(12), ty.lane) {
            (9, _) => self.select(ty, below),
            (10, _) if self.style.has(Motif::Vectors) => self.rearrange(ty, below),
            (11, _) => {
                let other = self.basic_type();
                let id = self.expression(other, below);
                self.convert(Value { id, ty: other }, ty)
            }
            (_, Lane::Bool) => self.boolean(ty, below),
            (_, Lane::Int | Lane::Uint) => self.integer(ty, below),
            (_, Lane::Float) => self.float(ty, below),
        };
        self.frame.path.values.push(Value { id, ty });
        id
    }

    fn leaf(&mut self, ty: Shape) -> Id {
        let constants = if ty.lane == Lane::Bool { 1 } else { self.style.constants };
        let sources: [(usize, Source<Self>); 6] = [
            (constants, |synth, ty| Value { id: synth.any_constant(&ty.into()), ty }),
            (6, Self::earlier_value),
            (5, Self::read_home),
            (2, Self::read_input),
            (2, Self::near_an_edge),
            (self.style.weigh(Motif::SpecConstants, 2), Self::spec_constant),
        ];
        let value = weighted(self.choices, sources)(self, ty);
        self.convert(value, ty)
    }

    /// A recent value, of the type `wanted` if there is one.
    fn earlier_value(&mut self, wanted: Shape) -> Value {
        let mut recent: Vec<_> = self.frame.path.values.iter().rev().take(REACH).copied().collect();
        if recent.iter().any(|value| value.ty == wanted) {
            recent.retain(|value| value.ty == wanted);
        }
        self.choices.pick(&recent).copied().unwrap_or_else(|| self.read_home(wanted))
    }

    fn spec_constant(&mut self, _: Shape) -> Value {
        let (ty, bits) = (self.out.ty(UINT), self.edge_bits());
        let id = self.out.declare_apart(Op::SpecConstant, Some(ty), ids_and_words(&[], &[bits]));
        self.out.decorate(id, Decoration::SpecId, &[id.0]);
        Value { id, ty: UINT }
    }

    /// A value of the type `to` that depends on `value`.
    pub(super) fn convert(&mut self, value: Value, to: Shape) -> Id {
        let id = self.resize(value, to.lanes);
        let from = to.of(value.ty.lane);
        match (from.lane, to.lane) {
            _ if from == to => id,
            (Lane::Bool, _) => {
                let one = if to.lane == Lane::Float { 1f32.to_bits() } else { 1 };
                let [yes, no] = [one, 0].map(|bits| self.out.constant(to, bits));
                self.out.op(Op::Select, to, &[id, yes, no])
            }
            (Lane::Float, Lane::Bool) => {
                let bound = self.any_constant(&from.into());
                self.out.op(Op::FOrdLessThan, to, &[id, bound])
            }
            (_, Lane::Bool) => {
                let bit = self.choices.one_of([1, 2, 4]);
                let masked = self.out.op_constant(Op::BitwiseAnd, from, id, bit);
                let zero = self.out.constant(from, 0);
                self.out.op(Op::INotEqual, to, &[masked, zero])
            }
            (Lane::Float, _) => self.float_to_integer(id, to),
            (_, Lane::Float) => self.integer_to_float(Value { id, ty: from }),
            _ => self.out.op(Op::Bitcast, to, &[id]),
        }
    }

    fn resize(&mut self, value: Value, count: u8) -> Id {
        let to = value.ty.lane.times(count);
        match (value.ty.lanes, count) {
            _ if value.ty == to => value.id,
            (1, _) => self.out.op(Op::CompositeConstruct, to, &vec![value.id; count as usize]),
            (from, 1) => {
                self.out.extract(to, value.id, &[self.choices.below(from as usize) as u32])
            }
            (from, _) => self.shuffle(to, [value.id; 2], from),
        }
    }

    /// Any components of two vectors that have `available` between them.
    fn shuffle(&mut self, to: Shape, vectors: [Id; 2], available: u8) -> Id {
        let picks: Vec<_> =
            (0..to.lanes).map(|_| self.choices.below(available as usize) as u32).collect();
        let ty = self.out.ty(to);
        self.out.value(Op::VectorShuffle, ty, ids_and_words(&vectors, &picks))
    }

    /// Moves components into, out of or between vectors.
    fn rearrange(&mut self, ty: Shape, height: usize) -> Id {
        let other = ty.lane.times(self.choices.between(2, 4) as u8);
        if ty.lanes == 1 {
            let operands = [self.expression(other, height), self.index(other.lanes.into())];
            return self.out.op(Op::VectorExtractDynamic, ty, &operands);
        }
        match self.choices.below(3) {
            0 => {
                let parts: Vec<_> =
                    (0..ty.lanes).map(|_| self.expression(ty.component(), 0)).collect();
                self.out.op(Op::CompositeConstruct, ty, &parts)
            }
            1 => {
                let vectors = [self.expression(ty, height), self.expression(other, height)];
                self.shuffle(ty, vectors, ty.lanes + other.lanes)
            }
            _ => {
                let vector = self.expression(ty, height);
                let operands =
                    [vector, self.expression(ty.component(), height), self.index(ty.lanes.into())];
                self.out.op(Op::VectorInsertDynamic, ty, &operands)
            }
        }
    }

    fn select(&mut self, ty: Shape, height: usize) -> Id {
        let is_whole = self.out.version >= Version::V1_4 && self.choices.chance(1, 2);
        let condition = self.boolean(if is_whole { BOOL } else { ty.of(Lane::Bool) }, height);
        let [yes, no] = self.expressions(ty, height);
        self.out.op(Op::Select, ty, &[condition, yes, no])
    }

    /// Whether booleans of the size of `ty` may be combined.
    pub(super) fn has_logic(&self, ty: Shape) -> bool {
        ty.lanes == 1 || self.style.has(Motif::VectorLogic)
    }

    fn boolean(&mut self, ty: Shape, height: usize) -> Id {
        use Op::*;
        match self.choices.below(10) {
            4 if self.style.has(Motif::Floats) => self.compare_floats(ty, height),
            5 if self.style.has(Motif::Vectors) && ty == BOOL => {
                let vector = Lane::Bool.times(self.choices.between(2, 4) as u8);
                let vector = self.compare_integers(vector, height);
                self.out.op(self.choices.one_of([Any, All]), ty, &[vector])
            }
            6 => {
                let operand = self.expression(ty, height);
                self.out.op(LogicalNot, ty, &[operand])
            }
            7 | 8 if self.has_logic(ty) => {
                let operands = [self.compare_integers(ty, height), self.expression(ty, height)];
                let op =
                    self.choices.one_of([LogicalAnd, LogicalOr, LogicalEqual, LogicalNotEqual]);
                self.out.op(op, ty, &operands)
            }
            _ => self.compare_integers(ty, height),
        }
    }

    /// Folds every scalar of `value` into the hash.
    pub(super) fn fold(&mut self, ty: &Ty, value: Id) {
        let hash = self.hash();
        let hash = self.fold_into(hash, ty, value);
        self.set_hash(hash);
    }

    /// Each step is one-to-one in both the hash and the scalar, so no single error can vanish.
    pub(super) fn fold_into(&mut self, hash: Id, ty: &Ty, value: Id) -> Id {
        match *ty {
            Ty::Shape(UINT) => {
                let factor = self.choices.one_of([31, 0x0100_0193]);
                let scaled = self.out.op_constant(Op::IMul, UINT, hash, factor);
                let op = self.choices.one_of([Op::IAdd, Op::BitwiseXor]);
                self.out.op(op, UINT, &[scaled, value])
            }
            Ty::Shape(basic) if basic.lane != Lane::Uint => {
                let bits = self.convert(Value { id: value, ty: basic }, basic.of(Lane::Uint));
                self.fold_into(hash, &basic.of(Lane::Uint).into(), bits)
            }
            _ => (0..).zip(ty.parts()).fold(hash, |hash, (at, part)| {
                let value = self.out.extract(&part, value, &[at]);
                self.fold_into(hash, &part, value)
            }),
        }
    }
}
