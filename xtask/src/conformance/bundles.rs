//! Real modules, linked ten at a time, pass spirv-val and keep every entry point.

use std::collections::BTreeMap;

use anyhow::Result;
use rayon::prelude::*;
use test_support::{Invocation, Peer};

use super::Context;
use super::results::{Results, Verdict};

const BUNDLE_SIZE: usize = 10;
const OP_MEMORY_MODEL: u32 = 14;
const OP_ENTRY_POINT: u32 = 15;

struct Module {
    name: String,
    binary: Vec<u8>,
}

struct Kind {
    link_options: &'static str,
    validator_options: &'static str,
}

pub(super) fn shaders(context: &Context, results: &mut Results) -> Result<()> {
    let files = context.shaders.iter().map(|folder| folder.files("", ".spv"));
    let read = |file: super::corpus::CorpusFile| {
        Ok(Module { binary: std::fs::read(file.path)?, name: file.name })
    };
    let modules = files.collect::<Result<Vec<_>>>()?.into_iter().flatten().map(read);
    let kind = Kind {
        link_options: "",
        validator_options: "--target-env vulkan1.3 --scalar-block-layout",
    };
    judge(context, results, modules.collect::<Result<_>>()?, &kind);
    Ok(())
}

pub(super) fn kernels(context: &Context, results: &mut Results) -> Result<()> {
    let assemble = |file: super::corpus::CorpusFile| {
        let text = std::fs::read_to_string(file.path)?;
        let version =
            text.lines().find_map(|line| line.strip_prefix("; Version: ")).unwrap_or("1.0");
        let assembled = Peer::SPIRV_AS.pipe(&format!("--target-env spv{version} - -o -"), &text);
        Ok(Module { name: file.name, binary: assembled.stdout })
    };
    let modules = context.corpus.files("opencl-cts/", ".spvasm64")?.into_par_iter().map(assemble);
    // A few of them import what another exports, and a bundle may have only the one.
    let kind =
        Kind { link_options: "--allow-partial-linkage", validator_options: "--target-env spv1.6" };
    judge(context, results, modules.collect::<Result<_>>()?, &kind);
    Ok(())
}

fn judge(context: &Context, results: &mut Results, modules: Vec<Module>, kind: &Kind) {
    let is_valid = |it: &Module| Peer::validate(kind.validator_options, &it.binary).succeeded();
    let (valid, invalid): (Vec<_>, Vec<_>) = modules.into_par_iter().partition(is_valid);
    println!(
        "  {} modules, apart from {} that spirv-val rejects alone",
        valid.len(),
        invalid.len()
    );
    let mut by_model: BTreeMap<u32, Vec<&Module>> = BTreeMap::new();
    for module in &valid {
        let model = instructions(&module.binary, OP_MEMORY_MODEL)[0][2];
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

fn link(context: &Context, bundle: &[&Module], kind: &Kind, more_options: &str) -> Verdict {
    let scratch = context.scratch();
    for module in bundle {
        scratch.write(&module.name, &module.binary);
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
    let count = |binary: &[u8]| instructions(binary, OP_ENTRY_POINT).len();
    match bundle.iter().map(|it| count(&it.binary)).sum::<usize>() == count(&linked.stdout) {
        true => Ok(()),
        false => Err("an entry point is lost".to_owned()),
    }
}

/// The instructions with this opcode in a valid little-endian binary.
fn instructions(binary: &[u8], opcode: u32) -> Vec<Vec<u32>> {
    let words: Vec<u32> = binary.as_chunks().0.iter().map(|&it| u32::from_le_bytes(it)).collect();
    let mut rest = &words[5..];
    let all = std::iter::from_fn(|| rest.split_off(..(*rest.first()? >> 16) as usize));
    all.filter(|it| it[0] & 0xffff == opcode).map(<[u32]>::to_vec).collect()
}
