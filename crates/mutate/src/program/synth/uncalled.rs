//! A function that nothing calls, and a structure that nothing uses. They hold what is hard to run with
//! a defined result, which a compiler must take all the same.

use isoshade_source::Feature;
use isoshade_source::operation::{Argument, TextureFunction};
use isoshade_source::types::{Access, Scalar, TexelFormat, Texture, TextureClass, Type};

use super::{Frame, Motif, Synth};

/// The textures that the entry point seldom or never uses.
const TEXTURES: [&str; 11] = [
    "depth_2d",
    "depth_2d_array",
    "depth_cube",
    "depth_cube_array",
    "depth_multisampled_2d",
    "multisampled_2d",
    "cube",
    "cube_array",
    "storage_2d",
    "storage_2d_array",
    "storage_3d",
];

const FORMATS: [&str; 8] = [
    "rgba8snorm",
    "rgba8uint",
    "rgba8sint",
    "rgba16uint",
    "rgba16float",
    "rg32uint",
    "rg32float",
    "rgba32sint",
];

const INTERPOLATIONS: [&str; 8] = [
    "flat, first",
    "flat, either",
    "perspective",
    "perspective, center",
    "perspective, centroid",
    "linear",
    "linear, centroid",
    "linear, sample",
];

const FRAGMENT_INPUTS: [(&str, &str); 4] = [
    ("front_facing", "bool"),
    ("sample_index", "u32"),
    ("sample_mask", "u32"),
    ("position", "vec4<f32>"),
];

impl Synth<'_, '_> {
    /// Declares the inputs of a fragment shader, or with `is_blended` the two outputs of one.
    pub(super) fn declare_unused_interface(&mut self, is_blended: bool) {
        let members = if is_blended {
            [0, 1].map(|it| format!("@location(0) @blend_src({it}) m{it}: vec4<f32>"))
        } else {
            let (builtin, ty) = self.choices.one_of(FRAGMENT_INPUTS);
            let (location, how) = (self.choices.below(8), self.choices.one_of(INTERPOLATIONS));
            [
                format!("@builtin({builtin}) m0: {ty}"),
                format!("@location({location}) @interpolate({how}) m1: f32"),
            ]
        };
        let name = self.name("Unused");
        self.declare(format!("struct {name} {{ {} }}", members.join(", ")));
    }

    pub(super) fn declare_uncalled(&mut self) {
        self.frame = Frame::default();
        for _ in 0..self.choices.between(1, 3) {
            let call = if self.sometimes(Motif::Subgroups, 2, 3) {
                self.subgroup_call().map(|(_, call)| format!("_ = {call};"))
            } else {
                self.call_on_new_texture()
            };
            call.into_iter().for_each(|it| self.write(it));
        }
        let (name, body) = (self.name("uncalled"), std::mem::take(&mut self.frame).text);
        self.declare(format!("fn {name}() {{ {body} }}"));
    }

    fn call_on_new_texture(&mut self) -> Option<String> {
        let mut texture = Texture::named(&format!("texture_{}", self.choices.one_of(TEXTURES)))?;
        texture.class = match texture.class {
            TextureClass::Sampled(_) => TextureClass::Sampled(self.choices.one_of([
                Scalar::F32,
                Scalar::F32,
                Scalar::U32,
                Scalar::I32,
            ])),
            TextureClass::Storage(..) => {
                let is_read = !self.style.lacks(Feature::ReadableStorageTextures)
                    && self.choices.chance(1, 2);
                TextureClass::Storage(
                    TexelFormat::named(self.choices.one_of(FORMATS))?,
                    if is_read { Access::Read } else { Access::Write },
                )
            }
            class => class,
        };
        let is_longer = self.choices.chance(1, 2);
        let all = Vec::from_iter(
            TextureFunction::ALL.into_iter().filter_map(|it| it.overload(texture, is_longer)),
        );
        let call = self.choices.pick(&all)?;
        let arguments = call.parameters.iter().map(|(argument, ty)| match argument {
            Argument::Texture | Argument::Sampler => {
                let (name, binding) = (self.name("unbound"), self.binding());
                self.declare(format!("{binding} var {name}: {ty};"));
                name
            }
            _ => self.texture_argument(call.function, *argument, ty).text,
        });
        let (arguments, start) = (
            Vec::from_iter(arguments).join(", "),
            if call.result == Type::Void { "" } else { "_ = " },
        );
        Some(format!("{start}{}({arguments});", call.function.name()))
    }
}
