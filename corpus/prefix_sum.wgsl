// Compacts the odd values of a buffer, by a scan between two halves of workgroup memory.

@group(0) @binding(0) var<storage, read> values: array<u32>;
@group(0) @binding(1) var<storage, read_write> packed: array<u32, 32>;

var<workgroup> sums: array<array<u32, 16>, 2>;

@compute @workgroup_size(4, 4)
fn main(@builtin(local_invocation_id) local: vec3u, @builtin(workgroup_id) group: vec3u) {
    let lane = local.y * 4u + local.x;
    let first = group.x * 16u;
    let value = values[first + lane];
    var side = 0u;
    sums[side][lane] = value & 1u;
    for (var reach = 1u; reach < 16u; reach *= 2u) {
        workgroupBarrier();
        var sum = sums[side][lane];
        if lane >= reach {
            sum += sums[side][lane - reach];
        }
        side ^= 1u;
        sums[side][lane] = sum;
    }
    workgroupBarrier();
    let kept = sums[side][lane];
    if (value & 1u) == 1u {
        packed[first + kept - 1u] = value * 100u + lane;
    } else {
        packed[first + 15u - (lane - kept)] = sums[side][15];
    }
}
