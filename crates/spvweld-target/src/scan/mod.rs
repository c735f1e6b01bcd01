//! The requirements rule: one pass over instructions that notes what each needs or breaks.
//!
//! [`tokens`] takes what the grammar says; the other modules have the rules that depend on types
//! and values. None of them trusts the words to be well typed.

mod accesses;
mod control_flow;
mod decorations;
mod extended;
mod groups;
mod images;
mod memory;
mod narrow;
mod nesting;
mod operations;
mod synchronization;
mod tokens;
mod types;

use rustc_hash::FxHashMap;
use spvweld_binary::{Definitions, Id, Instruction, Instructions, Object, instructions};
use spvweld_diagnostics::codes::target as codes;
use spvweld_diagnostics::{Code, Diagnostic};
use spvweld_spec::spirv::Op;

use self::control_flow::Flow;
use self::nesting::Nesting;
use self::types::{Traits, TraitsTable};
use crate::condition::When;
use crate::kinds::without_arrays;
use crate::{Input, Need, Stages};

/// What a run of instructions needs and breaks, at word offsets at first. Each need comes once.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Findings<P = u32> {
    pub(crate) needs: Vec<Found<Need, P>>,
    /// These may come many times, since other stages may reach each function.
    pub(crate) needs_of_stages: Vec<Found<Need, P>>,
    pub(crate) faults: Vec<Found<Fault, P>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Found<T, P> {
    pub(crate) place: P,
    /// It holds only if an entry point of one of these reaches it, or else always.
    pub(crate) stages: Stages,
    pub(crate) what: T,
}

/// A rule that an instruction breaks.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Fault {
    code: Code,
    pub(crate) when: When,
    /// Where spirv-val enforces the rule, which may be in fewer places than it holds.
    enforced: When,
    /// `{op}` or `{decoration}` stands for what has `name`, and `{stages}` for `allowed`.
    message: &'static str,
    name: &'static str,
    allowed: Stages,
}

/// The tables of a scan, kept so that many small scans allocate once.
#[derive(Default)]
pub struct Scanner {
    definitions: Definitions,
    traits: TraitsTable,
    nesting: Nesting,
}

/// What the words are.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Scope {
    Binary,
    /// The bodies are stubs.
    Outline,
    /// Each symbol is an `OpUndef` of its type, and no struct has yet been made a block for being
    /// the type of a variable.
    Fragment,
}

impl Scanner {
    /// Scans a fragment: one function after the decorations, types and constants that it
    /// uses. It needs no header.
    pub fn scan(&mut self, words: &[u32]) -> Findings {
        let mut definitions = std::mem::take(&mut self.definitions);
        definitions.scan(words);
        let findings = self.run(words, &definitions, Scope::Fragment, instructions(words));
        self.definitions = definitions;
        findings
    }

    pub(crate) fn scan_object(&mut self, object: &Object, scope: Scope) -> Findings {
        let words = object.words();
        let first_function = object.functions().first().filter(|_| scope == Scope::Outline);
        let end = first_function.map_or(words.len() as u32, |first| first.range.start);
        let scanned = Instructions::within(words, object.instructions().offset()..end);
        self.run(words, object.definitions(), scope, scanned)
    }

    fn run(
        &mut self,
        words: &[u32],
        definitions: &Definitions,
        scope: Scope,
        scanned: Instructions<'_>,
    ) -> Findings {
        self.traits.reset(definitions.bound(), words.len());
        let mut scan = Scan {
            words,
            definitions,
            scope,
            traits: &mut self.traits,
            nesting: &mut self.nesting,
            flow: Flow::default(),
            chosen_buffers: FxHashMap::default(),
            at: Instruction { offset: 0, words: &[0] },
            is_in_function: false,
            findings: Findings::default(),
        };
        scanned.for_each(|instruction| scan.instruction(instruction));
        scan.findings
    }
}

impl<P> Findings<P> {
    /// The needs that hold for any shader, whatever its stage and target.
    pub fn needs(&self) -> impl Iterator<Item = (&P, &Need)> {
        let needs = self.needs.iter().filter(|it| it.what.is_plain());
        needs.map(|it| (&it.place, &it.what))
    }

    /// Drops what may only be so because some of the function is missing.
    pub fn allow_gaps(&mut self) {
        self.needs.retain(|it| !When::WITHOUT_GAPS.holds_in(it.what.when));
        self.faults.retain(|it| !When::WITHOUT_GAPS.holds_in(it.what.when));
    }

    pub fn map_places<Q>(self, map: impl Fn(P) -> Q) -> Findings<Q> {
        fn map_all<T, P, Q>(all: Vec<Found<T, P>>, map: impl Fn(P) -> Q) -> Vec<Found<T, Q>> {
            let map_one = |Found { place, stages, what }| Found { place: map(place), stages, what };
            all.into_iter().map(map_one).collect()
        }
        Findings {
            needs: map_all(self.needs, &map),
            needs_of_stages: map_all(self.needs_of_stages, &map),
            faults: map_all(self.faults, &map),
        }
    }
}

impl Findings {
    pub(crate) fn add_need(&mut self, offset: u32, need: Need) {
        if !self.needs.iter().any(|it| it.what.is_like(&need)) {
            self.needs.push(Found { place: offset, stages: Stages::ALL, what: need });
        }
    }
}

impl Fault {
    pub(crate) fn is_of_type(&self) -> bool {
        self.code == codes::TYPE || self.name.starts_with("Type")
    }

