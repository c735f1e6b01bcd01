//! `spvweld opt` and its passes. `cargo xtask conformance passes` compares them with mlir-opt.

mod binaries;
mod images;
mod llvm;

use expect_test::{Expect, expect};
use test_support::{Dispatch, Outcome, Peer, Program, project_root};

const TO_BINARY: &str = "--spirv-lower-abi-attrs --spirv-update-vce";
const LAYOUT: &str = "--decorate-spirv-composite-type-layout";
const PLAIN_INLINE: &str = "--inline=default-pipeline=";
const TO_LLVM: &str = "--convert-spirv-to-llvm";

fn opt(flags: &str, text: &str) -> Outcome {
    crate::scratch().spvweld(&format!("opt {flags}")).stdin(text).run()
}

fn module(contents: &str) -> String {
    format!("spirv.module Logical GLSL450 {{\n{contents}\n}}")
}

fn example() -> String {
    std::fs::read_to_string(project_root().join("examples/passes/scale.mlir")).unwrap()
}

#[track_caller]
fn check(flags: &str, contents: &str, expected: Expect) {
    expected.assert_eq(&opt(flags, &module(contents)).success().text());
}

/// The line and the code of each finding of a run that fails.
#[track_caller]
fn errors(flags: &str, text: &str) -> Vec<String> {
    let scratch = crate::scratch();
    let outcome =
        scratch.write("a.mlir", text).run(&format!("opt a.mlir -o b.mlir --format json {flags}"));
    assert!(!scratch.path("b.mlir").exists());
    let findings = outcome.exits(1).findings();
    findings.iter().map(|it| format!("{} {}", it.line.unwrap(), it.code)).collect()
}

#[test]
fn passes_run_in_order_however_they_are_spelled() {
    let expected = opt(&format!("{TO_BINARY} --inline {TO_LLVM}"), &example()).success().text();
    assert!(expected.contains("llvm.func @scale()") && !expected.contains("llvm.call"));
    for flags in [
        "-spirv-lower-abi-attrs -inline=default-pipeline=canonicalize -convert-spirv-to-llvm",
        "--pass-pipeline=builtin.module(spirv.module(spirv-lower-abi-attrs,inline{max-iterations=4}),convert-spirv-to-llvm)",
    ] {
        assert_eq!(opt(flags, &example()).success().text(), expected);
    }
    let reversed = opt(&format!("{TO_LLVM} --inline {TO_BINARY}"), &example()).success().text();
    assert!(reversed.contains("llvm.func @scale(%data") && reversed.contains("llvm.call"));
}

#[test]
fn a_definition_that_a_link_may_replace_is_not_inlined() {
    for (linkage, keeps_call) in [("WeakAMD", true), ("LinkOnceODR", false), ("Export", false)] {
        let text = module(&format!(
            r#"spirv.func @callee() "None" attributes {{linkage_attributes = #spirv.linkage_attributes<linkage_name = "callee", linkage_type = <{linkage}>>}} {{
              spirv.Return
            }}
            spirv.func @caller() "None" {{
              spirv.FunctionCall @callee() : () -> ()
              spirv.Return
            }}"#
        ));
        let inlined = opt("--inline", &text).success().text();
        assert_eq!(inlined.contains("spirv.FunctionCall"), keeps_call, "{linkage}");
    }
}

#[test]
fn wrong_usage_names_what_was_meant() {
    opt("--inline=default-pipelin=", "").exits(2).says("`default-pipeline`");
    opt("--convert-spirv-to-llvm=client-api=CUDA", "").exits(2).says("`OpenCL`");
    opt("--pass-pipeline=builtin.module(inlin)", "").exits(2).says("`inline`");
    opt("--pass-pipeline=builtin.module(inline", "").exits(2).says("brackets");
}

