//! The files that hold one module as words: binaries, and assembly.

use std::sync::Arc;

use spvweld_assembly::{AssembledText, HeaderComments};
use spvweld_binary::{HEADER_WORDS, Object};
use spvweld_diagnostics::codes::target::EMPTY_FILE;
use spvweld_diagnostics::{Diagnostic, Span};
use spvweld_spec::{Target, Version};

use crate::{Contents, Db, File, WordLocator};

/// A file as the source of words. Any other file than a binary or assembly has none.
#[salsa::interned(debug)]
pub struct WordFile<'db> {
    #[returns(copy)]
    pub file: File,
    /// The version of assembly that has no comment to give it one.
    #[returns(copy)]
    default_version: Option<Version>,
}

impl<'db> WordFile<'db> {
    /// `file` as it is read for `target`.
    pub fn of(db: &'db dyn Db, file: File, target: Option<&Target>) -> WordFile<'db> {
        let target = target.filter(|_| takes_version_from_target(db, file));
        WordFile::new(db, file, target.map(Target::version))
    }

    /// The module, unless it is assembly with errors.
    pub fn object(self, db: &'db dyn Db) -> Option<&'db Arc<Object>> {
        match self.file(db).contents(db) {
            Contents::Binary(object) => Some(object),
            _ => assemble(db, self)?.object.as_ref(),
        }
    }

    /// What has become of the file, if it is assembly.
    pub fn assembled(self, db: &'db dyn Db) -> Option<&'db Assembled> {
        assemble(db, self)
    }

    pub fn locator(self, db: &'db dyn Db) -> Option<WordLocator<'db>> {
        let object = self.object(db)?;
        Some(WordLocator::new(object, assemble(db, self).map(|it| &*it.source)))
    }
}

/// Whether `file` is assembly without a comment that gives its version.
#[salsa::tracked(returns(copy))]
pub(crate) fn takes_version_from_target(db: &dyn Db, file: File) -> bool {
    matches!(file.contents(db), Contents::Assembly(text)
        if HeaderComments::of(text).declared_version().is_none())
}

#[derive(Debug, PartialEq, Eq)]
pub struct Assembled {
    pub source: Arc<AssembledText>,
    /// `None` if there are errors.
    pub object: Option<Arc<Object>>,
    /// The mistakes that keep the text from being a well-formed module.
    pub errors: Vec<Diagnostic>,
}

/// Turns assembly into an object.
#[salsa::tracked(returns(as_ref))]
fn assemble<'db>(db: &'db dyn Db, words: WordFile<'db>) -> Option<Assembled> {
    let Contents::Assembly(text) = words.file(db).contents(db) else { return None };
    let mut assembly = spvweld_assembly::assemble(text, words.default_version(db));
    let (words, mut errors) =
        (std::mem::take(&mut assembly.words), std::mem::take(&mut assembly.errors));
    let source = Arc::new(AssembledText { text: Arc::clone(text), assembly });
    if errors.is_empty() && words.len() == HEADER_WORDS {
        let help = "a comment ends only at a line feed, so save the file with LF or CRLF";
        let help = (text.contains('\r') && !text.contains('\n')).then(|| help.to_owned());
        let error = Diagnostic::new(EMPTY_FILE, Span::at(0), "the file has no instructions");
        errors.push(error.with_help(help));
    }
    db.unwind_if_revision_cancelled();
    let indexed = errors.is_empty().then(|| Object::from_words(words));
    let object = indexed.and_then(|it| it.map_err(|it| errors.push(in_text(&source, *it))).ok());
    Some(Assembled { source, object: object.map(Arc::new), errors })
}

/// The reader of words speaks of a binary, which the user has not written.
fn in_text(source: &AssembledText, malformed: Diagnostic<u32>) -> Diagnostic {
    let mut error = source.translate(malformed);
    error.message = error
        .message
        .replace("the binary is cut short inside this function", "this function has no end")
        .replace("the binary", "the module");
    error
}
