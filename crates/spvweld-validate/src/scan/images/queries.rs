//! The instructions that ask about an image.

use spvweld_binary::view;
use spvweld_spec::spirv::{Dim, Op};

use super::WITH_LEVELS;
use crate::rule::Rule;
use crate::scan::Scan;

const OF_SAMPLED_IMAGES: Rule = Rule::vuid("StandaloneSpirv-OpImageQuerySizeLod-04659");
const FOR_A_SAMPLER: &str = "an image for a sampler (Sampled 1)";

impl Scan<'_> {
    pub(crate) fn image_query(&mut self) {
        let (op, image) = (self.at.op(), self.at.view::<view::AnyImageQuery>().image());
        let Some(shape) = self.shape_of_value(image) else { return };
        match op {
            Op::ImageQueryLevels | Op::ImageQuerySizeLod => {
                self.expect_dim(image, &shape, WITH_LEVELS);
                if op == Op::ImageQuerySizeLod {
                    self.expect_one_sample(image, &shape);
                }
                self.expect(shape.is_sampled, OF_SAMPLED_IMAGES, image, FOR_A_SAMPLER);
            }
            Op::ImageQuerySize => {
                let attachments = [Dim::DimSubpassData, Dim::DimTileImageDataEXT];
                self.refuse_dim(Rule::INSTRUCTION, image, &shape, &attachments);
                let has_levels =
                    WITH_LEVELS.contains(&shape.dim) && shape.is_sampled && !shape.is_multisampled;
                let expected = "an image without levels (`OpImageQuerySizeLod` takes the others)";
                self.expect(!has_levels, Rule::INSTRUCTION, image, expected);
            }
            Op::ImageQuerySamples => {
                self.expect_dim(image, &shape, &[Dim::Dim2D]);
                self.expect(
                    shape.is_multisampled,
                    Rule::INSTRUCTION,
                    image,
                    "a multisampled image",
                );
            }
            _ => _ = self.refuse_dim(Rule::INSTRUCTION, image, &shape, &[Dim::DimTileImageDataEXT]),
        }
        if matches!(op, Op::ImageQuerySize | Op::ImageQuerySizeLod) {
            // The size of a cube is that of one face.
            let plane = if shape.dim == Dim::DimCube { 2 } else { shape.plane_components() };
            let (result, count) = (self.result_type().id, plane + u32::from(shape.is_arrayed));
            let expected = format_args!("of {count} components for this image");
            self.expect(self.summary(result).count == count, Rule::INSTRUCTION, result, expected);
        }
        self.refuse_processing_texture(image);
    }

    pub(crate) fn image_query_lod(&mut self) {
        let query: view::ImageQueryLod = self.at.view();
        let image = query.sampled_image();
        let Some(shape) = self.shape_of_value(image) else { return };
        self.expect_dim(image, &shape, WITH_LEVELS);
        self.expect_coordinates(query.coordinate(), shape.plane_components());
        self.refuse_processing_texture(image);
        self.implicit_lod();
    }
}
