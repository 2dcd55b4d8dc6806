//! What edits need to know of types.

use super::{Arg, Editor, Node};
use crate::{Decoration, Lane, Op, Shape, StorageClass};

/// A type.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Ty(pub(super) Node);

impl Ty {
    /// The instruction that declares it.
    pub fn node(self) -> Node {
        self.0
    }
}

impl From<Ty> for Arg {
    fn from(ty: Ty) -> Self {
        Self::Node(ty.0)
    }
}

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct TypeInfo {
    pub shape: Option<Shape>,
    /// The number of scalars in it, or 0 if it is not data.
    scalars: u16,
    has_layout: bool,
    /// How many composites nest in it.
    depth: u8,
}

/// Larger values are not copied about, since compilers take each scalar apart.
const MOST_SCALARS: u32 = 256;

impl Editor {
    pub(super) fn type_info(&self, ty: Ty) -> TypeInfo {
        let node = ty.0;
        let lane = match (self.op(node), self.args(node)) {
            (Op::TypeBool, _) => Some(Lane::Bool),
            (Op::TypeInt, [Arg::Word(32), Arg::Word(0)]) => Some(Lane::Uint),
            (Op::TypeInt, [Arg::Word(32), _]) => Some(Lane::Int),
            (Op::TypeFloat, [Arg::Word(32)]) => Some(Lane::Float),
            _ => None,
        };
        if let Some(lane) = lane {
            return TypeInfo {
                shape: Some(Shape::scalar(lane)),
                scalars: 1,
                has_layout: false,
                depth: 0,
            };
        }
        let has_layout =
            self.is_decorated(node) || self.inputs(node).any(|it| self.has_layout(Ty(it)));
        let other = TypeInfo { has_layout, ..TypeInfo::default() };
        let is_block = [Decoration::Block, Decoration::BufferBlock]
            .iter()
            .any(|&kind| self.decoration(node, kind).is_some());
        let count = self.part_count(ty).filter(|&count| count <= MOST_SCALARS && !is_block);
        let (mut scalars, mut depth) = (0, 0);
        for at in 0..count.unwrap_or(0) {
            match self.part(ty, at).map(|part| self.slot(part.0).info) {
                Some(info) if info.scalars > 0 => {
                    scalars += u32::from(info.scalars);
                    depth = info.depth.saturating_add(1).max(depth);
                }
                _ => return other,
            }
        }
        if !(1..=MOST_SCALARS).contains(&scalars) {
            return other;
        }
        let is_vector = self.op(node) == Op::TypeVector && (2..=4).contains(&scalars);
        let component = self.part(ty, 0).and_then(|part| self.shape(part)).filter(|_| is_vector);
        let shape = component.map(|component| Shape { lanes: scalars as u8, ..component });
        TypeInfo { shape, scalars: scalars as u16, has_layout, depth }
    }

    /// The shape that `ty` is, if it is one.
    pub fn shape(&self, ty: Ty) -> Option<Shape> {
        self.slot(ty.0).info.shape
    }

    /// The shape of the value `node`.
    pub fn shape_of(&self, node: Node) -> Option<Shape> {
        self.shape(self.ty(node)?)
    }

    /// Whether values of `ty` can be copied, taken apart and merged by phis: it is made of
    /// [`Lane`]s, is of modest size, and is no interface block.
    pub fn is_data(&self, ty: Ty) -> bool {
        self.slot(ty.0).info.scalars > 0
    }

    /// Whether `ty` is data with no explicit layout, so that any variable may hold it.
    pub fn is_plain(&self, ty: Ty) -> bool {
        self.is_data(ty) && !self.has_layout(ty)
    }

    /// Whether `ty` is plain, and so small and shallow that a few of it make a plain type too.
    pub fn is_small(&self, ty: Ty) -> bool {
        let info = self.slot(ty.0).info;
        self.is_plain(ty) && info.scalars <= 32 && info.depth < 4
    }

    /// Whether `ty` or a part of it is decorated, as with offsets and strides.
    pub fn has_layout(&self, ty: Ty) -> bool {
        self.slot(ty.0).info.has_layout
    }

    /// Whether `ty` is `OpTypeVoid`.
    pub fn is_void(&self, ty: Ty) -> bool {
        self.op(ty.0) == Op::TypeVoid
    }

    /// Whether `ty` is a structure, whose parts only constants can index.
    pub fn is_struct(&self, ty: Ty) -> bool {
        self.op(ty.0) == Op::TypeStruct
    }

    /// The number of parts of a composite type, if it is fixed.
    pub fn part_count(&self, ty: Ty) -> Option<u32> {
        match self.op(ty.0) {
            Op::TypeVector | Op::TypeMatrix => self.word(ty.0, 1),
            Op::TypeArray => self.constant_word(self.arg(ty.0, 1)?),
            Op::TypeStruct => Some(self.args(ty.0).len() as u32),
            _ => None,
        }
    }

    /// The type of the part `at` of a composite type. Only a structure's bounds are checked.
    pub fn part(&self, ty: Ty, at: u32) -> Option<Ty> {
        match self.op(ty.0) {
            Op::TypeVector | Op::TypeMatrix | Op::TypeArray | Op::TypeRuntimeArray => {
                self.arg(ty.0, 0).map(Ty)
            }
            Op::TypeStruct => self.arg(ty.0, at as usize).map(Ty),
            _ => None,
        }
    }

    /// The storage class of the pointer `node`, and the type that it points to.
    pub fn pointee(&self, node: Node) -> Option<(StorageClass, Ty)> {
        self.pointed_to(self.ty(node)?)
    }

    /// The storage class of a pointer type, and the type that it points to.
    pub fn pointed_to(&self, ty: Ty) -> Option<(StorageClass, Ty)> {
        let ty = Some(ty.0).filter(|&ty| self.op(ty) == Op::TypePointer)?;
        Some((StorageClass::from_u32(self.word(ty, 0)?)?, Ty(self.arg(ty, 1)?)))
    }
}
