//! The built-in functions that take a texture.

use isoshade_spirv::{Capability, GlslStd450Op as Glsl, Id, Op, Operand, ids, ids_and_words};
use spirv::ImageOperands;

use super::Lowerer;
use crate::operation::{Argument, TextureCall, TextureFunction as Function};
use crate::syntax::Binary;
use crate::types::{Scalar, Texture, TextureClass, Type};
use crate::{Term, Value};

/// A call, with the terms and the values of its arguments.
#[derive(Clone, Copy)]
struct Arguments<'a> {
    call: &'a TextureCall,
    terms: &'a [Term],
    values: &'a [Id],
}

impl<'a> Arguments<'a> {
    fn typed(self, argument: Argument) -> Option<(Id, &'a Term)> {
        let at = self.call.parameters.iter().position(|it| it.0 == argument)?;
        Some((self.values[at], &self.terms[at]))
    }

    fn get(self, argument: Argument) -> Option<Id> {
        self.typed(argument).map(|it| it.0)
    }

    fn image(self) -> Id {
        self.get(Argument::Texture).unwrap_or(self.values[0])
    }
}

impl Lowerer<'_> {
    /// The value of `call`. `textureStore` gives any id.
    pub(super) fn texture_call(&mut self, call: &TextureCall, terms: &[Term], values: &[Id]) -> Id {
        let arguments = Arguments { call, terms, values };
        let (texture, image, result) = (call.texture, arguments.image(), &call.result);
        let op = match call.function {
            Function::Dimensions => {
                return self.size(texture, image, arguments.get(Argument::Level));
            }
            Function::NumLayers => {
                let size = self.size_with_layers(texture, image, None);
                return self.extract(result, size, 2);
            }
            Function::NumLevels => Op::ImageQueryLevels,
            Function::NumSamples => Op::ImageQuerySamples,
            Function::Load | Function::Store => return self.texel(arguments),
            _ => return self.sample(arguments),
        };
        self.capabilities.insert(Capability::ImageQuery);
        self.op(op, result, &[image])
    }

    fn size_with_layers(&mut self, texture: Texture, image: Id, level: Option<Id>) -> Id {
        self.capabilities.insert(Capability::ImageQuery);
        let ty = Scalar::U32.times(texture.dimension.extents() + u8::from(texture.is_arrayed));
        // An external texture is lowered as a sampled one.
        let is_sampled = texture.has_levels() || texture.class == TextureClass::External;
        match is_sampled.then(|| level.unwrap_or_else(|| self.uint(0))) {
            Some(level) => self.op(Op::ImageQuerySizeLod, &ty, &[image, level]),
            None => self.op(Op::ImageQuerySize, &ty, &[image]),
        }
    }

    fn size(&mut self, texture: Texture, image: Id, level: Option<Id>) -> Id {
        let size = self.size_with_layers(texture, image, level);
        if !texture.is_arrayed {
            return size;
        }
        let ty = self.ty(&Scalar::U32.times(2));
        self.out.value(Op::VectorShuffle, ty, ids_and_words(&[size, size], &[0, 1]))
    }

    /// The coordinates, with the layer after them.
    fn coordinates(&mut self, arguments: Arguments) -> Id {
        let Some((point, term)) = arguments.typed(Argument::Coordinates) else {
            return arguments.image();
        };
        let Some(((layer, its), (scalar, lanes))) =
            arguments.typed(Argument::Layer).zip(term.ty.lanes())
        else {
            return point;
        };
        let layer = self.convert(layer, &its.ty, &Type::Scalar(scalar));
        self.op(Op::CompositeConstruct, &scalar.times(lanes + 1), &[point, layer])
    }

    /// The instruction `op`, which gives a texel. Of a depth, that is the first component.
    fn read(&mut self, op: Op, call: &TextureCall, operands: Vec<Operand>) -> Id {
        let is_one = matches!(op, Op::ImageSampleDrefImplicitLod | Op::ImageSampleDrefExplicitLod);
        let ty = call.texture.scalar().times(if is_one { 1 } else { 4 });
        let id = self.ty(&ty);
        let texel = self.out.value(op, id, operands);
        if ty == call.result { texel } else { self.extract(&call.result, texel, 0) }
    }

    /// `textureLoad` or `textureStore`.
    fn texel(&mut self, arguments: Arguments) -> Id {
        let mut operands = Vec::from_iter(ids(&[arguments.image(), self.coordinates(arguments)]));
        if let Some(texel) = arguments.get(Argument::Texel) {
            self.out.effect(Op::ImageWrite, operands.into_iter().chain([texel.into()]));
            return texel;
        }
        let extras =
            [(ImageOperands::LOD, Argument::Level), (ImageOperands::SAMPLE, Argument::Sample)];
        operands.extend(image_operands(&extras.map(|(bit, it)| (bit, arguments.get(it)))));
        let is_storage = matches!(arguments.call.texture.class, TextureClass::Storage(..));
        self.read(if is_storage { Op::ImageRead } else { Op::ImageFetch }, arguments.call, operands)
    }

    fn sample(&mut self, arguments: Arguments) -> Id {
        let (call, mut point) = (arguments.call, self.coordinates(arguments));
        let mut level = arguments
            .typed(Argument::Level)
            .map(|(it, term)| self.convert(it, &term.ty, &Type::F32));
        let (op, last) = match call.function {
            Function::Gather => (
                Op::ImageGather,
                Some(arguments.get(Argument::Component).unwrap_or_else(|| self.uint(0))),
            ),
            Function::GatherCompare => {
                (Op::ImageDrefGather, arguments.get(Argument::DepthReference))
            }
            Function::SampleCompare => {
                (Op::ImageSampleDrefImplicitLod, arguments.get(Argument::DepthReference))
            }
            Function::SampleCompareLevel => {
                (Op::ImageSampleDrefExplicitLod, arguments.get(Argument::DepthReference))
            }
            Function::Sample | Function::SampleBias => (Op::ImageSampleImplicitLod, None),
            _ => (Op::ImageSampleExplicitLod, None),
        };
        if matches!(call.function, Function::SampleCompareLevel | Function::SampleBaseClampToEdge) {
            level = Some(self.number(&Type::F32, 0));
        }
        if call.function == Function::SampleBaseClampToEdge {
            point = self.within_edges(call.texture, arguments.image(), point);
        }
        let image = self.ty(&Type::Texture(call.texture));
        let ty = self.out.declare(Op::TypeSampledImage, None, ids(&[image]));
        let pair =
            Vec::from_iter([arguments.image()].into_iter().chain(arguments.get(Argument::Sampler)));
        let both = self.out.value(Op::SampledImage, ty, ids(&pair));
        if pair.iter().any(|it| self.non_uniform.contains(it)) {
            self.mark_non_uniform(both);
        }
        let offset = arguments
            .typed(Argument::Offset)
            .and_then(|(_, it)| Some(self.constant(&it.ty, it.value.as_ref()?)));
        let extras = [
            (ImageOperands::BIAS, arguments.get(Argument::Bias)),
            (ImageOperands::LOD, level),
            (ImageOperands::GRAD, arguments.get(Argument::GradientX)),
            (ImageOperands::GRAD, arguments.get(Argument::GradientY)),
            (ImageOperands::CONST_OFFSET, offset),
        ];
        self.read(
            op,
            call,
            ids(&[both, point])
                .chain(last.map(Operand::Id))
                .chain(image_operands(&extras))
                .collect(),
        )
    }

    /// `point`, moved to at least half a texel from each edge.
    fn within_edges(&mut self, texture: Texture, image: Id, point: Id) -> Id {
        let (ty, size) = (Scalar::F32.times(2), self.size(texture, image, None));
        let size = self.convert(size, &Scalar::U32.times(2), &ty);
        let [half, one] = [0.5, 1.0].map(|it| self.constant(&ty, &Value::Float(it)));
        let low = self.plain(Binary::Divide, &ty, half, size);
        let high = self.plain(Binary::Subtract, &ty, one, low);
        self.glsl(Glsl::FClamp, &ty, &[point, low, high])
    }
}

/// The mask of the operands that are there, and then those.
fn image_operands(all: &[(ImageOperands, Option<Id>)]) -> Vec<Operand> {
    let mask: ImageOperands = all.iter().filter(|it| it.1.is_some()).map(|it| it.0).collect();
    let mask = (!mask.is_empty()).then_some(Operand::Word(mask.bits()));
    mask.into_iter().chain(all.iter().filter_map(|it| it.1.map(Operand::Id))).collect()
}
