//! Which `gpu.all_reduce` ops only a part of a workgroup may reach.
//!
//! A reduction over a workgroup waits for all of its invocations, so it needs uniform control flow
//! (SPIR-V 2.2.5). The judgement errs only towards divergence: what depends on an invocation's own
//! id, on its private memory or on an op that is not known here is taken to differ. A load from
//! shared memory at one address gives one value, since anything else would be a data race.
//!
//! Each op adds implications between [`Fact`]s, and each fact is visited once.

use std::collections::BTreeSet;

use rustc_hash::{FxHashMap, FxHashSet};
use spvweld_ir::ops::{Traits, gpu, memref, scf, vector};
use spvweld_ir::{BlockId, Name, OpRef};
use spvweld_spec::spirv::StorageClass;

use crate::dialects::dispatch::Schedule;
use crate::dialects::prelude::*;
use crate::environment::Client;
use crate::spaces::mapped_class;

/// A way in which the invocations of a workgroup may differ.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Fact {
    /// They may have different values.
    Value(ValueId),
    /// Only some of them may run the block.
    Block(BlockId),
    /// Only some may take one of the branches to the block.
    Entered(BlockId),
    /// Some may branch past the block. One that is `Entered` too is not where all meet again.
    Passed(BlockId),
    /// Some may branch past the blocks in this range of [`Divergence::scheduled`].
    PassedRange(usize, usize),
    /// Only some may call the function.
    Called(OpId),
    /// The function may give different results for equal arguments.
    Returned(OpId),
}

#[derive(Default)]
struct Divergence {
    known: FxHashSet<Fact>,
    /// The known facts whose consequences have not been drawn yet.
    pending: Vec<Fact>,
    implications: FxHashMap<Fact, Vec<Fact>>,
    /// The implications from a call to its callee.
    into_callees: Vec<(Fact, Fact)>,
    /// The blocks of the functions with branches, each function's in the order of its [`Schedule`].
    scheduled: Vec<BlockId>,
    /// The places in `scheduled` of the blocks that are not known to be `Passed`.
    unpassed: BTreeSet<usize>,
}

/// The reductions in `module` that neither promise to be `uniform` nor can be shown to be.
pub(super) fn divergent_reductions(module: OpRef<'_>) -> FxHashSet<OpId> {
    let is_in_doubt = |op: &OpRef<'_>| op.is(&gpu::ALL_REDUCE) && op.attribute("uniform").is_none();
    let reductions: Vec<_> = module.walk().filter(is_in_doubt).collect();
    if reductions.is_empty() {
        return FxHashSet::default();
    }
    let functions = module.children().filter(|op| op.def.has_any(Traits::FUNCTION));
    let functions = functions.filter(|op| op.blocks().next().is_some());
    let by_name = functions.clone().filter_map(|op| Some((op.symbol_name()?, op))).collect();
    let mut divergence = Divergence::default();
    functions.for_each(|function| divergence.add_function(function, &by_name));
    divergence.solve();
    let is_divergent = |op: &&OpRef<'_>| divergence.known.contains(&Fact::Block(op.parent));
    reductions.iter().filter(is_divergent).map(|op| op.id).collect()
}

fn values(values: &[ValueId]) -> impl Iterator<Item = Fact> + Clone {
    values.iter().copied().map(Fact::Value)
}

fn results(op: OpRef<'_>) -> impl Iterator<Item = Fact> + Clone + use<> {
    op.results.iter().map(Fact::Value)
}

impl Divergence {
    fn learn(&mut self, fact: Fact) {
        if self.known.insert(fact) {
            self.pending.push(fact);
        }
    }

    fn imply(&mut self, cause: Fact, effects: impl IntoIterator<Item = Fact>) {
        self.implications.entry(cause).or_default().extend(effects);
    }

    /// Each of the `causes` implies the one of the `effects` in the same place.
    fn imply_each(&mut self, causes: &[ValueId], effects: impl Iterator<Item = Fact>) {
        values(causes).zip(effects).for_each(|(cause, effect)| self.imply(cause, [effect]));
    }

