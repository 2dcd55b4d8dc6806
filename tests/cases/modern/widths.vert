#version 450
#extension GL_EXT_shader_explicit_arithmetic_types : require
// Outputs of 64 bits.
layout(location = 0) in vec4 position;
layout(location = 0) flat out dvec2 doubles;
layout(location = 1) flat out int64_t whole;
void main() {
  gl_Position = position;
  doubles = dvec2(position.xy) * 0.1lf;
  whole = int64_t(gl_VertexIndex) * -0x100000003l >> 7;
}
