//! SPV_QCOM_image_processing, SPV_QCOM_image_processing2 and SPV_QCOM_image_processing3.

use spvweld_binary::Id;
use spvweld_binary::view::{self, View};
use spvweld_spec::spirv::Decoration::{
    self, BlockMatchSamplerQCOM, BlockMatchTextureQCOM, WeightTextureQCOM,
};
use spvweld_spec::spirv::Op;

use super::accesses::{AccessKind, TexelAccess};
use crate::Need;
use crate::need::one_of;
use crate::rule::{Rule, require};
use crate::scan::Scan;

const RULE: Rule = Rule::document("SPV_QCOM_image_processing");

impl Scan<'_> {
    pub(crate) fn weighted_sample(&mut self) {
        let weights = self.at.view::<view::ImageSampleWeightedQCOM>().weights();
        self.expect_decorated_source(self.image_and_sampler(weights).0, WeightTextureQCOM);
    }

    pub(crate) fn block_match(&mut self) {
        let it: view::AnyBlockMatch = self.at.view();
        let has_window =
            matches!(it.op(), Op::ImageBlockMatchWindowSSDQCOM | Op::ImageBlockMatchWindowSADQCOM);
        for sampled_image in [it.target(), it.reference()] {
            let (image, sampler) = self.image_and_sampler(sampled_image);
            self.expect_decorated_source(image, BlockMatchTextureQCOM);
            if has_window {
                self.expect_decorated_source(sampler, BlockMatchSamplerQCOM);
            }
        }
    }

    pub(crate) fn gather_with_mode(&mut self) {
        let it: view::ImageGatherQCOM = self.at.view();
        let Some(shape) = self.shape_of_value(it.sampled_image()) else { return };
        let access = TexelAccess {
            kind: AccessKind::Gather,
            image: it.sampled_image(),
            shape,
            coordinate: it.coordinate(),
            operands: it.image_operands(),
            texel: it.result_type(),
        };
        self.gather(&access, Some(it.component()));
        match self.types.fixed_integer(it.mode()) {
            None => {}
            Some(0) => {
                self.need(Need::new(one_of!(ImageGatherLinearQCOM), "the mode `Gather4x1QCOM`"))
            }
            Some(1..=3) => {
                self.need(Need::new(one_of!(ImageGatherExtendedModesQCOM), "this gather mode"));
            }
            Some(mode) => {
                let (rule, blame) =
                    (Rule::document("SPV_QCOM_image_processing3"), (self.at, it.mode()));
                require!(
                    self,
                    false,
                    rule,
                    blame,
                    "a gather mode is at most 3, but this is {mode}"
                );
            }
        }
    }

    /// What is decorated for image processing must not be used by other image instructions.
    pub(super) fn refuse_processing_texture(&mut self, operand: Id) {
        let Some((object, _)) = self.names.module else { return };
        let (image, sampler) = self.image_and_sampler(operand);
        let variables = [image, sampler].into_iter().filter_map(|id| self.loaded_pointer(id));
        let reserved = variables.flat_map(|id| object.decorations(id)).find(|it| {
            it.is(WeightTextureQCOM) || it.is(BlockMatchTextureQCOM) || it.is(BlockMatchSamplerQCOM)
        });
        if let Some(variable) = reserved.map(|it| it.target) {
            require!(
                self,
                false,
                RULE,
                (self.at, operand),
                "{} is decorated for image processing, so {} cannot use it",
                self.names.name(variable),
                self.op_name()
            );
        }
    }

    /// The operands of the `OpSampledImage` that defines `id`. Any other value is both.
    fn image_and_sampler(&self, id: Id) -> (Id, Id) {
        let combination = view::SampledImage::of(self.types.definition(id));
        combination.map_or((id, id), |it| (it.image(), it.sampler()))
    }

    fn loaded_pointer(&self, value: Id) -> Option<Id> {
        view::Load::of(self.types.definition(value)).map(view::Load::pointer)
    }

    /// A fragment does not have the decorations of the variables that it uses.
    fn expect_decorated_source(&mut self, value: Id, decoration: Decoration) {
        let Some((object, _)) = self.names.module else { return };
        require!(
            self,
            self.loaded_pointer(value).is_some_and(|it| object.is_decorated(it, decoration)),
            RULE,
            (self.at, value),
            "for {}, {} must be loaded from a variable that is decorated `{decoration:?}`",
            self.op_name(),
            self.names.name(value)
        );
    }
}
