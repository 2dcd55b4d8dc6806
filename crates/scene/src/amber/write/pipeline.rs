//! `PIPELINE`.

use super::{float, spaced};
use crate::amber::keywords::{
    BLEND_FACTORS, BLEND_OPS, COMPARE_OPS, DESCRIPTORS, POLYGON_MODES, STENCIL_OPS, SWITCH, keyword,
};
use crate::amber::needs;
use crate::{
    Attribute, Binding, Bound, Depth, Pipeline, PolygonMode, Program, ResourceId, Scene, Shader,
    State, Subgroups, View,
};

pub fn pipeline(scene: &Scene, pipeline: &Pipeline) -> Result<String, String> {
    let attach = |shader: &Shader| match shader.entry.as_str() {
        "main" => format!("ATTACH {}", shader.name),
        entry => format!("ATTACH {} ENTRY_POINT {entry}", shader.name),
    };
    let mut body: Vec<_> = pipeline.shaders().into_iter().map(|id| attach(&scene[id])).collect();
    let bind = |id: ResourceId, role: &str| format!("BIND BUFFER {} AS {role}", scene[id].name);
    let mut kind = "compute";
    if let Program::Graphics { attributes, attachments, size, state, .. } = &pipeline.program {
        kind = "graphics";
        body.push(format!("FRAMEBUFFER_SIZE {}", spaced(size)));
        body.extend(attributes.iter().map(|it| attribute(scene, it)));
        body.extend(state.indices.map(|id| format!("INDEX_DATA {}", scene[id].name)));
        for it in attachments {
            body.push(bind(
                it.image,
                &format!("color LOCATION {}{}", it.location, base_level(it.level)),
            ));
        }
        body.extend(attachments.iter().filter_map(|it| Some(bind(it.resolve?, "resolve"))));
        body.extend(state.depth_image.map(|id| bind(id, "depth_stencil")));
        fixed_functions(state, &mut body);
    }
    if let (&Program::Compute { shader }, Some(subgroups)) = (&pipeline.program, scene.subgroups) {
        let setting = match subgroups {
            Subgroups::Consecutive(size) => format!("  REQUIRED_SIZE {size}"),
            Subgroups::Varying => "  VARYING_SIZE on".to_owned(),
        };
        let is_full = needs::has_full_subgroups(scene, &scene[shader]);
        body.extend([format!("SUBGROUP {}", scene[shader].name), setting]);
        body.extend(is_full.then(|| "  FULLY_POPULATED on".to_owned()));
        body.push("END".to_owned());
    }
    for array in pipeline.bindings.chunk_by(|a, b| a.slot == b.slot) {
        body.push(descriptors(scene, array)?);
    }
    body.extend(pipeline.push_constants.map(|id| bind(id, "push_constant")));
    Ok(format!("PIPELINE {kind} {}\n  {}\nEND", pipeline.name, body.join("\n  ")))
}

fn base_level(level: u32) -> String {
    if level == 0 { String::new() } else { format!(" BASE_MIP_LEVEL {level}") }
}

fn attribute(scene: &Scene, it: &Attribute) -> String {
    let buffer = &scene[it.buffer];
    let mut line = format!("VERTEX_DATA {} LOCATION {}", buffer.name, it.location);
    if it.is_per_instance {
        line += " RATE instance";
    }
    let is_plain =
        (it.format, it.offset, it.stride as usize) == (buffer.format, 0, it.format.bytes());
    if !is_plain || it.format.count == 3 {
        line += &format!(" FORMAT {} OFFSET {} STRIDE {}", it.format, it.offset, it.stride);
    }
    line
}

