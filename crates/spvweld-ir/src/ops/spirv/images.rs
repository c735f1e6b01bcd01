//! Reading, writing, sampling and querying images.

use spvweld_spec::spirv::{Dim, ImageOperands};

use crate::ops::prelude::*;
use crate::types::ImageType;

const PLAIN_IMAGE: Constraint =
    constraint("an image", |ty| matches!(ty.kind(), TypeKind::Image(_)));
const SAMPLED_IMAGE: Constraint =
    constraint("a sampled image", |ty| (IMAGE_OF.derive)(ty).is_some());
const NUMBER: Constraint = constraint("an integer or a float", is_number);
const NUMBERS: Constraint = constraint("an integer, a float or a vector of them", |ty| {
    is_scalar_or_vector_of(ty, is_number)
});
const TEXEL: Constraint =
    constraint("a vector of 4 integers or floats", |ty| is_four_of(ty, is_number));
const IMAGE_OF: Relation = Relation {
    description: "the image type of",
    derive: |ty| match *ty.kind() {
        TypeKind::SampledImage(image) => Some(image),
        _ => None,
    },
};

const PLAIN: Slot = one("image", PLAIN_IMAGE);
const SAMPLED: Slot = one("image", SAMPLED_IMAGE);
const REFERENCE: Slot = one("reference", constraint("an `f32`", |ty| ty == Type::F32));
const ARGUMENTS: Slot = many("arguments", SPIRV);
const ACCESS: Form = Form::new()
    .attributes(slots![optional("image_operands", AttributeKind::Enum(&enums::IMAGE_OPERANDS))])
    .results(slots![one("result", TEXEL)])
    .format(
        "%image , %coordinate { [ \"image_operands\" ] } { , %arguments } attrs \
        : type(image) , type(coordinate) { , type(arguments) } -> type(result)",
    );
const COMPARING: Form = ACCESS.format(
    "%image , %coordinate , %reference { [ \"image_operands\" ] } { , %arguments } attrs \
    : type(image) , type(coordinate) , type(reference) { , type(arguments) } -> type(result)",
);

/// A value of an image's `sampled` field.
const NEEDS_SAMPLER: u32 = 1;

ops! {
    IMAGE "spirv.Image" = Form::new()
        .operands(slots![one("sampled_image", SAMPLED_IMAGE)])
        .results(slots![one("result", PLAIN_IMAGE).derived("sampled_image", IMAGE_OF)])
        .format("%sampled_image attrs : type(sampled_image)");
    IMAGE_QUERY_SIZE "spirv.ImageQuerySize" = Form::new()
        .operands(slots![PLAIN])
        .results(slots![one("result", INTEGERS)])
        .format("%image attrs : type(image) -> type(result)")
        .rule(verify_query_size);
    IMAGE_FETCH "spirv.ImageFetch" = ACCESS
        .operands(slots![PLAIN, one("coordinate", INTEGERS), ARGUMENTS])
        .rule(verify_fetch);
    IMAGE_READ "spirv.ImageRead" = ACCESS
        .operands(slots![PLAIN, one("coordinate", NUMBERS), ARGUMENTS])
        .results(slots![one("result", NUMBERS)])
        .rule(|op| verify_storage_access(op, op.result_type()));
    IMAGE_WRITE "spirv.ImageWrite" = ACCESS
        .operands(slots![PLAIN, one("coordinate", NUMBERS), one("texel", NUMBERS), ARGUMENTS])
        .results(&[])
        .format("%image , %coordinate , %texel { [ \"image_operands\" ] } { , %arguments } attrs \
            : type(image) , type(coordinate) , type(texel) { , type(arguments) }")
        .rule(verify_write);
    IMAGE_SAMPLE_IMPLICIT_LOD "spirv.ImageSampleImplicitLod" = ACCESS
        .operands(slots![SAMPLED, one("coordinate", FLOATS), ARGUMENTS])
        .rule(verify_sample);
    IMAGE_SAMPLE_EXPLICIT_LOD "spirv.ImageSampleExplicitLod" = ACCESS
        .operands(slots![SAMPLED, one("coordinate", NUMBERS), ARGUMENTS])
        .rule(verify_explicit_sample);
    IMAGE_SAMPLE_PROJ_DREF_IMPLICIT_LOD "spirv.ImageSampleProjDrefImplicitLod" = COMPARING
        .operands(slots![SAMPLED, one("coordinate", NUMBERS), REFERENCE, ARGUMENTS])
        .results(slots![one("result", NUMBER)])
        .rule(verify_sample);
    IMAGE_DREF_GATHER "spirv.ImageDrefGather" = COMPARING
        .operands(slots![SAMPLED, one("coordinate", FLOATS), REFERENCE, ARGUMENTS])
        .rule(verify_gather);
}

