//! What stands outside functions: types, constants, imports and symbols, each declared once, when
//! it is first asked for. A fragment and a module each have their own, and declare things alike.

pub(crate) mod constants;
pub(crate) mod decorations;
pub(crate) mod spelled;
mod symbols;
mod types;

use rustc_hash::{FxHashMap, FxHashSet};
use spvweld_binary::{Id, WordMap};
use spvweld_diagnostics::Diagnostic;
use spvweld_ir::{Attribute, Attributes, Name, Type};
use spvweld_spec::spirv::Op;

use crate::code::{Section, Word, string_words};
use crate::locations::SourceLine;
use crate::{Encoded, Unencodable};
pub(crate) use symbols::{ModuleSymbol, SymbolState, Symbols};

/// Something that a function mentions and does not define, told without ids, so that it means the
/// same in a fragment and in the module.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Global {
    Type(Type),
    Scalar(Type, u64),
    Constant(Type, Attribute),
    /// A composite whose members are all this value.
    Replicated(Type, Attribute),
    Symbol(Name, Type),
    Import(Name),
    String(Name),
    /// An `OpSpecConstantOp` and its own name. Its ids are those of earlier globals.
    Operation(Type, Box<[Word]>, Option<Name>),
    /// Any other instruction with a result of this type. Its ids are those of earlier globals.
    Instruction(Op, Type, Box<[Word]>),
}

pub(crate) struct Declarations<'a, P> {
    next_id: Id,
    /// What is being encoded, which new declarations are put down to.
    pub origin: P,
    /// The capabilities and extensions that the triple has no name for.
    pub capabilities: Section<P>,
    pub extensions: Section<P>,
    pub imports: Section<P>,
    pub entry_points: Section<P>,
    pub execution_modes: Section<P>,
    pub strings: Section<P>,
    pub sources: Section<P>,
    pub names: Section<P>,
    pub processes: Section<P>,
    pub annotations: Section<P>,
    pub globals: Section<P>,
    /// What has to follow the functions, because it mentions one.
    pub trailing: Section<P>,
    /// The ids of functions, and of what `trailing` defines.
    pub late_ids: FxHashSet<Id>,
    /// What the module says of the names of its types.
    pub type_names: FxHashMap<Type, &'a Attributes>,
    /// Whether a symbol with a name location is called by that, and not by its symbol name.
    pub keeps_own_names: bool,
    pub symbols: Symbols<'a, P>,
    pub diagnostics: Vec<Diagnostic<P>>,
    /// Whether nothing has been left out.
    pub is_complete: bool,
    /// `None` is a type that has no binary form, and has been reported.
    types: FxHashMap<Type, Option<Id>>,
    recursion: types::Recursion,
    /// Structs that an interface pointer points at, in order, and those within other structs.
    pointed_structs: Vec<(Type, Id)>,
    nested_structs: FxHashSet<Id>,
    /// By the id of the type, and the two halves of the bits.
    scalars: FxHashMap<(Id, u32, u32), Id>,
    /// The long constants that repeat one value, by their type and that value.
    splats: FxHashMap<(Type, u64), Id>,
    /// The members of those, and whether they are spelled out.
    pub repeated_members: usize,
    pub spells_repeats: bool,
    by_words: WordMap<Id>,
}

impl<'a, P: Copy + PartialEq> Declarations<'a, P> {
    pub(crate) fn new(origin: P, first_id: Id, symbols: Symbols<'a, P>) -> Self {
        Declarations {
            next_id: first_id,
            origin,
            capabilities: Section::default(),
            extensions: Section::default(),
            entry_points: Section::default(),
            execution_modes: Section::default(),
            sources: Section::default(),
            processes: Section::default(),
            trailing: Section::default(),
            late_ids: FxHashSet::default(),
            type_names: FxHashMap::default(),
            keeps_own_names: false,
            imports: Section::default(),
            strings: Section::default(),
            names: Section::default(),
            annotations: Section::default(),
            globals: Section::with_capacity(256, 32),
            symbols,
            diagnostics: Vec::new(),
            is_complete: true,
            types: FxHashMap::with_capacity_and_hasher(14, Default::default()),
            recursion: types::Recursion::default(),
            pointed_structs: Vec::new(),
            nested_structs: FxHashSet::default(),
            scalars: FxHashMap::with_capacity_and_hasher(28, Default::default()),
            splats: FxHashMap::default(),
            repeated_members: 0,
            spells_repeats: true,
            by_words: WordMap::default(),
        }
    }

