//! The symbols of each module, and the check of every [`Use`] against them.

use std::collections::hash_map::Entry;

use rustc_hash::FxHashMap;
use spvweld_diagnostics::codes::verify::{REDEFINED, STRUCTURE, SYMBOL, UNDEFINED};
use spvweld_diagnostics::limits::MAX_SUGGESTIONS;
use spvweld_diagnostics::{Diagnostic, Span, did_you_mean};

use super::named_structs::NamedStructs;
use super::{Summary, SymbolUse, Use};
use crate::attributes::text::symbol;
use crate::ops::{self, Traits, spirv};
use crate::{Attribute, BlockId, Body, Name, OpDef, OpId, OpRef, OpState, Type};

/// A place in a file, told without the positions inside its elided functions.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Place {
    Skeleton(Span),
    /// The name of an elided function.
    Name {
        function: u32,
    },
    /// One of the [`Summary::uses`] of an elided function.
    Use {
        function: u32,
        index: u32,
    },
}

/// The symbols of a file, by the block that holds them and by name.
#[derive(Debug, PartialEq, Eq)]
pub struct SymbolTable {
    scopes: FxHashMap<BlockId, Scope>,
    /// The symbols that are defined twice, and the uses that no definition satisfies.
    pub diagnostics: Vec<Diagnostic<Place>>,
}

impl SymbolTable {
    /// The op that first defines `name` in `scope`.
    pub fn get(&self, scope: BlockId, name: &str) -> Option<OpId> {
        Some(self.scopes.get(&scope)?.symbols.get(name)?.op)
    }
}

/// Builds the symbol table of `body`, and checks its `uses` and those of its elided `functions`
/// against it.
pub fn check_scopes(body: &Body, uses: &[(OpId, Use)], functions: &[&Summary]) -> SymbolTable {
    let mut scopes = Scopes {
        body,
        functions,
        tables: FxHashMap::default(),
        structs: NamedStructs::default(),
        diagnostics: Vec::new(),
    };
    scopes.add_table(Body::ROOT, true);
    let mut elided = Vec::new();
    for op in body.walk() {
        if let OpState::Elided(function) = op.state {
            elided.push((op, function));
        } else if op.def.has_any(Traits::SYMBOL_TABLE) || op.def.is_foreign() {
            op.blocks().for_each(|block| scopes.add_table(block, !op.def.is_foreign()));
        }
        if op.is(&spirv::MODULE) {
            scopes.check_entry_points(op);
        }
    }
    for (id, used) in uses {
        let op = body.op(*id);
        let function = if let Use::ForeignOp(_) = used { op.parent_op().unwrap_or(op) } else { op };
        scopes.check_use(function, used, || Place::Skeleton(used.span(op)));
    }
    for (op, function) in elided {
        for (index, used) in functions[function as usize].uses.iter().enumerate() {
            scopes.check_use(op, used, || Place::Use { function, index: index as u32 });
        }
    }
    SymbolTable { scopes: scopes.tables, diagnostics: scopes.diagnostics }
}

struct Scopes<'a> {
    body: &'a Body,
    functions: &'a [&'a Summary],
    tables: FxHashMap<BlockId, Scope>,
    structs: NamedStructs,
    diagnostics: Vec<Diagnostic<Place>>,
}

#[derive(Debug, PartialEq, Eq)]
struct Scope {
    symbols: FxHashMap<Name, DefinedSymbol>,
    /// Whether these are surely all: a foreign op may be no symbol table, and an opaque one inside
    /// may define a symbol.
    is_complete: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct DefinedSymbol {
    op: OpId,
    def: &'static OpDef,
    ty: Option<Type>,
    place: Place,
}

impl Scopes<'_> {
    fn add_table(&mut self, block: BlockId, is_known_table: bool) {
        let mut table = Scope { symbols: FxHashMap::default(), is_complete: is_known_table };
        // Entry points and their like are most of a small module, and define nothing.
        table.symbols.reserve(self.body[block].ops.len().saturating_sub(4));
        for op in self.body.ops_in(block) {
            let attributes = match op.state {
                OpState::Elided(function) => &self.functions[function as usize].attributes,
                _ => &op.data().attributes,
            };
            let Some(name) = attributes.get("sym_name").and_then(Attribute::as_string) else {
                let is_opaque = op.state == OpState::Whole
                    && op.extras().is_some_and(|extras| extras.foreign_text.is_some());
                let lost_its_name = op.state == OpState::Broken && op.def.has_any(Traits::SYMBOL);
                table.is_complete &=
                    !is_opaque && !lost_its_name && !matches!(op.state, OpState::Elided(_));
                continue;
            };
            let place = match op.state {
                OpState::Elided(function) => Place::Name { function },
                _ => Place::Skeleton(op.symbol_span(name)),
            };
            match table.symbols.entry(name.clone()) {
                Entry::Vacant(vacant) => {
                    _ = vacant.insert(DefinedSymbol {
                        op: op.id,
                        def: op.def,
                        ty: ops::symbol_type(attributes),
                        place,
                    })
                }
                Entry::Occupied(first) if is_known_table && op.state != OpState::Broken => {
                    let error = Diagnostic::new(
                        REDEFINED,
                        place,
                        format!("`{}` is already defined in this module", symbol(name)),
                    );
                    self.diagnostics.push(
                        error.with_related(first.get().place, "the first definition is here"),
                    );
                }
                Entry::Occupied(_) => {}
            }
        }
        self.tables.insert(block, table);
    }

