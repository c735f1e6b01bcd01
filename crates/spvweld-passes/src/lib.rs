//! Passes: IR in, IR out.
//!
//! A [`Pass`] gets a whole file that the verifier has passed, and finds the modules that it is
//! about at any depth. It changes them through [`rewrite`], in time linear in their size.

mod abi;
mod call_graph;
mod canonicalize;
pub mod fold;
mod inline;
pub mod layout;
mod pass;
pub mod rewrite;
mod rows;
mod to_llvm;
pub mod triples;
mod update_vce;

pub use pass::{
    OptionKind, Options, Outcome, Pass, PassOption, Step, parse_pipeline, run_pipeline,
};

/// The passes of this crate.
pub static PASSES: &[&Pass] = &[
    &abi::PASS,
    &layout::PASS,
    &update_vce::PASS,
    &inline::PASS,
    &canonicalize::PASS,
    &to_llvm::PASS,
];