    #[inline]
    pub(crate) fn new_id(&mut self) -> Id {
        self.next_id += 1;
        self.next_id - 1
    }

    pub(crate) fn bound(&self) -> Id {
        self.next_id
    }

    /// Notes that what is at the origin has been left out.
    #[cold]
    pub(crate) fn leave_out(&mut self, why: Unencodable) {
        self.is_complete = false;
        self.diagnostics.extend(why.at(self.origin));
    }

    /// The id of `global`. `renumber` gives the id here of each id that it holds.
    #[inline]
    pub(crate) fn global(&mut self, global: &Global, renumber: impl Fn(Id) -> Id) -> Encoded<Id> {
        let word = |&word: &Word| if let Word::Id(id) = word { renumber(id) } else { word.value() };
        let words = |operands: &[Word]| operands.iter().map(word).collect::<Vec<_>>();
        match global {
            Global::Type(ty) => self.ty(*ty),
            Global::Scalar(ty, bits) => self.scalar(*ty, *bits),
            Global::Constant(ty, value) => self.constant(*ty, value),
            Global::Replicated(ty, value) => self.replicated(*ty, value),
            Global::Symbol(name, ty) => self.symbol(name, Some(*ty)),
            Global::Import(set) => self.text(Op::ExtInstImport, set),
            Global::String(text) => self.text(Op::String, text),
            Global::Operation(ty, operands, name) => {
                self.operation(*ty, &words(operands), name.as_deref())
            }
            Global::Instruction(op, ty, operands) => self.value(*op, *ty, &words(operands)),
        }
    }

    /// Equal operations are one, unless their names differ.
    fn operation(&mut self, ty: Type, operands: &[u32], name: Option<&str>) -> Encoded<Id> {
        let ty = self.ty(ty)?;
        let spelled = name.map(string_words).transpose()?.unwrap_or_default();
        let key = [&[operands.len() as u32], operands, &spelled].concat();
        self.once(Op::SpecConstantOp, ty, &key, |this, id| {
            name.iter().try_for_each(|name| this.name(id, name))?;
            this.declare(Op::SpecConstantOp, &[&[ty, id], operands])
        })
    }

    /// The operands of an `OpLine`.
    pub(crate) fn line_operands(&mut self, line: &SourceLine) -> Encoded<[u32; 3]> {
        Ok([self.text(Op::String, &line.path)?, line.line, line.column])
    }

    /// An import or a string.
    fn text(&mut self, op: Op, text: &str) -> Encoded<Id> {
        let words = string_words(text)?;
        self.once(op, 0, &words, |this, id| {
            let section = if op == Op::String { &mut this.strings } else { &mut this.imports };
            section.add(this.origin, op, &[&[id], &words])
        })
    }

    /// A value outside any function, which equal ones share.
    fn value(&mut self, op: Op, ty: Type, operands: &[u32]) -> Encoded<Id> {
        let ty = self.ty(ty)?;
        self.once(op, ty, operands, |this, id| this.declare(op, &[&[ty, id], operands]))
    }

    fn once(
        &mut self,
        op: Op,
        ty: Id,
        operands: &[u32],
        declare: impl FnOnce(&mut Self, Id) -> Encoded,
    ) -> Encoded<Id> {
        let mut key = smallvec::SmallVec::<[u32; 8]>::from_slice(&[op as u32, ty]);
        key.extend_from_slice(operands);
        if let Some(id) = self.by_words.get(&key) {
            return Ok(id);
        }
        let id = self.new_id();
        declare(self, id)?;
        self.by_words.insert_new(&key, id);
        Ok(id)
    }

    #[inline(always)]
    fn declare(&mut self, op: Op, parts: &[&[u32]]) -> Encoded {
        self.globals.add(self.origin, op, parts)
    }

    pub(crate) fn name(&mut self, id: Id, name: &str) -> Encoded {
        self.names.add(self.origin, Op::Name, &[&[id], &string_words(name)?])
    }
}
