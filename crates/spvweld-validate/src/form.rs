//! The shape of a binary, beyond what its reader has checked: the order of sections, the blocks of
//! functions, and ids that come before their definition. Text cannot be written to break these.

use std::borrow::Cow;

use spvweld_binary::view::{self, AnyMerge, View};
use spvweld_binary::{Id, IndexedFunction, Instruction, Object, Section, is_non_semantic};
use spvweld_diagnostics::codes::verify;
use spvweld_diagnostics::{Code, Diagnostic};
use spvweld_spec::grammar::{Class, Properties};
use spvweld_spec::spirv::Op;

use crate::extended_call::{self, ExtendedCall};
use crate::names::Namer;
use crate::rule::Blame;
use crate::scan::Digest;
use crate::typing::TypeSummaries;

/// The faults in the order of the sections and of the functions.
pub(crate) fn order(object: &Object) -> Vec<Diagnostic<u32>> {
    let mut faults = Vec::from_iter(sections(object).err().map(|fault| *fault));
    let mut source_end = None;
    for instruction in object.section(Section::Sources) {
        if instruction.is(Op::SourceContinued) && source_end != Some(instruction.offset) {
            faults.extend(
                misplaced(instruction, "must come right after `OpSource` or its continuation")
                    .err()
                    .map(|it| *it),
            );
        }
        let file = view::Source::of(instruction).and_then(view::Source::file);
        if file.is_some_and(|id| object.definitions().offset(id) > Some(instruction.offset)) {
            let fault = misplaced(instruction, "must come after the `OpString` of its file");
            faults.extend(fault.err().map(|it| *it));
        }
        source_end =
            matches!(instruction.op(), Op::Source | Op::SourceContinued).then(|| instruction.end());
    }
    let mut after_a_body = object.functions().iter().skip_while(|it| !it.has_body);
    if let Some(declaration) = after_a_body.find(|it| !it.has_body) {
        let message = "a function without a body must come before those with one";
        faults.push(Diagnostic::new(verify::STRUCTURE, declaration.offset, message));
    }
    faults
}

pub(crate) type Checked = Result<(), Box<Diagnostic<u32>>>;

#[cold]
fn misplaced(instruction: Instruction<'_>, fault: &str) -> Checked {
    let message = format!("`Op{}` {fault}", instruction.name());
    Err(Box::new(Diagnostic::new(verify::STRUCTURE, instruction.offset, message)))
}

#[cold]
fn mistyped(names: Namer<'_>, instruction: Instruction<'_>, id: Id, expected: &str) -> Checked {
    let message =
        format!("`Op{}` takes {expected} here, but {}", instruction.name(), names.found(id));
    Err(at_operand(names, verify::TYPE, instruction, id, message))
}

fn at_operand(
    names: Namer<'_>,
    code: Code,
    user: Instruction<'_>,
    id: Id,
    message: String,
) -> Box<Diagnostic<u32>> {
    let blame = Blame::from((user, id));
    let fault = Diagnostic::new(code, blame.offset, message);
    Box::new(blame.related(names).fold(fault, |it, (place, note)| it.with_related(place, note)))
}

fn is_type(object: &Object, id: Id) -> bool {
    object.definition(id).is_some_and(|it| it.op().has(Properties::DECLARES_TYPE))
}

fn sections(object: &Object) -> Checked {
    let mut next = object.functions().first().map(|first| object.instruction(first.offset));
    for section in Section::LEADING.into_iter().rev() {
        if let Some(later) = next
            && let Some(late) = object.section(section).find(|it| it.offset > later.offset)
        {
            return misplaced(late, &format!("must come before `Op{}`", later.name()));
        }
        // SPV_INTEL_memory_access_aliasing puts these among the annotations.
        let is_alias_declaration = |it: &Instruction<'_>| {
            matches!(
                it.op(),
                Op::AliasDomainDeclINTEL | Op::AliasScopeDeclINTEL | Op::AliasScopeListDeclINTEL
            )
        };
        next = object.section(section).find(|it| !is_alias_declaration(it)).or(next);
    }
    let may_trail = |it: &Instruction<'_>| {
        matches!(
            it.op(),
            Op::Line
                | Op::NoLine
                | Op::ExtInst
                | Op::ExtInstWithForwardRefsKHR
                | Op::GraphEntryPointARM
        )
    };
    match object.section(Section::Trailing).find(|it| !may_trail(it)) {
        Some(late) => misplaced(late, "must be inside a function, or before the first"),
        None => Ok(()),
    }
}

/// Checks the instructions between the annotations and the first function, in their order.
#[derive(Default)]
pub(crate) struct GlobalsForm {
    forward_pointers: rustc_hash::FxHashSet<Id>,
}

