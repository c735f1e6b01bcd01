//! Finds files that would be written twice, or both written and read.
//!
//! Files are compared by identity, and an output counts before it exists: otherwise the first
//! build would pass and the second fail.

use std::path::{Path, PathBuf};

use rustc_hash::FxHashSet;
use spvweld_diagnostics::{Diagnostic, Span, codes};

use super::{Manifest, Reach};
use crate::files::{find_clashes, identity};

/// `other_inputs` are the files that a build reads and that the manifest does not name.
pub(super) fn find<'a>(
    manifest: &Manifest,
    other_inputs: impl Iterator<Item = &'a Path>,
) -> Vec<Diagnostic<Span>> {
    let products: Vec<_> = manifest.groups.iter().flat_map(|group| &group.products).collect();
    let outputs: Vec<PathBuf> = manifest.outputs().collect();
    let mut seen = FxHashSet::default();
    let sources = manifest.groups.iter().flat_map(|group| &group.inputs);
    let sources = sources.filter(|it| seen.insert(*it)).map(|it| manifest.folder.join(it));
    let settings = other_inputs.map(Path::to_owned).chain(manifest.profiles.iter().cloned());
    let inputs: Vec<PathBuf> = sources.chain(settings).collect();
    let clashes = find_clashes(&outputs, inputs.iter().map(PathBuf::as_path));
    let reach = Reach::of(manifest);

    let mut diagnostics = Vec::new();
    for ((product, output), clash) in products.iter().zip(&outputs).zip(clashes) {
        let name = product.path.display();
        let is_input = || {
            let message = format!("the output `{name}` is also an input");
            Diagnostic::new(codes::manifest::OUTPUT_IS_INPUT, product.span, message)
        };
        if let Some(pattern) = reach.pattern_matching(&identity(output)) {
            let found = is_input().with_related(pattern.span, "this entry of `inputs` matches it");
            let help = "write it to a folder that `inputs` does not reach".to_owned();
            diagnostics.push(found.with_help(help));
        } else if let Some(input) = clash.input {
            let help = format!("it is the same file as `{}`", input.display());
            diagnostics.push(if input == output { is_input() } else { is_input().with_help(help) });
        }
        if let Some(other) = clash.earlier_output {
            let message = format!("the output `{name}` is written twice");
            let found = Diagnostic::new(codes::manifest::DUPLICATE_OUTPUT, product.span, message);
            diagnostics.push(found.with_related(products[other].span, "it is also written here"));
        }
    }
    diagnostics
}
