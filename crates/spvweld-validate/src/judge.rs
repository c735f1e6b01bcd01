//! Judges a module's findings by its declared triple and its target.

use spvweld_diagnostics::codes::target as codes;
use spvweld_diagnostics::{Diagnostic, Severity};
use spvweld_spec::spirv::Capability;
use spvweld_spec::{Target, Triple};

use crate::condition::Setting;
use crate::deduce::{Live, Origin, Solver, need_of, with_implied};
use crate::unneeded::is_tracked;
use crate::{Analysis, ModuleOrigin, Need, Problem, Strength, TripleMember};

/// The triple that a module declares, and where each member of it is written.
pub struct Declared<'a, P> {
    pub triple: Triple,
    pub place_of: &'a dyn Fn(TripleMember) -> P,
}

impl<P: Copy + PartialEq> Analysis<P> {
    /// Reports unmet needs, what the target lacks, needless declarations and broken rules. A
    /// module that declares no triple is judged by its least one.
    pub fn check(&self, declared: Option<&Declared<'_, P>>, target: &Target) -> Vec<Problem<P>> {
        match declared {
            Some(declared) => self.judge(declared, true, target),
            None => self.check_deduced(self.deduce(target), target),
        }
    }

    /// Judges a module that declares no triple by one that was deduced for it, perhaps for another
    /// target than the one that judges.
    pub fn check_deduced(&self, triple: Triple, target: &Target) -> Vec<Problem<P>> {
        self.judge(&Declared { triple, place_of: &|_| self.module }, false, target)
    }

    fn judge(
        &self,
        judged: &Declared<'_, P>,
        is_written: bool,
        target: &Target,
    ) -> Vec<Problem<P>> {
        let weakest = if self.input == ModuleOrigin::Text {
            Strength::Unenforced
        } else {
            Strength::OnceWhole
        };
        let solver = Solver { weakest, ..self.solver(target) };
        let needless = if is_written { self.unneeded(&judged.triple, target) } else { Vec::new() };
        let mut judge =
            Judge { solver, declared: judged, is_written, needless, problems: Vec::new() };
        let mended = judge.unmet_needs();
        judge.declarations();
        let mut problems = judge.problems;
        let setting = Setting::new(self.facts, &mended, target);
        let faults = self.faults.iter().filter(|(_, fault)| fault.rule.holds_in(&setting));
        problems.extend(
            faults.map(|(place, fault)| fault.diagnostic(*place, setting.facts, self.input).into()),
        );
        problems
    }
}

/// What is wrong with declaring `triple` for `target`, whatever the code: one message a member.
pub fn check_support(triple: &Triple, target: &Target) -> Vec<(TripleMember, String)> {
    let message = |member: TripleMember| {
        if !member.is_in(&target.supported) {
            return Some(lacks(target, member));
        }
        let need = need_of(member, target).filter(|need| !need.one_of.is_met_by(triple))?;
        Some(sentence(&need))
    };
    TripleMember::all(triple).filter_map(|member| Some((member, message(member)?))).collect()
}

struct Judge<'a, P> {
    solver: Solver<'a, P>,
    declared: &'a Declared<'a, P>,
    /// Whether the triple is the module's own, and not a deduced one.
    is_written: bool,
    /// The members that nothing needs, each with the triple that is left without it.
    needless: Vec<(TripleMember, Triple)>,
    problems: Vec<Problem<P>>,
}

impl<'a, P: Copy + PartialEq> Judge<'a, P> {
    /// Reports each unmet need unless mending an earlier one mends it too. Gives the triple with
    /// all of them mended.
    fn unmet_needs(&mut self) -> Triple {
        let triple = self.declared.triple;
        let mut unmet: Vec<_> = self.solver.unmet(&triple).collect();
        let is_warning = |live: &Live<'a, P>| self.severity(&live.need) == Severity::Warning;
        unmet.sort_by_key(|live| (is_warning(live), live.need.one_of.members().count() > 1));
        let mut mended = triple;
        for live in unmet {
            let is_mended = live.need.one_of.until.is_none()
                && live.need.one_of.is_met_by(&with_implied(&mended));
            // Where the target lacks a declared member, what that needs is beside the point.
            let is_moot = matches!(live.from, Origin::Declaration(member)
                if !member.is_in(&self.solver.target.supported));
            if is_mended || is_moot {
                continue;
            }
            let problem = self.unmet_need(live);
            let ways = self.solver.ways(&live.need.one_of, &triple);
            if let Some(best) = ways.first().copied().or(live.need.one_of.members().next()) {
                mended = self.solver.add(mended, best);
            }
            self.problems.push(problem);
        }
        mended
    }

    fn without_needless(&self, member: TripleMember) -> Option<Triple> {
        self.needless.iter().find(|(it, _)| *it == member).map(|(_, rest)| *rest)
    }

    fn severity(&self, need: &Need) -> Severity {
        match need.strength {
            Strength::Unenforced => self.solver.analysis.input.severity_of_unenforced(),
            _ => Severity::Error,
        }
    }

