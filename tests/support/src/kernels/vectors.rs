//! Seeded kernels of `vector` ops, on shapes that SPIR-V has and on those that it lacks.
//!
//! Integers overflow their narrow types. Floats are small whole numbers, so that no result depends
//! on an order of sums that MLIR leaves open. No op is given an undefined case.

use super::{Kernel, Repertoire};

const INVOCATIONS: usize = 8;
/// The sizes of each invocation's own part of an input.
const BLOCK: [usize; 3] = [3, 5, 8];
const RESULTS: usize = 6;
/// The room for each result, which no vector here exceeds.
const ROOM: usize = 64;
const INTEGERS: [&str; 3] = ["i8", "i16", "i32"];

impl Kernel {
    pub fn generate_with_vectors(seed: u64, triple: &str) -> Kernel {
        let function = Kernel::generate_vector_function(seed, Repertoire::All);
        Kernel::new(Kernel::file(triple, &function), [1, 1, 1], seed)
    }

    /// The `gpu.func` alone, named after its seed.
    pub fn generate_vector_function(seed: u64, repertoire: Repertoire) -> String {
        let random = fastrand::Rng::with_seed(seed);
        let mut writer = Writer {
            random,
            is_native: repertoire == Repertoire::OfMlir,
            text: String::new(),
            count: 0,
        };
        for result in 0..RESULTS {
            let elements =
                if writer.is_native { &["i32", "f32"][..] } else { &["i8", "i16", "i32", "f32"] };
            let (element, shape) = (writer.choose(elements), writer.shape());
            let first = writer.operand(&shape, element);
            let steps = if writer.is_native { 12 } else { 3 };
            let last = (0..steps).fold(first, |vector, _| writer.step(vector));
            writer.store(result, last);
        }
        let inputs = INTEGERS.map(|it| format!("%in_{it}: {}, ", input(it))).concat();
        let signature = format!("({inputs}%out: {}, %bytes: {})", output(), input("i8"));
        Kernel::function(&format!("vectors{seed}"), &signature, INVOCATIONS as u32, &writer.text)
    }
}

fn input(element: &str) -> String {
    format!("memref<{INVOCATIONS}x{}{element}>", dimensions(&BLOCK))
}

fn output() -> String {
    format!("memref<{INVOCATIONS}x{}xi32>", RESULTS * ROOM)
}

fn dimensions(shape: &[usize]) -> String {
    shape.iter().map(|size| format!("{size}x")).collect()
}

fn vector_type(shape: &[usize], element: &str) -> String {
    format!("vector<{}{element}>", dimensions(shape))
}

#[derive(Clone)]
struct Vector {
    name: String,
    shape: Vec<usize>,
    element: &'static str,
}

impl Vector {
    fn ty(&self) -> String {
        vector_type(&self.shape, self.element)
    }

    fn lanes(&self) -> usize {
        self.shape.iter().product()
    }

    fn is_float(&self) -> bool {
        self.element == "f32"
    }
}

struct Writer {
    random: fastrand::Rng,
    /// Whether to keep to the ops and types that mlir-opt's `--convert-gpu-to-spirv` takes.
    is_native: bool,
    text: String,
    count: usize,
}

impl Writer {
    fn value(&mut self, op: String) -> String {
        self.count += 1;
        self.text += &format!("%v{} = {op}\n", self.count);
        format!("%v{}", self.count)
    }

    /// The result of `op`, in which `##` stands for its type.
    fn vector(&mut self, shape: &[usize], element: &'static str, op: String) -> Vector {
        let name = self.value(op.replace("##", &vector_type(shape, element)));
        Vector { name, shape: shape.into(), element }
    }

