//! The type and the instructions of `SPV_NV_cooperative_vector`.

use spvweld_binary::view;
use spvweld_spec::spirv::ComponentType;

use super::cooperative::SHARED_CLASSES;
use super::prelude::*;
use crate::Need;
use crate::need::one_of;
use crate::rule::{Rule, require};
use crate::typing::Entry;

const ARRAY: Want = pointer_to(&of_type(&[Op::TypeArray, Op::TypeRuntimeArray]).holding(&NUMBERS))
    .in_class(SHARED_CLASSES);
const OFFSET: Want = INTEGER.widths(&[32, 64]);
const CONSTANT: Want = I32.constant();
const PRODUCT: Want =
    COOPERATIVE_VECTOR.integer().bits(32).or(&COOPERATIVE_VECTOR.float().widths(&[16, 32]));

pub(super) const ROWS: &[Row] = rows! {
    TypeVectorIdEXT (component_type: SCALAR.as_type(), component_count: I32.constant()) => Scan::id_vector_type;
    CooperativeVectorLoadNV (result: COOPERATIVE_VECTOR, pointer: ARRAY, offset: OFFSET) => |scan| {
        let load: view::CooperativeVectorLoadNV = scan.at.view();
        scan.cooperative_access(load.pointer(), load.memory_access());
    };
    CooperativeVectorStoreNV (pointer: ARRAY, offset: OFFSET, object: COOPERATIVE_VECTOR) => |scan| {
        let store: view::CooperativeVectorStoreNV = scan.at.view();
        scan.cooperative_access(store.pointer(), store.memory_access());
    };
    CooperativeVectorReduceSumAccumulateNV (pointer: ARRAY, offset: OFFSET, v: COOPERATIVE_VECTOR);
    CooperativeVectorOuterProductAccumulateNV (
        pointer: ARRAY, offset: OFFSET, a: COOPERATIVE_VECTOR, b: COOPERATIVE_VECTOR.component_type_of(a),
        memory_layout: CONSTANT, matrix_interpretation: CONSTANT, matrix_stride: I32,
    );
    CooperativeVectorMatrixMulNV (
        result: PRODUCT, input: COOPERATIVE_VECTOR.unenforced(), input_interpretation: CONSTANT,
        matrix: ARRAY, matrix_offset: OFFSET, matrix_interpretation: CONSTANT,
        m: CONSTANT, k: CONSTANT, memory_layout: CONSTANT, transpose: BOOL.constant(), matrix_stride: I32.unenforced(),
    ) => |scan| scan.vector_times_matrix_sizes([input, input_interpretation, m, k]);
    CooperativeVectorMatrixMulAddNV (
        result: PRODUCT, input: COOPERATIVE_VECTOR.unenforced(), input_interpretation: CONSTANT,
        matrix: ARRAY, matrix_offset: OFFSET, matrix_interpretation: CONSTANT,
        bias: ARRAY, bias_offset: OFFSET, bias_interpretation: CONSTANT,
        m: CONSTANT, k: CONSTANT, memory_layout: CONSTANT, transpose: BOOL.constant(), matrix_stride: I32.unenforced(),
    ) => |scan| scan.vector_times_matrix_sizes([input, input_interpretation, m, k]);
};

impl Scan<'_> {
    fn id_vector_type(&mut self) {
        let vector: view::TypeVectorIdEXT = self.at.view();
        if !self.type_is(vector.component_type(), &NUMBER) {
            self.need(Need::new(one_of!(LongVectorEXT), "an `OpTypeVectorIdEXT` of booleans"));
        }
        let id = vector.component_count();
        let is_empty = self.types.fixed_integer(id) == Some(0);
        require!(
            self,
            !is_empty,
            Rule::INSTRUCTION,
            (self.at, id),
            "a vector must have at least one component"
        );
    }

    fn vector_times_matrix_sizes(&mut self, entries: [Entry; 4]) {
        let [input, interpretation, m, k] = entries.map(|it| self.id_of(it).unwrap_or(0));
        let count = |ty| {
            Some(self.summary(ty)).filter(|it| it.is_vector() && it.count != 0).map(|it| it.count)
        };
        let (inputs, results) =
            (count(self.types.of_value(input).id), count(self.result_type().id));
        self.agree(m, "M and the components of the result", self.types.fixed_integer(m), results);
        // One component of a packed input holds several values.
        let packed = [ComponentType::SignedInt8PackedNV, ComponentType::UnsignedInt8PackedNV];
        if self
            .types
            .fixed_integer(interpretation)
            .is_some_and(|it| !packed.contains(&ComponentType::of(it)))
        {
            self.agree(k, "K and the components of the Input", self.types.fixed_integer(k), inputs);
        }
    }
}
