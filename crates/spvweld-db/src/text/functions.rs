//! The work on one function.

use std::sync::Arc;

use spvweld_diagnostics::{Diagnostic, Span};
use spvweld_encode::{EncodedFunction, Fragment, encode_function};
use spvweld_ir::ops::spirv;
use spvweld_ir::verifier::{self, Summary, Use};
use spvweld_ir::{Body, OpId, OpRef, parser};
use spvweld_validate::{Findings, scan_fragment};

use super::{Item, items};
use crate::{Db, File};

/// All that batch work needs of a function. Spans are within the item.
#[derive(Debug, Default, PartialEq, Eq)]
pub struct Verified {
    pub diagnostics: Vec<Diagnostic>,
    pub summary: Arc<Summary>,
    /// Where the function's name is, and each of the summary's uses.
    pub name: Span,
    pub uses: Vec<Span>,
    /// Empty and incomplete unless this is a `spirv.func`.
    pub code: FunctionCode,
}

/// A function as words, and what the requirements rule says of them.
#[derive(Debug, Default, PartialEq, Eq)]
pub struct FunctionCode {
    pub fragment: Fragment,
    /// What its ops need and break.
    pub findings: Findings<Span>,
    /// What has no binary form.
    pub unencodable: Vec<Diagnostic>,
}

impl FunctionCode {
    /// Whether `op` is a function with a body to encode.
    pub(super) fn is_due(op: &OpRef<'_>) -> bool {
        op.is(&spirv::FUNC) && op.blocks().next().is_some()
    }

    /// `rejected` are the ops to leave out. With `has_errors`, others may be missing too.
    pub(super) fn of(function: OpRef<'_>, rejected: &[OpId], has_errors: bool) -> FunctionCode {
        let EncodedFunction { mut fragment, words, origins, diagnostics } =
            encode_function(function, rejected);
        fragment.is_complete &= !has_errors;
        let findings = scan_fragment(&words);
        let mut findings = findings.map_places(|word| origins.at(word).unwrap_or(function.span));
        if !fragment.is_complete {
            findings.allow_gaps();
        }
        FunctionCode { fragment, findings, unencodable: diagnostics }
    }
}

/// Parses, verifies and encodes a function. These are one query so that its IR, which is many
/// times the size of what is kept here, can be dropped while it is still in the processor's cache.
#[salsa::tracked]
pub fn verify<'db>(db: &'db dyn Db, item: Item<'db>) -> Verified {
    let parse = parser::parse(item.text(db), item.options(db));
    let body = &parse.body;
    let verification = verifier::verify(body, item.unit(db));
    let mut verified = Verified { diagnostics: parse.diagnostics, ..Verified::default() };
    verified.diagnostics.extend(verification.diagnostics);
    let Some(function) = body.ops_in(Body::ROOT).next() else { return verified };

    let count = verification.uses.len() + usize::from(parse.latest_alias.is_some());
    let mut lists = (Vec::with_capacity(count), Vec::with_capacity(count));
    let uses = verification.uses.into_iter().map(|(op, used)| (used.span(body.op(op)), used));
    lists.extend(uses.chain(parse.latest_alias.map(|(name, span)| (span, Use::Alias(name)))));
    let uses;
    (verified.uses, uses) = lists;
    verified.summary = Arc::new(Summary { attributes: function.attributes.clone(), uses });
    verified.name = function.symbol_name().map_or(function.span, |name| function.symbol_span(name));
    if function.is(&spirv::FUNC) {
        let has_errors = verified.diagnostics.iter().any(Diagnostic::is_error);
        verified.code = FunctionCode::of(function, &verification.rejected, has_errors);
    }
    verified
}

/// The summary of each function of the file. Most edits leave it equal, and so end here.
#[salsa::tracked(returns(deref))]
pub fn summaries(db: &dyn Db, file: File) -> Vec<Arc<Summary>> {
    items(db, file)
        .functions
        .iter()
        .map(|placed| Arc::clone(&verify(db, placed.item).summary))
        .collect()
}
