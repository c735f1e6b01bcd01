//! On lavapipe, a lowered kernel leaves in its buffers what MLIR's CPU lowering does.

use test_support::Kernel;

use super::{file, spvweld};

/// The invocations of each kernel, in one workgroup.
pub(super) const COUNT: u32 = 32;
pub(super) const WIDE: &str = "v1.3, [Shader, Int64, Float64, Int64Atomics], []";

#[track_caller]
pub(super) fn agrees(
    triples: &[&str],
    signature: &str,
    body: &str,
    is_close: fn(u32, u32) -> bool,
) {
    for triple in triples {
        let kernel = Kernel::new(file(triple, signature, COUNT, body), [1, 1, 1], 1);
        assert_eq!(kernel.compare(spvweld(), is_close), Ok(()), "for {triple}");
    }
}

#[track_caller]
pub(super) fn agrees_on_each_target(signature: &str, body: &str) {
    agrees(&Kernel::TARGETS.map(|(_, triple)| triple), signature, body, |a, b| a == b);
}

/// A signature and a body that loads `%a` and `%b` of type `from`, and stores what each of `ops`
/// makes of them. An op may have lines before it, in which `#` stands for a number of its own.
pub(super) fn table(from: &str, to: &str, prelude: &str, ops: &[String]) -> (String, String) {
    let (input, output) =
        (format!("memref<{COUNT}x{from}>"), format!("memref<{COUNT}x{}x{to}>", ops.len()));
    let mut body = format!(
        "%a = memref.load %as[%id] : {input}\n%b = memref.load %bs[%id] : {input}\n{prelude}\n"
    );
    for (index, op) in ops.iter().enumerate() {
        let (before, last) = op.rsplit_once('\n').unwrap_or(("", op));
        let lines = format!(
            "{before}\n%r# = {last}\n%k# = arith.constant # : index\nmemref.store %r#, %out[%id, %k#] : {output}\n"
        );
        body += &lines.replace('#', &index.to_string());
    }
    (format!("(%as: {input}, %bs: {input}, %out: {output})"), body)
}

pub(super) fn each(names: &str, op: impl Fn(&str) -> String) -> Vec<String> {
    names.split_whitespace().map(op).collect()
}

const PREDICATES: &str = "eq ne slt sle sgt sge ult ule ugt uge";

/// Every integer op on `%a` and `%b` of the type `ty`, in which `constant` spells a number.
fn integer_ops(ty: &str, bools: &str, width: u32, constant: fn(i64) -> String) -> (String, String) {
    let prelude = format!(
        "%even = arith.constant {} : {ty}\n%two = arith.constant {} : {ty}\n%last = arith.constant {} : {ty}
         %cleared = arith.andi %b, %even : {ty}\n%divisor = arith.ori %cleared, %two : {ty}
         %amount = arith.andi %b, %last : {ty}\n%x = arith.muli %a, %divisor : {ty}",
        constant(-2),
        constant(2),
        constant(i64::from(width) - 1),
    );
    let ops = [
        each("addi subi muli andi ori xori maxsi minsi maxui minui", |op| {
            format!("arith.{op} %x, %b : {ty}")
        }),
        each("divsi divui remsi remui ceildivsi ceildivui floordivsi", |op| {
            format!("arith.{op} %a, %divisor : {ty}")
        }),
        each("shli shrsi shrui", |op| format!("arith.{op} %x, %amount : {ty}")),
        each("absi ctlz cttz ctpop", |op| format!("math.{op} %x : {ty}")),
        each("mulsi mului", |op| {
            format!("%l#, %h# = arith.{op}_extended %x, %b : {ty}\narith.subi %l#, %h# : {ty}")
        }),
        each(PREDICATES, |it| {
            format!("%c# = arith.cmpi {it}, %x, %b : {ty}\narith.extui %c# : {bools} to {ty}")
        }),
        each("extsi", |op| {
            format!(
                "%s#, %c# = arith.addui_extended %x, %b : {ty}, {bools}\narith.{op} %c# : {bools} to {ty}"
            )
        }),
    ];
    table(ty, ty, &prelude, &ops.concat())
}

#[test]
#[ignore = "needs MLIR, spirv-val and lavapipe"]
fn integers_wrap_and_compare_at_their_own_width() {
    let (signature, body) = integer_ops("i8", "i1", 8, |it| it.to_string());
    agrees_on_each_target(&signature, &body);
    for width in [16, 32, 64] {
        let (signature, body) = integer_ops(&format!("i{width}"), "i1", width, |it| it.to_string());
        agrees(&[WIDE], &signature, &body, |a, b| a == b);
    }
}

