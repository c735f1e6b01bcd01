//! Linking real compiled shaders: two, where starting up is all, and a whole folder.

use anyhow::Result;
use rayon::prelude::*;
use test_support::{Peer, for_spirv_link};

use super::{Bench, Contender};

/// Writes the shaders that spirv-link can join, and gives their names.
fn bundle(bench: &Bench) -> Vec<String> {
    let scratch = &bench.scratch;
    let prepare = |(index, binary): (usize, Vec<u8>)| {
        let name = format!("bundle/{index}.spv");
        scratch.write(&name, for_spirv_link(&binary, index)?);
        Some(name)
    };
    bench.shaders().into_par_iter().enumerate().filter_map(prepare).collect()
}

pub(super) fn run(bench: &Bench) -> Result<()> {
    let names = bundle(bench);
    for names in [&names[..names.len().min(2)], &names] {
        println!("  {} shaders", names.len());
        let ours = bench.scratch.spvweld("link --use-highest-version -o ours.spv").args(names);
        let peer = bench.peer(Peer::SPIRV_LINK, "--use-highest-version -o theirs.spv").args(names);
        bench.compare(
            &Contender::new("spvweld link").then(ours),
            &Contender::new("spirv-link").then(peer),
        );
    }
    Ok(())
}

/// From a folder of shaders to one module that is stripped and checked for its target.
pub(super) fn ship(bench: &Bench) -> Result<()> {
    const TARGET: &str = "--target-env vulkan1.3 --scalar-block-layout";
    let names = bundle(bench);
    println!("  {} shaders", names.len());
    let ours = bench.scratch.spvweld("link --use-highest-version --strip-debug -o ours.spv");
    let peers = Contender::new("spirv-link, spirv-opt and spirv-val")
        .then(bench.peer(Peer::SPIRV_LINK, "--use-highest-version -o linked.spv").args(&names))
        .then(
            bench.peer(Peer::SPIRV_OPT, "--skip-validation --strip-debug linked.spv -o theirs.spv"),
        )
        // What spirv-link makes of mixed versions is not valid, so this judges the valid module.
        .then(bench.peer(Peer::SPIRV_VAL, TARGET).arg("ours.spv"));
    bench.compare(&Contender::new("spvweld link").then(ours.words(TARGET).args(&names)), &peers);
    let [ours, theirs] = ["ours.spv", "theirs.spv"].map(|name| bench.scratch.read(name).len());
    println!("  {ours} bytes against {theirs}");
    Ok(())
}
