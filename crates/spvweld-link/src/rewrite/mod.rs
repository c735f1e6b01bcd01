//! Edits that an input needs to keep its meaning beside the others, made before anything is
//! compared. Most inputs need none, and are not read here. Ids keep their numbers.

mod amendments;
mod buffer_block;
mod layout;
mod removed;
mod subgroups;
pub(crate) mod workgroup_size;

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::sync::Arc;

use spvweld_binary::{HEADER_WORDS, Id, Instruction, Object};
use spvweld_diagnostics::codes;
use spvweld_spec::Version;
use spvweld_validate::Proviso;

pub use self::amendments::FlagChange;
pub(crate) use self::amendments::{Amendment, amend};
use self::workgroup_size::SizeRewrite;
use crate::graph::InputIndex;
use crate::mend::undeclared_promises;
use crate::resolve::Models;
use crate::{Diagnostic, Form, InputPlace, LinkInput, Options};

/// The index of the id bound in the header.
pub(crate) const HEADER_BOUND: usize = 3;

type Rewrite = fn(&mut Edits<'_>) -> Result<(), Refusal>;

/// What each version took away, and the rewrite for older code.
const RAISES: [(Version, Rewrite); 4] = [
    (Version::V1_4, buffer_block::rewrite),
    (Version::V1_4, removed::rewrite_for_1_4),
    (Version::V1_5, layout::rewrite),
    (Version::V1_6, removed::rewrite_for_1_6),
];

/// Why an input cannot be raised.
struct Refusal {
    /// The id at fault.
    id: Id,
    reason: &'static str,
}

/// The work of making one input ready for [`crate::Survey::resolve`].
#[derive(PartialEq, Eq)]
pub struct IndexJob {
    pub(crate) object: Arc<Object>,
    pub(crate) form: Form,
    pub(crate) provisos: Arc<[Proviso]>,
    size_rewrite: Option<SizeRewrite>,
    output_version: Version,
}

/// What an [`IndexJob`] gives.
pub struct IndexedInput {
    pub(crate) index: Arc<InputIndex>,
    /// If there is one, the input is linked as it was given.
    refusal: Option<Refusal>,
}

/// Decides the rewrites of each input. The version may rise for the sake of one.
pub(crate) fn index_jobs(
    inputs: &[LinkInput],
    options: &Options,
    models: &mut Models,
    diagnostics: &mut Vec<Diagnostic>,
) -> Vec<IndexJob> {
    let size_rewrites = workgroup_size::decide(inputs, options, models, diagnostics);
    if !options.use_highest_version && !models.is_opencl() {
        subgroups::report(inputs, &Goal::new(inputs, models.version), diagnostics);
    }
    let job = |(input, size_rewrite): (&LinkInput, _)| IndexJob {
        object: Arc::clone(&input.object),
        form: input.form,
        provisos: Arc::clone(&input.provisos),
        size_rewrite,
        output_version: models.version,
    };
    inputs.iter().zip(size_rewrites).map(job).collect()
}

impl IndexJob {
    pub fn run(&self) -> IndexedInput {
        let is_crossed =
            |version| self.object.version() < version && version <= self.output_version;
        let raises = RAISES.iter().filter(|it| is_crossed(it.0)).map(|it| it.1);
        // A binary has been mended already.
        let mends = (self.form != Form::Binary).then_some(drop_undeclared_promises as Rewrite);
        let sizes = self.size_rewrite.map(SizeRewrite::rewrite);
        let mut rewrites = mends.into_iter().chain(sizes).chain(raises);
        match rewrites.try_fold(Cow::Borrowed(&*self.object), edited) {
            Ok(Cow::Owned(object)) => {
                IndexedInput { index: InputIndex::of(&Arc::new(object), true), refusal: None }
            }
            unchanged => IndexedInput {
                index: InputIndex::of(&self.object, false),
                refusal: unchanged.err(),
            },
        }
    }
}

fn drop_undeclared_promises(edits: &mut Edits<'_>) -> Result<(), Refusal> {
    undeclared_promises(edits.object).into_iter().for_each(|promise| _ = edits.replace(promise));
    Ok(())
}

/// An error for each input that could not be raised to `version`.
pub(crate) fn refusals(
    inputs: &[LinkInput],
    indexed: &[&IndexedInput],
    version: Version,
) -> Vec<Diagnostic> {
    let goal = Goal::new(inputs, version);
    let refusal = |(index, input): (usize, &LinkInput)| {
        let Refusal { id, reason } = indexed[index].refusal.as_ref()?;
        let word = input.object.definitions().offset(*id).unwrap_or(0);
        Some(goal.refusal(input, InputPlace { input: index, word }, reason))
    };
    inputs.iter().enumerate().filter_map(refusal).collect()
}

/// The version of the output.
struct Goal<'a> {
    version: Version,
    /// The index and name of the first input of that version.
    newest: Option<(usize, &'a str)>,
}

impl Goal<'_> {
    fn new(inputs: &[LinkInput], version: Version) -> Goal<'_> {
        let newest = inputs.iter().position(|input| input.object.version() == version);
        Goal { version, newest: newest.map(|index| (index, &*inputs[index].name)) }
    }

    fn refusal(&self, input: &LinkInput, place: InputPlace, reason: &str) -> Diagnostic {
        let (name, own, goal) = (&input.name, input.object.version(), self.version);
        let of =
            self.newest.map(|(_, name)| format!(", the version of `{name}`")).unwrap_or_default();
        let message =
            format!("`{name}` cannot be raised from SPIR-V {own} to {goal}{of}: {reason}");
        let error = Diagnostic::new(codes::link::VERSION, place, message)
            .with_help("compile the inputs for one version".to_owned());
        match self.newest {
            Some((input, _)) => {
                error.with_related(InputPlace { input, word: 1 }, format!("this is {goal}"))
            }
            None => error,
        }
    }
}

