//! Checking a folder of real compiled shaders.

use anyhow::Result;
use rayon::prelude::*;
use test_support::{Peer, files_below};

use super::{Bench, Contender};

const TARGET: &str = "--target-env vulkan1.3";

pub(super) fn check(bench: &Bench) -> Result<()> {
    let Some(folder) = &bench.options.shaders else {
        println!("  not run: it needs --shaders");
        return Ok(());
    };
    let validate = |path: &std::path::Path| Peer::SPIRV_VAL.with(TARGET).arg(path);
    let mut shaders = files_below(&folder.canonicalize()?, ".spv");
    // Both get only what is valid, so that neither stops early at an error.
    shaders =
        shaders.into_par_iter().filter(|path| validate(path.as_path()).run().succeeded()).collect();
    let mut bytes = 0;
    for (index, shader) in shaders.iter_mut().enumerate() {
        let (name, binary) =
            (format!("shaders/{}/{index}.spv", index / 10), std::fs::read(&shader)?);
        bytes += binary.len();
        *shader = bench.scratch.write(&name, binary).path(name);
    }
    println!(
        "  {} shaders, {:.1} MB; spirv-val checks more rules",
        shaders.len(),
        bytes as f64 / 1e6
    );
    let validations = shaders.iter().map(|path| validate(path.as_path())).collect();
    bench.compare(
        &Contender::new("spvweld check").then(bench.scratch.spvweld("check shaders").words(TARGET)),
        &Contender::new("spirv-val on each core").in_parallel(validations),
    );
    Ok(())
}
