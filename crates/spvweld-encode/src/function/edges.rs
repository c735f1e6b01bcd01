//! The edges of a terminator that names one block twice, with different arguments.
//!
//! An `OpPhi` has one entry for each block that leads to it, so it cannot tell such edges apart.
//! There are two ways around that:
//!
//! - A *detour* is a block of its own on the later edge. The rules of structured control flow
//!   (section 2.11) allow one only in some places: elsewhere it is a fall-through between cases, a
//!   second back edge, or a selection without a merge instruction.
//! - A *choice* is a small selection before the terminator, whose phis pick the arguments, so that
//!   the edges become equal. Unlike `OpSelect`, it takes every type in every version.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use spvweld_binary::Id;
use spvweld_ir::ops::spirv;
use spvweld_ir::{BlockId, OpRef};
use spvweld_spec::spirv::Op;

use super::Encoder;
use super::spelled::is_merge_instruction;
use crate::Encoded;
use crate::code::Word;
use crate::declarations::constants::literal_words;
use crate::declarations::decorations::Words;

pub(super) type Arguments = SmallVec<[Id; 4]>;

/// How the successors of one terminator become edges of the binary.
pub(super) struct Edges {
    /// For each successor, the position of the first one that is the same edge in the binary.
    pub firsts: SmallVec<[usize; 4]>,
    /// For each choice, the positions of the successors that it is among, which have one block.
    pub choices: Vec<Vec<usize>>,
}

impl Edges {
    pub(super) fn of(terminator: OpRef<'_>) -> Edges {
        let successors = terminator.data().successors();
        let mut edges = Edges { firsts: (0..successors.len()).collect(), choices: Vec::new() };
        if successors.len() < 2 || successors.iter().all(|it| it.arguments.is_empty()) {
            return edges;
        }
        edges.firsts.sort_by_key(|&position| successors[position].block);
        let by_block = std::mem::replace(&mut edges.firsts, (0..successors.len()).collect());
        for positions in by_block.chunk_by(|&a, &b| successors[a].block == successors[b].block) {
            if positions.len() == 1 {
                continue;
            }
            let first = &successors[positions[0]];
            if positions.iter().any(|&it| successors[it].arguments != first.arguments)
                && !allows_detour(terminator, first.block)
            {
                positions.iter().for_each(|&it| edges.firsts[it] = positions[0]);
                edges.choices.push(positions.to_vec());
                continue;
            }
            let mut firsts = FxHashMap::default();
            for &it in positions {
                edges.firsts[it] = *firsts.entry(&successors[it].arguments).or_insert(it);
            }
        }
        edges.choices.sort_by_key(|positions| positions[0]);
        edges
    }

    /// Whether one choice is among all the successors, which leaves nothing to branch on.
    pub(super) fn is_all_chosen(&self) -> bool {
        self.choices.first().is_some_and(|positions| positions.len() == self.firsts.len())
    }
}

fn allows_detour(terminator: OpRef<'_>, target: BlockId) -> bool {
    // Nothing may come between a merge instruction of the extension and its branch.
    if terminator.body.ops_in(terminator.parent).nth_back(1).is_some_and(is_merge_instruction) {
        return true;
    }
    let Some(parent) = terminator.parent_op() else { return false };
    let (is_loop, is_switch) = (parent.is(&spirv::LOOP), terminator.is(&spirv::SWITCH));
    let is_selection_header =
        parent.is(&spirv::SELECTION) && parent.blocks().next() == Some(terminator.parent);
    let exits = if is_loop { 2 } else { usize::from(parent.is(&spirv::SELECTION)) };
    let is_exit = parent.blocks().rev().take(exits).any(|block| block == target);
    match is_selection_header {
        true => is_exit || !is_switch,
        false => is_exit && !is_switch,
    }
}

impl Encoder<'_> {
    /// Writes the choice among the successors of `terminator` at `positions`, and returns the
    /// arguments that it picks. The first of them stands in wherever the branch goes elsewhere.
    pub(super) fn choose(
        &mut self,
        terminator: OpRef<'_>,
        positions: &[usize],
    ) -> Encoded<Arguments> {
        let successors = terminator.data().successors();
        let merge = self.declarations.new_id();
        // The block that each different list of arguments comes from, and those arguments.
        let mut sources = vec![(self.current_label(), self.arguments(terminator, positions[0])?)];
        let mut arms = FxHashMap::from_iter([(&successors[positions[0]].arguments, merge)]);
        let selector = self.value(terminator, terminator.operands[0])?;
        let mut branch: Words = smallvec::smallvec![Word::Id(selector), Word::Id(merge)];
        for &position in &positions[1..] {
            let arguments = &successors[position].arguments;
            if !arms.contains_key(arguments) {
                let arm = self.declarations.new_id();
                arms.insert(arguments, arm);
                sources.push((arm, self.arguments(terminator, position)?));
            }
            if let Some(bits) = spirv::switch_literal(terminator, position - 1) {
                branch.extend(
                    literal_words(terminator.operand_type(0), bits).into_iter().map(Word::Literal),
                );
            }
            branch.push(Word::Id(arms[arguments]));
        }
        let op = if terminator.is(&spirv::SWITCH) { Op::Switch } else { Op::BranchConditional };
        self.start_instruction(terminator)?;
        self.code.instruction(Op::SelectionMerge as u32, &[Word::Id(merge), Word::Literal(0)])?;
        self.code.instruction(op as u32, &branch)?;
        for &(arm, _) in &sources[1..] {
            self.open(arm);
            self.code.with_ids(Op::Branch, &[merge]);
        }
        self.open(merge);
        let mut chosen = sources[0].1.clone();
        for (index, &value) in successors[positions[0]].arguments.iter().enumerate() {
            if sources.iter().any(|(_, arguments)| arguments[index] != chosen[index]) {
                let ty = self.ty(terminator.body[value].ty)?;
                chosen[index] = self.declarations.new_id();
                let entries =
                    sources.iter().flat_map(|(from, arguments)| [arguments[index], *from]);
                let phi: Words =
                    [ty, chosen[index]].into_iter().chain(entries).map(Word::Id).collect();
                self.code.instruction(Op::Phi as u32, &phi)?;
            }
        }
        Ok(chosen)
    }

    /// The ids that the successor at `position` is given.
    pub(super) fn arguments(
        &mut self,
        terminator: OpRef<'_>,
        position: usize,
    ) -> Encoded<Arguments> {
        let values = &terminator.data().successors()[position].arguments;
        values.iter().map(|&value| self.value(terminator, value)).collect()
    }
}
