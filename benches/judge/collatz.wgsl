// The length of each pixel's Collatz sequence, up to 100 steps: neighbours seldom branch alike.

@fragment
fn main(@builtin(position) place: vec4f) -> @location(0) vec4f {
    var n = u32(place.y) * 256u + u32(place.x) + 1u;
    var steps = 0u;
    while n != 1u && steps < 100u {
        if (n & 1u) == 0u {
            n >>= 1u;
        } else {
            n = 3u * n + 1u;
        }
        steps++;
    }
    return vec4f(f32(steps) / 128.0, f32(n & 255u) / 256.0, 0.0, 1.0);
}
