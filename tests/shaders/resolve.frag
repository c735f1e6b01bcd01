#version 450
#extension GL_EXT_spirv_intrinsics : require
// This is `DepthGreater`, with a `Float64` that nothing needs.
spirv_execution_mode(capabilities = [10], 14);
layout(location = 0) noperspective in vec2 uv;
layout(location = 0) out vec4 colour;
layout(set = 3, binding = 0) uniform sampler2DMS samples;
layout(set = 3, binding = 1) uniform sampler2D history;
layout(set = 3, binding = 2, input_attachment_index = 0) uniform subpassInput depth;
layout(set = 3, binding = 3, r32ui) uniform coherent uimage2D counts;
void main() {
  ivec2 texel = ivec2(uv * textureSize(samples));
  colour = textureGatherOffset(history, uv, ivec2(1, -1), 2) + textureGrad(history, uv, dFdx(uv), dFdy(uv));
  int i = 0;
  do colour += texelFetch(samples, texel, i); while (++i < textureSamples(samples));
  switch (imageAtomicAdd(counts, texel, 1u) & 3u) {
    case 0u: colour.r = 0.0;
    case 1u: colour.g = 0.0; break;
    default: colour = clamp(colour, 0.0, 1.0);
  }
  gl_FragDepth = subpassLoad(depth).r;
}
