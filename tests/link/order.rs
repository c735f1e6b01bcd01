//! The rules on the order of declarations, which the encoder and the linker share.

use spvweld_binary::{Object, order_declarations, read_words, words_as_bytes};
use test_support::Peer;

use super::assembly::{assemble, disassemble};

/// The declarations of a module after they are ordered.
fn ordered(text: &str) -> Vec<String> {
    let mut words = read_words(&assemble(&format!("; target-env: spv1.6\n{text}"))).unwrap();
    order_declarations(&mut words);
    assert!(Object::from_words(words.clone()).is_ok());
    let listing = disassemble(&words_as_bytes(&words));
    listing.lines().skip_while(|it| !it.starts_with("OpType")).map(String::from).collect()
}

#[test]
fn the_operands_of_a_decoration_precede_its_target() {
    let declarations = ordered(
        "#opencl
        OpDecorateId %v AlignmentId %sixteen
        %u32 = OpTypeInt 32 0
        %p = OpTypePointer CrossWorkgroup %u32
        %v = OpVariable %p CrossWorkgroup
        %eight = OpConstant %u32 8
        %sixteen = OpConstant %u32 16",
    );
    let rest = ["OpConstant % #16 16", "OpVariable % % CrossWorkgroup", "OpConstant % #8 8"];
    assert_eq!(declarations[2..], rest);
}

#[test]
fn only_an_instruction_that_refers_ahead_says_so() {
    let declarations = ordered(
        "%set = OpExtInstImport \"NonSemantic.Example\"
        #shader
        %void = OpTypeVoid
        %a = OpExtInstWithForwardRefsKHR %void %set 1 %b
        %b = OpExtInstWithForwardRefsKHR %void %set 2 %a",
    );
    assert_eq!(declarations[1..], ["OpExtInstWithForwardRefsKHR % % % 1 %", "OpExtInst % % % 2 %"]);
}

#[test]
#[ignore = "needs glslang and spirv-val"]
fn a_matrix_of_workgroup_scope_survives_a_round_trip() {
    let scratch = crate::scratch();
    scratch.write("matrix.comp", include_str!("shaders/matrix.comp"));
    scratch.run_peer(Peer::GLSLANG, "-V --target-env vulkan1.3 matrix.comp -o in.spv").success();
    scratch.run("convert in.spv -o text.mlir").success();
    scratch.run("convert text.mlir -o out.spv").success();
    Peer::validate("--target-env vulkan1.3", &scratch.read("out.spv")).success();
}
