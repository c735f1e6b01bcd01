//! The `.cases` files: short pieces of a module, each with what is expected of it.
//!
//! A case starts at `== NAME`. Then come settings, as `key: value`; ops of the module, which are
//! not indented; and the body of the entry point `@main`, which is. `// here` marks the line that
//! an error must be on.

use std::collections::BTreeMap;

#[derive(Clone, Default)]
pub(super) struct Case {
    pub(super) name: &'static str,
    settings: BTreeMap<&'static str, &'static str>,
    pub(super) globals: String,
    pub(super) body: String,
}

impl Case {
    pub(super) fn all(file: &'static str) -> Vec<Case> {
        file.split("\n== ").skip(1).map(Case::parse).collect()
    }

    pub(super) fn of(globals: String) -> Case {
        Case { globals, ..Case::default() }
    }

    fn parse(text: &'static str) -> Case {
        let mut lines = text.lines();
        let mut case = Case { name: lines.next().unwrap(), ..Case::default() };
        for line in lines.filter(|line| !line.is_empty()) {
            match line.split_once(": ") {
                _ if line.starts_with(' ') => case.body += &format!("  {line}\n"),
                Some((key, value)) if !line.starts_with("spirv.") => {
                    _ = case.settings.insert(key, value)
                }
                _ => case.globals += &format!("  {line}\n"),
            }
        }
        case
    }

    pub(super) fn get(&self, key: &str) -> Option<&'static str> {
        self.settings.get(key).copied()
    }

    /// The option that names its target, in a spelling that spirv-val shares.
    pub(super) fn target(&self) -> String {
        self.get("target").map(|name| format!("--target-env {name}")).unwrap_or_default()
    }

    pub(super) fn text(&self) -> String {
        self.text_requiring(self.get("requires"))
    }

    pub(super) fn text_requiring(&self, triple: Option<&str>) -> String {
        let requires = triple.map(|it| format!(" requires #spirv.vce<{it}>")).unwrap_or_default();
        let (models, stage) = (
            self.get("models").unwrap_or("Logical GLSL450"),
            self.get("stage").unwrap_or("GLCompute"),
        );
        let mode = match stage {
            "GLCompute" => "  spirv.ExecutionMode @main \"LocalSize\", 1, 1, 1\n",
            "Fragment" => "  spirv.ExecutionMode @main \"OriginUpperLeft\"\n",
            _ => "",
        };
        let (Case { globals, body, .. }, interface) = (self, self.get("interface").unwrap_or(""));
        format!(
            "spirv.module {models}{requires} {{\n{globals}  spirv.func @main() \"None\" {{\n{body}    \
             spirv.Return\n  }}\n  spirv.EntryPoint \"{stage}\" @main{interface}\n{mode}}}\n"
        )
    }
}
