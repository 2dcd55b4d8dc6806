//! Outputs as PNG files.

use crate::oracle::Difference;
use crate::store::Files;
use isoshade_scene::{Channel, Resource};

/// The images of a report are enlarged until they are at least this wide or high.
const VISIBLE_SIZE: u32 = 256;

/// The PNG of `data`, which are contents of `image`. Floats from 0 to 1 run from black to white,
/// and of an integer the low byte is shown.
pub fn png(image: &Resource, data: &[u8]) -> Option<Vec<u8>> {
    encode(image, &colours(image, data), 1)
}

/// `expected.png`, `actual.png` and `diff.png`, if the difference is in an image.
pub fn comparison(image: &Resource, difference: &Difference) -> Files {
    let opaque = |data| {
        colours(image, data).into_iter().map(|[r, g, b, _]| [r, g, b, 255]).collect::<Vec<_>>()
    };
    let Some(shape) = image.image() else { return Files::new() };
    let (expected, actual) = (opaque(&difference.expected), opaque(&difference.actual));
    let mut marked = vec![[224, 224, 224, 255]; expected.len()];
    difference.wrong.iter().for_each(|at| marked[at / image.format.bytes()] = [255, 0, 0, 255]);
    let zoom = VISIBLE_SIZE.div_ceil(shape.width.max(shape.height)) as usize;
    let all = [("expected.png", expected), ("actual.png", actual), ("diff.png", marked)];
    all.into_iter()
        .filter_map(|(name, pixels)| Some((name.to_owned(), encode(image, &pixels, zoom)?)))
        .collect()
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
