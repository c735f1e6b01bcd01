/// The candidate that `name` is most likely a slip for, if any is near enough. Of equally near
/// ones the alphabetically first wins, so the answer does not depend on their order.
pub fn closest<'a>(name: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let tolerance = (name.len() / 3).clamp(1, 3);
    candidates
        .into_iter()
        .filter(|candidate| *candidate != name && candidate.len().abs_diff(name.len()) <= tolerance)
        .map(|candidate| match candidate.eq_ignore_ascii_case(name) {
            true => (0, candidate),
            false => (strsim::osa_distance(name, candidate), candidate),
        })
        .filter(|&(distance, _)| distance <= tolerance)
        .min()
        .map(|(_, candidate)| candidate)
}

/// A help line that offers the [`closest`] candidate, written after `sigil`.
pub fn did_you_mean<'a>(
    sigil: &str,
    name: &str,
    candidates: impl IntoIterator<Item = &'a str>,
) -> Option<String> {
    closest(name, candidates).map(|found| format!("did you mean `{sigil}{found}`?"))
}

#[cfg(test)]
mod tests {
    use super::closest;

    #[test]
    fn offers_only_near_names() {
        assert_eq!(closest("seed", ["mix", "seeds"]), Some("seeds"));
        assert_eq!(closest("iadd", ["FAdd", "IAdd"]), Some("IAdd"));
        assert_eq!(closest("fold", ["mix", "seeds"]), None);
    }
}
