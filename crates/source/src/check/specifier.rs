//! Types as they are written, and the declarations of structures.

use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::Checker;
use super::attribute::{PORT_ATTRIBUTES, only};
use super::scope::Symbol;
use crate::error::{ensure, over_limit, refuse};
use crate::operation::{Constructor, concretise};
use crate::syntax::{Expr, Field, Form, Handle, Name, is_declarable};
use crate::types::*;
use crate::{ErrorKind, Feature, Phase, Result};

/// The most that composites nest.
const MAX_TYPE_DEPTH: u32 = 255;
/// The most members of a structure.
const MAX_MEMBERS: usize = 16_383;

/// Types of extensions that are not read.
const FOREIGN: [&str; 7] = [
    "acceleration_structure",
    "i16",
    "ray_query",
    "RayDesc",
    "texel_buffer",
    "texture_multisampled_2d_array",
    "u16",
];

/// The shape that `vec3`, `mat2x4` or one of their aliases names, and the scalar of an alias.
fn shape(name: &str) -> Option<(Type, Option<Scalar>)> {
    let (shape, rest) = match name.as_bytes() {
        [b'v', b'e', b'c', lanes @ b'2'..=b'4', rest @ ..] => {
            (Type::Vector(Scalar::F32, lanes - b'0'), rest)
        }
        [b'm', b'a', b't', columns @ b'2'..=b'4', b'x', rows @ b'2'..=b'4', rest @ ..] => {
            (Type::Matrix { scalar: Scalar::F32, columns: columns - b'0', rows: rows - b'0' }, rest)
        }
        _ => return None,
    };
    let scalar = match (rest, &shape) {
        (b"", _) => None,
        (b"f", _) => Some(Scalar::F32),
        (b"h", _) => Some(Scalar::F16),
        (b"i", Type::Vector(..)) => Some(Scalar::I32),
        (b"u", Type::Vector(..)) => Some(Scalar::U32),
        _ => return None,
    };
    Some((shape, scalar))
}

/// Whether `name` is a predeclared type, or makes one with a template list.
pub fn is_type_name(name: &str) -> bool {
    matches!(
        name,
        "array" | "atomic" | "binding_array" | "buffer" | "ptr" | "sampler" | "sampler_comparison"
    ) || Scalar::named(name).is_some()
        || shape(name).is_some()
        || Texture::named(name).is_some()
}

