//! Between types and their text at one place of a file, where some aliases are in force.

use rustc_hash::{FxHashMap, FxHashSet};
use spvweld_ir::Type;
use spvweld_ir::attributes::enums;
use spvweld_ir::ops::annotation::AnnotationPiece;
use spvweld_ir::parser::{self, AliasValue, Aliases, ParseOptions, Target};

use crate::source::Part;

pub(super) struct Speller<'a> {
    aliases: &'a Aliases,
    /// The aliases of types that are defined before the place.
    in_force: Vec<(&'a str, Type)>,
    /// The first of those for each type.
    names: FxHashMap<Type, &'a str>,
}

impl<'a> Speller<'a> {
    pub(super) fn new(part: Part<'a>, offset: u32) -> Speller<'a> {
        let skeleton = part.source.skeleton();
        let place = part.to_file(spvweld_diagnostics::Span::at(offset)).start;
        let definitions = skeleton.parse.record.mentions.iter().filter(|it| it.is_definition);
        let earlier: FxHashSet<_> = definitions
            .filter_map(|it| match &it.target {
                Target::Alias(name) if skeleton.to_file(it.span).end < place => Some(name),
                _ => None,
            })
            .collect();
        let aliases = &skeleton.parse.body.aliases;
        let in_force: Vec<_> = aliases
            .iter()
            .filter_map(|alias| match alias.value {
                AliasValue::Type(ty) if earlier.contains(&alias.name) => Some((&*alias.name, ty)),
                _ => None,
            })
            .collect();
        let names = in_force.iter().rev().map(|&(name, ty)| (ty, name)).collect();
        Speller { aliases, in_force, names }
    }

    pub(super) fn aliases(&self) -> impl Iterator<Item = (&'a str, Type)> {
        self.in_force.iter().copied()
    }

    /// By its alias if it has one. A scalar is clearer by its own name.
    pub(super) fn ty(&self, ty: Type) -> String {
        let alias = self.names.get(&ty).filter(|_| ty.width().is_none());
        alias.map_or_else(|| self.without_own_alias(ty), |name| (*name).to_owned())
    }

    pub(super) fn without_own_alias(&self, ty: Type) -> String {
        let Some((pointee, storage)) = ty.as_pointer() else { return ty.to_string() };
        format!("!spirv.ptr<{}, {}>", self.ty(pointee), enums::STORAGE_CLASS.spell(storage as u32))
    }

    /// As the formatter spaces them.
    pub(super) fn pieces(&self, pieces: &[AnnotationPiece]) -> String {
        let mut text = String::new();
        for &piece in pieces {
            let is_tight = matches!(piece, AnnotationPiece::Token("," | ")"));
            if !is_tight && !text.is_empty() && !text.ends_with('(') {
                text.push(' ');
            }
            match piece {
                AnnotationPiece::Token(token) => text.push_str(token),
                AnnotationPiece::Type(ty) => text.push_str(&self.ty(ty)),
            }
        }
        text
    }

    /// The type that `text` spells.
    pub(super) fn read(&self, text: &str) -> Option<Type> {
        let options = ParseOptions { file_aliases: Some(self.aliases), ..ParseOptions::default() };
        match parser::parse(&format!("!read = {text}"), options).body.aliases.get("!read")?.value {
            AliasValue::Type(ty) => Some(ty),
            _ => None,
        }
    }
}
