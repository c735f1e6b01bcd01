#version 450
#extension GL_EXT_shader_8bit_storage : require
// Turns each sample between 0 and 1 into a byte.
layout(local_size_x = 64) in;
layout(binding = 0) readonly buffer Source { float source[]; };
layout(binding = 1) writeonly buffer Result { uint8_t result[]; };

void main() {
    uint x = gl_GlobalInvocationID.x;
    result[x] = uint8_t(uint(source[x] * 255));
}
