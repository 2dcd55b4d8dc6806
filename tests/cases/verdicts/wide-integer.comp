#version 450
#extension GL_ARB_gpu_shader_int64 : require
layout(binding = 0, std430) buffer Data { uint word; };
void main() { word = uint((uint64_t(word) << 33) >> 34); }
