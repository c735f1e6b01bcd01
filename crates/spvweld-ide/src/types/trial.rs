//! What `check` would say of an op if it had other types.
//!
//! An op's row does not know all of its rules. Some involve the blocks that it branches to, and
//! others are the specification's, which MLIR does not enforce. So the edited function is checked
//! in a database of its own.

use spvweld_db::{Contents, Database, File, Position};
use spvweld_diagnostics::codes::{target, verify};
use spvweld_diagnostics::{Code, Edit, Span};
use spvweld_ir::Attribute;

use super::site::TypeSite;

/// The errors that may be about the types of an op that the parser has accepted.
pub(super) const TYPE_ERRORS: [Code; 3] = [verify::TYPE, verify::SYMBOL, target::OPERAND];

pub(super) struct Trial<'a> {
    site: &'a TypeSite<'a>,
    db: Database,
    file: File,
    /// The text of the file before the op, without the functions that do not matter to it.
    before: String,
    /// The same, after the op's types.
    after: String,
}

impl<'a> Trial<'a> {
    pub(super) fn new(site: &'a TypeSite<'a>) -> Trial<'a> {
        let (part, source) = (site.part, site.part.source);
        let is_needed = |function: usize| {
            let name = source.function_attributes(function).get("sym_name");
            part.function == Some(function)
                || name.and_then(Attribute::as_string).is_none_or(|it| part.text.contains(&**it))
        };
        let needed_text = |mut start: u32, end: u32| {
            let mut text = String::new();
            for (function, placed) in source.functions().iter().enumerate() {
                if start <= placed.span.start && placed.span.end <= end && !is_needed(function) {
                    text.push_str(&source.text[start as usize..placed.span.start as usize]);
                    start = placed.span.end;
                }
            }
            text + &source.text[start as usize..end as usize]
        };
        let op = part.to_file(Span::new(site.op.span.start, site.span.end));
        let (before, after) =
            (needed_text(0, op.start), needed_text(op.end, source.text.len() as u32));
        let db = Database::default();
        let file = File::new(&db, String::new(), Contents::from_text(""));
        Trial { site, db, file, before, after }
    }

    /// Whether `check` finds nothing wrong with the op's types after `edits`, which are in order.
    pub(super) fn accepts(&mut self, edits: &[Edit]) -> bool {
        let TypeSite { part, op, span, storage_classes, .. } = self.site;
        part.source.db.unwind_if_revision_cancelled();
        let edited = part.text_with(&[storage_classes, edits].concat());
        let end = edited.len() - (part.text.len() - span.end as usize);
        let op_text = &edited[op.span.start as usize..end];
        let text = [&self.before, op_text, &self.after].concat();
        self.file.update(&mut self.db, Contents::from_text(&text));
        let op_range = self.before.len()..self.before.len() + op_text.len();
        !spvweld_db::check(&self.db, self.file).iter().any(|found| {
            let is_on_op = matches!(found.place.position, Position::Text(at) if op_range.contains(&(at.start as usize)));
            is_on_op && found.is_error() && TYPE_ERRORS.contains(&found.code)
        })
    }
}
