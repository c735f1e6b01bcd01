//! Cooperative matrices: `SPV_KHR_cooperative_matrix`, `SPV_NV_cooperative_matrix`, and the
//! extensions that add to them.

use spvweld_binary::Id;
use spvweld_binary::facts::DeclaredType;
use spvweld_binary::view::{self, AnyConversion, AnyLoadOrStore, Mask, View};
use spvweld_diagnostics::codes::target as codes;
use spvweld_spec::grammar::Kind;
use spvweld_spec::spirv::CooperativeMatrixUse::{self, *};
use spvweld_spec::spirv::StorageClass::{self, PhysicalStorageBuffer, StorageBuffer, Workgroup};
use spvweld_spec::spirv::{
    CooperativeMatrixLayout, CooperativeMatrixReduce, MemoryAccess, Scope, TensorAddressingOperands,
};

use super::prelude::*;
use super::tensors::{LAYOUT, VIEW};
use crate::condition::When;
use crate::need::one_of;
use crate::rule::{Rule, require};
use crate::scan::Traits;
use crate::{Need, Strength};

const RULE: Rule = Rule::INSTRUCTION;
pub(super) const KHR_MATRIX: Want = of_type(&[Op::TypeCooperativeMatrixKHR]);
const NV_MATRIX: Want = of_type(&[Op::TypeCooperativeMatrixNV]);
pub(super) const OF_TYPE: Rule = RULE.code(codes::TYPE);
const COMPONENT: Want = NUMBER.as_type().under(&OF_TYPE);
const SIZE: Want = INTEGER.constant().under(&OF_TYPE);
pub(super) const SHARED_CLASSES: &[StorageClass] =
    &[Workgroup, StorageBuffer, PhysicalStorageBuffer];
const SHARED: Want = POINTER.in_class(SHARED_CLASSES);
const ELEMENTS: Want = pointer_to(&NUMBERS);

pub(super) const ROWS: &[Row] = rows! {
    TypeCooperativeMatrixKHR (component_type: COMPONENT, scope: SIZE, rows: SIZE, columns: SIZE, use_: SIZE) => Scan::matrix_scope;
    TypeCooperativeMatrixNV (component_type: COMPONENT, execution: SIZE, rows: SIZE, columns: SIZE) => Scan::matrix_scope;
    CooperativeMatrixLengthKHR (result: U32, type_: KHR_MATRIX.as_type());
    CooperativeMatrixLengthNV (result: U32, type_: NV_MATRIX.as_type());
    CooperativeMatrixGetCoordinateEXT (result: I32.vector(2), matrix: KHR_MATRIX, index: I32);

    CooperativeMatrixLoadKHR (result: KHR_MATRIX, pointer: ELEMENTS, memory_layout: I32.constant(), stride: INTEGER)
        => Scan::matrix_load_or_store;
    CooperativeMatrixStoreKHR (pointer: ELEMENTS, object: KHR_MATRIX, memory_layout: I32.constant(), stride: INTEGER)
        => Scan::matrix_load_or_store;
    CooperativeMatrixLoadNV (result: NV_MATRIX, pointer: SHARED.holding(&NUMBERS), stride: INTEGER, column_major: BOOL.constant())
        => |scan| {
            let load: view::CooperativeMatrixLoadNV = scan.at.view();
            scan.cooperative_access(load.pointer(), load.memory_access());
        };
    CooperativeMatrixStoreNV (pointer: SHARED.holding(&NUMBERS), object: NV_MATRIX, stride: INTEGER, column_major: BOOL.constant())
        => |scan| {
            let store: view::CooperativeMatrixStoreNV = scan.at.view();
            scan.cooperative_access(store.pointer(), store.memory_access());
        };
    CooperativeMatrixLoadTensorNV (
        result: KHR_MATRIX, pointer: SHARED, object: type_of(result), tensor_layout: LAYOUT; parameter: ANY.or(&FUNCTION)
    ) => Scan::tensor_load;
    CooperativeMatrixStoreTensorNV (pointer: SHARED, object: KHR_MATRIX, tensor_layout: LAYOUT) => Scan::tensor_store;

    CooperativeMatrixMulAddKHR (result: KHR_MATRIX, a: KHR_MATRIX, b: KHR_MATRIX, c: KHR_MATRIX) => |scan| {
        let it: view::CooperativeMatrixMulAddKHR = scan.at.view();
        scan.multiply_add(it.a(), it.b(), it.c());
    };
    CooperativeMatrixMulAddNV (result: COOPERATIVE_MATRIX, a: COOPERATIVE_MATRIX, b: COOPERATIVE_MATRIX, c: COOPERATIVE_MATRIX) => |scan| {
        let it: view::CooperativeMatrixMulAddNV = scan.at.view();
        scan.multiply_add(it.a(), it.b(), it.c());
    };
    CooperativeMatrixReduceEXT (result: KHR_MATRIX, matrix: KHR_MATRIX.component_type_of(result), combine_func: FUNCTION)
        => Scan::matrix_reduce;
    CooperativeMatrixPerElementOpEXT (result: KHR_MATRIX, matrix: type_of(result), func: FUNCTION; operand: ANY) => Scan::per_element;
    CooperativeMatrixConvertUseEXT (result: KHR_MATRIX, matrix: KHR_MATRIX.width_of(result)) => Scan::convert_use;
    CooperativeMatrixTransposeNV (result: KHR_MATRIX, matrix: KHR_MATRIX.component_type_of(result)) => Scan::matrix_transpose;
};

