//! The decorations that rules ask about for each variable. They are gathered once, since many
//! variables may share a struct that has thousands of decorations.

use rustc_hash::{FxHashMap, FxHashSet};
use spvweld_spec::spirv::{BuiltIn, Decoration};

use super::DeclaredVariable;
use crate::{Id, Object};

/// A builtin, and the member of a struct that it is, if it is not a whole variable or constant.
pub type BuiltInAt = (BuiltIn, Option<u32>);

#[derive(Default)]
pub struct DecorationSummary {
    pub blocks: FxHashSet<Id>,
    pub buffer_blocks: FxHashSet<Id>,
    pub with_located_members: FxHashSet<Id>,
    /// The id that is decorated as `WorkgroupSize`. It overrides the size of every entry point.
    pub workgroup_size: Option<Id>,
    builtins: FxHashMap<Id, Vec<BuiltInAt>>,
}

impl DecorationSummary {
    pub fn new(object: &Object) -> DecorationSummary {
        let mut summary = DecorationSummary::default();
        for decoration in object.all_decorations() {
            let (target, member) = (decoration.target, decoration.member);
            match (Decoration::from_u32(decoration.kind()), member) {
                (Some(Decoration::Block), None) => _ = summary.blocks.insert(target),
                (Some(Decoration::BufferBlock), None) => _ = summary.buffer_blocks.insert(target),
                (Some(Decoration::Location), Some(_)) => {
                    _ = summary.with_located_members.insert(target)
                }
                (Some(Decoration::BuiltIn), _) => {
                    let Some(builtin) = BuiltIn::from_u32(decoration.value()) else { continue };
                    let known = summary.builtins.entry(target).or_default();
                    if known.iter().all(|(other, _)| *other != builtin) {
                        known.push((builtin, member));
                    }
                    if builtin == BuiltIn::WorkgroupSize {
                        summary.workgroup_size.get_or_insert(target);
                    }
                }
                _ => {}
            }
        }
        summary
    }

    /// The builtins on the id and on its members, each once.
    pub fn builtins(&self, id: Id) -> &[BuiltInAt] {
        self.builtins.get(&id).map_or(&[], Vec::as_slice)
    }

    /// The builtin that a variable is, or else those of its block.
    pub fn builtins_of(&self, variable: &DeclaredVariable<'_>) -> &[BuiltInAt] {
        match (self.builtins(variable.id), variable.pointee) {
            ([], Some(of)) => self.builtins(of.without_arrays().id),
            (own, _) => own,
        }
    }
}
