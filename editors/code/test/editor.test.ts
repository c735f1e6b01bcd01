// One run of real VS Code. Each test goes on from where the one before left the window.

import { mkdirSync } from "node:fs";
import path from "node:path";
import { after, before } from "node:test";

import { assembly } from "./assembly";
import { everydayJobs } from "./everyday";
import { exampleProject } from "./examples";
import { Workbench, write } from "./workbench";

const code = new Workbench();
const folder = path.join(code.root, "mes noyaux é");
const [firstRoot, secondRoot] = [path.join(code.root, "first"), path.join(code.root, "second")];
const workspaceFile = path.join(code.root, "both.code-workspace");

before(async () => {
  for (const empty of [folder, firstRoot, secondRoot]) mkdirSync(empty);
  await code.start(["bin", path.join(folder, "bin"), path.join(firstRoot, "bin")]);
});
after(() => code.stop());

everydayJobs(code, {
  name: "empty folder",
  workspace: folder,
  first: folder,
  second: path.join(folder, "nested", "deeply"),
  configure: (settings) => {
    write(path.join(folder, ".vscode", "settings.json"), JSON.stringify(settings));
  },
});

everydayJobs(code, {
  name: "multi-root",
  workspace: workspaceFile,
  first: firstRoot,
  second: secondRoot,
  configure: (settings) => {
    write(workspaceFile, JSON.stringify({ folders: [{ path: firstRoot }, { path: secondRoot }], settings }));
  },
});

exampleProject(code);
assembly(code);
