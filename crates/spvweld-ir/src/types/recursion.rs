//! Recursive structs.
//!
//! A struct refers to itself by name, as its text does, so a type is a finite tree and can be
//! interned like any other. A member taken out of the struct has to be spelled anew, with the
//! struct written out where the member names it.

use super::{StructType, Type, TypeKind};
use crate::Name;

impl Type {
    /// `member`, a part of this struct, as a type that stands alone.
    pub(super) fn write_out_references(self, member: Type) -> Type {
        match self.as_struct() {
            Some(StructType { name: Some(name), .. }) if member.is_recursive() => {
                Respelling { name, definition: self, enclosing: Vec::new() }.respell(member)
            }
            _ => member,
        }
    }
}

struct Respelling {
    name: &'static Name,
    definition: Type,
    enclosing: Vec<&'static Name>,
}

impl Respelling {
    fn respell(&mut self, ty: Type) -> Type {
        match ty.kind() {
            _ if !ty.is_recursive() => ty,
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
