//! The part of `--map` that says how to run each entry point. `docs/linking.md` gives the fields.

use rustc_hash::FxHashMap;
use serde::Serialize;
use serde_json::Value;
use spvweld_binary::facts::{DeclaredVariable, ReflectedBinding, Reflection, Reflector};
use spvweld_binary::view::{self, View};
use spvweld_binary::{Id, Object};
use spvweld_spec::grammar::Kind;
use spvweld_spec::spirv::Op;

#[derive(Serialize)]
pub(super) struct JsonReflection {
    bindings: Vec<JsonBinding>,
    push_constants: Option<JsonRange>,
    specialization_constants: Vec<JsonConstant>,
    workgroup_size: Option<[Option<u32>; 3]>,
    workgroup_size_ids: Option<[Option<u32>; 3]>,
}

#[derive(Serialize)]
struct JsonBinding {
    set: u32,
    binding: u32,
    #[serde(rename = "type")]
    descriptor_type: &'static str,
    count: Option<u32>,
    name: Option<String>,
}

#[derive(Serialize)]
struct JsonRange {
    offset: u32,
    size: Option<u64>,
}

#[derive(Serialize)]
struct JsonConstant {
    id: u32,
    name: Option<String>,
    #[serde(rename = "type")]
    scalar_type: String,
    default: Value,
}

/// The entry points of a linked module, by the name of their execution model and their own name.
pub(super) fn of_entry_points(
    object: &Object,
) -> FxHashMap<(&'static str, String), JsonReflection> {
    let evaluated = spvweld_link::with_default_values(object);
    let mut reflector = Reflector::new(object, evaluated.as_ref().unwrap_or(object));
    let reflected = object.entry_points().filter_map(|entry| {
        let model = Kind::ExecutionModel.enumerant(entry.model)?.name;
        Some(((model, entry.name.to_string()), to_json(object, reflector.reflect(&entry))))
    });
    reflected.collect()
}

fn to_json(object: &Object, reflection: Reflection) -> JsonReflection {
    let Reflection { bindings, push_constants, specialization_constants, workgroup_size } =
        reflection;
    let constants = specialization_constants.into_iter();
    JsonReflection {
        bindings: bindings.into_iter().map(|it| binding(object, it)).collect(),
        push_constants: push_constants.map(|it| JsonRange { offset: it.offset, size: it.size }),
        specialization_constants: constants
            .map(|(spec_id, id)| constant(object, spec_id, id))
            .collect(),
        workgroup_size: workgroup_size.map(|axes| axes.map(|it| it.size)),
        workgroup_size_ids: workgroup_size.map(|axes| axes.map(|it| it.spec_id)),
    }
}

fn name(object: &Object, id: Id) -> Option<String> {
    object.name(id).filter(|it| !it.is_empty()).map(String::from)
}

fn binding(object: &Object, it: ReflectedBinding) -> JsonBinding {
    // In GLSL a block need not have a name for its variable.
    let block = || DeclaredVariable::of(object, it.variable)?.pointee.map(|it| it.without_arrays());
    JsonBinding {
        set: it.set,
        binding: it.binding,
        descriptor_type: it.descriptor_type.name(),
        count: it.count,
        name: name(object, it.variable).or_else(|| name(object, block()?.id)),
    }
}

fn constant(object: &Object, spec_id: u32, id: Id) -> JsonConstant {
    let (definition, of) = (object.types().definition(id), object.types().of_value(id));
    let words = view::SpecConstant::of(definition).map_or(&[][..], view::SpecConstant::value);
    let bits = words.iter().take(2).rev().fold(0, |high, &word| high << 32 | u64::from(word));
    let (scalar_type, default) = match of.width() {
        None => ("bool".to_owned(), definition.is(Op::SpecConstantTrue).into()),
        Some(width) if of.is(Op::TypeFloat) => {
            let is_ieee =
                view::TypeFloat::of(*of).is_some_and(|it| it.floating_point_encoding().is_none());
            (format!("f{width}"), is_ieee.then(|| float(bits, width)).flatten().into())
        }
        Some(width @ ..=32) if of.is_signed() => (format!("i{width}"), (bits as i32).into()),
        Some(width) if of.is_signed() => (format!("i{width}"), (bits as i64).into()),
        Some(width) => (format!("u{width}"), bits.into()),
    };
    JsonConstant { id: spec_id, name: name(object, id), scalar_type, default }
}

/// JSON has only finite numbers, and writes any other as null.
fn float(bits: u64, width: u32) -> Option<f64> {
    match width {
        16 => {
            // In the place of a float's fields, those of a half stand for 2^-112 times its value.
            let sign = if bits & 0x8000 == 0 { 1.0 } else { -1.0 };
            let scaled = f64::from(f32::from_bits((bits as u32 & 0x7fff) << 13));
            (bits & 0x7c00 != 0x7c00).then(|| sign * scaled * 2f64.powi(112))
        }
        // The shortest decimal of the float, so that 0.1 stays 0.1.
        32 => f32::from_bits(bits as u32).to_string().parse().ok(),
        64 => Some(f64::from_bits(bits)),
        _ => None,
    }
}