fn is_number(ty: Type) -> bool {
    is_integer(ty) || is_float(ty)
}

/// The image that `op` works on.
fn image(op: OpRef<'_>) -> ImageType {
    let ty = op.operand_type(0);
    match *(IMAGE_OF.derive)(ty).unwrap_or(ty).kind() {
        TypeKind::Image(image) => image,
        _ => unreachable!("the row asks for an image"),
    }
}

/// Checks that `subject` can be used with the dimension of the image.
fn verify_dim(op: OpRef<'_>, subject: &str, allows: fn(Dim) -> bool) -> Verdict {
    let dim = image(op).dim;
    ensure!(
        Dim::from_u32(dim).is_some_and(allows),
        op,
        TYPE,
        "`{subject}` cannot be used with a `{}` image",
        enums::DIM.spell(dim)
    );
    Ok(())
}

fn verify_single_sampled(op: OpRef<'_>, subject: &str) -> Verdict {
    ensure!(image(op).multisampled == 0, op, TYPE, "`{subject}` needs a `SingleSampled` image");
    Ok(())
}

fn verify_query_size(op: OpRef<'_>) -> Verdict {
    verify_dim(op, op.name(), |dim| {
        has_levels(dim) || matches!(dim, Dim::DimBuffer | Dim::DimRect)
    })?;
    let image = image(op);
    let dim = Dim::from_u32(image.dim);
    ensure!(
        !dim.is_some_and(has_levels) || image.multisampled != 0 || image.sampled != NEEDS_SAMPLER,
        op,
        TYPE,
        "a `SingleSampled` image that is `NeedSampler` has a size for each level, which `{}` cannot ask for",
        op.name()
    );
    let axes = match dim {
        Some(Dim::Dim1D | Dim::DimBuffer) => 1,
        Some(Dim::Dim3D) => 3,
        _ => 2,
    };
    let (expected, result) = (axes + image.arrayed, op.result_type());
    ensure!(
        lanes(result) == expected,
        op,
        TYPE,
        "the size of this image has {expected} components, found `{result}`"
    );
    Ok(())
}

fn has_levels(dim: Dim) -> bool {
    matches!(dim, Dim::Dim1D | Dim::Dim2D | Dim::Dim3D | Dim::DimCube)
}

fn verify_fetch(op: OpRef<'_>) -> Verdict {
    verify_dim(op, op.name(), |dim| dim != Dim::DimCube)?;
    ensure!(
        image(op).sampled == NEEDS_SAMPLER,
        op,
        TYPE,
        "`{}` needs an image that is `NeedSampler`",
        op.name()
    );
    verify_access(op, op.result_type())
}

fn verify_storage_access(op: OpRef<'_>, texel: Type) -> Verdict {
    ensure!(
        image(op).sampled != NEEDS_SAMPLER,
        op,
        TYPE,
        "`{}` needs an image that is `NoSampler` or `SamplerUnknown`",
        op.name()
    );
    verify_access(op, texel)
}

