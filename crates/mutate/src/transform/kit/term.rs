//! Writing straight-line code as expressions.
//!
//! `(x & y) | (x & !y)` emits four instructions. An operator picks its opcode by the type of its
//! left side, and a plain number on the right is a constant of that type.

use std::cell::RefCell;
use std::ops;

use super::{Arg, Args, Draft, Glsl, Lane, Node, Op, Shape, StorageClass, Ty, args};

/// Adds instructions at one place.
pub struct Builder<'b> {
    draft: RefCell<&'b mut Draft>,
    before: Node,
}

/// A value, and the builder that adds whatever is computed from it.
#[derive(Clone, Copy)]
pub struct Term<'b> {
    pub builder: &'b Builder<'b>,
    pub node: Node,
}

impl Draft {
    /// Adds what `code` builds before `before`, and returns its result.
    pub(in crate::transform) fn build(
        &mut self,
        before: Node,
        code: impl for<'b> FnOnce(&'b Builder<'b>) -> Term<'b>,
    ) -> Node {
        code(&Builder { draft: RefCell::new(self), before }).node
    }

    /// Replaces `node` by what `code` builds. The last new instruction takes its id and handle.
    pub(in crate::transform) fn replace_by(
        &mut self,
        node: Node,
        code: impl for<'b> FnOnce(&'b Builder<'b>) -> Term<'b>,
    ) {
        let count = self.node_count();
        let result = self.build(node, code);
        if result.index() >= count && self.previous(node) == Some(result) {
            let (op, args) = (self.op(result), Args::from_slice(self.args(result)));
            self.rewrite(node, op, &args);
            self.remove(result);
        } else {
            self.rewrite(node, Op::CopyObject, &args![result]);
        }
    }
}

impl<'b> Builder<'b> {
    /// Reaches the draft. `edit` must not use this builder.
    pub fn with<T>(&self, edit: impl FnOnce(&mut Draft) -> T) -> T {
        edit(&mut self.draft.borrow_mut())
    }

