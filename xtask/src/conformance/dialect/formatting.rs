//! `fmt` changes only the layout, and `fmt --upgrade` turns the 2021 spelling into MLIR 22's.

use anyhow::Result;
use rayon::prelude::*;
use test_support::Peer;

use super::judges::{GENERIC, Opinion, ask_mlir, ask_spvweld};
use super::{Context, Results, Verdict, parts, same_text, valid_parts};

fn formatted(context: &Context, options: &str, texts: &[impl AsRef<str> + Sync]) -> Vec<String> {
    texts
        .par_iter()
        .map(|text| context.spvweld(&format!("fmt - {options}")).stdin(text.as_ref()).run().text())
        .collect()
}

pub(in crate::conformance) fn formatting(context: &Context, results: &mut Results) -> Result<()> {
    let valid = valid_parts(context, &["llvm-22/"])?;
    let once =
        formatted(context, "", &valid.iter().map(|(part, _)| &*part.text).collect::<Vec<_>>());
    let twice = formatted(context, "", &once);
    let read_back = ask_mlir(GENERIC, &once);
    let visible = |text: &str| text.split_whitespace().collect::<String>();
    let verdicts = valid.iter().enumerate().map(|(index, (part, ir))| {
        let verdict = same_text(&visible(&part.text), &visible(&once[index]))
            .and_then(|()| same_text(&once[index], &twice[index]))
            .and_then(|()| same_text(ir, read_back[index].printed.as_deref().unwrap_or_default()));
        (part.name.clone(), verdict)
    });
    results.cases(
        "parts that keep their text and IR, and are then stable",
        100.0,
        verdicts.collect(),
    );
    Ok(())
}

pub(in crate::conformance) fn upgrade(context: &Context, results: &mut Results) -> Result<()> {
    let all = parts(context, &["llvm-13/"])?;
    let is_valid =
        |text: &str| Peer::MLIR_OPT_13.pipe("--allow-unregistered-dialect", text).succeeded();
    let valid: Vec<_> = all.into_par_iter().filter(|part| is_valid(&part.text)).collect();

    let judge = |opinions: Vec<Opinion>, suffix: &str| -> Vec<(String, Verdict)> {
        let verdict =
            |opinion: Opinion| opinion.accepts().then_some(()).ok_or_else(|| opinion.to_string());
        valid
            .iter()
            .zip(opinions)
            .map(|(part, opinion)| (format!("{}{suffix}", part.name), verdict(opinion)))
            .collect()
    };
    results.cases(
        "parts in the 2021 spelling without an error",
        95.0,
        judge(ask_spvweld(context, &valid), ""),
    );
    // A part that `fmt` refuses must not count as an empty file, which mlir-opt would accept.
    let upgraded = formatted(context, "--upgrade", &valid);
    let upgraded: Vec<_> =
        upgraded.iter().map(|text| if text.is_empty() { "refused" } else { text }).collect();
    // Old ops in generic form would pass for those of an unknown dialect.
    let is_new = |text: &str| {
        !text
            .lines()
            .any(|line| line.split("//").next().is_some_and(|code| code.contains("\"spv.")))
    };
    let upgraded: Vec<_> =
        upgraded.into_iter().map(|text| if is_new(text) { text } else { "not upgraded" }).collect();
    results.cases(
        "parts that mlir-opt 22 accepts once upgraded",
        90.0,
        judge(ask_mlir("", &upgraded), " upgraded"),
    );
    Ok(())
}
