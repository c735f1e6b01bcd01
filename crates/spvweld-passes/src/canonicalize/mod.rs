//! `--canonicalize`, for SPIR-V ops: folds them, gathers constants at the start of their function,
//! and removes what is dead. The inliner runs it on every function.
//!
//! It works in rounds as mlir-opt does, since the order of the constants follows from that. The
//! regions of other dialects' ops are left as they are.

mod dead_code;
mod patterns;
mod purity;

use std::collections::hash_map::Entry;

use rustc_hash::FxHashMap;
use spvweld_ir::ops::spirv;
use spvweld_ir::{Attribute, BlockId, Body, OpId, Type, ValueId};
use spvweld_spec::Target;

use crate::fold::{Folded, fold};
use crate::rewrite::{Builder, ValueMap, find_functions, is_construct, take_ops};
use crate::{Outcome, Pass, PassSettings};
use dead_code::Liveness;

/// mlir-opt's bound. Nearly every function settles in two or three.
const MAX_ROUNDS: usize = 10;

pub(crate) static PASS: Pass = Pass {
    flag: "canonicalize",
    summary: "Fold SPIR-V ops, share their constants and remove those that are dead",
    options: &[],
    run,
};

fn run(body: &mut Body, options: &PassSettings) -> Outcome {
    let mut canonicalizer = Canonicalizer::new(options);
    find_functions(body).into_iter().for_each(|function| canonicalizer.function(body, function));
    Vec::new()
}

/// Its tables are as large as the body, so one serves all functions.
#[derive(Default)]
pub(crate) struct Canonicalizer {
    given_target: Option<Target>,
    replaced: ValueMap,
    liveness: Liveness,
    /// The constants that this round has met.
    constants: FxHashMap<(Attribute, Type), ValueId>,
    /// Those that are to go to the start of the function, the last one first.
    hoisted: Vec<OpId>,
    /// Whether the round has met nothing but constants, which then stay where they are.
    is_at_start: bool,
    has_rewritten: bool,
}

impl Canonicalizer {
    pub(crate) fn new(options: &PassSettings) -> Canonicalizer {
        Canonicalizer { given_target: options.target.clone(), ..Canonicalizer::default() }
    }

    pub(crate) fn function(&mut self, body: &mut Body, function: OpId) {
        let Some(entry) = body.op(function).blocks().next() else { return };
        for _ in 0..MAX_ROUNDS {
            // Clearing would take each small function as long as the largest before it.
            self.constants = FxHashMap::default();
            (self.is_at_start, self.has_rewritten) = (true, false);
            self.regions(body, function);
            self.hoisted.iter().for_each(|&constant| body[constant].parent = entry);
            body[entry].ops.splice(0..0, self.hoisted.drain(..).rev());
            // A use may come before its definition, or be in a region that was left alone.
            self.replaced.apply_within(body, function);
            let has_emptied_construct = self.liveness.remove_dead_code(body, function);
            if !self.has_rewritten && !has_emptied_construct {
                break;
            }
        }
    }

    fn regions(&mut self, body: &mut Body, owner: OpId) {
        let region = body[owner].regions()[0];
        dead_code::remove_unreachable_blocks(body, owner);
        for block in body[region].blocks.clone() {
            self.block(body, block);
        }
    }

    fn block(&mut self, body: &mut Body, block: BlockId) {
        for op in take_ops(body, block) {
            if body[op].is(&spirv::CONSTANT) {
                self.constant(body, block, op);
                continue;
            }
            self.is_at_start = false;
            self.replaced.apply_to(body, op);
            if is_construct(&body[op]) {
                self.regions(body, op);
            }
            let span = body[op].span;
            let mut builder = Builder::at_end(body, block, span);
            let target = self.given_target.as_ref();
            let value = match fold(builder.body, op) {
                Some(Folded::Value(value)) => Some(value),
                Some(Folded::Constant(value)) => {
                    Some(builder.constant(value, builder.body.op(op).result_type()))
                }
                None if patterns::selection_to_select(&mut builder, op, target) => None,
                None => match patterns::simplify(&mut builder, op) {
                    None => {
                        builder.place(op);
                        continue;
                    }
                    value => value,
                },
            };
            self.has_rewritten = true;
            value.inspect(|&value| self.replaced.replace(body.op(op).result(), value));
        }
    }

    fn constant(&mut self, body: &mut Body, block: BlockId, id: OpId) {
        let op = body.op(id);
        let value = op.attribute("value").cloned().unwrap_or(Attribute::Unit);
        match self.constants.entry((value, op.result_type())) {
            Entry::Occupied(first) => self.replaced.replace(op.result(), *first.get()),
            Entry::Vacant(vacant) => {
                vacant.insert(op.result());
                if self.is_at_start { body[block].ops.push(id) } else { self.hoisted.push(id) }
            }
        }
    }
}
