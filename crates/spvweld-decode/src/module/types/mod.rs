//! Types. Each is decoded when it is first needed, as the dialect's own if that says all of it.

mod structs;

use rustc_hash::{FxHashMap, FxHashSet};
use spvweld_binary::view::{self, View};
use spvweld_binary::{AppliedDecoration, Id, IdMap, Instruction, Object, Section};
use spvweld_diagnostics::limits::{MAX_DECODED_NESTING, MAX_DECODED_PARTS, MAX_DECODED_TYPE_BYTES};
use spvweld_ir::attributes::enums;
use spvweld_ir::extension::GenericType;
use spvweld_ir::namespace::Namespace;
use spvweld_ir::types::{Dimension, ImageType, Signedness};
use spvweld_ir::{Attribute, Name, Type, TypeKind};
use spvweld_spec::spirv::{self, Dim, FPEncoding, Op, StorageClass};

use super::Decoder;
use crate::{Decoding, no_text_form};

/// Decoding a type again takes about as long as printing so many parts.
const PARTS_PER_RESPELLING: usize = 16;

/// A tensor with more dimensions is a generic type.
const MAX_TENSOR_RANK: u32 = 64;

pub(super) struct DecodedTypes {
    known: IdMap<Option<Known>>,
    /// Whether each type that has been asked about leads to one that holds itself. `None` in a
    /// module without forward pointers, where none does.
    cycles: Option<FxHashMap<Id, bool>>,
    /// The structs that are being decoded, outermost first.
    open_structs: Vec<Id>,
    /// How many types are being decoded.
    depth: u32,
    /// Of the parts so far of the innermost of those.
    size: Size,
    struct_names: FxHashMap<Id, Option<Name>>,
    namespace: Namespace,
    named: FxHashSet<Type>,
    /// Types that have been met inside a recursive struct, and have to stand alone to be named.
    spelled_in_part: Vec<Id>,
    /// The entries of `spvweld.types`.
    names: Vec<Attribute>,
}

#[derive(Clone, Copy)]
struct Known {
    ty: Type,
    size: Size,
}

/// A binary shares the parts of its types, and text writes them out.
#[derive(Clone, Copy, Default)]
struct Size {
    /// Only the recursive ones, which no alias can stand for.
    parts: u32,
    height: u32,
}

impl DecodedTypes {
    pub(super) fn of(object: &Object) -> DecodedTypes {
        DecodedTypes {
            known: object.id_map(),
            cycles: object
                .section(Section::Globals)
                .any(|it| it.is(Op::TypeForwardPointer))
                .then(FxHashMap::default),
            open_structs: Vec::new(),
            depth: 0,
            size: Size::default(),
            struct_names: FxHashMap::default(),
            namespace: Namespace::default(),
            named: FxHashSet::default(),
            spelled_in_part: Vec::new(),
            names: Vec::new(),
        }
    }
}

pub(super) fn is_type(instruction: Instruction<'_>) -> bool {
    instruction.result_index() == Some(1) && instruction.name().starts_with("Type")
}

fn too_large(instruction: Instruction<'_>) -> spvweld_binary::Malformed {
    no_text_form(instruction, "makes a type that is too large to write out")
}

/// Whether one of the dialect's pointers or arrays may hold this type.
fn is_component(ty: Type) -> bool {
    ty.is_spirv() && ty.as_vector().is_none_or(|(lanes, _)| lanes <= 4)
}

