//! The rules of decorations that depend on other decorations, or that follow groups to their targets.

use rustc_hash::FxHashSet;
use spvweld_binary::facts::{DeclaredType, Types};
use spvweld_binary::view::{self, AnyDecorate, View};
use spvweld_binary::{AppliedDecoration, Id, Instruction};
use spvweld_diagnostics::codes::target as codes;
use spvweld_spec::grammar::Kind;
use spvweld_spec::spirv::Decoration::{self, *};
use spvweld_spec::spirv::{
    Capability, FPFastMathMode as FastMath, Op, Scope, StorageClass as Class,
};

use super::{CallGraph, DeclaredVariable, Rules};
use crate::Stages;
use crate::condition::When;
use crate::need::enumerant_name;
use crate::rule::{Rule, require};
use crate::scan::decoration_target_fault;

const DECORATION: Rule = Rule::section("3.2.19");
const HEAP: Rule = Rule::document("SPV_EXT_descriptor_heap");

/// A broken rule, and the rest of a sentence that begins with the decoration.
type Fault = (Rule, &'static str);

impl<'a> Rules<'a> {
    pub(super) fn decorations(&mut self) {
        let (object, mut descriptors) = (self.object, None);
        for decoration in object.all_decorations() {
            let fault = match Decoration::of(decoration.kind()) {
                ArrayStrideIdEXT | OffsetIdEXT => {
                    let holders = descriptors.get_or_insert_with(|| self.descriptor_holders());
                    self.heap_layout_fault(decoration, holders).map(|fault| (HEAP, fault))
                }
                BuiltIn => {
                    let variable = DeclaredVariable::of(object, decoration.target);
                    if let Some(local) = variable.filter(|it| it.is(Class::Function)) {
                        self.builtin_variable(&local);
                    }
                    None
                }
                kind => self.decoration_fault(decoration, kind),
            };
            let Some((rule, fault)) = fault else { continue };
            // spirv-val does not pass on what a group is given after it has been applied.
            let given_to = decoration.instruction.view::<AnyDecorate>().target();
            let is_late = given_to != decoration.target
                && object.types().definition(given_to).offset < decoration.instruction.offset;
            let rule = if is_late { rule.unenforced() } else { rule };
            require!(
                self,
                false,
                rule.code(codes::DECORATION),
                self.annotation_place(decoration.instruction, decoration.target),
                "the decoration `{}` {fault}",
                enumerant_name(Kind::Decoration, decoration.kind())
            );
        }
    }

    fn decoration_fault(&self, it: AppliedDecoration<'a>, kind: Decoration) -> Option<Fault> {
        let types = self.object.types();
        let target = || types.definition(it.target);
        // The scan has checked the targets that an `OpDecorate` names itself.
        let is_of_group = || it.instruction.view::<AnyDecorate>().target() != it.target;
        match (kind, it.member) {
            (Coherent | Volatile, member) if member.is_some() || is_of_group() => Some((
                DECORATION.when(When::VULKAN_MODEL),
                "is not in the Vulkan memory model, which has memory operands in its place",
            )),
            (Component, Some(member)) => {
                component_fault(types.get(it.target).member(member as usize), it.value())
            }
            (Uniform | UniformId, Some(_)) if is_of_group() => {
                Some((DECORATION, "cannot be on a member of a struct"))
            }
            (_, Some(_)) => None,
            (Binding | DescriptorSet, None) => {
                let class = DeclaredVariable::of(self.object, it.target)?.class;
                // A variable that has both gets one error.
                let is_excused = is_descriptor(class)
                    || class == Class::TileAttachmentQCOM
                    || is_of_group()
                    || kind == DescriptorSet && self.decorated.has(it.target, Binding);
                let rule = Rule::vuid("StandaloneSpirv-DescriptorSet-06491");
                (!is_excused)
                    .then_some((rule, "is only for buffers, images and samplers in Vulkan"))
            }
            (UniformId, None) => scope_fault(types, it.value()),
            (Component, None) => {
                let variable = DeclaredVariable::of(self.object, it.target)?;
                if !variable.is_input_or_output() {
                    return Some((DECORATION, "is only for inputs and outputs"));
                }
                component_fault(variable.pointee?, it.value())
            }
            (NonWritable | NonReadable, None) => {
                match decoration_target_fault(types, kind, target()) {
                    Some(fault) => is_of_group().then_some((DECORATION, fault)),
                    None => (!self.has_access_control(kind, target()))
                        .then_some((DECORATION, "is only for a buffer or a storage image")),
                }
            }
            // spirv-val follows a group only for these, and OpenCL's own tests rely on that.
            (
                RelaxedPrecision | Block | BufferBlock | Uniform | Location | NoSignedWrap
                | NoUnsignedWrap,
                None,
            ) if is_of_group() => {
                decoration_target_fault(types, kind, target()).map(|fault| (DECORATION, fault))
            }
            _ => None,
        }
    }

    fn has_access_control(&self, kind: Decoration, target: Instruction<'a>) -> bool {
        let pointer = self.object.types().of_result(target);
        let Some(class) = view::AnyPointerType::of(*pointer).map(|it| it.storage_class()) else {
            return true;
        };
        let of = pointer.pointee().without_arrays();
        let has = |decoration| self.decorated.has(of.id, decoration);
        match (target.op(), class) {
            (Op::RawAccessChainNV, _) => true,
            (Op::BufferPointerEXT, _) => kind != NonWritable || class != Class::Uniform,
            (Op::Variable | Op::UntypedVariableKHR, Class::Function | Class::Private) => {
                kind == NonWritable
            }
            _ if pointer.is(Op::TypeUntypedPointerKHR) => {
                matches!(class, Class::Uniform | Class::StorageBuffer | Class::UniformConstant)
            }
            (_, Class::Uniform) => has(Block) || has(BufferBlock),
            (_, Class::StorageBuffer) => has(Block),
            (_, Class::UniformConstant | Class::TileAttachmentQCOM) => {
                of.is(Op::TypeTensorARM)
                    || view::TypeImage::of(*of).is_some_and(|image| image.sampled() == 2)
            }
            _ => false,
        }
    }

    /// The types that are descriptors or contain one.
    fn descriptor_holders(&self) -> FxHashSet<Id> {
        self.types_containing(|of| {
            matches!(
                of.op(),
                Op::TypeSampler
                    | Op::TypeImage
                    | Op::TypeSampledImage
                    | Op::TypeBufferEXT
                    | Op::TypeAccelerationStructureKHR
                    | Op::TypeTensorARM
            )
        })
    }

    fn heap_layout_fault(
        &self,
        decoration: AppliedDecoration<'a>,
        holders: &FxHashSet<Id>,
    ) -> Option<&'static str> {
        let types = self.object.types();
        let (target, amount) = (types.get(decoration.target), types.of_value(decoration.value()));
        let is_stride = decoration.is(ArrayStrideIdEXT);
        Some(match decoration.member {
            _ if is_stride && !target.is_array() => "is only for an array type",
            None if !is_stride => "is only for a member of a struct",
            _ if !amount.is(Op::TypeInt) || amount.width() != Some(32) => "takes a 32-bit integer",
            _ if !holders.contains(&target.id) => "is only for a type that holds a descriptor",
            _ if is_stride && types.fixed_integer(decoration.value()) == Some(0) => {
                "cannot be zero"
            }
            _ => return None,
        })
    }

    /// The scan checks the instructions of functions against `FPFastMathDefault`. This checks the
    /// specialization constants that those functions use.
    pub(super) fn fast_math_constants(&mut self, graph: &CallGraph<'a>) {
        if !self.has(Capability::FloatControls2) {
            return;
        }
        let object = self.object;
        let reached = object.functions().iter();
        let reached =
            reached.filter(|it| graph.stages(it.id).meets(Stages::WITH_FAST_MATH_DEFAULT));
        let used: FxHashSet<Id> = reached.flat_map(|it| object.mentions(it)).copied().collect();
        for it in object.all_decorations().filter(|it| used.contains(&it.target)) {
            let is_fast = it.is(FPFastMathMode) && it.value() & FastMath::FAST.bits() != 0;
            require!(
                self,
                !is_fast && !it.is(NoContraction),
                Rule::document("SPV_KHR_float_controls2").code(codes::DECORATION),
                self.annotation_place(it.instruction, it.target),
                "an entry point with `FPFastMathDefault` uses {}, which is `Fast` or `NoContraction`",
                self.names.name(it.target)
            );
        }
    }

    /// Vulkan asks this of every descriptor, whether or not an entry point uses it.
    pub(super) fn descriptor_bindings(&mut self) {
        // An untyped variable without a Data Type is a heap, or has an error of its own.
        for variable in DeclaredVariable::globals(self.object).filter(|it| it.pointee.is_some()) {
            let has = |decoration| self.decorated.has(variable.id, decoration);
            require!(
                self,
                !is_descriptor(variable.class)
                    || has(BuiltIn)
                    || has(DescriptorSet) && has(Binding),
                Rule::vuid("StandaloneSpirv-UniformConstant-06677").code(codes::DECORATION),
                variable.offset,
                "in Vulkan, {} needs a descriptor set and a binding",
                self.names.name(variable.id)
            );
        }
    }
}

