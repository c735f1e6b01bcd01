#version 450
// Averages each sample with RADIUS neighbours on either side.
layout(local_size_x = 64) in;
layout(constant_id = 0) const int RADIUS = 1;
layout(binding = 0) readonly buffer Source { float source[]; };
layout(binding = 1) writeonly buffer Result { float result[]; };

void main() {
    int x = int(gl_GlobalInvocationID.x);
    float sum = 0;
    for (int i = -RADIUS; i <= RADIUS; i++)
        sum += source[clamp(x + i, 0, source.length() - 1)];
    result[x] = sum / (2 * RADIUS + 1);
}
