//! Ops of the geometry, task and mesh stages.

use spvweld_spec::spirv::StorageClass;

use crate::ops::prelude::*;

const COUNT: Constraint = constraint("a signless or unsigned 32-bit integer", is_unsigned32);
const PAYLOAD: Constraint = constraint("a `TaskPayloadWorkgroupEXT` pointer", |ty| {
    matches!(ty.as_pointer(), Some((_, StorageClass::TaskPayloadWorkgroupEXT)))
});

ops! {
    EMIT_VERTEX "spirv.EmitVertex" = Form::new();
    END_PRIMITIVE "spirv.EndPrimitive" = Form::new();
    EXT_EMIT_MESH_TASKS "spirv.EXT.EmitMeshTasks" = Form::new()
        .operands(slots![
            one("x", COUNT),
            one("y", COUNT),
            one("z", COUNT),
            maybe("payload", PAYLOAD),
        ])
        .with(Traits::TERMINATOR)
        .format("%x , %y , %z { , %payload } attrs : type(operands)");
    EXT_SET_MESH_OUTPUTS "spirv.EXT.SetMeshOutputs" = Form::new()
        .operands(slots![one("vertices", COUNT), one("primitives", COUNT)])
        .format("%vertices , %primitives attrs : type(operands)");
}
