//! End-to-end tests, which run the real `spvweld`. They are one binary with a module for each area.
//!
//! A test that needs a peer, a driver or an editor is `#[ignore = "needs ..."]`. `cargo xtask ci`
//! runs those, and they fail if what they need is missing.

mod assembly;
mod build;
mod command_line;
mod decode;
mod dialect;
mod docs;
mod examples;
mod file_causes;
mod files;
mod first_run;
mod fmt;
mod host;
mod limits;
mod link;
mod lowering;
mod lsp;
mod manifest;
mod newer_dialect;
mod opt;
mod report;
mod target;
mod validate;
mod workload;
mod writing;

use test_support::Scratch;

const SPVWELD: &str = env!("CARGO_BIN_EXE_spvweld");

/// An empty folder in which to run the `spvweld` under test.
fn scratch() -> Scratch {
    Scratch::new(SPVWELD)
}

/// The binary of `text`, which may break any rule but those of syntax.
#[track_caller]
fn assemble(text: &str) -> Vec<u8> {
    let assembly = spvweld_assembly::assemble(text, None);
    assert_eq!(assembly.errors, [], "in:\n{text}");
    spvweld_binary::words_as_bytes(&assembly.words).into_owned()
}
