//! What a value of a module may be made from, whatever the order of its instructions.

use std::collections::{BTreeSet, VecDeque};

use rustc_hash::{FxHashMap, FxHashSet};
use spirv::ImageOperands;

use isoshade_scene::reflect::Member;
use isoshade_spirv::{
    Definitions, Id, Instruction, Module, Op, Opcode, Scalar, StorageClass, Type,
};

/// The flow of data in one module.
pub struct Flow<'m> {
    module: &'m Module,
    defs: &'m Definitions<'m>,
    /// What reaches a variable, a parameter or a function's result, beside its own operands.
    received: FxHashMap<Id, Vec<Id>>,
}

/// The inputs and the constants that some values are made from, the nearest first.
#[derive(Default)]
pub struct Sources {
    /// Indices of members.
    pub members: Vec<usize>,
    pub integers: Vec<f64>,
    pub floats: Vec<f64>,
}

impl<'m> Flow<'m> {
    pub fn of(module: &'m Module, defs: &'m Definitions<'m>) -> Self {
        let mut this = Self { module, defs, received: FxHashMap::default() };
        let parameters = FxHashMap::from_iter(
            module
                .functions()
                .map(|it| (it.id, Vec::from_iter(it.parameters().filter_map(|it| it.id)))),
        );
        let mut edges = Vec::new();
        for function in module.functions() {
            for inst in function.instructions {
                let Some(first) = inst.id_at(0) else { continue };
                match inst.op {
                    Op::Store | Op::CopyMemory => {
                        edges.extend(inst.id_at(1).map(|it| (this.root(first), it)))
                    }
                    Op::ReturnValue => edges.push((function.id, first)),
                    Op::FunctionCall => {
                        let pairs = parameters
                            .get(&first)
                            .into_iter()
                            .flatten()
                            .zip(inst.operand_ids().skip(1));
                        for (&parameter, argument) in pairs {
                            edges.push((parameter, argument));
                            edges.extend(
                                defs.pointee(argument).map(|_| (this.root(argument), parameter)),
                            );
                        }
                    }
                    _ => {}
                }
            }
        }
        edges.into_iter().for_each(|(to, from)| this.received.entry(to).or_default().push(from));
        this
    }

    /// The variable or the parameter that a pointer or an image comes from.
    pub fn root(&self, id: Id) -> Id {
        let inner = |&id: &Id| {
            let inst = self.defs.get(id)?;
            let is_view =
                matches!(inst.op, Op::Load | Op::CopyObject | Op::Image | Op::SampledImage);
            inst.id_at(0).filter(|_| is_view || is_chain(inst))
        };
        std::iter::successors(Some(id), inner)
            .take(self.module.instructions.len())
            .last()
            .unwrap_or(id)
    }

    /// What decides each branch that runs, and never goes to one of its blocks that is not `covered`.
    pub fn guards(
        &self,
        dead: &BTreeSet<Id>,
        covered: &BTreeSet<Id>,
        members: &[Member],
    ) -> Vec<Sources> {
        let is_wanted = |label: Id| dead.contains(&label) && !covered.contains(&label);
        let blocks = self.module.functions().flat_map(|it| it.blocks());
        let branches = blocks
            .filter(|it| !dead.contains(&it.label))
            .filter_map(|it| it.instructions.last())
            .filter(|it| matches!(it.op, Op::BranchConditional | Op::Switch))
            .filter(|it| it.operand_ids().any(is_wanted));
        let guard = |branch: &Instruction| {
            let mut sources = self.sources(branch.id_at(0), members);
            let case = |at: usize| {
                branch.id_at(at + 1).filter(|&it| is_wanted(it))?;
                branch.word_at(at).map(|it| f64::from(it.cast_signed()))
            };
            sources.integers.splice(..0, (2..branch.operands.len()).filter_map(case));
            sources
        };
        branches.map(guard).collect()
    }

    /// Whether the module names a level of detail other than the first, and leaves none to the driver.
    pub fn names_levels(&self) -> bool {
        let is_named = |inst: &Instruction| {
            let mask = match inst.op {
                Op::ImageFetch | Op::ImageSampleExplicitLod => 2,
                Op::ImageSampleDrefExplicitLod => 3,
                op => return (!op.has_implicit_level()).then_some(op == Op::ImageQueryLevels),
            };
            let operands = ImageOperands::from_bits_retain(inst.word_at(mask).unwrap_or(0));
            let level = inst.id_at(mask + 1).filter(|_| operands.contains(ImageOperands::LOD));
            (!operands.contains(ImageOperands::GRAD))
                .then(|| level.is_some_and(|it| self.defs.constant(it) != Some(0)))
        };
        self.module.instructions.iter().try_fold(false, |any, it| Some(is_named(it)? || any))
            == Some(true)
    }

