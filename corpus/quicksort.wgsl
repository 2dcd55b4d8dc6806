// Quicksort of a private array, with a stack of ranges in place of recursion.

@group(0) @binding(0) var<uniform> seed: vec4u;

const COUNT = 8;
var<private> data: array<u32, COUNT>;

fn swap(a: i32, b: i32) {
    let held = data[a];
    data[a] = data[b];
    data[b] = held;
}

fn split(range: vec2i) -> i32 {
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
    for (var i = 0; i < COUNT; i++) {
        state = state * 1664525u + 1013904223u;
        data[i] = state >> 24u;
    }
    var stack: array<vec2i, COUNT>;
    stack[0] = vec2i(0, COUNT - 1);
    var top = 1;
    var pivots = 0u;
    while top > 0 {
        top--;
        let range = stack[top];
        let at = split(range);
        pivots = pivots * 8u + u32(at);
        if at - 1 > range.x {
            stack[top] = vec2i(range.x, at - 1);
            top++;
        }
        if at + 1 < range.y {
            stack[top] = vec2i(at + 1, range.y);
            top++;
        }
    }
    let low = data[0] | (data[1] << 8u) | (data[2] << 16u) | (data[3] << 24u);
    let high = data[4] | (data[5] << 8u) | (data[6] << 16u) | (data[7] << 24u);
    return vec4u(low, high, pivots, state);
}
