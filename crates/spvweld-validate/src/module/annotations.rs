//! The annotation instructions themselves: their forms, groups, members, repeats and conflicts.

use rustc_hash::{FxHashMap, FxHashSet};
use spvweld_binary::view::{self, AnyDecorate, View};
use spvweld_binary::{Id, Instruction, Section};
use spvweld_diagnostics::codes::target as codes;
use spvweld_spec::grammar::{Category, Kind};
use spvweld_spec::spirv::Decoration::{self, *};
use spvweld_spec::spirv::Op;

use super::Rules;
use crate::ModuleOrigin;
use crate::need::enumerant_name;
use crate::rule::{Blame, Rule, require};

const FORM: Rule = Rule::INSTRUCTION.code(codes::DECORATION);
const DECORATION: Rule = Rule::section("3.2.19").code(codes::DECORATION);

const EXCLUSIVE: [(Decoration, Decoration); 7] = [
    (Block, BufferBlock),
    (RowMajor, ColMajor),
    (Restrict, Aliased),
    (RestrictPointer, AliasedPointer),
    (FPFastMathMode, NoContraction),
    (Offset, OffsetIdEXT),
    (ArrayStride, ArrayStrideIdEXT),
];

/// The offset of the instruction that gave a decoration to an id or to one of its members.
type Given = FxHashMap<(Id, Option<u32>, Decoration), u32>;

impl<'a> Rules<'a> {
    pub(super) fn annotations(&mut self) {
        let annotations = self.object.section(Section::Annotations);
        let mut given = Given::with_capacity_and_hasher(annotations.len(), Default::default());
        let mut member_counts = FxHashMap::default();
        for instruction in annotations {
            if let Some(decorate) = AnyDecorate::of(instruction) {
                let is_in_struct = decorate.member().is_none_or(|member| {
                    self.member(instruction, decorate.target(), member, &mut member_counts)
                });
                if is_in_struct && self.decoration_form(decorate) {
                    self.repeats(decorate, &mut given);
                }
            } else if let Some(it) = view::GroupDecorate::of(instruction) {
                self.group(instruction, it.decoration_group());
                self.group_targets(it);
            } else if let Some(it) = view::GroupMemberDecorate::of(instruction) {
                self.group(instruction, it.decoration_group());
                for &[target, member] in it.targets() {
                    self.member(instruction, target, member, &mut member_counts);
                }
            }
        }
        for name in self.object.section(Section::Names).filter_map(view::MemberName::of) {
            self.member(*name, name.structure_type(), name.member(), &mut member_counts);
        }
    }

    /// Text has no place for an annotation, so there its target is blamed.
    pub(super) fn annotation_place(&self, annotation: Instruction<'a>, target: Id) -> u32 {
        match self.input {
            ModuleOrigin::Binary => annotation.offset,
            _ => self.object.types().definition(target).offset,
        }
    }

    fn is_group(&self, id: Id) -> bool {
        self.object.types().definition(id).is(Op::DecorationGroup)
    }

    fn group(&mut self, instruction: Instruction<'a>, group: Id) {
        require!(
            self,
            self.is_group(group),
            FORM,
            (instruction, group),
            "`Op{}` applies a decoration group, but {}",
            instruction.name(),
            self.names.found(group)
        );
        require!(
            self,
            !self.is_group(group)
                || self.object.types().definition(group).offset < instruction.offset,
            FORM,
            (instruction, group),
            "`Op{}` must come after the `OpDecorationGroup` that it applies",
            instruction.name()
        );
    }

    fn group_targets(&mut self, instruction: view::GroupDecorate<'a>) {
        let mut seen = FxHashSet::default();
        for (index, &target) in (view::GroupDecorate::TARGETS..).zip(instruction.targets()) {
            let fault = match self.is_group(target) {
                true => "is a decoration group itself",
                false if !seen.insert(target) => "is given twice",
                false => continue,
            };
            let message =
                format!("the target {} of `OpGroupDecorate` {fault}", self.names.name(target));
            self.report_broken(FORM, Blame::word(*instruction, index), message);
        }
    }

    /// Checks that `target` is a struct that has this member.
    fn member(
        &mut self,
        instruction: Instruction<'a>,
        target: Id,
        member: u32,
        counts: &mut FxHashMap<Id, usize>,
    ) -> bool {
        let of = self.object.types().get(target);
        let count = match of.member_types().len() {
            count if count > member as usize => return true,
            _ => *counts.entry(target).or_insert_with(|| self.object.all_members(of).count()),
        };
        let rule = if instruction.is(Op::MemberDecorateString) { FORM.unenforced() } else { FORM };
        let place = self.annotation_place(instruction, target);
        let what = if instruction.is(Op::MemberName) { "a name" } else { "a decoration" };
        require!(
            self,
            of.is(Op::TypeStruct),
            rule,
            place,
            "`Op{}` is for a member of a struct, but {}",
            instruction.name(),
            self.names.found(target)
        ) && require!(
            self,
            (member as usize) < count,
            rule,
            place,
            "{what} is on a member that this type does not have: member {member} of {count}"
        )
    }

