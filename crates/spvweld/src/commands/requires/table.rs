//! What one module needs, with the reason and the place of each need.

use std::fmt::Write;

use spvweld_db::Requirements;

use super::kind;
use crate::report::Places;
use crate::streams::on_one_line;

pub(super) fn render(places: &Places, module: &Requirements) -> String {
    let place = |location| on_one_line(&places.get(location).to_string()).into_owned();
    let mut text = format!("{}: {}\n", place(&module.module), module.triple);
    text += &columns(module.reasons.iter().map(|it| {
        let need = format!("{} {}", kind(it.member), it.member.name());
        [need, it.need.reason.to_string(), place(&it.place)]
    }));
    let Some(vulkan) = module.vulkan else { return text };
    if module.device_needs.is_empty() {
        return text
            + &format!("A Vulkan 1.{} device needs no feature or extension.\n", vulkan.minor);
    }
    _ = writeln!(text, "A Vulkan 1.{} device needs:", vulkan.minor);
    text + &columns(module.device_needs.iter().map(|it| {
        let need = format!("{} {}", it.requirement.kind(), it.requirement);
        [need, it.reason.clone(), place(&it.place)]
    }))
}

fn columns(rows: impl Iterator<Item = [String; 3]>) -> String {
    let rows: Vec<_> =
        [["need", "reason", "place"].map(String::from)].into_iter().chain(rows).collect();
    let [need_width, reason_width] =
        [0, 1].map(|column| rows.iter().map(|row| row[column].len()).max().unwrap_or(0));
    let line = |[need, reason, place]: [String; 3]| {
        format!("  {need:need_width$}  {reason:reason_width$}  {place}\n")
    };
    rows.into_iter().map(line).collect()
}
