//! Real binaries that spirv-val accepts get no error. With one `OpCapability` or `OpExtension`
//! removed, spvweld rejects what spirv-val does.

use anyhow::Result;
use rayon::prelude::*;
use test_support::Peer;

use super::{check_all, first_error};
use crate::conformance::Context;
use crate::conformance::corpus::Binary;
use crate::conformance::results::Results;

const HEADER_BYTES: usize = 20;
const OP_EXTENSION: u8 = 10;
const OP_CAPABILITY: u8 = 17;

pub(in crate::conformance) fn shaders(context: &Context, results: &mut Results) -> Result<()> {
    let binaries = context.shaders()?;
    accepted(context, results, &binaries, Some("vulkan1.3"));
    removals(context, results, &binaries);
    Ok(())
}

pub(in crate::conformance) fn kernels(context: &Context, results: &mut Results) -> Result<()> {
    let binaries = context.kernels_and_library()?;
    accepted(context, results, &binaries, Some("opencl2.2"));
    removals(context, results, &binaries);
    Ok(())
}

/// Gives the binaries that spirv-val accepts.
fn accepted<'a>(
    context: &Context,
    results: &mut Results,
    binaries: &'a [Binary],
    target: Option<&str>,
) -> Vec<&'a Binary> {
    let options = target.map(|name| format!("--target-env {name}")).unwrap_or_default();
    let valid: Vec<_> =
        binaries.par_iter().filter(|it| Peer::validate(&options, &it.bytes).succeeded()).collect();
    let found = check_all(&context.scratch(), &options, valid.iter().map(|it| &it.bytes[..]));
    let verdicts = valid.iter().zip(&found).map(|(binary, found)| {
        (
            format!("{} {options}", binary.name),
            first_error(found).map_or(Ok(()), |it| Err(it.to_owned())),
        )
    });
    results.cases(
        &format!("valid for {}, and without an error", target.unwrap_or("SPIR-V")),
        100.0,
        verdicts.collect(),
    );
    valid
}

/// A binary without one of its declarations.
struct Removal<'a> {
    from: &'a Binary,
    offset: usize,
    bytes: Vec<u8>,
}

fn removals_of(from: &Binary) -> Vec<Removal<'_>> {
    let (mut offset, mut removals) = (HEADER_BYTES, Vec::new());
    while let &[OP_CAPABILITY | OP_EXTENSION, 0, words, 0, ..] = &from.bytes[offset..] {
        let end = offset + 4 * usize::from(words);
        removals.push(Removal {
            from,
            offset,
            bytes: [&from.bytes[..offset], &from.bytes[end..]].concat(),
        });
        offset = end;
    }
    removals
}

fn removals(context: &Context, results: &mut Results, binaries: &[Binary]) {
    let valid = accepted(context, results, binaries, None);
    let removals: Vec<_> = valid.iter().flat_map(|binary| removals_of(binary)).collect();
    let theirs: Vec<_> = removals.par_iter().map(|it| Peer::validate("", &it.bytes)).collect();
    let ours = check_all(&context.scratch(), "", removals.iter().map(|it| &it.bytes[..]));
    let (mut rejected, mut called_unneeded) = (Vec::new(), Vec::new());
    let mut only_ours = std::collections::BTreeMap::new();
    let originals = check_all(&context.scratch(), "", removals.iter().map(|it| &it.from.bytes[..]));
    for (((removal, theirs), ours), original) in
        removals.iter().zip(theirs).zip(ours).zip(originals)
    {
        let (name, word) = (&removal.from.name, removal.offset as u32 / 4);
        let name = format!("{name} without word {word}");
        let is_unneeded = original.iter().any(|it| {
            it.code == "target/unneeded"
                && it.word == Some(word)
                && it.help.as_ref().is_some_and(|help| !help.contains("declare"))
        });
        match (theirs.succeeded(), first_error(&ours)) {
            (false, error) => {
                rejected.push((name.clone(), error.map(drop).ok_or(theirs.stderr.clone())))
            }
            // These are listed by the need, which many binaries may have.
            (true, Some(error)) => {
                only_ours.entry(error.to_owned()).or_insert(name.clone());
            }
            (true, None) => results.case(&name, Ok(())),
        }
        if is_unneeded {
            called_unneeded.push((
                format!("{name}, called unneeded"),
                theirs.succeeded().then_some(()).ok_or(theirs.stderr),
            ));
        }
    }
    for (error, name) in only_ours {
        results.case(&error, Err(format!("only spvweld rejects {name}")));
    }
    results.cases("removals that spirv-val rejects, and spvweld too", 98.0, rejected);
    results.cases(
        "declarations called unneeded that spirv-val does without",
        100.0,
        called_unneeded,
    );
}
