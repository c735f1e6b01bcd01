//! Recursive structs.
//!
//! A struct refers to itself by name, as its text does, so a type is a finite tree and can be
//! interned like any other. A member taken out of the struct has to be spelled anew, with the
//! struct written out where the member names it.

use std::sync::OnceLock;

use rustc_hash::FxHashSet;
use spvweld_diagnostics::limits::{MAX_NESTING, MAX_RECURSIVE_PARTS};

use super::{StructType, Type, TypeKind};
use crate::Name;

/// What has been worked out about one recursive struct.
#[derive(Default)]
pub(super) struct Recursion {
    members_alone: OnceLock<Box<[Type]>>,
    is_within_limit: OnceLock<bool>,
}

impl Type {
    /// The members of this struct, each as a type that stands alone.
    pub(super) fn members_alone(self) -> &'static [Type] {
        self.recursion().members_alone.get_or_init(|| {
            let mut unlimited = u32::MAX;
            self.respell_members(&mut unlimited).unwrap_or_default()
        })
    }

    /// Whether all that can be taken out of this struct is of a size to work with. Where many
    /// structs refer to each other, one of them alone spells out every path among the others.
    pub(crate) fn is_recursion_within_limit(self) -> bool {
        *self.recursion().is_within_limit.get_or_init(|| {
            let mut parts_left = MAX_RECURSIVE_PARTS;
            let (mut pending, mut seen) = (vec![self], FxHashSet::default());
            while let Some(ty) = pending.pop() {
                let Some(parts) = ty.respell_members(&mut parts_left) else { return false };
                pending
                    .extend(parts.into_iter().filter(|&it| it.is_recursive() && seen.insert(it)));
            }
            true
        })
    }

    /// The types directly inside this one, unless spelling them takes more than `parts_left`.
    fn respell_members(self, parts_left: &mut u32) -> Option<Box<[Type]>> {
        let members = self.kind().children();
        let Some(StructType { name: Some(name), .. }) = self.as_struct() else {
            return Some(members.into_boxed_slice());
        };
        let mut respelling =
            Respelling { name, definition: self, enclosing: Vec::new(), parts_left: *parts_left };
        let members = members.into_iter().map(|member| respelling.respell(member)).collect();
        *parts_left = respelling.parts_left;
        (*parts_left > 0).then_some(members)
    }
}

struct Respelling {
    name: &'static Name,
    definition: Type,
    enclosing: Vec<&'static Name>,
    /// At zero, the outcome is of no use.
    parts_left: u32,
}

impl Respelling {
    fn respell(&mut self, ty: Type) -> Type {
        let is_too_deep = self.enclosing.len() > MAX_NESTING as usize;
        self.parts_left = if is_too_deep { 0 } else { self.parts_left.saturating_sub(1) };
        match ty.kind() {
            _ if !ty.is_recursive() || self.parts_left == 0 => ty,
            TypeKind::StructReference(name)
                if name == self.name && !self.enclosing.contains(&name) =>
            {
                self.respell(self.definition)
            }
            TypeKind::Struct(StructType { name: Some(name), .. })
                if self.enclosing.contains(&name) =>
            {
                Type::new(TypeKind::StructReference(name.clone()))
            }
            kind => {
                let depth = self.enclosing.len();
                self.enclosing.extend(ty.as_struct().and_then(|it| it.name.as_ref()));
                let respelled = kind.map_children(|child| self.respell(child));
                self.enclosing.truncate(depth);
                Type::new(respelled)
            }
        }
    }
}
