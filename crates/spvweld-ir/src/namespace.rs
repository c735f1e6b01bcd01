//! Names that text can spell, made of any others, such as those of a binary.

use rustc_hash::FxHashMap;
use smol_str::format_smolstr;
use spvweld_diagnostics::limits::MAX_DECODED_NAME_BYTES;

use crate::Name;

/// Names of which no two may be equal.
#[derive(Default)]
pub struct Namespace {
    /// With the last suffix that was tried for each.
    taken: FxHashMap<Name, u32>,
}

impl Namespace {
    /// `wanted` if it is free, or else the first free `wanted_N`.
    pub fn claim(&mut self, wanted: &str) -> Name {
        let mut name = Name::new(wanted);
        while self.taken.contains_key(&name) {
            let suffix = self.taken.get_mut(wanted).expect("a name that is taken");
            *suffix += 1;
            name = format_smolstr!("{wanted}_{suffix}");
        }
        self.taken.insert(name.clone(), 0);
        name
    }
}

/// `name` as a word of letters, digits, `_` and the `others`, which starts with a letter or `_`.
pub fn identifier(name: &str, others: &str) -> Name {
    let starts_well = name.starts_with(|first: char| first.is_ascii_alphabetic() || first == '_');
    let is_kept = |letter: char| letter.is_ascii_alphanumeric() || others.contains(letter);
    let letters = shortened(name).chars().map(|letter| if is_kept(letter) { letter } else { '_' });
    (!starts_well).then_some('_').into_iter().chain(letters).collect()
}

/// The start of `name`. Text repeats a name at each use, where a binary has an id.
pub fn shortened(name: &str) -> &str {
    let mut ends = (0..=name.len().min(MAX_DECODED_NAME_BYTES)).rev();
    &name[..ends.find(|&end| name.is_char_boundary(end)).unwrap_or(0)]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_become_distinct_identifiers() {
        let mut names = Namespace::default();
        let claimed =
            ["a", "a_1", "a", "a_1", "3 é.x", ""].map(|it| names.claim(&identifier(it, ".")));
        assert_eq!(claimed, ["a", "a_1", "a_2", "a_1_1", "_3__.x", "_"]);
    }
}
