//! Assembling a module from its module-level ops and the fragments of its functions.

mod entry_points;
mod functions;
mod graphs;

use rustc_hash::FxHashMap;
use spvweld_binary::{Id, header};
use spvweld_diagnostics::Diagnostic;
use spvweld_diagnostics::limits::MAX_ID_BOUND;
use spvweld_ir::attributes::Vce;
use spvweld_ir::ops::{Traits, spirv};
use spvweld_ir::verifier::{Place, Summary, SymbolTable};
use spvweld_ir::{Attribute, Attributes, Name, OpId, OpRef, OpState, extension};
use spvweld_spec::Capability;
use spvweld_spec::spirv::{MemoryModel, Op};

use crate::code::{Origins, Section, string_words};
use crate::declarations::{Declarations, ModuleSymbol, SymbolState, Symbols};
use crate::{Encoded, Fragment, Unencodable, unencodable};

/// A `spirv.module`, in a whole file or in a skeleton.
#[derive(Clone, Copy)]
pub struct ModuleSource<'a> {
    pub module: OpRef<'a>,
    /// The ops of the module's body that the verifier rejected, sorted.
    pub rejected: &'a [OpId],
    /// What is known of each function that is elided from the skeleton, by its number.
    pub summary: &'a dyn Fn(u32) -> &'a Summary,
    /// The symbol table of the module's file. Without one, no name may be defined twice.
    pub symbol_table: Option<&'a SymbolTable>,
    /// What to declare in place of the module's own `requires`.
    pub triple: Option<&'a Vce>,
    /// Functions, by rising id, with variables that their entry points list besides their own.
    pub interface_growth: &'a [(Id, Vec<Id>)],
    /// Without this, the constants of [`Assembled::repeated_members`] are left out, with no
    /// diagnostic. That lets a caller count them before it spends the memory.
    pub spells_repeats: bool,
}

impl<'a> ModuleSource<'a> {
    /// A module of a whole file that the verifier has passed.
    pub fn whole(module: OpRef<'a>) -> ModuleSource<'a> {
        ModuleSource {
            module,
            rejected: &[],
            summary: &|_| unreachable!("a whole file has no elided function"),
            symbol_table: None,
            triple: None,
            interface_growth: &[],
            spells_repeats: true,
        }
    }
}

/// What the functions of an assembled module hold.
#[derive(Clone, Copy)]
pub enum Bodies<'a> {
    /// Stubs that only mention what each uses. This makes the module's outline, which most edits
    /// leave equal.
    Stubs,
    /// Their code, given the fragment of each function that has a body or is elided.
    Code(&'a dyn Fn(OpRef<'_>) -> &'a Fragment),
    /// Their code, which is encoded on the way. No function is elided.
    Inline,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Assembled {
    pub words: Vec<u32>,
    /// All the code of a function is put down to its name.
    pub origins: Origins<Place>,
    /// In text order. Each has the id after its index, unless it was left out.
    pub symbols: Vec<EncodedSymbol>,
    pub diagnostics: Vec<Diagnostic<Place>>,
    /// Whether nothing was left out.
    pub is_complete: bool,
    /// The members of the long constants that only repeat one value.
    pub repeated_members: usize,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct EncodedSymbol {
    pub name: Name,
    pub op: OpId,
    /// Where its name is defined.
    pub place: Place,
}

pub fn assemble(source: ModuleSource<'_>, bodies: Bodies<'_>) -> Assembled {
    let symbols = symbols(source);
    let by_name = (1..).zip(&symbols).map(|(id, (symbol, item))| {
        (
            item.name,
            ModuleSymbol {
                id,
                op: item.op,
                place: symbol.place,
                definition: item.definition(source),
            },
        )
    });
    let table = Symbols::Module { by_name: by_name.collect(), depth: 0 };
    let origin = Place::Skeleton(source.module.span);
    let mut assembler = Assembler {
        source,
        declarations: Declarations::new(origin, symbols.len() as Id + 1, table),
        functions: Section::default(),
        result_types: FxHashMap::default(),
    };
    assembler.declarations.spells_repeats = source.spells_repeats;
    assembler.declarations.keeps_own_names = !matches!(bodies, Bodies::Stubs);
    let function_ids = (1..).zip(&symbols).filter(|(_, (_, item))| item.op.is(&spirv::FUNC));
    assembler.declarations.late_ids.extend(function_ids.map(|(id, _)| id));
    assembler.module_attributes();
    let (functions, others): (Vec<_>, Vec<_>) =
        symbols.iter().partition(|(_, item)| item.op.is(&spirv::FUNC));
    for (symbol, _) in others {
        assembler
            .attempt(symbol.place, |this| this.declarations.symbol(&symbol.name, None).map(drop));
    }
    assembler.functions(&functions, bodies);
    assembler.graphs();
    source.module.children().for_each(|op| assembler.other_op(op));
    assembler.finish(symbols.into_iter().map(|(symbol, _)| symbol).collect())
}

struct Assembler<'a> {
    source: ModuleSource<'a>,
    declarations: Declarations<'a, Place>,
    functions: Section<Place>,
    /// By the id of each function.
    result_types: FxHashMap<Id, Id>,
}

/// An op that defines a symbol, with the attributes that it has even if it is elided.
#[derive(Clone, Copy)]
struct SymbolOp<'a> {
    op: OpRef<'a>,
    name: &'a str,
    attributes: &'a Attributes,
}

