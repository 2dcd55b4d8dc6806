//! Types, constants and variables: found by what they say, and declared if they are missing.

use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

use super::{Arg, Args, Editor, Inst, Lane, Node, Presence, Shape, Ty};
use crate::args;
use crate::{Capability, Op, Operand, Scalar, StorageClass, Version};

/// A scalar or vector constant, by value.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "(Lane, Bits)", into = "(Lane, Bits)")]
pub struct Literal {
    lane: Lane,
    bits: Bits,
}

type Bits = SmallVec<[u32; 4]>;

impl Literal {
    /// The constant whose components have the bits that `component` gives.
    pub fn from_fn(shape: Shape, component: impl FnMut(u8) -> u32) -> Self {
        let bits = (0..shape.lanes).map(component);
        let bits = bits.map(|bits| if shape.lane == Lane::Bool { bits & 1 } else { bits });
        Self { lane: shape.lane, bits: bits.collect() }
    }

    /// Its type.
    pub fn shape(&self) -> Shape {
        Shape { lane: self.lane, lanes: self.bits.len() as u8 }
    }

    /// The bits of each component.
    pub fn bits(&self) -> &[u32] {
        &self.bits
    }
}

impl TryFrom<(Lane, Bits)> for Literal {
    type Error = &'static str;

    fn try_from((lane, bits): (Lane, Bits)) -> Result<Self, Self::Error> {
        match bits.len() {
            lanes @ 1..=4 => {
                Ok(Self::from_fn(Shape { lane, lanes: lanes as u8 }, |at| bits[usize::from(at)]))
            }
            _ => Err("a constant has from 1 to 4 components"),
        }
    }
}

impl From<Literal> for (Lane, Bits) {
    fn from(literal: Literal) -> Self {
        (literal.lane, literal.bits)
    }
}

impl Editor {
    pub(super) fn learn_declaration(&mut self, node: Node) {
        if self.op(node).is_type() {
            let info = self.type_info(Ty(node));
            self.slots[node.index()].info = info;
            if let Some(shape) = info.shape {
                self.shape_entry(shape).get_or_insert(Ty(node));
            }
        }
        if !self.is_decorated(node) {
            self.declared.entry(self.slot(node).inst.clone()).or_insert(node);
        }
    }

    fn shape_entry(&mut self, shape: Shape) -> &mut Option<Ty> {
        &mut self.shapes[shape.lane as usize][usize::from(shape.lanes) - 1]
    }

    /// The type or constant that says this, declared if there is none.
    pub fn declare(&mut self, op: Op, ty: Option<Ty>, args: &[Arg]) -> Node {
        if let Some(&node) = self.declared.get(&Inst { op, ty, args: Args::from_slice(args) }) {
            return node;
        }
        let node = self.add_global(op, ty, args);
        self.slots[node.index()].presence = Presence::OnDemand;
        self.learn_declaration(node);
        node
    }

    /// Declares `capability`, unless the module has it.
    pub fn require(&mut self, capability: Capability) {
        let is_declared =
            self.all(Op::Capability).any(|it| self.word(it, 0) == Some(capability as u32));
        if !is_declared && !self.capabilities.contains(&capability) {
            self.capabilities.push(capability);
        }
    }

    /// Adds an instruction after the types, constants and global variables.
    pub fn add_global(&mut self, op: Op, ty: Option<Ty>, args: &[Arg]) -> Node {
        self.insert(self.ends.globals, op, ty, args)
    }

    /// Moves an instruction to where [`Self::add_global`] would put it.
    pub fn make_global(&mut self, node: Node) {
        self.move_before(node, self.ends.globals);
    }

    /// The type that `op` and `args` declare.
    pub fn declare_type(&mut self, op: Op, args: &[Arg]) -> Ty {
        Ty(self.declare(op, None, args))
    }

    /// Another type with the same parts as the array or structure `ty`. Edits leave it alone.
    pub fn add_twin_type(&mut self, ty: Ty) -> Ty {
        let args = Args::from_slice(self.args(ty.0));
        Ty(self.add_global(self.op(ty.0), None, &args))
    }

    /// The type of `shape`.
    pub fn shape_type(&mut self, shape: Shape) -> Ty {
        if let Some(ty) = *self.shape_entry(shape) {
            return ty;
        }
        self.vector_type(shape.lane.into(), shape.lanes.into())
    }

    /// The type of `count` components of `scalar`, which is that itself if there is one. The
    /// capability that it needs is declared too.
    pub fn vector_type(&mut self, scalar: Scalar, count: u32) -> Ty {
        scalar.capability().inspect(|&capability| self.require(capability));
        let (op, words) = scalar.declaration();
        let component = self.declare_type(op, &words.into_iter().map(Arg::Word).collect::<Args>());
        if count == 1 {
            component
        } else {
            self.declare_type(Op::TypeVector, &args![component, count])
        }
    }

