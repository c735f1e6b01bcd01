//! Headless Neovim, set up by the lines that the manual gives.

use test_support::Invocation;

use super::*;

const SCRIPT: &str = r#"
vim.cmd("edit caller.mlir")
local function await(what, is_done)
  assert(vim.wait(60000, is_done, 10), "timed out waiting for " .. what)
end
await("the error", function() return #vim.diagnostic.get(0) > 0 end)
local found = vim.diagnostic.get(0)[1]
io.stdout:write(string.format("%s at %d:%d\n", found.code, found.lnum + 1, found.col + 1))

vim.cmd("%s/%missing/%c/")
await("the error to go", function() return #vim.diagnostic.get(0) == 0 end)
vim.fn.search("@twice(%c")
vim.lsp.buf.rename("double")
await("the rename", function() return vim.fn.search("@double", "n") > 0 end)
vim.cmd("wall")
"#;

#[test]
#[ignore = "needs Neovim"]
fn neovim_gets_diagnostics_and_renames_across_files() {
    let manual = std::fs::read_to_string(project_root().join("docs/editors.md")).unwrap();
    let set_up = manual.split("```lua\n").nth(1).and_then(|rest| rest.split("```").next()).unwrap();
    let project = Project::linked();
    project.write("caller.mlir", CALLER.replace("(%c)", "(%missing)"));
    project.write("test.lua", [set_up, SCRIPT].concat());

    let program_folder = std::path::Path::new(crate::SPVWELD).parent().unwrap().to_owned();
    let path = std::env::var_os("PATH").unwrap();
    let path =
        std::env::join_paths([program_folder].into_iter().chain(std::env::split_paths(&path)));
    let neovim = Invocation::new("nvim")
        .words("--headless --clean -n -l test.lua")
        .in_folder(project.path(""));
    let outcome =
        neovim.env("PATH", path.unwrap()).env("XDG_STATE_HOME", project.0.path("state")).run();

    assert_eq!(outcome.success().text(), "verify/undefined at 5:36\n");
    assert_eq!(project.0.read_text(project.path("caller.mlir")), CALLER.replace("twice", "double"));
    assert_eq!(
        project.0.read_text(project.path("library.mlir")),
        LIBRARY.replace("twice", "double")
    );
}
