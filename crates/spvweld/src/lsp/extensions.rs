//! What the server adds to the protocol. Its other side is `editors/code/src/protocol.ts`.

use std::path::PathBuf;

use lsp_types::request::Request;
use lsp_types::{TextDocumentIdentifier, Url};
use serde::{Deserialize, Serialize};
use serde_json::Value;

/// Something changed, and all has been checked again.
pub(super) const SETTLED: &str = "spvweld/settled";

/// The scheme under which a client opens the text of a binary. The query is the binary's URI.
const BINARY_SCHEME: &str = "spvweld-binary";

/// The initialization options, and the settings under `spvweld`.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Configuration {
    pub(super) target: Option<String>,
    pub(super) notify_when_settled: bool,
}

impl Configuration {
    pub(super) fn from_json(value: &Value) -> Configuration {
        Configuration::deserialize(value).unwrap_or_default()
    }
}

/// The binary that `uri` is the text of.
pub(super) fn binary_of_view(uri: &Url) -> Option<PathBuf> {
    let query = uri.query().filter(|_| uri.scheme() == BINARY_SCHEME)?;
    let binary = percent_encoding::percent_decode_str(query).decode_utf8().ok()?;
    Url::parse(&binary).ok()?.to_file_path().ok()
}

#[derive(Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct DocumentParams {
    pub(super) text_document: TextDocumentIdentifier,
    /// The output of one of the document's link groups. Without it, the first group is meant.
    pub(super) group: Option<String>,
}

#[derive(Default, Deserialize, Serialize)]
pub(super) struct Status {
    pub(super) targets: Vec<String>,
    /// The output of each link group that has the document as an input.
    pub(super) groups: Vec<String>,
    pub(super) manifest: Option<Url>,
}

macro_rules! requests {
    ($($name:ident $method:literal -> $result:ty;)*) => {$(
        pub(super) enum $name {}

        impl Request for $name {
            type Params = DocumentParams;
            type Result = $result;
            const METHOD: &'static str = $method;
        }
    )*};
}

requests! {
    StatusRequest "spvweld/status" -> Status;
    BinaryText "spvweld/binaryText" -> String;
    CombinedModule "spvweld/combinedModule" -> String;
}
