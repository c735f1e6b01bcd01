//! Symbols: functions, global variables, and whatever else has to stand in the module.
//!
//! A symbol gets its name when it is first mentioned and its op later, so a chain of any length
//! needs no recursion.

use std::collections::VecDeque;

use rustc_hash::FxHashMap;
use smol_str::format_smolstr;
use spvweld_binary::view::{self, View};
use spvweld_binary::{Id, Instruction, Section};
use spvweld_ir::attributes::enums;
use spvweld_ir::extension::ops::GLOBAL;
use spvweld_ir::namespace::{Namespace, shortened};
use spvweld_ir::ops::spirv;
use spvweld_ir::verifier::verify_op;
use spvweld_ir::{Attribute, Name, NewOp, OpId, Type, extension};
use spvweld_spec::spirv::{Decoration, Op};

use super::Decoder;
use super::annotations::location;
use super::types::is_type;
use crate::{Decoding, name_in_set, no_text_form, span_of};

#[derive(Default)]
pub(super) struct Symbols {
    pub names: FxHashMap<Id, Name>,
    namespace: Namespace,
    /// Those that have a name and no op yet, and instructions without a result, by offset.
    pending: VecDeque<u32>,
    /// The offset of the `OpLine` just before an instruction, by the offset of that.
    lines: FxHashMap<u32, u32>,
}

fn is_scalar_constant(op: Op) -> bool {
    matches!(op, Op::Constant | Op::ConstantTrue | Op::ConstantFalse)
}

fn is_scalar_spec_constant(op: Op) -> bool {
    matches!(op, Op::SpecConstant | Op::SpecConstantTrue | Op::SpecConstantFalse)
}

impl<'a> Decoder<'a> {
    /// Names what is a symbol whether or not anything mentions it. An entry point has the first
    /// claim to its name, and an `OpName` comes before a name that is made up.
    pub(super) fn name_symbols(&mut self) {
        let object = self.object;
        for entry in object.entry_points().filter(|it| !it.name.is_empty()) {
            if object.function(entry.function).is_some() {
                self.name_symbol(entry.function, &entry.name);
            }
        }
        for entry in object.section(Section::Trailing).filter_map(view::GraphEntryPointARM::of) {
            if object.function(entry.graph()).is_some() {
                self.name_symbol(entry.graph(), &entry.name());
            }
        }
        let mut ids = Vec::new();
        let mut line = None;
        for instruction in object.section(Section::Globals).chain(object.section(Section::Trailing))
        {
            if let Some(line) =
                std::mem::replace(&mut line, instruction.is(Op::Line).then_some(instruction.offset))
            {
                self.symbols.lines.insert(instruction.offset, line);
            }
            let Some(instruction) = self.continued.joined(instruction) else { continue };
            match instruction.result_id() {
                Some(id) if self.is_always_symbol(instruction, id) => ids.push(id),
                None if !matches!(
                    instruction.op(),
                    Op::Line | Op::NoLine | Op::TypeForwardPointer | Op::GraphEntryPointARM
                ) =>
                {
                    self.symbols.pending.push_back(instruction.offset)
                }
                _ => {}
            }
        }
        ids.extend(object.functions().iter().map(|function| function.id));
        ids.sort_by_cached_key(|&id| object.name(id).is_none_or(|name| name.is_empty()));
        ids.into_iter().for_each(|id| _ = self.named_symbol(id));
    }

    /// A function has its own copy of a constant, unless something is said of the constant itself.
    fn is_always_symbol(&self, instruction: Instruction<'_>, id: Id) -> bool {
        match instruction.op() {
            op if is_scalar_constant(op) => self.is_annotated(id),
            Op::ConstantComposite if self.has_scalar_constituents(instruction) => {
                self.is_annotated(id)
            }
            Op::ConstantComposite
            | Op::ConstantCompositeReplicateEXT
            | Op::ConstantNull
            | Op::SpecConstantOp => self.is_decorated(id),
            Op::Undef | Op::GraphConstantARM => false,
            _ => !is_type(instruction),
        }
    }

