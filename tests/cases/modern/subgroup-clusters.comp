#version 450
#extension GL_KHR_shader_subgroup_clustered : require
layout(local_size_x = 64) in;
layout(binding = 0) buffer Results { uvec4 results[]; };
void main() {
  uint x = gl_GlobalInvocationID.x * 0x9e3779b9u;
  results[gl_GlobalInvocationID.x] = uvec4(
    subgroupClusteredAdd(x, 1u), subgroupClusteredXor(x, 2u), subgroupClusteredMin(x, 4u), subgroupClusteredMax(int(x), 4u));
}
