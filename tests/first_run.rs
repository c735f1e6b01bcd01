//! What an engine developer meets who starts from a folder of compiled shaders.

use serde_json::{Value, json};
use test_support::Scratch;

use crate::{assemble, scratch};

const KERNEL: &str = r#"
OpCapability Shader
OpMemoryModel Logical GLSL450
OpEntryPoint GLCompute %main "main"
OpExecutionMode %main LocalSize 8 4 1
%void = OpTypeVoid
%fn = OpTypeFunction %void
%main = OpFunction %void None %fn
%entry = OpLabel
OpReturn
OpFunctionEnd
"#;

/// `%idle` and `%unread` are declared and never used, and `%images` is used only through a call.
const RESOURCES: &str = r#"; Version: 1.3
OpCapability Shader
OpMemoryModel Logical GLSL450
OpEntryPoint GLCompute %main "main"
OpExecutionMode %main LocalSize 1 1 1
OpName %Data "Data" OpName %images "images" OpName %lanes "LANES"
OpDecorate %Data Block OpMemberDecorate %Data 0 Offset 0
OpDecorate %Push Block OpMemberDecorate %Push 0 Offset 16 OpMemberDecorate %Push 1 Offset 20
OpDecorate %floats ArrayStride 4
OpDecorate %data DescriptorSet 1 OpDecorate %data Binding 0
OpDecorate %idle DescriptorSet 1 OpDecorate %idle Binding 1
OpDecorate %images DescriptorSet 0 OpDecorate %images Binding 7
OpDecorate %lanes SpecId 5 OpDecorate %length SpecId 2 OpDecorate %scale SpecId 3 OpDecorate %unread SpecId 4
OpDecorate %size BuiltIn WorkgroupSize
%void = OpTypeVoid %fn = OpTypeFunction %void %f32 = OpTypeFloat 32 %u32 = OpTypeInt 32 0
%v3 = OpTypeVector %u32 3 %two = OpConstant %u32 2
%lanes = OpSpecConstant %u32 64 %length = OpSpecConstant %u32 3
%scale = OpSpecConstant %f32 0.1 %unread = OpSpecConstant %u32 9
%size = OpSpecConstantComposite %v3 %lanes %two %two
%floats = OpTypeArray %f32 %length %Push = OpTypeStruct %f32 %floats %Data = OpTypeStruct %f32
%image = OpTypeImage %f32 2D 0 0 0 1 Unknown %sampled = OpTypeSampledImage %image
%pair = OpTypeArray %sampled %two %to_pair = OpTypePointer UniformConstant %pair
%to_push = OpTypePointer PushConstant %Push %to_data = OpTypePointer StorageBuffer %Data
%push = OpVariable %to_push PushConstant %images = OpVariable %to_pair UniformConstant
%data = OpVariable %to_data StorageBuffer %idle = OpVariable %to_data StorageBuffer
%helper = OpFunction %void None %fn %start = OpLabel
%a = OpCopyObject %to_pair %images
OpReturn OpFunctionEnd
%main = OpFunction %void None %fn %entry = OpLabel
%b = OpLoad %Push %push %c = OpCompositeConstruct %Data %scale OpStore %data %c
%d = OpFunctionCall %void %helper
OpReturn OpFunctionEnd
"#;

fn shaders(count: usize, text: &str) -> Scratch {
    let folder = scratch();
    for number in 0..count {
        folder.write(format!("k{number}.spv"), assemble(text));
    }
    folder
}

fn entry_points(folder: &Scratch, map: &str) -> Value {
    serde_json::from_slice::<Value>(&folder.read(map)).unwrap()["entry_points"].take()
}

#[test]
fn init_then_build_links_shaders_that_are_all_named_main() {
    let folder = shaders(3, KERNEL);
    folder.run("init").success();
    assert_eq!(folder.run("build").success().stderr, "");
    let entry_points = entry_points(&folder, "out/kernels.json");
    assert_eq!([0, 2].map(|index| &entry_points[index]["final_name"]), ["k0_main", "k2_main"]);
}

