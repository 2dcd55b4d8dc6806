//! Types, and expressions that put composites together and take them apart.

use isoshade_source::operation::{self, Constructor};
use isoshade_source::types::{Length, Scalar, Type};

use super::expression::{Want, fitting, listed};
use super::path::{NOWHERE, holds, parts};
use super::{Expr, Motif, Synth};
use crate::generate::weighted;

/// The most scalars in a type. The judge keeps each in a register.
const MAX_SCALARS: u64 = 32;

impl Synth<'_, '_> {
    pub(super) fn scalar(&mut self) -> Scalar {
        let (floats, halves) =
            (self.style.weigh(Motif::Floats, 4), self.style.weigh(Motif::Halves, 3));
        weighted(
            self.choices,
            [
                (4, Scalar::U32),
                (4, Scalar::I32),
                (1, Scalar::Bool),
                (floats, Scalar::F32),
                (halves, Scalar::F16),
            ],
        )
    }

    fn lanes(&mut self) -> u8 {
        self.choices.one_of([2, 3, 4])
    }

    /// A scalar, a vector or a matrix.
    pub(super) fn numeric_type(&mut self) -> Type {
        let scalar = self.scalar();
        match () {
            () if scalar.is_float() && self.sometimes(Motif::Matrices, 1, 3) => {
                Type::Matrix { scalar, columns: self.lanes(), rows: self.lanes() }
            }
            () if self.sometimes(Motif::Vectors, 2, 5) => Type::Vector(scalar, self.lanes()),
            () => Type::Scalar(scalar),
        }
    }

    /// Any type whose values can be made.
    pub(super) fn any_type(&mut self) -> Type {
        if self.sometimes(Motif::Arrays, 1, 5) {
            let (element, length) = (self.any_type(), self.choices.between(1, 4));
            let array = Type::Array(element.clone().into(), Length::Fixed(length as u32));
            return if array.traits().scalars <= MAX_SCALARS && array.traits().depth <= 5 {
                array
            } else {
                element
            };
        }
        let is_struct = self.choices.chance(1, 4);
        let structure =
            is_struct.then(|| self.choices.pick(&self.module.structs).cloned()).flatten();
        structure.unwrap_or_else(|| self.numeric_type())
    }

    /// One that `fits`, or else `u32`.
    pub(super) fn type_that(&mut self, fits: impl Fn(&Type) -> bool) -> Type {
        (0..4).map(|_| self.any_type()).find(fits).unwrap_or(Type::U32)
    }

    /// Declares a structure of members that `fit`, and then `last`.
    pub(super) fn declare_struct(&mut self, fits: fn(&Type) -> bool, last: Option<Type>) -> Type {
        let (name, mut members, mut texts, mut room) =
            (self.name("S"), Vec::new(), Vec::new(), MAX_SCALARS);
        for at in 0..self.choices.between(1, 4) {
            let ty = self.type_that(|it| fits(it) && it.traits().scalars <= room);
            let own = ty.traits();
            let align =
                self.sometimes(Motif::Layout, 1, 3).then(|| own.align << self.choices.below(3));
            let size = self
                .sometimes(Motif::Layout, 1, 4)
                .then(|| own.size as u32 + self.choices.one_of([0, 4, 8, 20]));
            let attributes = align
                .map(|it| format!("@align({it}) "))
                .into_iter()
                .chain(size.map(|it| format!("@size({it}) ")));
            texts.push(format!("{}m{at}: {ty}", String::from_iter(attributes)));
            members.push((format!("m{at}").into(), ty, (align, size)));
            room = room.saturating_sub(own.scalars);
        }
        texts.extend(last.as_ref().map(|it| format!("rest: {it}")));
        members.extend(last.map(|it| ("rest".into(), it, (None, None))));
        self.declare(format!("struct {name} {{ {} }}", texts.join(", ")));
        Type::structure(&name, members)
    }

    /// A composite, made of its parts.
    pub(super) fn constructed(&mut self, ty: &Type, want: Want) -> Option<Expr> {
        let types = match *ty {
            Type::Vector(scalar, _) if self.choices.chance(1, 4) => vec![Type::Scalar(scalar)],
            Type::Vector(scalar, mut left) => {
                let most = usize::from(left - 1);
                let next = || {
                    (left > 0)
                        .then(|| self.choices.between(1, most.min(left.into())) as u8)
                        .inspect(|it| left -= it)
                };
                std::iter::from_fn(next).map(|it| scalar.times(it)).collect()
            }
            Type::Matrix { scalar, columns, rows } if self.choices.chance(1, 4) => {
                vec![Type::Scalar(scalar); usize::from(columns * rows)]
            }
            _ => parts(ty).collect(),
        };
        let want = if types.len() > 4 { Want { height: 0, ..want } } else { want.lower() };
        let operands = Vec::from_iter(types.iter().map(|it| self.expr(it, want)));
        let (whole, is_inferred) =
            (ty.to_string(), !matches!(ty, Type::Struct(_)) && self.choices.chance(1, 3));
        let inferred = if matches!(ty, Type::Array(..)) {
            Constructor::Array
        } else {
            Constructor::Like(ty.clone())
        };
        let ways = [(whole.split('<').next()?, inferred), (&whole, Constructor::Of(ty.clone()))];
        ways.into_iter().skip(usize::from(!is_inferred)).find_map(|(name, constructor)| {
            let terms = operands.iter().map(|it| it.term.clone()).collect();
            let term = fitting(operation::construct(constructor, NOWHERE, terms, &mut |_| {}), ty)?;
            Some(Expr { text: format!("{name}({})", listed(&operands)), term })
        })
    }

    /// A part of a composite that is not in memory.
    pub(super) fn part_of_value(&mut self, ty: &Type, want: Want) -> Option<Expr> {
        let whole = (0..4).map(|_| self.any_type()).find(|it| it != ty && holds(it, ty))?;
        let value = self.concrete(&whole, want.lower());
        Some(self.descend(value, ty, want))
    }

    pub(super) fn swizzled(&mut self, ty: &Type, want: Want) -> Option<Expr> {
        let ((scalar, count), lanes) = (ty.lanes()?, self.lanes());
        let (vector, letters) = (
            self.expr(&scalar.times(lanes), want.lower()),
            self.choices.one_of([b"xyzw", b"rgba"]),
        );
        let name = String::from_iter(
            (0..count).map(|_| char::from(letters[self.choices.below(lanes.into())])),
        );
        Some(Expr {
            text: format!("{vector}.{name}"),
            term: fitting(operation::member(NOWHERE, vector.term, &name, Ok), ty)?,
        })
    }
}
