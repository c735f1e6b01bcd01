//! Takes debug information and non-semantic instructions out of an input, before its functions are
//! compared.
//!
//! Names stay in the input, where messages and the map read them, and the emitter omits them. It
//! omits sources too, so an input that has no other debug information is not even copied.

use spvweld_binary::view::{self, View};
use spvweld_binary::{
    HEADER_WORDS, IdMap, Instruction, Object, Section, first_word, is_non_semantic,
};
use spvweld_spec::spirv::{Decoration, Op};

use super::Refusal;

const NON_SEMANTIC_INFO: &str = "SPV_KHR_non_semantic_info";
const FORWARD_REFERENCES: &str = "SPV_KHR_relaxed_extended_instruction";
const HLSL_FUNCTIONALITY: &str = "SPV_GOOGLE_hlsl_functionality1";
const USER_TYPE: &str = "SPV_GOOGLE_user_type";
const DECORATE_STRING: &str = "SPV_GOOGLE_decorate_string";

/// What to take out.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) struct Stripping {
    pub(super) debug: bool,
    pub(super) non_semantic: bool,
}

/// What the stripping does to one id.
#[derive(Clone, Copy, Default)]
struct IdState {
    is_removed: bool,
    has_removed_user: bool,
    has_kept_user: bool,
}

impl Stripping {
    /// The input without what is stripped, unless the emitter can omit all of that.
    pub(super) fn apply(self, object: &Object) -> Result<Option<Object>, Refusal> {
        if !self.may_change(object) {
            return Ok(None);
        }
        let mut ids: IdMap<IdState> = object.id_map();
        for import in object.section(Section::Imports).filter_map(view::ExtInstImport::of) {
            ids[import.result_id()].is_removed = self.removes_set(&import.name());
        }
        while self.mark_uses(object, &mut ids) {}
        self.remove_orphans(object, &mut ids);
        let is_kept = |it: &Instruction<'_>| !self.removes(*it, &ids);
        let has_user = |extension: &str| {
            let mut users = object.instructions().filter(|&it| needs_extension(it, extension));
            users.any(|it| is_kept(&it))
        };
        let is_spare = |it: Instruction<'_>| {
            let name = view::Extension::of(it).map(|it| it.name());
            name.is_some_and(|name| self.may_free(&name) && !has_user(&name))
        };
        let kept = object.instructions().filter(|it| is_kept(it) && !is_spare(*it));
        let mut words = Vec::with_capacity(object.words().len());
        words.extend(&object.words()[..HEADER_WORDS]);
        kept.for_each(|it| words.extend_from_slice(it.words));
        if words.len() == object.words().len() {
            return Ok(None);
        }
        words.shrink_to_fit();
        let reason = "an instruction that has to stay uses one that would be stripped";
        Object::from_words(words).map(Some).map_err(|_| Refusal { id: 0, reason })
    }

    fn may_change(self, object: &Object) -> bool {
        let mut imports = object.section(Section::Imports).filter_map(view::ExtInstImport::of);
        // An `OpLine` needs a string, but an `OpNoLine` may stand alone.
        let may_have_lines = || {
            object.section(Section::Sources).any(|it| it.is(Op::String))
                || object.words().contains(&first_word(Op::NoLine as u32, 1))
        };
        self != Stripping::default()
            && (imports.any(|it| self.removes_set(&it.name()))
                || object.extensions().any(|name| self.may_free(&name))
                || self.non_semantic && object.section(Section::Annotations).any(is_reflection)
                || self.debug && may_have_lines())
    }

    fn removes_set(self, name: &str) -> bool {
        self.debug && name.contains("DebugInfo") || self.non_semantic && is_non_semantic(name)
    }

    /// Whether the stripping may remove all that needs this extension.
    fn may_free(self, extension: &str) -> bool {
        match extension {
            NON_SEMANTIC_INFO | FORWARD_REFERENCES => true,
            HLSL_FUNCTIONALITY | USER_TYPE | DECORATE_STRING => self.non_semantic,
            _ => false,
        }
    }

    fn removes(self, instruction: Instruction<'_>, ids: &IdMap<IdState>) -> bool {
        match instruction.op() {
            Op::Line
            | Op::NoLine
            | Op::Source
            | Op::SourceContinued
            | Op::SourceExtension
            | Op::ModuleProcessed => self.debug,
            _ => match annotated_id(instruction) {
                Some(id) => ids[id].is_removed || self.non_semantic && is_reflection(instruction),
                None => instruction.result_id().is_some_and(|id| ids[id].is_removed),
            },
        }
    }

    /// Removes each extended instruction whose set or operand is removed, and notes the users of
    /// each id. It says whether to go over the module again, for the sake of a forward reference.
    fn mark_uses(self, object: &Object, ids: &mut IdMap<IdState>) -> bool {
        let mut has_removed_used_id = false;
        for instruction in object.instructions() {
            if let Some(extended) = view::AnyExtInst::of(instruction)
                && !ids[extended.result_id()].is_removed
                && object.used_ids(instruction).any(|id| ids[id].is_removed)
            {
                let state = &mut ids[extended.result_id()];
                state.is_removed = true;
                has_removed_used_id |= state.has_kept_user;
            }
            if view::AnyName::of(instruction).is_some() {
                continue;
            }
            let is_removed = self.removes(instruction, ids);
            let result = instruction.offset + instruction.result_index().unwrap_or(0) as u32;
            object.for_each_id(instruction.range(), |offset| {
                let state = &mut ids[object.words()[offset as usize]];
                state.has_removed_user |= is_removed;
                state.has_kept_user |= !is_removed && offset != result;
            });
        }
        has_removed_used_id
    }

    /// Removes the strings, and the numbers of lines and the like, that have lost their users.
    fn remove_orphans(self, object: &Object, ids: &mut IdMap<IdState>) {
        for declaration in object.section(Section::Sources).chain(object.section(Section::Globals))
        {
            let Some(id) = declaration.result_id() else { continue };
            let state = &mut ids[id];
            state.is_removed |= !state.has_kept_user
                && match declaration.op() {
                    Op::String => self.debug || state.has_removed_user,
                    Op::Constant | Op::ConstantTrue | Op::ConstantFalse => state.has_removed_user,
                    _ => false,
                };
        }
    }
}

