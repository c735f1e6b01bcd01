//! Tensors (`SPV_ARM_tensors`), and tensor layouts and views (`SPV_NV_tensor_addressing`).

use spvweld_binary::Id;
use spvweld_binary::facts::DeclaredType;
use spvweld_binary::view::{self, Mask, View};
use spvweld_spec::spirv::{TensorClampMode, TensorOperands};

use super::prelude::*;
use crate::rule::{Rule, require};

const RULE: Rule = Rule::INSTRUCTION;
/// The most dimensions that a tensor layout or view has.
const MAX_DIMENSIONS: u32 = 5;

const RANKED_TENSOR: Want =
    of_type(&[Op::TypeTensorARM]).such_that("a tensor whose type has a rank", |scan, id| {
        view::TypeTensorARM::of(*scan.types.of_value(id)).is_some_and(|it| it.rank().is_some())
    });
const COORDINATES: Want = array_of(&INTEGER);
pub(super) const LAYOUT: Want = of_type(&[Op::TypeTensorLayoutNV]);
pub(super) const VIEW: Want = of_type(&[Op::TypeTensorViewNV]);
const DIMENSIONS: Want = I32.such_that("a 32-bit integer from 1 to 5", |scan, id| {
    scan.types.fixed_integer(id).is_none_or(|it| (1..=MAX_DIMENSIONS).contains(&it))
});
const CLAMP_MODE: Want =
    I32.such_that("a 32-bit integer that is a Tensor Clamp Mode", |scan, id| {
        scan.types.fixed_integer(id).is_none_or(|it| TensorClampMode::from_u32(it).is_some())
    });

pub(super) const ROWS: &[Row] = rows! {
    TypeTensorARM (element_type: SCALAR.as_type(), rank: INTEGER.constant(), shape: COORDINATES.constant()) => Scan::tensor_type;
    TensorReadARM (result: SCALAR.or(&array_of(&SCALAR)), tensor: RANKED_TENSOR, coordinates: COORDINATES) => Scan::tensor_read;
    TensorWriteARM (tensor: RANKED_TENSOR, coordinates: COORDINATES, object: SCALAR.or(&array_of(&SCALAR))) => Scan::tensor_write;
    TensorQuerySizeARM (result: INTEGER, tensor: RANKED_TENSOR, dimension: INTEGER.constant()) => Scan::tensor_size;

    TypeTensorLayoutNV (dim: DIMENSIONS, clamp_mode: CLAMP_MODE);
    TypeTensorViewNV (dim: DIMENSIONS, has_dimensions: BOOL; p: I32) => Scan::tensor_view_type;
    CreateTensorLayoutNV (result: LAYOUT);
    CreateTensorViewNV (result: VIEW);
    TensorLayoutSetDimensionNV | TensorLayoutSetStrideNV | TensorLayoutSetBlockSizeNV
        (result: LAYOUT, tensor_layout: type_of(result); value: I32) => |scan| scan.values_per_dimension(1);
    TensorLayoutSliceNV (result: LAYOUT, tensor_layout: type_of(result); value: I32) => |scan| scan.values_per_dimension(2);
    TensorLayoutSetClampValueNV (result: LAYOUT, tensor_layout: type_of(result), value: I32);
    TensorViewSetDimensionNV | TensorViewSetStrideNV
        (result: VIEW, tensor_view: type_of(result); value: I32) => |scan| scan.values_per_dimension(1);
    TensorViewSetClipNV
        (result: VIEW, tensor_view: type_of(result), clip_row_offset: I32, clip_row_span: I32, clip_col_offset: I32, clip_col_span: I32);
};

impl<'a> Scan<'a> {
    fn tensor_type(&mut self) {
        let tensor: view::TypeTensorARM = self.at.view();
        let Some(rank) = tensor.rank() else { return };
        let value = self.types.fixed_integer(rank);
        require!(
            self,
            value != Some(0),
            RULE,
            (self.at, rank),
            "the Rank of a tensor must be at least 1, but is 0"
        );
        let Some(shape) = tensor.shape() else { return };
        self.one_per_dimension(shape, value);
        let sizes = view::AnyCompositeConstant::of(self.types.definition(shape));
        let is_zero = |&size: &Id| self.types.fixed_integer(size) == Some(0);
        if let Some(index) = sizes.and_then(|it| it.constituents().iter().position(is_zero)) {
            require!(
                self,
                false,
                RULE,
                (self.at, shape),
                "each size in the Shape of a tensor must be at least 1, but that of dimension {index} is 0"
            );
        }
    }

    fn rank(&self, tensor: Id) -> Option<u32> {
        self.types.fixed_integer(view::TypeTensorARM::of(*self.types.of_value(tensor))?.rank()?)
    }

    fn one_per_dimension(&mut self, array: Id, rank: Option<u32>) {
        if let Some(rank) = rank {
            let fits = self.may_have_length(self.types.of_value(array).id, rank);
            self.expect(
                fits,
                RULE,
                array,
                format_args!("an array of {rank} integers, as the tensor's rank is"),
            );
        }
    }

