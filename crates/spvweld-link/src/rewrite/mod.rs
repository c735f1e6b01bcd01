//! The edits that the options ask for, and those that an input needs to keep its meaning beside the
//! others, made before anything is compared. Most inputs need none, and are not read here. Ids keep
//! their numbers.

mod amendments;
mod buffer_block;
mod layout;
mod memory_model;
mod removed;
mod specialize;
mod stripping;
mod subgroups;
pub(crate) mod workgroup_size;

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::sync::Arc;

use spvweld_binary::{Id, Instruction, Object, Writer, header};
use spvweld_diagnostics::codes;
use spvweld_spec::Version;
use spvweld_spec::spirv::Op;
use spvweld_validate::Proviso;

pub use self::amendments::FlagChange;
pub(crate) use self::amendments::{Amendment, amend};
use self::memory_model::OtherInputs;
pub use self::specialize::with_default_values;
use self::stripping::Stripping;
use self::workgroup_size::SizeRewrite;
use crate::graph::{InputChange, InputIndex};
use crate::mend::{undeclared_promises, version_of_code};
use crate::resolve::Models;
use crate::selection::Selection;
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

/// Why an input cannot be rewritten.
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
    pub(crate) is_judged_alone: bool,
    is_left_out: bool,
    stripping: Stripping,
    values: specialize::Values,
    size_rewrite: Option<SizeRewrite>,
    output_version: Version,
    /// If the memory model is to be upgraded, what that has to know of the other inputs.
    upgrade: Option<OtherInputs>,
}

/// What an [`IndexJob`] gives.
pub struct IndexedInput {
    pub(crate) index: Arc<InputIndex>,
    /// If there is one, the input is linked as it was given.
    refusal: Option<(Step, Refusal)>,
}

/// The part of an [`IndexJob`] that has been refused.
#[derive(Clone, Copy)]
enum Step {
    Strip,
    Specialize,
    Raise,
    Upgrade,
}

/// Decides the rewrites of each input. The version may rise for the sake of one.
pub(crate) fn index_jobs(
    inputs: &[LinkInput],
    options: &Options,
    selection: &Selection,
    models: &mut Models,
    diagnostics: &mut Vec<Diagnostic>,
) -> Vec<IndexJob> {
    let values = specialize::values_of_inputs(inputs, options, selection, diagnostics);
    let size_rewrites =
        workgroup_size::decide(inputs, options, selection, &values, models, diagnostics);
    if !options.use_highest_version && !models.is_opencl() {
        let goal = Goal::new(inputs, models.version);
        subgroups::report(selection.taking_part(inputs), &goal, diagnostics);
    }
    let upgraded = inputs.iter().filter(|it| models.upgrades(it));
    let others = OtherInputs::new(upgraded.map(|it| &*it.object), &selection.entry_points);
    let job = |(index, (input, values)): (usize, (&LinkInput, _))| IndexJob {
        object: Arc::clone(&input.object),
        form: input.form,
        provisos: Arc::clone(&input.provisos),
        is_judged_alone: input.is_judged_alone,
        is_left_out: selection.is_left_out[index],
        stripping: Stripping {
            debug: options.strip_debug,
            non_semantic: options.strip_nonsemantic,
        },
        values,
        size_rewrite: size_rewrites[index],
        output_version: models.version,
        upgrade: models.upgrades(input).then_some(others),
    };
    inputs.iter().zip(values).enumerate().map(job).collect()
}

impl IndexJob {
    pub fn run(&self) -> IndexedInput {
        let (object, change, refusal) = match self.rewritten() {
            Ok((Cow::Owned(object), change)) => (Arc::new(object), change, None),
            unchanged => (Arc::clone(&self.object), InputChange::None, unchanged.err()),
        };
        IndexedInput { index: InputIndex::of(&object, change), refusal }
    }

