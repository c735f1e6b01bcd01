//! Structs, and the names of types and of their members.

use std::sync::Arc;

use rustc_hash::FxHashMap;
use spvweld_binary::view;
use spvweld_binary::{AppliedDecoration, Id, Instruction, Object};
use spvweld_diagnostics::limits::MAX_DECODED_NESTING;
use spvweld_ir::namespace::identifier;
use spvweld_ir::types::{StructMember, StructType};
use spvweld_ir::{Attribute, Attributes, Name, Type, TypeKind};
use spvweld_spec::spirv;

use super::is_type;
use crate::continued::used_ids;
use crate::module::Decoder;
use crate::{Decoding, no_text_form};

impl Decoder<'_> {
    pub(super) fn structure(
        &mut self,
        instruction: Instruction<'_>,
        decorations: &[AppliedDecoration<'_>],
    ) -> Decoding<TypeKind> {
        let structure: view::TypeStruct = instruction.view();
        let id = structure.result_id();
        let name = self.struct_name(id);
        if let Some(name) = name.clone().filter(|_| self.types.open_structs.contains(&id)) {
            return Ok(TypeKind::StructReference(name));
        }
        self.types.open_structs.push(id);
        let member_types = structure.member_types().iter().map(|&member| self.ty(member));
        let member = |ty| StructMember { ty, offset: None, decorations: Box::default() };
        let mut members = member_types.map(|ty| ty.map(member)).collect::<Decoding<Box<[_]>>>()?;
        self.types.open_structs.pop();
        let is_offset =
            |it: &AppliedDecoration<'_>| it.member.is_some() && it.is(spirv::Decoration::Offset);
        // The dialect's own notation is for when each member has one.
        let offsets = decorations.iter().filter(|it| is_offset(it));
        let has_offsets = offsets.map(|it| it.member).eq((0..members.len() as u32).map(Some));
        let mut own = Box::default();
        for alike in decorations.chunk_by(|a, b| a.member == b.member) {
            let others = alike.iter().filter(|it| !(has_offsets && is_offset(it)));
            let others = others.map(|&it| self.type_decoration(it)).collect::<Decoding<_>>()?;
            match alike[0].member.map(|index| members.get_mut(index as usize)) {
                None => own = others,
                Some(Some(member)) => {
                    member.offset =
                        alike.iter().find(|it| has_offsets && is_offset(it)).map(|it| it.value());
                    member.decorations = others;
                }
                Some(None) => {
                    return Err(no_text_form(
                        alike[0].instruction,
                        "is on a member that the struct lacks",
                    ));
                }
            }
        }
        Ok(TypeKind::Struct(StructType { name, members, decorations: own }))
    }

    /// A struct has a name if the binary names it or a member, or if it needs one to refer to itself.
    fn struct_name(&mut self, id: Id) -> Option<Name> {
        if let Some(known) = self.types.struct_names.get(&id) {
            return known.clone();
        }
        let needs_name = self.object.names(id).next().is_some()
            || self
                .types
                .cycles
                .as_mut()
                .is_some_and(|known| leads_to_cycle(self.object, id, known, 0));
        let name = needs_name.then(|| {
            let own = self.object.name(id).filter(|name| !name.is_empty());
            self.types.namespace.claim(&identifier(own.as_deref().unwrap_or("struct"), "."))
        });
        self.types.struct_names.entry(id).or_insert(name).clone()
    }

    /// Adds to `spvweld.types` the names that the type does not hold itself.
    pub(super) fn note_names(&mut self, id: Id, ty: Type) {
        let structure = ty.as_struct();
        let own_name = structure.and_then(|it| it.name.as_ref());
        let is_part_of_cycle = ty.is_recursive() && !self.types.open_structs.is_empty();
        if is_part_of_cycle {
            self.types.spelled_in_part.push(id);
            return;
        }
        if !self.is_annotated(id) && own_name.is_none() || !self.types.named.insert(ty) {
            return;
        }
        let mut entry = Attributes::default();
        let name = self.take_name(id);
        if name.as_ref() != own_name {
            entry.set("name", name.map_or(Attribute::Unit, Attribute::String));
        }
        let mut members = vec![Attribute::Unit; structure.map_or(0, |it| it.members.len())];
        for name in self.object.names(id) {
            if let Some(member) = name.member.and_then(|index| members.get_mut(index as usize)) {
                *member = Attribute::String(self.string(name.instruction, view::MemberName::NAME));
            }
        }
        if members.iter().any(|member| *member != Attribute::Unit) {
            entry.set("members", Attribute::array(members));
        }
        if !entry.is_empty() {
            entry.set("type", Attribute::Type(ty));
            self.types.names.push(Attribute::Dictionary(Arc::new(entry)));
        }
    }

    /// The entries of `spvweld.types`.
    pub(crate) fn type_names(&mut self) -> Decoding<Vec<Attribute>> {
        while let Some(id) = self.types.spelled_in_part.pop() {
            self.ty(id)?;
        }
        let mut entries = std::mem::take(&mut self.types.names);
        entries.sort_by_cached_key(|entry| {
            let field = |name| entry.as_dictionary()?.get(name);
            let own = field("type").and_then(|ty| ty.as_type()?.as_struct()?.name.clone());
            own.or_else(|| field("name")?.as_string().cloned())
        });
        Ok(entries)
    }
}

fn leads_to_cycle(object: &Object, id: Id, known: &mut FxHashMap<Id, bool>, depth: u32) -> bool {
    let Some(ty) = object.definition(id).filter(|&it| is_type(it)) else { return false };
    if let Some(&answer) = known.get(&id) {
        return answer;
    }
    // To come back here before the answer is known is to have found a cycle.
    known.insert(id, true);
    let answer = depth > MAX_DECODED_NESTING
        || used_ids(object, ty).any(|part| leads_to_cycle(object, part, known, depth + 1));
    known.insert(id, answer);
    answer
}
