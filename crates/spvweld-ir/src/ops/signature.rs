//! The syntax that the functions of every dialect share: `@name(%a: i32 {...}) -> (f32 {...})`.

use std::sync::Arc;

use spvweld_diagnostics::codes::syntax::UNEXPECTED;

use super::prelude::*;
use crate::Attributes;
use crate::attributes::text;
use crate::parser::Argument;

const DICTIONARIES: AttributeKind = AttributeKind::ArrayOf(&AttributeKind::Other {
    description: "a dictionary",
    test: |it| it.as_dictionary().is_some(),
});
pub(super) const FUNCTION_TYPE: AttributeSlot = required("function_type", AttributeKind::Type);
pub(super) const ARGUMENT_ATTRIBUTES: AttributeSlot = optional("arg_attrs", DICTIONARIES);
pub(super) const RESULT_ATTRIBUTES: AttributeSlot = optional("res_attrs", DICTIONARIES);

/// The attributes that [`print_signature`] writes.
pub(super) const WRITTEN: [&str; 4] = ["sym_name", "function_type", "arg_attrs", "res_attrs"];

/// What a function is, whatever its dialect.
pub(super) const FUNCTION: Form =
    Form::new().regions(1).with(Traits::FUNCTION.and(Traits::SYMBOL).and(Traits::ISOLATED));

/// Returns the arguments, unless only their types are given.
pub(super) fn parse_signature(p: &mut Parser<'_>, op: &mut NewOp) -> Parsed<Vec<Argument>> {
    p.symbol_definition(op)?;
    let mut arguments = Vec::new();
    let start = p.token().span;
    let inputs = p.list(SyntaxKind::LeftParen, |p| {
        if !p.at(SyntaxKind::ValueName) {
            return typed_entry(p);
        }
        let name = p.bump();
        p.expect(SyntaxKind::Colon)?;
        typed_entry(p).inspect(|&(ty, _)| arguments.push(Argument { name, ty }))
    })?;
    if !arguments.is_empty() && arguments.len() != inputs.len() {
        return Err(p.fail(
            UNEXPECTED,
            p.span_from(start.start),
            "either every argument has a name, or none has",
        ));
    }
    let results = match p.eat(SyntaxKind::Arrow) {
        false => Vec::new(),
        true if p.at(SyntaxKind::LeftParen) => p.list(SyntaxKind::LeftParen, typed_entry)?,
        true => vec![(p.ty()?, Attributes::default())],
    };
    let ty =
        Type::function(inputs.iter().map(|entry| entry.0), results.iter().map(|entry| entry.0));
    op.set("function_type", Attribute::Type(ty));
    for (name, entries) in [("arg_attrs", inputs), ("res_attrs", results)] {
        if entries.iter().any(|(_, attributes)| !attributes.is_empty()) {
            op.set(
                name,
                Attribute::array(
                    entries.into_iter().map(|(_, it)| Attribute::Dictionary(Arc::new(it))),
                ),
            );
        }
    }
    Ok(arguments)
}

pub(super) fn typed_entry(p: &mut Parser<'_>) -> Parsed<(Type, Attributes)> {
    let ty = p.ty()?;
    let attributes =
        if p.at(SyntaxKind::LeftBrace) { p.dictionary()? } else { Attributes::default() };
    p.unused_location()?;
    Ok((ty, attributes))
}

/// The body if there is one. A declaration has a region with no block.
pub(super) fn parse_body(p: &mut Parser<'_>, op: &mut NewOp, arguments: &[Argument]) -> Parsed {
    // A declaration that says it is one is never taken for a body that lost its brace.
    let is_declared =
        ["sym_visibility", "linkage_attributes"].iter().any(|it| op.attributes.get(it).is_some());
    if p.at(SyntaxKind::LeftBrace) || !is_declared && p.at_unopened_region(op) {
        let start = p.token().span;
        let region = p.region(op, arguments)?;
        // MLIR takes empty braces for a declaration only in a SPIR-V function without arguments.
        let signature = super::symbol_type(&op.attributes).and_then(Type::as_function);
        let needs_block =
            op.def == &super::func::FUNC || signature.is_some_and(|it| !it.inputs.is_empty());
        return match p.body[region].blocks.is_empty() && needs_block {
            true => {
                Err(p.fail(STRUCTURE, start, "a body cannot be empty; a declaration has no braces"))
            }
            false => Ok(()),
        };
    }
    op.extras_mut().regions.push(p.body.add_region());
    Ok(())
}

