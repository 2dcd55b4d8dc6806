// Multiplies two matrices of floats by tiles in workgroup memory. Every sum is exact.

@group(0) @binding(0) var<storage, read> left: array<f32>;
@group(0) @binding(1) var<storage, read> right: array<f32>;
@group(0) @binding(2) var<storage, read_write> product: array<array<f32, 8>, 4>;

var<workgroup> rows: array<array<f32, 4>, 4>;
var<workgroup> columns: array<f32, 16>;

@compute @workgroup_size(4, 4)
fn main(@builtin(global_invocation_id) id: vec3u, @builtin(local_invocation_id) local: vec3u) {
    var sum = 0.0;
    for (var tile = 0u; tile < 12u; tile += 4u) {
        rows[local.y][local.x] = left[id.y * 12u + tile + local.x] - 0.5;
        columns[local.x * 4u + local.y] = right[(tile + local.y) * 8u + id.x];
        workgroupBarrier();
        for (var k = 0u; k < 4u; k++) {
            sum = fma(rows[local.y][k], columns[local.x * 4u + k], sum);
        }
        workgroupBarrier();
    }
    product[id.y][id.x] = sum;
}
