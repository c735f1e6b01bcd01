//! The language server on a module of 57,000 lines, alone and in a group of 200.

use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use serde_json::json;
use test_support::{Editor, Invocation, Peer, Workload};

use super::{Bench, Measurement};

const ALONE: &str = "alone/large.mlir";
const ASSEMBLY: &str = "alone/large.spvasm";
const GROUPED: &str = "grouped/large.mlir";

/// An edit after this changes one function, and one after the second also the module's outline.
const OPERAND: &str = "spirv.FAdd %";
const CALLEE: &str = "spirv.FunctionCall @";

/// The pause between two keys of a fast typist. It lets the processor's caches cool, as in use.
const KEY_INTERVAL: Duration = Duration::from_millis(60);
const MEMORY_EDITS: usize = 10_000;

pub(super) fn latency(bench: &Bench) -> Result<()> {
    write_inputs(bench);
    let server = bench.scratch.spvweld("lsp");
    let peer = Peer::MLIR_LSP_SERVER.with("--log=error");
    let peer = Typist::new(bench, &peer, ALONE, OPERAND).measure("mlir-lsp-server", 20)?;
    for (what, place) in [("an operand", OPERAND), ("a callee", CALLEE)] {
        let label = format!("spvweld lsp, typing in {what}");
        let alone = Typist::new(bench, &server, ALONE, place).measure(&label, 100)?;
        alone.print_ratio_to(&peer);
        let grouped = Typist::new(bench, &server, GROUPED, place)
            .measure("the same in a group of 200", 100)?;
        println!("  => {:.2} times the time alone", grouped.time.div_duration_f64(alone.time));
    }
    Ok(())
}

/// A keystroke in assembly of about as many lines, beside one in the dialect's text. The first
/// leaves an id undefined. After the second the file still assembles, so every rule runs.
pub(super) fn in_assembly(bench: &Bench) -> Result<()> {
    write_inputs(bench);
    let (scratch, server) = (&bench.scratch, bench.scratch.spvweld("lsp"));
    scratch.run(&format!("convert {ALONE} -o {ASSEMBLY}")).success();
    println!("  {} lines of assembly", scratch.read_text(ASSEMBLY).lines().count());
    let dialect = Typist::new(bench, &server, ALONE, OPERAND).measure("in dialect text", 100)?;
    let typist = || Typist::new(bench, &server, ASSEMBLY, "OpFAdd %");
    let mut mistyping = typist();
    mistyping.mistake = |number| format!("float %float %float\n%typo{number} = OpFAdd %");
    for (typist, label) in [(typist(), "an undefined id"), (mistyping, "a broken rule")] {
        let time = typist.measure(&format!("in assembly, {label}"), 100)?.time;
        println!("  => {:.1} times the time in dialect text", time.div_duration_f64(dialect.time));
    }
    Ok(())
}

/// Every edit leaves a text that was not there before.
pub(super) fn memory(bench: &Bench) -> Result<()> {
    write_inputs(bench);
    for name in [ALONE, GROUPED] {
        let mut typist = Typist::new(bench, &bench.scratch.spvweld("lsp"), name, OPERAND);
        let mut sizes = Vec::new();
        for edit in 0..MEMORY_EDITS {
            typist.type_error(edit)?;
            if edit % 10 == 0 {
                let hover = typist.editor.at(name, "spirv.Entry|Point", json!({}));
                typist.editor.request("textDocument/hover", hover);
            }
            if (edit + 1) % (MEMORY_EDITS / 5) == 0 {
                sizes.push(format!("{:.1}", typist.editor.resident_bytes() as f64 / 1e6));
            }
        }
        println!("  {name}, MB after each {} edits: {}", MEMORY_EDITS / 5, sizes.join(", "));
    }
    Ok(())
}

