//! Where each scalar of a type lies: in registers, or at the offsets that decorations give.

use rustc_hash::FxHashMap;

use super::{Invalid, Lowered, Stop, lacks};
use isoshade_spirv::{Decoration, Definitions, Id, Module, Op, Scalar, StorageClass, Type};

/// The most scalars in a value or a variable.
const MAX_SCALARS: usize = 1 << 18;

/// The deepest nesting of types that the specification obliges a consumer to take.
const MAX_DEPTH: u32 = 255;

/// How the scalars of a type are spaced.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Packing {
    /// One after another, each taking this much.
    Even(u32),
    /// As `Offset`, `ArrayStride` and `MatrixStride` say.
    Explicit,
}

/// A part of a variable or of a value.
#[derive(Clone, Copy, Debug)]
pub struct Part {
    /// Its type.
    pub ty: Id,
    /// Where it starts.
    pub offset: usize,
    /// Whether it or what holds it is decorated `RelaxedPrecision`.
    pub is_relaxed: bool,
    /// Whether a barrier orders the accesses to it.
    pub is_coherent: bool,
    packing: Packing,
    /// The `MatrixStride` of the member that it is in.
    matrix_stride: Option<u32>,
    is_row_major: bool,
}

impl Part {
    /// The whole of a `ty`.
    pub fn whole(ty: Id, packing: Packing) -> Self {
        Self {
            ty,
            offset: 0,
            is_relaxed: false,
            is_coherent: false,
            packing,
            matrix_stride: None,
            is_row_major: false,
        }
    }

    /// The same thing, `distance` further on.
    pub fn moved(self, distance: usize) -> Self {
        Self { offset: self.offset.saturating_add(distance), ..self }
    }
}

/// The elements of a vector, a matrix or an array.
#[derive(Clone, Copy, Debug)]
pub struct Elements {
    /// The first.
    pub first: Part,
    /// The distance from one to the next.
    pub stride: u32,
    /// How many there are, unless the array fills its buffer.
    pub length: Option<u32>,
}

#[derive(Clone, Copy, Debug)]
struct Extent {
    /// The number of scalars, saturating; none if the type is not plain data of a fixed size.
    scalars: Option<usize>,
    /// The number of parts at any level, saturating.
    parts: usize,
    depth: u32,
    length: u32,
}

/// The sizes of a module's types.
pub struct Layout<'a, 'm> {
    definitions: &'a Definitions<'m>,
    extents: FxHashMap<Id, Extent>,
}

impl<'a, 'm> Layout<'a, 'm> {
    /// Knows only the pointers that `module` declares in advance.
    pub fn new(module: &Module, definitions: &'a Definitions<'m>) -> Self {
        let mut this = Self { definitions, extents: FxHashMap::default() };
        module
            .all(Op::TypeForwardPointer)
            .filter_map(|it| it.id_at(0))
            .for_each(|id| this.declare(id, 0));
        this
    }

    /// Whether `part` is a column whose components lie apart, which its address alone does not tell.
    pub fn is_spread(&self, part: Part) -> bool {
        part.is_row_major && matches!(self.definitions.ty(part.ty), Some(Type::Vector { .. }))
    }

    /// Learns a type from those before it. `length` is that of an array.
    pub fn declare(&mut self, id: Id, length: u32) {
        let (children, length) = match self.definitions.ty(id) {
            Some(
                Type::Vector { component: child, count } | Type::Matrix { column: child, count },
            ) => (std::slice::from_ref(child), *count),
            Some(Type::Array { element, .. }) => (std::slice::from_ref(element), length),
            Some(Type::Struct { members }) => (&members[..], 1),
            _ => (&[][..], 0),
        };
        let scalars = match self.definitions.ty(id) {
            Some(Type::Scalar(_)) => Some(1),
            Some(Type::Pointer {
                class:
                    StorageClass::PhysicalStorageBuffer
                    | StorageClass::StorageBuffer
                    | StorageClass::Workgroup,
                ..
            }) => Some(1),
            Some(Type::Void) => Some(0),
            _ => (length > 0).then_some(0),
        };
        let mut extent = Extent { scalars, parts: 1, depth: 0, length };
        for child in children {
            let Some(child) = self.extents.get(child) else { return };
            let add =
                |sum: usize, each: usize| sum.saturating_add(each.saturating_mul(length as usize));
            extent.scalars = extent.scalars.zip(child.scalars).map(|(sum, each)| add(sum, each));
            extent.parts = add(extent.parts, child.parts);
            extent.depth = extent.depth.max(child.depth + 1);
        }
        if extent.depth <= MAX_DEPTH {
            self.extents.insert(id, extent);
        }
    }

    /// The number of scalars in a value of type `ty`.
    pub fn count(&self, ty: Id) -> Lowered<usize> {
        match self.extents.get(&ty).ok_or(Invalid)? {
            Extent { scalars: None, .. } => match self.definitions.ty(ty) {
                Some(Type::Other(op)) => lacks(format!("Op{op:?} as it is used here")),
                _ => lacks("a pointer or an image that is chosen at run time"),
            },
            &Extent { scalars: Some(count), parts, .. }
                if count <= MAX_SCALARS && parts <= 4 * count + 1024 =>
            {
                Ok(count)
            }
            _ => lacks(format!("a value of more than {MAX_SCALARS} scalars")),
        }
    }

