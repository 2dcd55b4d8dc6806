//! A program that has been checked: its names resolved, its expressions typed, its constants evaluated.

use std::collections::BTreeSet;
use std::sync::Arc;

use isoshade_spirv::BuiltIn;
use rustc_hash::FxHashMap;

use crate::operation::{Builtin, TextureCall};
use crate::syntax::{Binary, Handle, Name, Unary};
use crate::types::{TextureClass, Type, View};
use crate::{Error, Feature, Value};

/// A valid program.
#[derive(Clone, Debug, Default)]
pub struct Program {
    pub entry_points: Vec<EntryPoint>,
    pub overrides: Vec<Override>,
    /// What it uses that a compiler may lack.
    pub features: BTreeSet<Feature>,
    /// The first error of an expression of overrides. It counts for the entry points that use that.
    pub override_error: Option<Arc<Error>>,
    /// What is known of each expression, variable, parameter and member.
    pub facts: FxHashMap<Handle, Fact>,
    /// The declaration that each identifier stands for, unless that is predeclared.
    pub declarations: FxHashMap<Handle, Handle>,
    /// Whether it has a barrier, a derivative or a subgroup's operation.
    pub(crate) has_collectives: bool,
    /// Whether it has a barrier for storage buffers or textures.
    pub(crate) orders_resources: bool,
    /// Whether `discard` is lowered as the end of the invocation.
    pub(crate) discard_ends: bool,
    pub(crate) globals: Vec<Global>,
    /// Each comes after those that it calls.
    pub(crate) functions: Vec<Function>,
}

impl Program {
    /// Whether it declares a `texture_external`.
    pub fn has_external_texture(&self) -> bool {
        let mut types = self.globals.iter().map(|it| &it.view.store);
        types.any(|ty| matches!(ty, Type::Texture(it) if it.class == TextureClass::External))
    }

    /// Has `discard` end the invocation, unless a helper is needed. More compilers of SPIR-V take that than
    /// a demotion. The outputs stay, and what no longer runs can no longer go wrong.
    pub fn end_at_discard(&mut self) {
        self.discard_ends = !self.has_collectives;
    }

    /// The group and the binding of each resource that `entry` uses, in the order of their declarations.
    pub fn resources(&self, entry: &EntryPoint) -> impl Iterator<Item = (u32, u32)> {
        self.functions[entry.function].globals.iter().filter_map(|&it| self.globals[it].binding)
    }

    /// The group and the binding of each buffer that `entry` uses, and the fewest bytes that it may have.
    pub fn buffers(&self, entry: &EntryPoint) -> impl Iterator<Item = ((u32, u32), u64)> {
        let globals = self.functions[entry.function].globals.iter().map(|&it| &self.globals[it]);
        globals
            .filter_map(|it| Some((it.binding?, it.view.store.traits().size)))
            .filter(|it| it.1 > 0)
    }
}

/// What is known of a node.
#[derive(Clone, Debug)]
pub struct Fact {
    /// Its type where it is used, after any load and automatic conversion.
    pub ty: Type,
    /// Its own type.
    pub own_type: Type,
    pub phase: Phase,
    /// Its value, in the type `ty`, if that is known exactly before the shader runs.
    pub value: Option<Value>,
    /// Whether it stands where no run-time expression may.
    pub must_be_early: bool,
    /// Whether evaluating it may write memory, or needs other invocations.
    pub has_effects: bool,
}

/// When an expression is evaluated.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Phase {
    /// When the module is made.
    Constant,
    /// When the pipeline is.
    Override,
    /// When the shader runs.
    Run,
}

/// A pipeline stage.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stage {
    Vertex,
    Fragment,
    Compute,
}

/// An entry point.
#[derive(Clone, Debug)]
pub struct EntryPoint {
    pub name: Name,
    pub stage: Stage,
    pub(crate) function: usize,
    pub(crate) workgroup_size: Vec<Term>,
}

/// An `override`.
#[derive(Clone, Debug)]
pub struct Override {
    pub name: Name,
    /// Its `@id`.
    pub id: Option<u16>,
    /// The value that a pipeline must be given, unless it has its own.
    pub given: Option<f64>,
}

/// A variable at module scope.
#[derive(Clone, Debug)]
pub struct Global {
    pub name: Name,
    pub view: Arc<View>,
    /// Its group and its binding.
    pub binding: Option<(u32, u32)>,
    pub initial: Option<Term>,
}

/// A function. Its parameters are its first locals.
#[derive(Clone, Debug)]
pub struct Function {
    pub handle: Handle,
    pub name: Name,
    pub parameters: Vec<Slot>,
    pub result: Slot,
    pub locals: usize,
    pub body: Vec<Step>,
    /// The globals that it or its callees mention.
    pub globals: BTreeSet<usize>,
}

