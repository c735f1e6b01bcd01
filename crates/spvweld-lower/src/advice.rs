//! The pass of mlir-opt that removes an op which has no rule here.

/// The start of an op's name, and the flags for it. The first that fits counts.
const PASSES: &[(&str, &str)] = &[
    ("affine.", "--lower-affine"),
    ("arith.scaling_", "--arith-expand"),
    ("bufferization.clone", "--convert-bufferization-to-memref"),
    ("bufferization.dealloc", "--bufferization-lower-deallocations"),
    ("bufferization.", BUFFERIZE),
    ("cf.switch", "--lift-cf-to-scf"),
    ("complex.", "--convert-complex-to-standard --convert-complex-to-spirv"),
    ("linalg.", "--convert-linalg-to-loops"),
    ("memref.alloca_scope", "--canonicalize"),
    ("memref.realloc", "--expand-realloc"),
    ("memref.reshape", "--memref-expand"),
    ("scf.execute_region", "--convert-scf-to-cf"),
    ("scf.forall", "--scf-forall-to-for"),
    ("scf.parallel", "--scf-parallel-for-to-nested-fors"),
    ("tensor.", BUFFERIZE),
];
const BUFFERIZE: &str = "--one-shot-bufferize";

/// The ops that only the transform dialect removes, and the transform for each.
const TRANSFORMS: &[(&str, &str)] = &[
    ("linalg.pack", "transform.structured.lower_pack"),
    ("linalg.softmax", "transform.structured.decompose_interface"),
    ("linalg.unpack", "transform.structured.lower_unpack"),
    ("vector.scan", "transform.apply_patterns.vector.lower_scan"),
];

/// The help for an op named `name` that has no rule.
pub(crate) fn for_op(name: &str) -> String {
    let find = |table: &[(&str, &'static str)]| {
        table.iter().find(|(start, _)| name.starts_with(start)).map(|&(_, way)| way)
    };
    match (find(TRANSFORMS), find(PASSES)) {
        (Some(transform), _) => {
            format!("`mlir-opt --transform-interpreter` removes it, with `{transform}`")
        }
        (_, Some(flags)) => format!("`mlir-opt {flags}` removes it"),
        _ => "no pass of mlir-opt turns it into ops that have one, so write it another way".into(),
    }
}