#[test]
fn init_keeps_the_flags_that_relax_a_rule() {
    let folder = shaders(1, KERNEL);
    folder.run("init --scalar-block-layout").success();
    let manifest = folder.read_text("spvweld.toml");
    let flags: Vec<_> = manifest.lines().filter(|line| line.ends_with("= true")).collect();
    assert_eq!(flags, ["scalar-block-layout = true"]);
    folder.run("build").success();
}

#[test]
fn init_says_that_glsl_has_to_be_compiled_first() {
    let folder = scratch();
    folder.write("k.comp", "").run("init").success().says("glslang");
    folder.write("k.spv", assemble(KERNEL)).run("build").success();
}

#[test]
fn init_finds_compiled_shaders_that_version_control_ignores() {
    let folder = scratch();
    folder.write(".gitignore", "*.spv\n").write("shaders/k.comp", "");
    folder.write("shaders/k.comp.spv", assemble(KERNEL)).run("init").success();
    folder.run("build").success();
}

#[test]
fn the_map_computes_sizes_from_the_defaults() {
    let computed =
        "%length = OpSpecConstant %u32 3 %five = OpSpecConstantOp %u32 IAdd %length %two";
    let text = RESOURCES
        .replace("%length = OpSpecConstant %u32 3", computed)
        .replace("%lanes %two %two", "%lanes %five %two")
        .replace("%f32 %length", "%f32 %five")
        .replace("%sampled %two", "%sampled %five");
    let folder = shaders(1, &text);
    folder.run("link k0.spv --map m.json -o a.spv").success();
    let entry = &entry_points(&folder, "m.json")[0];
    assert_eq!(entry["bindings"][0]["count"], 5);
    assert_eq!(entry["push_constants"], json!({ "offset": 16, "size": 24 }));
    assert_eq!(entry["workgroup_size"], json!([64, 5, 2]));
    assert_eq!(entry["workgroup_size_ids"], json!([5, null, null]));
    assert_eq!(entry["specialization_constants"].as_array().unwrap().len(), 3);
}

#[test]
fn the_map_says_how_to_run_each_entry_point() {
    let folder = shaders(1, KERNEL);
    folder.write("r.spv", assemble(RESOURCES));
    for output in ["a.spv", "a.h", "a.mlir"] {
        folder
            .run(&format!("link k0.spv r.spv --entry-names number --map m.json -o {output}"))
            .success();
        let entry_points = entry_points(&folder, "m.json");
        let (plain, rich) = (&entry_points[0], &entry_points[1]);
        assert_eq!(plain["workgroup_size"], json!([8, 4, 1]));
        assert_eq!([&plain["bindings"], &plain["specialization_constants"]], [&json!([]); 2]);
        assert_eq!(plain["push_constants"], Value::Null);
        let bindings = json!([
            { "set": 0, "binding": 7, "type": "combined_image_sampler", "count": 2, "name": "images" },
            { "set": 1, "binding": 0, "type": "storage_buffer", "count": 1, "name": "Data" },
        ]);
        let constants = json!([
            { "id": 2, "name": null, "type": "u32", "default": 3 },
            { "id": 3, "name": null, "type": "f32", "default": 0.1 },
            { "id": 5, "name": "LANES", "type": "u32", "default": 64 },
        ]);
        assert_eq!(rich["bindings"], bindings);
        assert_eq!(rich["specialization_constants"], constants);
        assert_eq!(rich["push_constants"], json!({ "offset": 16, "size": 16 }));
        assert_eq!(rich["workgroup_size"], json!([64, 2, 2]));
        assert_eq!(rich["workgroup_size_ids"], json!([5, null, null]));
    }
}

#[test]
fn one_cause_in_many_files_is_one_message_for_people_only() {
    let folder = shaders(20, KERNEL);
    let text = folder.run("link . -o -").exits(1).stderr;
    assert_eq!(text.matches("error[").count(), 1, "{text}");
    assert!(
        text.contains("19 times in 19 files\n --> k10.spv") && text.contains("and 14 more"),
        "{text}"
    );
    assert!(text.ends_with("spvweld: 19 errors\n"), "{text}");
    assert_eq!(folder.run("check --link . --format json").findings().len(), 19);
    let sarif = folder.run("check --link . --format sarif").stdout;
    let sarif: Value = serde_json::from_slice(&sarif).unwrap();
    assert_eq!(sarif["runs"][0]["results"].as_array().unwrap().len(), 19);
}

