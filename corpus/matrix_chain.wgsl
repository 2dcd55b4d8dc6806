// Products and transposes of matrices of several shapes. Every entry is a small whole number, so
// the floats are exact in any order of evaluation.

struct Inputs { basis: mat4x4f, weights: vec4i }
@group(0) @binding(0) var<uniform> inputs: Inputs;

fn whole(column: vec4f) -> vec4f {
    return floor(column * 8.0) - 4.0;
}

@fragment
fn main(@builtin(position) place: vec4f) -> @location(0) vec4i {
    let pixel = floor(place.xy) - 8.0;
    var square: mat4x4f;
    for (var column = 0u; column < 4u; column++) {
        square[column] = whole(inputs.basis[column]);
    }
    let tall = mat2x4f(vec4f(pixel, 1.0, -1.0), square[u32(place.x) & 3u]);
    let small = transpose(tall) * (square * tall);
    var point = vec4f(inputs.weights);
    if pixel.x < pixel.y {
        point = point * square;
    } else {
        point = transpose(square) * point.wzyx;
    }
    let wide = mat3x2f(small[0], small[1], pixel) * 2.0;
    return vec4i(vec4f(wide * vec3f(1.0, -2.0, 3.0), point * tall));
}
