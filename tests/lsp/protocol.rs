//! The server's life, and what it makes of messages that are wrong.

use super::*;

#[test]
fn malformed_messages_do_not_end_the_server() {
    let (_project, mut editor) = open_text(KERNEL);
    let bodies: [(&[u8], i32); 5] = [
        (b"{\"id\": 1, ", -32700),
        (b"\xff\xfe", -32700),
        (b"", -32700),
        (b"[1]", -32600),
        (b"{\"id\": {}, \"method\": \"shutdown\"}", -32600),
    ];
    for (body, code) in bodies {
        editor.send_bytes(
            &[format!("Content-Length: {}\r\n\r\n", body.len()).as_bytes(), body].concat(),
        );
        assert_eq!(editor.receive(|it| !it["error"].is_null())["error"]["code"], code);
    }
    for noise in ["no header\n", "Content-Length: many\r\n\r\n{}", "Content-Type: x\r\n\r\n{}"] {
        editor.send_bytes(noise.as_bytes());
        assert_eq!(editor.try_request("no/such", json!({})).unwrap_err()["code"], -32601);
    }
    assert_eq!(editor.try_request("textDocument/hover", json!([7])).unwrap_err()["code"], -32602);
    editor.notify("textDocument/didChange", json!({ "textDocument": 3 }));
    editor.notify("textDocument/didClose", editor.about("never opened.mlir", json!({})));
    editor.send(json!({ "id": 99, "result": null }));
    let far = json!({ "position": { "line": 4_000_000_000u32, "character": 4_000_000_000u32 } });
    for name in ["a.mlir", "never opened.mlir"] {
        assert_eq!(
            editor.request("textDocument/hover", editor.about(name, far.clone())),
            Value::Null
        );
    }
    editor.replace("a.mlir", "%x, %x", "%x, %y");
    assert_eq!(errors(&editor.diagnostics("a.mlir")), ["verify/undefined"]);
    assert!(editor.shut_down().success());
}

#[test]
fn a_length_that_the_input_does_not_have_allocates_nothing() {
    let input = "Content-Length: 999999999999999\r\n\r\n{}";
    crate::scratch().spvweld("lsp").stdin(input).run().success();
}

#[test]
fn each_request_gets_one_answer_however_edits_and_cancellations_fall() {
    let (_project, mut editor) = open_text(&test_support::Workload::STANDARD.text(0));
    let ids = 1000..1060u64;
    for id in ids.clone() {
        let params = editor.about("a.mlir", json!({}));
        editor.send(
            json!({ "id": id, "method": "textDocument/semanticTokens/full", "params": params }),
        );
        match id % 3 {
            0 => editor.notify("$/cancelRequest", json!({ "id": id })),
            _ => editor.change("a.mlir", &[(0..0, "\n")]),
        }
    }
    let mut answered = Vec::new();
    for _ in ids.clone() {
        let answer = editor.receive(|it| it["id"].is_u64());
        let code = &answer["error"]["code"];
        assert!(
            answer["result"]["data"].is_array() || code == -32800 || code == -32801,
            "{answer}"
        );
        answered.extend(answer["id"].as_u64());
    }
    answered.sort_unstable();
    assert_eq!(answered, Vec::from_iter(ids));
    assert_eq!(errors(&editor.diagnostics("a.mlir")), [""; 0]);
}

#[test]
fn a_byte_order_mark_and_a_whole_new_text_keep_positions_right() {
    let (_project, mut editor) = open_text("\u{feff}%a = spirv.Constant 1 : i32\r\n");
    editor.replace("a.mlir", "Constant", "Konstant");
    let (shown, text) = (editor.diagnostics("a.mlir"), editor.text("a.mlir"));
    assert_eq!(&text[editor.bytes(&text, &shown[0].json["range"])], "spirv.Konstant");

    let mut params = editor.prepare_changes("a.mlir", &[(0..text.len(), KERNEL)]);
    params["contentChanges"] = json!([{ "text": KERNEL }]);
    editor.notify("textDocument/didChange", params);
    assert_eq!(editor.diagnostics("a.mlir"), []);
}

#[test]
fn each_line_ending_of_the_protocol_ends_a_line() {
    let project = Project::new(&[]);
    project.write("device.json", include_str!("../../examples/targets/device.json"));
    for ending in ["\n", "\r\n", "\r"] {
        project.write("a.mlir", include_str!("data/double.mlir").replace('\n', ending));
        let mut editor = project.start(json!({}));
        editor.open("a.mlir");
        let position = |character| json!({ "line": 2, "character": character });
        let change =
            json!({ "range": { "start": position(14), "end": position(15) }, "text": "g" });
        let mut params = editor.prepare_changes("a.mlir", &[]);
        params["contentChanges"] = json!([change]);
        editor.notify("textDocument/didChange", params);
        let at = editor.about("a.mlir", json!({ "position": position(14) }));
        assert_eq!(editor.request("textDocument/prepareRename", at)["placeholder"], "g");

        let settings = json!({ "settings": { "spvweld": { "target": "device.json" } } });
        editor.notify("workspace/didChangeConfiguration", settings);
        let shown = editor.diagnostics_once("a.mlir", has("target/unsupported"));
        let lines: Vec<_> = shown.iter().filter(|it| it.is_error()).map(|it| it.line).collect();
        assert_eq!(lines, [3], "{ending:?}: {shown:#?}");
    }
}

#[test]
fn unknown_values_among_the_capabilities_are_passed_over() {
    let project = Project::new(&[("a.mlir", KERNEL)]);
    let capabilities = json!({
        "textDocument": {
            "foldingRange": { "foldingRangeKind": { "valueSet": ["comment", "custom"] } },
            "hover": { "contentFormat": ["asciidoc", "markdown"] },
        },
        "workspace": { "workspaceEdit": { "resourceOperations": ["create", "copy"] } },
    });
    let mut editor = project.start(json!({ "capabilities": capabilities, "trace": "loud" }));
    editor.open("a.mlir");
    assert_eq!(ask(&mut editor, "hover", "a.mlir", "IMul %|x")["contents"]["kind"], "markdown");
}

#[test]
fn a_client_without_markdown_or_nested_symbols_gets_neither() {
    let project = Project::new(&[("a.mlir", &KERNEL.replace("module", "module @all"))]);
    let mut editor = project.start(json!({ "capabilities": {} }));
    editor.open("a.mlir");
    let hover = ask(&mut editor, "hover", "a.mlir", "IMul %|x");
    assert_eq!(hover["contents"], json!({ "kind": "plaintext", "value": "%x : i32" }));
    let symbols = editor.request("textDocument/documentSymbol", editor.about("a.mlir", json!({})));
    assert_eq!(
        (&symbols[1]["name"], &symbols[1]["containerName"]),
        (&json!("@fine"), &symbols[0]["name"])
    );
    assert_eq!(symbols[1]["location"]["range"]["start"]["line"], 1);
}
