//! Functions, calls, blocks and branches, and the miscellaneous instructions.

use spvweld_binary::view::{self, View};
use spvweld_binary::{Id, Instructions};
use spvweld_diagnostics::codes::target as codes;
use spvweld_spec::spirv::{LoopControl, Scope, StorageClass};

use super::prelude::*;
use crate::condition::When;
use crate::rule::{Blame, Rule, require};

/// Text that has an error may have lost any part of a function.
const WHOLE: Rule = Rule::INSTRUCTION.when(When::WITHOUT_GAPS);

pub(super) const ROWS: &[Row] = rows! {
    Function () => Scan::parameter_count;
    FunctionCall (result: ANY, function: FUNCTION; argument: ANY) => |scan| {
        scan.call_signature();
        scan.call();
    };
    Return () => Scan::return_nothing;
    ReturnValue (value: NOT_VOID) => Scan::return_value;
    Phi (result: NOT_VOID; variable: ANY_ID) => Scan::phi;
    SelectionMerge (merge_block: LABEL);
    LoopMerge (merge_block: LABEL, continue_target: LABEL) => Scan::loop_control;
    Branch (target_label: LABEL);
    BranchConditional (condition: BOOL, true_label: LABEL, false_label: LABEL) => Scan::branch_weights;
    Switch (selector: INTEGER, default: LABEL; target: LABEL) => Scan::switch_cases;
    Kill | TerminateInvocation | DemoteToHelperInvocation () => |scan| scan.only_in(Stages::FRAGMENT);
    IsHelperInvocationEXT (result: BOOL) => |scan| scan.only_in(Stages::FRAGMENT);
    LifetimeStart | LifetimeStop (pointer: POINTER.in_class(&[StorageClass::Function])) => Scan::lifetime;
    AbortKHR (message_type: TYPE, message: ANY) => Scan::abort;

    // spirv-val also takes a type for the pointer.
    SizeOf (result: ANY, pointer: ANY_ID) => Scan::size_of;
    AssumeTrueKHR (condition: BOOL);
    ExpectKHR (result: INTEGERS.or(&BOOLS), value: type_of(result), expected_value: type_of(result));
    ReadClockKHR (result: U64.or(&U32.vector(2)), scope: I32) => Scan::clock_scope;
    Line (file: STRING);
};

