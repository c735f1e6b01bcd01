//! Seeded functions that run both on lavapipe and, once lowered to LLVM, under mlir-runner. They
//! have no undefined behaviour, so a pass that changes what they return is wrong.

mod function;
#[rustfmt::skip]
mod steps;

use fastrand::Rng;

use self::function::Function;
use crate::{Dispatch, Peer};

/// Each function is called with each of these and the next.
const INPUTS: [u32; 17] = [
    0,
    0,
    1,
    u32::MAX,
    0x8000_0000,
    0x7fff_ffff,
    2,
    48,
    0xdead_beef,
    16,
    0x1234_5677,
    0xffff_ffe3,
    0x0badf00d,
    0x8765_4322,
    999_999_999,
    0xc0ff_ee33,
    0x3141_5926,
];
const CALLS: usize = INPUTS.len() - 1;

const BUFFER: &str =
    "!spirv.ptr<!spirv.struct<(!spirv.rtarray<i32, stride=4> [0]), Block>, StorageBuffer>";

/// Functions `@f0` and on, from two `i32` to one.
pub struct Program {
    functions: Vec<String>,
}

impl Program {
    /// Functions with loops, selections, switches, early returns and calls of each other.
    pub fn generate(seed: u64) -> Program {
        let mut random = Rng::with_seed(seed);
        let generate = |number| {
            let mut function = Function::new(number, random.fork());
            function.statements(5, 2);
            function.finish()
        };
        Program { functions: (0..6).map(generate).collect() }
    }

    /// One function for each step that [`Program::generate`] chooses from.
    pub fn of_each_step() -> Program {
        Program::of_steps(steps::EXACT.iter().map(|&step| step.to_owned()))
    }

    /// One function for each op whose result, the bits of an `f32`, is only nearly defined.
    pub fn of_rounded_math() -> Program {
        let [before, after] = steps::AROUND_ROUNDED;
        Program::of_steps(steps::ROUNDED.iter().map(|step| format!("{before}; {step}; {after}")))
    }

    fn of_steps(steps: impl Iterator<Item = String>) -> Program {
        let functions = steps.enumerate().map(|(number, step)| {
            let mut function = Function::new(number, Rng::with_seed(number as u64));
            function.step("%r = IAdd %a, %b : i32");
            function.step(&step);
            function.finish()
        });
        Program { functions: functions.collect() }
    }

    /// A module of the functions alone.
    pub fn library(&self) -> String {
        format!("spirv.module Logical GLSL450 {{\n{}}}\n", self.functions.concat())
    }

    /// A module with a kernel that calls them all.
    pub fn kernel(&self) -> String {
        let chain = format!("{BUFFER}, i32, i32 -> !spirv.ptr<i32, StorageBuffer>");
        let call = |number| {
            format!(
                "%r{number} = spirv.FunctionCall @f{number}(%a, %b) : (i32, i32) -> i32
                 %row{number} = spirv.Constant {} : i32
                 %at{number} = spirv.IAdd %row{number}, %x : i32
                 %p{number} = spirv.AccessChain %out[%zero, %at{number}] : {chain}
                 spirv.Store \"StorageBuffer\" %p{number}, %r{number} : i32\n",
                number * CALLS
            )
        };
        format!(
            "spirv.module Logical GLSL450 requires #spirv.vce<v1.3,
                 [Shader, Int8, Int16, Int64, Float64, DotProduct, DotProductInput4x8BitPacked],
                 [SPV_KHR_integer_dot_product]> {{
             spirv.GlobalVariable @id built_in(\"LocalInvocationIndex\") : !spirv.ptr<i32, Input>
             spirv.GlobalVariable @in bind(0, 0) : {BUFFER}
             spirv.GlobalVariable @out bind(0, 1) : {BUFFER}
             {}
             spirv.func @main() \"None\" {{
             %zero = spirv.Constant 0 : i32
             %one = spirv.Constant 1 : i32
             %id = spirv.mlir.addressof @id : !spirv.ptr<i32, Input>
             %in = spirv.mlir.addressof @in : {BUFFER}
             %out = spirv.mlir.addressof @out : {BUFFER}
             %x = spirv.Load \"Input\" %id : i32
             %y = spirv.IAdd %x, %one : i32
             %pa = spirv.AccessChain %in[%zero, %x] : {chain}
             %pb = spirv.AccessChain %in[%zero, %y] : {chain}
             %a = spirv.Load \"StorageBuffer\" %pa : i32
             %b = spirv.Load \"StorageBuffer\" %pb : i32
             {}
             spirv.Return
             }}
             spirv.EntryPoint \"GLCompute\" @main, @id
             spirv.ExecutionMode @main \"LocalSize\", {CALLS}, 1, 1
             }}\n",
            self.functions.concat(),
            (0..self.functions.len()).map(call).collect::<String>(),
        )
    }

    /// What each function returns for each input, given a binary of [`Program::kernel`].
    pub fn run_on_lavapipe(&self, binary: &[u8]) -> Vec<Vec<u32>> {
        let buffers = [INPUTS.to_vec(), vec![0; self.functions.len() * CALLS]];
        let results = &Dispatch::new(binary, "main").run(&buffers)[1];
        results.chunks(CALLS).map(<[u32]>::to_vec).collect()
    }

    /// A lowered module without the two `module`s around it, since mlir-runner takes no nested one.
    pub fn unwrapped(lowered: &str) -> String {
        let lines: Vec<_> = lowered.lines().collect();
        lines[2..lines.len() - 2].join("\n")
    }

    /// What each function returns, given [`Program::library`] in the LLVM dialect. An `Err` is the
    /// runner's complaint.
    pub fn run_on_cpu(&self, lowered: &str) -> Result<Vec<Vec<u32>>, String> {
        let mut text = Program::unwrapped(lowered);
        text += "
            llvm.mlir.global private constant @format(\"%u\\0A\\00\")
            llvm.func @printf(!llvm.ptr, ...) -> i32
            llvm.func @main() {
            %format = llvm.mlir.addressof @format : !llvm.ptr\n";
        for (index, input) in INPUTS.iter().enumerate() {
            text += &format!("%in{index} = llvm.mlir.constant({input} : i32) : i32\n");
        }
        for call in 0..self.functions.len() * CALLS {
            let (number, first, second) = (call / CALLS, call % CALLS, call % CALLS + 1);
            text += &format!(
                "%r{call} = llvm.call @f{number}(%in{first}, %in{second}) : (i32, i32) -> i32
                 llvm.call @printf(%format, %r{call}) vararg(!llvm.func<i32 (ptr, ...)>) : (!llvm.ptr, i32) -> i32\n"
            );
        }
        let outcome =
            Peer::MLIR_RUNNER.pipe("-e main --entry-point-result=void", text + "llvm.return }");
        let results: Vec<u32> = outcome.text().lines().flat_map(str::parse).collect();
        match outcome.succeeded() && results.len() == self.functions.len() * CALLS {
            true => Ok(results.chunks(CALLS).map(<[u32]>::to_vec).collect()),
            false => Err(outcome.stderr),
        }
    }
}
