//! Functions, calls, blocks and branches.

use super::prelude::*;

pub(super) const ROWS: &[Row] = rows! {
    FunctionCall () => Scan::call;
    ReturnValue () => Scan::return_value;
    Kill | TerminateInvocation | DemoteToHelperInvocation | IsHelperInvocationEXT
        () => |scan| scan.only_in(Stages::FRAGMENT);
};
