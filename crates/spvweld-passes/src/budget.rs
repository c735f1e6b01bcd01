//! Bounds what a pass adds where a few ops can stand for very many: calls, and whole composites.

use spvweld_diagnostics::codes::pass::LIMIT;
use spvweld_diagnostics::limits::{MAX_UNALIASED_BYTES, max_added_ops};
use spvweld_diagnostics::{Diagnostic, Span};
use spvweld_ir::{Attribute, Body, OpRef, Type};

/// An op counts once more for each so many bytes that its values and attributes take in print.
const BYTES_PER_OP: usize = 64;
/// What a value or a number takes in print, roughly.
const BYTES_PER_ITEM: usize = 8;

/// How many more ops one run of a pass may add to its file.
pub struct Budget {
    limit: u64,
    spent: u64,
}

impl Budget {
    pub fn of(body: &Body) -> Budget {
        // What an earlier pass has added must not raise the limit. An op takes at least a byte of the
        // text, or a word of the binary, that its span is in.
        let source_length = body.walk().map(|op| op.span.end).max().unwrap_or(0);
        Budget { limit: max_added_ops(body.op_count().min(source_length as usize)), spent: 0 }
    }

    /// Returns whether that many ops may be added. Once they may not, none may.
    pub fn spend(&mut self, ops: u64) -> bool {
        self.spent = self.spent.saturating_add(ops);
        !self.is_overspent()
    }

    /// The same, for one op with an index for each of `count` members of a `whole`.
    pub fn spend_on_members(&mut self, count: u64, whole: Type) -> bool {
        self.spend(count.saturating_mul(2 + (bytes_of_type(whole) / BYTES_PER_OP) as u64))
    }

    /// The same, for a pass that has counted `total` added ops, among them those that it has spent.
    pub fn spend_up_to(&mut self, total: u64) -> bool {
        self.spend(total.saturating_sub(self.spent))
    }

    pub fn is_overspent(&self) -> bool {
        self.spent > self.limit
    }

    /// The error for the op at `span`, at which the `work` went past the limit.
    pub fn error(&self, span: Span, work: &str) -> Diagnostic {
        Diagnostic::new(LIMIT, span, format!("{work} adds more than {} ops", self.limit))
    }
}

/// How many ops a copy of `op` counts as, with its blocks but not the ops in them.
pub(crate) fn cost_of(op: OpRef<'_>) -> u64 {
    let arguments = op.blocks().flat_map(|block| &op.body[block].arguments).copied();
    let values = op.uses().chain(op.results.iter()).chain(arguments);
    let bytes =
        values.map(|value| BYTES_PER_ITEM + bytes_of_type(op.body[value].ty)).sum::<usize>()
            + op.attributes.iter().map(|(_, value)| bytes_of(value)).sum::<usize>();
    (1 + bytes / BYTES_PER_OP + op.regions().len() + op.blocks().count()) as u64
}

/// A longer type is printed as an alias.
fn bytes_of_type(ty: Type) -> usize {
    ty.written_size().min(MAX_UNALIASED_BYTES) as usize
}

fn bytes_of(attribute: &Attribute) -> usize {
    match attribute {
        Attribute::Array(elements) => elements.iter().map(bytes_of).sum(),
        Attribute::Dictionary(entries) => entries.iter().map(|(_, value)| bytes_of(value)).sum(),
        Attribute::Dense(it) | Attribute::DenseArray(it) => BYTES_PER_ITEM * it.bits.len(),
        Attribute::String(text) | Attribute::Symbol(text) => text.len(),
        Attribute::Opaque(opaque) => opaque.text.len(),
        Attribute::Type(ty) => bytes_of_type(*ty),
        _ => BYTES_PER_ITEM,
    }
}
