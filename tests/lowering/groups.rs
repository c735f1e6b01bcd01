//! Invocations that work together, on lavapipe, whose subgroups have 8 lanes.

use test_support::Kernel;

use super::{file, spvweld};

const SUBGROUPS: &str = "v1.3, [Shader, GroupNonUniformArithmetic, \
    GroupNonUniformShuffle, GroupNonUniformShuffleRelative], []";
/// Not a power of two.
const SIZE: usize = 24;
const WORKGROUPS: usize = 2;

/// Runs `body`, which makes the byte `%result` of the byte `%value`, and compares each result with
/// what `expected` makes of all the values and the invocation's id.
#[track_caller]
fn gives(triple: &str, buffers: &str, body: &str, expected: impl Fn(&[i8], usize) -> i8) {
    let bytes = format!("memref<{}xi8>", SIZE * WORKGROUPS);
    let body = format!(
        "%value = memref.load %in[%id] : {bytes}\n{body}\nmemref.store %result, %out[%id] : {bytes}"
    );
    let text =
        file(triple, &format!("(%in: {bytes}, %out: {bytes}) {buffers}"), SIZE as u32, &body);
    let buffers = Kernel::new(text, [WORKGROUPS as u32, 1, 1], 3).run_lowered(spvweld()).unwrap();
    let as_bytes = |words: &[u32]| {
        words.iter().flat_map(|it| it.to_le_bytes()).map(|it| it as i8).collect::<Vec<_>>()
    };
    let values = as_bytes(&buffers[0]);
    let expected: Vec<_> = (0..values.len()).map(|id| expected(&values, id)).collect();
    assert_eq!(as_bytes(&buffers[1]), expected, "{body}");
}

/// The values of the group of `size` that `id` is in.
fn group(values: &[i8], id: usize, size: usize) -> impl Iterator<Item = i8> {
    values[id / size * size..][..size].iter().copied()
}

type Combine = fn(i8, i8) -> i8;
const REDUCTIONS: [(&str, Combine); 4] = [
    ("add", i8::wrapping_add),
    ("maxsi", i8::max),
    ("minui", |a, b| (a as u8).min(b as u8) as i8),
    ("xor", |a, b| a ^ b),
];

#[test]
#[ignore = "needs mlir-opt, spirv-val and lavapipe"]
fn a_barrier_orders_workgroup_memory() {
    let shared = "memref<24xi8, #gpu.address_space<workgroup>>";
    let body = format!(
        "%own = gpu.thread_id x\n%size = gpu.block_dim x\n%one = arith.constant 1 : index
         memref.store %value, %shared[%own] : {shared}
         gpu.barrier
         %last = arith.subi %size, %one : index\n%mirror = arith.subi %last, %own : index
         %other = memref.load %shared[%mirror] : {shared}
         memref.store %other, %private[%one] : memref<3xi8, 5>
         %result = memref.load %private[%one] : memref<3xi8, 5>"
    );
    let buffers = format!("workgroup(%shared: {shared}) private(%private: memref<3xi8, 5>)");
    for (_, triple) in &Kernel::TARGETS[..2] {
        gives(triple, &buffers, &body, |values, id| {
            values[id / SIZE * SIZE + SIZE - 1 - id % SIZE]
        });
    }
}

#[test]
#[ignore = "needs mlir-opt, spirv-val and lavapipe"]
fn invocations_that_part_in_branches_meet_again() {
    let start =
        "%own = gpu.thread_id x\n%zero = arith.constant 0 : index\n%one = arith.constant 1 : index
        %three = arith.constant 3 : index";
    // Each goes round the inner loop a number of times of its own.
    let loops = "cf.br ^outer(%zero : index)
      ^outer(%round: index):
        cf.br ^inner(%zero : index)
      ^inner(%count: index):
        %more = arith.addi %count, %one : index\n%again = arith.cmpi ult, %count, %own : index
        cf.cond_br %again, ^inner(%more : index), ^meet
      ^meet:
        %result = REDUCE
        %next = arith.addi %round, %one : index\n%goes_on = arith.cmpi ult, %next, %three : index
        cf.cond_br %goes_on, ^outer(%next : index), ^end
      ^end:";
    let join_before_arm = "%early = arith.cmpi ult, %own, %three : index
        cf.cond_br %early, ^arm, ^meet
      ^meet:
        %result = REDUCE
        cf.br ^end
      ^arm:
        cf.br ^meet
      ^end:";
    let reductions = [
        ("gpu.subgroup_reduce add %value : (i8) -> i8", 8),
        ("gpu.all_reduce add %value {} : (i8) -> i8", SIZE),
    ];
    for (reduce, size) in reductions {
        for blocks in [loops, join_before_arm] {
            let body = format!("{start}\n{}", blocks.replace("REDUCE", reduce));
            gives(SUBGROUPS, "", &body, |values, id| {
                group(values, id, size).fold(0, i8::wrapping_add)
            });
        }
    }
}

