//! Host programs whose launches are lowered for the CPU and for Vulkan.

mod failures;
mod refusals;

use regex_lite::Regex;
use test_support::{Invocation, Launches, Peer, project_root};

const LEAST: &str = "v1.3, [Shader, Int64, Float64], []";
const NARROW: &str = "v1.5, [Shader, Int8, Int16, Int64, Float16, Float64, StorageBuffer8BitAccess, StorageBuffer16BitAccess], []";
const OPENCL: &str = "v1.0, [Kernel, Addresses, Int8, Int16, Int64, Float16, Float64], []";

/// `@main` calls the test's `@run`, and `@show` prints a memref on a line.
const FRAME: &str = r#"
llvm.func @printf(!llvm.ptr, ...) -> i32
llvm.func @putchar(i32) -> i32
llvm.mlir.global private constant @number("%d \00")
func.func @show(%all: memref<?xi32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %count = memref.dim %all, %c0 : memref<?xi32>
  %format = llvm.mlir.addressof @number : !llvm.ptr
  scf.for %i = %c0 to %count step %c1 {
    %value = memref.load %all[%i] : memref<?xi32>
    %0 = llvm.call @printf(%format, %value) vararg(!llvm.func<i32 (ptr, ...)>) : (!llvm.ptr, i32) -> i32
  }
  %newline = arith.constant 10 : i32
  %1 = llvm.call @putchar(%newline) : (i32) -> i32
  return
}
func.func @main() {
  call @run() : () -> ()
  return
}"#;

/// A file with `contents`, whose lines keep their numbers. `SIZE(x, y, z)` gives a workgroup size.
fn program(triple: &str, contents: &str) -> String {
    let abi = "attributes {spirv.entry_point_abi = #spirv.entry_point_abi<workgroup_size = [$1]>}";
    let contents = Regex::new(r"SIZE\((.*?)\)").unwrap().replace_all(contents, abi);
    format!(
        "module attributes {{gpu.container_module, spirv.target_env = #spirv.target_env<\
         #spirv.vce<{triple}>, #spirv.resource_limits<subgroup_size = 8>>}} {{ {contents}{FRAME}\n}}\n"
    )
}

/// A program with the one kernel `@kernels::@kernel`, which `host` may launch.
fn one_kernel(triple: &str, kernel: &str, host: &str) -> String {
    let constants =
        [0, 1, 2, 3, 4, 8].map(|it| format!("%c{it} = arith.constant {it} : index")).join(" ");
    program(
        triple,
        &format!(
            "gpu.module @kernels {{ gpu.func @kernel{kernel} gpu.return }} }}
            func.func @run() {{ {constants} {host}\nreturn }}"
        ),
    )
}

fn lowering(text: &str) -> Invocation {
    let options = if text.contains("[Kernel") { "=use-64bit-index" } else { "" };
    Invocation::new(crate::SPVWELD)
        .args(["opt", &format!("--convert-gpu-to-spirv{options}")])
        .stdin(text)
}

#[track_caller]
fn runner(launches: Launches, text: &str) -> Invocation {
    let runner =
        launches.runner(lowering(text)).unwrap_or_else(|error| panic!("{launches:?}: {error}"));
    runner.arg("--entry-point-result=void")
}

#[track_caller]
fn printed(launches: Launches, text: &str) -> Vec<String> {
    runner(launches, text).run().success().text().lines().map(|it| it.trim().to_owned()).collect()
}

/// The lines that the comments of `text` say it prints.
fn promised(text: &str) -> Vec<&str> {
    let lines: Vec<_> =
        text.lines().filter_map(|it| it.trim().strip_prefix("// prints ")).collect();
    assert!(!lines.is_empty());
    lines
}

#[test]
#[ignore = "needs MLIR and lavapipe"]
fn the_example_prints_the_same_on_the_cpu_and_on_lavapipe() {
    let text =
        std::fs::read_to_string(project_root().join("examples/host/histogram.mlir")).unwrap();
    let count = |digit| (0..1000).filter(|it| it * it % 10 == digit).count();
    let expected: String = (0..10).map(|digit| format!("{digit}: {}\n", count(digit))).collect();
    for launches in Launches::BOTH {
        let runner = launches.runner(lowering(&text)).unwrap().arg("--entry-point-result=i32");
        assert_eq!(runner.run().success().text(), format!("{expected}0\n"), "{launches:?}");
    }
}

