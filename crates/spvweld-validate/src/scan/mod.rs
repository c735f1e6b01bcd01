//! The requirements rule: one pass over instructions that notes what each needs or breaks.
//!
//! [`tokens`] takes what the grammar says, and [`crate::rows`] says what types an instruction takes
//! and which rules it has beyond them. Only the rules that a row names can trust its typing.

mod access_chains;
mod accesses;
mod collectives;
mod control_flow;
mod declarations;
mod decorations;
mod descriptor_heaps;
mod dominance;
mod extended;
mod faults;
mod glsl;
mod images;
mod memory;
mod narrow;
mod opencl;
mod pointers;
mod precedents;
mod semantics;
mod synchronization;
mod tokens;
mod types;

use std::borrow::Cow;
use std::cell::{Cell, RefCell};

use rustc_hash::{FxHashMap, FxHashSet};
use spvweld_binary::facts::{Constructs, ControlFlowGraph, DeclaredType, Types};
use spvweld_binary::view::{self, View};
use spvweld_binary::{Definitions, Id, Instruction, Object, Section, instructions, walk_ids};
use spvweld_spec::UniversalLimits;
use spvweld_spec::grammar::{Class, Properties};
use spvweld_spec::spirv::Op;

use self::control_flow::BlockCursor;
pub use self::declarations::may_be_declared_twice;
pub(crate) use self::decorations::{decoration_target_fault, lacks_transform_flags};
pub(crate) use self::faults::Fault;
pub(crate) use self::pointers::takes_logical_pointers;
use self::precedents::{Precedents, SharedNumbers};
pub(crate) use self::tokens::Digest;
pub(crate) use self::types::Traits;
use self::types::TraitsTable;
use crate::condition::{Setting, When};
use crate::names::Namer;
use crate::proviso::Circumstances;
use crate::typing::{Signature, TypeSummaries, TypeSummary, TypedOperand};
use crate::{Need, Stages, form, rows};

/// What a run of instructions needs and breaks, at word offsets at first. Each need comes once.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Findings<P = u32> {
    pub(crate) needs: Vec<Found<Need, P>>,
    /// These may come many times, since other stages may reach each function.
    pub(crate) needs_of_stages: Vec<Found<Need, P>>,
    pub(crate) faults: Vec<Found<Fault<P>, P>>,
    /// The rules that a function of a binary breaks, but that do not hold in its setting.
    pub(crate) excused: Vec<(P, Circumstances)>,
    /// Whether broken code was skipped, so that some needs may be missing.
    pub(crate) has_gaps: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Found<T, P> {
    pub(crate) place: P,
    /// The finding holds only if an entry point of one of these stages reaches its place.
    /// With `Stages::ALL` it always holds.
    pub(crate) stages: Stages,
    pub(crate) what: T,
}

/// What the scan records of the declarations.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct ModuleTables {
    traits: TraitsTable,
    summaries: TypeSummaries,
    /// The ids whose definition has been reported.
    broken: FxHashSet<Id>,
    /// Whether a type is malformed. The whole-module rules would only repeat its fault.
    pub(crate) has_broken_type: bool,
}

/// What a thread keeps from one fragment to the next: its precedents, and the memory of its tables.
#[derive(Default)]
struct Scanner {
    definitions: Definitions,
    tables: ModuleTables,
    buffers: Buffers,
    precedents: Precedents,
    numbers: SharedNumbers,
}