#[test]
#[ignore = "needs mlir-opt, spirv-val and lavapipe"]
fn reductions_take_in_the_whole_group() {
    for (name, combine) in REDUCTIONS {
        let over = |size| move |values: &[i8], id| group(values, id, size).reduce(combine).unwrap();
        let op = |op: &str, words: &str| {
            format!("%result = gpu.{op} {name} %value {words} : (i8) -> i8")
        };
        gives(SUBGROUPS, "", &op("subgroup_reduce", "uniform"), over(8));
        gives(Kernel::ONLY_SHADER, "", &op("all_reduce", "{}"), over(SIZE));
    }
    let with_body = "%result = gpu.all_reduce %value uniform {
        ^bb0(%a: i8, %b: i8):\n%less = arith.minsi %a, %b : i8\ngpu.yield %less : i8\n} : (i8) -> i8";
    gives(Kernel::ONLY_SHADER, "", with_body, |values, id| group(values, id, SIZE).min().unwrap());
}

#[test]
#[ignore = "needs mlir-opt, spirv-val and lavapipe"]
fn shuffles_read_the_right_lane_and_say_if_it_is_one() {
    type Source = fn(usize) -> usize;
    let modes: [(&str, Source); 4] = [
        ("xor", |lane| lane ^ 3),
        ("down", |lane| lane + 3),
        ("up", |lane| lane.wrapping_sub(3)),
        ("idx", |_| 3),
    ];
    for ((mode, source), width) in modes.into_iter().flat_map(|mode| [(mode, 8), (mode, 4)]) {
        let body = format!(
            "%offset = arith.constant 3 : i32\n%width = arith.constant {width} : i32
             %other, %valid = gpu.shuffle {mode} %value, %offset, %width : i8
             %result = arith.select %valid, %other, %value : i8"
        );
        gives(SUBGROUPS, "", &body, |values, id| {
            let (lane, source) = (id % 8, source(id % 8));
            values[if lane < width && source < width { id - lane + source } else { id }]
        });
    }
    let first = "%result = gpu.subgroup_broadcast %value, first_active_lane : i8";
    gives(SUBGROUPS, "", first, |values, id| values[id / 8 * 8]);
}

#[test]
#[ignore = "needs mlir-opt, spirv-val and lavapipe"]
fn builtins_add_up_to_the_global_id() {
    let body = "%lane = gpu.lane_id\n%subgroup = gpu.subgroup_id : index\n%lanes = gpu.subgroup_size : index
        %subgroups = gpu.num_subgroups : index\n%block = gpu.block_id x\n%blocks = gpu.grid_dim x
        %0 = arith.muli %block, %subgroups : index\n%1 = arith.addi %0, %subgroup : index
        %2 = arith.muli %1, %lanes : index\n%3 = arith.addi %2, %lane : index
        %4 = arith.muli %3, %blocks : index\n%result = arith.index_cast %4 : index to i8";
    gives(SUBGROUPS, "", body, |_, id| (id * WORKGROUPS) as i8);
}

#[test]
#[ignore = "needs mlir-opt, spirv-val, lavapipe and PoCL"]
fn a_minimum_of_numbers_is_a_nan_only_if_all_values_are() {
    let mut values = [f32::NAN; 16];
    (values[9], values[14]) = (3.0, -2.0);
    for (name, of_numbers) in [("minnumf", -2.0), ("maxnumf", 3.0)] {
        let kernel = |triple, op: &str| {
            let body = format!(
                "%x = memref.load %a[%id] : memref<16xf32>\n%y = {op} : (f32) -> f32
                memref.store %y, %a[%id] : memref<16xf32>"
            );
            let text = file(triple, "(%a: memref<16xf32>)", 8, &body);
            Kernel { text, workgroups: [2, 1, 1], inputs: vec![values.map(f32::to_bits).to_vec()] }
        };
        let of_subgroup = kernel(SUBGROUPS, &format!("gpu.subgroup_reduce {name} %x"));
        let opencl = "v1.0, [Kernel, Addresses, Groups, Int64], []";
        let of_workgroup = kernel(opencl, &format!("gpu.all_reduce {name} %x uniform {{}}"));
        for buffers in
            [of_subgroup.run_lowered(spvweld()), of_workgroup.run_on_pocl(spvweld(), &[])]
        {
            let results: Vec<_> =
                buffers.unwrap()[0].iter().map(|&it| f32::from_bits(it)).collect();
            assert!(results[..8].iter().all(|it| it.is_nan()), "{name}: {results:?}");
            assert_eq!(results[8..], [of_numbers; 8], "{name}");
        }
    }
}
