//! A writer's HLSL, which is for Direct3D, with the declarations that Vulkan has in their place.

use std::sync::LazyLock;

use isoshade_scene::interface::DescriptorKind;
use isoshade_scene::{Shader, Slot, Text};
use isoshade_source::print::HLSL_GROUPS;
use isoshade_spirv::{BuiltIn, ImageFormat};
use isoshade_tools::pattern;
use regex::{Captures, Regex};

use crate::{Fault, Stop};

/// What is sought, and what takes its place.
const REPLACEMENTS: [(&str, &str); 5] = [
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
    (r"((?:\w+ )+\w+(?:\[\d+\])* : (?:LOC|TEXCOORD|SV_Target)(\d+)\b)", "[[vk::location($2)]] $1"),
    // Direct3D has no input for the number of workgroups, so writers take it from a buffer.
    (r"(?s)cbuffer SPIRV_Cross_NumWorkgroups\b.*?\};\n", ""),
    (
        r"SPIRV_Cross_NumWorkgroups\w*count|uint3\(_NagaConstants\.first_vertex, _NagaConstants\.first_instance, _NagaConstants\.other\)",
        "isoshade_groups",
    ),
];

/// The functions that mean more in Direct3D than SPIR-V's do, each with the overloads for floats `F` and integers
/// `I` that say so: edges may fall, and a fraction has no sign.
const FUNCTIONS: [(&str, &str); 2] = [
    (
        "smoothstep",
        "F $(F a, F b, F x) { F t = saturate((x - a) / (b - a)); return t * t * (3 - 2 * t); }",
    ),
    (
        "frexp",
        "F $(F x, out I e) { return abs(frexp(x, e)); } F $(F x, out F e) { I n; F f = $(x, n); e = F(n); return f; }",
    ),
];

/// What defines `clamp`, whose bounds may cross, and those of [`FUNCTIONS`] that `source` calls.
fn definitions(source: &str) -> String {
    let each = FUNCTIONS.iter().filter(|it| source.contains(&format!("{}(", it.0))).map(|(name, overloads)| {
        format!(
            "#define OVERLOADS(F, I) {}\nOVERLOADS(float, int) OVERLOADS(float2, int2) OVERLOADS(float3, int3) \
             OVERLOADS(float4, int4)\n#undef OVERLOADS\n#define {name} isoshade_{name}\n",
            overloads.replace('$', &format!("isoshade_{name}"))
        )
    });
    each.collect::<String>() + "#define clamp(x, low, high) min(max(x, low), high)\n"
}

/// `text`, which was written for `shader`.
pub fn for_vulkan(text: &Text, shader: &Shader) -> Result<Text, Stop> {
    static PATTERNS: LazyLock<[Regex; 5]> = LazyLock::new(|| REPLACEMENTS.map(|it| pattern(it.0)));
    static IMAGE: LazyLock<Regex> = LazyLock::new(|| {
        pattern(r"(?m)^(?:globallycoherent )?RWTexture.* : register\(u(\d+)(?:, space(\d+))?\);")
    });
    let interface = shader.interface().map_err(|it| Fault::Ours.because(it))?;
    if interface.push_constants().is_some_and(|it| it.1) {
        return Err(Fault::Unsupported.because("push constants"));
    }
    let mut source = text.as_str().into_owned();
    for (regex, (_, new)) in PATTERNS.iter().zip(REPLACEMENTS) {
        source = regex.replace_all(&source, new).into_owned();
    }
    source.insert_str(0, &definitions(&source));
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

/// What Slang reads in its own way, and what takes its place.
const FOR_SLANG: [(&str, &str); 3] = [
    // It calls no function for a constant.
    (r"(?m)^static const (.* = .*\w\(.*;)$", "static $1"),
    // It takes no hint before a switch.
    (r"\[(?:flatten|branch)\](\s*switch\b)", "$1"),
    // It overlooks `row_major` on an array, and has a fourth parameter of the type for that.
    (r"\brow_major (\w+)(\d)x(\d) (\w+\[)", "matrix<$1, $2, $3, 1> $4"),
];

/// `text` with other words for the HLSL that Slang reads in its own way.
pub fn for_slang(text: Text) -> Text {
    static PATTERNS: LazyLock<[Regex; 3]> = LazyLock::new(|| FOR_SLANG.map(|it| pattern(it.0)));
    static CAST: LazyLock<Regex> = LazyLock::new(|| pattern(r"\((\w+)((?:\[\d+\]){2,})\)0"));
    // It takes the lengths in the name of a type from the inside out.
    let mut source = CAST
        .replace_all(&text.as_str(), |found: &Captures| {
            format!("({}{})0", &found[1], String::from_iter(found[2].split_inclusive(']').rev()))
        })
        .into_owned();
    for (regex, (_, new)) in PATTERNS.iter().zip(FOR_SLANG) {
        source = regex.replace_all(&source, new).into_owned();
    }
    Text { bytes: source.into(), ..text }
}

/// The location of the one output of `text`, if the entry point's own semantic gives that.
pub fn result_location(text: &Text) -> Option<u32> {
    static RESULT: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?m)\) : SV_Target(\d+)\s*\{?$"));
    RESULT.captures(&text.as_str())?[1].parse().ok()
}
