//! Writing types: the ones that a file has, the ones that an op must have, and the fix for an op
//! that has others.

mod completion;
mod fix;
mod inference;
mod site;
mod spelling;
mod trial;

pub(crate) use completion::{expected_types, known_types};
pub use fix::correct_types;
