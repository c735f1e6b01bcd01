//! One thing that code asks of its module's triple.

use std::fmt;

use spvweld_spec::grammar::{self, Kind};
use spvweld_spec::{Capability, Extension, Triple, Version};

use crate::TripleMember;
use crate::condition::When;

/// A static list of capabilities, by their names in the specification.
macro_rules! capabilities {
    ($($name:ident),+) => {
        const {
            &[$(spvweld_spec::Capability::of(spvweld_spec::spirv::Capability::$name)),+]
        }
    };
}

/// A [`OneOf`] of capabilities, the least first, and perhaps of extensions too.
macro_rules! one_of {
    ($($name:ident),* $(; $($extension:literal),+)?) => {
        const {
            crate::OneOf {
                capabilities: &[$(spvweld_spec::Capability::of(spvweld_spec::spirv::Capability::$name)),*],
                extensions: &[$($(spvweld_spec::Extension::of($extension)),+)?],
                ..crate::OneOf::NOTHING
            }
        }
    };
}
pub(crate) use {capabilities, one_of};

/// Alternatives, of which a triple must have one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct OneOf {
    pub capabilities: &'static [Capability],
    pub extensions: &'static [Extension],
    /// This version or a later one.
    pub since: Option<Version>,
    /// This version or an earlier one.
    pub until: Option<Version>,
}

/// How firmly a need holds. The order is that of rising firmness.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Strength {
    /// The code may need it, but compilers seldom declare it. It only keeps a declaration from
    /// counting as unneeded.
    Optional,
    /// Only a finished binary needs it: text may be a part, to be linked with others.
    OnceWhole,
    /// The specification asks for it and spirv-val does not, so there are working binaries
    /// without it. It is an error in text and a warning in a binary.
    Unenforced,
    Required,
}

/// What has the need, as the subject of a sentence.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Reason {
    Instruction(u32),
    Enumerant(Kind, u32),
    /// An instruction of an extended set.
    Extended(&'static str),
    Extension(Extension),
    Phrase(&'static str),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Need {
    pub one_of: OneOf,
    pub reason: Reason,
    pub strength: Strength,
    pub(crate) when: When,
}

impl OneOf {
    pub(crate) const NOTHING: OneOf =
        OneOf { capabilities: &[], extensions: &[], since: None, until: None };

    pub(crate) const fn since(version: Version) -> OneOf {
        OneOf::NOTHING.or_since(version)
    }

    pub(crate) const fn until(version: Version) -> OneOf {
        OneOf { until: Some(version), ..OneOf::NOTHING }
    }

    pub(crate) const fn or_since(self, version: Version) -> OneOf {
        OneOf { since: Some(version), ..self }
    }

    /// The alternatives that a triple can grow by.
    pub fn members(&self) -> impl Iterator<Item = TripleMember> + use<> {
        let capabilities = self.capabilities.iter().copied().map(TripleMember::Capability);
        let extensions = self.extensions.iter().copied().map(TripleMember::Extension);
        capabilities.chain(extensions).chain(self.since.map(TripleMember::Version))
    }

    /// The capabilities of `triple` must include those that they imply.
    pub(crate) fn is_met_by(&self, triple: &Triple) -> bool {
        self.capabilities.iter().any(|it| triple.capabilities.contains(*it))
            || self.extensions.iter().any(|it| triple.extensions.contains(*it))
            || self.since.is_some_and(|since| since <= triple.version)
            || self.until.is_some_and(|until| triple.version <= until)
    }
}

impl Need {
    pub(crate) fn new(one_of: OneOf, reason: impl Into<Reason>) -> Need {
        Need { one_of, reason: reason.into(), strength: Strength::Required, when: When::ALWAYS }
    }

    pub(crate) fn when(self, when: When) -> Need {
        Need { when: self.when.and(when), ..self }
    }

    pub(crate) fn with_strength(self, strength: Strength) -> Need {
        Need { strength, ..self }
    }

    pub(crate) fn unenforced(self) -> Need {
        self.with_strength(Strength::Unenforced)
    }

    pub(crate) fn optional(self) -> Need {
        self.with_strength(Strength::Optional)
    }

    /// Whether it holds for any shader, whatever the target.
    pub(crate) fn is_plain(&self) -> bool {
        self.strength >= Strength::Unenforced
            && self.when.holds_in(
                When::SHADER.and(When::LOGICAL).and(When::WITHOUT_GAPS).and(When::BY_DEFAULT),
            )
    }

    /// Whether `other` adds nothing to this one but another reason.
    pub(crate) fn is_like(&self, other: &Need) -> bool {
        self.when == other.when && self.strength == other.strength && self.one_of == other.one_of
    }
}

impl From<&'static str> for Reason {
    fn from(phrase: &'static str) -> Reason {
        Reason::Phrase(phrase)
    }
}

impl From<Capability> for Reason {
    fn from(capability: Capability) -> Reason {
        Reason::Enumerant(Kind::Capability, capability.value())
    }
}

impl fmt::Display for Reason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Reason::Instruction(opcode) => {
                write!(f, "`Op{}`", grammar::instruction(opcode).map_or("", |it| it.name))
            }
            Reason::Enumerant(kind, value) => {
                write!(f, "the {} `{}`", kind_in_words(kind), enumerant_name(kind, value))
            }
            Reason::Extended(name) => write!(f, "the extended instruction `{name}`"),
            Reason::Extension(extension) => write!(f, "the extension `{extension}`"),
            Reason::Phrase(phrase) => f.write_str(phrase),
        }
    }
}

impl fmt::Display for OneOf {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fn group(what: &str, names: &[impl fmt::Display]) -> Option<String> {
            let quoted = names.iter().map(|name| format!("`{name}`"));
            (!names.is_empty()).then(|| format!("the {what} {}", either(quoted)))
        }
        let groups = [
            group("capability", self.capabilities),
            group("extension", self.extensions),
            self.since.map(|version| format!("SPIR-V {version}")),
            self.until.map(|version| format!("SPIR-V {version} or earlier")),
        ];
        f.write_str(&groups.into_iter().flatten().collect::<Vec<_>>().join(", or "))
    }
}

pub(crate) fn enumerant_name(kind: Kind, value: u32) -> &'static str {
    kind.enumerant(value).map_or("unknown", |it| it.name)
}

/// `StorageClass` as `storage class`.
fn kind_in_words(kind: Kind) -> String {
    match kind {
        Kind::BuiltIn => return "builtin".to_owned(),
        Kind::Dim => return "image dimension".to_owned(),
        Kind::ImageOperands => return "image operand".to_owned(),
        _ => {}
    }
    let mut words = String::new();
    for letter in kind.name().replace("FP", "Floating-point").chars() {
        if letter.is_ascii_uppercase() && !words.is_empty() {
            words.push(' ');
        }
        words.push(letter.to_ascii_lowercase());
    }
    words
}

/// `a, b or c`.
pub(crate) fn either(items: impl Iterator<Item = String>) -> String {
    list(items, "or")
}

pub(crate) fn list(items: impl Iterator<Item = String>, conjunction: &str) -> String {
    match &items.collect::<Vec<_>>()[..] {
        [] => String::new(),
        [only] => only.clone(),
        [first @ .., last] => format!("{} {conjunction} {last}", first.join(", ")),
    }
}
