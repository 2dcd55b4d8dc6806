//! What a scene says of its own outputs: Amber's `EXPECT`.

use serde::{Deserialize, Serialize};

use super::{Channel, Comparison, Encoding, Number, Outputs, Resource, ResourceId, Scene};

/// A check on one resource.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Expectation {
    /// The number of commands that have run when it is checked.
    pub after: usize,
    /// The resource that is checked.
    pub resource: ResourceId,
    /// What must hold.
    pub check: Check,
}

/// A rectangle of pixels, from the top left.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Region {
    /// The first column.
    pub x: u32,
    /// The first row.
    pub y: u32,
    /// The number of columns.
    pub width: u32,
    /// The number of rows.
    pub height: u32,
}

/// How far a value may be from the expected one.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Tolerance {
    /// By this much.
    Absolute(f64),
    /// By this percentage of the expected value.
    Percent(f64),
}

/// What must hold of a resource.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Check {
    /// `EQ_RGB` and `EQ_RGBA`: every pixel of a region has these 3 or 4 components, out of 255.
    Colour { region: Region, colour: Vec<f64>, tolerance: Vec<Tolerance> },
    /// `EQ` and its kin: the `channel`s from this byte on stand so to these values. Only equality
    /// has a tolerance.
    Values {
        offset: usize,
        channel: Channel,
        comparison: Comparison,
        values: Vec<Number>,
        tolerance: Option<Tolerance>,
    },
    /// It is like another resource.
    Buffer { other: ResourceId, measure: Measure },
}

/// How alike two resources must be.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Measure {
    /// `EQ_BUFFER`: they hold the same bytes.
    Same,
    /// `RMSE_BUFFER`: the root of the mean squared difference is within this.
    Rmse(f64),
    /// `EQ_HISTOGRAM_EMD_BUFFER`: their histograms are within this distance.
    Histogram(f64),
}

/// How far a component of a colour may be off when a script does not say, out of 1.
const COLOUR_TOLERANCE: Tolerance = Tolerance::Absolute(0.002);

/// How far a float may be off when a script does not say.
const FLOAT_TOLERANCE: Tolerance = Tolerance::Percent(0.000_001);

impl Tolerance {
    /// Whether `value` is near enough to `base`, of which a percentage is taken.
    fn admits(self, base: f64, value: f64) -> bool {
        let limit = match self {
            Self::Absolute(amount) => amount,
            Self::Percent(percent) => percent / 100.0 * base.abs(),
        };
        base == value || (base - value).abs() <= limit || base.is_nan() && value.is_nan()
    }
}

impl Expectation {
    /// The resources that it reads.
    pub fn resources(&self) -> impl Iterator<Item = ResourceId> + use<> {
        let other = match self.check {
            Check::Buffer { other, .. } => Some(other),
            _ => None,
        };
        [self.resource].into_iter().chain(other)
    }

    /// Says why this cannot be checked on the resources of `scene`, if it cannot.
    pub fn fits(&self, scene: &Scene) -> Result<(), String> {
        let resource = &scene[self.resource];
        let (name, format) = (&resource.name, resource.format);
        let (holds, complaint) = match &self.check {
            Check::Colour { region, .. } => {
                let within =
                    |start: u32, size, end| start.checked_add(size).is_some_and(|n| n <= end);
                let holds = resource.image().is_some_and(|shape| {
                    within(region.x, region.width, shape.width)
                        && within(region.y, region.height, shape.height)
                });
                (holds, "does not have these pixels".to_owned())
            }
            Check::Values { offset, channel, values, .. } => {
                let end = offset.saturating_add(values.len() * channel.bytes());
                (end <= resource.data.len(), format!("has only {} bytes", resource.data.len()))
            }
            Check::Buffer { measure: Measure::Histogram(_), .. }
                if format.count != 4 || format.channel.bits() != 8 =>
            {
                (false, "does not have four 8-bit channels".to_owned())
            }
            Check::Buffer { other, .. } => {
                let other = &scene[*other];
                let is_alike = other.format == format && other.data.len() == resource.data.len();
                (is_alike, format!("differs from `{}` in format or size", other.name))
            }
        };
        if holds { Ok(()) } else { Err(format!("`{name}` {complaint}")) }
    }

