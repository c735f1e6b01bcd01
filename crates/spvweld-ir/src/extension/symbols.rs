//! The symbols that attributes mention, also inside types: an array's length may be one.

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::ops::ANY_SYMBOL;
use crate::verifier::SymbolUse;
use crate::{Attribute, Name, OpRef, Type, TypeKind};

/// The attributes directly inside a type.
fn attributes_of(kind: &TypeKind) -> Vec<&Attribute> {
    let (arguments, decorations, members) = match kind {
        TypeKind::Generic(it) => (&*it.instruction, &it.decorations, &[][..]),
        TypeKind::Struct(it) => (&[][..], &it.decorations, &*it.members),
        _ => return Vec::new(),
    };
    let decorations = decorations.iter().chain(members.iter().flat_map(|it| &it.decorations));
    arguments.iter().chain(decorations.filter_map(|it| it.value.as_ref())).collect()
}

/// Whether a type mentions a symbol other than in the types inside it.
pub(crate) fn mentions_symbol(kind: &TypeKind) -> bool {
    attributes_of(kind).into_iter().any(|attribute| attribute.as_symbol().is_some())
}

/// Calls `visit` with each symbol that `attribute` mentions. Of `@a::@b` that is `a`.
pub fn for_each_symbol<'a>(attribute: &'a Attribute, visit: &mut impl FnMut(&'a Name)) {
    match attribute {
        Attribute::Symbol(name) => visit(name),
        Attribute::SymbolPath(path) => visit(&path[0]),
        Attribute::Array(elements) => elements.iter().for_each(|it| for_each_symbol(it, visit)),
        Attribute::Dictionary(entries) => {
            entries.iter().for_each(|(_, it)| for_each_symbol(it, visit))
        }
        Attribute::Type(ty) => ty.symbols().into_iter().for_each(visit),
        _ => {}
    }
}

/// Renames those of the symbols that `attribute` mentions for which `rename` has a new name.
pub fn rename_symbols(attribute: &mut Attribute, rename: &dyn Fn(&Name) -> Option<Name>) {
    let apply = |name: &mut Name| *name = rename(name).unwrap_or_else(|| name.clone());
    match attribute {
        Attribute::Symbol(name) => apply(name),
        Attribute::SymbolPath(path) => apply(&mut Arc::make_mut(path)[0]),
        Attribute::Array(elements) => {
            Arc::make_mut(elements).iter_mut().for_each(|it| rename_symbols(it, rename))
        }
        Attribute::Dictionary(entries) => {
            Arc::make_mut(entries).values_mut().for_each(|it| rename_symbols(it, rename))
        }
        Attribute::Type(ty) => *ty = ty.rename_symbols(rename),
        _ => {}
    }
}

impl Type {
    /// The symbols that the type mentions at any depth.
    pub fn symbols(self) -> Vec<&'static Name> {
        if !self.has_symbol() {
            return Vec::new();
        }
        let (mut symbols, mut pending, mut seen) = (Vec::new(), vec![self], FxHashSet::default());
        while let Some(ty) = pending.pop() {
            symbols.extend(attributes_of(ty.kind()).into_iter().filter_map(Attribute::as_symbol));
            let children = ty.kind().children().into_iter();
            pending.extend(children.filter(|&child| child.has_symbol() && seen.insert(child)));
        }
        symbols
    }

    /// The type with those symbols renamed for which `rename` has a new name.
    #[inline]
    pub fn rename_symbols(self, rename: &dyn Fn(&Name) -> Option<Name>) -> Type {
        if self.has_symbol() { renamed(self, rename, &mut FxHashMap::default()) } else { self }
    }
}

fn renamed(
    ty: Type,
    rename: &dyn Fn(&Name) -> Option<Name>,
    known: &mut FxHashMap<Type, Type>,
) -> Type {
    if let Some(&found) = if ty.has_symbol() { known.get(&ty) } else { Some(&ty) } {
        return found;
    }
    let mut kind = ty.kind().map_children(|child| renamed(child, rename, known));
    let (arguments, decorations, members) = match &mut kind {
        TypeKind::Generic(it) => (&mut *it.instruction, &mut *it.decorations, &mut [][..]),
        TypeKind::Struct(it) => (&mut [][..], &mut *it.decorations, &mut *it.members),
        _ => Default::default(),
    };
    let of_members = members.iter_mut().flat_map(|it| &mut it.decorations);
    let values = decorations.iter_mut().chain(of_members).filter_map(|it| it.value.as_mut());
    for symbol in arguments.iter_mut().chain(values).filter(|it| it.as_symbol().is_some()) {
        rename_symbols(symbol, rename);
    }
    *known.entry(ty).or_insert(Type::new(kind))
}

/// Adds a use for each symbol in the types that `op` brings in.
#[inline]
pub(crate) fn use_symbols_of_types(op: OpRef<'_>, add: &mut impl FnMut(SymbolUse)) {
    let mut add_of = |ty: Type| {
        if ty.has_symbol() {
            let uses = ty.symbols().into_iter();
            uses.for_each(|name| {
                add(SymbolUse { name: name.clone(), kind: &ANY_SYMBOL, ty: None })
            });
        }
    };
    op.result_types().for_each(&mut add_of);
    op.attributes.iter().filter_map(|(_, value)| value.as_type()).for_each(add_of);
}
