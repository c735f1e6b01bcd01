//! Names and decorations by the id that they are on. Decoration groups are written out, so no
//! reader has to know of them.

use std::borrow::Cow;
use std::ops::Range;

use spvweld_diagnostics::{Diagnostic, codes, limits};
use spvweld_spec::spirv::{self, LinkageType, Op};

use super::{Object, Section};
use crate::view::{self, AnyDecorate, AnyName, View};
use crate::{Id, Instruction, Malformed};

/// A name or decoration on an id. The tables are sorted by where the id is defined, so that
/// everything on a function and its local ids is one run.
#[derive(Clone, Copy, Debug)]
pub(super) struct Attachment {
    definition: u32,
    target: Id,
    member: Option<u32>,
    offset: u32,
}

/// An `OpName` or `OpMemberName`.
#[derive(Clone, Copy, Debug)]
pub struct DebugName<'a> {
    pub target: Id,
    pub member: Option<u32>,
    pub instruction: Instruction<'a>,
}

impl<'a> DebugName<'a> {
    pub fn text(self) -> Cow<'a, str> {
        self.instruction.view::<AnyName>().name()
    }
}

/// One decoration of an id or of one of its members.
#[derive(Clone, Copy, Debug)]
pub struct AppliedDecoration<'a> {
    pub target: Id,
    pub member: Option<u32>,
    /// The instruction that states it. Its own target may be a decoration group.
    pub instruction: Instruction<'a>,
    /// The index of the decoration's number in the instruction. Its parameters follow.
    pub index: usize,
}

impl<'a> AppliedDecoration<'a> {
    pub fn kind(self) -> u32 {
        self.instruction.word(self.index)
    }

    pub fn is(self, kind: spirv::Decoration) -> bool {
        self.kind() == kind as u32
    }

    /// Whether it stands on its target itself, and does not come from a group.
    pub fn is_direct(&self) -> bool {
        self.instruction.view::<AnyDecorate>().target() == self.target
    }

    pub fn parameters(self) -> &'a [u32] {
        self.instruction.words_from(self.index + 1)
    }

    /// The first parameter, or zero.
    pub fn value(self) -> u32 {
        self.instruction.word(self.index + 1)
    }
}

/// A `LinkageAttributes` decoration.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Linkage<'a> {
    pub name: Cow<'a, str>,
    /// A linkage type without a named constant reads as `Export`.
    pub kind: LinkageType,
}

