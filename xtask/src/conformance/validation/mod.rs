//! Whether `check` gives spirv-val's verdict, on seeded faults and on the modules of its own tests.

mod faults;
mod generated;
mod mutation;
mod raw_strings;

use std::collections::BTreeMap;

use anyhow::Result;
use rayon::prelude::*;
use test_support::Peer;

pub(super) use self::faults::faults;
pub(super) use self::raw_strings::validator_tests;
use super::Context;
use super::corpus::Binary;
use super::results::Results;
use super::target::{check_all, first_error};

/// How many binaries one process is given.
const BATCH: usize = 400;
/// How many kinds of disagreement are printed.
const SHOWN: usize = 40;

#[derive(Clone, Copy)]
struct Environment {
    name: &'static str,
    /// spirv-val's flags for the features that the environment makes mandatory.
    flags: &'static str,
}

const UNIVERSAL: Environment = Environment { name: "spv1.6", flags: "" };
const VULKAN: Environment =
    Environment { name: "vulkan1.3", flags: "--uniform-buffer-standard-layout" };

/// A binary, with the first error of each validator.
struct Judged {
    binary: Binary,
    environment: Environment,
    theirs: Option<String>,
    ours: Option<String>,
}

/// Leaves out the binaries on which spirv-val crashes.
fn judge(context: &Context, environment: Environment, binaries: Vec<Binary>) -> Vec<Judged> {
    let judge_batch = |batch: Vec<Binary>| {
        let bytes: Vec<&[u8]> = batch.iter().map(|it| &it.bytes[..]).collect();
        let theirs = ask_spirv_val(context, environment, &bytes);
        let options = format!("-j 1 --target {}", environment.name);
        let ours = check_all(&context.scratch(), &options, bytes.into_iter());
        let judged =
            batch.into_iter().zip(theirs).zip(ours).filter_map(|((binary, theirs), ours)| {
                let ours = first_error(&ours).map(str::to_owned);
                Some(Judged { binary, environment, theirs: theirs?.err(), ours })
            });
        judged.collect::<Vec<_>>()
    };
    binaries.into_par_iter().chunks(BATCH).flat_map_iter(judge_batch).collect()
}

/// spirv-val's verdict on each binary, or `None` where it crashes. It reads them all in one run,
/// unless that leaves a verdict open.
fn ask_spirv_val(
    context: &Context,
    environment: Environment,
    binaries: &[&[u8]],
) -> Vec<Option<Result<(), String>>> {
    if binaries.is_empty() {
        return Vec::new();
    }
    let (scratch, Environment { name, flags }) = (context.scratch(), environment);
    for (index, bytes) in binaries.iter().enumerate() {
        scratch.write(format!("all/{index}.spv"), bytes);
    }
    let outcome = scratch.run_peer(Peer::SPIRV_VAL, &format!("--target-env {name} {flags} all"));
    let errors = outcome.stderr.lines().filter_map(|line| line.strip_prefix("error: "));
    let of_file = |error: &str| {
        let (index, rest) = error.strip_prefix("all/")?.split_once(".spv:")?;
        let message = rest.split_once(' ').map_or(rest, |it| it.1);
        Some((index.parse::<usize>().ok()?, message.to_owned()))
    };
    match (outcome.code, errors.map(of_file).collect::<Option<Vec<_>>>()) {
        (Some(code @ (0 | 1)), Some(errors)) if errors.is_empty() == (code == 0) => {
            let mut verdicts = vec![Some(Ok(())); binaries.len()];
            for (index, message) in errors.into_iter().rev() {
                verdicts[index] = Some(Err(message));
            }
            verdicts
        }
        (code, _) if binaries.len() == 1 => vec![(code == Some(1)).then_some(Err(outcome.stderr))],
        _ => {
            let parts = binaries.chunks(binaries.len().div_ceil(4));
            parts.flat_map(|part| ask_spirv_val(context, environment, part)).collect()
        }
    }
}

/// The least shares, in percent, of the invalid binaries that get an error and of the valid ones
/// that get none.
struct Floors {
    rejected: f64,
    accepted: f64,
}

/// Records the two figures. Since they leave room, a disagreement is printed but need not be listed.
fn score(context: &Context, results: &mut Results, all: &[Judged], floors: &Floors) -> Result<()> {
    let figures = [
        ("invalid for spirv-val, and rejected", true, floors.rejected),
        ("valid for spirv-val, and without an error", false, floors.accepted),
    ];
    for (label, is_invalid, floor) in figures {
        let (agreed, differing): (Vec<_>, Vec<_>) = all
            .iter()
            .filter(|it| it.theirs.is_some() == is_invalid)
            .partition(|it| it.ours.is_some() == is_invalid);
        results.figure(label, agreed.len(), agreed.len() + differing.len(), floor);
        agreed.iter().for_each(|it| results.case(&it.binary.name, Ok(())));
        let mut by_message: BTreeMap<String, Vec<(&Judged, &str)>> = BTreeMap::new();
        for it in differing {
            let message = it.theirs.as_ref().or(it.ours.as_ref()).map_or("", String::as_str);
            keep(context, it, message)?;
            let kind = message.chars().filter(|it| !it.is_ascii_digit()).take(60).collect();
            by_message.entry(kind).or_default().push((it, message));
        }
        let mut kinds = Vec::from_iter(by_message.into_values());
        kinds.sort_by_key(|all| std::cmp::Reverse(all.len()));
        for all in kinds.iter().take(SHOWN) {
            let (Judged { binary, environment, .. }, message) = all[0];
            println!(
                "    {} like {} for {}: {message:.200}",
                all.len(),
                binary.name,
                environment.name
            );
        }
    }
    Ok(())
}

/// Writes the binary, and what was said of it, to the folder of `--keep`.
fn keep(context: &Context, judged: &Judged, message: &str) -> Result<()> {
    let Some(folder) = &context.keep else { return Ok(()) };
    let folder = folder.join(judged.environment.name);
    let name = judged.binary.name.replace(|it: char| !it.is_ascii_alphanumeric(), "-");
    std::fs::create_dir_all(&folder)?;
    std::fs::write(folder.join(format!("{name}.spv")), &judged.binary.bytes)?;
    Ok(std::fs::write(folder.join(format!("{name}.txt")), format!("{message}\n"))?)
}

fn bytes_of(words: &[u32]) -> Vec<u8> {
    words.iter().flat_map(|word| word.to_le_bytes()).collect()
}
