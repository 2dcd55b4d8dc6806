//! Outputs as PNG files.

use std::cmp::Ordering;

use crate::oracle::Difference;
use crate::store::Files;
use isoshade_scene::{Channel, Resource};

/// The images of a report are enlarged until they are at least this wide or high.
const VISIBLE_SIZE: u32 = 256;

/// The grey of the least value, where texels are shown by their rank.
const DARKEST: usize = 64;

/// The PNG of `data`, which are contents of `image`. Floats from 0 to 1 run from black to white,
/// and of an integer the low byte is shown.
pub fn png(image: &Resource, data: &[u8]) -> Option<Vec<u8>> {
    encode(image, &colours(image, data), 1)
}

/// `expected.png`, `actual.png` and `diff.png`, if the difference is in an image.
pub fn comparison(image: &Resource, difference: &Difference) -> Files {
    let Some(shape) = image.image() else { return Files::new() };
    let both = [&difference.expected[..], &difference.actual];
    let opaque = |[r, g, b, _]: [u8; 4]| [r, g, b, 255];
    let plain = both.map(|data| Vec::from_iter(colours(image, data).into_iter().map(opaque)));
    let is_integer = matches!(image.format.channel, Channel::Uint(_) | Channel::Sint(_));
    let [expected, actual] =
        if is_integer || plain[0] == plain[1] { by_rank(image, both) } else { plain };
    let mut marked = vec![[224, 224, 224, 255]; expected.len()];
    difference.wrong.iter().for_each(|at| marked[at / image.format.bytes()] = [255, 0, 0, 255]);
    let zoom = VISIBLE_SIZE.div_ceil(shape.width.max(shape.height)) as usize;
    let all = [("expected.png", expected), ("actual.png", actual), ("diff.png", marked)];
    all.into_iter()
        .filter_map(|(name, pixels)| Some((name.to_owned(), encode(image, &pixels, zoom)?)))
        .collect()
}

/// Two contents of `image`, in which each texel that is there has a grey of its own, in the order of their
/// values. Integers, and floats beyond 0 and 1, would otherwise all look alike.
fn by_rank(image: &Resource, both: [&[u8]; 2]) -> [Vec<[u8; 4]>; 2] {
    let values = |texel| Vec::from_iter(image.format.read(texel));
    let both = both.map(|data| Vec::from_iter(data.chunks_exact(image.format.bytes()).map(values)));
    let order = |a: &Vec<f64>, b: &Vec<f64>| {
        a.iter()
            .zip(b)
            .map(|(a, b)| a.total_cmp(b))
            .find(|it| it.is_ne())
            .unwrap_or(Ordering::Equal)
    };
    let mut all = both.concat();
    all.sort_by(order);
    all.dedup_by(|a, b| order(a, b).is_eq());
    let grey = |texel: &Vec<f64>| {
        let rank = all.partition_point(|it| order(it, texel).is_lt());
        let level = (DARKEST + (255 - DARKEST) * rank / (all.len() - 1).max(1)) as u8;
        [level, level, level, 255]
    };
    [0, 1].map(|at| both[at].iter().map(grey).collect())
}

fn colours(image: &Resource, data: &[u8]) -> Vec<[u8; 4]> {
    let (format, channel) = (image.format, image.format.channel);
    let colour = |texel| {
        let mut colour = [0, 0, 0, 255];
        for (level, value) in colour.iter_mut().zip(format.read(texel)) {
            *level = match channel {
                Channel::Uint(_) | Channel::Sint(_) => value as i64 as u8,
                _ => (value / channel.scale() * 255.0).round() as u8,
            };
        }
        colour
    };
    data.chunks_exact(format.bytes()).map(colour).collect()
}

/// Layers and slices come one below the other.
fn encode(image: &Resource, pixels: &[[u8; 4]], zoom: usize) -> Option<Vec<u8>> {
    let width = image.image()?.width as usize;
    let enlarged = |row: &[[u8; 4]]| {
        row.iter().flat_map(|pixel| pixel.repeat(zoom)).collect::<Vec<u8>>().repeat(zoom)
    };
    let data: Vec<u8> = pixels.chunks_exact(width).flat_map(enlarged).collect();
    let mut bytes = Vec::new();
    let mut encoder =
        png::Encoder::new(&mut bytes, (width * zoom) as u32, (pixels.len() / width * zoom) as u32);
    encoder.set_color(png::ColorType::Rgba);
    encoder.write_header().ok()?.write_image_data(&data).ok()?;
    Some(bytes)
}

#[cfg(test)]
mod tests {
    use isoshade_scene::{Format, ImageShape};

    use super::*;

    #[test]
    fn integers_that_are_close_look_different() {
        let image = Resource::blank_image(
            "a".into(),
            ImageShape::flat(2, 1),
            Format::new(Channel::Uint(8), 1),
        );
        let greys = by_rank(&image, [&[6, 7], &[8, 7]]).map(|it| [it[0][0], it[1][0]]);
        assert_eq!(greys, [[64, 159], [255, 159]]);
    }
}
