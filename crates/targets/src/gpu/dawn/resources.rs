//! A scene's buffers, images and samplers in WebGPU's terms.

use serde_json::{Value, json};

use crate::Stop;
use crate::gpu::{formats, unsupported};
use isoshade_scene::{Attribute, Encoding, Filter, ImageKind, Resource, Sampler};

pub fn input(attribute: &Attribute, data: &[u8]) -> Result<Value, Stop> {
    let Some(format) = formats::vertex(attribute.format).map(|it| format!("{it:?}").to_lowercase())
    else {
        return unsupported(format!("a vertex input of the format {}", attribute.format));
    };
    let layout = json!({
        "arrayStride": attribute.stride,
        "stepMode": if attribute.is_per_instance { "instance" } else { "vertex" },
        "attributes": [{ "format": format, "offset": 0, "shaderLocation": attribute.location }],
    });
    Ok(
        json!({ "layout": layout, "data": data.get(attribute.offset as usize..).unwrap_or_default() }),
    )
}

pub fn resource(resource: &Resource, usages: &[&str]) -> Result<Value, Stop> {
    let image = match resource.image() {
        None => Value::Null,
        Some(shape) if shape.levels > 1 || shape.samples > 1 => {
            return unsupported("an image with several levels or samples");
        }
        Some(shape) => json!({
            "size": [shape.width, shape.height, shape.depth],
            "format": texture_format(resource)?,
            "view": dimension(resource),
            "row": shape.width as usize * resource.format.bytes(),
        }),
    };
    Ok(json!({ "data": resource.data, "usages": usages, "image": image }))
}

pub fn sampler(sampler: &Sampler) -> Result<Value, Stop> {
    use isoshade_scene::AddressMode::*;
    let mut modes = Vec::new();
    for mode in sampler.address {
        modes.push(match mode {
            Repeat => "repeat",
            MirroredRepeat => "mirror-repeat",
            ClampToEdge => "clamp-to-edge",
            other => return unsupported(format!("the address mode {other:?}")),
        });
    }
    let filter = |filter| if filter == Filter::Linear { "linear" } else { "nearest" };
    if sampler.comparison.is_some() {
        return unsupported("a sampler that compares depths");
    }
    Ok(json!({
        "addressModeU": modes[0],
        "addressModeV": modes[1],
        "addressModeW": modes[2],
        "magFilter": filter(sampler.mag_filter),
        "minFilter": filter(sampler.min_filter),
        "lodMinClamp": sampler.lod[0],
        "lodMaxClamp": sampler.lod[1],
    }))
}

/// wgpu has WebGPU's names for the formats, in another case.
pub fn texture_format(image: &Resource) -> Result<String, Stop> {
    if image.format.encoding != Encoding::Plain {
        return unsupported(format!("an image of the format {}", image.format));
    }
    Ok(format!("{:?}", formats::texture(image.format)?).to_lowercase())
}

pub fn dimension(image: &Resource) -> &'static str {
    match image.image().map_or(ImageKind::D2, |shape| shape.kind) {
        ImageKind::D1 => "1d",
        ImageKind::D2 => "2d",
        ImageKind::D2Array => "2d-array",
        ImageKind::D3 => "3d",
        ImageKind::Cube => "cube",
        ImageKind::CubeArray => "cube-array",
    }
}
