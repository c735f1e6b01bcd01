// Starts the language server, starts it again when it dies, and knows whether it is answering.

import * as vscode from "vscode";
import { DidChangeConfigurationNotification, type NotificationType, type RequestType } from "vscode-languageclient/node";

import { findProgram, setting } from "./program";
import { statusRequest } from "./protocol";
import { Session } from "./session";

/** After this long without an answer the user is told. The server is left running, as it may be busy. */
const PATIENCE_MS = 10_000;
const PULSE_INTERVAL_MS = 2_000;
const MAX_DEATHS = 5;
const DEATH_WINDOW_MS = 3 * 60_000;

const CHOOSE_PROGRAM = "Set spvweld.server.path to the spvweld program, or clear it to use the one inside the extension.";

/** Why the server gives no answers. */
export interface Trouble {
  /** A few words, for the status bar. */
  summary: string;
  /** What happened, and what to do about it. */
  advice: string;
}

type State = "idle" | "starting" | "running" | Trouble;

export class Server implements vscode.Disposable {
  readonly log = vscode.window.createOutputChannel("spvweld", { log: true });
  /** Whether `spvweld.server.path` is set aside until the workspace is trusted. */
  awaitsTrust = false;
  private state: State = "idle";
  private session?: Session;
  private deaths: number[] = [];
  private readonly stateChanged = new vscode.EventEmitter<void>();
  private readonly answersChanged = new vscode.EventEmitter<void>();

  readonly onStateChanged = this.stateChanged.event;
  /** Fires when the server's answers may have changed. */
  readonly onAnswersChanged = this.answersChanged.event;

  constructor(private readonly extensionFolder: string) {}

  get trouble(): Trouble | undefined {
    return typeof this.state === "string" ? undefined : this.state;
  }

  get isWanted(): boolean {
    return this.state !== "idle";
  }

  /** Starts the server, unless that has been tried. */
  start(): void {
    if (!this.isWanted) this.restart();
  }

  restart(): void {
    this.deaths = [];
    void this.run();
  }

  async stop(): Promise<void> {
    const session = this.session;
    this.session = undefined;
    await session?.stop();
  }

  dispose(): void {
    vscode.Disposable.from(this.stateChanged, this.answersChanged, this.log).dispose();
  }

  /** Waits for a server that is starting. It rejects with the advice as soon as there is trouble. */
  async request<P, R>(type: RequestType<P, R, void>, params: P): Promise<R> {
    this.start();
    let listener: vscode.Disposable | undefined;
    return new Promise<R>((resolve, reject) => {
      const attempt = () => {
        const session = this.session;
        if (this.trouble) {
          reject(new Error(this.trouble.advice));
        } else if (this.state === "running" && session) {
          session.client.sendRequest<R>(type.method, params).then(resolve, (error: unknown) => {
            // If the server died, the state is about to change, and the next one is asked.
            if (session.client.isRunning()) reject(error instanceof Error ? error : new Error(String(error)));
          });
        }
      };
      listener = this.onStateChanged(attempt);
      attempt();
    }).finally(() => void listener?.dispose());
  }

  /** A server that has yet to start is not told, as it starts from the present state. */
  async notify<P>(type: NotificationType<P>, params: P): Promise<void> {
    if (this.session?.client.needsStop()) await this.session.client.sendNotification(type.method, params);
  }

  async sendTarget(): Promise<void> {
    await this.notify(DidChangeConfigurationNotification.type, { settings: { spvweld: { target: setting("target") } } });
  }

  /** Replaces the session, and watches the new one for as long as it is the current one. */
  private async run(): Promise<void> {
    void this.stop();
    const { name, path, workingFolder, awaitsTrust } = findProgram(this.extensionFolder);
    this.awaitsTrust = awaitsTrust;
    if (path === undefined) {
      const install = `Install it with "cargo install --locked --path crates/spvweld" in its checkout, or set spvweld.server.path.`;
      this.giveUp(
        awaitsTrust
          ? { summary: "needs trust", advice: "spvweld.server.path leads into this workspace. Trust the workspace to run it." }
          : { summary: "not found", advice: `Cannot find the spvweld server "${name}". ${install}` },
      );
      return;
    }
    const session = new Session({
      program: path,
      workingFolder,
      log: this.log,
      onSettled: () => {
        this.answersChanged.fire();
      },
      onExit: () => {
        this.noteDeath();
      },
    });
    this.session = session;
    this.enter("starting");
    const isCurrent = () => this.session === session;
    const isSpvweld = await this.timed(session, session.isSpvweld());
    if (!isCurrent()) return;
    if (!isSpvweld) {
      this.giveUp({ summary: "wrong program", advice: `"${name}" is not the spvweld server. ${CHOOSE_PROGRAM}` });
      return;
    }
    try {
      await this.timed(session, session.client.start());
    } catch {
      if (isCurrent()) this.noteDeath();
    }
    while (isCurrent()) {
      this.enter("running");
      await new Promise((resolve) => setTimeout(resolve, PULSE_INTERVAL_MS));
      const pulse = session.client.sendRequest(statusRequest, { textDocument: { uri: "untitled:pulse" } });
      await this.timed(session, pulse).catch(() => undefined);
    }
  }

  /** Waits for `answer`, and reports trouble meanwhile if that takes long. */
  private async timed<T>(session: Session, answer: Promise<T>): Promise<T> {
    const advice = "The spvweld server is not answering, so the problems shown may be out of date. Restart it, or check spvweld.server.path.";
    const timer = setTimeout(() => {
      if (this.session === session) this.enter({ summary: "not answering", advice });
    }, PATIENCE_MS);
    try {
      return await answer;
    } finally {
      clearTimeout(timer);
    }
  }

  private noteDeath(): void {
    const now = Date.now();
    this.deaths = [...this.deaths.filter((time) => now - time < DEATH_WINDOW_MS), now];
    if (this.deaths.length < MAX_DEATHS) {
      void this.run();
    } else {
      const advice = `The spvweld server has died ${String(MAX_DEATHS)} times, so nothing is being checked. Its log may say why. Restart it to try again.`;
      this.giveUp({ summary: "stopped", advice });
    }
  }

  private giveUp(trouble: Trouble): void {
    void this.stop();
    this.enter(trouble);
  }

  private enter(state: State): void {
    if (state === this.state) return;
    this.state = state;
    this.stateChanged.fire();
    this.answersChanged.fire();
  }
}
