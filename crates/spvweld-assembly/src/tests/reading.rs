use expect_test::expect;
use spvweld_spec::Version;

use super::{SHADER, body, module};
use crate::{TokenKind, assemble, is_assembly, tokens};

#[test]
fn ids_are_numbered_in_the_order_of_their_words() {
    let words = module("%7 = OpUndef %07\n%07 = OpTypeBool");
    assert_eq!(words[3..], [3, 0, 0x3_0001, 1, 2, 0x2_0014, 1]);
}

#[test]
fn literals_take_the_width_and_encoding_of_their_type() {
    let cases: &[(&str, &str, &[u32])] = &[
        ("Int 16 1", "0xffff", &[u32::MAX]),
        ("Int 16 0", "0xffff", &[0xffff]),
        ("Int 32 0", "010", &[8]),
        ("Int 48 1", "-32", &[0xffff_ffe0, u32::MAX]),
        ("Int 64 1", "-9223372036854775808", &[0, 0x8000_0000]),
        ("Int 128 0", "!1 !2 3 4", &[1, 2, 3, 4]),
        ("Float 32", "-0x1.0002p+128", &[0xff80_0100]),
        ("Float 32", "0x1.ffffffp0", &[0x3fff_ffff]),
        ("Float 32", "1e-40", &[0x1_16c2]),
        ("Float 64", "0.1", &[0x9999_999a, 0x3fb9_9999]),
        ("Float 16", "0.3", &[0x34cc]),
        ("Float 16", "0x1p17", &[0x7c00]),
        ("Float 16 BFloat16KHR", "0.1", &[0x3dcc]),
        ("Float 8 Float8E4M3EXT", "448", &[0x7e]),
        ("Float 8 MXInt8EXT", "-1", &[0xc0]),
    ];
    for (declaration, literal, expected) in cases {
        let words = body(&format!("%t = OpType{declaration} %c = OpConstant %t {literal}"));
        assert_eq!(words[(words[0] >> 16) as usize + 3..], **expected, "{literal}");
    }
    let too_large = [
        ("Int 8 1", "128"),
        ("Int 8 0", "-0"),
        ("Float 32", "1e39"),
        ("Float 16", "65536"),
        ("Float 8 Float8E4M3EXT", "449"),
        ("Float 4 Float4E2M1EXT", "0x1p3"),
    ];
    for (declaration, literal) in too_large {
        let text = format!("%t = OpType{declaration} %c = OpConstant %t {literal}");
        assert!(assemble(&text, None).errors[0].message.contains("does not fit"), "{literal}");
    }
}

#[test]
fn raw_words_stand_for_any_token() {
    let expected = body("%t = OpTypeInt 32 1 %u = OpUndef %t");
    for text in ["!0x00040015 %t 32 1 %u = OpUndef %t", "OpUnknown(21, 4) %t 32 !1 %u = OpUndef !1"]
    {
        assert_eq!(body(text), expected);
    }
    assert_eq!(body("OpCapability !70000"), [0x2_0011, 70000]);
}

#[test]
fn the_version_comes_from_a_comment_then_the_caller() {
    let version = |text, default| Version::from_word(assemble(text, default).words[1]).unwrap();
    let default = Some(Version::V1_1);
    assert_eq!(version("; target-env: vulkan1.2\n; Version: 1.4\nOpNop", default), Version::V1_4);
    assert_eq!(version("; target-env: vulkan1.2\nOpNop", default), Version::V1_5);
    assert_eq!(version("OpNop\n; Version: 1.4", default), Version::V1_1);
    assert_eq!(version("; Version: 1.10\nOpNop", None), Version::LATEST);
}

#[test]
fn line_ends_tabs_and_a_byte_order_mark_change_nothing() {
    let text = format!("\u{feff}{}", SHADER.replace('\n', "\r\n").replace("  ", "\t"));
    assert!(is_assembly(&text));
    assert_eq!(module(&text), module(SHADER));
    assert_eq!(body("\nOpSourceExtension \"\r\n\"")[1], 0x0a0d);
}

#[test]
fn assembly_is_told_from_mlir() {
    for text in [SHADER, "%1 = OpTypeVoid", "\nopCapability Shader\nOpNop", "!0x10000"] {
        assert!(is_assembly(text), "{text}");
    }
    for text in [
        "",
        "// OpNop\nmodule {\nOpNop",
        "%0 = spirv.Undef : i32",
        "!0 = i32",
        "!t = i32",
        " \u{feff}!1",
    ] {
        assert!(!is_assembly(text), "{text}");
    }
}

#[test]
fn words_and_ids_lead_back_to_the_text() {
    let text = "%t = OpTypeInt 64 0 ; c\n%c = OpConstant %t 7\nOpName %c \"a name\"";
    let assembly = assemble(text, None);
    let placed: Vec<_> =
        (9..18).map(|word| &text[assembly.span_of_word(text, word).range()]).collect();
    let name = "\"a name\"";
    assert_eq!(
        placed,
        ["%c = OpConstant %t 7", "%t", "%c", "7", "7", "OpName %c \"a name\"", "%c", name, name]
    );
    assert_eq!(
        assembly.with_names(text, "`%2` is a %1, not %3 or %1x"),
        "`%c` is a %t, not %3 or %1x"
    );
    assert_eq!(assembly.id_named(text, "%c"), Some(2));
}

