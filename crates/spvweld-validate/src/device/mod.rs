//! The features and extensions that a host must enable before a Vulkan device takes a module.
//!
//! The Vulkan registry says what each declared capability and extension takes. `uses.rs` adds what
//! the specification asks for beyond those, as for a store in a fragment shader.

mod uses;

use spvweld_binary::Object;
use spvweld_spec::device::{DeviceRequirement, Vulkan, Way};
use spvweld_spec::spirv::Capability::{VariablePointers, VariablePointersStorageBuffer};
use spvweld_spec::{Target, Triple};

use self::uses::{Use, Wanted};
use crate::deduce::with_implied;
use crate::{Analysis, CallGraph, ModuleOrigin, TripleMember, declaration_offset, declared_triple};

/// Something to enable or to check, and the first thing in the module that calls for it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct DeviceNeed<P = u32> {
    pub requirement: DeviceRequirement,
    /// A phrase such as "the capability `Int8`".
    pub reason: String,
    pub place: P,
}

/// All that a device of the target's version of Vulkan needs for a binary, each thing once, sorted.
/// It is empty for a target that is not Vulkan's. Where there is a choice, it takes what a profile has.
///
/// A feature that the version makes mandatory is listed too, since a host must still enable it.
/// What Vulkan does not have at all, such as `Linkage`, is left for the validator to report.
pub fn device_needs(object: &Object, target: &Target) -> Vec<DeviceNeed> {
    let graph = CallGraph::new(object);
    Analysis::new(&graph, ModuleOrigin::Binary).device_needs(&graph, target)
}

impl<P> DeviceNeed<P> {
    pub fn map_place<Q>(self, map: impl FnOnce(P) -> Q) -> DeviceNeed<Q> {
        DeviceNeed { requirement: self.requirement, reason: self.reason, place: map(self.place) }
    }
}

impl Analysis {
    /// [`device_needs`], for a caller that has analysed the binary of `graph` already.
    pub fn device_needs(&self, graph: &CallGraph<'_>, target: &Target) -> Vec<DeviceNeed> {
        let Some(vulkan) = Vulkan::of(target.api) else { return Vec::new() };
        let (object, triple) = (graph.object(), self.relied_on(graph.object(), target));
        let mut wishes = Vec::new();
        for member in TripleMember::all(&triple) {
            let ways = match member {
                TripleMember::Version(version) => vulkan.ways_to_version(version),
                TripleMember::Capability(capability) => vulkan.ways_to_capability(capability),
                TripleMember::Extension(extension) => vulkan.ways_to_extension(extension),
            };
            wishes.push((ways, member.to_string(), declaration_offset(object, member)));
        }
        for Use { wanted, reason, offset } in uses::find(graph, &triple, target) {
            let ways = match &wanted {
                Wanted::Member(name) => vulkan.ways_to_member(name),
                Wanted::Extension(name) => vulkan.ways_to_vulkan_extension(name),
            };
            debug_assert!(!ways.is_empty(), "the registry has no {wanted:?}");
            wishes.push((ways, reason, offset));
        }
        choose(wishes, target)
    }

    /// What the module declares, with what its code needs beyond that. An implied capability counts only
    /// if the code relies on it: `ShaderViewportIndexLayerEXT` implies `Geometry`, and yet a vertex shader
    /// that declares it runs without the feature `geometryShader`.
    fn relied_on(&self, object: &Object, target: &Target) -> Triple {
        let solver = self.solver(target);
        let mut triple = solver.least(declared_triple(object));
        let implied = with_implied(&triple);
        // By VUID-VkPhysicalDeviceVariablePointersFeatures-variablePointers-01431.
        if triple.capabilities.contains(VariablePointers) {
            triple.capabilities.insert(VariablePointersStorageBuffer);
        }
        for live in solver.live(&implied).filter(|it| it.is_of_code()) {
            if !live.need.one_of.is_met_by(&triple)
                && let Some(member) = live.need.one_of.members().find(|it| it.is_in(&implied))
            {
                triple = member.added_to(triple);
            }
        }
        triple
    }
}

/// Takes one of the ways of each wish, which comes with its reason and its place.
fn choose(mut wishes: Vec<(Vec<Way>, String, u32)>, target: &Target) -> Vec<DeviceNeed> {
    // Wishes without a choice go first, since what they enable often settles the others.
    wishes.sort_by_key(|(ways, ..)| ways.len() > 1);
    let mut needs: Vec<DeviceNeed> = Vec::new();
    for (ways, reason, place) in wishes {
        let is_new = |it: &DeviceRequirement| needs.iter().all(|need| need.requirement != *it);
        let additions = ways.into_iter().map(|way| way.into_iter().filter(is_new).collect::<Way>());
        let cost = |way: &Way| {
            let lacking = way.iter().filter(|it| it.is_lacking_in(target)).count();
            (lacking, !way.is_empty(), way.iter().any(DeviceRequirement::is_extension))
        };
        let chosen = additions.min_by_key(cost).unwrap_or_default();
        let need = |requirement| DeviceNeed { requirement, reason: reason.clone(), place };
        needs.extend(chosen.into_iter().map(need));
    }
    needs.sort_by_key(|need| need.requirement);
    // The latest version that is needed has all that the earlier ones have.
    let versions =
        needs.iter().take_while(|it| matches!(it.requirement, DeviceRequirement::Version { .. }));
    needs.drain(..versions.count().saturating_sub(1));
    needs
}
