//! Lowering a large file of generated kernels, and one four times as large.

use anyhow::Result;
use test_support::{Kernel, Peer, Repertoire};

use super::{Bench, Contender};

const KERNELS: u64 = 100;
/// mlir-opt refuses unsigned ops on widened integers, so the target has the narrow ones.
const TRIPLE: &str = "v1.3, [Shader, Int8, Int16], []";
const LOWER: &str = "--convert-gpu-to-spirv";

pub(super) fn run(bench: &Bench) -> Result<()> {
    compare(bench, Kernel::generate_function)
}

pub(super) fn of_vectors(bench: &Bench) -> Result<()> {
    compare(bench, Kernel::generate_vector_function)
}

fn compare(bench: &Bench, generate: fn(u64, Repertoire) -> String) -> Result<()> {
    let file = |count| {
        let kernels = (0..count).map(|seed| generate(seed, Repertoire::OfMlir));
        Kernel::file(TRIPLE, &kernels.collect::<String>())
    };
    let text = file(KERNELS);
    println!("  {KERNELS} kernels, {} lines", text.lines().count());
    bench.scratch.write("kernels.mlir", text).write("larger.mlir", file(4 * KERNELS));
    let ours = |label, input, flags| {
        let command = bench.scratch.spvweld(&format!("opt {input} {flags} -o /dev/null"));
        Contender::new(label).then(command)
    };
    for flags in [LOWER, &format!("{LOWER} --spirv-lower-abi-attrs --spirv-update-vce")] {
        println!("  {flags}");
        let peer = bench.peer(Peer::MLIR_OPT, &format!("kernels.mlir {flags} -o /dev/null"));
        let peer = Contender::new("mlir-opt").then(peer);
        bench.compare(&ours("spvweld opt", "kernels.mlir", flags.to_owned()), &peer);
        bench.measure(&ours("spvweld opt, four times the input", "larger.mlir", flags.to_owned()));
    }
    Ok(())
}

/// MLIR has no such pass any more, so the peer only goes as far as loops.
pub(super) fn reductions(bench: &Bench) -> Result<()> {
    const FUNCTIONS: usize = 2000;
    let function = |number| {
        let (rows, sums) = (format!("memref<4x{}xf32>", 100 + number), "memref<4xf32>");
        format!(
            "func.func @sum{number}(%rows: {rows}, %sums: {sums}) attributes {{spirv.entry_point_abi = \
             #spirv.entry_point_abi<workgroup_size = [64, 1, 1]>}} {{\n\
             linalg.reduce {{ arith.addf }} ins(%rows : {rows}) outs(%sums : {sums}) dimensions = [1]\n\
             return\n}}\n"
        )
    };
    let file = |count| (0..count).map(function).collect::<String>();
    bench.scratch.write("sums.mlir", file(FUNCTIONS)).write("more.mlir", file(4 * FUNCTIONS));
    let ours = |label, input| {
        let command =
            format!("opt {input} --target vulkan1.2 --convert-linalg-to-spirv -o /dev/null");
        Contender::new(label).then(bench.scratch.spvweld(&command))
    };
    let peer = bench.peer(Peer::MLIR_OPT, "sums.mlir --convert-linalg-to-loops -o /dev/null");
    bench.compare(
        &ours("spvweld opt", "sums.mlir"),
        &Contender::new("mlir-opt, to loops").then(peer),
    );
    bench.measure(&ours("spvweld opt, four times the input", "more.mlir"));
    Ok(())
}
