//! What the scan of a function leaves open until a link has settled the triple, the target and the
//! callers. With these, the linker checks its output without scanning most bodies again.

use spvweld_binary::{Id, Object};

use crate::condition::{Setting, When};
use crate::deduce::with_implied;
use crate::rule::Condition;
use crate::{Findings, Stages, Strength, declared_triple};

/// Circumstances under which a function may have an error. It errs on the side of holding.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Proviso {
    pub function: Id,
    circumstances: Circumstances,
    /// Whether it stands for later functions too, as a need is noted only at its first place.
    pub(crate) is_shared: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Circumstances {
    pub(crate) when: When,
    pub(crate) stages: Stages,
    pub(crate) condition: Option<Condition>,
    /// Whether it takes another triple or target than those of the scan.
    pub(crate) needs_other_setting: bool,
}

impl Proviso {
    /// The provisos of the functions of `object`, from the findings of their scans.
    pub fn all_of<'f>(object: &Object, parts: impl IntoIterator<Item = &'f Findings>) -> Vec<Self> {
        let (mut all, declared) = (Vec::new(), with_implied(&declared_triple(object)));
        let mut add = |place, circumstances: Circumstances, is_shared| {
            let Some(index) = object.function_index_at(place) else { return };
            let proviso =
                Proviso { function: object.functions()[index].id, circumstances, is_shared };
            let mut of_function =
                all.iter().rev().take_while(|it: &&Proviso| it.function == proviso.function);
            if !When::NEVER.holds_in(circumstances.when) && !of_function.any(|it| *it == proviso) {
                all.push(proviso);
            }
        };
        for findings in parts {
            for found in &findings.faults {
                add(found.place, found.what.rule.circumstances(false), false);
            }
            for &(place, circumstances) in &findings.excused {
                add(place, circumstances, false);
            }
            for found in findings.needs.iter().chain(&findings.needs_of_stages) {
                let (need, stages) = (found.what, found.stages);
                let is_shared = stages == Stages::ALL;
                // A link only adds to the triple, so what was met stays met, short of a removal.
                // A need is unmet here only if it escaped the scan of a text function's fragment.
                let is_met = is_shared && need.one_of.is_met_by(&declared);
                let is_settled = is_met && need.when == When::ALWAYS && need.one_of.until.is_none();
                if need.strength == Strength::Required && !is_settled {
                    let circumstances = Circumstances {
                        when: need.when,
                        stages,
                        condition: None,
                        needs_other_setting: is_met,
                    };
                    add(found.place, circumstances, is_shared);
                }
            }
        }
        all
    }

    /// The form in which a cache stores it. Most functions have a proviso, and a relink reads them all.
    pub fn to_words(self) -> [u32; 5] {
        let Proviso { function, circumstances: it, is_shared } = self;
        [function, is_shared.into(), it.when.0, it.stages.0, it.needs_other_setting.into()]
    }

    /// A condition is code and cannot be stored, so it counts as true.
    pub fn from_words([function, is_shared, when, stages, needs_other]: [u32; 5]) -> Proviso {
        let (when, stages, needs_other_setting) = (When(when), Stages(stages), needs_other != 0);
        let circumstances = Circumstances { when, stages, condition: None, needs_other_setting };
        Proviso { function, circumstances, is_shared: is_shared != 0 }
    }

    /// The same proviso, for the copy of its function in another module.
    pub fn of_function(self, function: Id) -> Proviso {
        Proviso { function, ..self }
    }

    /// `stages` are those that reach the function now.
    pub(crate) fn may_hold(&self, setting: &Setting<'_>, stages: Stages) -> bool {
        let it = self.circumstances;
        it.when.holds_in(setting.facts)
            && (it.stages == Stages::ALL || stages.meets(it.stages))
            && it.condition.is_none_or(|condition| condition.holds_in(setting))
    }

    /// Whether it cannot hold under the triple and the target that the function was scanned for.
    pub fn needs_other_setting(&self) -> bool {
        self.circumstances.needs_other_setting
    }
}
