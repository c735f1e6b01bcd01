//! spvweld reads, verifies, prints and serializes the dialect as MLIR 22 does.

mod formatting;
mod judges;
mod serialization;

use anyhow::Result;
use rayon::prelude::*;
use test_support::{Mutation, Specimen, Vocabulary};

pub(super) use self::formatting::{formatting, upgrade};
use self::judges::{Opinion, ask_mlir, ask_spvweld};
pub(super) use self::serialization::serialization;
use super::Context;
use super::corpus::Part;
use super::results::{Results, Verdict, same_text};

const FOLDERS: [&str; 3] =
    ["llvm-22/Dialect/", "llvm-22/Target/", "llvm-22/Conversion/SPIRVToLLVM/"];
/// SPIR-V beside and within other dialects.
const MIXED_FOLDERS: [&str; 3] =
    ["iree/", "llvm-22/Integration/", "llvm-22/Conversion/GPUToSPIRV/"];

fn parts(context: &Context, folders: &[&str]) -> Result<Vec<Part>> {
    let parts: Result<Vec<_>> = folders.iter().map(|it| context.corpus.parts(it)).collect();
    Ok(parts?.into_iter().flatten().collect())
}

/// The parts that mlir-opt accepts, each with the IR that it reads.
fn valid_parts(context: &Context, folders: &[&str]) -> Result<Vec<(Part, String)>> {
    let parts = parts(context, folders)?;
    let opinions = ask_mlir(judges::GENERIC, &parts);
    Ok(parts.into_iter().zip(opinions).filter_map(|(part, it)| Some((part, it.printed?))).collect())
}

fn same_verdict(theirs: &Opinion, ours: &Opinion) -> Verdict {
    match theirs.accepts() == ours.accepts() && !ours.has_crashed {
        true => Ok(()),
        false => Err(format!("mlir-opt: {theirs}\nspvweld: {ours}")),
    }
}

/// Valid parts are accepted, and invalid ones are rejected on the line that mlir-opt names.
pub(super) fn verdicts(context: &Context, results: &mut Results) -> Result<()> {
    let parts = parts(context, &FOLDERS)?;
    let (theirs, ours) = (ask_mlir("", &parts), ask_spvweld(context, &parts));
    let (mut valid, mut invalid, mut placed) = (Vec::new(), Vec::new(), Vec::new());
    for ((part, theirs), ours) in parts.iter().zip(&theirs).zip(&ours) {
        let verdict = (part.name.clone(), same_verdict(theirs, ours));
        if theirs.accepts() {
            valid.push(verdict);
        } else if let Some(first) = theirs.errors.first() {
            invalid.push(verdict);
            let is_there = ours.errors.iter().any(|error| error.line == first.line);
            let difference = || format!("mlir-opt: {theirs}\nspvweld: {ours}");
            placed.push((part.name.clone(), is_there.then_some(()).ok_or_else(difference)));
        }
    }
    results.cases("valid parts without an error", 100.0, valid);
    results.cases("invalid parts with an error", 99.0, invalid);
    results.cases("invalid parts with an error on mlir-opt's line", 95.0, placed);
    Ok(())
}

/// The verdicts agree on valid parts with one token changed.
pub(super) fn mutations(context: &Context, results: &mut Results) -> Result<()> {
    let valid = valid_parts(context, &FOLDERS)?;
    let valid: Vec<_> =
        valid.par_iter().map(|(part, _)| (part, Specimen::new(&part.text))).collect();
    let mut random = fastrand::Rng::with_seed(context.seed);
    let everywhere = Vocabulary::of(valid.iter().map(|(_, specimen)| specimen));
    let (mut single, mut throughout) = (Vec::new(), Vec::new());
    for file in valid.chunk_by(|a, b| a.0.file() == b.0.file()) {
        // The ops and enumerants of one file are alike, so they tell finer rules apart.
        let nearby = Vocabulary::of(file.iter().map(|(_, specimen)| specimen));
        for &(part, ref specimen) in file {
            for _ in 0..context.rounds {
                single.extend(
                    [&nearby, &everywhere].map(|it| (part, it.mutate(specimen, &mut random))),
                );
                throughout
                    .extend(nearby.replace_throughout(specimen, &mut random).map(|it| (part, it)));
            }
        }
    }
    results.cases("one token changed", 98.0, compare_mutations(context, &single));
    results.cases("one token changed throughout", 98.0, compare_mutations(context, &throughout));
    Ok(())
}

