// Collatz trajectories, with records kept by idempotent atomics that discarded pixels never reach.

struct Records { longest: atomic<u32>, lowest: atomic<i32>, lengths: array<atomic<u32>, 2> }

@group(0) @binding(0) var<uniform> first: vec2u;
@group(0) @binding(1) var<storage, read_write> records: Records;

@fragment
fn main(@builtin(position) place: vec4f) -> @location(0) vec2u {
    let start = first.x + 1u + u32(place.x) + u32(place.y) * (16u + first.y);
    var value = start;
    var peak = start;
    var steps = 0u;
    while value > 4u && steps < 40u {
        value = select(value * 3u + 1u, value, value % 2u == 0u);
        peak = max(peak, value);
        value >>= 1u;
        steps++;
    }
    if steps == 40u {
        discard;
    }
    atomicMax(&records.longest, steps * 1024u + start);
    atomicMin(&records.lowest, i32(start) - i32(peak));
    atomicOr(&records.lengths[steps / 32u], 1u << (steps % 32u));
    return vec2u(steps, peak);
}
