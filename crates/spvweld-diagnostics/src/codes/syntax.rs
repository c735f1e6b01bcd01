//! Input that cannot be read.

codes! {
    /// The text breaks the grammar of MLIR or of SPIR-V assembly, or the syntax of the op or instruction that it is in.
    UNEXPECTED = "syntax/unexpected", Error;
    /// A brace, bracket or string is opened and never closed.
    UNCLOSED = "syntax/unclosed", Error;
    /// The dialect has no op, type or attribute of this name, or the Khronos grammar has no such instruction or set.
    UNKNOWN_NAME = "syntax/unknown-name", Error;
    /// The name is not one that this operand takes, such as a misspelled storage class or
    /// capability; or a comment at the top of assembly names a version or an environment that is
    /// not known.
    UNKNOWN_ENUMERANT = "syntax/unknown-enumerant", Error;
    /// The literal does not fit the type that it is given.
    LITERAL = "syntax/literal", Error;
    /// SPIR-V assembly uses an id that no instruction defines. Only its first use is reported.
    UNDEFINED_ID = "syntax/undefined-id", Error;
    /// Two instructions of SPIR-V assembly have the same result id.
    REDEFINED_ID = "syntax/redefined-id", Error;
    /// The input exceeds one of the limits that keep spvweld's time and memory in bounds, such as
    /// the depth of nesting. The message gives the limit.
    LIMIT = "syntax/limit", Error;
    /// The file is neither UTF-8 text nor a SPIR-V binary.
    ENCODING = "syntax/encoding", Error;
    /// The binary is cut short, or has an instruction that does not follow the Khronos grammar.
    BINARY = "syntax/binary", Error;
    /// `fmt --upgrade` left this in the 2021 spelling, which spvweld reads and MLIR 22 does not.
    NO_UPGRADE = "syntax/no-upgrade", Warning;
    /// `fmt --check` found that `fmt` would change the file.
    UNFORMATTED = "syntax/unformatted", Error;
}
