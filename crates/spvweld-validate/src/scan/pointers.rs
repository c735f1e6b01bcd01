//! What may make, take and compare a pointer, above all a logical one (section 2.16.1).

use spvweld_binary::facts::DeclaredType;
use spvweld_binary::view::{self, AnyAccessChain, AnyAddressUse, AnyVariable, View};
use spvweld_binary::{Id, Instruction};
use spvweld_diagnostics::codes::target as codes;
use spvweld_spec::Version;
use spvweld_spec::spirv::StorageClass::{self, *};
use spvweld_spec::spirv::{Capability, Decoration, Op};

use super::types::Traits;
use super::{Scan, ScannedWords};
use crate::Need;
use crate::condition::When;
use crate::need::one_of;
use crate::rule::{Rule, require};

const LOGICAL: Rule = Rule::section("2.16.1").when(When::STRICTLY_LOGICAL);
/// What `--relax-logical-pointer` leaves of the rules on choosing and comparing pointers.
const RELAXED: Rule = Rule::INSTRUCTION.when(When::LOGICAL_MODEL).only_if(|it| {
    !When::STRICTLY_LOGICAL.holds_in(it.facts) && !it.has(Capability::VariablePointersStorageBuffer)
});

impl<'a> Scan<'a> {
    /// The storage class of a typed or untyped pointer.
    #[inline]
    pub(crate) fn class_of(&self, pointer: Id) -> Option<StorageClass> {
        view::AnyPointerType::of(*self.types.of_value(pointer)).map(|it| it.storage_class())
    }

    /// What a typed pointer points to, or the Data Type of an untyped variable.
    pub(super) fn held_type(&self, pointer: Instruction<'a>) -> DeclaredType<'a> {
        match AnyVariable::of(pointer).and_then(AnyVariable::data_type) {
            Some(id) => self.types.get(id),
            None => self.types.of_result(pointer).pointee(),
        }
    }

    /// The whole value of an integer constant that cannot be specialized, with its sign.
    #[inline]
    pub(super) fn exact_integer(&self, id: Id) -> Option<i128> {
        let definition = self.types.definition(id);
        let Some(constant) = view::Constant::of(definition) else {
            return definition.is(Op::ConstantNull).then_some(0);
        };
        let is_signed = || self.types.of_result(definition).is_signed();
        Some(match *constant.value() {
            [word] if (word as i32) < 0 && is_signed() => (word as i32).into(),
            [word] => word.into(),
            [low, high] if is_signed() => i128::from(high as i32) << 32 | i128::from(low),
            [low, high] => i128::from(high) << 32 | i128::from(low),
            _ => return None,
        })
    }

    /// A fragment has no table of decorations, so there this is false.
    pub(super) fn is_decorated(&self, id: Id, decoration: Decoration) -> bool {
        self.names.module.is_some_and(|(object, _)| object.is_decorated(id, decoration))
    }

    /// The start of the access chains that lead to `id`, as far as `MAX_NESTING` steps go.
    pub(super) fn root(&self, id: Id) -> Instruction<'a> {
        self.depends_on_more();
        let mut pointer = self.types.definition(id);
        for _ in 0..spvweld_diagnostics::limits::MAX_NESTING {
            let base = AnyAccessChain::of(pointer).map(AnyAccessChain::base);
            let copied = view::CopyObject::of(pointer).map(view::CopyObject::operand);
            let Some(earlier) = base.or(copied) else { break };
            pointer = self.types.definition(earlier);
        }
        pointer
    }

    /// Notes that a pointer with these traits is chosen at run time.
    pub(crate) fn variable_pointers(&mut self, traits: Traits, phrase: &'static str) {
        self.variable_pointers_under(When::STRICTLY_LOGICAL, traits, phrase);
    }

    fn variable_pointers_under(&mut self, when: When, traits: Traits, phrase: &'static str) {
        if traits.has(Traits::BUFFER_POINTER) {
            self.need(Need::new(one_of!(VariablePointersStorageBuffer), phrase).when(when));
        }
        if traits.has(Traits::WORKGROUP_POINTER) {
            self.need(Need::new(one_of!(VariablePointers), phrase).when(when));
        }
        let message =
            "with logical addressing, {op} takes only pointers to `StorageBuffer` or `Workgroup`";
        self.forbid(traits.has(Traits::FIXED_POINTER), when, codes::STORAGE_CLASS, message);
    }

