//! The module, and all that stands outside its functions.

pub(crate) mod annotations;
pub(crate) mod arguments;
pub(crate) mod constants;
mod entry_points;
mod shared_constants;
mod symbols;
mod types;

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};
use spvweld_binary::view::{self, View};
use spvweld_binary::{Id, Instruction, Object, Section};
use spvweld_diagnostics::Span;
use spvweld_ir::attributes::{EnumDef, Vce, enums, is_extension_in_mlir};
use spvweld_ir::ops::spirv;
use spvweld_ir::{Attribute, BlockId, Body, Name, NewOp, OpId, Type, extension};
use spvweld_spec::spirv::Op;
use spvweld_spec::{Capability, Extension};

use crate::budget::DecodeBudget;
use crate::continued::Continued;
use crate::function::DecodedValues;
use crate::notes::Notes;
use crate::{Decoded, Decoding};

pub(crate) struct Decoder<'a> {
    pub object: &'a Object,
    pub continued: &'a Continued,
    pub body: Body,
    pub notes: Notes,
    pub budget: DecodeBudget,
    pub values: DecodedValues,
    /// The block of the `spirv.module`.
    pub block: BlockId,
    module: OpId,
    /// The ops for that block, which will be in the order of their instructions.
    items: Vec<OpId>,
    annotations: annotations::Annotations,
    types: types::DecodedTypes,
    constants: FxHashMap<Id, Option<constants::Literal>>,
    /// The constants that functions refer to by a symbol, in place of having a copy each.
    pub shared_constants: FxHashSet<Id>,
    symbols: symbols::Symbols,
    /// The text of each `OpString` that something mentions.
    strings: FxHashMap<Id, Name>,
}