impl Object {
    /// The text of the id's `OpName`.
    pub fn name(&self, id: Id) -> Option<Cow<'_, str>> {
        self.names(id).find(|name| name.member.is_none()).map(DebugName::text)
    }

    /// The names of the id and of its members.
    pub fn names(&self, id: Id) -> impl Iterator<Item = DebugName<'_>> + Clone {
        self.names_within(self.definition_range(id))
    }

    /// The names of all ids that are defined in `range`, in the order of definition.
    pub fn names_within(&self, range: Range<u32>) -> impl Iterator<Item = DebugName<'_>> + Clone {
        within(&self.names, range).iter().map(|it| DebugName {
            target: it.target,
            member: it.member,
            instruction: self.instruction(it.offset),
        })
    }

    /// The decorations of the id and of its members.
    pub fn decorations(&self, id: Id) -> impl Iterator<Item = AppliedDecoration<'_>> + Clone {
        self.decorations_within(self.definition_range(id))
    }

    /// The decorations of all ids, in the order of definition.
    pub fn all_decorations(&self) -> impl Iterator<Item = AppliedDecoration<'_>> + Clone {
        self.decorations_within(0..u32::MAX)
    }

    /// The decorations of all ids that are defined in the words of `range`, in the order of definition.
    pub fn decorations_within(
        &self,
        range: Range<u32>,
    ) -> impl Iterator<Item = AppliedDecoration<'_>> + Clone {
        within(&self.decorations, range).iter().map(|it| {
            let instruction = self.instruction(it.offset);
            let index = match instruction.view::<AnyDecorate>().member() {
                Some(_) => view::MemberDecorate::DECORATION,
                None => view::Decorate::DECORATION,
            };
            AppliedDecoration { target: it.target, member: it.member, instruction, index }
        })
    }

    /// The first decoration of this kind on the id itself.
    pub fn decoration(&self, id: Id, kind: spirv::Decoration) -> Option<AppliedDecoration<'_>> {
        self.decorations(id).find(|it| it.member.is_none() && it.is(kind))
    }

    pub fn is_decorated(&self, id: Id, kind: spirv::Decoration) -> bool {
        self.decoration(id, kind).is_some()
    }

    /// The first parameter of the first decoration of this kind on the id itself.
    pub fn decoration_value(&self, id: Id, kind: spirv::Decoration) -> Option<u32> {
        self.decoration(id, kind).map(AppliedDecoration::value)
    }

    pub fn linkage(&self, id: Id) -> Option<Linkage<'_>> {
        if !self.has_linkage {
            return None;
        }
        let decoration = self.decoration(id, spirv::Decoration::LinkageAttributes)?;
        let kind = LinkageType::from_u32(*decoration.parameters().last()?);
        let name = decoration.instruction.string(decoration.index + 1);
        Some(Linkage { name, kind: kind.unwrap_or(LinkageType::Export) })
    }

    fn definition_range(&self, id: Id) -> Range<u32> {
        self.definitions.offset(id).map_or(0..0, |offset| offset..offset + 1)
    }

    pub(super) fn index_annotations(&mut self) -> Result<(), Malformed> {
        let names = self.section(Section::Names).filter_map(AnyName::of);
        self.names =
            sorted(names.map(|it| self.attachment(it.target(), it.member(), it.offset)).collect());
        let is_group = |id| self.definition(id).is_some_and(|it| it.is(Op::DecorationGroup));
        let (of_groups, mut decorations): (Vec<_>, Vec<_>) = self
            .section(Section::Annotations)
            .filter_map(AnyDecorate::of)
            .map(|it| self.attachment(it.target(), it.member(), it.offset))
            .partition(|it| is_group(it.target));
        if !of_groups.is_empty() {
            self.apply_groups(&sorted(of_groups), &mut decorations)?;
        }
        self.decorations = sorted(decorations);
        let has_linkage =
            self.all_decorations().any(|it| it.is(spirv::Decoration::LinkageAttributes));
        self.has_linkage = has_linkage;
        Ok(())
    }

    fn attachment(&self, target: Id, member: Option<u32>, offset: u32) -> Attachment {
        Attachment { definition: self.definition_range(target).start, target, member, offset }
    }

    fn apply_groups(
        &self,
        of_groups: &[Attachment],
        decorations: &mut Vec<Attachment>,
    ) -> Result<(), Malformed> {
        let limit = self.words.len() + limits::MAX_EXPANDED_PARTS as usize;
        for instruction in self.section(Section::Annotations) {
            let (group, wholes, members) = match instruction.op() {
                Op::GroupDecorate => {
                    let it: view::GroupDecorate = instruction.view();
                    (it.decoration_group(), it.targets(), &[][..])
                }
                Op::GroupMemberDecorate => {
                    let it: view::GroupMemberDecorate = instruction.view();
                    (it.decoration_group(), &[][..], it.targets())
                }
                _ => continue,
            };
            let group = within(of_groups, self.definition_range(group));
            let members = members.iter().map(|&[target, member]| (target, Some(member)));
            for (target, member) in wholes.iter().map(|&target| (target, None)).chain(members) {
                let definition = self.definition_range(target).start;
                let applied = |it: &Attachment| Attachment { definition, target, member, ..*it };
                decorations.extend(group.iter().map(applied));
                if decorations.len() > limit {
                    let message = format!("the decoration groups make over {limit} decorations");
                    let place = instruction.offset;
                    return Err(Box::new(Diagnostic::new(codes::syntax::LIMIT, place, message)));
                }
            }
        }
        Ok(())
    }
}

fn sorted(mut attachments: Vec<Attachment>) -> Vec<Attachment> {
    attachments.sort_by_key(|it| it.definition);
    attachments
}

fn within(attachments: &[Attachment], range: Range<u32>) -> &[Attachment] {
    let rest = &attachments[attachments.partition_point(|it| it.definition < range.start)..];
    &rest[..rest.iter().take_while(|it| it.definition < range.end).count()]
}
