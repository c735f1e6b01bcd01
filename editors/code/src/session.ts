// One run of the server: its process, and the client that talks to it.

import { type ChildProcess, execFile, spawn } from "node:child_process";
import { promisify } from "node:util";
import * as vscode from "vscode";
import { CloseAction, ErrorAction, LanguageClient } from "vscode-languageclient/node";

import { LANGUAGES } from "./language";
import { setting } from "./program";
import { BINARY_SCHEME, MANIFESTS, settledNotification } from "./protocol";

const STOP_TIMEOUT_MS = 1000;

/** The library raises a toast of raw protocol errors for each failure. The status bar tells instead. */
class QuietClient extends LanguageClient {
  override error(message: string, data?: unknown): void {
    super.error(message, data, false);
  }
}

export interface SessionOptions {
  program: string;
  workingFolder: string;
  log: vscode.LogOutputChannel;
  onSettled: () => void;
  /** The process or its output ended, and not because of `Session.stop`. */
  onExit: () => void;
}

export class Session {
  readonly client: LanguageClient;
  private readonly stopping = new AbortController();
  private readonly manifests = vscode.workspace.createFileSystemWatcher(MANIFESTS);
  private process?: ChildProcess;

  constructor(private readonly options: SessionOptions) {
    this.client = new QuietClient("spvweld", () => Promise.resolve(this.spawn()), {
      documentSelector: [
        ...["file", "untitled", BINARY_SCHEME].flatMap((scheme) => LANGUAGES.map((language) => ({ scheme, language }))),
        { scheme: "file", pattern: MANIFESTS },
      ],
      synchronize: { fileEvents: this.manifests },
      outputChannel: options.log,
      initializationOptions: () => ({ target: setting("target"), notifyWhenSettled: true, showsBinariesAsText: true }),
      initializationFailedHandler: () => false,
      middleware: {
        // VS Code decides whether Enter takes a suggestion only when it is given a new list. With an
        // old one it would swallow the Enter after a word that has been typed in full.
        provideCompletionItem: async (document, position, context, token, next) => {
          const found = await next(document, position, context, token);
          return Array.isArray(found) && found.length > 0 ? new vscode.CompletionList(found, true) : found;
        },
      },
      errorHandler: {
        error: () => ({ action: ErrorAction.Continue }),
        closed: () => {
          this.noteEnd();
          return { action: CloseAction.DoNotRestart };
        },
      },
    });
    this.client.onNotification(settledNotification, options.onSettled);
  }

  /** Asks the program for its version, which is safer than handing an unknown one the word `lsp`. */
  async isSpvweld(): Promise<boolean> {
    const { program, workingFolder, log } = this.options;
    try {
      const asked = promisify(execFile)(program, ["--version"], { cwd: workingFolder, signal: this.stopping.signal });
      this.process = asked.child;
      asked.child.stdin?.end();
      return (await asked).stdout.startsWith("spvweld ");
    } catch (error) {
      log.error(String(error));
      return false;
    }
  }

  /** Ends the process, whatever state it is in. */
  async stop(): Promise<void> {
    this.stopping.abort();
    this.manifests.dispose();
    // A server that has crashed or hangs cannot be asked to stop.
    await this.client.dispose(STOP_TIMEOUT_MS).catch(() => undefined);
    this.process?.kill("SIGKILL");
    this.process?.stdin?.destroy();
  }

  private spawn(): ChildProcess {
    this.stopping.signal.throwIfAborted();
    this.process = spawn(this.options.program, ["lsp"], { cwd: this.options.workingFolder });
    const noteExit = (cause: string) => {
      this.options.log.info(`The server's process ended: ${cause}`);
      this.noteEnd();
    };
    this.process.on("error", (error) => {
      noteExit(error.message);
    });
    return this.process.on("exit", (code, signal) => {
      noteExit(signal ?? `exit code ${String(code)}`);
    });
  }

  private noteEnd(): void {
    if (!this.stopping.signal.aborted) this.options.onExit();
  }
}
