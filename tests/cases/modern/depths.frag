#version 450
layout(binding = 0) uniform sampler2DShadow flat_depths;
layout(binding = 1) uniform sampler2DArrayShadow layers;
layout(binding = 2) uniform samplerCubeShadow cube;
layout(location = 0) in vec3 at;
layout(location = 0) out vec4 sampled;
layout(location = 1) out vec4 gathered;
void main() {
  float reference = at.z * 3.0 - 1.0;
  sampled = vec4(
    texture(flat_depths, vec3(at.xy, reference)), textureProjLod(flat_depths, vec4(at, 2.0), 0.0),
    texture(layers, vec4(at.xy, 2.0, at.z)), texture(cube, vec4(at.xy - 0.5, 2.0, at.z)));
  gathered = textureGather(flat_depths, at.xy, at.z);
}