    /// Checks that the opcode suits the decoration and its target.
    fn decoration_form(&mut self, decorate: AnyDecorate<'a>) -> bool {
        let (kind, target) = (decorate.decoration().kind, decorate.target());
        let fault = match decorate.op() {
            Op::Decorate if decorate.decoration().parameters.is_empty() => return true,
            Op::Decorate if takes_ids(kind) => "takes ids, so it must be given by `OpDecorateId`",
            Op::DecorateId if !takes_ids(kind) => "takes no ids, so `OpDecorateId` cannot give it",
            Op::DecorateId | Op::DecorateString if self.is_group(target) => {
                "takes ids or strings, so it cannot be on a decoration group"
            }
            Op::MemberDecorateIdEXT if kind != OffsetIdEXT => {
                "cannot be given by `OpMemberDecorateIdEXT`, which is only for `OffsetIdEXT`"
            }
            Op::DecorateId | Op::MemberDecorateIdEXT if self.has_late_parameter(decorate) => {
                "takes only ids that are defined before its target"
            }
            Op::MemberDecorate if is_for_wholes(kind) => "cannot be on a member of a struct",
            _ => return true,
        };
        let name = enumerant_name(Kind::Decoration, kind as u32);
        let place = self.annotation_place(*decorate, target);
        self.report_broken(FORM, place.into(), format!("the decoration `{name}` {fault}"));
        false
    }

    fn has_late_parameter(&self, decorate: AnyDecorate<'a>) -> bool {
        let offset = |id| self.object.definitions().offset(id);
        let mut parameters = self.object.used_ids(*decorate).skip(1);
        self.input == ModuleOrigin::Binary
            && parameters.any(|id| offset(id) >= offset(decorate.target()))
    }

    /// spirv-val does not count what a group gives, so a decoration may also come from one.
    fn repeats(&mut self, decorate: AnyDecorate<'a>, given: &mut Given) {
        let (target, member) = (decorate.target(), decorate.member());
        let kind = decorate.decoration().kind;
        let is_literal = matches!(decorate.op(), Op::Decorate | Op::MemberDecorate);
        let may_repeat = matches!(kind, FuncParamAttr | UserSemantic)
            || !is_literal && !matches!(kind, OffsetIdEXT | ArrayStrideIdEXT);
        if may_repeat {
            return;
        }
        let rival = EXCLUSIVE.iter().find_map(|&(first, second)| {
            (kind == first).then_some(second).or((kind == second).then_some(first))
        });
        let (other, fault) = match given.insert((target, member, kind), decorate.offset) {
            Some(_) if decorate.is(Op::DecorateId) => return,
            Some(first) => (first, "is given twice".to_owned()),
            None => match rival.and_then(|it| Some((it, *given.get(&(target, member, it))?))) {
                Some((rival, other)) => (other, format!("does not go with `{rival:?}`")),
                None => return,
            },
        };
        let mut blame = Blame::from(self.annotation_place(*decorate, target));
        if self.input == ModuleOrigin::Binary {
            blame = blame.note(other, "the other");
        }
        let message = format!(
            "the decoration `{}` {fault} on {}{}",
            enumerant_name(Kind::Decoration, kind as u32),
            member.map(|index| format!("member {index} of ")).unwrap_or_default(),
            self.names.name(target)
        );
        self.report_broken(DECORATION, blame, message);
    }
}

fn takes_ids(kind: Decoration) -> bool {
    let parameters = Kind::Decoration.parameters(kind as u32).unwrap_or_default();
    // The grammar gives `ConditionalINTEL` an id, but its extension uses `OpDecorate`.
    kind != ConditionalINTEL && parameters.iter().any(|it| it.kind.category() == Category::Id)
}

fn is_for_wholes(kind: Decoration) -> bool {
    matches!(
        kind,
        SpecId
            | Block
            | BufferBlock
            | ArrayStride
            | GLSLShared
            | GLSLPacked
            | CPacked
            | Aliased
            | Constant
            | Uniform
            | UniformId
            | SaturatedConversion
            | Index
            | Binding
            | DescriptorSet
            | FuncParamAttr
            | FPRoundingMode
            | FPFastMathMode
            | LinkageAttributes
            | NoContraction
            | InputAttachmentIndex
            | Alignment
            | AlignmentId
            | MaxByteOffset
            | MaxByteOffsetId
            | NoSignedWrap
            | NoUnsignedWrap
            | NonUniform
            | RestrictPointer
            | AliasedPointer
            | CounterBuffer
    )
}