/// Memory that each function uses anew.
#[derive(Default)]
struct Buffers {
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

/// Scans a fragment: one function after the decorations, types and constants that it uses. It
/// needs no header.
pub fn scan_fragment(words: &[u32]) -> Findings {
    thread_local!(static SCANNER: RefCell<Box<Scanner>> = RefCell::default());
    SCANNER.with_borrow_mut(|scanner| scanner.scan(words))
}

impl Scanner {
    fn scan(&mut self, words: &[u32]) -> Findings {
        self.definitions.scan(words);
        let types = Types { words, definitions: &self.definitions };
        let names = Namer { types, module: None, given: None };
        let empty = ModuleTables::default();
        let mut scan = Scan::new(names, ScannedWords::Fragment, None, &empty, &mut self.buffers);
        scan.start_declarations(std::mem::take(&mut self.tables));
        self.numbers.start_fragment(self.definitions.bound(), words.len());
        let mut rest = instructions(words);
        for instruction in rest.by_ref() {
            if instruction.is(Op::Constant) {
                scan.unless_settled(&self.numbers, instruction, &mut self.precedents);
                continue;
            }
            scan.instruction(instruction);
            if instruction.is(Op::Function) {
                break;
            }
            self.numbers.add(&scan, instruction);
        }
        rest.for_each(|it| scan.unless_settled(&self.numbers, it, &mut self.precedents));
        let findings;
        (self.tables, findings) = scan.finish_declarations();
        findings
    }
}

/// Scans all that is outside the functions, section by section, so that an instruction that is out
/// of place still has its effect.
pub(crate) fn scan_declarations<'a>(
    object: &'a Object,
    scanned: ScannedWords,
    names: Namer<'a>,
    setting: Option<Setting<'a>>,
) -> (ModuleTables, Findings) {
    let (empty, mut buffers) = (ModuleTables::default(), Buffers::default());
    let mut scan = Scan::new(names, scanned, setting, &empty, &mut buffers);
    scan.start_declarations(ModuleTables::default());
    let (is_binary, mut globals) = (scanned == ScannedWords::Binary, form::GlobalsForm::default());
    if is_binary {
        form::order(object).into_iter().for_each(|fault| scan.report_form(fault));
        scan.module_limits(object);
    }
    let (mut unique_types, mut precedents): (declarations::UniqueTypes, _) = Default::default();
    for section in Section::LEADING.into_iter().chain(is_binary.then_some(Section::Trailing)) {
        for instruction in object.section(section) {
            let has_form = is_binary
                && (section == Section::Globals || view::AnyExtInst::of(instruction).is_some());
            match if has_form { globals.check(object, names, instruction) } else { Ok(()) } {
                Ok(()) if instruction.is(Op::Constant) => {
                    scan.unless_settled(object, instruction, &mut precedents)
                }
                Ok(()) => scan.instruction(instruction),
                Err(fault) => {
                    scan.report_form(*fault);
                    scan.at = instruction;
                    scan.mark_malformed();
                }
            }
            if has_form && instruction.op().has(Properties::DECLARES_TYPE) {
                scan.unique_type(object, &mut unique_types);
            }
        }
    }
    scan.finish_declarations()
}

