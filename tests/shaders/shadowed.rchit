#version 460
#extension GL_EXT_ray_tracing : require
#extension GL_EXT_ray_query : require
layout(set = 7, binding = 0) uniform accelerationStructureEXT scene;
layout(location = 0) rayPayloadInEXT vec4 seen;
layout(shaderRecordEXT) buffer Material { vec4 albedo; };
hitAttributeEXT vec2 weights;
void main() {
  rayQueryEXT query;
  vec3 hit = gl_WorldRayOriginEXT + gl_HitTEXT * gl_WorldRayDirectionEXT;
  rayQueryInitializeEXT(query, scene, gl_RayFlagsTerminateOnFirstHitEXT, 0xff, hit, 0.01, vec3(0.0, 1.0, 0.0), 100.0);
  while (rayQueryProceedEXT(query)) rayQueryConfirmIntersectionEXT(query);
  bool isLit = rayQueryGetIntersectionTypeEXT(query, true) == gl_RayQueryCommittedIntersectionNoneEXT;
  seen = isLit ? albedo * weights.x : vec4(0.0);
}
