//! The API that passes change IR with.
//!
//! A [`spvweld_ir::Body`] keeps no use lists, and a block is a plain list of ops. So that a pass
//! stays linear, it does not edit op by op. It empties a block with [`take_ops`] and fills it anew
//! through a [`Builder`], and it notes which value stands for which in a [`ValueMap`] that it
//! applies once.

mod blocks;
mod builder;
mod clone;
mod find;
mod symbols;
mod values;

pub use blocks::{retain_ops, take_ops, take_region, terminator};
pub use builder::Builder;
pub use clone::Cloner;
pub use find::{TARGET_ENV, find_ops, is_construct, module_block, target_env};
pub(crate) use find::{find_functions, is_return};
pub use spvweld_ir::extension::for_each_symbol;
pub use symbols::BlockSymbols;
pub use values::{UseCounts, ValueMap};
