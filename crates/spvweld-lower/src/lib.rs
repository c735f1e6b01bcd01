//! Lowers kernels in the `gpu` dialect, and in the dialects that their bodies are written in, to
//! the SPIR-V dialect.
//!
//! `environment` says what the target has, and `types` what each type becomes there. `lowering`
//! walks the ops and gives each to its rule in `dialects`. A rule either emits SPIR-V that computes
//! the same values, or refuses with the reason. Each flag in `passes` picks a set of rules.

mod advice;
mod dialects;
mod environment;
mod linalg;
mod lowering;
mod map_spaces;
mod passes;
mod refusal;
mod spaces;
mod types;

pub use passes::PASSES;
