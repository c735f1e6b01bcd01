//! One JSON object for each module. The field names are a contract, listed in `docs/targets.md`.

use serde::Serialize;
use spvweld_db::{Location, Requirements};
use spvweld_spec::device::{DeviceRequirement, Vulkan};
use spvweld_validate::{DeviceNeed, TripleMember};

use super::kind;
use crate::report::{JsonPlace, Places};

#[derive(Serialize)]
struct JsonModule<'a> {
    #[serde(flatten)]
    place: JsonPlace<'a>,
    version: String,
    capabilities: Vec<&'static str>,
    extensions: Vec<&'static str>,
    needs: Vec<JsonNeed<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    vulkan: Option<JsonVulkan<'a>>,
}

#[derive(Serialize)]
struct JsonNeed<'a> {
    kind: &'static str,
    name: String,
    reason: String,
    alternatives: Vec<String>,
    #[serde(flatten)]
    place: JsonPlace<'a>,
}

#[derive(Serialize)]
struct JsonVulkan<'a> {
    version: String,
    features: Vec<String>,
    extensions: Vec<String>,
    needs: Vec<JsonDeviceNeed<'a>>,
}

#[derive(Serialize)]
struct JsonDeviceNeed<'a> {
    kind: &'static str,
    name: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    structure: Option<&'static str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    flag: Option<&'static str>,
    reason: &'a str,
    #[serde(flatten)]
    place: JsonPlace<'a>,
}

pub(super) fn render(places: &Places, module: &Requirements) -> String {
    let needs = module.reasons.iter().map(|it| JsonNeed {
        kind: kind(it.member),
        name: it.member.name(),
        reason: it.need.reason.to_string(),
        alternatives: it
            .need
            .one_of
            .members()
            .filter(|other| *other != it.member)
            .map(TripleMember::name)
            .collect(),
        place: places.get(&it.place).into(),
    });
    let object = JsonModule {
        place: places.get(&module.module).into(),
        version: module.triple.version.to_string(),
        capabilities: module.triple.capabilities.iter().map(|it| it.name()).collect(),
        extensions: module.triple.extensions.iter().map(|it| it.name()).collect(),
        needs: needs.collect(),
        vulkan: module.vulkan.map(|it| vulkan(places, it, &module.device_needs)),
    };
    serde_json::to_string(&object).expect("every key is a string") + "\n"
}

fn vulkan<'a>(
    places: &'a Places,
    asked: Vulkan,
    needs: &'a [DeviceNeed<Location>],
) -> JsonVulkan<'a> {
    let mut minor = asked.minor;
    let needs = needs.iter().map(|need| {
        let (name, structure, flag) = match need.requirement {
            DeviceRequirement::Version { minor: least } => {
                minor = least;
                (format!("1.{least}"), None, None)
            }
            DeviceRequirement::Feature(it) => (it.name.to_owned(), Some(it.structure), None),
            DeviceRequirement::Property { structure, name, flag } => {
                (name.to_owned(), Some(structure), flag)
            }
            extension => (extension.to_string(), None, None),
        };
        let (kind, place) = (need.requirement.kind(), places.get(&need.place).into());
        JsonDeviceNeed { kind, name, structure, flag, reason: &need.reason, place }
    });
    let needs: Vec<_> = needs.collect();
    let names =
        |kind| needs.iter().filter(|it| it.kind == kind).map(|it| it.name.clone()).collect();
    let (features, extensions) = (names("feature"), names("extension"));
    JsonVulkan { version: format!("1.{minor}"), features, extensions, needs }
}
