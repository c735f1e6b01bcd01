//! Edits whose need shows only once symbols are resolved, as when one input writes a buffer that
//! another calls `NonWritable`. The inputs are amended and then resolved again, so that merging,
//! folding and both emitters see nothing special.

use rustc_hash::FxHashSet;
use spvweld_binary::{AppliedDecoration, Id, Object, Writer, view};
use spvweld_spec::spirv::{self, Op};

use super::{Edits, edited};

/// One edit. Its offsets are those of the object that was resolved.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Amendment {
    /// `operands` start with the decoration's number, and have no ids.
    Decorate {
        op: Op,
        target: Id,
        operands: Vec<u32>,
    },
    Undecorate {
        offset: u32,
        target: Id,
        kind: u32,
    },
    /// Removes an instruction whose result nothing uses.
    Remove {
        offset: u32,
    },
    /// Points an operand at a new `OpString`. The old one may have other users.
    SetString {
        offset: u32,
        index: usize,
        text: String,
    },
    /// Points an operand of a debug instruction at a `DebugInfoNone`.
    SetNone {
        offset: u32,
        index: usize,
    },
}

/// A decoration without operands that a global variable gains or loses. Text has these as
/// attributes, so that an input with no other amendment keeps its own words.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct FlagChange {
    pub variable: Id,
    pub decoration: u32,
    pub is_set: bool,
}

const DEBUG_INFO_NONE: u32 = 0;

impl Amendment {
    pub(crate) fn flag(target: Id, kind: spirv::Decoration) -> Amendment {
        Amendment::Decorate { op: Op::Decorate, target, operands: vec![kind as u32] }
    }

    /// A decoration of a group goes from all its targets, which is safe only for a promise.
    pub(crate) fn withdraw(promise: AppliedDecoration<'_>) -> Amendment {
        let (offset, target) = (promise.instruction.offset, promise.target);
        Amendment::Undecorate { offset, target, kind: promise.kind() }
    }

    pub(crate) fn as_flag_change(&self, object: &Object) -> Option<FlagChange> {
        let (variable, decoration, is_set) = match *self {
            Amendment::Decorate { target, ref operands, .. } if operands.len() == 1 => {
                (target, operands[0], true)
            }
            Amendment::Undecorate { target, kind, .. } => (target, kind, false),
            _ => return None,
        };
        let is_variable = object.definition(variable)?.is(Op::Variable);
        is_variable.then_some(FlagChange { variable, decoration, is_set })
    }

    fn apply(&self, edits: &mut Edits<'_>) {
        let object = edits.object;
        match *self {
            Amendment::Decorate { op, target, ref operands } => {
                let operands = [&[target], &operands[..]].concat();
                edits.edit(object.memory_model()).instruction(op, &operands);
            }
            Amendment::Undecorate { offset, .. } => _ = edits.replace(object.instruction(offset)),
            Amendment::Remove { offset } => {
                let instruction = object.instruction(offset);
                edits.replace(instruction);
                for name in object.names_within(instruction.range()) {
                    edits.replace(name.instruction);
                }
            }
            Amendment::SetString { offset, index, ref text } => {
                let id = edits.new_id();
                let words = edits.edit(object.memory_model());
                let start = words.begin(Op::String);
                words.push(id);
                words.string(text);
                // The plan has an error for the name of an entry point that is too long.
                if words.end(start) {
                    edits.edit(object.instruction(offset))[index] = id;
                }
            }
            Amendment::SetNone { offset, index } => {
                let (user, id) = (object.instruction(offset), edits.new_id());
                let words = edits.replace(user);
                let user = user.view::<view::AnyExtInst>();
                words.instruction(
                    Op::ExtInst,
                    &[user.result_type(), id, user.set(), DEBUG_INFO_NONE],
                );
                let start = words.len();
                words.extend(user.words);
                words[start + index] = id;
            }
        }
    }
}

/// The object with its amendments, or `None` if they would leave it malformed.
pub(crate) fn amend(object: &Object, amendments: &[Amendment]) -> Option<Object> {
    // Of two decorations with different values the first is added. The next round refuses the other.
    let (mut seen, mut kinds) = (FxHashSet::default(), FxHashSet::default());
    let is_new = |it: &&Amendment| match it {
        Amendment::Decorate { target, operands, .. } => kinds.insert((*target, operands[0])),
        _ => seen.insert((*it).clone()),
    };
    let amendments: Vec<&Amendment> = amendments.iter().filter(is_new).collect();
    let apply_all = |edits: &mut Edits<'_>| {
        amendments.iter().for_each(|it| it.apply(edits));
        Ok(())
    };
    Some(edited(object, apply_all).ok()?.unwrap_or_else(|| object.clone()))
}
