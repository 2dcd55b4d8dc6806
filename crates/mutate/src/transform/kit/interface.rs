//! The global variables of a reference, as far as new code may use them.

use rustc_hash::FxHashSet;
use smallvec::SmallVec;

use super::{Draft, Lane, Node, Op, Shape, StorageClass, Ty, args};
use isoshade_spirv::edit::Editor;
use isoshade_spirv::{BuiltIn, Capability, Decoration, ExecutionMode, ExecutionModel};

/// What a shader shares with its pipeline.
///
/// New code names only variables that the entry point uses already, since a scene need not supply
/// the others. With several entry points it names none.
#[derive(Debug, Default)]
pub struct Interface {
    /// The stage of the only entry point.
    pub stage: Option<ExecutionModel>,
    /// Its function.
    pub main: Option<Node>,
    /// The number of invocations in a workgroup, if the text fixes it.
    pub workgroup_size: Option<u32>,
    /// The built-in that numbers its invocations, and its shape, unless that cannot be used.
    pub position: Option<(BuiltIn, Shape)>,
    /// The reference's variable for that built-in.
    position_variable: Option<Node>,
    /// Whether invocations may take different paths for a while. Subgroup operations could tell.
    pub may_diverge: bool,
    /// In order.
    pub used: Vec<Node>,
    unshared: FxHashSet<Node>,
    exact: FxHashSet<Node>,
    /// Some scalars that are exact and that a compiler cannot know: a variable, and a path into it.
    pub opaque: Vec<(Node, SmallVec<[u32; 4]>)>,
}

impl Interface {
    pub fn of(editor: &Editor) -> Self {
        let may_diverge = !editor.all(Op::Capability).any(|it| {
            let name = format!("{:?}", editor.word(it, 0).and_then(Capability::from_u32));
            name.to_lowercase().contains("group")
        });
        let mut this = Self { may_diverge, ..Self::default() };
        let &[entry] = editor.ever_with(Op::EntryPoint) else { return this };
        this.stage = editor.word(entry, 0).and_then(ExecutionModel::from_u32).filter(|stage| {
            use ExecutionModel::{Fragment, GLCompute, Vertex};
            matches!(stage, Vertex | Fragment | GLCompute)
        });
        let Some(main) = editor.arg(entry, 1).filter(|_| this.stage.is_some()) else { return this };
        this.main = Some(main);
        this.workgroup_size = workgroup_size(editor);
        this.find_position(editor);
        let called = called_from(editor, main);
        for variable in editor.all(Op::Variable).filter(|&it| editor.block(it).is_none()) {
            let mut blocks = editor.users(variable).filter_map(|user| editor.reachable_block(user));
            if blocks.any(|block| called.contains(&editor.function(block))) {
                this.add(editor, variable);
            }
        }
        this
    }

    fn find_position(&mut self, editor: &Editor) {
        let (built_in, shape) = match self.stage {
            Some(ExecutionModel::Fragment) => {
                (BuiltIn::FragCoord, Shape { lane: Lane::Float, lanes: 4 })
            }
            Some(ExecutionModel::Vertex) => (BuiltIn::VertexIndex, Shape::INT),
            _ => (BuiltIn::LocalInvocationIndex, Shape::UINT),
        };
        let decoration = args![Decoration::BuiltIn as u32, built_in as u32];
        let mut decorations = editor.all(Op::Decorate).chain(editor.all(Op::MemberDecorate));
        let found = decorations.find(|&it| editor.args(it).ends_with(&decoration));
        self.position_variable = found.and_then(|it| editor.arg(it, 0));
        let is_fit = |variable| {
            editor.pointee(variable).is_some_and(|(_, ty)| {
                editor.shape(ty).is_some_and(|it| it.lanes == shape.lanes)
                    && !is_relaxed(editor, variable, ty)
            })
        };
        self.position = self.position_variable.is_none_or(is_fit).then_some((built_in, shape));
    }

