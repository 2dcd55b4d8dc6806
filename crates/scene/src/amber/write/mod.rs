//! Scene to script.

mod pipeline;
mod resources;
mod steps;

use super::keywords::REQUIREMENTS;
use super::needs;
use crate::reflect::partner;
use crate::{ImageKind, Requirement, Scene, Shader, Text};
use isoshade_spirv::text;

const ABOUT_LAYERS: &str =
    "Only isoshade reads DIM_2D_ARRAY and DIM_CUBE: Amber itself has no images with layers.";

const ABOUT_ADDRESSES: &str =
    "Only isoshade reads ADDRESS_OF, which writes a device address into a buffer.";

const ABOUT_WGSL: &str = "Only isoshade reads a shader in WGSL.";

/// A sentence on each thing in the script of `scene` that Amber itself does not read.
pub fn extensions(scene: &Scene) -> impl Iterator<Item = &'static str> {
    let mut kinds = scene.resources.iter().filter_map(|it| Some(it.image()?.kind));
    let has_layers =
        kinds.any(|it| matches!(it, ImageKind::D2Array | ImageKind::Cube | ImageKind::CubeArray));
    let all = [
        (has_layers, ABOUT_LAYERS),
        (scene.shaders.iter().any(|it| it.source.is_some()), ABOUT_WGSL),
        (!scene.addresses.is_empty(), ABOUT_ADDRESSES),
    ];
    all.into_iter().filter_map(|(is_used, sentence)| is_used.then_some(sentence))
}

/// A self-contained script that opens with `comment`, or what the scene has that Amber lacks.
pub fn write(scene: &Scene, comment: &str) -> Result<String, String> {
    let comment = comment.lines().map(|line| format!("# {line}").trim_end().to_owned());
    let mut paragraphs = vec!["#!amber".to_owned(), lines(comment)];
    paragraphs.extend(extensions(scene).map(|it| format!("# {it}")));
    paragraphs.push(lines(needs::of(scene).union(&scene.requirements).map(requirement)));
    let passthrough = partner::passthrough();
    for it in &scene.shaders {
        paragraphs.push(match it.binary == passthrough.binary {
            true => format!("SHADER vertex {} PASSTHROUGH", it.name),
            false => shader(it)?,
        });
    }
    for resource in &scene.resources {
        paragraphs.push(resources::resource(resource)?);
    }
    let address = |it: &crate::Address| {
        format!(
            "ADDRESS_OF {} IN {} OFFSET {}",
            scene[it.target].name, scene[it.holder].name, it.offset
        )
    };
    paragraphs.push(lines(scene.addresses.iter().map(address)));
    paragraphs.push(lines(scene.samplers.iter().map(resources::sampler)));
    for it in &scene.pipelines {
        paragraphs.push(pipeline::pipeline(scene, it)?);
    }
    paragraphs.push(lines(steps::all(scene)));
    paragraphs.retain(|paragraph| !paragraph.is_empty());
    Ok(paragraphs.join("\n\n") + "\n")
}

fn lines(lines: impl IntoIterator<Item = String>) -> String {
    lines.into_iter().collect::<Vec<_>>().join("\n")
}

fn spaced(words: impl IntoIterator<Item = impl ToString>) -> String {
    words.into_iter().map(|word| word.to_string()).collect::<Vec<_>>().join(" ")
}

/// A float as Amber takes it: with a point, and an infinity as a number that overflows.
fn float(value: impl ToString) -> String {
    match value.to_string() {
        text if text.ends_with("inf") => text.replace("inf", "1.0e999"),
        text if text == "NaN" || text.contains('.') => text,
        text => text + ".0",
    }
}

fn requirement(it: &Requirement) -> String {
    let (Requirement::InstanceExtension(name)
    | Requirement::DeviceExtension(name)
    | Requirement::Feature(name)
    | Requirement::Property(name)) = it;
    let keyword = REQUIREMENTS.iter().find(|(_, kind)| kind(name.clone()) == *it);
    format!("{} {name}", keyword.map_or("", |it| it.0))
}

fn wgsl(Shader { name, stage, entry, .. }: &Shader, text: &Text) -> String {
    let source = text.as_str();
    let head =
        if text.error.is_some() { "INVALID".to_owned() } else { format!("ENTRY_POINT {entry}") };
    let overrides =
        text.overrides.iter().map(|it| format!(" OVERRIDE {} {}", it.name, float(it.value)));
    let printing = text.printing.map(|it| format!(" PRINTED {} STYLE {}", it.language, it.style.0));
    let head = format!(
        "SHADER {stage} {name} WGSL {head}{}",
        String::from_iter(overrides.chain(printing))
    );
    // A recipe names its sites by their offsets, so no byte may change.
    if source.ends_with('\n')
        && !source.contains("END")
        && !source.contains(|it: char| it.is_control() && !"\n\t".contains(it))
    {
        return format!("{head}\n{source}END");
    }
    let quoted = source
        .split_inclusive('\n')
        .map(|it| serde_json::Value::from(it).to_string().replace("END", r"\u0045ND"));
    format!("{head} QUOTED\n{}\nEND", lines(quoted))
}

fn shader(shader: &Shader) -> Result<String, String> {
    let Shader { name, stage, entry, binary, .. } = shader;
    let module = binary.decode().map_err(|error| error.to_string())?;
    if entry.is_empty() || entry.contains(|c: char| c.is_whitespace() || "#,\"".contains(c)) {
        return Err(format!("an entry point named {entry:?}"));
    }
    if let Some(text) = &shader.source {
        return Ok(wgsl(shader, text));
    }
    // Amber ends a shader at these letters wherever they stand, which can only be in a string.
    let source = text::disassemble(&module).replace("END", "EN\\D");
    Ok(format!("SHADER {stage} {name} SPIRV-ASM TARGET_ENV spv{}\n{source}END", module.version))
}
