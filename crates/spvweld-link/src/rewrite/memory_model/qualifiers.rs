//! Which pointers and images may lead to `Coherent` or `Volatile` memory. It errs on the side of
//! saying so, which can only cost speed.

use std::ops::BitOr;

use rustc_hash::{FxHashMap, FxHashSet};
use spvweld_binary::facts::DeclaredType;
use spvweld_binary::view::{self, View};
use spvweld_binary::{AppliedDecoration, Id, IndexedFunction, Instruction, Object, Section};
use spvweld_spec::spirv::{Decoration, LinkageType, Op, StorageClass};

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) struct Qualifiers {
    pub(super) is_coherent: bool,
    pub(super) is_volatile: bool,
}

impl BitOr for Qualifiers {
    type Output = Qualifiers;

    fn bitor(self, other: Qualifiers) -> Qualifiers {
        Qualifiers {
            is_coherent: self.is_coherent || other.is_coherent,
            is_volatile: self.is_volatile || other.is_volatile,
        }
    }
}

impl Qualifiers {
    pub(super) fn of_decoration(kind: u32) -> Qualifiers {
        Qualifiers {
            is_coherent: kind == Decoration::Coherent as u32,
            is_volatile: kind == Decoration::Volatile as u32,
        }
    }

    pub(super) fn of_all<'a>(
        decorations: impl Iterator<Item = AppliedDecoration<'a>>,
    ) -> Qualifiers {
        decorations
            .fold(Qualifiers::default(), |all, it| all | Qualifiers::of_decoration(it.kind()))
    }

    pub(super) fn is_any(self) -> bool {
        self.is_coherent || self.is_volatile
    }
}

/// The qualifiers of one input's values and types.
#[derive(Default)]
pub(super) struct PointerQualifiers {
    /// For a pointer or an image, those of its variable and of the members on the way from that.
    /// For a struct or an array, those of any member within it.
    by_id: FxHashMap<Id, Qualifiers>,
}

/// Finds where each pointer and image may come from.
struct Flows<'a> {
    object: &'a Object,
    found: PointerQualifiers,
    /// Pointer and image types, and the aggregates that hold one.
    handle_types: FxHashSet<Id>,
    /// The ids that have all the qualifiers of an id. A function stands for what it returns.
    heirs: FxHashMap<Id, Vec<Id>>,
}

impl PointerQualifiers {
    pub(super) fn of(object: &Object, foreign: Qualifiers) -> PointerQualifiers {
        if !(Qualifiers::of_all(object.all_decorations()) | foreign).is_any() {
            return PointerQualifiers::default();
        }
        let (found, handle_types, heirs) = Default::default();
        let mut flows = Flows { object, found, handle_types, heirs };
        flows.declarations(foreign);
        for function in object.functions() {
            object.body(function).for_each(|it| flows.instruction(function.id, it));
        }
        let mut pending: Vec<Id> = flows.found.by_id.keys().copied().collect();
        while let Some(id) = pending.pop() {
            let own = flows.found.get(id);
            let heirs = flows.heirs.get(&id).into_iter().flatten().copied();
            pending.extend(heirs.filter(|&heir| flows.found.add(heir, own)));
        }
        flows.found
    }

    pub(super) fn get(&self, id: Id) -> Qualifiers {
        self.by_id.get(&id).copied().unwrap_or_default()
    }

    /// It says whether the id has gained any.
    fn add(&mut self, id: Id, more: Qualifiers) -> bool {
        let all = self.get(id) | more;
        all.is_any() && self.by_id.insert(id, all) != Some(all)
    }
}