    fn rewritten(&self) -> Result<(Cow<'_, Object>, InputChange), (Step, Refusal)> {
        if self.is_left_out {
            let mut words = header(self.output_version, 1).to_vec();
            words.instruction(Op::MemoryModel, self.object.memory_model().words_from(1));
            let empty = Object::from_words(words).expect("a memory model alone is a module");
            return Ok((Cow::Owned(empty), InputChange::LeftOut));
        }
        let stripped = self.stripping.apply(&self.object).map_err(|it| (Step::Strip, it))?;
        let mut object = stripped.map_or(Cow::Borrowed(&*self.object), Cow::Owned);
        let mut change = InputChange::Stripped;
        let mut apply = |step, rewrite: &dyn Fn(&mut Edits<'_>) -> Result<(), Refusal>| {
            if let Some(new) = edited(&object, rewrite).map_err(|it| (step, it))? {
                (object, change) = (Cow::Owned(new), InputChange::Edited);
            }
            Ok(())
        };
        if !self.values.is_empty() {
            apply(Step::Specialize, &|edits| specialize::rewrite(edits, &self.values, self.form))?;
        }
        let own_version = version_of_code(&self.object);
        let is_crossed = |version| own_version < version && version <= self.output_version;
        let raises = RAISES.iter().filter(|it| is_crossed(it.0)).map(|it| it.1);
        // A binary has been mended already.
        let mends = (self.form != Form::Binary).then_some(drop_undeclared_promises as Rewrite);
        let sizes = self.size_rewrite.map(SizeRewrite::rewrite);
        for rewrite in mends.into_iter().chain(sizes).chain(raises) {
            apply(Step::Raise, &rewrite)?;
        }
        if let Some(others) = self.upgrade {
            apply(Step::Upgrade, &|edits| memory_model::rewrite(edits, others))?;
        }
        Ok((object, change))
    }
}

fn drop_undeclared_promises(edits: &mut Edits<'_>) -> Result<(), Refusal> {
    undeclared_promises(edits.object).into_iter().for_each(|promise| _ = edits.replace(promise));
    Ok(())
}

/// An error for each input that could not be rewritten for an output of `version`.
pub(crate) fn refusals(
    inputs: &[LinkInput],
    indexed: &[&IndexedInput],
    version: Version,
) -> Vec<Diagnostic> {
    let goal = Goal::new(inputs, version);
    let refusal = |(index, input): (usize, &LinkInput)| {
        let (step, Refusal { id, reason }) = indexed[index].refusal.as_ref()?;
        let word = input.object.definitions().offset(*id).unwrap_or(0);
        let place = InputPlace { input: index, word };
        let (code, verb) = match step {
            Step::Raise => return Some(goal.refusal(input, place, reason)),
            Step::Strip => (codes::target::NO_BINARY_FORM, "stripped"),
            Step::Specialize => (codes::link::SPECIALIZATION, "specialized"),
            Step::Upgrade => (codes::link::MODEL_MISMATCH, "upgraded to the memory model Vulkan"),
        };
        Some(Diagnostic::new(code, place, format!("`{}` cannot be {verb}: {reason}", input.name)))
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

/// The object that `rewrite` makes, unless it changes nothing.
fn edited(
    object: &Object,
    rewrite: impl FnOnce(&mut Edits<'_>) -> Result<(), Refusal>,
) -> Result<Option<Object>, Refusal> {
    let mut edits = Edits { object, by_offset: BTreeMap::new(), next_id: object.bound() };
    rewrite(&mut edits)?;
    if edits.by_offset.is_empty() {
        return Ok(None);
    }
    let most_added: usize = edits.by_offset.values().map(Vec::len).sum();
    let (mut words, mut copied) = (Vec::with_capacity(object.words().len() + most_added), 0);
    for (&offset, replacement) in &edits.by_offset {
        words.extend_from_slice(&object.words()[copied..offset as usize]);
        words.extend_from_slice(replacement);
        copied = object.instruction(offset).end() as usize;
    }
    words.extend_from_slice(&object.words()[copied..]);
    words[HEADER_BOUND] = edits.next_id;
    let reason = "it has too many ids, or operands of the wrong kind";
    Object::from_words(words).map(Some).map_err(|_| Refusal { id: 0, reason })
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
