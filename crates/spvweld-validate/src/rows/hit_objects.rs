//! Hit objects and the reordering of invocations: `SPV_NV_shader_invocation_reorder` and
//! `SPV_EXT_shader_invocation_reorder`. Each extension has its own type of hit object.

use spvweld_spec::spirv::StorageClass::{HitObjectAttributeEXT, HitObjectAttributeNV};

use super::prelude::*;
use super::ray_tracing::{
    ACCELERATION_STRUCTURE, END_POSITIONS, END_RADII, PAYLOAD, RAY_QUERY, TRANSFORM, TRIANGLE,
    VARIABLE, XYZ,
};
use crate::Need;
use crate::need::one_of;
use crate::rule::{Rule, require};
use crate::typing::Entry;

const NV_OBJECT: Want = TYPED_POINTER.holding(&of_type(&[Op::TypeHitObjectNV]));
const EXT_OBJECT: Want = TYPED_POINTER.holding(&of_type(&[Op::TypeHitObjectEXT]));
const NV_ATTRIBUTES: Want = VARIABLE.in_class(&[HitObjectAttributeNV]);
const EXT_ATTRIBUTES: Want = VARIABLE.in_class(&[HitObjectAttributeEXT]);

pub(super) const NV_ROWS: &[Row] = rows! {
    HitObjectIsEmptyNV | HitObjectIsHitNV | HitObjectIsMissNV | HitObjectIsSphereHitNV | HitObjectIsLSSHitNV
        (result: BOOL, hit_object: NV_OBJECT) => Scan::hit_object;
    HitObjectGetHitKindNV | HitObjectGetPrimitiveIndexNV | HitObjectGetGeometryIndexNV | HitObjectGetInstanceIdNV
        | HitObjectGetInstanceCustomIndexNV | HitObjectGetShaderBindingTableRecordIndexNV | HitObjectGetClusterIdNV
        (result: I32, hit_object: NV_OBJECT) => Scan::hit_object;
    HitObjectGetCurrentTimeNV | HitObjectGetRayTMaxNV | HitObjectGetRayTMinNV | HitObjectGetSphereRadiusNV
        (result: F32, hit_object: NV_OBJECT) => Scan::hit_object;
    HitObjectGetObjectRayOriginNV | HitObjectGetObjectRayDirectionNV | HitObjectGetWorldRayOriginNV
        | HitObjectGetWorldRayDirectionNV | HitObjectGetSpherePositionNV
        (result: XYZ, hit_object: NV_OBJECT) => Scan::hit_object;
    HitObjectGetObjectToWorldNV | HitObjectGetWorldToObjectNV (result: TRANSFORM, hit_object: NV_OBJECT) => Scan::hit_object;
    HitObjectGetShaderRecordBufferHandleNV (result: I32.vector(2), hit_object: NV_OBJECT) => Scan::hit_object;
    HitObjectGetLSSPositionsNV (result: END_POSITIONS, hit_object: NV_OBJECT) => Scan::hit_object;
    HitObjectGetLSSRadiiNV (result: END_RADII, hit_object: NV_OBJECT) => Scan::hit_object;
    HitObjectGetAttributesNV (hit_object: NV_OBJECT, hit_object_attribute: NV_ATTRIBUTES) => Scan::hit_object;
    HitObjectExecuteShaderNV (hit_object: NV_OBJECT, payload: PAYLOAD) => Scan::hit_object;
    HitObjectRecordEmptyNV (hit_object: NV_OBJECT) => Scan::hit_object;
    HitObjectRecordMissNV (hit_object: NV_OBJECT, sbt_index: U32, origin: XYZ, tmin: F32, direction: XYZ, tmax: F32)
        => Scan::hit_object;
    HitObjectRecordHitNV (
        hit_object: NV_OBJECT, acceleration_structure: ACCELERATION_STRUCTURE, instance_id: I32, primitive_id: I32,
        geometry_index: I32, hit_kind: U32, sbt_record_offset: U32, sbt_record_stride: U32,
        origin: XYZ, tmin: F32, direction: XYZ, tmax: F32, hit_object_attributes: NV_ATTRIBUTES,
    ) => Scan::hit_object;
    HitObjectRecordHitWithIndexNV (
        hit_object: NV_OBJECT, acceleration_structure: ACCELERATION_STRUCTURE, instance_id: I32, primitive_id: I32,
        geometry_index: I32, hit_kind: U32, sbt_record_index: U32,
        origin: XYZ, tmin: F32, direction: XYZ, tmax: F32, hit_object_attributes: NV_ATTRIBUTES,
    ) => Scan::hit_object;
    HitObjectTraceRayNV (
        hit_object: NV_OBJECT, acceleration_structure: ACCELERATION_STRUCTURE, ray_flags: I32, cull_mask: U32,
        sbt_record_offset: U32, sbt_record_stride: U32, miss_index: U32,
        origin: XYZ, tmin: F32, direction: XYZ, tmax: F32, payload: PAYLOAD,
    ) => Scan::hit_object;
    HitObjectTraceRayMotionNV (
        hit_object: NV_OBJECT, acceleration_structure: ACCELERATION_STRUCTURE, ray_flags: I32, cull_mask: U32,
        sbt_record_offset: U32, sbt_record_stride: U32, miss_index: U32,
        origin: XYZ, tmin: F32, direction: XYZ, tmax: F32, time: F32, payload: PAYLOAD,
    ) => Scan::hit_object;
    ReorderThreadWithHitObjectNV (hit_object: NV_OBJECT, hint: I32, bits: I32) => |scan| scan.reorder(hint, bits);
    ReorderThreadWithHintNV | ReorderThreadWithHintEXT (hint: I32, bits: I32) => |scan| scan.reorder(hint, bits);
};

