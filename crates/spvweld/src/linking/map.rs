//! `--map`: each symbol's origin and fate, as JSON. `docs/linking.md` gives the fields.

use serde::Serialize;
use spvweld_db::link::{Combined, Member, Origin};
use spvweld_link::{Fate, SymbolKind};

#[derive(Serialize)]
struct Map<'a> {
    inputs: Vec<&'a str>,
    entry_points: Vec<EntryPoint<'a>>,
    symbols: Vec<Symbol<'a>>,
}

#[derive(Serialize)]
struct Definition<'a> {
    input: &'a str,
    module: usize,
    id: u32,
}

#[derive(Serialize)]
struct EntryPoint<'a> {
    #[serde(flatten)]
    function: Definition<'a>,
    model: &'a str,
    name: &'a str,
    final_name: &'a str,
}

#[derive(Serialize)]
struct Symbol<'a> {
    #[serde(flatten)]
    origin: Definition<'a>,
    kind: SymbolKind,
    name: Option<&'a str>,
    fate: Fate,
    #[serde(skip_serializing_if = "Option::is_none")]
    into: Option<Definition<'a>>,
    final_name: Option<&'a str>,
    final_id: Option<u32>,
}

/// `has_ids` says whether the output is a binary, since text has none.
pub(super) fn render(members: &[Member<'_>], combined: &Combined, has_ids: bool) -> Vec<u8> {
    let definition =
        |Origin { member, module, id }| Definition { input: members[member].name, module, id };
    let entry_points = combined.entry_points.iter().map(|entry| EntryPoint {
        function: definition(entry.function),
        model: entry.model,
        name: &entry.name,
        final_name: &entry.final_name,
    });
    let symbols = combined.symbols.iter().map(|symbol| Symbol {
        origin: definition(symbol.origin),
        kind: symbol.kind,
        name: symbol.name.as_deref(),
        fate: symbol.fate,
        into: symbol.replaced_by.map(definition),
        final_name: symbol.final_name.as_deref(),
        final_id: symbol.final_id.filter(|_| has_ids),
    });
    let map = Map {
        inputs: members.iter().map(|member| member.name).collect(),
        entry_points: entry_points.collect(),
        symbols: symbols.collect(),
    };
    let mut json = serde_json::to_vec_pretty(&map).expect("the map has only strings and numbers");
    json.push(b'\n');
    json
}