    /// The type of a pointer.
    pub fn pointer_type(&mut self, class: StorageClass, pointee: Ty) -> Ty {
        self.declare_type(Op::TypePointer, &args![class as u32, pointee])
    }

    /// The type of an array.
    pub fn array_type(&mut self, element: Ty, length: u32) -> Ty {
        let length = self.splat(Shape::UINT, length);
        self.declare_type(Op::TypeArray, &args![element, length])
    }

    /// The constant with `bits` in every component.
    pub fn splat(&mut self, shape: Shape, bits: u32) -> Node {
        self.constant(&Literal::from_fn(shape, |_| bits))
    }

    /// The constant `literal`.
    pub fn constant(&mut self, literal: &Literal) -> Node {
        let ty = Some(self.shape_type(literal.shape()));
        match (literal.lane, literal.bits()) {
            (lane, &[bits]) => {
                let (op, words) = Scalar::from(lane).constant(bits.into());
                self.declare(op, ty, &words.into_iter().map(Arg::Word).collect::<Args>())
            }
            (lane, bits) => {
                let part = |&bits| Arg::from(self.splat(Shape::scalar(lane), bits));
                let parts: Args = bits.iter().map(part).collect();
                self.declare(Op::ConstantComposite, ty, &parts)
            }
        }
    }

    /// The constant of the data type `ty` that is all zeros.
    pub fn zero(&mut self, ty: Ty) -> Node {
        match self.shape(ty) {
            Some(shape) => self.splat(shape, 0),
            None => self.declare(Op::ConstantNull, Some(ty), &[]),
        }
    }

    /// The bits of a scalar constant that specialisation cannot change.
    pub fn constant_word(&self, node: Node) -> Option<u32> {
        self.shape_of(node).filter(|shape| shape.is_scalar())?;
        match self.op(node) {
            Op::Constant => self.word(node, 0),
            Op::ConstantTrue => Some(1),
            Op::ConstantFalse | Op::ConstantNull => Some(0),
            _ => None,
        }
    }

    /// The value of a scalar or vector constant that specialisation cannot change.
    pub fn literal(&self, node: Node) -> Option<Literal> {
        let shape = self.shape_of(node)?;
        let bits: Bits = match self.op(node) {
            Op::ConstantNull => return Some(Literal::from_fn(shape, |_| 0)),
            Op::ConstantComposite => {
                self.inputs(node).map(|part| self.constant_word(part)).collect::<Option<_>>()?
            }
            _ => SmallVec::from_slice(&[self.constant_word(node)?]),
        };
        (bits.len() == usize::from(shape.lanes)).then_some(Literal { lane: shape.lane, bits })
    }

    /// The import of `GLSL.std.450`, declared if there is none.
    pub fn glsl(&mut self) -> Node {
        if let Some(import) = self.glsl {
            return import;
        }
        let name: Args = Operand::string("GLSL.std.450").map(|word| word.word().into()).collect();
        let first_mode = self.next(self.ends.extensions).unwrap_or(self.ends.annotations);
        let import = self.insert(first_mode, Op::ExtInstImport, None, &name);
        self.slots[import.index()].presence = Presence::OnDemand;
        *self.glsl.insert(import)
    }

    /// Whether `node` is an instruction of `GLSL.std.450`.
    pub fn is_glsl(&self, node: Node) -> bool {
        self.op(node) == Op::ExtInst && self.glsl.is_some() && self.arg(node, 0) == self.glsl
    }

    /// Whether the module imports another set than `GLSL.std.450`, such as debug information.
    pub fn has_foreign_sets(&self) -> bool {
        self.has_foreign_sets
    }

    /// Adds a global variable, and lists it wherever the version wants it listed.
    pub fn add_global_variable(&mut self, class: StorageClass, ty: Ty) -> Node {
        let pointer = self.pointer_type(class, ty);
        let variable = self.add_global(Op::Variable, Some(pointer), &args![class as u32]);
        self.list_in_interfaces(variable, class);
        variable
    }

    /// Takes a variable that is no longer global out of the entry points.
    pub fn unlist_from_interfaces(&mut self, variable: Node) {
        for entry in self.all(Op::EntryPoint).collect::<SmallVec<[_; 2]>>() {
            self.slots[entry.index()].inst.args.retain(|arg| *arg != variable.into());
            self.drop_use(entry, variable);
        }
    }

    /// Lists a global variable in the entry points that lack it, if the version wants that.
    pub fn list_in_interfaces(&mut self, variable: Node, class: StorageClass) {
        if self.version >= Version::V1_4 || class == StorageClass::Input {
            for entry in self.all(Op::EntryPoint).collect::<SmallVec<[_; 2]>>() {
                if self.users(variable).all(|user| user != entry) {
                    self.slots[entry.index()].inst.args.push(variable.into());
                    self.add_use(entry, variable);
                }
            }
        }
    }
}
