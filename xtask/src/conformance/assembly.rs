//! Assembly is read as spirv-as reads it and written as spirv-dis writes it, and one wrong id in it
//! is one error.

use anyhow::Result;
use rayon::prelude::*;
use test_support::{Finding, Peer};

use super::Context;
use super::corpus::Binary;
use super::results::{Results, Verdict};

/// The bytes of a binary's header that name its generator.
const GENERATOR: std::ops::Range<usize> = 8..12;

/// Each binary takes five processes, so of a larger set only this many, evenly spread, are judged
/// in each round.
const SAMPLE_PER_ROUND: usize = 125;

pub(super) fn run(context: &Context, results: &mut Results) -> Result<()> {
    let sample = |binaries: Vec<Binary>| -> Vec<Binary> {
        let step = binaries.len().div_ceil(SAMPLE_PER_ROUND * context.rounds);
        // libclc is the last of its set.
        binaries.into_iter().rev().step_by(step.max(1)).collect()
    };
    let shaders: Vec<_> = context.shader_sets()?.into_iter().flat_map(sample).collect();
    let kernels = sample(context.kernels_and_library()?);
    let listed = |binary: &Binary| Peer::SPIRV_DIS.pipe("-", &binary.bytes).success().text();
    let binaries: Vec<_> = shaders.iter().chain(&kernels).collect();
    let texts: Vec<_> = binaries.par_iter().map(|it| listed(it)).collect();
    let verdicts = binaries.par_iter().zip(&texts).map(|(binary, text)| {
        let (read, written) = both_directions(context, binary, text);
        ((format!("{} read", binary.name), read), (format!("{} written", binary.name), written))
    });
    let (read, written) = verdicts.unzip();
    results.cases("spirv-dis's text gives the words of spirv-as", 100.0, read);
    results.cases("our text gives spirv-as the words that spirv-dis's does", 100.0, written);
    wrong_ids(context, results, &shaders, &texts);
    Ok(())
}

fn both_directions(context: &Context, binary: &Binary, text: &str) -> (Verdict, Verdict) {
    let assemble = |text: &str| {
        let version =
            text.lines().find_map(|it| it.strip_prefix("; Version: ")).unwrap_or_default();
        Peer::SPIRV_AS.pipe(&format!("--target-env spv{version} - -o -"), text).into_result()
    };
    let expected = assemble(text).map(|it| it.stdout);
    let same = |mut found: Vec<u8>| {
        let expected = expected.as_ref()?;
        found[GENERATOR].copy_from_slice(&expected[GENERATOR]);
        (found == *expected).then_some(()).ok_or_else(|| "the words differ".to_owned())
    };
    let convert = |kind, input: &[u8]| {
        context
            .spvweld(&format!("convert - -o - --allow target --emit {kind}"))
            .stdin(input)
            .run()
            .into_result()
    };
    let read = convert("spv", text.as_bytes()).and_then(|it| same(it.stdout));
    let written =
        convert("spvasm", &binary.bytes).and_then(|it| same(assemble(&it.text())?.stdout));
    (read, written)
}

/// Replaces one use of an id in each shader's `texts` by a name that nothing defines.
fn wrong_ids(context: &Context, results: &mut Results, shaders: &[Binary], texts: &[String]) {
    let (scratch, mut random) = (context.scratch(), fastrand::Rng::with_seed(context.seed));
    // Strings and definitions are matched only to be passed over.
    let id_use =
        regex_lite::Regex::new(r#"(?s)"(?:[^"\\]|\\.)*"|%\w+ =|(%\w+)"#).expect("it is valid");
    let mut lines = Vec::new();
    for (index, text) in texts.iter().take(shaders.len()).enumerate() {
        let uses: Vec<_> = id_use.captures_iter(text).filter_map(|it| it.get(1)).collect();
        let chosen = uses[random.usize(..uses.len())];
        let (before, after) = (&text[..chosen.start()], &text[chosen.end()..]);
        scratch.write(format!("{index}.spvasm"), format!("{before}%mistaken{after}"));
        lines.push(before.matches('\n').count() as u32 + 1);
    }
    let found = scratch.run("check . --format json").exits(1).findings();
    let verdicts = shaders.iter().zip(lines).enumerate().map(|(index, (shader, line))| {
        let path = format!("{index}.spvasm");
        let errors: Vec<&Finding> =
            found.iter().filter(|it| it.path == path && it.is_error()).collect();
        let verdict = match errors[..] {
            [only] if only.line == Some(line) => Ok(()),
            _ => Err(format!("line {line} gives {errors:?}")),
        };
        (format!("{} with a wrong id", shader.name), verdict)
    });
    results.cases("one wrong id is one error, on its line", 100.0, verdicts.collect());
}