    fn add(&mut self, editor: &Editor, variable: Node) {
        let Some((class, ty)) = editor.pointee(variable) else { return };
        let is_block = |ty: Ty| editor.decoration(ty.node(), Decoration::Block).is_some();
        let built_in = editor.decoration(variable, Decoration::BuiltIn);
        let built_in = built_in.and_then(|it| BuiltIn::from_u32(editor.word(it, 2)?));
        let is_exact = match class {
            StorageClass::Function | StorageClass::Private | StorageClass::Workgroup => false,
            StorageClass::StorageBuffer | StorageClass::Uniform | StorageClass::PushConstant
                if editor.is_struct(ty) =>
            {
                class != StorageClass::StorageBuffer && is_block(ty)
            }
            // Touching another member of a block of built-ins may need a capability.
            StorageClass::Input | StorageClass::Output if editor.is_data(ty) => {
                if built_in != Some(BuiltIn::HelperInvocation) {
                    self.unshared.insert(variable);
                }
                use BuiltIn::*;
                matches!(
                    built_in,
                    Some(
                        GlobalInvocationId | LocalInvocationId | LocalInvocationIndex | WorkgroupId
                    ) | Some(NumWorkgroups | VertexIndex | InstanceIndex)
                )
            }
            _ => return,
        };
        self.used.push(variable);
        if is_exact && !is_relaxed(editor, variable, ty) {
            self.unshared.insert(variable);
            self.exact.insert(variable);
            self.add_scalars(editor, variable, ty, &mut SmallVec::new());
        }
    }

    fn add_scalars(
        &mut self,
        editor: &Editor,
        variable: Node,
        ty: Ty,
        path: &mut SmallVec<[u32; 4]>,
    ) {
        if editor.shape(ty).is_some_and(|shape| shape.is_scalar() && shape.lane != Lane::Bool) {
            self.opaque.push((variable, path.clone()));
        }
        for at in 0..editor.part_count(ty).unwrap_or(0).min(4) {
            if let Some(part) = editor.part(ty, at).filter(|_| path.len() < 4) {
                path.push(at);
                self.add_scalars(editor, variable, part, path);
                path.pop();
            }
        }
    }

    /// Whether the entry point uses `variable`, and it holds numbers.
    pub fn is_used(&self, variable: Node) -> bool {
        self.used.binary_search(&variable).is_ok()
    }

    /// Whether no other invocation writes to `variable`.
    pub fn is_unshared(&self, variable: Node) -> bool {
        self.unshared.contains(&variable)
    }

    /// Whether `variable` is never written, and the scene alone decides what it holds.
    pub fn holds_exact(&self, variable: Node) -> bool {
        self.exact.contains(&variable)
    }
}

impl Draft {
    /// The variable for [`Interface::position`], declared if it is missing.
    pub(in crate::transform) fn position_variable(&mut self) -> Node {
        if let Some(variable) = self.facts.position {
            return variable;
        }
        let (built_in, shape) = self.facts.interface.position.expect("the precondition found it");
        let variable = self.facts.interface.position_variable.unwrap_or_else(|| {
            let ty = self.shape_type(shape);
            let variable = self.add_global_variable(StorageClass::Input, ty);
            self.decorate(variable, Decoration::BuiltIn, &[built_in as u32]);
            variable
        });
        self.list_in_interfaces(variable, StorageClass::Input);
        *self.facts.position.insert(variable)
    }
}

/// Whether `variable`, or a member of its type, may be read with less than full precision.
fn is_relaxed(editor: &Editor, variable: Node, ty: Ty) -> bool {
    let relaxed = Some(Decoration::RelaxedPrecision as u32);
    editor.decoration(variable, Decoration::RelaxedPrecision).is_some()
        || (editor.is_struct(ty)
            && editor.all(Op::MemberDecorate).any(|it| editor.word(it, 2) == relaxed))
}

/// `main` and the functions that it calls, directly or not.
fn called_from(editor: &Editor, main: Node) -> FxHashSet<Node> {
    let mut called = FxHashSet::from_iter([main]);
    let mut count = 0;
    while std::mem::replace(&mut count, called.len()) < called.len() {
        for call in editor.all(Op::FunctionCall) {
            if editor.reachable_block(call).is_some_and(|it| called.contains(&editor.function(it)))
            {
                called.extend(editor.arg(call, 0));
            }
        }
    }
    called
}

fn workgroup_size(editor: &Editor) -> Option<u32> {
    let is_size = |&it: &Node| editor.word(it, 1) == Some(ExecutionMode::LocalSize as u32);
    let mode = editor.all(Op::ExecutionMode).find(is_size)?;
    let built_in = args![Decoration::BuiltIn as u32, BuiltIn::WorkgroupSize as u32];
    // The built-in overrides the mode.
    let sizes = match editor.all(Op::Decorate).find(|&it| editor.args(it).ends_with(&built_in)) {
        Some(decoration) => editor.literal(editor.arg(decoration, 0)?)?.bits().try_into().ok()?,
        None => [editor.word(mode, 2)?, editor.word(mode, 3)?, editor.word(mode, 4)?],
    };
    sizes.into_iter().try_fold(1, u32::checked_mul).filter(|&size| size > 0)
}
