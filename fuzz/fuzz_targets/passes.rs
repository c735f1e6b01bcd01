//! Any valid text prints to a fixed point, and goes through each pass without a panic.
#![no_main]

use spvweld_ir::{Body, parser, printer, verifier};
use spvweld_passes::run_pipeline;

libfuzzer_sys::fuzz_target!(|text: &str| {
    let Ok(body) = read(text) else { return };
    // Another dialect's text is only passed through, so nothing is promised of reading it again.
    let is_foreign = body.walk().any(|op| op.def.is_foreign());
    if !is_foreign && !body.aliases.iter().any(|alias| alias.is_needed) {
        let printed = printer::print(&body);
        let again = read(&printed).unwrap_or_else(|error| panic!("{error} in:\n{printed}"));
        assert_eq!(printer::print(&again), printed);
    }
    for pass in [spvweld_passes::PASSES, spvweld_llvm::PASSES, spvweld_lower::PASSES].concat() {
        let (mut body, step) = (body.clone(), pass.with_options("").expect("none is required"));
        if !run_pipeline(&mut body, std::slice::from_ref(&step)).iter().any(|it| it.is_error()) {
            step.verify_result(&body);
            printer::print(&body);
        }
    }
});

/// The IR of `text`, or its first error.
fn read(text: &str) -> Result<Body, String> {
    let parse =
        parser::parse(text, parser::ParseOptions { keep_names: true, ..Default::default() });
    let mut found = parse.diagnostics.into_iter().chain(verifier::verify_file(&parse.body));
    found.find(|it| it.is_error()).map_or(Ok(parse.body), |error| Err(error.message))
}
