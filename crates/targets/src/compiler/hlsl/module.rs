//! Where a reader's SPIR-V says less than the HLSL did, or something else.

use isoshade_spirv::{
    BuiltIn, Capability, Decoration, Definitions, GlslStd450Op, Id, Instruction, Module, Op,
    Operand, Section, StorageClass,
};

/// Has vertices and instances keep their indices in the scene. Slang subtracts the first of each, as
/// Direct3D does, and leaves it to a program to add that again.
pub fn count_from_zero(module: &mut Module) {
    let is_base = |it: &&Instruction| {
        it.word_at(1) == Some(Decoration::BuiltIn as u32)
            && [BuiltIn::BaseVertex, BuiltIn::BaseInstance]
                .iter()
                .any(|base| it.word_at(2) == Some(*base as u32))
    };
    let bases: Vec<Id> =
        module.all(Op::Decorate).filter(is_base).filter_map(|it| it.id_at(0)).collect();
    if bases.is_empty() {
        return;
    }
    let names_base = |it: &Instruction| it.id_at(0).or(it.id).is_some_and(|it| bases.contains(&it));
    let loads = Vec::from_iter(
        module.instructions.extract_if(.., |it| it.op == Op::Load && names_base(it)),
    );
    module.instructions.retain_mut(|it| match it.op {
        Op::Variable => it.id.is_none_or(|it| !bases.contains(&it)),
        Op::Decorate | Op::Name => !names_base(it),
        Op::Capability => it.word_at(0) != Some(Capability::DrawParameters as u32),
        Op::EntryPoint => {
            (it.operands.retain(|it| it.id().is_none_or(|it| !bases.contains(&it))), true).1
        }
        _ => true,
    });
    for load in loads {
        module.append(
            Section::Globals,
            Instruction { op: Op::ConstantNull, operands: Default::default(), ..load },
        );
    }
}

/// HLSL takes a shift's count modulo the width, and rounds a half to the even number. Slang does neither.
pub fn define_as_hlsl_does(module: &mut Module) {
    let original = module.clone();
    let definitions = Definitions::of(&original);
    let mask = |it: &Instruction| {
        let is_shift = matches!(
            it.op,
            Op::ShiftLeftLogical | Op::ShiftRightLogical | Op::ShiftRightArithmetic
        );
        let ty = definitions.type_of(it.id_at(1).filter(|_| is_shift)?)?;
        let ((count, lanes), (shifted, _)) =
            (definitions.components(ty)?, definitions.components(it.ty?)?);
        Some((ty, count, lanes, shifted.bits() - 1))
    };
    let mut code = Vec::new();
    for mut inst in module.instructions.split_off(module.section_end(Section::Globals)) {
        if let Some((ty, scalar, lanes, bits)) = mask(&inst) {
            let (own, mut constant, masked) =
                (module.vector_type(scalar, 1), module.fresh_id(), module.fresh_id());
            let (op, words) = scalar.constant(bits.into());
            module.append(
                Section::Globals,
                Instruction::value(op, own, constant, words.into_iter().map(Operand::Word)),
            );
            if lanes > 1 {
                let parts = vec![Operand::Id(constant); lanes as usize];
                constant = module.fresh_id();
                module.append(
                    Section::Globals,
                    Instruction::value(Op::ConstantComposite, ty, constant, parts),
                );
            }
            let count = std::mem::replace(&mut inst.operands[1], masked.into());
            code.push(Instruction::value(Op::BitwiseAnd, ty, masked, [count, constant.into()]));
        }
        if inst.op == Op::ExtInst && inst.word_at(1) == Some(GlslStd450Op::Round as u32) {
            inst.operands[1] = Operand::Word(GlslStd450Op::RoundEven as u32);
        }
        code.push(inst);
    }
    module.instructions.extend(code);
}

/// Puts the one output of `module` at `location`. Slang takes the semantic of a result for the first.
pub fn place_output(module: &mut Module, location: u32) {
    let is_output = |it: &&Instruction| it.word_at(0) == Some(StorageClass::Output as u32);
    let outputs = Vec::from_iter(module.all(Op::Variable).filter(is_output).map(|it| it.id));
    for inst in &mut module.instructions {
        if inst.op == Op::Decorate
            && outputs.contains(&inst.id_at(0))
            && inst.word_at(1) == Some(Decoration::Location as u32)
        {
            inst.operands[2] = Operand::Word(location);
        }
    }
}
