//! The format in which the disk cache stores a compiled file.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use spvweld_binary::{Object, put_table, take_table};
use spvweld_db::link::{Compiled, LinkModule};
use spvweld_db::{Contents, Position};
use spvweld_diagnostics::Diagnostic;
use spvweld_link::{Form, Proviso, SymbolName};

/// The first line of the bytes, as JSON. Each module's provisos follow it, and then its object.
#[derive(Serialize, Deserialize)]
struct EntryHeader {
    diagnostics: Vec<Diagnostic<Position>>,
    modules: Vec<ModuleHeader>,
}

#[derive(Serialize, Deserialize)]
struct ModuleHeader {
    /// A module that is the input itself is not stored.
    is_stored: bool,
    name: Option<String>,
    form: Form,
    is_incomplete: bool,
    symbol_names: Vec<SymbolName>,
    is_judged_alone: bool,
}

/// The bytes that the cache stores for a file with these `contents`.
pub(super) fn encode_entry(compiled: &Compiled, contents: &Contents) -> Vec<u8> {
    let is_stored = |module: &LinkModule| !matches!(contents, Contents::Binary(given) if *given == module.object);
    let describe = |module: &LinkModule| ModuleHeader {
        is_stored: is_stored(module),
        name: module.name.clone(),
        form: module.form,
        is_incomplete: module.is_incomplete,
        symbol_names: module.symbol_names.clone(),
        is_judged_alone: module.is_judged_alone,
    };
    let modules = compiled.modules.iter().map(describe).collect();
    let header = EntryHeader { diagnostics: compiled.diagnostics.clone(), modules };
    let mut payload = serde_json::to_vec(&header).expect("every key is a string");
    payload.push(b'\n');
    for module in &compiled.modules {
        put_table(&mut payload, &Vec::from_iter(module.provisos.iter().map(|it| it.to_words())));
        if is_stored(module) {
            module.object.store(&mut payload);
        }
    }
    payload
}

/// The inverse of [`encode_entry`]. It trusts the bytes, for which the cache's checksum answers.
pub(super) fn decode_entry(payload: &[u8], contents: &Contents) -> Option<Compiled> {
    let (header, rest) = payload.split_at(payload.iter().position(|&byte| byte == b'\n')? + 1);
    let EntryHeader { diagnostics, modules } = serde_json::from_slice(header).ok()?;
    let mut rest = rest;
    let restore = |module: ModuleHeader| {
        let provisos = take_table(&mut rest)?.into_iter().map(Proviso::from_words).collect();
        let object: Arc<Object> = match (module.is_stored, contents) {
            (true, _) => Object::restore(&mut rest)?.into(),
            (false, Contents::Binary(object)) => object.clone(),
            (false, _) => return None,
        };
        Some(LinkModule {
            name: module.name,
            object,
            form: module.form,
            is_incomplete: module.is_incomplete,
            symbol_names: module.symbol_names,
            provisos,
            is_judged_alone: module.is_judged_alone,
        })
    };
    Some(Compiled {
        diagnostics,
        modules: modules.into_iter().map(restore).collect::<Option<_>>()?,
    })
}
