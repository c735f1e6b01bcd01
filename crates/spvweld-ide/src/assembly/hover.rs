//! What the token under the cursor is in assembly, in Markdown.

use spvweld_assembly::{AssemblyCursor, Expected, TokenKind, cursor_at, tokens};
use spvweld_spec::grammar::{self, Availability, Category, Kind, Quantifier};

use super::{AssemblyFile, Definitions, Statement, is_id};
use crate::hover::code_in;
use crate::{HighlightKind, Hover};

/// How many of the types behind an id, and of the operands of an instruction, are shown.
const MAX_SHOWN: usize = 8;

impl<'a> AssemblyFile<'a> {
    pub(crate) fn hover(self, offset: u32) -> Option<Hover> {
        let cursor = cursor_at(self.text, offset);
        let token = cursor.token?;
        let word = token.text(self.text);
        let paragraphs = match (token.kind, cursor.expected) {
            _ if is_id(&token) => vec![self.describe_id(word)?],
            (TokenKind::Opcode, _) => self.describe_instruction("Op", cursor.row?, &cursor),
            (TokenKind::Word, Expected::Operand(operand)) => match operand.kind {
                Kind::LiteralExtInstInteger | Kind::LiteralSpecConstantOpInteger => {
                    self.describe_instruction("", cursor.nested_row?, &cursor)
                }
                kind => {
                    word.split('|').map(|it| describe_enumerant(kind, it)).collect::<Option<_>>()?
                }
            },
            _ => return None,
        };
        Some(Hover { span: token.span, markdown: paragraphs.join("\n\n") })
    }

    /// The definition of `name`, and under it those of its type and of that type's parts.
    fn describe_id(self, name: &str) -> Option<String> {
        let definitions = self.definitions();
        let mut shown = vec![*definitions.get(name)?];
        for index in 0..MAX_SHOWN {
            let Some(&statement) = shown.get(index) else { break };
            for used in self.operands(statement, &definitions) {
                let is_new = shown.iter().all(|it| it.span != used.span);
                if used.kind() == HighlightKind::Type && is_new && shown.len() < MAX_SHOWN {
                    shown.push(used);
                }
            }
        }
        Some(self.listing(&shown))
    }

    /// The operands that the grammar gives `row`, and the definitions of those at the cursor.
    fn describe_instruction(
        self,
        prefix: &str,
        row: &grammar::Instruction,
        cursor: &AssemblyCursor,
    ) -> Vec<String> {
        let mut paragraphs = vec![code_in("spvasm", &assembly_form(prefix, row))];
        paragraphs.extend(needs(&row.availability).map(|it| format!("It needs {it}.")));
        let definitions = self.definitions();
        let mut used: Vec<Statement> = Vec::new();
        if let Some(span) = cursor.instruction {
            let statement = Statement { span, result: None, opcode: "", first_id: None };
            for operand in self.operands(statement, &definitions) {
                let is_new =
                    used.len() < MAX_SHOWN && used.iter().all(|it| it.span != operand.span);
                used.extend(is_new.then_some(operand));
            }
        }
        paragraphs.extend(
            (!used.is_empty()).then(|| format!("Its operands here:\n\n{}", self.listing(&used))),
        );
        paragraphs
    }

    /// The definition of each id that `statement` uses.
    fn operands(
        self,
        statement: Statement<'_>,
        definitions: &Definitions<'a>,
    ) -> Vec<Statement<'a>> {
        let text = &self.text[statement.span.range()];
        let ids = tokens(text).filter(|it| it.kind == TokenKind::Id);
        ids.filter_map(|it| definitions.get(it.text(text)).copied()).collect()
    }

    fn listing(self, statements: &[Statement<'_>]) -> String {
        let lines: Vec<_> = statements.iter().map(|it| &self.text[it.span.range()]).collect();
        code_in("spvasm", &lines.join("\n"))
    }
}

/// How an instruction is written, with a placeholder for each operand. `prefix` is `Op`, or empty for
/// an instruction that another one names.
pub fn assembly_form(prefix: &str, row: &grammar::Instruction) -> String {
    let names = row.operand_names();
    let operands = row.operands.iter().zip(names.iter().chain(std::iter::repeat(&"")));
    let operands = operands.filter(|(it, _)| it.kind != Kind::IdResult);
    let operands: String =
        operands.map(|(&it, name)| format!(" {}", placeholder(it, name))).collect();
    let result = if !prefix.is_empty() && row.has_result() { "%result = " } else { "" };
    format!("{result}{prefix}{}{operands}", row.name)
}

fn placeholder(operand: grammar::Operand, name: &str) -> String {
    let name = name.replace(char::is_whitespace, "_");
    let name = match operand.kind {
        Kind::IdResultType => "%type".to_owned(),
        kind if !name.is_empty() && kind.category() == Category::Id => format!("%{name}"),
        kind if !name.is_empty() && kind.category() == Category::Literal => name,
        Kind::IdRef => "%id".to_owned(),
        kind if kind.category() == Category::Id => format!("%{}", &kind.name()["Id".len()..]),
        kind => kind.name().to_owned(),
    };
    match operand.quantifier {
        Quantifier::One => name,
        Quantifier::Optional => format!("[{name}]"),
        Quantifier::Any => format!("{name}..."),
    }
}

fn describe_enumerant(kind: Kind, name: &str) -> Option<String> {
    let enumerant = kind.enumerant_named(name)?;
    let needs = needs(&enumerant.availability).map(|it| format!(", which needs {it}"));
    Some(format!("The {} `{}`{}.", kind.name(), enumerant.name, needs.unwrap_or_default()))
}

fn needs(availability: &Availability) -> Option<&Availability> {
    Some(availability).filter(|it| !it.is_always())
}
