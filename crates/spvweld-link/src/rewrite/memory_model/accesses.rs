//! The memory operands and image operands that loads and stores gain.

use spvweld_binary::view::{self, View, parameter_count};
use spvweld_binary::{Id, Instruction, Writer, first_word};
use spvweld_spec::spirv::{
    Dim, ImageOperands, MaskKind, MemoryAccess, MemorySemantics, Op, Scope, StorageClass,
};

use super::{Refusal, Upgrade};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Direction {
    Read,
    Write,
}

/// What an access has to say in the Vulkan memory model.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
struct Demands {
    /// The scope within which it is coherent.
    scope: Option<Scope>,
    /// Whether barriers and atomics put it in order.
    is_ordered: bool,
    is_volatile: bool,
}

/// The bits by which one kind of mask says it.
trait AccessMask: MaskKind {
    const BITS: AccessBits<Self>;
}

struct AccessBits<T> {
    available: T,
    visible: T,
    non_private: T,
    volatile: T,
}

impl AccessMask for MemoryAccess {
    const BITS: AccessBits<Self> = AccessBits {
        available: Self::MAKE_POINTER_AVAILABLE,
        visible: Self::MAKE_POINTER_VISIBLE,
        non_private: Self::NON_PRIVATE_POINTER,
        volatile: Self::VOLATILE,
    };
}

impl AccessMask for ImageOperands {
    const BITS: AccessBits<Self> = AccessBits {
        available: Self::MAKE_TEXEL_AVAILABLE,
        visible: Self::MAKE_TEXEL_VISIBLE,
        non_private: Self::NON_PRIVATE_TEXEL,
        volatile: Self::VOLATILE_TEXEL,
    };
}

/// The indices of an instruction's pointer and of its memory operands.
fn memory_operands_of(op: Op) -> Option<(usize, usize, Direction)> {
    macro_rules! of {
        ($($direction:ident: $($view:ident)*;)*) => {
            match op {
                $($(Op::$view => {
                    (view::$view::POINTER, view::$view::MEMORY_ACCESS, Direction::$direction)
                })*)*
                _ => return None,
            }
        };
    }
    Some(of! {
        Read: Load CooperativeMatrixLoadNV CooperativeMatrixLoadKHR CooperativeVectorLoadNV
            CooperativeMatrixLoadTensorNV;
        Write: Store CooperativeMatrixStoreNV CooperativeMatrixStoreKHR CooperativeVectorStoreNV
            CooperativeMatrixStoreTensorNV;
    })
}

impl Upgrade<'_, '_> {
    pub(super) fn access(&mut self, instruction: Instruction<'_>) -> Result<(), Refusal> {
        if let Some((pointer, mask, direction)) = memory_operands_of(instruction.op()) {
            let demands = self.of_pointer(instruction.word(pointer));
            self.edit_mask::<MemoryAccess>(instruction, mask, demands, direction);
            return Ok(());
        }
        match instruction.op() {
            Op::ImageRead | Op::ImageSparseRead => {
                let demands = self.of_image(instruction.word(view::ImageRead::IMAGE));
                let mask = view::ImageRead::IMAGE_OPERANDS;
                self.edit_mask::<ImageOperands>(instruction, mask, demands, Direction::Read);
            }
            Op::ImageWrite => {
                let demands = self.of_image(instruction.word(view::ImageWrite::IMAGE));
                let mask = view::ImageWrite::IMAGE_OPERANDS;
                self.edit_mask::<ImageOperands>(instruction, mask, demands, Direction::Write);
            }
            Op::CopyMemory | Op::CopyMemorySized => return self.copy(instruction.view()),
            Op::ExtInst => self.second_result(instruction.view()),
            _ => {}
        }
        Ok(())
    }

    fn of_pointer(&self, pointer: Id) -> Demands {
        use StorageClass::{PhysicalStorageBuffer, StorageBuffer, Uniform, Workgroup};
        let object = self.edits.object;
        let ty = object.types().of_value(pointer);
        let qualifiers = self.qualifiers.get(pointer) | self.qualifiers.get(ty.pointee().id);
        let plain = Demands { is_volatile: qualifiers.is_volatile, ..Demands::default() };
        let orders_buffers = self.ordered_memory.contains(MemorySemantics::UNIFORM_MEMORY);
        match view::AnyPointerType::of(*ty).map(view::AnyPointerType::storage_class) {
            // Shared variables are coherent without a decoration.
            Some(Workgroup) => Demands { scope: Some(Scope::Workgroup), ..plain },
            // In GLSL, `volatile` implies `coherent`.
            Some(StorageBuffer | PhysicalStorageBuffer | Uniform) if qualifiers.is_any() => {
                Demands { scope: Some(Scope::QueueFamily), ..plain }
            }
            Some(StorageBuffer | PhysicalStorageBuffer) => {
                Demands { is_ordered: orders_buffers, ..plain }
            }
            Some(Uniform) => {
                Demands { is_ordered: orders_buffers && self.has_buffer_blocks, ..plain }
            }
            // The qualifiers of a variable that holds an image are those of the texels.
            Some(StorageClass::UniformConstant) => Demands::default(),
            _ => plain,
        }
    }

    fn of_image(&self, image: Id) -> Demands {
        let (qualifiers, ty) =
            (self.qualifiers.get(image), self.edits.object.types().of_value(image));
        let is_attachment = ty.image().is_some_and(|it| it.dim() == Dim::DimSubpassData);
        Demands {
            scope: qualifiers.is_any().then_some(Scope::QueueFamily),
            is_ordered: self.ordered_memory.contains(MemorySemantics::IMAGE_MEMORY)
                && !is_attachment,
            is_volatile: qualifiers.is_volatile,
        }
    }

