//! Splits a file into the units of incremental work: each function, and the skeleton, which is
//! all the rest.
//!
//! Splitting never changes what a valid file means, because a function sees nothing outside
//! itself but aliases and symbols. A function that is not plain to see stays in the skeleton and
//! is parsed there.

use spvweld_diagnostics::Span;

use crate::SyntaxKind;
use crate::lexer::{self, HOLE, Token, next_token};

const FUNCTION_OPS: [&str; 4] = ["spirv.func", "spv.func", "func.func", "gpu.func"];

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Items {
    /// Where each function is in the file, from the name of its op to the end of its location.
    pub functions: Vec<Span>,
    /// The file with each function cut down to the name of its op and a hole. The comments and
    /// blank lines before a function or the first op are left out, so adding some changes nothing.
    pub skeleton: String,
    /// The offset in the skeleton of each function's hole.
    pub holes: Vec<u32>,
    pub map: SkeletonMap,
}

/// Converts between offsets in a skeleton and in its file. The default one changes no offset.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct SkeletonMap {
    pieces: Vec<Piece>,
}

/// A run of text that the skeleton took from the file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Piece {
    skeleton_start: u32,
    file: Span,
}

impl SkeletonMap {
    pub fn to_file(&self, span: Span) -> Span {
        let convert = |offset: u32| {
            let after = self.pieces.partition_point(|piece| piece.skeleton_start <= offset);
            let Some(piece) = self.pieces.get(after.saturating_sub(1)) else { return offset };
            piece.file.end.min(piece.file.start + offset.saturating_sub(piece.skeleton_start))
        };
        Span::new(convert(span.start), convert(span.end))
    }

    /// Where an offset of the file is in the skeleton, unless that text was left out.
    pub fn to_skeleton(&self, offset: u32) -> Option<u32> {
        let after = self.pieces.partition_point(|piece| piece.file.start <= offset);
        let piece = self.pieces[after.checked_sub(1)?];
        piece.file.touches(offset).then(|| piece.skeleton_start + offset - piece.file.start)
    }
}

pub fn split_items(text: &str) -> Items {
    let (functions, balanced) = find_functions(text, |_, brace| body_end_by_braces(text, brace));
    if balanced {
        return cut_out(text, &functions);
    }
    // With a brace too few or too many, indentation is the better witness of where a function
    // ends, and keeps the fault from spreading to the functions after it.
    let mut limit = 0;
    let by_indent = |op_start, brace| Some(body_end_by_indent(text, op_start, brace, &mut limit));
    cut_out(text, &find_functions(text, by_indent).0)
}

/// The file as a skeleton alone, with every function left in it.
pub fn unsplit_items(text: &str) -> Items {
    cut_out(text, &[])
}

struct Function {
    /// The end of the token before it.
    previous_end: u32,
    op_name: Span,
    end: u32,
}

/// The functions of `text`, and whether its braces balance. `body_end` is given where a
/// function starts and its opening brace.
fn find_functions(
    text: &str,
    mut body_end: impl FnMut(u32, Span) -> Option<u32>,
) -> (Vec<Function>, bool) {
    let mut functions = Vec::new();
    let mut depth = 0u32;
    let mut balanced = true;
    let mut previous = Token { kind: SyntaxKind::End, span: Span::at(0) };
    // A function within one that was left whole is as safe to cut as any, but measuring each of
    // a tower of them would take quadratic time. So only one level is looked into.
    let mut left_whole: [u32; 2] = [0; 2];
    loop {
        let mut token = next_token(text, previous.span.end);
        match token.kind {
            SyntaxKind::End => return (functions, balanced && depth == 0),
            SyntaxKind::LeftBrace => depth += 1,
            SyntaxKind::RightBrace if depth == 0 => balanced = false,
            SyntaxKind::RightBrace => depth -= 1,
            SyntaxKind::Word
                if previous.kind != SyntaxKind::Equal
                    && token.span.start >= left_whole[1]
                    && FUNCTION_OPS.contains(&token.text(text)) =>
            {
                if let Some(brace) = body_start(text, token) {
                    let Some(end) = body_end(token.span.start, brace) else {
                        return (functions, false);
                    };
                    if holds_module(text, token, end) {
                        left_whole[usize::from(token.span.start < left_whole[0])] = end;
                    } else {
                        let end = location_end(text, end).unwrap_or(end);
                        functions.push(Function {
                            previous_end: previous.span.end,
                            op_name: token.span,
                            end,
                        });
                        token = Token { kind: SyntaxKind::RightBrace, span: Span::at(end) };
                    }
                }
            }
            _ => {}
        }
        previous = token;
    }
}

