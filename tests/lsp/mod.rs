//! The language server, through the protocol. Every project here is in a folder whose name has
//! spaces and letters that a URI has to escape.

mod assembly;
mod combined;
mod conflicts;
mod diagnostics;
mod discovery;
mod features;
mod neovim;
mod parts;
mod protocol;
mod rename;
#[cfg(target_os = "linux")]
mod renewal;
mod selection;
mod types;
mod workspace;

use serde_json::{Value, json};
use test_support::{Editor, Scratch, Shown, project_root};

const FOLDER: &str = "mes données [1] 核";
const MANIFEST: &str = "[[link]]\noutput = \"out/all.spv\"\ninputs = [\"*.mlir\"]\n";

const KERNEL: &str = include_str!("data/rename.mlir");
const LIBRARY: &str = include_str!("data/library.mlir");
const CALLER: &str = include_str!("data/caller.mlir");

struct Project(Scratch);

impl Project {
    fn new(files: &[(&str, &str)]) -> Project {
        let project = Project(crate::scratch());
        files.iter().for_each(|(name, text)| project.write(name, text));
        project
    }

    fn examples() -> Project {
        let scratch = crate::scratch();
        scratch.copy_folder(&project_root().join("examples"), FOLDER);
        Project(scratch)
    }

    fn linked() -> Project {
        Project::new(&[
            ("spvweld.toml", MANIFEST),
            ("library.mlir", LIBRARY),
            ("caller.mlir", CALLER),
        ])
    }

    fn path(&self, name: &str) -> std::path::PathBuf {
        self.0.path(FOLDER).join(name)
    }

    fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        self.0.write(self.path(name), contents);
    }

    fn run(&self, arguments: &str) -> test_support::Outcome {
        self.0.spvweld(arguments).in_folder(self.path("")).run()
    }

    fn start(&self, initialize: Value) -> Editor {
        Editor::start(&self.0.spvweld("lsp"), &self.path(""), initialize)
    }

    fn open(&self, name: &str) -> Editor {
        let mut editor = self.start(json!({}));
        editor.open(name);
        editor
    }
}

/// An editor on `a.mlir`, which is alone.
fn open_text(text: &str) -> (Project, Editor) {
    let project = Project::new(&[("a.mlir", text)]);
    let editor = project.open("a.mlir");
    (project, editor)
}

#[track_caller]
fn ask(editor: &mut Editor, method: &str, name: &str, context: &str) -> Value {
    let extra = if method == "references" {
        json!({ "context": { "includeDeclaration": true } })
    } else {
        json!({})
    };
    editor.request(&format!("textDocument/{method}"), editor.at(name, context, extra))
}

fn list(value: &Value) -> &[Value] {
    value.as_array().expect("a list")
}

/// Each location as `file:line:text`.
fn places(editor: &Editor, locations: &Value) -> Vec<String> {
    let place = |location: &Value| {
        let name = editor.name(location["uri"].as_str().expect("a URI"));
        let (text, range) = (editor.text(&name), &location["range"]);
        format!(
            "{name}:{}:{}",
            range["start"]["line"].as_u64().expect("a line") + 1,
            &text[editor.bytes(&text, range)]
        )
    };
    list(locations).iter().map(place).collect()
}

fn errors(shown: &[Shown]) -> Vec<&str> {
    shown.iter().filter(|it| it.is_error()).map(|it| it.code.as_str()).collect()
}

fn has(code: &str) -> impl Fn(&[Shown]) -> bool {
    move |shown| shown.iter().any(|it| it.code == code)
}
