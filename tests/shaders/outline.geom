#version 450
layout(triangles, invocations = 2) in;
layout(line_strip, max_vertices = 6) out;
layout(location = 0) in vec3 normals[];
layout(location = 0) out vec3 shade;
void main() {
  for (int corner = 0; corner < gl_in.length(); corner++) {
    for (int end = 0; end < 2; end++) {
      gl_Position = gl_in[corner].gl_Position + end * vec4(normals[corner], 0.0);
      gl_Layer = gl_InvocationID;
      shade = abs(normals[corner]);
      EmitVertex();
    }
    EndPrimitive();
  }
}
