// Counts values into bins in workgroup memory, then adds each bin to a buffer.

struct Totals { bins: array<atomic<u32>, 8>, seen: atomic<u32>, most: atomic<u32> }

@group(0) @binding(0) var<storage, read> values: array<u32>;
@group(0) @binding(1) var<storage, read_write> totals: Totals;

var<workgroup> bins: array<atomic<u32>, 8>;

@compute @workgroup_size(16)
fn main(@builtin(global_invocation_id) id: vec3u, @builtin(local_invocation_index) lane: u32) {
    for (var i = id.x; i < 96u; i += 32u) {
        let value = values[i] * values[i + 96u];
        if value % 7u == 0u {
            continue;
        }
        atomicAdd(&bins[firstLeadingBit(value) & 7u], 1u);
        atomicOr(&totals.seen, 1u << (value & 31u));
        atomicMax(&totals.most, value * 128u + i);
    }
    workgroupBarrier();
    if lane < 8u {
        atomicAdd(&totals.bins[lane], atomicLoad(&bins[lane]));
    }
}
