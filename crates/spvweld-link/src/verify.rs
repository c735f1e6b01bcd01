//! Checks the linked module: against the target, and for what only joining can break, such as a
//! library's instruction that the stage of its caller does not have.
//!
//! Each input has been checked alone, and has brought the [provisos](spvweld_validate::Proviso) of
//! its functions. So a body is scanned again only if the link has changed it, or a proviso may now
//! hold. That shortcut only ever says that all is well. Messages come from a check of the whole.

use spvweld_binary::{Id, Object, Section, view};
use spvweld_diagnostics::codes;
use spvweld_spec::{Api, Capability, Extension, Target, Triple, UniversalLimits, spirv};
use spvweld_validate::{Proviso, Validator, at_instructions, check_support, declared_triple};

use crate::graph::{Node, Role, Unit};
use crate::plan::Origins;
use crate::resolve::Cause;
use crate::{Diagnostic, IndexJob, InputPlace, LinkedWords, Plan};

/// How a message starts that is about the output, and may speak of its ids.
pub const IN_LINKED_MODULE: &str = "in the linked module, ";

/// Whether a rule of the validator may find a fault between inputs that are only put side by side.
/// The linker's own refusals cover all such faults but these.
fn spans_inputs(triple: &Triple, target: &Target) -> bool {
    use spirv::Capability::{GraphARM, MeshShadingEXT, MeshShadingNV};
    let has = |capability| triple.capabilities.contains(capability);
    has(GraphARM)
        || has(MeshShadingNV) && has(MeshShadingEXT)
        || target.features.limits != UniversalLimits::SPECIFIED
}

impl Plan {
    /// The triple of the output, if the link only puts the inputs side by side and `target` has
    /// that triple. The output is then valid if each input [suits](IndexJob::suits) both.
    pub fn triple_of_plain_join(&self, target: &Target) -> Option<Triple> {
        let (resolution, units) = (&self.resolution, &self.resolution.graph.units);
        let is_unchanged = |unit: &Unit| {
            !unit.is_edited()
                && unit.object.version() == self.triple.version
                && unit.object.section(Section::MemoryModel).len() == 1
                && self.has_addressing_of(unit)
        };
        let triple = self.known_triple();
        let is_plain = !resolution.replacements.has_linked()
            && !resolution.options.drops_unused()
            && units.iter().all(is_unchanged)
            && !spans_inputs(&triple, target)
            && !has_unregistered(&triple, target)
            && check_support(&triple, &self.judge(target)).is_empty();
        is_plain.then_some(triple)
    }

    /// Whether [`Plan::verify`] would surely find nothing in `output`, which is this plan's.
    pub fn is_surely_valid(&self, output: &Object, target: &Target) -> bool {
        let (triple, target) = (self.known_triple(), self.judge(target));
        let (mut changed, mut provisos) = (Vec::new(), Vec::new());
        for unit in self.resolution.graph.units.iter().filter(|it| !it.is_left_out()) {
            let links_variables = unit.nodes().any(|node| self.is_linked_variable(node));
            for (node, function) in unit.functions().filter(|&(node, _)| self.is_kept[node]) {
                // The definition of a variable may have decorations that its import left out.
                let mut mentions = unit.object.mentions(function).iter();
                if unit.is_edited()
                    || !self.casts_in(node).is_empty()
                    || links_variables && mentions.any(|&id| self.is_linked_variable(unit.node(id)))
                {
                    changed.push(self.ids[node]);
                }
            }
            let is_as_scanned = self.has_addressing_of(unit)
                && is_scanned_for(&unit.input.object, &triple, &target);
            let open = unit.input.provisos.iter();
            let open = open.filter(|it| !(is_as_scanned && it.needs_other_setting()));
            provisos.extend(open.map(|it| it.of_function(self.copy_of(unit.node(it.function)))));
        }
        !has_unregistered(&triple, &target)
            && Validator::new(output, &target).is_surely_valid(&provisos, &changed)
    }

