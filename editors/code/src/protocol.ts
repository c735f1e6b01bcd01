// What `spvweld lsp` adds to the protocol. Its other side is crates/spvweld/src/lsp/extensions.rs.

import { NotificationType0, RequestType, type TextDocumentIdentifier } from "vscode-languageclient";

/** The glob of all manifests. */
export const MANIFESTS = "**/spvweld.toml";

/** The scheme of a binary's text. The query is the URI of the binary. */
export const BINARY_SCHEME = "spvweld-binary";

/** The scheme of a group's combined module. */
export const COMBINED_SCHEME = "spvweld-combined";

export interface DocumentParams {
  textDocument: TextDocumentIdentifier;
}

export interface GroupParams extends DocumentParams {
  /** One of `Status.groups`. */
  group: string;
}

export interface Status {
  targets: string[];
  /** The output of each link group that has the document as an input. */
  groups: string[];
  /** The URI of the manifest that the document is under. */
  manifest: string | null;
  /** What is wrong with the setting `spvweld.target`. */
  targetError?: string;
}

export const statusRequest = new RequestType<DocumentParams, Status, void>("spvweld/status");
export const binaryTextRequest = new RequestType<DocumentParams, string, void>("spvweld/binaryText");
export const combinedModuleRequest = new RequestType<GroupParams, string, void>("spvweld/combinedModule");

/** Something changed and all is checked again, so the answers to the above may differ. */
export const settledNotification = new NotificationType0("spvweld/settled");
