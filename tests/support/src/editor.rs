//! A small editor: holds documents, and speaks the Language Server Protocol to a real process.
//!
//! Documents are named relative to the folder. A place in one is given by the text around it,
//! with a `|` at the cursor.

use std::collections::{BTreeSet, HashMap};
use std::io::{BufRead, BufReader, Read, Write};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::process::{Child, ChildStdin, ExitStatus, Stdio};
use std::sync::mpsc::{Receiver, channel};
use std::time::Duration;

use lsp_types::Url;
use serde_json::{Value, json};

use crate::Invocation;

/// Only a server that will never answer takes this long.
const PATIENCE: Duration = Duration::from_secs(30);

pub struct Editor {
    server: Child,
    input: ChildStdin,
    messages: Receiver<Value>,
    folder: PathBuf,
    is_utf8: bool,
    /// Whether the server takes only whole texts, as mlir-lsp-server does.
    wants_whole_texts: bool,
    next_id: u64,
    /// The text and version of each open document.
    documents: HashMap<String, (String, i64)>,
    /// The parameters of the last `publishDiagnostics` for each URI.
    published: HashMap<String, Value>,
    newly_published: BTreeSet<String>,
    answered_ids: Vec<u64>,
}

/// A published diagnostic.
#[derive(Clone, Debug, PartialEq)]
pub struct Shown {
    pub code: String,
    pub message: String,
    /// Counted from 1.
    pub line: u64,
    pub json: Value,
}

impl Editor {
    /// Starts the server and sends `initialize`, with the members of `extra` added.
    pub fn start(server: &Invocation, folder: &Path, extra: Value) -> Editor {
        let mut command = server.command();
        let spawned = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn();
        let mut server = spawned.unwrap_or_else(|error| panic!("{command:?}: {error}"));
        let mut output = BufReader::new(server.stdout.take().expect("it is piped"));
        let (sender, messages) = channel();
        std::thread::spawn(move || {
            std::iter::from_fn(|| read(&mut output)).try_for_each(|it| sender.send(it))
        });
        let mut editor = Editor {
            input: server.stdin.take().expect("it is piped"),
            server,
            messages,
            folder: folder.to_owned(),
            is_utf8: false,
            wants_whole_texts: false,
            next_id: 0,
            documents: HashMap::new(),
            published: HashMap::new(),
            newly_published: BTreeSet::new(),
            answered_ids: Vec::new(),
        };
        let capabilities = json!({ "textDocument": {
            "hover": { "contentFormat": ["markdown"] },
            "documentSymbol": { "hierarchicalDocumentSymbolSupport": true },
        } });
        let params = merged(
            json!({ "processId": null, "rootUri": editor.uri(""), "capabilities": capabilities }),
            extra,
        );
        let capabilities = editor.request("initialize", params)["capabilities"].take();
        editor.is_utf8 = capabilities["positionEncoding"] == "utf-8";
        editor.wants_whole_texts = capabilities["textDocumentSync"]["change"] != 2;
        editor.notify("initialized", json!({}));
        editor
    }

    pub fn uri(&self, name: &str) -> String {
        Url::from_file_path(self.folder.join(name)).expect("the folder is absolute").into()
    }

    /// The name of the document at `uri`.
    pub fn name(&self, uri: &str) -> String {
        let path =
            Url::parse(uri).ok().and_then(|uri| uri.to_file_path().ok()).expect("a file's URI");
        path.strip_prefix(&self.folder).expect("a file in the folder").display().to_string()
    }

    /// The buffer, or else what is on the disk.
    pub fn text(&self, name: &str) -> String {
        let on_disk = || std::fs::read_to_string(self.folder.join(name)).expect("the file is text");
        self.documents.get(name).map_or_else(on_disk, |(text, _)| text.clone())
    }

    pub fn send_bytes(&mut self, bytes: &[u8]) {
        self.input.write_all(bytes).expect("the server is running");
    }

    /// The bytes that stand for `message`.
    pub fn frame(message: Value) -> Vec<u8> {
        let body = merged(json!({ "jsonrpc": "2.0" }), message).to_string();
        format!("Content-Length: {}\r\n\r\n{body}", body.len()).into()
    }

    pub fn send(&mut self, message: Value) {
        self.send_bytes(&Editor::frame(message));
    }

    pub fn notify(&mut self, method: &str, params: Value) {
        self.send(json!({ "method": method, "params": params }));
    }

