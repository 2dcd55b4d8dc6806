#version 450
layout(binding = 0) uniform sampler2DMS colours;
layout(location = 0) out vec4 result;
void main() {
  ivec2 at = ivec2(gl_FragCoord.xy);
  result = texelFetch(colours, at % textureSize(colours), at.x % textureSamples(colours)) * gl_FragCoord.x / 16.0;
}
