//! Diagnostics as values, shared by every layer.
//!
//! A [`Diagnostic`] is generic over its place, because each layer knows a different one: a
//! [`Span`] within an item, a word of a binary, an input of a link. The layer above turns places
//! into its own with [`Diagnostic::map_places`], and only the edge renders them.

pub mod codes;
mod diagnostic;
pub mod limits;
mod span;
mod suggest;

pub use codes::Code;
pub use diagnostic::{Diagnostic, Edit, Fix, Related, Severity};
pub use span::Span;
pub use suggest::{closest, did_you_mean};