/// What the type of a cooperative matrix says, as far as it cannot be specialized.
#[derive(Clone, Copy)]
pub(super) struct MatrixShape {
    pub(super) scope: Option<u32>,
    pub(super) rows: Option<u32>,
    pub(super) columns: Option<u32>,
    pub(super) matrix_use: Option<CooperativeMatrixUse>,
}

impl<'a> Scan<'a> {
    pub(super) fn matrix_shape(&self, ty: DeclaredType<'a>) -> MatrixShape {
        let fixed = |id| self.types.fixed_integer(id);
        let [scope, rows, columns] = ty.cooperative_matrix_shape().unwrap_or_default().map(fixed);
        let matrix_use =
            view::TypeCooperativeMatrixKHR::of(*ty).and_then(|it| fixed(it.matrix_use()));
        MatrixShape { scope, rows, columns, matrix_use: matrix_use.map(CooperativeMatrixUse::of) }
    }

    /// spirv-val applies VUID-StandaloneSpirv-Scope-12243 to every target.
    fn matrix_scope(&mut self) {
        const RULE: Rule = Rule::document("VUID-StandaloneSpirv-Scope-12243").code(codes::TYPE);
        let scope = self.matrix_shape(self.types.get(self.at.result_id().unwrap_or(0))).scope;
        // A number that is no scope at all has been reported already.
        if let Some(scope) = scope.and_then(Scope::from_u32) {
            let is_group = matches!(scope, Scope::Workgroup | Scope::Subgroup);
            require!(
                self,
                is_group,
                RULE,
                self.at,
                "the scope of a cooperative matrix must be `Workgroup` or `Subgroup`, but is `{scope:?}`"
            );
        }
    }

    fn shape_of(&self, matrix: Id) -> MatrixShape {
        self.matrix_shape(self.types.of_value(matrix))
    }

    /// Reports the operand `id` if two numbers are known and differ. `what` names them.
    pub(super) fn agree(&mut self, id: Id, what: &str, a: Option<u32>, b: Option<u32>) -> bool {
        let Some((a, b)) = a.zip(b) else { return true };
        require!(
            self,
            a == b,
            RULE,
            (self.at, id),
            "in {}, {what} must be equal, but are {a} and {b}",
            self.op_name()
        )
    }

