// Each pixel's distance along a Hilbert curve, and the way back from a shifted distance.

@group(0) @binding(0) var<uniform> shift: vec2u;

fn orient(point: ptr<function, vec2u>, quadrant: vec2<bool>, side: u32) {
    if quadrant.y {
        return;
    }
    if quadrant.x {
        *point = side - 1u - *point;
    }
    *point = (*point).yx;
}

@fragment
fn main(@builtin(position) place: vec4f) -> @location(0) vec4u {
    var point = vec2u(place.xy);
    var along = 0u;
    for (var side = 8u; side != 0u; side /= 2u) {
        let quadrant = (point & vec2u(side)) != vec2u(0u);
        along += side * side * ((3u * u32(quadrant.x)) ^ u32(quadrant.y));
        orient(&point, quadrant, 16u);
    }
    var rest = along * (shift.x | 1u) + shift.y;
    point = vec2u(0u);
    for (var side = 1u; side < 16u; side += side) {
        let quadrant = (vec2u(rest >> 1u, rest ^ (rest >> 1u)) & vec2u(1u)) == vec2u(1u);
        orient(&point, quadrant, side);
        point += select(vec2u(0u), vec2u(side), quadrant);
        rest >>= 2u;
    }
    return vec4u(along, point, rest);
}
