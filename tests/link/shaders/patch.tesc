#version 450
layout(vertices = 3) out;
layout(location = 0) out float weights[];

void main() {
    weights[gl_InvocationID] = 1;
    barrier();
    gl_TessLevelInner[0] = weights[0];
}