fn compare_mutations(context: &Context, mutations: &[(&Part, Mutation)]) -> Vec<(String, Verdict)> {
    let texts: Vec<_> = mutations.iter().map(|(_, mutation)| &*mutation.text).collect();
    let opinions = ask_mlir("", &texts).into_iter().zip(ask_spvweld(context, &texts));
    // Where mlir-opt crashes, it has no verdict to agree with.
    let judged = mutations
        .iter()
        .zip(opinions)
        .filter(|(_, (theirs, ours))| !theirs.has_crashed || ours.has_crashed);
    let name = |part: &Part, mutation: &Mutation| format!("{} {}", part.name, mutation.description);
    judged
        .map(|((part, mutation), (theirs, ours))| {
            (name(part, mutation), same_verdict(&theirs, &ours))
        })
        .collect()
}

/// mlir-opt reads what `spvweld opt` prints as the IR of the original.
pub(super) fn printing(context: &Context, results: &mut Results) -> Result<()> {
    let valid = valid_parts(context, &[&FOLDERS[..], &MIXED_FOLDERS].concat())?;
    let originals: Vec<_> = valid.iter().map(|(part, _)| &*part.text).collect();
    let read_back = |printed: Vec<String>| ask_mlir(judges::GENERIC, &printed);
    let theirs = read_back(
        ask_mlir("", &originals).into_iter().map(|it| it.printed.unwrap_or_default()).collect(),
    );
    let ours = read_back(
        originals
            .par_iter()
            .map(|text| context.spvweld("opt -").stdin(text).run().text())
            .collect(),
    );
    let survivors = valid
        .iter()
        .zip(theirs)
        .zip(ours)
        .filter(|(((_, ir), theirs), _)| theirs.printed.as_ref() == Some(ir));
    let verdicts = survivors.map(|(((part, ir), _), ours)| {
        let verdict = match &ours.printed {
            Some(printed) => same_text(ir, printed),
            None => Err(ours.to_string()),
        };
        (part.name.clone(), verdict)
    });
    results.cases("parts that read back the same", 100.0, verdicts.collect());
    Ok(())
}

/// Modules within the ops of other dialects are checked, and those ops cause no error.
pub(super) fn foreign(context: &Context, results: &mut Results) -> Result<()> {
    let parts = parts(context, &MIXED_FOLDERS)?;
    let clean = parts.iter().zip(ask_spvweld(context, &parts));
    let verdicts = clean.map(|(part, ours)| {
        (part.name.clone(), ours.accepts().then_some(()).ok_or_else(|| ours.to_string()))
    });
    results.cases("parts without an error", 100.0, verdicts.collect());
    let with_module: Vec<_> =
        parts.iter().filter(|part| part.text.contains(" { spirv.Return }")).collect();
    let broken: Vec<_> = with_module
        .iter()
        .map(|part| part.text.replace(" { spirv.Return }", " { spirv.Unreachable }"))
        .collect();
    let opinions = ask_spvweld(context, &broken);
    let verdicts = with_module.iter().zip(opinions).map(|(part, ours)| {
        let verdict = if ours.errors.is_empty() { Err(ours.to_string()) } else { Ok(()) };
        (format!("{} with an error", part.name), verdict)
    });
    results.cases("errors found within foreign ops", 100.0, verdicts.collect());
    Ok(())
}

/// A file as some editor saves it has the errors of the clean file, on the same lines.
pub(super) fn saved_files(context: &Context, results: &mut Results) -> Result<()> {
    type Save = fn(&str) -> String;
    const WAYS: [(&str, Save); 5] = [
        ("CRLF", |text| text.replace('\n', "\r\n")),
        ("a byte-order mark", |text| format!("\u{feff}{text}")),
        ("tabs", |text| text.replace("  ", "\t")),
        ("no final newline", |text| text.trim_end().to_owned()),
        ("comments that are not ASCII", |text| text.replace('\n', " // é 字 🦀\n")),
    ];
    let parts = parts(context, &FOLDERS)?;
    let clean = ask_spvweld(context, &parts);
    for (way, save) in WAYS {
        let saved: Vec<_> = parts.iter().map(|part| save(&part.text)).collect();
        let opinions = ask_spvweld(context, &saved);
        let verdicts = parts.iter().zip(&clean).zip(opinions).map(|((part, clean), saved)| {
            (format!("{} with {way}", part.name), same_text(&clean.to_string(), &saved.to_string()))
        });
        results.cases(&format!("the same with {way}"), 100.0, verdicts.collect());
    }
    Ok(())
}