#[test]
#[ignore = "needs MLIR, spirv-val and lavapipe"]
fn vectors_of_narrow_integers_do_so_too() {
    let (signature, body) =
        integer_ops("vector<2xi16>", "vector<2xi1>", 16, |it| format!("dense<{it}>"));
    agrees(&[Kernel::ONLY_SHADER, Kernel::TARGETS[3].1], &signature, &body, |a, b| a == b);
}

#[test]
#[ignore = "needs MLIR, spirv-val and lavapipe"]
fn booleans_are_one_bit_integers_and_bytes_in_memory() {
    let prelude = "%p = arith.trunci %a : i8 to i1\n%q = arith.trunci %b : i8 to i1
        %local = memref.alloca() : memref<32xi1>\nmemref.store %q, %local[%id] : memref<32xi1>
        %kept = memref.load %local[%id] : memref<32xi1>";
    let ops = [
        each("addi subi muli andi ori xori maxsi minsi maxui minui", |op| {
            format!("arith.{op} %p, %kept : i1")
        }),
        each(PREDICATES, |it| format!("arith.cmpi {it}, %p, %q : i1")),
    ];
    let widen = |op: String| format!("%t# = {op}\narith.extsi %t# : i1 to i8");
    let ops: Vec<_> = ops.concat().into_iter().map(widen).collect();
    let (signature, body) = table("i8", "i8", prelude, &ops);
    agrees_on_each_target(&signature, &body);
}

#[test]
#[ignore = "needs MLIR, spirv-val and lavapipe"]
fn narrow_floats_are_rounded_after_each_op() {
    for ty in ["f16", "bf16"] {
        // Bytes make floats that are exact, and whose products are not.
        let prelude = format!(
            "%a8 = arith.trunci %a : i16 to i8\n%b8 = arith.trunci %b : i16 to i8
             %x = arith.sitofp %a8 : i8 to {ty}\n%y = arith.uitofp %b8 : i8 to {ty}\n%xy = arith.mulf %x, %y : {ty}
             %third = arith.constant 0.33 : {ty}\n%all = memref.alloca() : memref<32x{ty}>
             memref.store %xy, %all[%id] : memref<32x{ty}>\n%z = memref.load %all[%id] : memref<32x{ty}>"
        );
        let mut ops = each("addf subf mulf maxnumf", |op| format!("arith.{op} %z, %third : {ty}"));
        ops.push(format!("%w# = arith.extf %z : {ty} to f32\n%v# = math.absf %w# : f32\narith.truncf %v# : f32 to {ty}"));
        ops.push(format!("%n# = arith.bitcast %z : {ty} to i16\n%m# = arith.ori %n#, %n# : i16\narith.bitcast %m# : i16 to {ty}"));
        let (signature, body) = table("i16", ty, &prelude, &ops);
        agrees_on_each_target(&signature, &body);
    }
}

#[test]
#[ignore = "needs MLIR, spirv-val and lavapipe"]
fn float_comparisons_and_extremes_know_nan() {
    let prelude = "%zero = arith.constant 0.0 : f32\n%nan = arith.constant 0x7FC00000 : f32
        %p = arith.cmpf olt, %a, %zero : f32\n%x = arith.select %p, %nan, %a : f32
        %q = arith.cmpf olt, %b, %zero : f32\n%y = arith.select %q, %nan, %b : f32";
    let predicates = "false oeq ogt oge olt ole one ord ueq ugt uge ult ule une uno true";
    let ops = [
        each("maximumf minimumf maxnumf minnumf", |op| format!("arith.{op} %x, %y : f32")),
        each(predicates, |it| {
            format!("%c# = arith.cmpf {it}, %x, %y : f32\narith.uitofp %c# : i1 to f32")
        }),
        each("isnan isfinite", |op| {
            format!("%c# = math.{op} %x : f32\narith.uitofp %c# : i1 to f32")
        }),
    ];
    let (signature, body) = table("f32", "f32", prelude, &ops.concat());
    agrees(&[Kernel::ONLY_SHADER], &signature, &body, |a, b| a == b);
}

