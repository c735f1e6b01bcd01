//! Tests through the crate's public functions.

mod editing;
mod parts;
mod peers;
mod reading;
mod writing;

use spvweld_binary::HEADER_WORDS;

use crate::assemble;

const SHADER: &str = r#"; Version: 1.3
               OpCapability Shader
       %glsl = OpExtInstImport "GLSL.std.450"
               OpMemoryModel Logical GLSL450
               OpEntryPoint GLCompute %main "main"
               OpExecutionMode %main LocalSize 8 1 1
               OpSourceExtension "two
lines; \"quoted\""
               OpName %main "main"
       %void = OpTypeVoid
  %signature = OpTypeFunction %void
      %float = OpTypeFloat 32
       %long = OpTypeInt 64 1
    %pointer = OpTypePointer Function %float
       %half = OpConstant %float 0.5
       %wide = OpConstant %long -2
       %main = OpFunction %void None %signature
      %entry = OpLabel
   %variable = OpVariable %pointer Function
     %loaded = OpLoad %float %variable Volatile|Aligned 4  ; a comment
       %root = OpExtInst %float %glsl Sqrt %loaded
               OpStore %variable %root
               OpSelectionMerge %merge None
               OpSwitch %wide %merge -5000000000 %merge
      %merge = OpLabel
               OpReturn
               OpFunctionEnd
"#;

/// The module that `text` gives, which must have no mistakes.
#[track_caller]
fn module(text: &str) -> Vec<u32> {
    let assembly = assemble(text, None);
    assert_eq!(assembly.errors, [], "in {text}");
    assembly.words
}

#[track_caller]
fn body(text: &str) -> Vec<u32> {
    module(text).split_off(HEADER_WORDS)
}

/// The operands of `OpTypeFloat` for every format, with its width.
const FLOAT_TYPES: [(&str, u32); 11] = [
    ("16", 16),
    ("32", 32),
    ("64", 64),
    ("16 BFloat16KHR", 16),
    ("8 Float8E4M3EXT", 8),
    ("8 Float8E5M2EXT", 8),
    ("6 Float6E2M3EXT", 6),
    ("6 Float6E3M2EXT", 6),
    ("4 Float4E2M1EXT", 4),
    ("8 Float8UnsignedE8M0EXT", 8),
    ("8 MXInt8EXT", 8),
];

/// Constants of a float type: every value of a narrow one, else the edges and a seeded sample.
fn float_constants(operands: &str, width: u32) -> String {
    let mut random = fastrand::Rng::with_seed(width.into());
    let values: Vec<u64> = match width {
        ..=8 => (0..1 << width).collect(),
        _ => {
            let runs_of_ones = (0..width).flat_map(|shift| {
                [1 << shift, (1 << shift) - 1, (1 << (width - 1)) - (1 << shift)]
            });
            runs_of_ones.chain((0..2000).map(|_| random.u64(..) >> (64 - width))).collect()
        }
    };
    let constants = values.iter().enumerate().map(|(index, bits)| {
        let high = if width == 64 { format!(" !{}", bits >> 32) } else { String::new() };
        format!("%c{index} = OpConstant %type !{}{high}\n", *bits as u32)
    });
    format!("%type = OpTypeFloat {operands}\n") + &constants.collect::<String>()
}

/// `text` with stray syntax in the place of `count` short stretches.
fn damaged(text: &str, count: usize, random: &mut fastrand::Rng) -> String {
    let pieces = [
        "\"",
        "\\",
        "%",
        "=",
        " = ",
        "!",
        "!1 ",
        ";",
        "\n",
        "\r",
        "\r\n",
        " ",
        "é",
        "|",
        "(",
        "Op",
        "OpUnknown",
        "-",
        "0x",
    ];
    let mut text = text.to_owned();
    for _ in 0..count {
        let start = text.floor_char_boundary(random.usize(..text.len()));
        let end = text.floor_char_boundary(start + random.usize(..8));
        text.replace_range(start..end, pieces[random.usize(..pieces.len())]);
    }
    text
}