#[test]
#[ignore = "needs MLIR and lavapipe"]
fn arguments_of_every_kind_reach_the_kernel() {
    let text = include_str!("arguments.mlir");
    for (launches, triple) in Launches::BOTH.into_iter().flat_map(|it| [(it, LEAST), (it, NARROW)])
    {
        assert_eq!(
            printed(launches, &program(triple, text)),
            promised(text),
            "{launches:?}, {triple}"
        );
    }
    let unbound = Regex::new(r"\{spirv.interface_var_abi.*?\}").unwrap().replace_all(text, "");
    assert_eq!(printed(Launches::OnCpu, &program(OPENCL, &unbound)), promised(text));
}

#[test]
#[ignore = "needs MLIR and lavapipe"]
fn a_launch_tells_its_kernel_the_layouts_that_types_leave_open() {
    let text = include_str!("layouts.mlir");
    for launches in Launches::BOTH {
        assert_eq!(printed(launches, &program(LEAST, text)), promised(text), "{launches:?}");
    }
    let wide = Invocation::new(crate::SPVWELD).words("opt --convert-gpu-to-spirv=use-64bit-index");
    let runner = Launches::OnLavapipe.runner(wide.stdin(program(LEAST, text))).unwrap();
    let outcome = runner.arg("--entry-point-result=void").run().success();
    assert_eq!(Vec::from_iter(outcome.text().lines().map(str::trim)), promised(text));
}

#[test]
#[ignore = "needs MLIR and lavapipe"]
fn launches_run_in_order_wherever_they_stand() {
    let text = include_str!("launches.mlir");
    for launches in Launches::BOTH {
        assert_eq!(printed(launches, &program(LEAST, text)), promised(text), "{launches:?}");
    }
}

#[test]
#[ignore = "needs mlir-opt"]
fn the_ops_of_a_host_are_printed_as_mlir_reads_them() {
    let rare = "gpu.module @rare { gpu.func @kernel(%a: f32) kernel { gpu.return } }
        func.func @rare_forms(%i: index, %j: i64, %k: i32, %a: f32, %stream: !llvm.ptr) {
          %m = gpu.alloc host_shared (%i)[%i] {a.b} : memref<?xf32, strided<[1], offset: ?>>
          gpu.launch_func <%stream : !llvm.ptr> @rare::@kernel clusters in (%j, %j, %j) blocks in (%j, %j, %j)
              threads in (%j, %j, %j) : i64 dynamic_shared_memory_size %k args(%a : f32) {a.b}
          gpu.memset %m, %a : memref<?xf32, strided<[1], offset: ?>>, f32 {a.b}
          gpu.dealloc %m {a.b} : memref<?xf32, strided<[1], offset: ?>>
          gpu.wait
          return
        }";
    let text = program(LEAST, &format!("{}{rare}", include_str!("launches.mlir")));
    let by_mlir = |flags, text: &[u8]| Peer::MLIR_OPT.pipe(flags, text).success().text();
    let expected = by_mlir("", text.as_bytes());
    for input in [text.clone(), by_mlir("--mlir-print-op-generic", text.as_bytes())] {
        let ours = Invocation::new(crate::SPVWELD).arg("opt").stdin(input).run().success();
        assert_eq!(by_mlir("", &ours.stdout), expected);
    }
    let scratch = crate::scratch();
    scratch.write("a.mlir", &expected).run("fmt a.mlir").success();
    assert!(scratch.read_text("a.mlir").contains("args(%arg1 : memref<?xi32>)"));
}

