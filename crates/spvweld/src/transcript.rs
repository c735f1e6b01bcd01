//! The outputs that spell a binary's words as text: assembly, and a C array.

use std::fmt::Write;
use std::path::Path;

use spvweld_assembly::disassemble_on_all_cores;
use spvweld_db::link::LinkOutput;

use crate::files::{Kind, is_stdout};

const WORDS_PER_LINE: usize = 8;

/// `output` as an output of `kind`. Its words have been indexed, so they follow the grammar.
pub(crate) fn transcribe(output: LinkOutput, kind: Kind, array_name: &str) -> LinkOutput {
    let (LinkOutput::Binary(linked), Kind::Spvasm | Kind::C) = (&output, kind) else {
        return output;
    };
    let words = linked.words();
    LinkOutput::Transcript(match kind {
        Kind::C => vec![c_array(&words, array_name)],
        _ => disassemble_on_all_cores(&words).expect("the words follow the grammar"),
    })
}

/// The C identifier for the array in `path`: `blur_spv` for `blur.h` or `blur.spv.h`.
pub(crate) fn array_name(path: &Path) -> String {
    let stem = path.file_stem().filter(|_| !is_stdout(path));
    let stem = stem.map_or("module".into(), |it| it.to_string_lossy());
    let name = stem.replace(|it: char| !it.is_ascii_alphanumeric(), "_");
    let prefix = if name.starts_with(|it: char| it.is_ascii_alphabetic()) { "" } else { "module_" };
    format!("{prefix}{}_spv", name.strip_suffix("_spv").unwrap_or(&name))
}

fn c_array(words: &[u32], name: &str) -> String {
    let mut text =
        format!("#pragma once\n#include <stdint.h>\n\nstatic const uint32_t {name}[] = {{\n");
    for line in words.chunks(WORDS_PER_LINE) {
        text.push_str("   ");
        line.iter().for_each(|word| _ = write!(text, " {word:#010x},"));
        text.push('\n');
    }
    text + "};\n"
}
