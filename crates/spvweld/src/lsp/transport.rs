//! Messages over standard input and output.
//!
//! lsp-server's own reader ends at the first malformed message and allocates whatever a header
//! claims. This one reports the message and goes on with the next.

use std::io::{self, BufRead, Read, Write};

use lsp_server::{ErrorCode, Message, RequestId, ResponseError};
use lsp_types::notification::{Notification, ShowMessage};
use lsp_types::{MessageType, ShowMessageParams};
use serde::Serialize;
use serde_json::Value;

const LENGTH_HEADER: &[u8] = b"content-length:";

pub(super) enum Incoming {
    Message(Message),
    /// With the id to answer to, if one can be made out.
    Malformed(Option<RequestId>, ResponseError),
}

/// Nothing at the end of the input.
pub(super) fn read(input: &mut impl BufRead) -> io::Result<Option<Incoming>> {
    let Some(length) = read_headers(input)? else { return Ok(None) };
    let mut body = Vec::new();
    input.take(length).read_to_end(&mut body)?;
    Ok((body.len() as u64 == length).then(|| parse(&body)))
}

/// Skips to the end of the next headers that give a length. After a message without one, they
/// start in the middle of a line.
fn read_headers(input: &mut impl BufRead) -> io::Result<Option<u64>> {
    let (mut length, mut line) = (None, Vec::new());
    loop {
        line.clear();
        if input.read_until(b'\n', &mut line)? == 0 {
            return Ok(None);
        }
        line.make_ascii_lowercase();
        if let Some(start) = memchr::memmem::rfind(&line, LENGTH_HEADER) {
            let digits = str::from_utf8(line[start + LENGTH_HEADER.len()..].trim_ascii());
            length = digits.ok().and_then(|digits| digits.parse().ok());
        } else if length.is_some() && line.trim_ascii().is_empty() {
            return Ok(length);
        }
    }
}

fn parse(body: &[u8]) -> Incoming {
    let value: Value = match serde_json::from_slice(body) {
        Ok(value) => value,
        Err(reason) => return Incoming::Malformed(None, error(ErrorCode::ParseError, reason)),
    };
    let id = value.get("id").cloned();
    let message = match (&id, value.get("method")) {
        (Some(_), Some(_)) => serde_json::from_value(value).map(Message::Request),
        (None, _) => serde_json::from_value(value).map(Message::Notification),
        (Some(_), None) => serde_json::from_value(value).map(Message::Response),
    };
    message.map(Incoming::Message).unwrap_or_else(|reason| {
        let id = id.and_then(|id| serde_json::from_value(id).ok());
        Incoming::Malformed(id, error(ErrorCode::InvalidRequest, reason))
    })
}

pub(super) fn error(code: ErrorCode, message: impl ToString) -> ResponseError {
    ResponseError { code: code as i32, message: message.to_string(), data: None }
}

#[derive(Serialize)]
#[serde(untagged)]
enum Outgoing<'a, T> {
    Result { id: &'a RequestId, result: T },
    Error { id: Option<&'a RequestId>, error: T },
    Notification { method: &'a str, params: T },
    Signal { method: &'a str },
    Request { id: RequestId, method: &'a str },
}

pub(super) fn respond(id: &RequestId, result: impl Serialize) {
    send(Outgoing::Result { id, result });
}

pub(super) fn respond_with_error(id: Option<&RequestId>, error: ResponseError) {
    send(Outgoing::Error { id, error });
}

pub(super) fn notify<N: Notification>(params: &N::Params) {
    send(Outgoing::Notification { method: N::METHOD, params });
}

/// Sends a notification that has no parameters.
pub(super) fn signal(method: &str) {
    send::<()>(Outgoing::Signal { method });
}

/// Sends a request that has no parameters, and whose answer does not matter.
pub(super) fn ask(id: RequestId, method: &str) {
    send::<()>(Outgoing::Request { id, method });
}

pub(super) fn show_error(message: impl ToString) {
    let message = format!("spvweld: {}", message.to_string());
    notify::<ShowMessage>(&ShowMessageParams { typ: MessageType::ERROR, message });
}

fn send<T: Serialize>(message: Outgoing<'_, T>) {
    #[derive(Serialize)]
    struct Envelope<M> {
        jsonrpc: &'static str,
        #[serde(flatten)]
        message: M,
    }
    let body = serde_json::to_vec(&Envelope { jsonrpc: "2.0", message }).expect("keys are strings");
    let mut framed = format!("Content-Length: {}\r\n\r\n", body.len()).into_bytes();
    framed.extend(body);
    let mut output = io::stdout().lock();
    // A client that has gone also closes the input, which ends the server.
    let _ = output.write_all(&framed).and_then(|()| output.flush());
}
