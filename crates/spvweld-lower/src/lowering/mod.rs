//! The walk that gives each op to its rule, and what rules build with.
//!
//! A block is emptied and filled anew, in order. A rule asks for the SPIR-V value of each operand,
//! emits ops, and says which value stands for each result. An op that stays, as those of other
//! dialects do, is joined to its lowered neighbours by conversion casts at the end.

mod casts;
mod constructs;
mod contraction;
mod emit;
mod globals;
mod indices;
mod lanes;
mod narrow;
mod resources;

use std::cell::OnceCell;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use spvweld_diagnostics::codes::pass;
use spvweld_diagnostics::{Diagnostic, Span};
use spvweld_ir::ops::{Traits, builtin, is_named_like_terminator, spirv, vector};
use spvweld_ir::{BlockId, Body, Definition, OpId, OpRef, Type, TypeKind, ValueId};
use spvweld_passes::rewrite::{Builder, take_ops};
use spvweld_passes::{Outcome, RowMap};
use spvweld_spec::Target;

use crate::advice;
use crate::dialects::{CF, Dialect, KernelFacts, Rule, Views, hand_on, is_elementwise};
use crate::environment::Environment;
use crate::refusal::{Lowered, Refusal, refuse};
use crate::types::{TypeConverter, TypeOptions};
pub(crate) use casts::reconcile_casts;
pub(crate) use constructs::Test;
pub(crate) use emit::{Library, with_enum};
pub(crate) use indices::{Guard, Index};
pub(crate) use lanes::{Lane, lanes_in, pieces_of};
pub(crate) use narrow::Sign;

/// What one pass lowers, and how.
pub(crate) struct Conversion<'a> {
    pub(crate) dialects: &'a [&'static Dialect],
    pub(crate) coverage: Coverage,
    pub(crate) types: TypeOptions,
    pub(crate) given_target: Option<&'a Target>,
}

/// Which ops have to be lowered. What the target lacks is an error in any case.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Coverage {
    /// An op without a SPIR-V form stays, with a warning.
    Partial,
    /// Every op of the conversion's dialects.
    Every,
    /// Every op of any dialect.
    Kernels,
}

pub(crate) type Values = SmallVec<[ValueId; 4]>;

pub(crate) struct Lowering<'a> {
    pub(crate) out: Builder<'a>,
    pub(crate) types: TypeConverter,
    pub(crate) kernels: KernelFacts,
    pub(crate) views: Views,
    /// The op whose rule is running.
    source: Option<OpId>,
    conversion: &'a Conversion<'a>,
    rules: RowMap<Rule>,
    /// By value of the source: the SPIR-V value that stands for it.
    lowered: Vec<Option<ValueId>>,
    /// Values with lower ids are of the source.
    source_values: usize,
    extensions: narrow::Extensions,
    /// The constants that rules have made in the current block.
    constants: FxHashMap<(u64, Type), ValueId>,
    unrolling: lanes::Unrolling,
    casts: casts::Casts,
    globals: globals::Globals,
    /// The strings in the file's metadata by their keys, once a constant has asked for one.
    resources: OnceCell<FxHashMap<String, String>>,
    /// The results of ops that have an error, each with the reason.
    spoiled: FxHashMap<ValueId, String>,
    diagnostics: Outcome,
}

impl<'a> Lowering<'a> {
    pub(crate) fn new(body: &'a mut Body, conversion: &'a Conversion<'a>) -> Lowering<'a> {
        let groups = conversion.dialects.iter().flat_map(|dialect| dialect.rules);
        let environment = Environment::outermost(conversion.given_target);
        Lowering {
            types: TypeConverter::new(environment, conversion.types),
            kernels: KernelFacts::default(),
            views: Views::default(),
            source: None,
            conversion,
            rules: groups.copied().flatten().copied().collect(),
            lowered: Vec::new(),
            source_values: body.value_count(),
            extensions: Default::default(),
            constants: FxHashMap::default(),
            unrolling: lanes::Unrolling::for_source_of(body.op_count()),
            casts: Default::default(),
            globals: Default::default(),
            resources: OnceCell::new(),
            spoiled: FxHashMap::default(),
            diagnostics: Vec::new(),
            out: Builder::at_end(body, Body::ROOT, Span::default()),
        }
    }

    #[inline]
    pub(crate) fn body(&self) -> &Body {
        self.out.body
    }

    #[inline]
    pub(crate) fn op(&self, op: OpId) -> OpRef<'_> {
        self.out.body.op(op)
    }

