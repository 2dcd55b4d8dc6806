//! A pipeline's shaders as GLSL, compiled and linked by the driver.

use std::sync::LazyLock;

use glow::HasContext;
use isoshade_scene::{Language, Pipeline, Scene, Shader, Stage, Text};
use isoshade_source::print::{Dialect, Printed, Unit};
use isoshade_tools::{gist, pattern};
use regex::Regex;

use super::objects::{Object, Objects};
use crate::compiler::naga;
use crate::gpu::unsupported;
use crate::{Fault, Stop};

/// The GLSL of `shader`. One with no source is the WGSL that naga writes for it, as in the bridge.
pub fn printed(shader: &Shader) -> Result<Printed, Stop> {
    let translated = || {
        let (module, info) = naga::read(&shader.binary)?;
        let wgsl = naga::write_wgsl(&module, &info)?.into_bytes();
        let entry =
            Language::Wgsl.entry_name(&wgsl, shader.stage, &shader.entry).unwrap_or_default();
        Ok::<_, Stop>(crate::compiler::for_any_reader(Text::new(Language::Wgsl, wgsl, &entry)))
    };
    let text =
        shader.source.clone().map_or_else(translated, Ok).or_else(|it| unsupported(it.message))?;
    text.printed(Dialect::OpenGl).or_else(|what| unsupported(format!("GLSL for {what}")))
}

/// What it means that the driver has refused a shader or a program with `log`.
fn refusal(log: String) -> Stop {
    static LIMIT: LazyLock<Regex> = LazyLock::new(|| {
        // Vulkan lets an output have more components than its input, and other qualifiers.
        pattern(
            r"(?i)too (?:many|much|large)|exceed|but fragment shader input|mismatch.* between|no matching output",
        )
    });
    let fault = if LIMIT.is_match(&log) { Fault::Unsupported } else { Fault::Rejected };
    Stop {
        fault,
        message: gist(&log).unwrap_or("the driver refuses it, and says nothing".to_owned()),
        log,
    }
}

/// The program of `pipeline`, and where it finds its resources.
pub fn link(
    objects: &mut Objects,
    scene: &Scene,
    pipeline: &Pipeline,
) -> Result<(glow::Program, Vec<Unit>), Stop> {
    let (gl, mut units) = (objects.gl, Vec::<Unit>::new());
    // SAFETY: the context is current. A shader that is attached lasts as long as its program.
    unsafe {
        let program = objects.own(gl.create_program(), Object::Program)?;
        for own in pipeline.shaders().into_iter().map(|id| &scene[id]) {
            let Printed { text, units: more } = printed(own)?;
            if more
                .iter()
                .any(|new| units.iter().any(|old| (old.kind, old.index) == (new.kind, new.index)))
            {
                return unsupported("two stages with so many resources");
            }
            units.extend(more);
            let kind = match own.stage {
                Stage::Vertex => glow::VERTEX_SHADER,
                Stage::Fragment => glow::FRAGMENT_SHADER,
                _ => glow::COMPUTE_SHADER,
            };
            let shader = gl.create_shader(kind).map_err(|why| Fault::DeviceLost.because(why))?;
            gl.attach_shader(program, shader);
            gl.delete_shader(shader);
            gl.shader_source(shader, &text);
            gl.compile_shader(shader);
            if !gl.get_shader_compile_status(shader) {
                return Err(refusal(gl.get_shader_info_log(shader)));
            }
        }
        gl.link_program(program);
        match gl.get_program_link_status(program) {
            true => Ok((program, units)),
            false => Err(refusal(gl.get_program_info_log(program))),
        }
    }
}
