//! The decorations that rules ask about for each variable. They are gathered once, since many
//! variables may share a struct that has thousands of decorations.

use std::collections::hash_map::Entry;

use rustc_hash::{FxHashMap, FxHashSet};
use spvweld_spec::spirv::{BuiltIn, Decoration};

use super::DeclaredVariable;
use crate::{Id, Object};

/// A builtin, and the member of a struct that it is, if it is not a whole variable or constant.
pub type BuiltInAt = (BuiltIn, Option<u32>);

#[derive(Default)]
pub struct DecorationSummary {
    pub with_located_members: FxHashSet<Id>,
    /// The id that is decorated as `WorkgroupSize`. It overrides the size of every entry point.
    pub workgroup_size: Option<Id>,
    builtins: FxHashMap<Id, Vec<BuiltInAt>>,
    /// The first parameter of each decoration that [`is_summarized`].
    values: FxHashMap<(Id, Option<u32>, Decoration), u32>,
}

/// Whether the decoration says something of an interface or a block.
fn is_summarized(kind: Decoration) -> bool {
    use Decoration::*;
    matches!(
        kind,
        Block
            | BufferBlock
            | BuiltIn
            | Location
            | Component
            | Index
            | Stream
            | Patch
            | Flat
            | NoPerspective
            | Centroid
            | Sample
            | PerVertexKHR
            | PerPrimitiveEXT
            | Aliased
            | Binding
            | DescriptorSet
    )
}

impl DecorationSummary {
    pub fn new(object: &Object) -> DecorationSummary {
        let mut summary = DecorationSummary::default();
        for decoration in object.all_decorations() {
            let (target, member) = (decoration.target, decoration.member);
            let Some(kind) =
                Decoration::from_u32(decoration.kind()).filter(|it| is_summarized(*it))
            else {
                continue;
            };
            let Entry::Vacant(value) = summary.values.entry((target, member, kind)) else {
                continue;
            };
            value.insert(decoration.value());
            if kind == Decoration::Location && member.is_some() {
                summary.with_located_members.insert(target);
            } else if kind == Decoration::BuiltIn
                && let Some(builtin) = BuiltIn::from_u32(decoration.value())
            {
                let known = summary.builtins.entry(target).or_default();
                if known.iter().filter(|(other, _)| *other == builtin).count() < 2 {
                    known.push((builtin, member));
                }
                if builtin == BuiltIn::WorkgroupSize {
                    summary.workgroup_size.get_or_insert(target);
                }
            }
        }
        summary
    }

    /// The first parameter of a decoration of interfaces or blocks that is on the id itself.
    pub fn value(&self, id: Id, kind: Decoration) -> Option<u32> {
        debug_assert!(is_summarized(kind));
        self.values.get(&(id, None, kind)).copied()
    }

    pub fn has(&self, id: Id, kind: Decoration) -> bool {
        self.has_at(id, None, kind)
    }

    /// Whether the decoration is on the member, or with `None` on the id itself.
    pub fn has_at(&self, id: Id, member: Option<u32>, kind: Decoration) -> bool {
        debug_assert!(is_summarized(kind));
        self.values.contains_key(&(id, member, kind))
    }

    pub fn has_builtins(&self) -> bool {
        !self.builtins.is_empty()
    }

    /// Whether the id is a struct whose members are builtins.
    pub fn is_builtin_block(&self, id: Id) -> bool {
        self.builtins(id).iter().any(|(_, member)| member.is_some())
    }

    /// The builtins on the id and on its members, each at most twice, which is enough to tell a repeat.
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
