//! The one parser of MLIR text. It builds IR as it reads, led by the op table, and never fails:
//! what it cannot read becomes a diagnostic and a broken op, and it goes on with the next.
//!
//! For the editor and the formatter it also records the extent of each node and where each name
//! is defined and used. Batch work leaves that off and pays nothing for it.

mod aliases;
mod attributes;
mod bindings;
mod cursor;
mod dialect_attributes;
mod dialect_types;
mod format;
mod generic;
mod indentation;
mod legacy;
mod literals;
mod locations;
mod opaque;
mod operations;
mod read_ahead;
mod regions;
mod scopes;
mod types;

use spvweld_diagnostics::{Diagnostic, Span};
use spvweld_syntax::lexer::next_token;
use spvweld_syntax::{NodeExtent, Token};

use crate::{BlockId, Body, Name, OpId, OpState, ValueRange};
pub use aliases::{Alias, AliasValue, Aliases};
pub use dialect_attributes::attribute_names;
pub use dialect_types::type_names;
pub use legacy::{Respelling, upgrade};
pub use read_ahead::parse_on_all_cores;
pub use regions::Argument;
pub use scopes::ValueUse;

/// A little less than the text of a typical op, by which tables are sized.
const BYTES_PER_OP: usize = 40;

#[derive(Clone, Copy, Default)]
pub struct ParseOptions<'a> {
    /// For a function that was cut out of a file, the aliases of that file.
    pub file_aliases: Option<&'a Aliases>,
    /// For a skeleton, the offset of each function's hole.
    pub holes: &'a [u32],
    /// Keeps the names of values and blocks, for printing.
    pub keep_names: bool,
    /// Fills [`Parse::record`].
    pub record: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Parse {
    pub body: Body,
    pub diagnostics: Vec<Diagnostic>,
    /// Of the file's aliases that a function uses, the one that is defined last, and where it
    /// is used. Only the skeleton can tell whether that is before the function.
    pub latest_alias: Option<(Name, Span)>,
    pub record: ParseRecord,
}

/// What the parser saw where.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct ParseRecord {
    /// In the order that they open, for [`spvweld_syntax::build_tree`].
    pub nodes: Vec<NodeExtent>,
    pub mentions: Vec<Mention>,
    /// The whole extent of each op.
    pub ops: Vec<(OpId, Span)>,
    /// What is in the spelling of 2021.
    pub respellings: Vec<Respelling>,
    pub expected_names: Vec<ExpectedNames>,
}

/// What could have stood in the place of an unknown enumerant.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ExpectedNames {
    pub span: Span,
    pub noun: Name,
    pub names: Vec<Name>,
}

/// A name in the text, and what it names.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Mention {
    pub span: Span,
    pub target: Target,
    pub is_definition: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Target {
    /// `%x`, which names several values if it is defined as `%x:2`.
    Values(ValueRange),
    Block(BlockId),
    Symbol(Name),
    /// With its `#` or `!`.
    Alias(Name),
    Enumerant(&'static crate::attributes::EnumDef, u32),
}

pub fn parse(text: &str, options: ParseOptions<'_>) -> Parse {
    Parser::new(text, options, (0..text.len()).into()).parse()
}

impl<'a> Parser<'a> {
    /// A parser at the start of `part`, with room for what that holds.
    fn new(text: &'a str, options: ParseOptions<'a>, part: Span) -> Parser<'a> {
        let length = part.len() as usize;
        Parser {
            text,
            options,
            token: next_token(text, part.start),
            previous_end: part.start,
            depth: 0,
            is_abandoned: false,
            follows_indentation: false,
            has_unclosed_region: false,
            ahead: Default::default(),
            body: Body::with_capacity(length / BYTES_PER_OP + options.holes.len()),
            block: Body::ROOT,
            resume: 0,
            old_op: None,
            last_enumerants: [0; 2],
            context: operations::Context::default(),
            scopes: scopes::Scopes::new(text, length.min(1 << 14) / BYTES_PER_OP),
            given: format::Given::default(),
            expansion: aliases::Expansion::default(),
            enclosing_structs: Vec::new(),
            pending_symbols: Vec::new(),
            late_locations: Vec::new(),
            awaited_aliases: Default::default(),
            diagnostics: Vec::new(),
            latest_alias: None,
            record: ParseRecord::default(),
        }
    }

    /// Reads the whole text.
    fn parse(mut self) -> Parse {
        self.top_level();
        if !self.has_unclosed_region {
            return self.finish();
        }
        // The end of the text is where a `}` is missed, but seldom where it belongs.
        let mut by_indentation = Parser::new(self.text, self.options, (0..self.text.len()).into());
        by_indentation.follows_indentation = true;
        by_indentation.top_level();
        let is_better = by_indentation.diagnostics.len() <= self.diagnostics.len();
        if is_better { by_indentation.finish() } else { self.finish() }
    }

    fn finish(self) -> Parse {
        let Parser { mut body, mut diagnostics, latest_alias, record, .. } = self;
        if self.is_abandoned {
            // What was read may be just within the limit, and no more work is to be spent on it.
            let whole = body.all_ops_mut().filter(|op| op.state == OpState::Whole);
            whole.for_each(|op| op.state = OpState::Broken);
        }
        diagnostics.sort_by_key(|diagnostic| diagnostic.place.start);
        Parse { body, diagnostics, latest_alias, record }
    }
}

/// The error has been reported, and the op that it is in cannot be read further.
#[derive(Clone, Copy, Debug)]
pub struct Failed;

pub type Parsed<T = ()> = Result<T, Failed>;

pub struct Parser<'a> {
    text: &'a str,
    options: ParseOptions<'a>,
    token: Token,
    previous_end: u32,
    depth: u32,
    /// A limit was passed, so the rest of the text is not read and nothing more is reported.
    is_abandoned: bool,
    /// A region also ends where the indentation says so, with an error.
    follows_indentation: bool,
    has_unclosed_region: bool,
    ahead: read_ahead::FunctionsAhead<'a>,
    pub(crate) body: Body,
    /// The block that ops are being added to.
    block: BlockId,
    /// Where recovery from an error in the current op starts: after its name or its last region.
    resume: u32,
    /// Where the name of the last op in the spelling of 2021 starts.
    old_op: Option<u32>,
    /// The last case and the last flag that were read.
    last_enumerants: [u32; 2],
    context: operations::Context,
    scopes: scopes::Scopes<'a>,
    given: format::Given,
    expansion: aliases::Expansion,
    enclosing_structs: Vec<&'a str>,
    /// The symbols that the ops now being read have mentioned.
    pending_symbols: Vec<(Name, Span)>,
    /// Ops whose location is an alias that may be defined further on.
    late_locations: Vec<(Option<OpId>, Token)>,
    /// Aliases that opaque text has mentioned before their definition, as a location may.
    awaited_aliases: rustc_hash::FxHashSet<&'a str>,
    diagnostics: Vec<Diagnostic>,
    latest_alias: Option<(Name, Span)>,
    record: ParseRecord,
}
