//! The module and what stands directly in it: functions, global variables and entry points.

use spvweld_spec::spirv::{Decoration, LinkageType, StorageClass};

use super::constants::ANY_SPEC_CONSTANT;
use super::memory::{parse_variable_decorations, print_variable_decorations};
use crate::ops::builtin::ANY_MODULE;
use crate::ops::prelude::*;
use crate::ops::signature::*;

const LINKAGE: AttributeSlot =
    optional("linkage_attributes", AttributeKind::Record(&records::LINKAGE));
const FUNCTION_NAME: AttributeSlot = required("fn", AttributeKind::Symbol);
pub(super) const SYMBOLS: AttributeKind = AttributeKind::ArrayOf(&AttributeKind::Symbol);
const TRIPLE: AttributeKind = AttributeKind::Other {
    description: "a `#spirv.vce`",
    test: |it| matches!(it, Attribute::Vce(_)),
};

ops! {
    MODULE "spirv.module" = ANY_MODULE
        .attributes(slots![
            required("addressing_model", AttributeKind::Enum(&enums::ADDRESSING_MODEL)),
            required("memory_model", AttributeKind::Enum(&enums::MEMORY_MODEL)),
            optional("vce_triple", TRIPLE),
            optional("sym_name", AttributeKind::String),
        ])
        .custom(parse_module, print_module);
    FUNC "spirv.func" = FUNCTION
        .attributes(slots![
            SYMBOL_NAME, FUNCTION_TYPE, ARGUMENT_ATTRIBUTES, RESULT_ATTRIBUTES, LINKAGE,
            required("function_control", AttributeKind::Enum(&enums::FUNCTION_CONTROL)),
        ])
        .with(Traits::IN_MODULE)
        .custom(parse_func, print_func)
        .rule(verify_func);
    GLOBAL_VARIABLE "spirv.GlobalVariable" = Form::new()
        .attributes(slots![
            SYMBOL_NAME,
            required("type", AttributeKind::Type),
            optional("initializer", AttributeKind::Symbol),
            LINKAGE,
            optional("location", I32_VALUE),
            optional("binding", I32_VALUE),
            optional("descriptor_set", I32_VALUE),
            optional("built_in", AttributeKind::String),
        ])
        .with(Traits::SYMBOL.and(Traits::IN_MODULE))
        .custom(parse_global, print_global)
        .rule(verify_global)
        .uses(|op, add| SymbolUse::each(op, "initializer", &ANY_SPEC_CONSTANT, None, add));
    ADDRESS_OF "spirv.mlir.addressof" = Form::new()
        .attributes(slots![required("variable", AttributeKind::Symbol)])
        .results(slots![one("pointer", POINTER)])
        .with(Traits::IN_FUNCTION)
        .format("#variable attrs : type(pointer)")
        .uses(|op, add| SymbolUse::each(op, "variable", &A_GLOBAL, Some(op.result_type()), add));
    ENTRY_POINT "spirv.EntryPoint" = Form::new()
        .attributes(slots![
            required("execution_model", AttributeKind::Enum(&enums::EXECUTION_MODEL)),
            FUNCTION_NAME,
            required("interface", SYMBOLS),
        ])
        .with(Traits::IN_MODULE)
        .custom(parse_entry_point, print_entry_point)
        .uses(entry_point_uses);
    EXECUTION_MODE "spirv.ExecutionMode" = Form::new()
        .attributes(slots![
            FUNCTION_NAME,
            required("execution_mode", AttributeKind::Enum(&enums::EXECUTION_MODE)),
            required("values", I32_VALUES),
        ])
        .with(Traits::IN_MODULE)
        .custom(parse_execution_mode, print_execution_mode);
}

pub(super) static A_FUNCTION: ExpectedSymbol =
    ExpectedSymbol { description: "a `spirv.func`", ops: &[&FUNC] };
pub(super) static A_GLOBAL: ExpectedSymbol = ExpectedSymbol {
    description: "a `spirv.GlobalVariable`",
    ops: &[&GLOBAL_VARIABLE, &crate::extension::ops::GLOBAL],
};

/// The name and type that a function or variable with these attributes links by.
pub fn linkage(attributes: &crate::Attributes) -> Option<(&crate::Name, LinkageType)> {
    let record = attributes.get("linkage_attributes")?.as_record()?;
    Some((
        record.get("linkage_name")?.as_string()?,
        LinkageType::from_u32(record.get("linkage_type")?.as_enum()?)?,
    ))
}

