// Small modules and manifests for the tests.

function module(capabilities: string, items: string): string {
  return `spirv.module Logical GLSL450 requires #spirv.vce<v1.3, [${capabilities}], []> {\n${items}}\n`;
}

function linkage(name: string, type: "Import" | "Export"): string {
  return `attributes {linkage_attributes = #spirv.linkage_attributes<linkage_name = "${name}", linkage_type = <${type}>>}`;
}

function entryPoint(name: string, body: string): string {
  return `  spirv.func @${name}() "None" {
    ${body}
    spirv.Return
  }
  spirv.EntryPoint "GLCompute" @${name}
  spirv.ExecutionMode @${name} "LocalSize", 8, 1, 1
`;
}

export function kernel(name: string, body = ""): string {
  return module("Shader", entryPoint(name, body));
}

export const LIBRARY = module(
  "Shader, Linkage",
  `  spirv.func @helper(%x: i32) "None" ${linkage("helper", "Export")} {\n    spirv.Return\n  }\n`,
);

export const CALLER = module(
  "Shader, Linkage",
  `  spirv.func @helper(i32) "None" ${linkage("helper", "Import")}\n` +
    entryPoint("run", "%c = spirv.Constant 1 : i32\n    spirv.FunctionCall @helper(%c) : (i32) -> ()"),
);

export function manifest(output: string, inputs: string[]): string {
  return `[[link]]\noutput = ${JSON.stringify(output)}\ninputs = ${JSON.stringify(inputs)}\n`;
}
