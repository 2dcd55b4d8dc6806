//! What a read through a sampler may give.
//!
//! A driver may keep only four fractional bits of a texel coordinate, so the coordinate is a range.
//! A filtered value is linear between texel centres, so its extremes over a range lie at the ends
//! of the range or at a centre within it.

use std::cmp::Ordering;

use smallvec::SmallVec;

use super::memory::Contents;
use super::texel;
use super::value::{Float, Value};
use isoshade_scene::{
    AddressMode, Border, BorderColour, Channel, Encoding, Filter, Format, ImageKind, ImageShape,
    ResourceId, Sampler,
};
use isoshade_spirv::{Scalar, signed};

/// How far off a texel coordinate may be.
const SUB_TEXEL: f64 = 1.0 / 16.0;

/// The widest range of texels along one axis that is followed.
const MAX_SPREAD: f64 = 4.0;

/// The index of a texel of the border.
const BORDER: u32 = u32::MAX;

/// What a sampling instruction reads, and how.
#[derive(Debug)]
pub struct Lookup {
    /// The image.
    pub image: ResourceId,
    /// Its size.
    pub shape: ImageShape,
    /// Its format.
    pub format: Format,
    /// The sampler.
    pub sampler: Sampler,
    /// The kind of read.
    pub reading: Reading,
}

/// A kind of read.
#[derive(Clone, Copy, Debug)]
pub enum Reading {
    Sample,
    /// Of this component, from each of four texels.
    Gather(usize),
    /// Of one texel, whose coordinates and level are within the image.
    Fetch,
}

/// One way to read along one axis: two texels, and the weight of the second.
#[derive(Clone, Copy)]
struct Tap([u32; 2], f64);

type Taps = SmallVec<[Tap; 4]>;

/// The operands of one read.
#[derive(Clone, Copy)]
pub struct Request {
    pub coordinates: [Value; 4],
    pub offset: [Value; 3],
    pub level: Value,
    pub reference: Value,
}

/// One level of detail of a lookup's image. Each has the first bytes of the image.
struct Level<'l> {
    lookup: &'l Lookup,
    shape: ImageShape,
    texels: &'l Contents,
    reference: Value,
    scalar: Scalar,
}

impl Lookup {
    /// The four components, each a `scalar`.
    pub fn read(&self, texels: &Contents, request: Request, scalar: Scalar) -> [Value; 4] {
        let Request { coordinates, offset, level, reference } = request;
        let at = |level| Level {
            lookup: self,
            shape: self.shape.at_level(level),
            texels,
            reference,
            scalar,
        };
        if let (
            Reading::Fetch,
            [Value::Bits(x), Value::Bits(y), Value::Bits(z), _],
            Value::Bits(level),
        ) = (self.reading, coordinates, level)
        {
            return [0, 1, 2, 3]
                .map(|component| at(level as u32).texel([x, y, z].map(|it| it as u32), component));
        }
        let (
            [Value::Float(x), Value::Float(y), Value::Float(z), Value::Float(layer)],
            [Value::Bits(i), Value::Bits(j), Value::Bits(k)],
        ) = (coordinates, offset)
        else {
            return [Value::spread(&[&coordinates[..], &offset].concat()); 4];
        };
        let offset = [i, j, k].map(|bits| signed(bits, 32) as f64);
        let through = |level: u32, filter| match at(level).taps([x, y, z, layer], offset, filter) {
            Some(taps) => {
                [0, 1, 2, 3].map(|component| at(level).component(&taps, component, filter))
            }
            None => [Value::Unknown; 4],
        };
        if let Reading::Gather(_) = self.reading {
            return through(0, Filter::Linear);
        }
        // The level of detail chooses between the filters too, and is computed as the driver likes.
        let Sampler { mag_filter, min_filter, .. } = self.sampler;
        let filters =
            [mag_filter].into_iter().chain((min_filter != mag_filter).then_some(min_filter));
        let all = self.levels(level).flat_map(|level| filters.clone().map(move |it| (level, it)));
        let all = all.map(|(level, filter)| through(level, filter));
        all.reduce(|a, b| std::array::from_fn(|at| a[at].either(b[at])))
            .unwrap_or([Value::Unknown; 4])
    }

    /// The levels that may be the nearest to `level`.
    fn levels(&self, level: Value) -> std::ops::RangeInclusive<u32> {
        let ends = if let Value::Float(it) = level { [it.lo, it.hi] } else { [f64::MIN, f64::MAX] };
        let [least, most] = self.sampler.lod.map(f64::from);
        let [lo, hi] = ends.map(|it| it.max(least).min(most));
        let [first, last] = [lo + 0.5 - SUB_TEXEL, hi + 0.5 + SUB_TEXEL]
            .map(|it| (it as u32).min(self.shape.levels - 1));
        first..=last
    }
}

