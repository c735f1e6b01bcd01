//! One link, from files in the database to the bytes of its outputs.

mod options;

pub(crate) use options::{LinkOptions, SideOutputs};
