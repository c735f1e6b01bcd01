//! Writes what it takes to enable a feature or an extension of a Vulkan device: the structure that
//! has each feature, and the other extensions that each extension depends on.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;

use anyhow::{Context, Result};
use roxmltree::{Document, Node};

/// The extensions that shaders can call for, although the registry's tables of SPIR-V do not name them.
const EXTENSIONS_OF_USES: &[&str] = &[
    "VK_EXT_scalar_block_layout",
    "VK_KHR_maintenance4",
    "VK_KHR_maintenance8",
    "VK_KHR_maintenance9",
    "VK_KHR_relaxed_block_layout",
    "VK_KHR_shader_subgroup_extended_types",
    "VK_KHR_uniform_buffer_standard_layout",
    "VK_KHR_zero_initialize_workgroup_memory",
];

/// The structures of properties that the table of capabilities asks about, under all their names.
const PROPERTIES: &[&str] = &["Vulkan12Properties", "FloatControlsProperties"];

type Named<'a> = BTreeMap<&'a str, Node<'a, 'a>>;

pub(super) fn tables(document: &Document<'_>) -> Result<String> {
    let extensions = named(document, "extensions");
    let wanted = shader_extensions(document, &extensions)?;
    let mut out = String::from("\npub(crate) static VULKAN_EXTENSIONS: &[ExtensionRow] = &[\n");
    for name in &wanted {
        let node = extensions[name];
        let core_since = node.attribute("promotedto").and_then(minor_of);
        let is_of_instance = node.attribute("type") == Some("instance");
        let alternatives = dependencies(node).into_iter().map(|all| {
            format!("&[{}]", all.into_iter().map(enable).collect::<Vec<_>>().join(", "))
        });
        let depends = alternatives.collect::<Vec<_>>().join(", ");
        writeln!(out, "    extension({name:?}, {is_of_instance}, {core_since:?}, &[{depends}]),")?;
    }
    out += "];\n\npub(crate) static STRUCTURES: &[StructureRow] = &[\n";
    let versions = document.root_element().children().filter(|it| it.has_tag_name("feature"));
    let providers = versions.filter(is_of_vulkan).chain(wanted.iter().map(|it| extensions[it]));
    let (types, numbers) = (named(document, "types"), enumerant_numbers(document));
    for provider in providers {
        let listed = provider.children().filter(|it| it.has_tag_name("require"));
        let listed = listed.flat_map(|it| it.children()).filter(|it| it.has_tag_name("type"));
        // Where a structure was renamed, both names are listed, and the present one sorts last.
        let mut structures = BTreeMap::new();
        for name in BTreeSet::from_iter(listed.filter_map(|it| it.attribute("name"))) {
            let found = structure(name, &types, &numbers);
            structures.extend(found.map(|(number, members)| (number, (name, members))));
        }
        let provider = enable(provider.attribute("name").unwrap_or_default());
        for (number, (name, members)) in structures {
            writeln!(out, "    structure({name:?}, {number}, {provider}, {members:?}),")?;
        }
    }
    Ok(out + "];\n")
}

fn named<'a>(document: &'a Document<'_>, section: &str) -> Named<'a> {
    let sections = document.root_element().children().filter(|it| it.has_tag_name(section));
    let entries = sections.flat_map(|it| it.children()).filter(is_of_vulkan);
    entries.filter_map(|it| Some((it.attribute("name")?, it))).collect()
}

/// The registry also describes Vulkan SC.
fn is_of_vulkan(node: &Node<'_, '_>) -> bool {
    node.attribute("api").is_none_or(|apis| apis.split(',').any(|api| api == "vulkan"))
}

