//! Findings of turning a binary into text.

codes! {
    /// The binary holds something that MLIR 22 has no syntax for, so the text uses spvweld's
    /// extension or a newer enumerant. Every spvweld command reads such text, and MLIR does not.
    EXTENDED = "decode/extended", Info;
    /// The text leaves out something that cannot change what the module computes, such as code
    /// that is never reached or the name of a block.
    DROPPED = "decode/dropped", Info;
    /// The instruction cannot be written as text, most often because the binary is not valid.
    NO_TEXT_FORM = "decode/no-text-form", Error;
}
