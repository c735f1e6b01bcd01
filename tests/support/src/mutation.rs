//! Small seeded changes to MLIR text, such as a slip of the hand makes.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::sync::LazyLock;

use fastrand::Rng;
use regex_lite::Regex;

/// The tokens that can stand for each other without breaking the grammar.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Class {
    Op,
    Type,
    Enumerant,
    Keyword,
    Number,
    Value,
    Block,
    Symbol,
    DialectName,
    String,
    Punctuation,
}

/// Tokens that few texts have, but that rules turn on.
const RARE_TOKENS: &str = "si32 ui32 si8 ui64 i4 bf16 f80 index none 0 1 2 3 5 16 1.5 0x10 \
    2147483648 4294967296 18446744073709551616";

/// The tokens of some texts, from which replacements are drawn.
pub struct Vocabulary {
    by_class: BTreeMap<Class, Vec<String>>,
}

/// A text and its tokens.
pub struct Specimen<'a> {
    text: &'a str,
    tokens: Vec<(Class, Range<usize>)>,
}

impl Specimen<'_> {
    pub fn new(text: &str) -> Specimen<'_> {
        Specimen { text, tokens: tokens(text) }
    }
}

pub struct Mutation {
    pub text: String,
    /// Where and what, as in ``3:7 `i32` to `f32` ``.
    pub description: String,
}

impl Vocabulary {
    pub fn of<'a>(specimens: impl IntoIterator<Item = &'a Specimen<'a>>) -> Vocabulary {
        static RARE: LazyLock<Specimen<'_>> = LazyLock::new(|| Specimen::new(RARE_TOKENS));
        let mut distinct: BTreeMap<Class, BTreeSet<&str>> = BTreeMap::new();
        for Specimen { text, tokens } in specimens.into_iter().chain([&*RARE]) {
            for (class, range) in tokens {
                distinct.entry(*class).or_default().insert(&text[range.clone()]);
            }
        }
        let owned = |(class, set): (_, BTreeSet<&str>)| {
            (class, set.into_iter().map(String::from).collect())
        };
        Vocabulary { by_class: distinct.into_iter().map(owned).collect() }
    }

    /// Deletes, doubles, moves, misspells or replaces one token.
    pub fn mutate(&self, Specimen { text, tokens }: &Specimen<'_>, random: &mut Rng) -> Mutation {
        let index = random.usize(..tokens.len());
        let (class, mut range) = tokens[index].clone();
        let old = &text[range.clone()];
        let own = |random: &mut Rng, class: Option<Class>| {
            let alike: Vec<_> =
                tokens.iter().filter(|it| class.is_none_or(|class| class == it.0)).collect();
            text[alike[random.usize(..alike.len())].1.clone()].to_owned()
        };
        let new = match (random.u8(..10), tokens.get(index + 1)) {
            (0, _) => String::new(),
            (1, _) => format!("{old} {old}"),
            (2, Some((_, next))) => {
                let gap = &text[range.end..next.start];
                range.end = next.end;
                [&text[next.clone()], gap, old].concat()
            }
            (3, _) => format!("{old}{}", random.alphanumeric()),
            (4, _) => own(random, None),
            (5 | 6, _) => own(random, Some(class)),
            _ => self.draw(class, random).unwrap_or(old).to_owned(),
        };
        replace(text, &[range], &new)
    }

    /// Replaces a type, size or enumerant wherever it occurs. The text stays consistent, so
    /// it gets past the parser to the rules of the ops.
    pub fn replace_throughout(
        &self,
        specimen: &Specimen<'_>,
        random: &mut Rng,
    ) -> Option<Mutation> {
        let (text, mut tokens) = (specimen.text, specimen.tokens.clone());
        tokens.retain(|(class, _)| matches!(class, Class::Type | Class::Number | Class::Enumerant));
        let (class, chosen) = random.choice(&tokens)?;
        let ranges = tokens.iter().map(|(_, range)| range.clone());
        let ranges: Vec<_> =
            ranges.filter(|range| text[range.clone()] == text[chosen.clone()]).collect();
        Some(replace(text, &ranges, self.draw(*class, random)?))
    }

    fn draw(&self, class: Class, random: &mut Rng) -> Option<&str> {
        Some(random.choice(self.by_class.get(&class)?)?)
    }
}

fn replace(text: &str, ranges: &[Range<usize>], new: &str) -> Mutation {
    let mut changed = text.to_owned();
    ranges.iter().rev().for_each(|range| changed.replace_range(range.clone(), new));
    let before = &text[..ranges[0].start];
    let line = before.matches('\n').count() + 1;
    let column = before.len() - before.rfind('\n').map_or(0, |newline| newline + 1) + 1;
    let one_line = |text: &str| text.split_whitespace().collect::<Vec<_>>().join(" ");
    let (old, new) = (one_line(&text[ranges[0].clone()]), one_line(new));
    Mutation { text: changed, description: format!("{line}:{column} `{old}` to `{new}`") }
}

/// The tokens as a reader sees them: `4xf32` has a type, and `"Function"` an enumerant.
fn tokens(text: &str) -> Vec<(Class, Range<usize>)> {
    static TOKEN: LazyLock<Regex> = LazyLock::new(|| {
        let pattern = r#"//.*|"[^"\n]*"|[%^@#!][\w$.-]+|0x[0-9A-F]+|\d+(\.\d*(e[+-]?\d+)?|x)?|\w[\w$.]*|->|\S"#;
        Regex::new(pattern).expect("the pattern is valid")
    });
    let classify = |token: regex_lite::Match<'_>| {
        let Range { start, end } = token.range();
        Some(match token.as_str().as_bytes() {
            [b'/', b'/', ..] => return None,
            [b'"', b'A'..=b'Z' | b's', .., b'"'] => {
                (word_class(&text[start + 1..end - 1]), start + 1..end - 1)
            }
            [b'0'..=b'9', .., b'x'] => (Class::Number, start..end - 1),
            [b'0'..=b'9', ..] => (Class::Number, start..end),
            [b'"', _, ..] => (Class::String, start..end),
            [b'%', _, ..] => (Class::Value, start..end),
            [b'^', _, ..] => (Class::Block, start..end),
            [b'@', _, ..] => (Class::Symbol, start..end),
            [b'#' | b'!', _, ..] => (Class::DialectName, start..end),
            [first, ..] if first.is_ascii_alphabetic() => (word_class(token.as_str()), start..end),
            _ => (Class::Punctuation, start..end),
        })
    };
    TOKEN.find_iter(text).filter_map(classify).collect()
}

fn word_class(word: &str) -> Class {
    let is_sized =
        |prefix| word.strip_prefix(prefix).is_some_and(|bits| bits.parse::<u32>().is_ok());
    match word {
        "index" | "none" => Class::Type,
        _ if ["i", "si", "ui", "f", "bf"].into_iter().any(is_sized) => Class::Type,
        _ if word.starts_with(char::is_uppercase) => Class::Enumerant,
        _ if word.contains('.') && !word.starts_with("v1.") => Class::Op,
        _ => Class::Keyword,
    }
}
