//! MLIR deserializes our binary of a module to what it gets from its own.

use anyhow::Result;
use rayon::prelude::*;
use test_support::Peer;

use super::judges::ask_mlir;
use super::{Context, Results, Verdict, parts, same_text};

const DESERIALIZE: &str = "--no-implicit-module --deserialize-spirv --disable-symbolication";

pub(in crate::conformance) fn serialization(
    context: &Context,
    results: &mut Results,
) -> Result<()> {
    let parts = parts(context, &["llvm-22/Target/"])?;
    let valid = parts.iter().zip(ask_mlir("", &parts)).filter(|(_, it)| it.accepts());
    let valid: Vec<_> = valid.map(|(part, _)| part).collect();
    let compared: Vec<_> = valid
        .par_iter()
        .filter_map(|part| Some((&part.name, compare(context, &part.text)?)))
        .collect();
    let same = compared.iter().map(|&(name, ref it)| (name.clone(), it.deserialized.clone()));
    results.cases("modules that deserialize the same", 97.0, same.collect());
    let validated = compared
        .into_iter()
        .filter_map(|(name, it)| Some((format!("{name} in spirv-val"), it.validated?)));
    results.cases("binaries that are valid where MLIR's is", 100.0, validated.collect());
    Ok(())
}

struct Comparison {
    deserialized: Verdict,
    /// Nothing if MLIR's own binary is not valid.
    validated: Option<Verdict>,
}

/// Gives nothing if MLIR cannot take `text` to a binary and back.
fn compare(context: &Context, text: &str) -> Option<Comparison> {
    let theirs =
        Peer::MLIR_TRANSLATE.pipe(&format!("{} --disable-symbolication", Peer::SERIALIZE), text);
    let expected = theirs.succeeded().then(|| deserialize(&theirs.stdout).ok())??;
    let converted = context.spvweld("convert - -o - --allow target").stdin(text).run();
    let ours = converted.into_result().map(|outcome| outcome.stdout);
    let deserialized = ours.clone().and_then(|ours| {
        let found = deserialize(&ours)?;
        same_text(&expected, &found).or_else(|differs| {
            may_deserialize_to(&theirs.stdout, &found).then_some(()).ok_or(differs)
        })
    });
    let validated = validate(&theirs.stdout).is_ok().then(|| validate(&ours?));
    Some(Comparison { deserialized, validated })
}

fn deserialize(binary: &[u8]) -> Result<String, String> {
    Ok(Peer::MLIR_TRANSLATE.pipe(DESERIALIZE, binary).into_result()?.text())
}

/// The order in which MLIR writes the constants of a branch changes from run to run.
fn may_deserialize_to(binary: &[u8], text: &str) -> bool {
    const RUNS: usize = 24;
    let run = Peer::MLIR_TRANSLATE.with(DESERIALIZE).stdin(binary);
    (0..RUNS).any(|_| run.run().text() == text)
}

fn validate(binary: &[u8]) -> Verdict {
    Peer::validate("", binary).into_result().map(drop)
}
