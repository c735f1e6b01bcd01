//! The value of each id within a function.
//!
//! A function of the dialect has its own op for each constant and variable that it uses from
//! outside. Those are made at the first use, and stand in a prologue at the start.

use rustc_hash::{FxHashMap, FxHashSet};
use smol_str::{ToSmolStr, format_smolstr};
use spvweld_binary::view::{self, View};
use spvweld_binary::{Id, Instruction, Object};
use spvweld_diagnostics::Span;
use spvweld_diagnostics::limits::MAX_DECODED_NESTING;
use spvweld_ir::attributes::integer_value;
use spvweld_ir::namespace::identifier;
use spvweld_ir::ops::spirv;
use spvweld_ir::{Attribute, BlockId, Body, Name, NewOp, OpDef, OpId, Type, TypeKind, ValueId};
use spvweld_spec::spirv::Op;

use super::instructions::is_sound;
use super::prologue::Prologue;
use super::specialized::Operation;
use crate::budget::parts_in;
use crate::continued::used_ids;
use crate::flow::Scratch;
use crate::id_table::IdTable;
use crate::module::Decoder;
use crate::module::constants::{MAX_NULL_PARTS, printed_parts, zero_value};
use crate::{Decoding, no_text_form, span_of};

pub(crate) struct DecodedValues {
    by_id: IdTable<Option<ValueId>>,
    /// The ids from outside that the function has a value for.
    outer_ids: Vec<Id>,
    /// Those values, by what they are, since a binary may have several ids for one.
    shared: FxHashMap<Shared, ValueId>,
    nulls: FxHashMap<Type, Option<ValueId>>,
    pub(super) operations: FxHashMap<Operation, ValueId>,
    /// The types of the constants of all functions so far.
    spelled_types: FxHashSet<Type>,
    /// How many constants are waiting for their parts.
    depth: u32,
    /// The first block of the function.
    pub(super) entry: BlockId,
    pub(super) prologue: Prologue,
    pub(super) scratch: Scratch,
}

#[derive(Clone, PartialEq, Eq, Hash)]
struct Shared {
    def: &'static OpDef,
    ty: Type,
    attribute: Option<Attribute>,
}

impl DecodedValues {
    pub(crate) fn new(object: &Object) -> DecodedValues {
        DecodedValues {
            by_id: IdTable::new(object),
            outer_ids: Vec::new(),
            shared: FxHashMap::default(),
            nulls: FxHashMap::default(),
            operations: FxHashMap::default(),
            spelled_types: FxHashSet::default(),
            depth: 0,
            entry: Body::ROOT,
            prologue: Prologue::default(),
            scratch: Scratch::new(object),
        }
    }

    pub(super) fn start_function(&mut self, entry: BlockId, bound: Id) {
        self.outer_ids.drain(..).for_each(|id| self.by_id[id] = None);
        self.by_id.start_function(bound);
        (self.shared, self.nulls, self.operations) = Default::default();
        self.entry = entry;
    }

    #[inline]
    pub(super) fn get(&self, id: Id) -> Option<ValueId> {
        self.by_id[id]
    }

    #[inline]
    pub(super) fn set(&mut self, id: Id, value: ValueId) {
        self.by_id[id] = Some(value);
    }
}

impl<'a> Decoder<'a> {
    /// Whether `id` has a value in the dialect, which a type, a string or a function has not.
    #[inline]
    pub(super) fn is_value(&self, id: Id) -> bool {
        self.values.get(id).is_some()
            || !self.definition(id).is(Op::Function)
                && self.object.type_of(id).is_some_and(|ty| !ty.is(Op::TypeVoid))
    }

    #[inline]
    pub(super) fn value(&mut self, id: Id) -> Decoding<ValueId> {
        self.values.get(id).map_or_else(|| self.outer_value(id), Ok)
    }