    /// MLIR's composites are made of its scalar specialization constants alone.
    fn has_scalar_constituents(&self, composite: Instruction<'_>) -> bool {
        let constituents = composite.view::<view::AnyCompositeConstant>().constituents();
        let mut ops = constituents.iter().map(|&id| self.definition(id).op());
        !constituents.is_empty()
            && ops.all(|op| is_scalar_constant(op) || is_scalar_spec_constant(op))
    }

    /// The name of the symbol for `id`, which `user` mentions.
    pub(crate) fn symbol(&mut self, user: Instruction<'_>, id: Id) -> Decoding<Name> {
        if let Some(name) = self.symbols.names.get(&id) {
            return Ok(name.clone());
        }
        let definition = self.definition(id);
        if self.object.function_index_at(definition.offset).is_some()
            || definition.result_type().is_none()
        {
            let what = definition.name();
            return Err(no_text_form(
                user,
                format_args!("cannot mention %{id} there, which is an `Op{what}`"),
            ));
        }
        Ok(self.named_symbol(id))
    }

    fn named_symbol(&mut self, id: Id) -> Name {
        let own = self.object.name(id).filter(|name| !name.is_empty()).map(Name::new);
        let wanted = own.unwrap_or_else(|| self.made_up_name(id));
        self.name_symbol(id, &wanted)
    }

    fn name_symbol(&mut self, id: Id, wanted: &str) -> Name {
        let definition = self.definition(id);
        let Symbols { names, namespace, pending, .. } = &mut self.symbols;
        let claim = || {
            if self.object.function(id).is_none() {
                pending.push_back(definition.offset);
            }
            namespace.claim(shortened(wanted))
        };
        names.entry(id).or_insert_with(claim).clone()
    }

    fn made_up_name(&self, id: Id) -> Name {
        let (object, definition) = (self.object, self.definition(id));
        let value = |decoration| object.decoration(id, decoration).map(|it| it.value());
        let block = || {
            let ty = object.type_of(id).filter(|_| definition.is(Op::Variable))?;
            object.name(view::TypePointer::of(ty)?.pointee())
        };
        let told = (object.linkage(id).map(|linkage| Name::new(linkage.name)))
            .or_else(|| Some(enums::BUILT_IN.case(value(Decoration::BuiltIn)?)?.into()))
            .or_else(|| Some(format_smolstr!("spec{}", value(Decoration::SpecId)?)))
            .or_else(|| block().map(Name::new));
        told.filter(|name| !name.is_empty()).unwrap_or_else(|| match definition.op() {
            Op::Variable => {
                let class = definition.word(view::Variable::STORAGE_CLASS);
                enums::STORAGE_CLASS.case(class).unwrap_or("Variable").into()
            }
            Op::ExtInst | Op::ExtInstWithForwardRefsKHR => {
                name_in_set(object, definition).unwrap_or("ExtInst").into()
            }
            _ => definition.name().into(),
        })
    }

    /// Makes the op of each symbol that has none yet.
    pub(super) fn define_symbols(&mut self) -> Decoding {
        while let Some(offset) = self.symbols.pending.pop_front() {
            let Some(instruction) = self.continued.joined(self.object.instruction(offset)) else {
                continue;
            };
            let plain = self.plain_symbol(instruction)?.map(|op| self.add_item(instruction, op));
            match plain.transpose()?.filter(|&op| verify_op(self.body.op(op)).is_ok()) {
                Some(op) => self.items.push(op),
                None => self.add_spelled_item(instruction)?,
            }
        }
        Ok(())
    }

    pub(super) fn add_spelled_item(&mut self, instruction: Instruction<'a>) -> Decoding {
        let op = self.spelled_global(instruction)?;
        let op = self.add_item(instruction, op)?;
        verify_op(self.body.op(op))
            .map_err(|_| no_text_form(instruction, "cannot stand outside a function"))?;
        self.items.push(op);
        Ok(())
    }

