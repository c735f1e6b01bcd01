#version 460
layout(location = 0) in vec3 position;
layout(location = 1) in vec3 normal;
layout(location = 2) in uvec4 joints;
layout(location = 3) in vec4 weights;
layout(location = 0) out Surface { vec3 normal; vec3 world; flat uint instance; } surface;
layout(set = 0, binding = 0) uniform Camera { mat4 view; layout(row_major) mat4 projection; vec4 plane; } camera;
layout(set = 1, binding = 0) readonly buffer Bones { mat4 bones[]; };
layout(push_constant) uniform Model { mat4 transform; } model;
void main() {
  mat4 skin = mat4(0.0);
  for (int i = 0; i < 4; i++) skin += weights[i] * bones[joints[i] % bones.length()];
  vec4 world = model.transform * skin * vec4(position, 1.0);
  surface.normal = normalize(transpose(inverse(mat3(skin))) * normal);
  surface.world = world.xyz;
  surface.instance = gl_InstanceIndex + gl_DrawID;
  gl_ClipDistance[0] = dot(world, camera.plane);
  gl_Position = camera.projection * camera.view * world;
}
