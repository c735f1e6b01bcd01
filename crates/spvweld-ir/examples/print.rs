//! Parses, verifies and prints the MLIR on standard input.

use spvweld_ir::{parser, printer, verifier};

fn main() -> std::io::Result<()> {
    let text = std::io::read_to_string(std::io::stdin())?;
    let mut parse =
        parser::parse(&text, parser::Options { keep_names: true, ..Default::default() });
    parse.diagnostics.extend(verifier::verify_file(&parse.body));
    for diagnostic in &parse.diagnostics {
        let line = text[..diagnostic.place.start as usize].matches('\n').count() + 1;
        eprintln!("{line}: {}: {}", diagnostic.code, diagnostic.message);
    }
    if parse.diagnostics.is_empty() {
        print!("{}", printer::print(&parse.body));
    }
    Ok(())
}
