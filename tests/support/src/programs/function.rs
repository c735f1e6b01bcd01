//! One generated function from two `i32` to one: steps, within control flow of every kind.

use fastrand::Rng;

use super::steps::{ABBREVIATIONS, EXACT};

const LOCAL: &str = "!spirv.ptr<i32, Function>";

pub(super) struct Function {
    random: Rng,
    text: String,
    next_number: usize,
    /// The `i32` values in scope. The last has had a part in all that came before.
    values: Vec<String>,
    /// The functions `@f0` and on that it may call.
    callees: usize,
    calls_left: usize,
    may_return_early: bool,
}

impl Function {
    pub(super) fn new(number: usize, mut random: Rng) -> Function {
        let control = ["None", "None", "None", "Inline", "Pure", "DontInline"][random.usize(..6)];
        let text = format!(
            "spirv.func @f{number}(%a: i32, %b: i32) -> i32 \"{control}\" {{\n\
             %first = spirv.Constant {} : i32\n\
             %local = spirv.Variable init(%first) : {LOCAL}\n\
             %table = spirv.Variable : !spirv.ptr<!spirv.array<4 x i32>, Function>\n",
            random.i16(..)
        );
        let (values, may_return_early) = (vec!["%b".into(), "%a".into()], random.u8(..4) == 0);
        Function {
            random,
            text,
            next_number: 0,
            values,
            callees: number,
            calls_left: 2,
            may_return_early,
        }
    }

    pub(super) fn finish(mut self) -> String {
        self.lines(&format!("ReturnValue {} : i32", self.newest()));
        self.text + "}\n"
    }

    /// Adds `count` statements, whose constructs may nest `depth` deep.
    pub(super) fn statements(&mut self, count: usize, depth: u32) {
        for _ in 0..count {
            let before = self.newest();
            match self.random.u8(if depth == 0 { 5..16 } else { 0..16 }) {
                0 | 1 => self.counted_loop(depth - 1),
                2 | 3 => self.selection(depth - 1),
                4 => self.switch(depth - 1),
                5 => self.next_block(),
                6..=8 if self.callees > 0 && self.calls_left > 0 => {
                    self.calls_left -= 1;
                    let callee = self.random.usize(..self.callees);
                    self.step(&format!("%r = FunctionCall @f{callee}($a, $b) : (i32, i32) -> i32"));
                }
                _ => {
                    let step = EXACT[self.random.usize(..EXACT.len())];
                    self.step(step);
                }
            }
            // So that a step which loses bits cannot hide a wrong one before it.
            self.step(&format!("%m = IMul {before}, #31 : i32; %r = IAdd %m, $a : i32"));
        }
    }

    /// Adds a step as `steps.rs` writes them. Its `%r` becomes the newest value.
    pub(super) fn step(&mut self, step: &str) {
        let number = self.number();
        let step =
            ABBREVIATIONS.iter().fold(step.to_owned(), |it, [short, long]| it.replace(short, long));
        let (mut text, mut rest) = (String::new(), &step[..]);
        let inputs = [self.newest(), self.earlier(), self.earlier()];
        while let Some(start) = rest.find(['%', '#', '$']) {
            let is_inside = |c: char| c.is_alphanumeric() || "._-".contains(c);
            let after = &rest[start + 1..];
            let word = &after[..after.find(|c| !is_inside(c)).unwrap_or(after.len())];
            let is_own = !word.contains('_') && step.contains(&format!("%{word} = "));
            text += &rest[..start];
            text += &match &rest[start..=start] {
                "$" => inputs[usize::from(word.as_bytes()[0] - b'a')].clone(),
                "#" => self.constant(word),
                _ if is_own => format!("%{word}_{number}"),
                _ => format!("%{word}"),
            };
            rest = &after[word.len()..];
        }
        self.lines(&(text + rest));
        self.values.push(format!("%r_{number}"));
    }

    fn constant(&mut self, literal: &str) -> String {
        let (number, ty) = (self.number(), if literal.contains('.') { "f32" } else { "i32" });
        self.lines(&format!("%k_{number} = Constant {literal} : {ty}"));
        format!("%k_{number}")
    }

