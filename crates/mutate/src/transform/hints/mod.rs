//! Controls and decorations that steer a compiler and change no result.

pub mod branch_weights;
pub mod debug_line;
pub mod function_control;
pub mod hostile_name;
pub mod loop_control;
pub mod memory_operands;
pub mod no_contraction;
pub mod relaxed_precision;
pub mod selection_control;

use crate::transform::kit::{Deserialize, Draw, Serialize};

/// The two low bits of a control mask, which ask for inlining, flattening or unrolling.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
enum Preference {
    None = 0,
    For = 1,
    Against = 2,
}

impl Preference {
    fn draw(draw: &mut Draw) -> Self {
        draw.one_of([Self::For, Self::For, Self::Against, Self::Against, Self::None])
    }
}
