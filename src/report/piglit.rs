//! A report on OpenGL as a test for piglit's `shader_runner`.

use isoshade_judge::Allowed;
use isoshade_scene::{Api, Channel, Command, Program, Slot, Vertices};
use isoshade_source::print::{Printed, UnitKind};
use isoshade_targets::gpu;

use crate::investigate::Failure;
use crate::oracle::Verdict;

pub const FILE: &str = "test.shader_test";

/// Only with its last option does `shader_runner` fill a uniform buffer by offsets.
pub const COMMAND: &str = "shader_runner test.shader_test -auto -fbo -force-no-names";

/// The test, if the driver was given a program's GLSL and piglit can show the failure. It has no way to give an
/// image its texels, nor to read most formats, so a wrong output must be in a buffer and come from buffers.
pub fn shader_test(Failure { setup, case, assessment, .. }: &Failure) -> Option<String> {
    let (scene, [pipeline]) = (&case.scene, &case.scene.pipelines[..]) else { return None };
    let is_printed = scene.subjects().into_iter().all(|it| scene[it].source.is_some());
    if setup.target.executor.api() != Api::OpenGl || !setup.target.steps.is_empty() || !is_printed {
        return None;
    }
    let mut sections = vec!["[require]\nGL >= 4.5\nGLSL >= 4.50\n".to_owned()];
    let (mut lines, mut probes, mut is_whole) = (vec!["link success".to_owned()], Vec::new(), true);
    for shader in pipeline.shaders().into_iter().map(|it| &scene[it]) {
        let Printed { text, units } = gpu::printed_for_opengl(shader).ok()?;
        sections.push(format!("[{} shader]\n{text}", shader.stage));
        for unit in units {
            let (index, (set, binding)) = (unit.index, unit.resource);
            let id = pipeline.bound_at(Slot { set, binding }).next()?.bound.resource()?;
            let words = (0..)
                .step_by(4)
                .zip(scene[id].data.as_chunks().0.iter().map(|it| i32::from_le_bytes(*it)));
            match unit.kind {
                UnitKind::Storage => {
                    lines.push(format!("ssbo {index} {}", scene[id].data.len()));
                    lines.extend(
                        words
                            .filter(|it| it.1 != 0)
                            .map(|(at, word)| format!("ssbo {index} subdata int {at} {word}")),
                    );
                    let components = case.standard.iter().flat_map(|it| it.components(id));
                    probes.extend(components.flat_map(|it| probe(index, it)));
                }
                UnitKind::Uniform => {
                    lines.push(format!("block binding {index}"));
                    let words = words.take(shader.least_size(Slot { set, binding }) / 4);
                    lines.extend(
                        words.map(|(at, word)| {
                            format!("block offset {at}\nuniform int word {word}")
                        }),
                    );
                }
                _ => is_whole = false,
            }
        }
    }
    for command in &scene.commands {
        match *command {
            Command::Dispatch { groups: [x, y, z], .. } => {
                lines.push(format!("compute {x} {y} {z}"))
            }
            Command::Draw { vertices: Vertices::Rect { .. }, .. } => {
                lines.push("draw rect -1 -1 2 2".to_owned())
            }
            Command::Draw { .. } => lines.push("draw arrays GL_TRIANGLES 0 3".to_owned()),
            Command::Clear { .. } | Command::Copy { .. } => {}
        }
    }
    match is_whole && matches!(pipeline.program, Program::Compute { .. }) {
        true => lines.extend(probes),
        false if assessment.verdict == Verdict::Mismatch => return None,
        false => {}
    }
    sections.push(format!("[test]\n{}\n", lines.join("\n")));
    Some(sections.join("\n"))
}

/// The lines that check one component of the storage buffer at `index`.
fn probe(index: u32, (offset, channel, allowed): (usize, Channel, Allowed)) -> Vec<String> {
    let float = |relation, bound| {
        format!("probe ssbo float {index} {offset} {relation} {:e}", bound as f32)
    };
    match (channel, allowed, allowed.bounds(channel)) {
        (Channel::Float(32), _, Some((least, most))) => vec![float(">=", least), float("<=", most)],
        (_, Allowed::Exact(bits), _) if channel.bits() == 32 => {
            vec![format!("probe ssbo uint {index} {offset} == {bits:#x}")]
        }
        _ => Vec::new(),
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use isoshade_judge::Case;
    use isoshade_scene::load;
    use isoshade_targets::{Catalogue, Setup};

    use super::*;
    use crate::oracle::Assessment;

    fn test_for(text: &str, verdict: Verdict) -> Option<String> {
        let case = Case::of(&load::contents("a.wgsl".as_ref(), text.as_bytes()).unwrap()[0].input)
            .unwrap();
        let setup = Setup::unprobed(Catalogue::default().target("gl", None).unwrap());
        let mut failure = Failure::new(Arc::new(setup), case.clone(), Assessment::new(verdict, ""));
        failure.case = case;
        shader_test(&failure)
    }

    #[test]
    fn a_kernel_gets_its_buffers_and_its_probes() {
        let text = "@group(0) @binding(3) var<uniform> given: u32;
            @group(0) @binding(5) var<storage, read_write> result: vec2f;
            @compute @workgroup_size(1) fn main() { result = vec2f(f32(given), 1.0) / 3.0; }";
        let test = test_for(text, Verdict::Mismatch).unwrap();
        let expected = "link success
            block binding 0
            block offset 0
            uniform int word 6
            ssbo 0 16
            ssbo 0 subdata int 0 1015021568
            ssbo 0 subdata int 4 1058013184
            compute 1 1 1
            probe ssbo float 0 0 >= 1.999999e0
            probe ssbo float 0 0 <= 2.000001e0
            probe ssbo float 0 4 >= 3.3333316e-1
            probe ssbo float 0 4 <= 3.333335e-1";
        let lines = test.split_once("[test]\n").unwrap().1.lines().take(12);
        assert_eq!(Vec::from_iter(lines), Vec::from_iter(expected.lines().map(str::trim)));
    }

    #[test]
    fn a_draw_is_given_only_if_no_pixel_needs_checking() {
        let text = "@fragment fn main() -> @location(0) vec4u { return vec4u(1); }";
        assert!(
            test_for(text, Verdict::Crash)
                .unwrap()
                .ends_with("link success\ndraw rect -1 -1 2 2\n")
        );
        assert_eq!(test_for(text, Verdict::Mismatch), None);
    }
}
