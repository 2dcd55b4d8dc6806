//! What glslang gets wrong when it reads a step's GLSL back, which must not be held against the step.

use isoshade_scene::Scene;
use isoshade_spirv::{Definitions, GlslStd450Op, Instruction, Module, Op, Scalar};

/// Whether glslang may misread the GLSL that is written for `scene`. It folds `abs` and `sign` of
/// constant integers as if they had 32 bits. What is constant in the text cannot be told from here.
pub fn may_misread(scene: &Scene) -> bool {
    scene.modules().any(|it| has_misfolded(&it))
}

fn has_misfolded(module: &Module) -> bool {
    let definitions = Definitions::of(module);
    let is_misfolded = |inst: &Instruction| {
        let function = inst.word_at(1).and_then(GlslStd450Op::from_u32);
        let components = inst.ty.and_then(|ty| definitions.components(ty));
        matches!(function, Some(GlslStd450Op::SAbs | GlslStd450Op::SSign))
            && matches!(components, Some((Scalar::Int(bits) | Scalar::Uint(bits), _)) if bits != 32)
    };
    module.all(Op::ExtInst).any(is_misfolded)
}
