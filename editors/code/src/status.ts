// The active document's target, in the status bar.

import * as vscode from "vscode";

import { LANGUAGES } from "./language";
import { COMBINED_SCHEME, type Status, statusRequest } from "./protocol";
import type { Server } from "./server";

export function showTargetInStatusBar(server: Server): vscode.Disposable {
  const item = vscode.window.createStatusBarItem("spvweld.target", vscode.StatusBarAlignment.Right, 200);
  item.name = "SPIR-V target";
  item.command = "spvweld.openTargetSetting";

  const update = async () => {
    const editor = vscode.window.activeTextEditor;
    const status = await activeStatus(server);
    if (editor !== vscode.window.activeTextEditor) {
      return;
    }
    await vscode.commands.executeCommand("setContext", "spvweld.isLinked", Boolean(status?.groups.length));
    if (status === undefined) {
      item.hide();
      return;
    }
    item.text = `$(chip) ${status.targets.join(", ") || "no target"}`;
    item.tooltip = `SPIR-V target. ${status.groups.length ? `Linked into ${status.groups.join(", ")}` : "In no link group"}.`;
    item.show();
  };

  return vscode.Disposable.from(
    item,
    server.onSettled(update),
    vscode.window.onDidChangeActiveTextEditor(update),
    vscode.commands.registerCommand(item.command, () => openTargetSetting(server)),
  );
}

/** What the server says of the active document, if that is one of its own. */
export async function activeStatus(server: Server): Promise<Status | undefined> {
  const document = vscode.window.activeTextEditor?.document;
  if (document === undefined || !LANGUAGES.includes(document.languageId) || document.uri.scheme === COMBINED_SCHEME) {
    return undefined;
  }
  return server.request(statusRequest, { textDocument: { uri: document.uri.toString() } });
}

async function openTargetSetting(server: Server): Promise<void> {
  const manifest = (await activeStatus(server))?.manifest;
  if (manifest) {
    await vscode.window.showTextDocument(vscode.Uri.parse(manifest));
  } else {
    await vscode.commands.executeCommand("workbench.action.openSettings", "spvweld.target");
  }
}
