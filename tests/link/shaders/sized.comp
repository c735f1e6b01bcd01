#version 460
layout(local_size_x_id = 0) in;
layout(binding = 0) buffer Output { uint values[]; };
shared uint lanes[gl_WorkGroupSize.x];

uint twice(uint x) { return 2 * x; }

void main() {
  lanes[gl_LocalInvocationIndex] = twice(gl_WorkGroupSize.x);
  barrier();
  values[gl_LocalInvocationIndex] = lanes[0];
}
