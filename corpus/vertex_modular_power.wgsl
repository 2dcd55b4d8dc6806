// Modular powers and Euclid's extended algorithm, in a vertex shader that has no attributes.

@group(0) @binding(0) var<uniform> numbers: vec4u;

struct Vertex {
    @builtin(position) position: vec4f,
    @location(0) @interpolate(flat) answers: vec4i,
}

fn power(base: u32, exponent: u32, modulus: u32) -> u32 {
    var result = 1u;
    var square = base % modulus;
    for (var rest = exponent; rest != 0u; rest >>= 1u) {
        if (rest & 1u) != 0u {
            result = result * square % modulus;
        }
        square = square * square % modulus;
    }
    return result;
}

// The greatest common divisor, and the multiples of `a` and `b` that add up to it.
fn euclid(a: i32, b: i32) -> vec3i {
    var older = vec3i(a, 1, 0);
    var newer = vec3i(b, 0, 1);
    while newer.x != 0 {
        let next = older - newer * (older.x / newer.x);
        older = newer;
        newer = next;
    }
    return older;
}

@vertex
fn main(@builtin(vertex_index) index: u32) -> Vertex {
    var corners = array(vec2f(-1.0, -1.0), vec2f(3.0, -1.0), vec2f(-1.0, 3.0));
    let modulus = 40009u + numbers.z * 2u;
    let residue = power(numbers.x + index + 2u, numbers.y * 97u + numbers.w, modulus);
    let position = vec4f(corners[index % 3u], 0.5, 1.0);
    return Vertex(position, vec4i(euclid(i32(residue), i32(modulus)), i32(residue)));
}
