//! How the ops of 2021 differ from today's, as data.

use crate::attributes::enums;
use crate::ops::prelude::optional;
use crate::ops::{Arity, AttributeKind, AttributeSlot, Form, Slot, spirv};
use crate::{Body, NewOp, OpDef, Type};

/// What follows `spv.`, and what follows `spirv.` today.
const RENAMED: &[(&str, &str)] = &[
    ("_address_of", "mlir.addressof"),
    ("_merge", "mlir.merge"),
    ("_reference_of", "mlir.referenceof"),
    ("AssumeTrueKHR", "KHR.AssumeTrue"),
    ("AtomicFAddEXT", "EXT.AtomicFAdd"),
    ("constant", "Constant"),
    ("globalVariable", "GlobalVariable"),
    ("loop", "mlir.loop"),
    ("selection", "mlir.selection"),
    ("specConstant", "SpecConstant"),
    ("specConstantComposite", "SpecConstantComposite"),
    ("SubgroupBallotKHR", "KHR.SubgroupBallot"),
    ("SubgroupBlockReadINTEL", "INTEL.SubgroupBlockRead"),
    ("SubgroupBlockWriteINTEL", "INTEL.SubgroupBlockWrite"),
    ("undef", "Undef"),
];
const RENAMED_SETS: [(&str, &str); 2] = [("GLSL.", "GL."), ("OCL.", "CL.")];

/// The dialects that the ops of `std`, which needed no prefix, have moved to.
const HEIRS_OF_STD: [&str; 5] = ["func", "arith", "math", "memref", "cf"];
/// Those that have another name there.
const RENAMED_STD: &[(&str, &str)] = &[
    ("and", "arith.andi"),
    ("ceildivi_signed", "arith.ceildivsi"),
    ("ceilf", "math.ceil"),
    ("divi_signed", "arith.divsi"),
    ("divi_unsigned", "arith.divui"),
    ("floordivi_signed", "arith.floordivsi"),
    ("floorf", "math.floor"),
    ("fmaf", "math.fma"),
    ("fpext", "arith.extf"),
    ("fptrunc", "arith.truncf"),
    ("or", "arith.ori"),
    ("remi_signed", "arith.remsi"),
    ("remi_unsigned", "arith.remui"),
    ("sexti", "arith.extsi"),
    ("shift_left", "arith.shli"),
    ("shift_right_signed", "arith.shrsi"),
    ("shift_right_unsigned", "arith.shrui"),
    ("xor", "arith.xori"),
    ("zexti", "arith.extui"),
];

/// Today's row for the op of an old name. `is_in_old_op` lets a bare name be one of `std`.
pub(super) fn row(name: &str, is_in_old_op: bool) -> Option<&'static OpDef> {
    let named = |parts: &[&str]| crate::ops::named(&parts.concat());
    let Some(name) = name.strip_prefix("spv.") else {
        let name = name.strip_prefix("std.").or((is_in_old_op || name == "func").then_some(name))?;
        return match new_name(RENAMED_STD, name) {
            Some(new) => crate::ops::named(new),
            None => HEIRS_OF_STD.iter().find_map(|dialect| named(&[dialect, ".", name])),
        };
    };
    let renamed = new_name(RENAMED, name).map(|new| [new, ""]);
    let in_set =
        || RENAMED_SETS.iter().find_map(|&(old, new)| Some([new, name.strip_prefix(old)?]));
    let [head, tail] = renamed.or_else(in_set).unwrap_or([name, ""]);
    named(&["spirv.", head, tail])
}

