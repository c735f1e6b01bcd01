//! What `requires` tells a host program to enable on a Vulkan device.

use serde_json::{Value, json};

/// A module whose `main` runs `body`. `head` has its capabilities and extensions.
struct Shader<'a> {
    version: &'a str,
    model: &'a str,
    head: &'a str,
    mode: &'a str,
    decorations: &'a str,
    globals: &'a str,
    body: &'a str,
}

const COMPUTE: Shader = Shader {
    version: "1.0",
    model: "GLCompute",
    head: "",
    mode: "OpExecutionMode %main LocalSize 1 1 1",
    decorations: "",
    globals: "",
    body: "",
};

const FRAGMENT: Shader =
    Shader { model: "Fragment", mode: "OpExecutionMode %main OriginUpperLeft", ..COMPUTE };

const BINDING: &str = "OpDecorate %v DescriptorSet 0 OpDecorate %v Binding 0";

impl Shader<'_> {
    fn text(&self) -> String {
        let Shader { version, model, head, mode, decorations, globals, body } = self;
        format!(
            "; Version: {version}\nOpCapability Shader {head}\nOpMemoryModel Logical GLSL450
            OpEntryPoint {model} %main \"main\" {mode}\n{decorations}
            %void = OpTypeVoid %fn = OpTypeFunction %void %f32 = OpTypeFloat 32 %u32 = OpTypeInt 32 0
            %zero = OpConstant %u32 0 %one = OpConstant %u32 1 %subgroup = OpConstant %u32 3\n{globals}
            %main = OpFunction %void None %fn %entry = OpLabel\n{body}\nOpReturn OpFunctionEnd\n"
        )
    }

    /// The name of each thing that a device of Vulkan 1.`minor` needs.
    #[track_caller]
    fn needs(&self, minor: u8) -> String {
        let command = format!("requires - --format json --target vulkan1.{minor}");
        let output = crate::scratch().spvweld(&command).stdin(self.text()).run().success().stdout;
        let json: Value = serde_json::from_slice(&output).unwrap();
        let needs = json["vulkan"]["needs"].as_array().unwrap().iter();
        let names = needs.map(|it| it.get("flag").unwrap_or(&it["name"]).as_str().unwrap());
        names.collect::<Vec<_>>().join(" ")
    }
}

#[test]
fn a_declared_capability_needs_its_feature_even_if_nothing_uses_it() {
    let shader = Shader { head: "OpCapability Int8", ..COMPUTE };
    assert_eq!(COMPUTE.needs(0), "");
    assert_eq!(shader.needs(2), "shaderInt8");
    assert_eq!(shader.needs(1), "VK_KHR_shader_float16_int8 shaderInt8");
    assert_eq!(
        shader.needs(0),
        "VK_KHR_get_physical_device_properties2 VK_KHR_shader_float16_int8 shaderInt8"
    );
}

#[test]
fn the_version_of_the_binary_counts() {
    let shader = Shader { version: "1.4", ..COMPUTE };
    assert_eq!(shader.needs(0), "1.1");
    assert_eq!(shader.needs(1), "VK_KHR_shader_float_controls VK_KHR_spirv_1_4");
    assert_eq!(shader.needs(2), "");
}

#[test]
fn an_implied_capability_counts_only_if_the_code_relies_on_it() {
    let head = "OpCapability ShaderViewportIndexLayerEXT OpExtension \"SPV_EXT_shader_viewport_index_layer\"";
    let vertex = Shader { head, model: "Vertex", mode: "", ..COMPUTE };
    assert_eq!(vertex.needs(1), "VK_EXT_shader_viewport_index_layer");
    let (head, globals) = ("OpCapability Int64Atomics", "%u64 = OpTypeInt 64 0");
    assert_eq!(
        Shader { head, globals, ..COMPUTE }.needs(2),
        "shaderInt64 shaderBufferInt64Atomics"
    );
}

