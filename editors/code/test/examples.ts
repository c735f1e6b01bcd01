// The example project, which has a manifest from the start.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { cpSync, readFileSync, rmSync } from "node:fs";
import path from "node:path";

import { kernel, manifest } from "./sources";
import { PROBLEM, type Workbench, variable, write } from "./workbench";

export function exampleProject(code: Workbench): void {
  const step = code.steps("examples");
  const project = path.join(code.root, "examples");
  const file = (name: string) => path.join(project, name);

  step("the example project opens with its target and final names", async () => {
    cpSync("../../examples", project, { recursive: true });
    code.configure("Machine", {});
    await code.load(project);
    await code.run("Focus on Problems View");
    await code.shows(PROBLEM, "renamed");
    await code.open(file("scan.mlir"));
    await code.shows(".statusbar", "vulkan1.1");
    await code.shows(".view-line", /→\s@tile_1/);
  });

  step("a missing extension is shown, and its fix clears it", async () => {
    await code.open(file("reduce.mlir"));
    await code.goBehind(readFileSync(file("reduce.mlir"), "utf8"), "<v1.3");
    await code.page.keyboard.press("Backspace");
    await code.page.keyboard.type("0");
    await code.page.keyboard.press("Escape");
    await (await code.shows(PROBLEM, "SPV_KHR_storage_buffer_storage_class")).dblclick();
    assert.match((await code.quickFixes()).join(), /SPV_KHR_storage_buffer_storage_class/);
    await code.page.keyboard.press("Enter");
    await code.shows(".view-line", "[SPV_KHR_storage_buffer_storage_class]");
    await code.errorCountIs(0);
    await code.run("Revert File");
  });

  step("a problem in an unopened binary opens at its op, and an empty binary says that it is", async () => {
    write(file("binaries/wide.txt"), kernel("wide", "%d = spirv.Constant 1.0 : f64\n%e = spirv.FNegate %d : f64"));
    execFileSync(variable("SPVWELD"), ["convert", "--allow", "target", "wide.txt", "-o", "wide.spv"], { cwd: file("binaries") });
    write(file("binaries/spvweld.toml"), manifest("out/all.spv", ["wide.spv"]));
    await (await code.shows(PROBLEM, "Float64")).dblclick();
    await code.shows(".view-line", /spirv\.func\s@wide/);
    await code.shows(".statusbar", /Ln [2-9]/);
    await code.errorCountIs(1);
    write(file("binaries/wide.spv"), "");
    await code.shows(".view-line", /empty/);
    await code.run("Close All Editor Groups");
    rmSync(file("binaries"), { recursive: true });
    await code.errorCountIs(0);
  });

  step("another extension that highlights MLIR keeps its files", async () => {
    // This stands in for LLVM's extension, by claiming the same language.
    const other = path.join(code.root, "other");
    write(path.join(other, "grammar.json"), JSON.stringify({ scopeName: "source.mlir", patterns: [] }));
    const contributes = {
      languages: [{ id: "mlir", aliases: ["MLIR"], extensions: [".mlir"] }],
      grammars: [{ language: "mlir", scopeName: "source.mlir", path: "grammar.json" }],
    };
    const manifest = { name: "other", publisher: "test", version: "1.0.0", engines: { vscode: "^1.91.0" }, files: ["grammar.json"], contributes };
    write(path.join(other, "package.json"), JSON.stringify(manifest));
    write(file("second.mlir"), readFileSync(file("scan.mlir"), "utf8").replaceAll("@scan", "@second"));
    const vsix = path.join(code.root, "other.vsix");
    const flags = ["--no-dependencies", "--allow-missing-repository", "--skip-license"];
    execFileSync("vsce", ["package", ...flags, "--out", vsix], { cwd: other });
    code.install(vsix);
    await code.load(project);
    await code.open(file("second.mlir"));
    await code.shows(".view-line", /→\s@tile_2/);
    await code.shows("[id='status.editor.mode']", /^\s*MLIR\s*$/);
  });

  step("a program that never answers is reported, and replaced when the setting changes", async () => {
    const program = path.join(code.root, "never-answers");
    write(program, "#!/bin/sh\nexec sleep 600\n", 0o755);
    code.configure("Machine", { "spvweld.server.path": program });
    await code.shows(".statusbar", "spvweld: not answering");
    code.configure("Machine", {});
    await code.shows(".statusbar", "vulkan1.1");
  });
}
