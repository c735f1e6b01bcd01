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
