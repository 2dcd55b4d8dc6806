//! The built-in functions that take a texture, and what each of their arguments is.

use super::convert::in_place;
use super::overload::listed;
use crate::error::{ensure, refuse};
use crate::program::Operation;
use crate::syntax::Handle;
use crate::types::{Access, Dimension, Scalar, Texture, TextureClass, Type};
use crate::{Phase, Result, Term};

/// A built-in function that takes a texture.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum TextureFunction {
    Dimensions,
    NumLayers,
    NumLevels,
    NumSamples,
    Load,
    Store,
    Gather,
    GatherCompare,
    SampleBaseClampToEdge,
    SampleCompareLevel,
    SampleGrad,
    SampleLevel,
    Sample,
    SampleBias,
    SampleCompare,
}

/// What an argument of a texture's function is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Argument {
    Component,
    Texture,
    Sampler,
    Coordinates,
    Layer,
    Level,
    Sample,
    Bias,
    DepthReference,
    GradientX,
    GradientY,
    Offset,
    Texel,
}

/// One overload of a texture's function.
#[derive(Clone, Debug)]
pub struct TextureCall {
    pub function: TextureFunction,
    pub texture: Texture,
    /// A type of `i32`s stands for `u32`s too, but in an offset or a texel.
    pub parameters: Vec<(Argument, Type)>,
    pub result: Type,
}

impl TextureFunction {
    /// All of them.
    pub const ALL: [Self; 15] = {
        use TextureFunction::*;
        [
            Dimensions,
            NumLayers,
            NumLevels,
            NumSamples,
            Load,
            Store,
            Gather,
            GatherCompare,
            SampleBaseClampToEdge,
            SampleCompareLevel,
            SampleGrad,
            SampleLevel,
            Sample,
            SampleBias,
            SampleCompare,
        ]
    };

    /// As it is written.
    pub fn name(self) -> String {
        format!("texture{self:?}")
    }

    /// The function that is called `name`.
    pub fn named(name: &str) -> Option<Self> {
        name.strip_prefix("texture")?;
        Self::ALL.into_iter().find(|it| it.name() == name)
    }

    /// Whether it takes derivatives of its coordinates.
    pub fn has_derivatives(self) -> bool {
        self >= Self::Sample
    }

    /// Its overload for `texture`, with the last argument that may be left out if that `is_wanted`.
    pub fn overload(self, texture: Texture, is_wanted: bool) -> Option<TextureCall> {
        let Texture { dimension, is_arrayed, is_multisampled, class } = texture;
        let (access, texel) = (
            if let TextureClass::Storage(_, it) = class { Some(it) } else { None },
            texture.scalar().times(4),
        );
        let mut parameters = vec![(Argument::Texture, Type::Texture(texture))];
        let mut add =
            |is_there: bool, argument, ty| parameters.extend(is_there.then_some((argument, ty)));
        let (fits, result) = match self {
            Self::Dimensions => {
                add(is_wanted && texture.has_levels(), Argument::Level, Type::I32);
                (true, Scalar::U32.times(dimension.extents()))
            }
            Self::NumLayers => (is_arrayed, Type::U32),
            Self::NumLevels => (texture.has_levels(), Type::U32),
            Self::NumSamples => (is_multisampled, Type::U32),
            Self::Load | Self::Store => {
                add(true, Argument::Coordinates, Scalar::I32.times(dimension.coordinates()));
                add(is_arrayed, Argument::Layer, Type::I32);
                add(texture.has_levels(), Argument::Level, Type::I32);
                add(is_multisampled, Argument::Sample, Type::I32);
                add(self == Self::Store, Argument::Texel, texel.clone());
                match (self, class) {
                    (Self::Store, _) => (access.is_some_and(|it| it != Access::Read), Type::Void),
                    (_, TextureClass::Depth) => (dimension != Dimension::Cube, Type::F32),
                    _ => (dimension != Dimension::Cube && access != Some(Access::Write), texel),
                }
            }
            _ => return self.sampling(texture, is_wanted),
        };
        fits.then_some(TextureCall { function: self, texture, parameters, result })
    }

