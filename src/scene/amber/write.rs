//! Scene to script.

use std::collections::BTreeSet;

use super::{ADDRESS_MODES, FILTERS, IMAGE_KINDS, Keywords, TOPOLOGIES};
use crate::scene::reflect::partner;
use crate::scene::{
    Binding, Bound, Channel, Check, Command, Expectation, ImageKind, Measure, Pipeline, Program,
    Region, Resource, ResourceId, Run, Sampler, Scene, Shader, Stage, Tolerance, Vertices,
};
use crate::spirv::{Capability, Op, text};

/// The device features that Amber must be told to enable, by the capability that needs each.
const FEATURES: [(Capability, &str); 8] = [
    (Capability::Float64, "shaderFloat64"),
    (Capability::Int64, "shaderInt64"),
    (Capability::Int16, "shaderInt16"),
    (Capability::Float16, "Float16Int8Features.shaderFloat16"),
    (Capability::Int8, "Float16Int8Features.shaderInt8"),
    (Capability::StorageBuffer16BitAccess, "Storage16BitFeatures.storageBuffer16BitAccess"),
    (
        Capability::UniformAndStorageBuffer16BitAccess,
        "Storage16BitFeatures.uniformAndStorageBuffer16BitAccess",
    ),
    (Capability::ImageGatherExtended, "shaderImageGatherExtended"),
];

/// A self-contained script that opens with `comment`, or what the scene has that Amber lacks.
pub fn write(scene: &Scene, comment: &str) -> Result<String, String> {
    let comment = comment.lines().map(|line| format!("# {line}").trim_end().to_owned());
    let mut paragraphs = vec!["#!amber".to_owned(), lines(comment), lines(requirements(scene)?)];
    for shader in &scene.shaders {
        paragraphs.push(write_shader(shader)?);
    }
    for resource in &scene.resources {
        paragraphs.push(write_resource(resource)?);
    }
    paragraphs.push(lines(scene.samplers.iter().map(write_sampler)));
    paragraphs.extend(scene.pipelines.iter().map(|pipeline| write_pipeline(scene, pipeline)));
    let steps = (0..=scene.commands.len()).flat_map(|done| {
        let due = scene.expectations.iter().filter(move |expectation| expectation.after == done);
        let next = scene.commands.get(done).map(|command| write_command(scene, command));
        due.map(|expectation| write_expectation(scene, expectation)).chain(next)
    });
    paragraphs.push(lines(steps));
    paragraphs.retain(|paragraph| !paragraph.is_empty());
    Ok(paragraphs.join("\n\n") + "\n")
}

fn lines(lines: impl IntoIterator<Item = String>) -> String {
    lines.into_iter().collect::<Vec<_>>().join("\n")
}

fn spaced(words: impl IntoIterator<Item = impl ToString>) -> String {
    words.into_iter().map(|word| word.to_string()).collect::<Vec<_>>().join(" ")
}

fn keyword<T: PartialEq>(keywords: Keywords<T>, value: T) -> &'static str {
    keywords.iter().find(|(_, known)| *known == value).map_or("", |(keyword, _)| keyword)
}

fn requirements(scene: &Scene) -> Result<BTreeSet<String>, String> {
    let mut all = BTreeSet::new();
    for pipeline in &scene.pipelines {
        let stores = pipeline.outputs().count() > pipeline.attachments().len();
        for shader in pipeline.shaders().into_iter().map(|id| &scene[id]) {
            let module = shader.binary.decode().map_err(|error| error.to_string())?;
            let needed = FEATURES.iter().filter(|(it, _)| module.capabilities().any(|c| c == *it));
            let for_stores = match shader.stage {
                _ if !stores || shader.is_partner => None,
                Stage::Vertex => Some("vertexPipelineStoresAndAtomics"),
                Stage::Fragment => Some("fragmentStoresAndAtomics"),
                Stage::Compute => None,
            };
            let features = needed.map(|&(_, feature)| feature).chain(for_stores);
            all.extend(features.map(|feature| format!("DEVICE_FEATURE {feature}")));
            if module.all(Op::TerminateInvocation).next().is_some() {
                all.insert("DEVICE_EXTENSION VK_KHR_shader_terminate_invocation".to_owned());
            }
        }
    }
    Ok(all)
}

