//! The target and the allowed diagnostics, which the command line and the manifest both give.

use std::str::FromStr;

use spvweld_diagnostics::{Code, Diagnostic, did_you_mean};
use spvweld_spec::Target;

use crate::target::LoadedTarget;

#[derive(Clone, Debug, Default)]
pub(crate) struct Settings {
    pub(crate) target: Option<LoadedTarget>,
    pub(crate) allow: Vec<Allowed>,
}

impl Settings {
    pub(crate) fn target(&self) -> Option<&Target> {
        self.target.as_ref().map(|loaded| &loaded.target)
    }

    pub(crate) fn allows(&self, code: Code) -> bool {
        self.allow.iter().any(|allowed| allowed.0 == code.name() || allowed.0 == code.group())
    }

    /// Text or words that could not be understood leave nothing to write, so `--allow` does not
    /// reach those errors in a command that writes.
    pub(crate) fn reports_when_writing<P>(&self, found: &Diagnostic<P>) -> bool {
        !self.allows(found.code) || found.is_error() && ["syntax", "verify"].contains(&found.code.group())
    }

    /// These settings, with what `base` adds to them.
    pub(crate) fn over(&self, base: &Settings) -> Settings {
        Settings {
            target: self.target.clone().or_else(|| base.target.clone()),
            allow: [&base.allow[..], &self.allow].concat(),
        }
    }
}

/// A diagnostic code, or a group of them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Allowed(&'static str);

impl FromStr for Allowed {
    type Err = String;

    fn from_str(name: &str) -> Result<Allowed, String> {
        let name = name.strip_suffix("/*").unwrap_or(name);
        let known = || Code::all().flat_map(|code| [code.group(), code.name()]);
        known().find(|known| *known == name).map(Allowed).ok_or_else(|| {
            let hint = did_you_mean("", name, known()).map(|hint| format!("; {hint}"));
            format!("no diagnostic code or group is named `{name}`{}", hint.unwrap_or_default())
        })
    }
}
