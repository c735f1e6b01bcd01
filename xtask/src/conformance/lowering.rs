//! We convert what mlir-opt converts, and lowered kernels compute what MLIR computes on the CPU.

use std::collections::HashMap;

use anyhow::Result;
use rayon::prelude::*;
use regex_lite::{Captures, Regex};
use test_support::{Kernel, Outcome, Peer};

use super::Context;
use super::corpus::Part;
use super::results::{Results, Verdict, same_text};

const CONVERSIONS: &str = "llvm-22/Conversion/";
const INTEGRATION: &str = "llvm-22/Integration/GPU/Vulkan/";
const OF_VECTORS: &str = "llvm-22-lowering/";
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

/// The same for the files on vectors, each with mlir-opt's flags and then with ours. Its
/// `--test-convert-to-spirv` lowers every dialect, and unrolls.
const VECTOR_FLAGS: [(&str, &str, &str); 4] = [
    ("VectorToSPIRV/", "--convert-vector-to-spirv", "--convert-vector-to-spirv"),
    ("IndexToSPIRV/", "--convert-index-to-spirv", "--convert-index-to-spirv"),
    ("UBToSPIRV/", "--convert-ub-to-spirv", "--convert-ub-to-spirv"),
    (
        "ConvertToSPIRV/vector",
        "--test-convert-to-spirv",
        "--convert-vector-to-spirv --convert-math-to-spirv --convert-arith-to-spirv",
    ),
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
    results.figure("identical", identical, all.len(), 62.0);
    let verdicts =
        all.into_iter().map(|it| (it.name, it.ours.and_then(|ours| same_ops(&ours, &it.theirs))));
    results.cases("identical but for where the constants stand", 70.0, verdicts.collect());
    Ok(())
}

fn mlir_opt(flags: &str, text: &[u8]) -> Result<Outcome, String> {
    Peer::MLIR_OPT.pipe(&format!("--allow-unregistered-dialect {flags}"), text).into_result()
}

/// We leave no more `vector`, `index` and `ub` ops than mlir-opt does, in IR that it accepts.
pub(super) fn of_vectors(context: &Context, results: &mut Results) -> Result<()> {
    let names = Regex::new(r"\b(vector|index|ub)\.[a-z_]+").expect("a valid pattern");
    let judge = |part: &Part| {
        let name = part.name.strip_prefix(OF_VECTORS)?;
        let (_, theirs, ours) = VECTOR_FLAGS.iter().find(|it| name.starts_with(it.0))?;
        let theirs = mlir_opt(theirs, part.text.as_bytes()).ok()?.text();
        let ours = context.spvweld(&format!("opt - {ours}")).stdin(&part.text).run().into_result();
        let verdict = ours.and_then(|ours| mlir_opt("", &ours.stdout)).and_then(|ours| {
            let ours = ours.text();
            let is_extra = |op: &&str| ours.matches(op).count() > theirs.matches(op).count();
            let extra = names.find_iter(&ours).map(|it| it.as_str()).find(is_extra);
            extra.map_or(Ok(()), |op| Err(format!("we leave `{op}`")))
        });
        Some((name.to_owned(), verdict))
    };
    let all: Vec<_> = context.corpus.parts(OF_VECTORS)?.par_iter().filter_map(judge).collect();
    let (unrolled, direct) = all.into_iter().partition(|it| it.0.starts_with("ConvertToSPIRV/"));
    results.cases("converted as far, to IR that mlir-opt accepts", 90.0, direct);
    results.cases("the same where mlir-opt unrolls", 90.0, unrolled);
    Ok(())
}

/// Seeded kernels of `vector` ops compute on lavapipe what MLIR computes on the CPU.
pub(super) fn of_vectors_when_run(context: &Context, results: &mut Results) -> Result<()> {
    let judge = |number: u64| {
        let (target, triple) = Kernel::TARGETS[number as usize % Kernel::TARGETS.len()];
        let seed = context.seed * SEEDS + number;
        let kernel = Kernel::generate_with_vectors(seed, triple);
        (format!("seed {seed}, {target}"), kernel.compare(context.spvweld(""), |a, b| a == b))
    };
    let verdicts = (0..4 * context.rounds as u64).into_par_iter().map(judge).collect();
    results.cases("seeded vector kernels", 100.0, verdicts);
    Ok(())
}

fn convert(context: &Context, part: &Part) -> Option<Conversion> {
    let name = part.name.strip_prefix(CONVERSIONS)?;
    let (_, flag) = FLAGS.iter().find(|(prefix, _)| name.starts_with(prefix))?;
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
