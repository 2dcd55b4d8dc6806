//! A writer's GLSL for OpenGL, with the declarations that Vulkan has in their place. OpenGL has no sets
//! and no samplers of their own, and each writer tells in its own way where a resource came from.

use std::sync::LazyLock;

use isoshade_scene::interface::DescriptorKind;
use isoshade_scene::{Shader, Slot, Text};
use isoshade_spirv::{Module, Op};
use isoshade_tools::pattern;
use regex::{Captures, Regex};
use serde::{Deserialize, Serialize};

use super::naga;
use crate::declared::{self, Declared};
use crate::{Fault, Stop};

/// Who has written a text.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Writer {
    /// It puts a resource's place into its name.
    Naga,
    /// It declares buffers and storage images in their order, and names a texture with its sampler.
    Tint,
    /// It keeps bindings and drops sets, and names a texture with its sampler.
    SpirvCross,
}

/// A texture that a text declares, by the prefix and the suffix of `sampler` in its type.
struct Texture<'t> {
    kind: &'t str,
    shape: &'t str,
    name: &'t str,
}

fn layout(Slot { set, binding }: Slot) -> String {
    format!("layout(set = {set}, binding = {binding})")
}

impl Texture<'_> {
    /// Its declaration apart from its sampler's, which comes too unless it is among `declared`.
    fn declaration(&self, slot: Slot, sampler: Option<Slot>, declared: &mut Vec<Slot>) -> String {
        let Self { kind, shape, name } = self;
        let image =
            format!("{} uniform {kind}texture{}", layout(slot), shape.replace("Shadow", ""));
        let Some(sampler) = sampler else { return format!("{image} {name};") };
        let sampler_name = format!("_sampler_{}_{}", sampler.set, sampler.binding);
        let mut lines = format!("{image} {name}_image;\n");
        if !declared.contains(&sampler) {
            declared.push(sampler);
            lines += &format!("{} uniform sampler {sampler_name};\n", layout(sampler));
        }
        lines + &format!("#define {name} {kind}sampler{shape}({name}_image, {sampler_name})")
    }
}

impl Writer {
    /// `text` for Vulkan. `shader` is what it was written from.
    pub fn for_vulkan(self, text: &Text, shader: &Shader) -> Result<Text, Stop> {
        let interface = shader.interface().map_err(|it| Fault::Ours.because(it))?;
        if interface.push_constants().is_some_and(|it| it.1) {
            // OpenGL sets them one by one, so the text says nothing of their layout.
            return Err(Fault::Unsupported.because("push constants"));
        }
        let source = without_level_counts(&text.as_str(), interface.module)?;
        let bound = match self {
            Self::Naga => bind_by_names(&source, shader)?,
            _ => self.bind(&source, &declared::resources(&interface, text)).ok_or_else(|| {
                Fault::Unsupported.because("a resource that the text does not identify")
            })?,
        };
        let source = without_conventions(&bound)?
            .replacen('\n', "\n#extension GL_EXT_samplerless_texture_functions : enable\n", 1)
            .replace("gl_VertexID", "gl_VertexIndex")
            .replace("gl_InstanceID", "gl_InstanceIndex");
        Ok(Text { bytes: source.into_bytes(), ..text.clone() })
    }

    /// Tint's or SPIRV-Cross's text with each of `resources` at its slot.
    fn bind(self, source: &str, resources: &[Declared]) -> Option<String> {
        static RESOURCE: LazyLock<Regex> = LazyLock::new(|| {
            pattern(
                r"(?m)^uniform (?:\w+ )?(?<kind>[iu]?)sampler(?<shape>\w+) (?<name>\w+);|binding = (?<binding>\d+)",
            )
        });
        let is_numbered = |it: &&Declared| match it.kind {
            DescriptorKind::Image(image) => image.storage,
            kind => kind != DescriptorKind::Sampler,
        };
        let numbered =
            Vec::from_iter(resources.iter().filter(is_numbered).filter_map(|it| it.slot));
        let count =
            RESOURCE.captures_iter(source).filter(|it| it.name("binding").is_some()).count();
        let (mut samplers, mut is_whole) = (
            Vec::new(),
            self != Self::Tint || count == numbered.len() && are_blocks_in_order(source, resources),
        );
        let mut in_order = numbered.iter();
        let bound = RESOURCE.replace_all(source, |found: &Captures| {
            let text = match found.name("binding").and_then(|it| it.as_str().parse::<u32>().ok()) {
                Some(number) => match self {
                    Self::Tint => in_order.next().copied(),
                    _ => declared::only(numbered.iter().copied().filter(|it| it.binding == number)),
                }
                .map(|it| format!("set = {}, binding = {}", it.set, it.binding)),
                None => self.pair(&found["name"], resources).map(|(slot, sampler)| {
                    let texture = Texture {
                        kind: &found["kind"],
                        shape: &found["shape"],
                        name: &found["name"],
                    };
                    texture.declaration(slot, sampler, &mut samplers)
                }),
            };
            is_whole &= text.is_some();
            text.unwrap_or_default()
        });
        is_whole.then(|| bound.into_owned())
    }

