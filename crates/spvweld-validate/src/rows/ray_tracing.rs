//! Ray tracing (`SPV_KHR_ray_tracing`) and ray queries (`SPV_KHR_ray_query`).

use spvweld_spec::spirv::RayFlags;
use spvweld_spec::spirv::StorageClass::{
    CallableDataKHR, IncomingCallableDataKHR, IncomingRayPayloadKHR, RayPayloadKHR,
};

use super::prelude::*;
use crate::Need;
use crate::need::one_of;
use crate::typing::Entry;

pub(super) const VARIABLE: Want = POINTER.defined_by(&[Op::Variable]);
pub(super) const PAYLOAD: Want = VARIABLE.in_class(&[RayPayloadKHR, IncomingRayPayloadKHR]);
pub(super) const ACCELERATION_STRUCTURE: Want = of_type(&[Op::TypeAccelerationStructureKHR]);
pub(super) const RAY_QUERY: Want = TYPED_POINTER.holding(&of_type(&[Op::TypeRayQueryKHR]));
/// A position or a direction.
pub(super) const XYZ: Want = F32.vector(3);
pub(super) const TRANSFORM: Want = MATRIX.float().bits(32).counts(&[4]).holding(&XYZ);
pub(super) const TRIANGLE: Want = array_of(&XYZ)
    .such_that("an array of 3 vectors of three 32-bit floats", |scan, ty| {
        scan.may_have_length(ty, 3)
    });
/// The two ends of a linear swept sphere.
pub(super) const END_POSITIONS: Want = array_of(&XYZ)
    .such_that("an array of 2 vectors of three 32-bit floats", |scan, ty| {
        scan.may_have_length(ty, 2)
    });
pub(super) const END_RADII: Want = array_of(&F32)
    .such_that("an array of two 32-bit floats", |scan, ty| scan.may_have_length(ty, 2));
/// Says whether the candidate or the committed intersection is meant.
const INTERSECTION: Want = I32.constant();

pub(super) const ROWS: &[Row] = rows! {
    TraceRayKHR (
        accel: ACCELERATION_STRUCTURE, ray_flags: I32, cull_mask: I32, sbt_offset: I32, sbt_stride: I32, miss_index: I32,
        ray_origin: XYZ, ray_tmin: F32, ray_direction: XYZ, ray_tmax: F32, payload: PAYLOAD,
    ) => |scan| {
        scan.only_in(Stages::CASTING_RAYS);
        scan.ray_flags(ray_flags);
    };
    ExecuteCallableKHR (sbt_index: U32, callable_data: VARIABLE.in_class(&[CallableDataKHR, IncomingCallableDataKHR]))
        => |scan| scan.only_in(Stages::CASTING_RAYS.or(Stages::CALLABLE));
    ReportIntersectionKHR (result: BOOL, hit: F32, hit_kind: U32) => |scan| scan.only_in(Stages::INTERSECTION);
    IgnoreIntersectionKHR | TerminateRayKHR () => |scan| scan.only_in(Stages::ANY_HIT);

    RayQueryInitializeKHR (
        ray_query: RAY_QUERY, accel: ACCELERATION_STRUCTURE, ray_flags: I32, cull_mask: I32,
        ray_origin: XYZ, ray_tmin: F32, ray_direction: XYZ, ray_tmax: F32,
    ) => |scan| scan.ray_flags(ray_flags);
    RayQueryTerminateKHR | RayQueryConfirmIntersectionKHR (ray_query: RAY_QUERY);
    RayQueryGenerateIntersectionKHR (ray_query: RAY_QUERY, hit_t: F32);
    RayQueryProceedKHR | RayQueryGetIntersectionCandidateAABBOpaqueKHR (result: BOOL, ray_query: RAY_QUERY);
    RayQueryGetRayTMinKHR (result: F32, ray_query: RAY_QUERY);
    RayQueryGetRayFlagsKHR (result: I32, ray_query: RAY_QUERY);
    RayQueryGetWorldRayDirectionKHR | RayQueryGetWorldRayOriginKHR (result: XYZ, ray_query: RAY_QUERY);
    RayQueryGetIntersectionFrontFaceKHR | RayQueryIsSphereHitNV | RayQueryIsLSSHitNV
        (result: BOOL, ray_query: RAY_QUERY, intersection: INTERSECTION);
    RayQueryGetIntersectionTKHR | RayQueryGetIntersectionSphereRadiusNV | RayQueryGetIntersectionLSSHitValueNV
        (result: F32, ray_query: RAY_QUERY, intersection: INTERSECTION);
    RayQueryGetIntersectionTypeKHR | RayQueryGetIntersectionInstanceCustomIndexKHR | RayQueryGetIntersectionInstanceIdKHR
        | RayQueryGetIntersectionInstanceShaderBindingTableRecordOffsetKHR | RayQueryGetIntersectionGeometryIndexKHR
        | RayQueryGetIntersectionPrimitiveIndexKHR | RayQueryGetIntersectionClusterIdNV
        (result: I32, ray_query: RAY_QUERY, intersection: INTERSECTION);
    RayQueryGetIntersectionBarycentricsKHR (result: F32.vector(2), ray_query: RAY_QUERY, intersection: INTERSECTION);
    RayQueryGetIntersectionObjectRayDirectionKHR | RayQueryGetIntersectionObjectRayOriginKHR | RayQueryGetIntersectionSpherePositionNV
        (result: XYZ, ray_query: RAY_QUERY, intersection: INTERSECTION);
    RayQueryGetIntersectionObjectToWorldKHR | RayQueryGetIntersectionWorldToObjectKHR
        (result: TRANSFORM, ray_query: RAY_QUERY, intersection: INTERSECTION);
    RayQueryGetIntersectionTriangleVertexPositionsKHR (result: TRIANGLE, ray_query: RAY_QUERY, intersection: INTERSECTION);
    RayQueryGetIntersectionLSSPositionsNV (result: END_POSITIONS, ray_query: RAY_QUERY, intersection: INTERSECTION);
    RayQueryGetIntersectionLSSRadiiNV (result: END_RADII, ray_query: RAY_QUERY, intersection: INTERSECTION);
};

impl Scan<'_> {
    /// Whether the array type `ty` has this length, or may have it once it is specialized.
    pub(super) fn may_have_length(&self, ty: spvweld_binary::Id, length: u32) -> bool {
        self.types.get(ty).fixed_array_length().is_none_or(|it| it == length)
    }

    /// `SPV_KHR_opacity_micromap` adds a flag.
    fn ray_flags(&mut self, entry: Entry) {
        let flags = self.id_of(entry).and_then(|id| self.types.fixed_integer(id));
        if flags.unwrap_or(0) & RayFlags::FORCE_OPACITY_MICROMAP2_STATE_KHR.bits() != 0 {
            let phrase = "the ray flag `ForceOpacityMicromap2StateKHR`";
            self.need(Need::new(one_of!(RayTracingOpacityMicromapKHR), phrase));
        }
    }
}