impl Checker<'_> {
    /// The type that `expr` names.
    pub(super) fn ty(&mut self, expr: &Expr) -> Result<Type> {
        match self.constructor(expr)? {
            Constructor::Of(ty) => Ok(ty),
            _ => refuse!(expr.handle, "`{expr}` needs a template list"),
        }
    }

    /// The same, where a template list may be left out.
    pub(super) fn constructor(&mut self, expr: &Expr) -> Result<Constructor> {
        let Expr { handle, form: Form::Name(name), operands } = expr.bare() else {
            refuse!(expr.handle, "expected a type");
        };
        let at = *handle;
        let ty = match (self.resolve(name, at), &**name, &operands[..]) {
            (Some(Symbol::Type(ty)), _, []) => ty,
            (Some(Symbol::Type(_)), ..) => refuse!(at, "`{name}` takes no template list"),
            (Some(_), ..) => refuse!(at, "`{name}` is not a type"),
            (_, "array", []) => return Ok(Constructor::Array),
            (_, _, []) if let Some((shape, None)) = shape(name) => {
                return Ok(Constructor::Like(shape));
            }
            _ => self.predeclared(at, name, operands)?,
        };
        let Traits { depth, size, .. } = ty.traits();
        if depth > MAX_TYPE_DEPTH {
            return Err(over_limit(at, "the nesting of types", MAX_TYPE_DEPTH));
        }
        ensure!(size <= u32::MAX.into(), at, "{ty} takes 4 GiB or more");
        Ok(Constructor::Of(ty))
    }

    /// Refuses a scalar whose extension is not turned on.
    pub(super) fn admit(&mut self, scalar: Scalar, at: Handle) -> Result<Scalar> {
        match scalar {
            Scalar::F16 => self.needs(Feature::F16, at)?,
            _ if scalar.bits() == 64 && !scalar.is_abstract() => self.uses(Feature::LongNumbers),
            _ => {}
        }
        Ok(scalar)
    }

    fn scalar(&mut self, expr: &Expr, fits: fn(Scalar) -> bool) -> Result<Scalar> {
        match self.ty(expr)? {
            Type::Scalar(scalar) if fits(scalar) => Ok(scalar),
            other => refuse!(expr.handle, "{other} cannot be the component here"),
        }
    }

    /// The predeclared word that `expr` is.
    pub(super) fn enumerant<T>(
        &mut self,
        expr: &Expr,
        what: &str,
        named: fn(&str) -> Option<T>,
    ) -> Result<T> {
        let word = expr.bare().word().filter(|it| self.resolve(it, expr.handle).is_none());
        match word.and_then(named) {
            Some(it) => Ok(it),
            None => refuse!(expr.handle, "expected {what}, found `{expr}`"),
        }
    }

    /// The address space and the access mode of a template list, which may leave the mode out.
    pub(super) fn space_and_access(
        &mut self,
        space: &Expr,
        access: Option<&Expr>,
    ) -> Result<(Space, Access)> {
        let space = self.enumerant(space, "an address space", Space::named)?;
        let Some(expr) = access else { return Ok((space, space.usual_access())) };
        let access = self.enumerant(expr, "an access mode", Access::named)?;
        ensure!(
            space == Space::Storage,
            expr.handle,
            "only the address space `storage` takes an access mode"
        );
        ensure!(access != Access::Write, expr.handle, "a buffer is `read` or `read_write`");
        Ok((space, access))
    }

    fn predeclared(&mut self, at: Handle, name: &str, template: &[Expr]) -> Result<Type> {
        Ok(match (name, template) {
            (_, []) if let Some(scalar) = Scalar::named(name) => {
                Type::Scalar(self.admit(scalar, at)?)
            }
            (_, []) if let Some((shape, Some(scalar))) = shape(name) => {
                shape.with_scalar(self.admit(scalar, at)?)
            }
            (_, [scalar]) if let Some((shape, None)) = shape(name) => {
                let fits = if shape.lanes().is_some() { |_| true } else { Scalar::is_float };
                shape.with_scalar(self.scalar(scalar, fits)?)
            }
            ("atomic", [scalar]) => {
                let scalar = self.scalar(scalar, |it| it.is_integer() || it == Scalar::F32)?;
                self.uses(Feature::Atomics);
                if scalar.is_float() {
                    self.uses(Feature::FloatAtomics);
                }
                Type::Atomic(scalar)
            }
            ("sampler" | "sampler_comparison", []) => Type::Sampler { compares: name != "sampler" },
            ("array", [element, length @ ..]) if length.len() <= 1 => {
                let element = self.ty(element)?;
                let Traits { is_opaque, has_runtime_length, has_override_length, .. } =
                    element.traits();
                let is_fit = !(is_opaque || has_runtime_length || has_override_length);
                ensure!(is_fit, at, "an array cannot hold {element}");
                Type::Array(
                    element.into(),
                    length.first().map_or(Ok(Length::Runtime), |it| self.length(it))?,
                )
            }
            ("buffer", [] | [_]) => {
                self.uses(Feature::BufferView);
                match template.first().map_or(Ok(Length::Runtime), |it| self.length(it))? {
                    Length::Fixed(bytes) | Length::Override(bytes, _) if bytes % 4 != 0 => {
                        ensure!(
                            bytes % 2 == 0 && self.enabled.contains(&Feature::F16),
                            at,
                            "a `buffer` holds whole scalars"
                        );
                        return Err(
                            ErrorKind::Unsupported.at(at, "a `buffer` that ends within a word")
                        );
                    }
                    length => Type::Buffer(length),
                }
            }
            ("binding_array", [element, length @ ..]) if length.len() <= 1 => {
                if length.is_empty() {
                    self.needs(Feature::NagaBindingArrays, at)?;
                    self.uses(Feature::OpenBindingArrays);
                } else if !self.enabled.contains(&Feature::NagaBindingArrays) {
                    self.uses(Feature::BindingArrays);
                }
                let element = self.ty(element)?;
                let is_handle = matches!(element, Type::Texture(_) | Type::Sampler { .. });
                match length.first().map(|it| self.length(it)).transpose()? {
                    None if is_handle => Type::BindingArray(element.into(), None),
                    Some(Length::Fixed(count)) if is_handle => {
                        Type::BindingArray(element.into(), Some(count))
                    }
                    _ => return Err(ErrorKind::Unsupported.at(at, "a `binding_array` of buffers")),
                }
            }
            ("ptr", [space, store, access @ ..]) if access.len() <= 1 => {
                let (space, access) = self.space_and_access(space, access.first())?;
                let view = View { space, store: self.ty(store)?, access };
                self.check_view(&view, at)?;
                Type::Pointer(view.into())
            }
            _ if let Some(texture) = Texture::named(name) => {
                Type::Texture(self.texture(at, texture, template)?)
            }
            _ if is_type_name(name) => refuse!(at, "`{name}` does not take this template list"),
            _ if FOREIGN.contains(&name) => {
                return Err(ErrorKind::Unsupported.at(at, format!("the type {name}")));
            }
            _ => refuse!(at, "`{name}` is not declared"),
        })
    }

    fn texture(&mut self, at: Handle, texture: Texture, template: &[Expr]) -> Result<Texture> {
        let class = match (texture.class, template) {
            (TextureClass::Sampled(_), [scalar]) => TextureClass::Sampled(
                self.scalar(scalar, |it| it != Scalar::Bool && it.bits() == 32)?,
            ),
            (TextureClass::Storage(..), [_, access]) if access.word() == Some("atomic") => {
                return Err(ErrorKind::Unsupported.at(at, "atomic textures"));
            }
            (TextureClass::Storage(..), [format, access]) => {
                let format = self.enumerant(format, "a texel format", TexelFormat::named)?;
                let access = self.enumerant(access, "an access mode", Access::named)?;
                let readable =
                    (access != Access::Write).then_some(Feature::ReadableStorageTextures);
                self.program.features.extend(
                    readable
                        .into_iter()
                        .chain((!format.is_core()).then_some(Feature::MoreTexelFormats)),
                );
                TextureClass::Storage(format, access)
            }
            (class @ (TextureClass::Depth | TextureClass::External), []) => class,
            _ => refuse!(at, "this texture does not take this template list"),
        };
        Ok(Texture { class, ..texture })
    }

    fn length(&mut self, expr: &Expr) -> Result<Length> {
        let term = self.early(expr, Phase::Override, None)?;
        let term = if term.phase == Phase::Constant { term } else { concretise(term) };
        let is_integer = matches!(term.ty, Type::Scalar(it) if it.is_integer());
        ensure!(is_integer, expr.handle, "a length must be an integer, and not {}", term.ty);
        let count = term.value.and_then(|it| u32::try_from(it.int()).ok()).filter(|&it| it > 0);
        let Some(count) = count else {
            let kind = if term.phase == Phase::Constant {
                ErrorKind::Invalid
            } else {
                ErrorKind::Override
            };
            return Err(kind.at(expr.handle, "a length must be above 0, and fit in u32"));
        };
        // Two arrays have one type only if one override is the length of both.
        let identity =
            self.program.declarations.get(&expr.handle).filter(|_| expr.word().is_some());
        Ok(match term.phase {
            Phase::Constant => Length::Fixed(count),
            _ => Length::Override(count, *identity.unwrap_or(&expr.handle)),
        })
    }

    /// Refuses a type that its address space cannot hold.
    pub(super) fn check_view(
        &mut self,
        View { space, store, access }: &View,
        at: Handle,
    ) -> Result<()> {
        let traits = store.traits();
        let is_fit = match space {
            _ if let Type::Buffer(length) = store => match length {
                Length::Override(..) => *space == Space::Workgroup,
                _ => matches!(space, Space::Storage | Space::Uniform | Space::Workgroup),
            },
            Space::Function | Space::Private => store.is_constructible(),
            Space::Workgroup => !traits.is_opaque && !traits.has_runtime_length,
            Space::Uniform | Space::Immediate => {
                store.is_constructible() && store.is_host_shareable()
            }
            Space::Storage => {
                store.is_host_shareable() && (!traits.has_atomic || *access == Access::ReadWrite)
            }
            Space::Handle => store.is_handle(),
        };
        ensure!(
            is_fit,
            at,
            "{store} cannot be in the address space `{}` with `{}`",
            space.name(),
            access.name()
        );
        match space {
            Space::Uniform if traits.is_dense => self.uses(Feature::StandardUniformLayout),
            Space::Immediate => self.uses(Feature::Immediates),
            _ => {}
        }
        Ok(())
    }

    pub(super) fn structure(&mut self, at: Handle, name: &Name, members: &[Field]) -> Result<Type> {
        ensure!(!members.is_empty(), at, "a structure needs a member");
        if members.len() > MAX_MEMBERS {
            return Err(over_limit(at, "the number of members", MAX_MEMBERS));
        }
        let (mut whole, mut names) = (Struct::new(name.clone()), FxHashSet::default());
        for Field { handle, attributes, name, ty } in members {
            ensure!(is_declarable(name), *handle, "`{name}` is reserved");
            ensure!(names.insert(name), *handle, "`{name}` is declared twice");
            ensure!(
                !whole.traits.has_runtime_length,
                *handle,
                "a runtime-sized array must be the last member"
            );
            let ty = self.ty(ty)?;
            let own = ty.traits();
            let is_nested = own.has_runtime_length && matches!(ty, Type::Struct(_));
            ensure!(
                !(own.is_opaque || own.has_override_length || is_nested),
                *handle,
                "a structure cannot hold {ty}"
            );
            only(attributes, &[&["align", "size"], PORT_ATTRIBUTES].concat())?;
            let (align, size) =
                (self.number(attributes, "align")?, self.number(attributes, "size")?);
            let is_aligned = align.is_none_or(|it| it.is_power_of_two() && it >= own.align);
            ensure!(
                is_aligned,
                *handle,
                "`@align` must be a power of two, and at least {} for {ty}",
                own.align
            );
            let is_roomy =
                size.is_none_or(|it| u64::from(it) >= own.size && !own.has_runtime_length);
            ensure!(is_roomy, *handle, "{ty} does not fit in this `@size`");
            let port = self.port(attributes, &ty, *handle)?;
            self.note_declaration(*handle, &ty, Phase::Run);
            whole.push(name.clone(), ty, (align, size), port);
        }
        whole.seal();
        ensure!(whole.traits.size <= u32::MAX.into(), at, "`{name}` takes 4 GiB or more");
        let ty = Type::Struct(Arc::new(whole));
        self.note_declaration(at, &ty, Phase::Run);
        Ok(ty)
    }
}
