//! What each decoration may be on.

use spvweld_binary::view::{self, View};
use spvweld_binary::{Instruction, is_non_semantic, walk_ids};
use spvweld_diagnostics::codes::target as codes;
use spvweld_spec::grammar::{Kind, Properties};
use spvweld_spec::spirv::Decoration::{self, *};
use spvweld_spec::spirv::{FPRoundingMode as Rounding, Op, StorageClass as Class};

use super::faults::Template;
use super::types::Traits;
use super::{Scan, ScannedWords};
use crate::condition::When;
use crate::need::{enumerant_name, one_of};
use crate::rule::Rule;
use crate::{Need, Stages};

impl<'a> Scan<'a> {
    pub(crate) fn decoration(&mut self, decorate: view::Decorate<'a>) {
        let (target, kind) = (self.types.definition(decorate.target()), decorate.decoration().kind);
        // The outline has the decorations of types, symbols and parameters.
        let is_of_outline = target.result_type().is_none()
            || matches!(target.op(), Op::Function | Op::FunctionParameter);
        // spirv-val does not look at what a group is applied to, and OpenCL's own tests rely on that.
        if self.scanned == ScannedWords::Fragment && is_of_outline || target.is(Op::DecorationGroup)
        {
            return;
        }
        let fault = self.target_fault(kind, target).map(|fault| (When::ALWAYS, fault));
        let fault = fault.or_else(|| Some((When::VULKAN, self.vulkan_fault(kind, target)?)));
        if let Some((when, message)) = fault {
            self.blame(target, when, message);
        }
        if matches!(kind, Coherent | Volatile) && fault.is_none() {
            self.blame(
                target,
                When::VULKAN_MODEL,
                "the Vulkan memory model has memory operands in place of {decoration}",
            );
        }
        if kind == FPRoundingMode {
            self.rounding_mode(target);
        }
    }

    fn decoration_parameter(&self) -> u32 {
        self.at.view::<view::Decorate>().decoration().parameter().unwrap_or(0)
    }

    /// Reports the current `OpDecorate` at its target.
    fn blame(&mut self, target: Instruction<'a>, when: When, message: &'static str) {
        let kind = self.at.view::<view::Decorate>().decoration().kind;
        let (rule, name) = (
            Rule::INSTRUCTION.code(codes::DECORATION),
            enumerant_name(Kind::Decoration, kind as u32),
        );
        self.report_template(
            rule.when(when),
            target.offset,
            Template { message, name, allowed: Stages::NONE },
        );
    }

