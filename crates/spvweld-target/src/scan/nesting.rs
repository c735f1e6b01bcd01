//! How the constructs of structured control flow nest, and the ways in and out of each.
//!
//! It takes no dominators. A header says which construct its merge block, its continue target and
//! its cases are in, and any other block is in the construct of the first that branches to it. A
//! branch is then either within one construct, or one of the few exits that this has.

use std::collections::hash_map::Entry;

use rustc_hash::FxHashMap;
use spvweld_binary::{Id, Instruction};
use spvweld_spec::spirv::Op;

/// `Err` has the rule that is broken.
type Checked<T = ()> = Result<T, &'static str>;

/// The one fault that leaves the blocks after it in the right constructs.
pub(super) const UNSTRUCTURED: &str =
    "in a shader, a conditional branch must head a selection or leave a construct";
const BACKWARD: &str = "in a shader, a branch can go back only to the header of a loop, from the one block that ends its continue construct";
const CROSSING: &str = "in a shader, a construct is entered only at its header, and left only for its merge block, the nearest switch's or loop's, or that loop's continue target";
const SHARED: &str = "in a shader, a merge block, continue target or case belongs to one header, and is reached only through it";
const LEAVES_CONTINUE: &str = "in a shader, every way through a continue construct must come to the branch back to the loop's header";
const FALLS_THROUGH: &str = "in a shader, a case can fall through only to the next one of its switch, and only one case to each";

/// What is known of the blocks of one function so far.
#[derive(Default)]
pub(super) struct Nesting {
    constructs: Vec<Construct>,
    labels: FxHashMap<Id, Label>,
}

#[derive(Clone, Copy, Default)]
struct Label {
    /// None if no block had branched to it when it came.
    construct: Option<usize>,
    /// Whether a header has named it as a merge block, a continue target or a case.
    is_claimed: bool,
    has_come: bool,
}

/// A label that is zero stands for none.
#[derive(Clone, Copy, Default)]
struct Construct {
    kind: Kind,
    merge: Id,
    switch_merge: Id,
    loop_merge: Id,
    continue_target: Id,
    is_within_continue: bool,
}

#[derive(Clone, Copy, Default)]
enum Kind {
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

impl Nesting {
    /// Forgets the last function, and starts one at the block `first`.
    pub(super) fn start(&mut self, first: Id) {
        self.labels.clear();
        // Clearing takes time for all the room that the largest function has left behind.
        self.labels.shrink_to(64);
        self.labels.insert(first, Label { construct: Some(0), ..Label::default() });
        self.constructs.clear();
        self.constructs.push(Construct::default());
    }

    /// Takes the next block. A fault is sure only if the blocks come in reverse postorder, with
    /// each header leading to its merge block and continue target too. Blocks that have no
    /// fault in any other order are sound.
    pub(super) fn block(
        &mut self,
        label: Id,
        merge: Option<Instruction<'_>>,
        branch: Option<Op>,
        targets: &[Id],
    ) -> Checked {
        let state = self.labels.entry(label).or_default();
        state.has_come = true;
        let Some(outer) = state.construct else { return Ok(()) };
        if branch.is_none() {
            return require(!self.constructs[outer].is_within_continue, LEAVES_CONTINUE);
        }
        let (mut verdict, mut own) = (Ok(()), outer);
        if let Some(merge) = merge {
            verdict = self.claim(merge.word(1), outer);
            let mut inner =
                Construct { kind: Kind::Plain, merge: merge.word(1), ..self.constructs[outer] };
            if merge.is(Op::LoopMerge) {
                (inner.switch_merge, inner.loop_merge) = (0, inner.merge);
                inner.continue_target = merge.word(2);
                verdict = verdict.and(self.open_continue(label, &inner));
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
        verdict.and(require(may_choose || new_targets < 2, UNSTRUCTURED))
    }

    fn open(&mut self, construct: Construct) -> usize {
        self.constructs.push(construct);
        self.constructs.len() - 1
    }

    fn claim(&mut self, label: Id, construct: usize) -> Checked {
        let Entry::Vacant(entry) = self.labels.entry(label) else { return Err(SHARED) };
        entry.insert(Label { construct: Some(construct), is_claimed: true, has_come: false });
        Ok(())
    }

    fn open_continue(&mut self, header: Id, body: &Construct) -> Checked {
        if body.continue_target == header {
            return Ok(());
        }
        let construct = self.open(Construct {
            kind: Kind::Continue { header, has_gone_back: false },
            merge: body.merge,
            is_within_continue: true,
            ..Construct::default()
        });
        self.claim(body.continue_target, construct)
    }

    /// The first of `targets` is the default.
    fn open_cases(&mut self, switch: &Construct, targets: &[Id]) -> Checked {
        let (first_case, mut verdict, mut next) = (self.constructs.len(), Ok(()), 0);
        for &target in targets.iter().rev() {
            let known = self.labels.get(&target).and_then(|it| it.construct);
            if !switch.has_exit(target) && known.is_none_or(|construct| construct < first_case) {
                let is_default = target == targets[0];
                let kind = Kind::Case { next, is_default, falls_to: 0, is_fallen_into: false };
                let case = self.open(Construct { kind, ..*switch });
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
            Kind::Continue { header, has_gone_back } if target == *header => {
                return require(!std::mem::replace(has_gone_back, true), BACKWARD).map(|()| false);
            }
            Kind::Continue { header, .. } if target == from.merge => {
                return require(targets.contains(header), LEAVES_CONTINUE).map(|()| false);
            }
            _ => {}
        }
        if from.has_exit(target) {
            return Ok(false);
        }
        let label = match self.labels.entry(target) {
            Entry::Occupied(known) => *known.get(),
            Entry::Vacant(entry) => {
                entry.insert(Label { construct: Some(own), ..Label::default() });
                return Ok(true);
            }
        };
        match label.construct.filter(|_| !label.has_come) {
            None => Err(BACKWARD),
            Some(other) if label.is_claimed => self.fall_through(own, other, target),
            Some(other) => require(other == own, CROSSING),
        }
        .map(|()| false)
    }

    fn fall_through(&mut self, from: usize, to: usize, target: Id) -> Checked {
        let Ok([from, to]) = self.constructs.get_disjoint_mut([from, to]) else {
            return Err(SHARED);
        };
        match (&mut from.kind, &mut to.kind) {
            (
                Kind::Case { next, is_default, falls_to, .. },
                Kind::Case { is_default: is_to_default, is_fallen_into, .. },
            ) if from.merge == to.merge => {
                let is_in_order = *next == target || *is_default || *is_to_default;
                let is_only = *falls_to == target || *falls_to == 0 && !*is_fallen_into;
                (*falls_to, *is_fallen_into) = (target, true);
                require(is_in_order && is_only, FALLS_THROUGH)
            }
            _ => Err(CROSSING),
        }
    }
}

impl Construct {
    fn has_exit(&self, target: Id) -> bool {
        [self.merge, self.switch_merge, self.loop_merge, self.continue_target].contains(&target)
    }
}

fn require(is_kept: bool, rule: &'static str) -> Checked {
    if is_kept { Ok(()) } else { Err(rule) }
}
