//! Gives aliases to long types and to long attributes that are repeated. The IR shares those, so
//! writing each out at each use would make the text quadratic in the size of the IR, or worse.

use std::fmt::{Display, Write};

use rustc_hash::FxHashMap;
use smol_str::format_smolstr;
use spvweld_diagnostics::codes;
use spvweld_diagnostics::limits::MAX_UNALIASED_BYTES;

use crate::namespace::{Namespace, identifier};
use crate::ops::spirv;
use crate::parser::{self, Alias, AliasValue, Aliases};
use crate::{Attribute, Body, Name, OpRef, Type, TypeKind, extension};

/// The definitions of the aliases that a body has been given.
#[derive(Default)]
pub struct Abbreviations {
    pub definitions: String,
    /// Whether the aliases stand for so much that the parser may find a limit passed.
    is_near_limits: bool,
}

impl Abbreviations {
    /// Says why the text that was printed with these is past a limit, if it is. Only the parser
    /// knows exactly what it counts, so it is asked.
    pub fn check_limits(&self, pieces: &[String]) -> Result<(), String> {
        let parse = self
            .is_near_limits
            .then(|| parser::parse(&pieces.concat(), parser::ParseOptions::default()));
        let mut found = parse.iter().flat_map(|it| &it.diagnostics);
        match found.find(|it| it.code == codes::syntax::LIMIT) {
            Some(passed) => Err(format!("the text would be past a limit: {}", passed.message)),
            None => Ok(()),
        }
    }
}

/// An op whose types and attributes take less than this, written out, is far from every limit.
const ORDINARY_OP_BYTES: u64 = 1 << 20;

/// Whether `body` has anything that [`abbreviate`] would give an alias for its length.
pub(super) fn has_long_parts(body: &Body) -> bool {
    let is_long = |size| size > MAX_UNALIASED_BYTES;
    let is_long_type =
        |it: &Alias| matches!(it.value, AliasValue::Type(ty) if is_long(ty.written_size()));
    // The arenas are quicker to read than the tree, and nearly always settle it.
    let (mut types, mut attributes) = body.all_parts();
    let may_have = types.any(|it| is_long(it.written_size()))
        || attributes.any(|it| is_long(it.written_size()));
    body.aliases.iter().any(is_long_type)
        || may_have && body.walk().any(|op| sizes_in(op).any(is_long))
}

fn sizes_in(op: OpRef<'_>) -> impl Iterator<Item = u64> {
    let arguments = op.blocks().flat_map(move |block| &op.body[block].arguments).copied();
    let values = op.data().uses().chain(op.data().results.iter()).chain(arguments);
    let attributes = op.data().attributes.iter().map(|(_, value)| value.written_size());
    values.map(move |value| op.body[value].ty.written_size()).chain(attributes)
}

/// Puts aliases in the place of types and attributes, which leaves `body` fit only for printing.
/// A short type gets one if `name_for` has a name for it, and a long type in any case.
pub fn abbreviate(body: &mut Body, name_for: fn(Type) -> Option<Name>) -> Abbreviations {
    let mut abbreviator = Abbreviator {
        name_for,
        type_names: Namespace::default(),
        attribute_names: Namespace::default(),
        given_names: FxHashMap::default(),
        types: FxHashMap::default(),
        long_attributes: FxHashMap::default(),
        result: Abbreviations::default(),
    };
    abbreviator.keep_own_aliases(&std::mem::take(&mut body.aliases));
    abbreviator.apply(body);
    abbreviator.result
}

struct Abbreviator {
    name_for: fn(Type) -> Option<Name>,
    type_names: Namespace,
    attribute_names: Namespace,
    /// What the text that was read called its types.
    given_names: FxHashMap<Type, Name>,
    /// Each type with aliases in place of its parts, by whether it is a part of a recursive struct.
    types: FxHashMap<(Type, bool), Type>,
    long_attributes: FxHashMap<Attribute, Occurrence>,
    result: Abbreviations,
}

