//! The decorations of a symbol that gives way to another of its linkage name. They go with it, so
//! whatever they mean has to hold for the one that stays. Those of struct members are part of the
//! type, and have been compared with it.

use rustc_hash::FxHashMap;
use spvweld_binary::view::{self, View};
use spvweld_binary::{AppliedDecoration, Id};
use spvweld_diagnostics::codes;
use spvweld_spec::spirv::{self, LinkageType, Op};

use super::Resolution;
use super::accesses::Accesses;
use super::linkage::LinkageSymbol;
use super::meaning::{Meaning, excludes, meaning};
use crate::describe::describe_decoration;
use crate::graph::{Graph, Node, Role};
use crate::rewrite::Amendment;
use crate::structure::Pair;
use crate::{Diagnostic, Form};

/// What each input reads and writes, worked out when it is first needed.
pub(super) type AccessCache = FxHashMap<u32, Accesses>;

/// A decoration on which the two symbols cannot agree.
struct Dispute {
    /// The number of the parameter, from 1, or zero for the symbol itself.
    parameter: usize,
    /// What the member and the leader have of it.
    stated: [Option<String>; 2],
}

/// Two symbols of one linkage name, and what it takes for the leader to stand for both.
struct Comparison<'a> {
    graph: &'a Graph,
    leader: LinkageSymbol,
    member: LinkageSymbol,
    /// These are all for the leader's input.
    amendments: Vec<Amendment>,
    disputes: Vec<Dispute>,
}

impl Resolution {
    pub(super) fn reconcile_decorations(
        &mut self,
        name: &str,
        leader: LinkageSymbol,
        member: LinkageSymbol,
        accesses: &mut AccessCache,
    ) {
        let Resolution { graph, meetings, replacements, .. } = self;
        let mut comparison =
            Comparison { graph, leader, member, amendments: Vec::new(), disputes: Vec::new() };
        let mut are_same = |pair: Pair| {
            replacements.survivor(pair.winner) == replacements.survivor(pair.other)
                || meetings.matches(graph, pair)
        };
        let ids = with_parameters(graph, member.node).zip(with_parameters(graph, leader.node));
        for (parameter, (own, theirs)) in ids.enumerate() {
            comparison.compare(parameter, own, theirs, &mut are_same);
        }
        if graph[leader.node].role == Role::Variable {
            comparison.withdraw_broken_promises(accesses);
        }
        let Comparison { amendments, disputes, .. } = comparison;
        amendments.into_iter().for_each(|it| self.amend(leader.node, it));
        for dispute in disputes {
            self.diagnostics.push(describe_dispute(&self.graph, name, leader, member, dispute));
        }
    }
}

impl<'a> Comparison<'a> {
    fn decorations(
        &self,
        of: LinkageSymbol,
        id: Id,
    ) -> impl Iterator<Item = AppliedDecoration<'a>> + Clone + use<'a> {
        self.graph.unit(of.node).object.decorations(id).filter(|it| it.member.is_none())
    }

    fn compare(
        &mut self,
        parameter: usize,
        own_id: Id,
        target: Id,
        are_same: &mut impl FnMut(Pair) -> bool,
    ) {
        let (own, theirs) =
            (self.decorations(self.member, own_id), self.decorations(self.leader, target));
        let is_variable = self.graph[self.leader.node].role == Role::Variable;
        let dispute = |stated: [Option<AppliedDecoration<'_>>; 2]| Dispute {
            parameter,
            stated: stated.map(|it| it.map(describe_decoration)),
        };
        for stated in own.clone() {
            let counterpart = theirs.clone().find(|&it| is_counterpart(stated, it));
            let is_settled = match (meaning(stated), counterpart) {
                (Meaning::Linkage | Meaning::Promise, _) | (Meaning::Hint, Some(_)) => true,
                // On a parameter it is a promise of the callers.
                (Meaning::Alignment, _) if !is_variable => true,
                (Meaning::Alignment, Some(other)) => stated.value() <= other.value(),
                (Meaning::Alignment, None) => {
                    let bytes = stated.value().max(natural_alignment(self.graph, self.leader.node));
                    let operands = vec![stated.kind(), bytes];
                    self.amendments.push(Amendment::Decorate {
                        op: Op::Decorate,
                        target,
                        operands,
                    });
                    true
                }
                (Meaning::Demand, _) => {
                    for other in theirs.clone().filter(|&it| excludes(stated, it)) {
                        match meaning(other) {
                            Meaning::Promise => self.amendments.push(Amendment::withdraw(other)),
                            _ => self.disputes.push(dispute([Some(stated), Some(other)])),
                        }
                    }
                    counterpart.is_some() || self.copy(stated, target)
                }
                (_, Some(other)) => self.are_equal(stated, other, are_same),
                (Meaning::Hint, None) => self.copy(stated, target),
                // The import that stays takes it to a later link.
                (Meaning::Identity, None) if self.leader.kind == LinkageType::Import => {
                    self.copy(stated, target)
                }
                (Meaning::Identity | Meaning::Convention, None) => false,
            };
            if !is_settled {
                self.disputes.push(dispute([Some(stated), counterpart]));
            }
        }
        for other in theirs.filter(|&it| meaning(it) == Meaning::Convention) {
            if !own.clone().any(|it| is_counterpart(it, other)) {
                self.disputes.push(dispute([None, Some(other)]));
            }
        }
    }