    /// Reads up to the first message that `is_wanted`.
    pub fn receive(&mut self, is_wanted: impl Fn(&Value) -> bool) -> Value {
        loop {
            let message = self.messages.recv_timeout(PATIENCE).unwrap_or_else(|error| {
                panic!("no such message ({error}); the diagnostics are {:#?}", self.published)
            });
            if message["method"] == "textDocument/publishDiagnostics" {
                let uri = string(&message["params"]["uri"]);
                self.published.insert(uri.clone(), message["params"].clone());
                self.newly_published.insert(uri);
            } else if message["method"].is_null() {
                self.answered_ids.extend(message["id"].as_u64());
            }
            if is_wanted(&message) {
                return message;
            }
            assert!(message["method"] != "window/showMessage", "the server complains: {message}");
        }
    }

    /// The URIs whose diagnostics have been received since the last call.
    pub fn take_published_uris(&mut self) -> BTreeSet<String> {
        std::mem::take(&mut self.newly_published)
    }

    /// The id of each answer that has been received, in order.
    pub fn answered_ids(&self) -> &[u64] {
        &self.answered_ids
    }

    /// The result, or the error.
    pub fn try_request(&mut self, method: &str, params: Value) -> Result<Value, Value> {
        self.next_id += 1;
        let id = self.next_id;
        self.send(json!({ "id": id, "method": method, "params": params }));
        let mut answer = self.receive(|it| it["id"] == id && it["method"].is_null());
        if answer["error"].is_null() {
            Ok(answer["result"].take())
        } else {
            Err(answer["error"].take())
        }
    }

    #[track_caller]
    pub fn request(&mut self, method: &str, params: Value) -> Value {
        self.try_request(method, params).expect("the request succeeds")
    }

    /// The parameters of a request about a document, with the members of `extra`.
    pub fn about(&self, name: &str, extra: Value) -> Value {
        merged(json!({ "textDocument": { "uri": self.uri(name) } }), extra)
    }

    /// The same, at the last `|` of the first `context` in the document.
    #[track_caller]
    pub fn at(&self, name: &str, context: &str, extra: Value) -> Value {
        let text = self.text(name);
        let (before, after) = context.rsplit_once('|').expect("a cursor");
        let start = text.find(&[before, after].concat()).expect("the document has the text");
        let position = self.position(&text, start + before.len());
        self.about(name, merged(json!({ "position": position }), extra))
    }

    pub fn open(&mut self, name: &str) {
        let text = self.text(name);
        let document =
            json!({ "uri": self.uri(name), "languageId": "mlir", "version": 1, "text": text });
        self.notify("textDocument/didOpen", json!({ "textDocument": document }));
        self.documents.insert(name.to_owned(), (text, 1));
    }

    pub fn close(&mut self, name: &str) {
        self.documents.remove(name);
        self.notify("textDocument/didClose", self.about(name, json!({})));
    }

    /// Tells the server that these files have changed on the disk, which it would otherwise
    /// notice a moment later.
    pub fn report_changes(&mut self, names: &[&str]) {
        let changes = names.iter().map(|name| json!({ "uri": self.uri(name), "type": 2 }));
        let changes: Vec<_> = changes.collect();
        self.notify("workspace/didChangeWatchedFiles", json!({ "changes": changes }));
    }

    /// Makes `changes` to the buffer one after the other, and gives the parameters of the
    /// `didChange` that tells of them.
    pub fn prepare_changes(&mut self, name: &str, changes: &[(Range<usize>, &str)]) -> Value {
        let (mut text, version) = self.documents.remove(name).expect("the document is open");
        let mut events = Vec::new();
        for (range, new) in changes {
            let ends = json!({ "start": self.position(&text, range.start), "end": self.position(&text, range.end) });
            events.push(json!({ "range": ends, "text": new }));
            text.replace_range(range.clone(), new);
        }
        if self.wants_whole_texts {
            events = vec![json!({ "text": text })];
        }
        self.documents.insert(name.to_owned(), (text, version + 1));
        json!({ "textDocument": { "uri": self.uri(name), "version": version + 1 }, "contentChanges": events })
    }

    pub fn change(&mut self, name: &str, changes: &[(Range<usize>, &str)]) {
        let params = self.prepare_changes(name, changes);
        self.notify("textDocument/didChange", params);
    }

    /// Replaces each `old` in the document.
    #[track_caller]
    pub fn replace(&mut self, name: &str, old: &str, new: &str) {
        let text = self.text(name);
        let changes: Vec<_> =
            text.rmatch_indices(old).map(|(start, _)| (start..start + old.len(), new)).collect();
        assert!(!changes.is_empty(), "{name} has no `{old}`");
        self.change(name, &changes);
    }

