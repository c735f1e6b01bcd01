//! Which manifests the search of the editor's folders finds.

use super::*;

const UNKNOWN_OP: &str = "syntax/unknown-name";

#[cfg(unix)]
#[test]
fn a_linked_folder_is_searched_unless_it_has_a_path_of_its_own() {
    let project = Project::new(&[("own/spvweld.toml", MANIFEST), ("own/a.mlir", "bad")]);
    project.write("../apart/spvweld.toml", MANIFEST);
    project.write("../apart/a.mlir", "bad");
    for (target, link) in
        [("../apart", "linked"), ("own", "alias"), ("..", "up"), (".", "own/loop")]
    {
        std::os::unix::fs::symlink(target, project.path(link)).unwrap();
    }
    let mut editor = project.start(json!({}));
    editor.diagnostics_once("linked/a.mlir", has(UNKNOWN_OP));
    editor.diagnostics_once("own/a.mlir", has(UNKNOWN_OP));
}

#[test]
fn the_search_follows_changes_to_a_gitignore() {
    let project = Project::new(&[(".gitignore", "made\n")]);
    for folder in ["made", "own"] {
        project.write(&format!("{folder}/spvweld.toml"), MANIFEST);
        project.write(&format!("{folder}/a.mlir"), "bad");
    }
    let mut editor = project.start(json!({}));
    editor.diagnostics_once("own/a.mlir", has(UNKNOWN_OP));
    std::fs::write(project.path(".gitignore"), "own\n").unwrap();
    editor.diagnostics_once("made/a.mlir", has(UNKNOWN_OP));
    editor.diagnostics_once("own/a.mlir", <[Shown]>::is_empty);
}
