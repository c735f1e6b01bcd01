//! Navigation, hover, completion, colours, folds and formatting.

use super::*;

const THREE_ERRORS: &str = include_str!("data/three-errors.mlir");

fn hover(editor: &mut Editor, name: &str, context: &str) -> String {
    ask(editor, "hover", name, context)["contents"]["value"].as_str().expect("a hover").to_owned()
}

fn strings<'a>(items: &'a Value, key: &str) -> Vec<&'a str> {
    list(items).iter().map(|item| item[key].as_str().expect("a string")).collect()
}

#[test]
fn a_file_with_three_errors_is_still_navigable() {
    let (_project, mut editor) = open_text(THREE_ERRORS);
    let lines: Vec<u64> = editor.diagnostics("a.mlir").iter().map(|it| it.line).collect();
    assert_eq!(lines, [3, 7, 11]);
    let definition = ask(&mut editor, "definition", "a.mlir", "Call @fi|ne");
    assert_eq!(places(&editor, &definition), ["a.mlir:13:@fine"]);
    let references = ask(&mut editor, "references", "a.mlir", "FMul %x %|x");
    assert_eq!(places(&editor, &references), ["a.mlir:6:%x", "a.mlir:7:%x", "a.mlir:7:%x"]);
    assert!(hover(&mut editor, "a.mlir", "Call @fi|ne").contains("@fine : (i32) -> i32"));
    assert!(hover(&mut editor, "a.mlir", "FMul %|x").contains("%x : f32"));
    assert_eq!(list(&ask(&mut editor, "documentHighlight", "a.mlir", "@r|un")).len(), 3);
    let outline = editor.request("textDocument/documentSymbol", editor.about("a.mlir", json!({})));
    assert_eq!(
        strings(&outline[0]["children"], "name"),
        ["@first", "@second", "@third", "@fine", "@run"]
    );
}

#[test]
fn a_module_inside_a_foreign_op_is_checked_and_navigable() {
    let (_project, mut editor) = open_text(include_str!("data/foreign-wrapper.mlir"));
    assert_eq!(editor.diagnostics("a.mlir"), []);
    let definition = ask(&mut editor, "definition", "a.mlir", "Call @fi|ne");
    assert_eq!(places(&editor, &definition), ["a.mlir:3:@fine"]);
    editor.replace("a.mlir", "%x, %x", "%x, %y");
    assert_eq!(errors(&editor.diagnostics("a.mlir")), ["verify/undefined"]);
}

#[test]
fn an_import_leads_to_its_export() {
    let project = Project::linked();
    let mut editor = project.open("caller.mlir");
    let definition = ask(&mut editor, "definition", "caller.mlir", "Call @tw|ice");
    assert_eq!(places(&editor, &definition), ["library.mlir:2:@twice"]);
    let references = ask(&mut editor, "references", "caller.mlir", "Call @tw|ice");
    assert_eq!(
        places(&editor, &references),
        ["caller.mlir:2:@twice", "caller.mlir:5:@twice", "library.mlir:2:@twice"]
    );
    assert_eq!(
        strings(&editor.request("workspace/symbol", json!({ "query": "SQr" })), "name"),
        ["@square"]
    );
}

#[test]
fn hover_tells_what_an_op_requires_and_why_a_capability_is_there() {
    let text = KERNEL.replace("[Shader]", "[Shader, Float64, Int8]").replace(
        "    spirv.Return\n",
        "    %d = spirv.Constant 1.0 : f64\n    %e = spirv.GroupNonUniformElect <Subgroup> : i1\n    %f = spirv.GL.NMax %d, %d : f64\n    spirv.Return\n",
    );
    let (_project, mut editor) = open_text(&text);
    for (context, expected) in [
        ("spirv.GroupNonUniform|Elect", "`GroupNonUniform`"),
        ("spirv.GroupNonUniform|Elect", "1.3"),
        ("%d = spirv.Con|stant", "`Float64`"),
        ("spirv.GL.NM|ax", "`NMax` of `GLSL.std.450`"),
        ("Float|64", "line 9"),
        ("In|t8", "Nothing"),
        ("Sha|der", "`Matrix`"),
    ] {
        let shown = hover(&mut editor, "a.mlir", context);
        assert!(shown.contains(expected), "{context}: {shown}");
    }
}

