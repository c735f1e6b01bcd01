//! The instructions that find a part of what a pointer points to, or its length.

use spvweld_binary::Id;
use spvweld_binary::facts::DeclaredType;
use spvweld_binary::view::{self, AnyAccessChain, AnyVariable, View};
use spvweld_diagnostics::codes::target as codes;
use spvweld_spec::spirv::StorageClass::{self, *};
use spvweld_spec::spirv::{Capability, Decoration, Dim, Op, RawAccessChainOperands};

use super::Scan;
use super::types::Traits;
use crate::Need;
use crate::condition::When;
use crate::need::one_of;
use crate::rule::{Rule, require};

impl<'a> Scan<'a> {
    pub(crate) fn access_chain(&mut self) {
        let chain: AnyAccessChain = self.at.view();
        let base = self.types.of_value(chain.base());
        let indexed = chain.base_type().map_or_else(|| base.pointee(), |id| self.types.get(id));
        self.clip_or_cull(chain.base());
        if let Some(element) = chain.element() {
            self.pointer_arithmetic(base, indexed, element);
        }
        if chain.base_type().is_some() {
            self.reinterpreted_base(chain.base(), indexed);
        }
        if self.traits.seen().has(Traits::NON_UNIFORM) {
            self.descriptor_index(chain, indexed);
        }
        let (count, most) = (chain.indexes().len(), self.limits().access_chain_indexes());
        require!(
            self,
            count <= most,
            Rule::section("2.17").code(codes::LIMIT),
            self.at,
            "an access chain may have at most {most} indexes, but this one has {count}"
        );
        let reached = chain.indexes().iter().try_fold(indexed, |of, &index| self.part(of, index));
        if let Some(reached) = reached.filter(|_| chain.base_type().is_none()) {
            let name = self.names.type_name(reached.id);
            self.expect(
                self.summary(chain.result_type()).pointee == reached.id,
                Rule::INSTRUCTION,
                chain.result_type(),
                format_args!("a pointer to {name}, which the indexes lead to"),
            );
        }
    }

