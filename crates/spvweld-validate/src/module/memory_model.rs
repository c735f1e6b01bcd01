//! The addressing and memory models, and the capabilities that go only with some of them.

use spvweld_binary::Section;
use spvweld_binary::view::{self, View};
use spvweld_diagnostics::codes::target as codes;
use spvweld_spec::Version;
use spvweld_spec::spirv::{Capability, MemoryModel};

use super::Rules;
use crate::ModuleOrigin;
use crate::condition::When;
use crate::rule::{Rule, require};

const fn rule_of(document: &'static str) -> Rule {
    Rule::document(document).code(codes::MEMORY_MODEL)
}

impl Rules<'_> {
    pub(super) fn memory_model(&mut self) {
        let model: view::MemoryModel = self.object.memory_model().view();
        let is_vulkan_model = model.memory_model() == MemoryModel::Vulkan;
        let is_physical = !When::LOGICAL.holds_in(self.setting.facts);
        require!(
            self,
            is_physical && model.memory_model() == MemoryModel::OpenCL,
            rule_of("OpenCL SPIR-V Environment").when(When::OPENCL),
            *model,
            "OpenCL takes only `Physical32` or `Physical64` addressing, with the memory model `OpenCL`"
        );
        let matrices = rule_of("SPV_KHR_cooperative_matrix").when(When::SHADER);
        let is_declared = |capability| self.object.capabilities().any(|it| it == capability as u32);
        let _ = require!(
            self,
            is_vulkan_model || !self.has(Capability::VulkanMemoryModel),
            rule_of("SPV_KHR_vulkan_memory_model"),
            *model,
            "the capability `VulkanMemoryModel`, and all that needs it, is only for the memory model `Vulkan`"
        ) && require!(
            self,
            is_vulkan_model || !self.has(Capability::CooperativeMatrixKHR),
            // spirv-val overlooks a capability that is only implied.
            if is_declared(Capability::CooperativeMatrixKHR) {
                matrices
            } else {
                matrices.unenforced()
            },
            *model,
            "a shader with cooperative matrices must have the memory model `Vulkan`"
        );
        self.handle_addressing();
        self.read_write_images();
    }

    /// `ImageReadWrite` implies `ImageBasic`, but spirv-val does not count that. It has no OpenCL 3.0.
    fn read_write_images(&mut self) {
        let mut all = self.object.section(Section::Capabilities).filter_map(view::Capability::of);
        let first = all.find(|it| {
            matches!(it.capability(), Capability::ImageBasic | Capability::ImageReadWrite)
        });
        let Some(first) = first else { return };
        let rule = Rule::document("OpenCL SPIR-V Environment")
            .code(codes::MISSING_CAPABILITY)
            .when(When::OPENCL);
        require!(
            self,
            first.capability() == Capability::ImageBasic || self.input != ModuleOrigin::Binary,
            rule.only_if(|it| it.target.version() < Version::V1_6
                && it.target.has_capability(Capability::ImageReadWrite)),
            *first,
            "in OpenCL 2, the capability `ImageReadWrite` must be declared after `ImageBasic`"
        );
    }

    fn handle_addressing(&mut self) {
        let rule = rule_of("SPV_NV_bindless_texture");
        let models = self.object.section(Section::MemoryModel);
        let modes = models.filter_map(view::SamplerImageAddressingModeNV::of);
        require!(
            self,
            !self.has(Capability::BindlessTextureNV) || modes.clone().next().is_some(),
            rule,
            self.object.memory_model(),
            "the capability `BindlessTextureNV`, which lets images be chosen at run time or be in a struct, needs `OpSamplerImageAddressingModeNV`"
        );
        for (index, mode) in modes.enumerate() {
            require!(self, index == 0, rule, *mode, "`Op{}` is given twice", mode.name());
            require!(
                self,
                matches!(mode.bit_width(), 32 | 64),
                rule,
                *mode,
                "the handle of an image has 32 or 64 bits, and not {}",
                mode.bit_width()
            );
        }
    }
}
