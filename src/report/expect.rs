//! What outputs may be, as Amber's `EXPECT` lines.

use crate::oracle::{Difference, slack};
use isoshade_judge::{Allowed, Judgement};
use isoshade_scene::{
    Channel, Check, Comparison, Expectation, Format, Number, Region, Resource, ResourceId, Scene,
    Tolerance,
};

/// The most values on one line.
const LINE: usize = 16;

/// The least and the greatest value of one component, as its resource's format reads it.
type Span = (f64, f64);

/// Expects what `judgement` constrains, and nothing else.
pub fn allowed(scene: &Scene, judgement: &Judgement) -> Vec<Expectation> {
    let mut all = Vec::new();
    for id in scene.outputs() {
        let resource = &scene[id];
        let shown = resource.format.channel;
        let mut spans: Vec<Option<Span>> = vec![None; resource.data.len() / shown.bytes()];
        for (offset, channel, allowed) in judgement.components(id) {
            // A buffer's format may be other than the shader's view of it. Bits of another width
            // go unchecked.
            if channel.bytes() == shown.bytes() && offset % shown.bytes() == 0 {
                spans[offset / shown.bytes()] = span(allowed, channel, shown);
            }
        }
        all.extend(expectations(scene, id, spans));
    }
    all
}

/// Expects the reference's values where a variant that could not be judged had others.
pub fn as_reference(scene: &Scene, difference: &Difference) -> Vec<Expectation> {
    let format = scene[difference.resource].format;
    let channel = format.channel;
    let span = |(at, bytes): (usize, &[u8])| {
        let element = at * channel.bytes() / format.bytes() * format.bytes();
        let value = channel.read(bytes);
        let slack = slack(channel, value);
        let is_wrong = difference.wrong.range(element..element + format.bytes()).next().is_some();
        (is_wrong && value.is_finite()).then_some((value - slack, value + slack))
    };
    let spans = difference.expected.chunks_exact(channel.bytes()).enumerate().map(span).collect();
    expectations(scene, difference.resource, spans)
}

/// `allowed`, which is in terms of `stored`, in terms of `shown`.
fn span(allowed: Allowed, stored: Channel, shown: Channel) -> Option<Span> {
    let reread = |value: f64| {
        let mut bytes = [0; 8];
        stored.write(value, &mut bytes);
        shown.read(&bytes)
    };
    let (low, high) = match allowed {
        Allowed::Exact(bits) => (shown.read(&bits.to_le_bytes()), shown.read(&bits.to_le_bytes())),
        Allowed::Range(low, high) if stored == shown => (low, high),
        // Bit patterns keep the order of the numbers on each side of zero, or reverse it.
        Allowed::Range(low, high) if low > 0.0 || high < 0.0 => (reread(low), reread(high)),
        _ => return None,
    };
    let is_exact_in_text =
        |value: f64| value.is_finite() && (shown.bits() < 64 || matches!(shown, Channel::Float(_)));
    (is_exact_in_text(low) && is_exact_in_text(high)).then_some((low.min(high), low.max(high)))
}

fn expectations(
    scene: &Scene,
    resource: ResourceId,
    mut spans: Vec<Option<Span>>,
) -> Vec<Expectation> {
    let colours = colour_checks(&scene[resource], &mut spans);
    let checks = colours.into_iter().chain(value_checks(scene[resource].format, &spans));
    checks.map(|check| Expectation { after: scene.commands.len(), resource, check }).collect()
}

