//! What `--allow` names: one diagnostic code, or a group of them.

use std::str::FromStr;

use spvweld_diagnostics::{Code, did_you_mean};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Allowed(&'static str);

impl Allowed {
    pub(crate) fn covers(self, code: Code) -> bool {
        self.0 == code.name() || self.0 == code.group()
    }
}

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
