//! The `ub` dialect.

use super::prelude::*;

ops! {
    POISON "ub.poison" = Form::new()
        .attributes(slots![optional("value", AttributeKind::Any)])
        .results(slots![one("result", ANY)])
        .format("attrs { < #value > } : type(result)");
    UNREACHABLE "ub.unreachable" = Form::new().with(Traits::TERMINATOR);
}
