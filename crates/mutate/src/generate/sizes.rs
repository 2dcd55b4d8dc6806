//! A shader whose sizes are specialisation constants, as those of compute kernels often are. Each keeps its
//! value as the default, so the shader means the same.

use isoshade_choices::Choices;
use isoshade_scene::Shader;
use isoshade_spirv::{
    BuiltIn, Decoration, Definitions, ExecutionMode, Id, Instruction, Module, Op, Operand, Scalar,
};

/// `shader` with such constants for some of its arrays' lengths and for its workgroup; unless it gets none.
pub fn specialised(shader: &Shader, choices: &mut Choices) -> Option<Shader> {
    let old = shader.binary.module().ok()?;
    let mut module = old.clone();
    let mut constants = Vec::new();
    for array in free_arrays(old) {
        if choices.chance(2, 3) {
            constants.extend(specialise_length(&mut module, array));
        }
    }
    if constants.is_empty() || choices.chance(1, 2) {
        constants.extend(specialise_workgroup(&mut module, choices).into_iter().flatten());
    }
    let taken = old.all(Op::Decorate).filter(|it| it.word_at(1) == Some(Decoration::SpecId as u32));
    let first =
        taken.filter_map(|it| it.word_at(2)).max().map_or(Some(0), |it| it.checked_add(1))?;
    for (number, &constant) in (first..u32::MAX).zip(&constants) {
        if choices.chance(3, 4) {
            module.decorate(constant, Decoration::SpecId, &[number]);
        }
    }
    (!constants.is_empty()).then(|| shader.with_binary(module.encode()))
}

/// The arrays that a source language could size so: they are no part of another type, and are never composed.
fn free_arrays(module: &Module) -> Vec<Id> {
    let is_free = |&array: &Id| {
        module.instructions.iter().all(|it| match it.op {
            Op::TypePointer | Op::Name | Op::Load => true,
            _ => it.ty != Some(array) && it.operand_ids().all(|id| id != array),
        })
    };
    module.all(Op::TypeArray).filter_map(|it| it.id).filter(is_free).collect()
}

fn specialise_length(module: &mut Module, array: Id) -> Option<Id> {
    let at = module.instructions.iter().position(|it| it.id == Some(array))?;
    let length = Definitions::of(module).get(module.instructions[at].id_at(1)?)?.clone();
    let id = (length.op == Op::Constant).then(|| module.fresh_id())?;
    module.instructions[at].operands[1] = Operand::Id(id);
    module.instructions.insert(at, Instruction { op: Op::SpecConstant, id: Some(id), ..length });
    Some(id)
}

/// Gives the size of the workgroup in the built-in, which overrides the execution mode.
fn specialise_workgroup(module: &mut Module, choices: &mut Choices) -> Option<Vec<Id>> {
    let built_in = [Decoration::BuiltIn as u32, BuiltIn::WorkgroupSize as u32].map(Operand::Word);
    let is_mode = |it: &Instruction| {
        it.op == Op::ExecutionMode && it.word_at(1) == Some(ExecutionMode::LocalSize as u32)
    };
    let has_built_in = module.all(Op::Decorate).any(|it| it.operands.ends_with(&built_in));
    (module.entry_points().count() == 1 && !has_built_in).then_some(())?;
    let mode = module.instructions.iter_mut().find(|it| is_mode(it))?;
    let sizes = [mode.word_at(2)?, mode.word_at(3)?, mode.word_at(4)?];
    if choices.chance(1, 2) {
        mode.operands[2..].fill(Operand::Word(1));
    }
    let [word, vector] = [1, 3].map(|count| module.vector_type(Scalar::U32, count));
    let count = choices.between(1, 3);
    let parts = Vec::from_iter(sizes.into_iter().enumerate().map(|(at, size)| match at < count {
        true => module.declare_apart(Op::SpecConstant, Some(word), [Operand::Word(size)]),
        false => module.uint(size),
    }));
    let operands = parts.iter().copied().map(Operand::Id);
    let whole = module.declare_apart(Op::SpecConstantComposite, Some(vector), operands);
    module.decorate(whole, Decoration::BuiltIn, &[BuiltIn::WorkgroupSize as u32]);
    Some(parts[..count].to_vec())
}

#[cfg(test)]
mod tests {
    use isoshade_judge::Case;
    use isoshade_scene::ShaderId;
    use isoshade_scene::load::Input;

    use super::*;
    use crate::generate::synthesise;
    use crate::transform::testing::complaint;

    #[test]
    fn a_shader_stays_valid_and_means_the_same() {
        let (mut arrays, mut workgroups) = (0, 0);
        for seed in 0..40 {
            let choices = &mut Choices::seeded("sizes", &[seed]);
            let (old, _) = synthesise(&Default::default(), choices);
            let Some(new) = specialised(&old, choices) else { continue };
            let module = new.binary.decode().unwrap();
            assert_eq!(complaint(&module), None, "seed {seed}");
            let known = Definitions::of(&module);
            let is_special = |id| known.get(id).is_some_and(|it| it.op == Op::SpecConstant);
            arrays +=
                module.all(Op::TypeArray).filter(|it| is_special(it.id_at(1).unwrap())).count();
            workgroups += module.all(Op::SpecConstantComposite).count();
            let reference = Case::of(&Input::Bare(old)).unwrap();
            assert!(reference.variant(ShaderId(0), new).is_ok(), "seed {seed}");
        }
        assert!(arrays > 5 && workgroups > 5, "{arrays} and {workgroups}");
    }
}