#[test]
#[ignore = "needs MLIR and lavapipe"]
fn each_invocation_has_its_own_builtins() {
    const GRID: [usize; 3] = [2, 3, 4];
    // How invocations form subgroups is open, and lavapipe's do not span rows.
    const BLOCK: [usize; 3] = [8, 3, 2];
    let axes = ["thread_id", "block_id", "global_id", "block_dim", "grid_dim"].into_iter();
    let queries = axes.flat_map(|op| ["x", "y", "z"].map(|axis| format!("gpu.{op} {axis}")));
    let of_subgroups =
        ["lane_id", "subgroup_id : index", "num_subgroups : index", "subgroup_size : index"];
    let queries: Vec<_> = queries.chain(of_subgroups.map(|op| format!("gpu.{op}"))).collect();
    let (count, total) = (queries.len(), 8 * 9 * 16 * queries.len());
    let ty = format!("memref<8x9x16x{count}xi32>");
    let store = |(n, query): (usize, &String)| {
        format!(
            "%query{n} = {query}\n%value{n} = arith.index_cast %query{n} : index to i32
            %n{n} = arith.constant {n} : index\nmemref.store %value{n}, %out[%z, %y, %x, %n{n}] : {ty}\n"
        )
    };
    let kernel = format!(
        "(%out: {ty}) kernel SIZE(8, 3, 2) {{ %x = gpu.global_id x %y = gpu.global_id y %z = gpu.global_id z\n{}",
        String::from_iter(queries.iter().enumerate().map(store))
    );
    let host = format!(
        "%out = memref.alloc() : {ty}
        gpu.launch_func @kernels::@kernel blocks in (%c2, %c3, %c4) threads in (%c8, %c3, %c2) args(%out : {ty})
        %total = arith.constant {total} : index
        %flat = memref.reinterpret_cast %out to offset: [0], sizes: [%total], strides: [1] : {ty} to memref<?xi32>
        call @show(%flat) : (memref<?xi32>) -> ()"
    );
    let of_invocation = |n: usize| {
        let global = [n % 16, n / 16 % 9, n / 144];
        let thread = [0, 1, 2].map(|axis| global[axis] % BLOCK[axis]);
        let block = [0, 1, 2].map(|axis| global[axis] / BLOCK[axis]);
        let index = (thread[2] * BLOCK[1] + thread[1]) * BLOCK[0] + thread[0];
        [&thread[..], &block, &global, &BLOCK, &GRID, &[index % 8, index / 8, 6, 8]].concat()
    };
    let expected: Vec<_> =
        (0..8 * 9 * 16).flat_map(of_invocation).map(|it| it.to_string()).collect();
    for launches in Launches::BOTH {
        let text = one_kernel("v1.3, [Shader, GroupNonUniform], []", &kernel, &host);
        assert_eq!(printed(launches, &text), [expected.join(" ")], "{launches:?}");
    }
}

#[test]
#[ignore = "needs MLIR"]
fn an_opencl_kernel_without_a_size_takes_that_of_each_launch() {
    let kernel = "(%out: memref<?xi32>) kernel { %i = gpu.global_id x %size = gpu.block_dim x
        %value = arith.index_cast %size : index to i32\nmemref.store %value, %out[%i] : memref<?xi32>";
    let launch = |blocks, threads| {
        format!(
            "gpu.launch_func @kernels::@kernel blocks in (%c{blocks}, %c1, %c1) threads in (%c{threads}, %c1, %c1)
            args(%out : memref<?xi32>)\n"
        )
    };
    let host = format!(
        "%out = memref.alloc(%c4) : memref<?xi32>\n{}{}call @show(%out) : (memref<?xi32>) -> ()",
        launch(2, 2),
        launch(1, 3)
    );
    let kernel = kernel.replace(
        "kernel {",
        "kernel attributes {spirv.entry_point_abi = #spirv.entry_point_abi<>} {",
    );
    assert_eq!(printed(Launches::OnCpu, &one_kernel(OPENCL, &kernel, &host)), ["3 3 3 2"]);
}

