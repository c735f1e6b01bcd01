//! `--convert-spirv-to-llvm` keeps what decorations mean, or refuses them.

use super::{TO_LLVM, errors, module, opt, result_of_file, result_on_cpu};

fn kernel_module(contents: &str) -> String {
    format!("spirv.module Physical64 OpenCL {{\n{contents}\n}}")
}

fn main_with(body: &str) -> String {
    format!("spirv.func @main() -> i32 \"None\" {{\n{body}\nspirv.ReturnValue %result : i32\n}}")
}

fn linked(name: &str, kind: &str) -> String {
    format!(
        "linkage_attributes = #spirv.linkage_attributes<linkage_name = \"{name}\", linkage_type = <{kind}>>"
    )
}

#[track_caller]
fn result_of_kernel(flags: &str, contents: &str) -> String {
    result_of_file(flags, &kernel_module(contents))
}

#[test]
#[ignore = "needs mlir-runner"]
fn conversions_round_and_saturate_as_they_are_decorated() {
    let mode = |name| format!("fp_rounding_mode = #spirv.fp_rounding_mode<{name}>");
    let saturated = || "saturated_conversion".to_owned();
    for (op, value, ty, decorations, expected) in [
        ("ConvertFToS", "2.7", "f32", mode("RTE"), 3),
        ("ConvertFToS", "2.5", "f32", mode("RTE"), 2),
        ("ConvertFToS", "-2.2", "f32", mode("RTN"), -3),
        ("ConvertFToU", "2.2", "f64", mode("RTP"), 3),
        ("ConvertFToS", "2.7", "f32", mode("RTZ"), 2),
        ("ConvertFToS", "127.6", "f32", format!("{}, {}", mode("RTE"), saturated()), 127),
        ("ConvertFToS", "-1000.0", "f16", saturated(), -128),
        ("ConvertFToS", "0x7FC00000", "f32", saturated(), 0),
        ("ConvertFToU", "-3.0", "f32", saturated(), 0),
        ("ConvertFToU", "300.0", "f32", saturated(), -1),
        ("UConvert", "300", "i32", saturated(), -1),
        ("UConvert", "300", "i32", String::new(), 44),
        ("SConvert", "300", "i64", saturated(), 127),
        ("SConvert", "-300", "i16", saturated(), -128),
    ] {
        let body = format!(
            "%x = spirv.Constant {value} : {ty}\n%byte = spirv.{op} %x {{{decorations}}} : {ty} to i8
             %result = spirv.SConvert %byte : i8 to i32"
        );
        assert_eq!(result_on_cpu(&main_with(&body)), expected.to_string(), "{body}");
    }
}

#[test]
fn what_llvm_would_lose_is_refused() {
    let function = |parameter: &str, op: &str| {
        format!("spirv.func @f(%i: i32 {parameter}, %x: f32) \"None\" {{ {op} spirv.Return }}")
    };
    for contents in [
        function("", "%y = spirv.ConvertSToF %i {fp_rounding_mode = #spirv.fp_rounding_mode<RTZ>} : i32 to f32"),
        function("", "%y = spirv.FAdd %x, %x {fp_rounding_mode = #spirv.fp_rounding_mode<RTP>} : f32"),
        function("", "%y = spirv.IAdd %i, %i {saturated_conversion} : i32"),
        function("", "%y = spirv.FDiv %x, %x {fp_max_error_decoration_intel = 0.5 : f32} : f32"),
        function("{spvweld.func_param_io_kind_intel = 1 : i32}", ""),
        function("", "") + " spirv.ExecutionMode @f \"DenormFlushToZero\", 32",
        function("", "") + " spirv.ExecutionMode @f \"RoundingModeRTZ\", 32",
        "spirv.GlobalVariable @v {global_variable_offset_intel = 4 : i32} : !spirv.ptr<i32, Private>".into(),
    ] {
        assert_eq!(errors(TO_LLVM, &module(&contents)), ["2 pass/unsupported"], "{contents}");
    }
    let hinted = function(
        "{spvweld.restrict}",
        "%y = spirv.FAdd %x, %x {no_contraction, relaxed_precision} : f32",
    );
    opt(TO_LLVM, &module(&hinted)).success();
}

