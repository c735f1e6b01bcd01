!image = !spirv.arm.tensor<2x3xi32>
spirv.module Logical Vulkan requires #spirv.vce<v1.6, [Shader, VulkanMemoryModel, TensorsARM, GraphARM], [SPV_ARM_tensors, SPV_ARM_graph]> {
  spirv.GlobalVariable @input bind(0, 0) : !spirv.ptr<!image, UniformConstant>
  spirv.GlobalVariable @copy bind(0, 1) : !spirv.ptr<!image, UniformConstant>
  spirv.GlobalVariable @weights bind(0, 2) : !spirv.ptr<!image, UniformConstant>
  spirv.ARM.GraphEntryPoint @network, @input, @copy, @weights
  spirv.ARM.Graph @network(%input: !image) -> (!image, !image) attributes {entry_point = true} {
    %weights = spirv.ARM.GraphConstant {graph_constant_id = 7 : i32} : !image
    spirv.ARM.GraphOutputs %input, %weights : !image, !image
  }
}
