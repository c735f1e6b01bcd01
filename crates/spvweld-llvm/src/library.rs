//! The functions of the C library and of the compiler's runtime that LLVM's code may call.
//!
//! LLVM turns an intrinsic such as `llvm.exp` into a call of `expf` by name. A symbol of the module
//! with that name would take the call, even a private one.

use std::cell::OnceCell;
use std::sync::LazyLock;

use rustc_hash::{FxHashMap, FxHashSet};
use spvweld_diagnostics::Diagnostic;
use spvweld_diagnostics::codes::pass::UNSUPPORTED;
use spvweld_ir::ops::spirv;
use spvweld_ir::{BlockId, Body, Name, OpId, OpRef, Type};

/// The functions of `double`. Those of `float` end in `f`, and of `long double` in `l`. LLVM also
/// computes calls of these by itself, so the list has more than what intrinsics become.
const MATH: &str =
    "acos acosh asin asinh atan atan2 atanh cbrt ceil copysign cos cosh erf exp exp10
    exp2 expm1 fabs fdim floor fma fmax fmaximum fmaximum_num fmin fminimum fminimum_num fmod frexp
    ilogb ldexp llrint llround log log10 log1p log2 logb lrint lround modf nearbyint pow remainder
    remquo rint round roundeven scalbn sin sincos sinh sqrt tan tanh tgamma trunc";
/// Any copy, loop or comparison may become one of these.
const MEMORY: &str = "bcmp bzero memcmp memcpy memmove memset memset_pattern16 strlen wcslen";
/// How the names start of the helpers for what a CPU has no instruction for, and of intrinsics.
const RUNTIME_PREFIXES: &str =
    "llvm. __aeabi_ __ashl __ashr __atomic_ __chkstk __div __extend __fix
    __float __gnu_ __lshr __mod __mul __powi __sincos __stack_chk_ __sync_ __trunc __udiv __umod";

/// Whether code without any math may call `name`.
fn is_for_any_code(name: &str) -> bool {
    static EXACT: LazyLock<Vec<&str>> = LazyLock::new(|| MEMORY.split_whitespace().collect());
    static STARTS: LazyLock<Vec<&str>> =
        LazyLock::new(|| RUNTIME_PREFIXES.split_whitespace().collect());
    EXACT.contains(&name) || STARTS.iter().any(|start| name.starts_with(start))
}

/// `name` without the letter for its type, if it is a math function.
fn math_stem(name: &str) -> Option<&str> {
    static STEMS: LazyLock<FxHashSet<&str>> = LazyLock::new(|| MATH.split_whitespace().collect());
    let stems = [Some(name), name.strip_suffix(['f', 'l'])];
    stems.into_iter().flatten().find(|stem| STEMS.contains(stem))
}

/// The names that the symbols of one module have to leave to the library.
pub(crate) struct LibraryNames {
    block: BlockId,
    has_doubles: OnceCell<bool>,
}

impl LibraryNames {
    pub(crate) fn of_module(block: BlockId) -> LibraryNames {
        LibraryNames { block, has_doubles: OnceCell::new() }
    }

    /// A shader's own `round` or `cos` is free to keep its name while nothing computes in `f64`.
    pub(crate) fn contains(&self, body: &Body, name: &str) -> bool {
        let is_in_doubles = |op: OpRef<'_>| {
            [&spirv::CL_ASINH, &spirv::CL_ACOSH, &spirv::CL_ATANH, &spirv::CL_ERF].contains(&op.def)
                || op.result_types().chain(op.operand_types()).any(|ty| ty.scalar() == Type::F64)
        };
        let has_doubles = || body.walk_from(&body[self.block].ops).any(is_in_doubles);
        match math_stem(name) {
            Some(stem) => stem != name || *self.has_doubles.get_or_init(has_doubles),
            None => is_for_any_code(name),
        }
    }
}

/// The stems of the math functions that LLVM may call for the op `name`, as it is or optimized.
fn stems_called_for(name: &str) -> Vec<&str> {
    match name.strip_prefix("llvm.intr.").unwrap_or(name) {
        "llvm.frem" => vec!["fmod"],
        "maxnum" => vec!["fmax"],
        "minnum" => vec!["fmin"],
        "roundeven" => vec!["roundeven", "rint", "nearbyint"],
        "sin" | "cos" => vec!["sin", "cos", "sincos", "tan"],
        "pow" => vec!["pow", "exp", "exp2", "exp10", "ldexp", "sqrt", "cbrt"],
        "exp2" => vec!["exp2", "ldexp"],
        "ldexp" => vec!["ldexp", "scalbn"],
        own => vec![own],
    }
}

/// The errors for the `stand_ins` that would take a call that is meant for the library. The
/// `emitted` ops are those of their module.
pub(crate) fn captures<'a>(
    body: &Body,
    stand_ins: &FxHashMap<Name, OpId>,
    emitted: impl Iterator<Item = &'a str>,
) -> Vec<Diagnostic> {
    let emitted: FxHashSet<_> = emitted.collect();
    let called: FxHashSet<_> = emitted.into_iter().flat_map(stems_called_for).collect();
    let is_called = |name: &str| math_stem(name).is_none_or(|stem| called.contains(stem));
    let mut captors: Vec<_> = stand_ins.iter().filter(|(name, _)| is_called(name)).collect();
    captors.sort_unstable();
    let error = |(name, &op): (&Name, &OpId)| {
        let message = format!(
            "`{name}` cannot be converted to LLVM: it would take the calls that LLVM makes of the \
             library's function of that name"
        );
        let help = "give it another linkage name, or its kernel another name".to_owned();
        Diagnostic::new(UNSUPPORTED, body[op].span, message).with_help(help)
    };
    captors.into_iter().map(error).collect()
}
