// Real VS Code: code-server on the loopback address, shown in headless Chromium.

import { type ChildProcess, execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { cpSync, existsSync, mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import path from "node:path";
import { createInterface } from "node:readline";
import { type Browser, type Locator, type Page, chromium } from "playwright-core";

const PATIENCE_MS = 90_000;

const SETTINGS = {
  "chat.disableAIFeatures": true,
  "editor.minimap.enabled": false,
  "extensions.autoCheckUpdates": false,
  "extensions.ignoreRecommendations": true,
  "editor.stickyScroll.enabled": false,
  "files.autoSave": "off",
  "git.enabled": false,
  "telemetry.telemetryLevel": "off",
  "workbench.secondarySideBar.defaultVisibility": "hidden",
  "workbench.startupEditor": "none",
};

export class Workbench {
  readonly root = mkdtempSync(path.join(tmpdir(), "spvweld-"));
  /** A copy of the examples. */
  readonly project = path.join(this.root, "mes noyaux é");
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

  async start(): Promise<void> {
    cpSync("../../examples", this.project, { recursive: true });
    this.configure("User", SETTINGS);
    this.configure("Machine", {});
    this.install(variable("SPVWELD_VSIX"));
    const flags = ["--disable-workspace-trust", "--disable-telemetry", "--disable-update-check"];
    // It forks, so it gets a process group of its own.
    const server = spawn("code-server", [...this.options, ...flags, "--auth", "none", "--bind-addr", "127.0.0.1:0"], {
      env: this.env,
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
    this.page = await this.browser.newPage({ viewport: { width: 1100, height: 620 } });
    this.page.setDefaultTimeout(PATIENCE_MS);
    await this.load();
  }

  /** Opens the project in a new window. */
  async load(): Promise<void> {
    await this.page.goto(`${this.address}?folder=${encodeURIComponent(this.project)}`);
    await this.page.getByRole("treeitem", { name: "scan.mlir" }).waitFor();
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
    const folder = path.join(this.root, "data", scope);
    mkdirSync(folder, { recursive: true });
    writeFileSync(path.join(folder, "settings.json"), JSON.stringify(settings));
  }

  async open(name: string): Promise<void> {
    await this.page.locator(".explorer-folders-view").getByRole("treeitem", { name }).dblclick();
    await this.shows(".tab.active", name);
  }

  async run(command: string): Promise<void> {
    await this.page.keyboard.press("F1");
    await this.page.locator(".quick-input-box input").fill(`>${command}`);
    await this.page.locator(".quick-input-list .monaco-list-row", { hasText: command }).first().click();
  }

  /** Puts the cursor at a line and column, counted from 1. */
  async goTo(line: number, column: number): Promise<void> {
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

  /** Keeps a picture if SPVWELD_SCREENSHOTS names a folder for it. */
  async screenshot(name: string): Promise<void> {
    const folder = process.env.SPVWELD_SCREENSHOTS;
    if (folder) await this.page.screenshot({ path: path.join(folder, `${name}.png`) });
  }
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
