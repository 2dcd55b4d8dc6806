//! Keeping a shader fit for its scene on the way through text: its names and its bindings.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use regex::{Captures, Regex};

use super::{Language, Text, naga};
use crate::{Fault, Stop};
use isoshade_scene::{Shader, Slot};
use isoshade_spirv::{Binary, BuiltIn, Capability, Decoration, Op, Operand};
use isoshade_tools::pattern;

/// `binary` with its only entry point called as `shader`'s is, since writers rename what their
/// language reserves.
pub fn with_entry_name(binary: Binary, shader: &Shader) -> Binary {
    let Ok(mut module) = binary.decode() else { return binary };
    let mut entries = module.instructions.iter_mut().filter(|inst| inst.op == Op::EntryPoint);
    let (Some(only), None) = (entries.next(), entries.next()) else { return binary };
    let (name, _) = only.string_at(2);
    if name == shader.entry {
        return binary;
    }
    let interface = only.operands.iter().skip(2).filter(|operand| operand.id().is_some());
    let start = only.operands.iter().take(2).copied();
    only.operands = start.chain(Operand::string(&shader.entry)).chain(interface.copied()).collect();
    module.encode()
}

/// The version of GLSL in which to write `binary`. Most of a test's time goes to glslang's table of
/// built-in functions, which up to 4.40 takes a third as long to make.
pub fn glsl_version(binary: &Binary) -> &'static str {
    let is_plain = binary.decode().is_ok_and(|module| {
        let helper = [Decoration::BuiltIn as u32, BuiltIn::HelperInvocation as u32].map(Some);
        module.capabilities().all(|it| matches!(it, Capability::Shader | Capability::Matrix))
            && module.all(Op::Decorate).all(|it| [it.word_at(1), it.word_at(2)] != helper)
    });
    if is_plain { "440" } else { "460" }
}

/// A bridge's text, with the rules that SPIR-V lacks switched off where its language allows.
pub fn for_any_reader(mut text: Text) -> Text {
    let has_derivatives =
        ["textureSample", "dpd", "fwidth"].iter().any(|it| text.as_str().contains(it));
    if text.language == Language::Wgsl && has_derivatives {
        text.bytes.splice(..0, *b"diagnostic(off, derivative_uniformity);\n");
    }
    text
}

/// naga's GLSL, which is for OpenGL, with the declarations that Vulkan has in their place. `shader`
/// is what it was written from.
pub fn for_vulkan(text: &Text, shader: &Shader) -> Result<Text, Stop> {
    let source = text.as_str();
    if source.contains("_immediates_binding_") {
        // OpenGL sets them one by one, so the text says nothing of their layout.
        return Err(Fault::Unsupported.because("push constants"));
    }
    let samplers =
        if source.contains("sampler") { naga::samplers(shader)? } else { BTreeMap::new() };
    Ok(Text { bytes: declare(&source, &samplers).into_bytes(), ..text.clone() })
}

/// `samplers` has the sampler of each image that is sampled.
fn declare(source: &str, samplers: &BTreeMap<Slot, Slot>) -> String {
    // naga puts a resource's place into its name.
    static RESOURCE: LazyLock<Regex> = LazyLock::new(|| {
        pattern(
            r"(?m)^(?:uniform (?:\w+ )?(?<kind>[iu]?)sampler(?<shape>\w+) |layout\([^)]*\) (?:\w+ )*(?:uniform|buffer) (?s:.*?))(?<name>_group_(?<set>\d+)_binding_(?<binding>\d+)_\w+)(?<end>;)?",
        )
    });
    let layout = |Slot { set, binding }| format!("layout(set = {set}, binding = {binding})");
    let mut declared = Vec::new();
    let bound = RESOURCE.replace_all(source, |found: &Captures| {
        let number = |name: &str| found[name].parse().unwrap_or_default();
        let slot = Slot { set: number("set"), binding: number("binding") };
        let Some(shape) = found.name("shape").map(|it| it.as_str()) else {
            return format!("{} {}", layout(slot), &found[0]);
        };
        let (kind, name) = (&found["kind"], &found["name"]);
        let image =
            format!("{} uniform {kind}texture{}", layout(slot), shape.replace("Shadow", ""));
        let Some(&sampler) = samplers.get(&slot) else { return format!("{image} {name};") };
        let sampler_name = format!("_sampler_{}_{}", sampler.set, sampler.binding);
        let mut lines = format!("{image} {name}_image;\n");
        if !declared.contains(&sampler) {
            declared.push(sampler);
            lines += &format!("{} uniform sampler {sampler_name};\n", layout(sampler));
        }
        lines + &format!("#define {name} {kind}sampler{shape}({name}_image, {sampler_name})")
    });
    bound
        .replacen('\n', "\n#extension GL_EXT_samplerless_texture_functions : enable\n", 1)
        .replace("uniform uint naga_vs_first_instance;", "const uint naga_vs_first_instance = 0u;")
        .replace("gl_VertexID", "gl_VertexIndex")
        .replace("gl_InstanceID", "gl_InstanceIndex")
}
