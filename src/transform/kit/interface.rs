//! The global variables of a reference, as far as new code may use them.

use rustc_hash::FxHashSet;
use smallvec::SmallVec;

use super::{Lane, Node, Op, StorageClass, Ty};
use crate::spirv::edit::Editor;
use crate::spirv::{BuiltIn, Decoration, ExecutionModel};

/// What a shader shares with its pipeline.
///
/// New code names only variables that the entry point uses already, since a scene need not supply
/// the others. With several entry points it names none.
#[derive(Debug, Default)]
pub struct Interface {
    /// The stage of the only entry point.
    pub stage: Option<ExecutionModel>,
    /// In order.
    pub used: Vec<Node>,
    unshared: FxHashSet<Node>,
    exact: FxHashSet<Node>,
    /// Some scalars that are exact and that a compiler cannot know: a variable, and a path into it.
    pub opaque: Vec<(Node, SmallVec<[u32; 4]>)>,
}

impl Interface {
    pub fn of(editor: &Editor) -> Self {
        let mut this = Self::default();
        let &[entry] = editor.ever_with(Op::EntryPoint) else { return this };
        this.stage = editor.word(entry, 0).and_then(ExecutionModel::from_u32).filter(|stage| {
            use ExecutionModel::{Fragment, GLCompute, Vertex};
            matches!(stage, Vertex | Fragment | GLCompute)
        });
        let Some(main) = editor.arg(entry, 1).filter(|_| this.stage.is_some()) else { return this };
        let called = called_from(editor, main);
        for variable in editor.all(Op::Variable).filter(|&it| editor.block(it).is_none()) {
            let mut blocks = editor.users(variable).filter_map(|user| editor.reachable_block(user));
            if blocks.any(|block| called.contains(&editor.function(block))) {
                this.add(editor, variable);
            }
        }
        this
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