#[test]
fn it_fails_on_verify_errors_and_leaves_target_ones() {
    let wrong = module("spirv.func @f() -> i32 \"None\" {\nspirv.Return\n}");
    assert_eq!(errors("--inline --allow verify", &wrong), ["3 verify/type"]);
    let short = "spirv.module Logical GLSL450 requires #spirv.vce<v1.0, [Shader, Linkage], []> {
        spirv.func @f(%a: f64) \"None\" { spirv.Return } }";
    opt("", short).success();
    opt("--emit spv", short).exits(1).says("Float64");
}

#[test]
fn the_parts_of_a_split_file_are_independent() {
    let outcome = opt(
        "--split-input-file",
        "module @a {}\n// -----\n\nspirv.Nothing\n// -----\nmodule @a {}",
    );
    let expected = "module @a {\n}\n// -----\n// -----\nmodule @a {\n}\n";
    assert_eq!(outcome.exits(1).says("<stdin>:4:1").text(), expected);
}

#[test]
fn the_interface_has_what_callees_use() {
    let entry_point = |text: &str| {
        let lowered = opt("--spirv-lower-abi-attrs", text).success().text();
        lowered.lines().find(|line| line.contains("EntryPoint")).unwrap().trim().to_owned()
    };
    assert_eq!(entry_point(&example()), "spirv.EntryPoint \"GLCompute\" @scale, @index");
    assert_eq!(
        entry_point(&example().replace("v1.3", "v1.4").replace("@index", "@scale_arg_1")),
        "spirv.EntryPoint \"GLCompute\" @scale, @scale_arg_0, @scale_arg_1_0, @scale_arg_1"
    );
}

#[test]
fn incomplete_abi_attributes_are_errors() {
    let errors_after = |old, new| errors("--spirv-lower-abi-attrs", &example().replace(old, new));
    assert_eq!(errors_after("(0, 1), StorageBuffer", "(0, 1)"), ["11 pass/abi"]);
    assert_eq!(errors_after("i32 {spirv.interface_var_abi", "i32 {other.abi"), ["11 pass/abi"]);
    assert_eq!(errors_after("{spirv.entry_point_abi", "{other.abi"), ["11 pass/abi"]);
    assert_eq!(errors_after("[Shader]", "[Int8]"), ["11 pass/target-env"]);
    assert_eq!(errors_after("  spirv.target_env", "other.env"), ["2 pass/target-env"]);
}

#[test]
#[ignore = "needs spirv-val and lavapipe"]
fn a_compilers_kernel_becomes_a_binary_that_runs() {
    let binary = opt(&format!("{TO_BINARY} --emit spv"), &example()).success().stdout;
    Peer::validate("--target-env vulkan1.1", &binary).success();
    let buffers = Dispatch::new(&binary, "scale").run(&[vec![1, 2, 3, 4], vec![5]]);
    assert_eq!(buffers[0], [5, 10, 15, 20]);
}

/// Copies `@in`'s array to `@out`'s, through a call.
const COPY: &str = r#"
    !Pair = !spirv.array<2 x vector<3xi32>>
    !Block = !spirv.ptr<!spirv.struct<(i32, !Pair, !spirv.matrix<2 x vector<3xf32>>, f32), Block>, StorageBuffer>
    spirv.module Logical GLSL450 requires #spirv.vce<v1.3, [Shader, VariablePointersStorageBuffer], []> {
    spirv.GlobalVariable @in bind(0, 0) : !Block
    spirv.GlobalVariable @out bind(0, 1) : !Block
    spirv.func @put(%block: !Block, %pair: !Pair) "None" {
      %one = spirv.Constant 1 : i32
      %to = spirv.AccessChain %block[%one] : !Block, i32 -> !spirv.ptr<!Pair, StorageBuffer>
      spirv.Store "StorageBuffer" %to, %pair : !Pair
      spirv.Return
    }
    spirv.func @main() "None" {
      %one = spirv.Constant 1 : i32
      %in = spirv.mlir.addressof @in : !Block
      %out = spirv.mlir.addressof @out : !Block
      %from = spirv.AccessChain %in[%one] : !Block, i32 -> !spirv.ptr<!Pair, StorageBuffer>
      %pair = spirv.Load "StorageBuffer" %from : !Pair
      spirv.FunctionCall @put(%out, %pair) : (!Block, !Pair) -> ()
      spirv.Return
    }
    spirv.EntryPoint "GLCompute" @main
    spirv.ExecutionMode @main "LocalSize", 1, 1, 1
    }"#;