    /// The rules that all loads and stores of cooperative matrices and vectors have.
    pub(super) fn cooperative_access(&mut self, pointer: Id, operands: Mask<'_, MemoryAccess>) {
        let forbidden = match self.at.result_type() {
            Some(_) => MemoryAccess::MAKE_POINTER_AVAILABLE,
            None => MemoryAccess::MAKE_POINTER_VISIBLE,
        };
        self.dereferenced(pointer);
        if operands.is_present {
            self.access_mask(self.types.of_value(pointer), operands, forbidden);
        }
    }

    fn matrix_load_or_store(&mut self) {
        const IN_VULKAN: Rule = Rule::vuid("StandaloneSpirv-OpCooperativeMatrixLoadKHR-08973")
            .code(codes::STORAGE_CLASS);
        let access: AnyLoadOrStore = self.at.view();
        self.expect_that(access.pointer(), IN_VULKAN, &SHARED);
        self.cooperative_access(access.pointer(), access.memory_access());
        let Some(layout) = access.memory_layout().and_then(|id| self.types.fixed_integer(id))
        else {
            return;
        };
        self.constant_enumerant(Kind::CooperativeMatrixLayout, layout, Strength::Required);
        let Some(layout) = CooperativeMatrixLayout::from_u32(layout) else { return };
        let Some(stride) = access.stride() else {
            require!(
                self,
                false,
                RULE,
                self.at,
                "{} needs a Stride for the layout `{layout:?}`",
                self.op_name()
            );
            return;
        };
        let matrix = access.object().map_or(self.result_type(), |id| self.types.of_value(id));
        match layout {
            CooperativeMatrixLayout::RowBlockedInterleavedARM => {
                self.interleaved_blocks(matrix, stride, true)
            }
            CooperativeMatrixLayout::ColumnBlockedInterleavedARM => {
                self.interleaved_blocks(matrix, stride, false)
            }
            _ => {}
        }
    }

    /// A block has 4 rows of 16 bytes, and the Stride counts the blocks that are interleaved.
    fn interleaved_blocks(&mut self, matrix: DeclaredType<'a>, id: Id, is_along_rows: bool) {
        const RULE: Rule = Rule::document("SPV_ARM_cooperative_matrix_layouts");
        let stride = self.types.fixed_integer(id);
        let is_allowed = self.is_any_constant(id) && matches!(stride, None | Some(1 | 2 | 4));
        let is_kept = require!(
            self,
            is_allowed,
            RULE,
            (self.at, id),
            "the Stride of an interleaved layout must be the constant 1, 2 or 4"
        );
        let Some(stride) = stride.filter(|_| is_kept) else { return };
        let block_columns = 128 / matrix.scalar().width().unwrap_or(128).clamp(1, 128);
        let (rows, columns) =
            if is_along_rows { (4, block_columns * stride) } else { (4 * stride, block_columns) };
        let shape = self.matrix_shape(matrix);
        for (name, count, unit) in [("rows", shape.rows, rows), ("columns", shape.columns, columns)]
        {
            let count = count.unwrap_or(0);
            require!(
                self,
                count.is_multiple_of(unit),
                RULE,
                (self.at, id),
                "with this layout and a Stride of {stride}, the matrix must have a multiple of {unit} {name}, but has {count}"
            );
        }
    }

    fn tensor_view(&mut self, addressing: Mask<'_, TensorAddressingOperands>) {
        if let Some(view) = addressing.parameter(TensorAddressingOperands::TENSOR_VIEW) {
            self.expect_that(view, RULE, &VIEW);
        }
    }

    fn tensor_store(&mut self) {
        let store: view::CooperativeMatrixStoreTensorNV = self.at.view();
        self.cooperative_access(store.pointer(), store.memory_access());
        let addressing = store.tensor_addressing_operands();
        self.tensor_view(addressing);
        let decodes = addressing.has(
            TensorAddressingOperands::DECODE_FUNC | TensorAddressingOperands::DECODE_VECTOR_FUNC,
        );
        require!(
            self,
            !decodes,
            RULE,
            self.at,
            "only a load can have a `DecodeFunc` or `DecodeVectorFunc`"
        );
    }