    /// Gives the leader one of the member's decorations, unless that names ids of the member's input.
    fn copy(&mut self, decoration: AppliedDecoration<'_>, target: Id) -> bool {
        let AppliedDecoration { instruction, index, .. } = decoration;
        let can_copy = self.graph.unit(self.member.node).object.used_ids(instruction).count() == 1;
        let operands = instruction.words_from(index).to_vec();
        self.amendments.extend(can_copy.then(|| Amendment::Decorate {
            op: instruction.op(),
            target,
            operands,
        }));
        can_copy
    }

    fn are_equal(
        &self,
        own: AppliedDecoration<'_>,
        theirs: AppliedDecoration<'_>,
        are_same: &mut impl FnMut(Pair) -> bool,
    ) -> bool {
        let [unit, other_unit] = [self.member, self.leader].map(|it| self.graph.unit(it.node));
        let ids = |unit: &crate::graph::Unit, it: AppliedDecoration<'_>| -> Vec<Node> {
            unit.object.used_ids(it.instruction).skip(1).map(|id| unit.node(id)).collect()
        };
        let (own_ids, their_ids) = (ids(unit, own), ids(other_unit, theirs));
        if own_ids.is_empty() || own_ids.len() != their_ids.len() {
            return own_ids == their_ids && own.parameters() == theirs.parameters();
        }
        own_ids.into_iter().zip(their_ids).all(|(other, winner)| are_same(Pair { winner, other }))
    }

    /// A variable loses each promise that the member's input neither makes nor keeps.
    fn withdraw_broken_promises(&mut self, accesses: &mut AccessCache) {
        let (graph, member) = (self.graph, self.member.node);
        let (unit, id) = (graph.unit(member), graph[member].id);
        for promise in
            graph.decorations(self.leader.node).filter(|&it| meaning(it) == Meaning::Promise)
        {
            if graph.decorations(member).any(|it| is_counterpart(it, promise)) {
                continue;
            }
            let of_input = || Accesses::of(&unit.object);
            let accesses = accesses.entry(graph[member].input).or_insert_with(of_input);
            let is_broken = match spirv::Decoration::from_u32(promise.kind()) {
                // Its opposite, `AliasedPointer`, is a demand.
                Some(spirv::Decoration::RestrictPointer) => false,
                _ if unit.input.form == Form::Outline => true,
                Some(spirv::Decoration::NonWritable | spirv::Decoration::Constant) => {
                    accesses.written.contains(&id)
                }
                Some(spirv::Decoration::NonReadable) => accesses.read.contains(&id),
                _ => accesses.read.contains(&id) || accesses.written.contains(&id),
            };
            self.amendments.extend(is_broken.then(|| Amendment::withdraw(promise)));
        }
    }
}

/// Whether the two speak of one thing. An id may have several of the kinds named here.
fn is_counterpart(one: AppliedDecoration<'_>, other: AppliedDecoration<'_>) -> bool {
    let may_repeat =
        one.is(spirv::Decoration::FuncParamAttr) || one.is(spirv::Decoration::UserSemantic);
    one.kind() == other.kind() && (!may_repeat || one.parameters() == other.parameters())
}

/// The id of a symbol, and then those of its parameters.
fn with_parameters(graph: &Graph, symbol: Node) -> impl Iterator<Item = Id> {
    let function = (graph[symbol].role == Role::Function).then(|| graph.function(symbol));
    let head = function.into_iter().flat_map(move |it| graph.unit(symbol).object.body(it));
    let parameters =
        head.take_while(|it| !it.is(Op::Label)).filter_map(view::FunctionParameter::of);
    [graph[symbol].id].into_iter().chain(parameters.map(view::FunctionParameter::result_id))
}

/// What a variable without `Alignment` is aligned to at most, in OpenCL's layout. A stated
/// alignment may not fall below it, as the definition's own code may rely on it.
fn natural_alignment(graph: &Graph, variable: Node) -> u32 {
    const POINTER_BYTES: u32 = 8;
    let bytes = |node: Node| {
        let ty = graph.declared_type(node);
        let scalar = if ty.is(Op::TypeVector) { ty.element() } else { ty };
        let each = if scalar.is_pointer() {
            POINTER_BYTES
        } else {
            scalar.width().map_or(1, |bits| bits / 8)
        };
        each.saturating_mul(ty.vector_length().unwrap_or(1))
    };
    let largest = graph.parts_of(variable).into_iter().map(bytes).max();
    largest.and_then(u32::checked_next_power_of_two).unwrap_or(1)
}

fn describe_dispute(
    graph: &Graph,
    name: &str,
    leader: LinkageSymbol,
    member: LinkageSymbol,
    Dispute { parameter, stated }: Dispute,
) -> Diagnostic {
    let any = stated.iter().flatten().next().cloned().unwrap_or_default();
    let on = if parameter == 0 { String::new() } else { format!(" on parameter {parameter}") };
    let [here, there] = [(member, &stated[0]), (leader, &stated[1])].map(|(symbol, stated)| {
        let (file, verb) = (graph.file(symbol.node), symbol.verb());
        match stated {
            Some(decoration) => format!("`{file}` {verb} `{name}` with `{decoration}`{on}"),
            None => format!("`{file}` {verb} `{name}` without `{any}`{on}"),
        }
    });
    let message = format!("{here}, but {there}");
    Diagnostic::new(codes::link::TYPE_MISMATCH, graph.place(member.node), message)
        .with_related(graph.place(leader.node), there)
        .with_help("give both the same decoration".to_owned())
}
