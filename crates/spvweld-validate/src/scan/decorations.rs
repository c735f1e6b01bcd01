//! What each decoration may be on.

use spvweld_binary::facts::Types;
use spvweld_binary::view::{self, View};
use spvweld_binary::{Instruction, is_non_semantic, walk_ids};
use spvweld_diagnostics::codes::target as codes;
use spvweld_spec::grammar::{Kind, Properties};
use spvweld_spec::spirv::Decoration::{self, *};
use spvweld_spec::spirv::{
    self, Capability, FPFastMathMode as FastMath, FPRoundingMode as Rounding, Op,
    StorageClass as Class,
};

use super::types::Traits;
use super::{Scan, ScannedWords};
use crate::condition::When;
use crate::need::{enumerant_name, one_of};
use crate::rule::{Blame, Rule, require};
use crate::{Need, Stages};

const DECORATION: Rule = Rule::section("3.2.19");
const FLOAT_CONTROLS: Rule = Rule::document("SPV_KHR_float_controls2");

/// If `kind` cannot be on `target`, the rest of a sentence that begins with the decoration.
pub(crate) fn decoration_target_fault(
    types: Types<'_>,
    kind: Decoration,
    target: Instruction<'_>,
) -> Option<&'static str> {
    let op = target.op();
    let is_variable = matches!(op, Op::Variable | Op::UntypedVariableKHR);
    let (is_allowed, fault) = match kind {
        RelaxedPrecision => (!op.has(Properties::DECLARES_TYPE), "cannot be on a type"),
        SpecId => (
            matches!(
                op,
                Op::SpecConstant
                    | Op::SpecConstantTrue
                    | Op::SpecConstantFalse
                    | Op::SpecConstantDataKHR
            ),
            "is only for a scalar specialization constant",
        ),
        Block | BufferBlock | GLSLShared | GLSLPacked | CPacked => {
            (op == Op::TypeStruct, "is only for a struct")
        }
        ArrayStride => (
            matches!(
                op,
                Op::TypeArray | Op::TypeRuntimeArray | Op::TypePointer | Op::TypeUntypedPointerKHR
            ),
            "is only for an array or pointer type",
        ),
        RowMajor | ColMajor | MatrixStride => (false, "is only for a member of a struct"),
        NoPerspective | Flat | Patch | Centroid | Sample | Restrict | Aliased | Volatile
        | Coherent | NonWritable | NonReadable | XfbBuffer | XfbStride | Component | Stream
        | RestrictPointer | AliasedPointer | PerPrimitiveEXT => (
            is_variable
                || matches!(
                    op,
                    Op::FunctionParameter | Op::RawAccessChainNV | Op::BufferPointerEXT
                ) && types.of_result(target).is_pointer(),
            "is only for a variable or a pointer parameter",
        ),
        Invariant | Constant | Location | Index | Binding | DescriptorSet
        | InputAttachmentIndex => (is_variable, "is only for a variable"),
        BuiltIn => (
            is_variable || op.has(Properties::DECLARES_CONSTANT),
            "is only for a variable or a constant",
        ),
        Uniform | UniformId => (
            target.result_type().is_some() && !types.of_result(target).is(Op::TypeVoid),
            "is only for a value",
        ),
        NoSignedWrap | NoUnsignedWrap => (
            matches!(
                op,
                Op::IAdd | Op::ISub | Op::IMul | Op::ShiftLeftLogical | Op::SNegate | Op::ExtInst
            ),
            "is only for an integer sum, difference, product, negation or left shift",
        ),
        _ => return None,
    };
    (!is_allowed).then_some(fault)
}

pub(crate) fn lacks_transform_flags(flags: FastMath) -> bool {
    flags.contains(FastMath::ALLOW_TRANSFORM)
        && !flags.contains(FastMath::ALLOW_CONTRACT | FastMath::ALLOW_REASSOC)
}

