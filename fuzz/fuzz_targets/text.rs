//! Any text is checked, linked and formatted without a panic. Formatting keeps all but white space.
#![no_main]

use spvweld_db::link::OutputKind;
use spvweld_db::text::format;
use spvweld_db::{Contents, Database};

libfuzzer_sys::fuzz_target!(|text: &str| {
    let db = Database::default();
    let inputs = [spvweld_fuzz::load(&db, Contents::from_text(text))];
    for output in [OutputKind::Binary, OutputKind::Text] {
        spvweld_fuzz::link(&db, &inputs, Default::default(), output);
    }
    let visible = |text: &str| text.replace(|it: char| it.is_whitespace() || it == '\0', "");
    assert_eq!(visible(&format(text, false).text), visible(text));
    format(text, true);
});