    pub(crate) fn diagnostic<P>(&self, place: P, facts: When, input: Input) -> Diagnostic<P> {
        let message = self.message.replace("{op}", &format!("`Op{}`", self.name));
        let message = message.replace("{decoration}", &format!("the decoration `{}`", self.name));
        let message = message.replace("{stages}", &self.allowed.to_string());
        let mut diagnostic = Diagnostic::new(self.code, place, message);
        if !self.enforced.holds_in(facts) {
            diagnostic.severity = input.severity_of_unenforced();
        }
        diagnostic
    }
}

struct Scan<'a> {
    words: &'a [u32],
    definitions: &'a Definitions,
    scope: Scope,
    traits: &'a mut TraitsTable,
    nesting: &'a mut Nesting,
    flow: Flow<'a>,
    /// The buffer that each phi or select points into, both by the offset of their instruction.
    chosen_buffers: FxHashMap<u32, u32>,
    /// The instruction that is being read.
    at: Instruction<'a>,
    is_in_function: bool,
    findings: Findings,
}

impl<'a> Scan<'a> {
    #[inline]
    fn instruction(&mut self, instruction: Instruction<'a>) {
        self.at = instruction;
        let digest = tokens::Digest::of(instruction.opcode());
        if digest.has_tokens(instruction.words.len()) {
            self.tokens();
        }
        let op = instruction.op();
        if digest.is_declaration {
            return self.declaration(op);
        }
        if let Some(result_type) = instruction.result_type() {
            let traits = self.traits.get(result_type);
            if traits.has(Traits::OF_NOTE_IN_RESULTS) {
                self.notable_result(op, traits);
            }
        }
        if self.traits.seen().has(Traits::NARROW.or(Traits::EXOTIC_FLOAT)) {
            self.narrow_values(op);
        }
        if self.traits.seen().has(Traits::ROUNDED) {
            self.rounded_operands(op);
        }
        self.operation(op, digest.class);
    }

    fn need(&mut self, need: Need) {
        self.findings.add_need(self.at.offset, need);
    }

    /// Notes a fault if `is_broken`.
    #[inline]
    fn forbid(&mut self, is_broken: bool, when: When, code: Code, message: &'static str) {
        if is_broken {
            self.add_fault(when, code, Stages::NONE, message);
        }
    }

    /// Notes that only entry points of the `allowed` stages may reach the instruction.
    fn restrict(&mut self, when: When, allowed: Stages, message: &'static str) {
        self.add_fault(when, codes::STAGE, allowed, message);
    }

    /// Notes that no entry point of these `stages` may reach the instruction.
    fn bar(&mut self, when: When, stages: Stages, message: &'static str) {
        let what = self.fault(when, codes::STAGE, message);
        self.findings.faults.push(Found { place: self.at.offset, stages, what });
    }

    fn add_fault(&mut self, when: When, code: Code, allowed: Stages, message: &'static str) {
        let what = Fault { allowed, ..self.fault(when, code, message) };
        self.findings.faults.push(Found { place: self.at.offset, stages: allowed.others(), what });
    }

    /// Notes a fault of any shader, which spirv-val reports only for Vulkan.
    fn forbid_in_shaders(&mut self, is_broken: bool, code: Code, message: &'static str) {
        if is_broken {
            let what = Fault { enforced: When::VULKAN, ..self.fault(When::SHADER, code, message) };
            self.findings.faults.push(Found { place: self.at.offset, stages: Stages::ALL, what });
        }
    }

    fn fault(&self, when: When, code: Code, message: &'static str) -> Fault {
        Fault { code, when, enforced: when, message, name: self.at.name(), allowed: Stages::NONE }
    }

    /// The definition of `id`, or an instruction of no meaning if it has none.
    #[inline]
    fn definition(&self, id: Id) -> Instruction<'a> {
        self.definitions.get(self.words, id).unwrap_or(Instruction { offset: 0, words: &[0] })
    }

    /// The type of the value that the word at `index` names.
    #[inline]
    fn operand_type(&self, index: usize) -> Instruction<'a> {
        self.definition(self.definition(self.at.word(index)).result_type().unwrap_or(0))
    }

    fn result_type(&self) -> Instruction<'a> {
        self.definition(self.at.word(1))
    }

    /// A scalar type itself, or the component of a vector, matrix or cooperative matrix.
    fn scalar(&self, of: Instruction<'a>) -> Instruction<'a> {
        let column = if of.is(Op::TypeMatrix) { self.definition(of.word(2)) } else { of };
        match column.op() {
            Op::TypeVector
            | Op::TypeVectorIdEXT
            | Op::TypeCooperativeMatrixKHR
            | Op::TypeCooperativeMatrixNV => self.definition(column.word(2)),
            _ => column,
        }
    }

    /// What a variable holds, without the arrays around it.
    fn element_of(&self, variable: Instruction<'a>) -> Instruction<'a> {
        let pointee = self.definition(self.definition(variable.word(1)).word(3));
        without_arrays(pointee, |id| self.definition(id))
    }

    /// Whether a type is a signed integer, or a vector of them.
    fn is_signed(&self, of: Instruction<'a>) -> bool {
        let scalar = self.scalar(of);
        scalar.is(Op::TypeInt) && scalar.word(3) != 0
    }

    /// The low word of a constant that is not specializable.
    fn constant(&self, id: Id) -> Option<u32> {
        let definition = self.definition(id);
        matches!(definition.op(), Op::Constant | Op::ConstantNull).then(|| definition.word(3))
    }

    fn is_any_constant(&self, id: Id) -> bool {
        let name = self.definition(id).name();
        name.starts_with("Constant")
            || name.starts_with("SpecConstant")
            || self.is_symbol(self.definition(id))
    }

    /// Whether it stands in a fragment for a global variable or a specialization constant.
    fn is_symbol(&self, definition: Instruction<'a>) -> bool {
        self.scope == Scope::Fragment && definition.is(Op::Undef)
    }
}