#[test]
fn each_mistake_gives_one_error() {
    let mistakes = [
        ("OpLoad", "OpLaod"),
        ("OpStore", "Store"),
        ("OpStore", "opStore"),
        ("OpStore %variable %root", "OpStore %variable"),
        ("OpStore %variable %root", "OpStore %variable, %root"),
        ("OpStore", "%none = OpStore"),
        ("%root =", "%root"),
        ("%root =", "%root="),
        ("%root =", "root ="),
        ("%merge =", "%merge"),
        ("%half =", "%long_ = OpTypeBool %half = OpTypeBool %half ="),
        ("%loaded =", "%loadde ="),
        ("|Aligned", "|Alinged"),
        ("Sqrt", "sqrt"),
        ("%glsl Sqrt", "%gsl Sqrt"),
        ("%glsl Sqrt", "%void Sqrt"),
        ("std.450", "std.45"),
        ("%main \"main\"", "%main \"main"),
        ("OpTypeFloat 32", "OpTypeFloat"),
        ("OpTypeInt 64 1", "OpTypeInt 64 1 1"),
        ("%float 0.5", "%flaot 0.5"),
        ("%float 0.5", "%float nan"),
        ("Shader", "Future"),
        ("Shader", "1"),
    ];
    let mut report = String::new();
    for (right, wrong) in mistakes {
        let text = SHADER.replacen(right, wrong, 1);
        let errors = assemble(&text, None).errors;
        let [error] = &errors[..] else { panic!("{wrong} gives {errors:#?}") };
        let message = error.message.replace(spvweld_spec::grammar::DATE, "DATE");
        let help = error.help.as_ref().map(|help| format!(" ({help})")).unwrap_or_default();
        report += &format!("{}: {message}{help}\n", &text[error.place.range()]);
    }
    expect![[r#"
        OpLaod: the opcode `OpLaod` is unknown, or newer than spvweld's SPIR-V grammar of DATE (did you mean `OpLoad`?)
        Store: expected an opcode, found `Store` (did you mean `OpStore`?)
        opStore: expected an opcode, found `opStore` (did you mean `OpStore`?)
        %variable: expected an id after `%variable`
        ,: expected an id, found `,` (operands are separated by spaces alone)
        %none: `OpStore` has no result
        %root: expected `=` after the result id, with a space on each side
        %root=: expected `=` after the result id, with a space on each side
        root: expected an id before `=`, found `root`
        %merge: expected `=` after the result id, with a space on each side
        %half: `%half` is defined twice
        %loaded: `%loaded` is not defined (did you mean `%loadde`?)
        Alinged: the MemoryAccess `Alinged` is unknown, or newer than spvweld's SPIR-V grammar of DATE (did you mean `Aligned`?)
        sqrt: the instruction `sqrt` of `GLSL.std.450` is unknown, or newer than spvweld's SPIR-V grammar of DATE (did you mean `Sqrt`?)
        %gsl: `%gsl` is not defined (did you mean `%glsl`?)
        %void: `%void` is not an `OpExtInstImport` that comes before this instruction
        GLSL.std.45: the extended instruction set `GLSL.std.45` is unknown, or newer than spvweld's SPIR-V grammar of DATE (did you mean `GLSL.std.450`?)
        "main: this string has no closing quote
        OpTypeFloat: expected a 32-bit unsigned integer after `OpTypeFloat`
        1: expected the end of the instruction, found `1`
        %flaot: `%flaot` is not defined (did you mean `%float`?)
        nan: `nan` is not a 32-bit float (write it as `1.5` or `0x1.8p+0`; with 32 bits, infinity is `0x1p+128` and NaN is `0x1.8p+128`)
        Future: the Capability `Future` is unknown, or newer than spvweld's SPIR-V grammar of DATE (write a newer capability as `!` and its number)
        1: an enumerant of `Capability` is written by name, or as a `!` immediate (did you mean `Shader`?)
    "#]].assert_eq(&report);
}

#[test]
fn any_wrong_id_gives_one_error_at_that_id() {
    for id in tokens(SHADER).filter(|token| token.kind == TokenKind::Id) {
        let mut text = SHADER.to_owned();
        text.replace_range(id.span.range(), "%wrong");
        let places: Vec<_> = assemble(&text, None).errors.iter().map(|it| it.place.start).collect();
        assert_eq!(places, [id.span.start]);
    }
}

#[test]
fn all_mistakes_are_reported_in_order() {
    let text = SHADER
        .replace("Logical", "Logic")
        .replace("OpLabel", "OpLable")
        .replace("Sqrt %loaded", "Sqrt %x");
    let errors = assemble(&text, None).errors;
    let places: Vec<_> = errors.iter().map(|error| &text[error.place.range()]).collect();
    assert_eq!(places, ["Logic", "OpLable", "%x", "OpLable"]);
}

#[test]
fn an_instruction_has_at_most_65535_words() {
    let text = |words: usize| format!("%t = OpTypeStruct{}", " %t".repeat(words - 2));
    assert_eq!(body(&text(65_535)).len(), 65_535);
    assert_eq!(assemble(&text(65_536), None).errors[0].code.name(), "syntax/limit");
}
