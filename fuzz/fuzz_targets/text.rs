//! Any text is checked, linked and formatted without a panic. What passes has a sound binary, and
//! formatting keeps all but white space.
#![no_main]

use spvweld_db::link::OutputKind;
use spvweld_db::{Contents, Database, File, check};
use spvweld_edits::format;
use spvweld_link::Form;

libfuzzer_sys::fuzz_target!(|text: &str| {
    let db = Database::default();
    let inputs = [spvweld_fuzz::load(&db, Contents::from_text(text))];
    // The text may be assembly.
    let form = if inputs[0].file.text(&db).is_some() { Form::Text } else { Form::Binary };
    for module in inputs[0].modules.iter().filter(|_| !inputs[0].has_errors) {
        assert_eq!(module.form, form, "a module that passes has no binary");
        let binary = File::new(&db, "binary".into(), Contents::Binary(module.object.clone()));
        let fault = check(&db, binary).into_iter().find(|it| it.code.group() != "target");
        assert_eq!(fault, None);
    }
    spvweld_fuzz::link(&db, &inputs, Default::default(), OutputKind::Text);
    let visible = |text: &str| text.replace(|it: char| it.is_whitespace() || it == '\0', "");
    let is_old = text.contains("spv.");
    let formatted = format(text, is_old).text;
    assert!(is_old || visible(&formatted) == visible(text));
});
