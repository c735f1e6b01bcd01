//! Seeded programs that are spread over several modules. However they are linked, their kernels
//! compute what a model in Rust computes.

use std::fmt::Write;

use fastrand::Rng;
use test_support::{Dispatch, Peer, Scratch, Workload};

const MODULES: usize = 5;
const BUFFER: &str =
    "!spirv.ptr<!spirv.struct<(!spirv.rtarray<i32, stride=4> [0]), Block>, StorageBuffer>";
const STATE: &str = "!spirv.ptr<i32, Private>";
const INDEX: &str = "!spirv.ptr<i32, Input>";
const GAIN: u32 = 3;

/// Every module has a `@state`, a `@helper` that scales by one of few factors, a LinkOnceODR
/// `@calls`, the specialization constant `@gain`, an export and a kernel.
struct Module {
    factor: u32,
    /// Earlier modules, whose exports its own calls.
    imports: Vec<usize>,
    workgroup_size: u32,
    minor_version: u32,
}

struct Program(Vec<Module>);

fn linkage(name: &str, kind: &str) -> String {
    format!(
        r#"{{linkage_attributes = #spirv.linkage_attributes<linkage_name = "{name}", linkage_type = <{kind}>>}}"#
    )
}

impl Program {
    fn generate(random: &mut Rng) -> Program {
        let module = |index| Module {
            factor: random.u32(2..5),
            imports: (0..index).filter(|_| random.bool()).collect(),
            workgroup_size: random.u32(1..=8),
            minor_version: random.u32(3..=6),
        };
        Program((0..MODULES).map(module).collect())
    }

    /// The export of module `index`. `state` has each module's, and last the shared count.
    fn step(&self, index: usize, x: u32, state: &mut [u32]) -> u32 {
        let module = &self.0[index];
        let x = module.imports.iter().fold(x, |x, &import| self.step(import, x, state));
        state[MODULES] += GAIN;
        state[index] =
            x.wrapping_mul(module.factor).wrapping_add(state[index]).wrapping_add(state[MODULES]);
        state[index]
    }

    fn expected(&self, index: usize) -> Vec<u32> {
        let run = |lane| self.step(index, lane, &mut [0; MODULES + 1]);
        (0..8).map(|lane| if lane < self.0[index].workgroup_size { run(lane) } else { 0 }).collect()
    }

    fn text(&self, index: usize) -> String {
        let Module { factor, imports, workgroup_size, minor_version } = &self.0[index];
        let (mut declarations, mut calls) = (String::new(), String::new());
        for (last, import) in imports.iter().enumerate() {
            let attributes = linkage(&format!("step{import}"), "Import");
            writeln!(
                declarations,
                r#"spirv.func @other{last}(i32) -> i32 "None" attributes {attributes}"#
            )
            .unwrap();
            writeln!(
                calls,
                "%x{} = spirv.FunctionCall @other{last}(%x{last}) : (i32) -> i32",
                last + 1
            )
            .unwrap();
        }
        let (once, export) =
            (linkage("calls", "LinkOnceODR"), linkage(&format!("step{index}"), "Export"));
        let interface = if *minor_version > 3 { ", @output, @state, @calls" } else { "" };
        let last = imports.len();
        format!(
            r#"spirv.module Logical GLSL450 requires #spirv.vce<v1.{minor_version}, [Shader, Linkage], [SPV_KHR_linkonce_odr]> {{
              spirv.SpecConstant @gain spec_id(7) = 1 : i32
              spirv.SpecConstant @start = 0 : i32
              spirv.GlobalVariable @lane built_in("LocalInvocationIndex") : {INDEX}
              spirv.GlobalVariable @output bind(0, 0) : {BUFFER}
              spirv.GlobalVariable @state initializer(@start) : {STATE}
              spirv.GlobalVariable @calls initializer(@start) {once} : {STATE}
              {declarations}
              spirv.func @helper(%x: i32) -> i32 "None" {{
                %factor = spirv.Constant {factor} : i32
                %scaled = spirv.IMul %x, %factor : i32
                spirv.ReturnValue %scaled : i32
              }}
              spirv.func @step(%x0: i32) -> i32 "None" attributes {export} {{
                {calls}
                %calls = spirv.mlir.addressof @calls : {STATE}
                %state = spirv.mlir.addressof @state : {STATE}
                %gain = spirv.mlir.referenceof @gain : i32
                %before = spirv.Load "Private" %calls : i32
                %count = spirv.IAdd %before, %gain : i32
                spirv.Store "Private" %calls, %count : i32
                %scaled = spirv.FunctionCall @helper(%x{last}) : (i32) -> i32
                %old = spirv.Load "Private" %state : i32
                %sum = spirv.IAdd %scaled, %old : i32
                %new = spirv.IAdd %sum, %count : i32
                spirv.Store "Private" %state, %new : i32
                spirv.ReturnValue %new : i32
              }}
              spirv.func @kernel{index}() "None" {{
                %zero = spirv.Constant 0 : i32
                %address = spirv.mlir.addressof @lane : {INDEX}
                %lane = spirv.Load "Input" %address : i32
                %output = spirv.mlir.addressof @output : {BUFFER}
                %slot = spirv.AccessChain %output[%zero, %lane] : {BUFFER}, i32, i32 -> !spirv.ptr<i32, StorageBuffer>
                %result = spirv.FunctionCall @step(%lane) : (i32) -> i32
                spirv.Store "StorageBuffer" %slot, %result : i32
                spirv.Return
              }}
              spirv.EntryPoint "GLCompute" @kernel{index}, @lane{interface}
              spirv.ExecutionMode @kernel{index} "LocalSize", {workgroup_size}, 1, 1
            }}"#
        )
    }

    /// Writes each module as text or as a binary, and gives their names in a random order.
    fn write(&self, scratch: &Scratch, random: &mut Rng) -> Vec<String> {
        let mut names = Vec::new();
        for index in 0..MODULES {
            scratch.write(format!("{index}.mlir"), self.text(index));
            scratch.run(&format!("convert {index}.mlir -o {index}.spv")).success();
            names.push(format!("{index}.{}", suffix(random)));
        }
        random.shuffle(&mut names);
        names
    }

    #[track_caller]
    fn check(&self, scratch: &Scratch, inputs: &[String], options: &str) {
        let binary =
            scratch.spvweld(&format!("link -o - {options}")).args(inputs).run().success().stdout;
        Peer::validate("--target-env vulkan1.3", &binary).success();
        for index in 0..MODULES {
            let name = format!("kernel{index}");
            let dispatch =
                Dispatch { specializations: &[[7, GAIN]], ..Dispatch::new(&binary, &name) };
            assert_eq!(
                dispatch.run(&[vec![0; 8]])[0],
                self.expected(index),
                "{name} of {inputs:?} {options}"
            );
        }
    }
}

