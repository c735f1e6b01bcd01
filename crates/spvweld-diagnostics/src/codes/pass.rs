//! Findings of a pass or a conversion.

codes! {
    /// The pass cannot convert this op. The message says why.
    UNSUPPORTED = "pass/unsupported", Error;
    /// The op could be lowered for another target, but this one lacks a capability or a version.
    /// Add that to the `spirv.target_env`, or name a target that has it.
    TARGET_LACKS = "pass/target-lacks", Error;
    /// A conversion of one dialect left an op as it is, since it has no SPIR-V form.
    NOT_LOWERED = "pass/not-lowered", Warning;
    /// The pass has to know the target, and no usable `spirv.target_env` attribute is on the module
    /// or on an op around it.
    TARGET_ENV = "pass/target-env", Error;
    /// The ABI attributes of a function do not say how to turn each argument into a variable.
    ABI = "pass/abi", Error;
    /// A type in a buffer cannot be given offsets and strides.
    LAYOUT = "pass/layout", Error;
    /// The pass would add more ops than memory is sure to hold, as when inlining copies a function
    /// that is called twice at each of many levels. The message gives the limit.
    LIMIT = "pass/limit", Error;
    /// An option was given to the pass that has no effect on its result.
    NO_EFFECT = "pass/no-effect", Warning;
}
