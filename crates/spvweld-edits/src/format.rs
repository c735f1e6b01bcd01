//! Formatting and upgrading the text of a whole file.

use spvweld_diagnostics::Diagnostic;
use spvweld_diagnostics::codes::syntax::{LIMIT, REDEFINED_ID, UNDEFINED_ID};
use spvweld_ir::parser::{self, Parse, ParseOptions};
use spvweld_syntax::{SyntaxNode, build_tree};

pub struct Formatted {
    pub text: String,
    /// The syntax errors of the text, around which the rest was formatted, and what an upgrade
    /// had to leave. Their spans are in the text that was given.
    pub diagnostics: Vec<Diagnostic>,
}

/// Formats `text`, after rewriting its 2021 spelling if `upgrade` is set.
pub fn format(text: &str, upgrade: bool) -> Formatted {
    let mut parse = record(text);
    let mut diagnostics = std::mem::take(&mut parse.diagnostics);
    diagnostics.retain(|found| found.code.group() == "syntax");
    // Past a limit, the rest of the text has not been read.
    if diagnostics.iter().any(|found| found.code == LIMIT) {
        return Formatted { text: text.into(), diagnostics };
    }
    let laid_out = |text, parse: Parse| {
        spvweld_syntax::format(&SyntaxNode::new_root(build_tree(text, &parse.record.nodes)))
    };
    if !upgrade || parse.record.respellings.is_empty() {
        return Formatted { text: laid_out(text, parse), diagnostics };
    }
    let (upgraded, warnings) = parser::upgrade(text, &parse);
    diagnostics.extend(warnings);
    Formatted { text: laid_out(&upgraded, record(&upgraded)), diagnostics }
}

/// Formats SPIR-V assembly. An id that is undefined or defined twice is no obstacle to that.
pub fn format_assembly(text: &str) -> Formatted {
    let mut diagnostics = spvweld_assembly::assemble(text, None).errors;
    diagnostics.retain(|it| ![UNDEFINED_ID, REDEFINED_ID].contains(&it.code));
    Formatted { text: spvweld_assembly::format(text), diagnostics }
}

fn record(text: &str) -> Parse {
    parser::parse(text, ParseOptions { record: true, ..ParseOptions::default() })
}
