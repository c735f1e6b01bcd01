//! Things that one entry point reaches, that did not merge, and that claim the same slot.

use rustc_hash::FxHashSet;
use spvweld_binary::view;
use spvweld_diagnostics::{Code, codes};
use spvweld_spec::Version;
use spvweld_spec::grammar::Kind;
use spvweld_spec::spirv::{Decoration, StorageClass};

use super::locations::{InterfaceLocations, Location};
use super::merge::{Binding, binding, builtins};
use super::{EntryPoint, Resolution};
use crate::Diagnostic;
use crate::describe::enumerant;
use crate::graph::{Graph, Node, Role, Unit};
use crate::structure::Pair;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Slot {
    SpecId(u32),
    Binding(Binding),
    BuiltIn {
        storage_class: u32,
        builtin: u32,
    },
    Location(Location),
    /// What `SPV_NV_ray_tracing` looks a ray payload or callable data up by.
    Payload {
        storage_class: u32,
        location: u32,
    },
    PushConstants,
    /// A storage class that an entry point has one variable of.
    Storage(u32),
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Claim {
    slot: Slot,
    survivor: Node,
    /// The node as its own input has it.
    origin: Node,
}

struct Conflict {
    first: Claim,
    later: Claim,
    /// `None` if the slot is one of the whole module.
    entry_point: Option<usize>,
}

impl Resolution {
    pub(super) fn report_conflicts(&mut self) {
        let (mut conflicts, mut locations) = (Vec::new(), InterfaceLocations::default());
        let has_payload_slots = self.graph.units.iter().any(Unit::names_payloads_by_location);
        for (index, entry) in self.entry_points.iter().enumerate() {
            // What one input holds together is not the link's doing.
            if entry
                .reached
                .iter()
                .any(|&node| self.graph[node].input as usize != entry.place.input)
            {
                let mut claims = self.claims(&entry.reached, Some(entry), &mut locations);
                claims.retain(|it| has_payload_slots || !matches!(it.slot, Slot::Payload { .. }));
                self.find_conflicts(&claims, Some(index), &mut conflicts);
            }
        }
        let is_library = self.entry_points.is_empty();
        // Only from 1.4 on does an interface say which payloads are an entry point's.
        let shares_payloads = has_payload_slots && self.models.version < Version::V1_4;
        if is_library || shares_payloads {
            let variables: Vec<Node> = self.graph.nodes_with(Role::Variable).collect();
            let mut claims = self.claims(&variables, None, &mut locations);
            claims.retain(|claim| match claim.slot {
                Slot::Binding(_) => is_library,
                Slot::Payload { .. } => shares_payloads,
                _ => false,
            });
            self.find_conflicts(&claims, None, &mut conflicts);
        }
        let mut reported = FxHashSet::default();
        for conflict in conflicts {
            let pair = Pair { winner: conflict.first.survivor, other: conflict.later.survivor };
            if reported.insert(pair) && !self.is_harmless(conflict.first.slot, pair) {
                self.diagnostics.push(self.describe_conflict(&conflict));
            }
        }
    }

    fn claims(
        &self,
        nodes: &[Node],
        entry: Option<&EntryPoint>,
        locations: &mut InterfaceLocations,
    ) -> Vec<Claim> {
        let mut claims = Vec::new();
        for &origin in nodes {
            let survivor = self.replacements.survivor(origin);
            let claim = |slot| claims.push(Claim { slot, survivor, origin });
            for_each_slot(&self.graph, origin, entry.map(|entry| entry.model), locations, claim);
        }
        claims.sort_unstable();
        claims
    }

    fn find_conflicts(
        &self,
        claims: &[Claim],
        entry_point: Option<usize>,
        found: &mut Vec<Conflict>,
    ) {
        let input_of = |claim: &Claim| self.graph[claim.origin].input as usize;
        let entry_input = entry_point.map(|index| self.entry_points[index].place.input);
        for of_slot in claims.chunk_by(|a, b| a.slot == b.slot) {
            let rivals = of_slot.chunk_by(|a, b| a.survivor == b.survivor);
            // An input may share an id or a binding between its own symbols on purpose. The other
            // slots cannot be shared, so only the entry point's own input answers for those.
            let may_share = matches!(
                of_slot[0].slot,
                Slot::SpecId(_) | Slot::Binding(_) | Slot::Payload { .. }
            );
            let were_together = |a: &[Claim], b: &[Claim]| {
                let (few, many) = if a.len() < b.len() { (a, b) } else { (b, a) };
                let mut inputs =
                    few.iter().map(input_of).filter(|&it| may_share || Some(it) == entry_input);
                inputs.any(|input| many.binary_search_by_key(&input, input_of).is_ok())
            };
            // Of the rivals that come from the same inputs, only the first need be asked.
            let (mut earlier, mut seen) = (Vec::<&[Claim]>::new(), FxHashSet::default());
            for later in rivals {
                if let Some(first) = earlier.iter().find(|first| !were_together(first, later)) {
                    found.push(Conflict { first: first[0], later: later[0], entry_point });
                }
                if seen.insert(later.iter().map(input_of).collect::<Vec<_>>()) {
                    earlier.push(later);
                }
            }
        }
    }

    /// Two exports stay apart even if they are the same resource, and OpenCL lets a builtin be
    /// declared twice.
    fn is_harmless(&mut self, slot: Slot, pair: Pair) -> bool {
        let graph = &self.graph;
        let types =
            Pair { winner: graph.type_node(pair.winner), other: graph.type_node(pair.other) };
        match slot {
            Slot::Binding(_) => self.meetings.matches(graph, pair),
            Slot::BuiltIn { .. } => self.models.is_opencl() && self.meetings.matches(graph, types),
            _ => false,
        }
    }

    fn describe_conflict(&self, conflict: &Conflict) -> Diagnostic {
        let graph = &self.graph;
        let (first, later) = (conflict.first.origin, conflict.later.origin);
        let Wording { code, slot, help } = wording(conflict.first.slot);
        let [first_text, later_text] = [first, later].map(|node| {
            let (name, file) = (graph.label(node), graph.file(node));
            format!("`{name}` of `{file}` (`{}`)", graph.describe_fully(node))
        });
        let message = format!("{later_text} shares {slot} with {first_text}");
        let diagnostic = Diagnostic::new(code, graph.place(later), message)
            .with_related(graph.place(first), format!("this also has {slot}"))
            .with_help(help.to_owned());
        match conflict.entry_point.map(|index| &self.entry_points[index]) {
            Some(entry) => {
                let note = format!("the entry point `{}` reaches both", entry.original_name);
                diagnostic.with_related(entry.place, note)
            }
            None => diagnostic,
        }
    }
}

fn for_each_slot(
    graph: &Graph,
    node: Node,
    model: Option<u32>,
    locations: &mut InterfaceLocations,
    mut claim: impl FnMut(Slot),
) {
    if graph[node].role == Role::SpecConstant {
        return graph
            .decoration(node, Decoration::SpecId)
            .map(Slot::SpecId)
            .into_iter()
            .for_each(claim);
    }
    let storage_class = graph.instruction(node).word(view::Variable::STORAGE_CLASS);
    binding(graph, node).map(Slot::Binding).into_iter().for_each(&mut claim);
    builtins(graph, node).for_each(|builtin| claim(Slot::BuiltIn { storage_class, builtin }));
    let is_block =
        || graph.block(node).is_some_and(|it| graph.decoration(it, Decoration::Block).is_some());
    match (graph.storage_class(node), model) {
        (Some(StorageClass::PushConstant), _) => claim(Slot::PushConstants),
        (Some(StorageClass::Input | StorageClass::Output), Some(model)) => {
            locations.of(graph, node, model).into_iter().map(Slot::Location).for_each(claim);
        }
        (Some(StorageClass::RayPayloadKHR | StorageClass::CallableDataKHR), _) => {
            if let Some(location) = graph.decoration(node, Decoration::Location) {
                claim(Slot::Payload { storage_class, location });
            }
        }
        (Some(StorageClass::Workgroup), _) if is_block() => claim(Slot::Storage(storage_class)),
        (
            Some(
                StorageClass::IncomingRayPayloadKHR
                | StorageClass::IncomingCallableDataKHR
                | StorageClass::HitAttributeKHR
                | StorageClass::TaskPayloadWorkgroupEXT,
            ),
            _,
        ) => claim(Slot::Storage(storage_class)),
        _ => {}
    }
}

struct Wording {
    code: Code,
    slot: String,
    help: &'static str,
}

fn wording(slot: Slot) -> Wording {
    const LINK_THEM: &str = "export the variable from one input and import it in the other";
    match slot {
        Slot::SpecId(id) => Wording {
            code: codes::link::SPEC_ID_CLASH,
            slot: format!("SpecId {id}"),
            help: "give them different ids, or the same type and default",
        },
        Slot::Binding(Binding { set, binding }) => Wording {
            code: codes::link::BINDING_MISMATCH,
            slot: format!("set {set}, binding {binding}"),
            help: "both are kept and see one resource, as `Aliased` if it may be written; if they are \
                   two, change one binding",
        },
        Slot::BuiltIn { builtin, .. } => Wording {
            code: codes::link::BUILTIN_CLASH,
            slot: format!("the builtin {}", enumerant(Kind::BuiltIn, builtin)),
            help: "declare both with the same type and decorations, and they merge",
        },
        Slot::Location(location) => Wording {
            code: codes::link::LOCATION_CLASH,
            slot: format!("Location {}", location.location),
            help: "move one; if they are the same, export it from one input and import it in the other",
        },
        Slot::Payload { location, .. } => Wording {
            code: codes::link::LOCATION_CLASH,
            slot: format!("Location {location}"),
            help: "`SPV_NV_ray_tracing` finds a payload by its Location, so move one; from SPIR-V \
                   1.4 on, each entry point has Locations of its own",
        },
        Slot::PushConstants => Wording {
            code: codes::link::PUSH_CONSTANT_CLASH,
            slot: "the push constants".to_owned(),
            help: "declare both with the same members and offsets, and they merge",
        },
        Slot::Storage(class) => Wording {
            code: codes::link::STORAGE_CLASH,
            slot: format!("the {} storage", enumerant(Kind::StorageClass, class)),
            help: LINK_THEM,
        },
    }
}
