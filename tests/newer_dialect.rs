//! What MLIR adds to the dialect after release 22. Where later releases have an op, the files in
//! `tests/dialect` spell it as those print it.

use test_support::Peer;

use crate::scratch;

const SHADER: &str = include_str!("dialect/newer.mlir");
const KERNEL: &str = include_str!("dialect/newer-kernel.mlir");

fn run(command: &str, text: &str) -> test_support::Outcome {
    scratch().write("a.mlir", text).run(command)
}

fn assembly(text: &str) -> String {
    run("convert a.mlir -o - --emit spvasm", text).success().text()
}

/// A module of SPIR-V `version` with one entry point, and `rest` after it.
fn shader(version: &str, body: &str, rest: &str) -> String {
    format!(
        "spirv.module Logical GLSL450 requires #spirv.vce<{version}, [Shader], []> {{
         spirv.SpecConstant @size spec_id(0) = 8 : i32
         spirv.GlobalVariable @shared : !spirv.ptr<!spirv.array<2 x i32>, Workgroup>
         spirv.func @main() \"None\" {{
         %all = spirv.mlir.addressof @shared : !spirv.ptr<!spirv.array<2 x i32>, Workgroup>
         %one = spirv.Constant 1 : i32
         {body}
         spirv.Return
         }}
         spirv.EntryPoint \"GLCompute\" @main, @shared
         {rest}
         }}"
    )
}

const LOCAL_SIZE: &str = "spirv.ExecutionMode @main \"LocalSize\", 1, 1, 1";

#[test]
fn it_is_printed_and_formatted_as_it_was_written() {
    for text in [SHADER, KERNEL] {
        assert_eq!(run("opt a.mlir", text).success().text(), text);
        let scratch = scratch();
        scratch
            .write("a.mlir", text.replace("\n    ", "\n").replace(", %", " ,%"))
            .run("fmt a.mlir")
            .success();
        assert_eq!(scratch.read_text("a.mlir"), text);
    }
}

#[test]
fn each_op_is_its_instruction() {
    let found = assembly(SHADER) + &assembly(KERNEL);
    for wanted in [
        " NMax ",
        " OpAll ",
        "OpExpectKHR",
        "OpAtomicStore",
        " Lod ",
        "OpTerminateInvocation",
        " vstoren ",
    ] {
        assert!(found.contains(wanted), "no `{wanted}` in:\n{found}");
    }
    assert_eq!(found.matches("OpTypeSampler").count(), 1, "{found}");
    let short = "spirv.KHR.Expect %n, %n : i32";
    for other in [
        "spirv.ExpectKHR %n, %n : (i32, i32) -> i32",
        "\"spirv.KHR.Expect\"(%n, %n) : (i32, i32) -> i32",
    ] {
        assert_eq!(assembly(&SHADER.replace(short, other)), assembly(SHADER));
    }
    let chain = "%p = spirv.InBoundsAccessChain %all[%one] : !spirv.ptr<!spirv.array<2 x i32>, Workgroup>, i32 -> !spirv.ptr<i32, Workgroup>";
    let found = assembly(&shader(
        "v1.4",
        chain,
        "spirv.ExecutionModeId @main \"LocalSizeId\" @size, @size, @size",
    ));
    assert!(
        found.contains("OpInBoundsAccessChain") && found.contains("LocalSizeId %size %size %size"),
        "{found}"
    );
}

#[test]
#[ignore = "needs spirv-val"]
fn its_binaries_are_valid() {
    for text in [SHADER, KERNEL] {
        let binary = run("convert a.mlir -o - --emit spv", text).success().stdout;
        Peer::validate("--target-env spv1.6", &binary).success();
    }
}

#[test]
fn the_rules_of_an_instruction_hold_for_its_op() {
    let cases = [
        ("%0 = spirv.GL.NMax %one, %one : i32", "target/"),
        ("%0 = spirv.CL.clz %one, %one : i32", "verify/structure"),
        (
            "%0 = spirv.AtomicLoad %all : !spirv.ptr<!spirv.array<2 x i32>, Workgroup>",
            "verify/attribute",
        ),
        ("%0 = spirv.GL.NMux %one, %one : i32", "syntax/unknown-name"),
        ("%0 = spirv.Constant [1 : i32] : !spirv.struct<(i32, i32)>", "verify/type"),
        ("%0 = spirv.Constant [1 : i32] : !spirv.struct<(f32)>", "verify/type"),
    ];
    for (op, code) in cases {
        let found = run("check a.mlir --format json", &shader("v1.4", op, LOCAL_SIZE)).findings();
        assert!(
            found.iter().any(|it| it.code.starts_with(code) && it.line == Some(7)),
            "{op}: {found:?}"
        );
    }
}

#[test]
fn a_binary_is_still_decoded_to_what_mlir_22_reads_or_to_the_extension() {
    let scratch = scratch();
    scratch.write("a.mlir", SHADER).run("convert a.mlir -o a.spv").success();
    let text = scratch.run("convert a.spv -o -").success().text();
    for newer in ["spirv.GL.NMax", "spirv.Select", "!spirv.sampler", "<Diagonal>"] {
        assert!(!text.contains(newer), "{text}");
    }
}

/// IREE writes such modules.
#[test]
fn a_link_drops_a_promise_that_the_version_lacks() {
    let text = shader("v1.0", "%0 = spirv.IAdd %one, %one {no_signed_wrap} : i32", LOCAL_SIZE);
    let scratch = scratch();
    scratch.write("a.mlir", text).run("convert a.mlir -o a.spv --allow target").success();
    for input in ["a.mlir", "a.spv"] {
        for output in ["b.mlir", "b.spvasm"] {
            let found = scratch
                .run(&format!("link {input} -o {output} --format json"))
                .success()
                .findings();
            assert!(
                found.iter().any(|it| it.code == "link/mended" && it.message.contains("wrap")),
                "{found:?}"
            );
            assert!(!scratch.read_text(output).to_lowercase().contains("wrap"));
            scratch.run(&format!("check {output}")).success();
        }
    }
}
