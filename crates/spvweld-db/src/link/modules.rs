//! Files as the linker sees them, and the way back from its places to theirs.

use std::cell::RefCell;
use std::sync::Arc;

use rustc_hash::FxHashMap;
use spvweld_binary::{Object, Writer, header};
use spvweld_diagnostics::Diagnostic;
use spvweld_link::{Form, Input, Place, SymbolName};
use spvweld_spec::spirv::Op;
use spvweld_spec::{Target, Version};

use crate::text::{self, Encoding};
use crate::{Contents, Database, Db, File, Location, WordLocator};

/// One module of a file. It is a plain value, so it may also come from a cache.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct LinkModule {
    pub object: Arc<Object>,
    pub form: Form,
    /// See [`Input::is_incomplete`].
    pub is_incomplete: bool,
    /// See [`Input::symbol_names`].
    pub symbol_names: Vec<SymbolName>,
}

/// A file of a link group.
#[derive(Clone, Copy, Debug)]
pub struct Member<'a> {
    pub file: File,
    /// What messages and the map call it.
    pub name: &'a str,
    pub modules: &'a [LinkModule],
}

/// The whole modules of a file. One that cannot be encoded in full comes as its outline. A
/// missing `requires` is deduced from what `target` has.
pub fn objects(db: &Database, file: File, target: Option<&Target>) -> Vec<LinkModule> {
    objects_where(db, file, target, |encoding| encoding.is_complete)
}

/// The same with stubs for the broken functions alone, so that the others still fold. It tells
/// what a link will do, and is not fit to be written.
pub fn objects_so_far(db: &Database, file: File, target: Option<&Target>) -> Vec<LinkModule> {
    objects_where(db, file, target, |_| true)
}

fn objects_where(
    db: &Database,
    file: File,
    target: Option<&Target>,
    is_usable: fn(&Encoding) -> bool,
) -> Vec<LinkModule> {
    if file.text(db).is_none() {
        return outlines(db, file).to_vec();
    }
    text::verify_all(db, file);
    let whole = |db: &Database, &module: &text::DialectModule<'_>| {
        let encoding = text::object(db, module, target);
        match encoding.object.clone().filter(|_| is_usable(encoding)) {
            Some(object) => LinkModule {
                symbol_names: symbol_names(encoding, &object),
                object,
                form: Form::Text,
                is_incomplete: has_broken_skeleton(db, file)
                    || !encoding.is_complete && outline(db, module).is_incomplete,
            },
            None => outline(db, module),
        }
    };
    text::map_parts(db, file, text::modules(db, file), whole)
}

/// The modules of a file without their bodies. Most edits leave them as they were.
#[salsa::tracked(returns(deref))]
pub fn outlines(db: &dyn Db, file: File) -> Vec<LinkModule> {
    match file.contents(db) {
        Contents::Binary(object) => vec![LinkModule {
            object: object.clone(),
            form: Form::Binary,
            is_incomplete: false,
            symbol_names: Vec::new(),
        }],
        Contents::Text(_) => text::modules(db, file).iter().map(|&it| outline(db, it)).collect(),
        Contents::Undecodable(_) => Vec::new(),
    }
}

fn outline(db: &dyn Db, module: text::DialectModule<'_>) -> LinkModule {
    let encoding = text::outline(db, module);
    let empty = || {
        let models = ["addressing_model", "memory_model"].map(|name| module.op(db).enumerant(name));
        let mut words = header(Version::V1_0, 1).to_vec();
        words.instruction(Op::MemoryModel, &models.map(Option::unwrap_or_default));
        Arc::new(Object::from_words(words).expect("a memory model alone is a module"))
    };
    LinkModule {
        object: encoding.object.clone().unwrap_or_else(empty),
        form: Form::Outline,
        is_incomplete: !encoding.is_complete || has_broken_skeleton(db, module.file(db)),
        symbol_names: Vec::new(),
    }
}

fn has_broken_skeleton(db: &dyn Db, file: File) -> bool {
    text::skeleton(db, file).diagnostics.iter().any(Diagnostic::is_error)
}

fn symbol_names(encoding: &Encoding, object: &Object) -> Vec<SymbolName> {
    let symbols = (1..).zip(&encoding.symbols);
    let differing =
        symbols.filter(|(id, symbol)| object.name(*id).is_none_or(|name| name != *symbol.name));
    differing.map(|(id, symbol)| SymbolName { id, name: symbol.name.to_string() }).collect()
}

/// The modules of a group, as one list.
pub(super) struct Inputs<'a> {
    pub(super) inputs: Vec<Input<'a>>,
    pub(super) sources: Vec<Source>,
    /// What the modules were made for, which decides where their words are.
    target: Option<&'a Target>,
    /// By input. Each reads its whole module when it is first asked.
    locators: RefCell<FxHashMap<usize, WordLocator<'a>>>,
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
    pub(super) fn of(members: &[Member<'a>], target: Option<&'a Target>) -> Inputs<'a> {
        // A file without a module is broken, and may be where an export is meant to be.
        let lacks_modules = members.iter().any(|member| member.modules.is_empty());
        let mut all = Inputs {
            inputs: Vec::new(),
            sources: Vec::new(),
            target,
            locators: RefCell::default(),
        };
        for (index, member) in members.iter().enumerate() {
            for (module, it) in member.modules.iter().enumerate() {
                all.sources.push(Source { file: member.file, member: index, module });
                all.inputs.push(Input {
                    is_incomplete: it.is_incomplete || lacks_modules,
                    symbol_names: &it.symbol_names,
                    ..Input::new(member.name, &it.object, it.form)
                });
            }
        }
        all
    }

    pub(super) fn location(&self, db: &dyn Db, place: Place) -> Location {
        let (input, Source { file, module, .. }) =
            (&self.inputs[place.input], self.sources[place.input]);
        let encoding = match input.form {
            Form::Binary => {
                let mut locators = self.locators.borrow_mut();
                let new = || WordLocator::new(input.object);
                let position = locators.entry(place.input).or_insert_with(new).position(place.word);
                return Location { file, position };
            }
            Form::Text => text::object(db, text::modules(db, file)[module], self.target),
            Form::Outline => text::outline(db, text::modules(db, file)[module]),
        };
        match encoding.origins.at(place.word) {
            Some(origin) => Location::text(file, text::locate(db, file, origin)),
            None => Location::whole(file),
        }
    }

    pub(super) fn locate(&self, db: &dyn Db, found: Diagnostic<Place>) -> Diagnostic<Location> {
        found.map_places(|place| self.location(db, place))
    }
}
