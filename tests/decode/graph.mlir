spirv.module Logical Vulkan requires #spirv.vce<v1.3, [VulkanMemoryModel, Shader, Int8, TensorsARM, GraphARM], [SPV_ARM_tensors, SPV_ARM_graph, SPV_KHR_vulkan_memory_model]> attributes {spvweld.decoded} {
  spirv.GlobalVariable @input bind(0, 0) : !spirv.ptr<!spirv.arm.tensor<2x2xi8>, UniformConstant>
  spirv.GlobalVariable @copy bind(0, 1) : !spirv.ptr<!spirv.arm.tensor<2x2xi8>, UniformConstant>
  spirv.GlobalVariable @weights bind(0, 2) : !spirv.ptr<!spirv.arm.tensor<2x2xi8>, UniformConstant>
  spirv.GlobalVariable @table bind(0, 3) : !spirv.ptr<!spirv.arm.tensor<2x2xi8>, UniformConstant>
  spirv.ARM.Graph @main(%0: !spirv.arm.tensor<2x2xi8>) -> (!spirv.arm.tensor<2x2xi8>, !spirv.arm.tensor<2x2xi8>, !spirv.arm.tensor<2x2xi8>) {
    %cst = spirv.Constant dense<[[1, 1], [3, 4]]> : !spirv.arm.tensor<2x2xi8>
    %constant = spirv.ARM.GraphConstant {graph_constant_id = 7 : i32} : !spirv.arm.tensor<2x2xi8>
    spirv.ARM.GraphOutputs %0, %constant, %cst : !spirv.arm.tensor<2x2xi8>, !spirv.arm.tensor<2x2xi8>, !spirv.arm.tensor<2x2xi8>
  }
  spirv.ARM.GraphEntryPoint @main, @input, @copy, @weights, @table
}
