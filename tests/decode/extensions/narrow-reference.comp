#version 450
// The push constants hold an address, and no 8- or 16-bit data.
#extension GL_EXT_buffer_reference : require
#extension GL_EXT_shader_8bit_storage : require
#extension GL_EXT_shader_16bit_storage : require
layout(buffer_reference) buffer Bytes { uint8_t bytes[]; };
layout(buffer_reference) buffer Halves { f16vec2 halves[4]; };
layout(push_constant) uniform Addresses { Bytes from; Halves to; };
void main() {
  Halves local = to;
  local.halves[1] = f16vec2(vec2(uint(from.bytes[2])));
}
