//! What the variables of some storage classes may hold, where that takes the whole module to see.

use rustc_hash::FxHashSet;
use spvweld_binary::facts::{DeclaredType, DeclaredVariable};
use spvweld_binary::view::{self, AnyVariable, View};
use spvweld_binary::{Id, Instruction, Section};
use spvweld_diagnostics::codes::target as codes;
use spvweld_spec::spirv::StorageClass::*;
use spvweld_spec::spirv::{Capability, Decoration, Dim, Op};

use super::Rules;
use crate::condition::When;
use crate::rule::{Rule, require};

impl<'a> Rules<'a> {
    /// The types that pass `test`, and those that have one as a part.
    pub(super) fn types_containing(
        &self,
        test: impl Fn(DeclaredType<'a>) -> bool,
    ) -> FxHashSet<Id> {
        let (types, mut found) = (self.object.types(), FxHashSet::default());
        let globals = self.object.section(Section::Globals).filter_map(|it| it.result_id());
        for of in globals.map(|id| types.get(id)) {
            if test(of) || of.constituent_types().any(|id| found.contains(&id)) {
                found.insert(of.id);
            }
        }
        found
    }

    pub(super) fn storage(&mut self) {
        if self.target.is_vulkan() {
            self.invariant_members();
        }
        if self.has(Capability::LongVectorEXT) {
            self.long_vectors();
        } else if self.has(Capability::CooperativeVectorNV) {
            self.cooperative_vectors();
        }
        if self.has(Capability::DescriptorHeapEXT) && !self.has(Capability::BindlessTextureNV) {
            self.structs_of_descriptors();
        }
        if self.has(Capability::TileShadingQCOM) {
            self.tile_attachments();
        }
    }

    fn invariant_members(&mut self) {
        let invariant = self.object.all_decorations().filter(|it| it.is(Decoration::Invariant));
        let structs: FxHashSet<Id> =
            invariant.filter(|it| it.member.is_some()).map(|it| it.target).collect();
        if structs.is_empty() {
            return;
        }
        for variable in DeclaredVariable::globals(self.object) {
            require!(
                self,
                variable.is_input_or_output()
                    || !variable.pointee.is_some_and(|it| structs.contains(&it.id)),
                Rule::vuid("StandaloneSpirv-Invariant-04677").code(codes::STORAGE_CLASS),
                variable.offset,
                "in Vulkan, only an input or output can have an `Invariant` member, but {} is in `{:?}`",
                self.names.name(variable.id),
                variable.class
            );
        }
    }

    /// A sampled image is opaque, but is no descriptor of a heap.
    fn structs_of_descriptors(&mut self) {
        let sampled = self.types_containing(|of| of.is(Op::TypeSampledImage));
        for of in self.object.section(Section::Globals).filter_map(view::TypeStruct::of) {
            require!(
                self,
                !sampled.contains(&of.result_id()),
                Rule::vuid("StandaloneSpirv-DescriptorHeapEXT-11482")
                    .when(When::LEGALIZED)
                    .code(codes::TYPE),
                *of,
                "in Vulkan, a struct can hold an image and a sampler, but not a sampled image"
            );
        }
    }

    fn long_vectors(&mut self) {
        let types = self.object.types();
        let long = self.types_containing(|of| {
            let by_id = view::TypeVectorIdEXT::of(*of);
            let by_id = by_id.and_then(|it| types.fixed_integer(it.component_count()));
            of.vector_length().or(by_id).is_some_and(|length| length > 4)
        });
        for variable in DeclaredVariable::globals(self.object) {
            let class = variable.class;
            require!(
                self,
                !variable.pointee.is_some_and(|it| long.contains(&it.id))
                    || matches!(
                        class,
                        Function
                            | Private
                            | Uniform
                            | Workgroup
                            | StorageBuffer
                            | PushConstant
                            | ShaderRecordBufferKHR
                    ),
                Rule::vuid("StandaloneSpirv-Type-12297").code(codes::STORAGE_CLASS),
                variable.offset,
                "in Vulkan, `{class:?}` memory cannot hold a vector of more than 4 components"
            );
        }
    }

    fn cooperative_vectors(&mut self) {
        let vectors = self.types_containing(|of| of.is(Op::TypeVectorIdEXT));
        for variable in DeclaredVariable::globals(self.object) {
            require!(
                self,
                variable.is(Private)
                    || !variable.pointee.is_some_and(|it| vectors.contains(&it.id)),
                Rule::document("SPV_NV_cooperative_vector")
                    .code(codes::STORAGE_CLASS)
                    .enforced(When::VULKAN),
                variable.offset,
                "a cooperative vector can only be in `Function` or `Private` memory, and not in `{:?}`",
                variable.class
            );
        }
    }

    fn tile_attachments(&mut self) {
        let object = self.object;
        for variable in DeclaredVariable::globals(object).filter(|it| it.is(TileAttachmentQCOM)) {
            let image = variable.pointee.and_then(|it| view::TypeImage::of(*it));
            let has = |decoration| object.is_decorated(variable.id, decoration);
            let rules = [
                (
                    image.is_some_and(|it| it.dim() != Dim::Dim2D),
                    "StandaloneSpirv-OpTypeImage-10693",
                    "must be a `2D` image",
                ),
                (
                    image.is_some_and(|it| !matches!(it.sampled(), 1 | 2)),
                    "StandaloneSpirv-OpTypeImage-10694",
                    "must be an image whose Sampled is 1 or 2",
                ),
                (
                    !has(Decoration::DescriptorSet) || !has(Decoration::Binding),
                    "StandaloneSpirv-TileAttachmentQCOM-10695",
                    "must have a `DescriptorSet` and a `Binding`",
                ),
                (
                    has(Decoration::Component),
                    "StandaloneSpirv-TileAttachmentQCOM-10696",
                    "cannot have a `Component`",
                ),
            ];
            for (is_broken, vuid, claim) in rules {
                for rule in Rule::vuid(vuid).code(codes::STORAGE_CLASS).and_elsewhere(When::ALWAYS)
                {
                    let name = self.names.name(variable.id);
                    require!(
                        self,
                        !is_broken,
                        rule,
                        variable.offset,
                        "the tile attachment {name} {claim}"
                    );
                }
            }
        }
        let is_attachment = |id| {
            let load = object.definition(id).and_then(view::Load::of);
            let variable = load.and_then(|it| AnyVariable::of(object.definition(it.pointer())?));
            variable.is_some_and(|it| it.storage_class() == TileAttachmentQCOM)
        };
        let is_query = |it: &Instruction<'a>| it.name().starts_with("ImageQuery");
        for query in object.instructions().filter(is_query) {
            let vuid = Rule::vuid("StandaloneSpirv-TileAttachmentQCOM-10697");
            for rule in vuid.and_elsewhere(When::ALWAYS) {
                let is_kept = !object.used_ids(query).any(is_attachment);
                require!(
                    self,
                    is_kept,
                    rule,
                    query,
                    "`Op{}` cannot take a tile attachment",
                    query.name()
                );
            }
        }
    }
}
