//! The rules that take all the declarations: that types are unique, and the universal limits on
//! ids and variables.

use rustc_hash::FxHashMap;
use spvweld_binary::{Id, Object, Section};
use spvweld_diagnostics::codes::target as codes;
use spvweld_spec::spirv::Op;

use super::Scan;
use crate::rule::{Blame, Rule, require};

pub(crate) const LIMIT: Rule = Rule::section("2.17").code(codes::LIMIT);

/// The first type with each opcode and operands.
pub(super) type UniqueTypes<'a> = FxHashMap<(u32, &'a [u32]), Id>;

/// Whether two types that `op` declares may have the same operands (SPIR-V 2.8).
pub fn may_be_declared_twice(op: Op) -> bool {
    use Op::*;
    matches!(
        op,
        TypeArray
            | TypeRuntimeArray
            | TypeStruct
            | TypePointer
            | TypeUntypedPointerKHR
            | TypeNodePayloadArrayAMDX
    )
}

fn is_variable(instruction: &spvweld_binary::Instruction<'_>) -> bool {
    matches!(instruction.op(), Op::Variable | Op::UntypedVariableKHR)
}

impl<'a> Scan<'a> {
    pub(super) fn module_limits(&mut self, object: &Object) {
        const BOUND_WORD: u32 = 3;
        let bound = object.words()[BOUND_WORD as usize];
        let (most_ids, most_variables) =
            (self.limits().id_bound(), self.limits().global_variables());
        require!(
            self,
            bound as usize <= most_ids,
            LIMIT,
            BOUND_WORD,
            "the id bound may be at most {most_ids}, but is {bound}"
        );
        let globals = object.section(Section::Globals);
        if globals.len() > most_variables
            && let Some(excess) = globals.filter(is_variable).nth(most_variables)
        {
            require!(
                self,
                false,
                LIMIT,
                excess,
                "a module may have at most {most_variables} global variables"
            );
        }
    }

    pub(super) fn function_limits(
        &mut self,
        object: &Object,
        function: &spvweld_binary::IndexedFunction,
    ) {
        let most = self.limits().local_variables();
        if function.local_count as usize > most
            && let Some(excess) = object.body(function).filter(is_variable).nth(most)
        {
            require!(self, false, LIMIT, excess, "a function may have at most {most} variables");
        }
    }

    /// Reports a type that repeats an earlier one, unless it is an aggregate or a pointer.
    pub(super) fn unique_type(&mut self, object: &Object, known: &mut UniqueTypes<'a>) {
        let (at, Some(id)) = (self.at, self.at.result_id()) else { return };
        if may_be_declared_twice(at.op()) {
            return;
        }
        let first = *known.entry((at.opcode(), at.words_from(2))).or_insert(id);
        if first == id
            || object.extensions().any(|it| it == "SPV_VALIDATOR_ignore_type_decl_unique")
        {
            return;
        }
        let rule = Rule::section("2.8").code(codes::TYPE);
        require!(
            self,
            false,
            rule,
            Blame::from(at).see(first),
            "the type {} is declared twice, as only an aggregate or a pointer may be",
            self.names.type_name(id)
        );
        // Its users would be told that two equal types differ.
        self.mark_ill_typed();
    }
}
