//! What a scene says of its own outputs: Amber's `EXPECT`.

use serde::{Deserialize, Serialize};

use super::{Channel, Outputs, ResourceId, Scene};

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
    /// `EQ`: the components from this byte on have these values.
    Values { offset: usize, values: Vec<f64>, tolerance: Vec<Tolerance> },
    /// `EQ_BUFFER`: it holds the same bytes as another.
    Same { other: ResourceId },
    /// `RMSE_BUFFER`: the root of the mean squared difference from another is within a limit.
    Rmse { other: ResourceId, limit: f64 },
    /// `EQ_HISTOGRAM_EMD_BUFFER`: its histograms are within a distance of another's.
    Histogram { other: ResourceId, limit: f64 },
}

/// How far a component of a colour may be off when a script does not say, out of 1.
const COLOUR_TOLERANCE: Tolerance = Tolerance::Absolute(0.002);

/// How far a float may be off when a script does not say.
const FLOAT_TOLERANCE: Tolerance = Tolerance::Percent(0.000_001);

impl Tolerance {
    fn admits(self, expected: f64, found: f64) -> bool {
        let limit = match self {
            Self::Absolute(amount) => amount,
            Self::Percent(percent) => percent / 100.0 * expected.abs(),
        };
        expected == found
            || (expected - found).abs() <= limit
            || expected.is_nan() && found.is_nan()
    }
}

impl Expectation {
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
            Check::Values { offset, .. } if offset % format.bytes() != 0 => {
                (false, format!("has no element that starts at byte {offset}"))
            }
            Check::Values { offset, values, .. } => {
                let end = offset + values.len() * format.channel.bytes();
                (end <= resource.data.len(), format!("has only {} bytes", resource.data.len()))
            }
            Check::Histogram { .. } if format.count != 4 || format.channel.bits() != 8 => {
                (false, "does not have four 8-bit channels".to_owned())
            }
            Check::Same { other } | Check::Rmse { other, .. } | Check::Histogram { other, .. } => {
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
        let channel = resource.format.channel;
        let beyond = |other: ResourceId, measure: &str, found: f64, limit: f64| {
            let other = &scene[other].name;
            let is_within = found <= limit;
            (!is_within).then(|| format!("the {measure} from {other} is {found:.4}, above {limit}"))
        };
        let failure = match &self.check {
            Check::Colour { region, colour, tolerance } => {
                let width = resource.image()?.width as usize;
                let rows = region.y..region.y + region.height;
                let mut pixels =
                    rows.flat_map(|y| (0..region.width).map(move |x| (region.x + x, y)));
                pixels.find_map(|(x, y)| {
                    let pixel =
                        &data[(y as usize * width + x as usize) * resource.format.bytes()..];
                    let found: Vec<_> = resource.format.read(pixel).take(colour.len()).collect();
                    let is_right =
                        found.iter().zip(colour).enumerate().all(|(at, (found, level))| {
                            let own = tolerance.get(at).filter(|_| tolerance.len() == 4);
                            let tolerance = own.or(tolerance.first()).unwrap_or(&COLOUR_TOLERANCE);
                            tolerance.admits(level / 255.0, found / channel.scale())
                        });
                    (!is_right).then(|| format!("pixel ({x}, {y}) is {found:?}, not {colour:?}"))
                })
            }
            Check::Values { offset, values, tolerance } => {
                let places = (*offset..).step_by(channel.bytes());
                values.iter().zip(places).find_map(|(&value, at)| {
                    let mut stored = [0; 8];
                    channel.write(value, &mut stored);
                    let (expected, found) = (channel.read(&stored), channel.read(&data[at..]));
                    let tolerance = tolerance.first().copied().unwrap_or(match channel {
                        Channel::Float(_) => FLOAT_TOLERANCE,
                        _ => Tolerance::Absolute(0.0),
                    });
                    let is_right = tolerance.admits(expected, found);
                    (!is_right).then(|| format!("byte {at} holds {found}, not {expected}"))
                })
            }
            Check::Same { other } => (data.iter().zip(contents(*other)).position(|(a, b)| a != b))
                .map(|at| format!("byte {at} differs from {}", scene[*other].name)),
            Check::Rmse { other, limit } => beyond(
                *other,
                "RMS difference",
                rms_difference(channel, data, contents(*other)),
                *limit,
            ),
            Check::Histogram { other, limit } => beyond(
                *other,
                "histogram distance",
                histogram_distance(data, contents(*other)),
                *limit,
            ),
        };
        failure.map(|failure| format!("EXPECT {}: {failure}", resource.name))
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
