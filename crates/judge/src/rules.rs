//! Whose rules say what floats may be.

use serde::{Deserialize, Serialize};

use isoshade_scene::{Language, Scene};
use isoshade_spirv::{
    Decoration, Definitions, ExecutionMode, GlslStd450Op, Instruction, Module, Op, Opcode, Scalar,
};

use crate::value::Value;

/// Whose rules say what floats may be. Later variants allow more.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
#[serde(rename_all = "kebab-case")]
pub enum Rules {
    /// Those of Vulkan, for a shader that stays SPIR-V.
    #[default]
    Vulkan,
    /// Those of a route through WGSL or another source language. `NoContraction` and float controls
    /// are lost, a constant or a bitcast may flush a denormal, and WGSL's looser precisions hold.
    Text,
}

impl Rules {
    /// Those of the language that `scene` is written in.
    pub fn of(scene: &Scene) -> Self {
        if scene.language() == Language::Spv { Self::Vulkan } else { Self::Text }
    }

    /// Whether judging `scene` under these rules could differ from judging it under its own.
    pub fn matter_to(self, scene: &Scene) -> bool {
        self > Self::of(scene) && scene.modules().any(text_matters_to)
    }
}

fn text_matters_to(module: &Module) -> bool {
    if module.all(Op::TypeFloat).next().is_none() && module.all(Op::ExtInst).next().is_none() {
        return false;
    }
    let definitions = Definitions::of(module);
    let float = |ty| match definitions.components(ty) {
        Some((scalar @ Scalar::Float(_), _)) => Some(scalar),
        _ => None,
    };
    let has_floats = |inst: &Instruction| {
        let operands = inst.operand_ids().filter_map(|id| definitions.type_of(id));
        operands.chain(inst.ty).any(|ty| float(ty).is_some())
    };
    let is_denormal = |inst: &Instruction| {
        let value = Value::from_bits(definitions.constant(inst.id?)?, float(inst.ty?)?);
        Some(value.is_moved_denormal())
    };
    module.instructions.iter().any(|inst| match inst.op {
        Op::Decorate => matches!(
            inst.word_at(1).and_then(Decoration::from_u32),
            Some(Decoration::NoContraction | Decoration::FPRoundingMode)
        ),
        Op::ExecutionMode => {
            use ExecutionMode::*;
            matches!(
                inst.word_at(1).and_then(ExecutionMode::from_u32),
                Some(DenormPreserve | DenormFlushToZero | RoundingModeRTE | RoundingModeRTZ)
            )
        }
        Op::Constant | Op::SpecConstant => is_denormal(inst) == Some(true),
        Op::Bitcast | Op::SpecConstantOp => has_floats(inst),
        Op::ExtInst => {
            let op = inst.word_at(1).and_then(GlslStd450Op::from_u32);
            has_floats(inst) && !op.is_some_and(is_as_precise_in_text)
        }
        op => op == Op::QuantizeToF16 || op.is_derivative(),
    })
}

/// Whether the judge allows the same of an extended instruction on floats under all rules.
fn is_as_precise_in_text(op: GlslStd450Op) -> bool {
    use GlslStd450Op::*;
    matches!(
        op,
        Round
            | RoundEven
            | Trunc
            | Floor
            | Ceil
            | FAbs
            | FSign
            | Step
            | Fma
            | FMix
            | Ldexp
            | Radians
            | Degrees
            | Sin
            | Cos
            | Tan
            | Atan
            | Sinh
            | Cosh
            | Atanh
            | Exp
            | Exp2
            | Log
            | Log2
            | InverseSqrt
            | Cross
            | Reflect
            | SmoothStep
    )
}
