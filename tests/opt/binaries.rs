//! `opt` hands IR from the decoder to the passes to the encoder, with no text in between.

use test_support::Workload;

const WIDE: &str = r#"spirv.module Logical GLSL450 requires #spirv.vce<v1.0, [Shader, Linkage], []> {
  spirv.func @wide(%a: f64) -> f64 "None" {
    %b = spirv.FAdd %a, %a : f64
    spirv.ReturnValue %b : f64
  }
}"#;

#[test]
fn the_binary_is_that_of_the_printed_result_on_any_number_of_threads() {
    let scratch = crate::scratch();
    let text = Workload { modules: 1, functions: 60, ..Workload::STANDARD }.text(0);
    scratch.write("a.mlir", &text).run("convert a.mlir -o a.spv").success();
    let passes = "--inline --canonicalize --spirv-update-vce";
    for input in ["a.mlir", "a.spv"] {
        scratch.run(&format!("opt {input} {passes} -o printed.mlir")).success();
        let expected = scratch.run("convert printed.mlir -o -").success().stdout;
        for jobs in [1, 3] {
            let direct = scratch.run(&format!("opt {input} {passes} --jobs {jobs} --emit spv"));
            assert!(direct.success().stdout == expected, "{input} on {jobs} threads");
        }
    }
}

#[test]
fn the_modules_of_one_text_are_linked_after_the_passes() {
    let scratch = crate::scratch();
    let workload = Workload::small(1);
    let text: String = (0..workload.modules).map(|module| workload.text(module)).collect();
    scratch.write("a.mlir", &text).run("opt a.mlir --inline -o printed.mlir").success();
    let expected = scratch.run("convert printed.mlir -o -").success().stdout;
    assert!(scratch.run("opt a.mlir --inline --emit spv").success().stdout == expected);
}

#[test]
fn every_function_of_a_large_text_is_verified_on_any_number_of_threads() {
    let scratch = crate::scratch();
    let filler = "spirv.Undef : i32\n".repeat(4200);
    for (wrong, code) in [
        ("spirv.Undef : i32", "verify/structure"),
        ("spirv.FunctionCall @none() : () -> ()\nspirv.Return", "verify/undefined"),
    ] {
        for faulty in 0..3 {
            let function = |index| {
                let end = if index == faulty { wrong } else { "spirv.Return" };
                format!("spirv.func @f{index}() \"None\" {{\n{filler}{end}\n}}\n")
            };
            scratch.write("a.mlir", super::module(&String::from_iter((0..3).map(function))));
            scratch.run("opt a.mlir --jobs 3").exits(1).says(code);
        }
    }
}

#[test]
fn a_fault_of_the_result_is_reported_in_the_input() {
    let scratch = crate::scratch();
    // The printed text would have no blank lines.
    scratch.write("a.mlir", format!("\n\n{WIDE}"));
    scratch.run("convert a.mlir -o a.spv --allow target").success();
    let first_finding = |input: &str| {
        let outcome = scratch.run(&format!("opt {input} --canonicalize -o b.spv --format json"));
        let finding = outcome.exits(1).findings().remove(0);
        assert_eq!((&*finding.path, &*finding.code), (input, "target/missing-capability"));
        finding
    };
    assert_eq!(first_finding("a.mlir").line, Some(4));
    assert_eq!(first_finding("a.spv").function.as_deref(), Some("wide"));
    assert!(!scratch.path("b.spv").exists());
}

#[test]
fn a_fault_of_a_declaration_is_where_check_finds_it() {
    let text = "OpCapability Int64
        OpCapability Linkage
        OpExtension \"SPV_KHR_8bit_storage\"
        OpMemoryModel Logical GLSL450";
    let scratch = crate::scratch();
    scratch.write("a.spvasm", text).write("a.spv", crate::assemble(text));
    for input in ["a.spv", "a.spvasm"] {
        let places = |command: &str| {
            let found =
                scratch.run(&format!("{command} {input} --format json")).exits(1).findings();
            let mut places =
                Vec::from_iter(found.into_iter().map(|it| (it.word, it.line, it.code)));
            places.sort();
            places
        };
        let expected = places("check");
        assert!(expected.len() >= 3, "{expected:?}");
        assert_eq!(places("opt --inline -o b.spv"), expected);
    }
}

#[test]
fn passes_that_leave_no_module_give_no_binary() {
    let scratch = crate::scratch();
    scratch.write("a.mlir", WIDE).run("convert a.mlir -o a.spv --allow target").success();
    for input in ["a.mlir", "a.spv"] {
        let command = format!("opt {input} --convert-spirv-to-llvm -o b.spv");
        scratch.run(&command).exits(1).says("the passes left no `spirv.module`");
        assert!(!scratch.path("b.spv").exists());
        scratch.run(&command.replace("-o b.spv", "--emit mlir")).success();
    }
}
