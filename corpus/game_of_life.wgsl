// Three generations of Life on a torus in workgroup memory, written to a storage image.

@group(0) @binding(0) var<storage, read> start: array<u32>;
@group(0) @binding(1) var history: texture_storage_2d<r32uint, write>;

var<workgroup> cells: array<array<u32, 4>, 8>;

fn neighbours(cell: vec2u) -> u32 {
    var count = 0u;
    for (var i = 0u; i < 9u; i++) {
        if i != 4u {
            count += cells[(cell.y + i / 3u + 7u) % 8u][(cell.x + i % 3u + 3u) % 4u];
        }
    }
    return count;
}

@compute @workgroup_size(4, 8)
fn main(@builtin(local_invocation_id) cell: vec3u, @builtin(global_invocation_id) id: vec3u) {
    var alive = start[id.y * 8u + id.x] % 3u == 0u;
    var counts = 0u;
    for (var generation = 0; generation < 3; generation++) {
        cells[cell.y][cell.x] = u32(alive);
        workgroupBarrier();
        let count = neighbours(cell.xy);
        workgroupBarrier();
        alive = count == 3u || (alive && count == 2u);
        counts = counts * 16u + count;
    }
    textureStore(history, id.xy, vec4u(counts * 2u + u32(alive)));
}
