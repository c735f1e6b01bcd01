//! One input, as IR.

use std::hash::{DefaultHasher, Hash, Hasher};

use rustc_hash::FxHashMap;
use spvweld_binary::Id;
use spvweld_ir::ops::Traits;
use spvweld_ir::{Attribute, Name, OpRef};
use spvweld_link::Distinction;
use spvweld_passes::ENTRY_POINT_ABI;
use spvweld_spec::{Extension, Version};

/// A verified `spirv.module`, with the id that the plan knows each of its symbols by.
pub struct InputIr<'a> {
    pub(crate) op: OpRef<'a>,
    ids: FxHashMap<Name, Id>,
    /// Whether it was decoded, so that its symbols' names are not the plan's.
    pub(crate) is_decoded: bool,
}

impl<'a> InputIr<'a> {
    /// The encoder numbers symbols in text order.
    pub fn from_text(op: OpRef<'a>) -> InputIr<'a> {
        let mut module = InputIr { op, ids: FxHashMap::default(), is_decoded: false };
        module.ids = module.symbols().map(|(name, _)| name.clone()).zip(1..).collect();
        module
    }

    pub fn decoded(op: OpRef<'a>, ids: impl IntoIterator<Item = (Name, Id)>) -> InputIr<'a> {
        InputIr { op, ids: ids.into_iter().collect(), is_decoded: true }
    }

    /// The `distinctions` of an input from text. They hash all types, all locations and all
    /// attributes but the names of symbols that the plan resolves, which covers whatever the
    /// encoder leaves out. They are good only within this process.
    pub fn distinctions(&self) -> Vec<Distinction> {
        let distinction = |(_, symbol): (_, OpRef<'_>)| {
            let mut hasher = DefaultHasher::new();
            for op in symbol.walk() {
                let attributes = op.attributes.iter().filter(|(name, _)| *name != "sym_name");
                attributes
                    .filter(|(name, value)| value.as_symbol().is_none() || name.contains('.'))
                    .for_each(|it| it.hash(&mut hasher));
                op.result_types().for_each(|ty| ty.hash(&mut hasher));
                op.location().hash(&mut hasher);
            }
            let is_kernel = symbol.attribute(ENTRY_POINT_ABI).is_some();
            Distinction { hash: hasher.finish(), is_kernel }
        };
        self.symbols().map(distinction).collect()
    }

    /// Whether `no_signed_wrap` and `no_unsigned_wrap` fit the `requires`, if there is one.
    pub(crate) fn may_promise_not_to_wrap(&self) -> bool {
        let Some(Attribute::Vce(triple)) = self.op.attribute("vce_triple") else { return true };
        triple.version >= Version::V1_4 || triple.extensions.contains(&Extension::NO_INTEGER_WRAP)
    }

    pub(crate) fn id(&self, name: &str) -> Option<Id> {
        self.ids.get(name).copied()
    }

    pub(crate) fn symbols(&self) -> impl Iterator<Item = (&'a Name, OpRef<'a>)> + use<'a> {
        let definitions = self.op.children().filter(|op| op.def.has_any(Traits::SYMBOL));
        definitions.filter_map(|op| Some((op.symbol_name()?, op)))
    }
}
