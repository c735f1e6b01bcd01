//! `check --fix`, `--target`, `opt --spirv-update-vce`, `requires` and `explain`.

use test_support::{Invocation, Peer, Scratch, project_root};

use super::Case;

/// A folder with the modules of `modules/`, and the profile `device.json`.
fn folder() -> Scratch {
    let scratch = crate::scratch();
    scratch.copy_folder(&project_root().join("tests/target/modules"), ".");
    scratch.copy_folder(&project_root().join("examples/targets"), ".");
    scratch
}

fn kernel(triple: &str, globals: &str, body: &str) -> String {
    let mut case = Case::default();
    (case.globals, case.body) = (format!("{globals}\n"), format!("{body}\n"));
    case.text_requiring(Some(triple))
}

#[track_caller]
fn fixed(text: &str, options: &str) -> String {
    crate::scratch().spvweld("check - --fix").words(options).stdin(text).run().success().text()
}

const DOUBLE: &str = "%a = spirv.Constant 1.0 : f64";

#[test]
fn update_vce_gives_the_least_triple_of_the_target_env() {
    let scratch = folder();
    for (name, triple) in [
        ("builtin", "v1.3, [Shader, GroupNonUniform], []"),
        ("core-extension", "v1.4, [Shader], []"),
        ("linkage", "v1.0, [Shader, Linkage], [SPV_KHR_linkonce_odr]"),
        (
            "storage-only-half",
            "v1.0, [Shader, StorageBuffer16BitAccess], [SPV_KHR_16bit_storage, SPV_KHR_storage_buffer_storage_class]",
        ),
    ] {
        let text = scratch.run(&format!("opt {name}.mlir --spirv-update-vce")).success().text();
        assert!(text.contains(&format!("requires #spirv.vce<{triple}>")), "{text}");
    }
    scratch
        .write("less.mlir", scratch.read_text("builtin.mlir").replace(", GroupNonUniform]", "]"));
    for command in [
        "opt less.mlir --spirv-update-vce",
        "check less.mlir",
        "opt builtin.mlir --spirv-update-vce --target vulkan1.0",
    ] {
        scratch.run(command).exits(1).says("target/unsupported").says("`SubgroupSize`");
    }
}

#[test]
#[ignore = "needs spirv-val"]
fn the_mended_modules_pass_spirv_val() {
    let scratch = folder();
    scratch.run("check . --fix").success();
    for path in test_support::files_below(scratch.root(), ".mlir") {
        let binary = scratch.spvweld("convert -o -").arg(path).run().success().stdout;
        Peer::validate("", &binary).success();
    }
}

#[test]
fn each_missing_capability_is_on_the_first_op_that_needs_it() {
    let scratch = folder();
    let found = scratch.run("check undeclared-capability.mlir --format json").exits(1).findings();
    let found: Vec<_> =
        found.iter().map(|it| (it.line.unwrap(), it.help.as_deref().unwrap())).collect();
    assert_eq!(found, [(3, "declare `Int64`"), (5, "declare `Float64`")]);
    scratch.run("convert undeclared-capability.mlir -o a.spv").exits(1);

    let before = format!(
        "\u{feff}{}",
        scratch.read_text("undeclared-capability.mlir").replace('\n', "\r\n")
    );
    scratch
        .write("a b.mlir", &before)
        .spvweld("check --fix")
        .arg("a b.mlir")
        .run()
        .success()
        .says("2 problems in 1 file");
    assert_eq!(
        scratch.read_text("a b.mlir"),
        before.replace("[Shader]", "[Shader, Int64, Float64]")
    );
}

#[test]
fn a_missing_interface_variable_shows_the_call_that_reaches_it() {
    let scratch = folder();
    let found = scratch.run("check interface-missing.mlir --format json").exits(1).findings();
    let related: Vec<_> = found[0].related.iter().map(|it| it.line.unwrap()).collect();
    assert_eq!((found.len(), found[0].line, related), (1, Some(12), vec![9, 4]));
    let before = scratch.read_text("interface-missing.mlir");
    assert_eq!(
        fixed(&before, ""),
        before.replace("\"GLCompute\" @run", "\"GLCompute\" @run, @idx")
    );
}

#[test]
fn a_fix_keeps_the_rest_of_requires_as_it_is_written() {
    for (before, after) in [
        ("v1.0, [], []", "v1.0, [Shader, Float64], []"),
        ("v1.0, [ Shader // Why.\n ], []", "v1.0, [ Shader, Float64 // Why.\n ], []"),
        (
            "v1.0, [Int8, Shader, Int16, Float64, Int64], [SPV_KHR_multiview]",
            "v1.0, [Shader, Float64], []",
        ),
        (
            "v1.0, [Shader, Matrix, Float64, StorageUniform16], [SPV_KHR_16bit_storage]",
            "v1.0, [Shader, Matrix, Float64], []",
        ),
        ("v1.0, [Geometry, Float64], []", "v1.0, [Float64, Shader], []"),
        ("v1.0, [Shader, Float64, GroupNonUniform], []", "v1.0, [Shader, Float64], []"),
    ] {
        assert_eq!(fixed(&kernel(before, "", DOUBLE), ""), kernel(after, "", DOUBLE));
    }
    let spare = kernel("v1.0, [Shader, Int8], []", "", "");
    assert_eq!(fixed(&spare, "--allow target/unneeded"), spare);
}

