//! A file as items: its functions, and the skeleton around them.

use spvweld_diagnostics::{Diagnostic, Span};
use spvweld_ir::parser::{self, Aliases, ParseOptions};
use spvweld_ir::verifier::{self, Place, Unit, Use};
use spvweld_ir::{Body, OpId};
use spvweld_syntax::{Items as Split, SkeletonMap, split_items, unsplit_items};

use super::item_text::{ItemText, TextToIntern};
use crate::{Db, File};

/// The size from which an item of an edited file has a [`ItemSlot`].
const LARGE_BYTES: usize = 32 << 10;

/// A function or a skeleton. Its identity is its text, so it stays the same item wherever it
/// moves, and a function that several files have in common is worked on once.
#[salsa::interned(debug)]
pub struct Item<'db> {
    /// Empty if it has a slot.
    own_text: ItemText,
    role: ItemRole,
    #[returns(copy)]
    slot: Option<ItemSlot>,
}

/// The identity of a large item in a file that is being edited. Each version of it then replaces
/// the last, where salsa would keep dozens of interned ones with all that was computed from them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, salsa::SalsaValue)]
pub enum ItemSlot {
    Skeleton(File),
    /// With the number of large functions before it.
    Function(File, usize),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, salsa::SalsaValue)]
pub enum ItemRole {
    /// The holes of one that has a slot are with its text.
    Skeleton { holes: Vec<u32> },
    /// With the file whose aliases it sees, if that has any.
    Function { aliases: Option<File> },
}

#[derive(Debug, PartialEq, Eq, salsa::SalsaValue)]
pub struct Items<'db> {
    pub skeleton: Item<'db>,
    /// Between offsets in the skeleton and in the file.
    pub map: SkeletonMap,
    /// In the order of the text, which is how the skeleton numbers them.
    pub functions: Vec<PlacedFunction<'db>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, salsa::SalsaValue)]
pub struct PlacedFunction<'db> {
    pub item: Item<'db>,
    pub span: Span,
}

/// A file that is not text has an empty skeleton and no functions.
#[salsa::tracked]
pub fn items<'db>(db: &'db dyn Db, file: File) -> Items<'db> {
    if file.given_ir(db).is_some() {
        let skeleton = skeleton_by_text(db, &unsplit_items(""));
        return Items { skeleton, map: SkeletonMap::default(), functions: Vec::new() };
    }
    let (text, was_edited) = (text_of(db, file), file.was_edited(db));
    let split = if was_edited { kept_split(db, file) } else { &split_items(text) };
    let skeleton = match was_edited && split.skeleton.len() >= LARGE_BYTES {
        true => Item::new(
            db,
            TextToIntern::copied(""),
            ItemRole::Skeleton { holes: Vec::new() },
            Some(ItemSlot::Skeleton(file)),
        ),
        false => skeleton_by_text(db, split),
    };
    let aliases = &verify_skeleton(db, skeleton).body.aliases;
    if aliases.may_explode_in(text) {
        // The parser has to see all of their uses to tell.
        let whole = unsplit_items(text);
        return Items { skeleton: skeleton_by_text(db, &whole), map: whole.map, functions: vec![] };
    }
    let role = ItemRole::Function { aliases: aliases.iter().next().map(|_| file) };
    let mut large_functions = 0..;
    let place = |&span: &Span| {
        let number = (was_edited && is_large(&span)).then(|| large_functions.next()).flatten();
        let own_text = match file.text(db) {
            _ if number.is_some() => TextToIntern::copied(""),
            // An edited file's items would each keep one of its versions.
            Some(source) if !was_edited => TextToIntern::shared(source, span),
            _ => TextToIntern::copied(&text[span.range()]),
        };
        let slot = number.map(|number| ItemSlot::Function(file, number));
        PlacedFunction { item: Item::new(db, own_text, &role, slot), span }
    };
    let functions = split.functions.iter().map(place).collect();
    Items { skeleton, map: split.map.clone(), functions }
}

fn text_of(db: &dyn Db, file: File) -> &str {
    file.text(db).map_or("", |text| text)
}

fn is_large(function: &Span) -> bool {
    function.len() as usize >= LARGE_BYTES
}

fn skeleton_by_text<'db>(db: &'db dyn Db, split: &Split) -> Item<'db> {
    let role = ItemRole::Skeleton { holes: split.holes.clone() };
    Item::new(db, TextToIntern::copied(&split.skeleton), role, None)
}

#[salsa::tracked]
fn kept_split(db: &dyn Db, file: File) -> Split {
    split_items(text_of(db, file))
}

#[derive(Default, PartialEq, Eq)]
struct SlotContents {
    text: String,
    holes: Vec<u32>,
}

/// What an item's slot holds now. An edit elsewhere leaves it equal.
#[salsa::tracked]
fn slot_contents<'db>(db: &'db dyn Db, item: Item<'db>) -> SlotContents {
    match item.slot(db) {
        Some(ItemSlot::Skeleton(file)) => {
            let Split { skeleton, holes, .. } = kept_split(db, file);
            SlotContents { text: skeleton.clone(), holes: holes.clone() }
        }
        Some(ItemSlot::Function(file, number)) => {
            let span = kept_split(db, file).functions.iter().copied().filter(is_large).nth(number);
            let text = &text_of(db, file)[span.unwrap_or_default().range()];
            SlotContents { text: text.to_owned(), holes: Vec::new() }
        }
        None => SlotContents::default(),
    }
}

impl<'db> Item<'db> {
    pub fn text(self, db: &'db dyn Db) -> &'db str {
        match self.slot(db) {
            Some(_) => &slot_contents(db, self).text,
            None => self.own_text(db).as_str(),
        }
    }

    /// What the parser has to know to read the item.
    pub(super) fn options(self, db: &'db dyn Db) -> ParseOptions<'db> {
        match self.role(db) {
            ItemRole::Skeleton { holes } => {
                let holes = self.slot(db).map_or(holes, |_| &slot_contents(db, self).holes);
                ParseOptions { holes, ..ParseOptions::default() }
            }
            ItemRole::Function { aliases: file } => ParseOptions {
                file_aliases: file.map(|file| aliases(db, file)),
                ..ParseOptions::default()
            },
        }
    }

    pub(super) fn unit(self, db: &dyn Db) -> Unit {
        match self.role(db) {
            ItemRole::Skeleton { .. } => Unit::File,
            ItemRole::Function { .. } => Unit::Function,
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
    let parsed = || verify_skeleton(db, *skeleton_item(db, file));
    file.given_ir(db).map_or_else(parsed, |ir| &ir.skeleton)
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
