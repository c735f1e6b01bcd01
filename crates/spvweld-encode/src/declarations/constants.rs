//! Declaring constants.

use smallvec::{SmallVec, smallvec};
use spvweld_binary::Id;
use spvweld_diagnostics::limits::MAX_REPEATED_MEMBERS;
use spvweld_ir::attributes::{Elements, integer_value};
use spvweld_ir::ops::spirv::replicated_type;
use spvweld_ir::types::Signedness;
use spvweld_ir::{Attribute, Type, TypeKind};
use spvweld_spec::spirv::Op;

use super::types::signless;
use super::{Declarations, Symbols};
use crate::code::MAX_OPERAND_WORDS;
use crate::{Encoded, unencodable};

/// More than any operand has whose value the requirements rule looks at.
const LONGEST_SPELLED_IN_FRAGMENT: usize = 64;

/// The words of a literal of type `ty`. Only a signed type has its sign in the unused bits.
#[inline]
pub(crate) fn literal_words(ty: Type, bits: u64) -> SmallVec<[u32; 2]> {
    let bits = if matches!(ty.as_integer(), Some((_, Signedness::Signed))) {
        integer_value(bits, ty) as u64
    } else {
        bits
    };
    if ty.width() > Some(32) {
        smallvec![bits as u32, (bits >> 32) as u32]
    } else {
        smallvec![bits as u32]
    }
}

