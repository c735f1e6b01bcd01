//! Mends the faults of an input that real compilers ship, and whose repair changes no meaning.
//!
//! It is for an input that has errors, so a valid one pays nothing. The result takes the place of
//! the input in the link.

mod debug_info;
mod declarations;
mod promises;
mod version;

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};
use spvweld_binary::{AppliedDecoration, HEADER_WORDS, Id, Instruction, Object, Writer, view};
use spvweld_diagnostics::{Diagnostic, codes};
use spvweld_spec::spirv::Op;
use spvweld_spec::{Target, Version};
use spvweld_validate::{Proviso, Validator, at_instructions};

use crate::rewrite::HEADER_BOUND;
pub(crate) use promises::undeclared_promises;
pub(crate) use version::version_of_code;

/// The index of the version in the header.
const HEADER_VERSION: usize = 1;

/// An input after its repairs.
#[derive(Debug, PartialEq, Eq)]
pub struct Mended {
    pub object: Arc<Object>,
    pub provisos: Arc<[Proviso]>,
    /// A warning for each repair, and what is still wrong, at the words of the input as it was given.
    pub diagnostics: Vec<Diagnostic<u32>>,
    /// The offset of each instruction, and the one that it had.
    origins: Vec<(u32, u32)>,
}

impl Mended {
    /// Where the instruction that holds `word` was in the input as it was given.
    pub fn origin(&self, word: u32) -> u32 {
        let before = &self.origins[..self.origins.partition_point(|it| it.0 <= word)];
        before.last().map_or(word, |it| it.1)
    }
}

/// Gives nothing if there is nothing to mend. `target` has only the rules that the user has relaxed.
pub fn mend(object: &Object, target: &Target) -> Option<Mended> {
    let mut repairs = Repairs::new(object);
    repairs.raise_version();
    repairs.fit_interfaces();
    repairs.merge_repeated_types();
    repairs.drop_repeated_decorations();
    repairs.drop_undeclared_promises();
    repairs.order_debug_sections();
    repairs.order_debug_instructions();
    repairs.spell_missing_linkage_names();
    let mut mended = repairs.apply(target)?;
    while repairs.drop_broken_debug_info(&mended.diagnostics) {
        let Some(without) = repairs.apply(target) else { break };
        mended = without;
    }
    mended.diagnostics.iter().any(|it| it.code == codes::link::MENDED).then_some(mended)
}

/// The warnings for the interface lists and the promises that do not fit the version, if nothing
/// else is wrong with `object`. Text needs no more than these, since every link of it writes each
/// list anew and leaves such promises out.
pub fn mend_text(object: &Object, target: &Target) -> Option<Vec<Diagnostic<u32>>> {
    let mut repairs = Repairs::new(object);
    repairs.fit_interfaces();
    repairs.drop_undeclared_promises();
    let is_mended = !repairs.warnings.is_empty()
        && !repairs.apply(target)?.diagnostics.iter().any(Diagnostic::is_error);
    is_mended.then_some(repairs.warnings)
}

/// Edits to `object`, by the offsets of its instructions.
struct Repairs<'a> {
    object: &'a Object,
    version: Version,
    /// Every instruction, in the order in which it is written.
    order: Vec<Instruction<'a>>,
    removed: FxHashSet<u32>,
    /// The new interface list of an entry point.
    interfaces: FxHashMap<u32, Vec<Id>>,
    /// The id that each use of a removed id becomes.
    replacements: FxHashMap<Id, Id>,
    /// The offsets of the operands that become a new, empty `OpString`.
    emptied: FxHashSet<u32>,
    warnings: Vec<Diagnostic<u32>>,
}

impl<'a> Repairs<'a> {
    fn new(object: &'a Object) -> Repairs<'a> {
        Repairs {
            object,
            version: object.version(),
            order: object.instructions().collect(),
            removed: FxHashSet::default(),
            interfaces: FxHashMap::default(),
            replacements: FxHashMap::default(),
            emptied: FxHashSet::default(),
            warnings: Vec::new(),
        }
    }

    /// Gives one warning for all the faults of a kind, at the first, since a compiler that makes one
    /// makes many.
    fn warn(&mut self, offsets: &[u32], fault: &str, repair: &str) {
        let Some(&first) = offsets.iter().min() else { return };
        let others = match offsets.len() - 1 {
            0 => String::new(),
            count => format!(" (and {count} more like it)"),
        };
        let message = format!("{fault}{others}; the link {repair}");
        self.warnings.push(Diagnostic::new(codes::link::MENDED, first, message));
    }

    /// Removes the instruction, and the names and decorations of its result.
    fn remove(&mut self, instruction: Instruction<'_>) {
        let (object, range) = (self.object, instruction.range());
        self.removed.insert(instruction.offset);
        self.removed.extend(object.names_within(range.clone()).map(|it| it.instruction.offset));
        let decorations = object.decorations_within(range).filter(AppliedDecoration::is_direct);
        self.removed.extend(decorations.map(|it| it.instruction.offset));
    }

    /// Appends the words of the instruction, with the ids that replace others.
    fn append(&self, instruction: Instruction<'_>, words: &mut Vec<u32>) {
        let start = words.len();
        words.extend(instruction.words);
        self.object.for_each_id(instruction.range(), |offset| {
            let word = &mut words[start + (offset - instruction.offset) as usize];
            *word = match self.emptied.contains(&offset) {
                true => self.object.bound(),
                false => self.replacements.get(word).copied().unwrap_or(*word),
            };
        });
    }

    /// The repaired module, checked. It gives nothing if that would be malformed.
    fn apply(&self, target: &Target) -> Option<Mended> {
        let (mut words, mut origins) = (self.object.words()[..HEADER_WORDS].to_vec(), Vec::new());
        words[HEADER_VERSION] = self.version.word();
        let mut lacks_empty_string = !self.emptied.is_empty();
        for &instruction in self.order.iter().filter(|it| !self.removed.contains(&it.offset)) {
            if instruction.is(Op::String) && std::mem::take(&mut lacks_empty_string) {
                words[HEADER_BOUND] = words[HEADER_BOUND].max(self.object.bound() + 1);
                words.instruction(Op::String, &[self.object.bound(), 0]);
            }
            let start = words.len();
            origins.push((start as u32, instruction.offset));
            self.append(instruction, &mut words);
            if let Some(interface) = self.interfaces.get(&instruction.offset) {
                let listed = instruction.view::<view::EntryPoint>().interface();
                words.truncate(words.len() - listed.len());
                words.extend(interface);
                let operands = words.split_off(start + 1);
                words.pop();
                let start = words.begin(instruction.op());
                words.extend(operands);
                words.end(start).then_some(())?;
            }
        }
        let object = Object::from_words(words).ok()?;
        let (found, provisos) = Validator::new(&object, target).check_with_provisos();
        let found = at_instructions(&object, found);
        let mut mended = Mended {
            object: object.into(),
            provisos: provisos.into(),
            diagnostics: Vec::new(),
            origins,
        };
        let found = found.into_iter().map(|it| it.map_places(|word| mended.origin(word)));
        let mut diagnostics: Vec<_> = self.warnings.iter().cloned().chain(found).collect();
        diagnostics.sort_by_key(|it| it.place);
        mended.diagnostics = diagnostics;
        Some(mended)
    }
}