#[test]
#[ignore = "needs MLIR, spirv-val and lavapipe"]
fn math_functions_are_close() {
    let prelude = "%scale = arith.constant 0.001953125 : f32\n%tiny = arith.constant 1.0e-9 : f32
        %x = arith.mulf %a, %scale : f32\n%small = arith.mulf %a, %tiny : f32\n%size = math.absf %a : f32
        %four = arith.constant 4.0 : f32\n%y = arith.mulf %x, %four : f32\n%whole = math.floor %y : f32
        %one = arith.constant 1.0 : f32\n%large = arith.addf %size, %one : f32\n%zero = arith.subf %size, %size : f32";
    let ops = [
        each("acos asin atanh expm1 log1p", |op| format!("math.{op} %x : f32")),
        each("asinh atan cbrt cos cosh erf exp exp2 sin sinh tanh", |op| {
            format!("math.{op} %y : f32")
        }),
        each("expm1 log1p erf", |op| format!("math.{op} %small : f32")),
        each("ceil floor round roundeven trunc", |op| format!("math.{op} %a : f32")),
        each("acosh log log2 log10 rsqrt sqrt", |op| format!("math.{op} %large : f32")),
        each("%a,%b %zero,%b %a,%zero %zero,%zero", |operands| {
            format!("math.atan2 {operands} : f32")
        }),
        each("%b,%whole %size,%x %b,%x %zero,%whole", |operands| {
            format!("math.powf {operands} : f32")
        }),
        each("math.copysign%a,%b math.fma%a,%b,%x arith.remf%a,%four", |op| format!("{op} : f32")),
    ];
    let (signature, body) = table("f32", "f32", prelude, &ops.concat());
    agrees(&[Kernel::ONLY_SHADER], &signature, &body, |a, b| {
        let (a, b) = (f32::from_bits(a), f32::from_bits(b));
        a == b || a.is_nan() && b.is_nan() || (a - b).abs() <= 1e-2 * a.abs()
    });
}

#[test]
#[ignore = "needs mlir-opt, spirv-val and lavapipe"]
fn powers_roots_and_angles_know_nan_infinity_and_zero() {
    let edges = [0.0, 0.5, 1.0, 2.0, 3.0, f32::INFINITY, f32::NAN].map(|it| [it, -it]).concat();
    let ops = ["powf %a, %b", "atan2 %a, %b", "cbrt %a"].map(|op| format!("math.{op} : f32"));
    let (signature, body) = table("f32", "f32", "", &ops);
    let text = file(Kernel::ONLY_SHADER, &signature, COUNT, &body);
    let pairs: Vec<_> = edges.iter().flat_map(|&a| edges.iter().map(move |&b| [a, b])).collect();
    for pairs in pairs.chunks(COUNT as usize) {
        let mut inputs = [1, 1, ops.len()].map(|it| vec![0; it * COUNT as usize]).to_vec();
        for (index, [a, b]) in pairs.iter().enumerate() {
            (inputs[0][index], inputs[1][index]) = (a.to_bits(), b.to_bits());
        }
        let kernel = Kernel { text: text.clone(), workgroups: [1, 1, 1], inputs };
        let results = kernel.run_lowered(spvweld()).unwrap().remove(2);
        for (&[a, b], results) in pairs.iter().zip(results.chunks(ops.len())) {
            for (expected, &bits) in [a.powf(b), a.atan2(b), a.cbrt()].into_iter().zip(results) {
                let actual = f32::from_bits(bits);
                let is_right = bits == expected.to_bits()
                    || actual.is_nan() && expected.is_nan()
                    || (actual / expected - 1.0).abs() < 1e-4;
                assert!(is_right, "{actual} for {expected}, of {a} and {b}");
            }
        }
    }
}

#[test]
#[ignore = "needs mlir-opt, spirv-val and lavapipe"]
fn a_double_is_rounded_once_to_an_emulated_float() {
    // With the bits of 1, and the distance from there to the next number.
    for (ty, one, step) in [("f16", 0x3c00, 1.0 / 1024.0), ("bf16", 0x3f80, 1.0 / 128.0)] {
        let near_ties = [(0.5, 1e-12, 1), (1.5, -1e-12, 1), (0.5, 0.0, 0), (1.5, 0.0, 2)];
        let cases = near_ties.map(|(steps, rest, last)| (1.0 + steps * step + rest, one + last));
        let doubles = cases.iter().flat_map(|&(it, _): &(f64, u32)| [it, -it].map(f64::to_bits));
        let words = doubles.flat_map(|bits| [bits as u32, (bits >> 32) as u32]).collect();
        let body = format!(
            "%a = memref.load %in[%id] : memref<8xf64>\n%b = arith.truncf %a : f64 to {ty}
             memref.store %b, %out[%id] : memref<8x{ty}>"
        );
        let text = file(WIDE, &format!("(%in: memref<8xf64>, %out: memref<8x{ty}>)"), 8, &body);
        let kernel = Kernel { text, workgroups: [1, 1, 1], inputs: vec![words, vec![0; 4]] };
        let expected = cases.map(|(_, bits)| bits | (0x8000 | bits) << 16);
        assert_eq!(kernel.run_lowered(spvweld()).unwrap()[1], expected, "for {ty}");
    }
}