    fn next_block(&mut self) {
        let (n, value) = (self.number(), self.newest());
        self.lines(&format!("Branch ^next{n}({value} : i32); ^next{n}(%r_{n}: i32):"));
        self.values.push(format!("%r_{n}"));
    }

    /// Runs up to three times, or until its body breaks out, and leaves its result in the variable.
    fn counted_loop(&mut self, depth: u32) {
        let (start, bound, n) = (self.newest(), self.earlier(), self.number());
        let [zero, one, three] = ["0", "1", "3"].map(|literal| self.constant(literal));
        self.lines(&format!(
            "%end_{n} = BitwiseAnd {bound}, {three} : i32; mlir.loop {{; \
             Branch ^header({zero}, {start} : i32, i32); ^header(%i_{n}: i32, %r_{n}: i32):; \
             %more_{n} = SLessThan %i_{n}, %end_{n} : i32; \
             BranchConditional %more_{n}, ^body, ^merge; ^body:"
        ));
        let scope = self.values.len();
        self.values.extend([format!("%i_{n}"), format!("%r_{n}")]);
        self.statements(2, depth);
        let last = self.newest();
        self.lines(&format!("Store \"Function\" %local, {last} : i32"));
        let goes_on = self.condition();
        match self.random.bool() {
            true => self.lines(&format!("BranchConditional {goes_on}, ^continue, ^merge")),
            false => self.lines("Branch ^continue"),
        }
        self.lines("^continue:");
        if self.callees > 0 && self.random.u8(..4) == 0 {
            self.step("%r = FunctionCall @f0($a, $b) : (i32, i32) -> i32");
        }
        let last = self.newest();
        self.values.truncate(scope);
        self.lines(&format!(
            "%next_{n} = IAdd %i_{n}, {one} : i32; Branch ^header(%next_{n}, {last} : i32, i32)"
        ));
        self.merge();
    }

    fn selection(&mut self, depth: u32) {
        let condition = self.condition();
        self.lines(&format!("mlir.selection {{; BranchConditional {condition}, ^then, ^else"));
        let returns = self.may_return_early && self.random.bool();
        self.arm("^then:", depth, returns);
        self.arm("^else:", depth, false);
        self.merge();
    }

    fn switch(&mut self, depth: u32) {
        self.step("%r = UMod $a, #3 : i32");
        let selector = self.values.pop().expect("the result of the step");
        self.lines(&format!(
            "mlir.selection {{; Switch {selector} : i32, [default: ^merge, 1: ^one, 2: ^two]"
        ));
        ["^one:", "^two:"].into_iter().for_each(|label| self.arm(label, depth, false));
        self.merge();
    }

    fn arm(&mut self, label: &str, depth: u32, returns: bool) {
        let (scope, count) = (self.values.len(), self.random.usize(..3));
        self.lines(label);
        self.statements(count, depth);
        let value = if count == 0 { self.earlier() } else { self.newest() };
        self.lines(&match returns {
            true => format!("ReturnValue {value} : i32"),
            false => format!("Store \"Function\" %local, {value} : i32; Branch ^merge"),
        });
        self.values.truncate(scope);
    }

    fn merge(&mut self) {
        self.lines("^merge:; mlir.merge; }");
        self.step("%r = Load \"Function\" %local : i32");
    }

    fn condition(&mut self) -> String {
        self.step("%r = ULessThan $a, $b : i32");
        self.values.pop().expect("the result of the step")
    }

    fn lines(&mut self, lines: &str) {
        for line in lines.split(';').map(str::trim) {
            let (result, op) = line.split_at(line.find(" = ").map_or(0, |at| at + 3));
            let dialect = if op.starts_with(char::is_alphabetic) { "spirv." } else { "" };
            self.text.extend([result, dialect, op, "\n"]);
        }
    }

    fn number(&mut self) -> usize {
        self.next_number += 1;
        self.next_number
    }

    fn newest(&self) -> String {
        self.values[self.values.len() - 1].clone()
    }

    fn earlier(&mut self) -> String {
        self.values[self.random.usize(..self.values.len() - 1)].clone()
    }
}
