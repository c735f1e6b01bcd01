//! The circumstances under which a finding holds.

use spvweld_binary::{Instruction, view};
use spvweld_spec::spirv::{AddressingModel, Capability, MemoryModel};
use spvweld_spec::{Api, CapabilitySet, Target, Triple};

/// All that the condition of a rule can ask about.
#[derive(Clone, Copy)]
pub(crate) struct Setting<'a> {
    pub(crate) facts: When,
    /// With the capabilities that are implied.
    pub(crate) triple: Triple,
    pub(crate) target: &'a Target,
}

impl<'a> Setting<'a> {
    pub(crate) fn new(of_memory_model: When, triple: &Triple, target: &'a Target) -> Setting<'a> {
        let triple = crate::deduce::with_implied(triple);
        Setting { facts: of_memory_model.with(&triple.capabilities, target), triple, target }
    }

    pub(crate) fn has(&self, capability: Capability) -> bool {
        self.triple.capabilities.contains(capability)
    }
}

/// A set of facts about a module and its target.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct When(pub(crate) u32);

impl When {
    pub(crate) const ALWAYS: When = When(0);
    pub(crate) const SHADER: When = When(1);
    pub(crate) const KERNEL: When = When(1 << 1);
    /// Pointers outside `PhysicalStorageBuffer` are abstract.
    pub(crate) const LOGICAL: When = When(1 << 2);
    /// The addressing model is `Logical` itself.
    pub(crate) const LOGICAL_MODEL: When = When(1 << 20);
    /// Pointers are abstract, and no flag of the target relaxes their rules.
    pub(crate) const STRICTLY_LOGICAL: When = When::LOGICAL.and(When::POINTERS_UNRELAXED);
    const POINTERS_UNRELAXED: When = When(1 << 21);
    /// The target does not take HLSL that is yet to be legalized.
    pub(crate) const LEGALIZED: When = When(1 << 22);
    /// The target has a client API or `GroupNonUniformArithmetic`, so no other capability stands in.
    pub(crate) const GROUP_ARITHMETIC_APART: When = When(1 << 23);
    /// What holds unless a target says otherwise.
    pub(crate) const BY_DEFAULT: When =
        When::POINTERS_UNRELAXED.and(When::LEGALIZED).and(When::GROUP_ARITHMETIC_APART);
    pub(crate) const VULKAN_MODEL: When = When(1 << 3);
    pub(crate) const VULKAN: When = When(1 << 4);
    pub(crate) const VULKAN_1_0: When = When(1 << 5);
    /// Vulkan, without the feature that lets bit instructions take any width.
    pub(crate) const NARROW_BITWISE: When = When(1 << 7);
    pub(crate) const OPENCL: When = When(1 << 8);
    pub(crate) const GLSL_MODEL: When = When(1 << 9);
    /// No op of the function is left out for an error, so no `OpUndef` stands for a lost value.
    /// It always holds, but findings that have it are dropped from a function with gaps.
    pub(crate) const WITHOUT_GAPS: When = When(1 << 10);

    pub(crate) const PHYSICAL_32: When = When(1 << 24);
    pub(crate) const PHYSICAL_64: When = When(1 << 25);

    pub(crate) const NEVER: When = When(1 << 31);

    /// The facts that an `OpMemoryModel` gives.
    pub(crate) fn of_memory_model(model: Instruction<'_>) -> When {
        let model: view::MemoryModel = model.view();
        let is_physical = matches!(
            model.addressing_model(),
            AddressingModel::Physical32 | AddressingModel::Physical64
        );
        let has_memory_model = |memory| model.memory_model() == memory;
        When::LOGICAL
            .only_if(!is_physical)
            .and(When::PHYSICAL_32.only_if(model.addressing_model() == AddressingModel::Physical32))
            .and(When::PHYSICAL_64.only_if(model.addressing_model() == AddressingModel::Physical64))
            .and(When::VULKAN_MODEL.only_if(has_memory_model(MemoryModel::Vulkan)))
            .and(When::GLSL_MODEL.only_if(has_memory_model(MemoryModel::GLSL450)))
            .and(When::LOGICAL_MODEL.only_if(model.addressing_model() == AddressingModel::Logical))
    }

    /// These facts, with those of the target and of capabilities that include what they imply.
    pub(crate) fn with(self, capabilities: &CapabilitySet, target: &Target) -> When {
        let is_vulkan = target.is_vulkan();
        let is_legalized = !target.features.before_hlsl_legalization;
        let has_arithmetic =
            target.supported.capabilities.contains(Capability::GroupNonUniformArithmetic);
        self.and(When::WITHOUT_GAPS)
            .and(When::SHADER.only_if(capabilities.contains(Capability::Shader)))
            .and(When::KERNEL.only_if(capabilities.contains(Capability::Kernel)))
            .and(When::VULKAN.only_if(is_vulkan))
            .and(When::VULKAN_1_0.only_if(target.api == Api::Vulkan { minor: 0 }))
            .and(
                When::POINTERS_UNRELAXED
                    .only_if(is_legalized && !target.features.relax_logical_pointer),
            )
            .and(When::LEGALIZED.only_if(is_legalized))
            .and(
                When::GROUP_ARITHMETIC_APART
                    .only_if(has_arithmetic || target.api != Api::Universal),
            )
            .and(When::NARROW_BITWISE.only_if(is_vulkan && !target.features.bitwise_of_any_width))
            .and(When::OPENCL.only_if(target.api == Api::OpenCl))
    }

    pub(crate) const fn and(self, other: When) -> When {
        When(self.0 | other.0)
    }

    pub(crate) fn holds_in(self, facts: When) -> bool {
        self.0 & !facts.0 == 0
    }

    fn only_if(self, is_so: bool) -> When {
        if is_so { self } else { When::ALWAYS }
    }
}
