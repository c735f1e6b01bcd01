//! Keeps reflection and debug information true. An id follows its symbol by itself, so this is
//! about what they say in strings and numbers, and about descriptions of code that is dropped.

use rustc_hash::FxHashMap;
use spvweld_binary::view::{self, View};
use spvweld_binary::{Id, Object, Section};

use super::{Cause, EntryPoint, Resolution};
use crate::graph::Unit;
use crate::rewrite::{Amendment, code};

/// The index of the first operand of an extended instruction. The views do not cover the operands
/// of extended sets, so the constants below name those that are read here.
const FIRST_OPERAND: usize = view::ExtInst::OPERANDS;

/// The extended instruction sets that are read here, in any of their revisions.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum InstructionSet {
    ClspvReflection,
    VkspReflection,
    /// `NonSemantic.Shader.DebugInfo`, in which a function's body names its description.
    ShaderDebugInfo,
    /// `OpenCL.DebugInfo.100` and `DebugInfo`, in which a description names its function.
    KernelDebugInfo,
}

const CLSPV_KERNEL: u32 = 1;
const CLSPV_KERNEL_FUNCTION: usize = FIRST_OPERAND;
const CLSPV_KERNEL_NAME: usize = FIRST_OPERAND + 1;
const VKSP_CONFIGURATION: u32 = 1;
const VKSP_ENTRY_POINT: usize = FIRST_OPERAND + 4;
const DEBUG_FUNCTION: u32 = 20;
const DEBUG_FUNCTION_DEFINITION: u32 = 101;
/// It is the same in `DebugFunction` and in `DebugTypeComposite`.
pub(crate) const DEBUG_LINKAGE_NAME: usize = FIRST_OPERAND + 6;
const DEBUG_FUNCTION_OPERAND: usize = FIRST_OPERAND + 9;

impl InstructionSet {
    fn named(name: &str) -> Option<InstructionSet> {
        let prefixes = [
            ("NonSemantic.ClspvReflection.", InstructionSet::ClspvReflection),
            ("NonSemantic.VkspReflection", InstructionSet::VkspReflection),
            ("NonSemantic.Shader.DebugInfo.", InstructionSet::ShaderDebugInfo),
            ("OpenCL.DebugInfo.100", InstructionSet::KernelDebugInfo),
            ("DebugInfo", InstructionSet::KernelDebugInfo),
        ];
        prefixes.into_iter().find(|it| name.starts_with(it.0)).map(|it| it.1)
    }
}

/// The instructions of those sets that stand outside functions.
pub(super) fn descriptions(
    object: &Object,
) -> impl Iterator<Item = (InstructionSet, view::AnyExtInst<'_>)> {
    let imports = object.section(Section::Imports).filter_map(view::ExtInstImport::of);
    let sets: FxHashMap<Id, InstructionSet> = imports
        .filter_map(|it| Some((it.result_id(), InstructionSet::named(&it.name())?)))
        .collect();
    let all = object.section(Section::Globals).chain(object.section(Section::Trailing));
    let extended =
        (!sets.is_empty()).then_some(all).into_iter().flatten().filter_map(view::AnyExtInst::of);
    extended.filter_map(move |it| Some((*sets.get(&it.set())?, it)))
}

impl Resolution {
    pub(super) fn amend_mentions(&mut self) {
        let has_descriptions = |unit: &Unit| descriptions(&unit.object).next().is_some();
        if !self.graph.units.iter().any(has_descriptions) {
            return;
        }
        if self.options.mlir_names {
            // The plan names all symbols, and comes to the same names for the entry points.
            self.name_as_mlir();
        }
        let mut renamed = vec![Vec::new(); self.graph.units.len()];
        for entry in self.entry_points.iter().filter(|it| it.name != it.original_name) {
            renamed[entry.place.input].push(entry);
        }
        let found: Vec<Vec<Amendment>> = self
            .graph
            .units
            .iter()
            .zip(renamed)
            .map(|(unit, renamed)| self.stale_mentions(unit, &renamed))
            .collect();
        self.amendments.iter_mut().zip(found).for_each(|(all, found)| all.extend(found));
    }

