//! Checking binaries from real compilers: a folder of shaders, and one large library.

use anyhow::Result;
use rayon::prelude::*;
use test_support::{Peer, libclc};

use super::{Bench, Contender};

const TARGET: &str = "--target-env vulkan1.3";

pub(super) fn check(bench: &Bench) -> Result<()> {
    // Both get only what is valid, so that neither stops early at an error.
    let is_valid = |binary: &Vec<u8>| Peer::validate(TARGET, binary).succeeded();
    let shaders: Vec<_> = bench.shaders().into_par_iter().filter(is_valid).collect();
    let bytes: usize = shaders.iter().map(Vec::len).sum();
    println!("  {} shaders, {:.1} MB", shaders.len(), bytes as f64 / 1e6);
    let validation = |(index, binary): (usize, Vec<u8>)| {
        let name = format!("shaders/{}/{index}.spv", index / 10);
        bench.scratch.write(&name, binary);
        bench.peer(Peer::SPIRV_VAL, TARGET).arg(name)
    };
    let validations = shaders.into_iter().enumerate().map(validation).collect();
    bench.compare(
        &Contender::new("spvweld check").then(bench.scratch.spvweld("check shaders").words(TARGET)),
        &Contender::new("spirv-val on each core").in_parallel(validations),
    );
    Ok(())
}

pub(super) fn check_library(bench: &Bench) -> Result<()> {
    bench.scratch.write("libclc.spv", libclc());
    bench.compare(
        &Contender::new("spvweld check").then(bench.scratch.spvweld("check libclc.spv")),
        &Contender::new("spirv-val").then(bench.peer(Peer::SPIRV_VAL, "libclc.spv")),
    );
    Ok(())
}