/// The target of a name or decoration.
fn annotated_id(instruction: Instruction<'_>) -> Option<u32> {
    let named = view::AnyName::of(instruction).map(view::AnyName::target);
    named.or_else(|| view::AnyDecorate::of(instruction).map(view::AnyDecorate::target))
}

/// Whether it is one of the decorations by which HLSL compilers describe a shader to the host.
fn is_reflection(instruction: Instruction<'_>) -> bool {
    use Decoration::{CounterBuffer, UserSemantic, UserTypeGOOGLE};
    view::AnyDecorate::of(instruction).is_some_and(|it| {
        matches!(it.decoration().kind, UserSemantic | UserTypeGOOGLE | CounterBuffer)
    })
}

/// It answers only for the extensions that a stripping [may free](Stripping::may_free).
fn needs_extension(instruction: Instruction<'_>, extension: &str) -> bool {
    match instruction.op() {
        Op::ExtInstImport => {
            extension == NON_SEMANTIC_INFO
                && is_non_semantic(&instruction.view::<view::ExtInstImport>().name())
        }
        Op::ExtInstWithForwardRefsKHR => extension == FORWARD_REFERENCES,
        Op::DecorateString | Op::MemberDecorateString => {
            matches!(extension, DECORATE_STRING | HLSL_FUNCTIONALITY)
        }
        Op::DecorateId => extension == HLSL_FUNCTIONALITY,
        _ => false,
    }
}