#[test]
fn the_layout_is_vulkans_also_for_three_lanes_and_matrices() {
    let laid_out = opt(LAYOUT, COPY).success().text();
    expect!["  spirv.GlobalVariable @in bind(0, 0) : !spirv.ptr<!spirv.struct<(i32 [0], !spirv.array<2 x vector<3xi32>, stride=16> [16], !spirv.matrix<2 x vector<3xf32>> [48, ColMajor, MatrixStride=16], f32 [80]), Block>, StorageBuffer>"].assert_eq(laid_out.lines().nth(1).unwrap());
    let recursive = "!spirv.struct<S, (!spirv.ptr<!spirv.struct<S>, StorageBuffer>)>";
    let huge = "!spirv.struct<(!spirv.array<4000000000 x f64>, i32)>";
    for ty in [recursive, huge, "!spirv.struct<(!spirv.rtarray<i32>, i32)>"] {
        let variable = format!("spirv.GlobalVariable @v : !spirv.ptr<{ty}, StorageBuffer>");
        assert_eq!(errors(LAYOUT, &module(&variable)), ["2 pass/layout"]);
    }
}

#[test]
#[ignore = "needs spirv-val and lavapipe"]
fn a_new_layout_reaches_loads_stores_and_callees() {
    let binary = opt(&format!("{LAYOUT} --emit spv"), COPY).success().stdout;
    Peer::validate("--target-env vulkan1.1", &binary).success();
    let buffers = Dispatch::new(&binary, "main").run(&[(0..24).collect(), vec![0; 24]]);
    assert_eq!(buffers[1][..12], [0, 0, 0, 0, 4, 5, 6, 0, 8, 9, 10, 0]);
}

#[test]
fn what_must_stay_a_call_stays_one() {
    let functions = r#"
        spirv.func @kept(%c: i1) "DontInline" { spirv.Return }
        spirv.func @ping(%c: i1) "Inline" { spirv.FunctionCall @pong(%c) : (i1) -> () spirv.Return }
        spirv.func @pong(%c: i1) "Inline" { spirv.FunctionCall @ping(%c) : (i1) -> () spirv.Return }
        spirv.func @early(%c: i1) "Inline" {
          spirv.mlir.selection { spirv.BranchConditional %c, ^out, ^end ^out: spirv.Return ^end: spirv.mlir.merge }
          spirv.Return
        }
        spirv.func @blocks(%c: i1) "None" { spirv.Branch ^next ^next: spirv.Return }"#;
    let in_header = "spirv.mlir.selection { CALL spirv.BranchConditional %c, ^end, ^end ^end: spirv.mlir.merge }";
    let in_continue =
        "spirv.mlir.loop { spirv.Branch ^head ^head: spirv.BranchConditional %c, ^body, ^end
        ^body: spirv.BranchConditional %c, ^more, ^next ^more: spirv.Branch ^next
        ^next: CALL spirv.Branch ^head ^end: spirv.mlir.merge }";
    let stays = |callee: &str, site: &str| {
        let site = site.replace("CALL", &format!("spirv.FunctionCall @{callee}(%c) : (i1) -> ()"));
        let text =
            format!("{functions} spirv.func @main(%c: i1) \"None\" {{ {site} spirv.Return }}");
        let inlined = opt("--inline", &module(&text)).success().text();
        inlined.split_once("@main").unwrap().1.contains("FunctionCall")
    };
    assert!(["kept", "ping", "early"].iter().all(|callee| stays(callee, "CALL")));
    assert!(!stays("blocks", "CALL") && stays("blocks", in_header) && stays("blocks", in_continue));
}

