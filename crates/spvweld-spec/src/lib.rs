//! The facts of the SPIR-V specification: its grammar, what each token needs, and what targets have.
//!
//! Every table is static data. Nothing here reads a module or a file.

mod capability;
pub mod device;
mod extension;
pub mod grammar;
mod name_key;
mod set;
pub mod spirv;
mod target;
mod triple;
mod version;

pub use capability::Capability;
pub use extension::Extension;
pub use name_key::NameKey;
pub use set::{CapabilitySet, ExtensionSet, Set};
pub use target::{Api, Features, Limits, Target, UniversalLimits};
pub use triple::Triple;
pub use version::Version;