#[test]
fn different_causes_of_one_code_stay_apart() {
    let declaring = |declaration| KERNEL.replace("%fn =", &format!("%t = {declaration}\n%fn ="));
    let folder = shaders(5, &declaring("OpTypeFloat 64"));
    folder.write("other.spv", assemble(&declaring("OpTypeInt 64 0")));
    let text = folder.run("check .").exits(1).stderr;
    assert_eq!(text.matches("error[target/missing-capability]").count(), 2, "{text}");
    assert!(text.contains("`Int64`") && text.contains("5 times in 5 files"), "{text}");
}

#[test]
fn fix_says_that_it_skips_a_binary_and_names_a_way_that_works() {
    let binary = assemble(&KERNEL.replace("%fn =", "%t = OpTypeFloat 64\n%fn ="));
    let folder = scratch();
    folder
        .write("a.spv", &binary)
        .run("check --fix a.spv")
        .exits(1)
        .says("skipped: the binary `a.spv`");
    assert_eq!(folder.read("a.spv"), binary);
    folder.run("convert a.spv -o a.spvasm --allow target").success();
    assert!(!folder.run("check --fix a.spvasm").success().stderr.contains("skipped"));
}

#[test]
fn json_shows_what_kept_a_run_from_being_complete() {
    let output = scratch().run("check missing.spv --format json").exits(2).stdout;
    let line: Value = serde_json::from_slice(&output).unwrap();
    assert_eq!([&line["code"], &line["severity"]], ["run/failed", "error"]);
    assert!(line["message"].as_str().unwrap().contains("missing.spv"), "{line}");
}

#[test]
fn a_version_comment_that_cannot_be_honoured_is_an_error() {
    let check =
        |head: &str| scratch().spvweld("check -").stdin(format!("; {head}\n{KERNEL}")).run();
    check("Version: 1.9").exits(1).says("newer than spvweld's SPIR-V grammar");
    check("Version: 1.10").exits(1);
    check("target-env: vulkan1.9").exits(1).says("this environment is not known");
    check("target-env: vulkan1.9\n; Version: 1.6").success();
    check("Version: 2 of this shader").success();
    check("Version: 0.4.1").success();
}

#[test]
fn an_output_that_is_named_like_c_source_is_c() {
    let folder = shaders(1, KERNEL);
    for name in ["x.inc", "x.cpp"] {
        folder.run(&format!("link k0.spv -o {name}")).success();
        assert!(folder.read_text(name).contains("uint32_t x_spv[] = {"));
    }
}

#[test]
fn help_shows_the_flags_that_relax_rules_only_where_rules_run() {
    let has_them =
        |command: &str| scratch().run(command).success().text().contains("--scalar-block-layout");
    assert_eq!(["check --help", "help link", "requires -h"].map(has_them), [true; 3]);
    assert_eq!(["--help", "help init", "explain -h", "completions -h"].map(has_them), [false; 4]);
}

#[test]
fn the_source_of_a_shader_is_called_that() {
    let folder = scratch();
    folder.write("k.comp", "#version 450\nvoid main() {}\n").write("k.frag", KERNEL);
    for command in ["check k.comp", "link k.comp", "convert k.comp -o k.spv", "opt k.comp"] {
        folder.run(command).exits(1).says("a shader's source").says("glslang");
    }
    folder.run("check k.frag").success();
}

#[test]
fn check_offers_fix_only_where_that_would_help() {
    let wide = KERNEL.replace("%fn =", "%t = OpTypeFloat 64\n%fn =");
    let folder = shaders(1, &wide);
    folder.write("wide.spvasm", &wide).write("typo.spvasm", KERNEL.replace("OpLabel", "OpLable"));
    for command in ["check k0.spv", "check typo.spvasm", "link wide.spvasm"] {
        assert!(!folder.run(command).exits(1).stderr.contains("--fix"), "{command}");
    }
    folder.run("check .").exits(1).says("help: `--fix` can mend 1 problem\n");
    folder.run("check . --fix").exits(1).says("fixed: 1 problem ");
}
