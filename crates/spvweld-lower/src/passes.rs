//! The flags, with mlir-opt's names and options.

use spvweld_ir::{Body, Type};
use spvweld_passes::{OptionKind, Outcome, Pass, PassOption, PassSettings};

use crate::dialects::{self, AFFINE, ARITH, CF, Dialect, FUNC, GPU, MATH, MEMREF, SCF, UB, VECTOR};
use crate::lowering::{Conversion, Coverage, Lowering};
use crate::map_spaces;
use crate::types::TypeOptions;

const NARROW: PassOption =
    PassOption { name: "emulate-lt-32-bit-scalar-types", kind: OptionKind::Switch };
const FLOATS: PassOption =
    PassOption { name: "emulate-unsupported-float-types", kind: OptionKind::Switch };
const INDEX: PassOption = PassOption { name: "use-64bit-index", kind: OptionKind::Switch };
const BOOL_BITS: PassOption =
    PassOption { name: "bool-num-bits", kind: OptionKind::OneOf(&["8", "16", "32"]) };
const CLIENT: PassOption =
    PassOption { name: "client-api", kind: OptionKind::OneOf(&["vulkan", "opencl"]) };
const TYPE_OPTIONS: &[PassOption] = &[NARROW, FLOATS, INDEX, BOOL_BITS];

static OF_KERNELS: &[&Dialect] =
    &[&GPU, &FUNC, &ARITH, &MATH, &MEMREF, &SCF, &CF, &VECTOR, &dialects::INDEX, &UB, &AFFINE];

pub static PASSES: &[&Pass] = &[
    &Pass {
        flag: "convert-gpu-to-spirv",
        summary: "Lower each gpu.module to a spirv.module beside it",
        options: TYPE_OPTIONS,
        run: |body, options| {
            dialects::lower_gpu_modules(body, &conversion(OF_KERNELS, Coverage::Kernels, options))
        },
    },
    &Pass {
        flag: "convert-linalg-to-spirv",
        summary: "Lower each function with a Linalg reduction to a kernel of one workgroup",
        options: TYPE_OPTIONS,
        run: |body, options| {
            crate::linalg::lower_reductions(
                body,
                &conversion(OF_KERNELS, Coverage::Kernels, options),
            )
        },
    },
    &Pass {
        flag: "convert-arith-to-spirv",
        summary: "Lower every arith op",
        options: TYPE_OPTIONS,
        run: |body, options| in_place(body, &[&ARITH], Coverage::Every, options),
    },
    &Pass {
        flag: "convert-func-to-spirv",
        summary: "Lower functions, calls and returns",
        options: TYPE_OPTIONS,
        run: |body, options| in_place(body, &[&FUNC], Coverage::Partial, options),
    },
    &Pass {
        flag: "convert-math-to-spirv",
        summary: "Lower math ops",
        options: TYPE_OPTIONS,
        run: |body, options| in_place(body, &[&MATH], Coverage::Partial, options),
    },
    &Pass {
        flag: "convert-memref-to-spirv",
        summary: "Lower memref ops whose memory space is a storage class",
        options: TYPE_OPTIONS,
        run: |body, options| in_place(body, &[&MEMREF], Coverage::Partial, options),
    },
    &Pass {
        flag: "convert-scf-to-spirv",
        summary: "Lower the loops and conditionals of scf, with the func, arith, memref and index ops",
        options: TYPE_OPTIONS,
        run: |body, options| {
            in_place(
                body,
                &[&SCF, &FUNC, &ARITH, &MEMREF, &dialects::INDEX],
                Coverage::Partial,
                options,
            )
        },
    },
    &Pass {
        flag: "convert-cf-to-spirv",
        summary: "Lower cf.br and cf.cond_br",
        options: TYPE_OPTIONS,
        run: |body, options| in_place(body, &[&CF], Coverage::Partial, options),
    },
    &Pass {
        flag: "convert-vector-to-spirv",
        summary: "Lower vector ops, with the ub ops",
        options: TYPE_OPTIONS,
        run: |body, options| in_place(body, &[&VECTOR, &UB], Coverage::Partial, options),
    },
    &Pass {
        flag: "convert-index-to-spirv",
        summary: "Lower every index op",
        options: TYPE_OPTIONS,
        run: |body, options| in_place(body, &[&dialects::INDEX], Coverage::Every, options),
    },
    &Pass {
        flag: "convert-ub-to-spirv",
        summary: "Lower ub.poison and ub.unreachable",
        options: TYPE_OPTIONS,
        run: |body, options| in_place(body, &[&UB], Coverage::Partial, options),
    },
    &Pass {
        flag: "map-memref-spirv-storage-class",
        summary: "Turn the memory spaces of memrefs into storage classes",
        options: &[CLIENT],
        run: |body, options| {
            map_spaces::map_all(
                body,
                options.text(CLIENT.name) == Some("opencl"),
                options.target.as_ref(),
            )
        },
    },
    &Pass {
        flag: "reconcile-unrealized-casts",
        summary: "Remove the conversion casts that undo each other or have no use",
        options: &[],
        run: |body, _| {
            crate::lowering::reconcile_casts(body);
            Outcome::new()
        },
    },
];

fn conversion<'a>(
    dialects: &'a [&'static Dialect],
    coverage: Coverage,
    options: &'a PassSettings,
) -> Conversion<'a> {
    let types = TypeOptions {
        index: if options.switch(INDEX.name) == Some(true) { Type::I64 } else { Type::I32 },
        widens: options.switch(NARROW.name).unwrap_or(true),
        keeps_float_bits: options.switch(FLOATS.name).unwrap_or(true),
        bool_bits: options.number(BOOL_BITS.name).unwrap_or(8),
        // As in mlir-opt, the flags for `func` and for `math` leave what SPIR-V has no vector for.
        unrolls: !matches!(dialects, [only] if only.name == FUNC.name || only.name == MATH.name),
        is_for_kernels: coverage == Coverage::Kernels,
    };
    Conversion { dialects, coverage, types, given_target: options.target.as_ref() }
}

fn in_place(
    body: &mut Body,
    dialects: &[&'static Dialect],
    coverage: Coverage,
    options: &PassSettings,
) -> Outcome {
    let conversion = conversion(dialects, coverage, options);
    let mut lowering = Lowering::new(body, &conversion);
    lowering.lower_module_block(Body::ROOT);
    let roots = lowering.body()[Body::ROOT].ops.clone();
    lowering.finish(&roots)
}
