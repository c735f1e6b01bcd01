//! A link's findings as an editor shows them.
//!
//! The linker reports a conflict once, at the later input. An editor shows one file at a time, and
//! the user may be typing in any of them, so each party to the conflict is marked.

use rustc_hash::{FxHashMap, FxHashSet};
use spvweld_db::Location;
use spvweld_db::link::Combined;
use spvweld_diagnostics::{Diagnostic, Related, Severity, codes};
use spvweld_link::Fate;

use super::snapshot::Diagnostics;

/// Marks each party to each conflict. A link that is refused, for an error of its own or of an
/// input, renames nothing, so what the plan says of new names is then taken back.
pub(super) fn plan_for_editor(mut plan: Combined, has_broken_input: bool) -> Combined {
    if has_broken_input || plan.diagnostics.iter().any(Diagnostic::is_error) {
        plan.diagnostics.retain(|it| it.code != codes::link::RENAMED);
        for symbol in plan.symbols.iter_mut().filter(|it| it.fate == Fate::Renamed) {
            symbol.fate = Fate::Kept;
        }
    }
    plan.diagnostics = at_every_party(plan.diagnostics);
    plan
}

/// Repeats each conflict at its other parties. A link that is refused renames nothing, so the
/// notes of renames are dropped if there is an error.
pub(super) fn at_every_party(mut found: Diagnostics) -> Diagnostics {
    if found.iter().any(Diagnostic::is_error) {
        found.retain(|it| it.code != codes::link::RENAMED);
    }
    let marked: FxHashSet<_> = found.iter().map(|it| (it.code, &it.place)).collect();
    let mut repeats = Diagnostics::new();
    let mut repeat_indices = FxHashMap::default();
    for conflict in &found {
        for Related { place: party, message: role } in other_parties(conflict) {
            if marked.contains(&(conflict.code, party)) {
                continue;
            }
            // The first input may be in conflict with hundreds of others, and is marked once for
            // each thing that is said of it, such as its addressing model and its memory model.
            let index = *repeat_indices.entry((conflict.code, party, role)).or_insert_with(|| {
                let mut repeat = Diagnostic { place: party.clone(), ..conflict.clone() };
                repeat.related.retain(|it| it.place != *party);
                repeats.push(repeat);
                repeats.len() - 1
            });
            let message = "the other side of the conflict".to_owned();
            repeats[index].related.push(Related { place: conflict.place.clone(), message });
        }
    }
    found.append(&mut repeats);
    found
}

fn other_parties(found: &Diagnostic<Location>) -> impl Iterator<Item = &Related<Location>> {
    // An unresolved import points at an export with a similar name, which is only a guess.
    let is_conflict =
        found.severity > Severity::Info && found.code != codes::link::UNRESOLVED_IMPORT;
    let is_party = move |party: &&Related<Location>| {
        is_conflict && (found.code.group() == "link" || party.place.file != found.place.file)
    };
    found.related.iter().filter(is_party)
}
