// One session in real VS Code. Each test goes on from where the one before left the window.

import { execFileSync } from "node:child_process";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import path from "node:path";
import { after, before, test } from "node:test";

import { Workbench, variable } from "./workbench";

const PROBLEM = ".markers-panel .monaco-list-row";

const code = new Workbench();
const source = (name: string) => readFileSync(path.join(code.project, name), "utf8");

before(() => code.start());
after(() => code.stop());

/** Keeps a picture of the end of the test, be that a failure. */
function step(name: string, body: () => Promise<void>): void {
  void test(name, () => body().finally(() => code.screenshot(name)));
}

/** Puts the cursor just behind the first `text` of the file as it is on the disk. */
async function goBehind(name: string, text: string): Promise<void> {
  const lines = source(name).slice(0, source(name).indexOf(text) + text.length).split("\n");
  await code.goTo(lines.length, (lines.at(-1)?.length ?? 0) + 1);
}

async function errorCountIs(count: number): Promise<void> {
  const label = count === 0 ? ":not([aria-label*='Errors'])" : `[aria-label*='Errors: ${String(count)}']`;
  await code.page.locator(`[id='status.problems']${label}`).waitFor();
}

step("the example project opens with its target and final names", async () => {
  await code.open("scan.mlir");
  await code.shows(".statusbar", "vulkan1.1");
  await code.shows(".statusbar", "SPIR-V MLIR");
  await code.shows(".view-line", /→\s@tile_1/);
  await code.run("Focus on Problems View");
});

step("a missing extension is shown, and its fix clears it", async () => {
  await code.open("reduce.mlir");
  await goBehind("reduce.mlir", "<v1.3");
  await code.page.keyboard.press("Backspace");
  await code.page.keyboard.type("0");
  await code.page.keyboard.press("Escape");
  await (await code.shows(PROBLEM, "SPV_KHR_storage_buffer_storage_class")).dblclick();
  await code.page.locator(".monaco-editor .lightBulbWidget, .monaco-editor .codicon[class*='lightbulb']").first().waitFor();
  await code.page.keyboard.press("Control+Period");
  await code.shows(".action-widget .monaco-list-row.focused", "SPV_KHR_storage_buffer_storage_class");
  await code.screenshot("the fixes on offer");
  await code.page.keyboard.press("Enter");
  await code.shows(".view-line", "[SPV_KHR_storage_buffer_storage_class]");
  await errorCountIs(0);
});

step("a clashing entry point names the other file", async () => {
  await code.open("scan.mlir");
  await goBehind("scan.mlir", '"GLCompute" @sc');
  await code.page.keyboard.press("Control+F2");
  await code.shows(".statusbar", "3 selections");
  await code.page.keyboard.type("reduce");
  await code.page.keyboard.press("Escape");
  await code.shows(PROBLEM, /reduce\.mlir.*entry point/);
  await errorCountIs(1);
  await goBehind("scan.mlir", "spirv.Entry");
  await code.page.keyboard.press("Control+k");
  await code.page.keyboard.press("Control+i");
  await code.shows(".monaco-hover", /reduce\.mlir.*entry point/);
});

step("the combined module follows the source", async () => {
  const beside = ".editor-group-container:not(.active) .view-line";
  await code.run("Show Combined Module");
  await code.shows(beside, /cannot\sbe\slinked/);
  await code.run("Revert File");
  await code.shows(beside, /spirv\.GlobalVariable\s@global_id/);
});

step("a binary opens as read-only text with its diagnostics", async () => {
  await code.run("Close Editors in Other Groups");
  writeFileSync(path.join(code.root, "old.mlir"), source("reduce.mlir").replace("v1.3", "v1.0"));
  execFileSync(variable("SPVWELD"), ["convert", "--allow", "target", "../old.mlir", "-o", "old.spv"], { cwd: code.project });
  await code.open("old.spv");
  await code.shows(".view-line", /requires\s#spirv\.vce<v1\.0/);
  await code.shows(PROBLEM, /SPV_KHR_storage_buffer_storage_class.*word/);
  await code.page.locator(".monaco-editor .squiggly-error").first().waitFor();
  await code.goTo(1, 2);
  await code.page.keyboard.type("x");
  await code.shows(".monaco-editor-overlaymessage", "read-only");
});

step("another extension that highlights MLIR keeps its files", async () => {
  // This stands in for LLVM's extension, by claiming the same language.
  const other = path.join(code.root, "other");
  mkdirSync(other, { recursive: true });
  writeFileSync(path.join(other, "grammar.json"), JSON.stringify({ scopeName: "source.mlir", patterns: [] }));
  const contributes = {
    languages: [{ id: "mlir", aliases: ["MLIR"], extensions: [".mlir"] }],
    grammars: [{ language: "mlir", scopeName: "source.mlir", path: "grammar.json" }],
  };
  const manifest = { name: "other", publisher: "test", version: "1.0.0", engines: { vscode: "^1.91.0" }, files: ["grammar.json"], contributes };
  writeFileSync(path.join(other, "package.json"), JSON.stringify(manifest));
  writeFileSync(path.join(code.project, "second.mlir"), source("scan.mlir").replaceAll("@scan", "@second"));
  const vsix = path.join(code.root, "other.vsix");
  const flags = ["--no-dependencies", "--allow-missing-repository", "--skip-license"];
  execFileSync("vsce", ["package", ...flags, "--out", vsix], { cwd: other });
  code.install(vsix);
  await code.load();
  await code.open("second.mlir");
  await code.shows(".view-line", /→\s@tile_2/);
  await code.shows("[id='status.editor.mode']", /^\s*MLIR\s*$/);
});

step("a missing server is explained", async () => {
  code.configure("Machine", { "spvweld.server.path": "/no/such/spvweld" });
  await code.shows(".notification-list-item", "Cannot run the spvweld server");
});