fn parse_module(p: &mut Parser<'_>, op: &mut NewOp) -> Parsed {
    if p.at(SyntaxKind::SymbolName) {
        p.symbol_definition(op)?;
    }
    for (name, def) in
        [("addressing_model", &enums::ADDRESSING_MODEL), ("memory_model", &enums::MEMORY_MODEL)]
    {
        op.set(name, Attribute::Enum(def, p.bare_enum(def)?));
    }
    if p.eat_word("requires") {
        op.set("vce_triple", p.attribute()?);
    }
    parse_module_body(p, op)
}

fn print_module(p: &mut Printer<'_>, op: OpRef<'_>) {
    print_symbol_name(p, op);
    for name in ["addressing_model", "memory_model"] {
        if let Some(Attribute::Enum(def, value)) = op.attribute(name) {
            emit!(p, " {}", def.spell(*value));
        }
    }
    op.attribute("vce_triple").inspect(|triple| emit!(p, " requires {triple}"));
    p.keyword_dictionary(op, &["sym_name", "addressing_model", "memory_model", "vce_triple"]);
    p.region(op.regions()[0], true);
}

fn parse_func(p: &mut Parser<'_>, op: &mut NewOp) -> Parsed {
    let arguments = parse_signature(p, op)?;
    parse_quoted(p, op, "function_control", &enums::FUNCTION_CONTROL)?;
    p.keyword_dictionary(op)?;
    parse_body(p, op, &arguments)
}

fn print_func(p: &mut Printer<'_>, op: OpRef<'_>) {
    print_signature(p, op);
    print_quoted(p, op, "function_control");
    p.keyword_dictionary(op, &[&WRITTEN[..], &["function_control"]].concat());
    print_body(p, op);
}

fn verify_func(op: OpRef<'_>) -> Verdict {
    let Some(signature) = op.symbol_type().and_then(Type::as_function) else { return Ok(()) };
    ensure!(
        signature.results.len() <= 1,
        op,
        TYPE,
        "a `spirv.func` returns at most one value, not {}",
        signature.results.len()
    );
    if op.blocks().next().is_none() && op.parent_op().is_some_and(|parent| parent.is(&MODULE)) {
        let is_import = matches!(linkage(&op.attributes), Some((_, LinkageType::Import)));
        ensure!(
            is_import,
            op,
            STRUCTURE,
            "a function without a body needs `linkage_attributes` of type `Import`"
        );
    }
    signature.inputs.iter().enumerate().try_for_each(|(index, &ty)| {
        let attributes =
            op.attribute("arg_attrs").and_then(|list| list.as_array()?.get(index)?.as_dictionary());
        let decoration = attributes.and_then(|it| it.get("spirv.decoration")?.as_enum());
        verify_aliasing(op, ty, |wanted| decoration == Some(wanted as u32))
    })
}

/// A parameter or variable of type `ty` that leads to a physical storage buffer must say whether
/// it may alias.
fn verify_aliasing(op: OpRef<'_>, ty: Type, has: impl Fn(Decoration) -> bool) -> Verdict {
    let is_physical =
        |ty: Type| matches!(ty.as_pointer(), Some((_, StorageClass::PhysicalStorageBuffer)));
    let Some(pointee) = ty.pointee() else { return Ok(()) };
    let choices = match pointee.kind() {
        _ if is_physical(pointee) => [Decoration::AliasedPointer, Decoration::RestrictPointer],
        TypeKind::Array { element, .. } if is_physical(*element) => {
            [Decoration::Aliased, Decoration::Restrict]
        }
        TypeKind::Array { .. } | TypeKind::Pointer { .. } => return Ok(()),
        _ if is_physical(ty) => [Decoration::Aliased, Decoration::Restrict],
        _ => return Ok(()),
    };
    let [aliased, restrict] = choices;
    ensure!(
        choices.into_iter().any(has),
        op,
        ATTRIBUTE,
        "an argument of type `{ty}` needs the `spirv.decoration` `{aliased:?}` or `{restrict:?}`"
    );
    Ok(())
}

