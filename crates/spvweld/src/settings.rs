//! The target, the relaxed rules and the allowed diagnostics, which the command line and the manifest both give.

use std::str::FromStr;

use spvweld_diagnostics::{Code, Diagnostic, did_you_mean};
use spvweld_spec::{Features, Target};

use crate::files::Kind;
use crate::target::LoadedTarget;

#[derive(Clone, Debug, Default)]
pub(crate) struct Settings {
    pub(crate) target: Option<LoadedTarget>,
    pub(crate) allow: Vec<Allowed>,
    pub(crate) relaxations: Features,
    /// `target` with `relaxations`, if there are any, once [`Settings::new`] has combined them.
    pub(crate) relaxed_target: Option<Target>,
}

impl Settings {
    pub(crate) fn new(
        target: Option<LoadedTarget>,
        allow: Vec<Allowed>,
        relaxations: Features,
    ) -> Settings {
        let strict = || target.as_ref().map_or_else(Target::universal, |it| it.target.clone());
        let relaxed_target =
            (relaxations != Features::default()).then(|| strict().relaxed_by(relaxations));
        Settings { target, allow, relaxations, relaxed_target }
    }

    pub(crate) fn target(&self) -> Option<&Target> {
        self.relaxed_target.as_ref().or(self.target.as_ref().map(|loaded| &loaded.target))
    }

    pub(crate) fn allows(&self, code: Code) -> bool {
        self.allow.iter().any(|allowed| allowed.0 == code.name() || allowed.0 == code.group())
    }

    pub(crate) fn allowed_codes(&self) -> Vec<Code> {
        Code::all().filter(|&code| self.allows(code)).collect()
    }

    /// Whether a run that writes an `output` of this kind, or none, reports `found`. An error that
    /// leaves part of the input out of that output cannot be allowed.
    pub(crate) fn reports<P>(&self, found: &Diagnostic<P>, output: Option<Kind>) -> bool {
        let leaves_a_gap = match output {
            Some(Kind::Spv | Kind::Spvasm | Kind::C) => found.leaves_gap_in_binary(),
            Some(Kind::Mlir) => found.leaves_gap_in_text(),
            None => false,
        };
        !self.allows(found.code) || leaves_a_gap
    }

    /// These settings, with what `base` adds to them.
    pub(crate) fn over(&self, base: &Settings) -> Settings {
        Settings::new(
            self.target.clone().or_else(|| base.target.clone()),
            [&base.allow[..], &self.allow].concat(),
            self.relaxations.union(base.relaxations),
        )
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
            let hint = did_you_mean("", name, known()).unwrap_or_else(|| {
                "a message has its code in brackets, as in `warning[target/unneeded]`".to_owned()
            });
            format!("no diagnostic code or group is named `{name}`; {hint}")
        })
    }
}
