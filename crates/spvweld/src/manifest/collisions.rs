//! Finds files that would be written twice, or both written and read.
//!
//! Paths are compared by what they lead to, and an output counts before it exists: otherwise the
//! first build would pass and the second fail.

use std::path::Path;

use rustc_hash::FxHashMap;
use spvweld_diagnostics::{Diagnostic, Span, codes};

use super::{Manifest, Pattern};
use crate::files::identity;

pub(super) fn find(manifest: &Manifest, manifest_path: &Path) -> Vec<Diagnostic<Span>> {
    let identify = |path: &Path| identity(&manifest.folder.join(path));
    let mut patterns: FxHashMap<_, Vec<&Pattern>> = FxHashMap::default();
    for pattern in manifest.groups.iter().flat_map(|group| &group.patterns) {
        patterns.entry(identify(&pattern.base)).or_default().push(pattern);
    }
    let profiles = manifest.profiles.iter().map(AsRef::as_ref);
    let settings: Vec<_> = profiles.chain([manifest_path]).map(identity).collect();

    let mut diagnostics = Vec::new();
    let mut written = FxHashMap::default();
    for product in manifest.groups.iter().flat_map(|group| &group.products) {
        let (name, file) = (product.path.display(), identify(&product.path));
        let reader = file.ancestors().find_map(|base| {
            let below = file.strip_prefix(base).ok()?;
            patterns.get(base)?.iter().find(|pattern| pattern.matches_below_base(below))
        });
        if reader.is_some() || settings.contains(&file) {
            let message = format!("the output `{name}` is also an input");
            let help = "write it to a folder that `inputs` does not reach".to_owned();
            let found = Diagnostic::new(codes::manifest::OUTPUT_IS_INPUT, product.span, message);
            diagnostics.push(match reader {
                Some(it) => {
                    found.with_related(it.span, "this entry of `inputs` matches it").with_help(help)
                }
                None => found,
            });
        }
        if let Some(other) = written.insert(file, product.span) {
            let message = format!("the output `{name}` is written twice");
            let found = Diagnostic::new(codes::manifest::DUPLICATE_OUTPUT, product.span, message);
            diagnostics.push(found.with_related(other, "it is also written here"));
        }
    }
    diagnostics
}
