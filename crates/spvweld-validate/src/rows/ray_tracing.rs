//! Ray tracing, ray queries and hit objects.

use super::prelude::*;

pub(super) const ROWS: &[Row] = rows! {
    TraceRayKHR () => |scan| scan.only_in(Stages::CASTING_RAYS);
    ExecuteCallableKHR () => |scan| scan.only_in(Stages::CASTING_RAYS.or(Stages::CALLABLE));
    ReportIntersectionKHR () => |scan| scan.only_in(Stages::INTERSECTION);
    IgnoreIntersectionKHR | TerminateRayKHR () => |scan| scan.only_in(Stages::ANY_HIT);
};
