//! GPU kernels in MLIR's `gpu` dialect, and what they compute when MLIR runs them on the CPU.

mod generate;
mod vectors;

use regex_lite::Regex;

use crate::pocl::Launch;
use crate::{Dispatch, Invocation, Launches, Peer, Scalar};
pub use generate::Repertoire;

/// From a kernel to a binary.
const PIPELINE: &str = "--convert-gpu-to-spirv --spirv-lower-abi-attrs --spirv-update-vce";
const TO_LLVM: &str = "--convert-linalg-to-loops \
    --arith-emulate-unsupported-floats=source-types=bf16 --memref-expand \
    --lower-vector-mask --lower-vector-multi-reduction --convert-vector-to-scf=full-unroll \
    --expand-strided-metadata --affine-expand-index-ops --lower-affine --convert-math-to-funcs \
    --convert-scf-to-cf --convert-cf-to-llvm --arith-expand=include-bf16 \
    --convert-math-to-llvm --convert-math-to-libm --convert-vector-to-llvm --convert-index-to-llvm \
    --convert-ub-to-llvm --convert-arith-to-llvm --finalize-memref-to-llvm --convert-func-to-llvm \
    --reconcile-unrealized-casts";

/// What a buffer holds after a run, for each argument, or why there was no run.
pub type Buffers = Result<Vec<Vec<u32>>, String>;

/// The one `gpu.func` of a file. Its arguments are memrefs of fixed sizes.
#[derive(Clone)]
pub struct Kernel {
    pub text: String,
    pub workgroups: [u32; 3],
    /// What each buffer holds at first.
    pub inputs: Vec<Vec<u32>>,
}

/// The parts of a kernel's text.
struct Parts<'a> {
    name: &'a str,
    /// The name and the type of each.
    arguments: Vec<(&'a str, &'a str)>,
    workgroup_size: Vec<&'a str>,
    body: &'a str,
}

fn pattern(pattern: &str) -> Regex {
    Regex::new(pattern).expect("a valid pattern")
}

impl<'a> Parts<'a> {
    fn of(text: &'a str) -> Parts<'a> {
        let function = pattern(
            r"(?s)gpu\.func @(\w+)\((.*?)\).*?workgroup_size = \[(.*?)\]>\s*\} \{(.*?)gpu\.return",
        );
        let [name, arguments, size, body] = function.captures(text).expect("a kernel").extract().1;
        let arguments = arguments.split('%').filter_map(|it| it.split_once(':'));
        let arguments = arguments.map(|(name, ty)| (name.trim(), ty.trim().trim_end_matches(',')));
        Parts {
            name,
            arguments: arguments.collect(),
            workgroup_size: size.split(',').collect(),
            body,
        }
    }
}

/// The words that a memref takes, and whether it holds `f32`s.
fn words_of(memref: &str) -> (usize, bool) {
    let sizes = pattern(r"(\d+)x");
    let sizes = sizes.captures_iter(memref).map(|it| it[1].parse::<usize>().expect("a size"));
    let element = pattern(r"x(i|b?f)(\d+)").captures(memref).expect("an element type");
    let bytes = element[2].parse::<usize>().expect("a width").div_ceil(8);
    ((sizes.product::<usize>() * bytes).div_ceil(4), element[0].ends_with("f32"))
}

impl Kernel {
    /// The capabilities and extensions of the least target.
    pub const ONLY_SHADER: &str = "v1.0, [Shader], [SPV_KHR_storage_buffer_storage_class]";
    /// Targets that differ in whether they compute on narrow types, and whether they store them.
    pub const TARGETS: [(&str, &str); 4] = [
        ("only Shader", Kernel::ONLY_SHADER),
        ("narrow arithmetic", "v1.3, [Shader, Int8, Int16, Float16], []"),
        ("narrow storage", "v1.5, [Shader, StorageBuffer8BitAccess, StorageBuffer16BitAccess], []"),
        (
            "both",
            "v1.5, [Shader, Int8, Int16, Float16, StorageBuffer8BitAccess, StorageBuffer16BitAccess], []",
        ),
    ];

    /// The kernel in `text`, with seeded inputs in which extreme bytes are common.
    pub fn new(text: String, workgroups: [u32; 3], seed: u64) -> Kernel {
        let mut random = fastrand::Rng::with_seed(seed);
        let mut word = |is_float| {
            let byte = |_| {
                [0, 0, 0x7f, 0x80, 0xff, 0xff]
                    .get(random.usize(..12))
                    .copied()
                    .unwrap_or(random.u8(..))
            };
            let bytes: [u8; 4] = std::array::from_fn(byte);
            if is_float {
                (random.i32(-4000..4000) as f32 / 8.0).to_bits()
            } else {
                u32::from_le_bytes(bytes)
            }
        };
        let sizes = Parts::of(&text).arguments.into_iter().map(|(_, ty)| words_of(ty));
        let inputs =
            sizes.map(|(count, is_float)| (0..count).map(|_| word(is_float)).collect()).collect();
        Kernel { text, workgroups, inputs }
    }