#[test]
#[ignore = "needs mlir-opt, spirv-val and lavapipe"]
fn narrow_scalar_arguments_arrive_on_each_target() {
    let signature = "(%byte: i8, %short: i16, %half: f16, %out: memref<1xi32>)";
    let body = "%a = arith.extsi %byte : i8 to i32\n%b = arith.extui %short : i16 to i32
        %c = arith.fptosi %half : f16 to i32\n%ab = arith.addi %a, %b : i32
        %sum = arith.addi %ab, %c : i32\nmemref.store %sum, %out[%id] : memref<1xi32>";
    for (name, triple) in Kernel::TARGETS {
        let inputs = [0x1234_56fe, 0x1234_8000, 0x1234_4500, 0].map(|it| vec![it]).to_vec();
        let kernel =
            Kernel { text: file(triple, signature, 1, body), workgroups: [1, 1, 1], inputs };
        assert_eq!(kernel.run_lowered(spvweld()).unwrap()[3], [0x8000 - 2 + 5], "for {name}");
    }
}

#[test]
#[ignore = "needs MLIR, spirv-val and lavapipe"]
fn atomic_updates_lose_nothing() {
    let only_words = [Kernel::ONLY_SHADER, Kernel::TARGETS[1].1];
    for (ty, triples) in [("i8", &only_words[..]), ("i32", &only_words[..1]), ("i64", &[WIDE])] {
        let mut body = format!(
            "%one = arith.constant 1 : {ty}\n%a = memref.load %in[%id] : memref<32x{ty}>\n%b = arith.ori %a, %one : {ty}\n"
        );
        for (index, kind) in
            ["addi", "andi", "ori", "xori", "maxs", "maxu", "mins", "minu"].iter().enumerate()
        {
            body += &format!(
                "%k{index} = arith.constant {index} : index
                 memref.atomic_rmw {kind} %b, %out[%k{index}] : ({ty}, memref<12x{ty}>) -> {ty}\n"
            );
        }
        body += &format!(
            "%old = memref.atomic_rmw assign %b, %own[%id] : ({ty}, memref<32x{ty}>) -> {ty}
             memref.store %old, %in[%id] : memref<32x{ty}>"
        );
        let signature =
            format!("(%in: memref<32x{ty}>, %out: memref<12x{ty}>, %own: memref<32x{ty}>)");
        agrees(triples, &signature, &body, |a, b| a == b);
    }
}

#[test]
#[ignore = "needs mlir-opt, spirv-val and lavapipe"]
fn an_update_without_an_instruction_is_atomic_too() {
    let body = "%three = arith.constant 3 : i32\nmemref.atomic_rmw muli %three, %out[%first] : (i32, memref<1xi32>) -> i32";
    let body = format!("%first = arith.constant 0 : index\n{body}");
    let text = file(Kernel::ONLY_SHADER, "(%out: memref<1xi32>)", COUNT, &body);
    let kernel = Kernel { text, workgroups: [4, 1, 1], inputs: vec![vec![1]] };
    assert_eq!(kernel.run_lowered(spvweld()).unwrap(), [[3u32.wrapping_pow(4 * COUNT)]]);
}

