#version 450
#extension GL_EXT_shader_explicit_arithmetic_types : require
// Inputs and outputs of 16 bits.
layout(location = 0) in f16vec2 uv;
layout(location = 1) flat in int16_t count;
layout(location = 0) out f16vec4 result;
void main() { result = f16vec4(uv * uv, float16_t(count) / 16.0hf, 1.0hf); }
