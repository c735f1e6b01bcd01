//! The walk over a body: where each op may stand, how blocks end, and dominance.

use rustc_hash::FxHashSet;
use spvweld_diagnostics::Diagnostic;
use spvweld_diagnostics::codes::verify::{ATTRIBUTE, DOMINANCE, STRUCTURE, TYPE};

use super::{Unit, Use, Verdict, Verification, attributes, ensure, problem, row};
use crate::extension::use_symbols_of_types;
use crate::ops::{Traits, spirv};
use crate::printer::list;
use crate::{BlockId, Body, Definition, Dominators, OpRef, OpState, RegionId, Type, ValueId};

/// The functions whose bodies one walk enters: of each `count` in a row, the one at `index`.
#[derive(Clone, Copy)]
pub(super) struct FunctionShare {
    pub(super) index: usize,
    pub(super) count: usize,
}

pub(super) fn verify_tree(body: &Body, unit: Unit, share: FunctionShare) -> Verification {
    let mut walk = VerifierWalk {
        body,
        share,
        functions_met: 0,
        defined_in: vec![0; body.value_count()],
        block_positions: vec![0; body.block_count()],
        region_depths: vec![usize::MAX; body.region_count()],
        open: Vec::new(),
        named_structs: FxHashSet::default(),
        found: Verification::default(),
    };
    let surroundings =
        Surroundings { in_function: false, isolated_depth: 0, is_unknown: unit == Unit::Function };
    walk.region(body[Body::ROOT].parent, None, surroundings);
    walk.found
}

struct VerifierWalk<'a> {
    body: &'a Body,
    share: FunctionShare,
    functions_met: usize,
    /// By value: the [`mark_of`] its block once the walk has passed its definition, and zero until then.
    defined_in: Vec<u32>,
    block_positions: Vec<usize>,
    /// By region: its place in `open`, while it is there.
    region_depths: Vec<usize>,
    open: Vec<OpenRegion>,
    /// The types that already have a [`Use::NamedStruct`].
    named_structs: FxHashSet<Type>,
    found: Verification,
}

struct OpenRegion {
    /// The block that the walk is in.
    block: BlockId,
    /// Whether an op may use what a later one defines.
    is_graph: bool,
    /// Computed at the first use that needs it, which most regions never have.
    dominators: Option<Dominators>,
}

/// What the ops of a region are inside of.
#[derive(Clone, Copy)]
struct Surroundings {
    in_function: bool,
    /// The depth of the innermost isolated region.
    isolated_depth: usize,
    /// The op directly around could be anything: it is opaque, broken, or in another item.
    is_unknown: bool,
}