#[test]
#[ignore = "needs mlir-runner"]
fn a_callee_changes_only_its_copy_of_a_by_value_argument() {
    let contents = r#"
        spirv.func @overwrite(%copy: PAIR {spvweld.func_param_attr = "ByVal"}, %new: i8 {spvweld.func_param_attr = "Sext"}) -> i32 "None" {
          %one = spirv.Constant 1 : i32
          %second = spirv.AccessChain %copy[%one] : PAIR, i32 -> !spirv.ptr<i32, Function>
          %old = spirv.Load "Function" %second : i32
          %wide = spirv.SConvert %new : i8 to i32
          spirv.Store "Function" %second, %wide : i32
          spirv.ReturnValue %old : i32
        }"#;
    let body = r#"%one = spirv.Constant 1 : i32
        %five = spirv.Constant 5 : i32
        %new = spirv.Constant 99 : i8
        %pair = spirv.Variable : PAIR
        %second = spirv.AccessChain %pair[%one] : PAIR, i32 -> !spirv.ptr<i32, Function>
        spirv.Store "Function" %second, %five : i32
        %seen = spirv.FunctionCall @overwrite(%pair, %new) : (PAIR, i8) -> i32
        %kept = spirv.Load "Function" %second : i32
        %result = spirv.IMul %seen, %kept : i32"#;
    let contents = format!("{contents}\n{}", main_with(body));
    let contents = contents.replace("PAIR", "!spirv.ptr<!spirv.struct<(i32, i32)>, Function>");
    assert_eq!(result_of_kernel(TO_LLVM, &contents), "25");
}

#[test]
#[ignore = "needs mlir-runner"]
fn variables_are_as_aligned_as_they_ask() {
    let body = "%a = spirv.Variable {alignment = 4096 : i32} : !spirv.ptr<i32, Function>
        %b = spirv.Variable {alignment = 4096 : i32} : !spirv.ptr<i32, Function>
        %c = spirv.mlir.addressof @c : !spirv.ptr<i8, Workgroup>
        %d = spirv.mlir.addressof @d : !spirv.ptr<i8, Workgroup>
        %0 = spirv.ConvertPtrToU %a : !spirv.ptr<i32, Function> to i32
        %1 = spirv.ConvertPtrToU %b : !spirv.ptr<i32, Function> to i32
        %2 = spirv.ConvertPtrToU %c : !spirv.ptr<i8, Workgroup> to i32
        %3 = spirv.ConvertPtrToU %d : !spirv.ptr<i8, Workgroup> to i32
        %4 = spirv.BitwiseOr %0, %1 : i32\n%5 = spirv.BitwiseOr %2, %3 : i32\n%6 = spirv.BitwiseOr %4, %5 : i32
        %page = spirv.Constant 4096 : i32\n%result = spirv.UMod %6, %page : i32";
    let globals = ["c", "d"].map(|name| {
        format!(
            "spirv.GlobalVariable @{name} {{alignment = 4096 : i32}} : !spirv.ptr<i8, Workgroup>\n"
        )
    });
    assert_eq!(result_of_kernel(TO_LLVM, &(globals.concat() + &main_with(body))), "0");
}

#[test]
fn a_volatile_variable_is_accessed_as_one() {
    let is_volatile = |attributes: &str| {
        let body = format!(
            "%v = spirv.Variable {attributes} : !spirv.ptr<i32, Function>
             %result = spirv.Load \"Function\" %v : i32"
        );
        opt(TO_LLVM, &module(&main_with(&body))).success().text().contains("load volatile")
    };
    assert!(is_volatile("{volatile}") && !is_volatile(""));
}

#[test]
#[ignore = "needs mlir-runner"]
fn the_structs_of_a_kernel_are_laid_out_as_in_c() {
    for (item, offset) in
        [("(i8, i32)", "12"), ("(i8, i32), CPacked", "6"), ("(i8, vector<3xi16>)", "24")]
    {
        let member = if item.contains("vector") { "vector<3xi16>" } else { "i32" };
        let items = format!("!spirv.ptr<!spirv.array<2 x !spirv.struct<{item}>>, Function>");
        let body = format!(
            "%one = spirv.Constant 1 : i32\n%items = spirv.Variable : {items}
             %value = spirv.AccessChain %items[%one, %one] : {items}, i32, i32 -> !spirv.ptr<{member}, Function>
             %base = spirv.ConvertPtrToU %items : {items} to i32
             %at = spirv.ConvertPtrToU %value : !spirv.ptr<{member}, Function> to i32
             %result = spirv.ISub %at, %base : i32"
        );
        for flags in [TO_LLVM, "--convert-spirv-to-llvm=client-api=OpenCL"] {
            assert_eq!(result_of_kernel(flags, &main_with(&body)), offset, "{item}");
        }
    }
}

