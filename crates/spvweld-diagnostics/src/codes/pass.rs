//! Findings of a pass or a conversion.

codes! {
    /// The op has no form in what it is being converted to.
    UNSUPPORTED = "pass/unsupported", Error;
    /// The op could be lowered for another target, but this one lacks a capability or a version.
    TARGET_LACKS = "pass/target-lacks", Error;
    /// A conversion of one dialect left an op as it is, since it has no SPIR-V form.
    NOT_LOWERED = "pass/not-lowered", Warning;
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
