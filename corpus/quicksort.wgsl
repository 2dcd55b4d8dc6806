// Quicksort of a private array, with a stack of ranges in place of recursion.

@group(0) @binding(0) var<uniform> seed: vec4u;

const COUNT = 8u;
var<private> data: array<u32, COUNT>;

fn swap(a: u32, b: u32) {
    let held = data[a];
    data[a] = data[b];
    data[b] = held;
}

fn split(range: vec2u) -> u32 {
    let pivot = data[range.y];
    var boundary = range.x;
    for (var i = range.x; i < range.y; i++) {
        if data[i] < pivot {
            swap(i, boundary);
            boundary++;
        }
    }
    swap(boundary, range.y);
    return boundary;
}

@fragment
fn main(@builtin(position) place: vec4f) -> @location(0) vec4u {
    var state = u32(place.x) * seed.x + u32(place.y) * 131u + seed.y;
    for (var i = 0u; i < COUNT; i++) {
        state = state * 1664525u + 1013904223u;
        data[i] = state >> 24u;
    }
    var stack: array<vec2u, COUNT>;
    stack[0] = vec2u(0, COUNT - 1);
    var top = 1u;
    var pivots = 0u;
    while top > 0 {
        top--;
        let range = stack[top];
        let at = split(range);
        pivots = pivots * 8u + at;
        if at > range.x + 1 {
            stack[top] = vec2u(range.x, at - 1);
            top++;
        }
        if at + 1 < range.y {
            stack[top] = vec2u(at + 1, range.y);
            top++;
        }
    }
    let low = data[0] | (data[1] << 8u) | (data[2] << 16u) | (data[3] << 24u);
    let high = data[4] | (data[5] << 8u) | (data[6] << 16u) | (data[7] << 24u);
    return vec4u(low, high, pivots, state);
}
