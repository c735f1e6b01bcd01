//! From IR to SPIR-V words, a function at a time.
//!
//! [`encode_function`] needs nothing but the function. It gives a [`Fragment`] with ids of its
//! own, and the same words as a small module for the requirements rule to read. [`assemble`] then
//! declares a module's globals and copies its fragments in, giving each id its final number.
//!
//! Both work on text with errors: an op that is broken, rejected or has no binary form is left
//! out, and the rest is encoded. A result says whether it is complete.

mod code;
mod declarations;
mod function;
pub mod instructions;
mod locations;
mod module;

use spvweld_diagnostics::Diagnostic;
use spvweld_diagnostics::codes::target::NO_BINARY_FORM;

pub use code::Origins;
pub use declarations::decorations::{argument_decorations, decoration_attribute, decoration_named};
pub use function::{EncodedFunction, Fragment, encode_function};
pub use module::{Assembled, Bodies, EncodedSymbol, ModuleSource, assemble};

/// Why something could not be encoded.
#[derive(Clone, Debug)]
enum Unencodable {
    Because(String),
    /// The cause has its own diagnostic.
    Reported,
}

type Encoded<T = ()> = Result<T, Unencodable>;

#[cold]
fn unencodable(message: impl Into<String>) -> Unencodable {
    Unencodable::Because(message.into())
}

impl Unencodable {
    fn at<P>(self, place: P) -> Option<Diagnostic<P>> {
        match self {
            Unencodable::Because(message) => Some(Diagnostic::new(NO_BINARY_FORM, place, message)),
            Unencodable::Reported => None,
        }
    }
}
