//! wgpu has no texel buffers, so each becomes a one-dimensional image, which is addressed alike.

use spirv::ImageOperands;

use isoshade_scene::interface::Interface;
use isoshade_spirv::{Capability, Dim, Module, Op, Operand, Scalar, Type};

pub fn as_images(module: &mut Module, interface: &Interface) {
    let defs = &interface.definitions;
    let is_buffer = |ty| matches!(defs.ty(ty), Some(Type::Image(it)) if it.dim == Dim::DimBuffer);
    if !module.all(Op::TypeImage).any(|inst| inst.id.is_some_and(is_buffer)) {
        return;
    }
    let zero = module.splat(Scalar::I32, 1, 0);
    for inst in &mut module.instructions {
        let image = inst.id_at(0).and_then(|id| defs.ty(defs.type_of(id)?));
        let has_levels =
            matches!(image, Some(Type::Image(it)) if it.dim == Dim::DimBuffer && !it.storage);
        match inst.op {
            Op::Capability if inst.word_at(0) == Some(Capability::SampledBuffer as u32) => {
                inst.operands[0] = Operand::Word(Capability::Sampled1D as u32);
            }
            Op::Capability if inst.word_at(0) == Some(Capability::ImageBuffer as u32) => {
                inst.operands[0] = Operand::Word(Capability::Image1D as u32);
            }
            Op::TypeImage if inst.id.is_some_and(is_buffer) => {
                inst.operands[1] = Operand::Word(Dim::Dim1D as u32);
                // No two types may be the same, and Vulkan ignores the operand `Depth`.
                for _ in 0..2 {
                    if interface.module.all(Op::TypeImage).any(|it| it.operands == inst.operands) {
                        inst.operands[2] = Operand::Word((inst.operands[2].word() + 2) % 3);
                    }
                }
            }
            Op::ImageQuerySize if has_levels => {
                inst.op = Op::ImageQuerySizeLod;
                inst.operands.push(zero.into());
            }
            Op::ImageFetch if has_levels => {
                let mask = inst.word_at(2).unwrap_or(0) | ImageOperands::LOD.bits();
                inst.operands.resize(inst.operands.len().max(3), Operand::Word(0));
                inst.operands[2] = Operand::Word(mask);
                inst.operands.insert(3, zero.into());
            }
            _ => {}
        }
    }
}