    /// Says how `outputs` fail this, if they do. It must [fit](Self::fits) `scene`.
    pub fn failure(&self, scene: &Scene, outputs: &Outputs) -> Option<String> {
        let contents = |id: ResourceId| outputs.get(&id).unwrap_or(&scene[id].data);
        let (resource, data) = (&scene[self.resource], contents(self.resource));
        let failure = match self.check {
            Check::Colour { region, ref colour, ref tolerance } => {
                wrong_pixel(resource, data, region, colour, tolerance)
            }
            Check::Values { offset, channel, comparison, ref values, tolerance } => {
                let places = (offset..).step_by(channel.bytes());
                values.iter().zip(places).find_map(|(&value, at)| {
                    let (expected, found) =
                        (as_compared(value, channel), channel.number(&data[at..]));
                    let relation = || match comparison {
                        Comparison::NotEqual => "which it must not".to_owned(),
                        Comparison::Less => format!("not less than {expected}"),
                        Comparison::LessOrEqual => format!("more than {expected}"),
                        Comparison::Greater => format!("not more than {expected}"),
                        Comparison::GreaterOrEqual => format!("less than {expected}"),
                        _ => format!("not {expected}"),
                    };
                    let is_right = compares(found, comparison, expected, tolerance);
                    (!is_right).then(|| format!("byte {at} holds {found}, {}", relation()))
                })
            }
            Check::Buffer { other, measure } => {
                let (name, other) = (&scene[other].name, contents(other));
                let beyond = |what: &str, found: f64, limit: f64| {
                    (found > limit)
                        .then(|| format!("the {what} from {name} is {found:.4}, above {limit}"))
                };
                match measure {
                    Measure::Same => (data.iter().zip(other).position(|(a, b)| a != b))
                        .map(|at| format!("byte {at} differs from {name}")),
                    Measure::Rmse(limit) => beyond(
                        "RMS difference",
                        rms_difference(resource.format.channel, data, other),
                        limit,
                    ),
                    Measure::Histogram(limit) => {
                        beyond("histogram distance", histogram_distance(data, other), limit)
                    }
                }
            }
        };
        failure.map(|failure| format!("EXPECT {}: {failure}", resource.name))
    }
}

fn wrong_pixel(
    image: &Resource,
    data: &[u8],
    region: Region,
    colour: &[f64],
    tolerance: &[Tolerance],
) -> Option<String> {
    let (format, width) = (image.format, image.image()?.width as usize);
    let rows = region.y..region.y + region.height;
    rows.flat_map(|y| (0..region.width).map(move |x| (region.x + x, y))).find_map(|(x, y)| {
        let pixel = &data[(y as usize * width + x as usize) * format.bytes()..];
        let is_right = format.read(pixel).zip(colour).enumerate().all(|(at, (stored, level))| {
            let found = match format.encoding {
                Encoding::Srgb => format.decode(pixel)[at],
                _ => stored / format.channel.scale(),
            };
            let own = tolerance.get(at).filter(|_| tolerance.len() == 4);
            // Here Amber takes a percentage of what it found.
            own.or(tolerance.first()).unwrap_or(&COLOUR_TOLERANCE).admits(found, level / 255.0)
        });
        (!is_right).then(|| {
            let found: Vec<_> = format.read(pixel).take(colour.len()).collect();
            format!("pixel ({x}, {y}) is {found:?}, not {colour:?}")
        })
    })
}

/// Amber casts an expected value to the channel's type, but compares halves as singles.
fn as_compared(value: Number, channel: Channel) -> Number {
    let channel = if channel == Channel::Float(16) { Channel::Float(32) } else { channel };
    let mut stored = [0; 8];
    channel.store(value, &mut stored);
    channel.number(&stored)
}

fn compares(
    found: Number,
    comparison: Comparison,
    expected: Number,
    tolerance: Option<Tolerance>,
) -> bool {
    let is_equal = match (tolerance, found) {
        (None, Number::Integer(_)) => found == expected,
        _ => tolerance.unwrap_or(FLOAT_TOLERANCE).admits(expected.into(), found.into()),
    };
    match comparison {
        Comparison::Equal => is_equal,
        Comparison::NotEqual => !is_equal,
        // Amber looks for the opposite order, so a NaN passes.
        _ => found.partial_cmp(&expected).is_none_or(|order| comparison.holds(order)),
    }
}

fn rms_difference(channel: Channel, a: &[u8], b: &[u8]) -> f64 {
    let pairs = a.chunks_exact(channel.bytes()).zip(b.chunks_exact(channel.bytes()));
    let count = pairs.len().max(1) as f64;
    (pairs.map(|(a, b)| (channel.read(a) - channel.read(b)).powi(2)).sum::<f64>() / count).sqrt()
}

/// The largest, over the four channels, of the earth mover's distance between the histograms.
fn histogram_distance(a: &[u8], b: &[u8]) -> f64 {
    let distance = |channel: usize| {
        let mut surplus = [0i64; 256];
        for (&a, &b) in a.iter().zip(b).skip(channel).step_by(4) {
            surplus[usize::from(a)] += 1;
            surplus[usize::from(b)] -= 1;
        }
        let carried = surplus.iter().scan(0, |sum, bin| {
            *sum += bin;
            Some(i64::abs(*sum))
        });
        carried.sum::<i64>()
    };
    (0..4).map(distance).max().unwrap_or(0) as f64 / (a.len() / 4).max(1) as f64 / 256.0
}
