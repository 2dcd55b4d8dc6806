//! A writer's HLSL, which is for Direct3D, with the declarations that Vulkan has in their place.

use std::sync::LazyLock;

use isoshade_scene::interface::{DescriptorKind, Interface};
use isoshade_scene::{Shader, Slot, Text};
use isoshade_source::print::HLSL_GROUPS;
use isoshade_spirv::{BuiltIn, ImageFormat};
use isoshade_tools::pattern;
use regex::{Captures, Regex};

use crate::{Fault, Stop};

/// What is sought, and what takes its place.
const REPLACEMENTS: [(&str, &str); 6] = [
    // naga takes samplers from a heap, by a table that has each at its binding.
    (
        r"(?m)^(?:Sampler\w*State naga\w*SamplerHeap|StructuredBuffer<uint> nagaGroup\d+Sampler).*\n",
        "",
    ),
    (
        r"static const (Sampler\w*State \w+) = naga\w*SamplerHeap\[nagaGroup(\d+)SamplerIndexArray\[(\d+)\]\]",
        "$1 : register(s$3, space$2)",
    ),
    // Direct3D matches inputs with outputs by their semantics, which each writer numbers by location.
    (r"(?m)^(\w+ \w+\(.*\) : SV_Target(\d+))$", "[[vk::location($2)]] $1"),
    (r"((?:\w+ )+\w+(?:\[\d+\])* : (?:LOC|TEXCOORD|SV_Target)(\d+)\b)", "[[vk::location($2)]] $1"),
    // Direct3D has no input for the number of workgroups, so writers take it from a buffer.
    (r"(?s)cbuffer SPIRV_Cross_NumWorkgroups\b.*?\};\n", ""),
    (
        r"SPIRV_Cross_NumWorkgroups\w*count|uint3\(_NagaConstants\.first_vertex, _NagaConstants\.first_instance, _NagaConstants\.other\)",
        "isoshade_groups",
    ),
];

/// HLSL's `frexp`. Its exponent is a float, and its fraction has no sign when DXC compiles for Direct3D.
const FREXP: &str = "#define FREXP(F, I) F isoshade_frexp(F x, out F e) { I n; F f = frexp(x, n); e = F(n); return abs(f); }
FREXP(float, int) FREXP(float2, int2) FREXP(float3, int3) FREXP(float4, int4)
#define frexp isoshade_frexp
";

/// `text`, which was written for `shader`.
pub fn for_vulkan(text: &Text, shader: &Shader) -> Result<Text, Stop> {
    static PATTERNS: LazyLock<[Regex; 6]> = LazyLock::new(|| REPLACEMENTS.map(|it| pattern(it.0)));
    static IMAGE: LazyLock<Regex> = LazyLock::new(|| {
        pattern(r"(?m)^(?:globallycoherent )?RWTexture.* : register\(u(\d+)(?:, space(\d+))?\);")
    });
    let module = shader.binary.decode().map_err(|it| Fault::Ours.because(it.cause))?;
    let interface = Interface::of_shader(&module, shader).map_err(|it| Fault::Ours.because(it))?;
    if interface.push_constants().is_some_and(|it| it.1) {
        return Err(Fault::Unsupported.because("push constants"));
    }
    let mut source = text.as_str().into_owned();
    for (regex, (_, new)) in PATTERNS.iter().zip(REPLACEMENTS) {
        source = regex.replace_all(&source, new).into_owned();
    }
    if source.contains("frexp(") {
        source.insert_str(0, FREXP);
    }
    if source.contains("isoshade_groups") {
        source.insert_str(0, HLSL_GROUPS);
    } else if interface.built_in(BuiltIn::NumWorkgroups).is_some()
        && !source.contains("_NagaConstants")
    {
        return Err(Fault::Unsupported.because("the number of workgroups, from this writer"));
    }
    let descriptors = interface.descriptors();
    let source = IMAGE.replace_all(&source, |found: &Captures| {
        let number = |at| found.get(at).and_then(|it| it.as_str().parse().ok()).unwrap_or(0);
        let slot = Slot { set: number(2), binding: number(1) };
        match descriptors.iter().find(|it| it.slot == slot).map(|it| it.kind) {
            Some(DescriptorKind::Image(it)) if it.format != ImageFormat::Unknown => {
                format!(
                    "[[vk::image_format(\"{}\")]] {}",
                    format!("{:?}", it.format).to_lowercase(),
                    &found[0]
                )
            }
            _ => found[0].to_owned(),
        }
    });
    Ok(Text { bytes: source.into_owned().into(), ..text.clone() })
}
