//! Structs in the linked text. One that meets another, through an import or a merged variable,
//! becomes that other. And since a name stands for one struct in a whole MLIR file, different
//! structs of one name are numbered.

use std::collections::BTreeMap;
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};
use spvweld_ir::extension::{TYPES, rename_symbols};
use spvweld_ir::types::StructType;
use spvweld_ir::{Attribute, Attributes, Body, Name, OpId, Type, TypeKind};
use spvweld_link::{Numbering, Symbol, SymbolId};

use crate::Module;
use crate::names::Names;

/// The changes to the types of one input.
pub(crate) struct Retyping<'a> {
    input: usize,
    symbols: &'a Names,
    /// The structs that give way to others.
    losers: FxHashSet<Type>,
    /// Each type once its symbols are renamed and its structs have met.
    met: FxHashMap<Type, Type>,
    names: FxHashMap<Name, Name>,
    /// The structs that get a number, as they are before that.
    numbered: Vec<Type>,
    renamed: FxHashMap<Type, Type>,
}

pub(crate) fn retypings<'a>(
    modules: &[Module<'_>],
    symbols: &[Symbol],
    names: &'a Names,
) -> Vec<Retyping<'a>> {
    let mut retypings = Vec::new();
    let mut types: FxHashMap<SymbolId, Type> = FxHashMap::default();
    for (input, module) in modules.iter().enumerate() {
        let retyping = retypings.push_mut(Retyping::new(input, names));
        types.extend(module.symbols().filter_map(|(name, op)| {
            Some((
                SymbolId { input, id: module.id(name)? },
                retyping.with_final_symbols(op.symbol_type()?),
            ))
        }));
    }
    for symbol in symbols {
        if let Some((&own, &survivor)) = types.get(&symbol.id).zip(types.get(&symbol.survivor)) {
            retypings[symbol.id.input].meet(own, survivor);
        }
    }
    number_structs(modules, &mut retypings);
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

fn number_structs(modules: &[Module<'_>], retypings: &mut [Retyping<'_>]) {
    let structs: Vec<_> = modules
        .iter()
        .zip(&mut *retypings)
        .map(|(it, retyping)| named_structs(it, retyping))
        .collect();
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
            for &spelling in spellings {
                final_names.insert(spelling, final_name.clone());
                // A struct that has met this one comes without the names of its members.
                final_names
                    .entry(Spelling { members: None, ..spelling })
                    .or_insert(final_name.clone());
            }
            if final_name != *name {
                retyping.names.insert(name.clone(), final_name);
                retyping.numbered.extend(spellings.iter().map(|it| it.ty));
            }
        }
    }
}

fn named_structs<'a>(module: &Module<'a>, retyping: &mut Retyping<'_>) -> Structs<'a> {
    let mut pending: Vec<Type> = Vec::new();
    let mut seen = FxHashSet::default();
    for op in module.op.walk() {
        let arguments =
            op.blocks().flat_map(|block| &op.body[block].arguments).map(|&it| op.body[it].ty);
        let attributes = op.attributes.iter().filter_map(|(_, value)| value.as_type());
        pending.extend(
            op.result_types().chain(arguments).chain(attributes).filter(|&it| seen.insert(it)),
        );
    }
    pending
        .iter_mut()
        .for_each(|ty| *ty = retyping.after_meetings(retyping.with_final_symbols(*ty)));
    let entries = retyping.own_entries(module);
    let members: FxHashMap<_, _> =
        entries.into_iter().map(|(ty, entry)| (ty, entry.get("members"))).collect();
    seen.clear();
    let mut structs = Structs::new();
    while let Some(ty) = pending.pop() {
        if let Some(StructType { name: Some(name), .. }) = ty.as_struct() {
            structs
                .entry(name)
                .or_default()
                .push(Spelling { ty, members: members.get(&ty).copied().flatten() });
        }
        pending.extend(children(ty).into_iter().filter(|&it| seen.insert(it)));
    }
    structs
}

fn children(ty: Type) -> Vec<Type> {
    let mut children = Vec::new();
    ty.kind().map_children(|child| *children.push_mut(child));
    children
}