#[test]
fn a_raised_version_brings_its_interface_along() {
    let globals = "spirv.GlobalVariable @\"a b\" : !spirv.ptr<vector<2xi32>, Private>";
    let body = "%p = spirv.mlir.addressof @\"a b\" : !spirv.ptr<vector<2xi32>, Private>\n\
                %v = spirv.Load \"Private\" %p : vector<2xi32>\n%c = spirv.Constant true\n\
                %s = spirv.Select %c, %v, %v : i1, vector<2xi32>";
    let after = kernel("v1.4, [Shader], []", globals, body).replace("@main\n", "@main, @\"a b\"\n");
    assert_eq!(fixed(&kernel("v1.0, [Shader], []", globals, body), ""), after);
}

#[test]
fn fixes_reach_aliases_and_the_generic_form() {
    let generic = r#"#triple = #spirv.vce<v1.0, [], []>
"spirv.module"() ({
  spirv.GlobalVariable @a built_in("LocalInvocationIndex") : !spirv.ptr<i32, Input>
  spirv.GlobalVariable @b built_in("WorkgroupId") : !spirv.ptr<vector<3xi32>, Input>
  spirv.func @main() "None" {
    %a = spirv.mlir.addressof @a : !spirv.ptr<i32, Input>
    %b = spirv.mlir.addressof @b : !spirv.ptr<vector<3xi32>, Input>
    spirv.Return
  }
  "spirv.EntryPoint"() {execution_model = #spirv.execution_model<GLCompute>, fn = @main, interface = []} : () -> ()
  spirv.ExecutionMode @main "LocalSize", 1, 1, 1
}) {addressing_model = #spirv.addressing_model<Logical>, memory_model = #spirv.memory_model<GLSL450>, vce_triple = #triple} : () -> ()
"#;
    let after = generic
        .replace("= []", "= [@a, @b]")
        .replace("= #triple", "= #spirv.vce<v1.0, [Shader], []>");
    assert_eq!(fixed(generic, ""), after);
}

#[test]
fn a_broken_op_hides_no_need_and_makes_nothing_unneeded() {
    let text =
        kernel("v1.0, [Shader, Int64], []", "", &format!("%b = spirv.IAdd %x %x : i64\n{DOUBLE}"));
    let found = crate::scratch().spvweld("check - --format json").stdin(text).run().findings();
    let codes: Vec<_> = found.iter().map(|it| it.code.as_str()).collect();
    assert_eq!(codes, ["syntax/unexpected", "target/missing-capability"]);
}

#[test]
fn a_profile_gives_the_features_and_limits_of_a_device() {
    let scratch = folder();
    let check = |text: String| scratch.spvweld("check - --target device.json").stdin(text).run();
    check(scratch.read_text("storage-only-half.mlir")).success();
    check(kernel("v1.0, [Shader, Float64], []", "", DOUBLE))
        .exits(1)
        .says("`Float64`, which `small_device` lacks");
    let plain = kernel("v1.0, [Shader], []", "", "");
    check(plain.replace("1, 1, 1", "16, 8, 1")).success();
    check(plain.replace("1, 1, 1", "16, 16, 1")).exits(1).says("128 invocations");
    check(plain.replace("1, 1, 1", "1, 1, 65")).exits(1).says("128 by 128 by 64");
    let shared = |length| {
        let pointer = format!("!spirv.ptr<!spirv.array<{length} x f32>, Workgroup>");
        let body = format!(
            "%p = spirv.mlir.addressof @tile : {pointer}\n%v = spirv.Load \"Workgroup\" %p : !spirv.array<{length} x f32>"
        );
        kernel("v1.0, [Shader], []", &format!("spirv.GlobalVariable @tile : {pointer}"), &body)
    };
    check(shared(4096)).success();
    check(shared(4097)).exits(1).says("16388 bytes");
}

#[test]
fn a_target_env_has_limits_and_holds_from_an_outer_module() {
    let environment = "#spirv.target_env<#spirv.vce<v1.0, [Shader], []>, \
                       #spirv.resource_limits<max_compute_workgroup_size = [4, 4, 4]>>";
    let inner = kernel("v1.0, [Shader, Float64], []", "", DOUBLE).replace("1, 1, 1", "8, 1, 1");
    let text = format!("module attributes {{spirv.target_env = {environment}}} {{\n{inner}}}");
    crate::scratch()
        .spvweld("check -")
        .stdin(text)
        .run()
        .exits(1)
        .says("4 by 4 by 4")
        .says("`spirv.target_env` lacks");
}

#[test]
#[ignore = "needs vulkaninfo and lavapipe"]
fn the_profile_that_vulkaninfo_writes_is_a_target() {
    let scratch = folder();
    Invocation::new("vulkaninfo")
        .words("--json -o real.json")
        .in_folder(scratch.root())
        .run()
        .success();
    scratch.run("check builtin.mlir core-extension.mlir --target real.json").success();
    scratch.run("check linkage.mlir --target real.json").exits(1).says("`Linkage`");
}

#[test]
fn requires_gives_each_need_with_its_reason_and_place() {
    let scratch = folder();
    let table = "\
undeclared-capability.mlir:1:1: v1.0, [Shader, Float64, Int64], []
  need                reason                      place
  capability Shader   the memory model `GLSL450`  undeclared-capability.mlir:1:1
  capability Float64  the type `f64`              undeclared-capability.mlir:5:10
  capability Int64    the type `i64`              undeclared-capability.mlir:3:12
";
    assert_eq!(scratch.run("requires undeclared-capability.mlir").success().text(), table);
    scratch.run("convert builtin.mlir -o a.spv").success();
    let json = scratch.run("requires a.spv --format json").success().stdout;
    let json: serde_json::Value = serde_json::from_slice(&json).unwrap();
    assert_eq!(json["version"], "1.3");
    assert_eq!(json["capabilities"], serde_json::json!(["Shader", "GroupNonUniform"]));
    assert_eq!(json["needs"][2]["reason"], "the builtin `SubgroupSize`");
    assert_eq!(
        json["needs"][2]["alternatives"],
        serde_json::json!(["Kernel", "SubgroupBallotKHR"])
    );
    scratch
        .run("requires undeclared-capability.mlir --target device.json")
        .exits(1)
        .says("`Float64`");
}

#[test]
fn explain_knows_codes_capabilities_extensions_and_ops() {
    let scratch = folder();
    for (name, fact) in [
        ("target/unneeded", "check --fix"),
        ("StorageUniform16", "SPIR-V 1.3 or SPV_KHR_16bit_storage"),
        ("Geometry", "Matrix, Shader"),
        ("Float64 --target device.json", "`small_device` lacks it"),
        ("SPV_KHR_8bit_storage", "core since  SPIR-V 1.5"),
        ("spirv.GroupNonUniformBallot", "the capability GroupNonUniformBallot"),
        ("spirv.GL.Sqrt", "Sqrt of GLSL.std.450"),
        ("OpKill", "the capability Shader"),
        ("BufferBlock", "SPIR-V 1.0 to 1.3"),
        ("CooperativeMatrixKHR", "hold and multiply together"),
        ("CooperativeMatrixKHR", "FeaturesKHR::cooperativeMatrix, VK_KHR_cooperative_matrix"),
        ("Int8", "from 1.2: enable VkPhysicalDeviceVulkan12Features::shaderInt8\n"),
        ("Pipes", "no device has it\n  in OpenCL   from 2.0"),
        ("SPV_KHR_8bit_storage", "in 1.1: enable VK_KHR_8bit_storage\n"),
        ("shaderInt64", "allows      Int64\n"),
        ("VK_KHR_ray_query", "SPV_KHR_ray_query"),
        ("OpIAdd", "%result = OpIAdd %type %Operand_1 %Operand_2"),
        ("Sqrt", "X must be"),
    ] {
        let text = scratch.run(&format!("explain {name}")).success().text();
        assert!(text.contains(fact), "{text}");
    }
    scratch.run("explain Flaot64").exits(2).says("did you mean `Float64`?");
}

#[test]
fn convert_deduces_from_what_the_target_has() {
    let scratch = folder();
    let text = scratch.read_text("builtin.mlir").replace("spirv.target_env", "other.target_env");
    scratch.write("a.mlir", text).run("convert a.mlir -o a.spv --target vulkan1.0").success();
    assert_eq!(scratch.run("check a.spv --target vulkan1.0").success().stderr, "");
}

#[test]
fn a_link_checks_its_input_under_the_triple_that_it_deduces_for_the_target() {
    // Without a target, the long vector is taken for `Vector16`, which makes this a kernel.
    let text = r#"spirv.module Logical GLSL450 {
  spirv.func @main() "None" {
    %signed = spirv.Constant 1 : si32
    %long = spirv.Undef : vector<8xf32>
    spirv.Return
  }
  spirv.EntryPoint "GLCompute" @main
  spirv.ExecutionMode @main "LocalSize", 1, 1, 1
}
"#;
    let scratch = folder();
    scratch.write("a.mlir", text).run("link a.mlir -o a.spv --target vulkan1.3").success();
    assert_eq!(scratch.run("check a.spv --target vulkan1.3").success().stderr, "");
    scratch.run("link a.mlir -o a.spv --target vulkan1.3 --strip-unused").success();
}
