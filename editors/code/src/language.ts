// Shares `.mlir` with LLVM's MLIR extension.
//
// Both declare the language `mlir`, and VS Code merges the declarations. A language has only one
// grammar, so ours belongs to a language of its own, which claims no suffix. A document is moved
// to that language only if no other extension highlights `mlir`.

import * as vscode from "vscode";

const SHARED_LANGUAGE = "mlir";
const OWN_LANGUAGE = "spirv-mlir";

export const LANGUAGES = [SHARED_LANGUAGE, OWN_LANGUAGE, "spvasm"];

interface ExtensionManifest {
  contributes?: { grammars?: { language?: string }[] };
}

export function highlightWhereNobodyElseDoes(): vscode.Disposable {
  // Only once for each document, so that the user can still choose its language.
  const seen = new WeakSet<vscode.TextDocument>();
  const adopt = (document: vscode.TextDocument) => {
    if (document.languageId === SHARED_LANGUAGE && !seen.has(document) && !isHighlightedElsewhere()) {
      seen.add(document);
      void vscode.languages.setTextDocumentLanguage(document, OWN_LANGUAGE);
    }
  };
  vscode.workspace.textDocuments.forEach(adopt);
  return vscode.workspace.onDidOpenTextDocument(adopt);
}

function isHighlightedElsewhere(): boolean {
  return vscode.extensions.all
    .flatMap((extension) => (extension.packageJSON as ExtensionManifest).contributes?.grammars ?? [])
    .some((grammar) => grammar.language === SHARED_LANGUAGE);
}
