//! Short ways to emit the SPIR-V ops that rules are made of.

use spvweld_ir::attributes::{EnumDef, enums, floats, integer_value, mask};
use spvweld_ir::ops::{constraints, spirv};
use spvweld_ir::{Attribute, NewOp, OpDef, Type, ValueId};
use spvweld_spec::spirv::{MemorySemantics, Scope, StorageClass};

use super::{Lowering, Values};
use crate::environment::Client;
use crate::refusal::{Lowered, refuse};
use crate::types::scalar_width;

/// A function of the math library, as GLSL and as OpenCL have it.
#[derive(Clone, Copy)]
pub(crate) struct Library(pub(crate) &'static OpDef, pub(crate) &'static OpDef);

impl Lowering<'_> {
    /// Emits an op whose result has the type of its first operand, or is a comparison of it.
    #[inline]
    pub(crate) fn apply(&mut self, def: &'static OpDef, operands: &[ValueId]) -> ValueId {
        let first = self.type_of(operands[0]);
        let derived = def.form.results[0].source.and_then(|(_, relation)| (relation.derive)(first));
        self.apply_as(def, operands, derived.unwrap_or(first))
    }

    /// The same with a result of the type `ty`.
    #[inline]
    pub(crate) fn apply_as(
        &mut self,
        def: &'static OpDef,
        operands: &[ValueId],
        ty: Type,
    ) -> ValueId {
        let op = self.out.add(self.out.op(def).operands(operands.iter().copied()).result(ty));
        if constraints::element(ty).as_float().is_some() {
            self.restrict_contraction(op);
        }
        self.op(op).result()
    }

    /// The same, with a constant of the type of `value` for the second operand.
    pub(crate) fn apply_integer(
        &mut self,
        def: &'static OpDef,
        value: ValueId,
        constant: i64,
    ) -> ValueId {
        let constant = self.integer(self.type_of(value), constant);
        self.apply(def, &[value, constant])
    }

    pub(crate) fn apply_float(
        &mut self,
        def: &'static OpDef,
        value: ValueId,
        constant: f64,
    ) -> ValueId {
        let constant = self.float(self.type_of(value), constant);
        self.apply(def, &[value, constant])
    }

    pub(crate) fn library(&mut self, function: Library, operands: &[ValueId]) -> Lowered<ValueId> {
        let def =
            if self.environment().client()? == Client::OpenCl { function.1 } else { function.0 };
        let ty = self.type_of(operands[0]);
        if !(def.form.operands[0].constraint.test)(ty) {
            refuse!("`{}` is not defined for `{ty}`", def.name);
        }
        Ok(self.apply(def, operands))
    }

    /// Emits a conversion of each lane of `value` to `scalar`, unless it has that type.
    pub(crate) fn convert_to(
        &mut self,
        def: &'static OpDef,
        value: ValueId,
        scalar: Type,
    ) -> ValueId {
        let (from, to) = (self.type_of(value), self.type_of(value).with_scalar(scalar.scalar()));
        let resizes = def == &spirv::S_CONVERT || def == &spirv::U_CONVERT;
        match def {
            _ if from == to => value,
            _ if resizes && scalar_width(from) == scalar_width(to) => {
                self.out.value(&spirv::BITCAST, &[value], to)
            }
            _ => self.out.value(def, &[value], to),
        }
    }

    pub(crate) fn select(&mut self, condition: ValueId, yes: ValueId, no: ValueId) -> ValueId {
        self.out.value(&spirv::SELECT, &[condition, yes, no], self.type_of(yes))
    }

    /// An integer or boolean constant, in every lane if `ty` is a vector.
    pub(crate) fn integer(&mut self, ty: Type, value: i64) -> ValueId {
        self.splat(ty, value as u64 & mask(ty.scalar()))
    }

    pub(crate) fn float(&mut self, ty: Type, value: f64) -> ValueId {
        let bits = ty.scalar().as_float().and_then(|kind| floats::to_bits(value, kind));
        self.splat(ty, bits.expect("a float type of SPIR-V"))
    }

    fn splat(&mut self, ty: Type, bits: u64) -> ValueId {
        if let Some(&made) = self.constants.get(&(bits, ty)) {
            return made;
        }
        let constant = self.constant(ty, vec![bits]);
        self.constants.insert((bits, ty), constant);
        constant
    }

    /// A scalar or vector constant. One entry in `lanes` stands for all.
    pub(crate) fn constant(&mut self, ty: Type, lanes: Vec<u64>) -> ValueId {
        let values = lanes.iter().map(|&bits| integer_value(bits, ty.scalar()));
        let range = (values.clone().min().unwrap_or(0), values.max().unwrap_or(0));
        let value = match ty.as_vector() {
            Some(_) => Attribute::dense(ty, lanes),
            None => Attribute::Scalar { bits: lanes[0], ty },
        };
        let constant = self.out.constant(value, ty);
        self.extensions.note_range(constant, range.0, range.1);
        constant
    }

    pub(crate) fn extract(&mut self, composite: ValueId, index: u32) -> ValueId {
        let ty = self.type_of(composite).member(index).expect("a member of the composite");
        let op = self.out.op(&spirv::COMPOSITE_EXTRACT).operands([composite]).result(ty);
        self.out.add_value(op.attribute("indices", Attribute::array([Attribute::i32(index)])))
    }

    /// The lanes of a vector, or a scalar alone.
    pub(crate) fn split_lanes(&mut self, value: ValueId) -> Values {
        match self.type_of(value).as_vector() {
            Some((lanes, _)) => (0..lanes).map(|lane| self.extract(value, lane)).collect(),
            None => Values::from_slice(&[value]),
        }
    }

    /// The inverse of [`Lowering::split_lanes`].
    pub(crate) fn join_lanes(&mut self, lanes: &[ValueId]) -> ValueId {
        if let [only] = *lanes {
            return only;
        }
        let ty = Type::vector(lanes.len() as u32, self.type_of(lanes[0]));
        self.out.value(&spirv::COMPOSITE_CONSTRUCT, lanes, ty)
    }

    pub(crate) fn variable(&mut self, pointee: Type) -> ValueId {
        let class = StorageClass::Function;
        let op = self.out.op(&spirv::VARIABLE).result(Type::pointer(pointee, class));
        self.out.add_value(with_enum(op, "storage_class", &enums::STORAGE_CLASS, class as u32))
    }

    pub(crate) fn load(&mut self, pointer: ValueId) -> ValueId {
        self.apply(&spirv::LOAD, &[pointer])
    }

    pub(crate) fn store(&mut self, pointer: ValueId, value: ValueId) {
        self.out.add(self.out.op(&spirv::STORE).operands([pointer, value]));
    }

    /// Waits for the whole workgroup, and makes what it wrote to that memory visible within it.
    pub(crate) fn barrier(&mut self, memory: MemorySemantics) {
        let semantics = (memory | MemorySemantics::ACQUIRE_RELEASE).bits();
        let mut op = self.out.op(&spirv::CONTROL_BARRIER);
        for scope in ["execution_scope", "memory_scope"] {
            op = with_enum(op, scope, &enums::SCOPE, Scope::Workgroup as u32);
        }
        self.out.add(with_enum(op, "memory_semantics", &enums::MEMORY_SEMANTICS, semantics));
    }
}

pub(crate) fn with_enum(op: NewOp, name: &'static str, def: &'static EnumDef, value: u32) -> NewOp {
    op.attribute(name, Attribute::Enum(def, value))
}
