// Marches parallel rays through a field of boxes with a hole. The distances use the maximum norm
// on multiples of 1/64, so every step is exact.

@group(0) @binding(0) var<uniform> offset: vec4f;

struct Hit { distance: f32, material: i32 }

fn box(point: vec3f, half: vec3f) -> f32 {
    let outside = abs(point) - half;
    return max(outside.x, max(outside.y, outside.z));
}

fn nearer(a: Hit, b: Hit) -> Hit {
    if a.distance < b.distance {
        return a;
    }
    return b;
}

fn field(point: vec3f) -> Hit {
    let centred = point - offset.xyz;
    let hollow = max(box(centred, vec3f(2.0)), -box(centred, vec3f(1.0, 1.0, 3.0)));
    let pillar = box(point - vec3f(-2.5, 1.0, 1.0), vec3f(0.5, 2.5, offset.w));
    return nearer(nearer(Hit(hollow, 1), Hit(pillar, 2)), Hit(5.0 - point.z, 3));
}

@fragment
fn main(@builtin(position) place: vec4f) -> @location(0) vec4i {
    var point = vec3f(place.xy * 0.5 - 4.0, -4.0);
    for (var steps = 0; steps < 12; steps++) {
        let hit = field(point);
        if hit.distance < 0.125 {
            return vec4i(vec2i(point.xz * 64.0), steps, hit.material);
        }
        let stride = ceil(hit.distance * 16.0) * 0.0625;
        point += vec3f(0.25, 0.0, 1.0) * stride;
    }
    return vec4i(vec3i(point * 64.0), -1);
}
