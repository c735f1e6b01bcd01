//! What the server adds to the protocol. Its other side is `editors/code/src/protocol.ts`.

use std::path::PathBuf;

use lsp_types::notification::Notification;
use lsp_types::request::Request;
use lsp_types::{TextDocumentIdentifier, Url};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, percent_encode};
use serde::{Deserialize, Serialize};
use serde_json::Value;

/// Something changed, and all has been checked again.
pub(super) const SETTLED: &str = "spvweld/settled";

/// The scheme under which a client opens the text of a binary. The query is the binary's URI.
const BINARY_SCHEME: &str = "spvweld-binary";

/// The settings under `spvweld`, which are also initialization options.
#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Configuration {
    pub(super) target: Option<String>,
}

impl Configuration {
    pub(super) fn from_json(value: &Value) -> Configuration {
        Configuration::deserialize(value).unwrap_or_default()
    }
}

/// The binary that `uri` is the text of.
pub(super) fn binary_of_view(uri: &Url) -> Option<PathBuf> {
    let query = uri.query().filter(|_| uri.scheme() == BINARY_SCHEME)?;
    let binary = percent_decode_str(query).decode_utf8().ok()?;
    Url::parse(&binary).ok()?.to_file_path().ok()
}

/// The URI of the text of `binary`. VS Code compares queries letter by letter, so the binary's URI
/// is spelled as VS Code spells it: with a lower-case drive, and with all escaped that may be.
pub(super) fn view_of_binary(binary: &Url) -> Option<Url> {
    const ESCAPED: &AsciiSet =
        &NON_ALPHANUMERIC.remove(b'/').remove(b'-').remove(b'.').remove(b'_').remove(b'~');
    let mut path: Vec<u8> = percent_decode_str(binary.path()).collect();
    if let [b'/', drive, b':', ..] = &mut path[..] {
        drive.make_ascii_lowercase();
    }
    let path = percent_encode(&path, ESCAPED);
    let binary = format!("file://{}{path}", binary.host_str().unwrap_or_default());
    let query = percent_encode(binary.as_bytes(), ESCAPED);
    Url::parse(&format!("{BINARY_SCHEME}:{path}.mlir?{query}")).ok()
}

#[derive(Clone, PartialEq, Eq, Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct DocumentParams {
    pub(super) text_document: TextDocumentIdentifier,
    /// The output of a link group of the document, which is the group's manifest or one of its
    /// inputs. Without it, the first group is meant.
    pub(super) group: Option<String>,
    /// Whether the text of a binary is wanted as assembly, and not as MLIR.
    #[serde(default)]
    pub(super) assembly: bool,
}

#[derive(Default, Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Status {
    pub(super) targets: Vec<String>,
    /// The output of each link group that has the document as an input.
    pub(super) groups: Vec<String>,
    /// The same groups with their manifests, as two manifests may name the same output.
    pub(super) link_groups: Vec<GroupName>,
    pub(super) manifest: Option<Url>,
    /// Why the target of the editor's setting, or of the command line, cannot be used.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) target_error: Option<String>,
}

#[derive(Deserialize, Serialize)]
pub(super) struct GroupName {
    pub(super) manifest: Url,
    pub(super) output: String,
}

/// The client no longer shows the answer to [`CombinedModule`] with these parameters.
pub(super) enum CloseCombinedModule {}

impl Notification for CloseCombinedModule {
    type Params = DocumentParams;
    const METHOD: &'static str = "spvweld/closeCombinedModule";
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
