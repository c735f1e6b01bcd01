//! The instructions that sample, gather, fetch, read and write texels.

use spvweld_binary::Id;
use spvweld_binary::view::{
    self, AnyImageAccess, AnyImplicitLodUse, AnyProjectiveSampling, Mask, View,
};
use spvweld_spec::spirv::{Dim, ImageFormat, ImageOperands, Op};

use super::{ImageShape, OPENCL};
use crate::condition::When;
use crate::need::one_of;
use crate::rule::{Rule, require};
use crate::scan::Scan;
use crate::typing::Want;
use crate::typing::vocabulary::{ANY, FLOAT, INTEGER, NUMBER, NUMBERS};
use crate::{Need, Stages};

const FOUR_NUMBERS: Want = NUMBER.vector(4);

/// How an instruction reaches texels, which decides the image operands that it can have.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum AccessKind {
    ImplicitLod,
    ExplicitLod,
    Gather,
    Fetch,
    Read,
    Write,
}

/// What the instructions that reach texels have in common.
pub(super) struct TexelAccess<'a> {
    pub(super) kind: AccessKind,
    pub(super) image: Id,
    pub(super) shape: ImageShape,
    pub(super) coordinate: Id,
    pub(super) operands: Mask<'a, ImageOperands>,
    /// The type of the texel that is given or written.
    pub(super) texel: Id,
}