    /// The type of the part of `of` that `index` selects. There is none after a fault.
    #[inline]
    fn part(&mut self, of: DeclaredType<'a>, index: Id) -> Option<DeclaredType<'a>> {
        if of.is(Op::TypeStruct) {
            return self.member(of, index);
        }
        let part = match view::TypeNodePayloadArrayAMDX::of(*of) {
            Some(payloads) => self.types.get(payloads.payload_type()),
            None => of.element(),
        };
        if part.id == 0 || of.is(Op::TypeTensorARM) {
            let (name, reached) = (self.op_name(), self.names.type_name(of.id));
            let message = format!("{name} has too many indexes: {reached} has no parts");
            if self.may_report(&Rule::INSTRUCTION) {
                self.report_ill_typed(Rule::INSTRUCTION, (self.at, index).into(), message);
            }
            return None;
        }
        if let Some(value) = self.exact_integer(index).filter(|&it| it < 0) {
            require!(
                self,
                self.class_of(self.at.view::<AnyAccessChain>().base())
                    == Some(PhysicalStorageBuffer),
                Rule::section("2.16.1").when(When::LOGICAL),
                (self.at, index),
                "with logical addressing, an index cannot be negative, but this one is {value}"
            );
        }
        Some(part)
    }

    fn member(&mut self, of: DeclaredType<'a>, index: Id) -> Option<DeclaredType<'a>> {
        let Some(value) = self.exact_integer(index) else {
            let rule = Rule::INSTRUCTION.when(When::WITHOUT_GAPS);
            self.expect(
                false,
                rule,
                index,
                "an `OpConstant` where it selects a member of a struct",
            );
            return None;
        };
        let members = of.member_types();
        let member = usize::try_from(value).ok().and_then(|it| members.get(it));
        if member.is_none() {
            let next = spvweld_binary::Instruction::at(self.types.words, of.end());
            require!(
                self,
                next.is_some_and(|it| it.is(Op::TypeStructContinuedINTEL)),
                Rule::INSTRUCTION,
                (self.at, index),
                "{} has no member {value}: it has {}",
                self.names.type_name(of.id),
                members.len()
            );
        }
        member.map(|&id| self.types.get(id))
    }

    fn pointer_arithmetic(
        &mut self,
        base: DeclaredType<'a>,
        indexed: DeclaredType<'a>,
        element: Id,
    ) {
        let Some(class) = view::AnyPointerType::of(*base).map(|it| it.storage_class()) else {
            return;
        };
        let rule = Rule::INSTRUCTION.code(codes::LAYOUT).when(When::SHADER);
        let rule = match class {
            Uniform | StorageBuffer | PhysicalStorageBuffer | PushConstant => Some(rule),
            Workgroup => {
                Some(rule.only_if(|it| it.has(Capability::WorkgroupMemoryExplicitLayoutKHR)))
            }
            _ => None,
        };
        if let Some(rule) = rule {
            require!(
                self,
                self.traits.get(base.id).has(Traits::POINTER_STRIDE)
                    || self.is_decorated(base.id, Decoration::ArrayStrideIdEXT),
                rule,
                self.at,
                "in a shader, {} needs a base whose pointer type has an `ArrayStride`",
                self.op_name()
            );
        }
        if self.is_block(indexed)
            && let Some(value) = self.exact_integer(element)
        {
            require!(
                self,
                value == 0,
                Rule::INSTRUCTION,
                (self.at, element),
                "the Element of {} must be 0 for a pointer to a block, but it is {value}",
                self.op_name()
            );
        }
    }

    fn is_block(&self, of: DeclaredType<'a>) -> bool {
        // A struct also has the traits of its members, but no block is a member of a struct.
        of.is(Op::TypeStruct) && self.traits.get(of.id).has(Traits::ANY_BLOCK)
    }

    /// An array of blocks is an array of descriptors, so it cannot be read as anything else.
    fn reinterpreted_base(&mut self, base: Id, base_type: DeclaredType<'a>) {
        let mut variable = self.types.definition(base);
        for _ in 0..spvweld_diagnostics::limits::MAX_NESTING {
            let Some(copy) = view::CopyObject::of(variable) else { break };
            variable = self.types.definition(copy.operand());
        }
        if self.is_symbol(variable) {
            return;
        }
        let held = self.held_type(variable);
        let is_of_blocks = |of: DeclaredType<'a>| of.is_array() && self.is_block(of.element());
        require!(
            self,
            held.id == base_type.id || !is_of_blocks(held) && !is_of_blocks(base_type),
            Rule::document("SPV_KHR_untyped_pointers"),
            (self.at, base_type.id),
            "if the Base Type or the Base of {} is an array of blocks, both must be that array, but they are {} and {}",
            self.op_name(),
            self.names.type_name(base_type.id),
            self.names.type_name(held.id)
        );
    }

    /// Vulkan's "Shader Resource Interface" has a capability for each kind of descriptor whose
    /// array is indexed by a value that is not dynamically uniform.
    fn descriptor_index(&mut self, chain: AnyAccessChain<'a>, indexed: DeclaredType<'a>) {
        let Some(&index) = chain.indexes().first().filter(|_| indexed.is_array()) else { return };
        let is_marked = |id| self.traits.get(id).has(Traits::NON_UNIFORM);
        if !is_marked(index) && !is_marked(chain.result_id())
            || self.types.fixed_integer(index).is_some()
        {
            return;
        }
        let (descriptor, base) = (indexed.without_arrays(), self.types.definition(chain.base()));
        let is_buffer = descriptor.is(Op::TypeStruct)
            && (AnyVariable::of(base).is_some() || self.is_symbol(base));
        let image = descriptor.image().map(|it| (it.dim(), it.sampled() == 2));
        let one_of = match (self.class_of(chain.base()), image) {
            (Some(UniformConstant), Some(image)) => match image {
                (Dim::DimSubpassData, _) => one_of!(InputAttachmentArrayNonUniformIndexing),
                (Dim::DimBuffer, false) => one_of!(UniformTexelBufferArrayNonUniformIndexing),
                (Dim::DimBuffer, true) => one_of!(StorageTexelBufferArrayNonUniformIndexing),
                (_, false) => one_of!(SampledImageArrayNonUniformIndexing),
                (_, true) => one_of!(StorageImageArrayNonUniformIndexing),
            },
            (Some(UniformConstant), None) => match descriptor.op() {
                Op::TypeSampler => one_of!(SampledImageArrayNonUniformIndexing),
                Op::TypeTensorARM => one_of!(StorageTensorArrayNonUniformIndexingARM),
                _ => return,
            },
            (Some(class @ (Uniform | StorageBuffer)), _) if is_buffer => {
                if self.is_uniform_buffer(class, descriptor) {
                    one_of!(UniformBufferArrayNonUniformIndexing)
                } else {
                    one_of!(StorageBufferArrayNonUniformIndexing)
                }
            }
            _ => return,
        };
        let need = Need::new(one_of, "a `NonUniform` index into an array of these descriptors");
        // A descriptor heap may be indexed in any way.
        let is_heap = chain.base_type().is_some() && self.held_type(base).id == 0;
        self.need(if is_heap { need.optional() } else { need.when(When::SHADER).unenforced() });
    }

    pub(super) fn is_uniform_buffer(&self, class: StorageClass, block: DeclaredType<'a>) -> bool {
        class == Uniform && !self.traits.get(block.id).has(Traits::BUFFER_BLOCK)
    }

    pub(crate) fn runtime_array_length(&mut self) {
        let (pointer, block, member) = match view::ArrayLength::of(self.at) {
            Some(it) => {
                (it.structure(), self.types.of_value(it.structure()).pointee(), it.array_member())
            }
            None => {
                let it: view::UntypedArrayLengthKHR = self.at.view();
                (it.pointer(), self.types.get(it.structure()), it.array_member())
            }
        };
        let (member, count) = (member as usize, block.member_types().len());
        let is_measurable = require!(
            self,
            member + 1 == count && block.member(member).is(Op::TypeRuntimeArray),
            Rule::INSTRUCTION,
            self.at,
            "{} measures a runtime array that is the last member of its struct, but member {member} of {} is not one",
            self.op_name(),
            self.names.type_name(block.id)
        );
        let class = self.class_of(pointer).filter(|_| is_measurable);
        require!(
            self,
            !class.is_some_and(|class| self.is_uniform_buffer(class, block)),
            Rule::vuid("StandaloneSpirv-OpArrayLength-11805").code(codes::STORAGE_CLASS),
            (self.at, pointer),
            "in Vulkan, {} cannot measure an array in a uniform buffer",
            self.op_name()
        );
    }

    pub(crate) fn raw_access_chain(&mut self) {
        const RULE: Rule = Rule::document("SPV_NV_raw_access_chains");
        let chain: view::RawAccessChainNV = self.at.view();
        let (result, flags) = (self.result_type(), chain.raw_access_chain_operands().flags);
        let is_aggregate =
            matches!(result.pointee().op(), Op::TypeArray | Op::TypeMatrix | Op::TypeStruct);
        self.expect(!is_aggregate, RULE, result.id, "a pointer to no array, matrix or struct");
        let per_element = flags.contains(RawAccessChainOperands::ROBUSTNESS_PER_ELEMENT_NV);
        let per_component = flags.contains(RawAccessChainOperands::ROBUSTNESS_PER_COMPONENT_NV);
        let rules = [
            (per_element && per_component, "robustness is per element or per component, not both"),
            (
                per_element && self.exact_integer(chain.byte_stride()) == Some(0),
                "robustness per element needs a stride other than 0",
            ),
            (
                (per_element || per_component)
                    && result.storage_class() == Some(PhysicalStorageBuffer),
                "an access to `PhysicalStorageBuffer` cannot be robust",
            ),
        ];
        for (is_broken, message) in rules {
            require!(self, !is_broken, RULE, self.at, "{message}");
        }
    }
}
