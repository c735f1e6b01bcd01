//! One link, from the modules of its files to the bytes of its outputs.

mod command;
mod map;
mod options;
mod reflection;

pub(crate) use command::{LinkCommand, LinkOutcome, compile, lack_of_modules, link_groups};
pub(crate) use options::{LinkOptions, SideOutputs};
