#version 450
#extension GL_EXT_buffer_reference : require
#extension GL_EXT_shader_explicit_arithmetic_types_int64 : require
layout(local_size_x = 32) in;
layout(buffer_reference) buffer Node;
layout(buffer_reference, std430) buffer Node { Node children[2]; uint key; uint visits; };
layout(push_constant) uniform Root { Node root; };
void main() {
  for (Node at = root; uint64_t(at) != 0ul; at = at.children[uint(at.key < gl_GlobalInvocationID.x)]) {
    atomicAdd(at.visits, 1);
    if (at.key == gl_GlobalInvocationID.x) return;
  }
}
