//! The Locations and Components that an Input or Output variable takes up, by the rules of
//! Vulkan's "Shader Interfaces" chapter.

use spvweld_spec::spirv::{Decoration, ExecutionModel, Op, StorageClass};

use crate::graph::{Graph, Node};

/// Far more parts than a device has Locations. It bounds the work on an absurd type.
const MAX_PARTS: u32 = 4096;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Location {
    storage_class: u32,
    /// Patch variables and the second source of a blend each have Locations of their own.
    is_patch: bool,
    index: u32,
    pub(super) location: u32,
    component: u32,
}

/// A type that is still to be laid out.
#[derive(Clone, Copy)]
struct Part {
    of: Node,
    location: Option<u32>,
    component: u32,
}

pub(super) fn locations(graph: &Graph<'_>, variable: Node, model: u32) -> Vec<Location> {
    let decoration = |kind| graph.decoration(variable, kind);
    let Some(mut of) = graph.pointee(variable) else { return Vec::new() };
    let is_patch = decoration(Decoration::Patch).is_some();
    if !is_patch && is_arrayed(graph, variable, model) {
        of = graph.element(of).unwrap_or(of);
    }
    let storage_class = graph.instruction(variable).word(3);
    let index = decoration(Decoration::Index).unwrap_or(0);
    let component = decoration(Decoration::Component).unwrap_or(0);
    let mut pending = vec![Part { of, location: decoration(Decoration::Location), component }];
    let (mut next, mut taken) = (None, Vec::new());
    for _ in 0..MAX_PARTS {
        let Some(part) = pending.pop() else { break };
        next = part.location.or(next);
        let (Some(count), Some(first)) = (split(graph, part, &mut pending), next) else { continue };
        let components = part.component % 4..part.component % 4 + count;
        next = Some(first.saturating_add(components.end.div_ceil(4)));
        taken.extend(components.map(|component| Location {
            storage_class,
            is_patch,
            index,
            location: first.saturating_add(component / 4),
            component: component % 4,
        }));
    }
    taken
}

/// The number of Components of a scalar or vector. The parts of anything else go on `pending`.
fn split(graph: &Graph<'_>, part: Part, pending: &mut Vec<Part>) -> Option<u32> {
    let instruction = graph.instruction(part.of);
    let components = |scalar: Node| if graph.instruction(scalar).word(2) == 64 { 2 } else { 1 };
    let mut repeat = |count: u32| {
        let element = Part { of: graph.operand(part.of, 2), location: None, ..part };
        let room = (MAX_PARTS as usize).saturating_sub(pending.len());
        pending.extend(std::iter::repeat_n(element, room.min(count as usize)));
    };
    match instruction.op() {
        Op::TypeVector => {
            return Some(components(graph.operand(part.of, 2)) * instruction.word(3).min(16));
        }
        Op::TypeMatrix => repeat(instruction.word(3)),
        Op::TypeArray => repeat(graph.instruction(graph.operand(part.of, 3)).word(3)),
        Op::TypeStruct => {
            let first = pending.len();
            let member =
                |index| Part { of: graph.operand(part.of, index), location: None, component: 0 };
            pending.extend((2..instruction.words.len()).map(member));
            let members = &mut pending[first..];
            for decoration in graph.decorations(part.of) {
                match decoration.member.and_then(|index| members.get_mut(index as usize)) {
                    Some(member) if decoration.is(Decoration::Location) => {
                        member.location = Some(decoration.value());
                    }
                    Some(member) if decoration.is(Decoration::Component) => {
                        member.component = decoration.value();
                    }
                    _ => {}
                }
            }
            members.reverse();
        }
        _ => return Some(components(part.of)),
    }
    None
}

/// Whether the outer array is one element a vertex or primitive, which takes no Locations.
fn is_arrayed(graph: &Graph<'_>, variable: Node, model: u32) -> bool {
    let is_input = graph.storage_class(variable) == Some(StorageClass::Input);
    match ExecutionModel::from_u32(model) {
        Some(ExecutionModel::TessellationControl) => true,
        Some(ExecutionModel::TessellationEvaluation | ExecutionModel::Geometry) => is_input,
        Some(ExecutionModel::MeshEXT | ExecutionModel::MeshNV) => !is_input,
        _ => graph.decoration(variable, Decoration::PerVertexKHR).is_some(),
    }
}
