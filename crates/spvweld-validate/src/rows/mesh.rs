//! Mesh, task and geometry instructions.

use spvweld_binary::view;

use super::prelude::*;
use crate::rule::{Rule, require};

pub(super) const ROWS: &[Row] = rows! {
    EmitVertex | EndPrimitive | EmitStreamVertex | EndStreamPrimitive
        () => |scan| scan.only_in(Stages::GEOMETRY);
    EmitMeshTasksEXT () => Scan::emit_mesh_tasks;
    SetMeshOutputsEXT () => |scan| scan.only_in(Stages::MESH_EXT);
};

impl Scan<'_> {
    fn emit_mesh_tasks(&mut self) {
        self.only_in(Stages::TASK_EXT);
        let Some(payload) = self.at.view::<view::EmitMeshTasksEXT>().payload() else { return };
        let definition = self.types.definition(payload);
        let is_variable = definition.is(Op::Variable) || self.is_symbol(definition);
        require!(
            self,
            is_variable,
            Rule::INSTRUCTION,
            (self.at, payload),
            "the payload of {} must be a global variable",
            self.op_name()
        );
    }
}
