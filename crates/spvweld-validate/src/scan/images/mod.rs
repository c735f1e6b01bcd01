//! The irregular rules of images. Unless a rule names another source, it is in the description of
//! its instruction (SPIR-V 3.3.6 and 3.3.10).

mod accesses;
mod operands;
mod processing;
mod queries;
mod sampled;
mod texel_pointers;
mod types;

use std::fmt::{self, Display};

use spvweld_binary::facts::DeclaredType;
use spvweld_binary::{Id, view};
use spvweld_spec::grammar::Kind;
use spvweld_spec::spirv::{AccessQualifier, Dim, ImageFormat, Op};

pub(super) use self::sampled::SampledImages;
use super::Scan;
use crate::condition::When;
use crate::need::{either, enumerant_name};
use crate::rule::{Rule, require};

/// The dimensionalities that can have mipmap levels.
const WITH_LEVELS: &[Dim] = &[Dim::Dim1D, Dim::Dim2D, Dim::Dim3D, Dim::DimCube];

const OPENCL: Rule =
    Rule::document("OpenCL SPIR-V Environment, Validation Rules").when(When::OPENCL);

/// The operands of an `OpTypeImage`, other than its depth.
#[derive(Clone, Copy, PartialEq, Eq)]
struct ImageShape {
    sampled_type: Id,
    dim: Dim,
    is_arrayed: bool,
    is_multisampled: bool,
    /// Both are false if only the running program knows.
    is_sampled: bool,
    is_storage: bool,
    format: ImageFormat,
    access: Option<AccessQualifier>,
}

impl ImageShape {
    fn of(declaration: view::TypeImage<'_>) -> ImageShape {
        ImageShape {
            sampled_type: declaration.sampled_type(),
            dim: declaration.dim(),
            is_arrayed: declaration.arrayed() == 1,
            is_multisampled: declaration.multisampled() == 1,
            is_sampled: declaration.sampled() == 1,
            is_storage: declaration.sampled() == 2,
            format: declaration.image_format(),
            access: declaration.access_qualifier(),
        }
    }

    /// The shape of an image type, or of the image in a sampled image type.
    fn of_type(ty: DeclaredType<'_>) -> Option<ImageShape> {
        ty.image().map(ImageShape::of)
    }

    fn is_attachment(&self) -> bool {
        matches!(self.dim, Dim::DimSubpassData | Dim::DimTileImageDataEXT)
    }

    /// The components that address a texel within one layer. A cube takes a direction.
    fn plane_components(&self) -> u32 {
        match self.dim {
            Dim::Dim1D | Dim::DimBuffer => 1,
            Dim::Dim3D | Dim::DimCube => 3,
            _ => 2,
        }
    }

    fn format_name(&self) -> &'static str {
        enumerant_name(Kind::ImageFormat, self.format as u32)
    }
}

fn dim_names(dims: &[Dim]) -> impl Display {
    let names = || dims.iter().map(|&dim| format!("`{}`", enumerant_name(Kind::Dim, dim as u32)));
    fmt::from_fn(move |f| f.write_str(&either(names())))
}

impl Scan<'_> {
    pub(crate) fn reserved_instruction(&mut self) {
        require!(self, false, Rule::INSTRUCTION, self.at, "{} is reserved", self.op_name());
    }

    fn shape_of_value(&self, image: Id) -> Option<ImageShape> {
        ImageShape::of_type(self.types.of_value(image))
    }

    /// The number of components of a scalar or vector value.
    fn component_count(&self, value: Id) -> u32 {
        self.summary(self.types.of_value(value).id).count
    }

    fn expect_dim(&mut self, image: Id, shape: &ImageShape, dims: &[Dim]) -> bool {
        let names = dim_names(dims);
        let expected = format_args!("an image whose Dim is {names}");
        self.expect(dims.contains(&shape.dim), Rule::INSTRUCTION, image, expected)
    }

    fn refuse_dim(&mut self, rule: Rule, image: Id, shape: &ImageShape, dims: &[Dim]) -> bool {
        let names = dim_names(dims);
        let expected = format_args!("an image whose Dim is not {names}");
        self.expect(!dims.contains(&shape.dim), rule, image, expected)
    }

    fn expect_one_sample(&mut self, image: Id, shape: &ImageShape) -> bool {
        let expected = "an image that is not multisampled";
        self.expect(!shape.is_multisampled, Rule::INSTRUCTION, image, expected)
    }

    fn expect_coordinates(&mut self, coordinate: Id, least: u32) -> bool {
        let is_enough = self.component_count(coordinate) >= least;
        let expected = format_args!("of at least {least} components for this image");
        self.expect(is_enough, Rule::INSTRUCTION, coordinate, expected)
    }

    /// Checks that the type `texel` is made of the image's Sampled Type, unless that is void.
    fn expect_sampled_type(&mut self, blamed: Id, texel: Id, shape: &ImageShape) -> bool {
        self.types.get(shape.sampled_type).is(Op::TypeVoid)
            || self.expect_exact_sampled_type(blamed, texel, shape)
    }

    fn expect_exact_sampled_type(&mut self, blamed: Id, texel: Id, shape: &ImageShape) -> bool {
        let is_same = self.summary(texel).component == shape.sampled_type;
        let sampled_type = self.names.type_name(shape.sampled_type);
        let expected = format_args!("of the image's Sampled Type ({sampled_type})");
        self.expect(is_same, Rule::INSTRUCTION, blamed, expected)
    }
}