    fn add_item(&mut self, instruction: Instruction<'a>, mut op: NewOp) -> Decoding<OpId> {
        let line =
            self.symbols.lines.get(&instruction.offset).map(|&line| self.object.instruction(line));
        self.describe_symbol(instruction, line, &mut op)?;
        Ok(self.body.add_op(self.block, op))
    }

    /// Gives `op` the name, decorations and location of the symbol that `instruction` defines.
    pub(crate) fn describe_symbol(
        &mut self,
        instruction: Instruction<'_>,
        line: Option<Instruction<'_>>,
        op: &mut NewOp,
    ) -> Decoding {
        let Some(id) = instruction.result_id() else { return Ok(()) };
        let name = self.named_symbol(id);
        let own_name = self.take_name(id).filter(|own| *own != name);
        if let Some(location) = location(own_name, line.and_then(|line| self.line(line))) {
            op.extras_mut().location = Some(location);
        }
        for (decoration, value) in self.decoration_attributes(id, "")?.iter() {
            let value = match (&**decoration, value) {
                ("spec_id", &Attribute::Scalar { bits, .. }) => {
                    Attribute::Scalar { bits, ty: Type::I64 }
                }
                _ => value.clone(),
            };
            op.attributes.set(decoration.clone(), value);
        }
        op.set("sym_name", Attribute::String(name));
        Ok(())
    }

    pub(super) fn spelled_global(&mut self, instruction: Instruction<'_>) -> Decoding<NewOp> {
        self.notes.extended(instruction.offset, format_args!("this `Op{}`", instruction.name()));
        let mut op = NewOp::new(&GLOBAL, span_of(instruction));
        op.set(extension::INSTRUCTION, Attribute::array(self.spell(instruction)?));
        let ty = instruction.result_type().map(|ty| self.ty(ty)).transpose()?;
        ty.filter(|&ty| ty != Type::NONE).inspect(|&ty| op.set("type", Attribute::Type(ty)));
        Ok(op)
    }

    /// The dialect's op for a variable or a constant, if it has one.
    fn plain_symbol(&mut self, instruction: Instruction<'a>) -> Decoding<Option<NewOp>> {
        let Some(ty) = instruction.result_type() else { return Ok(None) };
        let ty = self.ty(ty)?;
        let new = |def| NewOp::new(def, span_of(instruction));
        let typed = |def| new(def).attribute("type", Attribute::Type(ty));
        let mut mention = |id| self.symbol(instruction, id).map(Attribute::Symbol);
        let initializer = view::Variable::of(instruction).and_then(view::Variable::initializer);
        Ok(match (instruction.op(), initializer) {
            (Op::Variable, None) => Some(typed(&spirv::GLOBAL_VARIABLE)),
            (Op::Variable, Some(initializer)) if ty.as_pointer().is_some() => {
                let op =
                    typed(&spirv::GLOBAL_VARIABLE).attribute("initializer", mention(initializer)?);
                let is_address =
                    matches!(self.definition(initializer).op(), Op::Variable | Op::Function);
                (!is_address).then_some(op)
            }
            (Op::ConstantComposite | Op::SpecConstantComposite, _) => {
                let constituents = instruction.view::<view::AnyCompositeConstant>().constituents();
                let is_flat = ty.member_count() == Some(constituents.len() as u32)
                    && self.has_scalar_constituents(instruction);
                let mention = |&id| self.symbol(instruction, id).map(Attribute::Symbol);
                let symbols =
                    is_flat.then(|| constituents.iter().map(mention).collect::<Decoding<_>>());
                (symbols.transpose()?).map(|it| {
                    typed(&spirv::SPEC_CONSTANT_COMPOSITE)
                        .attribute("constituents", Attribute::Array(it))
                })
            }
            (op, _) => self.scalar(instruction)?.map(|value| {
                let constant = new(&spirv::SPEC_CONSTANT).attribute("default_value", value);
                match is_scalar_constant(op) {
                    true => constant.attribute(extension::CONSTANT, Attribute::Unit),
                    false => constant,
                }
            }),
        })
    }
}
