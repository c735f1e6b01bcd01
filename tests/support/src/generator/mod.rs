//! Seeded, valid compute modules in MLIR 22's spelling.
//!
//! A fifth of a module's functions are the same in every module, and another fifth share a name
//! but not a body. Every module has the same globals under the same names: an input and an output
//! buffer of `f32`, and several Private variables that its functions keep state in. Every function
//! adds to the output, and values stay finite, so a wrong link changes what a kernel computes.

/// Appends a formatted line to a `String`.
macro_rules! emit {
    ($text:expr, $($format:tt)*) => {{
        use std::fmt::Write;
        writeln!($text, $($format)*).expect("writing to a string does not fail")
    }};
}

mod function;

use fastrand::Rng;

use self::function::{Function, Surroundings};
use crate::Dispatch;

const BUFFER: &str =
    "!spirv.ptr<!spirv.struct<(!spirv.rtarray<f32, stride=4> [0]), Block>, StorageBuffer>";
const INVOCATION: &str = "!spirv.ptr<vector<3xi32>, Input>";
const WORKGROUP_SIZE: u32 = 8;

#[derive(Clone, Copy, Debug)]
pub struct Workload {
    pub seed: u64,
    pub modules: usize,
    /// In each module, the entry point included.
    pub functions: usize,
    /// Roughly, in each function.
    pub lines: usize,
    pub private_variables: usize,
}

impl Workload {
    /// What the benchmarks run on: 200 modules of 50 functions, about 575,000 lines in all.
    pub const STANDARD: Workload =
        Workload { seed: 1, modules: 200, functions: 50, lines: 50, private_variables: 2 };

    /// One module of about 57,000 lines.
    pub const LARGE_MODULE: Workload =
        Workload { modules: 1, functions: 1000, ..Workload::STANDARD };

    /// Three modules that lavapipe compiles quickly.
    pub fn small(seed: u64) -> Workload {
        Workload { seed, modules: 3, functions: 6, lines: 16, private_variables: 3 }
    }

    pub fn file_name(module: usize) -> String {
        format!("module_{module:03}.mlir")
    }

    pub fn entry_point(module: usize) -> String {
        format!("kernel_{module}")
    }

    pub fn text(&self, module: usize) -> String {
        self.edited_text(module, 0)
    }

    /// The module with one digit of its last helper changed. Edits 0 to 9 all differ in what they
    /// compute, and are of one length.
    pub fn edited_text(&self, module: usize, edit: usize) -> String {
        let mut text = String::new();
        emit!(text, "spirv.module Logical GLSL450 requires #spirv.vce<v1.3, [Shader], []> {{");
        emit!(text, r#"  spirv.GlobalVariable @id built_in("GlobalInvocationId") : {INVOCATION}"#);
        emit!(text, "  spirv.GlobalVariable @input bind(0, 0) : {BUFFER}");
        emit!(text, "  spirv.GlobalVariable @output bind(0, 1) : {BUFFER}");
        for state in 0..self.private_variables {
            emit!(text, "  spirv.GlobalVariable @state{state} : !spirv.ptr<f32, Private>");
        }
        let fifth = self.functions / 5;
        let mut names: Vec<String> = Vec::new();
        for index in 0..self.functions - 1 {
            let is_shared = index < fifth;
            let name = match index {
                _ if is_shared => format!("shared{index}"),
                _ if index < 2 * fifth => format!("helper{index}"),
                _ => format!("m{module}_f{index}"),
            };
            let surroundings = Surroundings {
                callees: &names,
                // Each module has state of its own, so a function that used it would not be shared.
                private_variables: if is_shared { 0 } else { self.private_variables },
                digit: if index + 2 == self.functions { edit % 10 } else { 0 },
            };
            let random = self.random(if is_shared { None } else { Some(module) }, index);
            text += &Function::generate(&name, self.lines, surroundings, random);
            names.push(name);
        }
        self.emit_kernel(&mut text, &Workload::entry_point(module), &names);
        text + "}\n"
    }

    /// What the kernel of `module`, within `binary`, writes to its output on lavapipe.
    #[track_caller]
    pub fn compute(binary: &[u8], module: usize) -> Vec<f32> {
        let input: Vec<u32> =
            (0..WORKGROUP_SIZE).map(|i| (i as f32 / 4.0 - 0.9).to_bits()).collect();
        let output = vec![f32::NAN.to_bits(); input.len()];
        let buffers = Dispatch::new(binary, &Workload::entry_point(module)).run(&[input, output]);
        buffers[1].iter().map(|&bits| f32::from_bits(bits)).collect()
    }

    fn random(&self, module: Option<usize>, function: usize) -> Rng {
        let hash = blake3::hash(format!("{} {module:?} {function}", self.seed).as_bytes());
        Rng::with_seed(u64::from_le_bytes(*hash.as_bytes().first_chunk().expect("it has 32 bytes")))
    }

    /// The entry point sets the state, passes its element through every helper and adds the state.
    fn emit_kernel(&self, text: &mut String, name: &str, helpers: &[String]) {
        emit!(text, r#"  spirv.func @{name}() "None" {{"#);
        emit!(text, "    %zero = spirv.Constant 0 : i32");
        emit!(text, "    %id = spirv.mlir.addressof @id : {INVOCATION}");
        emit!(text, r#"    %xyz = spirv.Load "Input" %id : vector<3xi32>"#);
        emit!(text, "    %x = spirv.CompositeExtract %xyz[0 : i32] : vector<3xi32>");
        for buffer in ["input", "output"] {
            let types = format!("{BUFFER}, i32, i32 -> !spirv.ptr<f32, StorageBuffer>");
            emit!(text, "    %{buffer} = spirv.mlir.addressof @{buffer} : {BUFFER}");
            emit!(text, "    %{buffer}_x = spirv.AccessChain %{buffer}[%zero, %x] : {types}");
        }
        emit!(text, r#"    %v0 = spirv.Load "StorageBuffer" %input_x : f32"#);
        for state in 0..self.private_variables {
            let pointer = "!spirv.ptr<f32, Private>";
            emit!(text, "    %state{state} = spirv.mlir.addressof @state{state} : {pointer}");
            emit!(text, "    %first{state} = spirv.Constant {state}.25 : f32");
            emit!(text, r#"    spirv.Store "Private" %state{state}, %first{state} : f32"#);
        }
        for (last, helper) in helpers.iter().enumerate() {
            let call = format!("@{helper}(%v{last}, %v0) : (f32, f32) -> f32");
            emit!(text, "    %v{} = spirv.FunctionCall {call}", last + 1);
        }
        for (state, last) in (0..self.private_variables).zip(helpers.len()..) {
            emit!(text, r#"    %last{state} = spirv.Load "Private" %state{state} : f32"#);
            emit!(text, "    %v{} = spirv.FAdd %v{last}, %last{state} : f32", last + 1);
        }
        let last = helpers.len() + self.private_variables;
        emit!(text, r#"    spirv.Store "StorageBuffer" %output_x, %v{last} : f32"#);
        emit!(text, "    spirv.Return\n  }}");
        emit!(text, r#"  spirv.EntryPoint "GLCompute" @{name}, @id"#);
        emit!(text, r#"  spirv.ExecutionMode @{name} "LocalSize", {WORKGROUP_SIZE}, 1, 1"#);
    }
}
