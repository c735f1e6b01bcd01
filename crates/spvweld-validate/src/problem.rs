//! Diagnostics with the changes that would mend them. Only a layer that has the text can turn a
//! change into edits.

use std::fmt;

use spvweld_binary::Id;
use spvweld_diagnostics::{Diagnostic, Severity};
use spvweld_spec::{Capability, Extension, Triple, Version};

/// What the user wrote.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ModuleOrigin {
    /// The object is an outline, whose bodies are stubs and whose names are symbols.
    Text,
    /// The same, for text that was made of a binary.
    DecodedText,
    Binary,
}

impl ModuleOrigin {
    /// How serious it is to break a rule that the specification has and spirv-val does not enforce.
    /// Working binaries break such rules, so only text that was written as text must keep them.
    pub(crate) fn severity_of_unenforced(self) -> Severity {
        if self == ModuleOrigin::Text { Severity::Error } else { Severity::Warning }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Problem<P = u32> {
    pub diagnostic: Diagnostic<P>,
    /// The first is the preferred one.
    pub remedies: Vec<Remedy>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Remedy {
    /// Declare this triple in place of the present one.
    Declare { title: String, triple: Triple },
    /// List the variable in the entry point that the diagnostic is on.
    AddToInterface(Id),
}

/// One part of a triple.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum TripleMember {
    Version(Version),
    Capability(Capability),
    Extension(Extension),
}

impl<P> From<Diagnostic<P>> for Problem<P> {
    fn from(diagnostic: Diagnostic<P>) -> Problem<P> {
        Problem { diagnostic, remedies: Vec::new() }
    }
}

impl<P> Problem<P> {
    /// Adds the remedy of declaring `new` for `old`. The first one is also the help.
    pub(crate) fn with_change(mut self, old: &Triple, new: Triple) -> Problem<P> {
        let names = |from: &Triple, without: &Triple| {
            let members = TripleMember::all(from).skip(1).filter(|it| !it.is_in(without));
            crate::need::list(members.map(|it| format!("`{}`", it.name())), "and")
        };
        let (added, dropped) = (names(&new, old), names(old, &new));
        let steps = [
            (new.version != old.version).then(|| format!("use SPIR-V {}", new.version)),
            (!dropped.is_empty()).then(|| format!("drop {dropped}")),
            (!added.is_empty()).then(|| format!("declare {added}")),
        ];
        let title = steps.into_iter().flatten().collect::<Vec<_>>().join(", and ");
        self.diagnostic.help.get_or_insert_with(|| title.clone());
        self.remedies.push(Remedy::Declare { title, triple: new });
        self
    }
}

impl TripleMember {
    /// The version, then the capabilities, then the extensions.
    pub fn all(triple: &Triple) -> impl Iterator<Item = TripleMember> + use<> {
        let capabilities = triple.capabilities.iter().map(TripleMember::Capability);
        let extensions = triple.extensions.iter().map(TripleMember::Extension);
        [TripleMember::Version(triple.version)].into_iter().chain(capabilities).chain(extensions)
    }

    pub fn name(self) -> String {
        match self {
            TripleMember::Version(version) => version.to_string(),
            TripleMember::Capability(capability) => capability.to_string(),
            TripleMember::Extension(extension) => extension.to_string(),
        }
    }

    pub fn is_in(self, triple: &Triple) -> bool {
        match self {
            TripleMember::Version(version) => version <= triple.version,
            TripleMember::Capability(capability) => triple.capabilities.contains(capability),
            TripleMember::Extension(extension) => triple.extensions.contains(extension),
        }
    }

    pub(crate) fn added_to(self, mut triple: Triple) -> Triple {
        match self {
            TripleMember::Version(version) => triple.version = triple.version.max(version),
            TripleMember::Capability(capability) => triple.capabilities.insert(capability),
            TripleMember::Extension(extension) => triple.extensions.insert(extension),
        }
        triple
    }

    /// Taking a version away leaves the one before it.
    pub fn taken_from(self, mut triple: Triple) -> Triple {
        match self {
            TripleMember::Version(version) => {
                triple.version = Version::new(version.major, version.minor.saturating_sub(1));
            }
            TripleMember::Capability(capability) => triple.capabilities.remove(capability),
            TripleMember::Extension(extension) => triple.extensions.remove(extension),
        }
        triple
    }
}

impl fmt::Display for TripleMember {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            TripleMember::Version(version) => write!(f, "SPIR-V {version}"),
            TripleMember::Capability(capability) => write!(f, "the capability `{capability}`"),
            TripleMember::Extension(extension) => write!(f, "the extension `{extension}`"),
        }
    }
}
