// Builds a segment tree of vectors, and asks it for the sum and the maximum of a range.

@group(0) @binding(0) var<uniform> leaves: array<vec4i, 2>;

fn join(a: vec2i, b: vec2i) -> vec2i {
    return vec2i(a.x + b.x, max(a.y, b.y));
}

@fragment
fn main(@builtin(position) place: vec4f) -> @location(0) vec2i {
    let pixel = vec2u(place.xy);
    var nodes: array<vec2i, 16>;
    for (var at = 15u; at > 0u; at--) {
        if at >= 8u {
            nodes[at] = vec2i(leaves[(at >> 2u) & 1u][at & 3u] - i32(at ^ pixel.y));
        } else {
            nodes[at] = join(nodes[2u * at], nodes[2u * at + 1u]);
        }
    }
    var low = 8u + min(pixel.x / 2u, pixel.y / 2u);
    var high = 9u + max(pixel.x / 2u, pixel.y / 2u);
    var answer = vec2i(0, -2147483647 - 1);
    while low < high {
        if (low & 1u) == 1u {
            answer = join(answer, nodes[low]);
            low++;
        }
        if (high & 1u) == 1u {
            high--;
            answer = join(nodes[high], answer);
        }
        low >>= 1u;
        high >>= 1u;
    }
    return answer;
}
