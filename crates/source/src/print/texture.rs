//! Textures, samplers, and the functions that take them.

use isoshade_spirv::ImageFormat;

use super::expression::letters;
use super::place::{Place, Root};
use super::{Dialect, Printer, Result, UnitKind, bare, call};
use crate::Term;
use crate::operation::{Argument, TextureCall, TextureFunction as Function};
use crate::types::{Access, Scalar, Texture, TextureClass, Type};

/// The arguments of a call, each as the type that both languages want.
struct Arguments {
    /// The global that is the texture, and that which is the sampler.
    handles: (usize, Option<usize>),
    values: Vec<(Argument, String)>,
}

impl Arguments {
    /// Those of `wanted` that the call has.
    fn some(&self, wanted: &[Argument]) -> Vec<String> {
        let find = |it: &Argument| self.values.iter().find(|(own, _)| own == it);
        wanted.iter().filter_map(find).map(|it| it.1.clone()).collect()
    }
}

/// What both languages put after `texture` or `Texture`.
fn shape(texture: Texture) -> String {
    let layers = if texture.is_arrayed { "Array" } else { "" };
    format!("{}{layers}", ["1D", "2D", "3D", "Cube"][texture.dimension as usize])
}

/// What starts the name of GLSL's type.
fn prefix(texture: Texture) -> &'static str {
    match texture.scalar() {
        Scalar::I32 => "i",
        Scalar::U32 => "u",
        _ => "",
    }
}