    fn tensor_load(&mut self) {
        let load: view::CooperativeMatrixLoadTensorNV = self.at.view();
        self.cooperative_access(load.pointer(), load.memory_access());
        let addressing = load.tensor_addressing_operands();
        self.tensor_view(addressing);
        let (layout, component) = (load.tensor_layout(), self.result_type().scalar().id);
        let name = self.names.type_name(component);
        let scalar = addressing.parameter(TensorAddressingOperands::DECODE_FUNC);
        if let Some(id) = scalar
            && let Some(returned) = self.decoder(id, layout)
        {
            require!(
                self,
                returned.id == component,
                RULE,
                (self.at, id),
                "a `DecodeFunc` must return the component type {name}, but returns {}",
                self.names.type_name(returned.id)
            );
        }
        let Some(id) = addressing.parameter(TensorAddressingOperands::DECODE_VECTOR_FUNC) else {
            return;
        };
        require!(
            self,
            scalar.is_some(),
            RULE,
            (self.at, id),
            "a `DecodeVectorFunc` needs a `DecodeFunc` too"
        );
        if let Some(returned) = self.decoder(id, layout) {
            let vector = self.summary(returned.id);
            let fits = vector.is_vector()
                && vector.component == component
                && matches!(vector.count, 0 | 2 | 4 | 8);
            require!(
                self,
                fits,
                RULE,
                (self.at, id),
                "a `DecodeVectorFunc` must return a vector of 2, 4 or 8 {name}, but returns {}",
                self.names.type_name(returned.id)
            );
        }
    }

