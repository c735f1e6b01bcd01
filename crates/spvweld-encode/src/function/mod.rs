//! Encoding one function, with nothing known of the module around it.

mod control_flow;
mod edges;
mod operands;
mod ops;
mod spelled;

use rustc_hash::FxHashMap;
use spvweld_binary::Id;
use spvweld_diagnostics::{Diagnostic, Span};
use spvweld_ir::{Name, OpId, OpRef, OpState, Type, ValueId};
use spvweld_spec::grammar::ExtendedSet;
use spvweld_spec::spirv::Op;

use crate::code::{Code, Origins, Section};
use crate::declarations::{Declarations, Global, Symbols};
use crate::locations::{SourceLine, own_name};
use crate::{Encoded, Unencodable};

/// The blocks of a function as words, with ids of their own. Its parameters have the ids from 1.
/// It holds no positions, so an edit that does not change the code leaves it equal.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Fragment {
    pub(crate) code: Code,
    pub(crate) annotations: Code,
    pub(crate) names: Vec<(Id, Name)>,
    /// What the location of the function itself says.
    pub(crate) own_name: Option<Name>,
    pub(crate) line: Option<SourceLine>,
    /// What the ids that it does not define stand for, each after those that it is made of.
    pub(crate) globals: Vec<(Id, Global)>,
    pub(crate) bound: Id,
    /// Whether no op was left out.
    pub is_complete: bool,
}

pub struct EncodedFunction {
    pub fragment: Fragment,
    /// The function after its own types and constants, with no header: what the requirements rule
    /// reads. A global variable or specialization constant is an `OpUndef` of its type.
    pub words: Vec<u32>,
    pub origins: Origins<Span>,
    pub diagnostics: Vec<Diagnostic>,
}

/// Encodes a `spirv.func` that has a body, leaving out the `rejected` ops, which are sorted.
pub fn encode_function(function: OpRef<'_>, rejected: &[OpId]) -> EncodedFunction {
    let parameters =
        function.blocks().next().map_or(&[][..], |entry| &function.body[entry].arguments);
    let symbols = Symbols::StandIns(FxHashMap::default());
    let size = match is_alone(function) {
        true => function.body.op_count(),
        false => function.blocks().map(|block| function.body[block].ops.len()).sum(),
    };
    let mut encoder = Encoder {
        rejected,
        declarations: Declarations::new(function.span, parameters.len() as Id + 1, symbols),
        code: Code::with_capacity(size * 6 + 8),
        origins: Origins::with_capacity(size),
        annotations: Code::default(),
        names: Vec::new(),
        annotation_origins: Origins::default(),
        globals: Vec::with_capacity(size.min(64)),
        is_listed: Vec::new(),
        values: ValueIds::new(function),
        flow: control_flow::Flow::new(function),
        line: None,
        last_import: None,
        last_type: None,
    };
    for (id, &parameter) in (1..).zip(parameters) {
        encoder.values.set(parameter, id);
    }
    let head = encoder.head(function, parameters);
    encoder.function_body(function);
    encoder.finish(function, &head)
}

struct Encoder<'a> {
    rejected: &'a [OpId],
    declarations: Declarations<'a, Span>,
    code: Code,
    origins: Origins<Span>,
    annotations: Code,
    names: Vec<(Id, Name)>,
    annotation_origins: Origins<Span>,
    globals: Vec<(Id, Global)>,
    /// By id: whether `globals` has it.
    is_listed: Vec<bool>,
    values: ValueIds,
    flow: control_flow::Flow,
    /// The operands of the `OpLine` that is in force.
    line: Option<[u32; 3]>,
    last_import: Option<(&'static ExtendedSet, Id)>,
    last_type: Option<(Type, Id)>,
}

/// Whether the function is all that its body holds, so that the body's sizes are its own.
fn is_alone(function: OpRef<'_>) -> bool {
    function.parent_op().is_none() && function.body[function.parent].ops.len() == 1
}

/// The id of each value that has one yet.
enum ValueIds {
    /// For a body that is this function alone, by index.
    Dense(Vec<Id>),
    /// For one function of a whole file, where a table of all values would be mostly empty.
    Sparse(FxHashMap<ValueId, Id>),
}

impl ValueIds {
    fn new(function: OpRef<'_>) -> ValueIds {
        match is_alone(function) {
            true => ValueIds::Dense(vec![0; function.body.value_count()]),
            false => ValueIds::Sparse(FxHashMap::default()),
        }
    }

    #[inline(always)]
    fn get(&self, value: ValueId) -> Option<Id> {
        match self {
            ValueIds::Dense(ids) => Some(ids[value.index()]).filter(|&id| id != 0),
            ValueIds::Sparse(ids) => ids.get(&value).copied(),
        }
    }

    #[inline(always)]
    fn set(&mut self, value: ValueId, id: Id) {
        match self {
            ValueIds::Dense(ids) => ids[value.index()] = id,
            ValueIds::Sparse(ids) => _ = ids.insert(value, id),
        }
    }
}

