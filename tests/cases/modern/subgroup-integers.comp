#version 450
#extension GL_KHR_shader_subgroup_arithmetic : require
#extension GL_KHR_shader_subgroup_ballot : require
#extension GL_KHR_shader_subgroup_vote : require
#extension GL_KHR_shader_subgroup_shuffle : require
#extension GL_KHR_shader_subgroup_shuffle_relative : require
#extension GL_KHR_shader_subgroup_quad : require
// Every subgroup operation but the clustered ones, on integers at the edges.
layout(local_size_x = 64) in;
layout(binding = 0) buffer Results { uint results[128][80]; };
const uint EDGES[11] = uint[](0u, 1u, 2u, 3u, 31u, 0xffffu, 0x7fffffffu, 0x80000000u, 0x80000001u, 0xfffffffeu, 0xffffffffu);
uint next = 0u;
void put(uint value) { results[gl_GlobalInvocationID.x][next++] = value; }
void put(int value) { put(uint(value)); }
void put(bool value) { put(uint(value)); }
#define SCANS(NAME, x) put(subgroup##NAME(x)); put(subgroupInclusive##NAME(x)); put(subgroupExclusive##NAME(x));
void main() {
  uint id = gl_GlobalInvocationID.x, own = gl_SubgroupInvocationID;
  uint u = EDGES[(id * id + id / 3u) % 11u];
  int i = int(u);
  bool b = (id * 0x9e3779b9u >> 28) > id / 8u;
  SCANS(Add, u) SCANS(Mul, u | 1u) SCANS(Min, u) SCANS(Max, u) SCANS(Min, i) SCANS(Max, i)
  SCANS(And, u) SCANS(Or, u) SCANS(Xor, u) SCANS(And, b) SCANS(Or, b) SCANS(Xor, b)
  put(subgroupElect()); put(subgroupAll(b)); put(subgroupAny(b));
  put(subgroupAllEqual(b)); put(subgroupAllEqual(uvec2(id / 8u, id / 64u)));
  put(subgroupBroadcast(u, 3u)); put(subgroupBroadcastFirst(i));
  uvec4 votes = subgroupBallot(b || own == 2u);
  put(votes.x); put(votes.y); put(votes.w);
  put(subgroupInverseBallot(votes)); put(subgroupBallotBitExtract(votes, u % gl_SubgroupSize));
  put(subgroupBallotBitCount(votes)); put(subgroupBallotInclusiveBitCount(votes)); put(subgroupBallotExclusiveBitCount(votes));
  put(subgroupBallotFindLSB(votes)); put(subgroupBallotFindMSB(votes));
  put(subgroupShuffle(u, u % gl_SubgroupSize)); put(subgroupShuffleXor(u, 3u));
  uint below = subgroupShuffleUp(u, 2u), above = subgroupShuffleDown(u, 1u);
  put(own >= 2u ? below : 7u); put(own + 1u < gl_SubgroupSize ? above : 7u);
  put(subgroupQuadBroadcast(u, 2u)); put(subgroupQuadSwapHorizontal(u)); put(subgroupQuadSwapVertical(u)); put(subgroupQuadSwapDiagonal(u));
  put(gl_SubgroupID); put(gl_NumSubgroups);
  put(gl_SubgroupEqMask.x); put(gl_SubgroupLtMask.x); put(gl_SubgroupLeMask.x); put(gl_SubgroupGtMask.x); put(gl_SubgroupGeMask.x);
}
