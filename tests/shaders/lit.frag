#version 450
#extension GL_EXT_nonuniform_qualifier : require
layout(constant_id = 1) const int LIGHTS = 3;
layout(constant_id = 2) const bool SHADOWS = true;
struct Light { vec3 at; float range; mat4 toShadow; };
layout(location = 0) in Surface { vec3 normal; vec3 world; flat uint instance; } surface;
layout(location = 0) out vec4 colour;
layout(set = 0, binding = 1) uniform Lights { Light lights[8]; };
layout(set = 2, binding = 0) uniform sampler2DArrayShadow shadows;
layout(set = 2, binding = 1) uniform sampler linear;
layout(set = 2, binding = 2) uniform samplerCube sky;
layout(set = 2, binding = 3) uniform texture2D materials[];
float visibility(int light) {
  vec4 at = lights[light].toShadow * vec4(surface.world, 1.0);
  if (!SHADOWS || at.w <= 0.0) return 1.0;
  return texture(shadows, vec4(at.xy / at.w, light, at.z / at.w));
}
void main() {
  vec4 base = texture(sampler2D(materials[nonuniformEXT(surface.instance)], linear), surface.world.xz);
  if (base.a < 0.5) discard;
  vec3 sum = textureLod(sky, reflect(surface.world, surface.normal), fwidth(base.r)).rgb;
  for (int i = 0; i < LIGHTS; i++) {
    vec3 towards = lights[i].at - surface.world;
    if (length(towards) > lights[i].range) continue;
    sum += max(dot(normalize(towards), surface.normal), 0.0) * visibility(i);
  }
  colour = vec4(pow(base.rgb * sum, vec3(1.0 / 2.2)), gl_FrontFacing ? 1.0 : 0.5);
}