const COUNTER_IN_A_LOOP: &str = r#"
    spirv.func @counter() "None" attributes {sym_visibility = "private"} {
      %zero = spirv.Constant 0 : i32
      %count = spirv.Variable init(%zero) : !spirv.ptr<i32, Function>
      spirv.Return
    }
    spirv.func @main(%more: i1) "None" {
      spirv.mlir.loop {
        spirv.Branch ^header
      ^header:
        spirv.BranchConditional %more, ^body, ^merge
      ^body:
        spirv.FunctionCall @counter() : () -> ()
        spirv.Branch ^header
      ^merge:
        spirv.mlir.merge
      }
      spirv.Return
    }"#;

#[test]
fn a_variable_that_is_inlined_into_a_loop_is_initialized_each_time() {
    check(
        PLAIN_INLINE,
        COUNTER_IN_A_LOOP,
        expect![[r#"
        spirv.module Logical GLSL450 {
          spirv.func @main(%more: i1) "None" {
            spirv.mlir.loop {
              spirv.Branch ^header
            ^header:
              spirv.BranchConditional %more, ^body, ^merge
            ^body:
              %zero = spirv.Constant 0 : i32
              %count = spirv.Variable : !spirv.ptr<i32, Function>
              spirv.Store "Function" %count, %zero : i32
              spirv.Branch ^header
            ^merge:
              spirv.mlir.merge
            }
            spirv.Return
          }
        }
    "#]],
    );
}

#[test]
fn a_variable_in_a_loop_is_allocated_once() {
    check(
        &format!("{PLAIN_INLINE} {TO_LLVM}"),
        COUNTER_IN_A_LOOP,
        expect![[r#"
        module {
          module {
            llvm.func @main(%more: i1) {
              %0 = llvm.mlir.constant(1 : i32) : i32
              %count = llvm.alloca %0 x i32 : (i32) -> !llvm.ptr
              llvm.br ^header
            ^header:
              llvm.cond_br %more, ^body, ^merge
            ^body:
              %zero = llvm.mlir.constant(0 : i32) : i32
              llvm.store %zero, %count : i32, !llvm.ptr
              llvm.br ^header
            ^merge:
              llvm.br ^bb4
            ^bb4:
              llvm.return
            }
          }
        }
    "#]],
    );
}

#[test]
fn a_variable_in_a_cycle_of_plain_blocks_is_allocated_once() {
    let function = r#"spirv.func @f() "None" {
        spirv.Branch ^again
      ^again:
        %v = spirv.Variable : !spirv.ptr<i32, Function>
        spirv.Branch ^again
    }"#;
    let lowered = opt(TO_LLVM, &module(function)).success().text();
    assert!(lowered.split_once("^again:").unwrap().0.contains("llvm.alloca"), "{lowered}");
}

/// As a binary has it: a loop that never goes round, whose blocks are named by number.
const FLAT_LOOP: &str = r#"
    spirv.Branch ^header
  ^header:
    CALL
    spvweld.op LoopMerge(1, 2, "None")
    spirv.Branch ^merge
  ^merge:
    spvweld.op Label(1)
    spirv.Return
  ^unreached:
    spvweld.op Label(2)
    spirv.Branch ^header"#;

#[test]
fn blocks_that_merge_instructions_name_are_not_removed_split_or_copied() {
    let functions = format!(
        r#"spirv.func @blocks() "None" {{ spirv.Branch ^next ^next: spirv.Return }}
        spirv.func @flat() "None" {{ {} }}
        spirv.func @main() "None" {{ spirv.FunctionCall @flat() : () -> () spirv.Return }}"#,
        FLAT_LOOP.replace("CALL", "spirv.FunctionCall @blocks() : () -> ()")
    );
    let text = module(&functions);
    assert_eq!(opt("--inline", &text).success().text(), opt("", &text).success().text());
}

#[test]
fn a_callee_that_gets_a_copy_of_its_argument_stays_a_call() {
    let functions = r#"
        spirv.func @f(%p: !spirv.ptr<i32, Function> {spvweld.func_param_attr = "ByVal"}) "None" {
          %zero = spirv.Constant 0 : i32
          spirv.Store "Function" %p, %zero : i32
          spirv.Return
        }
        spirv.func @main(%p: !spirv.ptr<i32, Function>) "None" {
          spirv.FunctionCall @f(%p) : (!spirv.ptr<i32, Function>) -> ()
          spirv.Return
        }"#;
    let stays = |attributes| {
        let text = module(&functions.replace("\"ByVal\"", attributes));
        opt("--inline", &text).success().text().contains("FunctionCall")
    };
    assert!(stays(r#""ByVal""#) && stays(r#"[["NoAlias"], ["ByVal"]]"#) && !stays(r#""NoAlias""#));
}

#[test]
#[ignore = "needs glslang and spirv-val"]
fn compiled_shaders_stay_valid_when_inlined() {
    let shader = "#version 450
        layout(location = 0) in float x;
        layout(location = 0) out vec4 color;
        layout(binding = 0) uniform texture2D picture;
        layout(binding = 1) uniform sampler nearest;
        vec2 place(float x) { vec2 at = vec2(0); if (x > 0) at = vec2(x); return at; }
        void main() {
            if (x > 1) color = vec4(1); else color = vec4(0);
            color += texture(sampler2D(picture, nearest), place(x));
        }";
    for options in ["", "-gVS"] {
        let folder = crate::scratch();
        folder.write("a.spv", Peer::compile_glsl(&format!("-S frag {options}"), shader));
        folder.run("opt a.spv --inline -o b.spv").success();
        Peer::validate("--target-env vulkan1.1", &folder.read("b.spv")).success();
        assert!(!folder.run("convert b.spv -o -").success().text().contains("FunctionCall"));
    }
}

#[test]
fn a_selection_becomes_a_select_only_where_the_module_may_have_one() {
    let selects = |flags: &str, requires: &str, ty: &str| {
        let text = format!(
            r#"spirv.module Logical GLSL450 {requires} {{
            spirv.func @f(%c: i1, %p: !spirv.ptr<{ty}, StorageBuffer>, %a: {ty}, %b: {ty}) "None" {{
              spirv.mlir.selection {{
                spirv.BranchConditional %c, ^a, ^b
              ^a: spirv.Store "StorageBuffer" %p, %a : {ty} spirv.Branch ^merge
              ^b: spirv.Store "StorageBuffer" %p, %b : {ty} spirv.Branch ^merge
              ^merge: spirv.mlir.merge
              }}
              spirv.Return
            }} }}"#
        );
        opt(&format!("--canonicalize {flags}"), &text).success().text().contains("spirv.Select")
    };
    let old = "requires #spirv.vce<v1.3, [Shader, StorageBuffer16BitAccess], []>";
    let new = "requires #spirv.vce<v1.4, [Shader, Float16], []>";
    assert!(selects("", old, "f32"));
    for ty in ["vector<4xf32>", "f16"] {
        assert!(selects("", new, ty) && selects("", "", ty) && !selects("", old, ty), "{ty}");
    }
    assert!(!selects("--target vulkan1.1", "", "vector<4xf32>"));
}

#[test]
fn a_joined_access_chain_promises_no_more_than_its_parts() {
    let function = r#"
        spirv.func @f(%p: !spirv.ptr<!spirv.array<2 x vector<2xf32>>, Function>, %i: i32) -> f32 "None" {
          %row = spirv.AccessChain %p[%i] : !spirv.ptr<!spirv.array<2 x vector<2xf32>>, Function>, i32 -> !spirv.ptr<vector<2xf32>, Function>
          %lane = spirv.AccessChain %row[%i] {spvweld.in_bounds} : !spirv.ptr<vector<2xf32>, Function>, i32 -> !spirv.ptr<f32, Function>
          %value = spirv.Load "Function" %lane : f32
          spirv.ReturnValue %value : f32
        }"#;
    let chains = |text: &str| {
        opt("--canonicalize", &module(text)).success().text().matches("AccessChain").count()
    };
    assert_eq!([chains(function), chains(&function.replace("{spvweld.in_bounds}", ""))], [2, 1]);
}

#[test]
fn what_a_pass_adds_to_a_file_is_bounded_also_if_the_ops_are_long() {
    let wide = format!("{{a.b = \"{}\"}} : !spirv.ptr<f32, Function>", "x".repeat(50_000));
    let call = |n| format!("spirv.FunctionCall @f{n}() : () -> ()");
    let doubling =
        |n| format!("spirv.func @f{}() \"None\" {{ {1} {1} spirv.Return }}", n + 1, call(n));
    let tree = module(&format!(
        "spirv.func @f0() \"None\" {{ %v = spirv.Variable {wide} spirv.Return }} {}",
        (0..10).map(doubling).collect::<String>()
    ));
    // Each module alone is within the limit.
    assert_eq!(errors("--inline", &[&*tree; 3].join("\n")), ["2 pass/limit"]);

    let block = "!spirv.struct<(!spirv.array<3000000 x f32>)>";
    let load = format!(
        r#"spirv.GlobalVariable @g : !spirv.ptr<{block}, StorageBuffer>
        spirv.func @f() "None" {{
          %p = spirv.mlir.addressof @g : !spirv.ptr<{block}, StorageBuffer>
          %all = spirv.Load "StorageBuffer" %p : {block}
          spirv.Return
        }}"#
    );
    assert_eq!(errors(LAYOUT, &module(&load)), ["5 pass/limit"]);

    let row = (0..40).fold("i32".to_owned(), |it, _| format!("!spirv.array<1 x {it}>"));
    let constant = format!(
        "spirv.func @f() \"None\" {{
          %c = spirv.EXT.ConstantCompositeReplicate [1 : i32] : !spirv.array<1000000 x {row}>
          spirv.Return }}"
    );
    assert_eq!(errors(TO_LLVM, &module(&constant)), ["3 pass/limit"]);
}

#[test]
fn a_long_chain_of_calls_needs_no_deep_stack() {
    let link = |n: usize| {
        format!(
            "spirv.func @f{n}() \"None\" {{ spirv.FunctionCall @f{}() : () -> () spirv.Return }}\n",
            n + 1
        )
    };
    let chain: String = (0..20_000).map(link).collect();
    let text = module(&format!("{chain} spirv.func @f20000() \"None\" {{ spirv.Return }}"));
    assert!(!opt("--inline", &text).success().text().contains("FunctionCall"));
}

#[test]
fn an_extraction_is_not_folded_past_an_insertion_into_its_part() {
    let function = r#"
        spirv.func @f(%old: vector<2xi32>, %new: i32) -> vector<2xi32> "None" {
          %array = spirv.CompositeConstruct %old : (vector<2xi32>) -> !spirv.array<1 x vector<2xi32>>
          %changed = spirv.CompositeInsert %new, %array[0 : i32, 1 : i32] : i32 into !spirv.array<1 x vector<2xi32>>
          %part = spirv.CompositeExtract %changed[0 : i32] : !spirv.array<1 x vector<2xi32>>
          spirv.ReturnValue %part : vector<2xi32>
        }"#;
    assert!(
        opt("--canonicalize", &module(function)).success().text().contains("ReturnValue %part")
    );
}

#[test]
fn each_op_without_a_lowering_is_an_error_at_that_op() {
    let contents = r#"spirv.func @f() "None" {
          spirv.EmitVertex
          spirv.Kill
        }
        spirv.GlobalVariable @v : !spirv.ptr<!spirv.struct<(vector<3xf32> [0], f32 [12])>, StorageBuffer>"#;
    let expected = ["3 pass/unsupported", "4 pass/unsupported", "6 pass/unsupported"];
    assert_eq!(errors(TO_LLVM, &module(contents)), expected);
}

