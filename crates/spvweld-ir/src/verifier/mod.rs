//! Checks IR against the op table and MLIR's own rules, in two steps.
//!
//! [`verify`] looks at one body alone. What it needs from outside, such as the type of a callee,
//! it lists as [`Use`]s. [`check_scopes`] then checks those against the symbols of each module.
//! So an edit to one function never has another verified again.
//!
//! An op gets at most one error, and none if it is broken or rests on an unknown type.

mod attributes;
mod named_structs;
mod needs;
mod row;
mod scopes;
mod structure;

use rayon::prelude::*;
use spvweld_diagnostics::{Code, Diagnostic, Span};

use crate::{Attributes, Body, Name, OpDef, OpId, OpRef, Type};
pub use needs::Need;
pub use scopes::{Place, SymbolTable, check_scopes};
use structure::FunctionShare;

/// What a body is the IR of.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unit {
    /// A whole file, or its skeleton.
    File,
    /// One function. Where it stands is for the skeleton to check.
    Function,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Verification {
    pub diagnostics: Vec<Diagnostic>,
    /// The ops that have an error, in order of id.
    pub rejected: Vec<OpId>,
    pub uses: Vec<(OpId, Use)>,
}

/// Something that is right or wrong only in view of the module around.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Use {
    Symbol(SymbolUse),
    /// A `spirv.func` holds this op of another dialect, as it may outside a `spirv.module`.
    ForeignOp(Name),
    /// The function mentions this alias, which has to be defined before it.
    Alias(Name),
    Need(Need),
    /// A type with a struct in it whose name no other struct of the file may have.
    NamedStruct(Type),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct SymbolUse {
    pub name: Name,
    pub kind: &'static ExpectedSymbol,
    /// The type that the symbol must have.
    pub ty: Option<Type>,
}

/// The ops that may define a symbol for some use.
#[derive(Debug, PartialEq, Eq, Hash)]
pub struct ExpectedSymbol {
    /// Completes "must be ...".
    pub description: &'static str,
    pub ops: &'static [&'static OpDef],
}

/// All that the rest of a file knows of a function. It has no positions, so that most edits to
/// the function leave it equal.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Summary {
    pub attributes: Attributes,
    pub uses: Vec<Use>,
}

pub fn verify(body: &Body, unit: Unit) -> Verification {
    let mut verification = structure::verify_tree(body, unit, FunctionShare { index: 0, count: 1 });
    verification.rejected.sort_unstable();
    verification
}

/// Checks what one op can get wrong by itself: its row and the row's rule. No block need list it.
pub fn verify_op(op: OpRef<'_>) -> Verdict {
    let is_known = row::verify_row(op)?;
    op.def.form.rule.filter(|_| is_known).map_or(Ok(()), |rule| rule(op))
}

/// Whether the threads, each with a share of the functions of a large body, all find nothing.
fn passes_in_parallel(body: &Body) -> bool {
    const OPS_PER_THREAD: usize = 4096;
    let worthwhile = body.op_count() / OPS_PER_THREAD;
    if worthwhile < 2 || rayon::current_num_threads() < 2 {
        return false;
    }
    let count = worthwhile.min(rayon::current_num_threads());
    let walk = |index| structure::verify_tree(body, Unit::File, FunctionShare { index, count });
    let shares: Vec<_> = (0..count).into_par_iter().map(walk).collect();
    shares.iter().all(|it| it.diagnostics.is_empty())
        && check_scopes(body, &Vec::from_iter(shares.into_iter().flat_map(|it| it.uses)), &[])
            .diagnostics
            .is_empty()
}

/// Both steps, for a body that is a whole file. It uses all cores, so no query may call it.
pub fn verify_file(body: &Body) -> Vec<Diagnostic> {
    // Problems are found again by one walk, so that their order does not depend on the threads.
    if passes_in_parallel(body) {
        return Vec::new();
    }
    let Verification { mut diagnostics, uses, .. } = verify(body, Unit::File);
    let in_body = |place| match place {
        Place::Skeleton(span) => span,
        Place::Name { .. } | Place::Use { .. } => {
            unreachable!("a whole file has no elided function")
        }
    };
    diagnostics.extend(
        check_scopes(body, &uses, &[]).diagnostics.into_iter().map(|it| it.map_places(in_body)),
    );
    diagnostics
}

impl Use {
    /// Where in `op` it is.
    pub fn span(&self, op: OpRef<'_>) -> Span {
        match self {
            Use::Symbol(symbol) => op.symbol_span(&symbol.name),
            Use::ForeignOp(_) | Use::Alias(_) | Use::Need(_) | Use::NamedStruct(_) => op.span,
        }
    }
}

/// The outcome of a rule.
pub type Verdict<T = ()> = Result<T, Box<Diagnostic>>;

/// An error at `op`.
#[cold]
pub fn problem(op: OpRef<'_>, code: Code, message: impl Into<String>) -> Box<Diagnostic> {
    Box::new(Diagnostic::new(code, op.span, message))
}

/// Ends a rule with an error at `op`, unless the condition holds.
macro_rules! ensure {
    ($condition:expr, $op:expr, $code:expr, $($message:tt)+) => {
        let holds: bool = $condition;
        if !holds {
            return Err($crate::verifier::problem($op, $code, format!($($message)+)));
        }
    };
}
pub(crate) use ensure;
