//! Views of memrefs and the index arithmetic around them, against MLIR's CPU lowering.

use test_support::{Dispatch, Kernel, Peer};

use super::values::{agrees, agrees_on_each_target, each, table};
use super::vectors::with_indices;
use super::{TO_BINARY, file, opt, spvweld};

const SIGNATURE: &str = "(%in: memref<32x4x6xi8>, %out: memref<32x24xi8>)";

fn views() -> String {
    with_indices(
        "%odd = arith.remui %id, %c2 : index
        %step = arith.addi %odd, %c1 : index
        %size = affine.min affine_map<(d0) -> (d0 mod 5, 3)>(%id)
        %aligned = memref.assume_alignment %in, 4 : memref<32x4x6xi8>
        %tile = memref.subview %aligned[%id, %odd, 1] [1, 2, %size] [1, 2, %step]
          : memref<32x4x6xi8> to memref<2x?xi8, strided<[12, ?], offset: ?>>
        %row = memref.subview %out[%id, 0] [1, 24] [1, 1] : memref<32x24xi8> to memref<24xi8, strided<[1], offset: ?>>
        %rows = memref.expand_shape %row [[0, 1]] output_shape [4, 6]
          : memref<24xi8, strided<[1], offset: ?>> into memref<4x6xi8, strided<[6, 1], offset: ?>>
        %length = memref.dim %tile, %c1 : memref<2x?xi8, strided<[12, ?], offset: ?>>
        %last = scf.for %i = %c0 to %length step %c1 iter_args(%to = %rows) -> memref<4x6xi8, strided<[6, 1], offset: ?>> {
          %x = memref.load %tile[%c1, %i] : memref<2x?xi8, strided<[12, ?], offset: ?>>
          memref.store %x, %to[%odd, %i] : memref<4x6xi8, strided<[6, 1], offset: ?>>
          scf.yield %to : memref<4x6xi8, strided<[6, 1], offset: ?>>
        }
        %flat = memref.collapse_shape %in [[0], [1, 2]] : memref<32x4x6xi8> into memref<32x24xi8>
        %from = memref.subview %flat[%id, 5] [1, %size] [1, 1] : memref<32x24xi8> to memref<?xi8, strided<[1], offset: ?>>
        %into = memref.subview %last[3, 2] [1, %size] [1, 1]
          : memref<4x6xi8, strided<[6, 1], offset: ?>> to memref<?xi8, strided<[1], offset: ?>>
        %pad = arith.constant 77 : i8
        %v = vector.transfer_read %from[%odd], %pad : memref<?xi8, strided<[1], offset: ?>>, vector<4xi8>
        vector.transfer_write %v, %into[%c0] : vector<4xi8>, memref<?xi8, strided<[1], offset: ?>>",
    )
}

#[test]
#[ignore = "needs MLIR, spirv-val and lavapipe"]
fn views_of_views_have_offsets_sizes_and_strides_at_run_time() {
    agrees_on_each_target(SIGNATURE, &views());
}

#[test]
#[ignore = "needs MLIR, spirv-val and PoCL"]
fn they_do_so_in_opencl_too() {
    let text = file("v1.0, [Kernel, Addresses, Int8, Int64], []", SIGNATURE, 32, &views());
    let kernel = Kernel::new(text, [1, 1, 1], 1);
    assert_eq!(kernel.run_on_pocl(spvweld(), &[]).unwrap(), kernel.run_on_cpu().unwrap());
}

#[test]
#[ignore = "needs mlir-opt, spirv-val and lavapipe"]
fn a_copy_follows_both_layouts_through_a_private_allocation() {
    let body = "%own = memref.alloc() : memref<2x2xi32>
        %from = memref.subview %in[0, %id] [2, 2] [1, 2] : memref<2x4xi32> to memref<2x2xi32, strided<[4, 2], offset: ?>>
        %to = memref.subview %out[%id, 0, 0] [1, 2, 2] [1, 1, 1] : memref<2x2x2xi32> to memref<2x2xi32, strided<[2, 1], offset: ?>>
        memref.copy %from, %own : memref<2x2xi32, strided<[4, 2], offset: ?>> to memref<2x2xi32>
        memref.copy %own, %to : memref<2x2xi32> to memref<2x2xi32, strided<[2, 1], offset: ?>>
        memref.dealloc %own : memref<2x2xi32>";
    let text =
        file(Kernel::ONLY_SHADER, "(%in: memref<2x4xi32>, %out: memref<2x2x2xi32>)", 2, body);
    let kernel = Kernel { text, workgroups: [1, 1, 1], inputs: vec![(0..8).collect(), vec![9; 8]] };
    assert_eq!(kernel.run_lowered(spvweld()).unwrap()[1], [0, 2, 4, 6, 1, 3, 5, 7]);
}

