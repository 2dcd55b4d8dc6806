//! Blending. It may be done in an attachment's own precision, so each step may be off by one of its levels.

use crate::machine::Registers;
use crate::memory::{Allowed, Memories};
use crate::program::{Meaning, Program, Reg};
use crate::texel;
use crate::value::{Float, Value};
use isoshade_scene::{Attachment, Blend, BlendFactor, BlendOp, Channel, Format, ResourceId, Scene};
use isoshade_spirv::Scalar;

/// The roundings between a fragment's colour and the result: of two colours, two factors and two products.
const ROUNDINGS: f64 = 4.0;

/// The least and the greatest value, unless it may be anything.
type Span = Option<[f64; 2]>;

/// The blending of one draw.
pub struct Blender {
    /// For colour and for alpha.
    equations: [Blend; 2],
    /// Each image, with the outputs that go to it.
    attachments: Vec<(ResourceId, Format, [Option<Reg>; 4])>,
}

impl Blender {
    pub fn new(
        equations: [Blend; 2],
        scene: &Scene,
        attachments: &[Attachment],
        program: &Program,
    ) -> Self {
        let outputs =
            |location| [0, 1, 2, 3].map(|at| program.output(Meaning::Location(location, at)));
        let each =
            attachments.iter().map(|it| (it.image, scene[it.image].format, outputs(it.location)));
        Self { equations, attachments: each.collect() }
    }

    /// The colour that `lane` has for each attachment.
    pub fn sources(&self, registers: &Registers, lane: usize) -> Vec<[Value; 4]> {
        let value = |reg: Option<Reg>| reg.map_or(Value::Undefined, |it| registers.get(it, lane));
        self.attachments.iter().map(|it| it.2.map(value)).collect()
    }

    /// What each component of each attachment holds at `texel`, once `sources` are blended into it.
    pub fn blended(
        &self,
        sources: &[[Value; 4]],
        texel: usize,
        memories: &Memories,
    ) -> Vec<Allowed> {
        let mut all = Vec::new();
        for (&(image, format, _), source) in self.attachments.iter().zip(sources) {
            let (contents, is_fixed) =
                (&memories[image.into()].contents, matches!(format.channel, Channel::Unorm(_)));
            let span = |value| match value {
                Value::Float(x) => {
                    Some([x.lo, x.hi].map(|it| if is_fixed { it.clamp(0.0, 1.0) } else { it }))
                }
                _ => None,
            };
            let old = [0, 1, 2, 3].map(|at| {
                span(texel::read(contents, format, texel * format.bytes(), at, Scalar::F32))
            });
            for at in 0..format.count.into() {
                let result =
                    equation(self.equations[at / 3], [source.map(span), old], at, format.channel);
                let value = result.map_or(Value::Unknown, Value::Float);
                all.push(texel::written(
                    value,
                    Scalar::F32,
                    format.channel,
                    texel::is_curved(format, at),
                ));
            }
        }
        all
    }
}

/// The component `at` of the result for the fragment's colour and the attachment's.
fn equation(
    blend: Blend,
    [new, old]: [[Span; 4]; 2],
    at: usize,
    channel: Channel,
) -> Option<Float> {
    let rest = |span: Span| span.map(|[lo, hi]| [1.0 - hi, 1.0 - lo]);
    let both = |a: Span, b: Span, each: fn(f64, f64) -> f64| {
        Some([each(a?[0], b?[0]), each(a?[1], b?[1])])
    };
    let factor = |factor| match factor {
        BlendFactor::Zero => Some([0.0; 2]),
        BlendFactor::One => Some([1.0; 2]),
        BlendFactor::Source => new[at],
        BlendFactor::OneMinusSource => rest(new[at]),
        BlendFactor::Destination => old[at],
        BlendFactor::OneMinusDestination => rest(old[at]),
        BlendFactor::SourceAlpha => new[3],
        BlendFactor::OneMinusSourceAlpha => rest(new[3]),
        BlendFactor::DestinationAlpha => old[3],
        BlendFactor::OneMinusDestinationAlpha => rest(old[3]),
        BlendFactor::SourceAlphaSaturated if at == 3 => Some([1.0; 2]),
        BlendFactor::SourceAlphaSaturated => both(new[3], rest(old[3]), f64::min),
        _ => None,
    };
    let weighted = |colour: Span, weight| {
        let (colour, weight) = (colour?, factor(weight)?);
        let products = colour.map(|it| weight.map(|weight| it * weight));
        let all = products.as_flattened().iter().copied();
        Some([all.clone().fold(f64::MAX, f64::min), all.fold(f64::MIN, f64::max)])
    };
    let (source, destination) =
        (weighted(new[at], blend.source), weighted(old[at], blend.destination));
    let (sum, negated) = (|a, b| a + b, |span: Span| span.map(|[lo, hi]| [-hi, -lo]));
    let [lo, hi] = match blend.operation {
        BlendOp::Add => both(source, destination, sum),
        BlendOp::Subtract => both(source, negated(destination), sum),
        BlendOp::ReverseSubtract => both(negated(source), destination, sum),
        BlendOp::Min => both(new[at], old[at], f64::min),
        BlendOp::Max => both(new[at], old[at], f64::max),
    }?;
    let operands = [new[at], new[3], old[at], old[3]].into_iter().flatten().flatten();
    let size = (1.0 + operands.fold(0.0, |most: f64, it| most.max(it.abs()))).powi(2);
    let level = match channel {
        Channel::Float(16) => size / 1024.0,
        Channel::Float(_) => size * f64::from(f32::EPSILON),
        _ => 0.5 / channel.scale(),
    };
    Some(Float::around(lo, hi, 0.0, ROUNDINGS * level))
}
