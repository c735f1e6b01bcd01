//! Later ops that are read as the op that a binary's instruction is decoded to. Every pass knows
//! that one, and it is the one that is printed.

use crate::OpDef;
use crate::extension::{self, INSTRUCTION};
use crate::ops::prelude::*;
use crate::ops::spirv;

pub(super) const EXECUTION_MODE_ID: &str = "spirv.ExecutionModeId";

/// Reads the rest of the op `name`, which has just been read, if it is one of these.
pub(crate) fn read_as_older_op(
    p: &mut Parser<'_>,
    op: &mut NewOp,
    name: &str,
    is_generic: bool,
) -> Parsed<Option<&'static OpDef>> {
    match name {
        "spirv.InBoundsAccessChain" => {
            op.set(extension::IN_BOUNDS, Attribute::Unit);
            Ok(Some(&spirv::ACCESS_CHAIN))
        }
        EXECUTION_MODE_ID if !is_generic => {
            op.set(INSTRUCTION, execution_mode_id(p)?);
            Ok(Some(&extension::ops::GLOBAL))
        }
        _ => Ok(None),
    }
}

/// `@main "LocalSizeId" @x, @y, @z`
fn execution_mode_id(p: &mut Parser<'_>) -> Parsed<Attribute> {
    let function = Attribute::Symbol(p.symbol()?);
    let mode = enums::EXECUTION_MODE.spell(p.quoted_enum(&enums::EXECUTION_MODE)?).to_string();
    let [name, mode] = ["ExecutionModeId", &mode].map(|it| Attribute::String(it.into()));
    let mut instruction = vec![name, function, mode];
    p.separated(|p| p.symbol().map(|it| instruction.push(Attribute::Symbol(it))))?;
    Ok(Attribute::array(instruction))
}
