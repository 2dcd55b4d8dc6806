//! Values, from left to right.

use std::sync::Arc;

use isoshade_spirv::{Id, Op, ids_and_words};

use super::Lowerer;
use super::function::Local;
use crate::program::Operation;
use crate::syntax::Binary;
use crate::types::{Scalar, Type};
use crate::{Phase, Result, Term, Value};

impl Lowerer<'_> {
    pub(super) fn value(&mut self, term: &Term) -> Result<Id> {
        if let Some(error) = &term.error {
            return Err((**error).clone().into());
        }
        let id = self.computed(term)?;
        self.results.push((term.handle, id));
        self.check_size(term.handle).map(|()| id)
    }

    pub(super) fn values(&mut self, terms: &[Term]) -> Result<Vec<Id>> {
        terms.iter().map(|it| self.value(it)).collect()
    }

    fn computed(&mut self, term: &Term) -> Result<Id> {
        let Term { ty, operands, .. } = term;
        Ok(match &term.operation {
            Operation::Constant => term.value.as_ref().map_or(Id(0), |it| self.exact(ty, it)),
            Operation::Named(term) => {
                let address = Arc::as_ptr(term) as usize;
                let known = self.frame.computed.get(&address).copied();
                let id = known.map_or_else(|| self.value(term), Ok)?;
                *self.frame.computed.entry(address).or_insert(id)
            }
            Operation::Local(local) if let Local::Value(id) = self.frame.locals[*local] => id,
            Operation::Load => self.place(&operands[0]).map(|it| self.load(&it, ty))?,
            _ if ty.is_handle() => self.place(term).map(|it| self.load(&it, ty))?,
            Operation::Binary(operator)
                if operator.is_short_circuit() && term.phase == Phase::Run =>
            {
                self.short_circuit(*operator, &operands[0], &operands[1])?
            }
            Operation::Binary(operator) => {
                self.values(operands).map(|it| self.binary(*operator, term, [it[0], it[1]]))?
            }
            Operation::Unary(operator) => {
                self.value(&operands[0]).map(|it| self.unary(*operator, ty, it))?
            }
            Operation::Index => self.index(term)?,
            Operation::Member(member) => {
                self.value(&operands[0]).map(|it| self.extract(ty, it, *member))?
            }
            Operation::Swizzle(lanes) => {
                let (vector, ty) = (self.value(&operands[0])?, self.ty(ty));
                self.out.value(Op::VectorShuffle, ty, ids_and_words(&[vector, vector], lanes))
            }
            Operation::Construct => self.values(operands).map(|it| self.construct(ty, it))?,
            Operation::Convert => {
                self.value(&operands[0]).map(|it| self.convert(it, &operands[0].ty, ty))?
            }
            Operation::Bitcast => self.values(operands).map(|it| self.op(Op::Bitcast, ty, &it))?,
            Operation::Builtin { function, .. } if function.is_of_memory() => {
                self.memory_call(*function, term)?
            }
            Operation::Builtin { function, .. } => {
                self.values(operands).map(|it| self.builtin(*function, term, &it))?
            }
            Operation::Texture { call, .. } => {
                self.values(operands).map(|it| self.texture_call(call, operands, &it))?
            }
            Operation::Call(function) => self.call(*function, operands)?,
            Operation::BufferLength => {
                self.place(&operands[0])?.window().map_or(Id(0), |[_, end]| end)
            }
            Operation::Local(_) | Operation::Global(_) | Operation::View => {
                unreachable!("{ty} is a place, and no value")
            }
        })
    }

    /// A constant. An abstract float that lies between two `f32`s may become either, as the sum of the
    /// nearer one and the rest may.
    fn exact(&mut self, ty: &Type, value: &Value) -> Id {
        let rest = |it: &Value| it.float() - f64::from(it.float() as f32);
        let is_between =
            |it: &Value| matches!(it, Value::Float(_)) && (rest(it) as f32).is_normal();
        if ty.scalar() != Some(Scalar::AbstractFloat) || !value.any(&is_between) {
            return self.constant(ty, value);
        }
        if let Value::Composite(parts) = value {
            let each = parts
                .iter()
                .enumerate()
                .map(|(at, it)| self.exact(&ty.part(at).unwrap_or(Type::Void), it));
            let parts = Vec::from_iter(each);
            return self.op(Op::CompositeConstruct, ty, &parts);
        }
        let terms = [value, &Value::Float(rest(value))].map(|it| self.constant(ty, it));
        self.op(Op::FAdd, ty, &terms)
    }

    /// Part `index`, of the type `ty`, of a composite.
    pub(super) fn extract(&mut self, ty: &Type, composite: Id, index: u32) -> Id {
        let ty = self.ty(ty);
        self.out.value(Op::CompositeExtract, ty, ids_and_words(&[composite], &[index]))
    }

    /// The composite `ty` whose parts `part` makes from their types and their indices.
    pub(super) fn by_parts(
        &mut self,
        ty: &Type,
        mut part: impl FnMut(&mut Self, &Type, u32) -> Id,
    ) -> Id {
        let each = |at: u32| part(self, &ty.part(at as usize).unwrap_or(Type::Void), at);
        let parts = Vec::from_iter((0..ty.parts().unwrap_or(0)).map(each));
        self.op(Op::CompositeConstruct, ty, &parts)
    }

    /// `value` of the type `from` in each component of `to`, if that has more.
    pub(super) fn spread(&mut self, value: Id, from: &Type, to: &Type) -> Id {
        match (from, to) {
            (&Type::Scalar(scalar), &Type::Vector(_, lanes)) => {
                self.by_parts(&scalar.times(lanes), |_, _, _| value)
            }
            _ => value,
        }
    }

    fn construct(&mut self, ty: &Type, parts: Vec<Id>) -> Id {
        match *ty {
            Type::Vector(..) if parts.len() == 1 => self.by_parts(ty, |_, _, _| parts[0]),
            Type::Matrix { columns, rows, .. } if parts.len() > columns.into() => {
                self.by_parts(ty, |this, column, at| {
                    this.op(
                        Op::CompositeConstruct,
                        column,
                        &parts[at as usize * usize::from(rows)..][..rows.into()],
                    )
                })
            }
            _ => self.op(Op::CompositeConstruct, ty, &parts),
        }
    }

    fn index(&mut self, Term { ty, operands, .. }: &Term) -> Result<Id> {
        let (whole, index) = (&operands[0].ty, &operands[1]);
        let composite = self.value(&operands[0])?;
        if let Some(at) = index.value.as_ref().filter(|_| index.is_exact()) {
            return Ok(self.extract(ty, composite, at.int() as u32));
        }
        if whole.lanes().is_some() {
            return self
                .value(index)
                .map(|it| self.op(Op::VectorExtractDynamic, ty, &[composite, it]));
        }
        let (link, mut copy) = (self.element(index)?, self.local_variable(whole));
        self.store(&copy, whole, composite);
        copy.path.push(link);
        Ok(self.load(&copy, ty))
    }

    fn short_circuit(&mut self, operator: Binary, left: &Term, right: &Term) -> Result<Id> {
        let first = self.value(left)?;
        if left.is_exact() && left.value == Some(Value::Bool(operator == Binary::Or)) {
            return Ok(first);
        }
        let mut ways = Vec::from_iter([first].into_iter().chain(self.frame.block));
        self.selection(first, [operator == Binary::And, operator == Binary::Or], |this, _| {
            ways.push(this.value(right)?);
            ways.extend(this.frame.block);
            Ok(())
        })?;
        Ok(self.op(Op::Phi, &Type::BOOL, &ways))
    }
}
