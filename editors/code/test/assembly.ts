// SPIR-V assembly, as a file and as the text of a binary.

import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import path from "node:path";

import { PROBLEM, type Workbench, variable, write } from "./workbench";

export function assembly(code: Workbench): void {
  const project = path.join(code.root, "assembly");

  code.steps("assembly")("assembly is checked and fixed, and a binary is shown as it", async () => {
    const kernel = readFileSync("../../tests/assembly/kernel.spvasm", "utf8");
    write(path.join(project, "wide.spvasm"), kernel.replace("OpTypeFloat 32", "OpTypeFloat 64"));
    execFileSync(variable("SPVWELD"), ["convert", "-", "-o", "kernel.spv"], { cwd: project, input: kernel });
    code.configure("Machine", {});
    await code.load(project);
    await code.run("Focus on Problems View");
    await code.open(path.join(project, "wide.spvasm"));
    await code.shows("[id='status.editor.mode']", "SPIR-V Assembly");
    await (await code.shows(PROBLEM, "Float64")).dblclick();
    await code.quickFixes();
    await code.page.keyboard.press("Enter");
    await code.shows(".view-line", /OpCapability\sFloat64/);
    await code.errorCountIs(0);
    await code.run("Revert File");
    await code.open(path.join(project, "kernel.spv"));
    await code.shows(".view-line", /spirv\.module/);
    await code.run("Switch Between MLIR and Assembly");
    await code.shows(".view-line", /OpDecorate\s%gl_LocalInvocationIndex/);
  });
}
