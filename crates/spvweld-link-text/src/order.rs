//! The order of the linked module's ops. It is the inputs' order, except that a variable or
//! constant moves up to before an earlier input's use of it, which mlir-translate insists on.

use rustc_hash::FxHashSet;
use spvweld_binary::facts::graph::Postorder;
use spvweld_ir::OpId;
use spvweld_ir::ops::spirv;
use spvweld_passes::rewrite::for_each_symbol;

use crate::names::LinkedNames;
use crate::{EntryPoints, InputIr};

/// An op directly in an input's module.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Item {
    pub(crate) input: usize,
    pub(crate) op: OpId,
}

pub(crate) fn items(
    modules: &[InputIr<'_>],
    names: &LinkedNames,
    entry_points: &EntryPoints<'_>,
    is_chosen: impl Fn(Item) -> bool,
) -> Vec<Item> {
    let op_of = |item: Item| modules[item.input].op.body.op(item.op);
    let uses_of = |item: Item| {
        let mut used = Vec::new();
        for (_, attribute) in op_of(item).walk().flat_map(|op| op.data().attributes.iter()) {
            for_each_symbol(attribute, &mut |name| used.extend(names.get(item.input, name)));
        }
        let interface = entry_points.get(&item).into_iter().flat_map(|entry| &entry.interface);
        used.extend(interface.filter_map(|&id| names.of_id(id)));
        used.into_iter().filter_map(|outcome| outcome.definition)
    };
    let (mut order, mut seen, mut walk) = (Vec::new(), FxHashSet::default(), Postorder::default());
    for (input, module) in modules.iter().enumerate() {
        let moves_up = |used: &Item| used.input > input && !op_of(*used).is(&spirv::FUNC);
        let mut enter = |item: Item, walk: &mut Postorder<Item>| {
            let is_new = seen.insert(item);
            if is_new {
                uses_of(item).filter(moves_up).rev().for_each(|it| walk.push(it));
            }
            is_new
        };
        for op in module.op.children() {
            let (item, symbol) =
                (Item { input, op: op.id }, op.symbol_name().and_then(|it| names.get(input, it)));
            if symbol.is_none_or(|outcome| outcome.definition == Some(item)) && is_chosen(item) {
                walk.push(item);
                order.extend(std::iter::from_fn(|| walk.next_finished(&mut enter)));
            }
        }
    }
    order
}
