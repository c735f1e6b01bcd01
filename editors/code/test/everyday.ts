// What a new user does, from a workspace that is empty and not yet trusted.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { existsSync, readFileSync, renameSync, rmSync, symlinkSync } from "node:fs";
import path from "node:path";

import { CALLER, LIBRARY, kernel, manifest } from "./sources";
import { PROBLEM, type Workbench, eventually, variable, write } from "./workbench";

export interface Layout {
  name: string;
  /** What the window opens. */
  workspace: string;
  /** The folder that `${workspaceFolder}` means. */
  first: string;
  /** A folder for a second project: a subfolder, or another root. */
  second: string;
  /** Replaces the workspace's own settings. */
  configure: (settings: Record<string, unknown>) => void;
}

const LINE = ".editor-group-container.active .view-line";
const LINE_BESIDE = ".editor-group-container:not(.active) .view-line";
const TARGET = "[id='spvweld.spvweld.spvweld.target']";
const TROUBLE = "[id='spvweld.spvweld.spvweld.server']";
const TOAST = ".notification-toast";

export function everydayJobs(code: Workbench, layout: Layout): void {
  const step = code.steps(layout.name);
  const first = (name: string) => path.join(layout.first, name);
  const second = (name: string) => path.join(layout.second, name);
  const read = (file: string) => readFileSync(file, "utf8");
  const spvweld = (...words: string[]) => execFileSync(variable("SPVWELD"), words, { cwd: layout.first, stdio: "pipe" });
  const press = (key: string) => code.page.keyboard.press(key);
  const type = (text: string) => code.page.keyboard.type(text);

  // The folder's own server is a script that notes each of its runs, with its process id.
  const ownServer = first("bin/own-server");
  const runs = path.join(code.root, `${layout.name}.runs`);
  const serverIds = () => (existsSync(runs) ? [...read(runs).matchAll(/^lsp (\d+)$/gm)].map((match) => Number(match[1])) : []);
  const signalServer = (signal: NodeJS.Signals) => process.kill(serverIds().at(-1) ?? assert.fail("no server has run"), signal);
  const useServer = (program: string, target = "") => {
    code.configure("Machine", { "spvweld.server.path": program, "spvweld.target": target });
  };

  step("a file with no manifest has its error, highlighting, fix and completion", async () => {
    layout.configure({});
    useServer("");
    await code.load(layout.workspace);
    const text = kernel("alpha", "%p = spirv.Variable : !spirv.ptr<f32, Function>\n    %v = spirv.Load \"Function\" %p : i32");
    write(first("a.mlir"), text);
    await code.run("Focus on Problems View");
    await code.open(first("a.mlir"));
    await code.shows(".statusbar", "SPIR-V MLIR");
    await code.shows(PROBLEM, "is used as");
    await code.goBehind(text, '"Function" %');
    assert.deepEqual(await code.quickFixes(), ["Change the type to `f32`"]);
    await press("Enter");
    await code.errorCountIs(0);
    await press("End");
    await press("Enter");
    await code.page.keyboard.insertText("%sum = spirv.FAdd %v, %v :");
    await type(" ");
    await code.shows(".suggest-widget .monaco-list-row.focused", "f32");
    await press("Enter");
    await code.shows(LINE, /FAdd\s%v,\s%v\s:\sf32/);
    // After a type that is typed in full, Enter starts a new line.
    await press("Enter");
    await code.page.keyboard.insertText("%product = spirv.FMul %v, %v :");
    await type(" ");
    await code.shows(".suggest-widget.visible .monaco-list-row.focused", "f32");
    // A key that comes before the answer to the last one closes the list.
    for (const typed of ["f", "f3", "f32"]) {
      await type(typed.slice(-1));
      await code.shows(".suggest-widget.visible .monaco-list-row.focused .highlight", typed);
    }
    await press("Enter");
    await code.shows(".statusbar", "Ln 7, Col 5");
    await press("Control+s");
    await code.errorCountIs(0);
  });

  step("the folder's program runs only once the folder is trusted", async () => {
    write(ownServer, `#!/bin/sh\necho "$1 $$" >> '${runs}'\nexec '${variable("SPVWELD")}' "$@"\n`, 0o755);
    await code.shows(".statusbar", "Restricted Mode");
    const link = path.join(code.root, `${layout.name}.link`);
    symlinkSync(ownServer, link);
    // Each choice comes with a target, which shows when the choice has been acted on.
    for (const [program, target] of [
      ["own-server", "vulkan1.2"],
      ["bin/own-server", "spv1.3"],
      [ownServer, "spv1.4"],
      [link, "spv1.5"],
      ["${workspaceFolder}/bin/own-server", "spv1.6"],
    ] as const) {
      useServer(program, target);
      await code.shows(TARGET, target);
    }
    layout.configure({ "spvweld.server.path": ownServer, "spvweld.target": "vulkan1.3" });
    await code.shows(TARGET, "vulkan1.3");
    layout.configure({});
    await code.shows(TARGET, "spv1.6");
    assert.ok(!existsSync(runs), "the folder's program ran in Restricted Mode");
    await code.run("Manage Workspace Trust");
    await code.page.locator(".workspace-trust-editor").getByRole("button", { name: /^Trust(?! Parent)/ }).first().click();
    await eventually("the folder's program runs", () => serverIds().length > 0);
    await code.page.locator(".monaco-modal-editor-block .codicon-close:visible").first().click();
    await code.page.locator(".workspace-trust-editor").waitFor({ state: "hidden" });
    await code.open(first("a.mlir"));
  });

  step("a half-typed target raises no toast, and a profile is read again", async () => {
    useServer("${workspaceFolder}/bin/own-server", "vulk");
    await code.shows(TARGET, "unknown target");
    assert.equal(await code.page.locator(TOAST, { hasText: "vulk" }).count(), 0);
    const profile = (version: string) =>
      JSON.stringify({ capabilities: { base: {} }, profiles: { VP_TEST: { "api-version": version, capabilities: ["base"] } } });
    write(first("device.json"), profile("1.0.0"));
    useServer("${workspaceFolder}/bin/own-server", "device.json");
    await code.errorCountIs(1);
    write(first("device.json"), profile("1.2.0"));
    await code.errorCountIs(0);
    useServer("${workspaceFolder}/bin/own-server");
    await code.shows(TARGET, "no target");
  });

  step("a manifest counts once it is made, at the root or elsewhere", async () => {
    write(first("b.mlir"), kernel("alphas"));
    spvweld("init");
    await code.page.locator(`${TARGET}[aria-label*='Linked into']`).waitFor();
    write(first("spvweld.toml"), manifest("out/all.spv", ["*.mlir"]));
    write(second("unopened.mlir"), kernel("gamma", "spirv.Unheard"));
    write(second("spvweld.toml"), manifest("out/second.spv", ["*.mlir"]));
    await code.shows(PROBLEM, "spirv.Unheard");
    rmSync(second("unopened.mlir"));
    rmSync(second("spvweld.toml"));
    await code.errorCountIs(0);
  });

  step("a conflict and its fix are shown where it is typed", async () => {
    const text = read(first("a.mlir"));
    await code.goBehind(text, '"GLCompute" @al');
    await press("Control+F2");
    await code.shows(".statusbar", "3 selections");
    await code.page.keyboard.insertText("alphas");
    await press("Escape");
    await code.errorCountIs(2);
    await code.page.locator(".editor-group-container.active .squiggly-error").first().waitFor();
    assert.equal(await code.page.locator(PROBLEM, { hasText: "is renamed" }).count(), 0);
    await code.goBehind(text, "spirv.Entry");
    assert.deepEqual(await code.quickFixes(), ["Rename `@alphas` to `@alphas_1`"]);
    await press("Enter");
    await code.errorCountIs(0);
    await code.run("Revert File");
  });

  step("the combined view has a module only when the build would", async () => {
    const hasModule = () => code.shows(LINE_BESIDE, /spirv\.func\s@alpha\(/);
    const hasNone = async (reason: RegExp) => {
      await code.shows(LINE_BESIDE, reason);
      await code.lacks(LINE_BESIDE, /spirv\.func/);
    };
    await code.run("Show Combined Module");
    await hasModule();
    await code.goBehind(read(first("a.mlir")), '"LocalSize", 8');
    await press("Backspace");
    await type("0");
    await hasNone(/a\.mlir/);
    await code.run("Revert File");
    await hasModule();
    for (const [name, broken, reason] of [
      ["b.mlir", kernel("alphas", "%d = spirv.Constant 1.0 : f64"), /Float64/],
      ["b.mlir", "", /empty/],
      ["spvweld.toml", "[[link", /spvweld\.toml/],
      ["spvweld.toml", manifest("out/other.spv", ["*.mlir"]), /^\/\/.*all\.spv/],
    ] as const) {
      const whole = read(first(name));
      write(first(name), broken);
      await hasNone(reason);
      write(first(name), whole);
      await hasModule();
    }
    renameSync(first("a.mlir"), first("a.old"));
    await code.lacks(LINE_BESIDE, /spirv\.func\s@alpha\(/);
    renameSync(first("a.old"), first("a.mlir"));
    await hasModule();
  });

  step("a binary opens as read-only text, and both views survive a reload", async () => {
    write(path.join(code.root, "wide.mlir"), kernel("wide", "%d = spirv.Constant 1.0 : f64"));
    spvweld("convert", "--allow", "target", path.join(code.root, "wide.mlir"), "-o", "wide.spv");
    await code.open(first("wide.spv"));
    await code.shows(PROBLEM, "Float64");
    await code.page.locator(".editor-group-container.active .squiggly-error").first().waitFor();
    await (await code.shows(LINE, /spirv\.func\s@wide/)).click();
    await type("x");
    await code.shows(".monaco-editor-overlaymessage", "read-only");
    const runCount = serverIds().length;
    await code.reload();
    await eventually("the server starts again", () => serverIds().length > runCount);
    await code.shows(LINE, /spirv\.func\s@wide/);
    await code.shows(LINE_BESIDE, /spirv\.func\s@alpha\(/);
    await code.errorCountIs(1);
  });

  step("no problem outlives its binary or its manifest", async () => {
    await code.run("Close All Editor Groups");
    await code.errorCountIs(0);
    await code.open(first("wide.spv"));
    await code.errorCountIs(1);
    renameSync(first("wide.spv"), first("moved.spv"));
    await code.lacks(LINE, /spirv\.func/);
    await code.run("Close All Editor Groups");
    await code.errorCountIs(0);

    write(first("b.mlir"), kernel("alpha"));
    await code.open(first("spvweld.toml"));
    await code.errorCountIs(2);
    rmSync(first("spvweld.toml"));
    await code.errorCountIs(0);
    await code.run("Close All Editor Groups");
  });

  step("the fixes of a duplicate export differ, and the first mends it", async () => {
    write(first("library.mlir"), LIBRARY);
    write(first("copy.mlir"), LIBRARY);
    write(first("caller.mlir"), CALLER);
    write(first("spvweld.toml"), manifest("out/all.spv", ["caller.mlir", "library.mlir", "copy.mlir"]));
    await code.open(first("copy.mlir"));
    await code.errorCountIs(2);
    await code.goBehind(LIBRARY, "@hel");
    const titles = await code.quickFixes();
    assert.deepEqual(titles, [...new Set(titles)]);
    await press("Enter");
    await code.errorCountIs(0);
    await press("Control+s");
  });

  step("a rename reaches the groups of other manifests, despite a typo", async () => {
    const mistyped = LIBRARY.replace("i32", "i3z");
    write(first("library.mlir"), mistyped);
    write(second("caller.mlir"), CALLER.replace("spirv.Return", "spirv.Unheard\n    spirv.Return"));
    write(second("spvweld.toml"), manifest("out/second.spv", ["caller.mlir", path.relative(layout.second, first("library.mlir"))]));
    await code.open(first("library.mlir"));
    await code.shows(PROBLEM, "spirv.Unheard");
    await code.goBehind(mistyped, "@hel");
    await press("F2");
    await code.page.locator(".rename-box input").fill("worker");
    await press("Enter");
    const files = [first("library.mlir"), first("caller.mlir"), second("caller.mlir")];
    await eventually("all three files are renamed", () => files.map(read).every((text) => text.includes("worker") && !text.includes("helper")));
  });

  step("two groups with one output are told apart", async () => {
    // These files are new, since VS Code may still be saving those of the rename.
    write(first("common.mlir"), LIBRARY);
    write(first("user.mlir"), CALLER);
    write(second("user.mlir"), CALLER.replaceAll("@run", "@elsewhere"));
    const whole = manifest("out/all.spv", ["user.mlir", path.relative(layout.second, first("common.mlir"))]);
    write(first("spvweld.toml"), manifest("out/all.spv", ["user.mlir", "common.mlir"]));
    write(second("spvweld.toml"), whole);
    await code.open(first("common.mlir"));
    await code.page.locator(`${TARGET}[aria-label*='out/all.spv, out/all.spv']`).waitFor();
    await code.run("Show Combined Module");
    await (await code.shows(".quick-input-list .monaco-list-row", `${path.basename(layout.second)}/spvweld.toml`)).click();
    await code.shows(LINE_BESIDE, /spirv\.func\s@elsewhere\(/);
    write(second("spvweld.toml"), "[[link");
    await code.shows(LINE_BESIDE, /not\sTOML/);
    write(second("spvweld.toml"), whole);
    write(second("user.mlir"), CALLER.replace("spirv.Return", "spirv.Unseen\n    spirv.Return"));
    await code.shows(PROBLEM, "spirv.Unseen");
  });

  step("a server that is wrong, hangs or keeps dying is reported, and can be restarted", async () => {
    const isReported = async (summary: string) => {
      await code.shows(TROUBLE, summary);
      await code.page.locator(TARGET).waitFor({ state: "hidden" });
    };
    const restart = async () => {
      await code.page.locator(TROUBLE).click();
      await code.page.locator(TOAST).getByRole("button", { name: "Restart Server" }).click();
      await code.page.locator(TARGET).waitFor();
      await code.shows(PROBLEM, "spirv.Unseen");
    };
    signalServer("SIGSTOP");
    await isReported("not answering");
    await restart();

    for (let deaths = 1; deaths <= 5; deaths++) {
      const runCount = serverIds().length;
      signalServer("SIGKILL");
      await eventually("the server starts again", () => deaths === 5 || serverIds().length > runCount);
    }
    await isReported("stopped");
    assert.equal(await code.page.locator(TOAST, { hasText: /connection|server/i }).count(), 0);
    await code.run("Show Combined Module");
    await code.shows(TOAST, "has died 5 times");
    await restart();

    const other = path.join(code.root, "other-program");
    write(other, "#!/bin/sh\necho something else\n", 0o755);
    useServer(other);
    await isReported("wrong program");
    useServer("/no/such/spvweld");
    await isReported("not found");
  });
}