fn verify_write(op: OpRef<'_>) -> Verdict {
    verify_dim(op, op.name(), |dim| dim != Dim::DimSubpassData)?;
    verify_storage_access(op, op.operand_type(2))
}

fn verify_sample(op: OpRef<'_>) -> Verdict {
    verify_single_sampled(op, op.name())?;
    verify_access(op, op.result_type())
}

fn verify_explicit_sample(op: OpRef<'_>) -> Verdict {
    ensure!(
        image_operands(op).intersects(ImageOperands::LOD | ImageOperands::GRAD),
        op,
        ATTRIBUTE,
        "`{}` needs the image operand `Lod` or `Grad`",
        op.name()
    );
    verify_sample(op)
}

fn verify_gather(op: OpRef<'_>) -> Verdict {
    verify_dim(op, op.name(), |dim| matches!(dim, Dim::Dim2D | Dim::DimCube | Dim::DimRect))?;
    verify_sample(op)
}

fn image_operands(op: OpRef<'_>) -> ImageOperands {
    ImageOperands::from_bits_retain(op.enumerant("image_operands").unwrap_or_default())
}

/// What every access to a `texel` has in common: its type, and the image operands.
fn verify_access(op: OpRef<'_>, texel: Type) -> Verdict {
    let element = image(op).element;
    ensure!(
        element == texel.scalar(),
        op,
        TYPE,
        "the image holds `{element}`, found a texel of `{texel}`"
    );
    let flags = image_operands(op);
    let arguments: Vec<_> = op.slot("arguments").iter().map(|&value| op.body[value].ty).collect();
    let is_explicit = op.is(&IMAGE_SAMPLE_EXPLICIT_LOD);
    let is_implicit =
        op.is(&IMAGE_SAMPLE_IMPLICIT_LOD) || op.is(&IMAGE_SAMPLE_PROJ_DREF_IMPLICIT_LOD);
    let mut expected = 0;
    for (flag, count, is_allowed) in [
        (ImageOperands::BIAS, 1, is_implicit),
        (ImageOperands::LOD, 1, is_explicit),
        (ImageOperands::GRAD, 2, is_explicit),
    ] {
        if flags.contains(flag) {
            let name = enums::IMAGE_OPERANDS.case(flag.bits()).unwrap_or_default();
            ensure!(
                is_allowed,
                op,
                ATTRIBUTE,
                "`{}` cannot have the image operand `{name}`",
                op.name()
            );
            ensure!(
                expected == 0,
                op,
                ATTRIBUTE,
                "only one of `Lod` and `Grad` can choose the level"
            );
            verify_single_sampled(op, name)?;
            expected = count;
        }
    }
    ensure!(
        arguments.len() == expected,
        op,
        STRUCTURE,
        "the image operands `{}` take {expected} values, found {}",
        enums::IMAGE_OPERANDS.spell(flags.bits()),
        arguments.len()
    );
    match *arguments {
        [level] => verify_level(op, if is_implicit { "Bias" } else { "Lod" }, level),
        _ => arguments.iter().try_for_each(|&gradient| verify_gradient(op, gradient)),
    }
}

fn verify_level(op: OpRef<'_>, name: &str, level: Type) -> Verdict {
    ensure!(level.as_float().is_some(), op, TYPE, "`{name}` must be a float, found `{level}`");
    verify_dim(op, name, has_levels)
}

fn verify_gradient(op: OpRef<'_>, gradient: Type) -> Verdict {
    ensure!(
        gradient.scalar().as_float().is_some(),
        op,
        TYPE,
        "a gradient must be {}, found `{gradient}`",
        FLOATS.description
    );
    let expected = lanes(op.operand_type(1)) - image(op).arrayed;
    ensure!(
        lanes(gradient) == expected,
        op,
        TYPE,
        "a gradient has the {expected} components of the coordinate without its layer, found `{gradient}`"
    );
    Ok(())
}
