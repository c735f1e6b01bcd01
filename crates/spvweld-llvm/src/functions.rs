//! Functions and calls, and how their arguments are passed.

use std::sync::Arc;

use spvweld_encode::argument_decorations;
use spvweld_ir::ops::llvm;
use spvweld_ir::{Attribute, Attributes, NewOp, OpId, Type, ValueId};
use spvweld_spec::grammar::Kind;
use spvweld_spec::spirv::{Decoration, FunctionControl};

use crate::decorations::{decoration, parameters};
use crate::emit::keyword;
use crate::names::LlvmSymbol;
use crate::{Lowered, Lowering, SourceOp};

pub(crate) fn function(l: &mut Lowering<'_>, source: &SourceOp) -> Lowered<Option<ValueId>> {
    let Some(LlvmSymbol { name, linkage }) = l.linked(source.id)? else { return Ok(None) };
    let op = l.op(source);
    let signature = op.symbol_type().and_then(Type::as_function).ok_or("it has no signature")?;
    let control = FunctionControl::from_bits_retain(op.enumerant("function_control").unwrap_or(0));
    let (from, to) = (op.regions()[0], l.builder.body.add_region());
    let mut convert =
        |types: &[Type]| types.iter().map(|&ty| l.types.convert(ty)).collect::<Lowered<Vec<_>>>();
    let ty = Type::function(convert(&signature.inputs)?, convert(&signature.results)?);
    let mut function = (l.new_op(&llvm::FUNC, &[]).region(to))
        .attribute("sym_name", Attribute::String(name.clone()))
        .attribute("function_type", Attribute::Type(ty));
    set_passing(l, source.id, &mut function)?;
    if let Some(linkage) = linkage.filter(|&it| it != "external") {
        function.set("linkage", keyword(linkage));
    }
    if l.module.names.stands_in_for_library(&name) {
        // Or else LLVM would compute a call of it as one of the C library's function.
        function.set("passthrough", Attribute::array([keyword("nobuiltin")]));
    }
    // LLVM takes at most one of each pair.
    if control.contains(FunctionControl::DONT_INLINE) {
        function.set("no_inline", Attribute::Unit);
    } else if control.contains(FunctionControl::INLINE) {
        function.set("always_inline", Attribute::Unit);
    }
    if control.intersects(FunctionControl::PURE | FunctionControl::CONST) {
        let effect = if control.contains(FunctionControl::CONST) { "none" } else { "read" };
        let kinds = ["other", "argMem", "inaccessibleMem", "errnoMem", "targetMem0", "targetMem1"];
        let effects = kinds.map(|kind| format!("{kind} = {effect}")).join(", ");
        let effects = Attribute::opaque(format!("#llvm.memory_effects<{effects}>"), None);
        function.set("memory_effects", effects);
    }
    l.builder.add(function);
    l.function_body(from, to);
    Ok(None)
}

pub(crate) fn call(l: &mut Lowering<'_>, source: &SourceOp) -> Lowered<Option<ValueId>> {
    // Outside a `spirv.module` the callee may be of another dialect, or not in sight.
    let Ok(callee) = l.symbol(&l.attribute(source, "callee")?) else {
        return Ok(l.reuse(source, &llvm::CALL));
    };
    let (name, callee) = (l.module.names.of(callee), callee.id);
    let mut call = l.new_op(&llvm::CALL, &source.operands);
    call.set("callee", Attribute::Symbol(name));
    // What cannot be passed is reported once, at the callee.
    _ = set_passing(l, callee, &mut call);
    Ok(l.finish(call, source.ty))
}

/// Gives `op`, which is `function` or a call of it, what the `FuncParamAttr` decorations ask for.
fn set_passing(l: &mut Lowering<'_>, function: OpId, op: &mut NewOp) -> Lowered {
    let function = l.builder.body.op(function);
    let signature =
        function.symbol_type().and_then(Type::as_function).ok_or("it has no signature")?;
    let mut passing = |ty: Type, decorations: Vec<(u32, Option<&Attribute>)>| {
        let of_kind = |kind: Decoration| {
            decorations.iter().filter(move |it| it.0 == kind as u32).filter_map(|it| it.1)
        };
        let mut attributes = Attributes::default();
        for kind in of_kind(Decoration::FuncParamAttr).flat_map(parameter_kinds) {
            match kind {
                "Zext" => _ = attributes.set("llvm.zeroext", Attribute::Unit),
                "Sext" => _ = attributes.set("llvm.signext", Attribute::Unit),
                "ByVal" | "Sret" => {
                    let pointee = ty.pointee().ok_or(format!("`{kind}` is only for a pointer"))?;
                    let name = if kind == "ByVal" { "llvm.byval" } else { "llvm.sret" };
                    attributes.set(name, Attribute::Type(l.types.convert(pointee)?));
                    if let Some(bytes) =
                        of_kind(Decoration::Alignment).find_map(Attribute::as_integer)
                    {
                        attributes
                            .set("llvm.align", l.types.alignment_of_variable(pointee, bytes)?);
                    }
                }
                // These are promises.
                "NoAlias" | "NoCapture" | "NoWrite" | "NoReadWrite" | "RuntimeAlignedALTERA" => {}
                _ => return Err(format!("LLVM would not keep the `FuncParamAttr` `{kind}`")),
            }
        }
        Ok(attributes)
    };
    let mut inputs = Vec::new();
    for (&ty, written) in signature.inputs.iter().zip(parameters(function)) {
        inputs.push(passing(ty, written.into_iter().flat_map(argument_decorations).collect())?);
    }
    // On the function itself, the decoration is about its result.
    let of_result = decoration(function, Decoration::FuncParamAttr).zip(signature.results.first());
    let result = of_result
        .map(|(value, &ty)| passing(ty, vec![(Decoration::FuncParamAttr as u32, Some(value))]));
    for (name, list) in [("arg_attrs", inputs), ("res_attrs", Vec::from_iter(result.transpose()?))]
    {
        if list.iter().any(|it| !it.is_empty()) {
            op.set(
                name,
                Attribute::array(list.into_iter().map(Arc::new).map(Attribute::Dictionary)),
            );
        }
    }
    Ok(())
}

/// The grammar's names of the operands of one or several `FuncParamAttr` decorations.
fn parameter_kinds(value: &Attribute) -> Vec<&str> {
    let kind = Kind::FunctionParameterAttribute;
    let enumerant = match value {
        Attribute::Array(several) => return several.iter().flat_map(parameter_kinds).collect(),
        Attribute::String(name) => kind.enumerant_named(name),
        _ => value.as_integer().and_then(|number| kind.enumerant(number as u32)),
    };
    vec![enumerant.map_or("unknown", |it| it.name)]
}
