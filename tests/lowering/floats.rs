//! Float arithmetic is done as it is written, and rounded as it asks.

use test_support::Kernel;

use super::{TO_BINARY, file, opt, spvweld};

const SINGLES: &str = "(%in: memref<3xf32>, %out: memref<2xf32>)";

/// Stores `(x + y) - x`, and `z` rounded by way of a large number.
fn cancelling(flags: &str) -> (&'static str, String) {
    let body = format!(
        "%c1 = arith.constant 1 : index\n%c2 = arith.constant 2 : index
        %x = memref.load %in[%id] : memref<3xf32>\n%y = memref.load %in[%c1] : memref<3xf32>
        %z = memref.load %in[%c2] : memref<3xf32>\n%large = arith.constant 12582912.0 : f32
        %sum = arith.addf %x, %y {flags} : f32\n%rest = arith.subf %sum, %x {flags} : f32
        %up = arith.addf %z, %large {flags} : f32\n%whole = arith.subf %up, %large {flags} : f32
        memref.store %rest, %out[%id] : memref<2xf32>\nmemref.store %whole, %out[%c1] : memref<2xf32>"
    );
    (SINGLES, body)
}

#[test]
#[ignore = "needs mlir-opt, spirv-val and lavapipe"]
fn terms_do_not_cancel_without_leave_to_reassociate() {
    for flags in ["", "fastmath<contract>", "fastmath<nnan,ninf,nsz,arcp,contract,afn>"] {
        let (signature, body) = cancelling(flags);
        let inputs = vec![[1e8, 1.0, 2.7].map(f32::to_bits).to_vec(), vec![7; 2]];
        let text = file(Kernel::ONLY_SHADER, signature, 1, &body);
        let results = Kernel { text, workgroups: [1, 1, 1], inputs }.run_lowered(spvweld());
        assert_eq!(results.unwrap()[1], [0.0, 3.0].map(f32::to_bits), "for `{flags}`");
    }
}

#[test]
fn only_both_freedoms_lift_no_contraction_also_from_an_expansion() {
    let is_arithmetic = |line: &&str| {
        ["FAdd", "FSub", "FMul", "FDiv", "FRem", "FNegate", "Fma"]
            .iter()
            .any(|op| line.contains(op))
    };
    let ops = "arith.addf%x,%x arith.subf%x,%x arith.mulf%x,%x arith.divf%x,%x arith.remf%x,%x \
        arith.negf%x math.fma%x,%x,%x math.erf%x math.expm1%x math.log1p%x math.log10%x \
        math.round%x math.powf%x,%x math.atan2%x,%x";
    let cases = [
        ("none", true),
        ("reassoc", true),
        ("contract", true),
        ("reassoc,contract", false),
        ("fast", false),
    ];
    for (flags, is_strict) in cases {
        let body: Vec<_> =
            ops.split_whitespace().map(|op| format!("{op} fastmath<{flags}> : f32")).collect();
        let text = file(Kernel::ONLY_SHADER, "(%x: f32)", 1, &body.join("\n"));
        for passes in ["--convert-gpu-to-spirv", "--convert-arith-to-spirv --convert-math-to-spirv"]
        {
            let lowered = opt(passes, &text).success().text();
            let lines: Vec<_> = lowered.lines().filter(is_arithmetic).collect();
            assert!(lines.len() > body.len());
            assert!(lines.iter().all(|it| it.contains("no_contraction") == is_strict), "{lowered}");
        }
    }
}

#[test]
fn an_opencl_kernel_that_reaches_strict_arithmetic_does_not_contract() {
    let square = "func.func private @square(%x: f32) -> f32 {
        %y = arith.mulf %x, %x : f32\nreturn %y : f32 }\n";
    let functions = [
        square.to_owned(),
        Kernel::function("strict", "(%x: f32)", 1, "%y = func.call @square(%x) : (f32) -> f32"),
        Kernel::function(
            "fused",
            "(%x: f32)",
            1,
            "%y = arith.mulf %x, %x fastmath<contract> : f32",
        ),
    ];
    let text = Kernel::file("v1.0, [Kernel, Addresses], []", &functions.concat());
    for between in ["", "--inline"] {
        let passes = format!("--convert-gpu-to-spirv {between} --spirv-lower-abi-attrs");
        let lowered = opt(&passes, &text).success().text();
        let modes: Vec<_> = lowered.lines().filter(|it| it.contains("ontraction")).collect();
        assert_eq!(modes.concat().trim(), "spirv.ExecutionMode @strict \"ContractionOff\"");
    }
    opt(TO_BINARY, &text).success();
}

#[test]
fn an_opencl_kernel_that_calls_an_import_does_not_contract() {
    let import = "func.func private @f(f32) -> f32 attributes {linkage_attributes =
        #spirv.linkage_attributes<linkage_name=\"f\", linkage_type=<Import>>}\n";
    let kernel = Kernel::function("k", "(%x: f32)", 1, "%y = func.call @f(%x) : (f32) -> f32");
    let text = Kernel::file("v1.0, [Kernel, Addresses, Linkage], []", &format!("{import}{kernel}"));
    let lowered = opt("--convert-gpu-to-spirv --spirv-lower-abi-attrs", &text).success().text();
    assert!(lowered.contains("spirv.ExecutionMode @k \"ContractionOff\""), "{lowered}");
}

