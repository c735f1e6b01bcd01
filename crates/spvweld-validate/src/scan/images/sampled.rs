//! Combining an image with a sampler, and where the result may be used.

use spvweld_binary::view::{self, AnyImageSampling, View};
use spvweld_binary::{Id, walk_ids};
use spvweld_spec::spirv::{Capability, Op};

use super::ImageShape;
use crate::rule::{Rule, require};
use crate::scan::Scan;

/// The results of `OpSampledImage` so far in the function that is being read.
#[derive(Clone, Copy)]
pub(crate) struct SampledImages {
    /// Their ids lie within these bounds, which spares most instructions a walk of their operands.
    least: Id,
    greatest: Id,
    /// The offset of the last label after the first of them, or 0.
    block_start: u32,
}

fn takes_sampled_image(op: Op) -> bool {
    use Op::*;
    matches!(
        op,
        SampledImage
            | Image
            | ImageQueryLod
            | CopyObject
            | ImageSampleFootprintNV
            | ConvertSampledImageToUNV
            | ImageSampleWeightedQCOM
            | ImageBoxFilterQCOM
            | ImageBlockMatchSSDQCOM
            | ImageBlockMatchSADQCOM
            | ImageBlockMatchWindowSSDQCOM
            | ImageBlockMatchWindowSADQCOM
            | ImageBlockMatchGatherSSDQCOM
            | ImageBlockMatchGatherSADQCOM
            | ImageGatherQCOM
    )
}

impl Scan<'_> {
    pub(crate) fn sampled_image(&mut self) {
        let it: view::SampledImage = self.at.view();
        let result = self.result_type();
        let Some(shape) = self.shape_of_value(it.image()) else { return };
        let result_name = self.names.type_name(result.id);
        let expected =
            format_args!("the image of the Result Type ({result_name}) in all but Depth");
        let is_same = ImageShape::of_type(result) == Some(shape);
        self.expect(is_same, Rule::INSTRUCTION, it.image(), expected);

        let id = it.result_id();
        let first = SampledImages { least: id, greatest: id, block_start: 0 };
        let all = self.sampled_images.get_or_insert(first);
        (all.least, all.greatest) = (all.least.min(id), all.greatest.max(id));
    }

    pub(crate) fn image_of_sampled_image(&mut self) {
        let it: view::Image = self.at.view();
        let Some(image) = self.types.of_value(it.sampled_image()).image() else { return };
        let image_name = self.names.type_name(image.result_id());
        let expected = format_args!("the image type of the Sampled Image ({image_name})");
        self.expect(
            image.result_id() == it.result_type(),
            Rule::INSTRUCTION,
            it.result_type(),
            expected,
        );
        self.refuse_processing_texture(it.sampled_image());
    }

    /// Runs for each instruction that follows an `OpSampledImage` in its function.
    pub(crate) fn sampled_image_uses(&mut self, all: SampledImages) {
        let (at, types) = (self.at, self.types);
        let is_sampled_image = |id: Id| {
            (all.least..=all.greatest).contains(&id) && types.definition(id).is(Op::SampledImage)
        };
        match at.op() {
            Op::Label => {
                self.sampled_images = Some(SampledImages { block_start: at.offset, ..all })
            }
            Op::FunctionEnd => self.sampled_images = None,
            _ if at.words.iter().copied().any(is_sampled_image) => {
                let mut used = None;
                // The reader reports words that break the grammar, and the encoder writes none.
                let _ = walk_ids(types.words, types.definitions, at, |index| {
                    let id = at.word(index);
                    if Some(index) != at.result_index() && is_sampled_image(id) {
                        used = used
                            .into_iter()
                            .chain([id])
                            .min_by_key(|&it| types.definitions.offset(it));
                    }
                });
                // If any of them is from another block, the earliest is.
                if let Some(earliest) = used {
                    self.sampled_image_use(earliest, all.block_start);
                }
            }
            _ => {}
        }
    }

    fn sampled_image_use(&mut self, id: Id, block_start: u32) {
        const RULE: Rule = Rule::section("2.16.1");
        const UNLESS_BINDLESS: Rule = RULE.only_if(|it| !it.has(Capability::BindlessTextureNV));
        let (at, op) = (self.at, self.op_name());
        let is_in_block = require!(
            self,
            self.types.definition(id).offset > block_start,
            RULE,
            (at, id),
            "the result of `OpSampledImage` must be used in its own block, but {op} is in another"
        );
        require!(
            self,
            !is_in_block || takes_sampled_image(at.op()) || AnyImageSampling::of(at).is_some(),
            if at.is(Op::Store) { UNLESS_BINDLESS } else { RULE },
            (at, id),
            "the result of `OpSampledImage` is only for instructions that take a sampled image, and {op} is not one"
        );
    }
}