    /// A `gpu.func` with a workgroup of `size` invocations, where `%id` is the global id.
    pub fn function(name: &str, signature: &str, size: u32, body: &str) -> String {
        format!(
            "gpu.func @{name}{signature} kernel attributes {{spirv.entry_point_abi = \
             #spirv.entry_point_abi<workgroup_size = [{size}, 1, 1]>}} {{\n\
             %id = gpu.global_id x\n{body}\ngpu.return\n}}\n"
        )
    }

    /// A file with these `functions`, for a target with the `triple` and lavapipe's subgroups.
    pub fn file(triple: &str, functions: &str) -> String {
        format!(
            "module attributes {{gpu.container_module, spirv.target_env = #spirv.target_env<\
             #spirv.vce<{triple}>, #spirv.resource_limits<subgroup_size = 8>>}} {{\n\
             gpu.module @kernels {{\n{functions}}}\n}}\n"
        )
    }

    /// Has `spvweld` lower it, and the peers accept the text and the binary, then runs that.
    pub fn run_lowered(&self, spvweld: Invocation) -> Buffers {
        let opt = spvweld.words("opt -").words(PIPELINE).stdin(&self.text);
        Peer::MLIR_OPT.pipe("-o /dev/null", opt.run().into_result()?.stdout).into_result()?;
        let binary = opt.words("--emit spv").run().into_result()?.stdout;
        Peer::validate("--target-env vulkan1.2", &binary).into_result()?;
        let dispatch = Dispatch::new(&binary, Parts::of(&self.text).name);
        Ok(Dispatch { workgroups: self.workgroups, ..dispatch }.run(&self.inputs))
    }

    /// The same on PoCL, for a kernel of one dimension whose target has `Kernel`. Its `scalars`
    /// come before its buffers.
    pub fn run_on_pocl(&self, spvweld: Invocation, scalars: &[Scalar]) -> Buffers {
        let pipeline = PIPELINE.replacen(' ', "=use-64bit-index ", 1);
        let opt = spvweld.words("opt - --emit spv").words(&pipeline).stdin(&self.text);
        let binary = opt.run().into_result()?.stdout;
        Peer::validate("--target-env opencl2.0", &binary).into_result()?;
        let Parts { name, workgroup_size, .. } = Parts::of(&self.text);
        let launch = Launch {
            binary: &binary,
            entry_point: name,
            workgroups: self.workgroups[0] as usize,
            workgroup_size: workgroup_size[0].parse().expect("a size"),
        };
        Ok(launch.run(scalars, &self.inputs))
    }

    /// The reference: MLIR runs the invocations one after another, so they must not cooperate.
    pub fn run_on_cpu(&self) -> Buffers {
        let lowered = Peer::MLIR_OPT.pipe(TO_LLVM, self.as_loops()).into_result()?.stdout;
        let outcome =
            Peer::MLIR_RUNNER.pipe("-e main --entry-point-result=void", lowered).into_result()?;
        Ok(self.buffers_in(&outcome.stdout))
    }

    /// Has `spvweld` lower a host program that launches the kernel, and runs that.
    pub fn run_launched(&self, launches: Launches, spvweld: Invocation) -> Buffers {
        let Parts { name, arguments, workgroup_size, .. } = Parts::of(&self.text);
        let [globals, mut main, dump] = self.buffer_code();
        let workgroups = self.workgroups.map(|count| count.to_string());
        for (index, size) in workgroups.iter().map(String::as_str).chain(workgroup_size).enumerate()
        {
            main += &format!("%_size{index} = arith.constant {size} : index\n");
        }
        let arguments =
            Vec::from_iter(arguments.iter().map(|(name, ty)| format!("%{name} : {ty}")));
        let program = format!(
            "{}{globals}func.func @main() {{\n{main}gpu.launch_func @kernels::@{name} \
             blocks in (%_size0, %_size1, %_size2) threads in (%_size3, %_size4, %_size5) args({})\n\
             {dump}return\n}}\n}}\n",
            self.text.trim_end().strip_suffix('}').expect("the file is one module"),
            arguments.join(", ")
        );
        let runner = launches.runner(spvweld.words("opt --convert-gpu-to-spirv").stdin(program))?;
        Ok(self.buffers_in(&runner.arg("--entry-point-result=void").run().into_result()?.stdout))
    }

