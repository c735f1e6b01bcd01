//! The IR of MLIR's SPIR-V dialect, and its text form.
//!
//! An op is one row of [`ops`], which the [`parser`], the [`verifier`] and the [`printer`] all
//! read. A [`Body`] holds the ops of one piece of text: a function, the skeleton of a file, or a
//! whole file. Nothing here knows of files, salsa or binaries.

pub mod attributes;
mod body;
pub mod extension;
pub mod namespace;
mod op_ref;
pub mod ops;
pub mod parser;
pub mod printer;
pub mod types;
mod value_names;
pub mod verifier;

pub use attributes::{Attribute, Attributes};
pub use body::{
    Block, BlockId, Body, Definition, Extras, NewOp, Op, OpId, OpState, Piece, Region, RegionId,
    Successor, Value, ValueId, ValueRange,
};
pub use op_ref::OpRef;
pub use ops::OpDef;
pub use spvweld_binary::facts::graph::Dominators;
pub use types::{Type, TypeKind};
pub use value_names::ValueNames;

/// The name of a symbol, attribute or value. Short ones need no allocation.
pub type Name = smol_str::SmolStr;