/// Each request right after a keystroke.
pub(super) fn requests(bench: &Bench) -> Result<()> {
    write_inputs(bench);
    let mut typist = Typist::new(bench, &bench.scratch.spvweld("lsp"), GROUPED, OPERAND);
    let screen = json!({ "start": { "line": 28_000, "character": 0 }, "end": { "line": 28_060, "character": 0 } });
    let context = json!({ "includeDeclaration": true, "diagnostics": [] });
    let options = json!({ "tabSize": 2, "insertSpaces": true });
    let extra =
        json!({ "range": screen, "context": context, "newName": "fresh", "options": options });
    let methods = "hover definition references documentHighlight completion rename codeAction documentSymbol \
        foldingRange semanticTokens/range semanticTokens/full formatting inlayHint";
    for (round, method) in methods.split(' ').enumerate() {
        let mut params = typist.editor.at(GROUPED, "FunctionCall @|shared", extra.clone());
        if method == "completion" {
            params["context"].take();
        }
        let mut times = Vec::new();
        for edit in 0..5 {
            typist.type_error(round * 5 + edit)?;
            let started = Instant::now();
            typist.editor.request(&format!("textDocument/{method}"), params.clone());
            times.push(started.elapsed());
        }
        Measurement::of(method, times, None);
    }
    Ok(())
}

fn write_inputs(bench: &Bench) {
    let last = Workload::STANDARD.modules - 1;
    let text = Workload::LARGE_MODULE.text(last);
    println!("  {} lines, {:.1} MB", text.lines().count(), text.len() as f64 / 1e6);
    let others: Vec<String> =
        bench.texts()[..last].iter().map(|name| format!("../{name}")).collect();
    let inputs = json!([others, vec!["large.mlir".into()]].concat());
    let manifest = format!("[[link]]\noutput = \"out/all.spv\"\ninputs = {inputs}\n");
    bench.scratch.write(ALONE, &text).write(GROUPED, &text).write("grouped/spvweld.toml", manifest);
}

/// Types into a name in the middle of the file.
struct Typist {
    editor: Editor,
    name: &'static str,
    offset: usize,
    line: u64,
    /// What it has typed there.
    typed: String,
    /// What it types at each keystroke, by its number.
    mistake: fn(usize) -> String,
}

impl Typist {
    fn new(bench: &Bench, server: &Invocation, name: &'static str, place: &str) -> Typist {
        let mut editor = Editor::start(server, bench.scratch.root(), json!({}));
        editor.open(name);
        let errors: Vec<_> =
            editor.diagnostics(name).into_iter().filter(|it| it.is_error()).collect();
        assert!(errors.is_empty(), "{errors:?}");
        // Whatever a server does in the background after opening a file is not typing.
        std::thread::sleep(Duration::from_secs(2));
        let text = editor.text(name);
        let middle = text.len() / 2;
        let offset =
            middle + text[middle..].find(place).expect("the workload has it") + place.len();
        let line = text[..offset].lines().count() as u64;
        Typist {
            editor,
            name,
            offset,
            line,
            typed: String::new(),
            mistake: |number| format!("typo{number}_"),
        }
    }

    /// The time from sending the edit to having its error.
    fn type_error(&mut self, number: usize) -> Result<Duration> {
        let typed = (self.mistake)(number);
        let change = (self.offset..self.offset + self.typed.len(), typed.as_str());
        let params = self.editor.prepare_changes(self.name, &[change]);
        let message =
            Editor::frame(json!({ "method": "textDocument/didChange", "params": params }));
        let started = Instant::now();
        self.editor.send_bytes(&message);
        let shown = self.editor.diagnostics(self.name);
        let time = started.elapsed();
        ensure!(
            shown.iter().any(|it| it.is_error() && it.line == self.line),
            "the mistake is not among {shown:?}"
        );
        self.typed = typed;
        Ok(time)
    }

    fn measure(mut self, label: &str, keystrokes: usize) -> Result<Measurement> {
        let mut times = Vec::new();
        for number in 0..keystrokes {
            std::thread::sleep(KEY_INTERVAL);
            times.push(self.type_error(number)?);
        }
        Ok(Measurement::of(label, times, Some(self.editor.resident_bytes())))
    }
}
