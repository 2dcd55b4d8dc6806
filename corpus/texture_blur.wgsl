// A 3 x 3 binomial blur from texel loads, mixed with a sample on alternate tiles.

@group(0) @binding(0) var picture: texture_2d<f32>;
@group(0) @binding(1) var nearest: sampler;
@group(0) @binding(2) var<uniform> tint: vec4f;

@fragment
fn main(@builtin(position) place: vec4f, @location(0) uv: vec2f) -> @location(0) vec4f {
    let sampled = textureSample(picture, nearest, uv);
    let size = vec2i(textureDimensions(picture));
    let pixel = vec2i(place.xy);
    var sum = vec4f(0.0);
    for (var y = -1; y <= 1; y++) {
        for (var x = -1; x <= 1; x++) {
            let at = clamp((pixel >> vec2u(1u)) + vec2i(x, y), vec2i(0), size - 1);
            sum += textureLoad(picture, at, 0) * f32((2 - abs(x)) * (2 - abs(y)));
        }
    }
    let blurred = sum * 0.0625;
    if ((pixel.x ^ pixel.y) & 4) != 0 {
        return mix(blurred, sampled, tint);
    }
    return blurred.bgra;
}
