// Types and constants that the dialect has no direct syntax for.
#version 450
layout(local_size_x_id = 1, local_size_y = 64) in;
layout(constant_id = 0) const int COUNT = 3;
const uint PADDED = COUNT + 61;
layout(binding = 0) buffer Data { uint v[]; };

struct Weight { vec2 scale; int bias; };
const Weight WEIGHTS[2] = Weight[](Weight(vec2(2.0, 0.5), -3), Weight(vec2(1.0), 7));
const mat2 TURN = mat2(0.0, 1.0, -1.0, 0.0);
shared uint tile[PADDED];
shared int total;
int calls = 5;

uint weigh(uint x, inout int carry) {
  Weight weight = WEIGHTS[x & 1];
  calls++;
  carry += weight.bias;
  return uint(abs((TURN * weight.scale).x) * float(x & 255));
}

void main() {
  uint i = gl_LocalInvocationIndex;
  tile[i] = v[i];
  if (i == 0) total = 0;
  barrier();
  int carry = COUNT;
  uint x = weigh(tile[63 - i], carry);
  x++;
  atomicAdd(total, carry);
  barrier();
  uint high, low;
  umulExtended(x, 0x9e3779b9u, high, low);
  v[i] = x + total + calls + v.length() + (high ^ low) + packHalf2x16(vec2(x, 1)) + gl_WorkGroupSize.x;
  v[i + 64] = bitfieldExtract(x, 1, 5) + findMSB(carry) + (carry >> (i & 3)) + PADDED;
}
