//! The passes give what mlir-opt gives, and do not change what a function computes.

use anyhow::Result;
use rayon::prelude::*;
use test_support::{Outcome, Peer, Program, Workload};

use super::Context;
use super::results::{Results, Verdict, same_text};

const TRANSFORMS: &str = "llvm-22/Dialect/SPIRV/Transforms";
const TO_LLVM: &str = "llvm-22/Conversion/SPIRVToLLVM";
const SEEDS: u64 = 8;

/// A pass, MLIR's tests for it, and the least share of them in percent on which we must agree.
const TESTS: [(&str, &str, &str, f64); 7] = [
    ("--spirv-lower-abi-attrs", TRANSFORMS, "abi-", 87.0),
    ("--decorate-spirv-composite-type-layout", TRANSFORMS, "layout-decoration", 100.0),
    ("--inline=default-pipeline=", TRANSFORMS, "inlining", 100.0),
    ("--inline", TRANSFORMS, "inlining", 90.0),
    ("--canonicalize", TRANSFORMS, "canonicalize", 96.0),
    ("--convert-spirv-to-llvm", TO_LLVM, "", 88.0),
    ("--convert-spirv-to-llvm=client-api=OpenCL", TO_LLVM, "spirv-storage-class", 100.0),
];

pub(super) fn against_mlir(context: &Context, results: &mut Results) -> Result<()> {
    for (flag, folder, prefix, floor) in TESTS {
        let mut parts = context.corpus.parts(&format!("{folder}/{prefix}"))?;
        parts.retain(|part| !part.name.contains("lower-host"));
        let verdicts = parts.par_iter().map(|part| {
            let name = part.name.trim_start_matches(folder).trim_start_matches('/');
            (format!("{flag} {name}"), same_output(context, flag, &part.text))
        });
        results.cases(flag, floor, verdicts.collect());
    }
    let verdicts = (0..4).into_par_iter().map(|seed| {
        let text = Workload { seed, ..Workload::STANDARD }.text(0);
        (format!("--inline seed {seed}"), same_output(context, "--inline", &text))
    });
    results.cases("--inline on generated modules", 100.0, verdicts.collect());
    Ok(())
}

/// Both refuse `text`, or their results are equal once mlir-opt has printed ours.
fn same_output(context: &Context, flag: &str, text: &str) -> Verdict {
    let theirs = Peer::MLIR_OPT.pipe(flag, text);
    let ours = context.spvweld(&format!("opt - {flag}")).stdin(text).run();
    match (theirs.succeeded(), ours.code) {
        (false, Some(1)) => Ok(()),
        (false, Some(0)) => Err(format!("only mlir-opt refuses it: {}", theirs.stderr)),
        _ => {
            let ours = Peer::MLIR_OPT.pipe("", ours.into_result()?.stdout).into_result()?.text();
            same_text(&theirs.text(), &ours)
        }
    }
}

pub(super) fn when_run(context: &Context, results: &mut Results) -> Result<()> {
    let mut programs: Vec<_> =
        (0..SEEDS).map(|seed| (format!("seed {seed}"), Program::generate(seed))).collect();
    programs.push(("each step".into(), Program::of_each_step()));
    let (lowered, inlined): (Vec<_>, Vec<_>) = (programs.par_iter())
        .map(|(name, program)| {
            let expected = as_generated(program);
            let judge = |label: &str, actual| {
                (format!("{name}, {label}"), same_results(&expected, actual, |a, b| a == b))
            };
            let lowered = judge("lowered", on_cpu(context, program));
            let inlined = ["--inline", "--inline=default-pipeline="]
                .map(|flag| judge(flag, after_pass(context, program, flag)));
            (lowered, inlined)
        })
        .unzip();
    results.cases("programs that return the same under mlir-runner", 100.0, lowered);
    results.cases("programs that return the same once inlined", 100.0, inlined.concat());

    let math = Program::of_rounded_math();
    let is_close = |a, b| {
        let (a, b) = (f32::from_bits(a), f32::from_bits(b));
        (a - b).abs() <= 1e-3 * a.abs().max(1.0)
    };
    let verdict = same_results(&as_generated(&math), on_cpu(context, &math), is_close);
    results.cases("the same for math, to a thousandth", 100.0, vec![("math".into(), verdict)]);
    Ok(())
}

/// What each function returned for each input, or why it did not run.
type Returned = Result<Vec<Vec<u32>>, String>;

/// The reference, in which spvweld has no part.
fn as_generated(program: &Program) -> Returned {
    on_lavapipe(program, Peer::MLIR_TRANSLATE.pipe(Peer::SERIALIZE, program.kernel()))
}

fn after_pass(context: &Context, program: &Program, flag: &str) -> Returned {
    let opt = context.spvweld(&format!("opt - --emit spv --allow target/unneeded {flag}"));
    on_lavapipe(program, opt.stdin(program.kernel()).run())
}

fn on_lavapipe(program: &Program, translation: Outcome) -> Returned {
    let binary = translation.into_result()?.stdout;
    Peer::validate("--target-env vulkan1.1", &binary).into_result()?;
    Ok(program.run_on_lavapipe(&binary))
}

fn on_cpu(context: &Context, program: &Program) -> Returned {
    let lowered = context.spvweld("opt - --convert-spirv-to-llvm").stdin(program.library()).run();
    program.run_on_cpu(&lowered.into_result()?.text())
}

fn same_results(
    expected: &Returned,
    actual: Returned,
    agree: impl Fn(u32, u32) -> bool,
) -> Verdict {
    let (expected, actual) = (expected.as_ref()?, actual?);
    if expected.is_empty() || expected.len() != actual.len() {
        return Err(format!("{} functions returned, and not {}", actual.len(), expected.len()));
    }
    for (number, (expected, actual)) in expected.iter().zip(actual).enumerate() {
        if expected.len() != actual.len()
            || !expected.iter().zip(&actual).all(|(&a, &b)| agree(a, b))
        {
            return Err(format!("@f{number} returns\n{actual:x?}, and not\n{expected:x?}"));
        }
    }
    Ok(())
}
