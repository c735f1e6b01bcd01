//! What a host program does to get a capability or an extension, in Vulkan and in OpenCL.

use spvweld_spec::device::{DeviceRequirement, Vulkan, Way};
use spvweld_spec::{Capability, Extension, Target};

/// One line for each way of each run of versions that have the same `ways`.
pub(super) fn in_vulkan(ways: impl Fn(Vulkan) -> Vec<Way>) -> Vec<String> {
    let all: Vec<_> = Vulkan::all().map(|it| (it.minor, describe(&ways(it)))).collect();
    let mut lines = Vec::new();
    for run in all.chunk_by(|(_, left), (_, right)| left == right) {
        let ((first, ways), (last, _)) = (&run[0], &run[run.len() - 1]);
        let versions = match last {
            _ if *last == all[all.len() - 1].0 => format!("from 1.{first}:"),
            _ if first == last => format!("in 1.{first}:"),
            _ => format!("in 1.{first} to 1.{last}:"),
        };
        let leads = [&*versions].into_iter().chain(std::iter::repeat("or"));
        lines
            .extend(leads.zip(ways).map(|(lead, way)| format!("{lead:>0$} {way}", versions.len())));
    }
    if lines.is_empty() { vec!["no device has it".to_owned()] } else { lines }
}

/// It leaves out the ways that take a later version.
fn describe(ways: &[Way]) -> Vec<String> {
    if ways.iter().any(Vec::is_empty) {
        return vec!["every device has it, and there is nothing to enable".to_owned()];
    }
    let names =
        |all: &[DeviceRequirement]| Vec::from_iter(all.iter().map(|it| it.to_string())).join(", ");
    let steps = |way: &Way| match way.split_first()? {
        (DeviceRequirement::Version { .. }, _) => None,
        (property @ DeviceRequirement::Property { .. }, []) => Some(format!("check {property}")),
        (property @ DeviceRequirement::Property { .. }, extensions) => {
            Some(format!("enable {}, and check {property}", names(extensions)))
        }
        _ => Some(format!("enable {}", names(way))),
    };
    ways.iter().filter_map(steps).collect()
}

/// The first OpenCL that has the capability without an extension of SPIR-V.
pub(super) fn in_opencl(capability: Capability) -> Option<String> {
    let first = Target::environment_names().find_map(|name| {
        let (version, target) = (name.strip_prefix("opencl")?, Target::named(name)?);
        let is_core =
            target.has_capability(capability) && !target.only_with_extension.contains(capability);
        is_core.then_some(version)
    })?;
    Some(format!("from {first}, as a required or an optional feature"))
}

/// The feature, property or extension of Vulkan with this name, and the SPIR-V that it lets in.
pub(super) fn vulkan_name(name: &str) -> Option<(DeviceRequirement, Vec<String>)> {
    let is_named = |it: &DeviceRequirement| match it {
        DeviceRequirement::Feature(feature) => feature.name == name,
        DeviceRequirement::Property { name: member, flag, .. } => flag.unwrap_or(member) == name,
        other => other.to_string() == name,
    };
    let find = |ways: &dyn Fn(Vulkan) -> Vec<Way>| {
        // A way has the feature, then its extension, and then only what that depends on.
        let own = |way: Way| {
            way.first()
                .map(|it| 1 + usize::from(!it.is_extension()))
                .map(|n| way.into_iter().take(n))
        };
        Vulkan::all().flat_map(ways).filter_map(own).flatten().find(is_named)
    };
    let capabilities =
        Capability::all().map(|it| (it.name(), find(&|vulkan| vulkan.ways_to_capability(it))));
    let extensions =
        Extension::all().map(|it| (it.name(), find(&|vulkan| vulkan.ways_to_extension(it))));
    let found: Vec<_> =
        capabilities.chain(extensions).filter_map(|(name, it)| Some((name, it?))).collect();
    let requirement =
        found.first().map(|(_, it)| *it).or_else(|| find(&|vulkan| vulkan.ways_to_member(name)));
    let extension =
        || Vulkan::extension_names().find(|it| *it == name).map(DeviceRequirement::Extension);
    let requirement = requirement.or_else(extension)?;
    Some((requirement, found.into_iter().map(|(name, _)| name.to_owned()).collect()))
}
