//! Extensions of SPIR-V.

use std::fmt;

use crate::grammar::generated::extensions::NAMES;

/// An extension that the grammar has. They are ordered by name.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Extension(pub(crate) u16);

impl Extension {
    pub fn all() -> impl Iterator<Item = Extension> {
        (0..NAMES.len() as u16).map(Extension)
    }

    pub fn named(name: &str) -> Option<Extension> {
        NAMES.binary_search(&name).ok().map(|index| Extension(index as u16))
    }

    pub fn name(self) -> &'static str {
        NAMES[usize::from(self.0)]
    }
}

impl fmt::Display for Extension {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl fmt::Debug for Extension {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}
