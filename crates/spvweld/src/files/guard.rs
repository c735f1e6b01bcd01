//! The guard of every command that writes: no output may be an input, or another output.

use std::path::Path;

use rustc_hash::FxHashMap;

use super::identity::FileId;

/// What else the file of one output is.
#[derive(Default)]
pub(crate) struct Clash<'a> {
    pub(crate) input: Option<&'a Path>,
    /// The index of the first output that is the same file.
    pub(crate) earlier_output: Option<usize>,
}

/// Compares files by identity, and gives one result for each of `outputs`. The path `-` is
/// standard output among the outputs, and standard input among the inputs.
pub(crate) fn find_clashes<'a>(
    outputs: &[impl AsRef<Path>],
    inputs: impl IntoIterator<Item = &'a Path>,
) -> Vec<Clash<'a>> {
    let mut first_outputs = FxHashMap::default();
    let mut clashes = Vec::new();
    for (index, output) in outputs.iter().enumerate() {
        let first =
            FileId::of_output(output.as_ref()).map(|id| *first_outputs.entry(id).or_insert(index));
        clashes.push(Clash { input: None, earlier_output: first.filter(|&first| first != index) });
    }
    if first_outputs.keys().all(|id| *id == FileId::Stdout) {
        return clashes;
    }
    for input in inputs {
        if let Some(&index) = FileId::of_input(input).and_then(|id| first_outputs.get(&id)) {
            clashes[index].input.get_or_insert(input);
        }
    }
    clashes
}
