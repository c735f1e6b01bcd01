//! What mlir-opt and spvweld each say of many texts. Starting a program costs more than reading a
//! text, so each run takes a batch, and a batch that crashes is halved until the culprit is alone.

use std::fmt;

use rayon::prelude::*;
use test_support::Peer;

use super::Context;

/// mlir-opt's option for printing IR in the one form that leaves nothing out.
pub(super) const GENERIC: &str = "--mlir-print-op-generic";

const MARKER: &str = "// -----\n";
const BATCH: usize = 128;

#[derive(Clone, Default)]
pub(super) struct Opinion {
    /// For a text that is accepted. spvweld is only asked to check, and prints nothing.
    pub(super) printed: Option<String>,
    pub(super) errors: Vec<Error>,
    pub(super) has_crashed: bool,
}

#[derive(Clone)]
pub(super) struct Error {
    pub(super) line: u32,
    message: String,
}

impl Opinion {
    pub(super) fn accepts(&self) -> bool {
        self.printed.is_some()
    }
}

impl fmt::Display for Opinion {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.has_crashed, self.accepts()) {
            (true, _) => f.write_str("crashes"),
            (_, true) => f.write_str("accepts"),
            _ => self.errors.iter().try_for_each(|it| write!(f, "[{}] {} ", it.line, it.message)),
        }
    }
}

pub(super) fn ask_mlir(options: &str, texts: &[impl AsRef<str>]) -> Vec<Opinion> {
    in_batches(texts, &|batch| run_mlir(options, batch))
}

/// Only `syntax` and `verify` errors count, as those stand for what mlir-opt rejects.
pub(super) fn ask_spvweld(context: &Context, texts: &[impl AsRef<str>]) -> Vec<Opinion> {
    in_batches(texts, &|batch| run_spvweld(context, batch))
}

/// Gives nothing if the program crashed.
type Run<'a> = &'a (dyn Fn(&[&str]) -> Option<Vec<Opinion>> + Sync);

fn in_batches(texts: &[impl AsRef<str>], run: Run<'_>) -> Vec<Opinion> {
    let texts: Vec<&str> = texts.iter().map(AsRef::as_ref).collect();
    texts.par_chunks(BATCH).flat_map_iter(|batch| around_crashes(batch, run)).collect()
}

fn around_crashes(texts: &[&str], run: Run<'_>) -> Vec<Opinion> {
    run(texts).unwrap_or_else(|| match texts.split_at(texts.len() / 2) {
        ([], _) => vec![Opinion { has_crashed: true, ..Opinion::default() }],
        (first, second) => [around_crashes(first, run), around_crashes(second, run)].concat(),
    })
}

fn run_mlir(options: &str, texts: &[&str]) -> Option<Vec<Opinion>> {
    const ALWAYS: &str = "--allow-unregistered-dialect --split-input-file --mlir-disable-threading \
        --disable-symbolication --mlir-print-op-on-diagnostic=false";
    // With a part before the first, every text has a marker of its own.
    let (mut input, mut markers) = (String::from("module {}\n"), Vec::new());
    let mut line = 2;
    for text in texts {
        let part = format!("{MARKER}{text}\n");
        markers.push(line);
        line += part.matches('\n').count() as u32;
        input += &part;
    }
    let outcome = Peer::MLIR_OPT.pipe(&format!("{ALWAYS} {options}"), input);
    outcome.code.filter(|&code| code <= 1)?;
    let printed = outcome.text();
    let opinion = |part: &str| Opinion {
        printed: (!part.trim().is_empty()).then(|| part.trim().to_owned()),
        ..Opinion::default()
    };
    let mut opinions: Vec<_> = printed.split(MARKER).skip(1).map(opinion).collect();
    assert_eq!(opinions.len(), texts.len(), "mlir-opt prints one part for each text");
    for Error { line, message } in outcome.stderr.lines().filter_map(mlir_error) {
        let index = markers.partition_point(|&marker| marker < line).saturating_sub(1);
        opinions[index].errors.push(Error { line: line - markers[index], message });
    }
    Some(opinions)
}

/// Reads `<stdin>:3:7: error: ...`.
fn mlir_error(line: &str) -> Option<Error> {
    let (place, message) = line.strip_prefix("<stdin>:")?.split_once(": error: ")?;
    Some(Error { line: place.split(':').next()?.parse().ok()?, message: message.to_owned() })
}

fn run_spvweld(context: &Context, texts: &[&str]) -> Option<Vec<Opinion>> {
    let scratch = context.scratch();
    let names: Vec<_> = (0..texts.len()).map(|index| format!("{index}.mlir")).collect();
    names.iter().zip(texts).for_each(|(name, text)| _ = scratch.write(name, text));
    let outcome = scratch.spvweld("check --format json -j 1").args(&names).run();
    outcome.code.filter(|&code| code <= 1)?;
    let mut opinions =
        vec![Opinion { printed: Some(String::new()), ..Opinion::default() }; texts.len()];
    for finding in outcome.findings() {
        if finding.is_error()
            && ["syntax/", "verify/"].iter().any(|it| finding.code.starts_with(it))
        {
            let opinion = &mut opinions[names.iter().position(|name| *name == finding.path)?];
            opinion.printed = None;
            opinion
                .errors
                .push(Error { line: finding.line.unwrap_or(0), message: finding.message });
        }
    }
    Some(opinions)
}
