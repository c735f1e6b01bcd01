//! Capabilities. Aliases share a value, so they are one capability.

use std::fmt;

use crate::grammar::{Enumerant, Kind, rows_by_number};
use crate::{CapabilitySet, spirv};

/// A capability that the grammar has. They are ordered by value.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Capability(pub(crate) u16);

const ROWS: &[Enumerant] = Kind::Capability.enumerants();

impl Capability {
    pub(crate) const COUNT: usize = ROWS.len();

    /// `From`, for constants.
    pub const fn of(capability: spirv::Capability) -> Capability {
        Capability::from_value(capability as u32).expect("the grammar has every named constant")
    }

    pub fn all() -> impl Iterator<Item = Capability> {
        (0..ROWS.len() as u16).map(Capability)
    }

    pub const fn from_value(value: u32) -> Option<Capability> {
        if (value as usize) < ROW_OF_VALUE.len() && ROW_OF_VALUE[value as usize] != u16::MAX {
            Some(Capability(ROW_OF_VALUE[value as usize]))
        } else {
            None
        }
    }

    pub fn named(name: &str) -> Option<Capability> {
        Capability::from_value(Kind::Capability.enumerant_named(name)?.value)
    }

    pub fn value(self) -> u32 {
        self.enumerant().value
    }

    pub fn name(self) -> &'static str {
        self.enumerant().name
    }

    pub fn enumerant(self) -> &'static Enumerant {
        &ROWS[usize::from(self.0)]
    }

    /// Itself, and all that declaring it declares too, recursively.
    pub fn closure(self) -> CapabilitySet {
        let mut all = CapabilitySet::EMPTY;
        self.declare_in(&mut all);
        all
    }

    pub(crate) fn declare_in(self, all: &mut CapabilitySet) {
        all.insert(self);
        for implied in self.enumerant().availability.capabilities {
            implied.declare_in(all);
        }
    }
}

const VALUE_LIMIT: usize = ROWS[ROWS.len() - 1].value as usize + 1;

static ROW_OF_VALUE: [u16; VALUE_LIMIT] = rows_by_number!(ROWS, value, VALUE_LIMIT);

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