    fn outer_value(&mut self, id: Id) -> Decoding<ValueId> {
        let definition = self.definition(id);
        let is_local = self.object.function_index_at(definition.offset).is_some();
        let Some(ty) = definition.result_type().filter(|_| !is_local || definition.is(Op::Undef))
        else {
            return Err(no_text_form(definition, "is used where it does not give a value"));
        };
        let ty = self.ty(ty)?;
        // The prologue is put in order by the full text of its types.
        if !definition.is(Op::Variable) && self.values.spelled_types.insert(ty) {
            self.budget.spend(parts_in(ty), definition.offset)?;
        }
        let plain = match definition.op() {
            Op::Undef => Some(self.undefined(ty)),
            Op::GraphConstantARM => Some(self.shared(
                &spirv::ARM_GRAPH_CONSTANT,
                ty,
                Some(Attribute::i32(
                    definition.view::<view::GraphConstantARM>().graph_constant_id(),
                )),
            )),
            Op::Variable if ty.as_pointer().is_some() => {
                let name = self.symbol(definition, id)?;
                Some(self.shared(&spirv::ADDRESS_OF, ty, Some(Attribute::Symbol(name))))
            }
            _ if self.shared_constants.contains(&id) => None,
            _ => match self.literal(id)? {
                Some(literal) => Some(self.own_copy(definition, ty, literal)?),
                None if self.is_decorated(id) => None,
                None => self.computed_constant(definition, ty)?,
            },
        };
        let value = match plain {
            Some(value) => value,
            None => {
                let name = self.symbol(definition, id)?;
                self.shared(&spirv::REFERENCE_OF, ty, Some(Attribute::Symbol(name)))
            }
        };
        self.values.set(id, value);
        self.values.outer_ids.push(id);
        Ok(value)
    }

    pub(super) fn constant(&mut self, ty: Type, value: Attribute) -> ValueId {
        self.shared(&spirv::CONSTANT, ty, Some(value))
    }

    /// The function's copy of the constant, or part of one, that `definition` has.
    fn own_copy(
        &mut self,
        definition: Instruction<'_>,
        ty: Type,
        literal: Attribute,
    ) -> Decoding<ValueId> {
        self.budget.spend(printed_parts(&literal), definition.offset)?;
        Ok(self.constant(ty, literal))
    }

    pub(super) fn undefined(&mut self, ty: Type) -> ValueId {
        self.shared(&spirv::UNDEF, ty, None)
    }

    /// An op with no operands, and with at most the one attribute of its row.
    fn shared(&mut self, def: &'static OpDef, ty: Type, attribute: Option<Attribute>) -> ValueId {
        let DecodedValues { shared, prologue, entry, .. } = &mut self.values;
        *shared.entry(Shared { def, ty, attribute }).or_insert_with_key(|key| {
            let mut op = NewOp::new(def, Span::default()).result(ty);
            key.attribute.iter().for_each(|it| op.set(def.form.attributes[0].name, it.clone()));
            let op = self.body.add_op(*entry, op);
            prologue.constants.push(op);
            let value = self.body.op(op).result();
            self.body.value_names.insert(value, shared_name(key));
            value
        })
    }

    /// Plain ops for a constant that is made of others.
    fn computed_constant(
        &mut self,
        definition: Instruction<'a>,
        ty: Type,
    ) -> Decoding<Option<ValueId>> {
        let is_earlier = |id| self.definition(id).offset < definition.offset;
        if self.values.depth > MAX_DECODED_NESTING
            || !used_ids(self.object, definition).all(is_earlier)
        {
            return Ok(None);
        }
        self.values.depth += 1;
        let constituents =
            view::ConstantComposite::of(definition).map_or(&[][..], |it| it.constituents());
        let value = match definition.op() {
            Op::ConstantNull => self.null(definition, ty)?,
            Op::SpecConstantOp => self.spec_constant_operation(definition, ty)?,
            Op::ConstantComposite if constituents.iter().all(|&id| self.is_value(id)) => {
                self.budget.spend(definition.words.len(), definition.offset)?;
                let parts = constituents.iter().map(|&id| self.value(id));
                let parts = parts.collect::<Decoding<Vec<_>>>()?;
                self.construct_value(ty, parts)
            }
            Op::ConstantCompositeReplicateEXT => {
                let member =
                    self.literal(definition.view::<view::ConstantCompositeReplicateEXT>().value())?;
                self.budget.spend(member.as_ref().map_or(0, printed_parts), definition.offset)?;
                member.and_then(|value| {
                    let op =
                        NewOp::new(&spirv::EXT_CONSTANT_COMPOSITE_REPLICATE, span_of(definition));
                    let op =
                        self.verified(self.values.entry, op.attribute("value", value).result(ty))?;
                    self.values.prologue.operations.push(op);
                    Some(self.body.op(op).result())
                })
            }
            _ => None,
        };
        self.values.depth -= 1;
        Ok(value)
    }