#[test]
#[ignore = "needs mlir-runner"]
fn symbols_are_linked_by_their_linkage_names() {
    let contents = format!(
        r#"spirv.func @outside(i32) -> i32 "None" attributes {{{abs}}}
        spirv.func @again(i32) -> i32 "None" attributes {{{abs}}}
        spirv.func @abs(%x: i32) -> i32 "None" {{ %y = spirv.IAdd %x, %x : i32 spirv.ReturnValue %y : i32 }}
        spirv.GlobalVariable @state {{{state}}} : !spirv.ptr<i32, CrossWorkgroup>
        spirv.func @start() -> i32 "None" attributes {{{main}}} {{
          %at = spirv.mlir.addressof @state : !spirv.ptr<i32, CrossWorkgroup>
          %zero = spirv.Load "CrossWorkgroup" %at : i32
          %five = spirv.Constant 5 : i32
          %0 = spirv.ISub %zero, %five : i32
          %1 = spirv.FunctionCall @abs(%0) : (i32) -> i32
          %2 = spirv.FunctionCall @outside(%1) : (i32) -> i32
          %3 = spirv.FunctionCall @again(%2) : (i32) -> i32
          spirv.ReturnValue %3 : i32
        }}"#,
        abs = linked("abs", "Import"),
        state = linked("shared_state", "Export"),
        main = linked("main", "LinkOnceODR"),
    );
    assert_eq!(result_on_cpu(&contents), "10");
}

/// A function `name` that gives 40, and a `@main` that adds to that what `op` makes of a zero.
fn with_namesake(name: &str, attributes: &str, op: &str, ty: &str) -> String {
    let body = format!(
        r#"%at = spirv.Variable : !spirv.ptr<{ty}, Function>
        %zero = spirv.Constant 0.0 : {ty}
        spirv.Store "Function" %at, %zero ["Volatile"] : {ty}
        %x = spirv.Load "Function" %at ["Volatile"] : {ty}
        %theirs = spirv.{op} %x : {ty}
        %ours = spirv.FunctionCall @{name}(%zero) : ({ty}) -> {ty}
        %sum = spirv.FAdd %theirs, %ours : {ty}
        %result = spirv.ConvertFToS %sum : {ty} to i32"#
    );
    format!(
        "spirv.func @{name}(%x: {ty}) -> {ty} \"None\" attributes {{{attributes}}} {{
           %c = spirv.Constant 40.0 : {ty}\nspirv.ReturnValue %c : {ty} }}\n{}",
        main_with(&body)
    )
}

#[test]
#[ignore = "needs mlir-runner"]
fn a_function_does_not_take_the_calls_of_its_namesake_in_the_c_library() {
    for (name, op, ty, expected) in [
        ("expf", "GL.Exp", "f32", "41"),
        ("cos", "CL.cos", "f64", "41"),
        ("erf", "CL.erf", "f32", "40"),
    ] {
        assert_eq!(result_on_cpu(&with_namesake(name, "", op, ty)), expected, "{name}");
    }
    assert_eq!(
        result_on_cpu(&with_namesake("expf", &linked("expf", "Export"), "GL.Cos", "f32")),
        "41"
    );
}

#[test]
fn an_export_that_would_take_such_calls_is_refused() {
    for name in ["expf", "memcpy", "__truncsfhf2"] {
        let contents = with_namesake("f", &linked(name, "Export"), "GL.Exp", "f32");
        assert_eq!(errors(TO_LLVM, &module(&contents)), ["2 pass/unsupported"], "{name}");
        let lowered = opt(TO_LLVM, &module(&with_namesake(name, "", "GL.Exp", "f32"))).success();
        assert!(!lowered.text().contains(&format!("@{name}")));
    }
}

#[test]
fn each_module_of_a_file_has_its_own_layout() {
    let variable = "spirv.GlobalVariable @v : !spirv.ptr<!spirv.struct<(i8, i32)>, Workgroup>";
    let text = [module(variable), kernel_module(variable), module(variable)].join("\n");
    let lowered = opt(TO_LLVM, &text).success().text();
    let globals = lowered.lines().filter(|line| line.contains("global"));
    assert_eq!(globals.map(|it| it.contains("packed")).collect::<Vec<_>>(), [true, false, true]);
}

#[test]
fn a_switch_keeps_its_cases() {
    let function = r#"spirv.func @f(%x: i32) "None" {
      spirv.Switch %x : i32, [default: ^other, 1: ^one, -2: ^other]
    ^one:
      spirv.Return
    ^other:
      spirv.Return
    }"#;
    let lowered = opt(TO_LLVM, &module(function)).success().text();
    assert!(lowered.contains("llvm.switch %x : i32, ^other [1: ^one, -2: ^other]"), "{lowered}");
}
