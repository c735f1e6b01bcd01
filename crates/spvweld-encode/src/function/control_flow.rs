//! From regions and block arguments to labels, merge instructions and `OpPhi`.
//!
//! A construct splits the block that it stands in: what follows it goes on under the label of its
//! merge block. Blocks that nothing reaches are dropped, but for those that a construct names.

use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;
use spvweld_binary::Id;
use spvweld_ir::ops::spirv;
use spvweld_ir::{Attribute, BlockId, Body, OpRef, Successor, extension};
use spvweld_spec::grammar::Kind;
use spvweld_spec::spirv::Op;

use super::Encoder;
use super::edges::{Arguments, Edges};
use super::operands::expect_parameters;
use super::spelled::{is_variable, label_number};
use crate::code::Word;
use crate::declarations::constants::literal_words;
use crate::declarations::decorations::Words;
use crate::{Encoded, Unencodable};

#[derive(Default)]
pub(super) struct Flow {
    blocks: FxHashMap<BlockId, BlockState>,
    /// The label that instructions now go under.
    label: Id,
    edges: Vec<Edge>,
    /// The label of each block that starts with a `Label` of the extension, by its number.
    pub numbered_labels: FxHashMap<u32, Id>,
    /// Whether the last instruction was a merge instruction of the extension.
    pub follows_merge: bool,
}

impl Flow {
    pub(super) fn new(function: OpRef<'_>) -> Flow {
        let count = if super::is_alone(function) { function.body.block_count() } else { 0 };
        let blocks = FxHashMap::with_capacity_and_hasher(count, Default::default());
        Flow { blocks, ..Flow::default() }
    }
}

#[derive(Default)]
struct BlockState {
    label: Id,
    is_ordered: bool,
    reaches_terminator: Option<bool>,
    /// How many edges bring arguments.
    incoming: usize,
    /// Where the first `OpPhi` is, and how many edges have been written into it.
    phis: Option<usize>,
    filled: usize,
}

/// An edge with arguments, which is written into the phis once they all are there.
struct Edge {
    from: Id,
    to: BlockId,
    arguments: Arguments,
}

/// Where a branch leads.
struct Targets {
    labels: SmallVec<[Id; 4]>,
    /// The label of each detour, and that of the block that it leads to.
    detours: Vec<[Id; 2]>,
}

/// What makes a block the header of a construct.
struct Merge {
    op: Op,
    words: Words,
}

type Blocks = SmallVec<[BlockId; 8]>;