impl Printer<'_> {
    /// The name of a texture; in OpenGL, of the texture together with `sampler`.
    fn texture(
        &mut self,
        texture: Texture,
        (index, sampler): (usize, Option<usize>),
    ) -> Result<String> {
        let sampler = sampler.filter(|_| self.dialect == Dialect::OpenGl);
        let (shape, prefix) = (shape(texture), prefix(texture));
        self.once(format!("texture {index} {sampler:?}"), &self.program.globals[index].name, |this, name| {
            let texel = this.ty(&texture.scalar().times(4))?;
            let (format, access) = match texture.class {
                TextureClass::Storage(format, access) if format.is_core() && format.in_spirv() != ImageFormat::Unknown => {
                    (format!("{:?}", format.in_spirv()).to_lowercase(), access)
                }
                TextureClass::Sampled(_) if !texture.is_multisampled => {
                    let place = this.binding(index, UnitKind::Texture, sampler);
                    return Ok(match this.dialect {
                        Dialect::Hlsl => format!("{place} Texture{shape}<{texel}> {name};"),
                        Dialect::OpenGl => format!("layout({place}) uniform {prefix}sampler{shape} {name};"),
                        Dialect::Vulkan => format!("layout({place}) uniform {prefix}texture{shape} {name};"),
                    });
                }
                _ => return Err(format!("the type {texture}")),
            };
            let (place, coherence) = (this.binding(index, UnitKind::Image, None), this.coherence());
            if this.is_hlsl() {
                return Ok(format!("{place} [[vk::image_format(\"{format}\")]] {coherence}RWTexture{shape}<{texel}> {name};"));
            }
            let access = match access {
                Access::Read => "readonly ",
                Access::Write => "writeonly ",
                Access::ReadWrite => "",
            };
            let format = format.replace("snorm", "_snorm");
            Ok(format!("layout({place}, {format}) {coherence}{access}uniform {prefix}image{shape} {name};"))
        })
    }

    fn sampler(&mut self, index: usize) -> Result<String> {
        self.once(format!("sampler {index}"), &self.program.globals[index].name, |this, name| {
            let place = this.binding(index, UnitKind::Texture, None);
            Ok(this.either(
                format!("layout({place}) uniform sampler {name};"),
                format!("{place} SamplerState {name};"),
            ))
        })
    }

    fn arguments(&mut self, call: &TextureCall, terms: &[Term]) -> Result<Arguments> {
        let mut all = Arguments { handles: (0, None), values: Vec::new() };
        for (at, ((argument, ty), term)) in call.parameters.iter().zip(terms).enumerate() {
            let value = match (argument, &term.value) {
                (Argument::Texture | Argument::Sampler, _) => {
                    let index = match self.place(term)? {
                        Place { root: Root::Global(index), path } if path.is_empty() => index,
                        _ => return Err("an array of textures or samplers".to_owned()),
                    };
                    let is_texture = *argument == Argument::Texture;
                    all.handles =
                        if is_texture { (index, None) } else { (all.handles.0, Some(index)) };
                    continue;
                }
                (Argument::Offset | Argument::Component, Some(value)) => {
                    self.constant(ty, value)?
                }
                _ => {
                    let value = self.value_before(term, &terms[at + 1..])?;
                    self.cast(&value, &term.ty, ty.scalar().unwrap_or(Scalar::I32))?
                }
            };
            all.values.push((*argument, value));
        }
        Ok(all)
    }

    /// The coordinates with those of `more` after them, as one vector of `scalar`s.
    fn point(
        &mut self,
        texture: Texture,
        arguments: &Arguments,
        scalar: Scalar,
        more: &[Argument],
    ) -> Result<String> {
        let mut parts = arguments.some(&[Argument::Coordinates]);
        for it in arguments.some(more) {
            parts.push(self.cast(&it, &Type::I32, scalar)?);
        }
        let lanes = texture.dimension.coordinates() + parts.len() as u8 - 1;
        if parts.len() == 1 {
            Ok(parts.remove(0))
        } else {
            self.construct(&scalar.times(lanes), &parts)
        }
    }

    pub(super) fn texture_call(&mut self, own: &TextureCall, terms: &[Term]) -> Result<String> {
        let (texture, arguments) = (own.texture, self.arguments(own, terms)?);
        let name = self.texture(texture, arguments.handles)?;
        let is_storage = matches!(texture.class, TextureClass::Storage(..));
        let needs_no_sampler =
            arguments.handles.1.is_none() || own.function == Function::SampleBaseClampToEdge;
        if self.dialect == Dialect::Vulkan && !is_storage && needs_no_sampler {
            self.directive("#extension GL_EXT_samplerless_texture_functions : require");
        }
        let level = arguments.some(&[Argument::Level]);
        Ok(match own.function {
            Function::Dimensions | Function::NumLayers | Function::NumLevels => {
                self.query(own.function, texture, &name, level.first().map_or("0", |it| it))?
            }
            Function::Load if self.is_hlsl() && !is_storage => {
                let point = self.point(
                    texture,
                    &arguments,
                    Scalar::I32,
                    &[Argument::Layer, Argument::Level],
                )?;
                call(&format!("{name}.Load"), &[point])
            }
            Function::Load | Function::Store => {
                let point = self.point(texture, &arguments, Scalar::I32, &[Argument::Layer])?;
                let texel = arguments.some(&[Argument::Texel]);
                let function = match &texel[..] {
                    [texel] if self.is_hlsl() => {
                        return Ok(format!("{name}[{}] = {}", bare(&point), bare(texel)));
                    }
                    [] if self.is_hlsl() => return Ok(format!("{name}[{}]", bare(&point))),
                    [] if is_storage => "imageLoad",
                    [] => "texelFetch",
                    _ => "imageStore",
                };
                call(function, &[vec![name, point], level, texel].concat())
            }
            _ => self.sample(own, &name, &arguments)?,
        })
    }

    /// The size at `level`, the number of layers, or that of levels.
    fn query(
        &mut self,
        function: Function,
        texture: Texture,
        name: &str,
        level: &str,
    ) -> Result<String> {
        let extents = texture.dimension.extents();
        let (lanes, has_levels) = (extents + u8::from(texture.is_arrayed), texture.has_levels());
        if self.is_hlsl() {
            let outputs =
                Vec::from_iter((0..lanes + u8::from(has_levels)).map(|_| self.temporary_name()));
            outputs.iter().try_for_each(|it| self.declare(&Type::U32, it, None, false))?;
            let level = Vec::from_iter(has_levels.then(|| call("uint", &[level])));
            self.line(
                call(&format!("{name}.GetDimensions"), &[&level[..], &outputs].concat()) + ";",
            );
            return Ok(match function {
                Function::NumLevels => outputs[usize::from(lanes)].clone(),
                Function::NumLayers => outputs[usize::from(extents)].clone(),
                _ => call(&self.ty(&Scalar::U32.times(extents))?, &outputs[..extents.into()]),
            });
        }
        let size = if has_levels {
            call("textureSize", &[name, level])
        } else {
            call("imageSize", &[name])
        };
        Ok(match function {
            Function::NumLevels => format!("uint(textureQueryLevels({name}))"),
            Function::NumLayers => format!("uint({size}.{})", letters([extents.into()])),
            _ => call(&self.ty(&Scalar::U32.times(extents))?, &[size]),
        })
    }

    fn sample(&mut self, own: &TextureCall, name: &str, arguments: &Arguments) -> Result<String> {
        use Argument::*;
        let (texture, sampler) = (own.texture, arguments.handles.1.unwrap_or_default());
        let mut point = self.point(texture, arguments, Scalar::F32, &[Layer])?;
        let mut details = arguments.some(&[Level, GradientX, GradientY]);
        if own.function == Function::SampleBaseClampToEdge {
            let (size, ty) =
                (self.query(Function::Dimensions, texture, name, "0")?, Scalar::F32.times(2));
            let edge = format!("0.5f / {}", self.cast(&size, &Scalar::U32.times(2), Scalar::F32)?);
            point = self.formula(
                "inside",
                &ty,
                &[(&ty, &point), (&ty, &edge)],
                "clamp($a, $b, 1.0f - $b)",
            )?;
            details.push("0.0f".to_owned());
        }
        let (offset, component) = (arguments.some(&[Offset]), arguments.some(&[Component]));
        let [glsl, hlsl] = match own.function {
            Function::Sample => ["texture", "Sample"],
            Function::SampleBias => ["texture", "SampleBias"],
            Function::SampleGrad => ["textureGrad", "SampleGrad"],
            Function::Gather => ["textureGather", "Gather"],
            _ => ["textureLod", "SampleLevel"],
        };
        let bias = arguments.some(&[Bias]);
        if self.is_hlsl() {
            let colour = component
                .first()
                .and_then(|it| ["Red", "Green", "Blue", "Alpha"].get(it.parse::<usize>().ok()?));
            let method = format!("{name}.{hlsl}{}", colour.unwrap_or(&""));
            return Ok(call(
                &method,
                &[vec![self.sampler(sampler)?, point], details, bias, offset].concat(),
            ));
        }
        let both = match self.dialect {
            Dialect::OpenGl => name.to_owned(),
            _ => format!(
                "{}sampler{}({name}, {})",
                prefix(texture),
                shape(texture),
                self.sampler(sampler)?
            ),
        };
        let function = format!("{glsl}{}", if offset.is_empty() { "" } else { "Offset" });
        Ok(call(&function, &[vec![both, point], details, offset, bias, component].concat()))
    }
}