fn edited(
    object: Cow<'_, Object>,
    rewrite: impl FnOnce(&mut Edits<'_>) -> Result<(), Refusal>,
) -> Result<Cow<'_, Object>, Refusal> {
    let mut edits = Edits { object: &object, by_offset: BTreeMap::new(), next_id: object.bound() };
    rewrite(&mut edits)?;
    if edits.by_offset.is_empty() {
        return Ok(object);
    }
    let mut words = object.words()[..HEADER_WORDS].to_vec();
    words[HEADER_BOUND] = edits.next_id;
    for instruction in object.instructions() {
        let edited = edits.by_offset.get(&instruction.offset);
        words.extend(edited.map_or(instruction.words, Vec::as_slice));
    }
    let reason = "it has too many ids, or operands of the wrong kind";
    Object::from_words(words).map(Cow::Owned).map_err(|_| Refusal { id: 0, reason })
}

/// Replacements for instructions. An object sorts instructions into sections by opcode, so a new
/// decoration or execution mode may go beside any module-level instruction.
struct Edits<'a> {
    object: &'a Object,
    by_offset: BTreeMap<u32, Vec<u32>>,
    next_id: Id,
}

impl Edits<'_> {
    fn new_id(&mut self) -> Id {
        self.next_id += 1;
        self.next_id - 1
    }

    /// The words that stand for the instruction, which are at first its own.
    fn edit(&mut self, instruction: Instruction<'_>) -> &mut Vec<u32> {
        self.by_offset.entry(instruction.offset).or_insert_with(|| instruction.words.to_vec())
    }

    /// Removes the instruction, and gives the words to write in its place.
    fn replace(&mut self, instruction: Instruction<'_>) -> &mut Vec<u32> {
        let words = self.edit(instruction);
        words.clear();
        words
    }
}

/// Every instruction of every function.
pub(crate) fn code(object: &Object) -> impl Iterator<Item = Instruction<'_>> {
    object.functions().iter().flat_map(|function| object.body(function))
}