impl<'a> SymbolOp<'a> {
    fn definition(self, source: ModuleSource<'a>) -> SymbolState {
        match self.op.is(&spirv::FUNC) || self.op.is(&spirv::ARM_GRAPH) && source.is_sound(self.op)
        {
            true => SymbolState::Declared,
            false if source.is_sound(self.op) => SymbolState::Waiting,
            false => SymbolState::Failed,
        }
    }
}

impl ModuleSource<'_> {
    fn is_sound(&self, op: OpRef<'_>) -> bool {
        op.state != OpState::Broken && self.rejected.binary_search(&op.id).is_err()
    }
}

/// The symbols of the module. A name that is defined twice, which is an error already, means what
/// the symbol table says.
fn symbols(source: ModuleSource<'_>) -> Vec<(EncodedSymbol, SymbolOp<'_>)> {
    let symbol = |op| {
        let (attributes, elided) = match OpRef::data(op).state {
            OpState::Elided(function) => {
                (&(source.summary)(function).attributes, Some(Place::Name { function }))
            }
            _ => (&op.data().attributes, None),
        };
        let name = attributes.get("sym_name")?.as_string()?;
        if source.symbol_table.is_some_and(|table| table.get(op.parent, name) != Some(op.id)) {
            return None;
        }
        let place = elided.unwrap_or_else(|| Place::Skeleton(op.symbol_span(name)));
        Some((
            EncodedSymbol { name: name.clone(), op: op.id, place },
            SymbolOp { op, name, attributes },
        ))
    };
    source
        .module
        .children()
        .filter(|op| op.def.has_any(Traits::SYMBOL))
        .filter_map(symbol)
        .collect()
}

