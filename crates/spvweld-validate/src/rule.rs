//! A rule's source and conditions, and the place that is blamed when it is broken.

use std::fmt;
use std::hash::{Hash, Hasher};

use spvweld_binary::{Id, Instruction};
use spvweld_diagnostics::codes::target as codes;
use spvweld_diagnostics::{Code, Diagnostic};
use spvweld_spec::spirv::Op;

use crate::condition::{Setting, When};
use crate::names::Namer;
use crate::proviso::Circumstances;
use crate::{ModuleOrigin, Stages};

/// Reports `$rule` unless `$is_kept`, and gives `$is_kept`. The place and the message are worked out
/// only for a broken rule. `$checker` is the scan or the module rules, and `$blame` is a [`Blame`],
/// an instruction, or an instruction with the id of one of its operands.
macro_rules! require {
    ($checker:expr, $is_kept:expr, $rule:expr, $blame:expr, $($message:tt)+) => {{
        let is_kept: bool = $is_kept;
        if !is_kept {
            let rule: $crate::rule::Rule = $rule;
            if $checker.may_report(&rule) {
                let (blame, message) = ($crate::rule::Blame::from($blame), format!($($message)+));
                $checker.report_broken(rule, blame, message);
            }
        }
        is_kept
    }};
}
pub(crate) use require;

