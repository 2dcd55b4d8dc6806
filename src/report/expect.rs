//! What outputs may be, as Amber's `EXPECT` lines.

use crate::interp::{Allowed, Judgement};
use crate::oracle::Difference;
use crate::scene::{Channel, Check, Expectation, Region, Resource, Scene, Tolerance};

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
        let after = scene.commands.len();
        all.extend(checks(resource, spans).into_iter().map(|check| Expectation {
            after,
            resource: id,
            check,
        }));
    }
    all
}

/// Expects the reference's values where a variant that could not be judged had others.
pub fn as_reference(scene: &Scene, difference: &Difference) -> Vec<Expectation> {
    let (resource, after) = (difference.resource, scene.commands.len());
    let channel = scene[resource].format.channel;
    let expect = |&offset: &usize| {
        let value = channel.read(difference.expected.get(offset..offset + channel.bytes())?);
        let tolerance = match channel {
            Channel::Uint(_) | Channel::Sint(_) => Vec::new(),
            Channel::Unorm(_) | Channel::Snorm(_) => vec![Tolerance::Absolute(2.0)],
            Channel::Float(_) => vec![Tolerance::Absolute((1e-3 * value.abs()).max(1e-4))],
        };
        let check = Check::Values { offset, values: vec![value], tolerance };
        value.is_finite().then_some(Expectation { after, resource, check })
    };
    difference.wrong.iter().filter_map(expect).collect()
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

fn checks(resource: &Resource, mut spans: Vec<Option<Span>>) -> Vec<Check> {
    let channel = resource.format.channel;
    let mut checks = colour_checks(resource, &mut spans);
    // Amber's values are of the buffer's type, so the middle of a span may need rounding.
    let centre = |(low, high): Span| {
        let mut bytes = [0; 8];
        channel.write(low.midpoint(high), &mut bytes);
        let middle = channel.read(&bytes);
        (middle, (high - middle).max(middle - low))
    };
    for (at, (value, radius)) in
        spans.into_iter().enumerate().filter_map(|(at, it)| Some((at, centre(it?))))
    {
        let (place, slack) = (
            at * channel.bytes(),
            Vec::from_iter((radius > 0.0).then_some(Tolerance::Absolute(radius))),
        );
        match checks.last_mut() {
            Some(Check::Values { offset, values, tolerance })
                if *offset + values.len() * channel.bytes() == place
                    && *tolerance == slack
                    && values.len() < LINE =>
            {
                values.push(value);
            }
            _ => {
                checks.push(Check::Values { offset: place, values: vec![value], tolerance: slack })
            }
        }
    }
    checks
}

/// Takes the pixels of an 8-bit colour image whose components are all constrained out of `spans`,
/// and expects them in as few rectangles as rows allow.
fn colour_checks(resource: &Resource, spans: &mut [Option<Span>]) -> Vec<Check> {
    let format = resource.format;
    let is_colour = format.channel == Channel::Unorm(8) && format.count == 4;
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
    use crate::oracle::Case;
    use crate::scene::{amber, corpus};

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