fn is_descriptor(class: Class) -> bool {
    matches!(class, Class::Uniform | Class::StorageBuffer | Class::UniformConstant)
}

/// Checks the execution scope of a `UniformId`.
fn scope_fault(types: Types<'_>, scope: Id) -> Option<Fault> {
    let of = types.of_value(scope);
    if !of.is(Op::TypeInt) || of.width() != Some(32) {
        return Some((DECORATION, "takes its scope as a 32-bit integer"));
    }
    match Scope::from_u32(types.fixed_integer(scope)?) {
        Some(Scope::Workgroup | Scope::Subgroup) => None,
        Some(_) => Some((
            Rule::vuid("StandaloneSpirv-None-04636"),
            "takes the scope `Workgroup` or `Subgroup` in Vulkan",
        )),
        None => Some((DECORATION, "takes a scope that SPIR-V has")),
    }
}

/// Checks a `Component` of `first` on something of the type `of`.
fn component_fault(of: DeclaredType<'_>, first: u32) -> Option<Fault> {
    let of = of.without_arrays();
    let length = match of.op() {
        Op::TypeInt | Op::TypeFloat | Op::TypeVector | Op::TypeVectorIdEXT => {
            u64::from(of.vector_length().unwrap_or(1))
        }
        // A member that is not there has an error of its own.
        Op::Nop => return None,
        _ => {
            let rule = Rule::vuid("StandaloneSpirv-Component-10583");
            return Some((rule, "is only for a scalar, a vector, or an array of them"));
        }
    };
    let (first, is_wide) = (u64::from(first), of.scalar().width() == Some(64));
    let too_long = "is for a scalar or vector that ends by the fourth component";
    let (vuid, fault) = match is_wide {
        _ if first > 3 => ("StandaloneSpirv-Component-04920", too_long),
        false if first + length > 4 => ("StandaloneSpirv-Component-04921", too_long),
        true if length > 2 => ("StandaloneSpirv-Component-07703", too_long),
        true if first % 2 == 1 => ("StandaloneSpirv-Component-04923", "is 0 or 2 for 64 bits"),
        true if first + 2 * length > 4 => ("StandaloneSpirv-Component-04922", too_long),
        _ => return None,
    };
    Some((Rule::vuid(vuid), fault))
}
