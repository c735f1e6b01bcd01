//! Puts what a row wants into words.

use std::fmt::{self, Display};

use spvweld_spec::grammar::{ExtendedSet, Instruction};
use spvweld_spec::spirv::Op;

use super::Want;
use super::summary::bits;
use super::vocabulary::{Origin, Relation, Sort};
use crate::need::{either, list};
use crate::rows;

/// What each id of an instruction must be, as sentences such as "Operand 1 must be …". The
/// instruction is of the core grammar, or else of `set`. Irregular rules are left out.
pub fn operand_rules(
    set: Option<&'static ExtendedSet>,
    instruction: &'static Instruction,
) -> Vec<String> {
    let signature = match set {
        Some(set) => rows::extended_signature(set, instruction),
        None => rows::signature(instruction.opcode),
    };
    let entries = signature
        .into_iter()
        .flat_map(|it| it.names.iter().zip(it.wants).map(move |entry| (it, entry)));
    entries
        .map(|(it, (name, want))| format!("{} must be {}", title(name), want.phrase(it.names)))
        .collect()
}

/// The name of an entry as the specification writes it: `Operand 1` for `operand_1`.
pub(super) fn title(name: &str) -> String {
    if name == "result" {
        return "Result Type".into();
    }
    let capitalized = name.split('_').filter(|word| !word.is_empty()).map(|word| {
        let (first, rest) = word.split_at(1);
        first.to_uppercase() + rest
    });
    capitalized.collect::<Vec<_>>().join(" ")
}

impl Relation {
    /// What follows "must".
    pub(super) fn claim(self, other: impl Display) -> String {
        let words = match self {
            Relation::Type => "have the same type as",
            Relation::ComponentType => "have the same component type as",
            Relation::Count => "have as many components as",
            Relation::Width => "have the same component width as",
            Relation::OtherWidth => "have another component width than",
            Relation::Component => "have the type of a component of",
            Relation::Element => "have the type of an element of",
            Relation::Pointee => "have the type that is pointed to by",
            Relation::PointsTo => "point to the type of",
            Relation::SamePointee => "point to the same type as",
            Relation::Class => "have the same storage class as",
        };
        format!("{words} {other}")
    }
}

impl Want {
    /// What follows "must be". `entries` are the names in its row.
    pub(crate) fn phrase<'a>(&'a self, entries: &'a [&str]) -> impl Display + 'a {
        fmt::from_fn(move |f| f.write_str(&self.words(entries)))
    }

    fn words(&self, entries: &[&str]) -> String {
        let mut phrase = match (self.origin, self.sort) {
            _ if let Some(phrase) = self.phrase => phrase.into(),
            (Origin::OneOf([Op::Function]), _) => "a function".into(),
            (Origin::OneOf(ops), Sort::Other) => format!("an {}", op_names(ops)),
            (_, Sort::Label) => "a label".into(),
            _ => self.noun_phrase(entries),
        };
        let claims = self.relations.iter().flatten().filter_map(|&(relation, entry)| {
            Some(relation.claim(format_args!("the {}", title(entries.get(usize::from(entry.0))?))))
        });
        let claims = list(claims, "and");
        if !claims.is_empty() {
            phrase += &format!(" and {claims}");
        }
        match self.alternative {
            Some(other) => format!("{phrase}, or {}", other.words(entries)),
            None => phrase,
        }
    }

    fn noun_phrase(&self, entries: &[&str]) -> String {
        let constancy = match self.origin {
            Origin::Constant => "constant".into(),
            _ => String::new(),
        };
        let widths = self.listed(bits::WIDTHS, &[8, 16, 32, 64], bits::width);
        let widths = widths.map_or(String::new(), |it| format!("{it}-bit"));
        let noun = if self.sort == Sort::Type { "type" } else { "" };
        let words = [constancy, widths, self.kind().into(), self.form(), noun.into()];
        let mut phrase =
            words.into_iter().filter(|it| !it.is_empty()).collect::<Vec<_>>().join(" ");
        if phrase.is_empty() {
            phrase = "value".into();
        }
        if let Some(counts) = self.listed(bits::COUNTS, &[1, 2, 3, 4, 8, 16], bits::count) {
            let parts =
                if self.allowed & bits::FORMS == bits::MATRIX { "columns" } else { "components" };
            phrase += &format!(" of {counts} {parts}");
        }
        if !self.classes.is_empty() {
            phrase += &format!(" in {}", either(self.classes.iter().map(|it| format!("`{it:?}`"))));
        }
        if let Some(inner) = self.inner {
            let word = if phrase.contains("ointer") { "to" } else { "of" };
            phrase += &format!(" {word} {}", inner.words(entries));
        }
        if let Origin::OneOf(ops) = self.origin {
            phrase += &format!(" from {}", op_names(ops));
        }
        match phrase.trim_start_matches('`').chars().next() {
            _ if phrase == "void" => "`void`".into(),
            Some('a' | 'e' | 'i' | 'o' | 'u' | 'I' | 'O' | '8') => format!("an {phrase}"),
            _ => format!("a {phrase}"),
        }
    }

    /// Those of `numbers` that are allowed, unless the whole `group` is.
    fn listed(&self, group: u32, numbers: &[u32], bit: fn(u32) -> u32) -> Option<String> {
        let allowed = numbers.iter().filter(|&&it| self.allowed & bit(it) != 0);
        (self.allowed & group != group).then(|| either(allowed.map(u32::to_string)))
    }

    fn kind(&self) -> &'static str {
        match self.allowed & bits::KINDS {
            bits::BOOL => "boolean",
            bits::SIGNED => "signed integer",
            bits::UNSIGNED => "unsigned integer",
            bits::INTEGER => "integer",
            bits::IEEE_FLOAT => "IEEE 754 float",
            bits::FLOAT => "float",
            kinds if kinds & bits::BOOL == 0 => "integer or float",
            _ => "",
        }
    }

    fn form(&self) -> String {
        let forms = self.allowed & bits::FORMS;
        if !self.type_ops.is_empty() {
            return op_names(self.type_ops);
        } else if forms & bits::OTHER_FORM != 0 {
            let noun = if self.sort == Sort::Type { "non-void" } else { "non-void value" };
            return if forms == bits::FORMS { "" } else { noun }.into();
        }
        let vector =
            if forms & bits::VECTOR == bits::ID_VECTOR { "cooperative vector" } else { "vector" };
        let names = [
            (bits::SCALAR, "scalar"),
            (bits::VECTOR, vector),
            (bits::MATRIX, "matrix"),
            (bits::COOPERATIVE_MATRIX, "cooperative matrix"),
            (bits::POINTER, "pointer"),
            (bits::VOID, "void"),
        ];
        either(names.into_iter().filter(|(bit, _)| forms & bit != 0).map(|(_, name)| name.into()))
    }
}

fn op_names(ops: &[spvweld_spec::spirv::Op]) -> String {
    either(ops.iter().map(|op| format!("`Op{op:?}`")))
}
