//! Real modules, linked ten at a time, pass spirv-val and keep every entry point.

use std::collections::BTreeMap;

use anyhow::Result;
use rayon::prelude::*;
use spvweld_spec::spirv::Op;
use test_support::{Invocation, Peer, instructions_of};

use super::Context;
use super::corpus::Binary;
use super::results::{Results, Verdict};

const BUNDLE_SIZE: usize = 10;

struct Kind {
    link_options: &'static str,
    validator_options: &'static str,
}

pub(super) fn shaders(context: &Context, results: &mut Results) -> Result<()> {
    let validator_options = "--target-env vulkan1.3 --scalar-block-layout";
    // Some of the project's own shaders use subgroups, and are built for several versions.
    for (shaders, link_options) in
        context.shader_sets()?.into_iter().zip(["--use-highest-version", ""])
    {
        judge(context, results, shaders, &Kind { link_options, validator_options });
    }
    Ok(())
}

pub(super) fn kernels(context: &Context, results: &mut Results) -> Result<()> {
    // A few of them import what another exports, and a bundle may have only the one.
    let kind =
        Kind { link_options: "--allow-partial-linkage", validator_options: "--target-env spv1.6" };
    judge(context, results, context.corpus.kernels()?, &kind);
    Ok(())
}

fn judge(context: &Context, results: &mut Results, modules: Vec<Binary>, kind: &Kind) {
    let is_valid = |it: &Binary| Peer::validate(kind.validator_options, &it.bytes).succeeded();
    let (valid, invalid): (Vec<_>, Vec<_>) = modules.into_par_iter().partition(is_valid);
    println!(
        "  {} modules, apart from {} that spirv-val rejects alone",
        valid.len(),
        invalid.len()
    );
    let mut by_model: BTreeMap<u32, Vec<&Binary>> = BTreeMap::new();
    for module in &valid {
        let model = instructions_of(&module.bytes, Op::MemoryModel as u32)[0][2];
        by_model.entry(model).or_default().push(module);
    }
    for (order, more_options) in
        [("in order", ""), ("shuffled", ""), ("shuffled again", "--strip-unused")]
    {
        let bundles = by_model.values().flat_map(|modules| modules.chunks(BUNDLE_SIZE));
        let verdicts = bundles.collect::<Vec<_>>().into_par_iter().map(|bundle| {
            (format!("{order}, from {}", bundle[0].name), link(context, bundle, kind, more_options))
        });
        results.cases(
            format!("bundles {order} {more_options}").trim_end(),
            97.0,
            verdicts.collect(),
        );
        for modules in by_model.values_mut() {
            fastrand::Rng::with_seed(order.len() as u64).shuffle(modules);
        }
    }
}

fn link(context: &Context, bundle: &[&Binary], kind: &Kind, more_options: &str) -> Verdict {
    let scratch = context.scratch();
    for module in bundle {
        scratch.write(&module.name, &module.bytes);
    }
    let command = format!("link -o - --entry-names qualify {} {more_options}", kind.link_options);
    let linked = scratch.spvweld(&command).args(bundle.iter().map(|it| &it.name)).run();
    if !linked.succeeded() {
        return Err(format!("refused: {}", linked.stderr));
    }
    // spirv-val does not finish on every module.
    let validated = Peer::SPIRV_VAL.with(kind.validator_options).arg("-").stdin(&linked.stdout);
    let validated = validated.under(Invocation::new("timeout").arg("10")).run();
    if !validated.succeeded() {
        let names: Vec<&str> = bundle.iter().map(|it| it.name.as_str()).collect();
        return Err(format!("spirv-val did not pass it: {}{}", validated.stderr, names.join(" ")));
    }
    let count = |binary: &[u8]| instructions_of(binary, Op::EntryPoint as u32).len();
    match bundle.iter().map(|it| count(&it.bytes)).sum::<usize>() == count(&linked.stdout) {
        true => Ok(()),
        false => Err("an entry point is lost".to_owned()),
    }
}
