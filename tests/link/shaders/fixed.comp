#version 460
layout(local_size_x = 3) in;
layout(binding = 0) buffer Output { uint values[]; };
struct Pair { uint a[2]; };
layout(binding = 3) buffer Unused { Pair pair; };

uint twice(uint x) { return 2 * x; }
uint never() { Pair copy = pair; return copy.a[1]; }

void main() { values[gl_LocalInvocationIndex] = twice(gl_WorkGroupSize.x); }
