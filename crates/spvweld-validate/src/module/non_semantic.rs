//! The versions of extended sets, and the rules of debug information and of non-semantic sets that
//! take more than one instruction to check.

use std::ops::RangeInclusive;

use rustc_hash::{FxHashMap, FxHashSet};
use spvweld_binary::view::{self, AnyExtInst, View};
use spvweld_binary::{Id, IndexedFunction, Instruction, Section, is_non_semantic};
use spvweld_spec::grammar::{ExtendedSet, Quantifier};
use spvweld_spec::spirv::{ExecutionModel, Op};

use super::Rules;
use super::source_lines::SourceLines;
use crate::extended_call::{
    CLSPV_REFLECTION, ExtendedCall, GRAPH_DEBUG_INFO, SHADER_DEBUG_INFO, is_debug_info,
};
use crate::rule::{Rule, require};

const RULE: Rule = Rule::INSTRUCTION;

/// The versions that an import may name. Later versions of shader debug information only add.
const VERSIONS: &[(&str, RangeInclusive<u32>)] = &[
    (SHADER_DEBUG_INFO, 100..=u32::MAX),
    (GRAPH_DEBUG_INFO, 1..=1),
    (CLSPV_REFLECTION, 1..=7),
    ("Arm.ExperimentalMLOperations.", 1..=1),
];

/// The first instruction that each version of a set has added. The numbers grow with the versions.
const ADDITIONS: &[(&str, &str, u32)] = &[
    (SHADER_DEBUG_INFO, "DebugTypeVectorIdEXT", 101),
    (CLSPV_REFLECTION, "SpecConstantSubgroupMaxSize", 2),
    (CLSPV_REFLECTION, "ArgumentPointerPushConstant", 3),
    (CLSPV_REFLECTION, "ArgumentStorageTexelBuffer", 4),
    (CLSPV_REFLECTION, "ConstantDataPointerPushConstant", 5),
];

/// An import of debug information or of a non-semantic set.
struct Import {
    is_non_semantic: bool,
    version: Option<u32>,
    /// The number of the first instruction that is too new for the version, with its version.
    too_new: Vec<(u32, u32)>,
}

/// Where an instruction stands.
#[derive(Clone, Copy)]
enum Place<'a> {
    Globals,
    Trailing,
    Body { function: &'a IndexedFunction, is_in_first_block: bool },
}

/// What is gathered from one instruction for the next.
#[derive(Default)]
struct Gathered<'a> {
    lines: SourceLines,
    /// The non-semantic results that have a type other than void, which no row would refuse.
    values: FxHashSet<Id>,
    /// The name and model of each entry point, by its function.
    entry_points: FxHashMap<Id, Vec<spvweld_binary::EntryPoint<'a>>>,
}

