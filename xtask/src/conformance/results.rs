//! What a suite found, and whether that passes.

use std::collections::BTreeMap;

use super::disagreements::{Listed, digest};

/// `Err` says how spvweld and the peer differ.
pub(super) type Verdict = Result<(), String>;

/// The error has every line in which the texts differ.
pub(super) fn same_text(expected: &str, found: &str) -> Verdict {
    if expected == found {
        return Ok(());
    }
    let lines = similar::TextDiff::from_lines(expected, found);
    Err(lines.unified_diff().context_radius(0).header("expected", "found").to_string())
}

#[derive(Default)]
pub(super) struct Results {
    cases: usize,
    /// How spvweld and the peer differ, by the name of the case.
    pub(super) disagreements: BTreeMap<String, String>,
    is_below_floor: bool,
}

impl Results {
    pub(super) fn case(&mut self, name: &str, verdict: Verdict) {
        self.cases += 1;
        if let Err(difference) = verdict {
            *self.disagreements.entry(name.to_owned()).or_default() += &difference;
        }
    }

    /// Prints a share, which fails the suite if it is below `floor` percent or a share of nothing.
    pub(super) fn figure(&mut self, label: &str, count: usize, total: usize, floor: f64) {
        let percent = 100.0 * count as f64 / total as f64;
        let holds = percent >= floor;
        self.is_below_floor |= !holds;
        let verdict = if holds { "" } else { "  BELOW THE FLOOR" };
        println!("  {label}: {count} of {total} ({percent:.1}%, floor {floor}%){verdict}");
    }

    /// Records each named verdict as a case, and the share that agree as a figure.
    pub(super) fn cases(&mut self, label: &str, floor: f64, verdicts: Vec<(String, Verdict)>) {
        let agreed = verdicts.iter().filter(|(_, verdict)| verdict.is_ok()).count();
        self.figure(label, agreed, verdicts.len(), floor);
        for (name, verdict) in verdicts {
            self.case(&name, verdict);
        }
    }

    /// Prints what does not match `listed`, and says whether the suite passes.
    pub(super) fn judge(&self, listed: &Listed) -> bool {
        let mut faults = Vec::new();
        for (name, difference) in &self.disagreements {
            let fault = match listed.get(name).filter(|it| !it.why.trim().is_empty()) {
                None => "NOT LISTED",
                Some(known) if known.seen != digest(difference) => "NOT AS LISTED",
                Some(_) => continue,
            };
            let shown = difference.trim_end().replace('\n', "\n      ");
            faults.push(format!(
                "{fault} {name}, seen = \"{}\"\n      {shown:.1200}",
                digest(difference)
            ));
        }
        let stale = listed.keys().filter(|name| !self.disagreements.contains_key(*name));
        faults.extend(stale.map(|name| format!("LISTED, BUT NO DISAGREEMENT {name}")));
        for fault in &faults {
            println!("  {fault}");
        }
        println!("  {} cases, {} disagreements", self.cases, self.disagreements.len());
        faults.is_empty() && !self.is_below_floor && self.cases > 0
    }
}

#[cfg(test)]
mod tests {
    use super::super::disagreements::Disagreement;
    use super::*;

    #[test]
    fn a_suite_passes_only_if_the_list_is_exact_and_the_floors_hold() {
        let entry =
            || Disagreement { seen: digest("differs"), why: "why".into(), needs_shaders: false };
        let listed = |names: &[&str]| names.iter().map(|&it| (it.into(), entry())).collect();
        assert!(!Results::default().judge(&listed(&[])));
        let mut results = Results::default();
        results.cases(
            "agree",
            50.0,
            vec![("a".into(), Ok(())), ("b".into(), Err("differs".into()))],
        );
        assert!(results.judge(&listed(&["b"])));
        assert!(!results.judge(&listed(&[])));
        assert!(!results.judge(&listed(&["a", "b"])));
        let mut worse = Results::default();
        worse.case("b", Err("differs more".into()));
        assert!(!worse.judge(&listed(&["b"])));
        results.figure("of nothing", 0, 0, 0.0);
        assert!(!results.judge(&listed(&["b"])));
    }
}
