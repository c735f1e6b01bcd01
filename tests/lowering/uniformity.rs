//! A `gpu.all_reduce` is lowered only where all invocations of a workgroup reach it together.

use test_support::Kernel;

use super::opt;

const HELPERS: &str = "
    func.func @sum(%x: i32) { REDUCE_IN_CALLEE\nreturn }
    func.func @twice(%n: index) -> index { %m = arith.addi %n, %n : index\nreturn %m : index }
    func.func @own() -> index { %t = gpu.thread_id x\nreturn %t : index }
    func.func @pick(%c: i1) -> i1 { cf.cond_br %c, ^yes, ^no
      ^yes: %t = arith.constant true\nreturn %t : i1
      ^no: %f = arith.constant false\nreturn %f : i1 }
    func.func @sum_if(%c: i1, %x: i32) { scf.if %c { func.call @sum(%x) : (i32) -> () }\nreturn }\n";
/// `%some` differs within a workgroup, and `%all` does not.
const START: &str = "%c0 = arith.constant 0 : index\n%c1 = arith.constant 1 : index
    %block = gpu.block_id x\n%some = arith.cmpi ult, %id, %n : index
    %all = arith.cmpi ult, %block, %n : index";
const REDUCE: &str = "gpu.all_reduce add %x {} : (i32) -> i32";

/// Each reaches a reduction under a condition `%C`, or as often as `%N` says.
const SHAPES: &[&str] = &[
    "scf.if %C { REDUCE }",
    "scf.if %C { } else { scf.if %all { REDUCE } }",
    "scf.for %i = %c0 to %N step %c1 { REDUCE }",
    "%r = scf.if %C -> index { scf.yield %c0 : index } else { scf.yield %c1 : index }
     scf.for %i = %c0 to %r step %c1 { REDUCE }",
    "%r = scf.for %i = %c0 to %N step %c1 iter_args(%a = %c0) -> index { scf.yield %c1 : index }
     scf.for %i = %c0 to %r step %c1 { REDUCE }",
    "%r = scf.for %i = %c0 to %n step %c1 iter_args(%a = %all) -> i1 {
       scf.if %a { REDUCE }\nscf.yield %C : i1 }",
    "%r = scf.while (%i = %c0) : (index) -> index { REDUCE
       %more = arith.cmpi ult, %i, %N : index\nscf.condition(%more) %i : index
     } do { ^bb0(%j: index): %k = arith.addi %j, %c1 : index\nscf.yield %k : index }",
    "%v = memref.load %flags[%N] : memref<8xi1>\nscf.if %v { REDUCE }",
    "cf.cond_br %C, ^out, ^on\n^out: gpu.return\n^on: REDUCE",
    "cf.cond_br %C, ^arm, ^end\n^arm: REDUCE\ncf.br ^end\n^end:",
    "cf.cond_br %C, ^join(%c0 : index), ^join(%c1 : index)
     ^join(%r: index): scf.for %i = %c0 to %r step %c1 { REDUCE }",
    "cf.br ^loop\n^loop: REDUCE\ncf.cond_br %C, ^loop, ^end\n^end:",
    // Those that go back early would come to the reduction a round later.
    "cf.br ^loop\n^loop: cf.cond_br %C, ^loop, ^sum\n^sum: REDUCE\ncf.cond_br %all, ^loop, ^end\n^end:",
    "cf.br ^loop(%c0 : index)\n^loop(%i: index): %j = arith.addi %i, %c1 : index
     %more = arith.cmpi ult, %j, %N : index\ncf.cond_br %more, ^loop(%j : index), ^end
     ^end: scf.for %k = %c0 to %j step %c1 { REDUCE }",
    "scf.if %C { func.call @sum(%x) : (i32) -> () }",
    "func.call @sum_if(%C, %x) : (i1, i32) -> ()",
    "%r = func.call @pick(%C) : (i1) -> i1\nscf.if %r { REDUCE }",
    "%other = func.call @twice(%id) : (index) -> index\n%r = func.call @twice(%N) : (index) -> index
     scf.for %i = %c0 to %r step %c1 { REDUCE }",
];

fn is_lowered(body: &str) -> bool {
    let signature = "(%x: i32, %n: index, %flags: memref<8xi1>, %count: memref<1xi32>)";
    let kernel = Kernel::function("main", signature, 8, &format!("{START}\n{body}"));
    let functions = HELPERS.replace("REDUCE_IN_CALLEE", REDUCE) + &kernel.replace("REDUCE", REDUCE);
    let outcome = opt("--convert-gpu-to-spirv", &Kernel::file(Kernel::ONLY_SHADER, &functions));
    if !outcome.succeeded() {
        outcome.clone().exits(1).says("pass/unsupported").says("reach it together");
    }
    outcome.succeeded()
}

#[test]
fn a_reduction_is_refused_just_where_its_control_differs_between_invocations() {
    for shape in SHAPES {
        assert!(is_lowered(&shape.replace("%C", "%all").replace("%N", "%block")), "{shape}");
        assert!(!is_lowered(&shape.replace("%C", "%some").replace("%N", "%id")), "{shape}");
    }
}

#[test]
fn private_memory_atomics_and_callees_make_values_differ() {
    for source in [
        "%own = memref.alloca() : memref<1xindex>\nmemref.store %id, %own[%c0] : memref<1xindex>
         %r = memref.load %own[%c0] : memref<1xindex>",
        "%old = memref.atomic_rmw addi %x, %count[%c0] : (i32, memref<1xi32>) -> i32
         %r = arith.index_cast %old : i32 to index",
        "%r = func.call @own() : () -> index",
    ] {
        assert!(
            !is_lowered(&format!("{source}\nscf.for %i = %c0 to %r step %c1 {{ REDUCE }}")),
            "{source}"
        );
    }
}

#[test]
fn invocations_that_have_met_again_or_promise_to_may_reduce() {
    for body in [
        "scf.if %some { }\nscf.for %i = %c0 to %id step %c1 { }\nREDUCE",
        "scf.if %some { gpu.all_reduce add %x uniform {} : (i32) -> i32 }",
        "%any = gpu.all_reduce or %some {} : (i1) -> i1\nscf.if %any { REDUCE }",
        "cf.cond_br %all, ^left, ^right\n^left: cf.cond_br %some, ^arm, ^end\n^arm: cf.br ^end
         ^right: REDUCE\ncf.br ^end\n^end: REDUCE",
    ] {
        assert!(is_lowered(body), "{body}");
    }
}