fn parse_global(p: &mut Parser<'_>, op: &mut NewOp) -> Parsed {
    p.symbol_definition(op)?;
    if p.eat_word("initializer") {
        op.set(
            "initializer",
            Attribute::Symbol(p.enclosed(SyntaxKind::LeftParen, Parser::symbol)?),
        );
    }
    parse_variable_decorations(p, op)?;
    p.expect(SyntaxKind::Colon)?;
    op.set("type", Attribute::Type(p.type_where("a pointer type", Type::as_pointer)?.0));
    Ok(())
}

fn print_global(p: &mut Printer<'_>, op: OpRef<'_>) {
    print_symbol_name(p, op);
    op.attribute("initializer").inspect(|initializer| emit!(p, " initializer({initializer})"));
    print_variable_decorations(p, op, &["sym_name", "type", "initializer"]);
    op.symbol_type().inspect(|&ty| p.colon_type(ty));
}

fn verify_global(op: OpRef<'_>) -> Verdict {
    let Some((_, storage)) = op.symbol_type().and_then(Type::as_pointer) else {
        return Err(problem(op, TYPE, "a global variable must have a pointer type"));
    };
    let is_local = matches!(storage, StorageClass::Function | StorageClass::Generic);
    ensure!(!is_local, op, TYPE, "a global variable cannot have the storage class `{storage:?}`");
    Ok(())
}

fn parse_entry_point(p: &mut Parser<'_>, op: &mut NewOp) -> Parsed {
    parse_quoted(p, op, "execution_model", &enums::EXECUTION_MODEL)?;
    op.set("fn", Attribute::Symbol(p.symbol()?));
    op.set("interface", parse_trailing_list(p, |p| p.symbol().map(Attribute::Symbol))?);
    Ok(())
}

fn print_entry_point(p: &mut Printer<'_>, op: OpRef<'_>) {
    print_quoted(p, op, "execution_model");
    op.attribute("fn").inspect(|function| emit!(p, " {function}"));
    print_trailing_list(p, op, "interface");
    p.has_only(op, &["execution_model", "fn", "interface"]);
}

fn entry_point_uses(op: OpRef<'_>, add: &mut dyn FnMut(SymbolUse)) {
    if op.parent_op().is_some_and(|parent| parent.is(&MODULE)) {
        SymbolUse::each(op, "fn", &A_FUNCTION, None, add);
        SymbolUse::each(op, "interface", &A_GLOBAL, None, add);
    }
}

fn parse_execution_mode(p: &mut Parser<'_>, op: &mut NewOp) -> Parsed {
    op.set("fn", Attribute::Symbol(p.symbol()?));
    parse_quoted(p, op, "execution_mode", &enums::EXECUTION_MODE)?;
    op.set("values", parse_trailing_list(p, |p| p.attribute_of_type(Some(Type::I32)))?);
    Ok(())
}

fn print_execution_mode(p: &mut Printer<'_>, op: OpRef<'_>) {
    op.attribute("fn").inspect(|function| emit!(p, " {function}"));
    print_quoted(p, op, "execution_mode");
    print_trailing_list(p, op, "values");
    p.has_only(op, &["fn", "execution_mode", "values"]);
}

/// `, a, b`, as an array.
pub(super) fn parse_trailing_list(
    p: &mut Parser<'_>,
    element: impl Fn(&mut Parser<'_>) -> Parsed<Attribute>,
) -> Parsed<Attribute> {
    let mut elements = Vec::new();
    while p.eat(SyntaxKind::Comma) {
        elements.push(element(p)?);
    }
    Ok(Attribute::array(elements))
}

pub(super) fn print_trailing_list(p: &mut Printer<'_>, op: OpRef<'_>, name: &str) {
    for element in op.attribute(name).and_then(Attribute::as_array).unwrap_or_default() {
        emit!(p, ", {}", crate::attributes::text::Untyped(element));
    }
}

fn parse_quoted(
    p: &mut Parser<'_>,
    op: &mut NewOp,
    name: &'static str,
    def: &'static enums::EnumDef,
) -> Parsed {
    op.set(name, Attribute::Enum(def, p.quoted_enum(def)?));
    Ok(())
}

fn print_quoted(p: &mut Printer<'_>, op: OpRef<'_>, name: &str) {
    if let Some(Attribute::Enum(def, value)) = op.attribute(name) {
        emit!(p, " \"{}\"", def.spell(*value));
    }
}
