#version 450
#extension GL_EXT_nonuniform_qualifier : require
// Descriptors that each pixel chooses for itself, and that a loop chooses for all.
layout(binding = 0) uniform sampler2D textures[];
layout(binding = 1) readonly buffer Colour { vec4 value; } colours[3];
layout(location = 0) in vec2 uv;
layout(location = 0) out vec4 result;
void main() {
  uint own = uint(gl_FragCoord.x) + uint(gl_FragCoord.y) / 3u;
  result = texture(textures[nonuniformEXT(own % 16u)], uv) * colours[nonuniformEXT(own % 3u)].value;
  for (int i = 0; i < 3; i++) result += texelFetch(textures[i], ivec2(i, 1), 0) / 8.0;
}