/// A module has symbols of its own, which only the skeleton keeps track of. A SPIR-V function
/// cannot hold one, which spares most files the search.
fn holds_module(text: &str, op_name: Token, end: u32) -> bool {
    let function = &text.as_bytes()[op_name.span.start as usize..end as usize];
    !op_name.text(text).starts_with("sp") && memchr::memmem::find(function, b"module").is_some()
}

/// The brace that opens the body of the function at `op_name`, unless it is only a declaration.
fn body_start(text: &str, op_name: Token) -> Option<Span> {
    use SyntaxKind::*;
    let mut previous = op_name;
    let mut depth = 0u32;
    let mut is_named = false;
    loop {
        let token = next_token(text, previous.span.end);
        match token.kind {
            LeftBrace if depth == 0 && previous.text(text) != "attributes" => {
                // Empty braces are no body. Only the skeleton can tell whether one is needed there.
                let is_empty = next_token(text, token.span.end).kind == RightBrace;
                return (is_named && !is_empty).then_some(token.span);
            }
            LeftBrace | LeftParen | LeftSquare => depth += 1,
            RightBrace | RightParen | RightSquare => depth = depth.checked_sub(1)?,
            End => return None,
            Word if FUNCTION_OPS.contains(&token.text(text)) => return None,
            _ if depth > 0 => {}
            SymbolName if is_named => return None,
            SymbolName => is_named = true,
            // Each of these starts the op after a declaration.
            ValueName | BlockName | Equal => return None,
            Word if token.text(text).contains('.') || token.text(text) == "module" => return None,
            LeftAngle if previous.kind == RightParen => return None,
            _ => {}
        }
        previous = token;
    }
}

fn body_end_by_braces(text: &str, brace: Span) -> Option<u32> {
    let bytes = text.as_bytes();
    let mut offset = brace.end as usize;
    let mut depth = 1u32;
    // Strings and comments only matter on a line that has a brace, so only those lines are read.
    loop {
        let found = offset + memchr::memchr2(b'{', b'}', &bytes[offset..])?;
        offset += memchr::memrchr(b'\n', &bytes[offset..found]).unwrap_or(0);
        while offset <= found {
            offset += 1;
            match bytes[offset - 1] {
                b'"' => offset = lexer::string(bytes, offset).1,
                b'/' if bytes.get(offset) == Some(&b'/') => offset = lexer::line_end(bytes, offset),
                b'{' => depth += 1,
                b'}' if depth == 1 => return Some(offset as u32),
                b'}' => depth -= 1,
                _ => {}
            }
        }
    }
}

/// Ends the body at the first line, indented no more than the function, that closes it or starts
/// another item. `limit` is where that item starts. It is kept from one function to the next, so
/// that no line is searched twice.
fn body_end_by_indent(text: &str, op_start: u32, brace: Span, limit: &mut usize) -> u32 {
    let mut closer = None;
    if *limit < brace.end as usize {
        (closer, *limit) = closer_and_next_item(text, op_start, brace);
    }
    let text = &text[..*limit];
    let end = body_end_by_braces(text, brace).max(closer);
    end.unwrap_or_else(|| brace.end.max(text.trim_end().len() as u32))
}

fn closer_and_next_item(text: &str, op_start: u32, brace: Span) -> (Option<u32>, usize) {
    let indent = |line: &str| line.len() - line.trim_start().len();
    let line_start = text[..op_start as usize].rfind('\n').map_or(0, |newline| newline + 1);
    let own_indent = indent(&text[line_start..]);
    let (mut offset, mut closer) = (brace.end as usize, None);
    for (index, line) in text[offset..].split_inclusive('\n').enumerate() {
        let line_indent = indent(line);
        let content = &line[line_indent..];
        if index > 0 && line_indent <= own_indent {
            if starts_item(content) || (line_indent < own_indent && content.starts_with('}')) {
                break;
            }
            if content.starts_with('}') && closer.is_none() {
                closer = Some((offset + line_indent + 1) as u32);
            }
        }
        offset += line.len();
    }
    (closer, offset)
}