pub(super) fn print_signature(p: &mut Printer<'_>, op: OpRef<'_>) {
    let Some(signature) = op.symbol_type().and_then(Type::as_function) else { return };
    let attributes = |list: &str, index: usize| {
        let dictionary = op.attribute(list)?.as_array()?.get(index)?;
        dictionary.as_dictionary().is_some_and(|it| !it.is_empty()).then_some(dictionary)
    };
    print_symbol_name(p, op);
    p.text("(");
    p.separated(signature.inputs.iter().enumerate(), |p, (index, &ty)| {
        match op.blocks().next() {
            Some(entry) => p.argument(op.body[entry].arguments[index]),
            None => p.ty(ty),
        }
        attributes("arg_attrs", index).inspect(|it| emit!(p, " {it}"));
    });
    p.text(")");
    match *signature.results {
        [] => {}
        [only] if only.as_function().is_none() && attributes("res_attrs", 0).is_none() => {
            emit!(p, " -> {only}")
        }
        _ => {
            p.text(" -> (");
            p.separated(signature.results.iter().enumerate(), |p, (index, &ty)| {
                p.ty(ty);
                attributes("res_attrs", index).inspect(|it| emit!(p, " {it}"));
            });
            p.text(")");
        }
    }
}

pub(super) fn print_body(p: &mut Printer<'_>, op: OpRef<'_>) {
    if op.blocks().next().is_some() {
        p.region(op.regions()[0], true);
    }
}

/// ` @name`, if the op has one.
pub(super) fn print_symbol_name(p: &mut Printer<'_>, op: OpRef<'_>) {
    op.symbol_name().inspect(|name| emit!(p, " {}", text::symbol(name)));
}

/// A module's region, which has its one block even if it is written `{}`.
pub(super) fn parse_module_body(p: &mut Parser<'_>, op: &mut NewOp) -> Parsed {
    p.keyword_dictionary(op)?;
    let region = p.region(op, &[])?;
    if p.body[region].blocks.is_empty() {
        p.body.append_block(region);
    }
    Ok(())
}

/// Checks that `op`, a return, gives what its `function` returns.
pub(super) fn verify_returned(op: OpRef<'_>, function: Option<OpRef<'_>>) -> Verdict {
    let Some((function, signature)) =
        function.and_then(|it| Some((it, it.symbol_type()?.as_function()?)))
    else {
        return Ok(());
    };
    let wanted = &signature.results;
    if wanted.len() == op.operands.len()
        && op.operand_types().zip(wanted).all(|(given, &wanted)| given.matches(wanted))
    {
        return Ok(());
    }
    let spell = |types: Vec<Type>| {
        if types.is_empty() { "nothing".into() } else { format!("`{}`", list(&types)) }
    };
    let message = format!(
        "the function returns {}, but this returns {}",
        spell(wanted.to_vec()),
        spell(op.operand_types().collect())
    );
    Err(Box::new(problem(op, TYPE, message).with_related(function.span, "the function is here")))
}

/// The rule of a return that stands directly in a function of the row `def`.
pub(super) fn verify_return_from(op: OpRef<'_>, def: &'static crate::OpDef) -> Verdict {
    let parent = op.parent_op();
    let may_be = |parent: OpRef<'_>| {
        parent.is(def)
            || parent.state == crate::OpState::Broken
            || parent.extras().is_some_and(|it| it.foreign_text.is_some())
    };
    ensure!(
        parent.is_some_and(may_be),
        op,
        STRUCTURE,
        "`{}` must be directly in a `{}`",
        op.name(),
        def.name
    );
    verify_returned(op, parent.filter(|parent| parent.is(def)))
}

/// The use that a call makes of its `callee`.
pub(super) fn use_callee(
    op: OpRef<'_>,
    kind: &'static ExpectedSymbol,
    add: &mut dyn FnMut(SymbolUse),
) {
    SymbolUse::each(
        op,
        "callee",
        kind,
        Some(Type::function(op.operand_types(), op.result_types())),
        add,
    );
}

impl SymbolUse {
    /// Adds a use for the symbol, or each of the symbols, in an attribute of `op`.
    pub(crate) fn each(
        op: OpRef<'_>,
        attribute: &str,
        kind: &'static ExpectedSymbol,
        ty: Option<Type>,
        add: &mut dyn FnMut(SymbolUse),
    ) {
        let Some(value) = op.attribute(attribute) else { return };
        for name in value
            .as_array()
            .unwrap_or(std::slice::from_ref(value))
            .iter()
            .filter_map(Attribute::as_symbol)
        {
            add(SymbolUse { name: name.clone(), kind, ty });
        }
    }
}
