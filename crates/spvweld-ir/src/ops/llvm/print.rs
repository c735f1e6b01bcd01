//! The syntax of the `llvm` ops. A keyword is held as a string attribute.

use crate::ValueId;
use crate::attributes::integer_value;
use crate::ops::prelude::*;
use crate::ops::signature::{print_body, print_signature, print_symbol_name};
use crate::ops::spirv::switch_cases;

fn keyword(p: &mut Printer<'_>, op: OpRef<'_>, name: &str) {
    op.attribute(name).and_then(Attribute::as_string).inspect(|word| emit!(p, " {word}"));
}

fn attribute<'a>(op: OpRef<'a>, name: &str) -> &'a Attribute {
    op.attribute(name).expect("an attribute that the conversion sets")
}

fn values(p: &mut Printer<'_>, values: &[ValueId]) {
    p.text(if values.is_empty() { "" } else { " " });
    p.values(values.iter().copied());
}

/// `[1, 2]`
fn numbers(p: &mut Printer<'_>, op: OpRef<'_>, name: &str) {
    let numbers = attribute(op, name).as_array().unwrap_or_default();
    emit!(p, "[{}]", list(numbers.iter().filter_map(Attribute::as_integer)));
}

/// ` : (operand types) -> result type`
fn signature(p: &mut Printer<'_>, op: OpRef<'_>) {
    p.text(" : (");
    p.types_of(op.operands.iter().copied());
    p.text(") -> ");
    p.text(op.result_types().next().map_or("()", Type::text));
}

/// `(operands) {attributes} : signature`
fn application(p: &mut Printer<'_>, op: OpRef<'_>, written: &[&str]) {
    p.text("(");
    p.values(op.operands.iter().copied());
    p.text(")");
    p.dictionary(op, written);
    signature(p, op);
}

pub(super) fn function(p: &mut Printer<'_>, op: OpRef<'_>) {
    keyword(p, op, "linkage");
    keyword(p, op, "CConv");
    print_signature(p, op);
    let written = ["sym_name", "function_type", "arg_attrs", "res_attrs", "linkage", "CConv"];
    p.keyword_dictionary(op, &written);
    print_body(p, op);
}

pub(super) fn global(p: &mut Printer<'_>, op: OpRef<'_>) {
    keyword(p, op, "linkage");
    p.text(if op.attribute("constant").is_some() { " constant" } else { "" });
    print_symbol_name(p, op);
    p.text("()");
    p.dictionary(op, &["sym_name", "linkage", "constant", "global_type"]);
    emit!(p, " : {}", attribute(op, "global_type"));
    print_body(p, op);
}

pub(super) fn address_of(p: &mut Printer<'_>, op: OpRef<'_>) {
    emit!(p, " {} : {}", attribute(op, "global_name"), op.result_type());
}

pub(super) fn constant(p: &mut Printer<'_>, op: OpRef<'_>) {
    emit!(p, "({})", attribute(op, "value"));
    p.colon_type(op.result_type());
}

pub(super) fn call(p: &mut Printer<'_>, op: OpRef<'_>) {
    keyword(p, op, "CConv");
    emit!(p, " {}", attribute(op, "callee"));
    application(p, op, &["callee", "CConv"]);
}

pub(super) fn intrinsic(p: &mut Printer<'_>, op: OpRef<'_>) {
    application(p, op, &[]);
}

pub(super) fn exit(p: &mut Printer<'_>, op: OpRef<'_>) {
    values(p, &op.operands);
    op.operand_types().for_each(|ty| p.colon_type(ty));
}

pub(super) fn branch(p: &mut Printer<'_>, op: OpRef<'_>) {
    values(p, &op.operands);
    if op.attribute("branch_weights").is_some() {
        p.text(" weights(");
        numbers(p, op, "branch_weights");
        p.text(")");
    }
    p.text(if op.operands.is_empty() { " " } else { ", " });
    p.separated(op.successors(), Printer::successor);
}