    /// What is wrong with `output`, which is this plan's, at the places in the inputs.
    pub fn verify(&self, output: &Object, target: &Target) -> Vec<Diagnostic> {
        let origins = Origins::new(self, output);
        let (target, names) = (self.judge(target), |id| origins.name_in_assembly(id));
        let mut found = Validator::new(output, &target).with_names(&names).check();
        // Other warnings were already given for the inputs.
        found.retain(|it| it.is_error() || it.code == codes::target::UNREGISTERED);
        let operands = Vec::from_iter(found.iter().map(|it| it.place));
        let in_inputs = |(mut it, operand): (spvweld_diagnostics::Diagnostic<u32>, u32)| {
            it.message.insert_str(0, IN_LINKED_MODULE);
            let place = origins.place_of_operand(it.place, operand);
            Diagnostic { place, ..it.map_places(|offset| origins.place(offset)) }
        };
        at_instructions(output, found).into_iter().zip(operands).map(in_inputs).collect()
    }

    fn judge(&self, target: &Target) -> Target {
        if self.resolution.is_library { with_linkage(target.clone()) } else { target.clone() }
    }

    /// The triple, without the members that the grammar lacks.
    fn known_triple(&self) -> Triple {
        let crate::LinkedTriple { version, capabilities, extensions } = &self.triple;
        Triple {
            version: *version,
            capabilities: capabilities
                .iter()
                .filter_map(|&it| Capability::from_value(it))
                .collect(),
            extensions: extensions.iter().filter_map(|it| Extension::named(it)).collect(),
        }
    }

    fn has_addressing_of(&self, unit: &Unit) -> bool {
        let model = unit.object.memory_model();
        model.word(view::MemoryModel::ADDRESSING_MODEL) == self.addressing_model()
    }

    fn is_linked_variable(&self, node: Node) -> bool {
        self.resolution.graph[node].role == Role::Variable && self.is_linked(node)
    }

    fn is_linked(&self, node: Node) -> bool {
        let replacements = &self.resolution.replacements;
        !replacements.survives(node) && replacements.cause(node) == Cause::Linked
    }

    /// The function of the output that has the code of `function`, or 0 if there is none.
    fn copy_of(&self, function: Node) -> Id {
        if self.is_linked(function) { 0 } else { self.ids[function] }
    }
}

impl IndexJob {
    /// Whether `target` would take the input, apart from its linkage, in a module with `triple`.
    pub fn suits(&self, triple: &Triple, target: &Target) -> bool {
        let (object, target) = (&*self.object, with_linkage(target.clone()));
        let is_as_scanned = is_scanned_for(object, triple, &target);
        if is_as_scanned && self.is_judged_alone {
            return true;
        }
        let open = self.provisos.iter().filter(|it| !(is_as_scanned && it.needs_other_setting()));
        let open: Vec<Proviso> = open.copied().collect();
        Validator::new(object, &target).also_declaring(triple).is_surely_valid(&open, &[])
    }
}

/// Whether the rules are the same for `triple` and `target` as they were for the input alone.
fn is_scanned_for(input: &Object, triple: &Triple, target: &Target) -> bool {
    let linkage = linkage();
    target.api == Api::Universal && declared_triple(input).union(&linkage) == triple.union(&linkage)
}

/// Such an extension gets a warning if code needs it, which only a scan of all the code tells.
fn has_unregistered(triple: &Triple, target: &Target) -> bool {
    triple.extensions.iter().any(|it| target.unregistered.contains(it))
}

impl LinkedWords {
    /// Joins and indexes the words, which shows that each id is defined exactly once.
    pub fn into_object(self) -> Result<Object, Box<Diagnostic>> {
        Object::from_words(self.words().into_owned()).map_err(|mut malformed| {
            malformed.message.insert_str(0, IN_LINKED_MODULE);
            Box::new(malformed.map_places(|_| InputPlace { input: 0, word: 0 }))
        })
    }
}

/// Adds the linkage capabilities and extensions to a target, for a module that will be linked
/// further. The last link drops them before any device sees them.
pub fn with_linkage(mut target: Target) -> Target {
    target.supported = target.supported.union(&linkage());
    target
}

fn linkage() -> Triple {
    let mut triple = Triple::default();
    triple.capabilities.insert(spirv::Capability::WeakLinkageAMD);
    triple.extensions.insert(const { Extension::of("SPV_AMD_weak_linkage") });
    triple.capabilities.insert(spirv::Capability::Linkage);
    triple.extensions.insert(const { Extension::of("SPV_KHR_linkonce_odr") });
    triple
}
