//! `BUFFER`, `IMAGE` and `SAMPLER`.

use super::{float, lines, spaced};
use crate::amber::keywords::{ADDRESS_MODES, BORDERS, COMPARE_OPS, FILTERS, IMAGE_KINDS, keyword};
use crate::{Channel, ImageKind, ImageShape, Number, Resource, Sampler};

/// The most values on one line.
const LINE: usize = 16;

pub fn resource(resource: &Resource) -> Result<String, String> {
    let Resource { name, format, data, .. } = resource;
    let channel = format.channel;
    // In a buffer, Amber pads three components to four.
    let is_padded = format.count == 3 && resource.image().is_none();
    let size = format.bytes() + usize::from(is_padded) * channel.bytes();
    let is_blank = data.iter().all(|&byte| byte == 0);
    let head = match resource.image() {
        Some(shape) if data.is_empty() => {
            return Ok(format!("BUFFER {name} FORMAT {format}{}", levels(shape)));
        }
        Some(shape) => format!("IMAGE {name} FORMAT {format}{} {}", levels(shape), sides(shape)),
        None if !data.len().is_multiple_of(size) => {
            return Err(format!("`{name}`, which ends in the middle of an element"));
        }
        None if is_blank => format!("BUFFER {name} DATA_TYPE {format} SIZE {}", data.len() / size),
        None => format!("BUFFER {name} DATA_TYPE {format}"),
    };
    if is_blank {
        // Amber cannot fill a stencil, or 24 bits. An image without an initialiser is blank too.
        return Ok(if format.is_depth() && resource.image().is_some() {
            head
        } else {
            format!("{head} FILL {}", value(channel, &[0; 8])?)
        });
    }
    let components =
        data.chunks_exact(size).flat_map(|it| it[..format.bytes()].chunks_exact(channel.bytes()));
    let values = components.map(|bytes| value(channel, bytes)).collect::<Result<Vec<_>, _>>()?;
    let per_line = LINE - LINE % usize::from(format.count);
    Ok(format!("{head} DATA\n{}\nEND", lines(values.chunks(per_line).map(spaced))))
}

fn value(channel: Channel, bytes: &[u8]) -> Result<String, String> {
    Ok(match channel.number(bytes) {
        Number::Float(value) if value.is_nan() => {
            let mut usual = [0; 8];
            channel.write(f64::NAN, &mut usual);
            if channel.load(&usual) != channel.load(bytes) {
                return Err("a NaN with a sign or a payload among a buffer's floats".to_owned());
            }
            float(value)
        }
        Number::Float(value) if channel.bits() < 64 => float(value as f32),
        Number::Float(value) => float(value),
        whole => whole.to_string(),
    })
}

fn levels(shape: ImageShape) -> String {
    let counts = [("MIP_LEVELS", shape.levels), ("SAMPLES", shape.samples)];
    counts.iter().filter(|it| it.1 > 1).map(|(what, count)| format!(" {what} {count}")).collect()
}

fn sides(shape: ImageShape) -> String {
    let sides = [("WIDTH", shape.width), ("HEIGHT", shape.height), ("DEPTH", shape.depth)];
    let dimensions = match shape.kind {
        ImageKind::D1 => 1,
        ImageKind::D2 => 2,
        ImageKind::D3 | ImageKind::D2Array | ImageKind::Cube | ImageKind::CubeArray => 3,
    };
    let sides = spaced(sides[..dimensions].iter().map(|(side, size)| format!("{side} {size}")));
    format!("{} {sides}", keyword(IMAGE_KINDS, shape.kind))
}

pub fn sampler(sampler: &Sampler) -> String {
    let [magnify, minify] = [sampler.mag_filter, sampler.min_filter].map(|it| keyword(FILTERS, it));
    let [u, v, w] = sampler.address.map(|mode| keyword(ADDRESS_MODES, mode));
    let mut line = format!(
        "SAMPLER {} MAG_FILTER {magnify} MIN_FILTER {minify} \
         ADDRESS_MODE_U {u} ADDRESS_MODE_V {v} ADDRESS_MODE_W {w}",
        sampler.name
    );
    let usual = Sampler::new(String::new());
    if sampler.border != usual.border {
        line += &format!(" BORDER_COLOR {}", keyword(BORDERS, sampler.border));
    }
    if sampler.lod != usual.lod {
        line += &format!(" MIN_LOD {} MAX_LOD {}", float(sampler.lod[0]), float(sampler.lod[1]));
    }
    if let Some(comparison) = sampler.comparison {
        line += &format!(" COMPARE on COMPARE_OP {}", keyword(COMPARE_OPS, comparison));
    }
    line
}
