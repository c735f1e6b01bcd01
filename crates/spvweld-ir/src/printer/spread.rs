//! Prints the ops of a large module on all cores.
//!
//! A run is a sequence of a module's ops that one thread prints. The names that are given within a
//! function are free again after it, so a run has the same text on any thread that starts with the
//! module's names.

use rayon::prelude::*;

use super::{BYTES_PER_OP, Printer};
use crate::ops::Traits;
use crate::{BlockId, Body};

/// A smaller body is printed sooner than its names are copied for another thread.
const MANY_OPS: usize = 4096;

/// A module with fewer functions or modules in it is not cut up, but a module within it may be.
const MANY_CHILDREN: usize = 8;

/// How many runs one module is cut into.
const RUNS: usize = 16;

/// Each thread copies tables that have the size of the body, so only so many modules are spread.
const MAX_SPREAD_MODULES: usize = 8;

/// The text that other threads have printed.
#[derive(Default)]
pub(super) struct SpreadText {
    modules_left: usize,
    /// Each run with the offset in the printer's own text at which it belongs, in order.
    runs: Vec<(usize, String)>,
}

impl SpreadText {
    pub(super) fn allowed_for(body: &Body) -> SpreadText {
        let pays = body.op_count() >= MANY_OPS && rayon::current_num_threads() > 1;
        SpreadText { modules_left: if pays { MAX_SPREAD_MODULES } else { 0 }, runs: Vec::new() }
    }

    /// Drops the runs that belong after the first `length` bytes of the printer's own text.
    pub(super) fn truncate(&mut self, length: usize) {
        self.runs.truncate(self.runs.partition_point(|&(offset, _)| offset <= length));
    }

    /// The whole text in order, given the printer's `own`.
    pub(super) fn into_pieces(self, mut own: String) -> Vec<String> {
        let mut pieces = Vec::new();
        for (offset, run) in self.runs.into_iter().rev() {
            pieces.extend([own.split_off(offset), run]);
        }
        pieces.into_iter().chain([own]).rev().filter(|piece| !piece.is_empty()).collect()
    }
}

impl Printer<'_> {
    /// Prints the ops of `block` on all cores if that pays, and says whether it did.
    pub(super) fn spread_ops(&mut self, block: BlockId) -> bool {
        let body = self.body;
        let is_module = || body.owner(block).is_none_or(|op| op.def.has_any(Traits::SYMBOL_TABLE));
        let mut children = body.ops_in(block).filter(|op| !op.regions().is_empty());
        // The text of an op that is going to be printed again, in generic form, is not worth it.
        if self.spread.modules_left == 0
            || self.needs_generic_form
            || !is_module()
            || children.nth(MANY_CHILDREN - 1).is_none()
        {
            return false;
        }
        self.spread.modules_left -= 1;
        // The room was made for the text that the runs now take over.
        self.out.shrink_to_fit();
        let ops = &body[block].ops;
        let fork = || Printer { indent: self.indent, ..Printer::with(body, self.names.clone()) };
        let print = |printer: &mut Printer<'_>, run: &[_]| {
            printer.out.reserve(body.walk_from(run).count() * BYTES_PER_OP);
            run.iter().for_each(|&op| printer.op_line(body.op(op)));
            (self.out.len(), std::mem::take(&mut printer.out))
        };
        let runs: Vec<_> = ops.par_chunks(ops.len().div_ceil(RUNS)).map_init(fork, print).collect();
        self.spread.runs.extend(runs);
        true
    }
}
