//! A matmul, a softmax and a convolution go from Linalg through mlir-opt's tiling, vectorization and
//! outlining. One command lowers the kernel, and on lavapipe it gives what Linalg defines.

use regex_lite::Regex;
use test_support::{Dispatch, Peer};

use super::{TO_BINARY, opt};

const BUFFERIZE: &str = "--one-shot-bufferize=bufferize-function-boundaries allow-unknown-ops \
    function-boundary-type-conversion=identity-layout-map";
const TO_LAUNCH: &str =
    "--scf-forall-to-parallel --gpu-map-parallel-loops --convert-parallel-loops-to-gpu";
const OUTLINE: &str = "--canonicalize --gpu-launch-sink-index-computations --gpu-kernel-outlining";

/// One op on arguments of these shapes, of which the last is its output.
struct Problem {
    op: &'static str,
    shapes: Vec<Vec<usize>>,
    /// The output at an index, from the arguments.
    expected: Box<Reference>,
}

type Reference = dyn Fn(&[Vec<f32>], usize) -> f32;

fn matmul(m: usize, k: usize, n: usize) -> Problem {
    let expected = move |it: &[Vec<f32>], at: usize| {
        it[2][at]
            + (0..k).map(|step| it[0][at / n * k + step] * it[1][step * n + at % n]).sum::<f32>()
    };
    Problem {
        op: "matmul",
        shapes: vec![vec![m, k], vec![k, n], vec![m, n]],
        expected: Box::new(expected),
    }
}

fn softmax(rows: usize, n: usize) -> Problem {
    let expected = move |it: &[Vec<f32>], at: usize| {
        it[0][at].exp() / it[0][at / n * n..][..n].iter().map(|x| x.exp()).sum::<f32>()
    };
    Problem {
        op: "softmax dimension(1)",
        shapes: vec![vec![rows, n]; 2],
        expected: Box::new(expected),
    }
}

/// A window of 3 by 3 over an image of 6 by 8 with 2 channels, for 4 filters.
fn convolution() -> Problem {
    let expected = |it: &[Vec<f32>], at: usize| {
        let (y, x, filter) = (at / 24, at / 4 % 6, at % 4);
        let term = |step: usize| {
            it[0][((y + step / 6) * 8 + x + step / 2 % 3) * 2 + step % 2] * it[1][step * 4 + filter]
        };
        it[2][at] + (0..18).map(term).sum::<f32>()
    };
    let shapes = vec![vec![1, 6, 8, 2], vec![3, 3, 2, 4], vec![1, 4, 6, 4]];
    Problem { op: "conv_2d_nhwc_hwcf", shapes, expected: Box::new(expected) }
}