    /// An instruction whose result is or holds a logical pointer, an image, a sampler or a cooperative
    /// matrix, or has the type of a function.
    pub(crate) fn notable_result(&mut self, op: Op, traits: Traits) {
        let result = self.result_type();
        match op {
            _ if result.is_pointer() => self.pointer_result(op, traits),
            _ if result.is(Op::TypeFunction) => {
                self.expect(false, Rule::INSTRUCTION, result.id, "a type other than a function's");
            }
            Op::Select | Op::Phi
                if matches!(
                    result.op(),
                    Op::TypeImage | Op::TypeSampler | Op::TypeSampledImage
                ) =>
            {
                let phrase = "choosing an image or sampler at run time";
                let need = Need::new(one_of!(BindlessTextureNV), phrase).when(When::SHADER);
                self.need(if op == Op::Phi { need.when(When::LEGALIZED) } else { need });
            }
            Op::CompositeConstruct if traits.has(Traits::LOGICAL_POINTER) => {
                let parts = self.at.view::<view::CompositeConstruct>().constituents();
                let _ = parts.iter().all(|&id| self.no_logical_pointer(id));
            }
            Op::CompositeInsert if traits.has(Traits::LOGICAL_POINTER) => {
                self.no_logical_pointer(self.at.view::<view::CompositeInsert>().object());
            }
            Op::FConvert
            | Op::SConvert
            | Op::UConvert
            | Op::ConvertFToS
            | Op::ConvertFToU
            | Op::ConvertSToF
            | Op::ConvertUToF => self.matrix_conversion(),
            _ => {}
        }
    }

    fn pointer_result(&mut self, op: Op, traits: Traits) {
        let phrase = match op {
            _ if is_plain_pointer_source(op) => return,
            Op::Undef | Op::SpecConstantOp | Op::ConstantFunctionPointerINTEL => return,
            Op::Select | Op::Phi => {
                if traits.has(Traits::BUFFER_POINTER) {
                    self.buffer_choice();
                }
                let name = self.op_name();
                require!(
                    self,
                    false,
                    RELAXED,
                    self.at,
                    "{name} of pointers needs variable pointers"
                );
                "choosing a pointer at run time"
            }
            Op::FunctionCall => "a call that returns a pointer",
            Op::ConstantNull => "a null pointer",
            Op::PtrAccessChain | Op::UntypedPtrAccessChainKHR => "pointer arithmetic",
            // Where a variable holds the pointer, the variable has had the same rule.
            Op::Load if self.may_report(&LOGICAL) && !self.loads_from_variable() => {
                "loading a pointer"
            }
            // Where the function returns a value, that instruction has the same rule.
            Op::Function if self.may_report(&LOGICAL) && self.never_returns() => {
                "returning a pointer"
            }
            Op::Load | Op::Function => return,
            _ => {
                let message = "with logical addressing, {op} cannot make a pointer";
                return self.forbid(true, When::STRICTLY_LOGICAL, codes::OPERAND, message);
            }
        };
        self.variable_pointers(traits, phrase);
    }

    fn loads_from_variable(&self) -> bool {
        let root = self.root(self.at.view::<view::Load>().pointer());
        AnyVariable::of(root).is_some() || self.is_symbol(root)
    }

    fn never_returns(&self) -> bool {
        let module = self.names.module.filter(|_| self.scanned == ScannedWords::Binary);
        module.is_some_and(|(object, _)| {
            let function = object.function(self.at.view::<view::Function>().result_id());
            function.is_some_and(|it| !object.body(it).any(|it| it.is(Op::ReturnValue)))
        })
    }

    /// Reports the operand `id` if it is a logical pointer. Gives whether it is not.
    pub(crate) fn no_logical_pointer(&mut self, id: Id) -> bool {
        let class = self.class_of(id);
        require!(
            self,
            class.is_none_or(|it| it == PhysicalStorageBuffer),
            LOGICAL,
            (self.at, id),
            "with logical addressing, {} cannot take a pointer",
            self.op_name()
        )
    }

    pub(crate) fn size_of(&mut self) {
        self.no_logical_pointer(self.at.view::<view::SizeOf>().pointer());
    }