enum Occurrence {
    Once,
    Repeated,
    Aliased(Attribute),
}

impl Abbreviator {
    /// Defines the aliases that opaque text mentions. They come first, since a type that gets an
    /// alias may hold such text.
    fn keep_own_aliases(&mut self, aliases: &Aliases) {
        for alias in aliases.iter() {
            let name = &alias.name[1..];
            match alias.value {
                AliasValue::Type(_) if alias.is_needed => _ = self.type_names.claim(name),
                AliasValue::Type(ty) => _ = self.given_names.entry(ty).or_insert(name.into()),
                _ if alias.is_needed => _ = self.attribute_names.claim(name),
                _ => {}
            }
        }
        for alias in aliases.iter().filter(|alias| alias.is_needed) {
            let mut value = match &alias.value {
                AliasValue::Type(ty) => Attribute::Type(*ty),
                AliasValue::Attribute(attribute) => attribute.clone(),
                AliasValue::Broken => continue,
            };
            self.shorten_types_in(&mut value);
            self.define(&alias.name, value);
        }
    }

    fn apply(&mut self, body: &mut Body) {
        let mut ops = Vec::with_capacity(body.op_count());
        for op in body.walk() {
            ops.push(op.id);
            self.result.is_near_limits |=
                sizes_in(op).fold(0, u64::saturating_add) > ORDINARY_OP_BYTES;
            let long = op.attributes.iter().filter(|(_, value)| is_long_value(value));
            for (name, value) in long.filter(|(name, _)| takes_alias(op, name)) {
                match name == extension::INSTRUCTION {
                    true => self.count_parts(value),
                    false => self.count(value),
                }
            }
        }
        let is_any_repeated =
            self.long_attributes.values().any(|it| matches!(it, Occurrence::Repeated));
        self.result.is_near_limits |= is_any_repeated;
        // The module comes last, so that aliases are in the order of their first real use.
        for &id in ops.iter().skip(1).chain(ops.first()) {
            if is_any_repeated {
                for (name, value) in body[id].attributes.clone().iter() {
                    // An instruction's own list is not written as an attribute, but its arguments are.
                    let shared = match name == extension::INSTRUCTION {
                        _ if !takes_alias(body.op(id), name) => continue,
                        true => self.with_shared_parts(value),
                        false => self.shared(value),
                    };
                    body[id].attributes.set(name.clone(), shared);
                }
            }
            // A constant has no types to shorten, and looking would copy the parts that it shares.
            if !body[id].is(&spirv::CONSTANT) {
                body[id].attributes.values_mut().for_each(|value| self.shorten_types_in(value));
            }
            let mut arguments = Vec::new();
            for block in body.op(id).blocks() {
                arguments.extend_from_slice(&body[block].arguments);
            }
            for value in arguments.into_iter().chain(body[id].results.iter()) {
                body[value].ty = self.ty(body[value].ty, false);
            }
        }
    }

    fn define(&mut self, alias: &str, value: impl Display) {
        writeln!(self.result.definitions, "{alias} = {value}").expect("a string takes any text");
    }

    fn shorten_types_in(&mut self, attribute: &mut Attribute) {
        match attribute {
            // The printer takes a function's signature apart, so that stays a function type.
            Attribute::Type(ty) if ty.as_function().is_some() => {
                *ty = Type::new(ty.kind().map_children(|child| self.ty(child, false)))
            }
            _ => attribute.map_types(&mut |ty| self.ty(ty, false)),
        }
    }

    #[inline]
    fn ty(&mut self, ty: Type, is_in_struct: bool) -> Type {
        let key = (ty, is_in_struct && ty.is_recursive());
        match ty.kind() {
            TypeKind::Integer { .. } | TypeKind::Float(_) | TypeKind::Vector { .. } => ty,
            _ => self.types.get(&key).copied().unwrap_or_else(|| self.shorten(key.0, key.1)),
        }
    }

