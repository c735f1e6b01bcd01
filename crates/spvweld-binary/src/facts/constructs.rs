//! How the constructs of structured control flow nest, and the ways in and out of each.
//!
//! This needs no dominators. A header says which construct its merge block, its continue target and
//! its cases are in, and any other block is in the construct of the first that branches to it. A
//! branch is then either within one construct, or one of the few exits that this has.

use std::collections::hash_map::Entry;

use rustc_hash::FxHashMap;
use spvweld_spec::spirv::Op;

use self::ConstructFault::*;
use crate::Id;
use crate::view::AnyMerge;

type Checked<T = ()> = Result<T, ConstructFault>;

/// The rule of section 2.11, "Structured Control Flow", that a block breaks.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ConstructFault {
    /// A conditional branch neither heads a selection nor leaves a construct. Only after this
    /// fault are the later blocks still put in the right constructs.
    Unstructured,
    /// A branch goes back, and is not the one back edge of a loop.
    Backward,
    /// A branch enters a construct past its header, or leaves one by no allowed exit.
    Crossing,
    /// A merge block, continue target or case has two headers, or is reached around its header.
    Shared,
    /// A path through a continue construct avoids the back edge.
    LeavesContinue,
    /// A case falls through to another than the next, or two cases fall through to one.
    FallsThrough,
}

/// The constructs of one function so far. One value can serve many functions in turn.
#[derive(Default)]
pub struct Constructs {
    constructs: Vec<StructuredConstruct>,
    labels: FxHashMap<Id, LabelState>,
}

#[derive(Clone, Copy, Default)]
struct LabelState {
    /// It is `None` if no earlier block leads to this one.
    construct: Option<usize>,
    /// Whether a header has named it as a merge block, a continue target or a case.
    is_claimed: bool,
    is_visited: bool,
}

/// The exits of a construct. A label is zero where the construct has no such exit.
#[derive(Clone, Copy, Default)]
pub struct StructuredConstruct {
    kind: ConstructKind,
    pub merge: Id,
    /// The merge block of the nearest switch within the nearest loop.
    pub switch_merge: Id,
    pub loop_merge: Id,
    pub continue_target: Id,
    pub is_within_continue: bool,
    /// How many headers it is nested in.
    pub depth: usize,
}

#[derive(Clone, Copy, Default)]
enum ConstructKind {
    /// The function, a selection, or the body of a loop.
    #[default]
    Plain,
    Continue {
        header: Id,
        has_gone_back: bool,
    },
    /// `next` is the case that is listed after it. The default has no place in that order.
    Case {
        next: Id,
        is_default: bool,
        falls_to: Id,
        is_fallen_into: bool,
    },
}

impl Constructs {
    /// Forgets the last function, and starts one at the block `first`.
    pub fn start(&mut self, first: Id) {
        self.labels.clear();
        // Clearing takes time for all the room that the largest function has left behind.
        self.labels.shrink_to(64);
        self.labels.insert(first, LabelState { construct: Some(0), ..LabelState::default() });
        self.constructs.clear();
        self.constructs.push(StructuredConstruct::default());
    }

    /// Takes the next block. A fault is sure only if the blocks come in reverse postorder, with
    /// each header leading to its merge block and continue target too. Blocks that have no
    /// fault in any other order are sound.
    pub fn block(
        &mut self,
        label: Id,
        merge: Option<AnyMerge<'_>>,
        branch: Option<Op>,
        targets: &[Id],
    ) -> Checked {
        let state = self.labels.entry(label).or_default();
        state.is_visited = true;
        let Some(outer) = state.construct else { return Ok(()) };
        if branch.is_none() {
            return require(!self.constructs[outer].is_within_continue, LeavesContinue);
        }
        let (mut verdict, mut own) = (Ok(()), outer);
        if let Some(merge) = merge {
            verdict = self.claim(merge.merge_block(), outer);
            let mut inner = StructuredConstruct {
                kind: ConstructKind::Plain,
                merge: merge.merge_block(),
                depth: self.constructs[outer].depth + 1,
                ..self.constructs[outer]
            };
            if let Some(continue_target) = merge.continue_target() {
                (inner.switch_merge, inner.loop_merge) = (0, inner.merge);
                inner.continue_target = continue_target;
                verdict = verdict.and(self.open_continue(label, &inner));
                // A header that is its own continue target is its whole continue construct.
                verdict = verdict.and(require(
                    continue_target != label || targets.contains(&label),
                    LeavesContinue,
                ));
            } else if branch == Some(Op::Switch) {
                inner.switch_merge = inner.merge;
                return verdict.and(self.open_cases(&inner, targets));
            }
            own = self.open(inner);
        }
        let targets = match targets {
            [one, other] if one == other => &targets[..1],
            _ => targets,
        };
        let mut new_targets = 0;
        for &target in targets {
            match self.edge(own, target, targets) {
                Ok(is_new) => new_targets += usize::from(is_new),
                Err(rule) => verdict = verdict.and(Err(rule)),
            }
        }
        let may_choose =
            branch == Some(Op::Switch) || merge.is_some_and(|it| it.is(Op::SelectionMerge));
        verdict.and(require(may_choose || new_targets < 2, Unstructured))
    }

