//! The modules that stand whole, as raw strings, in spirv-val's own tests.

use std::collections::BTreeSet;

use anyhow::{Context as _, Result};
use rayon::prelude::*;
use spvweld_assembly::assemble;
use spvweld_spec::Target;

use super::{Environment, Floors, UNIVERSAL, VULKAN, bytes_of, judge, score};
use crate::conformance::Context;
use crate::conformance::corpus::Binary;
use crate::conformance::results::Results;

const ENVIRONMENTS: [Environment; 4] = [
    Environment { name: "spv1.3", flags: "" },
    UNIVERSAL,
    Environment { name: "vulkan1.1", flags: "" },
    VULKAN,
];

pub(in crate::conformance) fn validator_tests(
    context: &Context,
    results: &mut Results,
) -> Result<()> {
    let folder = context.validator_tests.as_ref();
    let folder = folder.context("give `--validator-tests` the folder `test/val` of SPIRV-Tools")?;
    let (mut modules, mut seen) = (Vec::new(), BTreeSet::new());
    for file in folder.files("", ".cpp")? {
        let source = std::fs::read_to_string(&file.path)?;
        let new = whole_modules(&source).into_iter().filter(|it| seen.insert(it.1.to_owned()));
        modules.extend(new.map(|(line, text)| (format!("{}:{line}", file.name), text.to_owned())));
    }
    let mut judged = Vec::new();
    for environment in ENVIRONMENTS {
        let version = Target::named(environment.name).map(|it| it.version());
        let binaries = modules.par_iter().filter_map(|(name, text)| {
            let assembly = Some(assemble(text, version)).filter(|it| it.errors.is_empty())?;
            Some(Binary { name: name.clone(), bytes: bytes_of(&assembly.words) })
        });
        let binaries: Vec<_> = binaries.collect();
        println!(
            "  {}: {} of {} modules assemble",
            environment.name,
            binaries.len(),
            modules.len()
        );
        judged.extend(judge(context, environment, binaries));
    }
    score(context, results, &judged, &Floors { rejected: 98.0, accepted: 99.0 })
}

/// The line and the text of each raw string of C++ that is a module, and is joined to no other.
fn whole_modules(source: &str) -> Vec<(usize, &str)> {
    let (mut modules, mut line, mut rest) = (Vec::new(), 1, source);
    while let Some((before, opened)) = rest.split_once("R\"(")
        && let Some((text, after)) = opened.split_once(")\"")
    {
        line += before.matches('\n').count();
        let is_alone = before.trim_end().ends_with(['=', '('])
            && !before.trim_end().ends_with("+=")
            && after.trim_start().starts_with([';', ')', ',']);
        if is_alone && text.contains("OpCapability") && text.contains("OpMemoryModel") {
            modules.push((line, text));
        }
        line += text.matches('\n').count();
        rest = after;
    }
    modules
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_a_string_that_stands_alone_is_a_module() {
        let module = "OpCapability\nOpMemoryModel";
        let source = format!("a = R\"({module})\" + b;\nc = R\"({module})\";\nd = R\"(OpNop)\";");
        assert_eq!(super::whole_modules(&source), [(3, module)]);
    }
}
