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

/// Marks each party to each conflict, and takes back what the plan says of the parties' names.
pub(super) fn plan_for_editor(mut plan: Combined) -> Combined {
    plan.diagnostics = at_every_party(plan.diagnostics);
    let errors = plan.diagnostics.iter().filter(|it| it.is_error());
    let refused_places: FxHashSet<&Location> = errors.map(|it| &it.place).collect();
    if refused_places.is_empty() {
        return plan;
    }
    // A clash of entry points is reported on the `spirv.EntryPoint` ops, not on their functions.
    let mut namesakes: FxHashMap<_, Vec<_>> = FxHashMap::default();
    for entry in &plan.entry_points {
        namesakes.entry((entry.model, &entry.final_name)).or_default().push(entry.function);
    }
    let clashing: Vec<_> = namesakes.into_values().filter(|it| it.len() > 1).flatten().collect();
    for symbol in plan.symbols.iter_mut().filter(|it| it.fate == Fate::Renamed) {
        let is_marked = symbol.location.as_ref().is_some_and(|it| refused_places.contains(it));
        if is_marked || clashing.contains(&symbol.origin) {
            symbol.fate = Fate::Kept;
        }
    }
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
        for party in other_parties(conflict) {
            if marked.contains(&(conflict.code, party)) {
                continue;
            }
            // The first input may be in conflict with hundreds of others, and is marked once.
            let index = *repeat_indices.entry((conflict.code, party)).or_insert_with(|| {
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

fn other_parties(found: &Diagnostic<Location>) -> impl Iterator<Item = &Location> {
    // An unresolved import points at an export with a similar name, which is only a guess.
    let is_conflict =
        found.severity > Severity::Info && found.code != codes::link::UNRESOLVED_IMPORT;
    let is_party = move |place: &&Location| {
        is_conflict && (found.code.group() == "link" || place.file != found.place.file)
    };
    found.related.iter().map(|it| &it.place).filter(is_party)
}
