//! Writes the names that the grammar gives to operands.

use super::json::{Grammar, Operand};

pub(super) fn file(core: &Grammar) -> String {
    let name = |operand: &Operand| {
        // A repeated operand is named as in "Member 0 type, member 1 type, ...".
        let first = operand.name.as_deref().and_then(|it| it.split(',').next());
        first.unwrap_or_default().replace('\'', "").trim().to_owned()
    };
    let mut instructions = Vec::from_iter(&core.instructions);
    instructions.sort_by_key(|it| it.opcode);
    let mut out = String::from(
        "/// By rising opcode, the name of each operand, which is empty if it has none.\n\
         pub(crate) static OPERAND_NAMES: &[(u32, &[&str])] = &[\n",
    );
    for row in instructions {
        let names = Vec::from_iter(row.operands.iter().map(name));
        out += &format!("    ({}, &{names:?}),\n", row.opcode);
    }
    out + "];\n"
}
