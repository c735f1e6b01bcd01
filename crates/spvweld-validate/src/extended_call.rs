//! An extended instruction together with what the grammar says of it.

use spvweld_binary::facts::Types;
use spvweld_binary::view::{AnyExtInst, View};
use spvweld_binary::{Id, Instruction, is_non_semantic};
use spvweld_spec::grammar::{self, ExtendedSet};

// The names of sets in the grammar. An import has a version after a final dot.
pub(crate) const OPENCL_DEBUG_INFO: &str = "OpenCL.DebugInfo.100";
pub(crate) const SHADER_DEBUG_INFO: &str = "NonSemantic.Shader.DebugInfo.";
pub(crate) const GRAPH_DEBUG_INFO: &str = "NonSemantic.Graph.DebugInfo.";
pub(crate) const CLSPV_REFLECTION: &str = "NonSemantic.ClspvReflection.";

/// Whether the set of this name describes the source of functions and types.
pub(crate) fn is_debug_info(set_name: &str) -> bool {
    set_name == "DebugInfo"
        || set_name == OPENCL_DEBUG_INFO
        || set_name.starts_with(SHADER_DEBUG_INFO)
}

/// An instruction of a set that the grammar has.
#[derive(Clone, Copy)]
pub(crate) struct ExtendedCall<'a> {
    pub(crate) at: AnyExtInst<'a>,
    pub(crate) set: &'static ExtendedSet,
    /// A non-semantic set may have instructions that are newer than the grammar.
    pub(crate) row: Option<&'static grammar::Instruction>,
}

impl<'a> ExtendedCall<'a> {
    pub(crate) fn of(types: Types<'a>, instruction: Instruction<'a>) -> Option<ExtendedCall<'a>> {
        let at = AnyExtInst::of(instruction)?;
        let set = types.definitions.extended_set(types.words, at.set())?;
        Some(ExtendedCall { at, set, row: set.instruction(at.instruction()) })
    }

    pub(crate) fn name(self) -> &'static str {
        self.row.map_or("", |it| it.name)
    }

    pub(crate) fn import(self) -> Id {
        self.at.set()
    }

    pub(crate) fn operands(self) -> &'a [u32] {
        self.at.operands()
    }

    /// The value of a numeric operand, which in a non-semantic set is the id of a constant.
    pub(crate) fn number(self, types: Types<'_>, operand: u32) -> Option<u32> {
        if is_non_semantic(self.set.name) { types.fixed_integer(operand) } else { Some(operand) }
    }
}