impl Level<'_> {
    fn taps(
        &self,
        [x, y, z, layer]: [Float; 4],
        offset: [f64; 3],
        filter: Filter,
    ) -> Option<[Taps; 3]> {
        let ImageShape { kind, width, height, depth, .. } = self.shape;
        let along = |axis: usize, x, size| {
            taps(x, size, offset[axis], filter, self.lookup.sampler.address[axis])
        };
        let only = |index| Taps::from_slice(&[Tap([index; 2], 0.0)]);
        let layers = |layer: Float, faces: u32, face: u32| {
            let ends = [(layer.lo - 0.5).ceil(), (layer.hi + 0.5).floor()];
            let [first, last] = ends.map(|it| (it as u32).min((depth / faces).max(1) - 1));
            let all = (first..=last).map(|it| Tap([it * faces + face; 2], 0.0));
            (last - first <= MAX_SPREAD as u32).then(|| all.collect())
        };
        Some(match kind {
            ImageKind::D1 => [along(0, x, width)?, only(0), only(0)],
            ImageKind::D2 => [along(0, x, width)?, along(1, y, height)?, only(0)],
            ImageKind::D3 => [along(0, x, width)?, along(1, y, height)?, along(2, z, depth)?],
            ImageKind::D2Array => [along(0, x, width)?, along(1, y, height)?, layers(z, 1, 0)?],
            ImageKind::Cube | ImageKind::CubeArray => {
                let (face, s, t) = cube_face([x, y, z])?;
                // Near an edge, filtering takes in the neighbouring face.
                let margin = if filter == Filter::Linear {
                    (0.5 + SUB_TEXEL) / f64::from(width)
                } else {
                    0.0
                };
                let along = |x: Float| {
                    let is_inside = margin == 0.0 || (x.lo > margin && x.hi < 1.0 - margin);
                    taps(x, width, 0.0, filter, AddressMode::ClampToEdge).filter(|_| is_inside)
                };
                [along(s)?, along(t)?, layers(layer, 6, face)?]
            }
        })
    }

    /// One component of a texel; or what the sampler's comparison makes of a depth.
    fn texel(&self, [x, y, z]: [u32; 3], component: usize) -> Value {
        let (Lookup { format, sampler, .. }, ImageShape { width, height, .. }) =
            (self.lookup, self.shape);
        let value = if [x, y, z].contains(&BORDER) {
            self.border(component)
        } else {
            let index = (z as usize * height as usize + y as usize) * width as usize + x as usize;
            texel::read(self.texels, *format, index * format.bytes(), component, self.scalar)
        };
        let Some(comparison) = sampler.comparison else { return value };
        let (Value::Float(depth), Value::Float(reference)) = (value, self.reference) else {
            return Value::spread(&[value, self.reference]);
        };
        // Vulkan clamps the reference for a format of fixed point, and WebGPU need not.
        let error = if format.channel == Channel::Unorm(16) { 2.0 / 65535.0 } else { 1e-6 };
        let (lo, hi) = (reference.lo.min(1.0) - error, reference.hi.max(0.0) + error);
        let outcome = match (hi < depth.lo, lo > depth.hi) {
            (true, _) => comparison.holds(Ordering::Less),
            (_, true) => comparison.holds(Ordering::Greater),
            _ => return Value::Float(Float::between(0.0, 1.0)),
        };
        Value::Float(Float::between(outcome.into(), outcome.into()))
    }

    fn border(&self, component: usize) -> Value {
        let (Lookup { format, sampler, .. }, scalar) = (self.lookup, self.scalar);
        let Border { colour, is_integer } = sampler.border;
        match format.encoding {
            Encoding::Packed(_) => return Value::Unknown,
            _ if component >= format.count.into() => return texel::absent(component, scalar),
            _ => {}
        }
        let is_one = match colour {
            BorderColour::TransparentBlack => false,
            BorderColour::OpaqueBlack => component == 3,
            BorderColour::OpaqueWhite => true,
        };
        match (scalar, is_integer) {
            (Scalar::Float(_), false) => Value::Float(Float::verbatim(is_one.into())),
            (Scalar::Int(_) | Scalar::Uint(_), true) => Value::Bits(is_one.into()),
            _ => Value::Unknown,
        }
    }

    fn component(&self, [xs, ys, zs]: &[Taps; 3], at: usize, filter: Filter) -> Value {
        let all = xs
            .iter()
            .flat_map(|&x| ys.iter().flat_map(move |&y| zs.iter().map(move |&z| [x, y, z])));
        let values = all.map(|[x, y, z]| match self.lookup.reading {
            Reading::Gather(component) => {
                let (i, j) = [(0, 1), (1, 1), (1, 0), (0, 0)][at];
                self.texel([x.0[i], y.0[j], z.0[0]], component)
            }
            _ if filter == Filter::Nearest => self.texel([x.0[0], y.0[0], z.0[0]], at),
            _ => self.filtered([x, y, z], at),
        });
        values.reduce(Value::either).unwrap_or(Value::Unknown)
    }

    fn filtered(&self, taps: [Tap; 3], component: usize) -> Value {
        let Lookup { format, sampler, .. } = self.lookup;
        let (mut lo, mut hi, mut size) = (0.0, 0.0, 0.0f64);
        let (mut least, mut most) = (f64::MAX, f64::MIN);
        for corner in 0..if self.shape.kind == ImageKind::D3 { 8 } else { 4 } {
            let side = |axis: usize| corner >> axis & 1;
            let place = [0, 1, 2].map(|axis| taps[axis].0[side(axis)]);
            let weight: f64 = (0..3)
                .map(|axis| if side(axis) == 1 { taps[axis].1 } else { 1.0 - taps[axis].1 })
                .product();
            let Value::Float(texel) = self.texel(place, component) else {
                return Value::Unknown;
            };
            (lo, hi, size) = (lo + weight * texel.lo, hi + weight * texel.hi, size.max(texel.size));
            (least, most) = (least.min(texel.lo), most.max(texel.hi));
        }
        // A driver may weigh comparisons as it likes, and may filter before it decodes.
        if sampler.comparison.is_some() || texel::is_encoded(*format) {
            return Value::Float(Float::around(least, most, 0.0, size * 3.0 / 255.0));
        }
        // Each step of the filter may be carried out in the image's own format.
        let error = match format.channel {
            Channel::Float(16) => size * 3.0 / 1024.0,
            Channel::Float(_) => size * 8.0 * f64::from(f32::EPSILON),
            channel => {
                if size == 0.0 {
                    0.0
                } else {
                    3.0 / channel.scale()
                }
            }
        };
        Value::Float(Float::around(lo, hi, 0.0, error))
    }
}

