//! The parser, verifier and printer together, on whole files.

use expect_test::expect;
use spvweld_ir::ops::{Arity, Syntax};
use spvweld_ir::{Body, ops, parser, printer, verifier};
use test_support::{Specimen, Vocabulary};

const TEXTS: [&str; 4] = [
    include_str!("../../../tests/dialect/ops.mlir"),
    include_str!("../../../tests/dialect/grammar.mlir"),
    include_str!("../../../tests/dialect/graph.mlir"),
    include_str!("../../../tests/dialect/foreign.mlir"),
];

/// The IR of `text`, or its first error.
fn read(text: &str) -> Result<Body, String> {
    let options = parser::ParseOptions { keep_names: true, record: true, ..Default::default() };
    let parser::Parse { body, mut diagnostics, .. } = parser::parse(text, options);
    diagnostics.extend(verifier::verify_file(&body));
    for found in &diagnostics {
        assert!(text.get(found.place.range()).is_some(), "{found:?} is not within:\n{text}");
    }
    diagnostics.into_iter().find(|it| it.is_error()).map_or(Ok(body), |error| Err(error.message))
}

#[test]
fn the_table_has_the_ops_of_mlir_22() {
    assert_eq!(ops::all().filter(|def| def.name.starts_with("spirv.")).count(), 306);
}

#[test]
fn each_format_mentions_every_operand_and_required_type() {
    for def in ops::all().filter(|def| def.name.starts_with("spirv.")) {
        let Syntax::Format(format) = def.form.syntax else { continue };
        let has = |word: &str| format.split(' ').any(|it| it == word);
        for (index, slot) in def.form.operands.iter().chain(def.form.results).enumerate() {
            let is_operand = index < def.form.operands.len();
            assert!(!is_operand || has(&format!("%{}", slot.name)), "{def:?} lacks %{}", slot.name);
            let is_written = has(&format!("type({})", slot.name))
                || has("signature")
                || is_operand && has("type(operands)");
            let is_implied = slot.arity == Arity::One
                && (slot.source.is_some() || slot.constraint.fixed.is_some());
            assert!(is_written || is_implied, "{def:?} does not tell the type of {}", slot.name);
        }
    }
}

#[test]
fn the_generic_form_is_printed_only_where_the_own_syntax_falls_short() {
    let body = read(
        r#"
        func.func @f(%p: !spirv.ptr<i32, Function>, %value: i32) {
          %7 = "spirv.IAdd"(%value, %value) {note} : (i32, i32) -> i32
          "spirv.Store"(%p, %7) : (!spirv.ptr<i32, Function>, i32) -> ()
          "spirv.Store"(%p, %7) {note} : (!spirv.ptr<i32, Function>, i32) -> ()
          "spirv.mlir.loop"() <{loop_control = #spirv.loop_control<Unroll|DependencyInfinite>}> ({}) : () -> ()
          return
        }"#,
    );
    expect![[r#"
        func.func @f(%p: !spirv.ptr<i32, Function>, %value: i32) {
          %0 = spirv.IAdd %value, %value {note} : i32
          spirv.Store "Function" %p, %0 : i32
          "spirv.Store"(%p, %0) {note} : (!spirv.ptr<i32, Function>, i32) -> ()
          "spirv.mlir.loop"() <{loop_control = #spirv.loop_control<Unroll|DependencyInfinite>}> ({
          }) : () -> ()
          func.return
        }
    "#]]
    .assert_eq(&printer::print(&body.unwrap()));
}

#[test]
fn a_mutation_is_either_an_error_or_prints_to_a_fixed_point() {
    let specimens = TEXTS.map(Specimen::new);
    let vocabulary = Vocabulary::of(&specimens);
    let mut random = fastrand::Rng::with_seed(2);
    let mut valid = 0;
    for specimen in specimens.iter().cycle().take(1200) {
        let mutation = vocabulary.mutate(specimen, &mut random);
        let Ok(body) = read(&mutation.text) else { continue };
        let printed = printer::print(&body);
        let again = read(&printed).map(|body| printer::print(&body));
        assert_eq!(again.as_ref(), Ok(&printed), "{}", mutation.description);
        valid += 1;
    }
    assert!((100..600).contains(&valid), "{valid} are valid");
}

#[test]
fn text_that_is_cut_short_within_a_region_is_an_error() {
    let text = TEXTS[1];
    let inside = text.find("module @").unwrap() + 1..text.find("\n}\n").unwrap();
    for end in inside.filter(|&end| text.is_char_boundary(end)) {
        assert!(read(&text[..end]).is_err(), "{}", &text[..end]);
    }
}
