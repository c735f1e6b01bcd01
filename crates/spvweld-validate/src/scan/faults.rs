//! How the scan notes a broken rule, and keeps one fault from causing others.

use std::fmt::{self, Display};

use spvweld_binary::Id;
use spvweld_binary::view::{AnyExtInst, View};
use spvweld_diagnostics::codes::target as codes;
use spvweld_diagnostics::{Code, Diagnostic};
use spvweld_spec::grammar::Properties;
use spvweld_spec::spirv::Op;

use super::{Found, Scan};
use crate::analysis::is_type_or_constant;
use crate::condition::When;
use crate::rule::{Blame, Rule};
use crate::{ModuleOrigin, Stages};

/// A rule that an instruction breaks, with related places of type `P`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Fault<P> {
    pub(crate) rule: Rule,
    message: Message,
    related: Vec<(P, String)>,
    /// Whether it is a type's. Each fragment declares its types anew.
    pub(crate) is_of_type: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
enum Message {
    Built(String),
    Template(Template),
}

/// A message that costs nothing until it is shown. Valid code notes many that never are, such as
/// one for each instruction that only some stages have.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Template {
    /// `{op}` or `{decoration}` stands for what has `name`, and `{stages}` for `allowed`.
    pub(super) message: &'static str,
    pub(super) name: &'static str,
    pub(super) allowed: Stages,
}

impl<P> Fault<P> {
    pub(crate) fn map_places<Q>(self, mut map: impl FnMut(P) -> Q) -> Fault<Q> {
        let related = self.related.into_iter().map(|(place, note)| (map(place), note)).collect();
        Fault { rule: self.rule, message: self.message, related, is_of_type: self.is_of_type }
    }
}

impl<P: Copy> Fault<P> {
    pub(crate) fn diagnostic(&self, place: P, facts: When, input: ModuleOrigin) -> Diagnostic<P> {
        let message = match &self.message {
            Message::Built(message) => message,
            Message::Template(Template { message, name, allowed }) => &message
                .replace("{op}", &format!("`Op{name}`"))
                .replace("{decoration}", &format!("the decoration `{name}`"))
                .replace("{stages}", &allowed.to_string()),
        };
        let diagnostic = self.rule.diagnostic(place, message, facts, input);
        self.related.iter().fold(diagnostic, |it, (place, note)| it.with_related(*place, note))
    }
}

