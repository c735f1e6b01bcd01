//! The text of a decoded module. Real shaders repeat a few long types on most lines, so those get
//! aliases.

use std::fmt::Write;

use rustc_hash::FxHashMap;
use smol_str::format_smolstr;
use spvweld_diagnostics::Span;
use spvweld_ir::attributes::enums;
use spvweld_ir::ops::spirv;
use spvweld_ir::{Body, Name, Type, TypeKind, printer};

use crate::Decoded;
use crate::names::{Namespace, identifier};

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
    pub fn into_text(mut self) -> Text {
        let header = if self.is_plain() { "" } else { EXTENDED_HEADER };
        let mut aliases = Aliases { definitions: header.into(), ..Aliases::default() };
        aliases.apply(&mut self.body);
        let (text, starts) = printer::print_placed(&self.body, aliases.definitions);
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
        text
    }
}

#[derive(Default)]
struct Aliases {
    names: Namespace,
    /// Each type with aliases in place of its parts. Such a type is only fit for printing.
    shortened: FxHashMap<Type, Type>,
    definitions: String,
}

impl Aliases {
    fn apply(&mut self, body: &mut Body) {
        let ops: Vec<_> = body.walk().map(|op| op.id).collect();
        // The module comes last, so that aliases are in the order of their first real use.
        for &id in ops.iter().skip(1).chain(ops.first()) {
            // A constant has no types to shorten, and looking would copy the parts that it shares.
            if !body[id].is(&spirv::CONSTANT) {
                body[id]
                    .attributes
                    .values_mut()
                    .for_each(|value| value.map_types(&mut |ty| self.ty(ty)));
            }
            let arguments = body.op(id).blocks().flat_map(|block| &body[block].arguments);
            for value in
                arguments.copied().collect::<Vec<_>>().into_iter().chain(body[id].results.iter())
            {
                body[value].ty = self.ty(body[value].ty);
            }
        }
    }

    #[inline]
    fn ty(&mut self, ty: Type) -> Type {
        match ty.kind() {
            TypeKind::Integer { .. } | TypeKind::Float(_) | TypeKind::Vector { .. } => ty,
            _ => self.shortened.get(&ty).copied().unwrap_or_else(|| self.shorten(ty)),
        }
    }

    fn shorten(&mut self, ty: Type) -> Type {
        let mut short = Type::new(ty.kind().map_children(|child| self.ty(child)));
        // What a part of a recursive struct means depends on where it stands.
        if let Some(name) = alias_for(ty).filter(|_| !ty.is_recursive()) {
            let alias = format_smolstr!("!{}", self.names.claim(&identifier(&name, "")));
            writeln!(self.definitions, "{alias} = {short}").expect("a string takes any text");
            short = Type::new(TypeKind::Opaque(alias));
        }
        self.shortened.insert(ty, short);
        short
    }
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
