// Composites the layers of an array texture, front to back, through a 3D colour table.

@group(0) @binding(0) var layers: texture_2d_array<f32>;
@group(0) @binding(1) var table: texture_3d<f32>;
@group(0) @binding(2) var masks: texture_2d<i32>;
@group(0) @binding(3) var nearest: sampler;

@fragment
fn main(@builtin(position) place: vec4f) -> @location(0) vec4f {
    let pixel = vec2i(place.xy);
    let mask = textureLoad(masks, pixel & vec2i(7), 0);
    var colour = vec3f(0.0);
    var clear = 1.0;
    for (var layer = 0u; layer < 4u; layer++) {
        if mask[layer] < 5 {
            continue;
        }
        let texel = textureSampleLevel(layers, nearest, place.xy * 0.0625, layer, 0.0);
        let graded = textureLoad(table, vec3i(mask.xy >> vec2u(1u), i32(layer)), 0);
        colour += texel.rgb * graded.rgb * clear;
        clear *= 1.0 - texel.a;
        if mask[layer] > 13 {
            break;
        }
    }
    return vec4f(colour, clear);
}
