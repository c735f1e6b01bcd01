//! Passes: IR in, IR out.
//!
//! A [`Pass`] gets a whole file that the verifier has passed, and finds the modules that it is
//! about at any depth. It changes them through [`rewrite`], in time linear in their size.

mod pass;
pub mod rewrite;
pub mod triples;
mod update_vce;

pub use pass::{OptionKind, Options, Outcome, Pass, PassOption, Step, run_pipeline};

/// The passes of this crate.
pub static PASSES: &[&Pass] = &[&update_vce::PASS];