pub(super) const EXT_ROWS: &[Row] = rows! {
    HitObjectIsEmptyEXT | HitObjectIsHitEXT | HitObjectIsMissEXT (result: BOOL, hit_object: EXT_OBJECT) => Scan::hit_object;
    HitObjectGetHitKindEXT | HitObjectGetPrimitiveIndexEXT | HitObjectGetGeometryIndexEXT | HitObjectGetInstanceIdEXT
        | HitObjectGetInstanceCustomIndexEXT | HitObjectGetShaderBindingTableRecordIndexEXT | HitObjectGetRayFlagsEXT
        (result: I32, hit_object: EXT_OBJECT) => Scan::hit_object;
    HitObjectGetCurrentTimeEXT | HitObjectGetRayTMaxEXT | HitObjectGetRayTMinEXT
        (result: F32, hit_object: EXT_OBJECT) => Scan::hit_object;
    HitObjectGetObjectRayOriginEXT | HitObjectGetObjectRayDirectionEXT | HitObjectGetWorldRayOriginEXT
        | HitObjectGetWorldRayDirectionEXT
        (result: XYZ, hit_object: EXT_OBJECT) => Scan::hit_object;
    HitObjectGetObjectToWorldEXT | HitObjectGetWorldToObjectEXT (result: TRANSFORM, hit_object: EXT_OBJECT) => Scan::hit_object;
    HitObjectGetShaderRecordBufferHandleEXT (result: I32.vector(2), hit_object: EXT_OBJECT) => Scan::hit_object;
    HitObjectGetIntersectionTriangleVertexPositionsEXT (result: TRIANGLE, hit_object: EXT_OBJECT) => Scan::hit_object;
    HitObjectGetAttributesEXT (hit_object: EXT_OBJECT, hit_object_attribute: EXT_ATTRIBUTES) => Scan::hit_object;
    HitObjectSetShaderBindingTableRecordIndexEXT (hit_object: EXT_OBJECT, sbt_record_index: I32) => Scan::hit_object;
    HitObjectExecuteShaderEXT (hit_object: EXT_OBJECT, payload: PAYLOAD) => Scan::hit_object;
    HitObjectRecordEmptyEXT (hit_object: EXT_OBJECT) => Scan::hit_object;
    HitObjectRecordFromQueryEXT (
        hit_object: EXT_OBJECT, ray_query: RAY_QUERY, sbt_record_index: I32, hit_object_attributes: EXT_ATTRIBUTES, hit_kind: U32,
    ) => |scan| {
        scan.hit_object();
        scan.need(Need::new(one_of!(RayQueryKHR), "recording a hit object from a ray query"));
    };
    HitObjectRecordMissEXT (
        hit_object: EXT_OBJECT, ray_flags: I32, miss_index: U32, ray_origin: XYZ, ray_tmin: F32, ray_direction: XYZ, ray_tmax: F32,
    ) => Scan::hit_object;
    HitObjectRecordMissMotionEXT (
        hit_object: EXT_OBJECT, ray_flags: I32, miss_index: U32, ray_origin: XYZ, ray_tmin: F32, ray_direction: XYZ, ray_tmax: F32,
        current_time: F32,
    ) => Scan::hit_object;
    HitObjectTraceRayEXT (
        hit_object: EXT_OBJECT, acceleration_structure: ACCELERATION_STRUCTURE, ray_flags: I32, cull_mask: U32,
        sbt_offset: U32, sbt_stride: U32, miss_index: U32,
        ray_origin: XYZ, ray_tmin: F32, ray_direction: XYZ, ray_tmax: F32, payload: PAYLOAD,
    ) => Scan::hit_object;
    HitObjectTraceRayMotionEXT (
        hit_object: EXT_OBJECT, acceleration_structure: ACCELERATION_STRUCTURE, ray_flags: I32, cull_mask: U32,
        sbt_offset: U32, sbt_stride: U32, miss_index: U32,
        ray_origin: XYZ, ray_tmin: F32, ray_direction: XYZ, ray_tmax: F32, current_time: F32, payload: PAYLOAD,
    ) => Scan::hit_object;
    ReorderThreadWithHitObjectEXT (hit_object: EXT_OBJECT, hint: I32, bits: I32) => |scan| scan.reorder(hint, bits);
    HitObjectReorderExecuteShaderEXT (hit_object: EXT_OBJECT, payload: PAYLOAD, hint: I32, bits: I32)
        => |scan| scan.reorder(hint, bits);
    HitObjectTraceReorderExecuteEXT (
        hit_object: EXT_OBJECT, acceleration_structure: ACCELERATION_STRUCTURE, ray_flags: I32, cull_mask: U32,
        sbt_offset: U32, sbt_stride: U32, miss_index: U32,
        ray_origin: XYZ, ray_tmin: F32, ray_direction: XYZ, ray_tmax: F32, payload: PAYLOAD, hint: I32, bits: I32,
    ) => |scan| scan.reorder(hint, bits);
    HitObjectTraceMotionReorderExecuteEXT (
        hit_object: EXT_OBJECT, acceleration_structure: ACCELERATION_STRUCTURE, ray_flags: I32, cull_mask: U32,
        sbt_offset: U32, sbt_stride: U32, miss_index: U32,
        ray_origin: XYZ, ray_tmin: F32, ray_direction: XYZ, ray_tmax: F32, current_time: F32, payload: PAYLOAD, hint: I32, bits: I32,
    ) => |scan| scan.reorder(hint, bits);
};

impl Scan<'_> {
    fn hit_object(&mut self) {
        self.only_in(Stages::CASTING_RAYS);
    }

    fn reorder(&mut self, hint: Entry, bits: Entry) {
        self.only_in(Stages::RAY_GENERATION);
        require!(
            self,
            self.id_of(hint).is_some() == self.id_of(bits).is_some(),
            Rule::INSTRUCTION,
            self.at,
            "{} takes both a Hint and its Bits or neither, but has only the Hint",
            self.op_name()
        );
    }
}
