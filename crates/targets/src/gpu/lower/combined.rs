//! wgpu has no combined image samplers. So each variable, pointer, parameter and value of such a type
//! keeps its image and gets a twin for its sampler, and the two are joined where they are used.

use rustc_hash::FxHashMap;

use super::Numbering;
use isoshade_scene::interface::{Descriptor, DescriptorKind, Interface};
use isoshade_spirv::{Decoration, Id, Instruction, Module, Op, Operand, Section, Type, Version};

/// An image and a sampler, or their types.
type Pair = [Id; 2];

pub fn split(
    module: &mut Module,
    interface: &Interface,
    numbering: &Numbering,
) -> Result<(), String> {
    let descriptors = interface.descriptors();
    let is_combined = |it: &&Descriptor| {
        matches!(
            interface.element_of(**it).map_or(it.kind, |it| it.0.kind),
            DescriptorKind::Combined(_)
        )
    };
    let variables: Vec<_> = descriptors.iter().filter(is_combined).collect();
    if !variables.iter().any(|it| it.is_used) {
        return Ok(());
    }
    let types = split_types(module, interface);
    let mut pairs = FxHashMap::default();
    for descriptor in variables {
        let (variable, twin) = (descriptor.variable, module.fresh_id());
        let Some(at) = module.instructions.iter().position(|it| it.id == Some(variable)) else {
            continue;
        };
        // The new types are declared last, so the variable has to follow them.
        let inst = module.instructions.remove(at);
        for (id, ty) in [variable, twin]
            .into_iter()
            .zip(inst.ty.and_then(|ty| types.get(&ty)).into_iter().flatten())
        {
            module.append(
                Section::Globals,
                Instruction { id: Some(id), ty: Some(*ty), ..inst.clone() },
            );
        }
        let binding = numbering
            .bindings
            .get(&descriptor.slot)
            .unwrap_or(&descriptor.slot.binding)
            .saturating_add(1);
        module.bind(twin, descriptor.slot.set, binding);
        pairs.insert(variable, [variable, twin]);
    }
    split_uses(module, interface, &types, pairs)
}

/// Declares the halves of each type that holds a combined image sampler. A function's type is
/// replaced whole, so both its halves are that.
fn split_types(module: &mut Module, interface: &Interface) -> FxHashMap<Id, Pair> {
    let mut types: FxHashMap<Id, Pair> = FxHashMap::default();
    for inst in interface.module.instructions.iter().filter(|inst| inst.op.is_type()) {
        let Some((id, ty)) = inst.id.and_then(|id| Some((id, interface.definitions.ty(id)?)))
        else {
            continue;
        };
        let inner = inst.operand_ids().find_map(|id| types.get(&id).copied());
        let halves = match (ty, inner) {
            (&Type::SampledImage { image }, _) => {
                [image, module.declare(Op::TypeSampler, None, [])]
            }
            (&Type::Pointer { class, .. }, Some(inner)) => {
                inner.map(|half| module.pointer_type(class, half))
            }
            (Type::Array { .. } | Type::RuntimeArray { .. }, Some(inner)) => inner.map(|half| {
                module.declare(inst.op, None, [&[half.into()], &inst.operands[1..]].concat())
            }),
            (_, Some(_)) if inst.op == Op::TypeFunction => {
                [module.declare(inst.op, None, doubled(inst, &types)); 2]
            }
            _ => continue,
        };
        types.insert(id, halves);
    }
    types
}

/// The operands of `inst`, with each after the first that is in `pairs` as its two halves.
fn doubled(inst: &Instruction, pairs: &FxHashMap<Id, Pair>) -> Vec<Operand> {
    let mut operands = Vec::new();
    for &operand in &inst.operands {
        match operand.id().and_then(|id| pairs.get(&id)).filter(|_| !operands.is_empty()) {
            Some(pair) => operands.extend(pair.map(Operand::from)),
            None => operands.push(operand),
        }
    }
    operands
}

fn split_uses(
    module: &mut Module,
    interface: &Interface,
    types: &FxHashMap<Id, Pair>,
    mut pairs: FxHashMap<Id, Pair>,
) -> Result<(), String> {
    let functions = module.instructions.split_off(module.section_end(Section::Globals));
    if module.version >= Version::V1_4 {
        for inst in module.instructions.iter_mut().filter(|inst| inst.op == Op::EntryPoint) {
            inst.operands = doubled(inst, &pairs).into();
        }
    }
    let mark_like = |module: &mut Module, old, new| {
        if interface.definitions.has(old, Decoration::NonUniform) {
            module.decorate(new, Decoration::NonUniform, &[]);
        }
    };
    for mut inst in functions {
        match (inst.op, inst.id, inst.ty.and_then(|ty| types.get(&ty))) {
            (Op::Function | Op::Phi | Op::Variable, _, Some(_)) => {
                return Err(
                    "a combined image sampler that is returned, merged or kept in a variable"
                        .to_owned(),
                );
            }
            (Op::Function, ..) => {
                if let Some([signature, _]) = inst.id_at(1).and_then(|ty| types.get(&ty)) {
                    inst.operands[1] = (*signature).into();
                }
            }
            (Op::FunctionCall, ..) => inst.operands = doubled(&inst, &pairs).into(),
            (Op::SampledImage, Some(id), _) => {
                pairs.extend(inst.id_at(0).zip(inst.id_at(1)).map(|pair| (id, pair.into())))
            }
            (_, Some(id), Some(halves)) => {
                let pair = [id, module.fresh_id()];
                for half in 0..2 {
                    let mut copy = Instruction {
                        id: Some(pair[half]),
                        ty: Some(halves[half]),
                        ..inst.clone()
                    };
                    for operand in &mut copy.operands {
                        *operand = operand
                            .id()
                            .and_then(|id| pairs.get(&id))
                            .map_or(*operand, |it| it[half].into());
                    }
                    module.instructions.push(copy);
                }
                mark_like(module, id, pair[1]);
                pairs.insert(id, pair);
                continue;
            }
            _ => {
                let value = inst
                    .id_at(0)
                    .and_then(|id| interface.definitions.get(id))
                    .filter(|it| it.op != Op::SampledImage);
                if let Some((ty, pair)) = value.and_then(|it| Some((it.ty?, pairs.get(&it.id?)?))) {
                    let joined = module.fresh_id();
                    module.instructions.push(Instruction::value(
                        Op::SampledImage,
                        ty,
                        joined,
                        pair.map(Operand::from),
                    ));
                    mark_like(module, pair[0], joined);
                    inst.operands[0] = joined.into();
                }
            }
        }
        module.instructions.push(inst);
    }
    Ok(())
}
