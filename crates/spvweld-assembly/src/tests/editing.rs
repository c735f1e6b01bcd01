use super::{SHADER, damaged};
use crate::{Expected, assemble, cursor_at, format, occurrences};

#[test]
fn formatting_lines_up_opcodes_and_keeps_the_rest() {
    let text = "  ; note \r\n%a   =\tOpTypeStruct  %a   ; why\r\n%a\r\n\r\n OpNpo   1 \r\nOpUnknown(0,  1)";
    let formatted = "  ; note\r\n          %a = OpTypeStruct %a   ; why\r\n                 %a\r\n\r\n OpNpo   1 \r\n               OpUnknown(0, 1)\r\n";
    assert_eq!(format(text), formatted);
    assert_eq!(format(SHADER), SHADER);
}

#[test]
fn the_cursor_knows_what_belongs_there() {
    let cases = [
        ("$", "Opcode"),
        ("OpNop\nOpLo$", "Opcode"),
        ("OpStore %a %b\n$", "Opcode"),
        ("%a = $\nOpNop", "Opcode"),
        ("%a$ = OpLabel", "ResultId"),
        ("%a = OpLoad $\nOpNop", "IdResultType"),
        ("%a = OpLoad %t\n  $", "IdRef"),
        ("%a = OpLoad %t %$", "IdRef"),
        ("%a = OpLoad %t %p $\nOpNop", "MemoryAccess"),
        ("%a = OpLoad %t %p Volatile|$", "MemoryAccess"),
        ("%a = OpLoad %t %p Aligned $", "LiteralInteger"),
        ("OpDecorate %a BuiltIn Pos$ition", "BuiltIn"),
        ("OpReturn $", "Nothing"),
        ("OpCapability ; $", "Nothing"),
    ];
    for (text, expected) in cases {
        let found = match cursor_at(&text.replace('$', ""), text.find('$').unwrap() as u32).expected
        {
            Expected::Operand(operand) => operand.kind.name().to_owned(),
            other => format!("{other:?}"),
        };
        assert_eq!(found, expected, "at {text:?}");
    }
    let cursor = cursor_at(SHADER, SHADER.find("Sqrt").unwrap() as u32);
    assert_eq!(
        &SHADER[cursor.instruction.unwrap().range()],
        "%root = OpExtInst %float %glsl Sqrt %loaded"
    );
    assert_eq!((cursor.row.unwrap().name, cursor.nested_row.unwrap().name), ("ExtInst", "Sqrt"));
    assert!(cursor.completions().contains(&"InverseSqrt".to_owned()));
}

#[test]
fn occurrences_skip_strings_and_comments() {
    let found = occurrences("OpName %a \"%a\" ; %a\n%a = OpUndef %ab", "%a");
    let found: Vec<_> = found.iter().map(|it| (it.span.start, it.is_definition)).collect();
    assert_eq!(found, [(7, false), (20, true)]);
}

#[test]
fn damaged_text_is_formatted_without_a_change_of_meaning() {
    let mut random = fastrand::Rng::with_seed(2);
    for _ in 0..2000 {
        let text = damaged(SHADER, random.usize(1..5), &mut random);
        cursor_at(&text, random.u32(..=text.len() as u32));
        let formatted = format(&text);
        assert_eq!(format(&formatted), formatted, "from {text:?}");
        let (before, after) = (assemble(&text, None), assemble(&formatted, None));
        assert_eq!(
            (before.words, before.errors.len()),
            (after.words, after.errors.len()),
            "{text:?}"
        );
        assert!(before.errors.iter().all(|error| text.get(error.place.range()).is_some()));
    }
}
