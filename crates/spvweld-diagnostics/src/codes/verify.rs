//! Input that can be read but breaks a rule of the dialect.

codes! {
    /// A value, block, alias or symbol is used but not defined.
    UNDEFINED = "verify/undefined", Error;
    /// A value, block, alias, attribute or symbol is defined twice in one scope.
    REDEFINED = "verify/redefined", Error;
    /// An operand, result or argument has a type that its op does not allow.
    TYPE = "verify/type", Error;
    /// An attribute is missing, or has a value that the op does not allow.
    ATTRIBUTE = "verify/attribute", Error;
    /// A value is used where its definition does not dominate the use: some path reaches the use
    /// without passing the definition. Move the definition up, or pass the value as a block
    /// argument.
    DOMINANCE = "verify/dominance", Error;
    /// An op is inside an op that may not hold it, a block lacks its terminator, or an op has the
    /// wrong number of operands, results, regions or successors.
    STRUCTURE = "verify/structure", Error;
    /// A symbol is of another kind or type than its use expects.
    SYMBOL = "verify/symbol", Error;
}