    fn buffers_in(&self, output: &[u8]) -> Vec<Vec<u32>> {
        let mut words = output.as_chunks().0.iter().map(|&bytes| u32::from_le_bytes(bytes));
        self.inputs.iter().map(|input| words.by_ref().take(input.len()).collect()).collect()
    }

    /// Whether [`Kernel::run_lowered`] gives what [`Kernel::run_on_cpu`] does, word by word.
    pub fn compare(
        &self,
        spvweld: Invocation,
        agree: impl Fn(u32, u32) -> bool,
    ) -> Result<(), String> {
        let (expected, actual) = (self.run_on_cpu()?, self.run_lowered(spvweld)?);
        if expected == self.inputs || expected.concat().len() != actual.concat().len() {
            return Err("the reference wrote nothing, or not all of its buffers".into());
        }
        for (buffer, (expected, actual)) in expected.iter().zip(&actual).enumerate() {
            if let Some(word) = expected.iter().zip(actual).position(|(&a, &b)| !agree(a, b)) {
                let (expected, actual) = (expected[word], actual[word]);
                return Err(format!(
                    "word {word} of buffer {buffer} is {actual:#x}, not {expected:#x}"
                ));
            }
        }
        Ok(())
    }

    /// What a program needs around a run of the kernel: the symbols that hold the buffers, the code
    /// that names each as the kernel does, and the code that writes out their bytes.
    fn buffer_code(&self) -> [String; 3] {
        let arguments = Parts::of(&self.text).arguments;
        let mut globals = "func.func private @write(i32, index, index) -> index\n".to_owned();
        let mut main = "%_0 = arith.constant 0 : index\n%_1 = arith.constant 1 : index\n%_stdout = arith.constant 1 : i32\n".to_owned();
        let mut dump = String::new();
        for ((name, ty), input) in arguments.into_iter().zip(&self.inputs) {
            let (size, digits) =
                (4 * input.len(), input.iter().map(|word| format!("{:08X}", word.swap_bytes())));
            let (bytes, digits) = (format!("memref<{size}xi8>"), digits.collect::<String>());
            globals += &format!(
                "memref.global @_{name} : {bytes} = dense<\"0x{digits}\"> {{alignment = 64}}\n"
            );
            main += &format!(
                "%_{name} = memref.get_global @_{name} : {bytes}\n%{name} = memref.view %_{name}[%_0][] : {bytes} to {ty}\n"
            );
            dump += &format!(
                "%_{name}_at = memref.extract_aligned_pointer_as_index %_{name} : {bytes} -> index
                 %_{name}_size = arith.constant {size} : index
                 func.call @write(%_stdout, %_{name}_at, %_{name}_size) : (i32, index, index) -> index\n"
            );
        }
        [globals, main, dump]
    }

    /// A program that runs the body for each invocation, and writes out the bytes of the buffers.
    fn as_loops(&self) -> String {
        let Parts { workgroup_size, body, .. } = Parts::of(&self.text);
        let [mut globals, mut main, dump] = self.buffer_code();
        for ((axis, count), size) in
            ["x", "y", "z"].into_iter().zip(self.workgroups).zip(workgroup_size)
        {
            main += &format!(
                "%_grid_dim_{axis} = arith.constant {count} : index
                 %_block_dim_{axis} = arith.constant {size} : index
                 scf.for %_block_id_{axis} = %_0 to %_grid_dim_{axis} step %_1 {{
                 scf.for %_thread_id_{axis} = %_0 to %_block_dim_{axis} step %_1 {{
                 %_first_{axis} = arith.muli %_block_id_{axis}, %_block_dim_{axis} : index
                 %_global_id_{axis} = arith.addi %_first_{axis}, %_thread_id_{axis} : index\n"
            );
        }
        let body = pattern(r"gpu\.(\w+) +([xyz])\b")
            .replace_all(body, "arith.addi %_${1}_$2, %_0 : index");
        // MLIR's own expansions of these lose their digits near zero.
        let body = pattern(r"math\.(expm1|log1p) (\S+) : f32")
            .replace_all(&body, "func.call @${1}f($2) : (f32) -> f32");
        globals += "func.func private @expm1f(f32) -> f32\nfunc.func private @log1pf(f32) -> f32\n";
        // A region of its own, so that the body may have blocks.
        let body = format!("scf.execute_region {{\n{body}\nscf.yield\n}}");
        format!("{globals}func.func @main() {{\n{main}{body}\n}}}}}}}}}}}}\n{dump}return\n}}\n")
    }
}