    fn unmet_need(&self, live: Live<'a, P>) -> Problem<P> {
        let (triple, target, one_of) =
            (&self.declared.triple, self.solver.target, live.need.one_of);
        let ways = self.solver.ways(&one_of, triple);
        let (code, ending) = match ways.first() {
            _ if one_of.until.is_some() => {
                let verb = if self.is_written { "is" } else { "needs" };
                (codes::REMOVED, format!(", but the module {verb} {}", triple.version))
            }
            None => (codes::UNSUPPORTED, format!(", which `{}` lacks", target.name)),
            Some(TripleMember::Capability(_)) => (codes::MISSING_CAPABILITY, String::new()),
            Some(TripleMember::Extension(_)) => (codes::MISSING_EXTENSION, String::new()),
            Some(TripleMember::Version(_)) => {
                (codes::VERSION_TOO_LOW, format!(", but the module is {}", triple.version))
            }
        };
        let diagnostic = Diagnostic::new(code, self.place(live), sentence(&live.need) + &ending);
        let problem = Diagnostic { severity: self.severity(&live.need), ..diagnostic }.into();
        let dropped = match live.from {
            Origin::Declaration(member) => self.without_needless(member),
            Origin::Code(_) => None,
        };
        let changes =
            dropped.into_iter().chain(ways.into_iter().map(|way| self.solver.add(*triple, way)));
        let earlier = one_of.until.map(|version| Triple { version, ..*triple });
        let unmet = || self.solver.unmet(triple).count();
        let earlier =
            earlier.filter(|it| self.is_written && self.solver.unmet(it).count() < unmet());
        changes
            .chain(earlier)
            .fold(problem, |problem: Problem<P>, new| problem.with_change(triple, new))
    }

    fn place(&self, live: Live<'a, P>) -> P {
        match self.solver.root(&self.declared.triple, live).from {
            Origin::Code(place) => *place,
            Origin::Declaration(member) => (self.declared.place_of)(member),
        }
    }

    /// Reports the members that the target lacks, and those that nothing needs.
    fn declarations(&mut self) {
        let (triple, target) = (&self.declared.triple, self.solver.target);
        for member in TripleMember::all(triple) {
            let without = self.without_needless(member);
            let place = || (self.declared.place_of)(member);
            let problem: Problem<P> = if !member.is_in(&target.supported) {
                match self.unsupported(member) {
                    Some(problem) => problem,
                    None => continue,
                }
            } else if without.is_some() {
                Diagnostic::new(codes::UNNEEDED, place(), format!("nothing needs {member}")).into()
            } else if matches!(member, TripleMember::Extension(it) if target.unregistered.contains(it))
            {
                let message = format!("the Vulkan registry does not list {member}");
                Diagnostic::new(codes::UNREGISTERED, place(), message).into()
            } else {
                continue;
            };
            self.problems
                .push(without.into_iter().fold(problem, |it, new| it.with_change(triple, new)));
        }
    }

    /// Reports a member that the target lacks: at the code if that cannot do without it.
    fn unsupported(&self, member: TripleMember) -> Option<Problem<P>> {
        let (triple, target) = (&self.declared.triple, self.solver.target);
        let without = match member {
            TripleMember::Version(_) => Triple { version: target.version(), ..*triple },
            _ => member.taken_from(*triple),
        };
        let implied = with_implied(triple);
        let mut other = without;
        for live in self.solver.unmet(&without).filter(|it| it.need.one_of.is_met_by(&implied)) {
            match self.solver.ways(&live.need.one_of, &other).first() {
                None => return self.needed_and_lacking(member, live),
                Some(_) if live.need.one_of.is_met_by(&with_implied(&other)) => {}
                Some(way) => other = self.solver.add(other, *way),
            }
        }
        let place = (self.declared.place_of)(member);
        let problem =
            Problem::from(Diagnostic::new(codes::UNSUPPORTED, place, lacks(target, member)));
        let is_replaced = other != without || matches!(member, TripleMember::Version(_));
        Some(if is_replaced && self.is_written && is_tracked(member) {
            problem.with_change(triple, other)
        } else {
            problem
        })
    }

    fn needed_and_lacking(&self, member: TripleMember, live: Live<'a, P>) -> Option<Problem<P>> {
        let target = self.solver.target;
        // One error is enough for a capability and the extension that it needs.
        if matches!(live.from, Origin::Declaration(it) if !it.is_in(&target.supported)) {
            return None;
        }
        let subject = self.solver.root(&self.declared.triple, live).need.reason;
        let message =
            format!("{subject} needs {}, which `{}` lacks", live.need.one_of, target.name);
        let help = (member == TripleMember::Capability(Capability::Linkage.into())).then(|| {
            "link it with the rest of the program; `check --link` judges the result".into()
        });
        let diagnostic =
            Diagnostic::new(codes::UNSUPPORTED, self.place(live), message).with_help(help);
        let declaration = (self.declared.place_of)(member);
        Some(Problem::from(match self.is_written && diagnostic.place != declaration {
            true => diagnostic.with_related(declaration, "declared here"),
            false => diagnostic,
        }))
    }
}

fn sentence(need: &Need) -> String {
    format!("{} needs {}", need.reason, need.one_of)
}

fn lacks(target: &Target, member: TripleMember) -> String {
    match member {
        TripleMember::Version(version) => format!(
            "the module is SPIR-V {version}, but `{}` takes at most {}",
            target.name,
            target.version()
        ),
        _ => format!("the module declares {member}, which `{}` lacks", target.name),
    }
}