fn write_shader(shader: &Shader) -> Result<String, String> {
    let Shader { name, stage, entry, binary, .. } = shader;
    if *binary == partner::passthrough().binary {
        return Ok(format!("SHADER vertex {name} PASSTHROUGH"));
    }
    let module = binary.decode().map_err(|error| error.to_string())?;
    let source = text::disassemble(&module);
    if source.lines().any(|line| line.trim_start().starts_with("END")) {
        return Err("a string with a line that starts with END".to_owned());
    }
    if entry.is_empty() || entry.contains(|c: char| c.is_whitespace() || c == '#' || c == ',') {
        return Err(format!("an entry point named {entry:?}"));
    }
    Ok(format!("SHADER {stage} {name} SPIRV-ASM TARGET_ENV spv{}\n{source}END", module.version))
}

/// Amber takes a number for a float only if it has a point.
fn number(channel: Channel, value: f64) -> String {
    let text = match channel {
        Channel::Float(32) if f64::from(value as f32) == value => (value as f32).to_string(),
        _ => value.to_string(),
    };
    let needs_point =
        matches!(channel, Channel::Float(_)) && value.is_finite() && !text.contains('.');
    if needs_point { text + ".0" } else { text }
}

fn write_resource(resource: &Resource) -> Result<String, String> {
    let Resource { name, format, data, .. } = resource;
    let channel = format.channel;
    let is_blank = data.iter().all(|&byte| byte == 0);
    let head = match resource.image() {
        None if data.is_empty() => return Ok(format!("BUFFER {name} FORMAT {format}")),
        None if is_blank => {
            format!("BUFFER {name} DATA_TYPE {format} SIZE {}", data.len() / format.bytes())
        }
        None => format!("BUFFER {name} DATA_TYPE {format}"),
        Some(shape) => {
            let sides = [("WIDTH", shape.width), ("HEIGHT", shape.height), ("DEPTH", shape.depth)];
            let dimensions = match shape.kind {
                ImageKind::D1 => 1,
                ImageKind::D2 => 2,
                ImageKind::D3 => 3,
                ImageKind::D2Array | ImageKind::Cube => {
                    return Err("an image with layers".to_owned());
                }
            };
            let sides =
                spaced(sides[..dimensions].iter().map(|(side, size)| format!("{side} {size}")));
            format!("IMAGE {name} FORMAT {format} {} {sides}", keyword(IMAGE_KINDS, shape.kind))
        }
    };
    if is_blank {
        return Ok(format!("{head} FILL {}", number(channel, 0.0)));
    }
    let row = |row: &[u8]| {
        spaced(row.chunks_exact(channel.bytes()).map(|it| number(channel, channel.read(it))))
    };
    Ok(format!("{head} DATA\n{}\nEND", lines(data.chunks(16 * channel.bytes()).map(row))))
}

fn write_sampler(sampler: &Sampler) -> String {
    let [magnify, minify] = [sampler.mag_filter, sampler.min_filter].map(|it| keyword(FILTERS, it));
    let [u, v, w] = sampler.address.map(|mode| keyword(ADDRESS_MODES, mode));
    format!(
        "SAMPLER {} MAG_FILTER {magnify} MIN_FILTER {minify} \
         ADDRESS_MODE_U {u} ADDRESS_MODE_V {v} ADDRESS_MODE_W {w}",
        sampler.name
    )
}

fn write_pipeline(scene: &Scene, pipeline: &Pipeline) -> String {
    let attach = |shader: &Shader| match shader.entry.as_str() {
        "main" => format!("ATTACH {}", shader.name),
        entry => format!("ATTACH {} ENTRY_POINT {entry}", shader.name),
    };
    let mut body: Vec<String> =
        pipeline.shaders().into_iter().map(|id| attach(&scene[id])).collect();
    let bind = |id: ResourceId, role: &str| format!("BIND BUFFER {} AS {role}", scene[id].name);
    let mut kind = "compute";
    if let Program::Graphics { attributes, attachments, size, .. } = &pipeline.program {
        kind = "graphics";
        body.push(format!("FRAMEBUFFER_SIZE {}", spaced(size)));
        for it in attributes {
            body.push(format!("VERTEX_DATA {} LOCATION {}", scene[it.buffer].name, it.location));
        }
        body.extend(
            attachments.iter().map(|it| bind(it.image, &format!("color LOCATION {}", it.location))),
        );
    }
    for &Binding { slot, bound, .. } in &pipeline.bindings {
        let what = match bound {
            Bound::Uniform(id) => bind(id, "uniform"),
            Bound::Storage(id) => bind(id, "storage"),
            Bound::Texture(id) => bind(id, "sampled_image"),
            Bound::StorageImage(id) => bind(id, "storage_image"),
            Bound::UniformTexels(id) => bind(id, "uniform_texel_buffer"),
            Bound::StorageTexels(id) => bind(id, "storage_texel_buffer"),
            Bound::Sampler(id) => format!("BIND SAMPLER {}", scene[id].name),
            Bound::Combined(id, sampler) => {
                bind(id, &format!("combined_image_sampler SAMPLER {}", scene[sampler].name))
            }
        };
        body.push(format!("{what} DESCRIPTOR_SET {} BINDING {}", slot.set, slot.binding));
    }
    body.extend(pipeline.push_constants.map(|id| bind(id, "push_constant")));
    format!("PIPELINE {kind} {}\n  {}\nEND", pipeline.name, body.join("\n  "))
}