    pub fn term(&'b self, node: Node) -> Term<'b> {
        Term { builder: self, node }
    }

    /// Any instruction with a result.
    pub fn emit(&'b self, op: Op, ty: Ty, args: &[Arg]) -> Term<'b> {
        self.term(self.with(|draft| draft.insert(self.before, op, Some(ty), args)))
    }

    /// Any instruction whose result is a scalar or a vector.
    pub fn op(&'b self, op: Op, shape: Shape, args: &[Arg]) -> Term<'b> {
        self.emit(op, self.with(|draft| draft.shape_type(shape)), args)
    }

    /// An instruction with no result.
    pub fn statement(&self, op: Op, args: &[Arg]) {
        self.with(|draft| draft.insert(self.before, op, None, args));
    }

    /// The constant of a data type that is all zeros.
    pub fn zero(&'b self, ty: Ty) -> Term<'b> {
        self.term(self.with(|draft| draft.zero(ty)))
    }

    /// A composite of type `ty`. `part` gets the index and the type of each part.
    pub fn construct(&'b self, ty: Ty, part: impl Fn(u32, Ty) -> Term<'b>) -> Term<'b> {
        let count = self.with(|draft| draft.part_count(ty)).unwrap_or(0);
        let parts =
            (0..count).filter_map(|at| Some(part(at, self.with(|draft| draft.part(ty, at))?)));
        self.emit(Op::CompositeConstruct, ty, &parts.map(Arg::from).collect::<Args>())
    }

    /// A new variable of class `Function` or `Private`.
    pub fn variable(&'b self, class: StorageClass, ty: Ty) -> Term<'b> {
        self.term(self.with(|draft| match draft.block(self.before) {
            Some(block) if class == StorageClass::Function => draft.add_local_variable(block, ty),
            _ => draft.add_global_variable(class, ty),
        }))
    }

    /// The constant with `bits` in every component.
    pub fn splat(&'b self, shape: Shape, bits: u32) -> Term<'b> {
        self.term(self.with(|draft| draft.splat(shape, bits)))
    }
}

/// A term, or the bits of a constant.
pub trait Operand<'b>: Copy {
    /// As a term; a constant takes the shape of `like`.
    fn beside(self, like: Term<'b>) -> Term<'b>;
}

impl<'b> Operand<'b> for Term<'b> {
    fn beside(self, _: Term<'b>) -> Self {
        self
    }
}

impl<'b> Operand<'b> for u32 {
    fn beside(self, like: Term<'b>) -> Term<'b> {
        like.constant(self)
    }
}

impl From<Term<'_>> for Arg {
    fn from(term: Term) -> Self {
        term.node.into()
    }
}

impl<'b> Term<'b> {
    /// The type. The precondition has seen to it that there is one.
    pub fn ty(self) -> Ty {
        self.builder
            .with(|draft| draft.ty(self.node).unwrap_or_else(|| draft.shape_type(Shape::UINT)))
    }

    /// The shape. The precondition has seen to it that there is one.
    pub fn shape(self) -> Shape {
        self.builder.with(|draft| draft.shape_of(self.node)).unwrap_or(Shape::UINT)
    }

    /// The constant of this shape with `bits` in every component.
    pub fn constant(self, bits: u32) -> Self {
        self.builder.splat(self.shape(), bits)
    }

    /// `op self`, of the same type.
    pub fn unary(self, op: Op) -> Self {
        self.builder.emit(op, self.ty(), &args![self])
    }

    /// `self op right`, of the type of `self`.
    pub fn binary(self, op: Op, right: impl Operand<'b>) -> Self {
        self.builder.emit(op, self.ty(), &args![self, right.beside(self)])
    }

    /// `self op right`, with a boolean for each component.
    pub fn compare(self, op: Op, right: impl Operand<'b>) -> Self {
        self.builder.op(op, self.shape().of(Lane::Bool), &args![self, right.beside(self)])
    }

    /// `op(self, rest..)` of `GLSL.std.450`, of the type of `self`.
    pub fn glsl(self, op: Glsl, rest: &[Self]) -> Self {
        let head = args![self.builder.with(|draft| draft.glsl()), op as u32, self];
        let args: Args = head.into_iter().chain(rest.iter().map(|&term| term.into())).collect();
        self.builder.emit(Op::ExtInst, self.ty(), &args)
    }

    /// `self ? then : otherwise`, for scalars and vectors.
    pub fn select(self, then: Self, otherwise: impl Operand<'b>) -> Self {
        let condition = self.broadcast(then.shape().lanes);
        self.builder.emit(Op::Select, then.ty(), &args![condition, then, otherwise.beside(then)])
    }

    /// The same bits as another type of number.
    pub fn bitcast(self, lane: Lane) -> Self {
        match self.shape() {
            shape if shape.lane == lane => self,
            shape => self.builder.op(Op::Bitcast, shape.of(lane), &args![self]),
        }
    }

    /// The number of parts; a scalar has one.
    pub fn part_count(self) -> u32 {
        let ty = self.ty();
        self.builder.with(|draft| draft.part_count(ty)).unwrap_or(1)
    }

    /// Stores `value` where this points.
    pub fn store(self, value: Self) {
        self.builder.statement(Op::Store, &args![self, value]);
    }

    /// One part of a composite; a scalar is its own.
    pub fn part(self, at: u32) -> Self {
        let ty = self.ty();
        match self.builder.with(|draft| draft.part(ty, at)) {
            Some(part) => self.builder.emit(Op::CompositeExtract, part, &args![self, at]),
            None => self,
        }
    }

    /// A scalar in each of `lanes` components. A vector stays as it is.
    pub fn broadcast(self, lanes: u8) -> Self {
        let shape = self.shape();
        if lanes == 1 || !shape.is_scalar() {
            return self;
        }
        let parts = [self.into(); 4];
        self.builder.op(Op::CompositeConstruct, Shape { lanes, ..shape }, &parts[..lanes.into()])
    }

    /// Some value of `shape` that depends on this one, and is exact if this one is.
    pub fn fit(self, shape: Shape) -> Self {
        let own = self.shape();
        let source = if own.lanes == shape.lanes { self } else { self.part(0) };
        let converted = match (own.lane, shape.lane) {
            (from, to) if from == to => source,
            (Lane::Bool, to) => {
                let bits = if to == Lane::Float { 1f32.to_bits() } else { 1 };
                source.select(self.builder.splat(source.shape().of(to), bits), 0)
            }
            (_, Lane::Bool) => (source.bitcast(Lane::Uint) & 1).compare(Op::INotEqual, 0),
            (_, Lane::Float) => {
                let small = source.bitcast(Lane::Uint) & 0xff;
                self.builder.op(Op::ConvertUToF, small.shape().of(Lane::Float), &args![small])
            }
            (_, to) => source.bitcast(to),
        };
        converted.broadcast(shape.lanes)
    }

    /// A pointer to a part of what this points to, whose type is `part`.
    pub fn chain(self, part: Ty, indices: &[Self]) -> Self {
        let ty = self.builder.with(|draft| {
            let class = draft.pointee(self.node).map_or(StorageClass::Function, |it| it.0);
            draft.pointer_type(class, part)
        });
        let args: Args = [self].iter().chain(indices).map(|&term| term.into()).collect();
        self.builder.emit(Op::AccessChain, ty, &args)
    }

    /// What this points to.
    pub fn load(self) -> Self {
        let pointee = self.builder.with(|draft| draft.pointee(self.node));
        self.builder.emit(Op::Load, pointee.map_or(self.ty(), |it| it.1), &args![self])
    }
}

macro_rules! operators {
    ($($name:ident $method:ident: $integer:ident $($lane:ident $other:ident)?;)*) => {$(
        impl<'b, R: Operand<'b>> ops::$name<R> for Term<'b> {
            type Output = Self;

            fn $method(self, right: R) -> Self {
                $(if self.shape().lane == Lane::$lane {
                    return self.binary(Op::$other, right);
                })?
                self.binary(Op::$integer, right)
            }
        }
    )*};
}

operators! {
    Add add: IAdd Float FAdd;
    Sub sub: ISub Float FSub;
    Mul mul: IMul Float FMul;
    BitAnd bitand: BitwiseAnd Bool LogicalAnd;
    BitOr bitor: BitwiseOr Bool LogicalOr;
    BitXor bitxor: BitwiseXor Bool LogicalNotEqual;
    Shl shl: ShiftLeftLogical;
    Shr shr: ShiftRightLogical;
}

impl ops::Not for Term<'_> {
    type Output = Self;

    fn not(self) -> Self {
        self.unary(if self.shape().lane == Lane::Bool { Op::LogicalNot } else { Op::Not })
    }
}

impl ops::Neg for Term<'_> {
    type Output = Self;

    fn neg(self) -> Self {
        match self.shape().lane {
            Lane::Float => self.unary(Op::FNegate),
            Lane::Uint => self.constant(0) - self,
            _ => self.unary(Op::SNegate),
        }
    }
}