impl<'a> Scan<'a> {
    /// Gives nothing if the result is sparse, and not a residency code with a `texel`.
    fn texel_access(&mut self, kind: AccessKind, texel: &Want) -> Option<TexelAccess<'a>> {
        let (access, result): (AnyImageAccess, _) = (self.at.view(), self.result_type());
        let texel = match access.texel() {
            Some(written) => self.types.of_value(written).id,
            None if result.is(Op::TypeStruct) => {
                let fits = matches!(result.member_types(), &[code, second]
                    if self.type_is(code, &INTEGER) && self.type_is(second, texel));
                let phrase = texel.phrase(&[]);
                let expected = format_args!("a struct of an integer scalar and {phrase}");
                self.expect(fits, Rule::INSTRUCTION, result.id, expected)
                    .then(|| result.member(1).id)?
            }
            None => result.id,
        };
        Some(TexelAccess {
            kind,
            image: access.image(),
            shape: self.shape_of_value(access.image())?,
            coordinate: access.coordinate(),
            operands: access.image_operands(),
            texel,
        })
    }

    /// The rules that hold for each kind of access.
    fn finish_access(&mut self, access: &TexelAccess<'_>) {
        let (shape, family) = (&access.shape, AnyImageAccess::of(self.at));
        let blamed = family.and_then(AnyImageAccess::texel).unwrap_or(self.result_type().id);
        if family.and_then(AnyImageAccess::depth_reference).is_some() {
            const RULE: Rule = Rule::vuid("StandaloneSpirv-OpImage-04777");
            self.expect_exact_sampled_type(blamed, access.texel, shape);
            self.refuse_dim(RULE, access.image, shape, &[Dim::Dim3D]);
        } else {
            self.expect_sampled_type(blamed, access.texel, shape);
        }
        // In a storage image, the layer of a cube is folded into its face.
        let is_folded = shape.dim == Dim::DimCube
            && matches!(access.kind, AccessKind::Read | AccessKind::Write);
        let least = shape.plane_components()
            + u32::from(shape.is_arrayed && !is_folded)
            + u32::from(AnyProjectiveSampling::of(self.at).is_some());
        self.expect_coordinates(access.coordinate, least);
        self.image_operands(access);
        if access.kind != AccessKind::Write {
            self.refuse_processing_texture(access.image);
        }
    }

    /// An implicit level of detail comes from derivatives.
    pub(super) fn implicit_lod(&mut self) {
        self.derivative();
        let message = "outside a fragment shader, {op} needs the execution mode `DerivativeGroupQuadsKHR` or `DerivativeGroupLinearKHR`";
        self.bar(When::ALWAYS, Stages::WITHOUT_DERIVATIVES, message);
    }

    pub(crate) fn image_sample(&mut self) {
        let is_implicit = AnyImplicitLodUse::of(self.at).is_some();
        let kind = if is_implicit { AccessKind::ImplicitLod } else { AccessKind::ExplicitLod };
        let is_dref = self.at.view::<AnyImageAccess>().depth_reference().is_some();
        let texel = if is_dref { &NUMBER } else { &FOUR_NUMBERS };
        let Some(access) = self.texel_access(kind, texel) else { return };
        let (image, shape) = (access.image, &access.shape);
        self.expect_one_sample(image, shape);
        if AnyProjectiveSampling::of(self.at).is_some() {
            self.expect_dim(image, shape, &[Dim::Dim1D, Dim::Dim2D, Dim::Dim3D, Dim::DimRect]);
            self.expect(
                !shape.is_arrayed,
                Rule::INSTRUCTION,
                image,
                "an image that is not arrayed",
            );
        }
        self.finish_access(&access);
        if is_implicit {
            self.implicit_lod();
        }
    }

    pub(crate) fn image_gather(&mut self) {
        let Some(access) = self.texel_access(AccessKind::Gather, &FOUR_NUMBERS) else { return };
        self.gather(&access, self.at.view::<AnyImageAccess>().component());
    }

    pub(super) fn gather(&mut self, access: &TexelAccess<'_>, component: Option<Id>) {
        self.expect_one_sample(access.image, &access.shape);
        self.expect_dim(access.image, &access.shape, &[Dim::Dim2D, Dim::DimCube, Dim::DimRect]);
        if let Some(component) = component {
            const RULE: Rule = Rule::vuid("StandaloneSpirv-OpImageGather-04664");
            self.expect_that(component, RULE, &const { ANY.constant() });
        }
        self.finish_access(access);
    }

    pub(crate) fn image_fetch(&mut self) {
        let Some(access) = self.texel_access(AccessKind::Fetch, &FOUR_NUMBERS) else { return };
        let (image, shape) = (access.image, &access.shape);
        self.refuse_dim(Rule::INSTRUCTION, image, shape, &[Dim::DimCube]);
        self.expect(
            shape.is_sampled,
            Rule::INSTRUCTION,
            image,
            "an image for a sampler (Sampled 1)",
        );
        self.finish_access(&access);
    }

    pub(crate) fn image_read(&mut self) {
        let Some(access) = self.texel_access(AccessKind::Read, &NUMBERS) else { return };
        let (image, shape) = (access.image, &access.shape);
        let barred: &[Dim] = match self.at.op() {
            Op::ImageRead => &[Dim::DimTileImageDataEXT],
            _ => &[Dim::DimSubpassData, Dim::DimTileImageDataEXT],
        };
        self.refuse_dim(Rule::INSTRUCTION, image, shape, barred);

        let (result, is_four) = (self.result_type().id, self.summary(access.texel).count == 4);
        let expected = "of four components";
        self.expect(is_four, Rule::vuid("StandaloneSpirv-Result-04780"), result, expected);
        if self.types.of_value(image).image().is_some_and(|it| it.depth() != 0) {
            let is_float = self.type_is(access.texel, &FLOAT);
            self.expect(is_float, OPENCL, result, "a float scalar for a depth image");
        } else {
            self.expect(is_four, OPENCL, result, expected);
        }

        let one_of = one_of!(StorageImageReadWithoutFormat);
        self.storage_access(&access, Need::new(one_of, "reading an image of unknown format"));
        if shape.dim == Dim::DimSubpassData {
            self.subpass_read(access.coordinate);
        }
    }

    fn subpass_read(&mut self, coordinate: Id) {
        let message = "reading a `SubpassData` image is only for {stages}";
        self.restrict(When::ALWAYS, Stages::FRAGMENT, message);
        let definition = self.types.definition(coordinate);
        let is_zero = |&id: &Id| self.types.fixed_integer(id) == Some(0);
        let is_origin = match view::ConstantComposite::of(definition) {
            Some(composite) => composite.constituents().iter().all(is_zero),
            None => matches!(definition.op(), Op::ConstantNull | Op::ConstantCompositeReplicateEXT),
        };
        require!(
            self,
            is_origin,
            Rule::INSTRUCTION.when(When::WITHOUT_GAPS),
            (self.at, coordinate),
            "a `SubpassData` image is read only at the constant coordinate (0, 0)"
        );
    }

    pub(crate) fn image_write(&mut self) {
        let Some(access) = self.texel_access(AccessKind::Write, &NUMBERS) else { return };
        let attachments = [Dim::DimSubpassData, Dim::DimTileImageDataEXT];
        self.refuse_dim(Rule::INSTRUCTION, access.image, &access.shape, &attachments);
        let one_of = one_of!(StorageImageWriteWithoutFormat);
        self.storage_access(&access, Need::new(one_of, "writing an image of unknown format"));
    }

    fn storage_access(&mut self, access: &TexelAccess<'_>, format_need: Need) {
        let shape = &access.shape;
        let expected = "a storage image (Sampled 0 or 2)";
        if !self.expect(!shape.is_sampled, Rule::INSTRUCTION, access.image, expected) {
            return;
        }
        if shape.is_storage {
            shape.storage_needs().for_each(|need| self.need(need));
        }
        if shape.format == ImageFormat::Unknown && !shape.is_attachment() {
            self.need(format_need.when(When::VULKAN));
            self.need(format_need.when(When::SHADER).unenforced());
        }
        self.finish_access(access);
    }

    /// SPV_EXT_shader_tile_image
    pub(crate) fn color_attachment_read(&mut self) {
        let attachment = self.at.view::<view::ColorAttachmentReadEXT>().attachment();
        let Some(shape) = self.shape_of_value(attachment) else { return };
        let result = self.result_type().id;
        self.expect_dim(attachment, &shape, &[Dim::DimTileImageDataEXT]);
        self.expect_sampled_type(result, result, &shape);
        self.only_in(Stages::FRAGMENT);
    }
}
