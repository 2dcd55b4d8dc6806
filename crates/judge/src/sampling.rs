//! What a read through a sampler may give.
//!
//! A driver may keep only four fractional bits of a texel coordinate, so the coordinate is a range.
//! A filtered value is linear between texel centres, so its extremes over a range lie at the ends
//! of the range or at a centre within it.

use smallvec::SmallVec;

use super::memory::Contents;
use super::value::{Float, Value};
use isoshade_scene::{
    AddressMode, Border, BorderColour, Channel, Filter, Format, ImageKind, ImageShape, ResourceId,
    Sampler,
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
    /// The component that a gather takes from each of four texels.
    pub gathered: Option<usize>,
}

/// One way to read along one axis: two texels, and the weight of the second.
#[derive(Clone, Copy)]
struct Tap([u32; 2], f64);

type Taps = SmallVec<[Tap; 4]>;

impl Lookup {
    /// The value of a component that a format lacks.
    pub fn absent(component: usize, scalar: Scalar) -> Value {
        let is_alpha = component == 3;
        match scalar {
            Scalar::Float(_) => Value::Float(Float::verbatim(is_alpha.into())),
            _ => Value::Bits(is_alpha.into()),
        }
    }

    /// The four components, each a `scalar`.
    pub fn read(
        &self,
        texels: &Contents,
        coordinates: [Value; 3],
        offset: [Value; 3],
        scalar: Scalar,
    ) -> [Value; 4] {
        let (
            [Value::Float(x), Value::Float(y), Value::Float(z)],
            [Value::Bits(i), Value::Bits(j), Value::Bits(k)],
        ) = (coordinates, offset)
        else {
            return [Value::spread(&[coordinates, offset].concat()); 4];
        };
        let offset = [i, j, k].map(|bits| signed(bits, 32) as f64);
        let Sampler { mag_filter, min_filter, .. } = self.sampler;
        let through = |filter| match self.taps([x, y, z], offset, filter) {
            Some(taps) => [0, 1, 2, 3].map(|at| self.component(texels, &taps, at, filter, scalar)),
            None => [Value::Unknown; 4],
        };
        if self.gathered.is_some() {
            return through(Filter::Linear);
        }
        // The level of detail, which chooses between the filters, is computed as the driver likes.
        let magnified = through(mag_filter);
        let minified = if min_filter == mag_filter { magnified } else { through(min_filter) };
        std::array::from_fn(|at| magnified[at].either(minified[at]))
    }

    fn taps(&self, [x, y, z]: [Float; 3], offset: [f64; 3], filter: Filter) -> Option<[Taps; 3]> {
        let ImageShape { kind, width, height, depth, .. } = self.shape;
        let along =
            |axis: usize, x, size| taps(x, size, offset[axis], filter, self.sampler.address[axis]);
        let only = |index| Taps::from_slice(&[Tap([index; 2], 0.0)]);
        Some(match kind {
            ImageKind::D1 => [along(0, x, width)?, only(0), only(0)],
            ImageKind::D2 => [along(0, x, width)?, along(1, y, height)?, only(0)],
            ImageKind::D3 => [along(0, x, width)?, along(1, y, height)?, along(2, z, depth)?],
            ImageKind::D2Array => {
                let ends = [(z.lo - 0.5).ceil(), (z.hi + 0.5).floor()];
                let [first, last] = ends.map(|layer| (layer as u32).min(depth - 1));
                let layers = (first..=last).map(|layer| Tap([layer; 2], 0.0));
                [
                    along(0, x, width)?,
                    along(1, y, height)?,
                    (last - first <= MAX_SPREAD as u32).then(|| layers.collect())?,
                ]
            }
            ImageKind::Cube => {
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
                [along(s)?, along(t)?, only(face)]
            }
        })
    }

    fn texel(
        &self,
        texels: &Contents,
        [x, y, z]: [u32; 3],
        component: usize,
        scalar: Scalar,
    ) -> Value {
        if component >= self.format.count.into() {
            return Self::absent(component, scalar);
        }
        if [x, y, z].contains(&BORDER) {
            return self.border(component, scalar);
        }
        let index = (z as usize * self.shape.height as usize + y as usize)
            * self.shape.width as usize
            + x as usize;
        let (offset, channel) =
            (index * self.format.bytes() + self.format.offset(component), self.format.channel);
        if texels.holds(offset, channel) {
            texels.get(offset, channel).value(channel, scalar)
        } else {
            Value::Unknown
        }
    }

    fn border(&self, component: usize, scalar: Scalar) -> Value {
        let Border { colour, is_integer } = self.sampler.border;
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

    fn component(
        &self,
        texels: &Contents,
        [xs, ys, zs]: &[Taps; 3],
        at: usize,
        filter: Filter,
        scalar: Scalar,
    ) -> Value {
        let all = xs
            .iter()
            .flat_map(|&x| ys.iter().flat_map(move |&y| zs.iter().map(move |&z| [x, y, z])));
        let values = all.map(|[x, y, z]| match self.gathered {
            Some(component) => {
                let (i, j) = [(0, 1), (1, 1), (1, 0), (0, 0)][at];
                self.texel(texels, [x.0[i], y.0[j], z.0[0]], component, scalar)
            }
            None if filter == Filter::Nearest => {
                self.texel(texels, [x.0[0], y.0[0], z.0[0]], at, scalar)
            }
            None => self.filtered(texels, [x, y, z], at, scalar),
        });
        values.reduce(Value::either).unwrap_or(Value::Unknown)
    }

    fn filtered(
        &self,
        texels: &Contents,
        taps: [Tap; 3],
        component: usize,
        scalar: Scalar,
    ) -> Value {
        let (mut lo, mut hi, mut size) = (0.0, 0.0, 0.0f64);
        for corner in 0..if self.shape.kind == ImageKind::D3 { 8 } else { 4 } {
            let side = |axis: usize| corner >> axis & 1;
            let place = [0, 1, 2].map(|axis| taps[axis].0[side(axis)]);
            let weight: f64 = (0..3)
                .map(|axis| if side(axis) == 1 { taps[axis].1 } else { 1.0 - taps[axis].1 })
                .product();
            let Value::Float(texel) = self.texel(texels, place, component, scalar) else {
                return Value::Unknown;
            };
            (lo, hi, size) = (lo + weight * texel.lo, hi + weight * texel.hi, size.max(texel.size));
        }
        // Each step of the filter may be carried out in the image's own format.
        let error = match self.format.channel {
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