/// Amber's lists of values start at an element and have one tolerance. So each component is checked
/// together with those before it in its element, as loosely as the loosest of them.
fn value_checks(format: Format, spans: &[Option<Span>]) -> Vec<Check> {
    let channel = format.channel;
    // The values are of the buffer's type, so the middle of a span may need rounding.
    let centre = |(low, high): Span| {
        let mut bytes = [0; 8];
        channel.write(low.midpoint(high), &mut bytes);
        let middle = channel.read(&bytes);
        (middle, (high - middle).max(middle - low))
    };
    let mut checks = Vec::new();
    for (place, element) in (0..).step_by(format.bytes()).zip(spans.chunks(format.count.into())) {
        let (middles, radii): (Vec<f64>, Vec<f64>) =
            element.iter().map_while(|it| it.map(centre)).unzip();
        let mut loosest = 0.0;
        for (at, &radius) in radii.iter().enumerate() {
            loosest = radius.max(loosest);
            if radii.get(at + 1).is_some_and(|&next| next <= loosest) {
                continue;
            }
            let slack = (loosest > 0.0).then_some(Tolerance::Absolute(loosest));
            let numbers = middles[..=at].iter().map(|&value| match channel {
                Channel::Float(_) => Number::Float(value),
                _ => Number::Integer(value as i128),
            });
            match checks.last_mut() {
                Some(Check::Values { offset, values, tolerance, .. })
                    if *offset + values.len() * channel.bytes() == place
                        && *tolerance == slack
                        && values.len() < LINE =>
                {
                    values.extend(numbers);
                }
                _ => checks.push(Check::Values {
                    offset: place,
                    channel,
                    comparison: Comparison::Equal,
                    values: numbers.collect(),
                    tolerance: slack,
                }),
            }
        }
    }
    checks
}

/// Takes the pixels of an 8-bit colour image whose components are all constrained out of `spans`,
/// and expects them in as few rectangles as rows allow.
fn colour_checks(resource: &Resource, spans: &mut [Option<Span>]) -> Vec<Check> {
    let format = resource.format;
    let is_colour = [Format::RGBA8, Format::BGRA8].contains(&format);
    let Some(shape) = resource.image().filter(|shape| is_colour && shape.depth == 1) else {
        return Vec::new();
    };
    let mut checks = Vec::new();
    for (y, row) in (0..).zip(spans.chunks_exact_mut(4 * shape.width as usize)) {
        let mut x = 0;
        for run in row.as_chunks_mut::<4>().0.chunk_by_mut(|a, b| a == b) {
            let region = Region { x, y, width: run.len() as u32, height: 1 };
            x += region.width;
            let Some(pixel) =
                (0..4).map(|at| run[0][format.offset(at)]).collect::<Option<Vec<Span>>>()
            else {
                continue;
            };
            run.fill([None; 4]);
            let colour: Vec<f64> =
                pixel.iter().map(|(low, high)| low.midpoint(*high).floor()).collect();
            // Out of 1, to four places, with half a level to spare.
            let slack = |(span, level): (&Span, &f64)| {
                Tolerance::Absolute(((span.1 - level + 0.5) / 255.0 * 1e4).round() / 1e4)
            };
            let is_exact = pixel.iter().all(|(low, high)| low == high);
            let tolerance =
                if is_exact { Vec::new() } else { pixel.iter().zip(&colour).map(slack).collect() };
            match checks.last_mut() {
                Some(Check::Colour {
                    region: above,
                    colour: its_colour,
                    tolerance: its_tolerance,
                }) if (above.x, above.width, above.y + above.height)
                    == (region.x, region.width, y)
                    && (&*its_colour, &*its_tolerance) == (&colour, &tolerance) =>
                {
                    above.height += 1;
                }
                _ => checks.push(Check::Colour { region, colour, tolerance }),
            }
        }
    }
    checks
}

#[cfg(test)]
mod tests {
    use super::*;
    use isoshade_judge::Case;
    use isoshade_scene::{amber, corpus};

    #[test]
    fn expectations_take_what_the_judge_allows_and_refuse_a_wrong_component() {
        for loaded in corpus::corpus().unwrap() {
            let Case { scene, standard } = Case::of(&loaded.input).unwrap();
            let judgement = standard.unwrap();
            let script =
                amber::write(&Scene { expectations: allowed(&scene, &judgement), ..scene }, "");
            let scene = amber::read(&script.unwrap()).unwrap();
            let failure =
                |outputs: &_| scene.expectations.iter().find_map(|it| it.failure(&scene, outputs));
            let mut outputs = judgement.witness();
            assert_eq!(failure(&outputs), None, "{}", loaded.name);
            outputs.values_mut().flatten().for_each(|byte| *byte ^= 0x20);
            assert!(failure(&outputs).is_some(), "{}", loaded.name);
        }
    }
}
