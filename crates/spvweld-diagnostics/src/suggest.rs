use crate::limits::MAX_QUOTED_BYTES;

/// The candidate that `name` is most likely a slip for, if any is near enough. Of equally near
/// ones the alphabetically first wins, so the answer does not depend on their order.
pub fn closest<'a>(name: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    // An edit distance takes quadratic time, and nobody types this much by hand.
    if name.len() > MAX_QUOTED_BYTES {
        return None;
    }
    let mut tolerance = (name.len() / 3).clamp(1, 3);
    let own = letters(name);
    let mut best = None;
    for candidate in candidates {
        if candidate == name || candidate.len().abs_diff(name.len()) > tolerance {
            continue;
        }
        // One edit brings in at most one letter and drops at most one, which rules out most cheaply.
        let other = letters(candidate);
        if (own & !other).count_ones().max((other & !own).count_ones()) as usize > tolerance {
            continue;
        }
        let found =
            if candidate.eq_ignore_ascii_case(name) { 0 } else { distance(name, candidate) };
        if found <= tolerance && best.is_none_or(|best| (found, candidate) < best) {
            (best, tolerance) = (Some((found, candidate)), found);
        }
    }
    best.map(|(_, candidate)| candidate)
}

/// The set of ASCII characters in `name`, whatever their case. Some share a bit.
fn letters(name: &str) -> u64 {
    name.bytes()
        .filter(u8::is_ascii)
        .fold(0, |set, byte| set | 1 << (byte.to_ascii_lowercase() % 64))
}

/// The edit distance, to which a common start such as `spirv.` adds nothing but cost.
fn distance(left: &str, right: &str) -> usize {
    let common = left.bytes().zip(right.bytes()).take_while(|(left, right)| left == right).count();
    let common = left.floor_char_boundary(common);
    strsim::osa_distance(&left[common..], &right[common..])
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
