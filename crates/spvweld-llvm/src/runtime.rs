//! Ops that become calls of functions from outside: the C library's, or the SPIR-V built-ins that
//! an OpenCL runtime has.

use smol_str::format_smolstr;
use spvweld_ir::ops::llvm::*;
use spvweld_ir::{Attribute, Attributes, Name, NewOp, OpRef, Type, ValueId};

use crate::emit::{keyword, width};
use crate::names::is_declaration;
use crate::{Lowered, Lowering, SourceOp};

/// Calls `name`, which the module gets a declaration of. Both have `attributes`.
fn call(
    l: &mut Lowering<'_>,
    name: Name,
    arguments: &[ValueId],
    ty: Type,
    attributes: Attributes,
) -> Option<ValueId> {
    if l.module.names.owners.get(&name).is_none() {
        let inputs: Vec<_> = arguments.iter().map(|&argument| l.type_of(argument)).collect();
        let signature = Type::function(inputs, Some(ty).filter(|&ty| ty != Type::NONE));
        let declaration = NewOp { attributes: attributes.clone(), ..l.builder.op(&FUNC) }
            .attribute("function_type", Attribute::Type(signature))
            .region(l.builder.body.add_region());
        l.declare(name.clone(), declaration);
    }
    let call = NewOp { attributes, ..l.new_op(&CALL, arguments) };
    l.finish(call.attribute("callee", Attribute::Symbol(name)), ty)
}

/// The C function of `double` that has the name of the op, for each lane.
pub(crate) fn libm(l: &mut Lowering<'_>, source: &SourceOp) -> Lowered<Option<ValueId>> {
    let (name, value, ty) =
        (source.def.name.trim_start_matches("spirv.CL."), source.operands[0], source.ty);
    let signature = Type::function([Type::F64], Some(Type::F64));
    let is_the_same =
        |op: OpRef<'_>| op.is(&FUNC) || is_declaration(op) && op.symbol_type() == Some(signature);
    if l.module.names.owners.get(name).is_some_and(|op| !is_the_same(l.builder.body.op(op))) {
        return Err(format!(
            "it needs the C library's `{name}`, which the module's own would hide"
        ));
    }
    let doubles = ty.with_scalar(Type::F64);
    let value = if ty == doubles { value } else { l.value(&FPEXT, &[value], doubles) };
    let result = l.by_lanes(doubles, |l, index| {
        let lane = l.lane(value, index);
        call(l, Name::new_static(name), &[lane], Type::F64, Attributes::default()).unwrap_or(lane)
    });
    Ok(Some(if ty == doubles { result } else { l.value(&FPTRUNC, &[result], ty) }))
}

/// Calls the built-in for `source`, whose first parameters are the `enumerants`. The rest of them
/// are `operands`, which are `mangled` as in C++.
fn call_builtin(
    l: &mut Lowering<'_>,
    source: &SourceOp,
    enumerants: &[&str],
    operands: &[ValueId],
    mangled: &str,
) -> Option<ValueId> {
    let short = source.def.name.trim_start_matches("spirv.");
    let (vendor, instruction) = short.split_once('.').unwrap_or(("", short));
    let plain = format!("__spirv_{instruction}{vendor}");
    let name = format_smolstr!("_Z{}{plain}{}{mangled}", plain.len(), "i".repeat(enumerants.len()));
    let mut arguments: Vec<_> =
        enumerants.iter().map(|name| l.i32(l.op(source).enumerant(name).unwrap_or(0))).collect();
    arguments.extend(operands);
    let flags = ["convergent", "no_unwind", "will_return"].map(|flag| (flag, Attribute::Unit));
    let attributes = flags.into_iter().chain([("CConv", keyword("spir_funccc"))]).collect();
    call(l, name, &arguments, source.ty, attributes)
}

pub(crate) fn barrier(l: &mut Lowering<'_>, source: &SourceOp) -> Lowered<Option<ValueId>> {
    Ok(call_builtin(l, source, &["execution_scope", "memory_scope", "memory_semantics"], &[], ""))
}

pub(crate) fn group_reduction(l: &mut Lowering<'_>, source: &SourceOp) -> Lowered<Option<ValueId>> {
    let mut mangled = String::from(match source.ty {
        ty if ty == Type::F16 => "Dh",
        ty if ty == Type::F32 => "f",
        ty if ty == Type::F64 => "d",
        ty if ty.as_integer().is_none() => return Err(format!("there is no built-in for `{ty}`")),
        ty => match width(ty) {
            1 => "b",
            8 => "c",
            16 => "t",
            32 => "j",
            _ => "m",
        },
    });
    let mut operands = source.operands.clone();
    if let Some(cluster_size) = operands.get_mut(1) {
        *cluster_size = l.resize(*cluster_size, 32, &ZEXT);
        mangled.push('j');
    }
    Ok(call_builtin(l, source, &["execution_scope", "group_operation"], &operands, &mangled))
}