    /// The null of `ty`, which is the type of `definition` or a part of that.
    fn null(&mut self, definition: Instruction<'_>, ty: Type) -> Decoding<Option<ValueId>> {
        if let Some(&known) = self.values.nulls.get(&ty) {
            return Ok(known);
        }
        let value = match zero_value(ty) {
            Some(zero) => Some(self.own_copy(definition, ty, zero)?),
            None => {
                let members = self.null_members(definition, ty)?;
                self.values.prologue.has_leftovers |= members.is_none();
                members.and_then(|members| self.construct_value(ty, members))
            }
        };
        self.values.nulls.insert(ty, value);
        Ok(value)
    }

    fn null_members(
        &mut self,
        definition: Instruction<'_>,
        ty: Type,
    ) -> Decoding<Option<Vec<ValueId>>> {
        let is_cooperative = matches!(ty.kind(), TypeKind::CooperativeMatrix { .. });
        let count = ty.member_count().or(is_cooperative.then_some(1));
        let Some(count @ ..=MAX_NULL_PARTS) = count else { return Ok(None) };
        self.budget.spend(count as usize, definition.offset)?;
        let member =
            |index| ty.member(index).map_or(Ok(None), |it| self.null(definition, it)).transpose();
        (0..count).map(member).collect::<Option<Decoding<_>>>().transpose()
    }

    fn construct_value(&mut self, ty: Type, parts: Vec<ValueId>) -> Option<ValueId> {
        let op =
            NewOp::new(&spirv::COMPOSITE_CONSTRUCT, Span::default()).operands(parts).result(ty);
        let op = self.verified(self.values.entry, op)?;
        self.values.prologue.code.push(op);
        Some(self.body.op(op).result())
    }

    /// Adds `op` for `block`, which does not list it yet, if it keeps the rules of its row.
    #[inline]
    pub(super) fn verified(&mut self, block: BlockId, op: NewOp) -> Option<OpId> {
        let op = self.body.add_op(block, op);
        let is_sound = is_sound(self.body.op(op));
        self.values.prologue.has_leftovers |= !is_sound;
        is_sound.then_some(op)
    }

    /// Calls `value` by the name of `id`, if that has one.
    pub(super) fn take_value_name(&mut self, id: Id, value: ValueId) -> Option<Name> {
        self.take_name(id)
            .inspect(|name| self.body.value_names.insert(value, identifier(name, ".")))
    }

    pub(super) fn finish_prologue(&mut self, function: OpId) {
        std::mem::take(&mut self.values.prologue).place(
            &mut self.body,
            function,
            self.values.entry,
        );
    }
}

/// A name that tells what the value is: `%position`, `%c4_i32`, `%c0.5`, `%true`.
fn shared_name(shared: &Shared) -> Name {
    const LONGEST_FLOAT: usize = 9;
    match shared.attribute.as_ref() {
        _ if shared.def == &spirv::ARM_GRAPH_CONSTANT => Name::new_static("constant"),
        None => Name::new_static("undef"),
        Some(Attribute::Symbol(name)) => identifier(name, "."),
        Some(&Attribute::Scalar { bits, ty }) if ty == Type::I1 => (bits != 0).to_smolstr(),
        Some(&Attribute::Scalar { bits, ty }) if ty.as_integer().is_some() => {
            format_smolstr!("c{}_{ty}", integer_value(bits, ty))
        }
        Some(&Attribute::Scalar { bits, ty }) if ty == Type::F32 => {
            let name = format_smolstr!("c{:?}", f32::from_bits(bits as u32));
            if name.len() <= LONGEST_FLOAT { name } else { Name::new_static("cst") }
        }
        Some(_) => Name::new_static("cst"),
    }
}
