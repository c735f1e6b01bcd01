//! What the two sides tell each other that they can do.

use std::path::PathBuf;

use lsp_types::{
    CodeActionKind, CodeActionOptions, CompletionOptions, InitializeResult, OneOf,
    PositionEncodingKind, RenameOptions, SemanticTokensFullOptions, SemanticTokensOptions,
    ServerCapabilities, ServerInfo, TextDocumentSyncKind, TextDocumentSyncOptions, Url,
    WorkspaceFoldersServerCapabilities, WorkspaceServerCapabilities,
};
use serde_json::Value;

use super::handlers::semantic_legend;
use crate::lines::Encoding;

#[derive(Clone, Copy, Default)]
pub(super) struct Client {
    pub(super) encoding: Encoding,
    pub(super) takes_versioned_edits: bool,
    pub(super) takes_markdown: bool,
    pub(super) takes_nested_symbols: bool,
    pub(super) refreshes_inlay_hints: bool,
    pub(super) wants_settled: bool,
    pub(super) shows_binaries_as_text: bool,
}

impl Client {
    /// Reads the parameters of `initialize` as plain JSON. The protocol forbids failing on an
    /// unknown value of an enumeration, which the types of `lsp_types` do.
    pub(super) fn new(initialize: &Value) -> Client {
        let (capabilities, options) =
            (&initialize["capabilities"], &initialize["initializationOptions"]);
        let (workspace, document) = (&capabilities["workspace"], &capabilities["textDocument"]);
        let has_utf8 =
            strings(&capabilities["general"]["positionEncodings"]).any(|it| it == "utf-8");
        // The client lists its formats in the order in which it prefers them.
        let hover_format = strings(&document["hover"]["contentFormat"])
            .find(|format| ["markdown", "plaintext"].contains(format));
        Client {
            encoding: if has_utf8 { Encoding::Utf8 } else { Encoding::Utf16 },
            takes_versioned_edits: workspace["workspaceEdit"]["documentChanges"] == true,
            takes_markdown: hover_format == Some("markdown"),
            takes_nested_symbols: document["documentSymbol"]["hierarchicalDocumentSymbolSupport"]
                == true,
            refreshes_inlay_hints: workspace["inlayHint"]["refreshSupport"] == true,
            wants_settled: options["notifyWhenSettled"] == true,
            shows_binaries_as_text: options["showsBinariesAsText"] == true,
        }
    }
}

/// The local folders that the parameters of `initialize` name. Some clients send only `rootUri`.
pub(super) fn roots(initialize: &Value) -> Vec<PathBuf> {
    let uris = match initialize["workspaceFolders"].as_array() {
        Some(folders) if !folders.is_empty() => folders.iter().map(|it| &it["uri"]).collect(),
        _ => vec![&initialize["rootUri"]],
    };
    uris.iter().filter_map(|uri| Url::parse(uri.as_str()?).ok()?.to_file_path().ok()).collect()
}

fn strings(list: &Value) -> impl Iterator<Item = &str> {
    list.as_array().into_iter().flatten().filter_map(Value::as_str)
}

pub(super) fn announcement(client: Client) -> InitializeResult {
    let sync = TextDocumentSyncOptions {
        open_close: Some(true),
        change: Some(TextDocumentSyncKind::INCREMENTAL),
        ..Default::default()
    };
    let completion = CompletionOptions {
        trigger_characters: Some(
            ["%", "^", "@", "!", "#", ".", "\"", "<", "[", " "].map(String::from).into(),
        ),
        ..Default::default()
    };
    let tokens = SemanticTokensOptions {
        legend: semantic_legend(),
        range: Some(true),
        full: Some(SemanticTokensFullOptions::Bool(true)),
        ..Default::default()
    };
    let actions = CodeActionOptions {
        code_action_kinds: Some(vec![CodeActionKind::QUICKFIX]),
        ..Default::default()
    };
    let rename = RenameOptions {
        prepare_provider: Some(true),
        work_done_progress_options: Default::default(),
    };
    let folders = WorkspaceFoldersServerCapabilities {
        supported: Some(true),
        change_notifications: Some(OneOf::Left(true)),
    };
    let capabilities = ServerCapabilities {
        position_encoding: Some(match client.encoding {
            Encoding::Utf8 => PositionEncodingKind::UTF8,
            Encoding::Utf16 => PositionEncodingKind::UTF16,
            Encoding::Utf32 => PositionEncodingKind::UTF32,
        }),
        text_document_sync: Some(sync.into()),
        code_action_provider: Some(actions.into()),
        completion_provider: Some(completion),
        definition_provider: Some(OneOf::Left(true)),
        document_formatting_provider: Some(OneOf::Left(true)),
        document_highlight_provider: Some(OneOf::Left(true)),
        document_symbol_provider: Some(OneOf::Left(true)),
        folding_range_provider: Some(true.into()),
        hover_provider: Some(true.into()),
        inlay_hint_provider: Some(OneOf::Left(true)),
        references_provider: Some(OneOf::Left(true)),
        rename_provider: Some(OneOf::Right(rename)),
        selection_range_provider: Some(true.into()),
        semantic_tokens_provider: Some(tokens.into()),
        workspace_symbol_provider: Some(OneOf::Left(true)),
        workspace: Some(WorkspaceServerCapabilities {
            workspace_folders: Some(folders),
            file_operations: None,
        }),
        ..Default::default()
    };
    let server_info =
        ServerInfo { name: "spvweld".into(), version: Some(env!("CARGO_PKG_VERSION").into()) };
    InitializeResult { capabilities, server_info: Some(server_info) }
}
