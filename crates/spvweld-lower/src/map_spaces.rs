//! `--map-memref-spirv-storage-class`: writes each memory space as its storage class.

use rustc_hash::FxHashMap;
use spvweld_diagnostics::Diagnostic;
use spvweld_diagnostics::codes::pass;
use spvweld_ir::attributes::enums::STORAGE_CLASS;
use spvweld_ir::ops::Traits;
use spvweld_ir::parser::{self, AliasValue, Aliases};
use spvweld_ir::{Attribute, BlockId, Body, OpId, Piece, Type, TypeKind};
use spvweld_passes::Outcome;
use spvweld_spec::Target;
use spvweld_syntax::SyntaxKind;
use spvweld_syntax::lexer::next_token;

use crate::environment::{Client, Environment};
use crate::spaces::mapped_class;

/// Rewrites every memref type of the file, also in attributes and in the text of opaque ops.
pub(crate) fn map_all(body: &mut Body, wants_opencl: bool, given: Option<&Target>) -> Outcome {
    let is_opencl = wants_opencl || Environment::outermost(given).is_opencl();
    let mut mapper = Mapper {
        given,
        client: if is_opencl { Client::OpenCl } else { Client::Vulkan },
        aliases: body.aliases.clone(),
        known: FxHashMap::default(),
        unmapped: None,
        errors: Vec::new(),
    };
    mapper.block(body, Body::ROOT);
    mapper.errors
}

struct Mapper<'a> {
    given: Option<&'a Target>,
    client: Client,
    aliases: Aliases,
    known: FxHashMap<(Type, Client), Type>,
    /// A type of the current op whose space is no storage class.
    unmapped: Option<Type>,
    errors: Outcome,
}

impl Mapper<'_> {
    fn block(&mut self, body: &mut Body, block: BlockId) {
        for op in body[block].ops.clone() {
            let outer = self.client;
            if body[op].def.has_any(Traits::SYMBOL_TABLE)
                && let Some(environment) = Environment::of(body.op(op), self.given)
                && let Ok(client) = environment.client()
            {
                self.client = client;
            }
            let blocks: Vec<_> = body.op(op).blocks().collect();
            self.op(body, op, &blocks);
            blocks.into_iter().for_each(|inner| self.block(body, inner));
            self.client = outer;
        }
    }

    fn op(&mut self, body: &mut Body, op: OpId, blocks: &[BlockId]) {
        let arguments = blocks.iter().flat_map(|&block| body[block].arguments.iter().copied());
        for value in body[op].results.iter().chain(arguments).collect::<Vec<_>>() {
            body[value].ty = self.ty(body[value].ty);
        }
        body[op]
            .attributes
            .values_mut()
            .for_each(|attribute| attribute.map_types(&mut |ty| self.ty(ty)));
        if body[op].def.is_foreign() {
            let extras = body[op].extras_mut();
            extras.foreign_properties.iter_mut().for_each(|it| it.map_types(&mut |ty| self.ty(ty)));
            for piece in extras.foreign_text.iter_mut().flatten() {
                if let Piece::Text(text) = piece {
                    *text = self.text(text);
                }
            }
        }
        if let Some(ty) = self.unmapped.take() {
            let message = format!("the memory space of `{ty}` stands for no storage class");
            self.errors.push(Diagnostic::new(pass::UNSUPPORTED, body[op].span, message));
        }
    }

    fn ty(&mut self, ty: Type) -> Type {
        if let Some(&mapped) = self.known.get(&(ty, self.client)) {
            return mapped;
        }
        let mut kind = ty.kind().map_children(|child| self.ty(child));
        if let TypeKind::MemRef { space, .. } = &mut kind {
            match mapped_class(space.as_ref(), self.client) {
                Some(class) => *space = Some(Attribute::Enum(&STORAGE_CLASS, class as u32)),
                None => self.unmapped = Some(ty),
            }
        }
        let mapped = Type::new(kind);
        if self.unmapped.is_none() {
            self.known.insert((ty, self.client), mapped);
        }
        mapped
    }

    /// The text of an opaque op, with each memref in it, or alias of one, written anew.
    fn text(&mut self, text: &str) -> String {
        let (mut out, mut copied) = (String::new(), 0);
        let mut token = next_token(text, 0);
        while token.kind != SyntaxKind::End {
            let (start, mut end) = (token.span.start as usize, token.span.end);
            let written = match token.text(text) {
                "memref" => angle_body_end(text, end).and_then(|close| {
                    end = close;
                    self.parse_type(&text[start..close as usize])
                }),
                name => self.aliases.get(name).and_then(|alias| match alias.value {
                    AliasValue::Type(ty) => Some(ty),
                    _ => None,
                }),
            };
            if let Some(mapped) = written.map(|ty| self.ty(ty)).filter(|&it| Some(it) != written) {
                out.extend([&text[copied..start], mapped.text()]);
                copied = end as usize;
            }
            token = next_token(text, end);
        }
        out + &text[copied..]
    }

    fn parse_type(&self, written: &str) -> Option<Type> {
        let options =
            parser::ParseOptions { file_aliases: Some(&self.aliases), ..Default::default() };
        let parse = parser::parse(&format!("\"a.b\"() : () -> {written}"), options);
        parse.body.walk().next()?.result_types().next().filter(|_| parse.diagnostics.is_empty())
    }
}

/// The end of the `<...>` that starts at `offset`, if one does.
fn angle_body_end(text: &str, mut offset: u32) -> Option<u32> {
    let mut depth = 0;
    loop {
        let token = next_token(text, offset);
        offset = token.span.end;
        match token.kind {
            SyntaxKind::LeftAngle => depth += 1,
            SyntaxKind::RightAngle if depth == 1 => return Some(offset),
            SyntaxKind::RightAngle if depth > 1 => depth -= 1,
            kind if kind == SyntaxKind::End || depth == 0 => return None,
            _ => {}
        }
    }
}