#[test]
#[ignore = "needs MLIR, spirv-val and lavapipe"]
fn branches_get_the_structure_that_vulkan_needs() {
    let forward = "%a = memref.load %bytes[%id] : memref<32xi8>\n%zero = arith.constant 0 : i8
          %negative = arith.cmpi slt, %a, %zero : i8
          cf.cond_br %negative, ^negate, ^store(%a : i8)
        ^negate:
          %b = arith.subi %zero, %a : i8
          cf.br ^store(%b : i8)
        ^store(%c: i8):
          %d = arith.muli %c, %c : i8\nmemref.store %d, %bytes[%id] : memref<32xi8>";
    // The loop has two ways in, its blocks are out of order, and its arguments change places.
    let tangled = "%a = memref.load %bytes[%id] : memref<32xi8>\n%one = arith.constant 1 : i8
          %odd = arith.trunci %a : i8 to i1
          cf.cond_br %odd, ^test(%a, %one, %a : i8, i8, i8), ^step(%one, %a, %a : i8, i8, i8)
        ^step(%x: i8, %y: i8, %n: i8):
          %less = arith.shrui %n, %one : i8\n%sum = arith.addi %x, %y : i8
          cf.br ^test(%y, %sum, %less : i8, i8, i8)
        ^test(%p: i8, %q: i8, %m: i8):
          %mixed = arith.xori %p, %q : i8\n%more = arith.cmpi ugt, %m, %one : i8
          cf.cond_br %more, ^step(%q, %p, %m : i8, i8, i8), ^store
        ^store:
          %r = arith.addi %mixed, %q : i8\nmemref.store %r, %bytes[%id] : memref<32xi8>";
    for body in [forward, tangled] {
        agrees(&[Kernel::ONLY_SHADER], "(%bytes: memref<32xi8>)", body, |a, b| a == b);
    }
}

#[test]
#[ignore = "needs MLIR, spirv-val and lavapipe"]
fn views_follow_their_strides_and_offset() {
    let view = "memref<2x32xi8, strided<[1, 3], offset: 5>>";
    let body = format!(
        "%view = memref.reinterpret_cast %in to offset: [5], sizes: [2, 32], strides: [1, 3] : memref<128xi8> to {view}
         %open = memref.cast %out : memref<32x4xi8> to memref<?x4xi8>
         %one = arith.constant 1 : index\n%rows = memref.dim %out, %one : memref<32x4xi8>
         %last = arith.subi %rows, %one : index
         %byte = memref.load %view[%one, %id] : {view}
         memref.store %byte, %open[%id, %last] : memref<?x4xi8>"
    );
    agrees_on_each_target("(%in: memref<128xi8>, %out: memref<32x4xi8>)", &body);
}

#[test]
#[ignore = "needs mlir-opt, spirv-val and lavapipe"]
fn the_example_brightens_and_stops_at_white() {
    let text = std::fs::read_to_string(
        test_support::project_root().join("examples/kernels/brighten.mlir"),
    );
    let image: Vec<_> = (0..1024u32).map(|index| index.wrapping_mul(0x9e37_79b9)).collect();
    let brighten =
        |word: &u32| u32::from_le_bytes(word.to_le_bytes().map(|byte| byte.saturating_add(100)));
    let expected: Vec<_> = image.iter().map(brighten).collect();
    // Only the first byte of the second buffer is the argument.
    let kernel = Kernel {
        text: text.unwrap(),
        workgroups: [8, 8, 1],
        inputs: vec![image, vec![0xabcd_ef64]],
    };
    assert_eq!(kernel.run_lowered(spvweld()).unwrap()[0], expected);
}

#[test]
#[ignore = "needs mlir-opt, spirv-val and lavapipe"]
fn calls_pass_narrow_values_and_several_results() {
    let helper = "func.func @both(%a: i8, %b: i8) -> (i8, i1, index) {
        %sum = arith.addi %a, %b : i8\n%less = arith.cmpi slt, %a, %b : i8\n%size = gpu.block_dim x
        cf.cond_br %less, ^early, ^late
        ^early: return %a, %less, %size : i8, i1, index
        ^late: return %sum, %less, %size : i8, i1, index }\n";
    let body = "%a = arith.index_cast %id : index to i8\n%big = arith.constant 126 : i8\n%b = arith.addi %a, %big : i8
        %r:3 = func.call @both(%b, %a) : (i8, i8) -> (i8, i1, index)
        %sum = arith.extsi %r#0 : i8 to i32\n%size = arith.index_cast %r#2 : index to i32
        %result = arith.select %r#1, %size, %sum : i32\nmemref.store %result, %out[%id] : memref<4xi32>";
    let functions = helper.to_owned() + &Kernel::function("main", "(%out: memref<4xi32>)", 4, body);
    let kernel = Kernel::new(Kernel::file(Kernel::ONLY_SHADER, &functions), [1, 1, 1], 1);
    assert_eq!(kernel.run_lowered(spvweld()).unwrap()[0], [126, -128i32 as u32, 4, 4]);
}