/// The extensions that SPIR-V can call for, and all that they depend on.
fn shader_extensions<'a>(
    document: &'a Document<'_>,
    extensions: &Named<'a>,
) -> Result<BTreeSet<&'a str>> {
    let enables = document.descendants().filter(|it| it.has_tag_name("enable"));
    let lists = enables.filter_map(|it| it.attribute("extension").or(it.attribute("requires")));
    let mut pending: Vec<_> = lists.flat_map(|it| it.split(',')).collect();
    pending.extend(EXTENSIONS_OF_USES);
    let mut all = BTreeSet::new();
    while let Some(name) = pending.pop() {
        if minor_of(name).is_none() && all.insert(name) {
            let node = extensions.get(name).context(format!("the registry has no {name}"))?;
            pending.extend(dependencies(*node).concat());
        }
    }
    Ok(all)
}

fn minor_of(name: &str) -> Option<u8> {
    name.split_once("VERSION_1_")?.1.parse().ok()
}

fn enable(name: &str) -> String {
    minor_of(name).map_or(format!("Extension({name:?})"), |minor| format!("Version({minor})"))
}

/// The alternatives of an extension's `depends`, each a list of names that must all be there.
fn dependencies<'a>(extension: Node<'a, '_>) -> Vec<Vec<&'a str>> {
    extension.attribute("depends").map_or(vec![Vec::new()], |mut text| expression(&mut text))
}

/// `+` is "and" and `,` is "or". They have the same precedence, and group to the left.
fn expression<'a>(rest: &mut &'a str) -> Vec<Vec<&'a str>> {
    let mut alternatives = operand(rest);
    while let Some((operator, after)) = rest.split_at_checked(1) {
        *rest = after;
        match operator {
            "," => alternatives.extend(operand(rest)),
            "+" => {
                let right = operand(rest);
                let joined =
                    |left: &Vec<_>| Vec::from_iter(right.iter().map(|it| [&left[..], it].concat()));
                alternatives = alternatives.iter().flat_map(joined).collect();
            }
            _ => break,
        }
    }
    alternatives
}

fn operand<'a>(rest: &mut &'a str) -> Vec<Vec<&'a str>> {
    if let Some(inner) = rest.strip_prefix('(') {
        *rest = inner;
        return expression(rest);
    }
    let (name, after) = rest.split_at(rest.find([',', '+', ')']).unwrap_or(rest.len()));
    *rest = after;
    vec![vec![name]]
}

/// The value of each enumerant that a version or an extension adds.
fn enumerant_numbers<'a>(document: &'a Document<'_>) -> BTreeMap<&'a str, u32> {
    let number = |node: Node<'_, '_>| -> Option<u32> {
        let Some(offset) = node.attribute("offset") else {
            return node.attribute("value")?.parse().ok();
        };
        let own = node.ancestors().find_map(|it| it.attribute("number"));
        let extension: u32 = node.attribute("extnumber").or(own)?.parse().ok()?;
        Some(1_000_000_000 + (extension - 1) * 1000 + offset.parse::<u32>().ok()?)
    };
    let enumerants = document.descendants().filter(|it| it.has_tag_name("enum"));
    enumerants.filter_map(|it| Some((it.attribute("name")?, number(it)?))).collect()
}

/// The `VkStructureType` and the members of a structure of features or of [`PROPERTIES`].
fn structure(
    name: &str,
    types: &Named<'_>,
    numbers: &BTreeMap<&str, u32>,
) -> Option<(u32, String)> {
    let name = types.get(name)?.attribute("alias").unwrap_or(name);
    let (node, short) = (types.get(name)?, name.strip_prefix("VkPhysicalDevice")?);
    let extends = node.attribute("structextends").unwrap_or_default();
    let has_features = short == "Features" || extends.contains("VkPhysicalDeviceFeatures2");
    if !has_features && !PROPERTIES.contains(&short) {
        return None;
    }
    let members = node.children().filter(|it| it.has_tag_name("member") && is_of_vulkan(it));
    let structure_type = members.clone().find_map(|it| it.attribute("values"));
    let names = members.filter_map(|it| it.children().find(|it| it.has_tag_name("name"))?.text());
    let names = names.filter(|it| match has_features {
        true => !["sType", "pNext"].contains(it),
        false => it.contains("Float"),
    });
    let structure_type = structure_type.unwrap_or("VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2");
    Some((numbers[structure_type], names.collect::<Vec<_>>().join(" ")))
}