#[test]
fn completion_offers_what_fits() {
    let project = Project::examples();
    let mut editor = project.open("reduce.mlir");
    let original = editor.text("reduce.mlir");
    let line = "%more = spirv.UGreaterThan %stride, %zero : i32";
    for (old, typed, offered, not_offered) in [
        (line, "%more = spirv.UGr|", "spirv.UGreaterThan", "%zero"),
        (line, "%more = spirv.GL.NM|", "spirv.GL.NMax", "%zero"),
        (line, "%more = spirv.IAdd %|", "%stride", "%larger"),
        (line, "%more = spirv.IAdd %one, %|", "%half", "%more"),
        (line, "spirv.Branch ^|", "^continue", "^fold"),
        (line, "%more = spirv.FunctionCall @|", "@combine", "%zero"),
        (line, "%more = spirv.Load \"|", "Workgroup", "Shader"),
        (line, "spirv.ControlBarrier <Sub|", "Subgroup", "Private"),
        (line, "%more = spirv.Undef : !|", "!slot", "#spirv.vce"),
        (line, "%more = spirv.Undef : !spirv.ptr<i32, |>", "Function", "Subgroup"),
        ("[Shader]", "[Shader, |]", "Int64", "SPV_KHR_8bit_storage"),
        ("[]>", "[SPV_|]>", "SPV_KHR_8bit_storage", "Int64"),
        ("GlobalInvocationId", "Loc|", "LocalInvocationId", "Int64"),
    ] {
        let (length, start) = (editor.text("reduce.mlir").len(), original.find(old).unwrap());
        editor.change(
            "reduce.mlir",
            &[(0..length, &original), (start..start + old.len(), &typed.replace('|', ""))],
        );
        let context = format!("{}{typed}", &original[..start]);
        let items = ask(&mut editor, "completion", "reduce.mlir", &context);
        let labels = strings(&items, "label");
        assert!(labels.contains(&offered) && !labels.contains(&not_offered), "{typed}: {labels:?}");
    }
}

#[test]
fn a_huge_list_of_completions_is_narrowed_to_what_is_typed() {
    let values: String = (0..3000).map(|n| format!("%v{n} = spirv.Constant 1 : i32\n")).collect();
    let (_project, mut editor) =
        open_text(&format!("%first = spirv.Constant true\n{values}%r = spirv.IAdd %fst"));
    let narrowed = ask(&mut editor, "completion", "a.mlir", "%fst|");
    assert_eq!(narrowed["isIncomplete"], true);
    assert_eq!(strings(&narrowed["items"], "label"), ["%first"]);
    let nearest = ask(&mut editor, "completion", "a.mlir", "IAdd %|");
    assert_eq!(strings(&nearest["items"], "label")[..2], ["%v2999", "%v2998"]);
}

#[test]
fn on_a_line_with_many_errors_the_fix_at_the_cursor_comes_first() {
    let function = |n| format!("spirv.func @f{n}() \"None\" {{ spirv.Return }} ");
    let functions: String = (0..50).map(|n| function(n).repeat(2)).collect();
    let (_project, mut editor) =
        open_text(&format!("spirv.module Logical GLSL450 {{ {functions} }}"));
    let cursor =
        editor.at("a.mlir", &format!("{}spirv.func @|f45", function(45)), json!({}))["position"]
            .take();
    let at =
        json!({ "range": { "start": cursor, "end": cursor }, "context": { "diagnostics": [] } });
    let actions = editor.request("textDocument/codeAction", editor.about("a.mlir", at));
    assert_eq!(actions[0]["title"], "Rename `@f45` to `@f45_1`");
    assert_eq!(list(&actions).len(), 32);
}