    /// Applies a list of `TextEdit`s, and opens the document if need be.
    pub fn apply_edits(&mut self, name: &str, edits: &Value) {
        if !self.documents.contains_key(name) {
            self.open(name);
        }
        let text = self.text(name);
        let edits = edits.as_array().expect("a list of edits").iter();
        let edits = edits
            .map(|it| (self.bytes(&text, &it["range"]), it["newText"].as_str().expect("text")));
        let mut changes: Vec<_> = edits.collect();
        changes.sort_by_key(|(range, _)| range.start);
        changes.reverse();
        self.change(name, &changes);
    }

    /// Applies a `WorkspaceEdit`.
    pub fn apply(&mut self, edit: &Value) {
        for (uri, edits) in edit["changes"].as_object().expect("edits by URI") {
            self.apply_edits(&self.name(uri), edits);
        }
    }

    /// The diagnostics of the open document's current version.
    pub fn diagnostics(&mut self, name: &str) -> Vec<Shown> {
        self.diagnostics_once(name, |_| true)
    }

    /// Waits until the diagnostics of a document, open or not, are as `is_expected` wants them.
    pub fn diagnostics_once(
        &mut self,
        name: &str,
        is_expected: impl Fn(&[Shown]) -> bool,
    ) -> Vec<Shown> {
        let (uri, version) =
            (self.uri(name), self.documents.get(name).map(|(_, version)| *version));
        loop {
            if let Some(published) =
                self.published.get(&uri).filter(|it| it["version"].as_i64() == version)
            {
                let shown: Vec<_> = published["diagnostics"]
                    .as_array()
                    .expect("a list")
                    .iter()
                    .map(Shown::new)
                    .collect();
                if is_expected(&shown) {
                    return shown;
                }
            }
            self.receive(|message| message["method"] == "textDocument/publishDiagnostics");
        }
    }

    /// The byte offsets of a `Range` in `text`.
    pub fn bytes(&self, text: &str, range: &Value) -> Range<usize> {
        let offset = |position: &Value| {
            let number = |key: &str| position[key].as_u64().expect("a position") as usize;
            let start: usize = text.split_inclusive('\n').take(number("line")).map(str::len).sum();
            let mut column = 0;
            let letters = text[start..].chars().take_while(|&letter| {
                column += if self.is_utf8 { letter.len_utf8() } else { letter.len_utf16() };
                column <= number("character")
            });
            start + letters.map(char::len_utf8).sum::<usize>()
        };
        offset(&range["start"])..offset(&range["end"])
    }

    fn position(&self, text: &str, offset: usize) -> Value {
        let line = text[..offset].rsplit('\n').next().unwrap_or_default();
        let character = if self.is_utf8 { line.len() } else { line.encode_utf16().count() };
        json!({ "line": text[..offset].matches('\n').count(), "character": character })
    }

    pub fn process_id(&self) -> u32 {
        self.server.id()
    }

    /// The server's resident memory, as Linux tells it.
    pub fn resident_bytes(&self) -> u64 {
        let status = std::fs::read_to_string(format!("/proc/{}/status", self.server.id()))
            .expect("this is Linux");
        let size = status.lines().find_map(|line| {
            line.strip_prefix("VmRSS:")?.strip_suffix("kB")?.trim().parse::<u64>().ok()
        });
        size.expect("the server is running") * 1024
    }

    pub fn shut_down(mut self) -> ExitStatus {
        self.request("shutdown", Value::Null);
        self.notify("exit", Value::Null);
        self.server.wait().expect("the server was started")
    }
}

impl Drop for Editor {
    fn drop(&mut self) {
        let _ = self.server.kill().and_then(|()| self.server.wait());
    }
}

impl Shown {
    pub fn new(json: &Value) -> Shown {
        let line = json["range"]["start"]["line"].as_u64().expect("a range") + 1;
        Shown {
            code: string(&json["code"]),
            message: string(&json["message"]),
            line,
            json: json.clone(),
        }
    }

    pub fn is_error(&self) -> bool {
        self.json["severity"] == 1
    }
}

fn string(value: &Value) -> String {
    value.as_str().unwrap_or_default().to_owned()
}

fn merged(mut base: Value, extra: Value) -> Value {
    if let (Value::Object(base), Value::Object(extra)) = (&mut base, extra) {
        base.extend(extra);
    }
    base
}

fn read(output: &mut impl BufRead) -> Option<Value> {
    let headers = output.by_ref().lines().map_while(Result::ok).take_while(|line| !line.is_empty());
    let length =
        headers.filter_map(|line| line.strip_prefix("Content-Length: ")?.parse().ok()).last()?;
    let mut body = Vec::new();
    output.take(length).read_to_end(&mut body).ok()?;
    Some(serde_json::from_slice(&body).expect("the server sends JSON"))
}
