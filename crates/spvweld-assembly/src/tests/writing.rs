use expect_test::expect;
use spvweld_binary::Definitions;

use super::{FLOAT_TYPES, SHADER, float_constants, module};
use crate::{Disassembler, assemble, disassemble, format};

#[track_caller]
fn round_trip(text: &str) -> String {
    let words = module(text);
    let written = disassemble(&words).unwrap();
    assert_eq!(module(&written), words);
    assert_eq!(format(&written), written);
    written
}

#[test]
fn an_excerpt_has_the_names_of_the_whole_text_whatever_was_quoted_before() {
    let words = module(SHADER);
    let (definitions, whole) = (Definitions::of(&words), disassemble(&words).unwrap());
    assert!(whole.contains("%float_0_5"), "{whole}");
    for instruction in spvweld_binary::instructions(&words) {
        let excerpt = Disassembler::new(&words, &definitions).excerpt(instruction.offset);
        let line = excerpt.unwrap().text + "\n";
        assert!(whole.contains(&line), "{line}");
    }
}

#[test]
fn text_is_indented_and_has_readable_names() {
    expect![[r#"
        ; SPIR-V
        ; Version: 1.3
        ; Generator: 0; 0
        ; Bound: 15
        ; Schema: 0
                       OpCapability Shader
                  %1 = OpExtInstImport "GLSL.std.450"
                       OpMemoryModel Logical GLSL450
                       OpEntryPoint GLCompute %main "main"
                       OpExecutionMode %main LocalSize 8 1 1
                       OpSourceExtension "two
        lines; \"quoted\""
                       OpName %main "main"
               %void = OpTypeVoid
                  %4 = OpTypeFunction %void
              %float = OpTypeFloat 32
               %long = OpTypeInt 64 1
        %_ptr_Function_float = OpTypePointer Function %float
          %float_0_5 = OpConstant %float 0.5
            %long_n2 = OpConstant %long -2
               %main = OpFunction %void None %4
                 %10 = OpLabel
                 %11 = OpVariable %_ptr_Function_float Function
                 %12 = OpLoad %float %11 Volatile|Aligned 4
                 %13 = OpExtInst %float %1 Sqrt %12
                       OpStore %11 %13
                       OpSelectionMerge %14 None
                       OpSwitch %long_n2 %14 -5000000000 %14
                 %14 = OpLabel
                       OpReturn
                       OpFunctionEnd
    "#]]
    .assert_eq(&round_trip(SHADER));
}

#[test]
fn floats_are_exact() {
    for (operands, width) in FLOAT_TYPES {
        round_trip(&float_constants(operands, width));
    }
}

#[test]
fn what_has_no_spelling_is_written_as_immediates() {
    assert!(round_trip("OpCapability !7000").ends_with("OpCapability !7000\n"));
    assert!(round_trip("OpSourceExtension !255").ends_with("OpSourceExtension !255\n"));
    assert!(
        round_trip("%t = OpTypeInt 16 0 %c = OpConstant %t !65536")
            .ends_with("%ushort !0x00010000\n")
    );
}

#[test]
fn names_are_unique_even_if_they_are_numbers() {
    let text = round_trip("OpName %a \"3\" OpName %b \"3\" %a = OpLabel %b = OpLabel %c = OpLabel");
    assert!(["%3 =", "%3_0 =", "%3_1 ="].iter().all(|name| text.contains(name)), "{text}");
}

#[test]
fn a_malformed_binary_is_quoted_as_far_as_it_can_be_read() {
    let text = "%t = OpTypeInt 32 0 %p = OpTypePointer !999 %t OpUnknown(9999, 2) 5 !0x00090005 %t";
    let words = module(text);
    assert_eq!(disassemble(&words).unwrap_err().place, 9);
    let definitions = Definitions::of(&words);
    let disassembler = Disassembler::new(&words, &definitions);
    let quoted = |offset| {
        let excerpt = disassembler.excerpt(offset)?;
        Some(format!("{} <{}>", excerpt.text, &excerpt.text[excerpt.marked.clone()]))
    };
    assert_eq!(quoted(4), None);
    assert_eq!(quoted(7).unwrap(), "%uint = OpTypeInt 32 0 <32>");
    assert_eq!(quoted(11).unwrap(), "%_ptr__uint = OpTypePointer !999 !1 <!999>");
    assert_eq!(quoted(14).unwrap(), "OpUnknown(9999, 2) !5 <!5>");
    assert_eq!(quoted(15).unwrap(), "OpName %uint <OpName %uint>");
    assert_eq!(quoted(17), None);
    assert_eq!(disassembler.definition(1).unwrap().marked, 0..5);
    assert_eq!(disassembler.with_names("%1 and %9"), "%uint and %9");
}

#[test]
fn damaged_words_are_refused_or_read_back() {
    let mut random = fastrand::Rng::with_seed(1);
    let original = module(SHADER);
    for _ in 0..2000 {
        let mut words = original.clone();
        let offset = random.usize(5..words.len());
        words[offset] ^= 1 << random.u32(..32);
        assert!(
            Disassembler::new(&words, &Definitions::of(&words)).excerpt(offset as u32).is_some()
        );
        if let Ok(text) = disassemble(&words) {
            let errors = assemble(&text, None).errors;
            let is_about_names =
                |code: &str| code.ends_with("-id") || code == "syntax/unknown-name";
            assert!(errors.iter().all(|it| is_about_names(it.code.name())), "{errors:?} in {text}");
        }
    }
}