    pub(crate) fn lifetime(&mut self) {
        let start = view::LifetimeStart::of(self.at).map(view::LifetimeStart::pointer);
        self.no_logical_pointer(
            start.unwrap_or_else(|| self.at.view::<view::LifetimeStop>().pointer()),
        );
    }

    /// Checks what made a pointer that is loaded or stored through.
    #[inline]
    pub(crate) fn dereferenced(&mut self, pointer: Id) {
        let source = self.types.definition(pointer);
        match source.op() {
            op if is_plain_pointer_source(op) => {}
            Op::Select | Op::Phi | Op::Load | Op::FunctionCall | Op::ConstantNull => {}
            Op::PtrAccessChain | Op::UntypedPtrAccessChainKHR => {}
            // In a fragment a global variable looks the same, but none is of the class `Function`.
            _ if self.is_symbol(source) && self.class_of(pointer) != Some(Function) => {}
            op => {
                let rule =
                    Rule::section("2.16.1").when(When::LOGICAL_MODEL.and(When::WITHOUT_GAPS));
                // Without the flag, making such a pointer has been reported.
                let rule = match op {
                    Op::Undef | Op::SpecConstantOp => rule,
                    _ => rule.only_if(|it| !When::STRICTLY_LOGICAL.holds_in(it.facts)),
                };
                require!(
                    self,
                    false,
                    rule,
                    (self.at, pointer),
                    "with logical addressing, {} cannot take {}",
                    self.op_name(),
                    if op == Op::Undef { "an undefined pointer" } else { "a computed pointer" }
                );
            }
        }
    }

    /// Checks that the pointers that a phi or select chooses between point into one buffer. The buffer
    /// is recorded for each choice involved, so that a value that comes by a back edge is checked too.
    fn buffer_choice(&mut self) {
        let mut roots: Vec<_> = match view::Phi::of(self.at) {
            Some(phi) => {
                phi.values_and_parents().iter().map(|&[value, _]| self.root(value)).collect()
            }
            None => {
                let select: view::Select = self.at.view();
                vec![self.root(select.object_1()), self.root(select.object_2())]
            }
        };
        roots.push(self.at);
        let mut buffers = roots.iter().filter_map(|&it| {
            let own = (AnyVariable::of(it).is_some() || self.is_symbol(it)).then_some(it.offset);
            own.or_else(|| self.chosen_buffers.get(&it.offset).copied())
        });
        let Some(buffer) = buffers.next() else { return };
        if buffers.any(|other| other != buffer) {
            let need = Need::new(one_of!(VariablePointers), "choosing between two buffers");
            return self.need(need.when(When::STRICTLY_LOGICAL.and(When::WITHOUT_GAPS)));
        }
        let choices = roots.iter().filter(|it| matches!(it.op(), Op::Phi | Op::Select));
        self.chosen_buffers.extend(choices.map(|it| (it.offset, buffer)));
    }

    /// The pointers that a call passes.
    pub(crate) fn call(&mut self) {
        for &id in self.at.view::<view::FunctionCall>().arguments() {
            let Some(class) = self.class_of(id) else { continue };
            let argument = self.types.definition(id);
            let is_whole = AnyVariable::of(argument).is_some()
                || argument.is(Op::FunctionParameter)
                || class != Function && self.is_symbol(argument);
            let (is_broken, message) = match class {
                StorageBuffer => {
                    let phrase = "passing a `StorageBuffer` pointer";
                    self.variable_pointers(Traits::BUFFER_POINTER, phrase);
                    continue;
                }
                Workgroup if !is_whole => {
                    let phrase = "passing a pointer into a `Workgroup` variable";
                    self.variable_pointers(Traits::WORKGROUP_POINTER, phrase);
                    continue;
                }
                UniformConstant
                | Workgroup
                | PhysicalStorageBuffer
                | TileImageEXT
                | TileAttachmentQCOM => continue,
                Function | Private | AtomicCounter => (
                    !is_whole,
                    "with logical addressing, a call can pass a pointer to a whole variable but not into one",
                ),
                _ => (
                    true,
                    "with logical addressing, a call cannot pass a pointer of this storage class",
                ),
            };
            let is_lost = class == Function && argument.is(Op::Undef);
            let rule = LOGICAL.code(codes::STORAGE_CLASS);
            let rule = if is_lost { rule.when(When::WITHOUT_GAPS) } else { rule };
            require!(self, !is_broken, rule, (self.at, id), "{message}");
        }
    }

