//! What an edit computes again, as salsa's event log tells.

use salsa::plumbing::AsId;

use super::items;
use crate::{Contents, Database, File, check};

const KERNEL: &str = r#"!word = i32
spirv.module Logical GLSL450 requires #spirv.vce<v1.3, [Shader], []> {
  spirv.GlobalVariable @total : !spirv.ptr<i32, Private>
  spirv.func @square(%x: !word) -> i32 "None" {
    %r = spirv.IMul %x, %x : i32
    spirv.ReturnValue %r : i32
  }
  spirv.func @run() "None" {
    %c = spirv.Constant 3 : i32
    %r = spirv.FunctionCall @square(%c) : (i32) -> i32
    spirv.Return
  }
  spirv.EntryPoint "GLCompute" @run
  spirv.ExecutionMode @run "LocalSize", 8, 1, 1
}
"#;

struct Edited {
    executed: crate::Executions,
    /// The code and the text of each diagnostic.
    found: Vec<(&'static str, String)>,
}

impl Edited {
    fn count(&self, query: &str) -> usize {
        self.executed.count(query)
    }
}

/// Checks the kernel and builds its trees, then does both again after replacing `old` by `new`.
fn edit(old: &str, new: &str) -> Edited {
    let mut db = Database::with_event_log();
    let file = File::new(&db, "a.mlir".into(), Contents::from_text(KERNEL));
    let run = |db: &Database| {
        for placed in &items(db, file).functions {
            assert_eq!(placed.item.tree(db).to_string(), placed.item.text(db));
        }
        check(db, file)
    };
    assert_eq!(run(&db), []);
    db.take_executed();
    assert!(KERNEL.contains(old));
    let text = KERNEL.replacen(old, new, 1);
    file.update(&mut db, Contents::from_text(&text));
    let found = run(&db).into_iter().map(|found| match found.place.position {
        crate::Position::Text(span) => (found.code.name(), text[span.range()].to_owned()),
        other => panic!("text has no place like {other:?}"),
    });
    Edited { found: found.collect(), executed: db.take_executed() }
}

#[test]
fn an_edit_in_a_function_redoes_only_that_function() {
    let edited = edit("%x, %x", "%x, %y");
    assert_eq!(edited.found, [("verify/undefined", "%y".into())]);
    assert_eq!([edited.count("parse"), edited.count("verify")], [1, 1]);
    for query in ["verify_skeleton", "symbol_table", "outlined"] {
        assert_eq!(edited.count(query), 0, "{query}");
    }
}

#[test]
fn lines_above_a_function_verify_nothing() {
    for above in ["!word", "  spirv.func @square"] {
        let edited = edit(above, &format!("// A note.\n\n{above}"));
        assert_eq!(edited.found, []);
        assert_eq!(edited.count("items"), 1);
        for query in ["parse", "verify", "verify_skeleton", "symbol_table", "outlined"] {
            assert_eq!(edited.count(query), 0, "{query}");
        }
    }
}

#[test]
fn a_new_global_verifies_no_function() {
    let edited = edit(
        "  spirv.func",
        "  spirv.GlobalVariable @more : !spirv.ptr<f32, Private>\n  spirv.func",
    );
    assert_eq!([edited.count("verify_skeleton"), edited.count("verify")], [1, 0]);
}

#[test]
fn a_changed_signature_finds_its_callers_without_verifying_them() {
    let edited = edit("%x: !word", "%x: !word, %unused: f32");
    assert_eq!(edited.found, [("verify/symbol", "@square".into())]);
    assert_eq!(edited.count("verify"), 1);
}

#[test]
fn a_changed_alias_reaches_the_functions() {
    let codes: Vec<_> =
        edit("!word = i32", "!word = f32").found.into_iter().map(|(code, _)| code).collect();
    assert_eq!(codes, ["verify/type", "verify/type", "verify/symbol"]);
}

/// The kernel with a comment of one line before each of `places`, which makes its item large.
fn with_large_items(places: &[&str]) -> String {
    let padding = format!("// {}\n", "x".repeat(40_000));
    places.iter().fold(KERNEL.to_owned(), |text, it| text.replace(it, &(padding.clone() + it)))
}

#[test]
fn edits_of_large_items_give_what_a_new_database_does() {
    let large = with_large_items(&["    %r = ", "  spirv.EntryPoint"]);
    let found = |db: &Database, file| -> Vec<_> {
        check(db, file).into_iter().map(|it| it.map_places(|place| place.position)).collect()
    };
    let (mut db, mut random) = (Database::default(), fastrand::Rng::with_seed(1));
    let file = File::new(&db, "a.mlir".into(), Contents::from_text(&large));
    for _ in 0..100 {
        let mut lines: Vec<&str> = large.split_inclusive('\n').collect();
        for _ in 0..random.usize(..3) {
            let line = lines.remove(random.usize(..lines.len()));
            if random.bool() {
                lines.insert(random.usize(..lines.len()), line);
            }
        }
        let (contents, new_db) = (Contents::from_text(&lines.concat()), Database::default());
        file.update(&mut db, contents.clone());
        assert_eq!(found(&db, file), found(&new_db, File::new(&new_db, "a.mlir".into(), contents)));
    }
}

#[test]
fn each_version_of_a_large_function_or_skeleton_replaces_the_last() {
    let large = with_large_items(&["    %c = ", "  spirv.EntryPoint"]);
    let mut db = Database::with_event_log();
    let file = File::new(&db, "a.mlir".into(), Contents::from_text(&large));
    let mut edit = |old: &str, new: &str| {
        file.update(&mut db, Contents::from_text(&large.replace(old, new)));
        let found: Vec<_> = check(&db, file).iter().map(|it| it.code.name()).collect();
        let items = items(&db, file);
        let ids = [items.skeleton.as_id(), items.functions[1].item.as_id()];
        (ids, found, db.take_executed().count("verify"))
    };
    let (ids, ..) = edit("3 : i32", "4 : i32");
    assert_eq!(edit("(%c)", "(%d)"), (ids, vec!["verify/undefined"], 1));
    assert_eq!(edit("", ""), (ids, vec![], 1));
    assert_eq!(edit("\" @run", "\" @ran").1[0], "verify/undefined");
    assert_eq!(edit("!word = ", "\n\n!word = "), (ids, vec![], 0));
}
