//! The facts of a module that the validator, the linker and the decoder share, one module a fact.
//!
//! No fact trusts the words to be well typed: a question that makes no sense gets `None`. [`Types`],
//! [`ControlFlowGraph`] and [`Constructs`] work on any run of words, such as the fragment of one
//! text function. [`graph`], [`AlignmentRule`] and [`interface_lists`] take plain numbers, so they
//! also serve the dialect's IR.

mod calls;
mod constructs;
mod control_flow;
mod decorations;
mod descriptors;
pub mod graph;
mod locations;
mod nesting;
mod reflection;
mod sizes;
mod types;
mod variables;

pub use self::calls::{CallRoutes, recursive_calls};
pub use self::constructs::{ConstructFault, Constructs, StructuredConstruct};
pub use self::control_flow::{BasicBlock, ControlFlowGraph, labels_named_by};
pub use self::decorations::{BuiltInAt, DecorationSummary};
pub use self::descriptors::DescriptorType;
pub use self::locations::{LocationFootprints, Placement, TakenLocations, is_arrayed_interface};
pub use self::nesting::first_overnested_type;
pub use self::reflection::{
    PushConstantRange, ReflectedBinding, Reflection, Reflector, WorkgroupAxis,
};
pub use self::sizes::{AlignmentRule, MemberLayout, Spacing, TypeSizes};
pub use self::types::{DeclaredType, Types};
pub use self::variables::{DeclaredVariable, UsedVariables, interface_lists};
