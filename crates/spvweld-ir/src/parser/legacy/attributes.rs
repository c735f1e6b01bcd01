//! The attributes of 2021, when a record was a dictionary and an enumerant a number.

use std::sync::Arc;

use spvweld_diagnostics::limits::MAX_OLD_LIST_LENGTH;

use crate::attributes::records::{self, FieldKind, RecordDef};
use crate::attributes::{Elements, Record};
use crate::ops::AttributeKind;
use crate::{Attribute, Attributes, OpDef, Type};

/// The value of the dictionary entry `spv.NAME`, as that of `spirv.NAME`.
pub(super) fn entry_value(name: &str, value: &Attribute) -> Option<Attribute> {
    (name == "entry_point_abi").then(|| record(&records::ENTRY_POINT_ABI, value)).flatten()
}

/// A dictionary as the record that has taken its place.
pub(super) fn record(def: &'static RecordDef, dictionary: &Attribute) -> Option<Attribute> {
    let mut record = Record::new(def, []);
    for (name, value) in dictionary.as_dictionary()?.iter() {
        let index = def.position(if name == "local_size" { "workgroup_size" } else { name })?;
        record.values[index] = Some(field(&def.fields[index].kind, value)?);
    }
    let is_whole = def
        .fields
        .iter()
        .zip(&record.values)
        .all(|(field, value)| value.is_some() || !field.is_required);
    is_whole.then(|| Attribute::Record(Arc::new(record)))
}

fn field(kind: &FieldKind, value: &Attribute) -> Option<Attribute> {
    Some(match (kind, value) {
        (FieldKind::Integer, _) => Attribute::i32(value.as_integer()? as u32),
        (FieldKind::Integers, _) => dense_array(value)?,
        (FieldKind::Array, Attribute::Array(parts)) => Attribute::Array(
            parts
                .iter()
                .map(|part| self::record(&records::COOPERATIVE_MATRIX_NV, part))
                .collect::<Option<_>>()?,
        ),
        (FieldKind::Array, _) => {
            Attribute::array(numbers(value)?.into_iter().map(|bits| Attribute::i32(bits as u32)))
        }
        (FieldKind::Enum(def), _) => Attribute::Enum(def, value.as_integer()? as u32),
        (FieldKind::Type, Attribute::Type(_)) => value.clone(),
        _ => return None,
    })
}

/// The elements of a short `dense<...>`.
fn numbers(value: &Attribute) -> Option<Vec<u64>> {
    let Attribute::Dense(elements) = value else { return None };
    let count = elements.ty.element_count().filter(|&count| count <= MAX_OLD_LIST_LENGTH)?;
    Some((0..count as usize).map(|index| elements.at(index)).collect())
}

fn dense_array(value: &Attribute) -> Option<Attribute> {
    Some(Attribute::DenseArray(Arc::new(Elements { ty: Type::I32, bits: numbers(value)? })))
}

/// The dictionary of an old op in generic form, as that of an op of row `def`.
pub(super) fn generic_dictionary(def: &OpDef, old: &Attributes) -> Attributes {
    let entry = |(name, value): (&crate::Name, &Attribute)| {
        let kind = def.form.attributes.iter().find(|slot| slot.name == name).map(|slot| slot.kind);
        match (kind, value) {
            (Some(AttributeKind::Enum(def)), &Attribute::Scalar { bits, .. })
                if def.covers(bits as u32) =>
            {
                (name.clone(), Attribute::Enum(def, bits as u32))
            }
            _ if name == "operand_segment_sizes" => {
                ("operandSegmentSizes".into(), dense_array(value).unwrap_or(value.clone()))
            }
            (None, Attribute::Type(_)) if name == "type" => ("function_type".into(), value.clone()),
            _ => (name.clone(), value.clone()),
        }
    };
    old.iter().map(entry).collect()
}

impl crate::attributes::EnumDef {
    /// Whether `value` is a case, or made of flags that are.
    fn covers(&self, value: u32) -> bool {
        match self.cases.are_flags {
            true => (0..32).map(|bit| value & 1 << bit).all(|flag| self.case(flag).is_some()),
            false => self.case(value).is_some(),
        }
    }
}
