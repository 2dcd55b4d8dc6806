//! What is changed in a valid module before it becomes a scene.

use rustc_hash::{FxHashMap, FxHashSet};

use super::Problem;
use crate::Shader;
use crate::interface::{DescriptorKind, Interface};
use isoshade_spirv::{Binary, Decoration, Module, Op, Operand};

/// The module of `binary` without decoration groups, and its binary.
pub fn flattened(binary: &Binary) -> Result<(Module, Binary), Problem> {
    let mut module = binary.decode()?;
    if module.all(Op::DecorationGroup).next().is_none() {
        return Ok((module, binary.clone()));
    }
    module.flatten_decoration_groups().map_err(Problem::invalid)?;
    let binary = module.encode();
    Ok((module, binary))
}

/// Gives a free binding to each descriptor that cannot share the one it has. OpenGL and HLSL count
/// each kind from 0, so their buffers, textures and samplers meet. A storage buffer stays where it
/// is, since a shader job names it by its binding.
pub fn separate_bindings(module: &Module, shader: &mut Shader) -> Result<(), Problem> {
    let mut taken = FxHashSet::default();
    let bindings =
        module.all(Op::Decorate).filter(|it| it.word_at(1) == Some(Decoration::Binding as u32));
    if bindings.filter_map(|it| it.word_at(2)).filter(|&binding| !taken.insert(binding)).count()
        == 0
    {
        return Ok(());
    }
    let mut descriptors =
        Interface::of_shader(module, shader).map_err(Problem::invalid)?.descriptors();
    descriptors.sort_by_key(|it| it.kind != DescriptorKind::Storage);

    let mut free = (0..).filter(|binding| !taken.contains(binding));
    let (mut kinds, mut moved) = (FxHashMap::<_, DescriptorKind>::default(), FxHashMap::default());
    for descriptor in descriptors.iter().filter(|it| it.is_used) {
        if *kinds.entry(descriptor.slot).or_insert(descriptor.kind) != descriptor.kind {
            moved.extend(free.next().map(|binding| (descriptor.variable, binding)));
        }
    }
    if !moved.is_empty() {
        let mut module = module.clone();
        for inst in module.instructions.iter_mut().filter(|inst| inst.op == Op::Decorate) {
            if let [Operand::Id(id), Operand::Word(kind), Operand::Word(binding)] =
                &mut inst.operands[..]
                && *kind == Decoration::Binding as u32
            {
                *binding = moved.get(id).copied().unwrap_or(*binding);
            }
        }
        shader.binary = module.encode();
    }
    Ok(())
}
