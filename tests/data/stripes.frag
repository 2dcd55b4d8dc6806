#version 450
// Has comparisons that decide its colour, but no OpLogicalNot, OpSelect or OpInBoundsAccessChain.
layout(binding = 0) uniform Params { int limits[2]; } params;
layout(location = 0) out vec4 colour;

void main() {
  int counts[2] = int[2](0, 0);
  for (int i = 0; i < 2; i++) {
    if (int(gl_FragCoord[i]) > params.limits[i] / 2) counts[i] = 1;
    if (int(gl_FragCoord[i]) == 14) counts[i] = 0;
  }
  colour = vec4(counts[0], counts[1], 0, 1);
}