impl<'a> Scan<'a> {
    /// The name of the instruction in backticks, which for an extended one is that in its set.
    pub(crate) fn op_name(&self) -> impl Display + use<'a> {
        let (at, types) = (self.at, self.types);
        fmt::from_fn(move |f| {
            let extended = AnyExtInst::of(at).and_then(|call| {
                types
                    .definitions
                    .extended_set(types.words, call.set())?
                    .instruction(call.instruction())
            });
            match extended {
                Some(row) => write!(f, "`{}`", row.name),
                None => write!(f, "`Op{}`", at.name()),
            }
        })
    }

    /// Whether a fault of `rule` could be shown, and so is worth a message.
    #[inline]
    pub(crate) fn may_report(&self, rule: &Rule) -> bool {
        self.depends_on_more();
        let holds = self.setting.as_ref().is_none_or(|setting| rule.holds_in(setting));
        if !holds {
            // A link may bring the setting in which it does hold.
            let (circumstances, mut excused) =
                (rule.circumstances(true), self.excused.borrow_mut());
            if !excused.contains(&circumstances) {
                excused.push(circumstances);
            }
        }
        holds && !self.is_ill_typed
    }

    /// Rules call this through [`crate::rule::require`].
    #[cold]
    pub(crate) fn report_broken(&mut self, rule: Rule, blame: Blame, message: String) {
        let place = blame.offset;
        self.push_fault(rule, place, Message::Built(message), blame.related(self.names).collect());
    }

    /// Reports a broken rule of Vulkan that other targets have under `elsewhere`.
    #[cold]
    pub(crate) fn report_with_vuid(
        &mut self,
        rule: Rule,
        elsewhere: When,
        place: u32,
        message: fmt::Arguments<'_>,
    ) {
        for rule in rule.and_elsewhere(elsewhere) {
            if rule.when != When::NEVER && self.may_report(&rule) {
                self.report_broken(rule, place.into(), message.to_string());
            }
        }
    }

    /// Reports a typing error, after which neither the instruction nor its users get a fault.
    #[cold]
    pub(crate) fn report_ill_typed(&mut self, rule: Rule, blame: Blame, message: String) {
        self.report_broken(rule, blame, message);
        if rule.is_surely_an_error(self.setting.as_ref()) {
            self.mark_malformed();
        }
    }

    #[cold]
    pub(crate) fn report_form(&mut self, fault: Diagnostic<u32>) {
        let related = fault.related.into_iter().map(|it| (it.place, it.message)).collect();
        let rule = Rule::INSTRUCTION.code(fault.code);
        self.push_fault(rule, fault.place, Message::Built(fault.message), related);
        self.findings.has_gaps = true;
    }

    pub(crate) fn report_template(&mut self, rule: Rule, place: u32, template: Template) {
        if self.may_report(&rule) {
            self.push_fault(rule, place, Message::Template(template), Vec::new());
        }
    }

    fn push_fault(
        &mut self,
        rule: Rule,
        place: u32,
        message: Message,
        related: Vec<(u32, String)>,
    ) {
        self.depends_on_more();
        let is_of_type = rule.code == codes::TYPE || self.at.op().has(Properties::DECLARES_TYPE);
        let what = Fault { rule, message, related, is_of_type };
        self.findings.faults.push(Found { place, stages: rule.stages, what });
    }

    pub(super) fn mark_malformed(&mut self) {
        self.has_broken_type |= self.at.op().has(Properties::DECLARES_TYPE);
        self.mark_ill_typed();
    }

    /// Whether the definition of `id` has been reported.
    #[inline]
    pub(crate) fn is_broken(&self, id: Id) -> bool {
        self.broken.contains(&id) || self.broken_declarations.contains(&id)
    }

    pub(crate) fn mark_ill_typed(&mut self) {
        (self.is_ill_typed, self.findings.has_gaps) = (true, true);
        self.broken.extend(self.at.result_id());
    }

    /// Silences an instruction that uses a broken id. Its own result is broken too if it is a type
    /// or a constant, or has a broken type; any other result can be trusted to have its type.
    #[cold]
    pub(crate) fn inherit_brokenness(&mut self) {
        let at = self.at;
        let is_broken = |id: Id| self.is_broken(id);
        let mut uses_broken = false;
        self.visit_id_indices(|index| uses_broken |= is_broken(at.word(index)));
        if at.result_type().is_some_and(is_broken) && !at.is(Op::Function)
            || uses_broken && is_type_or_constant(at)
        {
            self.mark_ill_typed();
        } else if uses_broken {
            (self.is_ill_typed, self.findings.has_gaps) = (true, true);
        }
    }

    /// Notes a fault with a fixed message if `is_broken`.
    #[inline]
    pub(crate) fn forbid(
        &mut self,
        is_broken: bool,
        when: When,
        code: Code,
        message: &'static str,
    ) {
        if is_broken {
            self.note(Rule::INSTRUCTION.code(code).when(when), Stages::NONE, message);
        }
    }

    /// Notes a fault of any shader, which spirv-val reports only for Vulkan.
    pub(crate) fn forbid_in_shaders(&mut self, is_broken: bool, code: Code, message: &'static str) {
        if is_broken {
            let rule = Rule::INSTRUCTION.code(code).when(When::SHADER).enforced(When::VULKAN);
            self.note(rule, Stages::NONE, message);
        }
    }

    /// Notes that only entry points of these `stages` may reach the instruction.
    pub(crate) fn only_in(&mut self, stages: Stages) {
        self.restrict(When::ALWAYS, stages, "{op} is only for {stages}");
    }

    /// The same, under a condition and with a message of its own.
    pub(crate) fn restrict(&mut self, when: When, allowed: Stages, message: &'static str) {
        self.restrict_by(Rule::INSTRUCTION.when(when), allowed, message);
    }

    /// The same, for a rule that has a VUID or another source.
    pub(crate) fn restrict_by(&mut self, rule: Rule, allowed: Stages, message: &'static str) {
        self.note(rule.code(codes::STAGE).in_stages(allowed.others()), allowed, message);
    }

    /// Notes that no entry point of these `stages` may reach the instruction.
    pub(crate) fn bar(&mut self, when: When, stages: Stages, message: &'static str) {
        let rule = Rule::INSTRUCTION.code(codes::STAGE).when(when).in_stages(stages);
        self.note(rule, Stages::NONE, message);
    }

    fn note(&mut self, rule: Rule, allowed: Stages, message: &'static str) {
        let template = Template { message, name: self.at.name(), allowed };
        self.report_template(rule, self.at.offset, template);
    }
}
