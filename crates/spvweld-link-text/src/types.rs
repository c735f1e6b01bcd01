//! Types in the linked text, which change in three steps. The symbols in them get their final
//! names. Different structs of one name are numbered, since a name stands for one struct in a
//! whole MLIR file. And a struct that meets another, through an import or a merged variable,
//! becomes that other.

use std::collections::BTreeMap;
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};
use spvweld_ir::extension::{TYPES, rename_symbols};
use spvweld_ir::types::StructType;
use spvweld_ir::{Attribute, Attributes, Body, Name, OpId, Type, TypeKind};
use spvweld_link::{Numbering, PlannedSymbol, SymbolId};

use crate::InputIr;
use crate::names::LinkedNames;

/// The changes to the types of one input.
pub(crate) struct Retyping<'a> {
    input: usize,
    symbols: &'a LinkedNames,
    struct_names: FxHashMap<Name, Name>,
    /// The structs that get a number, as they are before that.
    numbered_structs: Vec<Type>,
    /// What each struct that gives way becomes.
    winners: FxHashMap<Type, Type>,
    /// The answers of the second step so far, and of the third.
    numbered: FxHashMap<Type, Type>,
    met: FxHashMap<Type, Type>,
}

pub(crate) fn retypings<'a>(
    modules: &[InputIr<'_>],
    symbols: &[PlannedSymbol],
    names: &'a LinkedNames,
) -> Vec<Retyping<'a>> {
    let mut retypings: Vec<_> =
        (0..modules.len()).map(|input| Retyping::new(input, names)).collect();
    number_structs(modules, &mut retypings);
    let mut types: FxHashMap<SymbolId, Type> = FxHashMap::default();
    for (module, retyping) in modules.iter().zip(&mut retypings) {
        types.extend(module.symbols().filter_map(|(name, op)| {
            let ty = retyping.with_final_symbols(op.symbol_type()?);
            Some((
                SymbolId { input: retyping.input, id: module.id(name)? },
                retyping.with_numbers(ty),
            ))
        }));
    }
    for symbol in symbols {
        if let Some((&own, &survivor)) = types.get(&symbol.id).zip(types.get(&symbol.survivor)) {
            retypings[symbol.id.input].meet(own, survivor);
        }
    }
    retypings
}

/// One way to write a named struct, of which a recursive one has several.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Spelling<'a> {
    ty: Type,
    /// The names of its members, which text keeps in an attribute of the module.
    members: Option<&'a Attribute>,
}

type Structs<'a> = BTreeMap<&'static Name, Vec<Spelling<'a>>>;

fn number_structs(modules: &[InputIr<'_>], retypings: &mut [Retyping<'_>]) {
    let structs: Vec<_> =
        modules.iter().zip(&*retypings).map(|(it, retyping)| named_structs(it, retyping)).collect();
    let taken: FxHashSet<&str> =
        structs.iter().flat_map(BTreeMap::keys).map(|it| it.as_str()).collect();
    let mut claimed = FxHashSet::default();
    let mut final_names: FxHashMap<Spelling<'_>, Name> = FxHashMap::default();
    let mut numbering = Numbering::default();
    for (structs, retyping) in structs.iter().zip(retypings) {
        for (&name, spellings) in structs {
            let final_name = match spellings.iter().filter_map(|it| final_names.get(it)).min() {
                Some(known) => known.clone(),
                None if claimed.insert(name) => name.clone(),
                None => numbering.next(name, |it| taken.contains(it)).into(),
            };
            final_names.extend(spellings.iter().map(|&it| (it, final_name.clone())));
            if final_name != *name {
                retyping.struct_names.insert(name.clone(), final_name);
                retyping.numbered_structs.extend(spellings.iter().map(|it| it.ty));
            }
        }
    }
}

fn named_structs<'a>(module: &InputIr<'a>, retyping: &Retyping<'_>) -> Structs<'a> {
    let (mut pending, mut seen) = (Vec::new(), FxHashSet::default());
    for op in module.op.walk() {
        let arguments =
            op.blocks().flat_map(|block| &op.body[block].arguments).map(|&it| op.body[it].ty);
        let attributes = op.attributes.iter().filter_map(|(_, value)| value.as_type());
        let types = op.result_types().chain(arguments).chain(attributes);
        pending
            .extend(types.map(|ty| retyping.with_final_symbols(ty)).filter(|&ty| seen.insert(ty)));
    }
    let entries: FxHashMap<Type, &Attributes> = retyping.own_entries(module).into_iter().collect();
    let mut structs = Structs::new();
    while let Some(ty) = pending.pop() {
        if let Some(StructType { name: Some(name), .. }) = ty.as_struct() {
            let members = entries.get(&ty).and_then(|entry| entry.get("members"));
            structs.entry(name).or_default().push(Spelling { ty, members });
        }
        pending.extend(ty.kind().children().into_iter().filter(|&it| seen.insert(it)));
    }
    structs
}