    fn tensor_read(&mut self) {
        let read: view::TensorReadARM = self.at.view();
        self.one_per_dimension(read.coordinates(), self.rank(read.tensor()));
        self.tensor_elements(read.tensor(), read.result_type(), self.result_type());
        let operands = read.tensor_operands();
        if let Some(value) = operands.parameter(TensorOperands::OUT_OF_BOUNDS_VALUE_ARM) {
            let (element, found) =
                (self.types.of_value(read.tensor()).element().id, self.types.of_value(value));
            // spirv-val also takes a vector or an array of such elements.
            let rule = if found.element().id == element { RULE.unenforced() } else { RULE };
            self.expect(
                found.id == element,
                rule,
                value,
                format_args!("of the type {}", self.names.type_name(element)),
            );
        }
        self.tensor_operands(
            operands,
            TensorOperands::MAKE_ELEMENT_AVAILABLE_ARM,
            "`MakeElementAvailableARM`",
        );
    }

    fn tensor_write(&mut self) {
        let write: view::TensorWriteARM = self.at.view();
        self.one_per_dimension(write.coordinates(), self.rank(write.tensor()));
        self.tensor_elements(write.tensor(), write.object(), self.types.of_value(write.object()));
        let of_reads =
            TensorOperands::MAKE_ELEMENT_VISIBLE_ARM | TensorOperands::OUT_OF_BOUNDS_VALUE_ARM;
        self.tensor_operands(
            write.tensor_operands(),
            of_reads,
            "`MakeElementVisibleARM` or `OutOfBoundsValueARM`",
        );
    }

    /// `ty` is the type of what is read or written, and `id` is the operand to blame for it.
    fn tensor_elements(&mut self, tensor: Id, id: Id, ty: DeclaredType<'a>) {
        let element = self.types.of_value(tensor).element().id;
        let expected = format_args!(
            "the tensor's element type {} or an array of it",
            self.names.type_name(element)
        );
        self.expect(ty.without_arrays().id == element, RULE, id, expected);
    }

    fn tensor_operands(
        &mut self,
        operands: Mask<'_, TensorOperands>,
        forbidden: TensorOperands,
        names: &str,
    ) {
        let is_shared = operands.has(TensorOperands::NON_PRIVATE_ELEMENT_ARM);
        let synchronizes = operands.has(
            TensorOperands::MAKE_ELEMENT_AVAILABLE_ARM | TensorOperands::MAKE_ELEMENT_VISIBLE_ARM,
        );
        if require!(
            self,
            !operands.has(forbidden),
            RULE,
            self.at,
            "{} cannot have the tensor operand {names}",
            self.op_name()
        ) {
            require!(
                self,
                is_shared || !synchronizes,
                RULE,
                self.at,
                "making an element available or visible needs `NonPrivateElementARM` too"
            );
        }
    }

    fn tensor_size(&mut self) {
        let query: view::TensorQuerySizeARM = self.at.view();
        let id = query.dimension();
        if let Some((dimension, rank)) = self.types.fixed_integer(id).zip(self.rank(query.tensor()))
        {
            require!(
                self,
                dimension < rank,
                RULE,
                (self.at, id),
                "the Dimension must be less than the tensor's rank {rank}, but is {dimension}"
            );
        }
    }

    fn tensor_view_type(&mut self) {
        let ty: view::TypeTensorViewNV = self.at.view();
        let count = ty.p().len();
        if let Some(dimensions) =
            self.types.fixed_integer(ty.dim()).filter(|&it| it as usize != count)
        {
            require!(
                self,
                false,
                RULE,
                self.at,
                "a tensor view of {dimensions} dimensions needs a permutation of as many values, but has {count}"
            );
            return;
        }
        let mut seen = 0u32;
        for &id in ty.p() {
            let Some(value) = self.types.fixed_integer(id) else { continue };
            let is_new = value < MAX_DIMENSIONS.min(count as u32) && seen & 1 << value == 0;
            if !require!(
                self,
                is_new,
                RULE,
                (self.at, id),
                "the permutation of a tensor view must have each number below {count} once, so {value} cannot stand here"
            ) {
                return;
            }
            seen |= 1 << value;
        }
    }

    /// The dimensions of a tensor layout or view type, unless they can be specialized.
    pub(super) fn dimensions(&self, ty: DeclaredType<'a>) -> Option<u32> {
        let of_layout = view::TypeTensorLayoutNV::of(*ty).map(|it| it.dim());
        self.types.fixed_integer(of_layout.or(view::TypeTensorViewNV::of(*ty).map(|it| it.dim()))?)
    }

    fn values_per_dimension(&mut self, factor: usize) {
        let Some(dimensions) = self.dimensions(self.result_type()) else { return };
        // The layout or view comes before the values.
        let (expected, found) = (dimensions as usize * factor, self.operand_ids().len() - 1);
        require!(
            self,
            found == expected,
            RULE,
            self.at,
            "{} takes {expected} values for {dimensions} dimensions, but has {found}",
            self.op_name()
        );
    }
}
