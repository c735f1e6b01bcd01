//! A link in one call, whose diagnostics can be printed without the database.

use std::fmt;

use rspirv::dr;
use spvweld_db::link::{LinkGroup, LinkOutput, OutputKind, check_and_link};
use spvweld_db::{Database, Location, Position};
use spvweld_diagnostics::{Diagnostic, Severity};

use crate::{Unrepresentable, module_of};

#[derive(Clone, Debug)]
pub struct LinkedModule {
    pub module: dr::Module,
    /// The warnings and notes of the inputs and of the link.
    pub warnings: Vec<PrintableDiagnostic>,
}

/// Why a link gives no module.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum LinkError {
    /// The errors of the inputs or of the link, and the warnings among them.
    Diagnostics(Vec<PrintableDiagnostic>),
    Unrepresentable(Unrepresentable),
}

/// It prints as `kernel, word 13: error[CODE]: message`, with a line for each related place and
/// for the help.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct PrintableDiagnostic(pub Diagnostic<NamedPlace>);

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct NamedPlace {
    /// The path that the file was created with.
    pub file: String,
    pub position: Position,
    /// For a position in a text, its line and its column in characters, both counted from 1.
    pub line_and_column: Option<(usize, usize)>,
}

/// Checks the files of `group` and links them. After a change to a file, a second call repeats only
/// the work that the change affects.
pub fn link(db: &Database, group: LinkGroup) -> Result<LinkedModule, LinkError> {
    let linked = check_and_link(db, group, OutputKind::Binary);
    let printable =
        |it: Diagnostic<Location>| PrintableDiagnostic(it.map_places(|at| NamedPlace::of(db, at)));
    let diagnostics = linked.diagnostics.into_iter().map(printable).collect();
    let Some(LinkOutput::Binary(words)) = linked.output else {
        return Err(LinkError::Diagnostics(diagnostics));
    };
    let module = module_of(&words.words()).map_err(LinkError::Unrepresentable)?;
    Ok(LinkedModule { module, warnings: diagnostics })
}

impl NamedPlace {
    fn of(db: &Database, Location { file, position }: Location) -> NamedPlace {
        let before = match (&position, file.source_text(db)) {
            (Position::Text(span), Some(text)) => text.get(..span.start as usize),
            _ => None,
        };
        let line_and_column = before.map(|before| {
            let column = before.chars().rev().take_while(|&it| it != '\n').count();
            (before.matches('\n').count() + 1, column + 1)
        });
        NamedPlace { file: file.path(db).to_owned(), position, line_and_column }
    }
}

impl fmt::Display for NamedPlace {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (&self.position, self.line_and_column) {
            (_, Some((line, column))) => write!(f, "{}:{line}:{column}", self.file),
            (Position::Word(position), _) => write!(f, "{}, word {}", self.file, position.word),
            _ => f.write_str(&self.file),
        }
    }
}

impl fmt::Display for PrintableDiagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Diagnostic { code, severity, message, place, related, help, .. } = &self.0;
        let severity = match severity {
            Severity::Error => "error",
            Severity::Warning => "warning",
            Severity::Info => "info",
        };
        write!(f, "{place}: {severity}[{code}]: {message}")?;
        related.iter().try_for_each(|it| write!(f, "\n  {}: {}", it.place, it.message))?;
        help.iter().try_for_each(|help| write!(f, "\n  help: {help}"))
    }
}

impl fmt::Display for LinkError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            LinkError::Diagnostics(diagnostics) => {
                f.write_str("the link failed")?;
                diagnostics.iter().try_for_each(|it| write!(f, "\n{it}"))
            }
            LinkError::Unrepresentable(error) => write!(f, "{error}"),
        }
    }
}

impl std::error::Error for LinkError {}
