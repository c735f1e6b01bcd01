//! Copies callees into one function.

use rustc_hash::FxHashSet;
use spvweld_diagnostics::Span;
use spvweld_ir::extension::BLOCK_ARGUMENTS;
use spvweld_ir::ops::spirv;
use spvweld_ir::{BlockId, Body, Name, OpId, RegionId};

use super::callee::{CallSite, Callee, is_flat};
use crate::budget::Budget;
use crate::rewrite::{Builder, Cloner, ValueMap, is_construct, is_return, take_ops, terminator};
use crate::spelled::is_debug_info;

pub(super) struct Splicer<'a> {
    pub(super) body: &'a mut Body,
    pub(super) replaced: &'a mut ValueMap,
    pub(super) find_callee: &'a dyn Fn(&Name) -> Option<Callee>,
    pub(super) budget: &'a mut Budget,
    /// Whether equal constants are going to become one.
    pub(super) shares_constants: bool,
    /// The bodies that have been copied so far.
    pub(super) inlined: FxHashSet<RegionId>,
}

/// The place of the call that the budget did not cover.
pub(super) type OverBudget = Span;

impl Splicer<'_> {
    /// Returns whether any call was inlined.
    pub(super) fn function(mut self, function: OpId) -> Result<bool, OverBudget> {
        let has_to_stay_straight = is_flat(self.body.op(function));
        self.region_of(function, CallSite { has_to_stay_straight, ..CallSite::default() })?;
        self.replaced.apply_within(self.body, function);
        Ok(!self.inlined.is_empty())
    }

    /// Lists the blocks of the region anew, each followed by those that inlining adds.
    fn region_of(&mut self, owner: OpId, around: CallSite) -> Result<(), OverBudget> {
        let region = self.body[owner].regions()[0];
        let is_loop = self.body[owner].is(&spirv::LOOP);
        let shared_continue_block = is_loop.then(|| self.shared_continue_block(region)).flatten();
        for (index, block) in std::mem::take(&mut self.body[region].blocks).into_iter().enumerate()
        {
            let (is_plain_branch_target, has_to_stay_straight) =
                match is_construct(&self.body[owner]) {
                    true => (false, index == 0 && !is_loop),
                    false => (index > 0, around.has_to_stay_straight),
                };
            let site = CallSite {
                depth: around.depth,
                may_repeat: around.may_repeat || is_loop || is_plain_branch_target,
                has_to_stay_straight,
                is_shared_continue_block: shared_continue_block == Some(block),
            };
            self.body[region].blocks.push(block);
            self.block(block, site)?;
        }
        Ok(())
    }

    fn shared_continue_block(&self, region: RegionId) -> Option<BlockId> {
        let blocks = &self.body[region].blocks;
        let continuing = *blocks.iter().nth_back(1)?;
        let branches = blocks.iter().filter_map(|&block| terminator(self.body, block));
        let edges = branches.flat_map(|branch| branch.data().successors());
        (edges.filter(|edge| edge.block == continuing).count() > 1).then_some(continuing)
    }

    fn block(&mut self, first: BlockId, site: CallSite) -> Result<(), OverBudget> {
        let mut block = first;
        for id in take_ops(self.body, block) {
            let op = self.body.op(id);
            let span = op.span;
            let name = op.is(&spirv::FUNCTION_CALL).then(|| op.attribute("callee")?.as_symbol());
            if let Some(callee) =
                name.flatten().and_then(self.find_callee).filter(|it| it.fits(site))
            {
                let has_new_constants = self.inlined.insert(callee.body) || !self.shares_constants;
                let constants = if has_new_constants { callee.cost_of_constants } else { 0 };
                if !self.budget.spend(callee.cost + constants) {
                    return Err(span);
                }
                block = self.call(id, callee, block, site);
                continue;
            }
            if is_construct(&op) {
                self.region_of(id, CallSite { depth: site.depth + 1, ..site })?;
            }
            Builder::at_end(self.body, block, span).place(id);
        }
        if let (Some(&old), Some(&new)) = (self.body[block].ops.last(), self.body[first].ops.last())
        {
            move_argument_notes(self.body, old, new);
        }
        Ok(())
    }

    /// Appends the body of `callee` to `block`, and returns the block in which the caller goes on.
    fn call(&mut self, call: OpId, callee: Callee, block: BlockId, site: CallSite) -> BlockId {
        let body = &mut *self.body;
        let (region, originals) = (body[block].parent, body[callee.body].blocks.clone());
        let first_copied = body[block].ops.len();
        let mut copies = vec![block];
        copies.extend(originals[1..].iter().map(|_| body.append_block(region)));
        let (parameters, arguments) =
            (body[originals[0]].arguments.clone(), body[call].operands.clone());
        let mut cloner = Cloner::within(body);
        cloner.reserve(callee.size);
        // It describes the callee as a function of its own. The copy counts as the call's line.
        cloner.leave_out(is_debug_info);
        parameters.into_iter().zip(arguments).for_each(|(old, new)| cloner.map(old, new));
        originals.iter().zip(&copies).for_each(|(&old, &new)| cloner.block_into(old, new));
        let copied = cloner.finish();
        let is_initialized =
            |&op: &OpId| body[op].is(&spirv::VARIABLE) && !body[op].operands.is_empty();
        if site.may_repeat && copied.iter().any(is_initialized) {
            store_initializers(body, block, first_copied);
            copies[1..].iter().for_each(|&copy| store_initializers(body, copy, 0));
        }

        let result = body[call].results.get(0);
        let after = if callee.has_one_block { block } else { body.append_block(region) };
        let mut returned =
            result.filter(|_| after != block).map(|it| body.add_argument(after, body[it].ty));
        for copy in copies {
            let Some(exit) = terminator(body, copy).filter(|op| is_return(op)) else { continue };
            let (value, span, exit) = (exit.operands.first().copied(), exit.span, exit.id);
            body[copy].ops.pop();
            match callee.has_one_block {
                true => returned = value,
                false => {
                    let branch = Builder::at_end(body, copy, span).branch(after, value);
                    move_argument_notes(body, exit, branch);
                }
            }
        }
        result.zip(returned).inspect(|&(old, new)| self.replaced.replace(old, new));
        after
    }
}

/// The names and decorations of a block's arguments are on its terminator, which is now `new`.
fn move_argument_notes(body: &mut Body, old: OpId, new: OpId) {
    if let Some(notes) = body[old].attributes.remove(BLOCK_ARGUMENTS) {
        body[new].attributes.set(BLOCK_ARGUMENTS, notes);
    }
}

/// A binary has its variables at the start of their function, where an initializer takes effect
/// only once. So each from the op at `first` on becomes a store, which does so every time.
fn store_initializers(body: &mut Body, block: BlockId, first: usize) {
    for op in body[block].ops.split_off(first) {
        for inner in body.op(op).blocks().collect::<Vec<_>>() {
            store_initializers(body, inner, 0);
        }
        body[block].ops.push(op);
        if body[op].is(&spirv::VARIABLE)
            && let Some(initializer) = body[op].operands.pop()
        {
            let (variable, span) = (body.op(op).result(), body[op].span);
            let mut builder = Builder::at_end(body, block, span);
            builder.add(builder.op(&spirv::STORE).operands([variable, initializer]));
        }
    }
}
