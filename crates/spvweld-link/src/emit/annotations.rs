//! The names and decorations of what one input keeps.

use spvweld_binary::view::{self, View};
use spvweld_binary::{AppliedDecoration, Id, Instruction, Section, Writer};
use spvweld_spec::spirv::{self, Op};

use super::RenumberedInput;
use crate::Plan;
use crate::graph::{Node, Role};
use crate::structure::push_with_target;

#[derive(Default)]
pub(super) struct Annotations {
    pub(super) names: Vec<u32>,
    pub(super) decorations: Vec<u32>,
}

impl Annotations {
    pub(super) fn of(plan: &Plan<'_>, source: &RenumberedInput<'_>) -> Annotations {
        let (graph, object) = (&plan.resolution.graph, &source.unit.object);
        let mut all = Annotations::default();
        for node in source.unit.nodes().filter(|&node| plan.is_kept[node]) {
            all.names_of(plan, node);
            let is_kept = |it: &AppliedDecoration<'_>| {
                !it.is(spirv::Decoration::LinkageAttributes) || plan.resolution.keeps_linkage(node)
            };
            graph.decorations(node).filter(is_kept).for_each(|it| all.decorate(source, it));
            if graph[node].role == Role::Function {
                let locals = graph[node].range.end..graph.function(node).range.end;
                for name in object.names_within(locals.clone()) {
                    all.name(name.instruction, source.ids[name.target]);
                }
                let is_direct = |it: &AppliedDecoration<'_>| {
                    it.instruction.view::<view::AnyDecorate>().target() == it.target
                };
                object
                    .decorations_within(locals)
                    .filter(is_direct)
                    .for_each(|it| all.decorate(source, it));
            }
        }
        if source.unit.nodes().any(|node| plan.is_kept[node] && graph[node].role == Role::Group) {
            all.groups_of_locals(source);
        }
        all
    }

    /// Module-level ids may merge, so their groups are written out. Local ids keep theirs: old
    /// producers put decorations on them that validators accept only through a group.
    fn groups_of_locals(&mut self, source: &RenumberedInput<'_>) {
        let (unit, words) = (source.unit, &mut self.decorations);
        let is_group = |id| unit.object.definition(id).is_some_and(|it| it.is(Op::DecorationGroup));
        let is_kept = |id: Id| source.ids[id] != 0;
        let annotations = unit.object.section(Section::Annotations);
        let is_kept_group = |id| is_group(id) && is_kept(id);
        for instruction in annotations {
            if let Some(applied) = view::GroupDecorate::of(instruction)
                && is_kept_group(applied.decoration_group())
            {
                let targets = applied.targets().iter().copied();
                let targets = targets.filter(|&id| unit.is_local(id) && is_kept(id));
                let ids = [applied.decoration_group()].into_iter().chain(targets);
                let ids: Vec<Id> = ids.map(|id| source.ids[id]).collect();
                words.instruction(Op::GroupDecorate, &ids);
            } else if view::AnyDecorate::of(instruction)
                .map(view::AnyDecorate::target)
                .or(instruction.result_id())
                .is_some_and(is_kept_group)
            {
                source.append(instruction.range(), words);
            }
        }
    }

    fn names_of(&mut self, plan: &Plan<'_>, node: Node) {
        let id = plan.ids[node];
        let graph = &plan.resolution.graph;
        let is_symbol_name = || graph.unit(node).input.symbol_name(graph[node].id).is_none();
        if let Some(rename) = plan.renames.get(&node).filter(|_| is_symbol_name()) {
            let start = self.names.begin(Op::Name);
            self.names.push(id);
            self.names.string(&rename.name);
            // A name is only debug information, so one that has grown too long can go.
            let _ = self.names.end(start);
            return;
        }
        let named = plan.names_from.get(&node).copied().unwrap_or(node);
        graph.names(named).for_each(|name| self.name(name.instruction, id));
    }

    fn name(&mut self, instruction: Instruction<'_>, target: Id) {
        push_with_target(instruction, target, &mut self.names);
    }

    /// A decoration that came from a group is written directly on its target, which may be a member.
    fn decorate(&mut self, source: &RenumberedInput<'_>, decoration: AppliedDecoration<'_>) {
        let AppliedDecoration { target, member, instruction, index } = decoration;
        let op = match (instruction.op(), member) {
            (Op::Decorate, Some(_)) => Op::MemberDecorate,
            (Op::DecorateString, Some(_)) => Op::MemberDecorateString,
            (Op::DecorateId, Some(_)) => Op::MemberDecorateIdEXT,
            (op, _) => op,
        };
        let words = &mut self.decorations;
        let start = words.begin(op);
        words.push(source.ids[target]);
        words.extend(member);
        source.append(instruction.offset + index as u32..instruction.end(), words);
        // Only a group's string of the very greatest length can outgrow an instruction.
        let _ = words.end(start);
    }
}
