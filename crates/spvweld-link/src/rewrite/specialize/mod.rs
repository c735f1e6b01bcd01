//! `--specialize`: gives specialization constants their values, and makes ordinary constants of
//! them and of all that follows from them.

mod constants;
mod operations;
mod scalars;

use rustc_hash::FxHashMap;
use spvweld_binary::view::{self, View};
use spvweld_binary::{AppliedDecoration, Id, Instruction, Object, Section, Writer};
use spvweld_diagnostics::codes;
use spvweld_spec::spirv::{Capability, Decoration, ExecutionMode, Op};

pub(super) use self::constants::Constants;
use self::scalars::ScalarType;
use super::workgroup_size::size_modes;
use super::{Edits, Refusal, edited};
use crate::selection::{Selection, choices};
use crate::structure::constant_bits;
use crate::{Diagnostic, Form, InputPlace, LinkInput, Options, Specialization};

/// The specialization constants of one input that get a value, each with its bits.
pub(super) type Values = Vec<(Id, u64)>;

/// Reads each value as the type that each input has for it.
pub(super) fn values_of_inputs(
    inputs: &[LinkInput],
    options: &Options,
    selection: &Selection,
    diagnostics: &mut Vec<Diagnostic>,
) -> Vec<Values> {
    let mut values = vec![Values::new(); inputs.len()];
    if options.specializations.is_empty() || inputs.is_empty() {
        return values;
    }
    let given = given_values(inputs, &options.specializations, diagnostics);
    for (index, input) in selection.taking_part(inputs) {
        for decoration in spec_ids(&input.object) {
            let Some(text) = given.get(&decoration.value()) else { continue };
            match parse_value(input, decoration.target, text) {
                Ok(bits) => values[index].push((decoration.target, bits)),
                Err(expected) => {
                    let word = input.object.definitions().offset(decoration.target).unwrap_or(0);
                    let (id, file) = (decoration.value(), &input.name);
                    let message =
                        format!("`{text}` does not fit SpecId {id} of `{file}`, which {expected}");
                    diagnostics.push(error(InputPlace { input: index, word }, message));
                }
            }
        }
    }
    values
}

/// The text for each SpecId. It reports the ids that no input has, and those with two values.
fn given_values<'a>(
    inputs: &[LinkInput],
    specializations: &'a [Specialization],
    diagnostics: &mut Vec<Diagnostic>,
) -> FxHashMap<u32, &'a str> {
    let all = inputs.iter().flat_map(|it| spec_ids(&it.object));
    let mut known: Vec<u32> = all.map(AppliedDecoration::value).collect();
    known.sort_unstable();
    let may_be_missing = inputs.iter().any(|it| it.is_incomplete);
    let mut given = FxHashMap::default();
    for Specialization { id, value } in specializations {
        if let Some(other) = given.insert(*id, value.as_str()).filter(|other| other != value) {
            let message = format!("SpecId {id} is given two values, `{other}` and `{value}`");
            diagnostics.push(error(InputPlace::WHOLE_LINK, message));
        } else if known.binary_search(id).is_err() && !may_be_missing {
            let message = format!("no input has a specialization constant with SpecId {id}");
            let help = choices("SpecIds", known.iter().map(u32::to_string));
            diagnostics.push(error(InputPlace::WHOLE_LINK, message).with_help(help));
        }
    }
    given
}

fn error(place: InputPlace, message: String) -> Diagnostic {
    Diagnostic::new(codes::link::SPECIALIZATION, place, message)
}

fn spec_ids(object: &Object) -> impl Iterator<Item = AppliedDecoration<'_>> {
    object.all_decorations().filter(|it| it.is(Decoration::SpecId))
}

/// The error says what the constant takes.
fn parse_value(input: &LinkInput, constant: Id, text: &str) -> Result<u64, String> {
    let object = &*input.object;
    let ty = ScalarType::of(object.types().of_value(constant))
        .ok_or("is of a type that cannot be given a value")?;
    // The integer types of OpenCL and of MLIR's `i32` do not say whether they have a sign.
    let is_signless =
        input.is_text() || object.capabilities().any(|it| it == Capability::Kernel as u32);
    ty.parse(text, is_signless).ok_or_else(|| ty.describe(is_signless))
}

/// The module as a driver sees it when the host specializes nothing. Its ids keep their numbers.
/// It gives nothing if the module computes no constant, since each default can then simply be read.
pub fn with_default_values(object: &Object) -> Option<Object> {
    object.section(Section::Globals).find(|it| it.is(Op::SpecConstantOp))?;
    let default = |it: Instruction<'_>| {
        let bits = match it.op() {
            Op::SpecConstantTrue => 1,
            Op::SpecConstantFalse => 0,
            _ => constant_bits(view::SpecConstant::of(it)?.value()),
        };
        Some((it.result_id()?, bits))
    };
    let values = object.section(Section::Globals).filter_map(default).collect();
    edited(object, |edits| rewrite(edits, &values, Form::Binary)).ok().flatten()
}

pub(super) fn rewrite(edits: &mut Edits<'_>, values: &Values, form: Form) -> Result<(), Refusal> {
    let object = edits.object;
    let constants = Constants::specialized(object, values);
    edits.next_id = constants.bound();
    for original in object.section(Section::Globals) {
        let Some(words) = original.result_id().and_then(|id| constants.replacement(id)) else {
            continue;
        };
        edits.replace(original).extend(words);
        for continuation in object.continuations(original) {
            super::removed::change_op(edits, continuation, Op::ConstantCompositeContinuedINTEL);
        }
        // In text, an ordinary constant is no symbol.
        if form != Form::Binary {
            object.names_within(original.range()).for_each(|it| _ = edits.replace(it.instruction));
        }
        // These are for a specialization constant or for an operation, which it no longer is.
        for decoration in object.decorations_within(original.range()) {
            use Decoration::{FPFastMathMode, NoContraction, NoSignedWrap, NoUnsignedWrap};
            let of_operation = [FPFastMathMode, NoContraction, NoSignedWrap, NoUnsignedWrap];
            if decoration.is(Decoration::SpecId)
                || decoration.is_direct() && of_operation.iter().any(|&it| decoration.is(it))
            {
                edits.replace(decoration.instruction);
            }
        }
    }
    fix_local_sizes(edits, &constants);
    Ok(())
}

/// A `LocalSizeId` whose size is now known becomes a `LocalSize`, which every target has.
fn fix_local_sizes(edits: &mut Edits<'_>, constants: &Constants<'_>) {
    let modes = size_modes(edits.object).filter_map(|it| view::ExecutionModeId::of(*it));
    for mode in modes {
        let &[x, y, z] = mode.mode().parameters else { continue };
        if let [Some(x), Some(y), Some(z)] = [x, y, z].map(|id| constants.extent(id)) {
            let operands = [mode.entry_point(), ExecutionMode::LocalSize as u32, x, y, z];
            edits.replace(*mode).instruction(Op::ExecutionMode, &operands);
        }
    }
}