impl<'a> Retyping<'a> {
    fn new(input: usize, symbols: &'a Names) -> Retyping<'a> {
        let (losers, met, names, numbered, renamed) = Default::default();
        Retyping { input, symbols, losers, met, names, numbered, renamed }
    }

    fn with_final_symbols(&self, ty: Type) -> Type {
        ty.rename_symbols(&|name| self.symbols.final_name(self.input, name))
    }

    fn meet(&mut self, own: Type, survivor: Type) {
        if own == survivor || own.as_struct().is_some() && !self.losers.insert(own) {
            return;
        }
        self.met.extend(own.as_struct().map(|_| (own, survivor)));
        children(own).into_iter().zip(children(survivor)).for_each(|(own, it)| self.meet(own, it));
    }

    /// The entries of the module's `spvweld.types` for the types that stay, after meetings.
    fn own_entries<'m>(&mut self, module: &Module<'m>) -> Vec<(Type, &'m Attributes)> {
        let entries = module.op.attribute(TYPES).and_then(Attribute::as_array).unwrap_or_default();
        let entries = entries.iter().filter_map(Attribute::as_dictionary).filter_map(|entry| {
            let ty = self.with_final_symbols(entry.get("type")?.as_type()?);
            (!self.losers.contains(&ty)).then(|| (self.after_meetings(ty), entry))
        });
        entries.collect()
    }

    /// The input's part of the linked `spvweld.types`. A numbered struct keeps its name there.
    pub(crate) fn type_entries(&mut self, module: &Module<'_>) -> Vec<Attribute> {
        let own = self.own_entries(module);
        let has_entry: FxHashSet<Type> = own.iter().map(|&(ty, _)| ty).collect();
        let bare = self
            .numbered
            .iter()
            .filter(|it| !has_entry.contains(it))
            .map(|&ty| (ty, Attributes::default()));
        let entries: Vec<_> =
            own.into_iter().map(|(ty, entry)| (ty, entry.clone())).chain(bare).collect();
        let finish = |(ty, mut entry): (Type, Attributes)| {
            let name = ty
                .as_struct()
                .and_then(|it| it.name.clone())
                .filter(|it| self.names.contains_key(it));
            if let (Some(name), None) = (name, entry.get("name")) {
                entry.set("name", Attribute::String(name));
            }
            entry.set("type", Attribute::Type(self.after_renames(ty)));
            Attribute::Dictionary(Arc::new(entry))
        };
        entries.into_iter().map(finish).collect()
    }

    fn after_meetings(&mut self, ty: Type) -> Type {
        if let Some(&known) = self.met.get(&ty) {
            return known;
        }
        let new = Type::new(ty.kind().map_children(|child| self.after_meetings(child)));
        self.met.insert(ty, new);
        new
    }

    fn after_renames(&mut self, ty: Type) -> Type {
        if let Some(&known) = self.renamed.get(&ty) {
            return known;
        }
        let mut kind = ty.kind().map_children(|child| self.after_renames(child));
        if let TypeKind::Struct(StructType { name: Some(name), .. })
        | TypeKind::StructReference(name) = &mut kind
        {
            *name = self.names.get(name).unwrap_or(name).clone();
        }
        let new = Type::new(kind);
        self.renamed.insert(ty, new);
        new
    }

    fn retype(&mut self, ty: &mut Type) {
        let met = self.after_meetings(*ty);
        *ty = self.after_renames(met);
    }

    /// Changes the types that the op itself has, and the symbols that it mentions.
    pub(crate) fn apply(&mut self, body: &mut Body, op: OpId) {
        let blocks = body.op(op).blocks();
        let arguments: Vec<_> =
            blocks.flat_map(|block| body[block].arguments.iter().copied()).collect();
        for value in body[op].results.iter().chain(arguments) {
            body[value].ty = self.with_final_symbols(body[value].ty);
            self.retype(&mut body[value].ty);
        }
        body[op].attributes.values_mut().for_each(|it| self.update_attribute(it));
    }

    pub(crate) fn update_attribute(&mut self, attribute: &mut Attribute) {
        rename_symbols(attribute, &|name| self.symbols.final_name(self.input, name));
        self.apply_to_attribute(attribute);
    }

    fn apply_to_attribute(&mut self, attribute: &mut Attribute) {
        match attribute {
            Attribute::Type(ty) => self.retype(ty),
            Attribute::Array(elements) => {
                Arc::make_mut(elements).iter_mut().for_each(|it| self.apply_to_attribute(it))
            }
            _ => {}
        }
    }
}
