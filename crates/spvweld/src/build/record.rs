//! What the cache remembers of a group's last successful build.
//!
//! A record says that these ingredients gave these products. It is trusted only while both are
//! found unchanged, so it does not matter which process wrote it, or in which copy of the project.

use std::path::Path;

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use spvweld_db::Position;
use spvweld_diagnostics::Diagnostic;

use super::digest::Digest;
use super::product::ProductDigest;
use crate::streams::counted;

/// How many changed inputs `--explain` names.
const NAMED_CHANGES: usize = 5;

#[derive(Serialize, Deserialize)]
pub(super) struct BuildRecord {
    pub(super) ingredients: Ingredients,
    /// The digests of the output and, if there is one, the map.
    pub(super) products: Vec<ProductDigest>,
    /// Warnings, to be reported again.
    pub(super) diagnostics: Vec<Diagnostic<MemberPosition>>,
}

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct MemberPosition {
    pub(super) member: usize,
    pub(super) position: Position,
}

/// All that a link's result depends on.
#[derive(PartialEq, Serialize, Deserialize)]
pub(super) struct Ingredients {
    pub(super) tool: Digest,
    pub(super) target: Digest,
    pub(super) options: Digest,
    pub(super) inputs: Vec<RecordedInput>,
}

#[derive(PartialEq, Serialize, Deserialize)]
pub(super) struct RecordedInput {
    pub(super) name: String,
    pub(super) content: Digest,
}

impl BuildRecord {
    /// Why the group has to be linked again, if it has to.
    pub(super) fn staleness(&self, now: &Ingredients, products: &[&Path]) -> Option<String> {
        if self.ingredients != *now {
            return Some(self.ingredients.changes(now).join("; "));
        }
        products.iter().zip(&self.products).find_map(|(path, recorded)| {
            match recorded.is_in(path) {
                Some(true) => None,
                Some(false) => Some(format!("{} is not what the last build wrote", path.display())),
                None => Some(format!("{} is missing", path.display())),
            }
        })
    }
}

impl Ingredients {
    fn changes(&self, now: &Ingredients) -> Vec<String> {
        let settings = [
            (self.tool != now.tool, "this is another build of spvweld"),
            (self.target != now.target, "the target changed"),
            (self.options != now.options, "the options changed"),
        ];
        let changed = settings.into_iter().filter(|(differs, _)| *differs);
        changed.map(|(_, text)| text.to_owned()).chain(self.input_changes(now)).collect()
    }

    fn input_changes(&self, now: &Ingredients) -> Vec<String> {
        let mut before: FxHashMap<_, _> =
            self.inputs.iter().map(|it| (&it.name, it.content)).collect();
        let mut changes = Vec::new();
        for RecordedInput { name, content } in &now.inputs {
            match before.remove(name) {
                None => changes.push(format!("{name} was added")),
                Some(old) if old != *content => changes.push(format!("{name} changed")),
                Some(_) => {}
            }
        }
        let removed = self.inputs.iter().filter(|input| before.contains_key(&input.name));
        changes.extend(removed.map(|input| format!("{} was removed", input.name)));
        if changes.is_empty() && self.inputs != now.inputs {
            changes.push("the order of the inputs changed".to_owned());
        }
        if changes.len() > NAMED_CHANGES {
            let others = changes.drain(NAMED_CHANGES..).count();
            changes.push(format!("and {}", counted(others, "other input")));
        }
        changes
    }
}
