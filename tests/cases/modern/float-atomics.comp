#version 450
#extension GL_EXT_shader_atomic_float : require
// A sum whose order matters.
layout(local_size_x = 64) in;
layout(binding = 0) buffer Results { float sums[4]; };
void main() {
  uint id = gl_GlobalInvocationID.x;
  atomicAdd(sums[id % 4u], id % 16u == 1u ? 16777216.0 : float(id) * 0.1 - 3.0);
}