/// A parameter or a result.
#[derive(Clone, Debug)]
pub struct Slot {
    pub name: Name,
    pub ty: Type,
    pub port: Option<Port>,
}

/// An input or an output of an entry point.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Port {
    BuiltIn { value: BuiltInValue, is_invariant: bool },
    Location { location: u32, interpolation: Option<Interpolation>, blend_source: Option<u32> },
}

/// A built-in input or output.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BuiltInValue {
    /// One that SPIR-V has too. `position` is `Position` in each stage.
    Plain(BuiltIn),
    GlobalInvocationIndex,
    WorkgroupIndex,
}

/// How a value is interpolated, and where it is sampled.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Interpolation {
    pub is_flat: bool,
    pub is_linear: bool,
    pub is_at_centroid: bool,
    pub is_per_sample: bool,
}

/// A statement, with `for`, `while` and compound assignment spelt out.
#[derive(Clone, Debug)]
pub enum Step {
    /// Names a value, a pointer or a reference.
    Let(usize, Term),
    Var(usize, Type, Option<Term>),
    Store {
        place: Term,
        value: Term,
    },
    Evaluate(Term),
    If {
        condition: Term,
        arms: [Vec<Step>; 2],
    },
    /// Each case has its values, of which `None` is the default.
    Switch {
        selector: Term,
        cases: Vec<(Vec<Option<i128>>, Vec<Step>)>,
    },
    Loop {
        body: Vec<Step>,
        continuing: Vec<Step>,
        break_if: Option<Term>,
    },
    Break,
    Continue,
    Discard,
    Return(Option<Term>),
}

/// A typed expression.
#[derive(Clone, Debug)]
pub struct Term {
    pub ty: Type,
    pub phase: Phase,
    /// What it comes to, if it is evaluated before the shader runs. Unless the term
    /// [is exact](Self::is_exact), a compiler may come to a value near that.
    pub value: Option<Value>,
    /// Why it, or an operand, has no value though it should.
    pub error: Option<Arc<Error>>,
    pub(crate) handle: Handle,
    pub(crate) operation: Operation,
    pub(crate) operands: Vec<Term>,
    /// The number of levels of terms in it.
    pub(crate) height: u32,
    pub(crate) has_effects: bool,
    /// The operation that an exact value has come from, if any language's comes to the same.
    pub(crate) folded: Option<Arc<Term>>,
}

/// What a term does with its operands.
#[derive(Clone, Debug)]
pub enum Operation {
    /// It has an exact value, and no operands.
    Constant,
    /// It is a `const` or an `override` whose value is not exact.
    Named(Arc<Term>),
    Local(usize),
    Global(usize),
    Load,
    Unary(Unary),
    Binary(Binary),
    Index,
    Member(u32),
    Swizzle(Vec<u32>),
    Construct,
    Convert,
    Bitcast,
    /// A pointer to a `buffer`, at an offset and with a size, as a pointer to another type or to less of it.
    View,
    BufferLength,
    /// If the call `must_be_uniform`, it is an error where that cannot be proved.
    Builtin {
        function: Builtin,
        must_be_uniform: bool,
    },
    Texture {
        call: Box<TextureCall>,
        must_be_uniform: bool,
    },
    Call(usize),
}

impl Term {
    /// Some value of the type `ty` that only a run tells.
    pub fn run_time(ty: Type) -> Self {
        Self::new(Handle::Original(0), ty, Operation::Local(0), Vec::new())
    }

    /// An exact constant.
    pub fn constant(ty: Type, value: Value) -> Self {
        Self::exact(Handle::Original(0), ty, Phase::Constant, value)
    }

    /// Whether every compiler must come to its [`Self::value`].
    pub fn is_exact(&self) -> bool {
        matches!(self.operation, Operation::Constant)
    }

    pub(crate) fn exact(handle: Handle, ty: Type, phase: Phase, value: Value) -> Self {
        Self { phase, value: Some(value), ..Self::new(handle, ty, Operation::Constant, Vec::new()) }
    }

    /// A term that is evaluated when the shader runs.
    pub(crate) fn new(handle: Handle, ty: Type, operation: Operation, operands: Vec<Self>) -> Self {
        let errors = operands.iter().filter_map(|it| it.error.as_ref());
        let error = errors.min_by_key(|it| it.kind != crate::ErrorKind::Constant).cloned();
        let height = 1 + operands.iter().map(|it| it.height).max().unwrap_or(0);
        let has_effects = operands.iter().any(|it| it.has_effects);
        Self {
            ty,
            phase: Phase::Run,
            value: None,
            error,
            handle,
            operation,
            operands,
            height,
            has_effects,
            folded: None,
        }
    }
}