    /// What a callee makes differ by itself goes up to its callers first. What callers hand in goes
    /// down only afterwards, so that it never returns to another call of the same function.
    fn solve(&mut self) {
        self.propagate();
        self.implications.retain(|cause, _| !matches!(cause, Fact::Returned(_)));
        for (cause, effect) in std::mem::take(&mut self.into_callees) {
            if self.known.contains(&cause) {
                self.learn(effect);
            } else {
                self.imply(cause, [effect]);
            }
        }
        self.propagate();
    }

    fn propagate(&mut self) {
        while let Some(fact) = self.pending.pop() {
            for effect in self.implications.remove(&fact).unwrap_or_default() {
                self.learn(effect);
            }
            match fact {
                Fact::Entered(block) | Fact::Passed(block) => {
                    let both = [Fact::Entered(block), Fact::Passed(block)];
                    if both.iter().all(|it| self.known.contains(it)) {
                        self.learn(Fact::Block(block));
                    }
                }
                Fact::PassedRange(start, end) => {
                    while let Some(&place) = self.unpassed.range(start..end).next() {
                        self.unpassed.remove(&place);
                        self.learn(Fact::Passed(self.scheduled[place]));
                    }
                }
                _ => {}
            }
        }
    }

    fn add_function(&mut self, function: OpRef<'_>, by_name: &FxHashMap<&Name, OpRef<'_>>) {
        let (body, blocks) = (function.body, function.blocks().collect::<Vec<_>>());
        let called = Fact::Called(function.id);
        self.imply(called, blocks.iter().copied().map(Fact::Block));
        if spirv::linkage(&function.attributes).is_some() {
            // Its callers are in other modules.
            self.learn(called);
        }
        if function.is(&gpu::FUNC) {
            values(gpu::buffers(function).1).for_each(|private| self.learn(private));
        }
        self.add_branches(function, &blocks);
        for op in function.walk().skip(1) {
            // Such a value may be used after a loop that invocations left in different rounds.
            self.imply(Fact::Block(op.parent), results(op));
            for block in op.blocks() {
                self.imply(Fact::Block(op.parent), [Fact::Block(block)]);
                self.imply(Fact::Block(block), values(&body[block].arguments));
            }
            match op.attribute("callee").and_then(|it| by_name.get(it.as_symbol()?)) {
                Some(&callee) => self.add_call(op, callee),
                None if op.regions().is_empty() => self.add_plain_op(op),
                None => self.add_op_with_regions(op),
            }
        }
    }

    /// Invocations meet again as the [`Schedule`] has them do: at the first block that no divergent
    /// branch goes past, and after each loop.
    fn add_branches(&mut self, function: OpRef<'_>, blocks: &[BlockId]) {
        let (body, first) = (function.body, self.scheduled.len());
        let Schedule { blocks, loop_ends } = Schedule::of(body, blocks);
        let numbers: FxHashMap<BlockId, usize> = blocks.iter().copied().zip(0..).collect();
        let passed = |start, end| Fact::PassedRange(first + start, first + end);
        self.unpassed.extend(first..first + blocks.len());
        self.scheduled.extend(&blocks);
        for (number, &block) in blocks.iter().enumerate() {
            self.imply(Fact::Entered(block), values(&body[block].arguments));
            let Some(terminator) = body.ops_in(block).next_back() else { continue };
            let mut effects = Vec::new();
            for successor in terminator.successors() {
                self.imply_each(&successor.arguments, values(&body[successor.block].arguments));
                let target = numbers[&successor.block];
                let (start, end) = match loop_ends.get(&target) {
                    _ if target > number => (number + 1, target),
                    Some(&end) => (target, end),
                    None => (0, blocks.len()),
                };
                effects.extend([Fact::Entered(successor.block), passed(start, end)]);
            }
            if effects.is_empty() {
                let returned = Fact::Returned(function.id);
                self.imply(Fact::Block(block), [returned, passed(number + 1, blocks.len())]);
                values(&terminator.operands).for_each(|value| self.imply(value, [returned]));
            } else {
                for cause in values(&terminator.operands).chain([Fact::Block(block)]) {
                    self.imply(cause, effects.iter().copied());
                }
            }
        }
    }

