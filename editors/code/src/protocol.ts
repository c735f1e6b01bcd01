// What `spvweld lsp` adds to the protocol. Its other side is crates/spvweld/src/lsp/extensions.rs.

import { NotificationType, NotificationType0, RequestType, type TextDocumentIdentifier } from "vscode-languageclient";

/** The glob of all manifests. */
export const MANIFESTS = "**/spvweld.toml";

/** The scheme of a binary's text. The query is the URI of the binary. */
export const BINARY_SCHEME = "spvweld-binary";

/** The scheme of a group's combined module. The query is the URI of the manifest, and the fragment the output. */
export const COMBINED_SCHEME = "spvweld-combined";

export interface DocumentParams {
  textDocument: TextDocumentIdentifier;
}

export interface BinaryParams extends DocumentParams {
  /** Whether the text is wanted as assembly, and not as MLIR. */
  assembly: boolean;
}

/** The document is the group's manifest. */
export interface GroupParams extends DocumentParams {
  /** The group's output. */
  group: string;
}

export interface LinkGroup {
  /** The URI of its manifest. */
  manifest: string;
  output: string;
}

export interface Status {
  targets: string[];
  /** The link groups that have the document as an input. */
  linkGroups: LinkGroup[];
  /** The URI of the manifest that the document is under. */
  manifest: string | null;
  /** What is wrong with the setting `spvweld.target`. */
  targetError?: string;
}

export const statusRequest = new RequestType<DocumentParams, Status, void>("spvweld/status");
export const binaryTextRequest = new RequestType<BinaryParams, string, void>("spvweld/binaryText");
export const combinedModuleRequest = new RequestType<GroupParams, string, void>("spvweld/combinedModule");

/** The server need no longer keep the manifest of this view loaded. */
export const closeCombinedModuleNotification = new NotificationType<GroupParams>("spvweld/closeCombinedModule");

/** Something changed and all is checked again, so the answers to the above may differ. */
export const settledNotification = new NotificationType0("spvweld/settled");
