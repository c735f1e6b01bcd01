//! Seeded compute shaders in GLSL that are all control flow: loops, selections and switches within
//! each other, left by every kind of exit. Each invocation writes a hash of the path that it took.

use std::fmt::Write;

use fastrand::Rng;

use crate::{Dispatch, Peer};

const INVOCATIONS: u32 = 64;
const FUNCTIONS: usize = 3;

pub struct BranchingShader {
    pub source: String,
}

impl BranchingShader {
    pub fn new(seed: u64) -> BranchingShader {
        let mut writer =
            Writer { random: Rng::with_seed(seed), out: String::new(), function: 0, loops: 0 };
        writer.line(format_args!("#version 450\nlayout(local_size_x = {INVOCATIONS}) in;"));
        writer.line(format_args!("layout(binding = 0) buffer Data {{ uint v[]; }};"));
        for function in 0..FUNCTIONS {
            writer.function = function;
            writer.line(format_args!("uint f{function}(uint h) {{\nuint a = h >> 3; int b = 1; uint t[4] = uint[](1, 2, 3, 4);"));
            writer.statements(Place { depth: 0, in_loop: false, can_break: false });
            writer.line(format_args!("return h + a + b + t[h & 3];\n}}"));
        }
        let last = FUNCTIONS - 1;
        writer.line(format_args!(
            "void main() {{ uint i = gl_LocalInvocationIndex; v[i] = f{last}(v[i]) ^ f0(i); }}"
        ));
        BranchingShader { source: writer.out }
    }

    /// What a compute shader whose buffers are words makes of fixed inputs.
    pub fn run(binary: &[u8]) -> Vec<Vec<u32>> {
        let input = (0..INVOCATIONS * 4).map(|index| index.wrapping_mul(0x9e37_79b9) >> 7);
        Dispatch::new(binary, "main").run(&[input.collect()])
    }
}

impl Peer {
    /// The binary that glslang makes of `source`, given options such as `-S comp -g`.
    #[track_caller]
    pub fn compile_glsl(options: &str, source: &str) -> Vec<u8> {
        let output = tempfile::NamedTempFile::new().expect("a temporary file");
        Peer::GLSLANG
            .with(&format!("-V --stdin {options} -o"))
            .arg(output.path())
            .stdin(source)
            .run()
            .success();
        std::fs::read(output.path()).expect("glslang has written its output")
    }
}

struct Writer {
    random: Rng,
    out: String,
    function: usize,
    loops: usize,
}

#[derive(Clone, Copy)]
struct Place {
    depth: u32,
    in_loop: bool,
    can_break: bool,
}

impl Writer {
    fn line(&mut self, text: std::fmt::Arguments<'_>) {
        writeln!(self.out, "{text}").expect("a string takes any text");
    }

    fn condition(&mut self) -> String {
        let (shift, mask) = (self.random.u32(..12), self.random.u32(1..4));
        match self.random.u32(..6) {
            0 => format!("(h >> {shift} & 1) == 0 && (a += 3) % 3 == 0"),
            1 => format!("(h >> {shift} & {mask}) == 0 || b++ > 4"),
            _ => format!("(h >> {shift} & {mask}) == 0"),
        }
    }

    fn statements(&mut self, place: Place) {
        for _ in 0..self.random.u32(1..if place.depth == 0 { 6 } else { 4 }) {
            self.statement(place);
        }
    }

    fn block(&mut self, head: std::fmt::Arguments<'_>, place: Place) {
        self.line(format_args!("{head} {{"));
        self.statements(place);
        match self.random.u32(..9) {
            0 | 1 if place.can_break => self.line(format_args!("break;")),
            2 | 3 if place.in_loop => self.line(format_args!("continue;")),
            4 => self.line(format_args!("return h ^ a;")),
            _ => {}
        }
        self.line(format_args!("}}"));
    }

    fn statement(&mut self, outer: Place) {
        let place = Place { depth: outer.depth + 1, ..outer };
        let (number, condition) = (self.random.u32(1..1000), self.condition());
        match self.random.u32(..if outer.depth < 4 { 11 } else { 5 }) {
            0 | 1 => self.line(format_args!("h = h * 31 + {number} + (h >> 9);")),
            2 => self.line(format_args!("a = h + b; h ^= a * {number};")),
            3 => self.line(format_args!("t[a & 3] += h; b += {number}; h += t[a & 3];")),
            4 if self.function > 0 && outer.depth < 3 => {
                let callee = self.random.usize(..self.function);
                self.line(format_args!("h += f{callee}(a);"))
            }
            4 => self.line(format_args!("h = {condition} ? h + a : h * 7;")),
            5 | 6 => self.block(format_args!("if ({condition})"), place),
            7 => {
                self.block(format_args!("if ({condition})"), place);
                self.block(format_args!("else"), place);
            }
            8 => self.switch(place),
            _ => self.repeat(&condition, Place { in_loop: true, can_break: true, ..place }),
        }
    }

    fn switch(&mut self, place: Place) {
        self.line(format_args!("switch (h % 5) {{"));
        let mut labels = ["case 0:", "case 1: case 4:", "case 2:", "default:"];
        self.random.shuffle(&mut labels);
        for label in &labels[..self.random.usize(1..=labels.len())] {
            self.block(format_args!("{label}"), Place { can_break: true, ..place });
        }
        self.line(format_args!("}}"));
    }

    /// No loop runs more than three times.
    fn repeat(&mut self, condition: &str, place: Place) {
        self.loops += 1;
        let i = format!("i{}", self.loops);
        self.line(format_args!("int {i} = 0;"));
        match self.random.u32(..4) {
            0 => self.block(format_args!("for (; {i} < 3; {i}++)"), place),
            1 => self.block(
                format_args!("for (; {i} < 3; {i} += ({condition}) ? (a++ > 0 ? 2 : 1) : 1)"),
                place,
            ),
            2 => {
                self.block(format_args!("do"), place);
                self.line(format_args!("while (++{i} < 3 && ({condition}));"));
            }
            _ => {
                self.line(format_args!("while (true) {{ if (++{i} > 3) break; else a = h * 5;"));
                self.block(format_args!(""), place);
                self.line(format_args!("}}"));
            }
        }
    }
}
