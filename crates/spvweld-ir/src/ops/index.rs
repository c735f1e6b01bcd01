//! The `index` dialect.

use super::arith::INDEX;
use super::prelude::*;
use crate::attributes::kernel_enums::INDEX_PREDICATE;

const CASTABLE: Constraint =
    constraint("an integer or `index`", |ty| ty == Type::INDEX || ty.as_integer().is_some());
const NULLARY: Form = Form::new().results(slots![one("result", INDEX)]);
const BINARY: Form =
    NULLARY.operands(slots![one("lhs", INDEX), one("rhs", INDEX)]).format("%lhs , %rhs attrs");
const CAST: Form = Form::new()
    .operands(slots![one("in", CASTABLE)])
    .results(slots![one("out", CASTABLE)])
    .format("%in attrs : type(in) to type(out)")
    .rule(super::arith::verify_index_cast);

ops! {
    ADD "index.add" = BINARY;
    SUB "index.sub" = BINARY;
    MUL "index.mul" = BINARY;
    DIVS "index.divs" = BINARY;
    DIVU "index.divu" = BINARY;
    CEILDIVS "index.ceildivs" = BINARY;
    CEILDIVU "index.ceildivu" = BINARY;
    FLOORDIVS "index.floordivs" = BINARY;
    REMS "index.rems" = BINARY;
    REMU "index.remu" = BINARY;
    MAXS "index.maxs" = BINARY;
    MAXU "index.maxu" = BINARY;
    MINS "index.mins" = BINARY;
    MINU "index.minu" = BINARY;
    SHL "index.shl" = BINARY;
    SHRS "index.shrs" = BINARY;
    SHRU "index.shru" = BINARY;
    AND "index.and" = BINARY;
    OR "index.or" = BINARY;
    XOR "index.xor" = BINARY;
    CASTS "index.casts" = CAST;
    CASTU "index.castu" = CAST;
    CMP "index.cmp" = BINARY
        .attributes(slots![required("pred", AttributeKind::Enum(&INDEX_PREDICATE))])
        .results(slots![one("result", BOOL)])
        .format("bare(pred) ~ ( %lhs , %rhs ) attrs");
    SIZEOF "index.sizeof" = NULLARY;
    CONSTANT "index.constant" = NULLARY
        .attributes(slots![required("value", AttributeKind::Integer(Type::INDEX))])
        .format("attrs #value");
    BOOL_CONSTANT "index.bool.constant" = Form::new()
        .attributes(slots![required("value", AttributeKind::Integer(Type::I1))])
        .results(slots![one("result", BOOL)])
        .format("attrs #value");
}