impl Assembler<'_> {
    fn attempt(&mut self, place: Place, encode: impl FnOnce(&mut Self) -> Encoded) {
        self.declarations.origin = place;
        if let Err(why) = encode(self) {
            self.declarations.leave_out(why);
        }
    }

    fn module_attributes(&mut self) {
        let module = self.source.module;
        let list = |name| module.attribute(name).and_then(Attribute::as_array).unwrap_or_default();
        self.declarations.note_type_names(list(extension::TYPES));
        for instruction in list(extension::DEBUG) {
            self.attempt(Place::Skeleton(module.span), |this| {
                this.declarations.declare_debug(instruction.as_array().unwrap_or_default())
            });
        }
    }

    /// An op of the module that defines no symbol.
    fn other_op(&mut self, op: OpRef<'_>) {
        self.attempt(Place::Skeleton(op.span), |this| match op.def {
            _ if !this.source.is_sound(op) => Err(Unencodable::Reported),
            def if def.is_extension() && op.symbol_name().is_none() => {
                this.declarations.declare_spelled_op(op, None)
            }
            def if def.has_any(Traits::SYMBOL) || def == &spirv::ARM_GRAPH_ENTRY_POINT => Ok(()),
            def if def == &spirv::ENTRY_POINT => this.entry_point(op),
            def if def == &spirv::EXECUTION_MODE => this.execution_mode(op),
            // No function can use a value from outside itself.
            _ if op.operands.is_empty() && !op.results.is_empty() => Ok(()),
            _ => Err(unencodable(format!("`{}` has no binary form outside a function", op.name()))),
        });
    }

    fn finish(mut self, symbols: Vec<EncodedSymbol>) -> Assembled {
        let module = self.source.module;
        let place = Place::Skeleton(module.span);
        self.declarations.origin = place;
        self.declarations.add_implied_blocks();
        let own_triple = module
            .attribute("vce_triple")
            .and_then(|it| if let Attribute::Vce(triple) = it { Some(&**triple) } else { None });
        let triple = self.source.triple.or(own_triple);
        let mut out = Section::with_capacity(16, 1);
        out.mark(place);
        out.words.extend(header(
            triple.map(|it| it.version).unwrap_or_default(),
            self.declarations.bound(),
        ));
        self.attempt(place, |this| this.preamble(triple, &mut out));
        let declared = &self.declarations;
        let sections = [
            &declared.entry_points,
            &declared.execution_modes,
            &declared.strings,
            &declared.sources,
            &declared.names,
            &declared.processes,
            &declared.annotations,
            &declared.globals,
            &self.functions,
            &declared.trailing,
        ];
        out.append_all(&sections);
        out.order_declarations();
        let Declarations { diagnostics, is_complete, repeated_members, .. } = self.declarations;
        Assembled {
            words: out.words,
            origins: out.origins,
            symbols,
            diagnostics,
            is_complete,
            repeated_members,
        }
    }

    /// All up to the memory model.
    fn preamble(&mut self, triple: Option<&Vce>, out: &mut Section<Place>) -> Encoded {
        let (module, place) = (self.source.module, self.declarations.origin);
        let listed = triple.map_or(&[][..], |it| &it.capabilities);
        // PoCL knows an OpenCL module by `OpCapability Kernel`, so it is not enough to imply that.
        let kernel = Capability::of(spvweld_spec::spirv::Capability::Kernel);
        let only_implies_kernel = module.enumerant("memory_model")
            == Some(MemoryModel::OpenCL as u32)
            && !listed.contains(&kernel)
            && listed.iter().any(|it| it.closure().contains(kernel));
        first_of_each(&[listed, only_implies_kernel.then_some(kernel).as_slice()].concat())
            .try_for_each(|it| out.add(place, Op::Capability, &[&[it.value()]]))?;
        out.append(&self.declarations.capabilities);
        first_of_each(triple.map_or(&[][..], |it| &it.extensions))
            .try_for_each(|it| out.add(place, Op::Extension, &[&string_words(it.name())?]))?;
        out.append(&self.declarations.extensions);
        out.append(&self.declarations.imports);
        out.add(
            place,
            Op::MemoryModel,
            &[&["addressing_model", "memory_model"]
                .map(|name| module.enumerant(name).unwrap_or(0))],
        )?;
        if self.declarations.bound() > MAX_ID_BOUND {
            return Err(unencodable(format!(
                "the module needs more than the {MAX_ID_BOUND} ids that SPIR-V allows"
            )));
        }
        if self.source.is_sound(module) { Ok(()) } else { Err(Unencodable::Reported) }
    }
}

fn first_of_each<T: Copy + Eq + std::hash::Hash>(items: &[T]) -> impl Iterator<Item = T> {
    let mut seen = rustc_hash::FxHashSet::default();
    items.iter().copied().filter(move |&item| seen.insert(item))
}
