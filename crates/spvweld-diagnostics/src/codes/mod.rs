//! The stable codes of diagnostics, one module a group, with the text that `explain` shows.

use std::fmt;

use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

use crate::Severity;

/// Declares a constant for each code of a group, and `ALL`. The doc comment is the explanation.
macro_rules! codes {
    ($($(#[doc = $doc:literal])+ $constant:ident = $name:literal, $severity:ident;)*) => {
        $(
            $(#[doc = $doc])+
            pub const $constant: super::Code = super::Code(&super::CodeData {
                name: $name,
                severity: crate::Severity::$severity,
                explanation: concat!($($doc),+),
            });
        )*
        pub(super) const ALL: &[super::Code] = &[$($constant),*];
    };
}

pub mod decode;
pub mod link;
pub mod manifest;
pub mod pass;
pub mod run;
pub mod syntax;
pub mod target;
pub mod verify;

/// A code such as `link/renamed`.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Code(&'static CodeData);

#[derive(PartialEq, Eq, Hash)]
struct CodeData {
    name: &'static str,
    severity: Severity,
    explanation: &'static str,
}

impl Code {
    pub fn all() -> impl Iterator<Item = Code> {
        let groups = [
            syntax::ALL,
            verify::ALL,
            target::ALL,
            link::ALL,
            pass::ALL,
            decode::ALL,
            manifest::ALL,
            run::ALL,
        ];
        groups.into_iter().flatten().copied()
    }

    pub fn named(name: &str) -> Option<Code> {
        Code::all().find(|code| code.name() == name)
    }

    pub fn name(self) -> &'static str {
        self.0.name
    }

    /// The part of the name before the slash.
    pub fn group(self) -> &'static str {
        self.0.name.split_once('/').map_or(self.0.name, |(group, _)| group)
    }

    pub fn severity(self) -> Severity {
        self.0.severity
    }

    pub fn explanation(self) -> &'static str {
        self.0.explanation.trim_start()
    }
}

impl fmt::Display for Code {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

impl fmt::Debug for Code {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

impl Serialize for Code {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.name())
    }
}

impl<'de> Deserialize<'de> for Code {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Code, D::Error> {
        let name = String::deserialize(deserializer)?;
        Code::named(&name).ok_or_else(|| de::Error::custom(format!("unknown code `{name}`")))
    }
}
