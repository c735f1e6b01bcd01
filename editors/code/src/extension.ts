import * as vscode from "vscode";

import { LANGUAGES, highlightWhereNobodyElseDoes } from "./language";
import { MANIFESTS } from "./protocol";
import { Server } from "./server";
import { showTargetInStatusBar } from "./status";
import { showTroubleInStatusBar } from "./trouble";
import { provideBinaries, provideCombinedModules } from "./views";

let running: Server | undefined;

export function activate(context: vscode.ExtensionContext): void {
  const server = new Server(context.extensionPath);
  running = server;
  const chooseProgramAgain = () => {
    if (server.isWanted) server.restart();
  };
  context.subscriptions.push(
    server,
    highlightWhereNobodyElseDoes(),
    showTargetInStatusBar(server),
    showTroubleInStatusBar(server),
    provideCombinedModules(server),
    provideBinaries(server),
    vscode.commands.registerCommand("spvweld.restartServer", () => {
      server.restart();
    }),
    vscode.workspace.onDidGrantWorkspaceTrust(chooseProgramAgain),
    vscode.workspace.onDidChangeConfiguration(async (change) => {
      if (change.affectsConfiguration("spvweld.server.path")) {
        chooseProgramAgain();
      } else if (change.affectsConfiguration("spvweld.target")) {
        await server.sendTarget();
      }
    }),
    startWhenThereIsWork(server),
  );
}

export async function deactivate(): Promise<void> {
  await running?.stop();
}

/**
 * The extension is active in every window, since no activation event tells of a manifest that is
 * made later. The server runs only where there is a manifest or an open `.mlir` or `.spvasm` file.
 */
function startWhenThereIsWork(server: Server): vscode.Disposable {
  const startFor = (document: vscode.TextDocument) => {
    if (LANGUAGES.includes(document.languageId)) server.start();
  };
  const startForManifests = async () => {
    if (!server.isWanted && (await vscode.workspace.findFiles(MANIFESTS, undefined, 1)).length > 0) server.start();
  };
  const manifests = vscode.workspace.createFileSystemWatcher(MANIFESTS, false, true, true);
  vscode.workspace.textDocuments.forEach(startFor);
  void startForManifests();
  return vscode.Disposable.from(
    manifests,
    manifests.onDidCreate(() => {
      server.start();
    }),
    vscode.workspace.onDidOpenTextDocument(startFor),
    vscode.workspace.onDidChangeWorkspaceFolders(startForManifests),
  );
}