    /// The types of the members of `ty`, if it is a structure.
    pub fn members(&self, ty: Id) -> Option<&'a [Id]> {
        match self.definitions.ty(ty)? {
            Type::Struct { members } => Some(members),
            _ => None,
        }
    }

    /// One member of a structure.
    pub fn member(&self, part: Part, index: u32) -> Lowered<Part> {
        let members = self.members(part.ty).ok_or(Invalid)?;
        let ty = *members.get(index as usize).ok_or(Invalid)?;
        let before = || members[..index as usize].iter().map(|&ty| self.count(ty)).sum();
        self.member_after(part, (index, ty), before)
    }

    /// The same, where `before` gives the number of scalars in the earlier members.
    fn member_after(
        &self,
        part: Part,
        (index, ty): (u32, Id),
        before: impl FnOnce() -> Lowered<usize>,
    ) -> Lowered<Part> {
        let has = |kind| self.definitions.member_has(part.ty, index, kind);
        let given = |kind| self.definitions.member_decoration(part.ty, index, kind);
        let mut member =
            Part { ty, is_relaxed: part.is_relaxed || has(Decoration::RelaxedPrecision), ..part };
        member.is_coherent |= has(Decoration::Coherent) || has(Decoration::Volatile);
        let distance = match part.packing {
            Packing::Even(unit) => before()? * unit as usize,
            Packing::Explicit => {
                member.matrix_stride = given(Decoration::MatrixStride);
                member.is_row_major = has(Decoration::RowMajor);
                given(Decoration::Offset).ok_or_else(|| undecorated("Offset"))? as usize
            }
        };
        Ok(member.moved(distance))
    }

    /// The elements of anything but a structure.
    pub fn elements(&self, part: Part) -> Lowered<Elements> {
        let extent = self.extents.get(&part.ty).ok_or(Invalid)?;
        let size = |ty| Ok(self.definitions.components(ty).ok_or(Invalid)?.0.bytes() as u32);
        let matrix_stride = || part.matrix_stride.ok_or_else(|| undecorated("MatrixStride"));
        let kind = self.definitions.ty(part.ty).ok_or(Invalid)?;
        let ty = match *kind {
            Type::Vector { component: ty, .. }
            | Type::Matrix { column: ty, .. }
            | Type::Array { element: ty, .. }
            | Type::RuntimeArray { element: ty } => ty,
            _ => return Err(Invalid),
        };
        let stride = match (part.packing, kind) {
            (Packing::Even(unit), _) => self.count(ty)? as u32 * unit,
            (_, Type::Vector { .. }) if part.is_row_major => matrix_stride()?,
            (_, Type::Vector { .. }) => size(ty)?,
            (_, Type::Matrix { .. }) if part.is_row_major => size(ty)?,
            (_, Type::Matrix { .. }) => matrix_stride()?,
            _ => self
                .definitions
                .decoration(part.ty, Decoration::ArrayStride)
                .ok_or_else(|| undecorated("ArrayStride"))?,
        };
        let length = (!matches!(kind, Type::RuntimeArray { .. })).then_some(extent.length);
        Ok(Elements { first: Part { ty, ..part }, stride, length })
    }

    /// A member or an element.
    pub fn child(&self, part: Part, index: u32) -> Lowered<Part> {
        if self.members(part.ty).is_some() {
            return self.member(part, index);
        }
        let Elements { first, stride, length } = self.elements(part)?;
        if Some(index) >= length {
            return Err(Invalid);
        }
        Ok(first.moved(index as usize * stride as usize))
    }

    /// The scalars of `part`, in order.
    pub fn leaves(&self, part: Part) -> Lowered<Vec<(Scalar, Part)>> {
        let mut leaves = Vec::with_capacity(self.count(part.ty)?);
        self.walk(part, &mut leaves)?;
        Ok(leaves)
    }

    fn walk(&self, part: Part, leaves: &mut Vec<(Scalar, Part)>) -> Lowered {
        match self.definitions.ty(part.ty).ok_or(Invalid)? {
            Type::Void => {}
            &Type::Scalar(scalar) => leaves.push((scalar, part)),
            Type::Pointer { .. } => leaves.push((super::builder::OFFSET, part)),
            Type::Struct { members } => {
                let start = leaves.len();
                for member in (0..).zip(members.iter().copied()) {
                    self.walk(
                        self.member_after(part, member, || Ok(leaves.len() - start))?,
                        leaves,
                    )?;
                }
            }
            _ => {
                let Elements { first, stride, length } = self.elements(part)?;
                for index in 0..length.ok_or(Invalid)? as usize {
                    self.walk(first.moved(index * stride as usize), leaves)?;
                }
            }
        }
        Ok(())
    }

    /// The types of the scalars of a `ty`, in order.
    pub fn scalars(&self, ty: Id) -> Lowered<impl Iterator<Item = Scalar> + use<>> {
        Ok(self.leaves(Part::whole(ty, Packing::Even(1)))?.into_iter().map(|(scalar, _)| scalar))
    }
}

fn undecorated(decoration: &str) -> Stop {
    Stop::Lacks(format!("a buffer whose type lacks the decoration {decoration}"))
}
