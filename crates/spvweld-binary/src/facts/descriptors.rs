//! The descriptors that a host binds to variables, by Vulkan's "Shader Resource Interface".

use spvweld_spec::spirv::{Decoration, Dim, Op, StorageClass};

use super::DeclaredVariable;
use crate::Object;

/// The `VkDescriptorType` of a variable. A buffer may also be bound as a dynamic one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DescriptorType {
    Sampler,
    CombinedImageSampler,
    SampledImage,
    StorageImage,
    UniformTexelBuffer,
    StorageTexelBuffer,
    UniformBuffer,
    StorageBuffer,
    InputAttachment,
    AccelerationStructure,
    Tensor,
}

impl DescriptorType {
    /// The type of the variable's descriptor, or of each descriptor if it is an array of them.
    pub fn of(object: &Object, variable: &DeclaredVariable<'_>) -> Option<DescriptorType> {
        /// The `Sampled` operand of an image that is used without a sampler.
        const STORAGE: u32 = 2;
        let held = variable.pointee.map(|it| it.without_arrays());
        let is_buffer_block =
            || held.is_some_and(|it| object.is_decorated(it.id, Decoration::BufferBlock));
        let held = match variable.class {
            StorageClass::Uniform if !is_buffer_block() => return Some(Self::UniformBuffer),
            StorageClass::Uniform | StorageClass::StorageBuffer => {
                return Some(Self::StorageBuffer);
            }
            StorageClass::UniformConstant => held?,
            _ => return None,
        };
        let image = held.image().map(|it| (it.dim(), it.sampled() == STORAGE));
        Some(match (held.op(), image) {
            (Op::TypeSampler, _) => Self::Sampler,
            (Op::TypeAccelerationStructureKHR, _) => Self::AccelerationStructure,
            (Op::TypeTensorARM, _) => Self::Tensor,
            (_, None) => return None,
            (_, Some((Dim::DimBuffer, true))) => Self::StorageTexelBuffer,
            (_, Some((Dim::DimBuffer, false))) => Self::UniformTexelBuffer,
            (_, Some((Dim::DimSubpassData, _))) => Self::InputAttachment,
            (Op::TypeSampledImage, _) => Self::CombinedImageSampler,
            (_, Some((_, true))) => Self::StorageImage,
            (_, Some((_, false))) => Self::SampledImage,
        })
    }

    /// The name of the enumerant in Vulkan, in lower case and without `VK_DESCRIPTOR_TYPE_`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Sampler => "sampler",
            Self::CombinedImageSampler => "combined_image_sampler",
            Self::SampledImage => "sampled_image",
            Self::StorageImage => "storage_image",
            Self::UniformTexelBuffer => "uniform_texel_buffer",
            Self::StorageTexelBuffer => "storage_texel_buffer",
            Self::UniformBuffer => "uniform_buffer",
            Self::StorageBuffer => "storage_buffer",
            Self::InputAttachment => "input_attachment",
            Self::AccelerationStructure => "acceleration_structure",
            Self::Tensor => "tensor",
        }
    }

    /// Whether a shader may write through it, unless the variable is `NonWritable`.
    pub fn is_storage(self) -> bool {
        matches!(self, Self::StorageImage | Self::StorageTexelBuffer | Self::StorageBuffer)
    }
}
