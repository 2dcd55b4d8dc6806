#version 450
#extension GL_EXT_buffer_reference2 : require
#extension GL_EXT_buffer_reference_uvec2 : require
// Device addresses that are chosen, moved, followed and used by an atomic.
layout(local_size_x = 8) in;
layout(buffer_reference, std430, buffer_reference_align = 4) buffer Word { uint value; };
layout(buffer_reference, std430) buffer Words { uint all[]; };
layout(buffer_reference, std430) buffer Node { layout(row_major) mat2 matrix; Words words; uint count; };
layout(push_constant) uniform Pushed { Node node; Words even; Words odd; };
layout(binding = 0) buffer Results { float results[]; };
void main() {
  uint id = gl_GlobalInvocationID.x;
  Words chosen = id % 2u == 0u ? even : odd;
  chosen.all[id] = node.words.all[id + 3u] * 1000u + id;
  Word word = Word(uvec2(chosen)) + int(32u + id);
  word.value += 5u;
  atomicAdd(node.count, id);
  results[id] = node.matrix[id % 2u].y;
}
