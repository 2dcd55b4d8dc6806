//! Removing what stands outside functions, and operands that are optional.

use rustc_hash::FxHashMap;

use super::tree::Tree;
use super::{Cuts, Subject, backwards, set};
use isoshade_spirv::{
    Capability, Decoration, ExecutionMode, Id, Instruction, Op, Opcode, Operand, Section,
    StorageClass,
};

/// Removes every instruction that equals a chosen one of those that pass `test`.
fn remove(subject: &Subject, test: impl Fn(&Instruction) -> bool) -> Cuts<'_> {
    subject.together(subject.tree.instructions().filter(|it| test(it)), |tree, chosen, _| {
        let chosen = set(chosen);
        tree.retain(|inst| !chosen.contains(inst));
    })
}

/// Removes names, sources and lines.
pub fn debug_information(subject: &Subject) -> Cuts<'_> {
    remove(subject, |inst| {
        let is_text = Section::begun_by(inst.op) == Some(Section::Debug) && inst.id.is_none();
        is_text || inst.op.is_line()
    })
}

/// Removes functions, values, variables, constants and types that nothing needs.
pub fn unneeded(subject: &Subject) -> Cuts<'_> {
    let known = subject.definitions();
    Cuts::together(backwards(subject.unneeded.iter().copied()), move |chosen| {
        let chosen = set(chosen);
        let roots =
            Vec::from_iter(subject.unneeded.iter().copied().filter(|it| !chosen.contains(it)));
        subject.edited(&known, Some(&roots), |_| Some(()))
    })
}

/// Removes capabilities, extensions, modes, decorations and further entry points, but for those
/// that say where data lies or that every shader must have, and those without which Vulkan leaves a module
/// undefined that the validator and the judge still take.
pub fn annotations(subject: &Subject) -> Cuts<'_> {
    use Decoration::*;
    let is_optional = |word: Option<u32>| {
        !matches!(
            word.and_then(Decoration::from_u32),
            Some(Location | BuiltIn | Binding | DescriptorSet | Block | BufferBlock)
                | Some(Offset | ArrayStride | MatrixStride | RowMajor | ColMajor)
                | Some(NonUniform | Aliased | AliasedPointer)
        )
    };
    let has_several_entries = subject.module.entry_points().nth(1).is_some();
    let indexing = indexing_capabilities(subject);
    remove(subject, |inst| match inst.op {
        Op::Capability => inst
            .word_at(0)
            .and_then(Capability::from_u32)
            .is_none_or(|it| it != Capability::Shader && !indexing.contains(&it)),
        Op::EntryPoint => has_several_entries,
        Op::ExecutionMode => !matches!(
            inst.word_at(1).and_then(ExecutionMode::from_u32),
            Some(ExecutionMode::LocalSize | ExecutionMode::OriginUpperLeft)
        ),
        Op::Decorate => is_optional(inst.word_at(1)),
        Op::MemberDecorate => is_optional(inst.word_at(2)),
        op => op == Op::Extension || (op.is_annotation() && inst.id.is_none()) || inst.is_opaque(),
    })
}

/// The capabilities that may allow the indices into the arrays of descriptors that are left.
fn indexing_capabilities(subject: &Subject) -> Vec<Capability> {
    use Capability::*;
    let known = subject.definitions();
    let variables = subject.module.all(Op::Variable).filter_map(|it| known.pointee(it.id?));
    let arrays = variables.filter(|&(_, ty)| known.descriptor_type(ty) != ty);
    let needed = arrays.flat_map(|(class, _)| match class {
        StorageClass::UniformConstant => &[
            SampledImageArrayDynamicIndexing,
            SampledImageArrayNonUniformIndexing,
            StorageImageArrayDynamicIndexing,
            StorageImageArrayNonUniformIndexing,
        ][..],
        StorageClass::Uniform | StorageClass::StorageBuffer => &[
            UniformBufferArrayDynamicIndexing,
            UniformBufferArrayNonUniformIndexing,
            StorageBufferArrayDynamicIndexing,
            StorageBufferArrayNonUniformIndexing,
        ],
        _ => &[],
    });
    needed.copied().collect()
}

