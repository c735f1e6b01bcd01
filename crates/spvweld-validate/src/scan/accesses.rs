//! The instructions that read and write through pointers, and their memory operands.

use rustc_hash::FxHashSet;
use spvweld_binary::Id;
use spvweld_binary::facts::{DeclaredType, Spacing, TypeSizes};
use spvweld_binary::view::{self, AnyCopyMemory, AnyVariable, Mask, View};
use spvweld_diagnostics::codes::target as codes;
use spvweld_spec::Version;
use spvweld_spec::spirv::StorageClass::{self, *};
use spvweld_spec::spirv::{MemoryAccess, Op};

use super::Scan;
use super::types::Traits;
use crate::condition::When;
use crate::need::one_of;
use crate::rule::{Rule, require};
use crate::{Need, OneOf, Stages};

const AVAILABLE: MemoryAccess = MemoryAccess::MAKE_POINTER_AVAILABLE;
const VISIBLE: MemoryAccess = MemoryAccess::MAKE_POINTER_VISIBLE;

impl<'a> Scan<'a> {
    #[inline]
    pub(crate) fn load(&mut self) {
        let load: view::Load = self.at.view();
        let traits = self.traits.get(load.result_type());
        require!(
            self,
            !traits.has(Traits::RUNTIME_ARRAY),
            Rule::INSTRUCTION,
            self.at,
            "a runtime array cannot be loaded, but {} has one",
            self.names.type_name(load.result_type())
        );
        if traits.has(Traits::OPAQUE) {
            self.descriptor_load(load.pointer());
        }
        self.output_read(load.pointer());
        self.access(load.pointer(), traits, load.memory_access(), AVAILABLE);
    }

    #[inline]
    pub(crate) fn store(&mut self) {
        let store: view::Store = self.at.view();
        let (pointer, stored) = (store.pointer(), self.types.of_value(store.object()));
        let pointee = self.summary(self.types.of_value(pointer).id).pointee;
        if pointee != stored.id && pointee != 0 {
            self.store_of_another_type(store.object(), pointee);
        }
        self.writable(pointer);
        let traits = self.traits.get(stored.id);
        require!(
            self,
            !traits.has(Traits::OPAQUE),
            Rule::vuid("StandaloneSpirv-OpTypeImage-06924").when(When::LEGALIZED),
            (self.at, store.object()),
            "in Vulkan, an image or sampler cannot be stored"
        );
        self.access(pointer, traits, store.memory_access(), VISIBLE);
    }

    #[cold]
    fn store_of_another_type(&mut self, object: Id, pointee: Id) {
        let rule = if self.are_laid_out_alike(pointee, self.types.of_value(object).id) {
            Rule::INSTRUCTION.only_if(|it| !it.target.features.relax_struct_store)
        } else {
            Rule::INSTRUCTION
        };
        let name = self.names.type_name(pointee);
        let expected = format_args!("of the type that the Pointer points to ({name})");
        self.expect(false, rule, object, expected);
    }

    /// Whether two structs have the same members at the same offsets, but for their ids.
    fn are_laid_out_alike(&self, first: Id, second: Id) -> bool {
        let sizes = self.names.module.map(|(object, _)| TypeSizes::new(object));
        let offsets = |of| {
            let mut members = sizes.as_ref().map_or_else(Vec::new, |it| it.members(of));
            members.sort_by_key(|it| it.index);
            members.into_iter().map(|it| it.offset)
        };
        let (mut pending, mut seen) = (vec![[first, second]], FxHashSet::default());
        while let Some(pair) = pending.pop() {
            if pair[0] == pair[1] || !seen.insert(pair) {
                continue;
            }
            let [a, b] = pair.map(|id| self.types.get(id));
            let is_alike = a.is(Op::TypeStruct)
                && b.is(Op::TypeStruct)
                && a.member_types().len() == b.member_types().len()
                && offsets(a)
                    .zip(offsets(b))
                    .all(|(a, b)| a == b || [a, b].contains(&Spacing::Missing));
            if !is_alike {
                return false;
            }
            pending.extend(a.member_types().iter().zip(b.member_types()).map(|(&a, &b)| [a, b]));
        }
        true
    }