impl<'a> Rules<'a> {
    pub(super) fn non_semantic_sets(&mut self) {
        let object = self.object;
        let imports = object.section(Section::Imports).filter_map(view::ExtInstImport::of);
        let imports: FxHashMap<_, _> =
            imports.filter_map(|it| Some((it.result_id(), self.import(it)?))).collect();
        if imports.is_empty() {
            return;
        }
        let mut gathered = Gathered { lines: SourceLines::new(object), ..Gathered::default() };
        for entry in object.entry_points() {
            gathered.entry_points.entry(entry.function).or_default().push(entry);
        }
        let mut visit = |instruction: Instruction<'a>, place| {
            let import = AnyExtInst::of(instruction).and_then(|it| imports.get(&it.set()));
            if !gathered.values.is_empty() && !import.is_some_and(|it| it.is_non_semantic) {
                self.semantic_operands(instruction, &gathered.values);
            }
            let Some(import) = import else { return };
            if import.is_non_semantic && !object.types().of_result(instruction).is(Op::TypeVoid) {
                gathered.values.extend(instruction.result_id());
            }
            if let Some(call) = ExtendedCall::of(object.types(), instruction) {
                self.known_call(call, import, place, &gathered);
            }
        };
        object.section(Section::Globals).for_each(|it| visit(it, Place::Globals));
        for function in object.functions() {
            let mut labels = 0;
            for instruction in object.body(function) {
                labels += usize::from(instruction.is(Op::Label));
                visit(instruction, Place::Body { function, is_in_first_block: labels <= 1 });
            }
        }
        object.section(Section::Trailing).for_each(|it| visit(it, Place::Trailing));
    }

    /// Checks the version of any import. Gives it if its instructions have rules here.
    fn import(&mut self, import: view::ExtInstImport<'a>) -> Option<Import> {
        let (name, mut version, mut too_new) = (import.name(), None, Vec::new());
        if let Some((prefix, known)) = VERSIONS.iter().find(|(prefix, _)| name.starts_with(prefix))
        {
            version = name[prefix.len()..].parse().ok().filter(|it| known.contains(it));
            let (first, last) = (known.start(), known.end());
            let object = self.object;
            let is_used = || {
                object
                    .instructions()
                    .filter_map(AnyExtInst::of)
                    .any(|it| it.set() == import.result_id())
            };
            let expected = match last {
                _ if first == last => format!("{first}"),
                &u32::MAX => format!("{first} or later"),
                _ => format!("{first} to {last}"),
            };
            require!(
                self,
                version.is_some(),
                if *prefix == CLSPV_REFLECTION && !is_used() { RULE.unenforced() } else { RULE },
                *import,
                "`{prefix}` must be followed by its version, {expected}, but the import is `{name}`"
            );
            let later = ADDITIONS
                .iter()
                .filter(|it| it.0 == *prefix && version.is_some_and(|own| own < it.2));
            too_new.extend(later.filter_map(|&(set, first, version)| {
                Some((ExtendedSet::named(set)?.instruction_named(first)?.opcode, version))
            }));
        }
        if name.starts_with(GRAPH_DEBUG_INFO) {
            let has_graphs = self.object.extensions().any(|it| it == "SPV_ARM_graph");
            require!(
                self,
                has_graphs,
                RULE,
                *import,
                "`{name}` is only for a module with the extension `SPV_ARM_graph`"
            );
        }
        let is_non_semantic = is_non_semantic(&name);
        (is_non_semantic || is_debug_info(&name)).then_some(Import {
            is_non_semantic,
            version,
            too_new,
        })
    }

    fn semantic_operands(&mut self, instruction: Instruction<'a>, non_semantic: &FxHashSet<Id>) {
        const RULE: Rule = Rule::document("SPV_KHR_non_semantic_info");
        if let Some(id) = self.object.used_ids(instruction).find(|id| non_semantic.contains(id)) {
            require!(
                self,
                false,
                RULE,
                (instruction, id),
                "`Op{}` cannot use {}, the result of a non-semantic instruction",
                instruction.name(),
                self.name(id)
            );
        }
    }

    fn known_call(
        &mut self,
        call: ExtendedCall<'a>,
        import: &Import,
        place: Place<'a>,
        gathered: &Gathered<'a>,
    ) {
        if is_debug_info(call.set.name) {
            self.debug_placement(call, place);
            self.source_position(call, &gathered.lines);
        }
        if call.row.is_none() && call.set.name == SHADER_DEBUG_INFO {
            let ty = self.object.types().of_result(*call.at);
            require!(
                self,
                ty.is(Op::TypeVoid),
                RULE,
                *call.at,
                "the Result Type of a debug instruction must be `void`, but it is {}",
                self.names.type_name(ty.id)
            );
        }
        let Some(row) = call.row.filter(|_| import.is_non_semantic && self.has_operand_count(call))
        else {
            return;
        };
        if let Some((_, version)) = import.too_new.iter().rfind(|(first, _)| *first <= row.opcode) {
            require!(
                self,
                false,
                RULE,
                *call.at,
                "`{}` needs version {version} of its set, but the import has version {}",
                row.name,
                import.version.unwrap_or(0)
            );
        }
        match (call.set.name, row.name) {
            (SHADER_DEBUG_INFO, "DebugFunctionDefinition") => self.function_definition(call, place),

            (CLSPV_REFLECTION, "Kernel") => self.reflected_kernel(call, import, gathered),
            (GRAPH_DEBUG_INFO, "DebugOperation") => self.graph_operation(call),
            _ => {}
        }
    }

    /// The reader takes any number of ids for a non-semantic instruction.
    fn has_operand_count(&mut self, call: ExtendedCall<'a>) -> bool {
        let (operands, found) = (call.row.map_or(&[][..], |it| it.operands), call.operands().len());
        let least = operands.iter().filter(|it| it.quantifier == Quantifier::One).count();
        require!(
            self,
            found >= least,
            RULE,
            *call.at,
            "`{}` takes at least {least} operands, but has {found}",
            call.name()
        )
    }

    fn debug_placement(&mut self, call: ExtendedCall<'a>, place: Place<'a>) {
        let name = call.name();
        match name {
            "DebugScope"
            | "DebugNoScope"
            | "DebugDeclare"
            | "DebugValue"
            | "DebugLine"
            | "DebugNoLine"
            | "DebugFunctionDefinition" => {
                require!(
                    self,
                    matches!(place, Place::Body { .. }),
                    RULE,
                    *call.at,
                    "`{name}` must be inside a function"
                )
            }
            _ => require!(
                self,
                matches!(place, Place::Globals),
                RULE,
                *call.at,
                "this debug instruction must be among the types and constants, before the first function"
            ),
        };
    }

    fn function_definition(&mut self, call: ExtendedCall<'a>, place: Place<'a>) {
        let (Place::Body { function, is_in_first_block }, &[_function, definition, ..]) =
            (place, call.operands())
        else {
            return;
        };
        require!(
            self,
            is_in_first_block,
            RULE,
            *call.at,
            "`DebugFunctionDefinition` must be in the first block of its function"
        );
        let is_other = definition != function.id && self.object.function(definition).is_some();
        require!(
            self,
            !is_other,
            RULE,
            (*call.at, definition),
            "the Definition of `DebugFunctionDefinition` must be the function that it is in, {}, but is {}",
            self.name(function.id),
            self.name(definition)
        );
    }

    fn reflected_kernel(
        &mut self,
        call: ExtendedCall<'a>,
        import: &Import,
        gathered: &Gathered<'a>,
    ) {
        let &[function, name, ref properties @ ..] = call.operands() else { return };
        let is_early = import.version.is_some_and(|it| it < 5);
        require!(
            self,
            properties.is_empty() || !is_early,
            RULE,
            *call.at,
            "before version 5 of its set, `Kernel` takes only a function and a name"
        );
        let text = self.object.definition(name).and_then(view::String::of);
        let Some(text) =
            text.filter(|_| self.object.function(function).is_some()).map(|it| it.string())
        else {
            return;
        };
        let entry_points = gathered.entry_points.get(&function).map_or(&[][..], Vec::as_slice);
        let is_compute = !entry_points.is_empty()
            && entry_points.iter().all(|it| it.model == ExecutionModel::GLCompute as u32);
        let _ = require!(
            self,
            is_compute,
            RULE,
            (*call.at, function),
            "the function of `Kernel` must be an entry point, and only of `GLCompute`"
        ) && require!(
            self,
            entry_points.iter().any(|it| it.name == text),
            RULE,
            (*call.at, name),
            "the Name of `Kernel` must be that of its entry point, `{}`, but is `{text}`",
            entry_points[0].name
        );
    }

    fn graph_operation(&mut self, call: ExtendedCall<'a>) {
        let (object, types) = (self.object, self.object.types());
        let &[debug_graph, _name, ref instructions @ ..] = call.operands() else { return };
        require!(
            self,
            !instructions.is_empty(),
            RULE,
            *call.at,
            "`DebugOperation` must list at least one instruction"
        );
        let described = ExtendedCall::of(types, types.definition(debug_graph))
            .filter(|it| it.name() == "DebugGraph");
        let Some(graph) = described.and_then(|it| object.function(*it.operands().first()?)) else {
            return;
        };
        for &id in instructions {
            let is_inside = graph.range.contains(&types.definition(id).offset);
            require!(
                self,
                is_inside,
                RULE,
                (*call.at, id),
                "the instructions of `DebugOperation` must be in the graph {}, but {} is not",
                self.name(graph.id),
                self.name(id)
            );
        }
    }
}