impl VerifierWalk<'_> {
    fn region(&mut self, region: RegionId, owner: Option<OpRef<'_>>, surroundings: Surroundings) {
        let body = self.body;
        let blocks = &body[region].blocks;
        let Some(&entry) = blocks.first() else { return };
        let needs_terminators = blocks.len() > 1
            || owner
                .is_some_and(|op| !op.def.is_foreign() && !op.def.has_any(Traits::SYMBOL_TABLE));
        self.region_depths[region.index()] = self.open.len();
        self.open.push(OpenRegion { block: entry, is_graph: !needs_terminators, dominators: None });
        for (position, block) in blocks.iter().enumerate() {
            self.block_positions[block.index()] = position;
        }
        for &block in blocks {
            self.open.last_mut().expect("the region just opened").block = block;
            for value in &body[block].arguments {
                self.defined_in[value.index()] = mark_of(block);
            }
            body.ops_in(block).for_each(|op| self.op(op, owner, surroundings));
            if let Some(owner) =
                owner.filter(|owner| needs_terminators && owner.state == OpState::Whole)
            {
                self.block_end(block, owner);
            }
        }
        self.open.pop();
        self.region_depths[region.index()] = usize::MAX;
    }

    fn block_end(&mut self, block: BlockId, owner: OpRef<'_>) {
        let may_end = |op: OpRef<'_>| {
            op.def.has_any(Traits::TERMINATOR) || op.def.is_foreign() || op.state == OpState::Broken
        };
        // A terminator with more after it has its own error.
        if self
            .body
            .ops_in(block)
            .rev()
            .enumerate()
            .any(|(index, op)| may_end(op) && (index == 0 || !op.def.is_foreign()))
        {
            return;
        }
        let (culprit, message) = match self.body.ops_in(block).next_back() {
            Some(last) => {
                (last, format!("a block must end with a terminator, and `{}` is none", last.name()))
            }
            None => (
                owner,
                format!("a block of this `{}` is empty, but needs a terminator", owner.name()),
            ),
        };
        let error = problem(culprit, STRUCTURE, message)
            .with_related(self.body[block].span, "the block starts here");
        self.reject(culprit, error);
    }

    fn reject(&mut self, op: OpRef<'_>, error: Diagnostic) {
        self.found.rejected.push(op.id);
        self.found.diagnostics.push(error);
    }

    fn op(&mut self, op: OpRef<'_>, owner: Option<OpRef<'_>>, surroundings: Surroundings) {
        if op.state != OpState::Broken
            && let Err(error) = self.check_op(op, owner, surroundings)
        {
            self.reject(op, *error);
        }
        if let Some(extras) = op.extras().filter(|extras| !extras.regions.is_empty())
            && self.enters(op)
        {
            let is_unknown = op.state == OpState::Broken || extras.foreign_text.is_some();
            let inside = Surroundings {
                in_function: is_unknown
                    || op.def.has_any(Traits::FUNCTION)
                    || surroundings.in_function && !op.def.has_any(Traits::SYMBOL_TABLE),
                isolated_depth: if op.def.has_any(Traits::ISOLATED) {
                    self.open.len()
                } else {
                    surroundings.isolated_depth
                },
                is_unknown,
            };
            extras.regions.iter().for_each(|&region| self.region(region, Some(op), inside));
        }
        for value in op.results.iter() {
            self.defined_in[value.index()] = mark_of(op.parent);
            self.note_type(op, self.body[value].ty);
        }
    }

    /// Every walk enters all ops but the outermost functions, so all number those alike.
    fn enters(&mut self, op: OpRef<'_>) -> bool {
        let is_function = |op: OpRef<'_>| op.def.has_any(Traits::FUNCTION);
        if !is_function(op) || op.ancestors().any(is_function) {
            return true;
        }
        self.functions_met += 1;
        self.functions_met % self.share.count == self.share.index
    }

    #[inline]
    fn note_type(&mut self, op: OpRef<'_>, ty: Type) {
        if ty.has_named_struct() && self.named_structs.insert(ty) {
            self.found.uses.push((op.id, Use::NamedStruct(ty)));
        }
    }

    fn check_op(
        &mut self,
        op: OpRef<'_>,
        owner: Option<OpRef<'_>>,
        surroundings: Surroundings,
    ) -> Verdict {
        let form = &op.def.form;
        verify_placement(op, owner, surroundings)?;
        if op.state != OpState::Whole {
            return Ok(());
        }
        if !op.attributes.is_empty() {
            attributes::verify_dialect_attributes(op)?;
            if op.def.has_any(Traits::SYMBOL) {
                attributes::verify_visibility(op)?;
                op.symbol_type().inspect(|&ty| self.note_type(op, ty));
            }
        }
        if owner.is_some_and(|owner| owner.is(&spirv::FUNC)) && !is_of_spirv(op) {
            self.found.uses.push((op.id, Use::ForeignOp(op.name().into())));
        }
        if !op.def.is_foreign() {
            let is_known = row::verify_row(op)?;
            if op.extras().is_some() {
                verify_regions_and_successors(op)?;
            }
            if let Some(rule) = form.rule.filter(|_| is_known) {
                rule(op)?;
            }
            if let Some(need) = form.need.filter(|_| is_known).and_then(|need| need(op)) {
                self.found.uses.push((op.id, Use::Need(need)));
            }
            use_symbols_of_types(op, &mut |it| self.found.uses.push((op.id, Use::Symbol(it))));
            if let Some(uses) = form.uses {
                uses(op, &mut |mut symbol| {
                    symbol.ty = symbol.ty.filter(|_| is_known);
                    self.found.uses.push((op.id, Use::Symbol(symbol)));
                });
            }
        }
        let leads_to_entry =
            |block: BlockId| self.body[self.body[block].parent].blocks.first() == Some(&block);
        ensure!(
            !op.successors().iter().any(|it| leads_to_entry(it.block)),
            op,
            STRUCTURE,
            "no op may branch to the first block of a region"
        );
        // What an opaque op mentions may be its own arguments, or nothing at all.
        if op.extras().is_some_and(|extras| extras.foreign_text.is_some()) {
            return Ok(());
        }
        let is_earlier_in_block =
            |value: &ValueId| self.defined_in[value.index()] == mark_of(op.parent);
        if op.successors().is_empty() && op.operands.iter().all(is_earlier_in_block) {
            return Ok(());
        }
        op.uses()
            .enumerate()
            .try_for_each(|(index, value)| self.verify_dominance(op, index, value, surroundings))
    }

    fn verify_dominance(
        &mut self,
        op: OpRef<'_>,
        index: usize,
        value: ValueId,
        surroundings: Surroundings,
    ) -> Verdict {
        let body = self.body;
        let (block, defined_at) = match body[value].definition {
            Definition::Result(definer) => (body[definer].parent, body[definer].span),
            Definition::Argument(block) => (block, body[block].span),
            Definition::Missing => return Ok(()),
        };
        let is_behind = self.defined_in[value.index()] != 0;
        if block == op.parent && is_behind {
            return Ok(());
        }
        let depth = self.region_depths[body[block].parent.index()];
        let complaint = match self.open.get_mut(depth) {
            None => "is defined inside a region, and cannot be used outside it",
            Some(_) if depth < surroundings.isolated_depth => {
                "is defined outside the function or module"
            }
            Some(open) if open.block == block && (is_behind || open.is_graph) => return Ok(()),
            Some(open) => {
                let (definer, user) =
                    (self.block_positions[block.index()], self.block_positions[open.block.index()]);
                if definer == 0 && user != 0 {
                    return Ok(());
                }
                let dominators = open.dominators.get_or_insert_with(|| {
                    dominators(body, body[block].parent, &self.block_positions)
                });
                if !dominators.is_reachable(user)
                    || definer != user && dominators.dominates(definer, user)
                {
                    return Ok(());
                }
                "is not defined on every path that leads here"
            }
        };
        let error =
            problem(op, DOMINANCE, format!("operand {} of `{}` {complaint}", index + 1, op.name()));
        Err(Box::new(error.with_related(defined_at, "it is defined here")))
    }
}