    #[inline]
    pub(crate) fn type_of(&self, value: ValueId) -> Type {
        self.out.type_of(value)
    }

    pub(crate) fn environment(&self) -> &Environment {
        &self.types.environment
    }

    /// Whether the output has to be a module that a driver takes.
    pub(crate) fn is_for_kernels(&self) -> bool {
        self.conversion.coverage == Coverage::Kernels
    }

    /// Goes on at the end of `block`.
    pub(crate) fn enter(&mut self, block: BlockId) {
        self.out.block = block;
        self.constants.clear();
        // Or else clearing would take each small block as long as the largest before it.
        self.constants.shrink_to(64);
        self.unrolling.leave_block();
    }

    /// Lowers what is inside `op`, which itself stays.
    pub(crate) fn lower_inside(&mut self, op: OpId) {
        let (outer_block, outer_span) = (self.out.block, self.out.span);
        let blocks: Vec<_> = self.op(op).blocks().collect();
        if self.op(op).def.has_any(Traits::SYMBOL_TABLE) {
            let inner = Environment::of(self.op(op), self.conversion.given_target);
            let inner = inner.map(|it| TypeConverter::new(it, self.conversion.types));
            let outer = inner.map(|inner| std::mem::replace(&mut self.types, inner));
            self.lower_module_block(blocks[0]);
            outer.into_iter().for_each(|outer| self.types = outer);
        } else {
            self.convert_branch_targets(&blocks);
            blocks.into_iter().for_each(|block| self.lower_block(block));
        }
        self.enter(outer_block);
        self.out.span = outer_span;
    }

    fn lower_block(&mut self, block: BlockId) {
        let ops = take_ops(self.out.body, block);
        self.enter(block);
        ops.into_iter().for_each(|op| self.lower_op(op));
    }

    /// Lowers the ops of `block` into the current block. Returns its terminator, which is dropped.
    pub(crate) fn splice(&mut self, block: BlockId) -> OpId {
        let span = self.out.span;
        let mut ops = std::mem::take(&mut self.out.body[block].ops);
        let terminator = ops.pop().expect("a verified block has a terminator");
        ops.into_iter().for_each(|op| self.lower_op(op));
        self.out.span = span;
        terminator
    }

    fn lower_op(&mut self, op: OpId) {
        let (block, def) = (self.out.block, self.body()[op].def);
        let (first, scaffolding) = (self.body()[block].ops.len(), self.unrolling.scaffolding.len());
        self.out.span = self.body()[op].span;
        let outcome = match self.rules.get(def) {
            Some(_) => self.apply_rule(op),
            None => self.lower_without_rule(op),
        };
        if let Err(refusal) = outcome {
            self.out.body[block].ops.truncate(first);
            self.unrolling.scaffolding.truncate(scaffolding);
            self.enter(block);
            self.report(op, refusal);
            self.keep(op);
        } else if let Some(location) = self.body()[op].location().cloned() {
            for index in first..self.body()[block].ops.len() {
                let new = self.body()[block].ops[index];
                self.out.body[new].extras_mut().location.get_or_insert_with(|| location.clone());
            }
        }
    }

    /// Runs the rule of `op`, and leaves a refusal to the caller.
    #[inline]
    pub(crate) fn apply_rule(&mut self, id: OpId) -> Lowered {
        let op = self.op(id);
        let Some(&rule) = self.rules.get(op.def) else {
            refuse!("`{}` has no SPIR-V form", op.name())
        };
        let is_unrolled = op.result_types().next().is_some_and(|ty| self.types.is_unrolled(ty));
        let goes_by_pieces = is_unrolled && is_elementwise(op.def);
        let outer = self.source.replace(id);
        let outcome =
            if goes_by_pieces { self.lower_piece_by_piece(id, rule) } else { rule(self, id) };
        self.source = outer;
        outcome
    }

