// Documents whose text the server makes, as a read-only file system. VS Code restores the tabs of
// files after a reload, which it does not do for the documents of a content provider.

import * as vscode from "vscode";

import type { Server } from "./server";

/** Serves the documents of `scheme`, and asks again for the visible ones when the answers change. */
export function provideViewFiles(server: Server, scheme: string, fetchText: (view: vscode.Uri) => Promise<string>): vscode.Disposable {
  const changed = new vscode.EventEmitter<vscode.FileChangeEvent[]>();
  // VS Code reads a file again only if its time has changed.
  let mtime = Date.now();
  const refresh = () => {
    mtime += 1;
    const views = vscode.window.visibleTextEditors.map(({ document }) => document.uri).filter((uri) => uri.scheme === scheme);
    if (views.length > 0) changed.fire(views.map((uri) => ({ type: vscode.FileChangeType.Changed, uri })));
  };
  const refuse = (uri: vscode.Uri) => {
    throw vscode.FileSystemError.NoPermissions(uri);
  };
  const files: vscode.FileSystemProvider = {
    onDidChangeFile: changed.event,
    watch: () => vscode.Disposable.from(),
    stat: (uri) => ({ type: /\.(mlir|spvasm)$/.test(uri.path) ? vscode.FileType.File : vscode.FileType.Directory, ctime: 0, mtime, size: 0 }),
    // After a failed read VS Code would go on showing the old text.
    readFile: async (view) => Buffer.from(await fetchText(view).catch((error: unknown) => asComment(error, isAssembly(view) ? "; " : "// "))),
    readDirectory: () => [],
    createDirectory: refuse,
    writeFile: refuse,
    delete: refuse,
    rename: refuse,
  };
  return vscode.Disposable.from(
    changed,
    server.onAnswersChanged(refresh),
    vscode.window.onDidChangeVisibleTextEditors(refresh),
    vscode.workspace.registerFileSystemProvider(scheme, files, { isCaseSensitive: true, isReadonly: true }),
  );
}

/** Unlike `showTextDocument`, this does not keep the document open for minutes after its tab closes. */
export async function openView(view: vscode.Uri, options: vscode.TextDocumentShowOptions): Promise<void> {
  await vscode.commands.executeCommand("vscode.open", view, { ...options, preview: false });
}

export function isAssembly(view: vscode.Uri): boolean {
  return view.path.endsWith(".spvasm");
}

function asComment(error: unknown, mark: string): string {
  return `${(error instanceof Error ? error.message : String(error)).replace(/^/gm, mark)}\n`;
}
