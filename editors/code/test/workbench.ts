// Real VS Code: code-server on the loopback address, shown in headless Chromium.

import { type ChildProcess, execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import path from "node:path";
import { createInterface } from "node:readline";
import { test } from "node:test";
import { setTimeout } from "node:timers/promises";
import { type Browser, type Locator, type Page, chromium } from "playwright-core";

const PATIENCE_MS = 60_000;

/** A row of the Problems view. */
export const PROBLEM = ".markers-panel .monaco-list-row";

const SETTINGS = {
  "chat.disableAIFeatures": true,
  "editor.autoClosingBrackets": "never",
  "editor.minimap.enabled": false,
  "extensions.autoCheckUpdates": false,
  "extensions.ignoreRecommendations": true,
  "editor.stickyScroll.enabled": false,
  "files.autoSave": "off",
  "files.refactoring.autoSave": true,
  "git.enabled": false,
  "security.workspace.trust.startupPrompt": "never",
  "telemetry.telemetryLevel": "off",
  "workbench.secondarySideBar.defaultVisibility": "hidden",
  "workbench.startupEditor": "none",
};

export class Workbench {
  readonly root = mkdtempSync(path.join(tmpdir(), "spvweld-"));
  page!: Page;
  private server?: ChildProcess;
  private browser?: Browser;
  private address = "";

  private readonly options = [
    `--user-data-dir=${this.root}/data`,
    `--extensions-dir=${this.root}/extensions`,
    `--config=${this.root}/config.yaml`,
  ];
  // With no gallery, nothing is asked of any other host.
  private readonly env = { ...process.env, EXTENSIONS_GALLERY: "{}", XDG_DATA_HOME: this.root };

  install(vsix: string): void {
    execFileSync("code-server", [...this.options, "--install-extension", vsix], { env: this.env });
  }

  /** `searched` are put on the PATH that the extension sees. */
  async start(searched: string[]): Promise<void> {
    this.configure("User", SETTINGS);
    this.configure("Machine", {});
    this.install(variable("SPVWELD_VSIX"));
    const flags = ["--disable-telemetry", "--disable-update-check"];
    // It forks, so it gets a process group of its own.
    const server = spawn("code-server", [...this.options, ...flags, "--auth", "none", "--bind-addr", "127.0.0.1:0"], {
      // Without VSCODE_CLI, a login shell would set PATH anew.
      env: { ...this.env, VSCODE_CLI: "1", PATH: [variable("PATH"), ...searched].join(path.delimiter) },
      detached: true,
      stdio: ["ignore", "pipe", "inherit"],
    });
    this.server = server;
    for (const signal of ["SIGINT", "SIGTERM"]) {
      process.once(signal, () => void this.stop());
    }
    for await (const line of createInterface(server.stdout)) {
      this.address = /listening on (http:\S+)/.exec(line)?.[1] ?? "";
      if (this.address) break;
    }
    server.stdout.resume();
    this.browser = await chromium.launch({ executablePath: findProgram("chromium"), args: ["--disable-gpu", "--disable-quic"] });
    this.page = await this.browser.newPage({ viewport: { width: 1400, height: 800 } });
    this.page.setDefaultTimeout(PATIENCE_MS);
  }

  /** Opens a folder or a `.code-workspace` file in a new window. */
  async load(workspace: string): Promise<void> {
    const kind = workspace.endsWith(".code-workspace") ? "workspace" : "folder";
    await this.page.goto(`${this.address}?${kind}=${encodeURIComponent(workspace)}`);
    await this.page.locator("[id='status.problems']").waitFor();
  }

  /** Reloads as a user does, which lets VS Code save its tabs. */
  async reload(): Promise<void> {
    await Promise.all([this.page.waitForEvent("load"), this.run("Developer: Reload Window")]);
  }

  /** Declares tests that build on each other. After a failure the rest fail at once, without waiting. */
  steps(series: string): (name: string, body: () => Promise<void>) => void {
    let isOnTrack = true;
    return (name, body) => {
      void test(`${series}: ${name}`, async () => {
        if (!isOnTrack) throw new Error("an earlier step failed");
        isOnTrack = false;
        await body().finally(() => this.screenshot(`${series}, ${name}`));
        isOnTrack = true;
      });
    };
  }

  async stop(): Promise<void> {
    await this.browser?.close();
    if (this.server?.pid !== undefined && this.server.exitCode === null) {
      process.kill(-this.server.pid, "SIGKILL");
      await once(this.server, "exit");
    }
    rmSync(this.root, { recursive: true, force: true, maxRetries: 3 });
  }

  /** Replaces the settings of a scope. */
  configure(scope: "User" | "Machine", settings: Record<string, unknown>): void {
    write(path.join(this.root, "data", scope, "settings.json"), JSON.stringify(settings));
  }

  async open(file: string): Promise<void> {
    const name = path.basename(file);
    await this.page.keyboard.press("F1");
    await this.page.locator(".quick-input-box input").fill(file);
    await this.page.locator(".quick-input-list .monaco-list-row", { hasText: name }).first().click();
    await this.shows(".editor-group-container.active .tab.active", name);
  }

  async run(command: string): Promise<void> {
    await this.page.keyboard.press("F1");
    await this.page.locator(".quick-input-box input").fill(`>${command}`);
    await this.page.locator(".quick-input-list .monaco-list-row", { hasText: command }).first().click();
  }

  /** Puts the cursor just behind the first `context` of `text`, which is that of the active editor. */
  async goBehind(text: string, context: string): Promise<void> {
    const lines = text.slice(0, text.indexOf(context) + context.length).split("\n");
    const [line, column] = [lines.length, (lines.at(-1)?.length ?? 0) + 1];
    await this.page.keyboard.press("Control+g");
    await this.page.locator(".quick-input-box input").fill(`:${String(line)}:${String(column)}`);
    await this.shows(".quick-input-list", `line ${String(line)}`);
    await this.page.keyboard.press("Enter");
    await this.shows(".statusbar", `Ln ${String(line)}, Col ${String(column)}`);
  }

  /** Waits for an element that has the text. */
  async shows(selector: string, text: string | RegExp): Promise<Locator> {
    const found = this.page.locator(selector, { hasText: text }).first();
    await found.waitFor();
    return found;
  }

  /** Waits until no element has the text. */
  async lacks(selector: string, text: string | RegExp): Promise<void> {
    await this.page.locator(selector, { hasText: text }).first().waitFor({ state: "detached" });
  }

  async errorCountIs(count: number): Promise<void> {
    const label = count === 0 ? ":not([aria-label*='Errors'])" : `[aria-label*='Errors: ${String(count)}']`;
    await this.page.locator(`[id='status.problems']${label}`).waitFor();
  }

  /** Opens the quick fixes at the cursor, and returns their titles. */
  async quickFixes(): Promise<string[]> {
    await this.page.locator(".monaco-editor .lightBulbWidget, .monaco-editor .codicon[class*='lightbulb']").first().waitFor();
    const focused = this.page.locator(".action-widget .monaco-list-row.focused");
    // On a busy machine the list sometimes does not open, so the key is pressed again.
    for (let attempt = 0; attempt < 3 && !(await focused.isVisible()); attempt++) {
      await this.page.keyboard.press("Control+Period");
      await focused.waitFor({ timeout: PATIENCE_MS / 6 }).catch(() => undefined);
    }
    await focused.waitFor();
    return this.page.locator(".action-widget .monaco-list-row.action .title").allTextContents();
  }

  /** Keeps a picture if SPVWELD_SCREENSHOTS names a folder for it. */
  async screenshot(name: string): Promise<void> {
    const folder = process.env.SPVWELD_SCREENSHOTS;
    if (folder) await this.page.screenshot({ path: path.join(folder, `${name}.png`) });
  }
}

/** Waits for something outside the window. */
export async function eventually(what: string, holds: () => boolean): Promise<void> {
  const deadline = Date.now() + PATIENCE_MS;
  while (!holds()) {
    if (Date.now() > deadline) throw new Error(`timed out waiting until ${what}`);
    await setTimeout(50);
  }
}

/** Writes a file, and the folders above it. */
export function write(file: string, text: string, mode?: number): void {
  mkdirSync(path.dirname(file), { recursive: true });
  writeFileSync(file, text, { mode });
}

export function variable(name: string): string {
  const value = process.env[name];
  if (!value) throw new Error(`${name} is not set; run "cargo xtask extension"`);
  return value;
}

function findProgram(name: string): string {
  const found = variable("PATH").split(path.delimiter).map((folder) => path.join(folder, name)).find(existsSync);
  if (found === undefined) throw new Error(`${name} is not on PATH`);
  return found;
}
