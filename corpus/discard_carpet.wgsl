// A Sierpinski carpet whose holes are discarded from within a loop in a function.

@group(0) @binding(0) var<uniform> origin: vec4u;

fn digits(start: vec2u) -> u32 {
    var cell = start;
    var code = 1u;
    while any(cell > vec2u(0u)) {
        let digit = cell % 3u;
        if all(digit == vec2u(1u)) {
            discard;
        }
        code = code * 9u + digit.x * 3u + digit.y;
        cell /= 3u;
    }
    return code;
}

@fragment
fn main(@builtin(position) place: vec4f) -> @location(0) vec4u {
    let cell = vec2u(place.xy) + origin.xy + vec2u(12u, 0u);
    let code = digits(cell);
    if code % 16u == origin.z {
        discard;
    }
    return vec4u(code, cell, countOneBits(code) + origin.w);
}
