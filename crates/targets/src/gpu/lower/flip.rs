//! wgpu's Y runs the other way from Vulkan's, so a vertex shader negates `Position.y` last of all.
//! Flipping the image afterwards would leave `FragCoord` and derivatives wrong.

use isoshade_scene::interface::Interface;
use isoshade_spirv::{BuiltIn, Instruction, Module, Op, Operand, Scalar, StorageClass};

pub fn negate_y(module: &mut Module, interface: &Interface) {
    let Some((variable, member)) = interface.built_in(BuiltIn::Position) else { return };
    let float = module.vector_type(Scalar::F32, 1);
    let pointer = module.pointer_type(StorageClass::Output, float);
    let indices = member.into_iter().chain([1]).map(|index| module.uint(index));
    let chain: Vec<_> = [variable].into_iter().chain(indices).map(Operand::Id).collect();
    let mut is_in_entry = false;
    for inst in std::mem::take(&mut module.instructions) {
        match inst.op {
            Op::Function => is_in_entry = inst.id == Some(interface.entry.function),
            Op::Return if is_in_entry => {
                let [place, y, negated] = [(); 3].map(|()| module.fresh_id());
                module.instructions.extend([
                    Instruction::value(Op::AccessChain, pointer, place, chain.clone()),
                    Instruction::value(Op::Load, float, y, [place.into()]),
                    Instruction::value(Op::FNegate, float, negated, [y.into()]),
                    Instruction::new(Op::Store, [place.into(), negated.into()]),
                ]);
            }
            _ => {}
        }
        module.instructions.push(inst);
    }
}