pub(super) fn switch(p: &mut Printer<'_>, op: OpRef<'_>) {
    exit(p, op);
    p.text(", ");
    p.successor(&op.successors()[0]);
    p.text(" [");
    p.separated(switch_cases(op), |p, (bits, case)| {
        emit!(p, "{}: ", integer_value(bits, op.operand_type(0)));
        p.successor(case);
    });
    p.text("]");
}

pub(super) fn uniform(p: &mut Printer<'_>, op: OpRef<'_>) {
    values(p, &op.operands);
    p.dictionary(op, &[]);
    p.colon_type(op.result_type());
}

pub(super) fn comparison(p: &mut Printer<'_>, op: OpRef<'_>) {
    emit!(p, " {}", attribute(op, "predicate"));
    values(p, &op.operands);
    p.colon_type(op.operand_type(0));
}

pub(super) fn select(p: &mut Printer<'_>, op: OpRef<'_>) {
    values(p, &op.operands);
    p.dictionary(op, &[]);
    emit!(p, " : {}, {}", op.operand_type(0), op.result_type());
}

pub(super) fn cast(p: &mut Printer<'_>, op: OpRef<'_>) {
    values(p, &op.operands);
    p.dictionary(op, &[]);
    emit!(p, " : {} to {}", op.operand_type(0), op.result_type());
}

/// The operands are the element if there is one, the vector, and the index.
pub(super) fn element(p: &mut Printer<'_>, op: OpRef<'_>) {
    let last = op.operands.len() - 1;
    values(p, &op.operands[..last]);
    p.text("[");
    p.value(op.operands[last]);
    emit!(p, " : {}] : {}", op.operand_type(last), op.operand_type(last - 1));
}

/// The operands are the member if there is one, and the aggregate.
pub(super) fn member(p: &mut Printer<'_>, op: OpRef<'_>) {
    values(p, &op.operands);
    numbers(p, op, "position");
    p.colon_type(op.operand_type(op.operands.len() - 1));
}

pub(super) fn shuffle(p: &mut Printer<'_>, op: OpRef<'_>) {
    values(p, &op.operands);
    p.text(" ");
    numbers(p, op, "mask");
    p.colon_type(op.operand_type(0));
}

pub(super) fn alloca(p: &mut Printer<'_>, op: OpRef<'_>) {
    values(p, &op.operands);
    emit!(p, " x {}", attribute(op, "elem_type"));
    p.dictionary(op, &["elem_type"]);
    signature(p, op);
}

pub(super) fn element_pointer(p: &mut Printer<'_>, op: OpRef<'_>) {
    values(p, &op.operands[..1]);
    p.text("[");
    let mut dynamic = op.operands[1..].iter();
    p.separated(attribute(op, "indices").as_array().unwrap_or_default(), |p, index| {
        match index.as_integer() {
            Some(constant) => emit!(p, "{constant}"),
            None => p.values(dynamic.next().copied()),
        }
    });
    p.text("]");
    signature(p, op);
    emit!(p, ", {}", attribute(op, "elem_type"));
}

pub(super) fn access(p: &mut Printer<'_>, op: OpRef<'_>) {
    p.text(if op.attribute("volatile_").is_some() { " volatile" } else { "" });
    values(p, &op.operands);
    p.dictionary(op, &["volatile_"]);
    p.text(" : ");
    p.types_of(op.operands.iter().copied());
    op.result_types().for_each(|ty| emit!(p, " -> {ty}"));
}

pub(super) fn atomic_update(p: &mut Printer<'_>, op: OpRef<'_>) {
    keyword(p, op, "bin_op");
    values(p, &op.operands);
    emit!(p, " seq_cst : {}, {}", op.operand_type(0), op.operand_type(1));
}

pub(super) fn compare_exchange(p: &mut Printer<'_>, op: OpRef<'_>) {
    values(p, &op.operands);
    emit!(p, " seq_cst seq_cst : {}, {}", op.operand_type(0), op.operand_type(1));
}
