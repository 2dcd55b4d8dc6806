//! `VIEWPORT`, `DEPTH`, `STENCIL` and `BLEND`.

use super::words::Words;
use crate::amber::keywords::{BLEND_FACTORS, BLEND_OPS, COMPARE_OPS, STENCIL_OPS, SWITCH};
use crate::load::Problem;
use crate::{Bias, Blend, BlendOp, Depth, StencilFace, Viewport};

pub fn viewport(words: &mut Words) -> Result<Viewport, Problem> {
    let position = words.numbers()?;
    words.expect("SIZE")?;
    let mut viewport = Viewport { position, size: words.numbers()?, depths: [0.0, 1.0] };
    while let Some(end) = words.accept_one(&[("MIN_DEPTH", 0), ("MAX_DEPTH", 1)]) {
        viewport.depths[end] = words.number()?;
    }
    Ok(viewport)
}

pub fn depth(words: &mut Words, depth: &mut Depth) -> Result<(), Problem> {
    while let Some(word) = words.in_block()? {
        match word {
            "TEST" => depth.is_tested = words.keyword(SWITCH)?,
            "WRITE" => depth.is_written = words.keyword(SWITCH)?,
            "CLAMP" => depth.is_clamped = words.keyword(SWITCH)?,
            "COMPARE_OP" => depth.comparison = words.keyword(COMPARE_OPS)?,
            // Amber never turns the test of these bounds on.
            "BOUNDS" => _ = (words.keyed::<f32>("min")?, words.keyed::<f32>("max")?),
            "BIAS" => {
                depth.bias = Bias {
                    constant: words.keyed("constant")?,
                    clamp: words.keyed("clamp")?,
                    slope: words.keyed("slope")?,
                };
            }
            _ => return Err(words.unexpected(word, "a setting of the depth test, or END")),
        }
    }
    Ok(())
}

pub fn stencil(
    words: &mut Words,
    is_tested: &mut bool,
    faces: &mut [StencilFace; 2],
) -> Result<(), Problem> {
    let (first, end) =
        words.keyword(&[("front", (0, 1)), ("back", (1, 2)), ("front_and_back", (0, 2))])?;
    while let Some(word) = words.in_block()? {
        let value = words.clone();
        for face in &mut faces[first..end] {
            *words = value.clone();
            // A stencil has eight bits, and Vulkan ignores the rest of these.
            let mut byte = || words.number::<u32>().map(|number| number as u8);
            match word {
                "COMPARE_MASK" => face.compare_mask = byte()?,
                "WRITE_MASK" => face.write_mask = byte()?,
                "REFERENCE" => face.reference = byte()?,
                "TEST" => *is_tested = words.keyword(SWITCH)?,
                "FAIL_OP" => face.on_fail = words.keyword(STENCIL_OPS)?,
                "PASS_OP" => face.on_pass = words.keyword(STENCIL_OPS)?,
                "DEPTH_FAIL_OP" => face.on_depth_fail = words.keyword(STENCIL_OPS)?,
                "COMPARE_OP" => face.comparison = words.keyword(COMPARE_OPS)?,
                _ => return Err(words.unexpected(word, "a setting of the stencil test, or END")),
            }
        }
    }
    Ok(())
}

pub fn blend(words: &mut Words, [colour, alpha]: &mut [Blend; 2]) -> Result<(), Problem> {
    while let Some(word) = words.in_block()? {
        match word {
            "SRC_COLOR_FACTOR" => colour.source = words.keyword(BLEND_FACTORS)?,
            "DST_COLOR_FACTOR" => colour.destination = words.keyword(BLEND_FACTORS)?,
            "COLOR_OP" => colour.operation = operation(words)?,
            "SRC_ALPHA_FACTOR" => alpha.source = words.keyword(BLEND_FACTORS)?,
            "DST_ALPHA_FACTOR" => alpha.destination = words.keyword(BLEND_FACTORS)?,
            "ALPHA_OP" => alpha.operation = operation(words)?,
            _ => return Err(words.unexpected(word, "a setting of blending, or END")),
        }
    }
    Ok(())
}

/// Amber's other operations take an extension.
fn operation(words: &mut Words) -> Result<BlendOp, Problem> {
    match words.accept_one(BLEND_OPS) {
        Some(operation) => Ok(operation),
        None => words
            .name()
            .and_then(|name| Err(words.unsupported(&format!("the blend operation `{name}`")))),
    }
}
