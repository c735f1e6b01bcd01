//! Variables, which functions use them, and which of them an entry point's interface lists.

use rustc_hash::FxHashMap;
use spvweld_spec::Version;
use spvweld_spec::spirv::StorageClass;

use super::DeclaredType;
use super::graph::Reach;
use crate::view::{AnyVariable, UntypedVariableKHR, View};
use crate::{Id, Object, Section};

/// Whether `OpEntryPoint` lists the global variables of this class that its call tree uses.
pub fn interface_lists(version: Version, class: StorageClass) -> bool {
    version >= Version::V1_4 || matches!(class, StorageClass::Input | StorageClass::Output)
}

/// An `OpVariable` or an `OpUntypedVariableKHR`.
#[derive(Clone, Copy)]
pub struct DeclaredVariable<'a> {
    pub id: Id,
    pub offset: u32,
    pub class: StorageClass,
    /// The type that it holds. An untyped variable may have none.
    pub pointee: Option<DeclaredType<'a>>,
    pub initializer: Option<Id>,
}

impl<'a> DeclaredVariable<'a> {
    pub fn of(object: &'a Object, id: Id) -> Option<DeclaredVariable<'a>> {
        let variable = AnyVariable::of(object.definition(id)?)?;
        let pointee = match UntypedVariableKHR::of(*variable) {
            Some(untyped) => object.types().get(untyped.data_type().unwrap_or(0)),
            None => object.types().of_result(*variable).pointee(),
        };
        Some(DeclaredVariable {
            id,
            offset: variable.offset,
            class: variable.storage_class(),
            pointee: (pointee.id != 0).then_some(pointee),
            initializer: variable.initializer(),
        })
    }

    /// Every variable outside the functions.
    pub fn globals(object: &'a Object) -> impl Iterator<Item = DeclaredVariable<'a>> {
        let globals = object.section(Section::Globals).filter_map(AnyVariable::of);
        globals.filter_map(|it| DeclaredVariable::of(object, it.result_id()))
    }

    pub fn is(&self, class: StorageClass) -> bool {
        self.class == class
    }

    pub fn is_input_or_output(&self) -> bool {
        matches!(self.class, StorageClass::Input | StorageClass::Output)
    }
}

/// The global variables that functions use, themselves or through their calls.
pub struct UsedVariables<'a> {
    object: &'a Object,
    variables: Vec<DeclaredVariable<'a>>,
    /// Its nodes are the variables, and then the functions.
    reach: Reach,
}

impl<'a> UsedVariables<'a> {
    pub fn new(object: &'a Object) -> UsedVariables<'a> {
        let variables: Vec<_> = DeclaredVariable::globals(object).collect();
        let nodes: FxHashMap<Id, u32> = variables.iter().map(|it| it.id).zip(0..).collect();
        let (first_function, functions) = (variables.len(), object.functions());
        let successors = |node: u32| {
            let function = (node as usize).checked_sub(first_function).map(|it| &functions[it]);
            let (mentions, calls) =
                function.map(|it| (object.mentions(it), object.calls(it))).unwrap_or_default();
            let callees = calls.iter().filter_map(|call| object.function_index(call.callee));
            let used = mentions.iter().filter_map(|id| nodes.get(id).copied());
            used.chain(callees.map(move |index| (first_function + index) as u32))
        };
        let is_variable = |node| (node as usize) < first_function;
        let reach = Reach::new(first_function + functions.len(), successors, is_variable);
        UsedVariables { object, variables, reach }
    }

    pub fn of(&mut self, function: Id) -> Vec<DeclaredVariable<'a>> {
        let Some(index) = self.object.function_index(function) else { return Vec::new() };
        let nodes = self.reach.from((self.variables.len() + index) as u32);
        nodes.into_iter().map(|node| self.variables[node as usize]).collect()
    }
}
