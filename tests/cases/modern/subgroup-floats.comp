#version 450
#extension GL_KHR_shader_subgroup_arithmetic : require
#extension GL_KHR_shader_subgroup_shuffle : require
// Sums whose order matters, and the other arithmetic over a subgroup.
layout(local_size_x = 64) in;
layout(binding = 0) buffer Results { vec2 results[128][11]; };
const float EDGES[7] = float[](0.0, 1.0, -1.0, 0.1, 16777216.0, -16777216.0, 1e-3);
void main() {
  uint id = gl_GlobalInvocationID.x;
  vec2 x = vec2(EDGES[(id * id + id / 3u) % 7u], float(id) * 0.37 - 9.0), y = 1.0 + x.yy / 64.0;
  results[id] = vec2[](
    subgroupAdd(x), subgroupInclusiveAdd(x), subgroupExclusiveAdd(x),
    subgroupMul(y), subgroupInclusiveMul(y), subgroupExclusiveMul(y),
    subgroupMin(x), subgroupInclusiveMin(x), subgroupMax(x), subgroupInclusiveMax(x), subgroupShuffleXor(x, 1u));
}
