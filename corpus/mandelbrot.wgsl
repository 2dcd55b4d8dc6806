// The Mandelbrot set in fixed point, with ten fractional bits, coloured from a palette.

@group(0) @binding(0) var<uniform> view: vec4i;

fn square(z: vec2i) -> vec2i {
    return vec2i(z.x * z.x - z.y * z.y, 2 * z.x * z.y) >> vec2u(10u);
}

@fragment
fn main(@builtin(position) place: vec4f) -> @location(0) vec4f {
    let c = (vec2i(place.xy) - vec2i(11, 8)) * (150 + view.z) + view.xy * 8;
    var z = vec2i(0);
    var steps = 0u;
    loop {
        z = square(z) + c;
        if dot(z, z) > (4 << 20u) {
            break;
        }
        continuing {
            steps++;
            break if steps == 24u;
        }
    }
    if steps == 24u {
        return vec4f(vec2f(abs(z) & vec2i(15)) / 16.0, 0.0, 1.0);
    }
    var palette = array(
        vec3f(0.125, 0.25, 0.75),
        vec3f(0.25, 0.875, 0.5),
        vec3f(1.0, 0.75, 0.125),
        vec3f(0.875, 0.125, 0.25),
    );
    return vec4f(palette[steps & 3u], f32(steps) / 32.0);
}
