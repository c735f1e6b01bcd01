// Finds, starts and restarts the language server.

import { execFile } from "node:child_process";
import { existsSync } from "node:fs";
import { homedir } from "node:os";
import path from "node:path";
import { promisify } from "node:util";
import * as vscode from "vscode";
import { LanguageClient, type RequestType } from "vscode-languageclient/node";

import { LANGUAGES } from "./language";
import { BINARY_SCHEME, settledNotification } from "./protocol";

const PROGRAM = process.platform === "win32" ? "spvweld.exe" : "spvweld";

export class Server {
  private readonly settled = new vscode.EventEmitter<void>();
  private readonly log = vscode.window.createOutputChannel("spvweld", { log: true });
  /** Each start waits for the one before, so that there are never two servers. */
  private client = Promise.resolve<LanguageClient | undefined>(undefined);

  /** Fires when the server's answers may have changed. */
  readonly onSettled = this.settled.event;

  constructor(private readonly context: vscode.ExtensionContext) {
    context.subscriptions.push(this.settled, this.log);
  }

  restart(): void {
    this.client = this.stop().then(() => this.start());
  }

  async stop(): Promise<void> {
    // A server that has crashed cannot be asked to stop, and need not be.
    await (await this.client)?.dispose().catch(() => undefined);
  }

  /** The answer, or nothing if no server runs. */
  async request<P, R>(type: RequestType<P, R, void>, params: P): Promise<R | undefined> {
    const client = await this.client;
    return client?.isRunning() ? client.sendRequest<R>(type.method, params) : undefined;
  }

  private async start(): Promise<LanguageClient | undefined> {
    const command = this.program();
    const documentSelector = [
      ...["file", "untitled", BINARY_SCHEME].flatMap((scheme) => LANGUAGES.map((language) => ({ scheme, language }))),
      { scheme: "file", pattern: "**/spvweld.toml" },
    ];
    try {
      // The client's own report of a missing program says nothing of what to do.
      await promisify(execFile)(command, ["--version"], { timeout: 10_000 });
      const client = new LanguageClient(
        "spvweld",
        { command, args: ["lsp"] },
        {
          documentSelector,
          outputChannel: this.log,
          initializationOptions: () => ({ target: setting("target"), notifyWhenSettled: true }),
        },
      );
      client.onNotification(settledNotification, () => {
        this.settled.fire();
      });
      await client.start();
      return client;
    } catch (error) {
      this.log.error(String(error));
      void reportMissing(command);
      return undefined;
    }
  }

  async sendTarget(): Promise<void> {
    const settings = { spvweld: { target: setting("target") } };
    await (await this.client)?.sendNotification("workspace/didChangeConfiguration", { settings });
  }

  private program(): string {
    const chosen = setting("server.path");
    if (chosen === "") {
      const bundled = this.context.asAbsolutePath(path.join("server", PROGRAM));
      return existsSync(bundled) ? bundled : PROGRAM;
    }
    const folder = vscode.workspace.workspaceFolders?.[0]?.uri.fsPath ?? homedir();
    const expanded = chosen.replace(/^~(?=[/\\])/, homedir).replace("${workspaceFolder}", () => folder);
    // A bare name is looked for on PATH.
    return path.basename(expanded) === expanded ? expanded : path.resolve(folder, expanded);
  }
}

function setting(name: string): string {
  return vscode.workspace.getConfiguration("spvweld").get(name, "").trim();
}

async function reportMissing(command: string): Promise<void> {
  const message =
    `Cannot run the spvweld server "${command}". ` +
    `Install it with "cargo install --locked --path crates/spvweld" in its checkout, or set spvweld.server.path.`;
  if (await vscode.window.showErrorMessage(message, "Open Settings")) {
    await vscode.commands.executeCommand("workbench.action.openSettings", "spvweld.server.path");
  }
}