/// `inst` without its hints, memory operands and initialiser; or a workgroup of one invocation.
fn plain(inst: &Instruction) -> Option<Instruction> {
    let (count, added): (usize, &[u32]) = match inst.op {
        Op::Load | Op::Variable => (1, &[]),
        Op::Store | Op::CopyMemory | Op::ImageSampleImplicitLod => (2, &[]),
        Op::BranchConditional => (3, &[]),
        Op::SelectionMerge => (1, &[0]),
        Op::LoopMerge => (2, &[0]),
        Op::ExecutionMode if inst.word_at(1) == Some(ExecutionMode::LocalSize as u32) => {
            (2, &[1; 3])
        }
        _ => (usize::MAX, &[]),
    };
    let mut plain = inst.clone();
    plain.operands.truncate(count);
    plain.operands.extend(added.iter().copied().map(Operand::Word));
    if inst.op == Op::Function {
        *plain.operands.first_mut()? = Operand::Word(0);
    }
    (plain != *inst).then_some(plain)
}

/// Makes instructions [`plain`].
pub fn options(subject: &Subject) -> Cuts<'_> {
    let sites = subject.tree.instructions().filter(|inst| plain(inst).is_some());
    subject.together(sites, |tree, chosen, _| {
        let chosen = set(chosen);
        for inst in tree.instructions_mut() {
            if chosen.contains(&*inst)
                && let Some(plain) = plain(inst)
            {
                *inst = plain;
            }
        }
    })
}

/// Replaces a constant or a variable by its equal or by the first of its type, and a type by the first of its kind
/// or by its component. A composite constant may also become null.
pub fn twins(subject: &Subject) -> Cuts<'_> {
    let (mut firsts, mut equals, mut sites) =
        (FxHashMap::default(), FxHashMap::default(), Vec::new());
    for inst in &subject.tree.head.instructions {
        let Some(id) = inst.id else { continue };
        let kind = match inst.op {
            op if op.is_constant() || op == Op::Undef => Op::Constant,
            op @ (Op::Variable
            | Op::TypeInt
            | Op::TypeFloat
            | Op::TypeVector
            | Op::TypeArray
            | Op::TypeStruct) => op,
            Op::TypeMatrix => Op::TypeMatrix,
            _ => continue,
        };
        let first = *firsts.entry((kind, inst.ty)).or_insert(id);
        sites.extend((first != id).then_some((id, Some(first))));
        let equal = *equals.entry((inst.op, inst.ty, &inst.operands)).or_insert(id);
        sites.extend((equal != id && equal != first).then_some((id, Some(equal))));
        sites.extend(inst.id_at(0).filter(|_| kind.is_type()).map(|part| (id, Some(part))));
        sites.extend((inst.op == Op::ConstantComposite).then_some((id, None)));
    }
    subject.singly(backwards(sites), |tree, &(id, other), known| {
        let is_narrowed = other.is_some() && known.get(id)?.op.is_type();
        for inst in tree.head.instructions.iter_mut().filter(|it| it.op == Op::ConstantComposite) {
            if (inst.id == Some(id) && other.is_none()) || (inst.ty == Some(id) && is_narrowed) {
                (inst.op, inst.operands) = (Op::ConstantNull, Default::default());
            }
        }
        tree.replace(&other.map(|other| (id, other)).into_iter().collect());
        while is_narrowed && merge_repeated_types(tree) {}
        Some(())
    })
}

/// Only aggregates may be declared twice. Says whether any other type was.
fn merge_repeated_types(tree: &mut Tree) -> bool {
    let (mut firsts, mut repeats) = (FxHashMap::default(), FxHashMap::<Id, Id>::default());
    for inst in tree.head.instructions.iter().filter(|inst| inst.op.is_type()) {
        if let Some(id) = inst.id
            && !matches!(inst.op, Op::TypeStruct | Op::TypeArray | Op::TypeRuntimeArray)
        {
            let first = *firsts.entry((inst.op, &inst.operands)).or_insert(id);
            repeats.extend((first != id).then_some((id, first)));
        }
    }
    tree.replace(&repeats);
    !repeats.is_empty()
}

/// Removes any instructions, and mends nothing. It is for a failure that takes an invalid module.
pub fn anything(subject: &Subject) -> Cuts<'_> {
    Cuts::together(backwards(subject.module.instructions.iter().zip(0usize..)), |chosen| {
        let (chosen, mut module) = (set(chosen), subject.module.clone());
        let mut places = 0..;
        module
            .instructions
            .retain(|inst| places.next().is_some_and(|at| !chosen.contains(&(inst, at))));
        Some(module)
    })
}
