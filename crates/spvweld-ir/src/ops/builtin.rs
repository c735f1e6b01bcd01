//! The `builtin` dialect.

use super::prelude::*;
use super::signature::{parse_module_body, print_symbol_name};

/// What a module is, whatever its dialect.
pub(super) const ANY_MODULE: Form =
    Form::new().regions(1).with(Traits::SYMBOL_TABLE.and(Traits::SYMBOL).and(Traits::ISOLATED));

ops! {
    MODULE "builtin.module" = ANY_MODULE
        .attributes(slots![
            optional("sym_name", AttributeKind::String),
            optional("sym_visibility", AttributeKind::String),
        ])
        .custom(parse_module, print_module)
        .rule(verify_module);
    /// Stands between the halves of a conversion that is not finished.
    CAST "builtin.unrealized_conversion_cast" = Form::new()
        .operands(slots![many("inputs", ANY)])
        .results(slots![many("outputs", ANY)])
        .format("{ %inputs : type(inputs) } to type(outputs) attrs");
}

fn parse_module(p: &mut Parser<'_>, op: &mut NewOp) -> Parsed {
    if p.at(SyntaxKind::SymbolName) {
        p.symbol_definition(op)?;
    }
    parse_module_body(p, op)
}

fn print_module(p: &mut Printer<'_>, op: OpRef<'_>) {
    print_symbol_name(p, op);
    p.keyword_dictionary(op, &["sym_name"]);
    p.region(op.regions()[0], true);
}

fn verify_module(op: OpRef<'_>) -> Verdict {
    for (name, _) in op.attributes.iter() {
        ensure!(
            name.contains('.') || op.def.form.attributes.iter().any(|slot| slot.name == name),
            op,
            ATTRIBUTE,
            "`{name}` needs a dialect's prefix to be on a module"
        );
    }
    Ok(())
}
