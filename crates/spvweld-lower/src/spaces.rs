//! Which storage class each memory space of a memref is.

use spvweld_ir::Attribute;
use spvweld_ir::attributes::enums::STORAGE_CLASS;
use spvweld_ir::attributes::kernel_enums::{ADDRESS_SPACE, AddressSpace};
use spvweld_spec::spirv::StorageClass::{self, *};

use crate::environment::Client;

/// MLIR's numbering. No space is space 0.
#[rustfmt::skip]
const VULKAN: &[(i64, StorageClass)] = &[
    (0, StorageBuffer), (1, Generic), (3, Workgroup), (4, Uniform), (5, Private), (6, Function),
    (7, PushConstant), (8, UniformConstant), (9, Input), (10, Output), (11, PhysicalStorageBuffer),
    (12, Image),
];
#[rustfmt::skip]
const OPENCL: &[(i64, StorageClass)] = &[
    (0, CrossWorkgroup), (1, Generic), (3, Workgroup), (4, UniformConstant), (5, Private),
    (6, Function), (7, Image),
];

/// The storage class of a space that is written as one.
pub(crate) fn written_class(space: Option<&Attribute>) -> Option<StorageClass> {
    match space? {
        Attribute::Enum(def, class) if *def == &STORAGE_CLASS => StorageClass::from_u32(*class),
        _ => None,
    }
}

/// The storage class that any space stands for.
pub(crate) fn mapped_class(space: Option<&Attribute>, client: Client) -> Option<StorageClass> {
    let number = match space {
        None => 0,
        Some(space @ Attribute::Enum(def, _)) if *def == &ADDRESS_SPACE => {
            match AddressSpace::of(space)? {
                AddressSpace::Global => 0,
                AddressSpace::Workgroup => 3,
                AddressSpace::Private => 6,
            }
        }
        Some(Attribute::Enum(..)) => return written_class(space),
        Some(space) => space.as_integer()?,
    };
    let table = if client == Client::OpenCl { OPENCL } else { VULKAN };
    table.iter().find(|&&(it, _)| it == number).map(|&(_, class)| class)
}
