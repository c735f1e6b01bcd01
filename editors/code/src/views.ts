// Read-only documents whose text the server makes: a group's combined module, and a binary.

import * as vscode from "vscode";

import { BINARY_SCHEME, COMBINED_SCHEME, binaryTextRequest, combinedModuleRequest } from "./protocol";
import type { Server } from "./server";
import { activeStatus } from "./status";

export function provideCombinedModules(server: Server): vscode.Disposable {
  return vscode.Disposable.from(
    provideText(server, COMBINED_SCHEME, (view) =>
      server.request(combinedModuleRequest, { textDocument: { uri: view.query }, group: view.fragment }),
    ),
    vscode.commands.registerCommand("spvweld.showCombinedModule", () => showCombinedModule(server)),
  );
}

export function provideBinaries(server: Server): vscode.Disposable {
  return vscode.Disposable.from(
    provideText(server, BINARY_SCHEME, (view) => server.request(binaryTextRequest, { textDocument: { uri: view.query } })),
    // Only a custom editor is asked about a file that is not text. This one hands over at once.
    vscode.window.registerCustomEditorProvider("spvweld.binary", {
      openCustomDocument: (uri) => ({ uri, dispose: () => undefined }),
      resolveCustomEditor: ({ uri }, panel) => {
        const view = vscode.Uri.from({ scheme: BINARY_SCHEME, path: `${uri.path}.mlir`, query: uri.toString() });
        void vscode.window.showTextDocument(view, { viewColumn: panel.viewColumn, preview: false }).then(() => {
          panel.dispose();
        });
      },
    } satisfies vscode.CustomReadonlyEditorProvider),
  );
}

/** Serves the documents of `scheme`, and asks again for the visible ones when the server settles. */
function provideText(
  server: Server,
  scheme: string,
  fetchText: (view: vscode.Uri) => Promise<string | undefined>,
): vscode.Disposable {
  const changed = new vscode.EventEmitter<vscode.Uri>();
  const refresh = () => {
    for (const { document } of vscode.window.visibleTextEditors) {
      if (document.uri.scheme === scheme) changed.fire(document.uri);
    }
  };
  return vscode.Disposable.from(
    changed,
    server.onSettled(refresh),
    vscode.window.onDidChangeVisibleTextEditors(refresh),
    vscode.workspace.registerTextDocumentContentProvider(scheme, {
      onDidChange: changed.event,
      provideTextDocumentContent: async (view) => (await fetchText(view)) ?? "// The spvweld server is not running.\n",
    }),
  );
}

async function showCombinedModule(server: Server): Promise<void> {
  const source = vscode.window.activeTextEditor?.document.uri;
  const groups = (await activeStatus(server))?.groups ?? [];
  if (source === undefined || groups.length === 0) {
    const message = 'This file is in no link group. List it in the "inputs" of a spvweld.toml; "spvweld init" writes one.';
    void vscode.window.showInformationMessage(message);
    return;
  }
  const group = groups.length === 1 ? groups[0] : await vscode.window.showQuickPick(groups, { title: "Link group" });
  if (group !== undefined) {
    const path = `/${group.replace(/^\/+|\.(spv|mlir)$/gi, "")} (combined).mlir`;
    const view = vscode.Uri.from({ scheme: COMBINED_SCHEME, path, query: source.toString(), fragment: group });
    await vscode.window.showTextDocument(view, { viewColumn: vscode.ViewColumn.Beside, preserveFocus: true, preview: false });
  }
}
