//! Why an op or a type is not lowered.

#[derive(Clone, Debug)]
pub(crate) struct Refusal {
    /// Completes "cannot be lowered: ...".
    pub(crate) reason: String,
    /// Whether another target would take it.
    pub(crate) is_for_target: bool,
}

pub(crate) type Lowered<T = ()> = Result<T, Refusal>;

/// Leaves a rule because what it was given has no SPIR-V form on any target.
macro_rules! refuse {
    ($($reason:tt)+) => {
        return Err($crate::refusal::Refusal { reason: format!($($reason)+), is_for_target: false })
    };
}
pub(crate) use refuse;

/// The refusal of `subject`, which needs something that the target does not have.
#[cold]
pub(crate) fn lacks(subject: impl std::fmt::Display, needed: impl std::fmt::Display) -> Refusal {
    let reason = format!("{subject} needs {needed}, which the target lacks");
    Refusal { reason, is_for_target: true }
}