#[test]
#[ignore = "needs MLIR, spirv-val and lavapipe"]
fn index_arithmetic_rounds_as_mlir_defines() {
    let prelude = "%x = index.casts %a : i8 to index\n%y = index.castu %b : i8 to index
        %one = index.constant 1\n%d = index.add %y, %one\n%seven = index.constant 7\n%s = index.and %y, %seven";
    let maps = [
        "apply d0 floordiv 4 - d0 mod 8 * 3",
        "apply (d0 - s0) floordiv 3 + -d0 mod 7",
        "apply d0 ceildiv 4 + d0 ceildiv s0",
        "apply d0 mod s0 + d0 floordiv s0 * s0",
        "min d0 * -2 + 5, s0, 100",
        "max -(d0 + 1), s0 - 99",
    ];
    let affine = |map: &str| {
        let (op, results) = map.split_once(' ').unwrap();
        format!("affine.{op} affine_map<(d0)[s0] -> ({results})>(%x)[%d]")
    };
    let ops = [
        each("sub mul divs ceildivs floordivs rems maxs mins or xor", |op| format!("index.{op} %x, %d")),
        each("divu ceildivu remu maxu minu shl shru", |op| format!("%n# = index.add %s, %one\nindex.{op} %y, %n#")),
        each("shrs", |op| format!("index.{op} %x, %s")),
        each("slt ult sge ne", |it| format!("%t# = index.cmp {it}(%x, %y)\nindex.castu %t# : i1 to index")),
        maps.map(affine).into(),
        vec![
            "%p#, %q#, %u# = affine.delinearize_index %y into (5, 3) : index, index, index
             affine.linearize_index [%u#, %q#, %p#] by (3, %d, 20) : index".into(),
            "scf.index_switch %s -> index case 2 { scf.yield %x : index } case 5 { scf.yield %d : index } \
             case -1 { scf.yield %one : index } default { scf.yield %seven : index }".into(),
        ],
    ];
    let to_word = |op: &String| {
        let (before, last) = op.rsplit_once('\n').unwrap_or(("", op));
        format!("{before}\n%i# = {last}\nindex.casts %i# : index to i32")
    };
    let (signature, body) =
        table("i8", "i32", prelude, &ops.concat().iter().map(to_word).collect::<Vec<_>>());
    agrees(&[Kernel::ONLY_SHADER], &signature, &body, |a, b| a == b);
}

#[test]
#[ignore = "needs MLIR, spirv-val and lavapipe"]
fn an_integer_power_wraps_and_knows_negative_exponents() {
    let prelude = "%one = arith.constant 1 : i8\n%odd = arith.ori %a, %one : i8\n%x = arith.muli %odd, %odd : i8
        %five = arith.constant 5 : i8\n%minus = arith.constant -3 : i8";
    let ops = each("%odd,%b %x,%b %a,%five %odd,%minus", |it| format!("math.ipowi {it} : i8"));
    let (signature, body) = table("i8", "i8", prelude, &ops);
    agrees_on_each_target(&signature, &body);
}

#[test]
#[ignore = "needs MLIR, spirv-val and lavapipe"]
fn the_last_math_functions_are_close() {
    let prelude = "%scale = arith.constant 64.0 : f32\n%x = arith.divf %a, %scale : f32
        %y = arith.divf %b, %scale : f32\n%n = arith.fptosi %y : f32 to i32\n%minus = arith.constant -5 : i32
        %sine, %cosine = math.sincos %x : f32";
    let ops = [
        "math.fpowi %x, %n : f32, i32",
        "math.fpowi %x, %minus : f32, i32",
        "math.erfc %x : f32",
        "math.erfc %y : f32",
        "arith.divf %sine, %cosine : f32",
    ];
    let (signature, body) = table("f32", "f32", prelude, &ops.map(String::from));
    agrees(&[Kernel::ONLY_SHADER], &signature, &body, |a, b| a.abs_diff(b) <= 128);
}

#[test]
#[ignore = "needs mlir-opt, spirv-val and lavapipe"]
fn a_block_that_is_never_reached_ends_a_kernel() {
    let body = "%end = index.constant 2\n%inside = index.cmp ult(%id, %end)
        cf.cond_br %inside, ^write, ^never
      ^never:\n ub.unreachable
      ^write:\n %bits = index.sizeof\n %word = index.casts %bits : index to i32
        memref.store %word, %out[%id] : memref<2xi32>";
    let kernel =
        Kernel::new(file(Kernel::ONLY_SHADER, "(%out: memref<2xi32>)", 2, body), [1, 1, 1], 1);
    assert_eq!(kernel.run_lowered(spvweld()).unwrap(), [[32, 32]]);
}

#[test]
#[ignore = "needs mlir-opt, spirv-val and lavapipe"]
fn a_widened_float_is_normal_by_its_own_range() {
    let body = "%half = memref.load %in[%id] : memref<8xf16>\n%is = math.isnormal %half : f16
        %word = arith.extui %is : i1 to i32\nmemref.store %word, %out[%id] : memref<8xi32>";
    // Zero, the greatest denormal, the least normal, -1, the greatest, infinity, a NaN, and -0.
    let inputs = vec![vec![0x03ff_0000, 0xbc00_0400, 0x7c00_7bff, 0x8000_7e00], vec![9; 8]];
    let text = file(Kernel::ONLY_SHADER, "(%in: memref<8xf16>, %out: memref<8xi32>)", 8, body);
    let kernel = Kernel { text, workgroups: [1, 1, 1], inputs };
    assert_eq!(kernel.run_lowered(spvweld()).unwrap()[1], [0, 0, 1, 1, 1, 0, 0, 0]);
}

/// Outlining makes such an argument of a tile that Linalg promotes.
#[test]
#[ignore = "needs mlir-opt, spirv-val and lavapipe"]
fn an_argument_in_workgroup_memory_is_shared_and_not_bound() {
    let body = "%own = memref.load %io[%id] : memref<2xi32>\nmemref.store %own, %tile[%id] : memref<2xi32, 3>
        gpu.barrier\n%other = affine.apply affine_map<(d0) -> (1 - d0)>(%id)
        %swapped = memref.load %tile[%other] : memref<2xi32, 3>\nmemref.store %swapped, %io[%id] : memref<2xi32>";
    let text = file(Kernel::ONLY_SHADER, "(%io: memref<2xi32>, %tile: memref<2xi32, 3>)", 2, body);
    let kernel = Kernel { text, workgroups: [1, 1, 1], inputs: vec![vec![5, 6]] };
    assert_eq!(kernel.run_lowered(spvweld()).unwrap(), [[6, 5]]);
}

#[test]
#[ignore = "needs spirv-val and lavapipe"]
fn the_first_size_of_an_argument_follows_from_its_buffer() {
    let body = with_indices(
        "%pad = arith.constant 77 : i32
        %flat = memref.collapse_shape %in [[0, 1]] : memref<?x3xi32> into memref<?xi32>
        %start = arith.muli %id, %c4 : index
        %v = vector.transfer_read %flat[%start], %pad : memref<?xi32>, vector<4xi32>
        %rows = memref.dim %in, %c0 : memref<?x3xi32>
        %count = arith.index_cast %rows : index to i32
        %counts = vector.broadcast %count : i32 to vector<4xi32>
        %sum = arith.addi %v, %counts : vector<4xi32>
        vector.transfer_write %sum, %out[%start] : vector<4xi32>, memref<?xi32>",
    );
    let text =
        file("v1.3, [Shader, Int64], []", "(%in: memref<?x3xi32>, %out: memref<?xi32>)", 3, &body);
    for option in [" ", "=use-64bit-index "] {
        let binary = opt(&TO_BINARY.replacen(' ', option, 1), &text).success().stdout;
        Peer::validate("--target-env vulkan1.1", &binary).success();
        let buffers = Dispatch::new(&binary, "main").run(&[(10..16).collect(), vec![0; 9]]);
        assert_eq!(buffers[1], [12, 13, 14, 15, 16, 17, 79, 79, 79]);
    }
}

#[test]
fn a_buffer_is_not_measured_unless_its_size_is_used() {
    let body = "%flat = memref.collapse_shape %a [[0, 1, 2]] : memref<?x3x2xi32> into memref<?xi32>
        %pad = memref.load %flat[%id] : memref<?xi32>
        %v = vector.transfer_read %flat[%id], %pad {in_bounds = [true]} : memref<?xi32>, vector<2xi32>";
    let text = file(Kernel::ONLY_SHADER, "(%a: memref<?x3x2xi32>)", 1, body);
    assert!(!opt("--convert-gpu-to-spirv", &text).success().text().contains("ArrayLength"));
}

#[test]
#[ignore = "needs MLIR, spirv-val and lavapipe"]
fn views_give_a_type_to_allocated_bytes() {
    let body = with_indices(
        "%bytes = memref.alloca() : memref<40xi8>
        %all = memref.view %bytes[%c0][] : memref<40xi8> to memref<10xi32>
        %known = vector.load %in[%c0] : memref<10xi32>, vector<10xi32>
        vector.store %known, %all[%c0] : memref<10xi32>, vector<10xi32>
        %shift = arith.muli %id, %c4 : index
        %rows = memref.view %bytes[%shift][%c4] : memref<40xi8> to memref<2x?xi32>
        %row = memref.subview %rows[1, 1] [1, 2] [1, 1] : memref<2x?xi32> to memref<2xi32, strided<[1], offset: ?>>
        %later = memref.view %bytes[%c4][] : memref<40xi8> to memref<4xi32>
        %end = memref.subview %later[2] [2] [1] : memref<4xi32> to memref<2xi32, strided<[1], offset: 2>>
        %x = memref.load %row[%c1] : memref<2xi32, strided<[1], offset: ?>>
        %y = memref.load %end[%id] : memref<2xi32, strided<[1], offset: 2>>
        memref.store %x, %out[%id, %c0] : memref<2x2xi32>
        memref.store %y, %out[%id, %c1] : memref<2x2xi32>",
    );
    let text = file(Kernel::ONLY_SHADER, "(%in: memref<10xi32>, %out: memref<2x2xi32>)", 2, &body);
    let kernel =
        Kernel { text, workgroups: [1, 1, 1], inputs: vec![(0..10).collect(), vec![0; 4]] };
    assert_eq!(kernel.run_lowered(spvweld()).unwrap()[1], [6, 3, 7, 4]);
}
