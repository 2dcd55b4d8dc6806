//! Atomics, barriers, and the length of a buffer.

use super::place::Place;
use super::{Printer, Result, call};
use crate::Term;
use crate::operation::Builtin::{self, *};
use crate::types::{Scalar, Type};

impl Printer<'_> {
    /// The expression that waits for the workgroup, as `function` does.
    pub(super) fn barrier(&mut self, function: Builtin) -> &'static str {
        match function {
            StorageBarrier | TextureBarrier if self.is_hlsl() => {
                return "DeviceMemoryBarrierWithGroupSync()";
            }
            StorageBarrier => self.line("memoryBarrierBuffer();"),
            TextureBarrier => self.line("memoryBarrierImage();"),
            _ => {}
        }
        self.either("barrier()", "GroupMemoryBarrierWithGroupSync()")
    }

    /// A call of a barrier, or of a function that takes a pointer.
    pub(super) fn memory_call(&mut self, function: Builtin, term: &Term) -> Result<String> {
        let Some((pointer, rest)) = term.operands.split_first() else {
            return Ok(self.barrier(function).to_owned());
        };
        let (place, values) = (self.place_before(pointer, rest)?, self.values(rest)?);
        match pointer.ty.view().map(|it| &it.store) {
            Some(&Type::Atomic(scalar)) if function.is_atomic() => {
                self.atomic(function, &term.ty, (&place, scalar), values)
            }
            _ if function == ArrayLength => self.array_length(&place),
            _ => {
                let barrier = format!("{};", self.barrier(WorkgroupBarrier));
                self.line(&barrier);
                let value = self.load(&place).and_then(|it| self.keep(&term.ty, it))?;
                self.line(barrier);
                Ok(value)
            }
        }
    }

    /// Writes the statement of an atomic function, and gives its result of the type `ty`.
    fn atomic(
        &mut self,
        function: Builtin,
        ty: &Type,
        (place, scalar): (&Place, Scalar),
        mut values: Vec<String>,
    ) -> Result<String> {
        if scalar.is_float() {
            return Err("an `atomic<f32>`".to_owned());
        }
        let (own, address) = (Type::Scalar(scalar), self.address(place)?);
        let held = if address.is_some() { Type::U32 } else { own.clone() };
        if held != own && matches!(function, AtomicMin | AtomicMax) {
            return Err("a signed `atomicMin` or `atomicMax` in a buffer of plain words".to_owned());
        }
        match function {
            AtomicLoad => values.push(self.number(&own, 0)?),
            AtomicSub if scalar.is_signed() => {
                values[0] = self.unary(crate::syntax::Unary::Negate, &own, &values[0])?
            }
            AtomicSub => values[0] = format!("(0u - {})", values[0]),
            AtomicCompareExchangeWeak => values[0] = self.keep(&own, values[0].clone())?,
            _ => {}
        }
        let operation = match function {
            AtomicLoad => "Or",
            AtomicStore => "Exchange",
            AtomicSub => "Add",
            AtomicCompareExchangeWeak => self.either("CompSwap", "CompareExchange"),
            _ => &function.name()["atomic".len()..],
        };
        let mut name = format!("{}{operation}", self.either("atomic", "Interlocked"));
        let mut arguments = vec![match &address {
            None => self.spelt(place)?,
            Some(address) => match self.byte_buffer(address)? {
                Some(buffer) => (name = format!("{buffer}.{name}"), address.bytes()).1,
                None => self.word(address)?,
            },
        }];
        for value in &values {
            arguments.push(self.bitcast(value, &own, &held)?);
        }
        let old = self.temporary_name();
        if self.is_hlsl() {
            self.declare(&held, &old, None, false)?;
            self.line(call(&name, &[arguments, vec![old.clone()]].concat()) + ";");
        } else {
            self.declare(&held, &old, Some(&call(&name, &arguments)), false)?;
        }
        let old = self.bitcast(&old, &held, &own)?;
        match function {
            AtomicCompareExchangeWeak => {
                self.construct(ty, &[old.clone(), format!("{old} == {}", values[0])])
            }
            AtomicStore => Ok(String::new()),
            _ => Ok(old),
        }
    }
}
