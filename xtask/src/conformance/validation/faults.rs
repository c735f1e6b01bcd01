//! Seeded faults in real and generated binaries: `check` finds them, and no command writes one out.

use std::fmt::Write;

use anyhow::Result;
use fastrand::Rng;
use rayon::prelude::*;
use spvweld_spec::grammar;
use spvweld_spec::spirv::{Capability, Op};
use test_support::{Scratch, instructions_of};

use super::generated::module_with;
use super::mutation::{Fault, Original};
use super::{
    BATCH, Environment, Floors, Judged, UNIVERSAL, VULKAN, ask_spirv_val, judge, keep, score,
};
use crate::conformance::Context;
use crate::conformance::corpus::Binary;
use crate::conformance::results::Results;

/// For each round: the modules for an opcode, the mutants of a real binary and of a valid generated
/// one, and the invalid binaries for which each command gets a process of its own.
const MODULES_PER_OPCODE: usize = 1;
const MUTANTS_OF_REAL: usize = 4;
const MUTANTS_OF_GENERATED: usize = 1;
const COMMAND_SAMPLES: usize = 25;

/// How often operands are drawn for one module before its opcode counts as not covered.
const DRAWS: usize = 200;

pub(in crate::conformance) fn faults(context: &Context, results: &mut Results) -> Result<()> {
    let mut judged = generated(context, results);
    let real = [(VULKAN, context.shaders()?), (UNIVERSAL, context.corpus.kernels()?)];
    for (environment, binaries) in real {
        let originals = judge(context, environment, binaries);
        judged.extend(mutants(context, &originals, MUTANTS_OF_REAL, |_| None));
        judged.extend(originals);
    }
    // spirv-val cannot read these, and `check` follows their specification.
    judged.retain(|it| !has_capability(&it.binary.bytes, Capability::LongCompositesINTEL));
    score(context, results, &judged, &Floors { rejected: 99.5, accepted: 100.0 })?;
    // What `check` misses, the commands miss too, and the first figure has counted it.
    let invalid: Vec<_> =
        judged.iter().filter(|it| it.theirs.is_some() && it.ours.is_some()).collect();
    nothing_is_written(context, results, &invalid)
}

/// Modules for every opcode of the grammar, and mutants of those that are valid.
fn generated(context: &Context, results: &mut Results) -> Vec<Judged> {
    let of_row = |row: &'static grammar::Instruction| {
        let mut random = Rng::with_seed(context.seed << 16 | u64::from(row.opcode));
        let modules = (0..context.rounds * MODULES_PER_OPCODE).filter_map(|number| {
            let bytes = (0..DRAWS).find_map(|_| module_with(row, &mut random))?;
            Some(Binary { name: format!("{} {number}", row.name), bytes })
        });
        modules.collect::<Vec<_>>()
    };
    let modules: Vec<_> = grammar::instructions().par_iter().map(of_row).collect();
    let covered = modules.iter().filter(|it| !it.is_empty()).count();
    results.figure("opcodes that have a generated module", covered, modules.len(), 100.0);
    let mut judged = judge(context, UNIVERSAL, modules.into_iter().flatten().collect());
    let opcode_of =
        |it: &Binary| Some(grammar::instruction_named(it.name.split(' ').next()?)?.opcode);
    judged.extend(mutants(context, &judged, MUTANTS_OF_GENERATED, opcode_of));
    judged
}

/// The mutants of those `originals` that are valid, which all have one environment.
fn mutants(
    context: &Context,
    originals: &[Judged],
    count: usize,
    opcode_of: fn(&Binary) -> Option<u32>,
) -> Vec<Judged> {
    let mutate = |(index, Judged { binary, .. }): (usize, &Judged)| {
        let mut random = Rng::with_seed(context.seed << 32 | index as u64);
        let original = Original::new(&binary.bytes);
        let mutants = (0..context.rounds * count).map(|number| {
            let fault = Fault::ALL[random.usize(..Fault::ALL.len())];
            let bytes = original.with(fault, opcode_of(binary), &mut random);
            Binary { name: format!("{} {fault:?} {number}", binary.name), bytes }
        });
        mutants.collect::<Vec<_>>()
    };
    let valid = originals.par_iter().enumerate().filter(|(_, it)| it.theirs.is_none());
    let environment = originals.first().map_or(UNIVERSAL, |it| it.environment);
    judge(context, environment, valid.flat_map_iter(mutate).collect())
}

/// What a command has made of an invalid binary: an output, none, or a crash.
struct Attempt<'a> {
    input: &'a Judged,
    command: &'static str,
    output: Result<Option<Vec<u8>>, String>,
}

