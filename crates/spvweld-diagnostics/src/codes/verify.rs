//! Input that can be read but breaks a rule of the dialect.

codes! {
    /// A value, block, alias or symbol is used but not defined.
    UNDEFINED = "verify/undefined", Error;
    /// A value, block, alias, attribute or symbol is defined twice in one scope.
    REDEFINED = "verify/redefined", Error;
    /// An operand, result or argument has a type that its place does not allow.
    TYPE = "verify/type", Error;
    /// An attribute is missing, or has a value that the op does not allow.
    ATTRIBUTE = "verify/attribute", Error;
    /// A value is used at a place that its definition does not always come before.
    DOMINANCE = "verify/dominance", Error;
    /// An op, block or region is not where it has to be, or has the wrong number of parts.
    STRUCTURE = "verify/structure", Error;
    /// A symbol is of another kind or type than its use expects.
    SYMBOL = "verify/symbol", Error;
}
