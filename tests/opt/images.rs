//! After `--inline`, images and samplers are still made in the block that consumes them.

use std::collections::{HashMap, HashSet};

use test_support::Peer;

const SHADER: &str = "#version 450
    #extension GL_EXT_nonuniform_qualifier : require
    layout(binding = 0) uniform texture2D pictures[];
    layout(binding = 1) uniform sampler nearest;
    layout(binding = 2) uniform sampler2D combined[];
    layout(binding = 3, rgba8) uniform image2D canvas;
    layout(location = 0) in vec2 at;
    layout(location = 1) flat in int n;
    layout(location = 0) out vec4 color;
    vec2 bend(vec2 p) { if (p.x > 0.5) p.y = 1.0 - p.y; return p; }
    vec4 look(sampler2D picture) { return texture(picture, bend(at)); }
    void main() {
        color = texture(sampler2D(pictures[0], nearest), bend(at));
        color += texture(nonuniformEXT(sampler2D(pictures[nonuniformEXT(n)], nearest)), bend(at));
        color += texture(combined[nonuniformEXT(n)], bend(at)) + look(combined[1]);
        color += texelFetch(combined[0], ivec2(bend(at)), 0);
        imageStore(canvas, ivec2(bend(at)), color);
    }";

/// The instructions of `binary` that use an image or sampler of another block.
fn uses_from_afar(binary: &[u8]) -> Vec<String> {
    let assembly = Peer::SPIRV_DIS.pipe("--raw-id -", binary).success().text();
    let (mut types, mut homes, mut block, mut found) =
        (HashSet::new(), HashMap::new(), "", Vec::new());
    for line in assembly.lines() {
        let words: Vec<_> = line.split_whitespace().collect();
        if words.iter().any(|word| homes.get(word).is_some_and(|&home| home != block)) {
            found.push(line.to_owned());
        }
        match words[..] {
            [id, _, "OpTypeImage" | "OpTypeSampler" | "OpTypeSampledImage", ..] => {
                _ = types.insert(id)
            }
            [id, _, "OpLabel"] => block = id,
            [id, _, "OpLoad" | "OpSampledImage" | "OpCopyObject" | "OpImage", ty, ..]
                if types.contains(ty) =>
            {
                homes.insert(id, block);
            }
            _ => {}
        }
    }
    assert!(!homes.is_empty());
    found
}

fn inlined(input: &[u8]) -> Vec<u8> {
    let scratch = crate::scratch();
    let binary = scratch.spvweld("opt - --inline --emit spv").stdin(input).run().success().stdout;
    Peer::validate("--target-env vulkan1.2", &binary).success();
    assert!(!Peer::SPIRV_DIS.pipe("-", &binary).success().text().contains("OpFunctionCall"));
    binary
}

#[test]
#[ignore = "needs glslang and SPIRV-Tools"]
fn loads_and_copies_are_repeated_after_inlined_control_flow() {
    assert_eq!(uses_from_afar(&inlined(&Peer::compile_glsl("-S frag", SHADER))), [""; 0]);
}

#[test]
#[ignore = "needs SPIRV-Tools"]
fn an_image_that_is_passed_by_value_is_loaded_where_the_callee_uses_it() {
    let text = r#"!Image = !spirv.image<f32, Dim2D, NoDepth, NonArrayed, SingleSampled, NoSampler, Rgba8>
    spirv.module Logical GLSL450 requires #spirv.vce<v1.0, [Shader, ImageQuery], []> {
      spirv.GlobalVariable @canvas bind(0, 0) : !spirv.ptr<!Image, UniformConstant>
      spirv.GlobalVariable @size : !spirv.ptr<vector<2xi32>, Private>
      spirv.func @measure(%image: !Image) "None" {
        spirv.Branch ^later
      ^later:
        %size = spirv.ImageQuerySize %image : !Image -> vector<2xi32>
        %to = spirv.mlir.addressof @size : !spirv.ptr<vector<2xi32>, Private>
        spirv.Store "Private" %to, %size : vector<2xi32>
        spirv.Return
      }
      spirv.func @main() "None" {
        %from = spirv.mlir.addressof @canvas : !spirv.ptr<!Image, UniformConstant>
        %image = spirv.Load "UniformConstant" %from : !Image
        spirv.FunctionCall @measure(%image) : (!Image) -> ()
        spirv.Return
      }
      spirv.EntryPoint "GLCompute" @main
      spirv.ExecutionMode @main "LocalSize", 1, 1, 1
    }"#;
    assert_eq!(uses_from_afar(&inlined(text.as_bytes())), [""; 0]);
}
