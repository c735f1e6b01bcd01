//! The kernels of `examples/` compute what they say.

use test_support::{Dispatch, Peer, project_root};

const GROUP: usize = 64;

#[test]
#[ignore = "needs mlir-translate, spirv-val and lavapipe"]
fn each_example_is_right_as_mlir_serializes_it() {
    let serialize = |name: &str| {
        let text = std::fs::read_to_string(project_root().join("examples").join(name)).unwrap();
        Peer::serialize(&text)
    };
    assert_kernels_are_right(&serialize("reduce.mlir"), &serialize("scan.mlir"));
}

#[test]
#[ignore = "needs spirv-val and lavapipe"]
fn both_examples_are_right_in_one_binary() {
    let scratch = crate::scratch();
    scratch.copy_folder(&project_root().join("examples"), ".").run("build").success();
    let linked = scratch.read("out/kernels.spv");
    assert_kernels_are_right(&linked, &linked);
}

fn assert_kernels_are_right(reduce: &[u8], scan: &[u8]) {
    let mut random = fastrand::Rng::with_seed(1);
    let input: Vec<i32> = (0..3 * GROUP).map(|_| random.i32(-1000..1000)).collect();
    let run = |binary, entry_point, length| {
        Peer::validate("--target-env vulkan1.1", binary).success();
        let buffers = [input.iter().map(|&it| it as u32).collect(), vec![0; length]];
        let dispatch = Dispatch { workgroups: [3, 1, 1], ..Dispatch::new(binary, entry_point) };
        dispatch.run(&buffers)[1].iter().map(|&it| it as i32).collect::<Vec<_>>()
    };
    let largest: Vec<i32> = input.chunks(GROUP).map(|it| *it.iter().max().unwrap()).collect();
    assert_eq!(run(reduce, "reduce", 3), largest);
    let running_sum = |index: usize| input[index / GROUP * GROUP..=index].iter().sum();
    let sums: Vec<i32> = (0..input.len()).map(running_sum).collect();
    assert_eq!(run(scan, "scan", input.len()), sums);
}
