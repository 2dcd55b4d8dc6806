// A tree reduction in workgroup memory: the sum, the extremes, and where the largest value is.

struct Summary { sum: i32, least: i32, most: i32, place: u32 }
// Vulkan lets no type of a buffer be in workgroup memory too.
struct Result { sum: i32, least: i32, most: i32, place: u32 }

@group(0) @binding(0) var<storage, read> values: array<i32>;
@group(0) @binding(1) var<storage, read_write> summaries: array<Result, 2>;

var<workgroup> partial: array<Summary, 16>;

fn join(a: Summary, b: Summary) -> Summary {
    var both = Summary(a.sum + b.sum, min(a.least, b.least), a.most, a.place);
    if b.most > a.most || (b.most == a.most && b.place < a.place) {
        both.most = b.most;
        both.place = b.place;
    }
    return both;
}

@compute @workgroup_size(16)
fn main(
    @builtin(global_invocation_id) id: vec3u,
    @builtin(local_invocation_index) lane: u32,
    @builtin(workgroup_id) group: vec3u,
) {
    let value = values[id.x] * values[id.x + 32u] - values[id.x + 64u] * 5;
    partial[lane] = Summary(value, value, value, id.x);
    for (var stride = 8u; stride > 0u; stride >>= 1u) {
        workgroupBarrier();
        if lane < stride {
            partial[lane] = join(partial[lane], partial[lane + stride]);
        }
    }
    if lane == 0u {
        let whole = partial[0];
        summaries[group.x] = Result(whole.sum, whole.least, whole.most, whole.place);
    }
}