impl Problem {
    /// The function on tensors, with a transform script. In the script `%op` is the op, `%f` is the
    /// function, `T` is the type of a handle, and each line is an op of `transform`.
    fn source(&self, script: &str) -> String {
        let ty = |shape: &Vec<usize>| {
            format!("tensor<{}f32>", shape.iter().map(|it| format!("{it}x")).collect::<String>())
        };
        let mut types: Vec<_> = self.shapes.iter().map(ty).collect();
        let mut names: Vec<_> = (0..types.len()).map(|it| format!("%arg{it}")).collect();
        let signature: Vec<_> =
            names.iter().zip(&types).map(|(name, ty)| format!("{name}: {ty}")).collect();
        let (output, result) = names.pop().zip(types.pop()).expect("an output");
        let (op, name) = (self.op, self.op.split(' ').next().expect("a name"));
        let script = format!(
            "%f = transform.structured.match ops{{[\"func.func\"]}} in %root : (T) -> T
             %op = transform.structured.match ops{{[\"linalg.{name}\"]}} in %root : (T) -> T\n{script}"
        );
        format!(
            "func.func @main({}) {{
               %0 = linalg.{op} ins({} : {}) outs({output} : {result}) -> {result}
               %1 = bufferization.materialize_in_destination %0 in {output} : ({result}, {result}) -> {result}
               %2 = bufferization.to_buffer %1 read_only : {result} to {memref}
               \"test.keep\"(%2) : ({memref}) -> ()
               return
             }}
             module attributes {{transform.with_named_sequence}} {{
               transform.named_sequence @__transform_main(%root: !transform.any_op) {{
                 {}\ntransform.yield
               }}
             }}",
            signature.join(", "),
            names.join(", "),
            types.join(", "),
            script.replace('T', "!transform.any_op"),
            memref = result.replace("tensor", "memref"),
        )
    }

    /// Runs the `script`, then bufferizes, runs the `passes` and outlines.
    #[track_caller]
    fn holds(&self, script: &str, passes: &str) {
        let flags = "--allow-unregistered-dialect --transform-interpreter --test-transform-dialect-erase-schedule";
        let run = Peer::MLIR_OPT
            .with(flags)
            .words("--canonicalize --cse")
            .arg(BUFFERIZE)
            .words(&format!("--cse --canonicalize {passes} {OUTLINE}"));
        let text = run.stdin(self.source(script)).run().success().text();
        let found = |pattern: &str| {
            let all: Vec<_> = Regex::new(pattern)
                .unwrap()
                .captures_iter(&text)
                .map(|it| it[1].to_owned())
                .collect();
            let [only] = &all[..] else { panic!("not one launch in\n{text}") };
            let numbers = only.split(|it: char| !it.is_ascii_digit()).filter(|it| !it.is_empty());
            (only.clone(), numbers.map(|it| it.parse().unwrap()).collect::<Vec<u32>>())
        };
        let (arguments, _) = found(r"gpu\.launch_func .* args\((.*)\)");
        let order: Vec<usize> =
            arguments.split("%arg").skip(1).map(|it| it[..1].parse().unwrap()).collect();
        let workgroups = found(r"known_grid_size = array<i32:(.*?)>").1.try_into().unwrap();

        let binary =
            opt(TO_BINARY, &text).into_result().unwrap_or_else(|it| panic!("{it}\n{text}")).stdout;
        Peer::validate("--target-env vulkan1.1", &binary).success();
        let mut random = fastrand::Rng::with_seed(1);
        let fill = |shape: &Vec<usize>| {
            (0..shape.iter().product()).map(|_| random.i32(-24..24) as f32 / 8.0).collect()
        };
        let inputs: Vec<Vec<f32>> = self.shapes.iter().map(fill).collect();
        let buffers: Vec<_> =
            order.iter().map(|&it| inputs[it].iter().map(|x| x.to_bits()).collect()).collect();
        let buffers =
            Dispatch { workgroups, ..Dispatch::new(&binary, "main_kernel") }.run(&buffers);
        let output =
            order.iter().position(|&it| it == inputs.len() - 1).expect("the output is bound");
        for (at, &bits) in buffers[output].iter().enumerate() {
            let (actual, expected) = (f32::from_bits(bits), (self.expected)(&inputs, at));
            assert!(
                (actual - expected).abs() <= 1e-5 * expected.abs(),
                "at {at}: {actual}, not {expected}\n{text}"
            );
        }
    }
}

fn tile(sizes: &str) -> String {
    format!(
        "%tiled, %grid = transform.structured.tile_using_forall %op tile_sizes [{sizes}] : (T) -> (T, T)\n"
    )
}

const VECTORIZE: &str =
    "%g = transform.structured.vectorize_children_and_apply_patterns %f : (T) -> T\n";

fn patterns(function: &str, names: &str) -> String {
    let line = |name: &str| format!("transform.apply_patterns.vector.{name}\n");
    format!(
        "transform.apply_patterns to {function} {{\n{}}} : T\n",
        names.split(';').map(line).collect::<String>()
    )
}

#[test]
#[ignore = "needs mlir-opt, spirv-val and lavapipe"]
fn a_matmul_is_right() {
    let steps = "%inner, %k = transform.structured.tile_using_for %tiled tile_sizes [0, 0, 4] : (T) -> (T, T)\n";
    let (even, odd) = (matmul(8, 12, 16), matmul(6, 7, 5));
    odd.holds(&(tile("4, 4") + steps), &format!("--convert-linalg-to-loops {TO_LAUNCH}"));
    even.holds(&(tile("4, 8") + steps + VECTORIZE), TO_LAUNCH);
    for strategy in ["outerproduct", "dot"] {
        let lower = format!(
            "lower_contraction lowering_strategy = \"{strategy}\";lower_transpose;lower_shape_cast"
        );
        let script = tile("2, 4") + steps + VECTORIZE + &patterns("%g", &lower);
        even.holds(&script, &format!("--convert-vector-to-scf=full-unroll {TO_LAUNCH}"));
    }
    even.holds(&(tile("4, 4") + VECTORIZE), &format!("{TO_LAUNCH} --convert-vector-to-scf"));
    let masked =
        tile("2, 4") + steps + "transform.structured.vectorize %inner vector_sizes [2, 4, 4] : T";
    odd.holds(&masked, TO_LAUNCH);
    odd.holds(
        &masked,
        &format!(
            "--lower-vector-mask --fold-memref-alias-ops --expand-strided-metadata {TO_LAUNCH}"
        ),
    );
}

#[test]
#[ignore = "needs mlir-opt, spirv-val and lavapipe"]
fn a_softmax_is_right() {
    let decompose = "%parts = transform.structured.decompose_interface %tiled : (T) -> T\n";
    softmax(6, 5)
        .holds(&(tile("2") + decompose), &format!("--convert-linalg-to-loops {TO_LAUNCH}"));
    softmax(4, 16).holds(&(tile("1") + decompose + VECTORIZE), TO_LAUNCH);
    let passes =
        format!("--lower-vector-multi-reduction --convert-vector-to-scf=full-unroll {TO_LAUNCH}");
    softmax(6, 7).holds(&(tile("3") + decompose + VECTORIZE), &passes);
}

#[test]
#[ignore = "needs mlir-opt, spirv-val and lavapipe"]
fn a_convolution_is_right() {
    convolution().holds(&tile("0, 3, 4"), &format!("--convert-linalg-to-loops {TO_LAUNCH}"));
    let rows = "%row, %k = transform.structured.tile_using_for %tiled tile_sizes [0, 0, 0, 0, 1] : (T) -> (T, T)
        %line = transform.structured.decompose %row : (T) -> T\n";
    convolution().holds(&(tile("0, 1, 3") + rows + VECTORIZE), TO_LAUNCH);
    let lowered = tile("0, 1, 2")
        + rows
        + VECTORIZE
        + &patterns("%g", "cast_away_vector_leading_one_dim;lower_contraction");
    convolution().holds(&lowered, &format!("--convert-vector-to-scf=full-unroll {TO_LAUNCH}"));
}