    fn target_fault(&self, kind: Decoration, target: Instruction<'a>) -> Option<&'static str> {
        let op = target.op();
        let is_variable = matches!(op, Op::Variable | Op::UntypedVariableKHR);
        let is_memory = || {
            let is_pointer = self.types.of_result(target).is_pointer();
            is_variable
                || is_pointer
                    && matches!(
                        op,
                        Op::FunctionParameter | Op::RawAccessChainNV | Op::BufferPointerEXT
                    )
        };
        let (is_allowed, fault) = match kind {
            SpecId => (
                matches!(
                    op,
                    Op::SpecConstant
                        | Op::SpecConstantTrue
                        | Op::SpecConstantFalse
                        | Op::SpecConstantDataKHR
                ),
                "{decoration} is only for a scalar specialization constant",
            ),
            Block | BufferBlock | GLSLShared | GLSLPacked | CPacked => {
                (op == Op::TypeStruct, "{decoration} is only for a struct")
            }
            ArrayStride => (
                matches!(
                    op,
                    Op::TypeArray
                        | Op::TypeRuntimeArray
                        | Op::TypePointer
                        | Op::TypeUntypedPointerKHR
                ),
                "{decoration} is only for an array or pointer type",
            ),
            RowMajor | ColMajor | MatrixStride => {
                (false, "{decoration} is only for a member of a struct")
            }
            NonWritable | NonReadable
                if op == Op::Variable && !self.has_access_control(kind, target) =>
            {
                (false, "{decoration} is only for a buffer or a storage image")
            }
            NoPerspective | Flat | Patch | Centroid | Sample | Restrict | Aliased | Volatile
            | Coherent | NonWritable | NonReadable | XfbBuffer | XfbStride | Component | Stream
            | RestrictPointer | AliasedPointer => {
                (is_memory(), "{decoration} is only for a variable or a pointer parameter")
            }
            Invariant | Constant | Location | Index | Binding | DescriptorSet
            | InputAttachmentIndex => (is_variable, "{decoration} is only for a variable"),
            BuiltIn => (
                is_variable || op.has(Properties::DECLARES_CONSTANT),
                "{decoration} is only for a variable or a constant",
            ),
            NoSignedWrap | NoUnsignedWrap => (
                matches!(
                    op,
                    Op::IAdd
                        | Op::ISub
                        | Op::IMul
                        | Op::ShiftLeftLogical
                        | Op::SNegate
                        | Op::ExtInst
                ),
                "{decoration} is only for an integer sum, difference, product, negation or left shift",
            ),
            _ => return None,
        };
        (!is_allowed).then_some(fault)
    }

    fn has_access_control(&self, kind: Decoration, variable: Instruction<'a>) -> bool {
        match variable.view::<view::Variable>().storage_class() {
            Class::Function | Class::Private => kind == NonWritable,
            Class::Input | Class::Output | Class::Workgroup | Class::PushConstant => false,
            Class::UniformConstant if kind == NonWritable => {
                let of = self.types.of_result(variable).pointee().without_arrays();
                let is_sampled = view::TypeImage::of(*of).is_some_and(|it| it.sampled() == 1);
                !is_sampled && !matches!(of.op(), Op::TypeSampler | Op::TypeSampledImage)
            }
            _ => true,
        }
    }

    fn vulkan_fault(&self, kind: Decoration, target: Instruction<'a>) -> Option<&'static str> {
        let class = self.types.of_result(target).storage_class()?;
        let is_descriptor = matches!(
            class,
            Class::StorageBuffer
                | Class::Uniform
                | Class::UniformConstant
                | Class::TileAttachmentQCOM
        );
        let is_unlocated = is_descriptor
            || matches!(
                class,
                Class::Function | Class::Private | Class::Workgroup | Class::PushConstant
            );
        let for_interfaces = "in Vulkan, {decoration} is only for inputs and outputs";
        let (is_allowed, fault) = match kind {
            Component if !is_unlocated => (
                self.fits_components(target),
                "in Vulkan, {decoration} is for a scalar or vector that ends by the fourth component",
            ),
            Location | Component => (!is_unlocated, for_interfaces),
            Binding => {
                (is_descriptor, "in Vulkan, {decoration} is only for buffers, images and samplers")
            }
            Flat | NoPerspective | Centroid | Sample | Invariant => {
                (matches!(class, Class::Input | Class::Output), for_interfaces)
            }
            Index => (class == Class::Output, "in Vulkan, {decoration} is only for outputs"),
            InputAttachmentIndex => {
                (class == Class::UniformConstant, "in Vulkan, {decoration} is only for images")
            }
            _ => return None,
        };
        (!is_allowed).then_some(fault)
    }

    fn fits_components(&self, variable: Instruction<'a>) -> bool {
        let of = self.types.of_result(variable).pointee().without_arrays();
        let length = match of.op() {
            Op::TypeInt | Op::TypeFloat | Op::TypeVector => {
                u64::from(of.vector_length().unwrap_or(1))
            }
            // It nests too deep, which has its own error.
            Op::TypeArray => return true,
            _ => return false,
        };
        let (first, each) = (
            u64::from(self.decoration_parameter()),
            if of.scalar().width() == Some(64) { 2 } else { 1 },
        );
        first % each == 0 && first + length * each <= 4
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

    fn rounding_mode(&mut self, target: Instruction<'a>) {
        if !target.is(Op::FConvert) {
            return self.blame(
                target,
                When::SHADER,
                "in a shader, {decoration} is only for `OpFConvert`",
            );
        }
        if ![Rounding::RTE as u32, Rounding::RTZ as u32].contains(&self.decoration_parameter()) {
            self.blame(target, When::VULKAN, "in Vulkan, {decoration} is `RTE` or `RTZ`");
        }
        let one_of = one_of!(StorageBuffer16BitAccess, StoragePushConstant16, StorageInputOutput16);
        self.need(Need::new(one_of, "in Vulkan, a rounding mode").when(When::VULKAN));
    }
}
