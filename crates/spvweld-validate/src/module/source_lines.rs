//! The lines and columns of debug information must exist in the source text, if the
//! module has that.

use rustc_hash::FxHashMap;
use spvweld_binary::view::{self, View};
use spvweld_binary::{Id, Object, Section};

use super::Rules;
use crate::extended_call::{ExtendedCall, is_debug_info};
use crate::rule::{Rule, require};

const RULE: Rule = Rule::INSTRUCTION;

/// For each `DebugSource` with text, the bytes in each of its lines.
#[derive(Default)]
pub(super) struct SourceLines(FxHashMap<Id, Vec<u32>>);

impl SourceLines {
    pub(super) fn new(object: &Object) -> SourceLines {
        let (types, mut sources, mut current) = (object.types(), FxHashMap::default(), 0);
        let calls = object.section(Section::Globals).filter_map(|it| ExtendedCall::of(types, it));
        for call in calls.filter(|it| is_debug_info(it.set.name)) {
            let text = match (call.name(), call.operands()) {
                ("DebugSource", operands) => {
                    current = call.at.result_id();
                    let [_file, text, ..] = operands else { continue };
                    text
                }
                ("DebugSourceContinued", [text, ..]) => text,
                _ => continue,
            };
            let Some(text) = view::String::of(types.definition(*text)) else { continue };
            let (lengths, text): (&mut Vec<u32>, _) =
                (sources.entry(current).or_default(), text.string());
            // The first line goes on from where the text before it has ended.
            let mut begun = lengths.pop().unwrap_or(0);
            lengths.extend(
                text.split('\n').map(|line| std::mem::take(&mut begun) + line.len() as u32),
            );
        }
        SourceLines(sources)
    }
}

impl<'a> Rules<'a> {
    pub(super) fn source_position(&mut self, call: ExtendedCall<'a>, lines: &SourceLines) {
        match (call.name(), call.operands()) {
            ("DebugLine", &[source, line_start, line_end, column_start, column_end, ..]) => {
                let _ = self.is_range(call, [line_start, line_end, column_start, column_end])
                    && self.is_in_source(call, lines, [source, line_end, column_end])
                    && self.is_in_source(call, lines, [source, line_start, column_start]);
            }
            ("DebugLexicalBlock", &[source, line, column, ..])
            | ("DebugTypeTemplateParameter", &[_, _, _, source, line, column, ..])
            | (
                "DebugTypedef"
                | "DebugTypeEnum"
                | "DebugTypeComposite"
                | "DebugTypeMember"
                | "DebugGlobalVariable"
                | "DebugLocalVariable"
                | "DebugFunction"
                | "DebugFunctionDeclaration",
                &[_, _, source, line, column, ..],
            ) => {
                self.is_in_source(call, lines, [source, line, column]);
            }
            _ => {}
        }
    }

    fn is_range(&mut self, call: ExtendedCall<'a>, ids: [Id; 4]) -> bool {
        let [Some(first), Some(last), Some(from), Some(to)] =
            ids.map(|id| self.object.types().fixed_integer(id))
        else {
            return false;
        };
        require!(
            self,
            first != 0,
            RULE,
            *call.at,
            "lines are counted from 1, but the Line Start of `DebugLine` is 0"
        ) && require!(
            self,
            (first, from) <= (last, to),
            RULE,
            *call.at,
            "`DebugLine` cannot end (at {last}:{to}) before it starts (at {first}:{from})"
        )
    }

    fn is_in_source(
        &mut self,
        call: ExtendedCall<'a>,
        lines: &SourceLines,
        [source, line, column]: [Id; 3],
    ) -> bool {
        let numbers = [line, column].map(|it| call.number(self.object.types(), it));
        // Line 0 stands for an unknown place.
        let (Some(lengths), [Some(line @ 1..), Some(column)]) = (lines.0.get(&source), numbers)
        else {
            return true;
        };
        match lengths.get(line as usize - 1) {
            // A column may be just after the last character.
            Some(&length) => require!(
                self,
                column <= length + 1,
                RULE,
                *call.at,
                "`{}` names column {column}, but line {line} of its source ends at column {}",
                call.name(),
                length + 1
            ),
            None => require!(
                self,
                false,
                RULE,
                *call.at,
                "`{}` names line {line}, but its source ends at line {}",
                call.name(),
                lengths.len()
            ),
        }
    }
}
