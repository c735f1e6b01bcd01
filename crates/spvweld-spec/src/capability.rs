//! Capabilities. Aliases share a value, so they are one capability.

use std::fmt;

use crate::grammar::{Enumerant, Kind};
use crate::spirv;

/// A capability that the grammar has.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Capability(pub(crate) u16);

impl Capability {
    /// `From`, for constants.
    pub const fn of(capability: spirv::Capability) -> Capability {
        Capability(capability as u16)
    }

    pub fn all() -> impl Iterator<Item = Capability> {
        Kind::Capability.enumerants().iter().map(Capability::of_row)
    }

    pub fn from_value(value: u32) -> Option<Capability> {
        Kind::Capability.enumerant(value).map(Capability::of_row)
    }

    pub fn named(name: &str) -> Option<Capability> {
        Kind::Capability.enumerant_named(name).map(Capability::of_row)
    }

    pub fn value(self) -> u32 {
        self.0.into()
    }

    pub fn name(self) -> &'static str {
        self.enumerant().name
    }

    pub fn enumerant(self) -> &'static Enumerant {
        Kind::Capability.enumerant(self.value()).expect("the grammar has every capability")
    }

    fn of_row(row: &Enumerant) -> Capability {
        Capability(row.value as u16)
    }
}

impl From<spirv::Capability> for Capability {
    fn from(capability: spirv::Capability) -> Capability {
        Capability::of(capability)
    }
}

impl fmt::Display for Capability {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl fmt::Debug for Capability {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}
