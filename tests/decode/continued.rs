//! The continued instructions of `SPV_INTEL_long_composites`, which spirv-val cannot read.

use std::path::Path;

use spvweld_spec::spirv::Op;
use test_support::{RoundTrip, instructions_of};

use super::converted;
use crate::{SPVWELD, scratch};

const COUNT: usize = 70_000;
const REQUIRES: &str =
    "[Kernel, Addresses, Linkage, LongConstantCompositeINTEL], [SPV_INTEL_long_composites]";

fn list(item: impl Fn(usize) -> String) -> String {
    (0..COUNT).map(item).collect::<Vec<_>>().join(", ")
}

fn module(requires: &str, items: &str) -> String {
    format!("spirv.module Physical64 OpenCL requires #spirv.vce<v1.3, {requires}> {{\n{items}\n}}")
}

fn returning(ty: &str, op: &str) -> String {
    format!(
        "spirv.func @f(%a: i32, %b: i32) -> {ty} \"None\" {{\n%0 = {op}\nspirv.ReturnValue %0 : {ty}\n}}"
    )
}

#[test]
fn each_long_list_is_split_and_joined_again() {
    let array = format!("!spirv.array<{COUNT} x i32>");
    // Only the last of each list differs, so that it shows whether the end is kept.
    let ending =
        |usual: &str, last: &str| list(|n| if n + 1 < COUNT { usual } else { last }.into());
    let structure = format!("!spirv.struct<({})>", ending("i32", "f32 [RelaxedPrecision]"));
    let constant =
        format!("spirv.Constant dense<[{}]> : tensor<{COUNT}xi32> : {array}", ending("1", "2"));
    let construct = format!(
        "spirv.CompositeConstruct {} : ({}) -> {array}",
        ending("%a", "%b"),
        ending("i32", "i32")
    );
    let specialized = format!(
        "spirv.SpecConstant @a = 1 : i32\nspirv.SpecConstant @b = 2 : i32\nspirv.SpecConstantComposite @c ({}) : {array}",
        ending("@a", "@b")
    );
    let variable = format!("spirv.GlobalVariable @g : !spirv.ptr<{structure}, CrossWorkgroup>");
    for (items, continuation, leading_words, end) in [
        (variable, Op::TypeStructContinuedINTEL, 2, "i32, f32 [RelaxedPrecision])"),
        (returning(&array, &constant), Op::ConstantCompositeContinuedINTEL, 3, "1, 2]"),
        (specialized, Op::SpecConstantCompositeContinuedINTEL, 3, "@a, @b)"),
        (returning(&array, &construct), Op::CompositeConstructContinuedINTEL, 3, "%0, %1 :"),
    ] {
        let folder = converted(&module(&REQUIRES.replace("Kernel", "Kernel, Shader"), &items));
        folder.run("link a.spv --create-library -o linked.spv").success();
        let binary = folder.read("a.spv");
        let lengths: Vec<_> =
            instructions_of(&binary, continuation as u32).iter().map(Vec::len).collect();
        assert_eq!(lengths, [1 + COUNT - (65_535 - leading_words)], "{continuation:?}");
        assert!(RoundTrip::of(Path::new(SPVWELD), &binary).unwrap().text.contains(end), "{end}");
    }
}

#[test]
fn a_long_constant_needs_the_capability_unless_it_is_zero() {
    let array = format!("!spirv.array<{COUNT} x i32>");
    let check = |value: u32| {
        let constant = format!("spirv.Constant dense<{value}> : tensor<{COUNT}xi32> : {array}");
        let text = module("[Kernel, Addresses, Linkage], []", &returning(&array, &constant));
        scratch().write("a.mlir", text).run("check a.mlir")
    };
    check(0).success();
    check(5).exits(1).says("needs the capability `LongCompositesINTEL`");
    check(5).exits(1).says("declare `LongConstantCompositeINTEL`");
}

#[test]
#[ignore = "needs SPIRV-Tools"]
fn short_continuations_are_joined_for_good() {
    let source = r#"
        OpCapability Kernel
        OpCapability Addresses
        OpCapability Linkage
        OpCapability LongCompositesINTEL
        OpExtension "SPV_INTEL_long_composites"
        OpMemoryModel Physical64 OpenCL
        %int = OpTypeInt 32 0
        %float = OpTypeFloat 32
        %one = OpConstant %int 1
        %three = OpConstant %int 3
        %half = OpConstant %float 0.5
        %A = OpTypeArray %int %three
        %table = OpConstantComposite %A %one
        OpConstantCompositeContinuedINTEL %one
        OpConstantCompositeContinuedINTEL %three
        %S = OpTypeStruct %int
        OpTypeStructContinuedINTEL %A %float
        %signature = OpTypeFunction %S %int
        %f = OpFunction %S None %signature
        %n = OpFunctionParameter %int
        %entry = OpLabel
        %s = OpCompositeConstruct %S %n
        OpCompositeConstructContinuedINTEL %table %half
        OpReturnValue %s
        OpFunctionEnd"#;
    let binary = crate::assemble(&format!("; Version: 1.3\n{source}"));
    let trip = RoundTrip::validated(Path::new(SPVWELD), &binary, "--target-env spv1.3").unwrap();
    for part in ["(i32, !spirv.array<3 x i32>, f32)", "dense<[1, 1, 3]>", "%0, %cst, %c0.5 :"] {
        assert!(trip.text.contains(part), "{part}: {}", trip.text);
    }
}