#[test]
fn an_atomic_needs_the_feature_of_its_memory() {
    let shader = Shader {
        head: "OpCapability Int64 OpCapability Int64Atomics",
        globals: "%u64 = OpTypeInt 64 0 %p = OpTypePointer Workgroup %u64 %v = OpVariable %p Workgroup",
        body: "%x = OpAtomicIIncrement %u64 %v %one %zero",
        ..COMPUTE
    };
    assert_eq!(shader.needs(2), "shaderInt64 shaderSharedInt64Atomics");
    let shader = Shader {
        globals: "%p = OpTypePointer Workgroup %f32 %v = OpVariable %p Workgroup",
        body: "%x = OpAtomicLoad %f32 %v %one %zero",
        ..COMPUTE
    };
    assert_eq!(shader.needs(3), "VK_EXT_shader_atomic_float shaderSharedFloat32Atomics");
}

#[test]
fn writable_storage_needs_a_feature_outside_compute_shaders() {
    let decorations =
        &format!("{BINDING} OpDecorate %s BufferBlock OpMemberDecorate %s 0 Offset 0");
    let globals = "%s = OpTypeStruct %u32 %p = OpTypePointer Uniform %s %v = OpVariable %p Uniform";
    let shader = Shader { decorations, globals, body: "%x = OpLoad %s %v", ..FRAGMENT };
    assert_eq!(shader.needs(0), "fragmentStoresAndAtomics");
    assert_eq!(
        Shader { model: "Vertex", mode: "", ..shader }.needs(0),
        "vertexPipelineStoresAndAtomics"
    );
    assert_eq!(Shader { model: COMPUTE.model, mode: COMPUTE.mode, ..shader }.needs(0), "");
    let decorations = &format!("{decorations} OpMemberDecorate %s 0 NonWritable");
    assert_eq!(Shader { decorations, ..shader }.needs(0), "");
}

#[test]
fn a_block_needs_the_weakest_layout_that_it_keeps_to() {
    let needs = |member: &str, offset: u32, minor| {
        let decorations = &format!(
            "{BINDING} OpDecorate %s Block OpDecorate %array ArrayStride 4
            OpMemberDecorate %s 0 Offset 0 OpMemberDecorate %s 1 Offset {offset}"
        );
        let globals = &format!(
            "%vector = OpTypeVector %f32 3 %array = OpTypeArray %f32 %subgroup
            %s = OpTypeStruct %f32 {member} %p = OpTypePointer Uniform %s %v = OpVariable %p Uniform"
        );
        Shader { decorations, globals, ..COMPUTE }.needs(minor)
    };
    assert_eq!(needs("%vector", 16, 0), "");
    assert!(needs("%vector", 4, 0).ends_with("VK_KHR_relaxed_block_layout"));
    assert_eq!(needs("%vector", 4, 1), "");
    assert_eq!(needs("%array", 4, 2), "uniformBufferStandardLayout");
    assert_eq!(needs("%vector", 8, 1), "VK_EXT_scalar_block_layout scalarBlockLayout");
    assert_eq!(needs("%vector", 8, 4), "scalarBlockLayout");
}

#[test]
fn instructions_and_modes_need_features_that_no_capability_stands_for() {
    let shader = Shader {
        version: "1.5",
        head: "OpCapability GroupNonUniformBallot OpCapability Int16",
        globals: "%u16 = OpTypeInt 16 0 %short = OpConstant %u16 1",
        body: "%i = OpIAdd %u32 %one %one %x = OpGroupNonUniformBroadcast %u16 %subgroup %short %i",
        ..COMPUTE
    };
    let features = "shaderInt16 shaderSubgroupExtendedTypes subgroupBroadcastDynamicId";
    assert_eq!(shader.needs(2), format!("{features} VK_SUBGROUP_FEATURE_BALLOT_BIT"));
    let body = "%x = OpBitCount %u16 %short";
    let bits = Shader { head: "OpCapability Int16", body, ..shader };
    assert_eq!(bits.needs(3), "VK_KHR_maintenance9 shaderInt16 maintenance9");

    let mode = "OpExecutionModeId %main LocalSizeId %one %one %one";
    let shader = Shader { version: "1.2", mode, ..COMPUTE };
    assert_eq!(shader.needs(2), "VK_KHR_maintenance4 maintenance4");
    assert_eq!(shader.needs(3), "maintenance4");

    let mode = &format!("{} OpExecutionMode %main DenormPreserve 32", COMPUTE.mode);
    let shader = Shader { version: "1.4", head: "OpCapability DenormPreserve", mode, ..COMPUTE };
    assert_eq!(shader.needs(2), "shaderDenormPreserveFloat32");

    let shader = Shader {
        decorations: BINDING,
        globals:
            "%s = OpTypeSampler %a = OpTypeArray %s %subgroup %p = OpTypePointer UniformConstant %a
            %ps = OpTypePointer UniformConstant %s %v = OpVariable %p UniformConstant",
        body: "%i = OpIAdd %u32 %one %one %x = OpAccessChain %ps %v %i",
        ..COMPUTE
    };
    assert_eq!(shader.needs(0), "shaderSampledImageArrayDynamicIndexing");
    assert_eq!(Shader { body: "%x = OpAccessChain %ps %v %one", ..shader }.needs(0), "");
}

