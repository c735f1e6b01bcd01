#version 450
layout(quads, fractional_odd_spacing, cw) in;
layout(location = 0) in vec2 corners[];
layout(location = 1) patch in float detail;
layout(set = 4, binding = 0) uniform sampler2D heights;
void main() {
  vec2 uv = mix(mix(corners[0], corners[1], gl_TessCoord.x), mix(corners[3], corners[2], gl_TessCoord.x), gl_TessCoord.y);
  gl_Position = vec4(uv, textureLod(heights, uv, log2(64.0 / detail)).r, 1.0);
}
