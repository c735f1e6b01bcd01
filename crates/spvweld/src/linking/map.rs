//! `--map`: each symbol's origin and fate, as JSON. `docs/linking.md` gives the fields.

use serde::Serialize;
use spvweld_binary::Object;
use spvweld_db::link::{Combined, GroupMember, SymbolOrigin};
use spvweld_link::{Fate, PlannedSymbolKind};

use super::reflection::{self, JsonReflection};

#[derive(Serialize)]
struct JsonMap<'a> {
    inputs: Vec<&'a str>,
    entry_points: Vec<JsonEntryPoint<'a>>,
    symbols: Vec<JsonSymbol<'a>>,
}

#[derive(Serialize)]
struct JsonDefinition<'a> {
    input: &'a str,
    module: usize,
    id: u32,
}

#[derive(Serialize)]
struct JsonEntryPoint<'a> {
    #[serde(flatten)]
    function: JsonDefinition<'a>,
    model: &'a str,
    name: &'a str,
    final_name: &'a str,
    #[serde(flatten)]
    reflection: Option<JsonReflection>,
}

#[derive(Serialize)]
struct JsonSymbol<'a> {
    #[serde(flatten)]
    origin: JsonDefinition<'a>,
    kind: PlannedSymbolKind,
    name: Option<&'a str>,
    fate: Fate,
    #[serde(skip_serializing_if = "Option::is_none")]
    into: Option<JsonDefinition<'a>>,
    final_name: Option<&'a str>,
    final_id: Option<u32>,
}

/// `linked` is the linked module as a binary, if it has that form. `has_ids` says whether the output
/// is that binary, since text has no ids.
pub(super) fn render(
    members: &[GroupMember],
    combined: &Combined,
    linked: Option<&Object>,
    has_ids: bool,
) -> Vec<u8> {
    let mut reflections = linked.map(reflection::of_entry_points).unwrap_or_default();
    let definition = |SymbolOrigin { member, module, id }| JsonDefinition {
        input: &members[member].name,
        module,
        id,
    };
    let entry_points = combined.entry_points.iter().map(|entry| JsonEntryPoint {
        function: definition(entry.function),
        model: entry.model,
        name: &entry.name,
        final_name: &entry.final_name,
        reflection: reflections.remove(&(entry.model, entry.final_name.clone())),
    });
    let symbols = combined.symbols.iter().map(|symbol| JsonSymbol {
        origin: definition(symbol.origin),
        kind: symbol.kind,
        name: symbol.name.as_deref(),
        fate: symbol.fate,
        into: symbol.replaced_by.map(definition),
        final_name: symbol.final_name.as_deref(),
        final_id: symbol.final_id.filter(|_| has_ids),
    });
    let map = JsonMap {
        inputs: members.iter().map(|member| &*member.name).collect(),
        entry_points: entry_points.collect(),
        symbols: symbols.collect(),
    };
    let mut json = serde_json::to_vec_pretty(&map).expect("the map has only strings and numbers");
    json.push(b'\n');
    json
}
