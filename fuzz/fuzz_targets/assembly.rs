//! Any text is assembled, formatted and queried without a panic, and any words are quoted.
//! Formatting keeps the words, and what is disassembled reads back.
#![no_main]

use spvweld_assembly::{Disassembler, assemble, cursor_at, disassemble, format, is_assembly};
use spvweld_db::{Contents, Database};

libfuzzer_sys::fuzz_target!(|text: &str| {
    is_assembly(text);
    cursor_at(text, text.len() as u32 / 2);
    let assembly = assemble(text, None);
    for error in &assembly.errors {
        assert!(text.get(error.place.range()).is_some(), "{error:?} is outside the text");
    }
    // This runs the rules too, and places what they find.
    spvweld_fuzz::load(&Database::default(), Contents::from_text(text));
    let formatted = format(text);
    assert_eq!(format(&formatted), formatted);
    assert_eq!(assemble(&formatted, None).words, assembly.words);

    // With `!` immediates, a text can give any words at all.
    let definitions = spvweld_binary::Definitions::of(&assembly.words);
    let disassembler = Disassembler::new(&assembly.words, &definitions);
    for offset in 0..assembly.words.len().min(256) as u32 {
        assert!(text.get(assembly.span_of_word(text, offset).range()).is_some());
        let excerpt = disassembler.excerpt(offset);
        assert!(excerpt.is_none_or(|it| it.text.get(it.marked).is_some()));
    }
    if let Ok(written) = disassemble(&assembly.words) {
        let again = assemble(&written, None);
        assert!(!again.errors.is_empty() || again.words.len() == assembly.words.len());
    }
});
