//! Passes: IR in, IR out.
//!
//! A [`Pass`] gets a whole file that the verifier has passed, and finds the modules that it is
//! about at any depth. It changes them through [`rewrite`], in time linear in their size.

mod abi;
mod budget;
mod call_graph;
mod canonicalize;
pub mod fold;
mod inline;
pub mod lanes;
mod layout;
mod pass;
pub mod rewrite;
mod rows;
mod spelled;
pub mod triples;
mod update_vce;

pub use abi::contraction::CONTRACTION_OFF;
pub use abi::{ENTRY_POINT_ABI, INTERFACE_VAR_ABI};
pub use budget::Budget;
pub use layout::matrix_in;
pub use pass::{
    OptionKind, Outcome, Pass, PassOption, PassSettings, Step, parse_pipeline, run_pipeline,
};
pub use rows::RowMap;
pub use update_vce::drop_wrap_promises;

/// The passes of this crate.
pub static PASSES: &[&Pass] =
    &[&abi::PASS, &layout::PASS, &update_vce::PASS, &inline::PASS, &canonicalize::PASS];