    /// The innermost construct that holds the block `label`, if a block so far leads to it.
    pub fn innermost(&self, label: Id) -> Option<&StructuredConstruct> {
        self.constructs.get(self.labels.get(&label)?.construct?)
    }

    fn open(&mut self, construct: StructuredConstruct) -> usize {
        self.constructs.push(construct);
        self.constructs.len() - 1
    }

    fn claim(&mut self, label: Id, construct: usize) -> Checked {
        let Entry::Vacant(entry) = self.labels.entry(label) else { return Err(Shared) };
        entry.insert(LabelState {
            construct: Some(construct),
            is_claimed: true,
            is_visited: false,
        });
        Ok(())
    }

    fn open_continue(&mut self, header: Id, body: &StructuredConstruct) -> Checked {
        if body.continue_target == header {
            return Ok(());
        }
        let construct = self.open(StructuredConstruct {
            kind: ConstructKind::Continue { header, has_gone_back: false },
            merge: body.merge,
            is_within_continue: true,
            depth: body.depth,
            ..StructuredConstruct::default()
        });
        self.claim(body.continue_target, construct)
    }

    /// The first of `targets` is the default.
    fn open_cases(&mut self, switch: &StructuredConstruct, targets: &[Id]) -> Checked {
        let (first_case, mut verdict, mut next) = (self.constructs.len(), Ok(()), 0);
        let default =
            targets.split_first().filter(|(it, cases)| !cases.contains(it)).map(|it| *it.0);
        for &target in targets.iter().rev() {
            verdict =
                verdict.and(require(target == switch.merge || !switch.has_exit(target), Crossing));
            let known = self.labels.get(&target).and_then(|it| it.construct);
            if !switch.has_exit(target) && known.is_none_or(|construct| construct < first_case) {
                let is_default = Some(target) == default;
                let kind =
                    ConstructKind::Case { next, is_default, falls_to: 0, is_fallen_into: false };
                let case = self.open(StructuredConstruct { kind, ..*switch });
                verdict = verdict.and(self.claim(target, case));
            }
            next = target;
        }
        verdict
    }

    /// Checks one of the `targets` of a block of the construct `own`, and says if it is new.
    fn edge(&mut self, own: usize, target: Id, targets: &[Id]) -> Checked<bool> {
        let from = &mut self.constructs[own];
        match &mut from.kind {
            ConstructKind::Continue { header, has_gone_back } if target == *header => {
                return require(!std::mem::replace(has_gone_back, true), Backward).map(|()| false);
            }
            ConstructKind::Continue { header, .. } if target == from.merge => {
                return require(targets.contains(header), LeavesContinue).map(|()| false);
            }
            _ => {}
        }
        if from.has_exit(target) {
            return Ok(false);
        }
        let label = match self.labels.entry(target) {
            Entry::Occupied(known) => *known.get(),
            Entry::Vacant(entry) => {
                entry.insert(LabelState { construct: Some(own), ..LabelState::default() });
                return Ok(true);
            }
        };
        match label.construct.filter(|_| !label.is_visited) {
            None => Err(Backward),
            Some(other) if label.is_claimed => self.fall_through(own, other, target),
            Some(other) => require(other == own, Crossing),
        }
        .map(|()| false)
    }

    fn fall_through(&mut self, from: usize, to: usize, target: Id) -> Checked {
        let Ok([from, to]) = self.constructs.get_disjoint_mut([from, to]) else {
            return Err(Shared);
        };
        match (&mut from.kind, &mut to.kind) {
            (
                ConstructKind::Case { next, is_default, falls_to, is_fallen_into: is_relay },
                ConstructKind::Case {
                    next: after, is_default: is_to_default, is_fallen_into, ..
                },
            ) if from.merge == to.merge => {
                // A case that falls through the default must precede the case that this leads to.
                if *is_to_default {
                    *after = *next;
                }
                let is_in_order = *next == target || *is_default && !*is_relay || *is_to_default;
                let is_only = *falls_to == target || *falls_to == 0 && !*is_fallen_into;
                (*falls_to, *is_fallen_into) = (target, true);
                require(is_in_order && is_only, FallsThrough)
            }
            _ => Err(Crossing),
        }
    }
}

impl StructuredConstruct {
    fn has_exit(&self, target: Id) -> bool {
        [self.merge, self.switch_merge, self.loop_merge, self.continue_target].contains(&target)
    }
}

fn require(is_kept: bool, rule: ConstructFault) -> Checked {
    if is_kept { Ok(()) } else { Err(rule) }
}