impl GlobalsForm {
    pub(crate) fn check(
        &mut self,
        object: &Object,
        names: Namer<'_>,
        instruction: Instruction<'_>,
    ) -> Checked {
        let forward_pointers = &mut self.forward_pointers;
        let op = instruction.op();
        forward_pointers
            .extend(view::TypeForwardPointer::of(instruction).map(|it| it.pointer_type()));
        if !may_be_global(object, instruction) {
            return misplaced(instruction, "must be inside a function");
        }
        let is_non_semantic = set_name(object, instruction).is_some_and(|it| is_non_semantic(&it));
        let may_be_late = |id| {
            !is_non_semantic
                && (forward_pointers.contains(&id)
                    || object.function(id).is_some()
                    || is_debug_member(object, instruction, id))
        };
        if let Some(id) = instruction.result_type().filter(|&id| !is_type(object, id)) {
            return mistyped(names, instruction, id, "a type");
        }
        definitions_precede(object, names, instruction, may_be_late)?;
        let is_no_type = |&part: &Id| !is_type(object, part);
        let fault = match op {
            Op::TypeFunction => {
                let it: view::TypeFunction = instruction.view();
                [it.return_type()].iter().chain(it.parameter_types()).copied().find(is_no_type)
            }
            Op::TypePointer => {
                Some(instruction.view::<view::TypePointer>().pointee()).filter(is_no_type)
            }
            _ => instruction
                .result_id()
                .and_then(|id| object.types().get(id).constituent_types().find(is_no_type)),
        };
        if let Some(part) = fault {
            return mistyped(names, instruction, part, "a type");
        }
        Ok(())
    }
}

fn may_be_global(object: &Object, instruction: Instruction<'_>) -> bool {
    use Op::*;
    match instruction.op() {
        op if op.has(Properties::DECLARES_TYPE) || op.has(Properties::DECLARES_CONSTANT) => true,
        Variable | UntypedVariableKHR | Undef | PoisonKHR | Line | NoLine | TypeForwardPointer => {
            true
        }
        ExtInst | ExtInstWithForwardRefsKHR => {
            is_debug_info(object, instruction)
                || set_name(object, instruction).is_some_and(|it| is_non_semantic(&it))
        }
        ConditionalCopyObjectINTEL | TypeStructContinuedINTEL => true,
        op => is_vendor_declaration(op) || instruction.class() == Some(Class::ConstantCreation),
    }
}

/// Whether the instruction stands among the globals, though its class in the grammar does not say so.
fn is_vendor_declaration(op: Op) -> bool {
    use Op::*;
    matches!(
        op,
        AsmTargetINTEL
            | AsmINTEL
            | AliasDomainDeclINTEL
            | AliasScopeDeclINTEL
            | AliasScopeListDeclINTEL
            | ConstantFunctionPointerINTEL
    )
}

/// In the two older debug sets, a `DebugTypeComposite` precedes its members.
pub fn is_debug_member(object: &Object, user: Instruction<'_>, id: Id) -> bool {
    let Some(call) = view::ExtInst::of(user) else { return false };
    let set = object.definitions().extended_set(object.words(), call.set());
    let row = set
        .filter(|it| !is_non_semantic(it.name))
        .and_then(|it| it.instruction(call.instruction()));
    row.is_some_and(|it| it.name == "DebugTypeComposite")
        && object.definition(id).is_some_and(|it| it.is(Op::ExtInst))
}

pub(crate) fn set_name<'a>(object: &'a Object, call: Instruction<'_>) -> Option<Cow<'a, str>> {
    let import = object.definition(view::AnyExtInst::of(call)?.set())?;
    Some(view::ExtInstImport::of(import)?.name())
}

/// Whether the instruction is of one of the three sets of debug information.
pub fn is_debug_info(object: &Object, call: Instruction<'_>) -> bool {
    ExtendedCall::of(object.types(), call)
        .is_some_and(|it| extended_call::is_debug_info(it.set.name))
}

/// Checks that each id is defined earlier or `may_be_late`.
fn definitions_precede(
    object: &Object,
    names: Namer<'_>,
    instruction: Instruction<'_>,
    may_be_late: impl Fn(Id) -> bool,
) -> Checked {
    let result = instruction.offset + instruction.result_index().unwrap_or(0) as u32;
    let mut late = None;
    object.for_each_id(instruction.range(), |offset| {
        let id = object.words()[offset as usize];
        if object.definitions().offset(id) >= Some(instruction.offset)
            && offset != result
            && !may_be_late(id)
        {
            late = Some(id);
        }
    });
    match late {
        Some(id) if !matches!(instruction.op(), Op::Phi | Op::ExtInstWithForwardRefsKHR) => {
            let message =
                format!("`Op{}` uses {} before its definition", instruction.name(), names.name(id));
            Err(at_operand(names, verify::DOMINANCE, instruction, id, message))
        }
        _ => Ok(()),
    }
}

/// The order of a graph's instructions is in [`crate::module`].
pub(crate) fn graph(object: &Object, names: Namer<'_>, graph: &IndexedFunction) -> Checked {
    object.body(graph).try_for_each(|instruction| {
        match instruction.result_type().filter(|&id| !is_type(object, id)) {
            Some(id) => mistyped(names, instruction, id, "a type"),
            None => definitions_precede(object, names, instruction, |_| false),
        }
    })
}

/// Where in a function an instruction stands.
#[derive(Clone, Copy, PartialEq)]
enum Position {
    Parameters,
    Variables,
    Phis,
    Block,
    AfterMerge,
    BetweenBlocks,
}