fn new_name(renamed: &[(&str, &'static str)], name: &str) -> Option<&'static str> {
    renamed.iter().find(|(old, _)| *old == name).map(|&(_, new)| new)
}

/// The syntax of an op that is written otherwise today.
pub(super) struct OldSyntax {
    /// An operand that it gives no type has the type of its definition.
    pub format: String,
    /// Supplies what the format leaves out.
    pub complete: fn(&mut Body, &mut NewOp) -> Result<(), String>,
}

pub(super) fn syntax(def: &'static OpDef) -> Option<OldSyntax> {
    let plain = |format: &str| Some(OldSyntax { format: format.into(), complete: |_, _| Ok(()) });
    let completed = |format: &str, complete| Some(OldSyntax { format: format.into(), complete });
    let has_slot = |name| def.form.operands.iter().any(|slot| slot.name == name);
    match def.name.strip_prefix("spirv.")? {
        "AccessChain" => {
            completed("%base [ %indices ] attrs : type(base) { , type(indices) }", chain_result)
        }
        "CompositeConstruct" => completed("%constituents attrs : type(result)", constituent_types),
        "ImageDrefGather" => plain(&typed_operands(def, 3, " attrs -> type(result)")),
        "INTEL.SubgroupBlockRead" => {
            completed("\"storage_class\" %pointer : type(value)", drop_storage_class)
        }
        "MatrixTimesScalar" => {
            plain("%matrix , %scalar attrs : type(matrix) , type(scalar) -> type(result)")
        }
        "VectorShuffle" => {
            plain(&format!("attrs #components {}", typed_operands(def, 2, " -> type(result)")))
        }
        _ if has_slot("cluster_size") && has_slot("value") => completed(
            "#execution_scope #group_operation %value { cluster_size ( %cluster_size ) } attrs : type(value)",
            |body, op| {
                op.result_types[0] = body[op.operands[0]].ty;
                Ok(())
            },
        ),
        _ => None,
    }
}

/// `%a : type(a) , %b : type(b)` for the first `count` operands, and then `rest`.
fn typed_operands(def: &OpDef, count: usize, rest: &str) -> String {
    let typed: Vec<_> = def.form.operands[..count]
        .iter()
        .map(|slot| format!("%{0} : type({0})", slot.name))
        .collect();
    typed.join(" , ") + rest
}

/// `form` with the old `format`, and with any type allowed to stay unknown.
pub(super) fn old_form(form: Form, format: String) -> Form {
    const STORAGE_CLASS: AttributeSlot =
        optional("storage_class", AttributeKind::Enum(&enums::STORAGE_CLASS));
    let may_be_unknown = |&slot: &Slot| {
        if slot.arity == Arity::One && slot.source.is_some() {
            return slot;
        }
        let ty = slot.constraint.fixed.unwrap_or(Type::UNKNOWN);
        Slot { constraint: slot.constraint.fixed(ty), ..slot }
    };
    let lenient = |slots: &[Slot]| Vec::from_iter(slots.iter().map(may_be_unknown)).leak();
    let attributes = [form.attributes, &[STORAGE_CLASS]].concat().leak();
    form.operands(lenient(form.operands))
        .results(lenient(form.results))
        .attributes(attributes)
        .format(format.leak())
}

fn chain_result(body: &mut Body, op: &mut NewOp) -> Result<(), String> {
    let (base, indices) = (body[op.operands[0]].ty, &op.operands[1..]);
    if indices.iter().all(|&index| !body[index].ty.is_unknown()) {
        op.result_types[0] = spirv::chain_type(body, base, indices)?;
    }
    Ok(())
}

/// Each constituent was one member.
fn constituent_types(body: &mut Body, op: &mut NewOp) -> Result<(), String> {
    for (index, &value) in (0..).zip(&op.operands) {
        if body[value].ty.is_unknown() {
            body[value].ty = op.result_types[0].member(index).unwrap_or(Type::UNKNOWN);
        }
    }
    Ok(())
}

fn drop_storage_class(body: &mut Body, op: &mut NewOp) -> Result<(), String> {
    let written = op.attributes.remove("storage_class").and_then(|it| it.as_enum());
    match body[op.operands[0]].ty.as_pointer() {
        Some((_, actual)) if written != Some(actual as u32) => {
            Err(format!("the pointer has the storage class `{actual:?}`"))
        }
        _ => Ok(()),
    }
}
