//! The signatures, names and linkage of entry points and functions.

use rustc_hash::{FxHashMap, FxHashSet};
use spvweld_binary::EntryPoint;
use spvweld_binary::facts::{TypeSizes, UsedVariables, recursive_calls};
use spvweld_binary::view::{self, View};
use spvweld_diagnostics::codes::target as codes;
use spvweld_spec::spirv::{Capability, LinkageType, Op};

use super::locations::LocationChecker;
use super::{CheckedEntryPoint, DeclaredVariable, Rules};
use crate::Stages;
use crate::rule::{Blame, Rule, require};

const ENTRY_POINT: Rule = Rule::section("2.16.1").code(codes::ENTRY_POINT);
const LINKAGE: Rule = Rule::section("2.16.1").code(codes::DECORATION);

impl<'a> Rules<'a> {
    pub(super) fn entry_points(&mut self) {
        let modes = self.modes();
        let (mut uses, mut sizes) = (UsedVariables::new(self.object), TypeSizes::new(self.object));
        let mut locations = LocationChecker::new(self);
        let (mut names, mut functions) = (FxHashMap::default(), FxHashSet::default());
        let mut stages = Stages::NONE;
        for point in self.object.entry_points() {
            if let Some(first) = names.insert((point.model, point.name.clone()), point.offset) {
                let message =
                    format!("two entry points of one execution model are named `{}`", point.name);
                let blame = Blame::from(point.offset).note(first, "the other");
                self.report_broken(Rule::INSTRUCTION.code(codes::ENTRY_POINT), blame, message);
            }
            let stage = Stages::of_model(point.model);
            self.stage(&point, stage, stages);
            stages = stages.or(stage);
            // What depends only on the function and the stage is checked once for them.
            let is_first = functions.insert((point.function, stage));
            if is_first {
                self.signature(&point);
            }
            let mut variables = uses.of(point.function);
            self.interface(&point, &variables);
            let used = variables.len();
            let mut seen: FxHashSet<_> = variables.iter().map(|it| it.id).collect();
            let listed = point.interface.iter().filter(|id| seen.insert(**id));
            variables.extend(listed.filter_map(|&id| DeclaredVariable::of(self.object, id)));
            let entry = CheckedEntryPoint { stage, point, variables, used };
            if is_first {
                self.entry_modes(&entry, &modes);
            }
            self.tile_images(&entry);
            self.resources(&entry, &mut sizes);
            self.builtins(&entry, &modes);
            self.inputs_and_outputs(&entry);
            if self.target.is_vulkan() {
                self.locations(&entry, &mut locations);
            }
        }
        self.calls();
        // Entry points that share a variable find the same fault in it.
        let mut seen = FxHashSet::default();
        self.problems.retain(|problem| seen.insert(problem.diagnostic.clone()));
    }

    /// Checks a stage against the module's capabilities and the stages of `earlier` entry points.
    fn stage(&mut self, point: &EntryPoint<'a>, stage: Stages, earlier: Stages) {
        let of_ext = Stages::TASK_EXT.or(Stages::MESH_EXT);
        let of_nv = Stages::TASK.or(Stages::MESH).and(of_ext.others());
        require!(
            self,
            !(stage.meets(of_ext) && earlier.meets(of_nv)
                || stage.meets(of_nv) && earlier.meets(of_ext)),
            self.also_in_vulkan(
                Rule::document("SPV_EXT_mesh_shader"),
                "StandaloneSpirv-MeshEXT-07102"
            )
            .code(codes::ENTRY_POINT),
            point.offset,
            "a module cannot have both a {of_ext} and a {of_nv} entry point"
        );
        let with_tiles = Stages::FRAGMENT.or(Stages::COMPUTE);
        require!(
            self,
            stage.meets(with_tiles) || !self.has(Capability::TileShadingQCOM),
            Rule::vuid("StandaloneSpirv-TileShadingQCOM-10686").code(codes::ENTRY_POINT),
            point.offset,
            "in Vulkan, the capability `TileShadingQCOM` is only for {with_tiles}, and not for {stage}"
        );
    }

    /// A rule of every target, which names its VUID if the target is Vulkan.
    pub(super) fn also_in_vulkan(&self, rule: Rule, vuid: &'static str) -> Rule {
        if self.target.is_vulkan() { Rule::vuid(vuid) } else { rule }
    }

    fn signature(&mut self, point: &EntryPoint<'a>) {
        let (types, name) = (self.object.types(), self.names.name(point.function));
        let Some(head) = view::Function::of(types.definition(point.function)) else { return };
        let rule = self.also_in_vulkan(ENTRY_POINT, "StandaloneSpirv-None-04633");
        let signature = view::TypeFunction::of(types.definition(head.function_type()));
        require!(
            self,
            types.of_result(*head).is(Op::TypeVoid),
            rule.code(codes::ENTRY_POINT),
            point.offset,
            "the entry point {name} must return nothing, but it returns {}",
            self.names.type_of(point.function)
        );
        require!(
            self,
            signature.is_none_or(|it| it.parameter_types().is_empty())
                || Stages::of_model(point.model) == Stages::KERNEL,
            rule.code(codes::ENTRY_POINT),
            point.offset,
            "the entry point {name} is a shader, so it must have no parameters"
        );
        require!(
            self,
            self.object.linkage(point.function).is_none(),
            ENTRY_POINT,
            point.offset,
            "the entry point {name} must not have linkage attributes"
        );
    }

    fn calls(&mut self) {
        let entries: FxHashSet<_> = self.object.entry_points().map(|it| it.function).collect();
        let calls = self.object.functions().iter().flat_map(|it| self.object.calls(it));
        let of_entries: Vec<_> = calls.filter(|call| entries.contains(&call.callee)).collect();
        for call in of_entries {
            let message =
                format!("{} is an entry point, so it cannot be called", self.name(call.callee));
            self.report_broken(ENTRY_POINT, call.offset.into(), message);
        }
        let shaders =
            self.object.entry_points().filter(|it| Stages::of_model(it.model) != Stages::KERNEL);
        let recursive = recursive_calls(self.object, shaders.map(|it| it.function));
        for call in recursive.into_iter().filter(|it| !entries.contains(&it.callee)) {
            let message = format!(
                "this call of {} is recursive, which a shader cannot be",
                self.name(call.callee)
            );
            let rule = Rule::vuid("StandaloneSpirv-None-04634").code(codes::ENTRY_POINT);
            self.push_for_every_api(self.diagnostic(rule, call.offset, &message));
        }
    }

    pub(super) fn linkage(&mut self) {
        let object = self.object;
        let is_import = |id| object.linkage(id).is_some_and(|it| it.kind == LinkageType::Import);
        for function in object.functions().iter().filter(|it| it.has_body == is_import(it.id)) {
            let fault = match function.has_body {
                true => "is imported, so it cannot have a body",
                false => "has no body, so it must be imported",
            };
            let message = format!("{} {fault}", self.name(function.id));
            self.report_broken(LINKAGE, function.offset.into(), message);
        }
        for variable in DeclaredVariable::globals(object)
            .filter(|it| it.initializer.is_some() && is_import(it.id))
        {
            let message =
                format!("{} is imported, so it cannot have an initializer", self.name(variable.id));
            self.report_broken(LINKAGE, variable.offset.into(), message);
        }
    }
}
