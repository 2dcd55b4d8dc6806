//! Types, constants, and the making of composites.

use super::{Idiom, Printer, Result, bare, call, safe_name};
use crate::Value;
use crate::types::{Length, Scalar, Struct, Type};

/// A longer array of zeros is filled by a loop.
const MAX_SPELT_ZEROS: u32 = 4;

/// The name of a member.
pub fn member(whole: &Struct, index: usize) -> String {
    let own = safe_name(&whole.members[index].name);
    let is_taken = whole.members[..index].iter().any(|it| safe_name(&it.name) == own);
    if is_taken { format!("{own}{index}") } else { own }
}

impl Printer<'_> {
    /// The name of `ty`, as it stands before a variable's.
    pub(super) fn ty(&mut self, ty: &Type) -> Result<String> {
        Ok(match &ty.concrete() {
            Type::Void => "void".to_owned(),
            &(Type::Scalar(scalar) | Type::Atomic(scalar)) => self.vector(scalar, 1)?,
            &Type::Vector(scalar, lanes) => self.vector(scalar, lanes)?,
            // HLSL's rows are WGSL's columns, so an index picks the same vector.
            Type::Matrix { scalar: Scalar::F32, columns, rows } => {
                format!("{}{columns}x{rows}", self.either("mat", "float"))
            }
            array @ Type::Array(element, length) => {
                let inner = self.ty(element)?;
                let count = array.parts().map(|it| it.to_string()).unwrap_or_default();
                if self.is_hlsl() && *length != Length::Runtime {
                    let declare =
                        |_: &mut Self, name: &str| Ok(format!("typedef {inner} {name}[{count}];"));
                    return self.once(format!("array {inner} {count}"), "Array", declare);
                }
                let (base, lengths) = inner.split_at(inner.find('[').unwrap_or(inner.len()));
                format!("{base}[{count}]{lengths}")
            }
            Type::Struct(it) => {
                self.once(format!("struct {}", it.name), &it.name, |this, name| {
                    Ok(format!("struct {name} {{ {}}};", this.members(it)?))
                })?
            }
            other => return Err(format!("the type {other}")),
        })
    }

    fn vector(&self, scalar: Scalar, lanes: u8) -> Result<String> {
        let (name, prefix) = match scalar {
            Scalar::Bool => ("bool", "b"),
            Scalar::I32 => ("int", "i"),
            Scalar::U32 => ("uint", "u"),
            Scalar::F32 => ("float", ""),
            other => return Err(format!("the type {other}")),
        };
        Ok(match lanes {
            1 => name.to_owned(),
            _ => self.either(format!("{prefix}vec{lanes}"), format!("{name}{lanes}")),
        })
    }

    /// The declarations of the members of a structure or a block.
    pub(super) fn members(&mut self, whole: &Struct) -> Result<String> {
        let each = |at: usize| Ok(self.field(&whole.members[at].ty, &member(whole, at))? + " ");
        (0..whole.members.len()).map(each).collect()
    }

    /// The declaration of something that may have a layout.
    pub(super) fn field(&mut self, ty: &Type, name: &str) -> Result<String> {
        let is_transposed = self.is_hlsl() && matches!(ty, Type::Matrix { .. });
        Ok(format!("{}{} {name};", if is_transposed { "row_major " } else { "" }, self.ty(ty)?))
    }

    /// The constant that is nearest to `value` in the type `ty`. A scalar stands for each component.
    pub(super) fn constant(&mut self, ty: &Type, value: &Value) -> Result<String> {
        let Type::Scalar(scalar) = ty.concrete() else {
            if !value.any(&|it| it.is_true() || it.float().is_sign_negative()) {
                return self.zero(ty);
            }
            let part = |at: u32| self.constant(&part_of(ty, at), value.part(at as usize));
            let parts = (0..ty.parts().unwrap_or(0)).map(part).collect::<Result<Vec<_>>>()?;
            return self.construct(ty, &parts);
        };
        let text = match scalar {
            Scalar::Bool => value.is_true().to_string(),
            Scalar::I32 if value.int() as i32 == i32::MIN => "-2147483647 - 1".to_owned(),
            Scalar::I32 => (value.int() as i32).to_string(),
            Scalar::U32 => format!("{}u", value.int() as u32),
            // glslang folds with the double that the digits are, so they are those of the float's own value.
            Scalar::F32 => format!("{:?}{}", f64::from(value.float() as f32), self.either("", "f")),
            other => return Err(format!("the type {other}")),
        };
        Ok(if text.starts_with('-') { format!("({text})") } else { text })
    }

    /// The constant with `number` in each component of a scalar or a vector.
    pub(super) fn number(&mut self, ty: &Type, number: i128) -> Result<String> {
        let scalar = Type::Scalar(ty.scalar().unwrap_or(Scalar::U32));
        let text = self.constant(&scalar, &Value::Int(number))?;
        self.spread(text, &scalar, ty)
    }

    pub(super) fn zero(&mut self, ty: &Type) -> Result<String> {
        let (name, count) = (self.ty(ty)?, ty.parts().unwrap_or(0));
        match *ty {
            Type::Scalar(scalar) | Type::Atomic(scalar) => self.number(&Type::Scalar(scalar), 0),
            _ if self.is_hlsl() => Ok(format!("(({name})0)")),
            Type::Vector(..) | Type::Matrix { .. } => Ok(format!("{name}(0)")),
            Type::Array(ref element, _) if count > MAX_SPELT_ZEROS => {
                let function = self.once(format!("zero {name}"), "zeros", |this, function| {
                    let each = format!(
                        "for (int i = 0; i < {count}; i++) all[i] = {};",
                        this.zero(element)?
                    );
                    Ok(format!("{name} {function}() {{ {name} all; {each} return all; }}"))
                })?;
                Ok(format!("{function}()"))
            }
            _ => {
                let each = (0..count).map(|at| self.nested(|it| it.zero(&part_of(ty, at))));
                let text = call(&name, &each.collect::<Result<Vec<_>>>()?);
                self.check_size(text.len()).map(|()| text)
            }
        }
    }

    /// The composite of `parts`. HLSL makes an array or a structure only in a declaration.
    pub(super) fn construct(&mut self, ty: &Type, parts: &[String]) -> Result<String> {
        match *ty {
            Type::Vector(scalar, _) if parts.len() == 1 => {
                self.spread(parts[0].clone(), &Type::Scalar(scalar), ty)
            }
            Type::Vector(_, lanes) if self.style.has(Idiom::TokenPasting) => {
                self.directive("#define JOIN(a, b) a##b");
                let name = self.ty(ty)?;
                Ok(call(&format!("JOIN({}, {lanes})", &name[..name.len() - 1]), parts))
            }
            Type::Array(..) | Type::Struct(_) if self.is_hlsl() => {
                let (name, ty) = (self.temporary_name(), self.ty(ty)?);
                let list = Vec::from_iter(parts.iter().map(|it| bare(it))).join(", ");
                self.line(format!("{ty} {name} = {{ {list} }};"));
                Ok(name)
            }
            _ => Ok(call(&self.ty(ty)?, parts)),
        }
    }

    /// `value` of the type `from` in each component of `to`, if that has more.
    pub(super) fn spread(&mut self, value: String, from: &Type, to: &Type) -> Result<String> {
        let (&Type::Scalar(scalar), &Type::Vector(_, lanes)) = (from, to) else { return Ok(value) };
        let name = self.ty(&scalar.times(lanes))?;
        Ok(self.either(call(&name, &[&value]), format!("(({name}){value})")))
    }

    /// `value` as the type of its shape that has `scalar`, by the language's own conversion.
    pub(super) fn cast(&mut self, value: &str, from: &Type, scalar: Scalar) -> Result<String> {
        if from.concrete().scalar() == Some(scalar.concrete()) {
            return Ok(value.to_owned());
        }
        Ok(call(&self.ty(&from.with_scalar(scalar))?, &[value]))
    }
}

/// The type of part `index` of a composite.
pub fn part_of(ty: &Type, index: u32) -> Type {
    ty.part(index as usize).unwrap_or(Type::Void)
}