    #[inline]
    fn writable(&mut self, pointer: Id) {
        match self.class_of(pointer) {
            Some(class @ (UniformConstant | Input | PushConstant | ShaderRecordBufferKHR)) => {
                let (rule, blame) =
                    (Rule::INSTRUCTION.code(codes::STORAGE_CLASS), (self.at, pointer));
                require!(self, false, rule, blame, "the storage class `{class:?}` is read-only");
            }
            Some(Uniform) => {
                let variable = self.root(pointer);
                let is_whole = AnyVariable::of(variable).is_some() || self.is_symbol(variable);
                let block = self.held_type(variable);
                require!(
                    self,
                    !(is_whole && block.id != 0 && self.is_uniform_buffer(Uniform, block)),
                    Rule::vuid("StandaloneSpirv-Uniform-06925").code(codes::STORAGE_CLASS),
                    (self.at, pointer),
                    "in Vulkan, a uniform buffer is read-only"
                );
            }
            Some(HitAttributeKHR) => {
                let vuid = Rule::vuid("StandaloneSpirv-HitAttributeKHR-04703");
                for rule in vuid.and_elsewhere(When::ALWAYS) {
                    let message = "only an intersection shader can write a hit attribute";
                    self.restrict_by(rule, Stages::ON_HIT.others(), message);
                }
            }
            _ => {}
        }
    }

    /// An access to a value that has these traits.
    #[inline]
    fn access(
        &mut self,
        pointer: Id,
        value: Traits,
        mask: Mask<'_, MemoryAccess>,
        forbidden: MemoryAccess,
    ) {
        self.clip_or_cull(pointer);
        self.dereferenced(pointer);
        if (!mask.flags.is_empty() || self.traits.seen().has(Traits::PHYSICAL_POINTER))
            && let Some(class) = self.class_of(pointer)
        {
            self.memory_operands(&[class], value, mask, forbidden);
        }
    }

    pub(crate) fn predicated_load(&mut self) {
        let load: view::PredicatedLoadINTEL = self.at.view();
        self.predicated_access(load.pointer(), load.memory_access(), AVAILABLE);
    }

    pub(crate) fn predicated_store(&mut self) {
        let store: view::PredicatedStoreINTEL = self.at.view();
        self.predicated_access(store.pointer(), store.memory_access(), VISIBLE);
    }

    fn predicated_access(
        &mut self,
        pointer: Id,
        mask: Mask<'_, MemoryAccess>,
        forbidden: MemoryAccess,
    ) {
        let (rule, name) = (Rule::document("SPV_INTEL_predicated_io"), self.op_name());
        require!(
            self,
            !mask.has(MemoryAccess::VOLATILE),
            rule,
            self.at,
            "{name} cannot be `Volatile`"
        );
        self.access(pointer, Traits::NONE, mask, forbidden);
    }

    pub(crate) fn copy_memory(&mut self) {
        let copy: AnyCopyMemory = self.at.view();
        let pointers = [copy.target(), copy.source()];
        let [Some(target), Some(source)] = pointers.map(|id| self.class_of(id)) else { return };
        let mut pointees = pointers.into_iter().map(|id| self.types.of_value(id).pointee().id);
        let pointee = pointees.find(|&id| id != 0);
        let copied = pointee.map_or(Traits::NONE, |id| self.traits.get(id));
        let (classes, second) = ([target, source], copy.second_memory_access());
        if second.is_present {
            self.need(Need::new(OneOf::since(Version::V1_4), "a copy with two memory operands"));
            self.memory_operands(&classes, copied, copy.memory_access(), VISIBLE);
            self.memory_operands(&classes, copied, second, AVAILABLE);
        } else {
            self.memory_operands(&classes, copied, copy.memory_access(), MemoryAccess::NONE);
        }
        if let Some(size) = copy.size() {
            return self.copied_size(size, classes);
        }
        let expected = "a typed pointer, since the Target is untyped";
        self.expect(pointee.is_some(), Rule::INSTRUCTION, copy.source(), expected);
        self.narrow_copy(copied);
    }

    fn copied_size(&mut self, size: Id, classes: [StorageClass; 2]) {
        let Some(bytes) = self.exact_integer(size) else { return };
        let is_positive = require!(
            self,
            bytes > 0,
            Rule::INSTRUCTION,
            (self.at, size),
            "the Size of {} must be above 0, but it is {bytes}",
            self.op_name()
        );
        if !is_positive || bytes % 4 == 0 {
            return;
        }
        // VUID-RuntimeSpirv-Size-11165
        for class in classes {
            let (of_bytes, of_halves) = match class {
                StorageBuffer => (
                    one_of!(StorageBuffer8BitAccess),
                    one_of!(StorageBuffer16BitAccess, StorageBuffer8BitAccess),
                ),
                Uniform => (
                    one_of!(UniformAndStorageBuffer8BitAccess),
                    one_of!(UniformAndStorageBuffer16BitAccess, UniformAndStorageBuffer8BitAccess),
                ),
                PushConstant => (
                    one_of!(StoragePushConstant8),
                    one_of!(StoragePushConstant16, StoragePushConstant8),
                ),
                Workgroup => (
                    one_of!(WorkgroupMemoryExplicitLayout8BitAccessKHR),
                    one_of!(
                        WorkgroupMemoryExplicitLayout16BitAccessKHR,
                        WorkgroupMemoryExplicitLayout8BitAccessKHR
                    ),
                ),
                Input | Output => (one_of!(Int8), one_of!(StorageInputOutput16, Int8)),
                _ => (one_of!(Int8), one_of!(Int16, Int8)),
            };
            let need = match bytes % 2 {
                0 => Need::new(of_halves, "copying a size that is no multiple of 4"),
                _ => Need::new(of_bytes, "copying an odd size"),
            };
            self.need(need.when(When::SHADER));
        }
    }