/// `build` links each binary, since it takes them all in one run. The other commands get a sample.
fn nothing_is_written(context: &Context, results: &mut Results, invalid: &[&Judged]) -> Result<()> {
    let mut attempts: Vec<_> =
        invalid.par_chunks(BATCH).flat_map_iter(|batch| build_each(context, batch)).collect();
    // A binary that a link mends is well formed, so the commands get furthest with it.
    let mended = attempts.iter().filter(|it| matches!(it.output, Ok(Some(_)))).map(|it| it.input);
    let (mut random, count) = (Rng::with_seed(context.seed), context.rounds * COMMAND_SAMPLES);
    let mut sample = random.choose_multiple(mended, count / 4);
    sample.extend(random.choose_multiple(invalid.iter().copied(), count - sample.len()));
    let run_commands = |input: &'_ Judged| {
        let scratch = context.scratch();
        scratch.write("in.spv", &input.binary.bytes);
        ["link", "convert", "opt"].map(|command| {
            let target = input.environment.name;
            let outcome =
                scratch.run(&format!("{command} in.spv -o {command}.spv --target {target}"));
            let output = written(&scratch, &format!("{command}.spv"));
            (
                command,
                if matches!(outcome.code, Some(0 | 1)) { Ok(output) } else { Err(outcome.stderr) },
            )
        })
    };
    attempts.par_extend(sample.into_par_iter().flat_map_iter(|input| {
        run_commands(input).map(|(command, output)| Attempt { input, command, output })
    }));

    let mut verdicts: Vec<_> = attempts.iter().map(|it| it.output.clone().map(drop)).collect();
    for environment in [UNIVERSAL, VULKAN] {
        let outputs = attempts.iter().enumerate().filter_map(|(index, it)| {
            let bytes = it.output.as_ref().ok()?.as_deref()?;
            (it.judge_of(bytes).name == environment.name).then_some((index, bytes))
        });
        let (indices, outputs): (Vec<_>, Vec<_>) = outputs.unzip();
        for (index, verdict) in
            indices.into_iter().zip(ask_spirv_val(context, environment, &outputs))
        {
            verdicts[index] =
                verdict.unwrap_or_else(|| Err("spirv-val crashes on the output".into()));
        }
    }
    let mut named = Vec::new();
    for (Attempt { input, command, .. }, verdict) in attempts.iter().zip(verdicts) {
        if let Err(message) = &verdict {
            keep(context, input, &format!("after `{command}`: {message}"))?;
        }
        named.push((format!("{command} of {}", input.binary.name), verdict));
    }
    results.cases("runs on an invalid binary that write nothing invalid", 100.0, named);
    Ok(())
}

impl Attempt<'_> {
    /// No device sees a library that a link writes.
    fn judge_of(&self, output: &[u8]) -> Environment {
        let is_library =
            matches!(self.command, "link" | "build") && has_capability(output, Capability::Linkage);
        if is_library { UNIVERSAL } else { self.input.environment }
    }
}

/// Builds a manifest that has a group for each binary.
fn build_each<'a>(context: &Context, batch: &[&'a Judged]) -> Vec<Attempt<'a>> {
    let (scratch, mut manifest) = (context.scratch(), String::new());
    for (index, it) in batch.iter().enumerate() {
        scratch.write(format!("in/{index}.spv"), &it.binary.bytes);
        _ = writeln!(
            manifest,
            "[[link]]\ninputs = [\"in/{index}.spv\"]\noutput = \"out/{index}.spv\"\ntarget = \"{}\"",
            it.environment.name
        );
    }
    let outcome =
        scratch.write("spvweld.toml", manifest).run("build --no-cache -j 1 --format json");
    let is_refused = |it: &test_support::Finding| it.is_error() && it.code.starts_with("manifest/");
    let has_run = matches!(outcome.code, Some(0 | 1)) && !outcome.findings().iter().any(is_refused);
    let attempt = |(index, &input)| {
        let output = written(&scratch, &format!("out/{index}.spv"));
        Attempt {
            input,
            command: "build",
            output: has_run.then_some(output).ok_or_else(|| outcome.stderr.clone()),
        }
    };
    batch.iter().enumerate().map(attempt).collect()
}

fn written(scratch: &Scratch, name: &str) -> Option<Vec<u8>> {
    std::fs::read(scratch.path(name)).ok()
}

fn has_capability(binary: &[u8], capability: Capability) -> bool {
    let declarations = instructions_of(binary, Op::Capability as u32);
    declarations.iter().any(|it| it.last() == Some(&(capability as u32)))
}
