//! The input that is a named file. Its contents tell whether it is MLIR text, assembly or a binary.

use std::path::Path;
use std::sync::Arc;

use salsa::{Durability, Setter};
use spvweld_assembly::{Disassembler, is_assembly};
use spvweld_binary::{Definitions, Malformed, Object, is_binary, read_words};
use spvweld_diagnostics::limits::MAX_INPUT_BYTES;
use spvweld_diagnostics::{Diagnostic, codes};
use spvweld_spec::Target;

use crate::link::LinkModule;
use crate::{Database, Db, DeferredText, Position};

#[salsa::input(debug)]
pub struct File {
    /// The name that diagnostics show. Nothing is read from it.
    #[returns(deref)]
    pub path: String,
    pub contents: Contents,
    /// Whether the contents have ever changed.
    #[default]
    #[returns(copy)]
    pub(crate) was_edited: bool,
    /// What [`File::supply_objects`] has been given for these contents, by target.
    #[default]
    pub(crate) supplied_objects: Vec<(Option<Target>, Vec<LinkModule>)>,
    /// The IR that is used in place of parsing the text. See [`File::of_ir`].
    #[default]
    #[returns(as_deref)]
    pub(crate) given_ir: Option<Arc<crate::text::GivenIr>>,
}

impl File {
    /// The text, unless the file is assembly or not text at all.
    pub fn text(self, db: &dyn Db) -> Option<&Arc<String>> {
        match self.contents(db) {
            Contents::Text(text) => Some(text),
            Contents::Deferred(text) => Some(text.get()),
            _ => None,
        }
    }

    /// The text that the spans in this file count, be it MLIR or assembly.
    pub fn source_text(self, db: &dyn Db) -> Option<&Arc<String>> {
        match self.contents(db) {
            Contents::Assembly(text) => Some(text),
            _ => self.text(db),
        }
    }

    pub fn is_assembly(self, db: &dyn Db) -> bool {
        matches!(self.contents(db), Contents::Assembly(_))
    }

    /// Sets the contents if they differ, which salsa's setter does not ask, and says if they did.
    pub fn update(self, db: &mut Database, contents: Contents) -> bool {
        let differs = *self.contents(db) != contents;
        if differs {
            self.edit(db, contents);
        }
        differs
    }

    /// Sets the contents, as those of a file that will change again.
    pub fn edit(self, db: &mut Database, contents: Contents) {
        self.set_contents(db).with_durability(Durability::LOW).to(contents);
        if !self.was_edited(db) {
            self.set_was_edited(db).to(true);
        }
        if !self.supplied_objects(db).is_empty() {
            self.set_supplied_objects(db).to(Vec::new());
        }
    }

    /// A file that is expected to stay as it is. While other files are edited, nothing that was
    /// computed from it alone is even looked at again. Its first change ends that.
    pub fn at_rest(db: &Database, path: String, contents: Contents) -> File {
        File::builder(path, contents).durability(Durability::HIGH).new(db)
    }

