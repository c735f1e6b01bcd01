//! The project's own development commands, run as `cargo xtask COMMAND`.

mod codegen;

use std::path::Path;

use clap::Parser;

#[derive(Parser)]
enum Command {
    /// Regenerate the tables that come from the Khronos grammar
    Codegen(codegen::Options),
}

fn main() -> anyhow::Result<()> {
    match Command::parse() {
        Command::Codegen(options) => codegen::run(&options),
    }
}

/// The root of the checkout.
fn project_root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().expect("xtask is inside the workspace")
}
