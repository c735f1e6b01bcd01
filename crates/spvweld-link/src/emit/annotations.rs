//! The names and decorations of what one input keeps.

use std::collections::BTreeMap;

use spvweld_binary::view::{self, View};
use spvweld_binary::{AppliedDecoration, Id, Instruction, Section, Writer};
use spvweld_spec::spirv::{self, Op};

use super::section::{RenumberedInput, SectionJob};
use crate::Plan;
use crate::graph::{InputIndex, Node, Role};
use crate::structure::push_with_target;

#[derive(Default)]
pub(super) struct Annotations {
    pub(super) names: Vec<u32>,
    pub(super) decorations: Vec<u32>,
}

/// For each input, the name instructions of the kept nodes that are renamed or take the names of
/// another node.
pub(super) fn changed_names(plan: &Plan) -> Vec<BTreeMap<usize, Vec<u32>>> {
    let graph = &plan.resolution.graph;
    let mut changed = vec![BTreeMap::new(); graph.units.len()];
    let mut set = |node: Node, words| {
        changed[graph[node].input as usize].insert(graph.unit(node).own_number(node), words)
    };
    for (&node, &named) in plan.names_from.iter().filter(|(node, _)| plan.is_kept[**node]) {
        let mut words = Vec::new();
        graph
            .names(named)
            .for_each(|it| push_with_target(it.instruction, plan.ids[node], &mut words));
        set(node, words);
    }
    for (&node, rename) in plan.renames.iter().filter(|(node, _)| plan.is_kept[**node]) {
        if graph.unit(node).input.symbol_name(graph[node].id).is_none() {
            let mut words = Vec::new();
            let start = words.begin(Op::Name);
            words.push(plan.ids[node]);
            words.string(&rename.name);
            // A name is only debug information, so one that has grown too long can go.
            let _ = words.end(start);
            set(node, words);
        }
    }
    changed
}

impl Annotations {
    pub(super) fn of(job: &SectionJob, source: &RenumberedInput) -> Annotations {
        let (index, object) = (&job.index, &source.object);
        let mut all = Annotations::default();
        let mut has_groups = false;
        let nodes = index.definitions.iter().zip(&job.nodes).enumerate();
        for (position, (definition, node)) in nodes.filter(|(_, (_, node))| node.is_kept) {
            match job.changed_names.get(&position) {
                _ if job.strips_names => {}
                Some(words) => all.names.extend(words),
                None => definition.names(object).for_each(|it| all.name(it.instruction, node.id)),
            }
            let is_kept = |it: &AppliedDecoration<'_>| {
                !it.is(spirv::Decoration::LinkageAttributes) || node.keeps_linkage
            };
            definition.decorations(object).filter(is_kept).for_each(|it| all.decorate(source, it));
            has_groups |= definition.role == Role::Group;
            if definition.role == Role::Function {
                let function = &object.functions()[position - index.first_function as usize];
                let locals = definition.range.end..function.range.end;
                for name in object.names_within(locals.clone()).take_while(|_| !job.strips_names) {
                    all.name(name.instruction, source.ids[name.target]);
                }
                object
                    .decorations_within(locals)
                    .filter(AppliedDecoration::is_direct)
                    .for_each(|it| all.decorate(source, it));
            }
        }
        if has_groups {
            all.groups_of_locals(index, source);
        }
        all
    }

    /// Module-level ids may merge, so their groups are written out. Local ids keep theirs: old
    /// producers put decorations on them that validators accept only through a group.
    fn groups_of_locals(&mut self, index: &InputIndex, source: &RenumberedInput) {
        let words = &mut self.decorations;
        let is_group =
            |id| index.object.definition(id).is_some_and(|it| it.is(Op::DecorationGroup));
        let is_kept = |id: Id| source.ids[id] != 0;
        let annotations = index.object.section(Section::Annotations);
        let is_kept_group = |id| is_group(id) && is_kept(id);
        for instruction in annotations {
            if let Some(applied) = view::GroupDecorate::of(instruction)
                && is_kept_group(applied.decoration_group())
            {
                let targets = applied.targets().iter().copied();
                let targets = targets.filter(|&id| index.is_local(id) && is_kept(id));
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

    fn name(&mut self, instruction: Instruction<'_>, target: Id) {
        push_with_target(instruction, target, &mut self.names);
    }

    /// A decoration that came from a group is written directly on its target, which may be a member.
    fn decorate(&mut self, source: &RenumberedInput, decoration: AppliedDecoration<'_>) {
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