    /// Checks the parameters of a function that decodes a block, and gives its return type.
    fn decoder(&mut self, function: Id, layout: Id) -> Option<DeclaredType<'a>> {
        self.expect_that(function, RULE, &FUNCTION);
        let signature = self.signature_of(function)?;
        let dimensions = self.dimensions(self.types.of_value(layout));
        let is_coordinate = |&ty: &Id| {
            self.type_is(ty, &const { array_of(&I32) })
                && dimensions.is_none_or(|it| self.may_have_length(ty, it))
        };
        let fits = match signature.parameter_types() {
            &[block, block_coordinate, coordinate_in_block, ..] => {
                self.types.get(block).storage_class() == Some(PhysicalStorageBuffer)
                    && [block_coordinate, coordinate_in_block].iter().all(is_coordinate)
            }
            _ => false,
        };
        require!(
            self,
            fits,
            RULE,
            (self.at, function),
            "a function that decodes must take a `PhysicalStorageBuffer` pointer, then two arrays with a 32-bit integer for each dimension of the layout, but has the type {}",
            self.names.type_name(signature.result_id())
        );
        Some(self.types.get(signature.return_type()))
    }

    fn multiply_add(&mut self, a: Id, b: Id, c: Id) {
        let result = self.result_type().id;
        let [of_a, of_b, of_c] = [a, b, c].map(|id| self.shape_of(id));
        let of_result = self.matrix_shape(self.result_type());
        for (id, shape, wanted) in [
            (a, of_a, MatrixAKHR),
            (b, of_b, MatrixBKHR),
            (c, of_c, MatrixAccumulatorKHR),
            (result, of_result, MatrixAccumulatorKHR),
        ] {
            let expected = format_args!("a cooperative matrix of the use `{wanted:?}`");
            let rule = if id == result { RULE.unenforced() } else { RULE };
            self.expect(shape.matrix_use.is_none_or(|it| it == wanted), rule, id, expected);
        }
        let pairs = [
            (a, "the scopes of A and of the result", of_a.scope, of_result.scope),
            (b, "the scopes of B and of the result", of_b.scope, of_result.scope),
            (c, "the scopes of C and of the result", of_c.scope, of_result.scope),
            (b, "the scopes of A and of B", of_a.scope, of_b.scope),
            (c, "the scopes of A and of C", of_a.scope, of_c.scope),
            (c, "the scopes of B and of C", of_b.scope, of_c.scope),
            (a, "the rows of A and of the result", of_a.rows, of_result.rows),
            (c, "the rows of C and of the result", of_c.rows, of_result.rows),
            (c, "the rows of A and of C", of_a.rows, of_c.rows),
            (b, "the columns of B and of the result", of_b.columns, of_result.columns),
            (c, "the columns of C and of the result", of_c.columns, of_result.columns),
            (c, "the columns of B and of C", of_b.columns, of_c.columns),
            (b, "the columns of A and the rows of B", of_a.columns, of_b.rows),
        ];
        pairs.into_iter().all(|(id, what, one, other)| self.agree(id, what, one, other));
    }

    fn matrix_reduce(&mut self) {
        use CooperativeMatrixReduce as Reduce;
        let reduce: view::CooperativeMatrixReduceEXT = self.at.view();
        let (matrix, mode) = (reduce.matrix(), reduce.reduce().flags);
        let (from, to) = (self.shape_of(matrix), self.matrix_shape(self.result_type()));
        for (id, shape) in [(reduce.result_type(), to), (matrix, from)] {
            let fits = shape.matrix_use.is_none_or(|it| it == MatrixAccumulatorKHR);
            self.expect(fits, RULE, id, "a cooperative matrix of the use `MatrixAccumulatorKHR`");
        }
        self.agree(matrix, "the scopes of the Matrix and of the result", from.scope, to.scope);
        if mode == Reduce::_2X2 {
            let twice = |count: Option<u32>| count.map(|it| it.saturating_mul(2));
            let _ = self.agree(
                matrix,
                "the rows of the Matrix and twice those of the result",
                from.rows,
                twice(to.rows),
            ) && self.agree(
                matrix,
                "the columns of the Matrix and twice those of the result",
                from.columns,
                twice(to.columns),
            );
        } else if mode == Reduce::ROW {
            self.agree(matrix, "the rows of the Matrix and of the result", from.rows, to.rows);
        } else if mode == Reduce::COLUMN {
            self.agree(
                matrix,
                "the columns of the Matrix and of the result",
                from.columns,
                to.columns,
            );
        } else {
            require!(
                self,
                mode == Reduce::ROW | Reduce::COLUMN,
                RULE,
                self.at,
                "a reduction must be `Row`, `Column`, both of these, or `2x2` alone"
            );
        }
        let (function, component) = (reduce.combine_func(), self.result_type().scalar().id);
        if let Some(signature) = self.signature_of(function) {
            let fits = signature.return_type() == component
                && signature.parameter_types() == [component; 2];
            require!(
                self,
                fits,
                RULE,
                (self.at, function),
                "the CombineFunc must take two {} and return one, but has the type {}",
                self.names.type_name(component),
                self.names.type_name(signature.result_id())
            );
        }
    }

    fn per_element(&mut self) {
        let call: view::CooperativeMatrixPerElementOpEXT = self.at.view();
        let (function, matrix) = (call.func(), self.result_type());
        for &id in call.operands() {
            if self.is(id, &COOPERATIVE_MATRIX) {
                self.has_type(id, matrix.id);
            }
        }
        let Some(signature) = self.signature_of(function) else { return };
        let component = matrix.scalar().id;
        let passed = call.operands().iter().map(|&id| self.types.of_value(id).id);
        let passed = passed.map(|ty| if ty == matrix.id { component } else { ty });
        let fits = match signature.parameter_types() {
            [row, column, element, others @ ..] => {
                self.type_is(*row, &I32)
                    && self.type_is(*column, &I32)
                    && [*element, signature.return_type()] == [component; 2]
                    && passed.eq(others.iter().copied())
            }
            _ => false,
        };
        let name = self.names.type_name(component);
        require!(
            self,
            fits,
            RULE,
            (self.at, function),
            "the Func must take two 32-bit integers, an element ({name}) and the {} further operands, and return an element, but has the type {}",
            call.operands().len(),
            self.names.type_name(signature.result_id())
        );
    }

    pub(crate) fn matrix_conversion(&mut self) {
        const ACCUMULATOR: u32 = CooperativeMatrixUse::MatrixAccumulatorKHR as u32;
        let operand = self.types.of_value(self.at.view::<AnyConversion>().operand());
        let uses = [operand, self.result_type()].map(|it| {
            self.types.fixed_integer(view::TypeCooperativeMatrixKHR::of(*it)?.matrix_use())
        });
        match uses {
            [Some(from), Some(to)] if from == to => {}
            [Some(ACCUMULATOR), Some(_)] => {
                let one_of =
                    one_of!(CooperativeMatrixConversionsEXT, CooperativeMatrixConversionsNV);
                self.need(Need::new(one_of, "converting an accumulator to another use"));
            }
            [Some(_), Some(ACCUMULATOR)] => {
                let one_of = one_of!(CooperativeMatrixConversionsEXT);
                self.need(Need::new(one_of, "converting a matrix to an accumulator"));
            }
            [Some(_), Some(_)] => {
                let message = "{op} can change the use of a cooperative matrix only to or from an accumulator";
                self.forbid(true, When::ALWAYS, codes::OPERAND, message);
            }
            _ => {}
        }
    }

    fn convert_use(&mut self) {
        let convert: view::CooperativeMatrixConvertUseEXT = self.at.view();
        let (matrix, result) = (convert.matrix(), self.result_type());
        let source = self.types.of_value(matrix);
        let is_alike = source.scalar().id == result.scalar().id
            || [source, result].iter().all(|it| it.scalar().is(Op::TypeInt));
        self.expect(
            is_alike,
            RULE,
            matrix,
            "a matrix of the result's component type, whatever its signedness",
        );
        if self.traits.get(convert.result_id()).has(Traits::TRANSPOSED) {
            return self.transposing_conversion(matrix);
        }
        let expected =
            format_args!("of the shape of the Result Type ({})", self.names.type_name(result.id));
        self.expect(self.have_equal_counts(source.id, result.id), RULE, matrix, expected);
        let [from, to] =
            [source, result].map(|it| it.view::<view::TypeCooperativeMatrixKHR>().matrix_use());
        let is_accumulator =
            |id| self.types.fixed_integer(id).map(|it| it == MatrixAccumulatorKHR as u32);
        let differ =
            from != to && is_accumulator(from).zip(is_accumulator(to)).is_none_or(|(a, b)| a != b);
        require!(
            self,
            differ,
            RULE,
            (self.at, matrix),
            "{} must convert an accumulator to a matrix A or B, or one of these to an accumulator",
            self.op_name()
        );
    }

    fn matrix_transpose(&mut self) {
        let matrix = self.at.view::<view::CooperativeMatrixTransposeNV>().matrix();
        let (from, to) = (self.shape_of(matrix), self.matrix_shape(self.result_type()));
        let _ =
            self.agree(matrix, "the scopes of the Matrix and of the result", from.scope, to.scope)
                && self.agree(
                    matrix,
                    "the rows of the Matrix and the columns of the result",
                    from.rows,
                    to.columns,
                )
                && self.agree(
                    matrix,
                    "the columns of the Matrix and the rows of the result",
                    from.columns,
                    to.rows,
                );
        let fits = from.matrix_use.is_none_or(|it| it == MatrixAccumulatorKHR);
        self.expect(fits, RULE, matrix, "a cooperative matrix of the use `MatrixAccumulatorKHR`");
        let fits = to.matrix_use.is_none_or(|it| it == MatrixBKHR);
        self.expect(
            fits,
            RULE,
            self.result_type().id,
            "a cooperative matrix of the use `MatrixBKHR`",
        );
    }
}
