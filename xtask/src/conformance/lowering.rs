//! We convert what mlir-opt converts, and lowered kernels compute what MLIR computes on the CPU.

use std::collections::HashMap;

use anyhow::Result;
use rayon::prelude::*;
use regex_lite::{Captures, Regex};
use test_support::{Kernel, Peer};

use super::Context;
use super::corpus::Part;
use super::results::{Results, Verdict, same_text};

const CONVERSIONS: &str = "llvm-22/Conversion/";
const INTEGRATION: &str = "llvm-22/Integration/GPU/Vulkan/";
const SEEDS: u64 = 8;

/// The flag for the files whose names start in each way. The first that fits counts.
const FLAGS: [(&str, &str); 9] = [
    ("ArithToSPIRV/", "--convert-arith-to-spirv"),
    ("ControlFlowToSPIRV/", "--convert-cf-to-spirv"),
    ("FuncToSPIRV/", "--convert-func-to-spirv"),
    ("GPUToSPIRV/builtins-opencl", "--convert-gpu-to-spirv=use-64bit-index=true"),
    ("GPUToSPIRV/", "--convert-gpu-to-spirv"),
    ("MathToSPIRV/", "--convert-math-to-spirv"),
    ("MemRefToSPIRV/map-storage-class", "--map-memref-spirv-storage-class"),
    ("MemRefToSPIRV/", "--convert-memref-to-spirv"),
    ("SCFToSPIRV/", "--convert-scf-to-spirv"),
];

/// The kernels that have no `vector` ops, with the workgroups that their hosts launch.
const LAUNCHES: [(&str, [u32; 3]); 10] = [
    ("addf", [8, 1, 1]),
    ("addf_if", [8, 1, 1]),
    ("addi", [8, 8, 8]),
    ("addi8", [8, 8, 8]),
    ("addui_extended", [4, 1, 1]),
    ("mulf", [4, 4, 1]),
    ("smul_extended", [8, 1, 1]),
    ("subf", [8, 4, 4]),
    ("time", [128, 1, 1]),
    ("umul_extended", [8, 1, 1]),
];

/// A part that mlir-opt converts.
struct Conversion {
    name: String,
    theirs: String,
    /// As mlir-opt prints it.
    ours: Result<String, String>,
}

pub(super) fn against_mlir(context: &Context, results: &mut Results) -> Result<()> {
    let parts = context.corpus.parts(CONVERSIONS)?;
    let all: Vec<_> = parts.par_iter().filter_map(|part| convert(context, part)).collect();
    let accepted = all.iter().filter(|it| it.ours.is_ok()).count();
    results.figure("converted to IR that mlir-opt accepts", accepted, all.len(), 90.0);
    let identical = all.iter().filter(|it| it.ours.as_ref() == Ok(&it.theirs)).count();
    results.figure("identical", identical, all.len(), 65.0);
    let verdicts =
        all.into_iter().map(|it| (it.name, it.ours.and_then(|ours| same_ops(&ours, &it.theirs))));
    results.cases("identical but for where the constants stand", 72.0, verdicts.collect());
    Ok(())
}

fn convert(context: &Context, part: &Part) -> Option<Conversion> {
    let name = part.name.strip_prefix(CONVERSIONS)?;
    let (_, flag) = FLAGS.iter().find(|(prefix, _)| name.starts_with(prefix))?;
    let mlir_opt = |flag: &str, text: &[u8]| {
        Peer::MLIR_OPT.pipe(&format!("--allow-unregistered-dialect {flag}"), text).into_result()
    };
    let theirs = mlir_opt(flag, part.text.as_bytes()).ok()?.text();
    let ours = context.spvweld(&format!("opt - {flag}")).stdin(&part.text).run().into_result();
    let ours = ours.and_then(|ours| mlir_opt("", &ours.stdout));
    let ours = ours.map(|ours| without_strictness(&ours.text()));
    Some(Conversion { name: name.to_owned(), theirs, ours })
}

/// mlir-opt lets a driver reassociate and fuse every float op. What forbids that in our output would
/// hide all other differences in a part, and `tests/lowering/floats.rs` checks it.
fn without_strictness(text: &str) -> String {
    let marks =
        r"( attributes)? \{(no_contraction|spvweld.contraction_off)\}|, spvweld.contraction_off";
    Regex::new(marks).expect("a valid pattern").replace_all(text, "").into_owned()
}

/// mlir-opt leaves unused constants behind, and repeats the others.
fn same_ops(ours: &str, theirs: &str) -> Verdict {
    let [ours, theirs] = [ours, theirs].map(with_constants_in_place);
    same_text(&theirs, &ours)
}

/// `text` with each use of a constant replaced by its value. A constant's name has no number that
/// other values would have had.
fn with_constants_in_place(text: &str) -> String {
    let value = Regex::new(r"%\w+").expect("a valid pattern");
    let (mut constants, mut lines) = (HashMap::new(), String::new());
    for line in text.lines() {
        if let Some((name, constant)) = line.trim().split_once(" = spirv.Constant ") {
            constants.insert(name, constant);
        } else {
            let written = |name: &Captures| {
                constants.get(&name[0]).map_or(name[0].to_owned(), |it| format!("({it})"))
            };
            lines.extend([&value.replace_all(line, written), "\n"]);
        }
    }
    lines
}

pub(super) fn when_run(context: &Context, results: &mut Results) -> Result<()> {
    let judge = |(name, kernel): (String, Kernel)| {
        (name, kernel.compare(context.spvweld(""), |a, b| a == b))
    };
    let mut of_mlir = Vec::new();
    for (name, workgroups) in LAUNCHES {
        let file = context.corpus.files(&format!("{INTEGRATION}{name}."), ".mlir")?.remove(0);
        of_mlir.push((
            file.name,
            Kernel::new(std::fs::read_to_string(file.path)?, workgroups, context.seed),
        ));
    }
    results.cases("MLIR's Vulkan kernels", 100.0, of_mlir.into_par_iter().map(judge).collect());
    for (index, (target, triple)) in Kernel::TARGETS.into_iter().enumerate() {
        let count = if index == 0 { SEEDS } else { 2 };
        let seeds = (0..count).into_par_iter().map(|seed| context.seed * SEEDS + seed);
        let kernels =
            seeds.map(|seed| (format!("seed {seed}, {target}"), Kernel::generate(seed, triple)));
        results.cases(&format!("seeded kernels, {target}"), 100.0, kernels.map(judge).collect());
    }
    Ok(())
}
