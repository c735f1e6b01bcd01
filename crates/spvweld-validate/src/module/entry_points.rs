//! The signatures, names and linkage of entry points and functions.

use rustc_hash::{FxHashMap, FxHashSet};
use spvweld_binary::EntryPoint;
use spvweld_binary::facts::{LocationFootprints, TypeSizes, UsedVariables, recursive_calls};
use spvweld_binary::view::{self, View};
use spvweld_diagnostics::codes::target as codes;
use spvweld_diagnostics::{Diagnostic, Severity};
use spvweld_spec::spirv::{LinkageType, Op};

use super::{CheckedEntryPoint, DeclaredVariable, Rules};
use crate::Stages;

impl<'a> Rules<'a> {
    pub(super) fn entry_points(&mut self) {
        let modes = self.modes();
        let (mut uses, mut sizes) = (UsedVariables::new(self.object), TypeSizes::new(self.object));
        let mut footprints = LocationFootprints::default();
        let mut names = FxHashMap::default();
        for point in self.object.entry_points() {
            if let Some(first) = names.insert((point.model, point.name.clone()), point.offset) {
                let message =
                    format!("two entry points of one execution model are named `{}`", point.name);
                self.push(
                    Diagnostic::new(codes::ENTRY_POINT, point.offset, message)
                        .with_related(first, "the other"),
                );
            }
            self.signature(&point);
            let mut variables = uses.of(point.function);
            self.interface(&point, &variables);
            let used = variables.len();
            let mut seen: FxHashSet<_> = variables.iter().map(|it| it.id).collect();
            let listed = point.interface.iter().filter(|id| seen.insert(**id));
            variables.extend(listed.filter_map(|&id| DeclaredVariable::of(self.object, id)));
            let entry =
                CheckedEntryPoint { stage: Stages::of_model(point.model), point, variables, used };
            self.tile_images(&entry);
            self.entry_modes(&entry, &modes);
            self.resources(&entry, &mut sizes);
            if self.target.is_vulkan() {
                self.builtins(&entry, &modes);
                self.locations(&entry, &mut footprints);
            }
        }
        self.calls();
        // CheckedEntryPoint points that share a variable find the same fault in it.
        let mut seen = FxHashSet::default();
        self.problems.retain(|problem| seen.insert(problem.diagnostic.clone()));
    }

    fn signature(&mut self, point: &EntryPoint<'a>) {
        let types = self.object.types();
        let signature = view::Function::of(types.definition(point.function))
            .and_then(|head| view::TypeFunction::of(types.definition(head.function_type())));
        let has_parameters = signature.is_some_and(|it| !it.parameter_types().is_empty());
        let rules = [
            (!types.of_value(point.function).is(Op::TypeVoid), "must return nothing"),
            (
                has_parameters && Stages::of_model(point.model) != Stages::KERNEL,
                "is a shader, so it must have no parameters",
            ),
            (self.object.linkage(point.function).is_some(), "must not have linkage attributes"),
        ];
        for (_, rule) in rules.into_iter().filter(|(is_broken, _)| *is_broken) {
            let message = format!("the entry point {} {rule}", self.name(point.function));
            self.report(codes::ENTRY_POINT, point.offset, message);
        }
    }

    fn calls(&mut self) {
        let entries: FxHashSet<_> = self.object.entry_points().map(|it| it.function).collect();
        let calls = self.object.functions().iter().flat_map(|it| self.object.calls(it));
        let of_entries: Vec<_> = calls.filter(|call| entries.contains(&call.callee)).collect();
        for call in of_entries {
            let message =
                format!("{} is an entry point, so it cannot be called", self.name(call.callee));
            self.report(codes::ENTRY_POINT, call.offset, message);
        }
        let shaders =
            self.object.entry_points().filter(|it| Stages::of_model(it.model) != Stages::KERNEL);
        let recursive = recursive_calls(self.object, shaders.map(|it| it.function));
        for call in recursive.into_iter().filter(|it| !entries.contains(&it.callee)) {
            let message = format!(
                "this call of {} is recursive, which a shader cannot be",
                self.name(call.callee)
            );
            let diagnostic = Diagnostic::new(codes::ENTRY_POINT, call.offset, message);
            self.push(Diagnostic { severity: self.vulkan_severity(), ..diagnostic });
        }
    }

    /// The severity of a fault that no API accepts, although SPIR-V's own rules allow it.
    pub(super) fn vulkan_severity(&self) -> Severity {
        if self.target.is_vulkan() { Severity::Error } else { Severity::Warning }
    }

    pub(super) fn linkage(&mut self) {
        let object = self.object;
        let is_import = |id| object.linkage(id).is_some_and(|it| it.kind == LinkageType::Import);
        for function in object.functions().iter().filter(|it| it.has_body == is_import(it.id)) {
            let fault = match function.has_body {
                true => "is imported, so it cannot have a body",
                false => "has no body, so it must be imported",
            };
            self.report(
                codes::DECORATION,
                function.offset,
                format!("{} {fault}", self.name(function.id)),
            );
        }
        for variable in DeclaredVariable::typed_globals(object)
            .filter(|it| it.initializer.is_some() && is_import(it.id))
        {
            let message =
                format!("{} is imported, so it cannot have an initializer", self.name(variable.id));
            self.report(codes::DECORATION, variable.offset, message);
        }
    }
}
