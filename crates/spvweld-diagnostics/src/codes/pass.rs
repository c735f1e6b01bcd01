//! Findings of a pass or a conversion.

codes! {
    /// The op has no form in what it is being converted to.
    UNSUPPORTED = "pass/unsupported", Error;
}