    pub fn rename(self, db: &mut Database, path: String) {
        if self.path(db) != path {
            self.set_path(db).to(path);
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Contents {
    /// Without its byte-order mark, and with its line endings as they were.
    Text(Arc<String>),
    /// Like `Text`, but read on demand.
    Deferred(DeferredText),
    /// SPIR-V assembly, kept as `Text` is. Its words depend on the target, so a query makes them.
    Assembly(Arc<String>),
    /// Indexed as it is read, since every question about a binary needs the index.
    Binary(Arc<Object>),
    /// Neither UTF-8 text nor a well-formed binary, with what to report.
    Undecodable(Arc<Diagnostic<Position>>),
}

impl Contents {
    pub fn from_text(text: &str) -> Contents {
        Contents::too_large(text.len() as u64).unwrap_or_else(|| Contents::text(text.to_owned()))
    }

    pub fn from_bytes(bytes: &[u8]) -> Contents {
        Contents::too_large(bytes.len() as u64).unwrap_or_else(|| Contents::from_vec(bytes.into()))
    }

    /// Like [`Contents::from_bytes`], but text is not copied.
    pub fn from_vec(bytes: Vec<u8>) -> Contents {
        if let Some(refusal) = Contents::too_large(bytes.len() as u64) {
            return refusal;
        }
        if is_binary(&bytes) {
            return Contents::binary(Object::from_bytes(&bytes), || read_words(&bytes).ok());
        }
        match String::from_utf8(bytes) {
            Ok(text) => Contents::text(text),
            Err(error) => Contents::not_utf8(&error),
        }
    }

    /// A binary whose words, header included, are in memory already.
    pub fn from_words(words: Vec<u32>) -> Contents {
        Contents::too_large(size_of_val(&*words) as u64)
            .unwrap_or_else(|| Contents::binary(Object::from_words(words), || None))
    }

    /// The error for a file of `length` bytes if that is past the limit, so it need not be read.
    pub fn too_large(length: u64) -> Option<Contents> {
        (length > MAX_INPUT_BYTES).then(|| {
            let limit = MAX_INPUT_BYTES >> 30;
            let message = format!("the file is larger than the limit of {limit} GiB");
            Contents::Undecodable(
                Diagnostic::new(codes::syntax::LIMIT, Position::Whole, message).into(),
            )
        })
    }

    fn text(mut text: String) -> Contents {
        if text.starts_with('\u{feff}') {
            text.remove(0);
        }
        Contents::of_source(text.into())
    }

    /// MLIR text or assembly, whichever `text` is. It has no byte-order mark.
    pub fn of_source(text: Arc<String>) -> Contents {
        if is_assembly(&text) { Contents::Assembly(text) } else { Contents::Text(text) }
    }

    /// These contents in a file named `path`. The suffix `.spvasm` tells what text is where the
    /// text does not, as when it is being typed. MLIR has no module without a brace.
    pub fn named(self, path: &Path) -> Contents {
        let has_suffix = path.extension().is_some_and(|it| it.eq_ignore_ascii_case("spvasm"));
        match self {
            Contents::Text(text) if has_suffix && !text.contains('{') => Contents::Assembly(text),
            other => other,
        }
    }

    fn binary(
        indexed: Result<Object, Malformed>,
        words: impl FnOnce() -> Option<Vec<u32>>,
    ) -> Contents {
        match indexed {
            Ok(object) => Contents::Binary(object.into()),
            Err(malformed) => {
                let words = words().unwrap_or_default();
                let definitions = Definitions::of(&words);
                let disassembler = Disassembler::new(&words, &definitions);
                let locate = |word| Position::quoting(word, disassembler.excerpt(word));
                Contents::Undecodable(malformed.map_places(locate).into())
            }
        }
    }

    fn not_utf8(error: &std::string::FromUtf8Error) -> Contents {
        let valid = &error.as_bytes()[..error.utf8_error().valid_up_to()];
        let line = valid.iter().filter(|&&byte| byte == b'\n').count() + 1;
        let message = match error.as_bytes() {
            // Windows PowerShell's `>` writes this.
            [0xff, 0xfe, ..] | [0xfe, 0xff, ..] => "the file is in UTF-16; save it as UTF-8".into(),
            _ => format!("the file is not a SPIR-V binary, and line {line} is not UTF-8 text"),
        };
        Contents::Undecodable(
            Diagnostic::new(codes::syntax::ENCODING, Position::Whole, message).into(),
        )
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_kind_is_told_by_content() {
        assert_eq!(
            Contents::from_bytes(b"\xef\xbb\xbfa\r\n"),
            Contents::Text("a\r\n".to_owned().into())
        );
        let code = |bytes| match Contents::from_bytes(bytes) {
            Contents::Undecodable(diagnostic) => diagnostic.code,
            other => panic!("decoded as {other:?}"),
        };
        assert_eq!(code(&[3, 2, 0x23, 7, 1]), codes::syntax::BINARY);
        assert_eq!(code(b"caf\xe9"), codes::syntax::ENCODING);
    }
}