    fn lower_without_rule(&mut self, id: OpId) -> Lowered {
        let op = self.op(id);
        let dialect = op.data().name().split_once('.').map_or("", |(dialect, _)| dialect);
        let is_wanted = match self.is_for_kernels() {
            true => !op.def.is_spirv() && !op.is(&builtin::CAST),
            false => self.conversion.dialects.iter().any(|it| it.name == dialect),
        };
        // A terminator shares the fate of the op around it, which has been reported.
        let is_terminator = op.def.has_any(Traits::TERMINATOR)
            || op.def.is_foreign()
                && is_named_like_terminator(op.name())
                && op.parent_op().is_some_and(|parent| parent.def.is_foreign());
        if is_wanted && !is_terminator {
            refuse!("it is not one of the ops that have a SPIR-V form");
        }
        for index in 0..op.operands.len() {
            let operand = self.body()[id].operands[index];
            if !is_terminator && self.views.has(operand) {
                let pointer = hand_on(self, operand)?;
                self.out.body[id].operands[index] = self.cast(pointer, self.type_of(operand));
            }
        }
        self.casts.exist |= self.body()[id].is(&builtin::CAST);
        self.keep(id);
        Ok(())
    }

    /// Leaves `op` as it is, but for what is inside it.
    pub(crate) fn keep(&mut self, op: OpId) {
        self.out.place(op);
        // The op in a `vector.mask` is lowered only together with it.
        if !self.body()[op].regions().is_empty() && !self.body()[op].is(&vector::MASK) {
            self.lower_inside(op);
        }
    }

    #[cold]
    fn report(&mut self, op: OpId, refusal: Refusal) {
        let op = self.out.body.op(op);
        let is_error = refusal.is_for_target || self.conversion.coverage != Coverage::Partial;
        let has_rule = self.rules.get(op.def).is_some();
        // An op with a rule adds no error for what is wrong with an operand already.
        let follows = |value: ValueId| {
            let is_memref = matches!(self.type_of(value).kind(), TypeKind::MemRef { .. });
            self.spoiled.get(&value).is_some_and(|reason| is_memref || *reason == refusal.reason)
        };
        let is_consequence = has_rule && op.uses().any(follows);
        if is_error {
            self.spoiled.extend(op.results.iter().map(|value| (value, refusal.reason.clone())));
        }
        if is_consequence {
            return;
        }
        let (code, fate) = match (is_error, refusal.is_for_target) {
            (false, _) => (pass::NOT_LOWERED, "is left as it is"),
            (true, false) => (pass::UNSUPPORTED, "cannot be lowered"),
            (true, true) => (pass::TARGET_LACKS, "cannot be lowered"),
        };
        let message = format!("`{}` {fate}: {}", op.name(), refusal.reason);
        let help = (!has_rule && !op.def.is_spirv()).then(|| advice::for_op(op.name()));
        self.diagnostics.push(Diagnostic::new(code, op.span, message).with_help(help));
    }

    /// Gives SPIR-V types to the arguments of the blocks that only lowered branches lead to.
    fn convert_branch_targets(&mut self, blocks: &[BlockId]) {
        if blocks.len() < 2 || !self.conversion.dialects.iter().any(|it| it.name == CF.name) {
            return;
        }
        let body = self.body();
        let is_target = |&block: &BlockId| body[body[block].parent].blocks[0] != block;
        let targets: Vec<_> = blocks.iter().copied().filter(is_target).collect();
        let mut branches = blocks.iter().flat_map(|&block| body.ops_in(block).next_back());
        let mut arguments = targets.iter().flat_map(|&block| &body[block].arguments);
        if branches.all(|op| op.successors().is_empty() || op.def.dialect() == CF.name)
            && arguments.all(|&argument| self.types.convert(body[argument].ty).is_ok())
        {
            for block in targets {
                for index in 0..self.body()[block].arguments.len() {
                    let old = self.type_of(self.body()[block].arguments[index]);
                    self.retype_argument(block, index, self.types.convert(old).unwrap_or(old));
                }
            }
        }
    }