#[test]
#[ignore = "needs MLIR and lavapipe"]
fn a_device_runs_kernels_that_wait_and_that_need_extensions() {
    let kernel = "(%sum: memref<1xf32>) kernel SIZE(4, 1, 1) { %i = gpu.thread_id x %first = arith.constant 0 : index
        %number = arith.index_cast %i : index to i32\n%all = gpu.all_reduce add %number uniform {} : (i32) -> i32
        %float = arith.sitofp %all : i32 to f32
        %old = memref.atomic_rmw addf %float, %sum[%first] : (f32, memref<1xf32>) -> f32";
    let host = "%sum = memref.alloc() : memref<1xf32>\n%zero = arith.constant 0.0 : f32
        gpu.memset %sum, %zero : memref<1xf32>, f32
        gpu.launch_func @kernels::@kernel blocks in (%c3, %c1, %c1) threads in (%c4, %c1, %c1) args(%sum : memref<1xf32>)
        %float = memref.load %sum[%c0] : memref<1xf32>\n%number = arith.fptosi %float : f32 to i32
        %out = memref.alloc(%c1) : memref<?xi32>\nmemref.store %number, %out[%c0] : memref<?xi32>
        call @show(%out) : (memref<?xi32>) -> ()";
    let text = one_kernel(
        "v1.3, [Shader, AtomicFloat32AddEXT], [SPV_EXT_shader_atomic_float_add]",
        kernel,
        host,
    );
    assert_eq!(printed(Launches::OnLavapipe, &text), [(3 * 4 * 6).to_string()]);
}

#[test]
#[ignore = "needs MLIR and lavapipe"]
fn private_variables_start_afresh_in_each_invocation() {
    let buffer = "!spirv.ptr<!spirv.struct<(!spirv.rtarray<i32, stride=4> [0])>, StorageBuffer>";
    let text = program(
        LEAST,
        &format!(
            r#"spirv.module Logical GLSL450 {{
              spirv.SpecConstant @start = 20 : i32
              spirv.GlobalVariable @own initializer(@start) : !spirv.ptr<i32, Private>
              spirv.GlobalVariable @place built_in("LocalInvocationIndex") : !spirv.ptr<i32, Input>
              spirv.GlobalVariable @out bind(0, 0) : {buffer}
              spirv.func @kernel() "None" {{
                %own = spirv.mlir.addressof @own : !spirv.ptr<i32, Private>
                %place = spirv.mlir.addressof @place : !spirv.ptr<i32, Input>
                %out = spirv.mlir.addressof @out : {buffer}
                %i = spirv.Load "Input" %place : i32
                %old = spirv.Load "Private" %own : i32
                %new = spirv.IAdd %old, %i : i32
                spirv.Store "Private" %own, %new : i32
                %zero = spirv.Constant 0 : i32
                %cell = spirv.AccessChain %out[%zero, %i] : {buffer}, i32, i32 -> !spirv.ptr<i32, StorageBuffer>
                spirv.Store "StorageBuffer" %cell, %new : i32
                spirv.Return
              }}
              spirv.EntryPoint "GLCompute" @kernel, @place
              spirv.ExecutionMode @kernel "LocalSize", 2, 2, 1
            }}
            gpu.module @kernels {{ gpu.func @kernel(%out: memref<?xi32>) kernel {{ gpu.return }} }}
            func.func @run() {{
              %c1 = arith.constant 1 : index %c2 = arith.constant 2 : index %c4 = arith.constant 4 : index
              %out = memref.alloc(%c4) : memref<?xi32>
              gpu.launch_func @kernels::@kernel blocks in (%c1, %c1, %c1) threads in (%c2, %c2, %c1) args(%out : memref<?xi32>)
              call @show(%out) : (memref<?xi32>) -> ()
              return
            }}"#
        ),
    );
    for launches in Launches::BOTH {
        let runner =
            launches.runner(Invocation::new(crate::SPVWELD).arg("opt").stdin(&text)).unwrap();
        let outcome = runner.arg("--entry-point-result=void").run().success();
        assert_eq!(outcome.text(), "20 21 22 23 \n", "{launches:?}");
    }
}

#[test]
#[ignore = "needs MLIR"]
fn what_is_left_of_a_transform_script_does_not_hinder_the_cpu() {
    let text = include_str!("launches.mlir");
    let with_module = format!("{text}\nmodule attributes {{transform.with_named_sequence}} {{\n}}");
    assert_eq!(printed(Launches::OnCpu, &program(LEAST, &with_module)), promised(text));
}