    fn stale_mentions(&self, unit: &Unit, renamed: &[&EntryPoint]) -> Vec<Amendment> {
        let object = &*unit.object;
        let mut by_name: FxHashMap<&str, Vec<&EntryPoint>> = FxHashMap::default();
        renamed.iter().for_each(|&it| by_name.entry(&it.original_name).or_default().push(it));
        let described =
            if renamed.is_empty() { FxHashMap::default() } else { described_functions(object) };

        let follow = |instruction: view::AnyExtInst<'_>, index: usize, function: Option<Id>| {
            let original = unit.input.object.definition(instruction.result_id())?;
            let old_name = string(&unit.input.object, original.word(index))?;
            let is_meant =
                |it: &&&EntryPoint| function.is_none_or(|id| self.graph[it.function].id == id);
            let entry = by_name.get(&*old_name)?.iter().find(is_meant)?;
            let is_stale = string(object, instruction.word(index))? != entry.name;
            is_stale.then(|| Amendment::SetString {
                offset: instruction.offset,
                index,
                text: entry.name.clone(),
            })
        };
        // A function with linkage keeps its linkage name, whatever its entry point is called.
        let follow_linkage_name =
            |instruction: view::AnyExtInst<'_>, function: Id| match object.linkage(function) {
                Some(_) => None,
                None => follow(instruction, DEBUG_LINKAGE_NAME, Some(function)),
            };
        let amendment =
            |(set, it): (InstructionSet, view::AnyExtInst<'_>)| match (set, it.instruction()) {
                (InstructionSet::ClspvReflection, CLSPV_KERNEL) => {
                    follow(it, CLSPV_KERNEL_NAME, Some(it.word(CLSPV_KERNEL_FUNCTION)))
                }
                (InstructionSet::VkspReflection, VKSP_CONFIGURATION) => {
                    follow(it, VKSP_ENTRY_POINT, None)
                }
                (InstructionSet::ShaderDebugInfo, DEBUG_FUNCTION) => {
                    follow_linkage_name(it, *described.get(&it.result_id())?)
                }
                (InstructionSet::KernelDebugInfo, DEBUG_FUNCTION) => {
                    let function = object.function(it.word(DEBUG_FUNCTION_OPERAND))?.id;
                    let node = unit.node(function);
                    // The definition that replaces the function has a description of its own.
                    if !self.replacements.survives(node)
                        && self.replacements.cause(node) == Cause::Linked
                    {
                        return Some(Amendment::SetNone {
                            offset: it.offset,
                            index: DEBUG_FUNCTION_OPERAND,
                        });
                    }
                    follow_linkage_name(it, function)
                }
                _ => None,
            };
        descriptions(object).filter_map(amendment).collect()
    }
}

pub(super) fn string(object: &Object, id: Id) -> Option<std::borrow::Cow<'_, str>> {
    object.definition(id).and_then(view::String::of).map(view::String::string)
}

/// The function that each `DebugFunction` of `NonSemantic.Shader.DebugInfo` describes.
fn described_functions(object: &Object) -> FxHashMap<Id, Id> {
    let is_debug_info = |import| {
        let import = object.definition(import).and_then(view::ExtInstImport::of);
        let set = import.and_then(|it| InstructionSet::named(&it.name()));
        set == Some(InstructionSet::ShaderDebugInfo)
    };
    let definitions = code(object)
        .filter_map(view::AnyExtInst::of)
        .filter(|it| it.instruction() == DEBUG_FUNCTION_DEFINITION && is_debug_info(it.set()));
    let pairs = definitions.filter_map(|it| it.operands().first_chunk::<2>());
    pairs.map(|&[description, function]| (description, function)).collect()
}
