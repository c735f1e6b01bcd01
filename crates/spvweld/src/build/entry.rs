//! The format in which the disk cache stores a compiled file.

use serde::{Deserialize, Serialize};
use spvweld_binary::{Object, words_as_bytes};
use spvweld_db::link::{Compiled, LinkModule};
use spvweld_db::{Contents, Position};
use spvweld_diagnostics::Diagnostic;
use spvweld_link::{Form, SymbolName};

/// The first line of the bytes, as JSON. The bytes of the modules follow it.
#[derive(Serialize, Deserialize)]
struct EntryHeader {
    diagnostics: Vec<Diagnostic<Position>>,
    modules: Vec<ModuleHeader>,
}

#[derive(Serialize, Deserialize)]
struct ModuleHeader {
    /// `None` if the module is the input itself, which need not be stored.
    bytes: Option<usize>,
    form: Form,
    is_incomplete: bool,
    symbol_names: Vec<SymbolName>,
}

/// The bytes that the cache stores for a file with these `contents`.
pub(super) fn encode_entry(compiled: &Compiled, contents: &Contents) -> Vec<u8> {
    let is_stored = !matches!(contents, Contents::Binary(_));
    let describe = |module: &LinkModule| ModuleHeader {
        bytes: is_stored.then(|| size_of_val(module.object.words())),
        form: module.form,
        is_incomplete: module.is_incomplete,
        symbol_names: module.symbol_names.clone(),
    };
    // A link assembles the text again, since its messages need the text's places and names.
    let kept = if matches!(contents, Contents::Assembly(_)) { &[][..] } else { &compiled.modules };
    let modules = kept.iter().map(describe).collect();
    let header = EntryHeader { diagnostics: compiled.diagnostics.clone(), modules };
    let mut payload = serde_json::to_vec(&header).expect("every key is a string");
    payload.push(b'\n');
    for module in kept.iter().filter(|_| is_stored) {
        payload.extend_from_slice(&words_as_bytes(module.object.words()));
    }
    payload
}

/// The inverse of [`encode_entry`]. Any other bytes give nothing, or some sound value.
pub fn decode_entry(payload: &[u8], contents: &Contents) -> Option<Compiled> {
    let (header, rest) = payload.split_at(payload.iter().position(|&byte| byte == b'\n')? + 1);
    let EntryHeader { diagnostics, modules } = serde_json::from_slice(header).ok()?;
    let mut rest = rest;
    let restore = |ModuleHeader { bytes, form, is_incomplete, symbol_names }| {
        let object = match (bytes, contents) {
            (Some(length), _) => Object::from_bytes(rest.split_off(..length)?).ok()?.into(),
            (None, Contents::Binary(object)) => object.clone(),
            (None, _) => return None,
        };
        Some(LinkModule { object, form, is_incomplete, symbol_names })
    };
    Some(Compiled {
        diagnostics,
        modules: modules.into_iter().map(restore).collect::<Option<_>>()?,
    })
}
