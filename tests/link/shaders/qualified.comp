#version 450
#extension GL_EXT_buffer_reference : require
layout(local_size_x = 4) in;
layout(buffer_reference) coherent buffer Far { uint far; };
layout(binding = 0) coherent buffer Whole { uint all[]; };
layout(binding = 1) buffer Parts { volatile uint changing; uint plain; coherent Far link; };
layout(binding = 2, r32ui) coherent uniform uimage2D coherent_image;
layout(binding = 3, r32ui) volatile uniform uimage2D volatile_images[2];
layout(binding = 4, r32ui) uniform uimage2D plain_image;
shared uint neighbours[4];

void main() {
    neighbours[0] = all[1];
    barrier();
    all[0] = neighbours[1] + changing + plain + link.far;
    memoryBarrierShared();
    atomicAdd(changing, 1);
    atomicAdd(neighbours[2], 1);
    atomicCompSwap(plain, 1, 2);
    imageStore(coherent_image, ivec2(0), imageLoad(volatile_images[1], ivec2(1)));
    imageStore(plain_image, ivec2(0), uvec4(imageAtomicAdd(volatile_images[0], ivec2(0), 1u)));
}