impl<P: Copy + PartialEq> Declarations<'_, P> {
    #[inline]
    pub(crate) fn scalar(&mut self, ty: Type, bits: u64) -> Encoded<Id> {
        let type_id = self.ty(ty)?;
        let key = (type_id, bits as u32, (bits >> 32) as u32);
        if let Some(&id) = self.scalars.get(&key) {
            return Ok(id);
        }
        let id = self.new_id();
        self.declare_scalar(
            [Op::ConstantFalse, Op::ConstantTrue, Op::Constant],
            [type_id, id],
            ty,
            bits,
        )?;
        self.scalars.insert(key, id);
        Ok(id)
    }

    /// `ops` are the instructions for false, for true and for a number.
    pub(super) fn declare_scalar(
        &mut self,
        ops: [Op; 3],
        result: [Id; 2],
        ty: Type,
        bits: u64,
    ) -> Encoded {
        match ty.width() {
            Some(1) => self.declare(ops[usize::from(bits != 0)], &[&result]),
            _ => self.declare(ops[2], &[&result, &literal_words(ty, bits)]),
        }
    }

    pub(super) fn constant(&mut self, ty: Type, value: &Attribute) -> Encoded<Id> {
        match value {
            Attribute::Scalar { bits, .. } => self.scalar(ty, *bits),
            Attribute::Dense(elements) => self.dense(ty, elements, &mut 0),
            Attribute::Array(values) => {
                if ty.member_count() != values.len().try_into().ok() {
                    return Err(unencodable(format!("{} values do not fill `{ty}`", values.len())));
                }
                let member = |(index, value)| {
                    self.constant(ty.member(index).unwrap_or(Type::UNKNOWN), value)
                };
                let members: Vec<Id> =
                    (0..).zip(values.iter()).map(member).collect::<Encoded<_>>()?;
                self.value(Op::ConstantComposite, ty, &members)
            }
            _ => Err(unencodable("this value has no binary form")),
        }
    }

    /// A constant of type `ty` from the elements at `next`, which it moves past.
    fn dense(&mut self, ty: Type, elements: &Elements, next: &mut usize) -> Encoded<Id> {
        let is_splat = elements.bits.len() == 1;
        let (count, member) = match (ty.kind(), ty.member(0)) {
            (_, None) => {
                let bits = elements.bits.get(if is_splat { 0 } else { *next });
                *next += 1;
                return self.scalar(
                    ty,
                    *bits.ok_or_else(|| unencodable("the value has too few elements"))?,
                );
            }
            (TypeKind::ArmTensor { .. }, _) if elements.bits == [0] => {
                return self.value(Op::ConstantNull, ty, &[]);
            }
            (TypeKind::CooperativeMatrix { .. }, Some(element)) if is_splat => (1, element),
            (TypeKind::ArmTensor { shape: Some(shape), element }, _) => {
                let rows = (shape.len() > 1).then(|| {
                    Type::new(TypeKind::ArmTensor {
                        shape: Some(shape[1..].into()),
                        element: *element,
                    })
                });
                (shape[0].fixed().unwrap_or(0) as usize, rows.unwrap_or(*element))
            }
            (_, Some(member)) => (
                ty.member_count().ok_or_else(|| {
                    unencodable(format!("a constant `{ty}` needs one value for all"))
                })? as usize,
                member,
            ),
        };
        let is_continued = count + 2 > MAX_OPERAND_WORDS;
        if is_continued && elements.bits == [0] {
            return self.value(Op::ConstantNull, ty, &[]);
        }
        let is_long = count > LONGEST_SPELLED_IN_FRAGMENT;
        let is_fragment = matches!(self.symbols, Symbols::StandIns(_));
        if is_long && is_fragment && (is_splat || !member.is_composite()) {
            *next += count - 1;
            let last = self.dense(member, elements, next)?;
            let id = self.stand_in_constant(ty)?;
            if is_continued {
                // The requirements rule has to see that the module will have this instruction.
                self.declare(Op::ConstantCompositeContinuedINTEL, &[&[last]])?;
            }
            return Ok(id);
        }
        if is_splat {
            return self.splat(ty, member, count, elements);
        }
        let members: Vec<Id> =
            (0..count).map(|_| self.dense(member, elements, next)).collect::<Encoded<_>>()?;
        self.value(Op::ConstantComposite, ty, &members)
    }

    /// A composite that has the one value of `elements` for each of its `count` members.
    fn splat(&mut self, ty: Type, member: Type, count: usize, elements: &Elements) -> Encoded<Id> {
        let key = (ty, elements.bits[0]);
        if let Some(&id) = self.splats.get(&key) {
            return Ok(id);
        }
        let is_long = count > LONGEST_SPELLED_IN_FRAGMENT;
        self.repeated_members += if is_long { count } else { 0 };
        if is_long && self.repeated_members > MAX_REPEATED_MEMBERS {
            return Err(unencodable(format!(
                "the module's constants repeat their values more than {MAX_REPEATED_MEMBERS} times"
            )));
        }
        let repeated = self.dense(member, elements, &mut 0)?;
        let id = if is_long && !self.spells_repeats {
            self.is_complete = false;
            self.stand_in_constant(ty)?
        } else {
            let members: SmallVec<[Id; 16]> = smallvec![repeated; count];
            self.value(Op::ConstantComposite, ty, &members)?
        };
        self.splats.extend(is_long.then_some((key, id)));
        Ok(id)
    }

    /// What a fragment declares for a long constant. The requirements rule reads only its type, and
    /// the module spells it out from the attribute. The id is always new, as it stands for that.
    fn stand_in_constant(&mut self, ty: Type) -> Encoded<Id> {
        let result = [self.ty(ty)?, self.new_id()];
        self.declare(Op::ConstantNull, &[&result]).map(|()| result[1])
    }

    /// `value` fills the members of `ty`, or theirs if it is of a type further in.
    pub(super) fn replicated(&mut self, ty: Type, value: &Attribute) -> Encoded<Id> {
        let member = replicated_member(ty)?;
        let is_tensor = matches!(ty.kind(), TypeKind::ArmTensor { .. });
        if is_tensor && matches!(value, Attribute::Scalar { bits: 0, .. }) {
            return self.value(Op::ConstantNull, ty, &[]);
        }
        let id = if replicated_type(value) != Some(member) {
            self.replicated(member, value)?
        } else if is_uniform(value) {
            self.constant(member, value)?
        } else {
            return Err(unencodable(format!("the values of a `{member}` must have one type")));
        };
        self.value(Op::ConstantCompositeReplicateEXT, ty, &[id])
    }
}

/// The type of every member of `ty`. MLIR looks only at the first of a struct.
pub(super) fn replicated_member(ty: Type) -> Encoded<Type> {
    let member = ty.member(0).ok_or_else(|| unencodable(format!("`{ty}` has no members")))?;
    let count = ty.as_struct().map_or(1, |structure| structure.members.len() as u32);
    match (1..count).all(|index| ty.member(index).map(signless) == Some(signless(member))) {
        true => Ok(member),
        false => Err(unencodable(format!("one value cannot fill all the members of `{ty}`"))),
    }
}

/// Whether the elements of each list have one type. MLIR looks only at the first.
fn is_uniform(value: &Attribute) -> bool {
    let elements = value.as_array().unwrap_or_default();
    let ty = |element| replicated_type(element).map(signless);
    let first = elements.first().and_then(ty);
    elements.iter().all(|element| ty(element) == first && is_uniform(element))
}
