//! What an op needs of the `spirv.module` that it is in. A function is verified without its
//! module, so these are noted there and checked later, as the uses of symbols are.

use spvweld_spec::Version;
use spvweld_spec::spirv::{AddressingModel, StorageClass};

use crate::ops::spirv;
use crate::{Attribute, OpRef, Type};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Need {
    /// A pointer of this type is converted to or from an integer.
    Address(Type),
    /// The invocation that a value is broadcast from is no constant.
    DynamicBroadcast,
}

impl Need {
    /// Why the module around `op` does not meet the need, if it does not.
    pub fn unmet(self, op: OpRef<'_>) -> Option<String> {
        let module = op.ancestors().find(|it| it.is(&spirv::MODULE));
        match self {
            Need::Address(pointer) => {
                let model = AddressingModel::from_u32(module?.enumerant("addressing_model")?)?;
                let message =
                    || format!("`{pointer}` has no address under the addressing model `{model:?}`");
                (!has_address(model, pointer)).then(message)
            }
            Need::DynamicBroadcast => {
                (module.and_then(target_version) < Some(Version::V1_5)).then(|| {
                    "the invocation to broadcast from must be a constant, unless the module has a \
                 `spirv.target_env` of v1.5 or later"
                        .into()
                })
            }
        }
    }
}

fn has_address(model: AddressingModel, pointer: Type) -> bool {
    match model {
        AddressingModel::Logical => false,
        AddressingModel::PhysicalStorageBuffer64 => {
            matches!(pointer.as_pointer(), Some((_, StorageClass::PhysicalStorageBuffer)))
        }
        _ => true,
    }
}

/// MLIR asks the target environment here, and not `requires`.
fn target_version(module: OpRef<'_>) -> Option<Version> {
    std::iter::once(module).chain(module.ancestors()).find_map(|op| {
        match op.attribute("spirv.target_env")? {
            Attribute::TargetEnv(env) => Some(env.vce.version),
            _ => None,
        }
    })
}
