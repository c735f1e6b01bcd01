#version 450
#extension GL_KHR_shader_subgroup_arithmetic : require
#extension GL_KHR_shader_subgroup_ballot : require
#extension GL_EXT_shader_explicit_arithmetic_types : require
#extension GL_EXT_shader_16bit_storage : require
layout(local_size_x = 16, local_size_y = 16) in;
layout(set = 5, binding = 0, rgba8) uniform readonly image2D source;
layout(set = 5, binding = 1) buffer Bins { uint bins[256]; f16vec4 mean; double total; };
shared uint local[256];
void main() {
  local[gl_LocalInvocationIndex] = 0;
  barrier();
  vec4 texel = imageLoad(source, min(ivec2(gl_GlobalInvocationID), imageSize(source) - 1));
  atomicAdd(local[bitfieldExtract(packUnorm4x8(texel), 8, 8)], 1);
  vec4 sum = subgroupAdd(texel) / subgroupBallotBitCount(subgroupBallot(true));
  if (subgroupElect()) { mean = f16vec4(sum); total += sum.a; }
  memoryBarrierShared();
  barrier();
  atomicMax(bins[gl_LocalInvocationIndex], local[gl_LocalInvocationIndex]);
}
