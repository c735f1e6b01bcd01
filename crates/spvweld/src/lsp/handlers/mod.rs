//! One function for each request: from the protocol's types to `spvweld-ide` and back.

mod combined;
mod display;
mod editing;
mod navigation;
mod selection;
mod tokens;
mod views;

pub(super) use combined::combined_module;
pub(super) use display::{folding_ranges, hover, inlay_hints};
pub(super) use editing::{code_actions, completion, formatting, prepare_rename, rename};
pub(super) use navigation::{
    definition, document_highlights, document_symbols, references, workspace_symbols,
};
pub(super) use selection::selection_ranges;
pub(super) use tokens::{semantic_legend, semantic_tokens, semantic_tokens_in_range};
pub(super) use views::{binary_text, status};
