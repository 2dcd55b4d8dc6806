//! The comparison of a variant's outputs with its reference's, for scenes that the judge cannot run.

use std::collections::BTreeSet;

use super::Difference;
use isoshade_scene::{
    Binding, Bound, Channel, Encoding, Format, Outputs, ResourceId, Scene, View, layout,
};

/// The rule, as reports state it.
pub const TOLERANCE: &str = "integers must be equal, normalised components within 2 levels, and \
    floats within 0.1% or 0.0001; in a float or normalised output, 5% of the components may differ";

/// The first output of `actual` that is too far from `expected`.
pub fn difference(scene: &Scene, expected: &Outputs, actual: &Outputs) -> Option<Difference> {
    expected.iter().find_map(|(&resource, expected)| {
        let actual = actual.get(&resource)?;
        let (format, components) = (scene[resource].format, components(scene, resource));
        let is_whole = !matches!(format.encoding, Encoding::Packed(it) if it.step(0, 1.0) > 0.0);
        let (exact, rounded): (Vec<_>, Vec<_>) = (components.iter())
            .filter(|&&(at, channel)| !is_close(format, channel, &expected[at..], &actual[at..]))
            .partition(|(_, channel)| {
                is_whole && matches!(channel, Channel::Uint(_) | Channel::Sint(_))
            });
        // One unit of error at a comparison can flip a whole pixel.
        let is_too_far = !exact.is_empty() || rounded.len() * 20 > components.len();
        let wrong: BTreeSet<usize> = exact.into_iter().chain(rounded).map(|&(at, _)| at).collect();
        is_too_far.then(|| Difference {
            resource,
            expected: expected.clone(),
            actual: actual.clone(),
            wrong,
        })
    })
}

/// How far a component that is `value` in the reference may be off.
pub fn slack(channel: Channel, value: f64) -> f64 {
    match channel {
        Channel::Uint(_) | Channel::Sint(_) => 0.0,
        Channel::Unorm(_) | Channel::Snorm(_) => 2.0,
        Channel::Float(_) => (1e-3 * value.abs()).max(1e-4),
    }
}

fn is_close(format: Format, channel: Channel, expected: &[u8], actual: &[u8]) -> bool {
    // A compiler may assume that there are no infinities and no NaNs.
    let is_within = |a: f64, b: f64, slack| !a.is_finite() || (a - b).abs() <= slack;
    match (format.encoding, channel) {
        (Encoding::Packed(packing), _) if channel == format.channel => {
            let (a, b) = (format.decode(expected), format.decode(actual));
            (0..4).all(|at| is_within(a[at], b[at], 2.0 * packing.step(at, a[at])))
        }
        (_, Channel::Uint(_) | Channel::Sint(_)) => channel.load(expected) == channel.load(actual),
        _ => is_within(
            channel.read(expected),
            channel.read(actual),
            slack(channel, channel.read(expected)),
        ),
    }
}

/// The offset and type of each component: as a shader sees a buffer, or as an image stores them.
fn components(scene: &Scene, id: ResourceId) -> Vec<(usize, Channel)> {
    let (data, channel) = (&scene[id].data, scene[id].format.channel);
    let as_stored = || (0..data.len()).step_by(channel.bytes()).map(|at| (at, channel)).collect();
    as_declared(scene, id).unwrap_or_else(as_stored)
}

fn as_declared(scene: &Scene, id: ResourceId) -> Option<Vec<(usize, Channel)>> {
    let size = scene[id].data.len();
    scene.pipelines.iter().find_map(|pipeline| {
        let is_whole = |it: &&Binding| (it.bound, it.view) == (Bound::Storage(id), View::Whole);
        let slot = pipeline.bindings.iter().find(is_whole)?.slot;
        pipeline.shaders().into_iter().find_map(|shader| {
            let interface = scene[shader].interface().ok()?;
            let ty = interface.descriptors().into_iter().find(|it| it.slot == slot)?.ty;
            let lay_out = |length| layout::lay_out(&interface.definitions, ty, length).ok();
            let stride = lay_out(2)?.size - lay_out(1)?.size;
            let mut fields = lay_out(size.checked_div(stride).unwrap_or(0))?.fields;
            fields.retain(|field| field.offset + field.scalar.bytes() <= size);
            Some(
                fields.into_iter().map(|field| (field.offset, Channel::of(field.scalar))).collect(),
            )
        })
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use isoshade_scene::load::{self, Input};

    #[test]
    fn floats_and_integers_in_one_buffer_each_have_their_rule() {
        let source = "struct Item { n: u32, x: f32 }
            @group(0) @binding(0) var<storage, read_write> items: array<Item>;
            @compute @workgroup_size(1) fn main() { items[0].n = 1; }";
        let Input::Bare(shader) =
            load::contents("a.wgsl".as_ref(), source.as_bytes()).unwrap().remove(0).input
        else {
            panic!("a bare shader was expected")
        };
        let scene = isoshade_scene::reflect(&shader, 0).unwrap();
        let expected = Outputs::from([(ResourceId(0), scene.resources[0].data.clone())]);
        let wrong_after_flipping = |offsets: Vec<usize>| {
            let mut data = scene.resources[0].data.clone();
            offsets.into_iter().for_each(|at| data[at] ^= 0x10);
            difference(&scene, &expected, &Outputs::from([(ResourceId(0), data)]))
                .map(|it| it.wrong.len())
        };
        let each_float = |byte: usize| (0..256).map(|item| item * 8 + 4 + byte).collect();
        assert_eq!(wrong_after_flipping(vec![255 * 8]), Some(1), "one bit of the last integer");
        assert_eq!(wrong_after_flipping(each_float(0)), None, "a low bit of every float");
        assert_eq!(wrong_after_flipping(vec![7]), None, "a high bit of one float");
        assert_eq!(wrong_after_flipping(each_float(3)), Some(256), "a high bit of every float");
    }
}