    /// The texture, and perhaps the sampler, that `name` is made of.
    fn pair(self, name: &str, resources: &[Declared]) -> Option<(Slot, Option<Slot>)> {
        let of = |is_sampler: bool| {
            resources.iter().filter(move |it| (it.kind == DescriptorKind::Sampler) == is_sampler)
        };
        let pairs = of(false)
            .flat_map(|texture| of(true).map(Some).chain([None]).map(move |it| (texture, it)));
        let is_named = |(texture, sampler): &(&Declared, Option<&Declared>)| match (self, sampler) {
            (Self::Tint, _) => {
                let own = Vec::from_iter(
                    [Some(*texture), *sampler].into_iter().flatten().map(Declared::spelling),
                );
                [name, name.get(2..).unwrap_or_default()].contains(&&*own.join("_"))
            }
            (_, _) => {
                let sampler =
                    sampler.map_or("SPIRV_Cross_DummySampler".to_owned(), Declared::spelling);
                name == format!("SPIRV_Cross_Combined{}{sampler}", texture.spelling())
            }
        };
        let (texture, sampler) = declared::only(pairs.filter(is_named))?;
        Some((texture.slot?, sampler.and_then(|it| it.slot)))
    }
}

/// Whether the blocks that Tint has named after `resources` come in the order of those.
fn are_blocks_in_order(source: &str, resources: &[Declared]) -> bool {
    static BLOCK: LazyLock<Regex> =
        LazyLock::new(|| pattern(r"(?:uniform|buffer) (?:[vf]_)?(\w+)_block\w* \{"));
    let place = |found: Captures| {
        declared::only((0..resources.len()).filter(|&at| resources[at].spelling() == found[1]))
    };
    BLOCK.captures_iter(source).filter_map(place).is_sorted()
}

/// naga's text with each resource at the slot that its name has.
fn bind_by_names(source: &str, shader: &Shader) -> Result<String, Stop> {
    static RESOURCE: LazyLock<Regex> = LazyLock::new(|| {
        pattern(
            r"(?m)^(?:uniform (?:\w+ )?(?<kind>[iu]?)sampler(?<shape>\w+) |layout\([^)]*\) (?:\w+ )*(?:uniform|buffer) (?s:.*?))(?<name>_group_(?<set>\d+)_binding_(?<binding>\d+)_\w+)(?<end>;)?",
        )
    });
    let samplers =
        if source.contains("sampler") { naga::samplers(shader)? } else { Default::default() };
    let mut declared = Vec::new();
    let bound = RESOURCE.replace_all(source, |found: &Captures| {
        let number = |name: &str| found[name].parse().unwrap_or_default();
        let slot = Slot { set: number("set"), binding: number("binding") };
        let Some(shape) = found.name("shape").map(|it| it.as_str()) else {
            return format!("{} {}", layout(slot), &found[0]);
        };
        let texture = Texture { kind: &found["kind"], shape, name: &found["name"] };
        texture.declaration(slot, samplers.get(&slot).copied(), &mut declared)
    });
    Ok(bound.into_owned())
}

/// `source` without the buffer in which Dawn tells Tint's text the number of each texture's levels. Unless `module`
/// asks for that, it only clamps a level, and one that is in bounds stays as it is under any larger number.
fn without_level_counts(source: &str, module: &Module) -> Result<String, Stop> {
    static BUFFER: LazyLock<Regex> = LazyLock::new(|| {
        pattern(
            r"layout\(.*\)\nuniform \w*TintTextureUniformData\w* \{\s*uvec4 metadata\[(\d{1,2})\];\s*\} (\w+);",
        )
    });
    let asks = [Op::ImageQueryLevels, Op::ImageQuerySamples]
        .iter()
        .any(|&it| module.all(it).next().is_some());
    if asks && BUFFER.is_match(source) {
        return Err(Fault::Unsupported
            .because("the number of levels or samples, which Dawn gives in a buffer"));
    }
    let constant = |found: &Captures| {
        let counts = "uvec4(32u),".repeat(found[1].parse().unwrap_or_default());
        format!(
            "const struct TintLevels {{ uvec4 metadata[{}]; }} {} = {{ {{ {counts} }} }};",
            &found[1], &found[2]
        )
    };
    Ok(BUFFER.replace(source, constant).into_owned())
}

/// `source` without what makes up for OpenGL's first instance, its Y and its range of depths.
fn without_conventions(source: &str) -> Result<String, Stop> {
    static POSITION: LazyLock<Regex> = LazyLock::new(|| {
        pattern(r"gl_Position = vec4\((.*)\.x, -\(.*\.y\), \(\(2\.0f \* .*\.w\), .*\.w\);")
    });
    if source.contains("tint_immediates") && !source.contains("gl_InstanceID") {
        return Err(Fault::Unsupported.because("values that Dawn gives as immediates"));
    }
    Ok(POSITION
        .replace(source, "gl_Position = $1;")
        .replace("uniform uint naga_vs_first_instance;", "const uint naga_vs_first_instance = 0u;")
        .replace(
            "layout(location = 0) uniform uint tint_immediates[1];",
            "const uint tint_immediates[1] = { 0u };",
        ))
}
