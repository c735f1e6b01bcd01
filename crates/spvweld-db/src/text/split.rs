//! A file as items: its functions, and the skeleton around them.

use spvweld_diagnostics::{Diagnostic, Span};
use spvweld_ir::parser::{self, Aliases, Options};
use spvweld_ir::verifier::{self, Place, Unit, Use};
use spvweld_ir::{Body, OpId};
use spvweld_syntax::{Items as Split, SkeletonMap, split_items, unsplit_items};

use crate::{Db, File};

/// A function or a skeleton. Its identity is its text, so it stays the same item wherever it
/// moves, and a function that several files have in common is worked on once.
#[salsa::interned(debug)]
pub struct Item<'db> {
    #[returns(deref)]
    pub text: String,
    pub role: Role,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, salsa::SalsaValue)]
pub enum Role {
    Skeleton {
        holes: Vec<u32>,
    },
    /// With the file whose aliases it sees, if that has any.
    Function {
        aliases: Option<File>,
    },
}

#[derive(Debug, PartialEq, Eq, salsa::SalsaValue)]
pub struct Items<'db> {
    pub skeleton: Item<'db>,
    /// Between offsets in the skeleton and in the file.
    pub map: SkeletonMap,
    /// In the order of the text, which is how the skeleton numbers them.
    pub functions: Vec<Placed<'db>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, salsa::SalsaValue)]
pub struct Placed<'db> {
    pub item: Item<'db>,
    pub span: Span,
}

/// A file that is not text has an empty skeleton and no functions.
#[salsa::tracked]
pub fn items<'db>(db: &'db dyn Db, file: File) -> Items<'db> {
    let text = file.text(db).map_or("", |text| text);
    let items = intern(db, file, text, split_items(text));
    match verify_skeleton(db, items.skeleton).body.aliases.may_explode_in(text) {
        // The parser has to see all of their uses to tell.
        true => intern(db, file, text, unsplit_items(text)),
        false => items,
    }
}

fn intern<'db>(db: &'db dyn Db, file: File, text: &str, split: Split) -> Items<'db> {
    let skeleton = Item::new(db, split.skeleton, Role::Skeleton { holes: split.holes });
    let has_aliases = verify_skeleton(db, skeleton).body.aliases.iter().next().is_some();
    let role = Role::Function { aliases: has_aliases.then_some(file) };
    let place = |&span: &Span| Placed { item: Item::new(db, &text[span.range()], &role), span };
    Items { skeleton, map: split.map, functions: split.functions.iter().map(place).collect() }
}

impl<'db> Item<'db> {
    /// What the parser has to know to read the item.
    pub(super) fn options(self, db: &'db dyn Db) -> Options<'db> {
        match self.role(db) {
            Role::Skeleton { holes } => Options { holes, ..Options::default() },
            Role::Function { aliases: file } => {
                Options { file_aliases: file.map(|file| aliases(db, file)), ..Options::default() }
            }
        }
    }

    pub(super) fn unit(self, db: &dyn Db) -> Unit {
        match self.role(db) {
            Role::Skeleton { .. } => Unit::File,
            Role::Function { .. } => Unit::Function,
        }
    }
}

/// All of a file but its functions. Its IR is kept, as every question about a module needs it.
#[derive(Debug, PartialEq, Eq)]
pub struct Skeleton {
    pub body: Body,
    pub diagnostics: Vec<Diagnostic<Place>>,
    pub rejected: Vec<OpId>,
    pub(super) uses: Vec<(OpId, Use)>,
}

pub fn skeleton(db: &dyn Db, file: File) -> &Skeleton {
    verify_skeleton(db, *skeleton_item(db, file))
}

/// Shields what reads the skeleton from edits that only move it.
#[salsa::tracked]
fn skeleton_item<'db>(db: &'db dyn Db, file: File) -> Item<'db> {
    items(db, file).skeleton
}

#[salsa::tracked]
fn verify_skeleton<'db>(db: &'db dyn Db, item: Item<'db>) -> Skeleton {
    let parse = parser::parse(item.text(db), item.options(db));
    let verification = verifier::verify(&parse.body, Unit::File);
    let diagnostics = parse.diagnostics.into_iter().chain(verification.diagnostics);
    Skeleton {
        body: parse.body,
        diagnostics: diagnostics.map(|found| found.map_places(Place::Skeleton)).collect(),
        rejected: verification.rejected,
        uses: verification.uses,
    }
}

/// Shields functions from edits to the rest of the skeleton.
#[salsa::tracked]
fn aliases(db: &dyn Db, file: File) -> Aliases {
    skeleton(db, file).body.aliases.clone()
}
