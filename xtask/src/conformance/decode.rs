//! Binaries go to text and back, and spirv-val, mlir-opt and lavapipe judge what comes of them.

use anyhow::Result;
use rayon::prelude::*;
use test_support::{BranchingShader, Peer, RoundTrip};

use super::Context;
use super::corpus::Binary;
use super::results::{Results, Verdict};

/// The layouts of some real shaders need a feature that their hosts turn on.
const VULKAN: &str = "--target-env vulkan1.4 --scalar-block-layout";

pub(super) fn shaders(context: &Context, results: &mut Results) -> Result<()> {
    judge(context, results, &context.shaders()?, 99.0);
    Ok(())
}

pub(super) fn kernels(context: &Context, results: &mut Results) -> Result<()> {
    judge(context, results, &context.kernels_and_library()?, 95.0);
    Ok(())
}

/// What became of one valid binary.
struct Fate {
    name: String,
    trip: Result<RoundTrip, String>,
    is_read_by_peer: bool,
}

fn judge(context: &Context, results: &mut Results, specimens: &[Binary], floor: f64) {
    let fate = |Binary { name, bytes: binary }: &Binary| {
        let options = [VULKAN, ""].into_iter().find(|it| Peer::validate(it, binary).succeeded())?;
        let peer = Peer::MLIR_TRANSLATE
            .pipe("--no-implicit-module --deserialize-spirv -o /dev/null", binary);
        let trip = RoundTrip::validated(&context.program, binary, options);
        Some(Fate { name: name.clone(), trip, is_read_by_peer: peer.succeeded() })
    };
    let fates: Vec<_> = specimens.par_iter().filter_map(fate).collect();
    println!("  {} of {} binaries are valid", fates.len(), specimens.len());
    let trips =
        fates.iter().map(|it| (it.name.clone(), it.trip.as_ref().map(drop).map_err(String::clone)));
    results.cases("valid, the same to a host, and stable", floor, trips.collect());
    let plain = |fate: &Fate| {
        Some((
            format!("{} in mlir-opt", fate.name),
            fate.trip.as_ref().ok().filter(|it| it.is_plain)?.read_by_mlir(),
        ))
    };
    let readings: Vec<_> =
        fates.par_iter().map(|fate| (fate.is_read_by_peer, plain(fate))).collect();
    let of_peer = || readings.iter().filter(|(is_read_by_peer, _)| *is_read_by_peer);
    let accepted = of_peer().filter(|(_, reading)| matches!(reading, Some((_, Ok(()))))).count();
    results.figure(
        "mlir-opt accepts our text of what mlir-translate reads",
        accepted,
        of_peer().count(),
        97.0,
    );
    let readings = readings.into_iter().filter_map(|(_, reading)| reading);
    results.cases(
        "mlir-opt accepts the text that has no note against it",
        100.0,
        readings.collect(),
    );
}

/// Generated shaders, as glslang and each of these runs of spirv-opt leave them.
pub(super) fn when_run(context: &Context, results: &mut Results) -> Result<()> {
    const OPTIMIZATIONS: [&str; 3] =
        ["", "-O", "--ssa-rewrite --eliminate-dead-code-aggressive --merge-blocks"];
    let seeds = (0..context.rounds as u64 * 4).map(|round| context.seed * 1_000_000 + round);
    let verdicts = |seed: u64| {
        let debug_info = ["", "-g", "", "-gVS"][seed as usize % 4];
        let compiled = Peer::compile_glsl(
            &format!("-S comp {debug_info}"),
            &BranchingShader::new(seed).source,
        );
        OPTIMIZATIONS.map(|passes| {
            let binary =
                Peer::SPIRV_OPT.pipe(&format!("{passes} - -o -"), &compiled).success().stdout;
            (format!("seed {seed} {debug_info} {passes}"), same_results(context, &binary))
        })
    };
    let verdicts = seeds.collect::<Vec<_>>().into_par_iter().flat_map_iter(verdicts);
    results.cases("the same results on lavapipe", 100.0, verdicts.collect());
    Ok(())
}

fn same_results(context: &Context, binary: &[u8]) -> Verdict {
    let trip = RoundTrip::validated(&context.program, binary, VULKAN)?;
    if trip.is_plain {
        trip.read_by_mlir()?;
    }
    match BranchingShader::run(binary) == BranchingShader::run(&trip.binary) {
        true => Ok(()),
        false => Err("the results differ".into()),
    }
}
