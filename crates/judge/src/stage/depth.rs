//! The depth test.

use std::cmp::Ordering;

use crate::memory::{Allowed, Memories, MemoryId};
use crate::value::{Float, Precision, Value};
use isoshade_scene::{Comparison, Encoding, Format, Scene, State};
use isoshade_spirv::Scalar;

/// What an attachment of `format` may hold once `depth` is written to it.
pub fn stored(depth: Value, format: Format) -> Allowed {
    let Value::Float(depth) = depth else { return Allowed::Unconstrained };
    // A scene holds 24 bits as a float, so their rounding is added here.
    let step = if matches!(format.encoding, Encoding::Depth { bits: 24, .. }) {
        f64::from(f32::EPSILON)
    } else {
        0.0
    };
    let [lo, hi] = [depth.lo - step, depth.hi + step].map(|end| end.clamp(0.0, 1.0));
    let depth = Value::Float(Float::between(lo, hi).narrowed(Precision::Single));
    Allowed::after_writing(depth, Scalar::F32, format.channel)
}

/// The test of one draw.
#[derive(Clone, Copy)]
pub struct DepthTest {
    memory: MemoryId,
    format: Format,
    comparison: Comparison,
    is_written: bool,
    /// The depths of the viewport, the least first.
    range: [f64; 2],
}

impl DepthTest {
    /// The test, if one takes place.
    pub fn of(scene: &Scene, state: &State, frame: [u32; 2]) -> Option<Self> {
        let image = state.depth_image.filter(|_| state.depth.is_tested)?;
        let [near, far] = state.viewport_in(frame).depths.map(f64::from);
        Some(Self {
            memory: image.into(),
            format: scene[image].format,
            comparison: state.depth.comparison,
            is_written: state.depth.is_written,
            range: [near.min(far), near.max(far)],
        })
    }

    /// A depth that a shader wrote, as the test takes it. Drivers differ beyond the viewport's.
    pub fn replaced(self, depth: Value) -> Value {
        match depth {
            Value::Float(it) if self.range[0] <= it.lo && it.hi <= self.range[1] => depth,
            _ => Value::Unknown,
        }
    }

    /// Whether a fragment at `depth` passes at a texel, if that is sure.
    pub fn passes(self, texel: usize, depth: Value, memories: &Memories) -> Option<bool> {
        let channel = self.format.channel;
        let old = memories[self.memory].contents.get(texel * channel.bytes(), channel);
        let anything = (f64::NEG_INFINITY, f64::INFINITY);
        let [(least, most), (lo, hi)] =
            [stored(depth, self.format), old].map(|it| it.bounds(channel).unwrap_or(anything));
        let orders = [
            (least < hi, Ordering::Less),
            (least <= hi && lo <= most, Ordering::Equal),
            (most > lo, Ordering::Greater),
        ];
        let mut outcomes =
            orders.into_iter().filter(|it| it.0).map(|it| self.comparison.holds(it.1));
        outcomes.next().filter(|&first| outcomes.all(|other| other == first))
    }

    /// Writes the depth of a fragment that passes, or perhaps does.
    pub fn write(self, texel: usize, depth: Value, is_sure: bool, memories: &mut Memories) {
        if !self.is_written {
            return;
        }
        let (channel, contents) = (self.format.channel, &mut memories[self.memory].contents);
        let (offset, new) = (texel * channel.bytes(), stored(depth, self.format));
        let allowed = match (new.bounds(channel), contents.get(offset, channel).bounds(channel)) {
            _ if is_sure => new,
            (Some((least, most)), Some((lo, hi))) => Allowed::Range(least.min(lo), most.max(hi)),
            _ => Allowed::Unconstrained,
        };
        contents.set(offset, channel, allowed);
    }

    /// Notes that any depth may be written anywhere.
    pub fn forget(self, memories: &mut Memories) {
        let contents = &mut memories[self.memory].contents;
        if self.is_written && contents.holds(0, self.format.channel) {
            contents.set(0, self.format.channel, Allowed::Unconstrained);
            contents.repeat(self.format.channel.bytes());
        }
    }
}
