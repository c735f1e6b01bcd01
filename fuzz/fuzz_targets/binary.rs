//! Any bytes are read, checked and turned into text without a panic, and so is that text.
#![no_main]

use spvweld_db::{Contents, Database, binary_text};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let db = Database::default();
    let input = spvweld_fuzz::load(&db, Contents::from_bytes(bytes));
    if let Some(decoded) = binary_text(&db, input.file, None).and_then(|it| it.text) {
        spvweld_fuzz::load(&db, Contents::from_text(&decoded.text));
    }
});
