//! Requirements and target rules, against spirv-val and against MLIR's own expectations.

mod binaries;
mod mlir;
mod promise;

use std::collections::BTreeMap;

use test_support::{Finding, Scratch};

pub(super) use self::binaries::{kernels, shaders};
pub(super) use self::mlir::{availability, deduction};
pub(super) use self::promise::promise;

/// Checks all `inputs` in one run, and gives the findings of each.
pub(super) fn check_all<'a>(
    scratch: &Scratch,
    options: &str,
    inputs: impl Iterator<Item = &'a [u8]>,
) -> Vec<Vec<Finding>> {
    let names: Vec<_> = inputs
        .enumerate()
        .map(|(index, input)| {
            let name = format!("batch/{index}");
            scratch.write(&name, input);
            name
        })
        .collect();
    let outcome = scratch
        .write("batch/list", names.join("\n"))
        .run(&format!("check @batch/list --format json {options}"));
    assert!(matches!(outcome.code, Some(0 | 1)), "{}", outcome.stderr);
    let mut by_path: BTreeMap<String, Vec<Finding>> = BTreeMap::new();
    for finding in outcome.findings() {
        by_path.entry(finding.path.clone()).or_default().push(finding);
    }
    names.iter().map(|name| by_path.remove(name).unwrap_or_default()).collect()
}

pub(super) fn first_error(findings: &[Finding]) -> Option<&str> {
    findings.iter().find(|it| it.is_error()).map(|it| it.message.as_str())
}

/// A function of one of MLIR's tests.
struct TestFunction {
    name: String,
    /// As a `spirv.func`.
    text: String,
}

impl TestFunction {
    /// The `func.func`s and `spirv.func`s that are at the top level of `text`.
    fn all(text: &str) -> Vec<TestFunction> {
        let starts =
            |line: &&str| line.starts_with("func.func @") || line.starts_with("spirv.func @");
        let (mut lines, mut functions) = (text.lines(), Vec::new());
        while let Some(head) = lines.find(starts) {
            let name = head.split(['@', '(', ' ']).nth(2).unwrap_or_default().to_owned();
            let body = lines.by_ref().take_while(|line| !line.starts_with('}'));
            let mut text: String = [head].into_iter().chain(body).map(as_spirv).collect();
            if head.starts_with("func") {
                text =
                    text.replacen("func.func", "spirv.func", 1).replacen("{\n", "\"None\" {\n", 1);
            }
            functions.push(TestFunction { name, text: text + "}\n" });
        }
        functions
    }

    fn in_module(&self, head: &str) -> String {
        format!("spirv.module {head} {{\n{}}}\n", self.text)
    }
}

fn as_spirv(line: &str) -> String {
    match line.trim().strip_prefix("return") {
        Some("") => "  spirv.Return\n".to_owned(),
        Some(value) => format!("  spirv.ReturnValue{value}\n"),
        None => format!("{}\n", line.trim_end()),
    }
}