impl Flows<'_> {
    fn declarations(&mut self, foreign: Qualifiers) {
        let object = self.object;
        for decoration in object.all_decorations() {
            self.found.add(decoration.target, Qualifiers::of_decoration(decoration.kind()));
        }
        // A struct may hold a pointer whose type is declared after it.
        let ahead = object.section(Section::Globals).filter_map(view::TypeForwardPointer::of);
        self.handle_types.extend(ahead.map(view::TypeForwardPointer::pointer_type));
        for id in object.section(Section::Globals).filter_map(Instruction::result_id) {
            let ty = object.types().get(id);
            let holds_handle = ty.constituent_types().any(|it| self.handle_types.contains(&it));
            if holds_handle || ty.is_pointer() || ty.image().is_some() {
                self.handle_types.insert(id);
            }
            for part in ty.constituent_types() {
                self.found.add(id, self.found.get(part));
            }
            // An untyped pointer may reach any member of its variable without naming it.
            let untyped = view::UntypedVariableKHR::of(*ty).and_then(|it| it.data_type());
            self.found.add(id, self.found.get(untyped.unwrap_or(0)));
        }
        for decoration in object.all_decorations().filter(|it| it.is(Decoration::LinkageAttributes))
        {
            let symbol = decoration.target;
            if object.linkage(symbol).is_some_and(|it| it.kind != LinkageType::Export) {
                self.found.add(symbol, foreign);
            }
            for parameter in
                object.function(symbol).into_iter().flat_map(|it| parameters(object, it))
            {
                self.found.add(parameter, foreign);
            }
        }
    }

    fn instruction(&mut self, function: Id, instruction: Instruction<'_>) {
        let (object, types) = (self.object, self.object.types());
        let result = instruction.result_id().unwrap_or(0);
        if let Some(chain) = view::AnyAccessChain::of(instruction) {
            let base = types.of_value(chain.base()).pointee();
            let base = chain.base_type().map_or(base, |it| types.get(it));
            self.found.add(result, self.of_members(base, chain.indexes()));
            return self.alias(chain.base(), result);
        }
        match instruction.op() {
            // A pointer that is loaded from a coherent buffer does not point into that buffer.
            Op::Load => match instruction.view::<view::Load>().pointer() {
                pointer if self.holds_handles(pointer) => self.flow(pointer, result),
                _ => {}
            },
            Op::Store => {
                let store = instruction.view::<view::Store>();
                if self.holds_handles(store.pointer()) {
                    self.flow(store.object(), store.pointer());
                }
            }
            Op::CopyMemory => {
                let copy = instruction.view::<view::CopyMemory>();
                if self.holds_handles(copy.target()) {
                    self.flow(copy.source(), copy.target());
                }
            }
            Op::ReturnValue => self.flow(instruction.view::<view::ReturnValue>().value(), function),
            Op::FunctionCall => {
                let call = instruction.view::<view::FunctionCall>();
                self.flow(call.function(), result);
                let callee = object.function(call.function());
                let all = callee.into_iter().flat_map(|it| parameters(object, it));
                all.zip(call.arguments()).for_each(|(to, &from)| self.alias(from, to));
            }
            Op::Function => {}
            _ if self.handle_types.contains(&types.of_result(instruction).id) => {
                for source in object.used_ids(instruction).skip(1) {
                    self.alias(source, result);
                    // After a cast or a raw access chain, the type no longer tells the members.
                    let pointee = types.of_value(source).pointee().id;
                    if pointee != types.of_result(instruction).pointee().id {
                        self.found.add(result, self.found.get(pointee));
                    }
                }
            }
            _ => {}
        }
    }

    /// The qualifiers of the members that an access chain selects on its way.
    fn of_members(&self, mut ty: DeclaredType<'_>, indexes: &[Id]) -> Qualifiers {
        let mut all = Qualifiers::default();
        for &index in indexes {
            if !self.found.get(ty.id).is_any() {
                break;
            }
            if !ty.is(Op::TypeStruct) {
                ty = ty.element();
                continue;
            }
            let member = self.object.types().fixed_integer(index);
            let decorations = self.object.decorations(ty.id).filter(|it| it.member == member);
            all = all | Qualifiers::of_all(decorations);
            ty = ty.member(member.unwrap_or(0) as usize);
        }
        all
    }

    /// Whether `pointer` points at a variable of the shader's own that holds pointers or images.
    fn holds_handles(&self, pointer: Id) -> bool {
        use StorageClass::{Function, Private, UniformConstant};
        let ty = self.object.types().of_value(pointer);
        let class = view::AnyPointerType::of(*ty).map(view::AnyPointerType::storage_class);
        matches!(class, Some(Function | Private | UniformConstant))
            && (ty.pointee().id == 0 || self.handle_types.contains(&ty.pointee().id))
    }

    fn flow(&mut self, from: Id, to: Id) {
        if self.handle_types.contains(&self.object.types().of_value(from).id) {
            self.heirs.entry(from).or_default().push(to);
        }
    }

    /// A handle that is stored through `derived` can be loaded through `base`.
    fn alias(&mut self, base: Id, derived: Id) {
        self.flow(base, derived);
        if self.holds_handles(derived) {
            self.flow(derived, base);
        }
    }
}

fn parameters(object: &Object, function: &IndexedFunction) -> impl Iterator<Item = Id> {
    let head = object.body(function).take_while(|it| !it.is(Op::Label));
    head.filter_map(view::FunctionParameter::of).map(view::FunctionParameter::result_id)
}