/// Scans the functions of a binary that are at `indices`.
pub(crate) fn scan_functions<'a>(
    object: &'a Object,
    tables: &ModuleTables,
    indices: impl Iterator<Item = usize>,
    names: Namer<'a>,
    setting: Option<Setting<'a>>,
) -> Findings {
    let mut buffers = Buffers::default();
    let mut scan = Scan::new(names, ScannedWords::Binary, setting, tables, &mut buffers);
    let mut precedents = Precedents::default();
    for function in indices.map(|index| &object.functions()[index]) {
        let is_graph = !object.instruction(function.offset).is(Op::Function);
        match if is_graph {
            form::graph(object, names, function)
        } else {
            form::function(object, names, function, &tables.summaries)
        } {
            Ok(()) => object
                .body(function)
                .for_each(|it| scan.unless_settled(object, it, &mut precedents)),
            Err(fault) => scan.report_form(*fault),
        }
        scan.function_limits(object, function);
        scan.broken.clear();
        let excused = scan.excused.get_mut().drain(..);
        scan.findings.excused.extend(excused.map(|it| (function.offset, it)));
    }
    scan.findings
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
        self.faults.retain(|it| !When::WITHOUT_GAPS.holds_in(it.what.rule.when));
    }

    pub fn map_places<Q>(self, map: impl Fn(P) -> Q) -> Findings<Q> {
        fn map_all<T, P, Q>(all: Vec<Found<T, P>>, map: impl Fn(P) -> Q) -> Vec<Found<T, Q>> {
            let map_one = |Found { place, stages, what }| Found { place: map(place), stages, what };
            all.into_iter().map(map_one).collect()
        }
        let map_fault = |Found { place, stages, what }: Found<Fault<P>, P>| Found {
            place: map(place),
            stages,
            what: what.map_places(&map),
        };
        Findings {
            needs: map_all(self.needs, &map),
            needs_of_stages: map_all(self.needs_of_stages, &map),
            faults: self.faults.into_iter().map(map_fault).collect(),
            excused: self.excused.into_iter().map(|(place, it)| (map(place), it)).collect(),
            has_gaps: self.has_gaps,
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

pub(crate) struct Scan<'a> {
    pub(crate) types: Types<'a>,
    pub(crate) names: Namer<'a>,
    pub(crate) scanned: ScannedWords,
    /// Known only when a binary is checked. It spares the messages of rules that do not hold. A rule
    /// asks it only through `may_report`, which notes the answer for the linker in `excused`.
    setting: Option<Setting<'a>>,
    excused: RefCell<Vec<Circumstances>>,
    /// The declarations own these tables, and functions borrow them.
    pub(crate) traits: Cow<'a, TraitsTable>,
    summaries: Cow<'a, TypeSummaries>,
    /// The ids whose definition has been reported, by this scan and by that of the declarations.
    broken: FxHashSet<Id>,
    has_broken_type: bool,
    broken_declarations: &'a FxHashSet<Id>,
    constructs: &'a mut Constructs,
    graph: &'a mut ControlFlowGraph,
    flow: BlockCursor<'a>,
    /// The buffer that each phi or select points into, both by the offset of their instruction.
    chosen_buffers: FxHashMap<u32, u32>,
    sampled_images: Option<images::SampledImages>,
    /// The instruction that is being read, its row, and its ids as the row lists them.
    pub(crate) at: Instruction<'a>,
    pub(crate) signature: Option<&'static Signature>,
    pub(crate) operands: Vec<TypedOperand>,
    /// The offset of the instruction whose ids `operands` has.
    pub(crate) operands_offset: Option<u32>,
    /// Whether the instruction has had a typing error, or uses the result of one that has.
    pub(crate) is_ill_typed: bool,
    pub(crate) is_in_function: bool,
    /// Whether the instruction may be a precedent for others.
    is_settled_by_types: Cell<bool>,
    findings: Findings,
}

impl<'a> Scan<'a> {
    fn new(
        names: Namer<'a>,
        scanned: ScannedWords,
        setting: Option<Setting<'a>>,
        tables: &'a ModuleTables,
        buffers: &'a mut Buffers,
    ) -> Scan<'a> {
        Scan {
            types: names.types,
            names,
            scanned,
            setting,
            excused: RefCell::default(),
            traits: Cow::Borrowed(&tables.traits),
            summaries: Cow::Borrowed(&tables.summaries),
            broken: FxHashSet::default(),
            has_broken_type: false,
            broken_declarations: &tables.broken,
            constructs: &mut buffers.constructs,
            graph: &mut buffers.graph,
            flow: BlockCursor::default(),
            chosen_buffers: FxHashMap::default(),
            sampled_images: None,
            at: Instruction::NOP,
            signature: None,
            operands: Vec::new(),
            operands_offset: None,
            is_ill_typed: false,
            is_in_function: false,
            is_settled_by_types: Cell::new(false),
            findings: Findings::default(),
        }
    }

    /// Starts to fill empty tables, in the memory of `tables`.
    fn start_declarations(&mut self, mut tables: ModuleTables) {
        let (bound, word_count) = (self.types.definitions.bound(), self.types.words.len());
        tables.traits.reset(bound, word_count);
        tables.summaries.reset(bound, word_count);
        (self.traits, self.summaries) = (Cow::Owned(tables.traits), Cow::Owned(tables.summaries));
    }

    fn finish_declarations(self) -> (ModuleTables, Findings) {
        let tables = ModuleTables {
            has_broken_type: self.has_broken_type,
            traits: self.traits.into_owned(),
            summaries: self.summaries.into_owned(),
            broken: self.broken,
        };
        (tables, self.findings)
    }

    #[inline]
    fn instruction(&mut self, instruction: Instruction<'a>) {
        (self.at, self.signature, self.is_ill_typed) = (instruction, None, false);
        if !self.broken.is_empty() || !self.broken_declarations.is_empty() {
            self.inherit_brokenness();
        }
        let (op, digest) = (instruction.op(), Digest::of(instruction.opcode()));
        if self.only_divides_blocks(op) {
            return self.control_flow(op);
        }
        if digest.is_declaration {
            self.summarize();
        }
        let signature = rows::signature(instruction.opcode());
        let is_well_typed = match signature {
            Some(signature) => self.check_row(signature),
            None => digest.is_declaration || self.check_sorts(),
        } && !self.is_ill_typed;
        if digest.has_tokens(instruction) {
            self.tokens();
        }
        if digest.is_declaration {
            self.declaration(op);
        } else {
            self.operation(op);
        }
        if is_well_typed {
            if let Some(rules) = signature.and_then(|it| it.then) {
                rules(self);
            }
            match digest.class {
                Class::Derivative => self.derivative(),
                Class::DeviceSideEnqueue | Class::Group | Class::NonUniform | Class::Pipe
                    if signature.is_some_and(|it| !it.wants.is_empty()) =>
                {
                    self.no_pointer_operands();
                }
                _ if view::AnyExtInst::of(instruction).is_some() => self.extended(),
                _ => {}
            }
        }
    }

    /// The rules that follow from the types of any instruction, and those that follow the blocks.
    #[inline]
    fn operation(&mut self, op: Op) {
        if let Some(result_type) = self.at.result_type() {
            let traits = self.traits.get(result_type);
            if traits.has(Traits::OF_NOTE_IN_RESULTS) {
                self.notable_result(op, traits);
            }
        }
        if self.traits.seen().has(Traits::NARROW.or(Traits::EXOTIC_FLOAT)) {
            self.narrow_values(op);
        }
        if let Some(all) = self.sampled_images {
            self.sampled_image_uses(all);
        }
        if self.traits.seen().has(Traits::ROUNDED) {
            self.rounded_operands(op);
        }
        if let Op::Function
        | Op::FunctionEnd
        | Op::Label
        | Op::SelectionMerge
        | Op::LoopMerge
        | Op::Branch
        | Op::BranchConditional
        | Op::Switch = op
        {
            self.control_flow(op);
        }
    }

    /// Checks a row and, if it holds, runs the rules that it names. Gives whether it holds.
    pub(crate) fn follow_row(&mut self, signature: &'static Signature) -> bool {
        let holds = self.check_row(signature);
        if let Some(rules) = signature.then.filter(|_| holds) {
            self.depends_on_more();
            rules(self);
        }
        holds
    }

    /// A pointer type is summarized as soon as it is announced.
    fn summarize(&mut self) {
        let announced = view::TypeForwardPointer::of(self.at).map(|it| it.pointer_type());
        let types = self.types;
        if let Some(declared) = announced.or(self.at.result_id()).map(|id| types.get(id))
            && declared.op().has(Properties::DECLARES_TYPE)
        {
            self.summaries.to_mut().add(declared, |id| types.fixed_integer(id));
        }
    }

    /// Text is scanned for no target, so it has the specification's limits.
    #[inline]
    pub(crate) fn limits(&self) -> &'a UniversalLimits {
        self.setting.as_ref().map_or(&UniversalLimits::SPECIFIED, |it| &it.target.features.limits)
    }

    /// Visits the index of each id of the instruction. An object has a table of them, which spares
    /// a walk of the grammar.
    #[inline]
    pub(crate) fn visit_id_indices(&self, mut visit: impl FnMut(usize)) {
        let at = self.at;
        match self.names.module {
            Some((object, _)) => {
                object.for_each_id(at.range(), |offset| visit((offset - at.offset) as usize))
            }
            // The encoder writes no words that break the grammar.
            None => _ = walk_ids(self.types.words, self.types.definitions, at, visit),
        }
    }

    pub(crate) fn need(&mut self, need: Need) {
        if self.scanned == ScannedWords::Fragment {
            // A later fragment has to note the need again.
            self.depends_on_more();
        }
        self.findings.add_need(self.at.offset, need);
    }

    /// The summary of the type `ty`.
    #[inline]
    pub(crate) fn summary(&self, ty: Id) -> &TypeSummary {
        self.summaries.get(ty)
    }

    #[inline]
    pub(crate) fn result_type(&self) -> DeclaredType<'a> {
        self.types.of_result(self.at)
    }

    /// The traits of the type of `value`.
    #[inline]
    pub(crate) fn traits_of_value(&self, value: Id) -> Traits {
        self.traits.get(self.types.definition(value).result_type().unwrap_or(0))
    }

    /// Whether `id` is a constant or a specialization constant whose value the module holds.
    pub(crate) fn is_any_constant(&self, id: Id) -> bool {
        let definition = self.types.definition(id);
        definition.op().has(Properties::DECLARES_CONSTANT) && !definition.is(Op::GraphConstantARM)
            || self.is_symbol(definition)
    }

    /// Whether it stands in a fragment for a global variable or a specialization constant.
    pub(crate) fn is_symbol(&self, definition: Instruction<'a>) -> bool {
        self.scanned == ScannedWords::Fragment && definition.is(Op::Undef)
    }
}
