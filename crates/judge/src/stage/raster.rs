//! Which pixels a triangle may cover, and what may be interpolated there.
//!
//! A driver may move each vertex to a grid of sixteenths of a pixel, and chooses which triangle owns
//! a pixel whose centre is on an edge.

use std::ops::Range;

use crate::program::Interpolation;
use crate::value::{Float, Precision, Value};
use isoshade_scene::Viewport;

/// The spacing of the coarsest grid that Vulkan allows, in pixels.
const SUB_PIXEL: f64 = 1.0 / 16.0;

/// The error allowed to interpolation, relative to the values at the vertices. Vulkan asks for
/// about this much accuracy of all its fixed functions.
const INTERPOLATION_ERROR: f64 = 1e-5;

/// The roundings, each at the size of the values at the vertices, of `a + (b - a) * i + (c - a) * j`
/// in 16 bits: one for the values, two each for the differences, weights, products and sums.
const HALF_ROUNDINGS: f64 = 9.0;

/// A few roundings of single precision.
const ROUNDINGS: f64 = 4.0 * f32::EPSILON as f64;

/// How a triangle covers the centre of a pixel.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cover {
    Outside,
    Inside,
    /// Inside, but that it is too near to the edge opposite this vertex.
    OnEdge(usize),
    /// Too close to call in some other way.
    Marginal,
}

/// Where triangles land.
#[derive(Clone, Copy)]
pub struct Screen {
    /// The size of the framebuffer.
    pub frame: [u32; 2],
    /// On whole pixels.
    pub viewport: Viewport,
}

/// What three vertices make.
pub enum Setup<'v> {
    /// Nothing is drawn.
    Nothing,
    /// Anything may be drawn, for a position is as given, or too near to the eye's plane.
    Anything(Value),
    Triangle(Box<Triangle<'v>>),
}

/// A triangle on the screen.
#[derive(Clone, Debug)]
pub struct Triangle<'v> {
    /// The position and the other outputs of each vertex. The first is the provoking one.
    vertices: [&'v [Value]; 3],
    /// In pixels.
    points: [[f64; 2]; 3],
    /// How far each may be from there, along each axis.
    slack: f64,
    /// Twice the signed area.
    area: f64,
    /// How far that may be off.
    area_slack: f64,
    /// The largest coordinate, at which plane equations are rounded.
    reach: f64,
    /// `1 / w` at each vertex.
    inverse_w: [Float; 3],
    /// The depth at each vertex.
    depths: [Float; 3],
    /// The depths of the near and the far plane.
    depth_range: [f32; 2],
    /// Whether the near or the far plane may cut it.
    is_cut: bool,
}

/// A quantity that is linear on the screen.
#[derive(Clone, Copy, Debug)]
pub struct Plane {
    middles: [f64; 3],
    /// How far it may be off within the triangle.
    error: f64,
}

/// How one input of the fragment shader varies over a triangle.
#[derive(Clone, Copy, Debug)]
pub enum Varying {
    Constant(Value),
    Linear(Plane),
    /// One plane over another, and a further error.
    Ratio(Plane, Plane, f64),
}

fn product(a: Float, b: Float) -> Float {
    let all = [a.lo * b.lo, a.lo * b.hi, a.hi * b.lo, a.hi * b.hi];
    Float::between(all.into_iter().fold(all[0], f64::min), all.into_iter().fold(all[0], f64::max))
}

fn inverse(x: Float) -> Float {
    Float::between(1.0 / x.hi, 1.0 / x.lo)
}