/// What Vulkan asks of the storage class of a decorated id, which has none unless it is a pointer.
fn vulkan_fault(kind: Decoration, class: Option<Class>) -> Option<(Rule, &'static str)> {
    use Class::*;
    let is_interface = matches!(class, Some(Input | Output));
    let for_interfaces = "is only for inputs and outputs in Vulkan";
    let (is_allowed, vuid, fault) = match kind {
        GLSLShared | GLSLPacked => (false, "StandaloneSpirv-GLSLShared-04669", "is not in Vulkan"),
        Location => (
            is_interface
                || matches!(
                    class?,
                    RayPayloadKHR
                        | IncomingRayPayloadKHR
                        | HitAttributeKHR
                        | CallableDataKHR
                        | IncomingCallableDataKHR
                        | ShaderRecordBufferKHR
                        | HitObjectAttributeNV
                        | HitObjectAttributeEXT
                        | TileImageEXT
                ),
            "StandaloneSpirv-Location-06672",
            for_interfaces,
        ),
        Flat | NoPerspective | Centroid | Sample => {
            (is_interface, "StandaloneSpirv-Flat-04670", for_interfaces)
        }
        Invariant => (is_interface, "StandaloneSpirv-Invariant-04677", for_interfaces),
        PerVertexKHR => (
            class == Some(Input),
            "StandaloneSpirv-PerVertexKHR-06777",
            "is only for inputs in Vulkan",
        ),
        InputAttachmentIndex => (
            class? == UniformConstant,
            "StandaloneSpirv-InputAttachmentIndex-06678",
            "is only for images in Vulkan",
        ),
        Index if class? != Output => {
            let rule = Rule::document("Vulkan, Fragment Output Interface").when(When::VULKAN);
            return Some((rule, "is only for outputs in Vulkan"));
        }
        _ => return None,
    };
    (!is_allowed).then_some((Rule::vuid(vuid), fault))
}

impl<'a> Scan<'a> {
    /// Checks the target of an `OpDecorate` or `OpDecorateId`.
    pub(crate) fn decoration(&mut self, decorate: view::AnyDecorate<'a>) {
        let (target, decoration) =
            (self.types.definition(decorate.target()), decorate.decoration());
        let (kind, value) = (decoration.kind, decoration.parameter().unwrap_or(0));
        // The outline has the decorations of types, symbols and parameters.
        let is_of_outline = target.result_type().is_none()
            || matches!(target.op(), Op::Function | Op::FunctionParameter);
        // The whole-module rules follow a group to its targets.
        if self.scanned == ScannedWords::Fragment && is_of_outline || target.is(Op::DecorationGroup)
        {
            return;
        }
        if let Some(fault) = decoration_target_fault(self.types, kind, target) {
            return self.blame(target, DECORATION, fault);
        }
        let pointer = view::AnyPointerType::of(*self.types.of_result(target));
        if let Some((rule, fault)) = vulkan_fault(kind, pointer.map(|it| it.storage_class())) {
            return self.blame(target, rule, fault);
        }
        let with_default = FLOAT_CONTROLS
            .only_if(|it| it.has(Capability::FloatControls2))
            .in_stages(Stages::WITH_FAST_MATH_DEFAULT);
        match kind {
            Coherent | Volatile => self.blame(
                target,
                DECORATION.when(When::VULKAN_MODEL),
                "is not in the Vulkan memory model, which has memory operands in its place",
            ),
            BuiltIn if target.op().has(Properties::DECLARES_CONSTANT) => {
                let is_size = value == spirv::BuiltIn::WorkgroupSize as u32;
                let in_kernels = DECORATION.only_if(|it| !it.has(Capability::Shader));
                let fault = "is only for a variable, except for a shader's `WorkgroupSize`";
                self.blame(target, if is_size { in_kernels } else { DECORATION }, fault);
            }
            FPRoundingMode => self.rounding_mode(target, value),
            NoContraction => {
                self.blame(target, with_default, "does not go with the mode `FPFastMathDefault`");
            }
            FPFastMathMode if lacks_transform_flags(FastMath::from_bits_retain(value)) => {
                let fault = "has `AllowTransform`, so it needs `AllowContract` and `AllowReassoc`";
                self.blame(target, FLOAT_CONTROLS, fault);
            }
            FPFastMathMode if value & FastMath::FAST.bits() != 0 => {
                self.blame(
                    target,
                    with_default,
                    "cannot be `Fast` with the mode `FPFastMathDefault`",
                );
            }
            _ => {}
        }
    }

