//! Mesh, task and geometry instructions.

use spvweld_spec::spirv::StorageClass::TaskPayloadWorkgroupEXT;

use super::prelude::*;
use super::ray_tracing::VARIABLE;

pub(super) const ROWS: &[Row] = rows! {
    EmitVertex | EndPrimitive () => |scan| scan.only_in(Stages::GEOMETRY);
    EmitStreamVertex | EndStreamPrimitive (stream: INTEGER.constant()) => |scan| scan.only_in(Stages::GEOMETRY);
    EmitMeshTasksEXT
        (group_count_x: U32, group_count_y: U32, group_count_z: U32, payload: VARIABLE.in_class(&[TaskPayloadWorkgroupEXT]))
        => |scan| scan.only_in(Stages::TASK_EXT);
    SetMeshOutputsEXT (vertex_count: U32, primitive_count: U32) => |scan| scan.only_in(Stages::MESH_EXT);
};
