//! The `spirv.*` attributes that may be put on an op of any dialect, or on a function's argument.

use spvweld_diagnostics::codes::verify::ATTRIBUTE;

use super::{Verdict, ensure, problem};
use crate::attributes::{enums, records};
use crate::ops::func::VISIBILITIES;
use crate::printer::list;
use crate::{Attribute, OpRef, Type};

pub(super) fn verify_dialect_attributes(op: OpRef<'_>) -> Verdict {
    for (name, value) in op.attributes.iter().filter(|(name, _)| name.starts_with("spirv.")) {
        let fits = match &**name {
            "spirv.entry_point_abi" => {
                value.as_record().is_some_and(|it| it.def == &records::ENTRY_POINT_ABI)
            }
            "spirv.target_env" => matches!(value, Attribute::TargetEnv(_)),
            _ => {
                return Err(problem(
                    op,
                    ATTRIBUTE,
                    format!("an op cannot have the attribute `{name}`"),
                ));
            }
        };
        ensure!(fits, op, ATTRIBUTE, "`{name}` must be a `#{name}`, found `{value}`");
    }
    Ok(())
}

pub(super) fn verify_visibility(op: OpRef<'_>) -> Verdict {
    let Some(visibility) = op.attribute("sym_visibility") else { return Ok(()) };
    ensure!(
        visibility.as_string().is_some_and(|it| VISIBILITIES.contains(&&**it)),
        op,
        ATTRIBUTE,
        "the visibility is one of {}, not `{visibility}`",
        list(VISIBILITIES)
    );
    Ok(())
}

/// The attributes of the arguments and results of a function.
pub(super) fn verify_signature_attributes(
    op: OpRef<'_>,
    inputs: &[Type],
    results: &[Type],
) -> Verdict {
    for (list, types) in [("arg_attrs", inputs), ("res_attrs", results)] {
        let Some(dictionaries) = op.attribute(list).and_then(Attribute::as_array) else { continue };
        ensure!(
            dictionaries.len() == types.len(),
            op,
            ATTRIBUTE,
            "`{list}` must have {} entries, found {}",
            types.len(),
            dictionaries.len()
        );
        for (dictionary, &ty) in dictionaries.iter().zip(types) {
            for (name, value) in dictionary.as_dictionary().into_iter().flat_map(|it| it.iter()) {
                ensure!(
                    name.contains('.'),
                    op,
                    ATTRIBUTE,
                    "`{name}` needs a dialect's prefix to be on an argument or result"
                );
                if name.starts_with("spirv.") {
                    let is_allowed = list == "arg_attrs" || op.name() == "spirv.ARM.Graph";
                    ensure!(
                        is_allowed,
                        op,
                        ATTRIBUTE,
                        "a result cannot have the attribute `{name}`"
                    );
                    verify_argument_attribute(op, name, value, ty)?;
                }
            }
        }
    }
    Ok(())
}

fn verify_argument_attribute(op: OpRef<'_>, name: &str, value: &Attribute, ty: Type) -> Verdict {
    match (name, value) {
        ("spirv.interface_var_abi", Attribute::InterfaceVarAbi { storage, .. }) => {
            ensure!(
                storage.is_none() || ty.width().is_some(),
                op,
                ATTRIBUTE,
                "`{name}` can give a storage class only to a scalar, not to `{ty}`"
            );
            Ok(())
        }
        ("spirv.decoration", Attribute::Enum(def, _)) if *def == &enums::DECORATION => Ok(()),
        ("spirv.interface_var_abi" | "spirv.decoration", _) => {
            Err(problem(op, ATTRIBUTE, format!("`{name}` must be a `#{name}`, found `{value}`")))
        }
        _ => Err(problem(op, ATTRIBUTE, format!("an argument cannot have the attribute `{name}`"))),
    }
}
