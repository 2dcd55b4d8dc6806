//! wgpu has no combined image samplers, so each becomes an image and a sampler, which are joined
//! where the shader loaded it.

use super::{declare, pointer_type};
use crate::scene::interface::{Descriptor, Interface};
use crate::spirv::{
    Decoration, Instruction, Module, Op, Operand, Section, StorageClass, Type, Version,
};

/// Splits `descriptor` if it is combined, with its sampler at `sampler_binding`.
pub fn split(
    module: &mut Module,
    interface: &Interface,
    descriptor: &Descriptor,
    sampler_binding: u32,
) -> Result<(), String> {
    let Some(&Type::SampledImage { image }) = interface.definitions.ty(descriptor.ty) else {
        return Ok(());
    };
    let variable = descriptor.variable;
    if !is_loaded_in_place(interface, descriptor) {
        return Err(
            "a combined image sampler that is passed to a function or another block".to_owned()
        );
    }
    let class = StorageClass::UniformConstant;
    let sampler = declare(module, Op::TypeSampler, None, &[]);
    let sampler_variable = module.fresh_id();
    module.instructions.retain(|inst| inst.id != Some(variable));
    for (ty, id) in [(image, variable), (sampler, sampler_variable)] {
        let pointer = pointer_type(module, class, ty);
        let inst = Instruction::value(Op::Variable, pointer, id, [Operand::Word(class as u32)]);
        module.append(Section::Globals, inst);
    }
    let place =
        [(Decoration::DescriptorSet, descriptor.slot.set), (Decoration::Binding, sampler_binding)];
    for (kind, value) in place {
        let operands = [sampler_variable.into(), Operand::Word(kind as u32), Operand::Word(value)];
        module.append(Section::Annotations, Instruction::new(Op::Decorate, operands));
    }
    for mut inst in std::mem::take(&mut module.instructions) {
        let mentions_it = inst.operand_ids().any(|id| id == variable);
        match inst.op {
            Op::EntryPoint if mentions_it && module.version >= Version::V1_4 => {
                inst.operands.push(sampler_variable.into());
            }
            Op::Load if mentions_it => {
                inst.op = Op::SampledImage;
                inst.operands.clear();
                for (ty, from) in [(image, variable), (sampler, sampler_variable)] {
                    let id = module.fresh_id();
                    module.instructions.push(Instruction::value(Op::Load, ty, id, [from.into()]));
                    inst.operands.push(id.into());
                }
            }
            _ => {}
        }
        module.instructions.push(inst);
    }
    Ok(())
}

/// Whether the variable is only ever loaded, and each value is used as `OpSampledImage` allows: by
/// an image instruction of the same block.
fn is_loaded_in_place(interface: &Interface, descriptor: &Descriptor) -> bool {
    let defs = &interface.definitions;
    let is_value = |id| {
        defs.get(id).is_some_and(|it| it.op == Op::Load && it.id_at(0) == Some(descriptor.variable))
    };
    interface.module.functions().flat_map(|function| function.blocks()).all(|block| {
        let is_local = |id| block.instructions.iter().any(|inst| inst.id == Some(id));
        block.instructions.iter().all(|inst| {
            let takes_images =
                !matches!(inst.op, Op::Phi | Op::Select | Op::FunctionCall | Op::CopyObject);
            inst.operand_ids().all(|id| {
                (id != descriptor.variable || inst.op == Op::Load)
                    && (!is_value(id) || takes_images && is_local(id))
            })
        })
    })
}