    /// Gives a block's argument the type `ty`, unless it has that.
    pub(crate) fn retype_argument(&mut self, block: BlockId, index: usize, ty: Type) {
        if self.type_of(self.body()[block].arguments[index]) != ty {
            self.replace_argument(block, index, ty);
        }
    }

    /// Puts a new argument of type `ty` in the place of a block's argument.
    pub(crate) fn replace_argument(&mut self, block: BlockId, index: usize, ty: Type) {
        let new = self.out.body.add_value(ty, Definition::Argument(block));
        let old = std::mem::replace(&mut self.out.body[block].arguments[index], new);
        self.define(old, new);
    }

    /// What stands for `value` so far, if it has been lowered.
    #[inline]
    pub(crate) fn lowered(&self, value: ValueId) -> Option<ValueId> {
        self.lowered.get(value.index()).copied().flatten()
    }

    /// The SPIR-V value for `value`, of the type that its own converts to.
    #[inline]
    pub(crate) fn value(&mut self, value: ValueId) -> Lowered<ValueId> {
        let ty = self.types.convert(self.type_of(value))?;
        match self.lowered(value) {
            Some(new) if self.type_of(new) == ty && ty.as_pointer().is_none() => Ok(new),
            _ if self.views.has(value) => hand_on(self, value),
            Some(new) if self.type_of(new) == ty => Ok(new),
            Some(new) => self.cast_pointer(new, ty),
            None if self.type_of(value) == ty => Ok(value),
            None => Ok(self.cast(value, ty)),
        }
    }

    /// A memref may stand for memory that was declared with another size or class.
    #[cold]
    pub(crate) fn cast_pointer(&mut self, pointer: ValueId, ty: Type) -> Lowered<ValueId> {
        let actual = self.type_of(pointer);
        let class = |ty: Type| ty.as_pointer().map(|(_, class)| class);
        if !self.environment().is_opencl() || class(actual) != class(ty) {
            refuse!("a `{actual}` cannot be handed on as a `{ty}`");
        }
        Ok(self.out.value(&spirv::BITCAST, &[pointer], ty))
    }

    #[inline]
    pub(crate) fn operand(&mut self, op: OpId, index: usize) -> Lowered<ValueId> {
        self.value(self.body()[op].operands[index])
    }

    /// The SPIR-V values for the operands of `op` from `first` on.
    pub(crate) fn operands_from(&mut self, op: OpId, first: usize) -> Lowered<Values> {
        (first..self.body()[op].operands.len()).map(|index| self.operand(op, index)).collect()
    }

    pub(crate) fn result_types(&self, op: OpId) -> Lowered<SmallVec<[Type; 4]>> {
        self.op(op).result_types().map(|ty| self.types.convert(ty)).collect()
    }

    /// Notes that `new` stands for `old`. A rule does so only once nothing can fail any more.
    #[inline]
    pub(crate) fn define(&mut self, old: ValueId, new: ValueId) {
        if self.lowered.len() <= old.index() {
            self.lowered.resize(self.out.body.value_count(), None);
        }
        self.lowered[old.index()] = (old != new).then_some(new);
        if new.index() >= self.source_values {
            self.out.body.value_names.inherit(old, new);
        }
    }

    /// Ends a rule: `values` stand for the results of `op`.
    #[inline]
    pub(crate) fn give(&mut self, op: OpId, values: &[ValueId]) -> Lowered {
        for (old, &new) in self.body()[op].results.iter().zip(values) {
            self.define(old, new);
        }
        Ok(())
    }

    /// Points every use within `roots` at its final value.
    pub(crate) fn finish(mut self, roots: &[OpId]) -> Outcome {
        if !self.diagnostics.iter().any(Diagnostic::is_error) {
            self.join(roots);
        }
        self.diagnostics
    }
}