/// The ways to read at the normalised coordinate `x` along an axis of `size` texels.
fn taps(x: Float, size: u32, offset: f64, filter: Filter, mode: AddressMode) -> Option<Taps> {
    let size = f64::from(size);
    let centre = if filter == Filter::Linear { 0.5 } else { 0.0 };
    let error = SUB_TEXEL + x.magnitude() * size * 4.0 * f64::from(f32::EPSILON);
    let (lo, hi) = (x.lo * size + offset - centre - error, x.hi * size + offset - centre + error);
    let wrapped = |index: f64| match mode {
        AddressMode::Repeat => index.rem_euclid(size),
        AddressMode::MirroredRepeat => {
            size - 0.5 - (index.rem_euclid(2.0 * size) - size + 0.5).abs()
        }
        AddressMode::ClampToBorder if !(0.0..size).contains(&index) => BORDER.into(),
        AddressMode::ClampToEdge | AddressMode::ClampToBorder => index.min(size - 1.0),
    } as u32;
    let tap = |at: f64| Tap([wrapped(at.floor()), wrapped(at.floor() + 1.0)], at - at.floor());
    let within = (1..).map(|step| lo.floor() + f64::from(step)).take_while(|&at| at < hi);
    (hi - lo <= MAX_SPREAD).then(|| [lo, hi].into_iter().chain(within).map(tap).collect())
}

/// The face that a direction points at, if that is sure, and the coordinates on it.
fn cube_face(direction: [Float; 3]) -> Option<(u32, Float, Float)> {
    let is_major = |&axis: &usize| {
        let others = [1, 2].map(|step| direction[(axis + step) % 3].magnitude());
        others.iter().all(|&other| direction[axis].abs().lo > other * 1.001)
    };
    let axis = (0..3).find(is_major)?;
    let (major, is_negative) = (direction[axis].abs(), direction[axis].hi < 0.0);
    let [x, y, z] = direction;
    let flipped = |x: Float| if is_negative { x.negated() } else { x };
    let (s, t) =
        [(flipped(z.negated()), y.negated()), (x, flipped(z)), (flipped(x), y.negated())][axis];
    let on_face = |x: Float| {
        let (lo, hi) =
            ((x.lo / major.lo).min(x.lo / major.hi), (x.hi / major.lo).max(x.hi / major.hi));
        Float::between(0.5 * lo + 0.5, 0.5 * hi + 0.5)
    };
    Some((2 * axis as u32 + u32::from(is_negative), on_face(s), on_face(t)))
}
