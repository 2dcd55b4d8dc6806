// Bubble-sorts eight keys in a vertex shader, and leaves early once a pass swaps nothing.

struct Keys { low: vec4i, high: vec4i }
@group(0) @binding(0) var<uniform> keys: Keys;

struct Vertex {
    @builtin(position) position: vec4f,
    @location(0) @interpolate(flat) sorted: vec4i,
}

@vertex
fn main(@location(0) position: vec4f, @location(1) offsets: vec4i) -> Vertex {
    var data: array<i32, 8>;
    for (var i = 0u; i < 4; i++) {
        data[i] = keys.low[i] * 3 - offsets[i];
        data[i + 4] = keys.high[i] + offsets[3 - i];
    }
    var swaps = 0;
    for (var end = 7u; end > 0; end--) {
        let before = swaps;
        for (var i = 0u; i < end; i++) {
            if data[i] > data[i + 1] {
                let larger = data[i];
                data[i] = data[i + 1];
                data[i + 1] = larger;
                swaps++;
            }
        }
        if swaps == before {
            break;
        }
    }
    let low = (data[0] * 64 + data[1]) * 64 + data[2];
    let high = (data[5] * 64 + data[6]) * 64 + data[7];
    return Vertex(position, vec4i(low, data[3] * 64 + data[4], high, swaps));
}
