//! Definitions and references.

use spvweld_db::{Db, Location};

use crate::assembly::AssemblyFile;
use crate::entity::{Entity, Found, alias_occurrences, entity_at};
use crate::linkage::{Linked, Party};
use crate::symbols::{Symbol, Symbols};
use crate::{Cursor, Groups};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Reference {
    pub location: Location,
    pub is_definition: bool,
}

/// Where the name at `cursor` is defined. An import leads to its export, if a group has that.
pub fn definitions(db: &dyn Db, groups: &Groups, cursor: Cursor) -> Vec<Location> {
    if let Some(assembly) = AssemblyFile::new(db, cursor.file) {
        return assembly.definitions_at(groups, cursor.offset);
    }
    let Some(found) = entity_at(db, cursor) else { return Vec::new() };
    if let Entity::Local(local) = found.entity {
        return vec![Location::text(cursor.file, local.part.to_file(local.definition.span))];
    }
    let (Entity::Symbol(symbol) | Entity::LinkageName(symbol)) = found.entity else {
        let references = references_in_file(&found, cursor).into_iter();
        return references.filter(|it| it.is_definition).map(|it| it.location).collect();
    };
    let import = Party::of(symbol).filter(|party| party.is_import);
    let exports = import.map(|it| Linked::find(db, groups, cursor.file, it.linkage_name).exports());
    let own = || vec![Location::text(symbol.source.file, symbol.name_span())];
    exports.filter(|it| !it.is_empty()).unwrap_or_else(own)
}

/// Each place that names what is at `cursor`, in all the files that link with it.
pub fn references(db: &dyn Db, groups: &Groups, cursor: Cursor) -> Vec<Reference> {
    if let Some(assembly) = AssemblyFile::new(db, cursor.file) {
        return assembly.references(cursor.offset);
    }
    let Some(found) = entity_at(db, cursor) else { return Vec::new() };
    let (Entity::Symbol(symbol) | Entity::LinkageName(symbol)) = found.entity else {
        return references_in_file(&found, cursor);
    };
    let Some(party) = Party::of(symbol) else { return symbol_references(symbol) };
    let linked = Linked::find(db, groups, cursor.file, party.linkage_name);
    let in_binaries = linked.binaries.into_iter();
    let in_binaries =
        in_binaries.map(|it| Reference { location: it.location, is_definition: !it.is_import });
    linked
        .texts
        .iter()
        .flat_map(|party| symbol_references(party.symbol))
        .chain(in_binaries)
        .collect()
}

fn symbol_references(symbol: Symbol<'_>) -> Vec<Reference> {
    let definition = symbol.name_span();
    let reference = |span| Reference {
        location: Location::text(symbol.source.file, span),
        is_definition: span == definition,
    };
    Symbols::new(symbol.source).occurrences(symbol).into_iter().map(reference).collect()
}

fn references_in_file(found: &Found<'_>, cursor: Cursor) -> Vec<Reference> {
    let places = match found.entity {
        Entity::Local(local) => {
            let spans = local.occurrences().into_iter();
            spans.map(|span| (local.part.to_file(span), span == local.definition.span)).collect()
        }
        Entity::Alias(name) => alias_occurrences(found.source, name),
        _ => Vec::new(),
    };
    let reference = |(span, is_definition)| Reference {
        location: Location::text(cursor.file, span),
        is_definition,
    };
    places.into_iter().map(reference).collect()
}