    /// Reports the current decoration. Its target is blamed in text, which has no place for an
    /// annotation, and for a rule of some stages, since the place decides which stages reach it.
    fn blame(&mut self, target: Instruction<'a>, rule: Rule, fault: &str) {
        let decorate: view::AnyDecorate = self.at.view();
        let kind = decorate.decoration().kind;
        let is_on_annotation = self.scanned == ScannedWords::Binary && rule.stages == Stages::ALL;
        require!(
            self,
            false,
            rule.code(codes::DECORATION),
            match is_on_annotation {
                true => Blame::from((*decorate, decorate.target())),
                false => Blame::from(target.offset),
            },
            "the decoration `{}` {fault}",
            enumerant_name(Kind::Decoration, kind as u32)
        );
    }

    /// A shader has rounding modes only for the narrowing of what it stores.
    pub(crate) fn rounded_operands(&mut self, op: Op) {
        let (mut has_rounded, result) = (false, self.at.result_index());
        let _ = walk_ids(self.types.words, self.types.definitions, self.at, |index| {
            let id = self.at.word(index);
            has_rounded |= Some(index) != result
                && self.traits.get(id).has(Traits::ROUNDED)
                && self.types.definition(id).is(Op::FConvert);
        });
        let is_allowed = match op {
            _ if !has_rounded => return,
            Op::FConvert => true,
            Op::ExtInst => {
                let set = self
                    .types
                    .definitions
                    .extended_set(self.types.words, self.at.view::<view::ExtInst>().set());
                set.is_none_or(|set| is_non_semantic(set.name))
            }
            Op::Store => {
                let store: view::Store = self.at.view();
                self.types.of_value(store.object()).scalar().width() == Some(16)
                    && !matches!(
                        self.types.of_value(store.pointer()).storage_class(),
                        Some(Class::Function | Class::Private | Class::Workgroup)
                    )
            }
            _ => false,
        };
        let message = "in a shader, a value with a rounding mode can only be stored, as a 16-bit float in a buffer or output";
        self.forbid(!is_allowed, When::SHADER, codes::DECORATION, message);
    }

    fn rounding_mode(&mut self, target: Instruction<'a>, mode: u32) {
        if !target.is(Op::FConvert) {
            let rule = Rule::section("2.16.2").when(When::SHADER);
            self.blame(target, rule, "is only for `OpFConvert` in a shader");
            return self.kernel_rounding_mode(target);
        }
        if ![Rounding::RTE as u32, Rounding::RTZ as u32].contains(&mode) {
            let rule = Rule::vuid("StandaloneSpirv-FPRoundingMode-04675");
            self.blame(target, rule, "is `RTE` or `RTZ` in Vulkan");
        }
        let one_of = one_of!(StorageBuffer16BitAccess, StoragePushConstant16, StorageInputOutput16);
        self.need(Need::new(one_of, "in Vulkan, a rounding mode").when(When::VULKAN));
    }

    fn kernel_rounding_mode(&mut self, target: Instruction<'a>) {
        let extended = view::ExtInst::of(target).and_then(|call| {
            let set = self.types.definitions.extended_set(self.types.words, call.set())?;
            set.instruction(call.instruction())
        });
        if target.is(Op::FDiv) || extended.is_some_and(|it| it.name == "sqrt") {
            let phrase = "a rounding mode on a quotient or a square root";
            return self
                .need(Need::new(one_of!(RoundedDivideSqrtINTEL), phrase).when(When::KERNEL));
        }
        let is_conversion = matches!(
            target.op(),
            Op::ConvertFToU | Op::ConvertFToS | Op::ConvertSToF | Op::ConvertUToF
        );
        if !is_conversion {
            let rule = DECORATION.only_if(|it| !it.has(Capability::Shader));
            self.blame(target, rule, "is only for a conversion to or from floating point");
        }
    }
}
