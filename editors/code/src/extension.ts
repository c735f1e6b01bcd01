import * as vscode from "vscode";

import { highlightWhereNobodyElseDoes } from "./language";
import { Server } from "./server";
import { showTargetInStatusBar } from "./status";
import { provideBinaries, provideCombinedModules } from "./views";

let running: Server | undefined;

export function activate(context: vscode.ExtensionContext): void {
  const server = new Server(context);
  running = server;
  context.subscriptions.push(
    highlightWhereNobodyElseDoes(),
    showTargetInStatusBar(server),
    provideCombinedModules(server),
    provideBinaries(server),
    vscode.commands.registerCommand("spvweld.restartServer", () => {
      server.restart();
    }),
    vscode.workspace.onDidChangeConfiguration(async (change) => {
      if (change.affectsConfiguration("spvweld.server.path")) {
        server.restart();
      } else if (change.affectsConfiguration("spvweld.target")) {
        await server.sendTarget();
      }
    }),
  );
  server.restart();
}

export async function deactivate(): Promise<void> {
  await running?.stop();
}