impl<'a> Scan<'a> {
    pub(super) fn signature_of(&self, function: Id) -> Option<view::TypeFunction<'a>> {
        View::of(
            self.types
                .definition(view::Function::of(self.types.definition(function))?.function_type()),
        )
    }

    /// The form of a function has been checked, except that parameters may be missing at the end.
    fn parameter_count(&mut self) {
        let Some(signature) = self.signature_of(self.at.result_id().unwrap_or(0)) else { return };
        let head = Instructions::within(self.types.words, self.at.end()..u32::MAX);
        let head = head.take_while(|it| !matches!(it.op(), Op::Label | Op::FunctionEnd));
        let (given, count) = (
            head.filter(|it| it.is(Op::FunctionParameter)).count(),
            signature.parameter_types().len(),
        );
        require!(
            self,
            given >= count,
            Rule::INSTRUCTION.unenforced(),
            self.at,
            "the type of this function has {count} parameters, but the function declares {given}"
        );
    }

    /// A fragment does not have its callees, and MLIR's verifier has this rule for text.
    fn call_signature(&mut self) {
        let call: view::FunctionCall = self.at.view();
        let Some(signature) = self.signature_of(call.function()) else { return };
        let (names, returned) = (self.names, signature.return_type());
        let callee = names.name(call.function());
        let expected = format_args!("what {callee} returns, {}", names.type_name(returned));
        self.expect(
            call.result_type() == returned,
            Rule::INSTRUCTION,
            call.result_type(),
            expected,
        );
        let (count, given) = (signature.parameter_types().len(), call.arguments().len());
        if !require!(
            self,
            given == count,
            Rule::INSTRUCTION,
            (self.at, call.function()),
            "{callee} takes {count} arguments, but the call has {given}"
        ) {
            return;
        }
        for (number, (&id, &ty)) in
            (1..).zip(call.arguments().iter().zip(signature.parameter_types()))
        {
            let expected = format_args!(
                "of the type of parameter {number} of {callee}, {}",
                names.type_name(ty)
            );
            let own = self.types.of_value(id).id;
            if own != ty {
                let before_legalization =
                    Rule::INSTRUCTION.only_if(|it| !it.target.features.before_hlsl_legalization);
                let rule = if self.is_legalizable(own, ty) {
                    before_legalization
                } else {
                    Rule::INSTRUCTION
                };
                self.expect(false, rule, id, expected);
            }
        }
    }

    /// Whether legalizing HLSL can make an argument of the type `own` fit a `parameter`: they point
    /// to types that match logically, and the parameter has no decoration that the argument lacks.
    #[cold]
    fn is_legalizable(&self, own: Id, parameter: Id) -> bool {
        let Some((object, _)) = self.names.module else { return false };
        let decorations =
            |id| object.decorations(id).map(|it| (it.member, it.kind(), it.parameters()));
        let covers =
            |own, other| decorations(other).all(|it| decorations(own).any(|known| known == it));
        let [pointee, wanted] = [own, parameter].map(|it| self.summary(it).pointee);
        pointee != 0
            && wanted != 0
            && self.match_logically(pointee, wanted)
            && covers(own, parameter)
            && covers(pointee, wanted)
    }

    fn return_nothing(&mut self) {
        let returned = self.return_type();
        require!(
            self,
            self.type_is(returned, &VOID),
            WHOLE,
            self.at,
            "`OpReturn` gives no value, but the function returns {}",
            self.names.type_name(returned)
        );
    }

    fn return_value(&mut self) {
        let (value, returned) = (self.at.view::<view::ReturnValue>().value(), self.return_type());
        let fits = returned == 0 || self.types.of_value(value).id == returned;
        let expected =
            format_args!("of the function's return type, {}", self.names.type_name(returned));
        self.expect(fits, WHOLE, value, expected);
        self.variable_pointers(self.traits_of_value(value), "returning a pointer");
    }

    /// The parents are held against the control-flow graph at the end of the function.
    fn phi(&mut self) {
        let phi: view::Phi = self.at.view();
        for &[value, parent] in phi.values_and_parents() {
            if self.types.definitions.offset(value).is_some() && !self.is_broken(value) {
                let is_value = require!(
                    self,
                    self.is(value, &ANY),
                    WHOLE,
                    (self.at, value),
                    "the Variable of `OpPhi` must be a value, but {}",
                    self.names.found(value)
                );
                if !is_value || !self.has_type(value, phi.result_type()) {
                    return self.mark_ill_typed();
                }
            }
            if !require!(
                self,
                self.is(parent, &LABEL),
                WHOLE,
                (self.at, parent),
                "the Parent of `OpPhi` must be a label, but {}",
                self.names.found(parent)
            ) {
                return self.mark_ill_typed();
            }
        }
    }

    fn loop_control(&mut self) {
        let control = self.at.view::<view::LoopMerge>().loop_control();
        let at = self.at;
        let blame = || Blame::word(at, view::LoopMerge::LOOP_CONTROL);
        let unrolling = [
            (LoopControl::UNROLL, "Unroll"),
            (LoopControl::PEEL_COUNT, "PeelCount"),
            (LoopControl::PARTIAL_COUNT, "PartialCount"),
        ];
        let contrary = unrolling
            .into_iter()
            .find(|it| control.has(it.0) && control.has(LoopControl::DONT_UNROLL));
        if let Some((_, name)) = contrary {
            require!(
                self,
                false,
                Rule::INSTRUCTION,
                blame(),
                "a loop cannot be both `{name}` and `DontUnroll`"
            );
        } else if control.parameter(LoopControl::ITERATION_MULTIPLE) == Some(0) {
            require!(
                self,
                false,
                Rule::INSTRUCTION,
                blame(),
                "the `IterationMultiple` of a loop must be greater than zero"
            );
        }
    }

    fn branch_weights(&mut self) {
        let count = self.at.view::<view::BranchConditional>().branch_weights().len();
        require!(
            self,
            matches!(count, 0 | 2),
            Rule::INSTRUCTION,
            self.at,
            "`OpBranchConditional` must have two weights or none, but has {count}"
        );
    }

    fn switch_cases(&mut self) {
        let switch: view::Switch = self.at.view();
        let ty = self.types.of_value(switch.selector()).id;
        let length = self.summary(ty).width.div_ceil(32).max(1) as usize;
        let cases = switch.literals_and_targets().chunks_exact(length + 1);
        let most = self.limits().switch_branches();
        let (count, limit) = (cases.len(), Rule::section("2.17").code(codes::LIMIT));
        require!(
            self,
            count <= most,
            limit,
            self.at,
            "a switch may have at most {most} cases, but this has {count}"
        );
        for (number, case) in cases.enumerate() {
            self.literal_number(
                ty,
                &case[..length],
                view::Switch::DEFAULT + 1 + number * (length + 1),
            );
        }
    }

    /// `SPV_KHR_abort`
    fn abort(&mut self) {
        let abort: view::AbortKHR = self.at.view();
        let fits =
            self.match_logically(abort.message_type(), self.types.of_value(abort.message()).id);
        let expected = format_args!(
            "of a type that logically matches {}",
            self.names.type_name(abort.message_type())
        );
        self.expect(fits, Rule::INSTRUCTION, abort.message(), expected);
    }

    /// `SPV_KHR_shader_clock`
    fn clock_scope(&mut self) {
        let id = self.at.view::<view::ReadClockKHR>().scope();
        let Some(scope) = self.types.fixed_integer(id).map(Scope::of) else { return };
        let is_for_shaders = matches!(scope, Scope::Subgroup | Scope::Device);
        let rule = Rule::vuid("StandaloneSpirv-OpReadClockKHR-04652");
        require!(
            self,
            is_for_shaders,
            rule,
            (self.at, id),
            "the scope of a clock must be `Subgroup` or `Device`, but is `{scope:?}`"
        );
        let rule = Rule::document("cl_khr_kernel_clock").when(When::OPENCL);
        require!(
            self,
            is_for_shaders || scope == Scope::Workgroup,
            rule,
            (self.at, id),
            "the scope of a clock must be `Subgroup`, `Workgroup` or `Device`, but is `{scope:?}`"
        );
    }
}
