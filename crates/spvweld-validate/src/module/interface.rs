//! The interface lists of entry points.

use rustc_hash::FxHashSet;
use spvweld_binary::facts::{CallRoutes, UsedVariables, interface_lists};
use spvweld_binary::{EntryPoint, Id};
use spvweld_diagnostics::codes::target as codes;
use spvweld_spec::Version;
use spvweld_spec::spirv::{Decoration, StorageClass};

use super::{CallGraph, CheckedEntryPoint, DeclaredVariable, Rules};
use crate::rule::{Rule, require};
use crate::{Problem, Remedy, Stages};

const INTERFACE: Rule = Rule::INSTRUCTION.code(codes::INTERFACE);
const MESH: Rule = Rule::document("SPV_EXT_mesh_shader").code(codes::INTERFACE);

/// How many of the calls that lead to a variable a diagnostic shows.
const SHOWN_CALLS: usize = 8;
/// For how many of a module's missing variables the use is shown, which takes a search.
const SHOWN_USES: usize = 128;

/// For each entry point's function, the variables that its interface lacks and that `version`
/// requires it to list, although SPIR-V 1.3 does not.
pub fn interface_growth(graph: &CallGraph<'_>, version: Version) -> Vec<(Id, Vec<Id>)> {
    if version < Version::V1_4 {
        return Vec::new();
    }
    let mut uses = UsedVariables::new(graph.object());
    let growth = |entry: EntryPoint<'_>| {
        let used = uses.of(entry.function);
        let added = missing(&entry, &used, version).filter(|it| !it.is_input_or_output());
        let added: Vec<_> = added.map(|variable| variable.id).collect();
        (!added.is_empty()).then_some((entry.function, added))
    };
    let mut growth: Vec<_> = graph.object().entry_points().filter_map(growth).collect();
    growth.sort();
    growth
}

fn missing<'a>(
    entry: &EntryPoint<'_>,
    used: &[DeclaredVariable<'a>],
    version: Version,
) -> impl Iterator<Item = DeclaredVariable<'a>> {
    let listed: FxHashSet<Id> = entry.interface.iter().copied().collect();
    let must_list = move |it: &DeclaredVariable<'a>| interface_lists(version, it.class);
    used.iter().copied().filter(move |it| must_list(it) && !listed.contains(&it.id))
}

impl<'a> Rules<'a> {
    pub(super) fn interface(&mut self, entry: &EntryPoint<'a>, used: &[DeclaredVariable<'a>]) {
        let (mut listed, mut strays) = (FxHashSet::default(), 0);
        for &id in entry.interface {
            let is_global = DeclaredVariable::of(self.object, id)
                .is_some_and(|it| !it.is(StorageClass::Function));
            strays += usize::from(!is_global);
            let fault = match (is_global, listed.insert(id)) {
                (false, _) => "is not a global variable",
                (true, false) if self.triple.version >= Version::V1_4 => "is listed twice",
                (true, false)
                    if self.target.is_vulkan() && self.decorated.has(id, Decoration::BuiltIn) =>
                {
                    "is a builtin that is listed twice"
                }
                _ => continue,
            };
            self.report(
                codes::INTERFACE,
                entry.offset,
                format!("{} in this interface {fault}", self.name(id)),
            );
        }
        // An id that is no variable most likely stands in the place of one that is missing.
        if strays > 0 && missing(entry, used, self.triple.version).count() <= strays {
            return;
        }
        let mut routes = None;
        for variable in missing(entry, used, self.triple.version) {
            self.unlisted += 1;
            let routes = (self.unlisted <= SHOWN_USES).then(|| {
                &*routes.get_or_insert_with(|| CallRoutes::new(self.object, entry.function))
            });
            let (name, function) = (self.name(variable.id), self.name(entry.function));
            let user = routes.and_then(|it| it.user(variable.id));
            let through = user.filter(|&user| user != entry.function);
            let through = through.map(|user| format!(" through its call of {}", self.name(user)));
            let through = through.unwrap_or_default();
            let message =
                format!("{function} uses {name}{through}, but its interface does not list it");
            let mut diagnostic = self.diagnostic(INTERFACE, entry.offset, &message);
            if let Some((routes, user)) = routes.zip(user) {
                let calls: Vec<_> = routes.calls_to(user).take(SHOWN_CALLS).collect();
                for call in calls.into_iter().rev() {
                    let note = format!("{} is called here", self.name(call.callee));
                    diagnostic = diagnostic.with_related(call.offset, note);
                }
                diagnostic = diagnostic
                    .with_related(self.use_offset(user, variable), format!("{name} is used here"));
            }
            let rule = if variable.is_input_or_output() {
                ""
            } else {
                ": from SPIR-V 1.4, it lists every global variable"
            };
            diagnostic.help = Some(format!("add {name} to the interface{rule}"));
            self.problems
                .push(Problem { diagnostic, remedies: vec![Remedy::AddToInterface(variable.id)] });
        }
    }

    /// The rules on inputs and outputs that have a value for each vertex or primitive.
    pub(super) fn inputs_and_outputs(&mut self, entry: &CheckedEntryPoint<'a>) {
        for (_, variable) in entry.inputs_and_outputs() {
            let (name, is_input) = (self.names.name(variable.id), variable.is(StorageClass::Input));
            let is_array = variable.pointee.is_none_or(|it| it.is_array());
            let (is_mesh, is_fragment) =
                (entry.stage == Stages::MESH_EXT, entry.stage == Stages::FRAGMENT);
            require!(
                self,
                !is_mesh || is_input || is_array,
                MESH,
                entry.blame(variable),
                "an output of a `MeshEXT` entry point is an array, but {name} holds {}",
                self.names.type_name(variable.pointee.map_or(0, |it| it.id))
            );
            require!(
                self,
                !(if is_input { is_mesh } else { is_fragment })
                    || !self.decorated.has(variable.id, Decoration::PerPrimitiveEXT),
                MESH,
                entry.blame(variable),
                "{name} is `PerPrimitiveEXT`, so it must be a `Fragment` input or a `MeshEXT` output"
            );
            if is_input && self.decorated.has(variable.id, Decoration::PerVertexKHR) {
                require!(
                    self,
                    is_fragment,
                    Rule::vuid("StandaloneSpirv-PerVertexKHR-06777").code(codes::INTERFACE),
                    entry.blame(variable),
                    "in Vulkan, {name} is `PerVertexKHR`, so it must be a `Fragment` input"
                );
                require!(
                    self,
                    is_array,
                    Rule::vuid("StandaloneSpirv-Input-06778").code(codes::INTERFACE),
                    variable.offset,
                    "in Vulkan, {name} is `PerVertexKHR`, so it must be an array"
                );
            }
        }
    }

    /// The first instruction of `function` that mentions the variable.
    fn use_offset(&self, function: Id, variable: DeclaredVariable<'a>) -> u32 {
        let mut body =
            self.object.function(function).into_iter().flat_map(|it| self.object.body(it));
        body.find(|it| self.object.used_ids(*it).any(|id| id == variable.id))
            .map_or(variable.offset, |it| it.offset)
    }
}
