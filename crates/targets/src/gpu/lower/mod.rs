//! The edits that make a module mean under wgpu what it means under plain Vulkan.

mod combined;
mod flip;
mod texels;

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use isoshade_scene::interface::Interface;
use isoshade_scene::{Slot, Stage};
use isoshade_spirv::{Binary, Decoration, Id, Op, Operand};

/// Where wgpu has each of a pipeline's descriptors.
///
/// wgpu numbers the bindings of a group from 0 without gaps, and does not tell a passthrough module.
#[derive(Debug, Default)]
pub struct Numbering {
    /// The binding within the same set. A combined image's sampler has the next.
    pub bindings: BTreeMap<Slot, u32>,
}

/// The module of `interface` as wgpu needs it, or what it has that cannot be expressed.
pub fn lower(interface: &Interface, numbering: &Numbering) -> Result<Binary, String> {
    let mut module = interface.module.clone();
    let descriptors = interface.descriptors();
    let bindings: FxHashMap<Id, u32> = (descriptors.iter())
        .filter_map(|it| Some((it.variable, *numbering.bindings.get(&it.slot)?)))
        .collect();
    for inst in module.instructions.iter_mut().filter(|inst| inst.op == Op::Decorate) {
        if inst.word_at(1) == Some(Decoration::Binding as u32)
            && let Some(&binding) = inst.id_at(0).and_then(|variable| bindings.get(&variable))
        {
            inst.operands[2] = Operand::Word(binding);
        }
    }
    texels::as_images(&mut module, interface);
    combined::split(&mut module, interface, numbering)?;
    if Stage::of(interface.entry.model) == Some(Stage::Vertex) {
        flip::negate_y(&mut module, interface);
    }
    // Their bindings may now clash.
    module.keep_only(&interface.entry);
    Ok(module.encode())
}