impl Encoder<'_> {
    /// The `OpFunction` and the parameters, for the requirements rule. The module writes its own,
    /// and reports what is wrong with them.
    fn head(&mut self, function: OpRef<'_>, parameters: &[ValueId]) -> Section<Span> {
        let mut head = Section::with_capacity(5 + 3 * parameters.len(), 1);
        let ty = function.symbol_type().unwrap_or(Type::UNKNOWN);
        let result = ty
            .as_function()
            .and_then(|signature| self.declarations.result_type(&signature.results).ok());
        let id = self.declarations.new_id();
        let _ = head.add(function.span, Op::Function, &[&[result.unwrap_or(0), id, 0, 0]]);
        for (id, &parameter) in (1..).zip(parameters) {
            let ty = self.declarations.ty(function.body[parameter].ty).unwrap_or(0);
            let _ = head.add(function.span, Op::FunctionParameter, &[&[ty, id]]);
        }
        head
    }

    fn finish(self, function: OpRef<'_>, head: &Section<Span>) -> EncodedFunction {
        let Encoder { declarations, code, annotations, names, mut globals, .. } = self;
        let mut view = Section::with_capacity(
            declarations.globals.words.len() + code.len() + 64,
            declarations.globals.origins.len() + self.origins.len() + 8,
        );
        for section in [&declarations.imports, &declarations.strings, &declarations.annotations] {
            view.append(section);
        }
        view.origins.append(&self.annotation_origins, view.words.len());
        view.words.extend_from_slice(&annotations.words);
        view.append(&declarations.globals);
        view.append(head);
        view.origins.append(&self.origins, view.words.len());
        view.words.extend_from_slice(&code.words);
        let _ = view.add(function.span, Op::FunctionEnd, &[]);
        let is_complete = declarations.is_complete && function.state == OpState::Whole;
        // A fragment is kept. Copies have no spare room, which shrinking in place may not give back.
        let fragment = Fragment {
            code: code.clone(),
            annotations,
            names,
            own_name: function.location().and_then(|it| own_name(it)).cloned(),
            line: SourceLine::of(function),
            globals: Vec::from_iter(globals.drain(..)),
            bound: declarations.bound(),
            is_complete,
        };
        EncodedFunction {
            fragment,
            words: view.words,
            origins: view.origins,
            diagnostics: declarations.diagnostics,
        }
    }

    #[inline]
    fn global(&mut self, global: Global) -> Encoded<Id> {
        let id = self.declarations.global(&global, |id| id)?;
        Ok(self.list(id, || global))
    }

    #[inline]
    fn list(&mut self, id: Id, global: impl FnOnce() -> Global) -> Id {
        if id as usize >= self.is_listed.len() {
            self.is_listed.resize(id as usize + 128, false);
        }
        if !std::mem::replace(&mut self.is_listed[id as usize], true) {
            self.globals.push((id, global()));
        }
        id
    }

    #[inline(always)]
    fn ty(&mut self, ty: Type) -> Encoded<Id> {
        match self.last_type {
            Some((last, id)) if last == ty => Ok(id),
            _ => self.other_type(ty),
        }
    }

    fn other_type(&mut self, ty: Type) -> Encoded<Id> {
        let id = self.declarations.ty(ty)?;
        self.last_type = Some((ty, id));
        Ok(self.list(id, || Global::Type(ty)))
    }

    fn symbol(&mut self, op: OpRef<'_>, attribute: &str, ty: Type) -> Encoded<Id> {
        let name: &Name =
            op.attribute(attribute).and_then(|it| it.as_symbol()).ok_or(Unencodable::Reported)?;
        self.global(Global::Symbol(name.clone(), ty))
    }

    /// The id of a value that `user` uses.
    #[inline(always)]
    fn value(&mut self, user: OpRef<'_>, value: ValueId) -> Encoded<Id> {
        match self.values.get(value) {
            Some(id) => Ok(id),
            None => self.unvisited_value(user, value),
        }
    }

    /// Blocks are visited dominators first, so this value is a constant that a variable needs
    /// early, or its op was left out or is never reached.
    #[cold]
    fn unvisited_value(&mut self, user: OpRef<'_>, value: ValueId) -> Encoded<Id> {
        if let Some(definer) =
            user.body.defining_op(value).filter(|&op| self.is_sound(op) && ops::is_plain_global(op))
        {
            self.op(definer);
            self.declarations.origin = user.span;
        }
        match self.values.get(value) {
            Some(id) => Ok(id),
            None => {
                self.global(Global::Instruction(Op::Undef, user.body[value].ty, Box::default()))
            }
        }
    }

    #[inline(always)]
    fn is_sound(&self, op: OpRef<'_>) -> bool {
        op.state == OpState::Whole
            && (self.rejected.is_empty() || self.rejected.binary_search(&op.id).is_err())
    }
}
