// Decides which program is the server. A folder that is not trusted has no say in that.
//
// VS Code itself hides the workspace's value of `spvweld.server.path` until the workspace is
// trusted. The user's own value can still lead into the folder, and so can PATH.

import { accessSync, constants, realpathSync, statSync } from "node:fs";
import { homedir } from "node:os";
import path from "node:path";
import * as vscode from "vscode";

const NAME = "spvweld";
const SUFFIX = process.platform === "win32" ? ".exe" : "";

export interface Program {
  /** What the user would call it. */
  name: string;
  /** Its absolute path, if it was found. The system is never left to search for it. */
  path: string | undefined;
  workingFolder: string;
  /** Whether `spvweld.server.path` is set aside until the workspace is trusted. */
  awaitsTrust: boolean;
}

export function setting(name: string): string {
  return vscode.workspace.getConfiguration("spvweld").get(name, "").trim();
}

export function findProgram(extensionFolder: string): Program {
  const isTrusted = vscode.workspace.isTrusted;
  const folders = (vscode.workspace.workspaceFolders ?? []).map((folder) => folder.uri.fsPath);
  const root = folders[0] ?? homedir();
  // A window can open before it has read the folders of its `.code-workspace` file. Any file may be in them.
  const knowsFolders = folders.length > 0 || vscode.workspace.workspaceFile === undefined;
  const isOutside = (file: string) => knowsFolders && path.isAbsolute(file) && !folders.some((it) => isWithin(it, file));
  const isAllowed = (file: string) => isTrusted || isOutside(file);
  const firstProgram = (files: string[]) => files.map((file) => path.resolve(root, file)).find(isProgram);
  // The program may be a script that runs others, which it must not find in the folder either.
  const workingFolder = isTrusted ? root : extensionFolder;

  const chosen = setting("server.path");
  const candidates = chosen === "" ? [] : placesOf(chosen.replace(/^~(?=[/\\])/, homedir).replaceAll("${workspaceFolder}", () => root));
  const allowed = candidates.filter((file) => isAllowed(file) && (isTrusted || !chosen.includes("${workspaceFolder}")));
  const found = firstProgram(allowed);
  const awaitsTrust = found === undefined && allowed.length < candidates.length;
  if (chosen !== "" && !awaitsTrust) {
    return { name: chosen, path: found, workingFolder, awaitsTrust };
  }
  const bundled = path.join(extensionFolder, "server", NAME + SUFFIX);
  return { name: NAME, path: firstProgram([bundled, ...placesOf(NAME).filter(isAllowed)]), workingFolder, awaitsTrust };
}

/** The files that a command may mean, in order. A bare name is looked for on PATH. */
function placesOf(command: string): string[] {
  const isBare = path.basename(command) === command;
  const files = isBare ? (process.env.PATH ?? "").split(path.delimiter).map((folder) => path.join(folder, command)) : [command];
  return SUFFIX ? files.flatMap((file) => [file, file + SUFFIX]) : files;
}

function isProgram(file: string): boolean {
  try {
    accessSync(file, constants.X_OK);
    return statSync(file).isFile();
  } catch {
    return false;
  }
}

/** Whether `file`, or a folder above it, is in `folder` or is a link into it. */
function isWithin(folder: string, file: string): boolean {
  const steps = path.relative(withoutLinks(folder), withoutLinks(file));
  const isOutside = steps.split(path.sep)[0] === ".." || path.isAbsolute(steps);
  return !isOutside || (path.dirname(file) !== file && isWithin(folder, path.dirname(file)));
}

function withoutLinks(file: string): string {
  try {
    return realpathSync.native(file);
  } catch {
    return file;
  }
}