#[test]
fn values_are_cast_where_other_dialects_meet_lowered_ops() {
    let text = "func.func @f(%a: si32) -> si32 {\n %b = spirv.Not %a : si32\n return %b : si32\n}";
    expect![[r#"
        func.func @f(%a: si32) -> si32 {
          %0 = builtin.unrealized_conversion_cast %a : si32 to i32
          %1 = llvm.mlir.constant(-1 : i32) : i32
          %b = llvm.xor %0, %1 : i32
          %2 = builtin.unrealized_conversion_cast %b : i32 to si32
          func.return %2 : si32
        }
    "#]]
    .assert_eq(&opt(TO_LLVM, text).success().text());
}

#[test]
fn lowered_text_is_read_again_unchanged() {
    for program in [Program::generate(0), Program::of_each_step(), Program::of_rounded_math()] {
        let lowered = opt(TO_LLVM, &program.kernel()).success().text();
        let again = opt("", &lowered).success().text();
        assert_eq!(again.lines().count(), lowered.lines().count());
        crate::scratch().spvweld("check -").stdin(lowered).run().success();
    }
}

/// What `@main` among the `contents` of a module returns on the CPU.
#[track_caller]
fn result_on_cpu(contents: &str) -> String {
    result_of_file(TO_LLVM, &module(contents))
}

#[track_caller]
fn result_of_file(flags: &str, text: &str) -> String {
    let flat = Program::unwrapped(&opt(flags, text).success().text());
    let run = Peer::MLIR_RUNNER.pipe("-e main --entry-point-result=i32", flat);
    run.success().text().trim().to_owned()
}

#[test]
#[ignore = "needs mlir-runner"]
fn vectors_in_a_packed_struct_are_not_taken_to_be_aligned() {
    let contents = r#"
        spirv.func @fill(%rows: !spirv.ptr<ROWS, Function>, %row: i32) "DontInline" {
          %lanes = spirv.Constant dense<[1, 2, 3, 4]> : vector<4xi32>
          %at = spirv.AccessChain %rows[%row] : !spirv.ptr<ROWS, Function>, i32 -> !spirv.ptr<vector<4xi32>, Function>
          spirv.Store "Function" %at, %lanes : vector<4xi32>
          spirv.Return
        }
        spirv.func @main() -> i32 "None" {
          %one = spirv.Constant 1 : i32
          %all = spirv.Variable : !spirv.ptr<ALL, Function>
          %rows = spirv.AccessChain %all[%one] : !spirv.ptr<ALL, Function>, i32 -> !spirv.ptr<ROWS, Function>
          spirv.FunctionCall @fill(%rows, %one) : (!spirv.ptr<ROWS, Function>, i32) -> ()
          %loaded = spirv.Load "Function" %rows : ROWS
          %three = spirv.CompositeExtract %loaded[1 : i32, 2 : i32] : ROWS
          spirv.ReturnValue %three : i32
        }"#;
    let contents = contents.replace("ALL", "!spirv.struct<(i32, ROWS)>");
    assert_eq!(result_on_cpu(&contents.replace("ROWS", "!spirv.array<2 x vector<4xi32>>")), "3");
}

/// Makes `%from` and `%to` point to lanes 1 and 2 of `%flags`.
const BOOLEAN_LANES: &str = r#"spirv.func @main() -> i32 "None" {
    %one = spirv.Constant 1 : i32
    %two = spirv.Constant 2 : i32
    %first = spirv.Constant dense<[true, true, false, false]> : vector<4xi1>
    %flags = spirv.Variable init(%first) : !spirv.ptr<vector<4xi1>, Function>
    %from = spirv.AccessChain %flags[%one] : !spirv.ptr<vector<4xi1>, Function>, i32 -> !spirv.ptr<i1, Function>
    %to = spirv.AccessChain %flags[%two] : !spirv.ptr<vector<4xi1>, Function>, i32 -> !spirv.ptr<i1, Function>"#;

#[test]
#[ignore = "needs mlir-runner"]
fn a_lane_of_booleans_is_loaded_and_stored_alone() {
    let rest = r#"
        spirv.CopyMemory "Function" %to, "Function" %from : i1
        %set = spirv.Load "Function" %to : i1
        %clear = spirv.LogicalNot %set : i1
        spirv.Store "Function" %from, %clear : i1
        %all = spirv.Load "Function" %flags : vector<4xi1>
        %ones = spirv.Constant dense<1> : vector<4xi8>
        %zeros = spirv.Constant dense<0> : vector<4xi8>
        %bytes = spirv.Select %all, %ones, %zeros : vector<4xi1>, vector<4xi8>
        %word = spirv.Bitcast %bytes : vector<4xi8> to i32
        spirv.ReturnValue %word : i32 }"#;
    assert_eq!(result_on_cpu(&format!("{BOOLEAN_LANES}{rest}")), 0x0001_0001.to_string());
}

#[test]
fn a_pointer_to_a_lane_of_booleans_is_not_handed_on() {
    let rest = r#"
        spirv.FunctionCall @take(%to) : (!spirv.ptr<i1, Function>) -> ()
        spirv.ReturnValue %one : i32 }
        spirv.func @take(%flag: !spirv.ptr<i1, Function>) "None" { spirv.Return }"#;
    assert_eq!(errors(TO_LLVM, &module(&format!("{BOOLEAN_LANES}{rest}"))), ["9 pass/unsupported"]);
}