impl<'a> Retyping<'a> {
    fn new(input: usize, symbols: &'a LinkedNames) -> Retyping<'a> {
        let (struct_names, numbered_structs, winners, numbered, met) = Default::default();
        Retyping { input, symbols, struct_names, numbered_structs, winners, numbered, met }
    }

    fn meet(&mut self, own: Type, survivor: Type) {
        if own != survivor
            && (own.as_struct().is_none() || self.winners.insert(own, survivor).is_none())
        {
            own.kind()
                .children()
                .into_iter()
                .zip(survivor.kind().children())
                .for_each(|(own, it)| self.meet(own, it));
        }
    }

    fn with_final_symbols(&self, ty: Type) -> Type {
        ty.rename_symbols(&|name| self.symbols.final_name(self.input, name))
    }

    fn with_numbers(&mut self, ty: Type) -> Type {
        if self.struct_names.is_empty() {
            return ty;
        }
        if let Some(&known) = self.numbered.get(&ty) {
            return known;
        }
        let mut kind = ty.kind().map_children(|child| self.with_numbers(child));
        if let TypeKind::Struct(StructType { name: Some(name), .. })
        | TypeKind::StructReference(name) = &mut kind
        {
            *name = self.struct_names.get(name).unwrap_or(name).clone();
        }
        *self.numbered.entry(ty).or_insert(Type::new(kind))
    }

    fn after_meetings(&mut self, ty: Type) -> Type {
        if self.winners.is_empty() {
            return ty;
        }
        if let Some(&known) = self.winners.get(&ty).or_else(|| self.met.get(&ty)) {
            return known;
        }
        let kind = ty.kind().map_children(|child| self.after_meetings(child));
        *self.met.entry(ty).or_insert(Type::new(kind))
    }

    /// Changes the types that the op itself has, and the symbols that it mentions.
    pub(crate) fn apply(&mut self, body: &mut Body, op: OpId) {
        let blocks = body.op(op).blocks();
        let arguments: Vec<_> =
            blocks.flat_map(|block| body[block].arguments.iter().copied()).collect();
        for value in body[op].results.iter().chain(arguments) {
            let numbered = self.with_numbers(self.with_final_symbols(body[value].ty));
            body[value].ty = self.after_meetings(numbered);
        }
        body[op].attributes.values_mut().for_each(|it| self.update_attribute(it));
    }

    pub(crate) fn update_attribute(&mut self, attribute: &mut Attribute) {
        rename_symbols(attribute, &|name| self.symbols.final_name(self.input, name));
        attribute.map_types(&mut |ty| {
            let numbered = self.with_numbers(ty);
            self.after_meetings(numbered)
        });
    }

    /// The entries of the module's `spvweld.types`, by their types after the first step.
    fn own_entries<'m>(&self, module: &InputIr<'m>) -> Vec<(Type, &'m Attributes)> {
        let entries = module.op.attribute(TYPES).and_then(Attribute::as_array).unwrap_or_default();
        let typed = |entry: &'m Attributes| {
            Some((self.with_final_symbols(entry.get("type")?.as_type()?), entry))
        };
        entries.iter().filter_map(Attribute::as_dictionary).filter_map(typed).collect()
    }

    /// The input's part of the linked `spvweld.types`. A numbered struct keeps its name there.
    pub(crate) fn type_entries(&mut self, module: &InputIr<'_>) -> Vec<Attribute> {
        let own = self.own_entries(module);
        let has_entry: FxHashSet<Type> = own.iter().map(|&(ty, _)| ty).collect();
        let bare = self.numbered_structs.iter().filter(|it| !has_entry.contains(it));
        let bare = bare.map(|&ty| (ty, Attributes::default()));
        let entries: Vec<_> =
            own.into_iter().map(|(ty, entry)| (ty, entry.clone())).chain(bare).collect();
        let finish = |(ty, mut entry): (Type, Attributes)| {
            let name = ty
                .as_struct()
                .and_then(|it| it.name.clone())
                .filter(|it| self.struct_names.contains_key(it));
            if let (Some(name), None) = (name, entry.get("name")) {
                entry.set("name", Attribute::String(name));
            }
            let numbered =
                Some(self.with_numbers(ty)).filter(|it| !self.winners.contains_key(it))?;
            entry.set("type", Attribute::Type(self.after_meetings(numbered)));
            Some(Attribute::Dictionary(Arc::new(entry)))
        };
        entries.into_iter().filter_map(finish).collect()
    }
}
