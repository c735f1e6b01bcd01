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
mod operations;
mod synchronization;
mod tokens;
mod types;

use rustc_hash::FxHashMap;
use spvweld_binary::facts::{Constructs, ControlFlowGraph, DeclaredType, Types};
use spvweld_binary::{Definitions, Id, Instruction, Instructions, Object, instructions};
use spvweld_diagnostics::codes::target as codes;
use spvweld_diagnostics::{Code, Diagnostic};
use spvweld_spec::grammar::Properties;
use spvweld_spec::spirv::Op;

use self::control_flow::BlockCursor;
use self::types::{Traits, TraitsTable};
use crate::condition::When;
use crate::{ModuleOrigin, Need, Stages};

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
    /// The finding holds only if an entry point of one of these stages reaches its place.
    /// With `Stages::ALL` it always holds.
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
    constructs: Constructs,
    graph: ControlFlowGraph,
}

/// What kind of words a scan reads.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum ScannedWords {
    Binary,
    /// A text module whose function bodies are stubs.
    Outline,
    /// One text function. Each symbol that it uses is an `OpUndef` of the symbol's type, and the
    /// structs of variables have not been decorated as blocks yet.
    Fragment,
}

impl Scanner {
    /// Scans a fragment: one function after the decorations, types and constants that it
    /// uses. It needs no header.
    pub fn scan(&mut self, words: &[u32]) -> Findings {
        let mut definitions = std::mem::take(&mut self.definitions);
        definitions.scan(words);
        let findings = self.run(words, &definitions, ScannedWords::Fragment, instructions(words));
        self.definitions = definitions;
        findings
    }

    pub(crate) fn scan_object(&mut self, object: &Object, scanned: ScannedWords) -> Findings {
        let words = object.words();
        let first_function =
            object.functions().first().filter(|_| scanned == ScannedWords::Outline);
        let end = first_function.map_or(words.len() as u32, |first| first.range.start);
        let range = Instructions::within(words, object.instructions().offset()..end);
        self.run(words, object.definitions(), scanned, range)
    }

    fn run(
        &mut self,
        words: &[u32],
        definitions: &Definitions,
        scanned: ScannedWords,
        range: Instructions<'_>,
    ) -> Findings {
        self.traits.reset(definitions.bound(), words.len());
        let mut scan = Scan {
            types: Types { words, definitions },
            scanned,
            traits: &mut self.traits,
            constructs: &mut self.constructs,
            graph: &mut self.graph,
            flow: BlockCursor::default(),
            chosen_buffers: FxHashMap::default(),
            at: Instruction::NOP,
            is_in_function: false,
            findings: Findings::default(),
        };
        range.for_each(|instruction| scan.instruction(instruction));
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

    pub(crate) fn diagnostic<P>(
        &self,
        place: P,
        facts: When,
        input: ModuleOrigin,
    ) -> Diagnostic<P> {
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
    types: Types<'a>,
    scanned: ScannedWords,
    traits: &'a mut TraitsTable,
    constructs: &'a mut Constructs,
    graph: &'a mut ControlFlowGraph,
    flow: BlockCursor<'a>,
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

    #[inline]
    fn result_type(&self) -> DeclaredType<'a> {
        self.types.of_result(self.at)
    }

    /// The traits of the type of `value`.
    #[inline]
    fn traits_of_value(&self, value: Id) -> Traits {
        self.traits.get(self.types.definition(value).result_type().unwrap_or(0))
    }

    /// Whether `id` is a constant or a specialization constant whose value the module holds.
    fn is_any_constant(&self, id: Id) -> bool {
        let definition = self.types.definition(id);
        definition.op().has(Properties::DECLARES_CONSTANT) && !definition.is(Op::GraphConstantARM)
            || self.is_symbol(definition)
    }

    /// Whether it stands in a fragment for a global variable or a specialization constant.
    fn is_symbol(&self, definition: Instruction<'a>) -> bool {
        self.scanned == ScannedWords::Fragment && definition.is(Op::Undef)
    }
}
