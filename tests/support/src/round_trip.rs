//! A binary's way to text and back, and what has to hold of it.

use std::path::Path;

use crate::reflection::reflect;
use crate::{Invocation, Outcome, Peer};

pub struct RoundTrip {
    pub text: String,
    pub binary: Vec<u8>,
    /// Whether spvweld gave no note that MLIR will not read the text.
    pub is_plain: bool,
}

/// Why a round trip is wrong.
type Verdict<T = ()> = Result<T, String>;

impl RoundTrip {
    /// Converts `original` there and back with the program `spvweld`. The result has to look the
    /// same to a host, and a second round trip has to give the same text.
    pub fn of(spvweld: &Path, original: &[u8]) -> Verdict<RoundTrip> {
        let convert = |step: &str, input: &[u8]| {
            passed(step, Invocation::new(spvweld).words("convert - -o -").stdin(input).run())
        };
        let first = convert("to text", original)?;
        let binary = convert("back to a binary", &first.stdout)?.stdout;
        let (before, after) = (reflect(original), reflect(&binary));
        if let Some(line) = before.symmetric_difference(&after).next() {
            let change = if before.contains(line) { "loses" } else { "gains" };
            return Err(format!("the interface {change} {line}"));
        }
        let (text, again) = (first.text(), convert("to text again", &binary)?.text());
        if text != again {
            let mut pairs = text.lines().zip(again.lines());
            let (old, new) = pairs.find(|(old, new)| old != new).unwrap_or_default();
            return Err(format!("a second round trip changes\n{old:.280}\nto\n{new:.280}"));
        }
        Ok(RoundTrip { text, binary, is_plain: !first.stderr.contains("decode/extended") })
    }

    /// The same, and spirv-val has to pass the result with these `options`.
    pub fn validated(spvweld: &Path, original: &[u8], options: &str) -> Verdict<RoundTrip> {
        let trip = RoundTrip::of(spvweld, original)?;
        passed("spirv-val", Peer::validate(options, &trip.binary)).map(|_| trip)
    }

    /// Whether mlir-opt accepts the text.
    pub fn read_by_mlir(&self) -> Verdict {
        passed("mlir-opt", Peer::MLIR_OPT.pipe("-o /dev/null", &self.text)).map(drop)
    }
}

fn passed(step: &str, outcome: Outcome) -> Verdict<Outcome> {
    outcome.into_result().map_err(|complaint| format!("{step}: {complaint}"))
}
