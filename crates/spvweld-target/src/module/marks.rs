//! The decorations that rules ask about for each variable. They are gathered once, since many
//! variables may share a struct that has thousands of others.

use rustc_hash::{FxHashMap, FxHashSet};
use spvweld_binary::{Id, Object};
use spvweld_spec::spirv::{BuiltIn, Decoration};

use super::{Variable, innermost};

/// A builtin, and the member of a struct that it is, if it is not a whole variable or constant.
pub(super) type BuiltInAt = (BuiltIn, Option<u32>);

#[derive(Default)]
pub(super) struct Marks {
    pub(super) blocks: FxHashSet<Id>,
    pub(super) buffer_blocks: FxHashSet<Id>,
    pub(super) with_located_members: FxHashSet<Id>,
    /// What is decorated as `WorkgroupSize`. It overrides the size of every entry point.
    pub(super) workgroup_size: Option<Id>,
    builtins: FxHashMap<Id, Vec<BuiltInAt>>,
}

impl Marks {
    pub(super) fn new(object: &Object) -> Marks {
        let mut marks = Marks::default();
        for decoration in object.all_decorations() {
            let (target, member) = (decoration.target, decoration.member);
            match (Decoration::from_u32(decoration.kind()), member) {
                (Some(Decoration::Block), None) => _ = marks.blocks.insert(target),
                (Some(Decoration::BufferBlock), None) => _ = marks.buffer_blocks.insert(target),
                (Some(Decoration::Location), Some(_)) => {
                    _ = marks.with_located_members.insert(target)
                }
                (Some(Decoration::BuiltIn), _) => {
                    let Some(builtin) = BuiltIn::from_u32(decoration.value()) else { continue };
                    let known = marks.builtins.entry(target).or_default();
                    if known.iter().all(|(other, _)| *other != builtin) {
                        known.push((builtin, member));
                    }
                    if builtin == BuiltIn::WorkgroupSize {
                        marks.workgroup_size.get_or_insert(target);
                    }
                }
                _ => {}
            }
        }
        marks
    }

    /// Those on the id and on its members, each once.
    pub(super) fn builtins(&self, id: Id) -> &[BuiltInAt] {
        self.builtins.get(&id).map_or(&[], Vec::as_slice)
    }

    /// The builtin that a variable is, or else those of its block.
    pub(super) fn builtins_of(&self, object: &Object, variable: &Variable<'_>) -> &[BuiltInAt] {
        match (self.builtins(variable.id), variable.pointee) {
            ([], Some(of)) => self.builtins(innermost(object, of).word(1)),
            (own, _) => own,
        }
    }
}
