//! Files as the linker sees them, and the way back from its places to theirs.

use std::sync::Arc;

use spvweld_binary::Object;
use spvweld_diagnostics::Diagnostic;
use spvweld_link::{Form, Input, Place};

use crate::{Contents, Database, Db, File, Location, Position};

/// One module of a file. It is a plain value, so it may also come from a cache.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct LinkModule {
    pub object: Arc<Object>,
    pub form: Form,
    /// See [`Input::is_incomplete`].
    pub is_incomplete: bool,
    /// See [`Input::distinctions`].
    pub distinctions: Vec<u64>,
}

/// A file of a link group.
#[derive(Clone, Copy, Debug)]
pub struct Member<'a> {
    pub file: File,
    /// What messages and the map call it.
    pub name: &'a str,
    pub modules: &'a [LinkModule],
}

/// The whole modules of a file.
pub fn objects(db: &Database, file: File) -> Vec<LinkModule> {
    outlines(db, file).clone()
}

/// The modules of a file without their bodies. Most edits leave them as they were.
#[salsa::tracked]
pub fn outlines(db: &dyn Db, file: File) -> Vec<LinkModule> {
    match file.contents(db) {
        Contents::Binary(object) => vec![LinkModule {
            object: object.clone(),
            form: Form::Binary,
            is_incomplete: false,
            distinctions: Vec::new(),
        }],
        Contents::Text(_) | Contents::Undecodable(_) => Vec::new(),
    }
}

/// The modules of a group, as one list.
pub(super) struct Inputs<'a> {
    pub(super) inputs: Vec<Input<'a>>,
    pub(super) sources: Vec<Source>,
}

/// Where an input comes from.
#[derive(Clone, Copy)]
pub(super) struct Source {
    pub(super) file: File,
    /// The index of the file in the group.
    pub(super) member: usize,
    /// The index of the module in the file.
    pub(super) module: usize,
}

impl<'a> Inputs<'a> {
    pub(super) fn of(members: &[Member<'a>]) -> Inputs<'a> {
        // A file without a module is broken, and may be where an export is meant to be.
        let lacks_modules = members.iter().any(|member| member.modules.is_empty());
        let mut all = Inputs { inputs: Vec::new(), sources: Vec::new() };
        for (index, member) in members.iter().enumerate() {
            for (module, it) in member.modules.iter().enumerate() {
                all.sources.push(Source { file: member.file, member: index, module });
                all.inputs.push(Input {
                    is_incomplete: it.is_incomplete || lacks_modules,
                    distinctions: &it.distinctions,
                    ..Input::new(member.name, &it.object, it.form)
                });
            }
        }
        all
    }

    pub(super) fn location(&self, _db: &dyn Db, place: Place) -> Location {
        Location { file: self.sources[place.input].file, position: Position::word(place.word) }
    }

    pub(super) fn locate(&self, db: &dyn Db, found: Diagnostic<Place>) -> Diagnostic<Location> {
        found.map_places(|place| self.location(db, place))
    }
}
