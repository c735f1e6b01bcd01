//! What MLIR's tests expect of its own deduction and of its ops' availability.

use std::collections::BTreeSet;

use anyhow::{Context as _, Result};
use serde_json::Value;
use spvweld_spec::{Capability, CapabilitySet};

use super::TestFunction;
use crate::conformance::Context;
use crate::conformance::results::{Results, Verdict};

const DIALECT_TESTS: &str = "llvm-22/Dialect/SPIRV";

/// A triple, with the capabilities that it implies, as MLIR lists those too.
#[derive(Debug, PartialEq)]
struct Triple {
    version: String,
    capabilities: CapabilitySet,
    extensions: BTreeSet<String>,
}

fn names(list: &str) -> impl Iterator<Item = &str> {
    list.split([',', ' ', '[', ']']).filter(|name| !name.is_empty())
}

fn capabilities(list: &str) -> CapabilitySet {
    let spelled = |name: &str| {
        Capability::named(name).or_else(|| Capability::named(&name.replace("Bfloat", "BFloat")))
    };
    names(list).filter_map(spelled).collect()
}

impl Triple {
    /// The first one after `requires` in `text`.
    fn after_requires(text: &str) -> Option<Triple> {
        let (version, lists) =
            text.split_once("requires #spirv.vce<")?.1.split_once('>')?.0.split_once(',')?;
        let (listed, extensions) = lists.split_once("],")?;
        let extensions = names(extensions).map(String::from).collect();
        Some(Triple {
            version: version.to_owned(),
            capabilities: capabilities(listed).closure(),
            extensions,
        })
    }
}

fn read(context: &Context, name: &str) -> Result<String> {
    let file = context.corpus.files(&format!("{DIALECT_TESTS}/{name}"), ".mlir")?.remove(0);
    Ok(std::fs::read_to_string(file.path)?)
}

pub(in crate::conformance) fn deduction(context: &Context, results: &mut Results) -> Result<()> {
    let text = read(context, "Transforms/vce-deduction")?;
    let mut verdicts = Vec::new();
    for (start, _) in text.match_indices("// CHECK: ") {
        let module =
            &text[start..start + text[start..].find("\n}\n").context("a module has no end")? + 3];
        let theirs = Triple::after_requires(module).context("a module has no expectation")?;
        let outcome = context.spvweld("opt - --spirv-update-vce").stdin(module).run();
        let verdict = match Triple::after_requires(&outcome.text()) {
            Some(ours) if ours == theirs => Ok(()),
            Some(ours) => Err(format!("ours {ours:?}\ntheirs {theirs:?}")),
            None => Err(outcome.stderr),
        };
        let symbol = module.split('@').nth(1).and_then(|rest| rest.split(['(', ' ', ':']).next());
        verdicts.push((
            format!("line {}, @{}", text[..start].lines().count() + 1, symbol.unwrap_or_default()),
            verdict,
        ));
    }
    results.cases("modules deduced as MLIR deduces them", 80.0, verdicts);
    Ok(())
}

pub(in crate::conformance) fn availability(context: &Context, results: &mut Results) -> Result<()> {
    let functions = TestFunction::all(&read(context, "IR/availability")?);
    let verdicts = functions.iter().map(|it| (it.name.clone(), compare_availability(context, it)));
    results.cases("ops with the availability that MLIR gives them", 95.0, verdicts.collect());
    Ok(())
}

/// MLIR gives what one op needs: a range of versions, and lists of which each must have a member.
fn compare_availability(context: &Context, function: &TestFunction) -> Verdict {
    let expected = |label: &str| {
        function
            .text
            .lines()
            .find_map(|line| Some(line.split_once(label)?.1.trim()))
            .unwrap_or_default()
    };
    let groups = |label| expected(label).split(']').filter(|group| names(group).next().is_some());
    let own_module = function.text.lines().find(|line| line.trim().starts_with("spirv.module"));
    // With these models the module needs only what kernels have, so it hides no need of a shader.
    let is_of_kernels = expected("capabilities:").contains("Kernel");
    let models = if is_of_kernels { "Logical GLSL450" } else { "Logical OpenCL" };
    let module = own_module.map_or_else(|| function.in_module(models), String::from);
    let outcome = context.spvweld("requires - --format json").stdin(&module).run();
    let answer: Value =
        serde_json::from_slice(&outcome.stdout).map_err(|_| outcome.stderr.clone())?;
    let list = |key: &str| answer[key].to_string().replace('"', "");
    let (ours, extensions) = (capabilities(&list("capabilities")), list("extensions"));

    let of_module = ["Linkage", "Kernel", "Shader", "Int8", "Int16", "Int64", "Float16"];
    let extra = ours
        - capabilities(expected("capabilities:")).closure()
        - capabilities(&of_module.join(","));
    let is_removed = |version: &str| {
        let declared =
            module.replacen(" {", &format!(" requires #spirv.vce<{version}, [], []> {{"), 1);
        context.spvweld("check -").stdin(declared).run().stderr.contains("target/removed")
    };
    let last = expected("max version:");
    let agrees = format!("v{}", list("version")) == expected("min version:")
        && groups("capabilities:").all(|group| !(capabilities(group) & ours.closure()).is_empty())
        && extra.is_empty()
        && groups("extensions:").all(|group| names(group).any(|name| extensions.contains(name)))
        && names(&extensions).all(|name| expected("extensions:").contains(name))
        && (last.is_empty() || !is_removed(last) && (last == "v1.6" || is_removed("v1.6")));
    let checks =
        function.text.lines().filter(|line| line.contains("CHECK")).collect::<Vec<_>>().join("\n");
    agrees.then_some(()).ok_or(format!("ours v{} {ours:?} {extensions}\n{checks}", list("version")))
}
