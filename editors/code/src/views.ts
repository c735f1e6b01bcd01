// Read-only documents whose text the server makes: a group's combined module, and a binary.

import * as vscode from "vscode";

import {
  BINARY_SCHEME,
  COMBINED_SCHEME,
  type GroupParams,
  type LinkGroup,
  binaryTextRequest,
  closeCombinedModuleNotification,
  combinedModuleRequest,
} from "./protocol";
import type { Server } from "./server";
import { activeStatus } from "./status";
import { explainTrouble } from "./trouble";
import { isAssembly, openView, provideViewFiles } from "./view-files";

export function provideCombinedModules(server: Server): vscode.Disposable {
  const groupOf = (view: vscode.Uri): GroupParams => ({ textDocument: { uri: view.query }, group: view.fragment });
  return vscode.Disposable.from(
    provideViewFiles(server, COMBINED_SCHEME, (view) => server.request(combinedModuleRequest, groupOf(view))),
    vscode.workspace.onDidCloseTextDocument(async ({ uri }) => {
      if (uri.scheme === COMBINED_SCHEME) await server.notify(closeCombinedModuleNotification, groupOf(uri));
    }),
    vscode.commands.registerCommand("spvweld.showCombinedModule", () => showCombinedModule(server)),
  );
}

export function provideBinaries(server: Server): vscode.Disposable {
  const fetchText = (view: vscode.Uri) => server.request(binaryTextRequest, { textDocument: { uri: view.query }, assembly: isAssembly(view) });
  return vscode.Disposable.from(
    provideViewFiles(server, BINARY_SCHEME, fetchText),
    openBinariesAs("spvweld.binary", "mlir"),
    openBinariesAs("spvweld.assembly", "spvasm"),
    vscode.commands.registerCommand("spvweld.switchBinaryView", async () => {
      const view = vscode.window.activeTextEditor?.document.uri;
      if (view?.scheme === BINARY_SCHEME) await openView(viewOf(vscode.Uri.parse(view.query), isAssembly(view) ? "mlir" : "spvasm"), {});
    }),
  );
}

function viewOf(binary: vscode.Uri, suffix: "mlir" | "spvasm"): vscode.Uri {
  return vscode.Uri.from({ scheme: BINARY_SCHEME, path: `${binary.path}.${suffix}`, query: binary.toString() });
}

/** Only a custom editor is asked about a file that is not text. This one hands over at once. */
function openBinariesAs(viewType: string, suffix: "mlir" | "spvasm"): vscode.Disposable {
  return vscode.window.registerCustomEditorProvider(viewType, {
    openCustomDocument: (uri) => ({ uri, dispose: () => undefined }),
    resolveCustomEditor: ({ uri }, panel) => {
      void openView(viewOf(uri, suffix), { viewColumn: panel.viewColumn }).then(() => {
        panel.dispose();
      });
    },
  } satisfies vscode.CustomReadonlyEditorProvider);
}

async function showCombinedModule(server: Server): Promise<void> {
  const groups = (await activeStatus(server))?.linkGroups;
  if (groups === undefined) {
    void (server.trouble ? explainTrouble(server) : vscode.window.showInformationMessage("Open an input of a link group first."));
    return;
  }
  if (groups.length === 0) {
    const message = 'This file is in no link group. List it in the "inputs" of a spvweld.toml; "spvweld init" writes one.';
    void vscode.window.showInformationMessage(message);
    return;
  }
  const group = groups.length === 1 ? groups[0] : await pickGroup(groups);
  if (group !== undefined) {
    // The manifest's folder is in the path, so that the tabs of two groups with one output differ.
    const { path } = vscode.Uri.joinPath(vscode.Uri.parse(group.manifest), "..", `${group.output.replace(/\.(spv|spvasm|mlir|h)$/i, "")} (combined).mlir`);
    const view = vscode.Uri.from({ scheme: COMBINED_SCHEME, path, query: group.manifest, fragment: group.output });
    await openView(view, { viewColumn: vscode.ViewColumn.Beside, preserveFocus: true });
  }
}

async function pickGroup(groups: LinkGroup[]): Promise<LinkGroup | undefined> {
  const items = groups.map((group) => ({
    label: group.output,
    description: vscode.workspace.asRelativePath(vscode.Uri.parse(group.manifest)),
    group,
  }));
  return (await vscode.window.showQuickPick(items, { title: "Link group", matchOnDescription: true }))?.group;
}
