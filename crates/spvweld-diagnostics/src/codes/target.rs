//! What MLIR accepts but the specification, the module's `requires` or the target forbids.

codes! {
    /// The code needs a capability that the module does not declare.
    MISSING_CAPABILITY = "target/missing-capability", Error;
    /// MLIR accepts this, but a SPIR-V binary has no way to say it.
    NO_BINARY_FORM = "target/no-binary-form", Error;
}