impl Encoder<'_> {
    pub(super) fn function_body(&mut self, function: OpRef<'_>) {
        let Some(entry) = function.blocks().next() else { return };
        let mut order = self.order(function.body, entry, &[]);
        for block in function.blocks().skip(1) {
            if let Some(number) = label_number(function.body, block) {
                let label = self.label(block);
                self.flow.numbered_labels.insert(number, label);
                order.extend(self.order(function.body, block, &[]));
            }
        }
        self.count_edges(function.body, &order);
        let label = self.label(entry);
        self.open(label);
        self.hoist_variables(function);
        self.block_ops(function.body, entry, None);
        order[1..].iter().for_each(|&block| self.block(function.body, block, None));
        self.fill_phis();
    }

    /// A binary has all of a function's variables at its start.
    fn hoist_variables(&mut self, parent: OpRef<'_>) {
        for block in parent.blocks() {
            for op in parent.body.ops_in(block) {
                if op.is(&spirv::VARIABLE) {
                    self.attempt(op, Self::variable);
                } else if op.def.is_extension() && is_variable(op) {
                    self.attempt(op, Self::spelled_instruction);
                } else if !op.regions().is_empty() {
                    self.hoist_variables(op);
                }
            }
        }
    }

    /// A selection or a loop, which the verifier has found in shape.
    pub(super) fn construct(&mut self, op: OpRef<'_>) -> Encoded {
        let body = op.body;
        let blocks = &body[op.regions()[0]].blocks;
        let Some(&merge_block) = blocks.last() else { return Ok(()) };
        let is_loop = op.is(&spirv::LOOP);
        if blocks.len() < if is_loop { 4 } else { 2 } {
            return Err(Unencodable::Reported);
        }
        let (entry, header) = (blocks[0], blocks[usize::from(is_loop)]);
        let named = &blocks[blocks.len() - 1 - usize::from(is_loop)..];
        let merge = self.merge_instruction(op, named)?;
        let mut order = self.order(body, entry, named);
        if is_loop {
            order.extend(self.order(body, named[0], &[merge_block]));
        }
        self.count_edges(body, &order);
        // The first block of a loop is only its branch to the header, and needs no label. That of
        // a selection gets one, as MLIR's deserializer may crash on a header that starts a function.
        if !is_loop {
            let label = self.label(entry);
            self.code.with_ids(Op::Branch, &[label]);
            self.open(label);
        }
        self.block_ops(body, entry, Some(&merge).filter(|_| !is_loop));
        for &block in &order[1..] {
            self.block(body, block, Some(&merge).filter(|_| block == header));
        }
        self.start_block(body, merge_block);
        let yielded = body.ops_in(merge_block).next_back().ok_or(Unencodable::Reported)?;
        self.declarations.origin = op.span;
        if yielded.operands.len() != op.results.len()
            || !yielded.operand_types().zip(op.result_types()).all(|(a, b)| a.matches(b))
        {
            return Err(crate::unencodable(format!(
                "the `spirv.mlir.merge` does not give the results of this `{}`",
                op.name()
            )));
        }
        for (result, &value) in op.results.iter().zip(&yielded.operands) {
            let id = self.value(op, value)?;
            self.values.set(result, id);
        }
        Ok(())
    }

    /// `named` are the continue block, if any, and the merge block.
    fn merge_instruction(&mut self, op: OpRef<'_>, named: &[BlockId]) -> Encoded<Merge> {
        let (instruction, kind, attribute) = match op.is(&spirv::LOOP) {
            true => (Op::LoopMerge, Kind::LoopControl, "loop_control"),
            false => (Op::SelectionMerge, Kind::SelectionControl, "selection_control"),
        };
        let control = op.enumerant(attribute).unwrap_or(0);
        let parameters = op.attribute(extension::LOOP_PARAMETERS).and_then(Attribute::as_array);
        let parameters = parameters.into_iter().flatten().filter_map(Attribute::as_integer);
        let mut words: Words = named.iter().rev().map(|&it| Word::Id(self.label(it))).collect();
        words.push(Word::Literal(control));
        words.extend(parameters.map(|parameter| Word::Literal(parameter as u32)));
        expect_parameters(kind, control, words.len() - named.len() - 1)?;
        Ok(Merge { op: instruction, words })
    }

    /// The blocks that `entry` reaches without passing those `held_back`, depth first, which
    /// puts each after its dominators. A branch after a construct that never ends has no part in
    /// what dominates in the binary, so it is followed last.
    fn order(&mut self, body: &Body, entry: BlockId, held_back: &[BlockId]) -> Blocks {
        let mut order = Blocks::new();
        let (mut pending, mut last): (Blocks, _) = (smallvec::smallvec![entry], Blocks::new());
        while let Some(block) = pending.pop().or_else(|| last.pop()) {
            if held_back.contains(&block) {
                continue;
            }
            let state = self.flow.blocks.entry(block).or_default();
            if std::mem::replace(&mut state.is_ordered, true) {
                continue;
            }
            order.push(block);
            let is_next = pending.is_empty() || self.reaches_terminator(body, block);
            let queue = if is_next { &mut pending } else { &mut last };
            queue.extend(successors(body, block).iter().rev().map(|successor| successor.block));
        }
        order
    }

    /// Whether each construct in `block` has a way to its merge block.
    fn reaches_terminator(&mut self, body: &Body, block: BlockId) -> bool {
        let mut constructs = body.ops_in(block).filter(|&op| is_construct(op)).peekable();
        if constructs.peek().is_none() {
            return true;
        }
        if let Some(known) = self.flow.blocks.entry(block).or_default().reaches_terminator {
            return known;
        }
        let reaches = constructs.all(|construct| self.reaches_merge(construct));
        self.flow.blocks.entry(block).or_default().reaches_terminator = Some(reaches);
        reaches
    }

    fn reaches_merge(&mut self, construct: OpRef<'_>) -> bool {
        let (body, merge) = (construct.body, construct.blocks().next_back());
        let mut pending: Blocks = construct.blocks().take(1).collect();
        let mut seen = FxHashSet::default();
        while let Some(block) = pending.pop() {
            if Some(block) == merge {
                return true;
            }
            if seen.insert(block) && self.reaches_terminator(body, block) {
                pending.extend(successors(body, block).iter().map(|successor| successor.block));
            }
        }
        merge.is_none()
    }

    fn count_edges(&mut self, body: &Body, order: &[BlockId]) {
        for &block in order {
            let Some(terminator) = body.ops_in(block).next_back() else { continue };
            let successors = terminator.data().successors();
            if successors.iter().all(|it| it.arguments.is_empty()) {
                continue;
            }
            for (index, first) in Edges::of(terminator).firsts.into_iter().enumerate() {
                if first == index && !successors[index].arguments.is_empty() {
                    self.flow.blocks.entry(successors[index].block).or_default().incoming += 1;
                }
            }
        }
    }

    fn label(&mut self, block: BlockId) -> Id {
        let state = self.flow.blocks.entry(block).or_default();
        if state.label == 0 {
            state.label = self.declarations.new_id();
        }
        state.label
    }

    pub(super) fn current_label(&self) -> Id {
        self.flow.label
    }

    pub(super) fn open(&mut self, label: Id) {
        self.code.with_ids(Op::Label, &[label]);
        self.flow.label = label;
        self.line = None;
    }

    /// The label, and a phi for each argument with room for each edge.
    fn start_block(&mut self, body: &Body, block: BlockId) {
        let label = self.label(block);
        self.open(label);
        let incoming = self.flow.blocks[&block].incoming;
        if incoming == 0 {
            return;
        }
        self.declarations.origin = body[block].span;
        self.origins.mark(self.code.len(), body[block].span);
        let start = self.code.len();
        let written = body[block].arguments.iter().try_for_each(|&argument| {
            let (ty, id) = (self.ty(body[argument].ty)?, self.declarations.new_id());
            self.values.set(argument, id);
            let words: Vec<_> = [ty, id]
                .into_iter()
                .chain(std::iter::repeat_n(id, 2 * incoming))
                .map(Word::Id)
                .collect();
            self.code.instruction(Op::Phi as u32, &words)
        });
        match written.and_then(|()| self.annotate_arguments(body, block)) {
            Ok(()) => self.flow.blocks.entry(block).or_default().phis = Some(start),
            Err(why) => self.declarations.leave_out(why),
        }
    }

    fn block(&mut self, body: &Body, block: BlockId, merge: Option<&Merge>) {
        self.start_block(body, block);
        // The back edge leads to this label, so the merge instruction of a loop has to be under
        // it, even if a construct in the header moves the terminator to another.
        let splits = |op: OpRef<'_>| {
            is_construct(op) || op.is(&spirv::SWITCH) || !Edges::of(op).choices.is_empty()
        };
        let is_split = || body.ops_in(block).any(splits);
        match merge {
            Some(merge) if merge.op == Op::LoopMerge && is_split() => {
                let rest = self.declarations.new_id();
                let _ = self.code.instruction(merge.op as u32, &merge.words);
                self.code.with_ids(Op::Branch, &[rest]);
                self.open(rest);
                self.block_ops(body, block, None);
            }
            _ => self.block_ops(body, block, merge),
        }
    }

    fn block_ops(&mut self, body: &Body, block: BlockId, merge: Option<&Merge>) {
        for op in body.ops_in(block) {
            match op.successors() {
                [] => self.op(op),
                _ => self.attempt(op, |this, op| this.branch(op, merge)),
            }
        }
    }

    fn branch(&mut self, op: OpRef<'_>, merge: Option<&Merge>) -> Encoded {
        let mut words: Words = op
            .operands
            .iter()
            .map(|&value| self.value(op, value).map(Word::Id))
            .collect::<Encoded<_>>()?;
        let edges = Edges::of(op);
        let Targets { labels, detours } = self.targets(op, &edges)?;
        let instruction = if merge.is_none() && edges.is_all_chosen() {
            words = smallvec::smallvec![Word::Id(labels[0])];
            Op::Branch
        } else if op.is(&spirv::SWITCH) {
            words.push(Word::Id(labels[0]));
            for ((bits, _), &label) in spirv::switch_cases(op).zip(&labels[1..]) {
                words.extend(
                    literal_words(op.operand_type(0), bits)
                        .into_iter()
                        .map(Word::Literal)
                        .chain([Word::Id(label)]),
                );
            }
            Op::Switch
        } else {
            let weights =
                op.attribute("branch_weights").and_then(|it| it.as_array()).unwrap_or_default();
            words.extend(labels.iter().copied().map(Word::Id));
            words.extend(
                weights
                    .iter()
                    .filter_map(|it| it.as_integer())
                    .map(|weight| Word::Literal(weight as u32)),
            );
            match op.def {
                def if def == &spirv::BRANCH => Op::Branch,
                def if def == &spirv::BRANCH_CONDITIONAL => Op::BranchConditional,
                _ => return Err(crate::unencodable(format!("`{}` has no binary form", op.name()))),
            }
        };
        self.start_instruction(op)?;
        // A selection that does not choose is no construct.
        if let Some(merge) =
            merge.filter(|merge| merge.op == Op::LoopMerge || instruction != Op::Branch)
        {
            self.code.instruction(merge.op as u32, &merge.words)?;
        }
        self.code.instruction(instruction as u32, &words)?;
        for [detour, target] in detours {
            self.open(detour);
            self.code.with_ids(Op::Branch, &[target]);
        }
        Ok(())
    }

    /// Writes the choices of `op`, and returns the label for each successor.
    fn targets(&mut self, op: OpRef<'_>, edges: &Edges) -> Encoded<Targets> {
        let successors = op.data().successors();
        let mut chosen = FxHashMap::default();
        for positions in &edges.choices {
            chosen.insert(positions[0], self.choose(op, positions)?);
        }
        let mut labels: SmallVec<[Id; 4]> = SmallVec::new();
        let mut detours = Vec::new();
        let mut reached = FxHashSet::default();
        for (successor, &first) in successors.iter().zip(&edges.firsts) {
            if let Some(&label) = labels.get(first) {
                labels.push(label);
                continue;
            }
            let (mut label, mut from) = (self.label(successor.block), self.flow.label);
            if !successor.arguments.is_empty() {
                if successors.len() > 1 && !reached.insert(successor.block) {
                    from = self.declarations.new_id();
                    detours.push([from, std::mem::replace(&mut label, from)]);
                }
                let arguments =
                    chosen.remove(&first).map_or_else(|| self.arguments(op, first), Ok)?;
                self.flow.edges.push(Edge { from, to: successor.block, arguments });
            }
            labels.push(label);
        }
        Ok(Targets { labels, detours })
    }

    fn fill_phis(&mut self) {
        for edge in std::mem::take(&mut self.flow.edges) {
            let Some(BlockState { phis: Some(start), incoming, filled, .. }) =
                self.flow.blocks.get_mut(&edge.to)
            else {
                continue;
            };
            for (phi, &argument) in
                self.code.words[*start..].chunks_mut(3 + 2 * *incoming).zip(&edge.arguments)
            {
                phi[3 + 2 * *filled..][..2].copy_from_slice(&[argument, edge.from]);
            }
            *filled += 1;
        }
    }
}

fn is_construct(op: OpRef<'_>) -> bool {
    op.is(&spirv::SELECTION) || op.is(&spirv::LOOP)
}

fn successors(body: &Body, block: BlockId) -> &[Successor] {
    body[block].ops.last().map_or(&[], |&last| body[last].successors())
}
