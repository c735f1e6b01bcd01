//! One large module from text to a binary, and back.

use anyhow::Result;
use test_support::{Peer, Workload};

use super::{Bench, Contender};

pub(super) fn run(bench: &Bench) -> Result<()> {
    let text = Workload::LARGE_MODULE.text(0);
    println!("  {} lines", text.lines().count());
    bench.scratch.write("large.spv", Peer::serialize(&text)).write("large.mlir", text);
    for (input, output, direction) in
        [("large.mlir", "spv", "--serialize-spirv"), ("large.spv", "mlir", "--deserialize-spirv")]
    {
        let ours = bench.scratch.spvweld(&format!("convert {input} -o ours.{output}"));
        let arguments = format!("--no-implicit-module {direction} {input} -o theirs.{output}");
        bench.compare(
            &Contender::new(&format!("spvweld convert {input}")).then(ours),
            &Contender::new(&format!("mlir-translate {direction}"))
                .then(bench.peer(Peer::MLIR_TRANSLATE, &arguments)),
        );
    }
    // The time of a wrong result would be worth nothing.
    bench.scratch.run_peer(Peer::SPIRV_VAL, "--target-env vulkan1.1 ours.spv").success();
    bench.scratch.run_peer(Peer::MLIR_OPT, "ours.mlir -o /dev/null").success();
    Ok(())
}
