//! What MLIR accepts but the specification, the module's `requires` or the target forbids.

codes! {
    /// The code needs a capability that the module does not declare.
    MISSING_CAPABILITY = "target/missing-capability", Error;
}
