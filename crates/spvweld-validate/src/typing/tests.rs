use spvweld_spec::grammar::{self, Category, ExtendedSet, Kind, Quantifier};

use super::Signature;
use crate::rows::{CORE_FAMILIES, EXTENDED_FAMILIES};

/// What is wrong with a row for an instruction of these operands.
fn mismatch(
    signature: &Signature,
    has_result: bool,
    operands: &[grammar::Operand],
) -> Option<String> {
    let is_id = |kind: Kind| matches!(kind.category(), Category::Id | Category::Composite);
    let ids = operands.iter().filter(|it| is_id(it.kind));
    let ids: Vec<_> =
        ids.filter(|it| !matches!(it.kind, Kind::IdResult | Kind::IdResultType)).collect();
    let (first, listed) = (signature.names.first()?, signature.names.len());
    let expected = ids.len() + usize::from(has_result);
    let repeats = ids.last().is_some_and(|it| it.quantifier == Quantifier::Any);
    // Enumerants and the opcode of a specialization constant bring further ids.
    let is_open = repeats
        || operands.iter().any(|it| {
            it.kind == Kind::LiteralSpecConstantOpInteger
                || it.kind.enumerants().iter().flat_map(|it| it.parameters).any(|it| is_id(it.kind))
        });
    let is_right = (*first == "result") == has_result
        && (listed == expected || is_open && listed > expected)
        && (signature.repeats == repeats || is_open && !repeats);
    (!is_right).then(|| format!("{:?} is for {expected} ids; repeated: {repeats}", signature.names))
}

#[test]
fn each_row_lists_the_ids_that_the_grammar_has() {
    let mut faults = Vec::new();
    for row in CORE_FAMILIES.iter().copied().flatten() {
        for &op in row.keys {
            let it = grammar::instruction(op as u32).unwrap();
            let fault = mismatch(&row.signature, it.has_result_type(), it.operands);
            faults.extend(fault.map(|fault| format!("{op:?}: {fault}")));
        }
    }
    for (set, rows) in EXTENDED_FAMILIES.iter().copied().flatten() {
        let (set, mut seen) = (ExtendedSet::named(set).unwrap(), Vec::new());
        for (row, name) in rows.iter().flat_map(|row| row.keys.iter().map(move |it| (row, it))) {
            let fault = match set.instruction_named(name) {
                None => Some("is not in the set".into()),
                Some(it) if seen.contains(&it.opcode) => Some("has two rows".into()),
                Some(it) => {
                    seen.push(it.opcode);
                    mismatch(&row.signature, true, it.operands)
                }
            };
            faults.extend(fault.map(|fault| format!("{} {name}: {fault}", set.name)));
        }
    }
    assert!(faults.is_empty(), "\n{}", faults.join("\n"));
}
