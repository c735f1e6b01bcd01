//! Definitions, references, renaming and the outline in assembly.

use spvweld_assembly::{is_id_name, occurrences};
use spvweld_db::{Location, WordFile};
use spvweld_diagnostics::{Edit, Span};
use spvweld_spec::spirv::LinkageType;

use super::AssemblyFile;
use crate::linkage::Linked;
use crate::{Groups, OutlineEntry, Reference, Refusal, Renamable, SymbolKind};

impl AssemblyFile<'_> {
    pub(crate) fn references(self, offset: u32) -> Vec<Reference> {
        let Some(id) = self.id_at(offset) else { return Vec::new() };
        let found = occurrences(self.text, id.text(self.text)).into_iter();
        found
            .map(|it| Reference {
                location: Location::text(self.file, it.span),
                is_definition: it.is_definition,
            })
            .collect()
    }

    /// An import leads to its export, if a group has that.
    pub(crate) fn definitions_at(self, groups: &Groups, offset: u32) -> Vec<Location> {
        let exports = self.exports(groups, offset).filter(|it| !it.is_empty());
        exports.unwrap_or_else(|| {
            let references = self.references(offset).into_iter();
            references.filter(|it| it.is_definition).map(|it| it.location).collect()
        })
    }

    fn exports(self, groups: &Groups, offset: u32) -> Option<Vec<Location>> {
        let name = self.id_at(offset).filter(|_| self.text.contains("LinkageAttributes"))?;
        let assembled = WordFile::of(self.db, self.file, None).assembled(self.db)?;
        let id = assembled.source.assembly.id_named(self.text, name.text(self.text))?;
        let import =
            assembled.object.as_ref()?.linkage(id).filter(|it| it.kind == LinkageType::Import)?;
        Some(Linked::find(self.db, groups, self.file, &import.name).exports())
    }

    pub(crate) fn prepare_rename(self, offset: u32) -> Option<Renamable> {
        let id = self.id_at(offset)?.span;
        let span = Span::new(id.start + 1, id.end);
        Some(Renamable { span, name: self.text[span.range()].to_owned() })
    }

    /// The name of an id is not in the binary, so neither `OpName` nor another file follows it.
    pub(crate) fn rename(
        self,
        offset: u32,
        new_name: &str,
    ) -> Result<Vec<Edit<Location>>, Refusal> {
        let old = self.id_at(offset).ok_or_else(|| Refusal("there is no id here".into()))?;
        let text = format!("%{}", new_name.strip_prefix('%').unwrap_or(new_name));
        if !is_id_name(&text[1..]) {
            return Err(Refusal(format!(
                "`{text}` is not an id, which has only letters, digits and `_`"
            )));
        }
        if text != old.text(self.text) && !occurrences(self.text, &text).is_empty() {
            return Err(Refusal(format!("`{text}` is already in use in this file")));
        }
        let references = self.references(offset).into_iter();
        Ok(references.map(|it| Edit { place: it.location, text: text.clone() }).collect())
    }

    /// The functions, and the variables outside them.
    pub(crate) fn outline(self) -> Vec<OutlineEntry> {
        let (mut entries, mut is_in_function) = (Vec::<OutlineEntry>::new(), false);
        for statement in self.statements() {
            let kind = match statement.opcode {
                "Function" => Some(SymbolKind::Function),
                "Variable" if !is_in_function => Some(SymbolKind::Variable),
                _ => None,
            };
            if let Some((kind, result)) = kind.zip(statement.result) {
                is_in_function = kind == SymbolKind::Function;
                entries.push(OutlineEntry {
                    name: result.text(self.text).to_owned(),
                    kind,
                    detail: statement.result_type().map(str::to_owned),
                    name_span: result.span,
                    extent: statement.span,
                    children: Vec::new(),
                });
            } else if let Some(function) = entries.last_mut().filter(|_| is_in_function) {
                function.extent.end = statement.span.end;
                is_in_function = statement.opcode != "FunctionEnd";
            }
        }
        entries
    }
}