    fn check_entry_points(&mut self, module: OpRef<'_>) {
        let mut seen = FxHashMap::default();
        for op in
            module.children().filter(|op| op.is(&spirv::ENTRY_POINT) && op.state == OpState::Whole)
        {
            let place = Place::Skeleton(op.span);
            // An entry point that an attribute gives another name is another entry point.
            let extra: Vec<_> =
                op.data().attributes.iter().filter(|(name, _)| *name != "interface").collect();
            if let Some(first) = seen.insert(extra, place) {
                let error = Diagnostic::new(
                    REDEFINED,
                    place,
                    "the function is already an entry point of this execution model",
                );
                self.diagnostics.push(error.with_related(first, "the first entry point is here"));
            }
        }
    }

    /// Checks a use by `op`, or by the function `op`.
    fn check_use(&mut self, op: OpRef<'_>, used: &Use, place: impl Fn() -> Place) {
        let error = match used {
            Use::Symbol(used) => self.check_symbol(op, used, place),
            Use::ForeignOp(name) => {
                let is_in_module = op.parent_op().is_some_and(|parent| parent.is(&spirv::MODULE));
                let rule = "a function of a `spirv.module` holds only SPIR-V ops";
                let message = || format!("{rule}, and `{name}` is none");
                is_in_module.then(|| Diagnostic::new(STRUCTURE, place(), message()))
            }
            Use::NamedStruct(ty) => self.structs.add(*ty, place()),
            Use::Need(need) => need.unmet(op).map(|why| Diagnostic::new(STRUCTURE, place(), why)),
            Use::Alias(name) => self.is_alias_after(name, op).then(|| {
                let message = format!("the alias `{name}` is not defined before this use");
                Diagnostic::new(UNDEFINED, place(), message)
            }),
        };
        self.diagnostics.extend(error);
    }

    fn is_alias_after(&self, name: &str, function: OpRef<'_>) -> bool {
        let OpState::Elided(number) = function.state else { return false };
        self.body.aliases.get(name).is_some_and(|alias| alias.functions_before > number as usize)
    }

    fn check_symbol(
        &self,
        op: OpRef<'_>,
        used: &SymbolUse,
        place: impl Fn() -> Place,
    ) -> Option<Diagnostic<Place>> {
        let table = std::iter::once(op).chain(op.ancestors()).find_map(|op| {
            // A foreign op within a function is no module.
            let is_transparent = op.parent_op().is_some_and(|parent| {
                parent.def.is_foreign() && parent.enclosing_function().is_some()
            });
            self.tables.get(&op.parent).filter(|_| !is_transparent)
        })?;
        let name = symbol(&used.name);
        let Some(found) = table.symbols.get(&*used.name) else {
            let error = || {
                Diagnostic::new(UNDEFINED, place(), format!("this module has no symbol `{name}`"))
            };
            return table.is_complete.then(|| error().with_help(self.suggest(table, &used.name)));
        };
        let message = match (used.ty, found.ty) {
            _ if found.def.is_foreign() => return None,
            _ if !used.kind.ops.contains(&found.def) => {
                format!("`{name}` must be {}, but is a `{}`", used.kind.description, found.def.name)
            }
            (Some(wanted), Some(actual)) if !wanted.matches(actual) => {
                format!("`{name}` is used as `{wanted}` but has type `{actual}`")
            }
            _ => return None,
        };
        Some(
            Diagnostic::new(SYMBOL, place(), message)
                .with_related(found.place, format!("`{name}` is defined here")),
        )
    }

    fn suggest(&self, table: &Scope, name: &Name) -> Option<String> {
        (self.diagnostics.len() < MAX_SUGGESTIONS)
            .then(|| did_you_mean("@", name, table.symbols.keys().map(|it| &**it)))
            .flatten()
    }
}
