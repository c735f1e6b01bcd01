//! A file made ready for linking, as a plain value and as bytes.

use serde::{Deserialize, Serialize};
use spvweld_binary::{Object, words_as_bytes};
use spvweld_diagnostics::Diagnostic;
use spvweld_diagnostics::codes::target::NO_BINARY_FORM;
use spvweld_link::{Form, SymbolName};
use spvweld_spec::Target;

use super::{LinkModule, objects};
use crate::{Contents, Database, File, Location, Position, check_against, text};

pub(super) const INCOMPLETE: &str = "a part of this module has no binary form";

/// What becomes of a file. It depends on the file's contents and the target alone.
pub struct Compiled {
    pub diagnostics: Vec<Diagnostic<Position>>,
    pub modules: Vec<LinkModule>,
}

/// The first line of the bytes, as JSON. The bytes of the modules follow it.
#[derive(Serialize, Deserialize)]
struct Header {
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

impl Compiled {
    /// A module that comes as its outline always has an error that keeps it from being written.
    pub fn of(db: &Database, file: File, target: Option<&Target>) -> Compiled {
        Compiled::with(db, file, target, check_against(db, file, target))
    }

    /// An input of a link. The target only guides the deduction of a missing `requires`: what it
    /// judges is the linked module, which may need less than its inputs.
    pub fn for_link(db: &Database, file: File, target: Option<&Target>) -> Compiled {
        Compiled::with(db, file, target, check_against(db, file, None))
    }

    /// Whether [`Compiled::for_link`] may give something else for another target.
    pub fn depends_on_target(db: &Database, file: File) -> bool {
        file.text(db).is_some() && text::modules(db, file).iter().any(|it| it.deduces_triple(db))
    }

    fn with(
        db: &Database,
        file: File,
        target: Option<&Target>,
        mut found: Vec<Diagnostic<Location>>,
    ) -> Compiled {
        let modules = objects(db, file, target);
        let is_explained = found.iter().any(Diagnostic::leaves_gap_in_binary);
        if !is_explained && modules.iter().any(|it| it.form == Form::Outline) {
            found.extend(
                text::modules(db, file).iter().flat_map(|&it| assembly_errors(db, it, target)),
            );
        }
        let diagnostics = found.into_iter().map(|it| it.map_places(|place| place.position));
        Compiled { diagnostics: diagnostics.collect(), modules }
    }

    /// What a cache stores for a file with these `contents`.
    pub fn to_bytes(&self, contents: &Contents) -> Vec<u8> {
        let is_stored = !matches!(contents, Contents::Binary(_));
        let describe = |module: &LinkModule| ModuleHeader {
            bytes: is_stored.then(|| size_of_val(module.object.words())),
            form: module.form,
            is_incomplete: module.is_incomplete,
            symbol_names: module.symbol_names.clone(),
        };
        let modules = self.modules.iter().map(describe).collect();
        let header = Header { diagnostics: self.diagnostics.clone(), modules };
        let mut payload = serde_json::to_vec(&header).expect("every key is a string");
        payload.push(b'\n');
        for module in self.modules.iter().filter(|_| is_stored) {
            payload.extend_from_slice(&words_as_bytes(module.object.words()));
        }
        payload
    }

    /// The inverse of [`Compiled::to_bytes`]. Any other bytes give nothing, or some sound value.
    pub fn from_bytes(payload: &[u8], contents: &Contents) -> Option<Compiled> {
        let (header, rest) = payload.split_at(payload.iter().position(|&byte| byte == b'\n')? + 1);
        let Header { diagnostics, modules } = serde_json::from_slice(header).ok()?;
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
}

/// What shows only once the whole module is put together, as that it has too many ids.
fn assembly_errors(
    db: &Database,
    module: text::Module<'_>,
    target: Option<&Target>,
) -> Vec<Diagnostic<Location>> {
    let (file, encoding) = (module.file(db), text::object(db, module, target));
    let mut errors = encoding.diagnostics.clone();
    if errors.is_empty() && !encoding.is_complete {
        let place = text::Place::Skeleton(module.op(db).span);
        errors.push(Diagnostic::new(NO_BINARY_FORM, place, INCOMPLETE));
    }
    let locate = |place| Location::text(file, text::locate(db, file, place));
    errors.into_iter().map(|it| it.map_places(locate)).collect()
}