/// The line for the bindings of one slot.
fn descriptors(scene: &Scene, all: &[Binding]) -> Result<String, String> {
    let Binding { slot, bound, view } = all[0];
    let names = spaced(all.iter().map(|it| match it.bound {
        Bound::Sampler(id) => scene[id].name.as_str(),
        bound => bound.resource().map_or("", |id| &scene[id].name),
    }));
    let array = if all.len() > 1 { "_ARRAY" } else { "" };
    let what = match bound {
        Bound::Sampler(_) => format!("SAMPLER{array} {names}"),
        Bound::Combined(_, sampler) => {
            if all.iter().any(|it| !matches!(it.bound, Bound::Combined(_, its) if its == sampler)) {
                return Err("an array of images with several samplers".to_owned());
            }
            format!(
                "BUFFER{array} {names} AS combined_image_sampler SAMPLER {}",
                scene[sampler].name
            )
        }
        _ => {
            let kind =
                DESCRIPTORS.iter().find(|(_, kind)| bound.resource().map(kind) == Some(bound));
            format!("BUFFER{array} {names} AS {}", kind.map_or("", |it| it.0))
        }
    };
    let mut line = format!("BIND {what} DESCRIPTOR_SET {} BINDING {}", slot.set, slot.binding);
    if let View::FromLevel(level) = view {
        line += &base_level(level);
    } else if all.iter().any(|it| it.view != View::Whole) {
        let spans =
            || all.iter().filter_map(|it| Some(it.view.bytes(&scene[it.bound.resource()?])));
        let (offsets, sizes) =
            (spaced(spans().map(|it| it.start)), spaced(spans().map(|it| it.len())));
        line += &format!(" DESCRIPTOR_OFFSET {offsets} DESCRIPTOR_RANGE {sizes}");
    }
    Ok(line)
}

fn fixed_functions(state: &State, body: &mut Vec<String>) {
    if let Some(it) = state.viewport {
        let [position, size] = [it.position, it.size].map(|pair| spaced(pair.map(float)));
        let [near, far] = it.depths.map(float);
        body.push(format!("VIEWPORT {position} SIZE {size} MIN_DEPTH {near} MAX_DEPTH {far}"));
    }
    if state.polygon_mode != PolygonMode::Fill {
        body.push(format!("POLYGON_MODE {}", keyword(POLYGON_MODES, state.polygon_mode)));
    }
    let mut block = |head: &str, settings: &[(&str, &str)]| {
        body.push(head.to_owned());
        body.extend(settings.iter().map(|(key, value)| format!("  {key} {value}")));
        body.push("END".to_owned());
    };
    if state.depth != Depth::default() {
        let it = state.depth;
        let [constant, clamp, slope] = [it.bias.constant, it.bias.clamp, it.bias.slope].map(float);
        block(
            "DEPTH",
            &[
                ("TEST", keyword(SWITCH, it.is_tested)),
                ("WRITE", keyword(SWITCH, it.is_written)),
                ("COMPARE_OP", keyword(COMPARE_OPS, it.comparison)),
                ("CLAMP", keyword(SWITCH, it.is_clamped)),
                ("BIAS", &format!("constant {constant} clamp {clamp} slope {slope}")),
            ],
        );
    }
    for (it, head) in state.stencil.iter().flatten().zip(["STENCIL front", "STENCIL back"]) {
        block(
            head,
            &[
                ("TEST", "on"),
                ("FAIL_OP", keyword(STENCIL_OPS, it.on_fail)),
                ("PASS_OP", keyword(STENCIL_OPS, it.on_pass)),
                ("DEPTH_FAIL_OP", keyword(STENCIL_OPS, it.on_depth_fail)),
                ("COMPARE_OP", keyword(COMPARE_OPS, it.comparison)),
                ("COMPARE_MASK", &it.compare_mask.to_string()),
                ("WRITE_MASK", &it.write_mask.to_string()),
                ("REFERENCE", &it.reference.to_string()),
            ],
        );
    }
    if let Some([colour, alpha]) = state.blend {
        block(
            "BLEND",
            &[
                ("SRC_COLOR_FACTOR", keyword(BLEND_FACTORS, colour.source)),
                ("DST_COLOR_FACTOR", keyword(BLEND_FACTORS, colour.destination)),
                ("COLOR_OP", keyword(BLEND_OPS, colour.operation)),
                ("SRC_ALPHA_FACTOR", keyword(BLEND_FACTORS, alpha.source)),
                ("DST_ALPHA_FACTOR", keyword(BLEND_FACTORS, alpha.destination)),
                ("ALPHA_OP", keyword(BLEND_OPS, alpha.operation)),
            ],
        );
    }
}
