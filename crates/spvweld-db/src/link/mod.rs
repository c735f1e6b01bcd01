//! Link groups: [`resolve`] for what a keystroke waits for, [`combine`] for everything else.

mod combine;
mod modules;
mod resolve;
mod text_output;

pub use combine::{
    Combined, LinkOutput, LinkRequest, LinkedEntryPoint, LinkedSymbol, Origin, OutputKind, combine,
};
pub use modules::{LinkModule, Member, objects, outlines};
pub use resolve::{LinkGroup, resolve};
