//! Findings of a pass or a conversion.

codes! {
    /// The op has no form in what it is being converted to.
    UNSUPPORTED = "pass/unsupported", Error;
    /// The pass needs a `spirv.target_env`, and there is none that serves.
    TARGET_ENV = "pass/target-env", Error;
    /// The ABI attributes of a function do not say how to turn each argument into a variable.
    ABI = "pass/abi", Error;
    /// A type in a buffer cannot be given offsets and strides.
    LAYOUT = "pass/layout", Error;
    /// The result of the pass would be larger than a limit allows.
    LIMIT = "pass/limit", Error;
    /// An option of the pass changes nothing.
    NO_EFFECT = "pass/no-effect", Warning;
}
