//! What a variable pointer may point to (section 2.16.1). Such a pointer travels through calls and
//! through memory, so these rules read the bodies of a whole binary. Few modules have the capability.

use rustc_hash::{FxHashMap, FxHashSet};
use spvweld_binary::facts::{DeclaredType, Types};
use spvweld_binary::view::{self, AnyAccessChain, AnyLoadOrStore, AnyVariable, View};
use spvweld_binary::{Id, Instruction, Object};
use spvweld_spec::spirv::{Capability, Op, StorageClass};

use super::Rules;
use crate::ModuleOrigin;
use crate::condition::When;
use crate::rule::{Rule, require};

const RULE: Rule = Rule::section("2.16.1").when(When::STRICTLY_LOGICAL);

/// How a pointer becomes another.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Step {
    Unchanged,
    Indexed,
    /// From a stored pointer to the variable that then holds it, or from a returned one to its
    /// function.
    Held,
}

/// Where the logical pointers of a module go.
#[derive(Default)]
struct PointerFlow {
    successors: FxHashMap<Id, Vec<(Id, Step)>>,
    predecessors: FxHashMap<Id, Vec<(Id, Step)>>,
    /// The pointers that are variable by the instruction that makes them.
    chosen: Vec<Id>,
}

impl PointerFlow {
    fn new(object: &Object) -> PointerFlow {
        let (types, mut flow) = (object.types(), PointerFlow::default());
        let is_pointer = |id| is_logical(types.of_value(id));
        // What each pointer was indexed or copied from, so that memory is known by its variable.
        let mut roots: FxHashMap<Id, Id> = FxHashMap::default();
        let mut function = 0;
        for it in object.instructions() {
            let root = |id| roots.get(&id).copied().unwrap_or(id);
            let result = it.result_id().unwrap_or(0);
            match it.op() {
                Op::Function => function = result,
                Op::ReturnValue if is_pointer(it.view::<view::ReturnValue>().value()) => {
                    flow.add(it.view::<view::ReturnValue>().value(), function, Step::Held);
                }
                Op::Store if is_pointer(it.view::<view::Store>().object()) => {
                    let store: view::Store = it.view();
                    flow.add(store.object(), root(store.pointer()), Step::Held);
                }
                Op::FunctionCall => {
                    let call: view::FunctionCall = it.view();
                    let body = object.function(call.function()).into_iter();
                    let head =
                        body.flat_map(|it| object.body(it)).take_while(|it| !it.is(Op::Label));
                    let parameters = head.filter_map(view::FunctionParameter::of);
                    for (&argument, parameter) in call.arguments().iter().zip(parameters) {
                        if is_pointer(argument) {
                            flow.add(argument, parameter.result_id(), Step::Unchanged);
                        }
                    }
                    if is_pointer(result) {
                        flow.choose(result, [call.function()]);
                    }
                }
                _ if !is_logical(types.of_result(it)) => {}
                Op::ConstantNull => flow.choose(result, []),
                Op::Load => flow.choose(result, [root(it.view::<view::Load>().pointer())]),
                Op::Select => {
                    let select: view::Select = it.view();
                    flow.choose(result, [select.object_1(), select.object_2()]);
                }
                Op::Phi => {
                    let incoming = it.view::<view::Phi>().values_and_parents();
                    flow.choose(result, incoming.iter().map(|&[value, _]| value));
                }
                Op::CopyObject => {
                    let copied = it.view::<view::CopyObject>().operand();
                    flow.add(copied, result, Step::Unchanged);
                    roots.insert(result, root(copied));
                }
                _ => {
                    let Some(chain) = AnyAccessChain::of(it) else { continue };
                    let is_whole = chain.indexes().is_empty();
                    flow.add(
                        chain.base(),
                        result,
                        if is_whole { Step::Unchanged } else { Step::Indexed },
                    );
                    flow.chosen.extend(chain.element().map(|_| result));
                    roots.insert(result, root(chain.base()));
                }
            }
        }
        flow
    }

    fn add(&mut self, from: Id, to: Id, step: Step) {
        self.successors.entry(from).or_default().push((to, step));
        self.predecessors.entry(to).or_default().push((from, step));
    }

    fn choose(&mut self, result: Id, among: impl IntoIterator<Item = Id>) {
        self.chosen.push(result);
        among.into_iter().for_each(|id| self.add(id, result, Step::Unchanged));
    }
}

