// A lasting sign in the status bar while the server gives no answers.

import * as vscode from "vscode";

import type { Server } from "./server";

export function showTroubleInStatusBar(server: Server): vscode.Disposable {
  const item = vscode.window.createStatusBarItem("spvweld.server", vscode.StatusBarAlignment.Right, 201);
  item.name = "spvweld server";
  item.command = "spvweld.explainTrouble";
  item.backgroundColor = new vscode.ThemeColor("statusBarItem.errorBackground");

  const update = () => {
    if (server.trouble === undefined) {
      item.hide();
      return;
    }
    item.text = `$(error) spvweld: ${server.trouble.summary}`;
    item.tooltip = server.trouble.advice;
    item.show();
  };

  return vscode.Disposable.from(
    item,
    server.onStateChanged(update),
    vscode.commands.registerCommand(item.command, () => explainTrouble(server)),
  );
}

export async function explainTrouble(server: Server): Promise<void> {
  if (server.trouble === undefined) return;
  const remedies: Record<string, () => unknown> = {
    "Restart Server": () => {
      server.restart();
    },
    "Open Settings": () => vscode.commands.executeCommand("workbench.action.openSettings", "spvweld.server.path"),
    "Show Log": () => {
      server.log.show();
    },
  };
  const chosen = await vscode.window.showErrorMessage(server.trouble.advice, ...Object.keys(remedies));
  if (chosen !== undefined) await remedies[chosen]?.();
}
