//! Checking and linking the standard workload from cold.

use anyhow::Result;
use test_support::{Invocation, Peer};

use super::{Bench, Contender};

pub(super) fn check(bench: &Bench) -> Result<()> {
    let all: Vec<u8> = bench.texts().iter().flat_map(|name| bench.scratch.read(name)).collect();
    let lines = all.iter().filter(|&&byte| byte == b'\n').count();
    println!("  {lines} lines, {:.1} MB", all.len() as f64 / 1e6);
    bench.scratch.write("all.mlir", all);
    let ours = bench.scratch.spvweld("check").args(bench.texts());
    let peer = bench.peer(Peer::MLIR_OPT, "all.mlir --emit-bytecode -o /dev/null");
    bench.compare(
        &Contender::new("spvweld check").then(ours),
        &Contender::new("one mlir-opt over all the text").then(peer),
    );
    Ok(())
}

pub(super) fn text_link(bench: &Bench) -> Result<()> {
    let peers = Contender::new("mlir-translate on each core, then spirv-link");
    compare_links(
        bench,
        bench.texts(),
        &peers.in_parallel(bench.translations()).then(spirv_link(bench)),
    );
    Ok(())
}

pub(super) fn binary_link(bench: &Bench) -> Result<()> {
    let bytes: usize = bench.binaries().iter().map(|name| bench.scratch.read(name).len()).sum();
    println!("  {:.1} MB", bytes as f64 / 1e6);
    compare_links(bench, bench.binaries(), &Contender::new("spirv-link").then(spirv_link(bench)));
    Ok(())
}

pub(super) fn spirv_link(bench: &Bench) -> Invocation {
    bench.peer(Peer::SPIRV_LINK, "-o theirs.spv").args(bench.binaries())
}

fn compare_links(bench: &Bench, inputs: &[String], peer: &Contender) {
    let ours = bench.scratch.spvweld("link -o ours.spv").args(inputs);
    bench.compare(&Contender::new("spvweld link").then(ours), peer);
    // The time of a wrong link would be worth nothing.
    bench.scratch.run_peer(Peer::SPIRV_VAL, "--target-env vulkan1.1 ours.spv").success();
}