fn closure(
    edges: &FxHashMap<Id, Vec<(Id, Step)>>,
    start: impl IntoIterator<Item = Id>,
    follows: fn(Step) -> bool,
) -> FxHashSet<Id> {
    let (mut pending, mut reached) = (Vec::from_iter(start), FxHashSet::default());
    while let Some(id) = pending.pop() {
        if reached.insert(id) {
            let next = edges.get(&id).into_iter().flatten();
            pending.extend(next.filter(|it| follows(it.1)).map(|it| it.0));
        }
    }
    reached
}

fn is_logical(of: DeclaredType<'_>) -> bool {
    view::AnyPointerType::of(*of)
        .is_some_and(|it| it.storage_class() != StorageClass::PhysicalStorageBuffer)
}

fn indexes_a_matrix(types: Types<'_>, chain: AnyAccessChain<'_>) -> bool {
    let pointee = || types.of_value(chain.base()).pointee();
    let mut of = chain.base_type().map_or_else(pointee, |id| types.get(id));
    chain.indexes().iter().any(|&index| {
        let is_matrix = of.is(Op::TypeMatrix);
        of = match types.fixed_integer(index) {
            Some(member) if of.is(Op::TypeStruct) => of.member(member as usize),
            _ => of.element(),
        };
        is_matrix
    })
}

impl<'a> Rules<'a> {
    pub(super) fn variable_pointers(&mut self) {
        if self.input != ModuleOrigin::Binary
            || !self.has(Capability::VariablePointersStorageBuffer)
            || !RULE.holds_in(&self.setting)
        {
            return;
        }
        let (object, types) = (self.object, self.object.types());
        let flow = PointerFlow::new(object);
        let variable =
            closure(&flow.successors, flow.chosen.iter().copied(), |it| it != Step::Held);
        if variable.is_empty() {
            return;
        }
        let sources = closure(&flow.predecessors, variable.iter().copied(), |_| true);
        let whole_sources =
            closure(&flow.predecessors, flow.chosen.iter().copied(), |it| it != Step::Indexed);
        let chosen: FxHashSet<Id> = flow.chosen.into_iter().collect();
        let with_matrix = self.types_containing(|it| it.is(Op::TypeMatrix));
        for it in object.instructions() {
            let result = it.result_id().unwrap_or(0);
            // A typed pointer is judged where it is chosen, and an untyped one where it is used.
            let mut pointee = types.of_result(it).pointee();
            let mut is_variable = chosen.contains(&result);
            if let Some(data) = AnyVariable::of(it).and_then(AnyVariable::data_type) {
                let is_chosen = whole_sources.contains(&result);
                self.not_an_array_of_blocks(it, is_chosen, types.get(data));
            }
            self.not_an_array_of_blocks(it, is_variable, pointee);
            if let Some(access) = AnyLoadOrStore::of(it)
                && types.of_value(access.pointer()).is(Op::TypeUntypedPointerKHR)
            {
                pointee = access.object().map_or(types.of_result(it), |id| types.of_value(id));
                is_variable = variable.contains(&access.pointer());
            }
            require!(
                self,
                !(is_variable && with_matrix.contains(&pointee.id)),
                RULE,
                it,
                "a variable pointer cannot point to what is or has a matrix, but this one points to {}",
                self.names.type_name(pointee.id)
            );
            let chain = AnyAccessChain::of(it).filter(|_| sources.contains(&result));
            require!(
                self,
                !chain.is_some_and(|chain| indexes_a_matrix(types, chain)),
                RULE,
                it,
                "a variable pointer cannot point into a matrix, but {} does and becomes one",
                self.names.name(result)
            );
            let measured = view::ArrayLength::of(it).map(|it| it.structure());
            let measured = measured.or(view::UntypedArrayLengthKHR::of(it).map(|it| it.pointer()));
            if let Some(pointer) = measured.filter(|id| variable.contains(id)) {
                let name = it.name();
                require!(
                    self,
                    false,
                    RULE,
                    (it, pointer),
                    "`Op{name}` cannot take a variable pointer"
                );
            }
        }
    }

    fn not_an_array_of_blocks(
        &mut self,
        at: Instruction<'a>,
        is_chosen: bool,
        of: DeclaredType<'a>,
    ) {
        let is_of_blocks = of.is_array() && self.is_any_block(of.element());
        require!(
            self,
            !(is_chosen && is_of_blocks),
            RULE,
            at,
            "a variable pointer cannot point to an array of blocks, but one points to {}",
            self.names.type_name(of.id)
        );
    }
}
