//! A struct's name stands for one struct throughout a file, even across modules.

use rustc_hash::{FxHashMap, FxHashSet};
use spvweld_diagnostics::Diagnostic;
use spvweld_diagnostics::codes::verify::REDEFINED;

use super::Place;
use crate::{Name, Type};

#[derive(Default)]
pub(super) struct NamedStructs {
    first: FxHashMap<&'static Name, (Type, Place)>,
    visited: FxHashSet<Type>,
}

impl NamedStructs {
    /// Notes the structs in `ty`, and reports one that differs from an earlier one of its name.
    pub(super) fn add(&mut self, ty: Type, place: Place) -> Option<Diagnostic<Place>> {
        if !ty.has_named_struct() || !self.visited.insert(ty) {
            return None;
        }
        let error = ty.kind().children().into_iter().find_map(|child| self.add(child, place));
        let Some(name) = ty.as_struct().and_then(|it| it.name.as_ref()) else { return error };
        let (first, first_place) = *self.first.entry(name).or_insert((ty, place));
        error.or_else(|| {
            let message = || {
                format!("the struct `{name}` is `{ty}` here, but `{first}` elsewhere in the file")
            };
            (outline(first) != outline(ty)).then(|| {
                Diagnostic::new(REDEFINED, place, message())
                    .with_related(first_place, "the other is here")
            })
        })
    }
}

/// A recursive member is spelled differently within each struct of its cycle, so it is left out.
fn outline(ty: Type) -> crate::TypeKind {
    ty.kind().map_children(|member| if member.is_recursive() { Type::UNKNOWN } else { member })
}