fn starts_item(line: &str) -> bool {
    const ITEMS: [&str; 6] = [
        "module",
        "GlobalVariable",
        "SpecConstant",
        "SpecConstantComposite",
        "EntryPoint",
        "ExecutionMode",
    ];
    let word = next_token(line, 0);
    let name = word.text(line);
    let unqualified = name.rsplit('.').next().unwrap_or(name);
    word.span.start == 0 && (FUNCTION_OPS.contains(&name) || ITEMS.contains(&unqualified))
}

/// The end of the `loc(...)` at `offset`, if there is one.
fn location_end(text: &str, offset: u32) -> Option<u32> {
    let mut token = next_token(text, offset);
    if token.text(text) != "loc" {
        return None;
    }
    let mut depth = 0u32;
    loop {
        token = next_token(text, token.span.end);
        match token.kind {
            SyntaxKind::LeftParen => depth += 1,
            SyntaxKind::RightParen if depth == 1 => return Some(token.span.end),
            SyntaxKind::End => return None,
            _ if depth == 0 || FUNCTION_OPS.contains(&token.text(text)) => return None,
            SyntaxKind::RightParen => depth -= 1,
            _ => {}
        }
    }
}

fn cut_out(text: &str, functions: &[Function]) -> Items {
    let cut_bytes: u32 = functions.iter().map(|it| it.end - it.op_name.end).sum();
    let mut items = Items {
        functions: functions.iter().map(|it| Span::new(it.op_name.start, it.end)).collect(),
        skeleton: String::with_capacity(text.len() - cut_bytes as usize + 2 * functions.len()),
        holes: Vec::with_capacity(functions.len()),
        map: SkeletonMap::default(),
    };
    let mut offset = next_token(text, 0).span.start;
    for function in functions {
        if offset < function.previous_end {
            items.keep(text, Span::new(offset, function.previous_end));
        }
        items.skeleton.push('\n');
        items.keep(text, function.op_name);
        items.holes.push(items.skeleton.len() as u32);
        items.skeleton.push(char::from(HOLE));
        offset = function.end;
    }
    items.keep(text, Span::new(offset, text.len() as u32));
    items
}

impl Items {
    fn keep(&mut self, text: &str, span: Span) {
        self.map.pieces.push(Piece { skeleton_start: self.skeleton.len() as u32, file: span });
        self.skeleton.push_str(&text[span.range()]);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn functions(text: &str) -> Vec<&str> {
        split_items(text).functions.iter().map(|span| &text[span.range()]).collect()
    }

    #[test]
    fn cuts_out_definitions_only() {
        let defined =
            "spirv.func @g() \"None\" attributes {a = \"}\"} { // }\n  spirv.Return\n} loc(#l)";
        let text = format!("m {{\nspirv.func @f() \"None\"\n{defined}\n}}");
        assert_eq!(functions(&text), [defined]);
        assert_eq!(split_items(&text).skeleton, "m {\nspirv.func @f() \"None\"\nspirv.func\x1a\n}");
    }

    #[test]
    fn lines_above_a_function_leave_the_skeleton_alone() {
        let skeleton = |above| {
            split_items(&format!("{above}m {{\n{above}func.func @f() {{ return }}\n}}")).skeleton
        };
        assert_eq!(skeleton(""), skeleton("// note\n\n"));
    }

    #[test]
    fn an_unbalanced_brace_spoils_one_function() {
        let good = "func.func @g() {\n    return\n  }";
        for bad in ["func.func @f() {\n    return", "func.func @f() {\n    a.b }\n    return\n  }"]
        {
            assert_eq!(functions(&format!("module {{\n  {bad}\n  {good}\n}}\n")), [bad, good]);
        }
    }

    #[test]
    fn maps_skeleton_offsets_to_the_file() {
        let text = "// top\nmodule {\n\n  func.func @f() {}\n  a.b\n}";
        let items = split_items(text);
        for word in ["module", "func.func", "a.b"] {
            let span_in =
                |text: &str| text.find(word).map(|at| Span::from(at..at + word.len())).unwrap();
            assert_eq!(items.map.to_file(span_in(&items.skeleton)), span_in(text));
            assert_eq!(
                items.map.to_skeleton(span_in(text).start),
                Some(span_in(&items.skeleton).start)
            );
        }
    }
}
