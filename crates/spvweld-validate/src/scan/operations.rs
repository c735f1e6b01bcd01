//! Sends each executable instruction to its rules, and has those that fit nowhere else.

use spvweld_binary::view::{self, AnyAccessChain, AnyBitOperation, AnyIntegerDot};
use spvweld_diagnostics::codes::target as codes;
use spvweld_spec::Version;
use spvweld_spec::grammar::Class;
use spvweld_spec::spirv::{MemoryAccess, Op};

use super::Scan;
use crate::condition::When;
use crate::need::one_of;
use crate::{Need, OneOf, Stages};

impl Scan<'_> {
    #[inline]
    pub(super) fn operation(&mut self, op: Op, class: Class) {
        let (at, types) = (self.at, self.types);
        match op {
            Op::Load => self.load(),
            Op::Store => self.store(),
            Op::AccessChain | Op::InBoundsAccessChain => {
                self.clip_or_cull(at.view::<AnyAccessChain>().base())
            }
            Op::Variable => self.variable(),
            Op::ExtInst => self.extended(),
            Op::FunctionCall => self.call(),
            Op::Function
            | Op::FunctionEnd
            | Op::Label
            | Op::SelectionMerge
            | Op::LoopMerge
            | Op::Branch
            | Op::BranchConditional
            | Op::Switch => self.control_flow(op),
            Op::Select => self.select(),
            Op::ReturnValue => self.variable_pointers(
                self.traits_of_value(at.view::<view::ReturnValue>().value()),
                "returning a pointer",
            ),
            Op::GroupNonUniformRotateKHR => self.non_uniform(op),
            Op::PtrAccessChain | Op::InBoundsPtrAccessChain => self.pointer_arithmetic(),
            Op::GroupBroadcast => self.broadcast(),
            Op::CompositeConstruct => self.construct(),
            Op::ConvertUToPtr => {
                let integer = types.of_value(at.view::<view::ConvertUToPtr>().integer_value());
                self.address_conversion(self.result_type(), integer);
            }
            Op::ConvertPtrToU => {
                self.address_use(op);
                let pointer = types.of_value(at.view::<view::ConvertPtrToU>().pointer());
                self.address_conversion(pointer, self.result_type());
            }
            Op::Bitcast
            | Op::PtrEqual
            | Op::PtrNotEqual
            | Op::PtrDiff
            | Op::SubgroupBlockReadINTEL
            | Op::SubgroupBlockWriteINTEL => self.address_use(op),
            Op::CooperativeMatrixLoadKHR => {
                self.matrix_access(MemoryAccess::MAKE_POINTER_AVAILABLE)
            }
            Op::CooperativeMatrixStoreKHR => self.matrix_access(MemoryAccess::MAKE_POINTER_VISIBLE),
            Op::CopyMemory => self.copy_memory(),
            Op::UDiv
            | Op::UMod
            | Op::ConvertFToU
            | Op::UConvert
            | Op::IAddCarry
            | Op::ISubBorrow
            | Op::UMulExtended => self.unsigned_result(),
            Op::BitCount
            | Op::BitReverse
            | Op::BitFieldInsert
            | Op::BitFieldSExtract
            | Op::BitFieldUExtract => {
                let base = types.of_value(at.view::<AnyBitOperation>().base());
                let is_other = base.scalar().width() != Some(32);
                let message = "in Vulkan, {op} takes only 32-bit integers, unless the device has `maintenance9`";
                self.forbid(is_other, When::NARROW_BITWISE, codes::OPERAND, message);
            }
            Op::SDot | Op::UDot | Op::SUDot | Op::SDotAccSat | Op::UDotAccSat | Op::SUDotAccSat => {
                self.integer_dot(op)
            }
            Op::ControlBarrier => self.control_barrier(),
            Op::Kill
            | Op::TerminateInvocation
            | Op::DemoteToHelperInvocation
            | Op::IsHelperInvocationEXT
            | Op::BeginInvocationInterlockEXT
            | Op::EndInvocationInterlockEXT => self.only_in(Stages::FRAGMENT),
            Op::EmitVertex | Op::EndPrimitive | Op::EmitStreamVertex | Op::EndStreamPrimitive => {
                self.only_in(Stages::GEOMETRY)
            }
            Op::EmitMeshTasksEXT => self.emit_mesh_tasks(),
            Op::SetMeshOutputsEXT => self.only_in(Stages::MESH_EXT),
            Op::TraceRayKHR => self.only_in(Stages::CASTING_RAYS),
            Op::ExecuteCallableKHR => self.only_in(Stages::CASTING_RAYS.or(Stages::CALLABLE)),
            Op::ReportIntersectionKHR => self.only_in(Stages::INTERSECTION),
            Op::IgnoreIntersectionKHR | Op::TerminateRayKHR => self.only_in(Stages::ANY_HIT),
            _ => match class {
                Class::Atomic => self.atomic(op),
                Class::Image => self.image_instruction(op),
                Class::Derivative => self.derivative(),
                Class::NonUniform => self.non_uniform(op),
                _ => {}
            },
        }
    }

    fn only_in(&mut self, stages: Stages) {
        self.restrict(When::ALWAYS, stages, "{op} is only for {stages}");
    }

    pub(super) fn derivative(&mut self) {
        self.only_in(Stages::FRAGMENT.or(Stages::WORKGROUPS));
    }

    fn emit_mesh_tasks(&mut self) {
        self.only_in(Stages::TASK_EXT);
        let payload =
            self.at.view::<view::EmitMeshTasksEXT>().payload().map(|id| self.types.definition(id));
        let is_other = payload.is_some_and(|it| !it.is(Op::Variable) && !self.is_symbol(it));
        self.forbid(
            is_other,
            When::ALWAYS,
            codes::OPERAND,
            "the payload of {op} must be a global variable",
        );
    }

    pub(super) fn unsigned_result(&mut self) {
        let result = self.result_type();
        let part = if result.is(Op::TypeStruct) { result.member(0) } else { result };
        self.forbid(
            part.is_signed(),
            When::ALWAYS,
            codes::OPERAND,
            "the result of {op} cannot be a signed integer",
        );
    }

    fn select(&mut self) {
        let condition = self.at.view::<view::Select>().condition();
        let phrase = match self.result_type().op() {
            Op::TypeVector if !self.types.of_value(condition).is(Op::TypeVector) => {
                "selecting between vectors by a scalar"
            }
            Op::TypeStruct | Op::TypeArray | Op::TypeMatrix => "selecting between composites",
            _ => return,
        };
        self.need(Need::new(OneOf::since(Version::V1_4), phrase));
    }

    fn construct(&mut self) {
        let &[only] = self.at.view::<view::CompositeConstruct>().constituents() else { return };
        let is_copy =
            self.result_type().is(Op::TypeVector) && self.types.of_value(only).is(Op::TypeVector);
        let message = "a vector is constructed of at least two parts";
        self.forbid(is_copy, When::ALWAYS, codes::OPERAND, message);
    }

    fn integer_dot(&mut self, op: Op) {
        let dot: AnyIntegerDot = self.at.view();
        let second = self.types.of_value(dot.vector_2());
        let is_signed = !matches!(op, Op::SDot | Op::SDotAccSat)
            && second.is(Op::TypeVector)
            && second.is_signed();
        self.forbid(
            is_signed,
            When::ALWAYS,
            codes::OPERAND,
            "the second vector of {op} cannot be signed",
        );
        if matches!(op, Op::UDot | Op::UDotAccSat) {
            self.unsigned_result();
        }
        let input = self.types.of_value(dot.vector_1());
        let need = match (input.op(), input.scalar().width(), input.vector_length()) {
            (Op::TypeInt, ..) => {
                Need::new(one_of!(DotProductInput4x8BitPacked), "a dot product of packed integers")
            }
            (_, Some(8), Some(4)) => Need::new(
                one_of!(DotProductInput4x8Bit, DotProductInputAll),
                "a dot product of four `i8`",
            ),
            _ => Need::new(one_of!(DotProductInputAll), "a dot product of such vectors"),
        };
        self.need(need);
    }
}