fn suffix(random: &mut Rng) -> &'static str {
    if random.bool() { "mlir" } else { "spv" }
}

#[test]
#[ignore = "needs spirv-val and lavapipe"]
fn order_form_and_options_do_not_change_behaviour() {
    for seed in 0..4 {
        let (scratch, random) = (crate::scratch(), &mut Rng::with_seed(seed));
        let program = Program::generate(random);
        for options in ["", "--no-fold", "--strip-unused", "--mlir-names"] {
            program.check(&scratch, &program.write(&scratch, random), options);
        }
    }
}

#[test]
#[ignore = "needs spirv-val and lavapipe"]
fn linking_in_stages_behaves_like_linking_at_once() {
    for seed in 10..22 {
        let (scratch, random) = (crate::scratch(), &mut Rng::with_seed(seed));
        let program = Program::generate(random);
        let mut inputs = program.write(&scratch, random);
        while inputs.len() > 2 {
            let stage = format!("stage{}.{}", inputs.len(), suffix(random));
            let strip = if random.bool() { "--strip-unused" } else { "" };
            let link = scratch.spvweld(&format!("link --allow-partial-linkage {strip} -o {stage}"));
            link.args(inputs.drain(..random.usize(2..=3))).run().success();
            inputs.insert(random.usize(..=inputs.len()), stage);
        }
        program.check(&scratch, &inputs, "");
    }
}

#[test]
fn the_thread_count_does_not_change_a_byte() {
    let (scratch, random) = (crate::scratch(), &mut Rng::with_seed(1));
    let mut inputs = Program::generate(random).write(&scratch, random);
    let workload = Workload { modules: 12, functions: 10, ..Workload::small(1) };
    for module in 0..workload.modules {
        scratch.write(inputs.push_mut(Workload::file_name(module)), workload.text(module));
    }
    for output in ["out.spv", "out.mlir"] {
        let [one, two, many] = [1, 2, 7].map(|threads| {
            let command = format!("link -j {threads} --map map.json -o {output}");
            scratch.spvweld(&command).args(&inputs).run().success();
            [scratch.read(output), scratch.read("map.json")]
        });
        assert!(one == two && one == many, "{output} differs");
    }
}

#[test]
fn the_map_accounts_for_every_symbol() {
    let scratch = crate::scratch();
    let module = |imports| Module { factor: 2, imports, workgroup_size: 1, minor_version: 3 };
    let program = Program(vec![module(vec![]), module(vec![0])]);
    scratch.write("a.mlir", program.text(0)).write("b.mlir", program.text(1));
    scratch.run("link a.mlir b.mlir -o out.spv --map map.json").success().says("renames 2 symbols");
    let map: serde_json::Value = serde_json::from_slice(&scratch.read("map.json")).unwrap();
    let mut listing = String::new();
    for symbol in map["symbols"].as_array().unwrap() {
        let [input, name, fate, last] =
            ["input", "name", "fate", "final_name"].map(|it| symbol[it].as_str().unwrap());
        writeln!(listing, "{input} {name} {fate} {last}").unwrap();
    }
    let expected = expect_test::expect![[r#"
        a.mlir gain kept gain
        a.mlir start kept start
        a.mlir lane kept lane
        a.mlir output kept output
        a.mlir state kept state
        a.mlir calls kept calls
        a.mlir helper kept helper
        a.mlir step kept step
        a.mlir kernel0 kept kernel0
        b.mlir gain merged gain
        b.mlir start merged start
        b.mlir lane merged lane
        b.mlir output merged output
        b.mlir state renamed state_1
        b.mlir calls resolved calls
        b.mlir other0 resolved step
        b.mlir helper folded helper
        b.mlir step renamed step_1
        b.mlir kernel1 kept kernel1
    "#]];
    expected.assert_eq(&listing);
}