    /// The memory operands of an access through a pointer of this type.
    pub(crate) fn access_mask(
        &mut self,
        pointer: DeclaredType<'a>,
        operands: Mask<'_, MemoryAccess>,
        forbidden: MemoryAccess,
    ) {
        if let Some(class) = view::AnyPointerType::of(*pointer).map(|it| it.storage_class()) {
            let value = self.traits.get(pointer.pointee().id);
            self.memory_operands(&[class], value, operands, forbidden);
        }
    }

    /// spirv-val holds each mask of a copy against the storage classes of both its pointers.
    fn memory_operands(
        &mut self,
        classes: &[StorageClass],
        value: Traits,
        operands: Mask<'_, MemoryAccess>,
        forbidden: MemoryAccess,
    ) {
        const RULE: Rule = Rule::section("3.2.25");
        let (mask, alignment) = (operands.flags, operands.parameter(MemoryAccess::ALIGNED));
        if let Some(bytes) = alignment.filter(|it| !it.is_power_of_two()) {
            require!(
                self,
                false,
                RULE,
                self.at,
                "an alignment must be a power of two, but it is {bytes}"
            );
        } else if classes.contains(&PhysicalStorageBuffer) {
            self.physical_alignment(value, alignment);
        }
        require!(
            self,
            !mask.intersects(forbidden),
            RULE,
            self.at,
            "only a store can make a pointer available, and only a load can make it visible"
        );
        if !mask.contains(MemoryAccess::NON_PRIVATE_POINTER) {
            let message = "making a pointer available or visible needs `NonPrivatePointer` too";
            require!(self, !mask.intersects(AVAILABLE | VISIBLE), RULE, self.at, "{message}");
        } else if let Some(class) = classes.iter().find(|&&it| !is_shared(it)) {
            let message = "`NonPrivatePointer` is only for memory that invocations share";
            require!(self, false, RULE, self.at, "{message}, and not for `{class:?}`");
        }
    }

    fn physical_alignment(&mut self, value: Traits, alignment: Option<u32>) {
        const MESSAGE: &str = "an access to `PhysicalStorageBuffer` must be `Aligned`";
        let sizes = [
            (Traits::SCALAR_OF_64_BITS.or(Traits::PHYSICAL_POINTER), 8),
            (Traits::SCALAR_OF_32_BITS, 4),
            (Traits::SCALAR_OF_16_BITS, 2),
        ];
        let widest = sizes.iter().find(|(traits, _)| value.has(*traits)).map_or(1, |it| it.1);
        match alignment {
            None => self.report_with_vuid(
                Rule::vuid("StandaloneSpirv-PhysicalStorageBuffer64-04708"),
                When::ALWAYS,
                self.at.offset,
                format_args!("{MESSAGE}"),
            ),
            Some(bytes) if bytes < widest => self.report_with_vuid(
                Rule::vuid("StandaloneSpirv-PhysicalStorageBuffer64-06314"),
                When::ALWAYS,
                self.at.offset,
                format_args!(
                    "{MESSAGE} to its widest scalar of {widest} bytes, but it is to {bytes}"
                ),
            ),
            Some(_) => {}
        }
    }

    /// The use of these builtins needs their capability, although declaring them does not. Only
    /// variables count here, and not members of a block.
    #[inline]
    pub(crate) fn clip_or_cull(&mut self, pointer: Id) {
        let traits = self.traits.get(pointer);
        if traits.has(Traits::CLIP_DISTANCE) {
            self.need(
                Need::new(one_of!(ClipDistance), "using the builtin `ClipDistance`").unenforced(),
            );
        }
        if traits.has(Traits::CULL_DISTANCE) {
            self.need(
                Need::new(one_of!(CullDistance), "using the builtin `CullDistance`").unenforced(),
            );
        }
    }
}

fn is_shared(class: StorageClass) -> bool {
    matches!(
        class,
        Uniform
            | Workgroup
            | CrossWorkgroup
            | Generic
            | Image
            | StorageBuffer
            | PhysicalStorageBuffer
    )
}
