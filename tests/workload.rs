//! The generated modules are valid by the peers' judgement, and can tell a wrong link from a right one.

use test_support::{Peer, Workload};

#[test]
fn the_standard_workload_has_its_stated_size() {
    let workload = Workload::STANDARD;
    let sample = 20;
    let text: String = (0..sample).map(|module| workload.text(module)).collect();
    let in_all = |count: usize| count * workload.modules / sample;
    assert_eq!(in_all(text.matches("spirv.func ").count()), 10_000);
    let (lines, bytes) = (in_all(text.lines().count()), in_all(text.len()));
    assert!((565_000..590_000).contains(&lines), "{lines} lines");
    assert!((21_500_000..23_000_000).contains(&bytes), "{bytes} bytes");
}

#[test]
#[ignore = "needs mlir-translate and spirv-val"]
fn a_module_of_the_standard_workload_is_valid() {
    let binary = Peer::serialize(&Workload::STANDARD.text(7));
    Peer::validate("--target-env vulkan1.1", &binary).success();
}

#[test]
#[ignore = "needs mlir-translate, spirv-val and lavapipe"]
fn each_kernel_and_each_edit_computes_something_else() {
    let workload = Workload::small(1);
    let results = [(0, 0), (1, 0), (1, 1)].map(|(module, edit)| {
        let binary = Peer::serialize(&workload.edited_text(module, edit));
        Peer::validate("--target-env vulkan1.1", &binary).success();
        Workload::compute(&binary, module)
    });
    assert!(results.iter().flatten().all(|value| value.is_finite()), "{results:?}");
    assert_ne!(results[0], results[1]);
    assert_ne!(results[1], results[2]);
}

#[test]
#[ignore = "needs mlir-translate, spirv-val and lavapipe"]
fn linked_kernels_compute_what_each_computes_alone() {
    for seed in 0..8 {
        let workload = Workload { functions: 6 + seed as usize, ..Workload::small(seed) };
        let scratch = crate::scratch();
        for module in 0..workload.modules {
            scratch.write(Workload::file_name(module), workload.text(module));
        }
        let linked = scratch.run("link . -o -").success().stdout;
        Peer::validate("--target-env vulkan1.1", &linked).success();
        for module in 0..workload.modules {
            let alone = Workload::compute(&Peer::serialize(&workload.text(module)), module);
            assert_eq!(Workload::compute(&linked, module), alone, "seed {seed}, module {module}");
        }
    }
}