impl<'v> Triangle<'v> {
    /// Projects three vertices onto a screen.
    pub fn set_up(vertices: [&'v [Value]; 3], Screen { frame, viewport }: Screen) -> Setup<'v> {
        let mut clip = [[Float::verbatim(0.0); 4]; 3];
        for (position, vertex) in clip.iter_mut().zip(vertices) {
            let [Value::Float(x), Value::Float(y), Value::Float(z), Value::Float(w)] = vertex[..4]
            else {
                return Setup::Anything(Value::spread(&vertex[..4]));
            };
            *position = [x, y, z, w];
        }
        let is_degenerate = (0..3).any(|at| coincide(vertices[at], vertices[(at + 1) % 3]));
        if is_degenerate || clip.iter().all(|[.., w]| w.hi < 0.0) {
            return Setup::Nothing;
        }
        if clip.iter().any(|[.., w]| w.lo < 1e-20) {
            return Setup::Anything(Value::Unknown);
        }
        let inverse_w = clip.map(|[.., w]| inverse(w));
        let is_cut = clip.iter().any(|[_, _, z, w]| z.lo < 0.0 || z.hi > w.lo);
        let (mut points, mut slack, mut reach) =
            ([[0.0; 2]; 3], 0.0f64, f64::from(frame[0].max(frame[1])));
        for (vertex, axis) in (0..3).flat_map(|vertex| [(vertex, 0), (vertex, 1)]) {
            let (unit, half) = (
                product(clip[vertex][axis], inverse_w[vertex]),
                f64::from(viewport.size[axis]) / 2.0,
            );
            let point =
                ((unit.lo + unit.hi) / 2.0 + 1.0) * half + f64::from(viewport.position[axis]);
            let is_kept = unit.lo == unit.hi
                && unit.magnitude() <= 1.0
                && !is_cut
                && (point / SUB_PIXEL).fract() == 0.0;
            let rounding = (point.abs() + half) * ROUNDINGS;
            slack = slack.max(if is_kept {
                0.0
            } else {
                SUB_PIXEL + (unit.hi - unit.lo) / 2.0 * half + rounding
            });
            (points[vertex][axis], reach) = (point, reach.max(point.abs()));
        }
        let depths = [0, 1, 2].map(|vertex| product(clip[vertex][2], inverse_w[vertex]));
        let mut triangle = Self {
            vertices,
            points,
            slack,
            area: 0.0,
            area_slack: 0.0,
            reach,
            inverse_w,
            depths,
            depth_range: viewport.depths,
            is_cut,
        };
        let sides = (0..3).map(|at| distance(points[at], points[(at + 1) % 3]));
        triangle.area = triangle.edge(0, points[0]);
        triangle.area_slack = slack * (sides.sum::<f64>() + 12.0 * slack);
        if triangle.area == 0.0 && slack == 0.0 {
            Setup::Nothing
        } else {
            Setup::Triangle(triangle.into())
        }
    }

    /// Twice the signed area of `point` and the edge opposite the vertex `at`.
    fn edge(&self, at: usize, [x, y]: [f64; 2]) -> f64 {
        let ([ax, ay], [bx, by]) = (self.points[(at + 1) % 3], self.points[(at + 2) % 3]);
        (bx - ax) * (y - ay) - (by - ay) * (x - ax)
    }

    /// Whether it is sure which way it faces.
    fn is_solid(&self) -> bool {
        self.area.abs() > 2.0 * self.area_slack
    }

    /// Whether it faces the front, if that is sure.
    pub fn faces_front(&self) -> Option<bool> {
        self.is_solid().then_some(self.area < 0.0)
    }

    /// The pixels along `axis` that it may cover.
    pub fn extent(&self, axis: usize, Screen { frame, viewport }: Screen) -> Range<u32> {
        let [start, size] = [viewport.position, viewport.size].map(|it| it[axis] as u32);
        let along = self.points.map(|point| point[axis]);
        let least = along.into_iter().fold(f64::MAX, f64::min) - self.slack - 0.5;
        let most = along.into_iter().fold(f64::MIN, f64::max) + self.slack + 0.5;
        (least.ceil() as u32).max(start)..(most as u32).min(start + size).min(frame[axis])
    }

    /// How it covers all of the square that starts at `[x, y]`, if that is plain from its corners.
    pub fn cover_of_square(&self, [x, y]: [f64; 2], side: f64) -> Option<Cover> {
        if self.slack > 0.0 {
            return None;
        }
        let corners = [[x, y], [x + side, y], [x, y + side], [x + side, y + side]];
        let lies = |at, sign: f64| {
            corners.iter().all(|&corner| self.edge(at, corner) * self.area * sign > 0.0)
        };
        if (0..3).any(|at| lies(at, -1.0)) {
            return Some(Cover::Outside);
        }
        (0..3).all(|at| lies(at, 1.0)).then_some(Cover::Inside)
    }

    /// How it covers `point`.
    pub fn cover(&self, point: [f64; 2]) -> Cover {
        let (mut near, mut is_before, mut is_behind) = (0u8, false, false);
        for at in 0..3 {
            let ends = distance(self.points[(at + 1) % 3], point)
                + distance(self.points[(at + 2) % 3], point);
            let margin = self.slack * (ends + 4.0 * self.slack);
            let side = self.edge(at, point) * self.area.signum();
            near |= u8::from(side.abs() <= margin) << at;
            (is_before, is_behind) = (is_before || side > margin, is_behind || side < -margin);
        }
        if is_behind && (is_before || self.is_solid()) {
            return Cover::Outside;
        }
        if !self.is_solid() {
            return Cover::Marginal;
        }
        if self.is_cut {
            let depth = self.plane(self.depths, Precision::Single).at(self.weights(point));
            if depth.hi < 0.0 || depth.lo > 1.0 {
                return Cover::Outside;
            } else if depth.lo < 0.0 || depth.hi > 1.0 {
                return Cover::Marginal;
            }
        }
        match near.count_ones() {
            0 => Cover::Inside,
            1 => Cover::OnEdge(near.trailing_zeros() as usize),
            _ => Cover::Marginal,
        }
    }

    /// The edge that it shares with `other`, which lies on the other side of it, as each numbers it.
    ///
    /// Exactly one of the two covers a point on that edge.
    pub fn seam(&self, other: &Self) -> Option<[usize; 2]> {
        let is_seam = |&[mine, theirs]: &[usize; 2]| {
            let meet = |a: usize, b: usize| {
                coincide(self.vertices[(mine + a) % 3], other.vertices[(theirs + b) % 3])
            };
            ((meet(1, 1) && meet(2, 2)) || (meet(1, 2) && meet(2, 1)))
                && self.edge(mine, other.points[theirs]) * self.area < 0.0
        };
        let pairs = (0..3).flat_map(|mine| (0..3).map(move |theirs| [mine, theirs]));
        pairs.filter(|_| self.is_solid() && other.is_solid()).find(is_seam)
    }

    /// The barycentric coordinates of `point`.
    pub fn weights(&self, point: [f64; 2]) -> [f64; 3] {
        [0, 1, 2].map(|at| self.edge(at, point) / self.area)
    }

    fn plane(&self, values: [Float; 3], precision: Precision) -> Plane {
        let middles = values.map(|x| (x.lo + x.hi) / 2.0);
        let radius = values.iter().map(|x| (x.hi - x.lo) / 2.0).fold(0.0, f64::max);
        let size = values.iter().map(|x| x.magnitude()).fold(0.0, f64::max);
        let slope = |axis: usize| {
            let steps = [0, 1, 2]
                .map(|at| self.points[(at + 1) % 3][axis] - self.points[(at + 2) % 3][axis]);
            let rise: f64 = (0..3).map(|at| middles[at] * steps[at]).sum();
            let spread = middles.iter().map(|x| (x - middles[0]).abs()).fold(0.0, f64::max);
            let doubt = radius * steps.iter().map(|step| step.abs()).sum::<f64>()
                + 4.0 * self.slack * spread;
            (rise.abs() + doubt) / (self.area.abs() - self.area_slack)
        };
        let shift = self.slack + self.reach * ROUNDINGS;
        let rounding = size * INTERPOLATION_ERROR + narrow_rounding(size, precision);
        Plane { middles, error: radius + (slope(0) + slope(1)) * shift + rounding }
    }

    fn linear(&self, values: [Float; 3], precision: Precision) -> Varying {
        if self.is_solid() {
            Varying::Linear(self.plane(values, precision))
        } else {
            Varying::Constant(Value::Unknown)
        }
    }

    /// The third component of `FragCoord`.
    pub fn depth(&self, precision: Precision) -> Varying {
        let [near, far] = self.depth_range.map(f64::from);
        let scaled = |depth| {
            let span = product(depth, Float::between(far - near, far - near));
            let error = if [near, far] == [0.0, 1.0] { 0.0 } else { ROUNDINGS };
            Float::between(near + span.lo - error, near + span.hi + error)
        };
        self.linear(self.depths.map(scaled), precision)
    }

    /// The fourth component of `FragCoord`.
    pub fn inverse_w(&self, precision: Precision) -> Varying {
        self.linear(self.inverse_w, precision)
    }

    /// The vertex output that comes `index` after the position.
    pub fn varying(
        &self,
        index: usize,
        interpolation: Interpolation,
        precision: Precision,
    ) -> Varying {
        let values = self.vertices.map(|vertex| vertex[4 + index]);
        if interpolation == Interpolation::Flat {
            return Varying::Constant(values[0].flushable());
        }
        let [Value::Float(a), Value::Float(b), Value::Float(c)] = values else {
            return Varying::Constant(Value::spread(&values));
        };
        let is_affine = self.inverse_w.iter().all(|x| x.lo == x.hi && x.lo == self.inverse_w[0].lo);
        if is_affine || interpolation == Interpolation::Linear || !self.is_solid() {
            return self.linear([a, b, c], precision);
        }
        let divided = [0, 1, 2].map(|at| product([a, b, c][at], self.inverse_w[at]));
        let [above, below] = [divided, self.inverse_w].map(|it| self.plane(it, Precision::Single));
        let size = a.hull(b).hull(c).magnitude();
        Varying::Ratio(above, below, narrow_rounding(size, precision))
    }
}

impl Plane {
    fn at(self, weights: [f64; 3]) -> Float {
        let middle: f64 = (0..3).map(|at| weights[at] * self.middles[at]).sum();
        let error = self.error * weights.iter().map(|weight| weight.abs()).sum::<f64>();
        Float::between(middle - error, middle + error)
    }
}

impl Varying {
    /// The value at the point that has these barycentric coordinates.
    pub fn at(self, weights: [f64; 3]) -> Value {
        let float = match self {
            Self::Constant(value) => return value,
            Self::Linear(plane) => plane.at(weights),
            Self::Ratio(above, below, error) => match below.at(weights) {
                below if below.lo > 0.0 => {
                    let ratio = product(above.at(weights), inverse(below));
                    let error = error * weights.iter().map(|weight| weight.abs()).sum::<f64>();
                    Float::between(ratio.lo - error, ratio.hi + error)
                }
                _ => return Value::Unknown,
            },
        };
        Value::finite(float, Precision::Single)
    }
}

/// What interpolating values of up to `size` in `precision` loses, beyond what singles lose.
fn narrow_rounding(size: f64, precision: Precision) -> f64 {
    let limits = precision.limits();
    match precision {
        Precision::Single | Precision::Double => 0.0,
        // The difference between two vertices may overflow.
        _ if 2.0 * size > limits.largest => f64::INFINITY,
        _ => HALF_ROUNDINGS * (size * limits.ulp + limits.tiny),
    }
}

fn distance(a: [f64; 2], b: [f64; 2]) -> f64 {
    (a[0] - b[0]).abs() + (a[1] - b[1]).abs()
}

/// Whether two vertices are surely at the same place.
fn coincide(a: &[Value], b: &[Value]) -> bool {
    let is_same =
        |pair| matches!(pair, (&Value::Float(a), &Value::Float(b)) if a.lo == b.hi && a.hi == b.lo);
    std::ptr::eq(a, b) || a.iter().zip(b).take(4).all(is_same)
}
