#version 450
#extension GL_KHR_shader_subgroup_quad : require
layout(location = 0) out uvec4 result;
void main() {
  uint x = uint(gl_FragCoord.x) + 100u * uint(gl_FragCoord.y);
  result = uvec4(subgroupQuadBroadcast(x, 1u), subgroupQuadSwapHorizontal(x), subgroupQuadSwapVertical(x), subgroupQuadSwapDiagonal(x));
}