    fn shorten(&mut self, ty: Type, is_in_cycle: bool) -> Type {
        let is_in_struct = is_in_cycle || ty.as_struct().is_some_and(|it| it.name.is_some());
        let mut short = Type::new(ty.kind().map_children(|child| self.ty(child, is_in_struct)));
        let is_long = short.written_size() > MAX_UNALIASED_BYTES;
        self.result.is_near_limits |= is_long && ty.is_recursive();
        // What a part of a recursive struct means depends on where it stands, and the syntax of
        // some ops has the storage class of a pointer apart from its pointee.
        let name = match is_long {
            _ if is_in_cycle => None,
            true if ty.as_pointer().is_none() => Some(self.name_of_long_type(ty)),
            _ => (self.name_for)(ty).filter(|_| !ty.is_recursive()),
        };
        if let Some(name) = name {
            let alias = format_smolstr!("!{}", self.type_names.claim(&identifier(&name, "")));
            self.define(&alias, short.kind());
            short = Type::new(TypeKind::Opaque(alias));
        }
        self.types.insert((ty, is_in_cycle), short);
        short
    }

    fn name_of_long_type(&self, ty: Type) -> Name {
        let given = self.given_names.get(&ty).cloned().or_else(|| (self.name_for)(ty));
        given.or_else(|| ty.as_struct()?.name.clone()).unwrap_or("type".into())
    }

    /// Notes one more occurrence of `attribute`, and of its parts if it is the first.
    fn count(&mut self, attribute: &Attribute) {
        if !is_long_value(attribute) {
            return;
        }
        match self.long_attributes.get_mut(attribute) {
            Some(occurrence) => *occurrence = Occurrence::Repeated,
            None => {
                self.long_attributes.insert(attribute.clone(), Occurrence::Once);
                self.count_parts(attribute);
            }
        }
    }

    fn count_parts(&mut self, attribute: &Attribute) {
        attribute.as_array().unwrap_or_default().iter().for_each(|part| self.count(part));
    }

    /// `attribute` with an alias for each long part that is repeated, or for all of it.
    fn shared(&mut self, attribute: &Attribute) -> Attribute {
        match is_long_value(attribute).then(|| self.long_attributes.get(attribute)).flatten() {
            None => attribute.clone(),
            Some(Occurrence::Aliased(alias)) => alias.clone(),
            Some(Occurrence::Once) => self.with_shared_parts(attribute),
            Some(Occurrence::Repeated) => {
                let mut value = self.with_shared_parts(attribute);
                self.shorten_types_in(&mut value);
                let wanted = if value.as_string().is_some() { "string" } else { "value" };
                let name = format!("#{}", self.attribute_names.claim(wanted));
                self.define(&name, value);
                let alias = Attribute::opaque(name, None);
                self.long_attributes.insert(attribute.clone(), Occurrence::Aliased(alias.clone()));
                alias
            }
        }
    }

    fn with_shared_parts(&mut self, attribute: &Attribute) -> Attribute {
        match attribute.as_array() {
            Some(parts) => Attribute::array(parts.iter().map(|it| self.shared(it))),
            None => attribute.clone(),
        }
    }
}

/// Whether the syntax of `op` reads its attribute `name` as any attribute, which may be an alias.
fn takes_alias(op: OpRef<'_>, name: &str) -> bool {
    let is_array = || matches!(op.result_type().kind(), TypeKind::Array { .. });
    op.is(&spirv::CONSTANT) && is_array()
        || op.def.is_extension() && name == extension::INSTRUCTION
        || name.contains('.')
}

fn is_long_value(attribute: &Attribute) -> bool {
    matches!(attribute, Attribute::Array(_) | Attribute::Dense(_) | Attribute::String(_))
        && attribute.written_size() > MAX_UNALIASED_BYTES
}