    pub(crate) fn compare_pointers(&mut self) {
        let [first, second] = match view::PtrDiff::of(self.at) {
            Some(it) => [it.operand_1(), it.operand_2()],
            None => match view::PtrEqual::of(self.at) {
                Some(it) => [it.operand_1(), it.operand_2()],
                None => {
                    let it: view::PtrNotEqual = self.at.view();
                    [it.operand_1(), it.operand_2()]
                }
            },
        };
        let ([one, other], class) =
            ([first, second].map(|id| self.types.of_value(id)), self.class_of(first));
        let has_untyped = [one, other].iter().any(|it| it.is(Op::TypeUntypedPointerKHR));
        let is_alike = one.id == other.id || has_untyped && class == self.class_of(second);
        let name = self.names.type_name(one.id);
        self.expect(is_alike, Rule::INSTRUCTION, second, format_args!("like Operand 1 ({name})"));
        require!(
            self,
            class != Some(PhysicalStorageBuffer),
            Rule::INSTRUCTION.code(codes::STORAGE_CLASS),
            (self.at, first),
            "{} cannot take pointers into `PhysicalStorageBuffer`: convert them to integers",
            self.op_name()
        );
        self.variable_pointers_under(When::LOGICAL, self.traits.get(one.id), "comparing pointers");
    }

    /// A conversion between these two types.
    pub(crate) fn address_conversion(
        &mut self,
        pointer: DeclaredType<'a>,
        number: DeclaredType<'a>,
    ) {
        let is_short = pointer.storage_class() == Some(PhysicalStorageBuffer)
            && number.scalar().width() != Some(64);
        require!(
            self,
            !is_short,
            Rule::vuid("StandaloneSpirv-PhysicalStorageBuffer64-04710"),
            self.at,
            "in Vulkan, the integer of {} must have 64 bits",
            self.op_name()
        );
    }

    /// A conversion that reads the address in its operand.
    pub(crate) fn address_use(&mut self, op: Op) {
        let pointer = self.at.view::<AnyAddressUse>().pointer();
        let (operand, result) = (self.types.of_value(pointer), self.result_type());
        if !self.traits.get(result.id).has(Traits::LOGICAL_POINTER) {
            self.no_logical_pointer(pointer);
        }
        if op != Op::Bitcast {
            return;
        }
        let has_boolean =
            self.traits.get(operand.id).or(self.traits.get(result.id)).has(Traits::BOOL);
        self.forbid(has_boolean, When::ALWAYS, codes::OPERAND, "a boolean has no bits for {op}");
        let is_vector = result.is(Op::TypeVector) || operand.is(Op::TypeVector);
        if is_vector && (result.is_pointer() || operand.is_pointer()) {
            let one_of = one_of!(; "SPV_KHR_physical_storage_buffer").or_since(Version::V1_5);
            self.need(Need::new(one_of, "a cast between a pointer and a vector"));
        }
    }
}

/// Whether an instruction whose operands no row describes may take a logical pointer.
pub(crate) fn takes_logical_pointers(op: Op) -> bool {
    matches!(
        op,
        Op::EnqueueNodePayloadsAMDX
            | Op::FinishWritingNodePayloadAMDX
            | Op::IsNodePayloadValidAMDX
            | Op::NodePayloadArrayLengthAMDX
            | Op::HitObjectRecordHitMotionNV
            | Op::HitObjectRecordHitWithIndexMotionNV
            | Op::HitObjectRecordMissMotionNV
            | Op::TraceMotionNV
            | Op::TraceRayMotionNV
    )
}

/// Whether the instruction may give a logical pointer in any module.
#[inline]
fn is_plain_pointer_source(op: Op) -> bool {
    matches!(
        op,
        Op::Variable
            | Op::AccessChain
            | Op::InBoundsAccessChain
            | Op::FunctionParameter
            | Op::ImageTexelPointer
            | Op::CopyObject
            | Op::UntypedVariableKHR
            | Op::UntypedAccessChainKHR
            | Op::UntypedInBoundsAccessChainKHR
            | Op::UntypedImageTexelPointerEXT
            | Op::BufferPointerEXT
            | Op::RawAccessChainNV
            | Op::AllocateNodePayloadsAMDX
    )
}
