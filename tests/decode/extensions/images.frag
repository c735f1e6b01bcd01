#version 450
#extension GL_EXT_shader_tile_image : require
#extension GL_QCOM_image_processing : require
#extension GL_QCOM_image_processing2 : require
layout(location = 0) out vec4 color;
layout(location = 1) tileImageEXT highp attachmentEXT tile;
layout(binding = 0) uniform sampler2D target;
layout(binding = 1) uniform sampler2D reference;
void main() {
  uvec2 at = uvec2(gl_FragCoord.xy);
  color = colorAttachmentReadEXT(tile, gl_SampleID)
      + textureBlockMatchGatherSSDQCOM(target, at, reference, at, uvec2(2));
}