    fn edit_mask<T: AccessMask>(
        &mut self,
        instruction: Instruction<'_>,
        index: usize,
        demands: Demands,
        direction: Direction,
    ) {
        if demands != Demands::default() && index <= instruction.words.len() {
            let operands =
                self.with_demands::<T>(instruction.words_from(index), demands, direction);
            let words = self.edits.edit(instruction);
            words.splice(index.., operands);
            words[0] = first_word(instruction.opcode(), words.len());
        }
    }

    /// `operands` are empty, or start with a mask. Each bit's parameters follow those of the lower bits.
    fn with_demands<T: AccessMask>(
        &mut self,
        operands: &[u32],
        demands: Demands,
        direction: Direction,
    ) -> Vec<u32> {
        let mut operands = if operands.is_empty() { vec![0] } else { operands.to_vec() };
        let bit = if direction == Direction::Read { T::BITS.visible } else { T::BITS.available };
        if let Some(scope) = demands.scope.filter(|_| operands[0] & bit.bits() == 0) {
            let index = 1 + parameter_count::<T>(operands[0] & (bit.bits() - 1));
            operands.insert(index.min(operands.len()), self.constant(scope as u32));
            operands[0] |= bit.bits();
        }
        if demands.scope.is_some() || demands.is_ordered {
            operands[0] |= T::BITS.non_private.bits();
        }
        if demands.is_volatile {
            operands[0] |= T::BITS.volatile.bits();
        }
        operands
    }

    /// Writes `OpLoad` or `OpStore`, whose operands up to the mask are `leading`.
    fn write_access(&mut self, op: Op, leading: &[Id], mask: &[u32], words: &mut Vec<u32>) {
        let Some((pointer, _, direction)) = memory_operands_of(op) else { return };
        let demands = self.of_pointer(leading[pointer - 1]);
        let mask = self.with_demands::<MemoryAccess>(mask, demands, direction);
        words.instruction(op, &[leading, if mask == [0] { &[] } else { &mask }].concat());
    }

    /// `NonPrivatePointer` on a copy is held against both of its pointers, so it becomes a load and
    /// a store.
    fn copy(&mut self, copy: view::AnyCopyMemory<'_>) -> Result<(), Refusal> {
        let pointers = [copy.target(), copy.source()];
        if pointers.iter().all(|&it| self.of_pointer(it) == Demands::default()) {
            return Ok(());
        }
        let types = self.edits.object.types();
        let ty = pointers.iter().map(|&it| types.of_value(it).pointee().id).find(|&it| it != 0);
        let Some(ty) = ty.filter(|_| copy.size().is_none()) else {
            let reason = "`OpCopyMemorySized` copies memory that invocations share";
            return Err(Refusal { id: copy.target(), reason });
        };
        let masks = copy.words_from(view::CopyMemory::MEMORY_ACCESS);
        let first_length = 1 + parameter_count::<MemoryAccess>(copy.memory_access().flags.bits());
        let (of_target, of_source) = masks.split_at(first_length.min(masks.len()));
        let of_source = if of_source.is_empty() { of_target } else { of_source };
        let (value, mut words) = (self.edits.new_id(), Vec::new());
        self.write_access(Op::Load, &[ty, value, copy.source()], of_source, &mut words);
        self.write_access(Op::Store, &[copy.target(), value], of_target, &mut words);
        *self.edits.replace(*copy) = words;
        Ok(())
    }

    /// `Modf` and `Frexp` store through a pointer and have no memory operands. The instructions that
    /// return both results in a struct leave the store to `OpStore`.
    fn second_result(&mut self, call: view::ExtInst<'_>) {
        let object = self.edits.object;
        let set = object.definitions().extended_set(object.words(), call.set());
        let set = set.filter(|it| it.name == "GLSL.std.450");
        let name = set.and_then(|it| it.instruction(call.instruction())).map(|it| it.name);
        let (Some("Modf" | "Frexp"), &[argument, pointer]) = (name, call.operands()) else {
            return;
        };
        let pointer_type = object.types().of_value(pointer);
        let part_types = [call.result_type(), pointer_type.pointee().id];
        let declarations = part_types.iter().filter_map(|&it| object.definition(it));
        let last = declarations.max_by_key(|it| it.offset).filter(|_| part_types[1] != 0);
        let Some(last) = last.filter(|_| self.of_pointer(pointer) != Demands::default()) else {
            return;
        };
        let [pair_type, pair, second] = [(); 3].map(|()| self.edits.new_id());
        let members = [pair_type, part_types[0], part_types[1]];
        self.edits.edit(last).instruction(Op::TypeStruct, &members);
        // `ModfStruct` and `FrexpStruct` each have the next number.
        let (mut words, with_struct) = (Vec::new(), call.instruction() + 1);
        words.instruction(Op::ExtInst, &[pair_type, pair, call.set(), with_struct, argument]);
        words.instruction(Op::CompositeExtract, &[part_types[0], call.result_id(), pair, 0]);
        words.instruction(Op::CompositeExtract, &[part_types[1], second, pair, 1]);
        let aligned = [
            MemoryAccess::ALIGNED.bits(),
            pointer_type.pointee().scalar().width().unwrap_or(8) / 8,
        ];
        let is_physical = pointer_type.storage_class() == Some(StorageClass::PhysicalStorageBuffer);
        let mask = if is_physical { &aligned[..] } else { &[] };
        self.write_access(Op::Store, &[pointer, second], mask, &mut words);
        *self.edits.replace(*call) = words;
    }
}