impl<'a> Decoder<'a> {
    pub(crate) fn new(object: &'a Object, continued: &'a Continued) -> Decoder<'a> {
        let mut body = Body::with_capacity(object.words().len() / 4);
        let region = body.add_region();
        let block = body.append_block(region);
        let whole = Span::new(0, object.words().len() as u32);
        let module = body.append_op(Body::ROOT, NewOp::new(&spirv::MODULE, whole).region(region));
        Decoder {
            object,
            continued,
            body,
            notes: Notes::default(),
            budget: DecodeBudget::of(object),
            values: DecodedValues::new(object),
            block,
            module,
            items: Vec::new(),
            annotations: annotations::Annotations::of(object),
            types: types::DecodedTypes::of(object),
            constants: FxHashMap::default(),
            shared_constants: FxHashSet::default(),
            symbols: symbols::Symbols::default(),
            strings: FxHashMap::default(),
        }
    }

    pub(crate) fn module(mut self) -> Decoding<Decoded> {
        self.header()?;
        self.name_symbols();
        self.find_shared_constants()?;
        self.define_symbols()?;
        for function in self.object.functions() {
            let op = self.function(function)?;
            self.items.push(op);
        }
        let mut last_items = self.entry_points()?;
        let sources = self.sources()?;
        self.define_symbols()?;
        self.set_list(extension::DEBUG, self.unused_strings().chain(sources).collect());
        let type_names = self.type_names()?;
        self.set_list(extension::TYPES, type_names);
        self.note_lost_annotations();
        self.items.sort_by_key(|&op| self.body[op].span.start);
        self.items.append(&mut last_items);
        self.body[self.block].ops = std::mem::take(&mut self.items);
        self.spend_on_long_paths()?;
        Ok(Decoded { body: self.body, symbols: self.symbols.names, notes: self.notes.finish() })
    }

    /// The instruction that defines an id which the object mentions.
    #[inline]
    pub(crate) fn definition(&self, id: Id) -> Instruction<'a> {
        let first = self.object.definition(id).expect("an object defines each id that it mentions");
        self.continued.joined(first).unwrap_or(first)
    }

    /// The result type of an instruction that has one.
    #[inline]
    pub(crate) fn result_type(&mut self, instruction: Instruction<'_>) -> Decoding<Type> {
        self.ty(instruction.result_type().expect("the caller has matched the opcode"))
    }

    /// `value`, which `user` has, as an attribute.
    pub(crate) fn enumerant(
        &mut self,
        user: Instruction<'_>,
        def: &'static EnumDef,
        value: u32,
    ) -> Attribute {
        if !def.is_in_mlir(value) {
            self.notes
                .extended(user.offset, format_args!("the {} `{}`", def.noun, def.spell(value)));
        }
        Attribute::Enum(def, value)
    }

    fn set_list(&mut self, name: &'static str, entries: Vec<Attribute>) {
        if !entries.is_empty() {
            self.body[self.module].attributes.set(name, Attribute::array(entries));
        }
    }

    fn header(&mut self) -> Decoding {
        let models = self.object.memory_model();
        let addressing = self.enumerant(
            models,
            &enums::ADDRESSING_MODEL,
            models.word(view::MemoryModel::ADDRESSING_MODEL),
        );
        let memory = self.enumerant(
            models,
            &enums::MEMORY_MODEL,
            models.word(view::MemoryModel::MEMORY_MODEL),
        );
        let (capabilities, extensions) = (self.capabilities()?, self.extensions()?);
        let triple = Vce { version: self.object.version(), capabilities, extensions };
        let attributes = &mut self.body[self.module].attributes;
        attributes.set("addressing_model", addressing);
        attributes.set("memory_model", memory);
        attributes.set(extension::DECODED, Attribute::Unit);
        attributes.set("vce_triple", Attribute::Vce(Arc::new(triple)));
        let mut others = self.object.section(Section::MemoryModel).filter(|it| *it != models);
        others.try_for_each(|instruction| self.add_spelled_item(instruction))
    }

    fn capabilities(&mut self) -> Decoding<Vec<Capability>> {
        let mut capabilities = Vec::new();
        for instruction in self.object.section(Section::Capabilities) {
            let capability = Capability::from_value(instruction.word(view::Capability::CAPABILITY));
            let Some(capability) = capability.filter(|_| instruction.is(Op::Capability)) else {
                self.add_spelled_item(instruction)?;
                continue;
            };
            self.enumerant(instruction, &enums::CAPABILITY, capability.value());
            if !capabilities.contains(&capability) {
                capabilities.push(capability);
            }
        }
        Ok(capabilities)
    }

    fn extensions(&mut self) -> Decoding<Vec<Extension>> {
        let mut extensions = Vec::new();
        for instruction in self.object.section(Section::Extensions) {
            match view::Extension::of(instruction).and_then(|it| Extension::named(&it.name())) {
                Some(extension) if extensions.contains(&extension) => {}
                Some(extension) => {
                    if !is_extension_in_mlir(extension) {
                        self.notes
                            .extended(instruction.offset, format_args!("`{}`", extension.name()));
                    }
                    extensions.push(extension);
                }
                None => self.add_spelled_item(instruction)?,
            }
        }
        Ok(extensions)
    }

    /// The instructions that tell where the module came from.
    fn sources(&mut self) -> Decoding<Vec<Attribute>> {
        let all =
            self.object.section(Section::Sources).chain(self.object.section(Section::Processes));
        let sources = all.filter(|instruction| !instruction.is(Op::String));
        sources.map(|instruction| self.spell(instruction).map(Attribute::array)).collect()
    }

    /// OpenCL runtimes read the types of a kernel's arguments from strings that nothing mentions.
    fn unused_strings(&self) -> impl Iterator<Item = Attribute> {
        let mut seen: FxHashSet<Name> = self.strings.values().cloned().collect();
        let strings = self.object.section(Section::Sources).filter_map(view::String::of);
        let unused =
            strings.map(|it| Name::new(it.string())).filter(move |it| seen.insert(it.clone()));
        unused.map(|text| Attribute::array(["String".into(), text].map(Attribute::String)))
    }
}
