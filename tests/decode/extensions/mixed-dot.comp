#version 450
#extension GL_EXT_integer_dot_product : require
#extension GL_EXT_shader_explicit_arithmetic_types : require
layout(binding = 0) buffer Data { i8vec4 s; u8vec4 u; int sum; };
void main() { sum = dotEXT(s, u) + dotAccSatEXT(s, u, sum); }