    /// The values that are stored where the scene shows them.
    pub fn outputs(&self) -> Vec<Id> {
        use StorageClass::{Output, PhysicalStorageBuffer, StorageBuffer, Uniform};
        let is_shown = |it: &&Instruction| {
            matches!(
                it.id_at(0).and_then(|it| self.defs.pointee(it)),
                Some((Output | StorageBuffer | PhysicalStorageBuffer | Uniform, _))
            )
        };
        let stored = self.module.all(Op::Store).filter(is_shown).filter_map(|it| it.id_at(1));
        stored.chain(self.module.all(Op::ImageWrite).filter_map(|it| it.id_at(2))).collect()
    }

    /// What `values` are made from, of `members` and of the module's constants.
    pub fn sources(&self, values: impl IntoIterator<Item = Id>, members: &[Member]) -> Sources {
        let (mut pending, mut seen, mut found) =
            (VecDeque::from_iter(values), FxHashSet::default(), Sources::default());
        while let Some(id) = pending.pop_front() {
            let Some(inst) = self.defs.get(id).filter(|_| seen.insert(id)) else { continue };
            if let Some((scalar, value)) = self.number(inst) {
                push_new(
                    if matches!(scalar, Scalar::Float(_)) {
                        &mut found.floats
                    } else {
                        &mut found.integers
                    },
                    value,
                );
                continue;
            }
            let (root, is_pointer) = (self.root(id), self.defs.pointee(id).is_some());
            let mut own = (0..members.len()).filter(|&at| members[at].variable == root).peekable();
            if is_pointer && own.peek().is_some() {
                let (path, indices) = self.path(id);
                own.filter(|&at| members[at].path.starts_with(&path))
                    .for_each(|at| push_new(&mut found.members, at));
                pending.extend(indices);
                continue;
            }
            // A constant index says nothing of what a value is compared with.
            pending.extend(
                inst.operand_ids()
                    .filter(|&it| !is_chain(inst) || self.defs.constant(it).is_none()),
            );
            pending.extend(self.received.get(&id).into_iter().flatten());
        }
        found
    }

    fn number(&self, constant: &Instruction) -> Option<(Scalar, f64)> {
        let (bits, (scalar, _)) =
            (self.defs.constant(constant.id?)?, self.defs.components(constant.ty?)?);
        let value = isoshade_scene::Channel::of(scalar).read(&bits.to_le_bytes());
        (scalar != Scalar::Bool && value.is_finite()).then_some((scalar, value))
    }

    /// The start of the paths of the members behind `pointer`, and the indices that are not constant.
    fn path(&self, pointer: Id) -> (Vec<u32>, Vec<Id>) {
        let chain = |id: Id| self.defs.get(id).filter(|it| is_chain(it));
        let chains = std::iter::successors(chain(pointer), |it| chain(it.id_at(0)?));
        let chains = Vec::from_iter(chains.take(self.module.instructions.len()));
        let mut ty = self.defs.pointee(self.root(pointer)).map(|it| it.1);
        let (mut path, mut indices) = (Vec::new(), Vec::new());
        for index in chains.iter().rev().flat_map(|it| it.operand_ids().skip(1)) {
            let constant = self.defs.constant(index).map(|it| it as u32);
            indices.extend(constant.is_none().then_some(index));
            ty = match ty.and_then(|it| self.defs.ty(it)) {
                Some(Type::Struct { members }) => constant.and_then(|at| {
                    path.push(at);
                    members.get(at as usize).copied()
                }),
                Some(Type::Array { element, .. } | Type::RuntimeArray { element }) => {
                    Some(*element)
                }
                Some(Type::Vector { .. }) => {
                    path.extend(constant);
                    None
                }
                _ => None,
            };
        }
        (path, indices)
    }
}

fn is_chain(inst: &Instruction) -> bool {
    matches!(inst.op, Op::AccessChain | Op::InBoundsAccessChain | Op::ImageTexelPointer)
}

fn push_new<T: PartialEq>(all: &mut Vec<T>, item: T) {
    if !all.contains(&item) {
        all.push(item);
    }
}