#[test]
fn semantic_tokens_and_folds_cover_a_broken_file() {
    let (_project, mut editor) = open_text(THREE_ERRORS);
    let line = json!({ "range": { "start": { "line": 6, "character": 0 }, "end": { "line": 7, "character": 0 } } });
    let tokens = editor.request("textDocument/semanticTokens/range", editor.about("a.mlir", line));
    // `%r = spirv.FMul %x %x : f32`: a defined value, an op, two parameters and a type.
    let expected =
        [[6, 4, 2, 1, 1], [0, 5, 10, 0, 0], [0, 11, 2, 2, 0], [0, 3, 2, 2, 0], [0, 5, 3, 9, 0]];
    assert_eq!(tokens["data"], json!(expected.concat()));
    let folds = editor.request("textDocument/foldingRange", editor.about("a.mlir", json!({})));
    assert_eq!(
        list(&folds)[..2],
        [json!({ "startLine": 0, "endLine": 22 }), json!({ "startLine": 1, "endLine": 3 })]
    );
}

#[test]
fn formatting_tidies_all_but_an_op_with_an_error() {
    for tidy in [KERNEL.replace('\n', "\r\n"), THREE_ERRORS.to_owned()] {
        let (_project, mut editor) =
            open_text(&tidy.replace("    %r = spirv.I", "\t%r   =  spirv.I"));
        let options = json!({ "options": { "tabSize": 8, "insertSpaces": false } });
        let params = editor.about("a.mlir", options);
        let edits = editor.request("textDocument/formatting", params.clone());
        editor.apply_edits("a.mlir", &edits);
        assert_eq!(editor.text("a.mlir"), tidy);
        assert_eq!(editor.request("textDocument/formatting", params), json!([]));
    }
}

#[test]
fn the_snippets_of_the_extension_make_a_valid_module() {
    let snippets: Value =
        serde_json::from_str(include_str!("../../editors/code/snippets/spirv.json")).unwrap();
    let placeholder = regex_lite::Regex::new(r"\$\{\d[:|](\w+)[^}]*\}").unwrap();
    let expand = |name: &str, inside: &str| {
        let body = &snippets[name]["body"];
        let lines = body.as_array().map_or(std::slice::from_ref(body), |lines| lines);
        let text: String = lines.iter().flat_map(|line| [line.as_str().unwrap(), "\n"]).collect();
        placeholder.replace_all(&text, "$1").replace("$0", inside)
    };
    let numbers =
        ["start", "end", "step"].map(|name| format!("%{name} = spirv.Constant 1 : i32\n")).concat();
    let code =
        numbers + "%condition = spirv.Constant true\n" + &expand("Loop", &expand("Selection", ""));
    let items = ["Storage buffer", "Builtin", "Function"].map(|name| expand(name, "")).concat();
    let text = expand("Compute module", &code)
        .replace("  spirv.EntryPoint", &(items + "spirv.EntryPoint"));
    assert_eq!(snippets.as_object().unwrap().len(), 6);
    assert_eq!(open_text(&text).1.diagnostics("a.mlir"), []);
}

#[test]
fn no_request_fails_anywhere_in_a_text_that_is_cut_short() {
    let project = Project::examples();
    let mut editor = project.open("reduce.mlir");
    let original = editor.text("reduce.mlir").replace("Writes", "Écrit 😀");
    let mut random = fastrand::Rng::with_seed(6);
    for _ in 0..60 {
        let start = original.floor_char_boundary(random.usize(..original.len()));
        let end = original.floor_char_boundary(start + random.choice([1, 7, 90, 9000]).unwrap());
        let length = editor.text("reduce.mlir").len();
        editor.change(
            "reduce.mlir",
            &[
                (0..length, &original),
                (start..end, random.choice(["", "\"", "@", "é", "}"]).unwrap()),
            ],
        );
        let params = editor.at(
            "reduce.mlir",
            &format!("{}|", &original[..start]),
            json!({ "newName": "other" }),
        );
        for method in [
            "hover",
            "definition",
            "documentHighlight",
            "completion",
            "prepareRename",
            "documentSymbol",
            "semanticTokens/full",
            "foldingRange",
        ] {
            editor.request(&format!("textDocument/{method}"), params.clone());
        }
        let refusal = editor.try_request("textDocument/rename", params).err();
        assert!(refusal.as_ref().is_none_or(|error| error["code"] == -32803), "{refusal:?}");
    }
}
