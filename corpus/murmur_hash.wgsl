// MurmurHash3 over a slice of a buffer whose length differs between invocations.

@group(0) @binding(0) var<storage, read> words: array<u32>;
@group(0) @binding(1) var<storage, read_write> hashes: array<u32, 16>;

fn rotate(x: u32, by: u32) -> u32 {
    return (x << by) | (x >> (32u - by));
}

fn scramble(word: u32) -> u32 {
    return rotate(word * 0xcc9e2d51u, 15u) * 0x1b873593u;
}

fn finish(state: u32) -> u32 {
    var h = state;
    h = (h ^ (h >> 16u)) * 0x85ebca6bu;
    h = (h ^ (h >> 13u)) * 0xc2b2ae35u;
    return h ^ (h >> 16u);
}

@compute @workgroup_size(8)
fn main(@builtin(global_invocation_id) id: vec3u) {
    let first = id.x * 8u;
    let bytes = (words[first] + id.x) & 31u;
    var h = arrayLength(&words);
    for (var i = 0u; i < bytes / 4u; i++) {
        h = rotate(h ^ scramble(words[first + i]), 13u) * 5u + 0xe6546b64u;
    }
    let last = words[first + bytes / 4u] * 0x01030507u;
    switch bytes & 3u {
        case 3u: { h ^= scramble(last & 0xffffffu); }
        case 2u: { h ^= scramble(last & 0xffffu); }
        case 1u: { h ^= scramble(last & 0xffu); }
        default: {}
    }
    hashes[id.x] = finish(h ^ bytes);
}