/// What the generated programs lack, as lavapipe cannot judge it.
#[test]
#[ignore = "needs mlir-runner"]
fn specialization_atomics_and_results_of_constructs_run() {
    let contents = r#"
        spirv.SpecConstant @three spec_id(0) = 3 : i32
        spirv.SpecConstantComposite @pair (@three, @three) : vector<2xi32>
        spirv.GlobalVariable @state initializer(@three) : !spirv.ptr<i32, Private>
        spirv.GlobalVariable @shared : !spirv.ptr<i32, Workgroup>
        spirv.func @main() -> i32 "None" {
          %state = spirv.mlir.addressof @state : !spirv.ptr<i32, Private>
          %shared = spirv.mlir.addressof @shared : !spirv.ptr<i32, Workgroup>
          spirv.CopyMemory "Workgroup" %shared, "Private" %state : i32
          spirv.MemoryBarrier <Workgroup>, <WorkgroupMemory|AcquireRelease>
          %pair = spirv.mlir.referenceof @pair : vector<2xi32>
          %three = spirv.CompositeExtract %pair[1 : i32] : vector<2xi32>
          %hundred = spirv.Constant 100 : i32
          %big = spirv.SpecConstantOperation wraps "spirv.IMul"(%hundred, %hundred) : (i32, i32) -> i32
          %was3 = spirv.AtomicIAdd <Workgroup> <None> %shared, %three : !spirv.ptr<i32, Workgroup>
          %was6 = spirv.AtomicIIncrement <Workgroup> <None> %shared : !spirv.ptr<i32, Workgroup>
          %seven = spirv.AtomicOr <Workgroup> <None> %shared, %was6 : !spirv.ptr<i32, Workgroup>
          %was7 = spirv.AtomicCompareExchange <Workgroup> <None> <None> %shared, %big, %seven : !spirv.ptr<i32, Workgroup>
          %less = spirv.SLessThan %was3, %was7 : i32
          %chosen = spirv.mlir.selection control(Flatten) -> i32 {
            spirv.BranchConditional %less [3, 1], ^then, ^merge(%hundred : i32)
          ^then:
            %now = spirv.Load "Workgroup" %shared : i32
            spirv.Branch ^merge(%now : i32)
          ^merge(%value: i32):
            spirv.mlir.merge %value : i32
          }
          %minus7 = spirv.SNegate %was7 : i32
          %two = spirv.SMod %minus7, %three : i32
          %sum = spirv.IAdd %chosen, %two : i32
          spirv.ReturnValue %sum : i32
        }"#;
    assert_eq!(result_on_cpu(contents), "10002");
}