    fn sampling(self, texture: Texture, has_offset: bool) -> Option<TextureCall> {
        let Texture { dimension, is_arrayed, class, .. } = texture;
        let (is_depth, is_float) =
            (class == TextureClass::Depth, class == TextureClass::Sampled(Scalar::F32));
        let compares =
            matches!(self, Self::GatherCompare | Self::SampleCompare | Self::SampleCompareLevel);
        let fits = match self {
            Self::SampleBaseClampToEdge => {
                class == TextureClass::External
                    || is_float && texture.has_levels() && dimension == Dimension::D2 && !is_arrayed
            }
            _ if !texture.has_levels() => false,
            _ if compares => is_depth,
            Self::Gather => matches!(dimension, Dimension::D2 | Dimension::Cube),
            Self::Sample | Self::SampleLevel => is_depth || is_float,
            _ => is_float && dimension != Dimension::D1,
        };
        let point = |scalar: Scalar| scalar.times(dimension.coordinates());
        let may_shift = matches!(dimension, Dimension::D2 | Dimension::D3)
            && self != Self::SampleBaseClampToEdge;
        let all = [
            (self == Self::Gather && !is_depth, Argument::Component, Type::I32),
            (true, Argument::Texture, Type::Texture(texture)),
            (true, Argument::Sampler, Type::Sampler { compares }),
            (true, Argument::Coordinates, point(Scalar::F32)),
            (is_arrayed, Argument::Layer, Type::I32),
            (
                self == Self::SampleLevel,
                Argument::Level,
                if is_depth { Type::I32 } else { Type::F32 },
            ),
            (self == Self::SampleBias, Argument::Bias, Type::F32),
            (compares, Argument::DepthReference, Type::F32),
            (self == Self::SampleGrad, Argument::GradientX, point(Scalar::F32)),
            (self == Self::SampleGrad, Argument::GradientY, point(Scalar::F32)),
            (has_offset && may_shift, Argument::Offset, point(Scalar::I32)),
        ];
        let parameters = all.into_iter().filter(|it| it.0).map(|(_, it, ty)| (it, ty)).collect();
        let lanes = if is_depth && self > Self::GatherCompare { 1 } else { 4 };
        fits.then(|| TextureCall {
            function: self,
            texture,
            parameters,
            result: texture.scalar().times(lanes),
        })
    }
}

/// The term that calls `function`. `observe` sees each argument once it is converted.
pub fn texture(
    function: TextureFunction,
    at: Handle,
    mut arguments: Vec<Term>,
    must_be_uniform: bool,
    observe: &mut dyn FnMut(&Term),
) -> Result<Term> {
    let texture =
        arguments.iter().find_map(|it| if let Type::Texture(it) = it.ty { Some(it) } else { None });
    let mut overloads = [false, true].into_iter().filter_map(|it| function.overload(texture?, it));
    let Some(call) = overloads.find(|it| it.parameters.len() == arguments.len()) else {
        refuse!(at, "`{}` does not take {}", function.name(), listed(&arguments));
    };
    for (term, (argument, ty)) in arguments.iter_mut().zip(&call.parameters) {
        let may_be_unsigned = ty.scalar() == Some(Scalar::I32)
            && !matches!(argument, Argument::Offset | Argument::Texel);
        let is_unsigned = may_be_unsigned && term.ty.scalar() == Some(Scalar::U32);
        in_place(term, &if is_unsigned { ty.with_scalar(Scalar::U32) } else { ty.clone() })?;
        observe(term);
        let (what, bounds) = match argument {
            Argument::Component => ("component", 0..=3),
            Argument::Offset => ("offset", -8..=7),
            _ => continue,
        };
        let is_within = term.phase == Phase::Constant
            && !term.value.as_ref().is_some_and(|it| it.any(&|it| !bounds.contains(&it.int())));
        ensure!(
            is_within,
            term.handle,
            "the {what} must be a constant from {} to {}",
            bounds.start(),
            bounds.end()
        );
    }
    let has_effects = function == TextureFunction::Store || function.has_derivatives();
    let term = Term::new(
        at,
        call.result.clone(),
        Operation::Texture { call: call.into(), must_be_uniform },
        arguments,
    );
    Ok(Term { has_effects: term.has_effects || has_effects, ..term })
}