    fn add_call(&mut self, call: OpRef<'_>, callee: OpRef<'_>) {
        let entry = callee.blocks().next().expect("a function with a body");
        let parameters = values(&callee.body[entry].arguments);
        self.into_callees.extend(values(&call.operands).zip(parameters));
        self.into_callees.push((Fact::Block(call.parent), Fact::Called(callee.id)));
        self.imply(Fact::Returned(callee.id), results(call));
        // The results share one fate, which keeps the implications linear in number.
        if let Some(first) = results(call).next() {
            self.imply(first, results(call));
            values(&call.operands).for_each(|argument| self.imply(argument, [first]));
        }
    }

    fn add_plain_op(&mut self, op: OpRef<'_>) {
        if depends_only_on_operands(op) {
            values(&op.operands).for_each(|operand| self.imply(operand, results(op)));
        } else {
            results(op).for_each(|result| self.learn(result));
        }
    }

    fn add_op_with_regions(&mut self, op: OpRef<'_>) {
        let (body, blocks) = (op.body, op.blocks().collect::<Vec<_>>());
        let arguments = |block: BlockId| values(&body[block].arguments);
        let yielded =
            |block| body.ops_in(block).next_back().map_or(&[][..], |it| &it.data().operands);
        let all_inside = blocks.iter().copied().map(Fact::Block);
        match *blocks {
            _ if op.is(&scf::IF) || op.is(&scf::INDEX_SWITCH) => {
                self.imply(Fact::Value(op.operands[0]), all_inside.chain(results(op)));
                blocks.iter().for_each(|&arm| self.imply_each(yielded(arm), results(op)));
            }
            [block] if op.is(&scf::FOR) => {
                let (bounds, initial) = op.operands.split_at(3);
                values(bounds).for_each(|bound| self.imply(bound, [Fact::Block(block)]));
                self.imply_each(initial, arguments(block).skip(1));
                self.imply_each(yielded(block), arguments(block).skip(1));
                self.imply_each(&body[block].arguments[1..], results(op));
            }
            [before, after] if op.is(&scf::WHILE) => {
                let (condition, forwarded) = yielded(before).split_at(1);
                self.imply(Fact::Value(condition[0]), all_inside);
                self.imply_each(&op.operands, arguments(before));
                self.imply_each(yielded(after), arguments(before));
                self.imply_each(forwarded, arguments(after));
                self.imply_each(&body[after].arguments, results(op));
            }
            [block] if op.is(&vector::MASK) => {
                values(&op.operands).for_each(|operand| self.imply(operand, results(op)));
                self.imply_each(yielded(block), results(op));
            }
            // All invocations get the result of a reduction, though only some run its body.
            _ if op.is(&gpu::ALL_REDUCE) => all_inside.for_each(|block| self.learn(block)),
            _ => all_inside.chain(results(op)).for_each(|fact| self.learn(fact)),
        }
    }
}

/// Whether `op` gives all invocations of a workgroup the same results for the same operands.
fn depends_only_on_operands(op: OpRef<'_>) -> bool {
    use StorageClass::{Function, Input, Output, Private};
    let class = |ty: Type| match ty.kind() {
        // OpenCL numbers the private spaces as Vulkan does.
        TypeKind::MemRef { space, .. } => mapped_class(space.as_ref(), Client::Vulkan),
        _ => None,
    };
    let is_private = |ty| matches!(class(ty), Some(Function | Private | Input | Output));
    match op.def.dialect() {
        "affine" | "arith" | "index" | "math" | "ub" => true,
        "memref" if op.is(&memref::ALLOC) || op.is(&memref::ALLOCA) => {
            class(op.result_type()) == Some(StorageClass::Workgroup)
        }
        "memref" if op.is(&memref::DIM) => true,
        "memref" | "vector" => !op.is(&memref::ATOMIC_RMW) && !op.operand_types().any(is_private),
        _ => {
            [&gpu::BLOCK_ID, &gpu::BLOCK_DIM, &gpu::GRID_DIM, &gpu::NUM_SUBGROUPS, &spirv::CONSTANT]
                .contains(&op.def)
        }
    }
}
