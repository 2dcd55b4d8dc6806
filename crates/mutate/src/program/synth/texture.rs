//! Textures, and the functions that take them. Those of a bare shader have at least eight texels each
//! way in a layer, four layers, and each level that is named.

use isoshade_scene::Stage;
use isoshade_scene::reflect::OPEN_ARRAY;
use isoshade_source::Feature;
use isoshade_source::operation::{Argument, TextureFunction};
use isoshade_source::types::{Access, Dimension, Scalar, TexelFormat, Texture, TextureClass, Type};

use super::expression::as_concrete;
use super::literal::{Floats, number};
use super::{Expr, Motif, Synth};

/// A texture, or a `binding_array` of them.
#[derive(Clone)]
pub struct Textures {
    name: String,
    texture: Texture,
    /// The number of an array's elements, which is a power of two.
    count: Option<u32>,
}

impl Synth<'_, '_> {
    pub(super) fn declare_textures(&mut self) {
        let binding = self.binding();
        self.declare(format!("{binding} var nearest: sampler;"));
        if self.style.has(Motif::Depths) {
            let binding = self.binding();
            self.declare(format!("{binding} var compares: sampler_comparison;"));
        }
        for _ in 0..self.choices.between(1, 2) {
            let mut shape = self.choices.one_of(["2d", "2d", "2d_array", "3d", "1d"]);
            let class = if self.sometimes(Motif::Depths, 1, 2) {
                shape = self.choices.one_of(["2d", "2d_array"]);
                TextureClass::Depth
            } else if self.sometimes(Motif::Multisampling, 1, 2) {
                shape = "multisampled_2d";
                TextureClass::Sampled(self.choices.one_of([Scalar::U32, Scalar::I32]))
            } else if self.invocations == 1 && self.choices.chance(1, 3) {
                let is_read = !self.style.lacks(Feature::ReadableStorageTextures)
                    && self.choices.chance(1, 2);
                let formats =
                    ["r32uint", "r32sint", "r32float", "rgba32uint", "rgba8unorm", "rgba16sint"];
                let format = TexelFormat::named(
                    formats[self.choices.below(if is_read { 3 } else { formats.len() })],
                );
                TextureClass::Storage(
                    format.expect("it is a format"),
                    if is_read { Access::ReadWrite } else { Access::Write },
                )
            } else {
                TextureClass::Sampled(self.choices.one_of([Scalar::F32, Scalar::U32, Scalar::I32]))
            };
            let texture = Texture {
                class,
                ..Texture::named(&format!("texture_{shape}")).expect("it is a texture")
            };
            let (name, binding) = (self.name("image"), self.binding());
            self.declare(format!("{binding} var {name}: {texture};"));
            self.module.textures.push(Textures { name, texture, count: None });
        }
        if self.style.has(Motif::DescriptorArrays) {
            self.declare_texture_array();
        }
    }

    /// The array has a group of its own, since wgpu takes none beside a uniform buffer.
    fn declare_texture_array(&mut self) {
        let shape = self.choices.one_of(["texture_2d", "texture_2d_array", "texture_3d"]);
        let class =
            TextureClass::Sampled(self.choices.one_of([Scalar::F32, Scalar::U32, Scalar::I32]));
        let texture = Texture { class, ..Texture::named(shape).expect("it is a texture") };
        let is_open = !self.style.lacks(Feature::OpenBindingArrays) && self.choices.chance(1, 2);
        let length = (!is_open).then(|| self.choices.one_of([2, 4]));
        let (name, ty) =
            (self.name("images"), Type::BindingArray(Type::Texture(texture).into(), length));
        self.declare(format!("@group(1) @binding(0) var {name}: {ty};"));
        self.module.textures.push(Textures { name, texture, count: length.or(Some(OPEN_ARRAY)) });
    }

    /// Observes a function of a texture, or stores a texel.
    pub(super) fn probe_texture(&mut self) -> Option<()> {
        let Textures { mut name, texture, count } =
            self.choices.pick(&self.module.textures)?.clone();
        if let Some(count) = count {
            let want = self.want();
            name += &format!("[(seed + {}) & {}u]", self.concrete(&Type::U32, want), count - 1);
        }
        // Vulkan need not find a level of detail where the pixels of a quad choose different textures.
        let has_derivatives = self.stage == Stage::Fragment && self.is_at_top() && count.is_none();
        let is_longer = self.choices.chance(1, 2);
        let functions =
            TextureFunction::ALL.into_iter().filter(|it| has_derivatives || !it.has_derivatives());
        let mut calls = Vec::from_iter(functions.filter_map(|it| it.overload(texture, is_longer)));
        // OpenGL cannot both compare with a texture and sample it.
        let plain = Type::Sampler { compares: false };
        calls.retain(|call| {
            texture.class != TextureClass::Depth || call.parameters.iter().all(|it| it.1 != plain)
        });
        let call = self.choices.pick(&calls)?.clone();
        let arguments = call.parameters.iter().map(|(argument, ty)| match argument {
            Argument::Texture => name.clone(),
            Argument::Sampler if *ty == plain => "nearest".to_owned(),
            Argument::Sampler => "compares".to_owned(),
            Argument::Level
                if texture.dimension != Dimension::D1 && self.sometimes(Motif::Levels, 2, 3) =>
            {
                number(ty, 1.0).text
            }
            _ => self.texture_argument(call.function, *argument, ty).text,
        });
        let text = format!("{}({})", call.function.name(), Vec::from_iter(arguments).join(", "));
        match call.result {
            Type::Void => self.write(format!("{text};")),
            ty => self.observe(Expr::run_time(&ty, text)),
        }
        Some(())
    }

    pub(super) fn texture_argument(
        &mut self,
        function: TextureFunction,
        argument: Argument,
        ty: &Type,
    ) -> Expr {
        let want = self.want();
        let is_float = ty.scalar() == Some(Scalar::F32);
        let integers = ty.with_scalar(if is_float {
            Scalar::F32
        } else {
            self.choices.one_of([Scalar::I32, Scalar::U32])
        });
        match argument {
            // The middle of a texel at each size; or for a gather, near the corner of four.
            Argument::Coordinates if is_float => {
                let offset = match function {
                    TextureFunction::Gather | TextureFunction::GatherCompare => 0.0,
                    _ => 0.0625,
                };
                let point = number(ty, self.choices.one_of([0.125, 0.375, 0.625]) + offset);
                if self.choices.chance(1, 2) { self.hidden(point) } else { point }
            }
            Argument::Coordinates | Argument::Layer => {
                let any = self.concrete(&integers, want);
                Expr::run_time(&integers, format!("({any} & {})", number(&integers, 3.0)))
            }
            Argument::Texel if is_float => as_concrete(self.literal(ty, Floats::Fraction), ty),
            Argument::Texel => {
                Expr::run_time(ty, format!("({} & {})", self.concrete(ty, want), number(ty, 127.0)))
            }
            Argument::DepthReference => number(ty, self.choices.one_of([0.25, 0.5, 0.75])),
            Argument::Component => number(&integers, self.choices.below(4) as f64),
            Argument::Offset => number(ty, self.choices.one_of([-1.0, 0.0, 1.0])),
            _ => number(&integers, 0.0),
        }
    }
}
