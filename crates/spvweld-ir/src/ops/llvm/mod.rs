//! The part of the `llvm` dialect that `--convert-spirv-to-llvm` makes.
//!
//! These rows are only printed. They are not among [`super::all`], so the parser keeps every
//! `llvm` op as opaque text, and what LLVM has beyond them is never a false error. For the same
//! reason an LLVM type is a [`TypeKind::Opaque`].

mod print;

use super::prelude::*;
use super::signature::{FUNCTION, FUNCTION_TYPE};
use crate::OpDef;

macro_rules! rows {
    ($($form:expr => $($constant:ident $name:literal),+;)*) => {
        $($(pub static $constant: OpDef = OpDef::new(concat!("llvm.", $name), $form);)+)*
    };
}

const fn printed(form: Form, print: fn(&mut Printer<'_>, OpRef<'_>)) -> Form {
    form.custom(|_, _| unreachable!("the parser does not know the row"), print)
}

const ANY_OP: Form =
    Form::new().operands(slots![many("operands", ANY)]).results(slots![maybe("result", ANY)]);
const EXIT: Form = ANY_OP.with(Traits::TERMINATOR);
const UNIFORM: Form = Form::new()
    .operands(slots![many("operands", ANY).like("result")])
    .results(slots![one("result", ANY)]);
const COUNT_ZEROS: Form =
    UNIFORM.attributes(slots![required("is_zero_poison", AttributeKind::Integer(Type::I1))]);
const GLOBAL_FORM: Form = Form::new()
    .attributes(slots![SYMBOL_NAME])
    .regions(1)
    .with(Traits::SYMBOL.and(Traits::ISOLATED));

rows! {
    printed(FUNCTION.attributes(slots![SYMBOL_NAME, FUNCTION_TYPE]), print::function) => FUNC "func";
    printed(GLOBAL_FORM, print::global) => GLOBAL "mlir.global";
    printed(ANY_OP, print::address_of) => ADDRESS_OF "mlir.addressof";
    printed(ANY_OP, print::constant) => CONSTANT "mlir.constant";
    printed(ANY_OP, print::call) => CALL "call";
    printed(EXIT, print::exit) => RETURN "return", UNREACHABLE "unreachable";
    printed(EXIT.successors(Count::Exactly(1)), print::branch) => BR "br";
    printed(EXIT.successors(Count::Exactly(2)), print::branch) => COND_BR "cond_br";
    printed(EXIT.successors(Count::AtLeast(1)), print::switch) => SWITCH "switch";
    printed(UNIFORM, print::uniform) =>
        UNDEF "mlir.undef", POISON "mlir.poison", ZERO "mlir.zero",
        ADD "add", SUB "sub", MUL "mul", SDIV "sdiv", UDIV "udiv", SREM "srem", UREM "urem",
        AND "and", OR "or", XOR "xor", SHL "shl", LSHR "lshr", ASHR "ashr",
        FADD "fadd", FSUB "fsub", FMUL "fmul", FDIV "fdiv", FREM "frem", FNEG "fneg";
    printed(ANY_OP, print::comparison) => ICMP "icmp", FCMP "fcmp";
    printed(ANY_OP, print::select) => SELECT "select";
    printed(ANY_OP, print::cast) =>
        TRUNC "trunc", ZEXT "zext", SEXT "sext", FPTRUNC "fptrunc", FPEXT "fpext",
        FPTOSI "fptosi", FPTOUI "fptoui", SITOFP "sitofp", UITOFP "uitofp", BITCAST "bitcast",
        PTRTOINT "ptrtoint", INTTOPTR "inttoptr", ADDRSPACECAST "addrspacecast";
    printed(ANY_OP, print::intrinsic) =>
        CTPOP "intr.ctpop", BITREVERSE "intr.bitreverse", SADD_SAT "intr.sadd.sat", UADD_SAT "intr.uadd.sat",
        SMAX "intr.smax", SMIN "intr.smin", UMAX "intr.umax", UMIN "intr.umin",
        MAXNUM "intr.maxnum", MINNUM "intr.minnum", FABS "intr.fabs", COPYSIGN "intr.copysign",
        FMA "intr.fma", SQRT "intr.sqrt",
        CEIL "intr.ceil", FLOOR "intr.floor", ROUND "intr.round", ROUNDEVEN "intr.roundeven",
        EXP "intr.exp", EXP2 "intr.exp2", LOG "intr.log", LOG2 "intr.log2", POW "intr.pow",
        SIN "intr.sin", COS "intr.cos", TAN "intr.tan", SINH "intr.sinh", COSH "intr.cosh", TANH "intr.tanh",
        ASIN "intr.asin", ACOS "intr.acos", ATAN "intr.atan", ATAN2 "intr.atan2";
    printed(ANY_OP, |p, _| p.use_generic_form()) => LDEXP "intr.ldexp", FREXP "intr.frexp";
    printed(COUNT_ZEROS, |p, _| p.use_generic_form()) => CTLZ "intr.ctlz", CTTZ "intr.cttz";
    printed(ANY_OP, print::element) => EXTRACT_ELEMENT "extractelement", INSERT_ELEMENT "insertelement";
    printed(ANY_OP, print::member) => EXTRACT_VALUE "extractvalue", INSERT_VALUE "insertvalue";
    printed(ANY_OP, print::shuffle) => SHUFFLE_VECTOR "shufflevector";
    printed(ANY_OP, print::alloca) => ALLOCA "alloca";
    printed(ANY_OP, print::element_pointer) => GET_ELEMENT_PTR "getelementptr";
    printed(ANY_OP, print::access) => LOAD "load", STORE "store";
    printed(ANY_OP, print::atomic_update) => ATOMIC_RMW "atomicrmw";
    printed(ANY_OP, print::compare_exchange) => CMPXCHG "cmpxchg";
    printed(ANY_OP, |p, _| p.text(" seq_cst")) => FENCE "fence";
}

/// Among the `indices` of a [`GET_ELEMENT_PTR`], the place of its next operand.
pub const DYNAMIC_INDEX: Attribute = Attribute::Unit;

pub fn pointer(address_space: u32) -> Type {
    match address_space {
        0 => spelled(format_args!("ptr")),
        _ => spelled(format_args!("ptr<{address_space}>")),
    }
}

pub fn array(count: u32, element: Type) -> Type {
    spelled(format_args!("array<{count} x {}>", nested(&element)))
}

pub fn structure(members: &[Type], is_packed: bool) -> Type {
    let packed = if is_packed { "packed " } else { "" };
    spelled(format_args!("struct<{packed}({})>", list(members.iter().map(nested))))
}

fn spelled(text: std::fmt::Arguments<'_>) -> Type {
    Type::new(TypeKind::Opaque(smol_str::format_smolstr!("!llvm.{text}")))
}

/// Within an LLVM type, another needs no prefix.
fn nested(ty: &Type) -> &'static str {
    ty.text().trim_start_matches("!llvm.")
}
