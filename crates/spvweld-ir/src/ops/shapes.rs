//! The forms and rules that ops on scalars and vectors have in common.

use super::prelude::*;

/// One operand, and a result of its type.
macro_rules! unary {
    ($each:expr) => {
        Form::new()
            .operands(slots![one("operand", $each)])
            .results(slots![one("result", $each).like("operand")])
            .format("%operand : type(operand) attrs")
    };
}

/// Two operands and a result, all of one type.
macro_rules! binary {
    ($each:expr) => {
        Form::new()
            .operands(slots![one("lhs", $each).like("result"), one("rhs", $each).like("result")])
            .results(slots![one("result", $each)])
            .format("%lhs , %rhs attrs : type(result)")
    };
}

/// Three operands and a result, all of one type.
macro_rules! ternary {
    ($each:expr) => {
        Form::new()
            .operands(slots![
                one("x", $each).like("result"),
                one("y", $each).like("result"),
                one("z", $each).like("result")
            ])
            .results(slots![one("result", $each)])
            .format("%x , %y , %z attrs : type(result)")
    };
}

pub(crate) use {binary, ternary, unary};

pub(crate) fn verify_same_lanes(op: OpRef<'_>, first: Type, second: Type) -> Verdict {
    ensure!(
        lanes(first) == lanes(second),
        op,
        TYPE,
        "`{first}` and `{second}` must have the same number of lanes"
    );
    Ok(())
}

pub(crate) fn verify_same_element(op: OpRef<'_>, first: Type, second: Type) -> Verdict {
    ensure!(
        element(first) == element(second),
        op,
        TYPE,
        "`{first}` and `{second}` must have the same element type"
    );
    Ok(())
}
