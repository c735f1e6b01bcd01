//! One generated function, from two `f32` to one. Each statement takes up the one before it.

use std::fmt;

use fastrand::Rng;

/// A value that may have grown past this goes through a sine.
const LARGEST_MAGNITUDE: f32 = 64.0;

pub(super) struct Surroundings<'a> {
    /// At most one is called, once, which keeps the inlined size of a kernel small.
    pub(super) callees: &'a [String],
    pub(super) private_variables: usize,
    /// Goes into the function's first constant.
    pub(super) digit: usize,
}

#[derive(Clone, Copy)]
struct Value {
    number: usize,
    /// A bound on the absolute value.
    magnitude: f32,
}

impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "%v{}", self.number)
    }
}

pub(super) struct Function<'a> {
    surroundings: Surroundings<'a>,
    random: Rng,
    text: String,
    lines: usize,
    indent: usize,
    next_number: usize,
    /// The `f32` values in scope, the newest last.
    floats: Vec<Value>,
}

impl<'a> Function<'a> {
    pub(super) fn generate(
        name: &str,
        lines: usize,
        surroundings: Surroundings<'a>,
        random: Rng,
    ) -> String {
        let floats = [0, 1].map(|number| Value { number, magnitude: 1.0 }).to_vec();
        let text = String::new();
        let mut this =
            Function { surroundings, random, text, lines: 0, indent: 2, next_number: 2, floats };
        this.open(&format!(r#"spirv.func @{name}(%a: f32, %b: f32) -> f32 "None" {{"#));
        this.line("%t = spirv.Variable : !spirv.ptr<f32, Function>");
        this.line("%v0 = spirv.GL.Cos %b : f32");
        this.line("%v1 = spirv.GL.Sin %a : f32");
        let offset =
            this.define(1.0, &format!("spirv.Constant 0.{}5 : f32", this.surroundings.digit));
        this.binary("FAdd", offset);
        while this.lines < lines {
            this.statement();
        }
        this.sine();
        this.line(&format!("spirv.ReturnValue {} : f32", this.newest()));
        this.close();
        this.text
    }

    fn statement(&mut self) {
        match self.random.u8(0..40) {
            0 => self.counted_loop(),
            1 | 2 => self.selection(),
            3..=5 => self.vectors(),
            6 | 7 => self.integers(),
            8 | 9 => self.call(),
            10..=12 => self.state(),
            _ => self.arithmetic(),
        }
    }

    fn arithmetic(&mut self) {
        let other = match self.random.u8(0..5) {
            0..3 => {
                let number = f32::from(self.random.u8(1..=16)) / 8.0;
                self.define(number, &format!("spirv.Constant {number:?} : f32"))
            }
            _ => self.earlier(),
        };
        let op = self.pick(&["FAdd", "FAdd", "FSub", "FMul"]);
        self.binary(op, other);
    }

    fn binary(&mut self, op: &str, right: Value) {
        let left = self.newest();
        let magnitude = match op {
            "FMul" => left.magnitude * right.magnitude,
            _ => left.magnitude + right.magnitude,
        };
        self.compute(magnitude, &format!("spirv.{op} {left}, {right} : f32"));
    }

    fn vectors(&mut self) {
        let (x, y) = (self.newest(), self.earlier());
        let types = "(f32, f32) -> vector<2xf32>";
        let pair = self.define(0.0, &format!("spirv.CompositeConstruct {x}, {y} : {types}"));
        let square = self.define(0.0, &format!("spirv.FMul {pair}, {pair} : vector<2xf32>"));
        let sum = self.define(0.0, &format!("spirv.FAdd {square}, {pair} : vector<2xf32>"));
        let magnitude = x.magnitude * (x.magnitude + 1.0);
        self.compute(magnitude, &format!("spirv.CompositeExtract {sum}[0 : i32] : vector<2xf32>"));
    }

    fn integers(&mut self) {
        let source = self.earlier();
        let whole = self.define(0.0, &format!("spirv.ConvertFToS {source} : f32 to i32"));
        let mask = self.integer(1..=15);
        let op = self.pick(&["IAdd", "IMul", "ISub", "BitwiseXor"]);
        let mixed = self.define(0.0, &format!("spirv.{op} {whole}, {mask} : i32"));
        let low = self.define(0.0, &format!("spirv.BitwiseAnd {mixed}, {mask} : i32"));
        let float = self.define(15.0, &format!("spirv.ConvertSToF {low} : i32 to f32"));
        self.binary("FAdd", float);
    }

    fn call(&mut self) {
        let Some(callee) = self.random.choice(std::mem::take(&mut self.surroundings.callees))
        else {
            return;
        };
        let (a, b) = (self.newest(), self.earlier());
        self.compute(1.0, &format!("spirv.FunctionCall @{callee}({a}, {b}) : (f32, f32) -> f32"));
    }

    /// Adds a Private variable to the newest value, and leaves a new value in the variable.
    fn state(&mut self) {
        let count = self.surroundings.private_variables;
        let Some(state) = self.random.choice(0..count) else { return };
        let address = format!("spirv.mlir.addressof @state{state} : !spirv.ptr<f32, Private>");
        let pointer = self.define(0.0, &address);
        let old = self.define(count as f32, &format!(r#"spirv.Load "Private" {pointer} : f32"#));
        self.binary("FAdd", old);
        self.sine();
        self.line(&format!(r#"spirv.Store "Private" {pointer}, {} : f32"#, self.newest()));
    }

    fn selection(&mut self) {
        let (left, right) = (self.newest(), self.earlier());
        let condition = self.define(0.0, &format!("spirv.FOrdLessThan {left}, {right} : f32"));
        self.open("spirv.mlir.selection {");
        self.line(&format!("spirv.BranchConditional {condition}, ^then, ^else"));
        for label in ["^then:", "^else:"] {
            self.label(label);
            let scope = self.floats.len();
            self.arithmetic();
            self.store_local(scope);
            self.line("spirv.Branch ^merge");
        }
        self.merge();
    }

    fn counted_loop(&mut self) {
        self.store_local(self.floats.len());
        let (first, step, end) = (self.integer(0..=0), self.integer(1..=1), self.integer(2..=5));
        self.open("spirv.mlir.loop {");
        self.line(&format!("spirv.Branch ^header({first} : i32)"));
        self.label("^header(%i: i32):");
        let goes_on = self.define(0.0, &format!("spirv.SLessThan %i, {end} : i32"));
        self.line(&format!("spirv.BranchConditional {goes_on}, ^body, ^merge"));
        self.label("^body:");
        let scope = self.floats.len();
        self.load_local();
        self.arithmetic();
        self.store_local(scope);
        self.line("spirv.Branch ^continue");
        self.label("^continue:");
        let next = self.define(0.0, &format!("spirv.IAdd %i, {step} : i32"));
        self.line(&format!("spirv.Branch ^header({next} : i32)"));
        self.merge();
    }

    /// Ends a selection or loop, whose result is in the function's variable.
    fn merge(&mut self) {
        self.label("^merge:");
        self.line("spirv.mlir.merge");
        self.close();
        self.load_local();
    }

    /// Stores the newest value, and forgets those past the first `scope`.
    fn store_local(&mut self, scope: usize) {
        self.line(&format!(r#"spirv.Store "Function" %t, {} : f32"#, self.newest()));
        self.floats.truncate(scope);
    }

    fn load_local(&mut self) {
        self.compute(LARGEST_MAGNITUDE, r#"spirv.Load "Function" %t : f32"#);
    }

    fn sine(&mut self) {
        self.compute(1.0, &format!("spirv.GL.Sin {} : f32", self.newest()));
    }

    fn integer(&mut self, range: std::ops::RangeInclusive<u8>) -> Value {
        let number = self.random.u8(range);
        self.define(0.0, &format!("spirv.Constant {number} : i32"))
    }

    fn pick(&mut self, ops: &[&'static str]) -> &'static str {
        ops[self.random.usize(..ops.len())]
    }

    fn newest(&self) -> Value {
        self.floats[self.floats.len() - 1]
    }

    fn earlier(&mut self) -> Value {
        self.floats[self.random.usize(..self.floats.len() - 1)]
    }

    /// Defines the next `f32` of the chain.
    fn compute(&mut self, magnitude: f32, op: &str) {
        let value = self.define(magnitude, op);
        self.floats.push(value);
        if magnitude > LARGEST_MAGNITUDE {
            self.sine();
            self.floats.swap_remove(self.floats.len() - 2);
        }
    }

    fn define(&mut self, magnitude: f32, op: &str) -> Value {
        let value = Value { number: self.next_number, magnitude };
        self.next_number += 1;
        self.line(&format!("{value} = {op}"));
        value
    }

    fn open(&mut self, line: &str) {
        self.line(line);
        self.indent += 2;
    }

    fn close(&mut self) {
        self.indent -= 2;
        self.line("}");
    }

    fn label(&mut self, label: &str) {
        self.indent -= 2;
        self.line(label);
        self.indent += 2;
    }

    fn line(&mut self, line: &str) {
        self.lines += 1;
        emit!(self.text, "{:1$}{line}", "", self.indent);
    }
}