fn write_command(scene: &Scene, command: &Command) -> String {
    match *command {
        Command::Copy { from, to } => format!("COPY {} TO {}", scene[from].name, scene[to].name),
        Command::Draw { pipeline, vertices: Vertices::Grid { position, size, cells } } => format!(
            "RUN {} DRAW_GRID POS {} SIZE {} CELLS {}",
            scene[pipeline].name,
            spaced(position),
            spaced(size),
            spaced(cells)
        ),
        Command::Clear { pipeline, colour, .. } => {
            let (name, levels) =
                (&scene[pipeline].name, colour.map(|value| (value * 255.0).round()));
            format!("CLEAR_COLOR {name} {}\nCLEAR {name}", spaced(levels))
        }
        Command::Draw { pipeline, vertices: Vertices::Rect { position, size } } => {
            let name = &scene[pipeline].name;
            format!("RUN {name} DRAW_RECT POS {} SIZE {}", spaced(position), spaced(size))
        }
        Command::Draw {
            pipeline,
            vertices: Vertices::Array { topology, run: Run { first, count }, .. },
        } => {
            let (name, topology) = (&scene[pipeline].name, keyword(TOPOLOGIES, topology));
            format!("RUN {name} DRAW_ARRAY AS {topology} START_IDX {first} COUNT {count}")
        }
        Command::Dispatch { pipeline, groups } => {
            format!("RUN {} {}", scene[pipeline].name, spaced(groups))
        }
    }
}

fn write_expectation(scene: &Scene, expectation: &Expectation) -> String {
    let resource = &scene[expectation.resource];
    let tolerances = |all: &[Tolerance]| {
        let words = all.iter().map(|tolerance| match tolerance {
            Tolerance::Absolute(amount) => amount.to_string(),
            Tolerance::Percent(amount) => format!("{amount}%"),
        });
        if all.is_empty() { String::new() } else { format!(" TOLERANCE {}", spaced(words)) }
    };
    let check = match &expectation.check {
        Check::Colour { region: Region { x, y, width, height }, colour, tolerance } => {
            let comparison = if colour.len() == 3 { "EQ_RGB" } else { "EQ_RGBA" };
            let (colour, tolerance) = (spaced(colour), tolerances(tolerance));
            format!("IDX {x} {y} SIZE {width} {height} {comparison} {colour}{tolerance}")
        }
        Check::Values { offset, values, tolerance, .. } => {
            // Amber compares in double precision, so every digit counts.
            let channel = match resource.format.channel {
                Channel::Float(_) => Channel::Float(64),
                other => other,
            };
            let values = spaced(values.iter().map(|&value| number(channel, value.into())));
            format!("IDX {offset}{} EQ {values}", tolerances(tolerance.as_slice()))
        }
        Check::Buffer { other, measure: Measure::Same } => {
            format!("EQ_BUFFER {}", scene[*other].name)
        }
        Check::Buffer { other, measure: Measure::Rmse(limit) } => {
            format!("RMSE_BUFFER {} TOLERANCE {limit}", scene[*other].name)
        }
        Check::Buffer { other, measure: Measure::Histogram(limit) } => {
            format!("EQ_HISTOGRAM_EMD_BUFFER {} TOLERANCE {limit}", scene[*other].name)
        }
    };
    format!("EXPECT {} {check}", resource.name)
}
