#version 450
layout(vertices = 4) out;
layout(location = 0) in vec2 uvs[];
layout(location = 0) out vec2 corners[];
layout(location = 1) patch out float detail;
void main() {
  corners[gl_InvocationID] = uvs[gl_InvocationID];
  gl_out[gl_InvocationID].gl_Position = gl_in[gl_InvocationID].gl_Position;
  barrier();
  if (gl_InvocationID == 0) {
    detail = 64.0 * distance(corners[0], corners[2]);
    gl_TessLevelInner = float[](detail, detail);
    gl_TessLevelOuter = float[](detail, detail, detail, detail);
  }
}
