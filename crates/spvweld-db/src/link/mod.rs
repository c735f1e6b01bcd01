//! Link groups: [`resolve`] for what a keystroke waits for, [`combine`] for everything else.

mod combine;
mod compiled;
mod modules;
mod resolve;
mod text_output;

pub use combine::{
    Combined, LinkOutput, LinkRequest, LinkedEntryPoint, LinkedSymbol, Origin, OutputKind, combine,
    combine_unplaced,
};
pub use compiled::Compiled;
pub use modules::{LinkModule, Member, objects, objects_so_far, outlines};
pub use resolve::{LinkGroup, resolve};
