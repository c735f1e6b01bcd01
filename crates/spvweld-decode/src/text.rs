//! The text of a decoded module. Real shaders repeat a few long types on most lines, so those get
//! aliases.

use smol_str::format_smolstr;
use spvweld_binary::Malformed;
use spvweld_diagnostics::{Diagnostic, Span, codes};
use spvweld_ir::attributes::enums;
use spvweld_ir::ops::spirv;
use spvweld_ir::printer::Abbreviations;
use spvweld_ir::{Name, Type, TypeKind, printer};

use crate::Decoded;

const EXTENDED_HEADER: &str =
    "// This text uses what MLIR 22 cannot read. Every spvweld command can.\n";

pub struct Text {
    pub text: String,
    instructions: Starts,
    functions: Starts,
    /// Where the module's line starts.
    module: u32,
}

/// The words of ops that are not within each other, in order, and where the line of each starts.
type Starts = Vec<(Span, u32)>;

impl Text {
    /// Where in the text the op of the instruction at `word` starts. An instruction without an op
    /// of its own has that of the function or module around it.
    pub fn offset_of(&self, word: u32) -> u32 {
        let find = |starts: &Starts| {
            let (words, offset) = starts.get(starts.partition_point(|(it, _)| it.end <= word))?;
            (words.start <= word).then_some(*offset)
        };
        find(&self.instructions).or_else(|| find(&self.functions)).unwrap_or(self.module)
    }
}

impl Decoded {
    /// The error is for a text that the parser would refuse for passing a limit.
    pub fn into_text(mut self) -> Result<Text, Malformed> {
        let (start, aliases) = self.abbreviate();
        let (text, starts) = printer::print_placed(&self.body, &start);
        check_limits(&aliases, std::slice::from_ref(&text))?;
        let mut text = Text { text, instructions: Vec::new(), functions: Vec::new(), module: 0 };
        for (op, offset) in starts {
            match &self.body[op] {
                op if op.is(&spirv::MODULE) => text.module = offset,
                op if op.is(&spirv::FUNC) || op.is(&spirv::ARM_GRAPH) => {
                    text.functions.push((op.span, offset))
                }
                op if op.span == Span::default() => {}
                op => text.instructions.push((op.span, offset)),
            }
        }
        text.instructions.sort_by_key(|(words, _)| words.start);
        Ok(text)
    }

    /// The same text in pieces. It uses the pool of threads, which a salsa query must not do.
    pub fn into_pieces(mut self) -> Result<Vec<String>, Malformed> {
        let (start, aliases) = self.abbreviate();
        let pieces = printer::print_pieces(&self.body, &start);
        check_limits(&aliases, &pieces).map(|()| pieces)
    }

    /// Also gives the text that goes before the module.
    fn abbreviate(&mut self) -> (String, Abbreviations) {
        let header = if self.is_plain() { "" } else { EXTENDED_HEADER };
        let aliases = printer::abbreviate(&mut self.body, alias_for);
        ([header, &aliases.definitions].concat(), aliases)
    }
}

fn check_limits(aliases: &Abbreviations, pieces: &[String]) -> Result<(), Malformed> {
    let refusal = |why| Box::new(Diagnostic::new(codes::decode::NO_TEXT_FORM, 0, why));
    aliases.check_limits(pieces).map_err(refusal)
}

fn alias_for(ty: Type) -> Option<Name> {
    match ty.kind() {
        TypeKind::Struct(structure) => Some(structure.name.clone().unwrap_or("struct".into())),
        TypeKind::Image(image) => {
            let dimension = enums::DIM.case(image.dim).unwrap_or_default();
            Some(format_smolstr!("image{}", dimension.trim_start_matches("Dim")))
        }
        TypeKind::Generic(generic) => {
            Some(generic.instruction.first()?.as_string()?.trim_start_matches("Type").into())
        }
        _ => None,
    }
}
