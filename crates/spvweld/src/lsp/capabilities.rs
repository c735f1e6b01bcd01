//! What the two sides tell each other that they can do.

use lsp_types::{
    ClientCapabilities, CodeActionKind, CodeActionOptions, CompletionOptions, InitializeResult,
    OneOf, PositionEncodingKind, RenameOptions, SemanticTokensFullOptions, SemanticTokensOptions,
    ServerCapabilities, ServerInfo, TextDocumentSyncKind, TextDocumentSyncOptions,
    WorkspaceFoldersServerCapabilities, WorkspaceServerCapabilities,
};

use super::extensions::Configuration;
use super::handlers::semantic_legend;
use crate::lines::Encoding;

#[derive(Clone, Copy, Default)]
pub(super) struct Client {
    pub(super) encoding: Encoding,
    pub(super) takes_versioned_edits: bool,
    pub(super) refreshes_inlay_hints: bool,
    pub(super) wants_settled: bool,
}

impl Client {
    pub(super) fn new(capabilities: &ClientCapabilities, configuration: &Configuration) -> Client {
        let encodings = capabilities.general.as_ref().and_then(|it| it.position_encodings.as_ref());
        let has_utf8 = encodings.is_some_and(|it| it.contains(&PositionEncodingKind::UTF8));
        let workspace = capabilities.workspace.as_ref();
        Client {
            encoding: if has_utf8 { Encoding::Utf8 } else { Encoding::Utf16 },
            takes_versioned_edits: workspace
                .and_then(|it| it.workspace_edit.as_ref()?.document_changes)
                == Some(true),
            refreshes_inlay_hints: workspace.and_then(|it| it.inlay_hint.as_ref()?.refresh_support)
                == Some(true),
            wants_settled: configuration.notify_when_settled,
        }
    }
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
