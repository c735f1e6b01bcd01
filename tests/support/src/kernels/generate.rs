//! Seeded kernels: integer arithmetic that overflows its narrow types, in loops and conditionals
//! that carry values, between two-dimensional buffers. No op is given an undefined case.

use super::Kernel;

const WORKGROUP_SIZE: u32 = 8;
const WORKGROUPS: u32 = 4;
/// Odd, so that invocations share the words of a narrow buffer.
const COLUMNS: usize = 13;
const WIDTHS: [u32; 3] = [8, 16, 32];
const PREDICATES: &[&str] = &["eq", "ne", "slt", "sle", "sgt", "sge", "ult", "ule", "ugt", "uge"];

/// Which ops a kernel may have.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Repertoire {
    All,
    /// Those that mlir-opt's own `--convert-gpu-to-spirv` takes.
    OfMlir,
}

impl Kernel {
    pub fn generate(seed: u64, triple: &str) -> Kernel {
        let function = Kernel::generate_function(seed, Repertoire::All);
        Kernel::new(Kernel::file(triple, &function), [WORKGROUPS, 1, 1], seed)
    }

    /// The `gpu.func` alone, named after its seed.
    pub fn generate_function(seed: u64, repertoire: Repertoire) -> String {
        let random = fastrand::Rng::with_seed(seed);
        let mut writer =
            Writer { random, repertoire, text: String::new(), count: 0, pool: Vec::new() };
        for width in [8, 16, 32, 8, 16, 32] {
            writer.load(width);
        }
        for column in 0..COLUMNS {
            for width in WIDTHS {
                let (value, column) = (writer.expression(width, 2), writer.index(column));
                writer.line(format!(
                    "memref.store {value}, %out{width}[%id, {column}] : {}",
                    buffer(width)
                ));
            }
        }
        let buffers = ["in", "out"]
            .map(|name| WIDTHS.map(|width| format!("%{name}{width}: {}", buffer(width))));
        let signature = format!("({})", buffers.concat().join(", "));
        Kernel::function(&format!("kernel{seed}"), &signature, WORKGROUP_SIZE, &writer.text)
    }
}

fn buffer(width: u32) -> String {
    format!("memref<{}x{COLUMNS}xi{width}>", WORKGROUPS * WORKGROUP_SIZE)
}

struct Writer {
    random: fastrand::Rng,
    repertoire: Repertoire,
    text: String,
    count: usize,
    /// The values in scope, each after its width.
    pool: Vec<(u32, String)>,
}

impl Writer {
    fn line(&mut self, line: String) {
        self.text.extend([&line, "\n"]);
    }

    fn name(&mut self) -> String {
        self.count += 1;
        format!("%v{}", self.count)
    }

    fn value(&mut self, op: String) -> String {
        let name = self.name();
        self.line(format!("{name} = {op}"));
        name
    }