#[test]
fn text_needs_what_its_binary_does() {
    let scratch = crate::scratch();
    scratch.write("a.mlir", include_str!("modules/undeclared-capability.mlir"));
    let json = scratch.run("requires a.mlir --target vulkan1.1 --format json").success().stdout;
    let json: Value = serde_json::from_slice(&json).unwrap();
    assert_eq!(json["vulkan"]["features"], json!(["shaderFloat64", "shaderInt64"]));
    assert_eq!(json["vulkan"]["needs"][0]["structure"], "VkPhysicalDeviceFeatures");
    assert!(!scratch.run("requires a.mlir --format json").success().text().contains("vulkan"));
}

#[test]
fn of_two_ways_the_one_that_a_profile_has_is_named() {
    let scratch = crate::scratch();
    let head =
        r#"OpCapability FragmentBarycentricKHR OpExtension "SPV_KHR_fragment_shader_barycentric""#;
    scratch.write("half.spvasm", Shader { head: "OpCapability Float16", ..COMPUTE }.text());
    scratch.write("weights.spvasm", Shader { head, ..FRAGMENT }.text());
    let block = json!({
        "extensions": { "VK_AMD_gpu_shader_half_float": 1, "VK_KHR_fragment_shader_barycentric": 1 },
        "features": {
            "VkPhysicalDeviceFragmentShaderBarycentricFeaturesKHR": { "fragmentShaderBarycentric": true }
        }
    });
    let profile = json!({ "api-version": "1.2.0", "capabilities": ["all"] });
    let file = json!({ "capabilities": { "all": block }, "profiles": { "device": profile } });
    scratch.write("device.json", file.to_string());
    let enabled = |arguments: &str| {
        let output = scratch.run(&format!("requires {arguments} --format json")).success().stdout;
        let vulkan = serde_json::from_slice::<Value>(&output).unwrap()["vulkan"].take();
        json!([vulkan["features"], vulkan["extensions"]])
    };
    assert_eq!(enabled("half.spvasm --target vulkan1.2"), json!([["shaderFloat16"], []]));
    let of_vendor = json!([[], ["VK_AMD_gpu_shader_half_float"]]);
    assert_eq!(enabled("half.spvasm --target device.json"), of_vendor);
    let of_khronos = json!([["fragmentShaderBarycentric"], ["VK_KHR_fragment_shader_barycentric"]]);
    assert_eq!(enabled("weights.spvasm --target device.json"), of_khronos);
}

#[test]
fn several_files_get_one_summary() {
    let scratch = crate::scratch();
    let bytes = Shader { head: "OpCapability Int8", globals: "%u8 = OpTypeInt 8 0", ..COMPUTE };
    scratch.write("a.spvasm", bytes.text()).write("b.spvasm", COMPUTE.text());
    let summary = "\
2 files: v1.0, [Shader, Int8], []
  capability Shader: 2 files
      a.spvasm
      b.spvasm
  capability Int8: 1 file
      a.spvasm
A Vulkan 1.2 device needs:
  feature VkPhysicalDeviceVulkan12Features::shaderInt8: 1 file
      a.spvasm
";
    let command = "requires a.spvasm b.spvasm --target vulkan1.2";
    assert_eq!(scratch.run(command).success().text(), summary);
    assert_eq!(scratch.run(&format!("{command} --format json")).text().lines().count(), 2);
}