#[inline(always)]
fn mark_of(block: BlockId) -> u32 {
    block.index() as u32 + 1
}

/// Also an op without a row, if its name says so.
#[inline(always)]
fn is_of_spirv(op: OpRef<'_>) -> bool {
    op.def.is_spirv() || op.extras().is_some() && op.name().starts_with("spirv.")
}

fn dominators(body: &Body, region: RegionId, positions: &[usize]) -> Dominators {
    let blocks = &body[region].blocks;
    Dominators::new(blocks.len(), |position| {
        let successors =
            body[blocks[position]].ops.last().map_or(&[][..], |&last| body[last].successors());
        successors.iter().map(|successor| positions[successor.block.index()])
    })
}

#[inline]
fn verify_placement(
    op: OpRef<'_>,
    owner: Option<OpRef<'_>>,
    surroundings: Surroundings,
) -> Verdict {
    let name = || op.data().name();
    if op.def.has_any(Traits::TERMINATOR) || !op.successors().is_empty() {
        // What is broken after it may be a mere part of it. The search is bounded, to stay linear.
        let last = op.body.ops_in(op.parent).rev().take(16).find(|it| it.state != OpState::Broken);
        ensure!(
            last.is_none_or(|last| last.id == op.id),
            op,
            STRUCTURE,
            "`{}` ends a block, so no op can follow it there",
            name()
        );
    }
    if op.def.has_any(Traits::IN_FUNCTION) {
        ensure!(surroundings.in_function, op, STRUCTURE, "`{}` must be inside a function", name());
    }
    let Some(owner) = owner.filter(|_| !surroundings.is_unknown) else { return Ok(()) };
    let is_symbol = op.def.has_any(Traits::SYMBOL)
        && !owner.def.is_foreign()
        && (op.state != OpState::Whole || op.symbol_name().is_some());
    if op.def.has_any(Traits::IN_MODULE) || is_symbol {
        ensure!(
            owner.def.has_any(Traits::SYMBOL_TABLE),
            op,
            STRUCTURE,
            "`{}` must be directly in a module, not in a `{}`",
            name(),
            owner.name()
        );
    }
    ensure!(
        !owner.is(&spirv::MODULE) || is_of_spirv(op),
        op,
        STRUCTURE,
        "a `spirv.module` holds only SPIR-V ops, and `{}` is none",
        name()
    );
    Ok(())
}

fn verify_regions_and_successors(op: OpRef<'_>) -> Verdict {
    let body = op.body;
    let types = |values: &[ValueId]| values.iter().map(|&value| body[value].ty).collect::<Vec<_>>();
    for successor in op.successors() {
        let (given, wanted) = (&successor.arguments, &body[successor.block].arguments);
        if given.len() != wanted.len()
            || given.iter().zip(wanted).any(|(&a, &b)| !body[a].ty.matches(body[b].ty))
        {
            let message = format!(
                "the block takes `({})`, but the branch gives it `({})`",
                list(&types(wanted)),
                list(&types(given))
            );
            return Err(Box::new(
                problem(op, TYPE, message)
                    .with_related(body[successor.block].span, "the block is here"),
            ));
        }
    }
    if op.def.has_any(Traits::SYMBOL_TABLE) {
        let is_plain =
            op.blocks().count() == 1 && op.blocks().all(|block| body[block].arguments.is_empty());
        ensure!(
            is_plain,
            op,
            STRUCTURE,
            "`{}` must have exactly one block, with no arguments",
            op.name()
        );
    }
    if op.def.has_any(Traits::FUNCTION) {
        let Some(signature) = op.symbol_type().and_then(|ty| ty.as_function()) else {
            return Err(problem(op, ATTRIBUTE, "`function_type` must be a function type"));
        };
        attributes::verify_signature_attributes(op, &signature.inputs, &signature.results)?;
        if let Some(entry) = op.blocks().next() {
            let arguments = types(&body[entry].arguments);
            // A `gpu.func` has its workgroup and private buffers after its arguments.
            let fits = if op.is(&crate::ops::gpu::FUNC) {
                arguments.starts_with(&signature.inputs)
            } else {
                *arguments == *signature.inputs
            };
            ensure!(
                fits,
                op,
                TYPE,
                "the function takes `({})`, but its first block takes `({})`",
                list(&signature.inputs),
                list(&arguments)
            );
        }
    }
    Ok(())
}
