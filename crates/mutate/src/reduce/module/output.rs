//! Storing a value straight to a new output, in the place of all that the shader wrote.
//!
//! A wrong value most often reaches an output through code that has nothing to do with the fault,
//! and that no other cut can take away without hiding the value.

use super::tree::Tree;
use super::{Subject, isolate};
use crate::reduce::operations::is_plumbing;
use isoshade_spirv::{
    BuiltIn, Decoration, Definitions, ExecutionMode, ExecutionModel, Id, Instruction, Module, Op,
    Operand, Scalar, Section, StorageClass,
};

/// Where the value goes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Outlet {
    /// The colour at location 0 of a fragment shader.
    Colour,
    /// A storage buffer at this binding of set 0. The shader becomes a compute shader of one
    /// invocation.
    Buffer(u32),
}

/// A module with one output, and the components of that.
#[derive(Debug)]
pub struct Exposed {
    pub module: Module,
    pub scalar: Scalar,
    pub count: u32,
}

/// What is stored, and what becomes of the rest of the code.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Site {
    /// Which way the selection with this header goes. See [`isolate::selection`].
    Selection(Id),
    /// A value, of a computation that is [isolated](isolate::value) to this depth.
    Isolated(Id, usize),
    /// The first that a value has, after which the shader returns.
    First(Id),
    /// The last that a value has.
    Last(Id),
}

/// Cuts for each scalar or vector of 32-bit components. The earlier it is, the less is left.
pub fn expose(subject: &Subject, outlet: Outlet) -> isoshade_reducer::Cuts<'_, Exposed> {
    let known = subject.definitions();
    let mut code: Vec<_> = subject.tree.code().collect();
    code.retain(|inst| {
        !is_plumbing(inst, &known) || matches!(inst.op, Op::Phi | Op::Load | Op::CompositeExtract)
    });
    code.retain(|it| it.ty.and_then(|ty| known.components(ty)).is_some_and(|it| it.0.bits() == 32));
    code.sort_by_key(|inst| inst.op != Op::Phi && is_plumbing(inst, &known));
    let values = || code.iter().filter_map(|inst| inst.id);
    let headers =
        subject.tree.blocks().filter(|it| it.merge.is_some() && it.continue_block().is_none());
    let sites = (values().map(|id| Site::Isolated(id, 2)))
        .chain(headers.map(|block| Site::Selection(block.label)))
        .chain(values().map(|id| Site::Isolated(id, usize::MAX)))
        .chain(values().map(Site::First))
        .chain(values().map(Site::Last));
    isoshade_reducer::Cuts::singly(sites.collect(), move |&site| {
        let mut components = None;
        let module = subject.edited(&known, Some(&subject.unneeded), |tree| {
            let value = match site {
                Site::Selection(header) => isolate::selection(tree, &known, header)?,
                Site::Isolated(id, depth) => isolate::value(tree, subject, &known, id, depth)?,
                Site::First(id) | Site::Last(id) => id,
            };
            let ty = known.type_of(value).unwrap_or_else(|| tree.head.vector_type(Scalar::U32, 1));
            let (scalar, count) =
                *components.insert(known.components(ty).unwrap_or((Scalar::U32, 1)));
            silence(tree, &known, outlet)?;
            let mut code = Vec::new();
            let (number, ty) = match scalar {
                Scalar::Bool => as_number(tree, &mut code, value, count),
                _ => (value, ty),
            };
            let pointer = add_output(&mut tree.head, &mut code, ty, outlet);
            code.push(Instruction::new(Op::Store, [pointer.into(), number.into()]));
            let is_it = |inst: &Instruction| inst.id == Some(value);
            let block = tree.blocks_mut().find(|block| block.body.iter().any(is_it))?;
            let at = block.body.iter().rposition(|inst| is_it(inst) || inst.op == Op::Phi)? + 1;
            if let Site::First(_) = site {
                block.body.truncate(at);
                block.end_with(Instruction::new(Op::Return, []));
            }
            block.body.splice(at..at, code);
            Some(())
        })?;
        components.map(|(scalar, count)| Exposed { module, scalar, count })
    })
}

/// Removes all that writes an output, and fits the stage to `outlet`.
fn silence(tree: &mut Tree, known: &Definitions, outlet: Outlet) -> Option<()> {
    let entry = tree.head.entry_points().next()?;
    let is_restaged = outlet != Outlet::Colour && entry.model != ExecutionModel::GLCompute;
    let class = |pointer: Option<Id>| Some(known.pointee(pointer?)?.0);
    tree.retain(|inst| match inst.op {
        Op::Variable => match class(inst.id) {
            Some(StorageClass::Input) => !is_restaged,
            class => class != Some(StorageClass::Output),
        },
        Op::ImageWrite => false,
        Op::Decorate => {
            inst.operands[1..]
                != [Decoration::BuiltIn as u32, BuiltIn::WorkgroupSize as u32].map(Operand::Word)
        }
        Op::ExecutionMode | Op::ExecutionModeId => outlet == Outlet::Colour,
        Op::Store | Op::CopyMemory | Op::AtomicStore => !matches!(
            class(inst.id_at(0)),
            Some(StorageClass::Uniform | StorageClass::StorageBuffer)
        ),
        _ => true,
    });
    if outlet != Outlet::Colour {
        let mode = [ExecutionMode::LocalSize as u32, 1, 1, 1].map(Operand::Word);
        let mode = [entry.function.into()].into_iter().chain(mode);
        tree.head.append(Section::Modes, Instruction::new(Op::ExecutionMode, mode));
        entry_point(tree)?.operands[0] = Operand::Word(ExecutionModel::GLCompute as u32);
    }
    Some(())
}

fn entry_point(tree: &mut Tree) -> Option<&mut Instruction> {
    tree.head.instructions.iter_mut().find(|inst| inst.op == Op::EntryPoint)
}

/// Selects 1 or 0 by each of `count` booleans, and gives the result with its type.
fn as_number(tree: &mut Tree, code: &mut Vec<Instruction>, value: Id, count: u32) -> (Id, Id) {
    let ty = tree.head.vector_type(Scalar::U32, count);
    let arms = [1, 0].map(|bits| tree.head.splat(Scalar::U32, count, bits));
    let id = tree.head.fresh_id();
    code.push(Instruction::value(Op::Select, ty, id, [value, arms[0], arms[1]].map(Operand::Id)));
    (id, ty)
}

/// Declares an output of the type `ty`, and gives a pointer to it.
fn add_output(head: &mut Module, code: &mut Vec<Instruction>, ty: Id, outlet: Outlet) -> Id {
    let Outlet::Buffer(binding) = outlet else {
        let colour = head.global_variable(StorageClass::Output, ty, None);
        head.decorate(colour, Decoration::Location, &[0]);
        return colour;
    };
    let (class, kind) = head.version.storage_buffer();
    let block = head.block_type(kind, ty);
    let buffer = head.global_variable(class, block, None);
    head.bind(buffer, 0, binding);
    let (ty, id) = (head.pointer_type(class, ty), head.fresh_id());
    code.push(Instruction::value(Op::AccessChain, ty, id, [buffer, head.uint(0)].map(Operand::Id)));
    id
}
