//! The conflicts of a link group, from outlines alone.

use spvweld_diagnostics::Diagnostic;
use spvweld_link::{Options, Place, Threads};

use super::modules::{Inputs, Member, outlines};
use crate::{Db, File, Location};

#[salsa::interned(debug)]
pub struct LinkGroup<'db> {
    #[returns(deref)]
    pub files: Vec<File>,
    pub options: Options,
}

/// The errors and warnings of linking the group, whatever else is wrong with its files.
pub fn resolve(db: &dyn Db, group: LinkGroup<'_>) -> Vec<Diagnostic<Location>> {
    let found = conflicts(db, group);
    if found.is_empty() {
        return Vec::new();
    }
    let inputs = inputs(db, group);
    found.iter().map(|it| inputs.locate(db, it.clone())).collect()
}

/// Its places are words of outlines, so it stands when text only moves.
#[salsa::tracked]
fn conflicts<'db>(db: &'db dyn Db, group: LinkGroup<'db>) -> Vec<Diagnostic<Place>> {
    let inputs = inputs(db, group);
    spvweld_link::resolve(&inputs.inputs, group.options(db), Threads::One).diagnostics().to_vec()
}

fn inputs<'db>(db: &'db dyn Db, group: LinkGroup<'db>) -> Inputs<'db> {
    let member = |&file: &File| Member { file, name: file.path(db), modules: outlines(db, file) };
    Inputs::of(&group.files(db).iter().map(member).collect::<Vec<_>>(), None)
}
