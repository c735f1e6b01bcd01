#version 460
#extension GL_EXT_buffer_reference : require
layout(local_size_x = 4) in;
layout(buffer_reference) buffer Node;
layout(buffer_reference, std430) buffer Node { uint value; Node next; };
layout(push_constant) uniform Start { Node first; uint length; };
layout(binding = 0) buffer Output { uint values[]; };
layout(binding = 1) uniform usamplerBuffer weights;

void main() {
  Node node = first;
  for (int i = 0; i < length; i++) {
    values[gl_LocalInvocationIndex] += node.value * texelFetch(weights, i).x;
    node = node.next;
  }
}
