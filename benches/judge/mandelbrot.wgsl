// The Mandelbrot set over [-2, 1] × [-1.5, 1.5], to 64 iterations, at 256 × 256 pixels.

@fragment
fn main(@builtin(position) place: vec4f) -> @location(0) vec4f {
    let c = place.xy / 256.0 * 3.0 - vec2f(2.0, 1.5);
    var z = vec2f(0.0);
    var steps = 0;
    for (; steps < 64; steps++) {
        if dot(z, z) > 4.0 {
            break;
        }
        z = vec2f(z.x * z.x - z.y * z.y, 2.0 * z.x * z.y) + c;
    }
    let shade = f32(steps) / 64.0;
    return vec4f(shade, shade * shade, sqrt(shade), 1.0);
}
