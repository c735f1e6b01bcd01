//! The queries of a link.
//!
//! A [`LinkGroup`] says what to link. [`link`] gives the result, and [`conflicts`] gives the part
//! of it that a keystroke waits for.

mod alone;
mod combine;
mod compiled;
mod group;
mod modules;
mod output;
mod phases;
mod places;
#[cfg(test)]
mod tests;
mod text_output;

pub use alone::whole_binary;
pub use combine::{
    Combined, LinkRequest, LinkedEntryPoint, LinkedSymbol, OutputKind, SymbolOrigin,
    check_and_link, conflicts, link, link_on_one_thread, spread_link,
};
pub use compiled::Compiled;
pub use group::{GroupDefinition, GroupMember, LinkGroup};
pub use modules::{LinkModule, objects, outlines};
pub use output::{LinkOutput, OutputPiece};
pub use spvweld_link::{EntryNames, LinkedWords, Options, Specialization};