    fn choose<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.random.usize(..choices.len())]
    }

    /// One of the `common` choices, or of the `others` too if the repertoire has them.
    fn choose_op(&mut self, common: &[&'static str], others: &[&'static str]) -> &'static str {
        let others = if self.repertoire == Repertoire::All { others } else { &[] };
        self.choose(&[common, others].concat())
    }

    fn index(&mut self, value: usize) -> String {
        self.value(format!("arith.constant {value} : index"))
    }

    fn constant(&mut self, value: i64, width: u32) -> String {
        self.value(format!("arith.constant {value} : i{width}"))
    }

    fn with_constant(&mut self, op: &str, lhs: &str, constant: i64, width: u32) -> String {
        let rhs = self.constant(constant, width);
        self.value(format!("arith.{op} {lhs}, {rhs} : i{width}"))
    }

    /// A value in scope, most often a recent one.
    fn pick(&mut self, width: u32) -> String {
        let values: Vec<_> = self.pool.iter().rev().filter(|it| it.0 == width).take(6).collect();
        values[self.random.usize(..values.len())].1.clone()
    }

    fn load(&mut self, width: u32) -> String {
        let column = self.random.usize(..COLUMNS);
        let column = self.index(column);
        let value =
            self.value(format!("memref.load %in{width}[%id, {column}] : {}", buffer(width)));
        self.pool.push((width, value.clone()));
        value
    }

    /// A value in scope, or a fresh one, so that values do not all decay to zero.
    fn operand(&mut self, width: u32) -> String {
        match self.random.u8(..8) {
            0 | 1 => self.load(width),
            2 => {
                let constant = self.random.i64(-(1 << (width - 1))..1 << (width - 1));
                self.constant(constant, width)
            }
            _ => self.pick(width),
        }
    }

    fn condition(&mut self) -> String {
        let (width, predicate) = (self.choose(&WIDTHS), self.choose(PREDICATES));
        let (lhs, rhs) = (self.operand(width), self.operand(width));
        self.value(format!("arith.cmpi {predicate}, {lhs}, {rhs} : i{width}"))
    }

    fn expression(&mut self, width: u32, depth: u32) -> String {
        let (lhs, rhs) = (self.operand(width), self.operand(width));
        let op = match self.random.u8(..if depth > 0 { 18 } else { 15 }) {
            0..=4 => {
                format!("arith.{} {lhs}, {rhs} : i{width}", self.choose(&["addi", "subi", "muli"]))
            }
            5 | 6 => {
                let op = self.choose(&["andi", "ori", "xori", "maxsi", "minsi", "maxui", "minui"]);
                format!("arith.{op} {lhs}, {rhs} : i{width}")
            }
            7 | 8 => {
                let op = self.choose_op(
                    &["divsi", "divui", "remsi", "remui"],
                    &["ceildivsi", "ceildivui", "floordivsi"],
                );
                // Neither 0 nor -1.
                let even = self.with_constant("andi", &rhs, -2, width);
                format!(
                    "arith.{op} {lhs}, {} : i{width}",
                    self.with_constant("ori", &even, 2, width)
                )
            }
            9 => {
                let amount = self.with_constant("andi", &rhs, (width - 1).into(), width);
                format!(
                    "arith.{} {lhs}, {amount} : i{width}",
                    self.choose(&["shli", "shrsi", "shrui"])
                )
            }
            10 => format!("arith.select {}, {lhs}, {rhs} : i{width}", self.condition()),
            11 | 12 => self.cast(width),
            13 => self.through_float(width),
            14 if self.repertoire == Repertoire::All && self.random.bool() => {
                format!("math.{} {lhs} : i{width}", self.choose(&["absi", "ctlz", "cttz", "ctpop"]))
            }
            14 => {
                let (halves, op) =
                    (self.name(), self.choose(&["mulsi_extended", "mului_extended"]));
                self.line(format!("{halves}:2 = arith.{op} {lhs}, {rhs} : i{width}"));
                format!("arith.xori {halves}#0, {halves}#1 : i{width}")
            }
            15 => self.conditional(width, depth - 1),
            16 => self.counted_loop(width, depth - 1),
            _ => self.while_loop(width, depth - 1),
        };
        let value = self.value(op);
        self.pool.push((width, value.clone()));
        value
    }

    fn cast(&mut self, to: u32) -> String {
        let (from, extension) = (self.choose(&WIDTHS), self.choose(&["extsi", "extui"]));
        match from.cmp(&to) {
            std::cmp::Ordering::Less => {
                format!("arith.{extension} {} : i{from} to i{to}", self.pick(from))
            }
            std::cmp::Ordering::Greater => {
                format!("arith.trunci {} : i{from} to i{to}", self.pick(from))
            }
            std::cmp::Ordering::Equal => {
                format!("arith.{extension} {} : i1 to i{to}", self.condition())
            }
        }
    }

    /// Half of a byte, which is exact, and fits every width.
    fn through_float(&mut self, width: u32) -> String {
        let (op, byte) = (self.choose(&["sitofp", "uitofp"]), self.pick(8));
        let float = self.value(format!("arith.{op} {byte} : i8 to f32"));
        let half = self.value("arith.constant 0.5 : f32".into());
        format!(
            "arith.fptosi {} : f32 to i{width}",
            self.value(format!("arith.mulf {float}, {half} : f32"))
        )
    }

    /// Ends a region that has the `arguments` with a yield of a new value for each of `widths`.
    fn region(
        &mut self,
        arguments: &[(u32, String)],
        widths: &[u32],
        depth: u32,
        first: &[String],
    ) {
        let outer = self.pool.len();
        self.pool.extend_from_slice(arguments);
        let mut values = first.to_vec();
        for &width in &widths[first.len()..] {
            let (value, other) = (self.expression(width, depth), self.pick(width));
            values.push(self.value(format!("arith.addi {value}, {other} : i{width}")));
        }
        self.line(format!("scf.yield {} : {}\n}}", values.join(", "), types(widths)));
        self.pool.truncate(outer);
    }

    fn conditional(&mut self, width: u32, depth: u32) -> String {
        let (condition, results, widths) = (self.condition(), self.name(), [width, width]);
        self.line(format!("{results}:2 = scf.if {condition} -> ({}) {{", types(&widths)));
        self.region(&[], &widths, depth, &[]);
        self.line("else {".into());
        self.region(&[], &widths, depth, &[]);
        format!("arith.subi {results}#0, {results}#1 : i{width}")
    }

    /// Its bounds may be negative, and it may not go round at all.
    fn counted_loop(&mut self, width: u32, depth: u32) -> String {
        let (counter_width, widths) = (self.choose(&WIDTHS), [width, self.choose(&WIDTHS)]);
        let [lower, upper] = [(); 2].map(|()| {
            let value = self.operand(counter_width);
            self.with_constant("remsi", &value, 6, counter_width)
        });
        let step = self.random.i64(1..4);
        let step = self.constant(step, counter_width);
        let [first, second] = widths.map(|width| self.operand(width));
        let [results, counter, a, b] = [(); 4].map(|()| self.name());
        self.line(format!(
            "{results}:2 = scf.for {counter} = {lower} to {upper} step {step} \
             iter_args({a} = {first}, {b} = {second}) -> ({}) : i{counter_width} {{",
            types(&widths)
        ));
        self.region(
            &[(counter_width, counter), (widths[0], a), (widths[1], b)],
            &widths,
            depth,
            &[],
        );
        self.pool.push((widths[1], format!("{results}#1")));
        format!("arith.addi {results}#0, {first} : i{width}")
    }

    /// It goes on until a byte has been shifted out, which a wider one never would be.
    fn while_loop(&mut self, width: u32, depth: u32) -> String {
        let (fuel, initial, zero) = (self.operand(8), self.operand(width), self.constant(0, 8));
        let [results, left, value] = [(); 3].map(|()| self.name());
        let types = types(&[8, width]);
        self.line(format!(
            "{results}:2 = scf.while ({left} = {fuel}, {value} = {initial}) \
             : ({types}) -> ({types}) {{"
        ));
        let goes_on = self.value(format!("arith.cmpi ne, {left}, {zero} : i8"));
        let inner_depth = depth * self.random.u32(..2);
        let outer = self.pool.len();
        let change = self.expression(width, inner_depth);
        let changed = self.value(format!("arith.xori {value}, {change} : i{width}"));
        self.pool.truncate(outer);
        self.line(format!("scf.condition({goes_on}) {left}, {changed} : {types}\n}} do {{"));
        self.line(format!("^bb0({left}: i8, {value}: i{width}):"));
        let less = self.with_constant("shli", &left, 2, 8);
        self.region(&[(8, left), (width, value)], &[8, width], depth, &[less]);
        format!("arith.addi {results}#1, {initial} : i{width}")
    }
}

fn types(widths: &[u32]) -> String {
    widths.iter().map(|width| format!("i{width}")).collect::<Vec<_>>().join(", ")
}
