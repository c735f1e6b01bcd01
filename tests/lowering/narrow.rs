//! A narrow integer wraps at its own width in every op that reads it, whatever holds it.

use test_support::Kernel;

use super::{file, spvweld};

/// `%wrapped` is the byte 44 and `%negative` is -56, and each has other bits above when widened.
const START: &str = "%c0 = arith.constant 0 : index\n%zero = arith.constant 0 : i8
    %one = arith.constant 1 : i8\n%word = memref.load %in[%c0] : memref<1xi32>
    %hundred = arith.trunci %word : i32 to i8\n%negative = arith.addi %hundred, %hundred : i8
    %wrapped = arith.addi %negative, %hundred : i8";
pub(super) const INPUT: u32 = 0x1234_5600 + 100;

/// Lines that make the byte `%r#`, and its value in each of 8 invocations.
const USES: &[(&str, i8)] = &[
    (
        "%r# = scf.for %i = %zero to %wrapped step %one iter_args(%n = %zero) -> i8 : i8 { COUNT }",
        44,
    ),
    (
        "%r# = scf.for %i = %negative to %zero step %wrapped iter_args(%n = %zero) -> i8 : i8 { COUNT }",
        2,
    ),
    (
        "%r# = scf.for unsigned %i = %zero to %negative step %wrapped iter_args(%n = %zero) -> i8 : i8 { COUNT }",
        5,
    ),
    // The step after the last is past the greatest byte.
    (
        "%r# = scf.for %i = %wrapped to %hundred step %hundred iter_args(%n = %zero) -> i8 : i8 { COUNT }",
        1,
    ),
    (
        "%s# = arith.select %first, %negative, %wrapped : i8\n%r# = gpu.all_reduce minsi %s# {} : (i8) -> i8",
        -56,
    ),
    (
        "%s# = arith.select %first, %negative, %wrapped : i8\n%r# = gpu.all_reduce minui %s# {} : (i8) -> i8",
        44,
    ),
    ("%s# = gpu.all_reduce add %hundred {} : (i8) -> i8\n%r# = arith.divui %s#, %wrapped : i8", 0),
    ("%r# = math.absi %negative : i8", 56),
    ("%r# = math.ctlz %wrapped : i8", 2),
    ("%r# = math.ctpop %wrapped : i8", 3),
    (
        "%f# = arith.sitofp %wrapped : i8 to f32\n%g# = math.sqrt %f# : f32\n%r# = arith.fptosi %g# : f32 to i8",
        6,
    ),
    (
        "%m# = memref.alloca() : memref<64xi8>\n%i# = arith.index_castui %wrapped : i8 to index
      %k# = arith.constant 44 : index\nmemref.store %one, %m#[%k#] : memref<64xi8>
      memref.store %negative, %m#[%i#] : memref<64xi8>
      memref.atomic_rmw maxs %wrapped, %m#[%k#] : (i8, memref<64xi8>) -> i8
      %r# = memref.load %m#[%k#] : memref<64xi8>",
        44,
    ),
];

/// A signature and a body with all the uses, and the words that it should leave in `%out`.
pub(super) fn kernel() -> (String, String, Vec<u32>) {
    let output = format!("memref<8x{}xi32>", USES.len());
    let mut body = format!("{START}\n%first = arith.cmpi eq, %id, %c0 : index\n");
    for (index, (lines, _)) in USES.iter().enumerate() {
        let lines = format!(
            "{lines}\n%w# = arith.extsi %r# : i8 to i32\n%at# = arith.constant # : index
             memref.store %w#, %out[%id, %at#] : {output}\n"
        );
        let lines =
            lines.replace("COUNT", "%more = arith.addi %n, %one : i8\nscf.yield %more : i8");
        body += &lines.replace('#', &index.to_string());
    }
    let row: Vec<_> = USES.iter().map(|&(_, value)| value as u32).collect();
    (format!("(%in: memref<1xi32>, %out: {output})"), body, row.repeat(8))
}

#[test]
#[ignore = "needs mlir-opt, spirv-val and lavapipe"]
fn loops_reductions_math_and_memory_see_only_the_low_bits() {
    let (signature, body, expected) = kernel();
    for (name, triple) in Kernel::TARGETS {
        let inputs = vec![vec![INPUT], vec![7; expected.len()]];
        let kernel =
            Kernel { text: file(triple, &signature, 8, &body), workgroups: [1, 1, 1], inputs };
        assert_eq!(kernel.run_lowered(spvweld()).unwrap()[1], expected, "for {name}");
    }
}

#[test]
#[ignore = "needs mlir-opt, spirv-val and lavapipe"]
fn subgroups_see_only_the_low_bits() {
    let body = format!(
        "{START}\n%first = arith.cmpi eq, %id, %c0 : index
        %own = arith.select %first, %negative, %wrapped : i8
        %least = gpu.subgroup_reduce minsi %own : (i8) -> i8
        %sum = gpu.subgroup_reduce add %hundred : (i8) -> i8
        %lane = arith.constant 1 : i32\n%width = arith.constant 8 : i32
        %other, %valid = gpu.shuffle idx %own, %lane, %width : i8
        %low = arith.minui %sum, %other : i8\n%quotient = arith.divsi %least, %low : i8
        %result = arith.extsi %quotient : i8 to i32\nmemref.store %result, %out[%id] : memref<8xi32>"
    );
    let triple = "v1.3, [Shader, GroupNonUniformArithmetic, GroupNonUniformShuffle], []";
    let text = file(triple, "(%in: memref<1xi32>, %out: memref<8xi32>)", 8, &body);
    let kernel = Kernel { text, workgroups: [1, 1, 1], inputs: vec![vec![INPUT], vec![7; 8]] };
    // The sum is 32.
    assert_eq!(kernel.run_lowered(spvweld()).unwrap()[1], [(-56 / 32) as u32; 8]);
}

#[test]
fn printf_gets_a_narrow_integer_as_its_conversion_reads_it() {
    let body = r#"gpu.printf "%d%% %3u %#x\n", %byte, %short, %byte : i8, i16, i8"#;
    let text = file("v1.0, [Kernel, Addresses, Int8], []", "(%byte: i8, %short: i16)", 1, body);
    let lowered = super::opt("--convert-gpu-to-spirv", &text).success().text();
    let steps = [
        "SConvert %byte",
        "BitwiseAnd %short",
        "UConvert %byte",
        "UniformConstant>, i32, i32, i32",
    ];
    assert!(steps.iter().all(|step| lowered.contains(step)), "{lowered}");
}
