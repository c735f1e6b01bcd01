//! Graphs (`SPV_ARM_graph`). How a graph fits its type is in [`crate::module`].

use spvweld_binary::view;
use spvweld_spec::spirv::StorageClass::UniformConstant;

use super::prelude::*;
use super::ray_tracing::VARIABLE;
use crate::rule::{Rule, require};
use crate::typing::Entry;

const TENSOR: Want = of_type(&[Op::TypeTensorARM]);
const INTERFACE_TYPE: Want = TYPE.such_that("a tensor type or an array of tensors", |scan, id| {
    let ty = scan.types.get(id);
    if ty.is_array() { ty.element() } else { ty }.is(Op::TypeTensorARM)
});

pub(super) const ROWS: &[Row] = rows! {
    TypeGraphARM (; in_out_type: INTERFACE_TYPE) => Scan::graph_type;
    GraphConstantARM (result: TENSOR);
    GraphARM (result: of_type(&[Op::TypeGraphARM]));
    GraphEntryPointARM (graph: ANY_ID.defined_by(&[Op::GraphARM]); interface: VARIABLE.in_class(&[UniformConstant]));
    GraphInputARM (result: ANY, input_index: I32; element_index: I32) => |scan| {
        let elements = scan.at.view::<view::GraphInputARM>().element_index();
        scan.graph_indices(input_index, elements, "StandaloneSpirv-OpGraphInputARM-09931");
    };
    GraphSetOutputARM (value: ANY, output_index: I32; element_index: I32) => |scan| {
        let elements = scan.at.view::<view::GraphSetOutputARM>().element_index();
        scan.graph_indices(output_index, elements, "StandaloneSpirv-OpGraphSetOutputARM-09932");
    };
};

impl Scan<'_> {
    fn graph_type(&mut self) {
        let ty: view::TypeGraphARM = self.at.view();
        let (inputs, types) = (ty.num_inputs() as usize, ty.in_out_types().len());
        require!(
            self,
            types > inputs,
            Rule::INSTRUCTION,
            self.at,
            "a graph type needs the types of its {inputs} inputs and of at least one output, but has {types} types"
        );
    }

    fn graph_indices(&mut self, index: Entry, elements: &[u32], vuid: &'static str) {
        for id in self.id_of(index).into_iter().chain(elements.iter().copied()) {
            self.expect_that(id, Rule::vuid(vuid), &const { I32.constant() });
        }
    }
}