/// Where a rule is written, when it holds, and the code of its diagnostic.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Rule {
    pub(crate) code: Code,
    source: RuleSource,
    pub(crate) when: When,
    condition: Option<Condition>,
    /// Where spirv-val enforces the rule, which may be in fewer places than it holds.
    enforced: When,
    /// The rule holds only where an entry point of one of these stages reaches the instruction.
    pub(crate) stages: Stages,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum RuleSource {
    Instruction,
    Section(&'static str),
    Document(&'static str),
    Vuid(&'static str),
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Condition(fn(&Setting<'_>) -> bool);

impl Condition {
    pub(crate) fn holds_in(self, setting: &Setting<'_>) -> bool {
        self.0(setting)
    }
}

/// Equal functions may have two addresses, which at worst repeats some work.
impl PartialEq for Condition {
    fn eq(&self, other: &Condition) -> bool {
        std::ptr::fn_addr_eq(self.0, other.0)
    }
}

impl Eq for Condition {}

impl Hash for Condition {
    fn hash<H: Hasher>(&self, _: &mut H) {}
}

impl Rule {
    /// A rule in the instruction's own description, in the specification or in its extension.
    pub(crate) const INSTRUCTION: Rule = Rule {
        code: codes::OPERAND,
        source: RuleSource::Instruction,
        when: When::ALWAYS,
        condition: None,
        enforced: When::ALWAYS,
        stages: Stages::ALL,
    };

    /// A rule in a section of the SPIR-V specification, such as `2.16.1`.
    pub(crate) const fn section(number: &'static str) -> Rule {
        Rule { source: RuleSource::Section(number), ..Rule::INSTRUCTION }
    }

    /// A rule of an extension, such as `SPV_KHR_untyped_pointers`, or of another document.
    pub(crate) const fn document(name: &'static str) -> Rule {
        Rule { source: RuleSource::Document(name), ..Rule::INSTRUCTION }
    }

    /// A rule of Vulkan, by its VUID without the prefix: `StandaloneSpirv-None-04633`.
    pub(crate) const fn vuid(id: &'static str) -> Rule {
        Rule { source: RuleSource::Vuid(id), when: When::VULKAN, ..Rule::INSTRUCTION }
    }

    /// This rule of Vulkan, and the same rule without its VUID for other targets under `when`.
    pub(crate) const fn and_elsewhere(self, when: When) -> [Rule; 2] {
        let elsewhere = Rule { source: RuleSource::Instruction, when, ..self };
        [self, elsewhere.only_if(|it| !it.target.is_vulkan())]
    }

    /// The code is `target/operand` unless this sets another.
    pub(crate) const fn code(self, code: Code) -> Rule {
        Rule { code, ..self }
    }

    /// Adds to the facts under which the rule holds.
    pub(crate) const fn when(self, when: When) -> Rule {
        Rule { when: self.when.and(when), ..self }
    }

    /// Sets the one condition that [`When`] cannot say: a version, a capability, a target's option.
    pub(crate) const fn only_if(self, condition: fn(&Setting<'_>) -> bool) -> Rule {
        Rule { condition: Some(Condition(condition)), ..self }
    }

    /// The rule holds only in code that an entry point of one of these stages reaches.
    pub(crate) const fn in_stages(self, stages: Stages) -> Rule {
        Rule { stages, ..self }
    }

    /// spirv-val enforces the rule only under these facts. Elsewhere a binary gets a warning.
    pub(crate) const fn enforced(self, enforced: When) -> Rule {
        Rule { enforced, ..self }
    }

    /// spirv-val does not enforce the rule, so a binary gets a warning.
    pub(crate) const fn unenforced(self) -> Rule {
        self.enforced(When::NEVER)
    }

    pub(crate) fn holds_in(&self, setting: &Setting<'_>) -> bool {
        self.when.holds_in(setting.facts) && self.condition.is_none_or(|it| it.0(setting))
    }

    /// The circumstances under which breaking the rule is an error.
    pub(crate) fn circumstances(&self, needs_other_setting: bool) -> Circumstances {
        let Rule { stages, condition, .. } = *self;
        Circumstances { when: self.when.and(self.enforced), stages, condition, needs_other_setting }
    }

    /// Whether breaking the rule is an error, by all that is known of the setting.
    pub(crate) fn is_surely_an_error(&self, setting: Option<&Setting<'_>>) -> bool {
        let facts = setting.map_or(When::WITHOUT_GAPS, |it| it.facts);
        self.stages == Stages::ALL
            && self.when.and(self.enforced).holds_in(facts)
            && self.condition.is_none_or(|it| setting.is_some_and(it.0))
    }

    pub(crate) fn diagnostic<P>(
        &self,
        place: P,
        message: &str,
        facts: When,
        input: ModuleOrigin,
    ) -> Diagnostic<P> {
        let mut diagnostic = Diagnostic::new(self.code, place, format!("{message}{}", self.source));
        if !self.enforced.holds_in(facts) {
            diagnostic.severity = input.severity_of_unenforced();
        }
        diagnostic
    }
}

/// As the end of a message. A message names its instruction by itself.
impl fmt::Display for RuleSource {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            RuleSource::Instruction => Ok(()),
            RuleSource::Section(number) => write!(f, " [SPIR-V {number}]"),
            RuleSource::Document(name) => write!(f, " [{name}]"),
            RuleSource::Vuid(id) => write!(f, " [VUID-{id}]"),
        }
    }
}

/// The word that a fault is placed at, and the other places that its message speaks of.
pub(crate) struct Blame {
    pub(crate) offset: u32,
    definitions: Vec<Id>,
    notes: Vec<(u32, String)>,
}

impl Blame {
    /// The operand at `index` of the instruction. A view has the indices as constants.
    pub(crate) fn word(instruction: Instruction<'_>, index: usize) -> Blame {
        let index = if index < instruction.words.len() { index } else { 0 };
        Blame::from(instruction.offset + index as u32)
    }

    /// Adds the definition of `id` as a related place.
    pub(crate) fn see(mut self, id: Id) -> Blame {
        if !self.definitions.contains(&id) {
            self.definitions.push(id);
        }
        self
    }

    /// Adds any other related place.
    pub(crate) fn note(mut self, offset: u32, message: impl Into<String>) -> Blame {
        self.notes.push((offset, message.into()));
        self
    }

    pub(crate) fn related(self, names: Namer<'_>) -> impl Iterator<Item = (u32, String)> {
        self.definitions.into_iter().filter_map(move |id| names.definition(id)).chain(self.notes)
    }
}

impl From<u32> for Blame {
    fn from(offset: u32) -> Blame {
        Blame { offset, definitions: Vec::new(), notes: Vec::new() }
    }
}

/// A type or constant is blamed at its result, since a fault at its first word is moved to its
/// first use.
impl From<Instruction<'_>> for Blame {
    fn from(instruction: Instruction<'_>) -> Blame {
        let is_moved = crate::analysis::is_type_or_constant(instruction);
        Blame::word(instruction, if is_moved { instruction.result_index().unwrap_or(1) } else { 0 })
    }
}

/// The first operand that is `id`, with the definition of `id` as a related place.
impl From<(Instruction<'_>, Id)> for Blame {
    fn from((instruction, id): (Instruction<'_>, Id)) -> Blame {
        // The number of an extended instruction may equal an id.
        let first = if instruction.is(Op::ExtInst) && instruction.result_type() != Some(id) {
            spvweld_binary::view::ExtInst::OPERANDS
        } else {
            1
        };
        match (first..instruction.words.len()).find(|&index| instruction.word(index) == id) {
            Some(index) => Blame::word(instruction, index).see(id),
            None => Blame::from(instruction).see(id),
        }
    }
}