impl Decoder<'_> {
    #[inline]
    pub(crate) fn ty(&mut self, id: Id) -> Decoding<Type> {
        match self.types.known[id] {
            Some(known) if self.types.depth == 0 => Ok(known.ty),
            _ => self.nested_type(id),
        }
    }

    fn nested_type(&mut self, id: Id) -> Decoding<Type> {
        let instruction = self.definition(id);
        // A recursive type is spelled in another way inside each struct that it leads back to.
        let stands_alone =
            |this: &Self, ty: Type| !ty.is_recursive() || this.types.open_structs.is_empty();
        let known = match self.types.known[id] {
            Some(known) if stands_alone(self, known.ty) => known,
            _ => {
                let known = self.measured_type(instruction)?;
                if stands_alone(self, known.ty) {
                    self.types.known[id] = Some(known);
                } else {
                    self.budget.spend(PARTS_PER_RESPELLING, instruction.offset)?;
                }
                known
            }
        };
        if self.types.depth > 0 {
            let size = &mut self.types.size;
            *size = Size {
                parts: size.parts + if known.ty.is_recursive() { known.size.parts } else { 0 },
                height: size.height.max(known.size.height),
            };
            if size.parts >= MAX_DECODED_PARTS {
                return Err(too_large(instruction));
            }
        }
        Ok(known.ty)
    }

    fn measured_type(&mut self, instruction: Instruction<'_>) -> Decoding<Known> {
        let too_deep = || {
            no_text_form(
                instruction,
                format_args!("nests more than {MAX_DECODED_NESTING} levels deep"),
            )
        };
        if !is_type(instruction) {
            return Err(no_text_form(instruction, "is used as a type"));
        } else if self.types.depth > MAX_DECODED_NESTING {
            return Err(too_deep());
        }
        let outer = std::mem::take(&mut self.types.size);
        self.types.depth += 1;
        let ty = self.new_type(instruction)?;
        self.types.depth -= 1;
        if ty.written_size() > MAX_DECODED_TYPE_BYTES {
            return Err(too_large(instruction));
        }
        let inner = std::mem::replace(&mut self.types.size, outer);
        // An argument of a generic type is a level of its own.
        let levels = if matches!(ty.kind(), TypeKind::Generic(_)) { 2 } else { 1 };
        let size = Size { parts: inner.parts + 1, height: inner.height + levels };
        if size.height > MAX_DECODED_NESTING { Err(too_deep()) } else { Ok(Known { ty, size }) }
    }

    fn new_type(&mut self, instruction: Instruction<'_>) -> Decoding<Type> {
        let id = instruction.result_id().expect("a type has an id");
        let decorations = self.take_decorations(id);
        let stride = match *decorations {
            [] => Some(0),
            [only] if only.is(spirv::Decoration::ArrayStride) => {
                Some(only.value()).filter(|&it| it > 0)
            }
            _ => None,
        };
        let kind = match (instruction.op(), stride) {
            // MLIR cannot read a decoration after no members.
            (Op::TypeStruct, _) if instruction.words.len() == 2 && !decorations.is_empty() => None,
            (Op::TypeStruct, _) => Some(self.structure(instruction, &decorations)?),
            (Op::TypeArray | Op::TypeRuntimeArray, Some(stride)) => {
                self.array(instruction, stride)?
            }
            (_, Some(0)) => self.undecorated_type(instruction)?,
            _ => None,
        };
        let ty = Type::new(kind.map_or_else(|| self.generic_type(instruction, &decorations), Ok)?);
        self.note_names(id, ty);
        Ok(ty)
    }

    fn generic_type(
        &mut self,
        instruction: Instruction<'_>,
        decorations: &[AppliedDecoration<'_>],
    ) -> Decoding<TypeKind> {
        self.notes.extended(instruction.offset, format_args!("this `Op{}`", instruction.name()));
        let decorations =
            decorations.iter().map(|&it| self.type_decoration(it)).collect::<Decoding<_>>()?;
        Ok(TypeKind::Generic(GenericType {
            instruction: self.spell(instruction)?.into(),
            decorations,
            dialect_name: None,
        }))
    }

    fn undecorated_type(&mut self, instruction: Instruction<'_>) -> Decoding<Option<TypeKind>> {
        let existing = |ty: Type| Some(ty.kind().clone());
        Ok(match instruction.op() {
            Op::TypeVoid => Some(TypeKind::None),
            Op::TypeBool => existing(Type::I1),
            Op::TypeInt => {
                let integer: view::TypeInt = instruction.view();
                let (width, is_signed) = (integer.width(), integer.signedness() != 0);
                let signedness = if is_signed { Signedness::Signed } else { Signedness::Signless };
                matches!(width, 8 | 16 | 32 | 64).then_some(TypeKind::Integer { width, signedness })
            }
            Op::TypeFloat => {
                let float: view::TypeFloat = instruction.view();
                match (float.width(), float.floating_point_encoding()) {
                    (16, None) => existing(Type::F16),
                    (32, None) => existing(Type::F32),
                    (64, None) => existing(Type::F64),
                    (16, Some(FPEncoding::BFloat16KHR)) => existing(Type::BF16),
                    _ => None,
                }
            }
            Op::TypeVector => {
                let vector: view::TypeVector = instruction.view();
                let ty = Type::vector(vector.component_count(), self.ty(vector.component_type())?);
                existing(ty).filter(|_| ty.is_spirv_vector())
            }
            Op::TypeMatrix => {
                let matrix: view::TypeMatrix = instruction.view();
                let columns @ 2..=4 = matrix.column_count() else { return Ok(None) };
                let column = self.ty(matrix.column_type())?;
                let fits = is_component(column)
                    && column.as_vector().is_some_and(|(_, it)| it.as_float().is_some());
                fits.then_some(TypeKind::Matrix { columns, column })
            }
            Op::TypePointer => {
                let pointee = self.ty(instruction.view::<view::TypePointer>().pointee())?;
                let storage = instruction.word(view::TypePointer::STORAGE_CLASS);
                self.enumerant(instruction, &enums::STORAGE_CLASS, storage);
                let storage = StorageClass::from_u32(storage).filter(|_| is_component(pointee));
                storage.map(|storage| TypeKind::Pointer { pointee, storage })
            }
            Op::TypeFunction => {
                let function: view::TypeFunction = instruction.view();
                let result = Some(self.ty(function.return_type())?).filter(|&it| it != Type::NONE);
                let inputs = function.parameter_types().iter().map(|&it| self.ty(it));
                existing(Type::function(inputs.collect::<Decoding<Vec<_>>>()?, result))
            }
            Op::TypeImage => self.image(instruction.view())?,
            Op::TypeSampledImage => {
                const UNSAMPLED: [u32; 2] = [Dim::DimBuffer as u32, Dim::DimSubpassData as u32];
                let image = self.ty(instruction.view::<view::TypeSampledImage>().image_type())?;
                let fits =
                    matches!(image.kind(), TypeKind::Image(it) if !UNSAMPLED.contains(&it.dim));
                fits.then_some(TypeKind::SampledImage(image))
            }
            Op::TypeCooperativeMatrixKHR => self.cooperative_matrix(instruction)?,
            Op::TypeTensorARM => self.tensor(instruction.view())?,
            _ => None,
        })
    }

    fn image(&mut self, image: view::TypeImage<'_>) -> Decoding<Option<TypeKind>> {
        // The dialect's type has no access qualifier, which would be a seventh word.
        let words = image.words_from(view::TypeImage::DIM);
        let &[dim, depth, arrayed, multisampled, sampled, format] = words else { return Ok(None) };
        let mut fields = enums::IMAGE_FIELDS.iter().zip(words);
        let is_known =
            fields.all(|(field, &value)| field.case(value).is_some() && field.is_in_mlir(value));
        let element = self.ty(image.sampled_type())?;
        let image = ImageType { element, dim, depth, arrayed, multisampled, sampled, format };
        Ok((is_known && element != Type::NONE).then_some(TypeKind::Image(image)))
    }

    fn array(&mut self, instruction: Instruction<'_>, stride: u32) -> Decoding<Option<TypeKind>> {
        let array: view::AnyArrayType = instruction.view();
        let count = match array.length().map(|length| self.small_integer(length)) {
            Some(None | Some(0)) => return Ok(None),
            count => count.flatten(),
        };
        let element = self.ty(array.element_type())?;
        Ok(is_component(element).then_some(match count {
            Some(count) => TypeKind::Array { count, element, stride },
            None => TypeKind::RuntimeArray { element, stride },
        }))
    }

    fn cooperative_matrix(&mut self, instruction: Instruction<'_>) -> Decoding<Option<TypeKind>> {
        let matrix: view::TypeCooperativeMatrixKHR = instruction.view();
        let element = self.ty(matrix.component_type())?;
        let [Some(scope), Some(rows @ 1..), Some(columns @ 1..), Some(usage @ 0..=2)] =
            [matrix.scope(), matrix.rows(), matrix.columns(), matrix.matrix_use()]
                .map(|id| self.small_integer(id))
        else {
            return Ok(None);
        };
        let fits = element.is_spirv_scalar() && enums::SCOPE.case(scope).is_some();
        Ok(fits.then_some(TypeKind::CooperativeMatrix { rows, columns, element, scope, usage }))
    }

    fn tensor(&mut self, tensor: view::TypeTensorARM<'_>) -> Decoding<Option<TypeKind>> {
        let element = self.ty(tensor.element_type())?;
        let size =
            |&id| Some(Dimension::Fixed(self.small_integer(id).filter(|&it| it > 0)?.into()));
        let shape = match (tensor.rank(), tensor.shape()) {
            (None, _) => Some(None),
            (Some(rank), None) => {
                (self.small_integer(rank).filter(|rank| (1..=MAX_TENSOR_RANK).contains(rank)))
                    .map(|rank| Some(vec![Dimension::Dynamic; rank as usize].into()))
            }
            (_, Some(shape)) => view::ConstantComposite::of(self.definition(shape))
                .filter(|it| (1..=MAX_TENSOR_RANK as usize).contains(&it.constituents().len()))
                .and_then(|it| it.constituents().iter().map(size).collect::<Option<_>>())
                .map(Some),
        };
        Ok(shape
            .filter(|_| element.is_spirv_scalar())
            .map(|shape| TypeKind::ArmTensor { shape, element }))
    }
}