/// Gives only the function's first fault, since later ones may follow from it.
pub(crate) fn function(
    object: &Object,
    names: Namer<'_>,
    function: &IndexedFunction,
    types: &TypeSummaries,
) -> Checked {
    signature(object, names, function)?;
    let is_label = |id| object.definition(id).is_some_and(|it| it.is(Op::Label));
    let is_late = |&id: &Id| object.definitions().offset(id) > Some(function.offset);
    let is_in_order = !function.has_early_use && !object.mentions(function).iter().any(is_late);
    let mut position = Position::Parameters;
    for instruction in object.body(function) {
        if let Some(id) = instruction.result_type()
            && !types.get(id).is_known()
            && !is_type(object, id)
        {
            return mistyped(names, instruction, id, "a type");
        }
        if !is_in_order {
            definitions_precede(object, names, instruction, |id| {
                is_label(id) || object.function(id).is_some()
            })?;
        }
        // This spares most instructions two branches that the processor cannot predict.
        if position == Position::Block && Digest::of(instruction.opcode()).is_ordinary {
            continue;
        }
        position = match advance(object, position, instruction) {
            Ok(next) => next,
            Err(fault) => return misplaced(instruction, fault),
        };
        let labels = match instruction.op() {
            Op::Branch => [Some(instruction.view::<view::Branch>().target_label()), None],
            Op::Switch => [Some(instruction.view::<view::Switch>().default()), None],
            Op::BranchConditional => {
                let it: view::BranchConditional = instruction.view();
                [it.true_label(), it.false_label()].map(Some)
            }
            Op::SelectionMerge | Op::LoopMerge => {
                let it: AnyMerge = instruction.view();
                [Some(it.merge_block()), it.continue_target()]
            }
            _ => continue,
        };
        if let Some(id) = labels.into_iter().flatten().find(|&id| !is_label(id)) {
            return mistyped(names, instruction, id, "a label");
        }
    }
    Ok(())
}

#[inline]
fn advance(
    object: &Object,
    position: Position,
    instruction: Instruction<'_>,
) -> Result<Position, &'static str> {
    use Position::*;
    Ok(match (instruction.op(), position) {
        (Op::Line | Op::NoLine | Op::Function, _) | (Op::FunctionParameter, Parameters) => position,
        (Op::FunctionParameter, _) => return Err("must come right after `OpFunction`"),
        (Op::Label, Parameters) => Variables,
        (Op::Label, BetweenBlocks) => Phis,
        (Op::FunctionEnd, Parameters | BetweenBlocks) => position,
        (Op::Label | Op::FunctionEnd, _) => return Err("follows a block that has no terminator"),
        // Debug information may stand where a line may.
        (
            Op::ExtInst | Op::ExtInstWithForwardRefsKHR,
            Parameters | Variables | Phis | BetweenBlocks,
        ) if is_debug_info(object, instruction) => position,
        (_, Parameters | BetweenBlocks) => return Err("must be inside a block"),
        (Op::Branch | Op::BranchConditional | Op::Switch, _) => BetweenBlocks,
        (_, AfterMerge) => return Err("stands between a merge instruction and its branch"),
        (Op::Variable | Op::UntypedVariableKHR, Variables) | (Op::Phi, Phis) => position,
        (Op::Variable | Op::UntypedVariableKHR, _) => {
            return Err("must be at the start of the first block");
        }
        (Op::Phi, _) => return Err("must be at the start of a block other than the first"),
        (Op::SelectionMerge | Op::LoopMerge, _) => AfterMerge,
        (op, _) if op.ends_function() => BetweenBlocks,
        _ if is_of_module(instruction) => return Err("must be outside any function"),
        _ => Block,
    })
}

#[inline]
fn is_of_module(instruction: Instruction<'_>) -> bool {
    use Class::*;
    matches!(
        instruction.class(),
        Some(TypeDeclaration | ConstantCreation | Annotation | ModeSetting | Debug)
    ) || matches!(instruction.op(), Op::Extension | Op::ExtInstImport)
        || instruction.op().has(Properties::DECLARES_TYPE)
        || is_vendor_declaration(instruction.op())
}

fn signature(object: &Object, names: Namer<'_>, function: &IndexedFunction) -> Checked {
    let head: view::Function = object.instruction(function.offset).view();
    let Some(signature) = object.definition(head.function_type()).and_then(view::TypeFunction::of)
    else {
        return mistyped(names, *head, head.function_type(), "a function type");
    };
    let parameters = object.body(function).take_while(|it| !it.is(Op::Label));
    let mut parameters =
        parameters.filter_map(view::FunctionParameter::of).map(|it| it.result_type());
    // The row of `OpFunction` warns of missing parameters.
    let mut wanted = signature.parameter_types().iter();
    if head.result_type() != signature.return_type()
        || !parameters.all(|ty| wanted.next() == Some(&ty))
    {
        let message = format!(
            "the result and parameters of this function differ from its type, {}",
            names.type_name(head.function_type())
        );
        return Err(at_operand(names, verify::TYPE, *head, head.function_type(), message));
    }
    Ok(())
}
