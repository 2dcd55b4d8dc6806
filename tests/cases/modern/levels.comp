#version 450
// Levels of detail, cube arrays and texel buffers.
layout(local_size_x = 16) in;
layout(binding = 0) uniform sampler2D flat_image;
layout(binding = 1) uniform sampler3D volume;
layout(binding = 2) uniform samplerCubeArray cubes;
layout(binding = 3) uniform usamplerBuffer texels;
layout(binding = 4, r32i) uniform iimageBuffer written;
layout(binding = 5) buffer Results { vec4 results[32][6]; };
void main() {
  int id = int(gl_GlobalInvocationID.x), level = id % 4;
  vec3 at = vec3(id, id * 3 % 16, id % 5) / 16.0 + 0.03;
  results[id] = vec4[](
    textureLod(flat_image, at.xy, float(id) * 0.2 - 1.05),
    texelFetch(flat_image, ivec2(id, id / 3) % textureSize(flat_image, level), level),
    textureLod(volume, at, float(level)),
    textureLod(cubes, vec4(at.xy - 0.5, id % 2 * 4 - 2, id % 3), float(level)),
    vec4(textureSize(cubes, level), textureQueryLevels(volume)),
    vec4(texelFetch(texels, id) + textureSize(texels)));
  imageStore(written, id, imageLoad(written, id) - id);
}