    fn choose<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.random.usize(..choices.len())]
    }

    fn shape(&mut self) -> Vec<usize> {
        match self.random.u8(..4) {
            _ if self.is_native => vec![self.choose(&[2, 3, 4, 4])],
            0 => vec![self.random.usize(1..=4)],
            1 => vec![self.random.usize(5..=8)],
            2 => vec![self.random.usize(1..=3), self.random.usize(1..=6)],
            _ => vec![2, self.random.usize(1..=2), self.random.usize(2..=4)],
        }
    }

    fn index(&mut self, value: usize) -> String {
        self.value(format!("arith.constant {value} : index"))
    }

    /// An index below `bound` that differs between invocations.
    fn varying_index(&mut self, bound: usize) -> String {
        let [offset, bound] = [self.random.usize(..9), bound].map(|it| self.index(it));
        let sum = self.value(format!("arith.addi %id, {offset} : index"));
        self.value(format!("arith.remui {sum}, {bound} : index"))
    }

    fn mask(&mut self, shape: &[usize]) -> Vector {
        let bounds: Vec<_> = shape.iter().map(|size| self.varying_index(size + 2)).collect();
        self.vector(shape, "i1", format!("vector.create_mask {} : ##", bounds.join(", ")))
    }

    /// The operands and attributes of a transfer of this `shape`, which may be transposed, masked
    /// and out of bounds: the indices, the mask after a comma, and the map.
    fn transfer(&mut self, shape: &[usize]) -> [String; 3] {
        let indices = BLOCK.map(|size| self.varying_index(size)).join(", ");
        let mut along: Vec<_> = (4 - shape.len()..4).collect();
        if self.random.bool() {
            self.random.shuffle(&mut along);
        }
        let mut mask = String::new();
        if along.is_sorted() && self.random.bool() {
            mask = format!(", {}", self.mask(shape).name);
        }
        let results: Vec<_> = along.iter().map(|it| format!("d{it}")).collect();
        let map = format!(
            "{{permutation_map = affine_map<(d0, d1, d2, d3) -> ({})>}}",
            results.join(", ")
        );
        [format!("[%id, {indices}]"), mask, map]
    }

    /// A fresh vector from the inputs.
    fn operand(&mut self, shape: &[usize], element: &'static str) -> Vector {
        if element == "f32" {
            let whole = self.operand(shape, if self.is_native { "i32" } else { "i8" });
            return self.vector(
                shape,
                element,
                format!("arith.sitofp {} : {} to ##", whole.name, whole.ty()),
            );
        }
        let (memref, ty) = (format!("%in_{element}"), input(element));
        if shape.len() == 1 && shape[0] <= 4 && (self.is_native || self.random.bool()) {
            let indices = [3, 5, 5]
                .map(|bound| self.random.usize(..bound))
                .map(|it| self.index(it))
                .join(", ");
            return self.vector(
                shape,
                element,
                format!("vector.load {memref}[%id, {indices}] : {ty}, ##"),
            );
        }
        let padding = self.random.i8(..);
        let padding = self.value(format!("arith.constant {padding} : {element}"));
        let [indices, mask, map] = self.transfer(shape);
        self.vector(
            shape,
            element,
            format!("vector.transfer_read {memref}{indices}, {padding}{mask} {map} : {ty}, ##"),
        )
    }

    fn store(&mut self, result: usize, mut vector: Vector) {
        let Vector { name, shape, element } = vector.clone();
        if element == "i8" {
            let [indices, mask, map] = self.transfer(&shape);
            let types = format!("{}, {}", vector.ty(), input("i8"));
            self.text +=
                &format!("vector.transfer_write {name}, %bytes{indices}{mask} {map} : {types}\n");
        }
        if element != "i32" {
            let cast = if vector.is_float() { "fptosi" } else { self.choose(&["extsi", "extui"]) };
            vector =
                self.vector(&shape, "i32", format!("arith.{cast} {name} : {} to ##", vector.ty()));
        }
        let (row, at) = (self.reshape(&vector, &[vector.lanes()]), self.index(result * ROOM));
        self.text +=
            &format!("vector.store {}, %out[%id, {at}] : {}, {}\n", row.name, output(), row.ty());
    }

    fn reshape(&mut self, vector: &Vector, shape: &[usize]) -> Vector {
        if vector.shape == shape {
            return vector.clone();
        }
        self.vector(
            shape,
            vector.element,
            format!("vector.shape_cast {} : {} to ##", vector.name, vector.ty()),
        )
    }

    fn kind(&mut self, vector: &Vector) -> &'static str {
        match (vector.is_float(), self.is_native) {
            (true, _) => self.choose(&["add", "add", "minimumf", "maximumf"]),
            (_, true) => self.choose(&["add", "mul", "minsi", "maxui"]),
            _ => {
                self.choose(&["add", "mul", "minsi", "maxsi", "minui", "maxui", "and", "or", "xor"])
            }
        }
    }

    fn scalar(&mut self, element: &'static str) -> String {
        let pair = self.operand(&[2], element);
        self.value(format!("vector.extract {}[1] : {element} from {}", pair.name, pair.ty()))
    }

    /// One more op on `vector`, or a few that belong together.
    fn step(&mut self, vector: Vector) -> Vector {
        let steps: &[fn(&mut Writer, &Vector) -> Option<Vector>] = &[
            Writer::elementwise,
            Writer::elementwise,
            Writer::shuffle,
            Writer::extract_and_insert,
            Writer::slice,
            Writer::reduce,
            Writer::transpose,
            Writer::interleave,
            Writer::bitcast,
            Writer::reduce_dimension,
            Writer::multiply,
            Writer::carry_in_loop,
        ];
        let steps = if self.is_native { &steps[..6] } else { steps };
        loop {
            if let Some(next) = self.choose(steps)(self, &vector) {
                return next;
            }
        }
    }

    fn elementwise(&mut self, vector @ Vector { name, shape, element }: &Vector) -> Option<Vector> {
        let other = self.operand(shape, element).name;
        let op = match vector.is_float() {
            true if self.random.bool() => format!("vector.fma {other}, {other}, {name}"),
            true => format!("arith.{} {name}, {other}", self.choose(&["addf", "subf", "maximumf"])),
            false => format!(
                "arith.{} {name}, {other}",
                self.choose(&["addi", "muli", "muli", "maxui", "minsi"])
            ),
        };
        Some(self.vector(shape, element, format!("{op} : ##")))
    }

    fn shuffle(&mut self, vector @ Vector { name, shape, element }: &Vector) -> Option<Vector> {
        let other = self.operand(shape, element).name;
        let mask: Vec<_> = (0..shape[0]).map(|_| self.random.usize(..2 * shape[0])).collect();
        let ty = vector.ty();
        Some(self.vector(
            shape,
            element,
            format!("vector.shuffle {name}, {other} {mask:?} : {ty}, {ty}"),
        ))
    }

    /// MLIR's CPU lowering takes a position that varies only in the last dimension.
    fn extract_and_insert(&mut self, Vector { name, shape, element }: &Vector) -> Option<Vector> {
        // mlir-opt crashes as it folds an insertion into those that it makes of a transfer.
        let (read, depth) = (self.operand(shape, element), self.random.usize(1..=shape.len()));
        let other = self.elementwise(&read)?;
        let [from, to] = [(); 2].map(|()| {
            let index = |at: usize| match at + 1 == shape.len() && self.random.bool() {
                true => self.varying_index(shape[at]),
                false => self.random.usize(..shape[at]).to_string(),
            };
            (0..depth).map(index).collect::<Vec<_>>().join(", ")
        });
        let part = if depth == shape.len() {
            element.to_string()
        } else {
            vector_type(&shape[depth..], element)
        };
        let value =
            self.value(format!("vector.extract {name}[{from}] : {part} from {}", other.ty()));
        Some(self.vector(
            shape,
            element,
            format!("vector.insert {value}, {}[{to}] : {part} into ##", other.name),
        ))
    }

    fn slice(&mut self, vector @ Vector { name, shape, element }: &Vector) -> Option<Vector> {
        let sizes: Vec<_> =
            shape.iter().map(|&size| self.random.usize(size.div_ceil(2)..=size)).collect();
        let [from, to] = [(); 2].map(|()| {
            let offsets: Vec<_> = shape
                .iter()
                .zip(&sizes)
                .map(|(all, size)| self.random.usize(..=all - size))
                .collect();
            format!("offsets = {offsets:?}, strides = {:?}", vec![1; shape.len()])
        });
        let op = format!(
            "vector.extract_strided_slice {name} {{{from}, sizes = {sizes:?}}} : {} to ##",
            vector.ty()
        );
        let (part, other) = (self.vector(&sizes, element, op), self.operand(shape, element).name);
        let op = format!(
            "vector.insert_strided_slice {}, {other} {{{to}}} : {} into ##",
            part.name,
            part.ty()
        );
        Some(self.vector(shape, element, op))
    }

    fn reduce(&mut self, vector @ Vector { shape, element, .. }: &Vector) -> Option<Vector> {
        let (row, kind) = (self.reshape(vector, &[vector.lanes()]), self.kind(vector));
        let initial =
            if self.random.bool() { format!(", {}", self.scalar(element)) } else { String::new() };
        let mut op = format!(
            "vector.reduction <{kind}>, {}{initial} : {} into {element}",
            row.name,
            row.ty()
        );
        // MLIR's CPU lowering puts zero in the lanes of a float maximum that are masked off.
        let may_be_masked = !self.is_native && !initial.is_empty() && !kind.ends_with('f');
        if may_be_masked && self.random.bool() {
            let mask = self.mask(&row.shape);
            op = format!("vector.mask {} {{ {op} }} : {} -> {element}", mask.name, mask.ty());
        }
        let total = self.value(op);
        let all =
            self.vector(shape, element, format!("vector.broadcast {total} : {element} to ##"));
        let add = if vector.is_float() { "addf" } else { "addi" };
        Some(self.vector(shape, element, format!("arith.{add} {}, {} : ##", all.name, vector.name)))
    }

    fn transpose(&mut self, vector @ Vector { name, shape, element }: &Vector) -> Option<Vector> {
        if shape.len() == 1 && shape[0] <= 8 {
            let op = format!("vector.broadcast {name} : {} to ##", vector.ty());
            let rows = self.vector(&[2, shape[0]], element, op);
            return self.transpose(&rows);
        }
        let mut order: Vec<_> = (0..shape.len()).collect();
        self.random.shuffle(&mut order);
        let shape: Vec<_> = order.iter().map(|&it| shape[it]).collect();
        Some(self.vector(
            &shape,
            element,
            format!("vector.transpose {name}, {order:?} : {} to ##", vector.ty()),
        ))
    }

    fn interleave(&mut self, vector @ Vector { name, shape, element }: &Vector) -> Option<Vector> {
        let (mut shape, ty) = (shape.clone(), vector.ty());
        let last = shape.last_mut()?;
        if *last % 2 == 0 && self.random.bool() {
            *last /= 2;
            self.count += 1;
            let (halves, half) = (format!("%v{}", self.count), vector_type(&shape, element));
            self.text += &format!("{halves}:2 = vector.deinterleave {name} : {ty} -> {half}\n");
            return Some(Vector {
                name: format!("{halves}#{}", self.random.u8(..2)),
                shape,
                element,
            });
        }
        *last *= 2;
        (vector.lanes() <= 12).then(|| {
            let other = self.operand(&vector.shape, element).name;
            self.vector(&shape, element, format!("vector.interleave {name}, {other} : {ty} -> ##"))
        })
    }

    fn bitcast(&mut self, vector @ Vector { name, shape, element }: &Vector) -> Option<Vector> {
        let (wanted, mut shape) = (self.choose(&INTEGERS), shape.clone());
        let [from, to] = [element, wanted].map(|it| it[1..].parse::<usize>().expect("a width"));
        let last = shape.last_mut()?;
        let fits = !vector.is_float() && *last * from % to == 0 && vector.lanes() * from / to <= 24;
        *last = *last * from / to;
        fits.then(|| {
            self.vector(&shape, wanted, format!("vector.bitcast {name} : {} to ##", vector.ty()))
        })
    }

    fn reduce_dimension(
        &mut self,
        vector @ Vector { name, shape, element }: &Vector,
    ) -> Option<Vector> {
        let (mut kept, dimension) = (shape.clone(), self.random.usize(..shape.len()));
        kept.remove(dimension);
        (!kept.is_empty()).then(|| {
            let (initial, kind, ty) =
                (self.operand(&kept, element).name, self.kind(vector), vector.ty());
            let op = format!(
                "vector.multi_reduction <{kind}>, {name}, {initial} [{dimension}] : {ty} to ##"
            );
            self.vector(&kept, element, op)
        })
    }

    /// An outer product or a product of matrices. Floats start afresh, so that they stay small.
    fn multiply(&mut self, vector @ Vector { shape, element, .. }: &Vector) -> Option<Vector> {
        let columns = self.random.usize(1..=4);
        if shape.len() == 3 || shape[0] > 6 {
            return None;
        }
        let lhs = if vector.is_float() { self.operand(shape, element) } else { vector.clone() };
        let rhs = self.operand(&[&shape[1..], &[columns]].concat(), element);
        let Vector { name: initial, shape, .. } = self.operand(&[shape[0], columns], element);
        let operands =
            format!("{}, {}, {initial} : {}, {}", lhs.name, rhs.name, lhs.ty(), rhs.ty());
        let maps = ["i, k", "k, j", "i, j"]
            .map(|it| format!("affine_map<(i, j, k) -> ({it})>"))
            .join(", ");
        let op = match lhs.shape.len() {
            1 => format!("vector.outerproduct {operands}"),
            _ => format!(
                r#"vector.contract {{indexing_maps = [{maps}], iterator_types = ["parallel", "parallel", "reduction"]}} {operands} into ##"#
            ),
        };
        Some(self.vector(&shape, element, op))
    }

    fn carry_in_loop(&mut self, vector @ Vector { name, .. }: &Vector) -> Option<Vector> {
        let ([zero, one], end, ty) =
            ([0, 1].map(|it| self.index(it)), self.varying_index(3), vector.ty());
        let number = self.count + 1;
        let result = self.value(format!(
            "scf.for %i{number} = {zero} to {end} step {one} iter_args(%carried{number} = {name}) -> ({ty}) {{"
        ));
        let next =
            self.elementwise(&Vector { name: format!("%carried{number}"), ..vector.clone() })?;
        self.text += &format!("scf.yield {} : {ty}\n}}\n", next.name);
        Some(Vector { name: result, ..next })
    }
}
