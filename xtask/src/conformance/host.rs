//! MLIR's own host programs print what their `CHECK` lines say, on the CPU and on lavapipe, and
//! a kernel that is launched on the CPU computes what MLIR computes for its source.

use std::path::PathBuf;

use anyhow::{Context as _, Result};
use rayon::prelude::*;
use regex_lite::{Captures, Regex};
use test_support::{Kernel, Launches};

use super::Context;
use super::results::{Results, Verdict};

const PROGRAMS: &str = "llvm-22/Integration/GPU/";

/// It checks the timings that MLIR's own runtime prints.
const LEFT_OUT: &str = "Vulkan/time.mlir";

pub(super) fn programs(context: &Context, results: &mut Results) -> Result<()> {
    let printers = format!("--shared-libs={}", runner_utilities()?.display());
    let mut programs = Vec::new();
    for file in context.corpus.files(PROGRAMS, ".mlir")? {
        if !file.name.ends_with(LEFT_OUT) {
            programs.push((file.name, std::fs::read_to_string(file.path)?));
        }
    }
    for (launches, place) in Launches::BOTH.into_iter().zip(["the CPU", "lavapipe"]) {
        let judge = |text: &str| {
            let lowering = context.spvweld("opt --convert-gpu-to-spirv").stdin(with_fillers(text));
            let runner = launches.runner(lowering)?.arg("--entry-point-result=void").arg(&printers);
            check_lines(text, &runner.run().into_result()?.text())
        };
        let verdicts =
            programs.par_iter().map(|(name, text)| (format!("{name} on {place}"), judge(text)));
        results.cases(&format!("print what they should on {place}"), 100.0, verdicts.collect());
    }
    Ok(())
}

pub(super) fn kernels(context: &Context, results: &mut Results) -> Result<()> {
    let judge = |kernel: Kernel| {
        let expected = kernel.run_on_cpu()?;
        let found = kernel.run_launched(Launches::OnCpu, context.spvweld(""))?;
        let first = expected.concat().into_iter().zip(found.concat()).position(|(a, b)| a != b);
        match expected != kernel.inputs && found == expected {
            true => Ok(()),
            false => Err(format!("the buffers differ, first at word {first:?}")),
        }
    };
    let mut kernels = Vec::new();
    for seed in (0..context.rounds as u64).map(|round| context.seed * 1000 + round) {
        let (target, triple) = Kernel::TARGETS[seed as usize * 3 % Kernel::TARGETS.len()];
        kernels.push((format!("seed {seed}, {target}"), Kernel::generate(seed, triple)));
        let with_vectors = Kernel::generate_with_vectors(seed, triple);
        kernels.push((format!("seed {seed} with vectors, {target}"), with_vectors));
    }
    let verdicts = kernels.into_par_iter().map(|(name, kernel)| (name, judge(kernel)));
    results.cases("seeded kernels, launched on the CPU", 100.0, verdicts.collect());
    Ok(())
}

/// The library with `printMemrefF32` and its like, which is installed with mlir-runner.
fn runner_utilities() -> Result<PathBuf> {
    let folders = std::env::var_os("PATH").unwrap_or_default();
    let mut runners = std::env::split_paths(&folders).map(|it| it.join("mlir-runner-22"));
    let runner =
        runners.find_map(|it| it.canonicalize().ok()).context("mlir-runner-22 is missing")?;
    let libraries = runner.with_file_name("../lib").read_dir()?.flatten();
    let mut libraries = libraries
        .filter(|it| it.file_name().to_string_lossy().starts_with("libmlir_runner_utils.so"));
    Ok(libraries.next().context("libmlir_runner_utils is missing")?.path())
}

fn pattern(pattern: &str) -> Regex {
    Regex::new(pattern).expect("a valid pattern")
}

/// `program` with a body for each function `@fill...`, which sets all elements of a memref.
fn with_fillers(program: &str) -> String {
    let declaration =
        pattern(r"func\.func private (@fill\w+)\(%\w+ : (memref<\S+>), %\w+ : (\w+)\)");
    let definition = |found: &Captures| {
        let [name, ty, element] = found.extract().1;
        let axes = 0..ty.matches('?').count();
        let indices: Vec<_> = axes.clone().map(|axis| format!("%i{axis}")).collect();
        let store = format!("memref.store %value, %memref[{}] : {ty}", indices.join(", "));
        let loops = axes.rfold(store, |inner, axis| {
            format!(
                "%axis{axis} = arith.constant {axis} : index
                %size{axis} = memref.dim %memref, %axis{axis} : {ty}
                scf.for %i{axis} = %first to %size{axis} step %step {{\n{inner}\n}}"
            )
        });
        format!(
            "func.func private {name}(%memref: {ty}, %value: {element}) {{
            %first = arith.constant 0 : index\n%step = arith.constant 1 : index\n{loops}\nreturn\n}}"
        )
    };
    declaration.replace_all(program, definition).into_owned()
}

/// Whether `output` holds the text of each `CHECK` line of `program`, in order. As for FileCheck, a
/// run of spaces is like one.
fn check_lines(program: &str, output: &str) -> Verdict {
    let squeezed = |text: &str| pattern(r"[ \t]+").replace_all(text.trim(), " ").into_owned();
    let output = squeezed(output);
    let (mut rest, mut checks) = (&output[..], 0);
    for line in pattern(r"// CHECK(?:-COUNT-(\d+)|\{LITERAL\})?:(.*)").captures_iter(program) {
        let wanted = squeezed(&line[2]);
        for _ in 0..line.get(1).map_or(1, |count| count.as_str().parse().expect("a number")) {
            rest = rest
                .split_once(&wanted)
                .ok_or_else(|| format!("`{wanted}` is missing from:\n{output}"))?
                .1;
        }
        checks += 1;
    }
    match checks > 0 && checks == program.matches("// CHECK").count() {
        true => Ok(()),
        false => Err("it has no `CHECK` line, or one of another kind".into()),
    }
}