const MODES: [&str; 5] =
    ["to_nearest_even", "to_nearest_away", "toward_zero", "upward", "downward"];

/// A float format, by the value of the bits of each of its positive numbers.
pub(super) struct Format {
    pub(super) name: &'static str,
    value: fn(u32) -> f64,
    sign: u32,
    one: u32,
    greatest: u32,
}

pub(super) const FORMATS: [Format; 3] = [
    Format {
        name: "f32",
        value: |it| f32::from_bits(it).into(),
        sign: 1 << 31,
        one: 0x3f80_0000,
        greatest: 0x7f7f_ffff,
    },
    Format {
        name: "bf16",
        value: |it| f32::from_bits(it << 16).into(),
        sign: 1 << 15,
        one: 0x3f80,
        greatest: 0x7f7f,
    },
    Format {
        name: "f16",
        value: |it| f64::from(1024 + it % 1024) * 2f64.powi((it >> 10) as i32 - 25),
        sign: 1 << 15,
        one: 0x3c00,
        greatest: 0x7bff,
    },
];

impl Format {
    /// Numbers on and between neighbours, each with its bits under each of the [`MODES`].
    pub(super) fn cases(&self) -> Vec<(f64, [u32; 5])> {
        let mut cases = vec![(0.0, [0; 5]), (f64::INFINITY, [self.greatest + 1; 5])];
        for inner in [self.one - 1, self.one, self.one + 1, self.greatest] {
            let step = (self.value)(inner | 1) - (self.value)(inner & !1);
            for part in [0.0, 0.25, 0.5, 0.75] {
                let is_even_outside = part > 0.5 || part == 0.5 && inner % 2 == 1;
                let goes_out = [is_even_outside, part >= 0.5, false, part > 0.0, false];
                cases.push((
                    (self.value)(inner) + part * step,
                    goes_out.map(|it| inner + u32::from(it)),
                ));
            }
        }
        let mirror = |&(value, [even, away, zero, up, down]): &(f64, [u32; 5])| {
            (-value, [even, away, zero, down, up].map(|bits| bits | self.sign))
        };
        cases.iter().map(mirror).chain(cases.iter().copied()).collect()
    }

    /// A signature and a body that store, as words, what each mode makes of a double.
    pub(super) fn kernel(&self, from: &str) -> (String, String) {
        let (to, count) = (self.name, self.cases().len());
        let (input, output) = (format!("memref<{count}xf64>"), format!("memref<{count}x5xi32>"));
        let mut body = match from {
            "f64" => format!("%x = memref.load %in[%id] : {input}\n"),
            _ => {
                format!("%d = memref.load %in[%id] : {input}\n%x = arith.truncf %d : f64 to f32\n")
            }
        };
        for (index, mode) in MODES.iter().enumerate() {
            let to_word = match to {
                "f32" => "%w# = arith.bitcast %y# : f32 to i32".to_owned(),
                _ => format!(
                    "%h# = arith.bitcast %y# : {to} to i16\n%w# = arith.extui %h# : i16 to i32"
                ),
            };
            let lines = format!(
                "%y# = arith.truncf %x {mode} : {from} to {to}\n{to_word}
                %k# = arith.constant # : index\nmemref.store %w#, %out[%id, %k#] : {output}\n"
            );
            body += &lines.replace('#', &index.to_string());
        }
        (format!("(%in: {input}, %out: {output})"), body)
    }

    /// The words of the kernel's input, and those that it should leave in its output.
    pub(super) fn buffers(&self) -> [Vec<u32>; 2] {
        let doubles = self.cases().into_iter().map(|(value, _)| value.to_bits());
        let words = doubles.flat_map(|bits| [bits as u32, (bits >> 32) as u32]);
        [words.collect(), self.cases().into_iter().flat_map(|(_, bits)| bits).collect()]
    }
}

#[test]
#[ignore = "needs mlir-opt, spirv-val and lavapipe"]
fn a_shader_rounds_in_each_mode() {
    let [single, brain, half] = &FORMATS;
    let pairs = [("f64", single), ("f64", brain), ("f32", brain), ("f64", half), ("f32", half)];
    for triple in ["v1.3, [Shader, Float64], []", "v1.3, [Shader, Float64, Float16, Int16], []"] {
        for (from, format) in pairs {
            let ((signature, body), [input, expected]) = (format.kernel(from), format.buffers());
            let text = file(triple, &signature, format.cases().len() as u32, &body);
            let kernel = Kernel {
                text,
                workgroups: [1, 1, 1],
                inputs: vec![input, vec![0; expected.len()]],
            };
            let results = kernel.run_lowered(spvweld()).unwrap();
            assert_eq!(results[1], expected, "{from} to {} for {triple}", format.name);
        }
    }
}
