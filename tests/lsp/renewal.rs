//! The server frees its types by starting afresh, and the client sees nothing of that.

use test_support::Invocation;

use super::*;

/// [`KERNEL`] with a function whose type no other `number` gives, and which takes `bytes` to keep.
fn with_new_type(number: usize, bytes: usize) -> String {
    let name = format!("s{number}_{}", "x".repeat(bytes));
    let global =
        format!("  spirv.GlobalVariable @g : !spirv.ptr<!spirv.struct<{name}, (i32)>, Private>\n");
    KERNEL.replacen("  spirv.func", &(global + "  spirv.func"), 1)
}

/// Gives `a.mlir` a type that takes 60 kB, and waits for its diagnostics.
fn type_a_large_type(editor: &mut Editor, number: usize) {
    let length = editor.text("a.mlir").len();
    editor.change("a.mlir", &[(0..length, &with_new_type(number, 60_000))]);
    assert_eq!(errors(&editor.diagnostics("a.mlir")), [""; 0]);
}

/// Each relaunch has a folder of its own in its environment, and each supervised child an id.
fn image(editor: &Editor) -> Vec<u8> {
    let id = editor.process_id();
    let read = |name: &str| std::fs::read(format!("/proc/{id}/{name}")).expect("this is Linux");
    [read("environ"), read(&format!("task/{id}/children"))].concat()
}

fn type_until_renewed(editor: &mut Editor, first_number: usize) {
    let before = image(editor);
    let is_renewed = |number| {
        type_a_large_type(editor, number);
        image(editor) != before
    };
    assert!((first_number..first_number + 1000).any(is_renewed), "the server was not renewed");
    // The new image answers only once it has taken over.
    editor.request("spvweld/status", editor.about("a.mlir", json!({})));
}

#[test]
fn a_renewal_keeps_all_state_and_outlasts_the_file_of_the_program() {
    for arguments in ["lsp --allow target/unneeded", "lsp --allow target/unneeded --supervise"] {
        let unneeded = KERNEL.replace("[Shader]", "[Shader, Int64]");
        let project = Project::new(&[("a.mlir", KERNEL), ("loose.mlir", &unneeded)]);
        project.write("sub/spvweld.toml", MANIFEST);
        project.write("sub/b.mlir", KERNEL);
        project.write("sub/c.mlir", KERNEL);
        let (program, temporary) = (project.0.path("spvweld"), project.0.path("temporary"));
        // A program that this process copied could still be open for writing in one of its forks.
        Invocation::new("cp").arg(env!("CARGO_BIN_EXE_spvweld")).arg(&program).run().success();
        std::fs::create_dir(&temporary).unwrap();
        let server = Invocation::new(&program).words(arguments).env("TMPDIR", &temporary);
        let mut editor = Editor::start(&server, &project.path(""), json!({}));
        let settings = json!({ "settings": { "spvweld": { "target": "vulkan1.2" } } });
        editor.notify("workspace/didChangeConfiguration", settings);
        ["a.mlir", "loose.mlir"].into_iter().for_each(|name| editor.open(name));
        editor.change("loose.mlir", &[(0..0, "\u{feff}/* not saved */")]);
        let unsaved = editor.diagnostics("loose.mlir");
        editor.diagnostics_once("sub/b.mlir", has("link/entry-point-clash"));
        editor.diagnostics_once("sub/c.mlir", has("link/entry-point-clash"));

        editor.take_published_uris();
        std::fs::remove_file(&program).unwrap();
        type_until_renewed(&mut editor, 0);
        std::fs::write(&program, "another program").unwrap();
        type_until_renewed(&mut editor, 1000);
        assert_eq!(editor.take_published_uris(), [editor.uri("a.mlir")].into(), "{arguments}");

        let status = editor.request("spvweld/status", editor.about("a.mlir", json!({})));
        assert_eq!(status["targets"], json!(["vulkan1.2"]));
        editor.change("loose.mlir", &[]);
        assert_eq!(editor.diagnostics("loose.mlir"), unsaved);
        editor.replace("loose.mlir", "/* not saved */", "");
        assert_eq!(editor.diagnostics("loose.mlir"), []);
        std::fs::remove_file(project.path("sub/c.mlir")).unwrap();
        editor.diagnostics_once("sub/c.mlir", <[_]>::is_empty);
        let name = std::fs::read_to_string(format!("/proc/{}/comm", editor.process_id()));
        assert_eq!(name.unwrap(), "spvweld\n");
        assert!(editor.shut_down().success());
        assert_eq!(temporary.read_dir().unwrap().count(), 0);
    }
}

#[test]
fn no_message_is_lost_or_answered_twice_across_a_renewal() {
    let (_project, mut editor) = open_text(&with_new_type(0, 60_000));
    let first_image = image(&editor);
    // A renewal may fall due while the server has read any part of two requests.
    for number in 1..=250 {
        editor.replace("a.mlir", &format!("<s{}_", number - 1), &format!("<s{number}_"));
        let params = editor.about("a.mlir", json!({}));
        let request =
            |id| Editor::frame(json!({ "id": id, "method": "spvweld/status", "params": params }));
        let ids = [1000 + 2 * number, 1001 + 2 * number];
        let bytes = ids.map(request).concat();
        let (head, tail) = bytes.split_at(number * 7 % bytes.len());
        editor.send_bytes(head);
        editor.diagnostics("a.mlir");
        editor.send_bytes(tail);
        let answer = editor.receive(|it| it["id"] == ids[1]);
        assert!(answer["result"].is_object(), "{answer}");
    }
    assert_ne!(image(&editor), first_image);
    // The server answers this after all else.
    editor.request("shutdown", Value::Null);
    let mut answered =
        Vec::from_iter(editor.answered_ids().iter().copied().filter(|&id| id > 1000));
    answered.sort_unstable();
    assert_eq!(answered, Vec::from_iter(1002..=1501));
}

#[test]
fn a_server_that_cannot_be_renewed_goes_on() {
    let project = Project::new(&[("a.mlir", KERNEL)]);
    let server = project.0.spvweld("lsp").env("TMPDIR", project.path("missing"));
    let mut editor = Editor::start(&server, &project.path(""), json!({}));
    editor.open("a.mlir");
    let first_image = image(&editor);
    (0..100).for_each(|number| type_a_large_type(&mut editor, number));
    assert_eq!(image(&editor), first_image);
    assert!(editor.shut_down().success());
}

#[test]
fn memory_is_flat_over_ten_thousand_edits_that_each_bring_new_types() {
    let project = Project::new(&[("a.mlir", &with_new_type(0, 4000))]);
    let mut editor = project.open("a.mlir");
    // Without renewal the second half would add the 20 MB of its names alone.
    let mut peaks = [0; 2];
    for number in 1..=10_000 {
        editor.replace("a.mlir", &format!("<s{}_", number - 1), &format!("<s{number}_"));
        assert_eq!(errors(&editor.diagnostics("a.mlir")), [""; 0]);
        if number % 50 == 0 {
            let peak = &mut peaks[usize::from(number > 5000)];
            *peak = editor.resident_bytes().max(*peak);
        }
    }
    assert!(peaks[1] < peaks[0] + (8 << 20), "the peaks of the two halves are {peaks:?}");
}
