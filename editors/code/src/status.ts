// The active document's target, in the status bar.

import * as vscode from "vscode";

import { LANGUAGES } from "./language";
import { COMBINED_SCHEME, type Status, statusRequest } from "./protocol";
import type { Server } from "./server";

export function showTargetInStatusBar(server: Server): vscode.Disposable {
  const item = vscode.window.createStatusBarItem("spvweld.target", vscode.StatusBarAlignment.Right, 200);
  item.name = "SPIR-V target";
  item.command = "spvweld.openTargetSetting";

  let updates = 0;
  const update = async () => {
    const own = ++updates;
    const status = await activeStatus(server);
    if (own !== updates) return;
    void vscode.commands.executeCommand("setContext", "spvweld.isLinked", Boolean(status?.linkGroups.length));
    if (status === undefined) {
      item.hide();
      return;
    }
    const targets = status.targets.join(", ") || (status.targetError ? "unknown target" : "no target");
    item.text = `$(${status.targetError ? "warning" : "chip"}) ${targets}`;
    const outputs = status.linkGroups.map(({ output }) => output).join(", ");
    item.tooltip = [
      `SPIR-V target. ${outputs ? `Linked into ${outputs}` : "In no link group"}.`,
      status.targetError,
      server.awaitsTrust && "spvweld.server.path is not used until the workspace is trusted.",
    ]
      .filter(Boolean)
      .join("\n");
    item.show();
  };

  return vscode.Disposable.from(
    item,
    server.onAnswersChanged(update),
    vscode.window.onDidChangeActiveTextEditor(update),
    vscode.commands.registerCommand(item.command, () => openTargetSetting(server)),
  );
}

/** What the server says of the active document, if that is one of its own and it answers. */
export async function activeStatus(server: Server): Promise<Status | undefined> {
  const document = vscode.window.activeTextEditor?.document;
  if (document === undefined || !LANGUAGES.includes(document.languageId) || document.uri.scheme === COMBINED_SCHEME) {
    return undefined;
  }
  return server.request(statusRequest, { textDocument: { uri: document.uri.toString() } }).catch(() => undefined);
}

async function openTargetSetting(server: Server): Promise<void> {
  const status = await activeStatus(server);
  if (status?.manifest && !status.targetError) {
    await vscode.window.showTextDocument(vscode.Uri.parse(status.manifest));
  } else {
    await vscode.commands.executeCommand("workbench.action.openSettings", "spvweld.target");
  }
}
