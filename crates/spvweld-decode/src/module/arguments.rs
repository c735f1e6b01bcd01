//! Spelling any instruction as its name and a list of arguments, for the extension.

use smallvec::SmallVec;
use spvweld_binary::view;
use spvweld_binary::{Id, Instruction, WalkedOperand, walk_operands};
use spvweld_ir::{Attribute, Name, Type};
use spvweld_spec::grammar::{self, Category, Kind};
use spvweld_spec::spirv::Op;

use super::Decoder;
use super::types::is_type;
use crate::notes::Loss;
use crate::{Decoding, set_of};

pub(crate) type Operands<'a> = SmallVec<[WalkedOperand<'a>; 8]>;

impl<'a> Decoder<'a> {
    /// The operands after the result.
    pub(crate) fn operands<'i>(&self, instruction: Instruction<'i>) -> Decoding<Operands<'i>> {
        let mut operands = Operands::new();
        walk_operands(self.object.words(), self.object.definitions(), instruction, |operand| {
            if !matches!(operand.kind, Kind::IdResult | Kind::IdResultType) {
                operands.push(operand);
            }
        })?;
        Ok(operands)
    }

    /// The name and arguments of an instruction outside functions.
    pub(super) fn spell(&mut self, instruction: Instruction<'_>) -> Decoding<Vec<Attribute>> {
        let operands = self.operands(instruction)?;
        self.spell_with(instruction, &operands, |this, id| this.global_argument(instruction, id))
    }

    /// The name of `instruction`, then its `operands`. `spell_id` gives what stands for an id.
    pub(crate) fn spell_with(
        &mut self,
        instruction: Instruction<'_>,
        operands: &[WalkedOperand<'_>],
        mut spell_id: impl FnMut(&mut Self, Id) -> Decoding<Attribute>,
    ) -> Decoding<Vec<Attribute>> {
        let mut spelled = vec![Attribute::String(Name::new_static(instruction.name()))];
        for &operand in operands {
            match operand.kind {
                kind if kind.category() == Category::Id => {
                    spelled.push(spell_id(self, operand.value())?)
                }
                Kind::LiteralContextDependentNumber => {
                    spelled.extend(operand.words.iter().map(|&word| number(word, Type::I64)))
                }
                _ => spelled.push(self.literal_argument(instruction, operand, Type::I64)),
            }
        }
        Ok(spelled)
    }

    /// An operand that is no id. A number gets the type `integer`.
    pub(super) fn literal_argument(
        &mut self,
        instruction: Instruction<'_>,
        operand: WalkedOperand<'_>,
        integer: Type,
    ) -> Attribute {
        let value = operand.value();
        let name = match operand.kind {
            Kind::LiteralString => Some(self.string(instruction, operand.index)),
            Kind::LiteralFloat => return number(value, Type::F32),
            Kind::LiteralSpecConstantOpInteger => {
                grammar::instruction(value).map(|it| it.name.into())
            }
            Kind::LiteralExtInstInteger => set_of(self.object, instruction)
                .and_then(|set| set.instruction(value))
                .map(|row| row.name.into()),
            kind if kind.category() == Category::BitEnum => Some(flag_names(kind, value)),
            kind => kind.enumerant(value).map(|enumerant| enumerant.name.into()),
        };
        name.map_or_else(|| number(value, integer), Attribute::String)
    }

    /// What stands for `id` where there are no values.
    pub(crate) fn global_argument(&mut self, user: Instruction<'_>, id: Id) -> Decoding<Attribute> {
        let definition = self.definition(id);
        match definition.op() {
            Op::String | Op::ExtInstImport => Ok(Attribute::String(self.string_named(id))),
            _ if is_type(definition) => self.ty(id).map(Attribute::Type),
            _ => match self.literal(id)? {
                Some(value) if value.ty().is_some_and(|ty| ty.scalar().is_spirv_scalar()) => {
                    Ok(value)
                }
                _ => self.symbol(user, id).map(Attribute::Symbol),
            },
        }
    }

    /// The text of an `OpString` or of an import.
    pub(crate) fn string_named(&mut self, id: Id) -> Name {
        let definition = self.definition(id);
        if let Some(text) = self.strings.get(&id) {
            return text.clone();
        }
        let text = self.string(definition, view::String::STRING);
        self.strings.insert(id, text.clone());
        text
    }

    /// The literal string at `index`.
    pub(crate) fn string(&mut self, instruction: Instruction<'_>, index: usize) -> Name {
        let text = instruction.string(index);
        let bytes = spvweld_binary::words_as_bytes(instruction.words_from(index));
        if !bytes.starts_with(text.as_bytes()) {
            self.notes.lost(Loss::Bytes, instruction.offset);
        }
        Name::new(text)
    }
}

fn number(word: u32, ty: Type) -> Attribute {
    Attribute::Scalar { bits: word.into(), ty }
}

fn flag_names(kind: Kind, flags: u32) -> Name {
    let set = kind.enumerants().iter().filter(|flag| flag.value & flags != 0);
    let names: Vec<_> = set.map(|flag| flag.name).collect();
    if names.is_empty() { "None".into() } else { names.join("|").into() }
}
