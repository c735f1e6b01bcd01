//! The attributes that are written `#name<field = value, ...>`, as data.

use super::{Attribute, EnumDef, enums};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Record {
    pub def: &'static RecordDef,
    /// One for each field of `def`.
    pub values: Box<[Option<Attribute>]>,
}

impl Record {
    pub fn new<'a>(
        def: &'static RecordDef,
        fields: impl IntoIterator<Item = (&'a str, Attribute)>,
    ) -> Record {
        let mut values = vec![None; def.fields.len()].into_boxed_slice();
        for (name, value) in fields {
            values[def.position(name).expect("a field of the record")] = Some(value);
        }
        Record { def, values }
    }

    pub fn get(&self, field: &str) -> Option<&Attribute> {
        self.values[self.def.position(field)?].as_ref()
    }
}

#[derive(Debug, PartialEq, Eq, Hash)]
pub struct RecordDef {
    pub name: &'static str,
    pub fields: &'static [Field],
}

impl RecordDef {
    pub fn position(&self, field: &str) -> Option<usize> {
        self.fields.iter().position(|it| it.name == field)
    }
}

#[derive(Debug, PartialEq, Eq, Hash)]
pub struct Field {
    pub name: &'static str,
    pub kind: FieldKind,
    pub is_required: bool,
}

/// How a field is written, and which [`Attribute`] holds it.
#[derive(Debug, PartialEq, Eq, Hash)]
pub enum FieldKind {
    /// `8`, as an `i32` scalar.
    Integer,
    /// The same, but up to 2³² - 1.
    Unsigned,
    /// `[8, 1, 1]`, as a dense array.
    Integers,
    Boolean,
    String,
    Type,
    Array,
    /// `<Import>`
    Enum(&'static EnumDef),
    /// `Cached`
    BareEnum(&'static EnumDef),
}

const fn required(name: &'static str, kind: FieldKind) -> Field {
    Field { name, kind, is_required: true }
}

const fn optional(name: &'static str, kind: FieldKind) -> Field {
    Field { name, kind, is_required: false }
}

macro_rules! records {
    ($($constant:ident $name:literal $fields:expr;)*) => {
        $(pub static $constant: RecordDef = RecordDef { name: $name, fields: &$fields };)*
        pub static ALL: &[&RecordDef] = &[$(&$constant),*];
    };
}

use FieldKind::*;

records! {
    ENTRY_POINT_ABI "spirv.entry_point_abi" [
        optional("workgroup_size", Integers),
        optional("subgroup_size", Integer),
        optional("target_width", Integer),
    ];
    LINKAGE "spirv.linkage_attributes" [
        required("linkage_name", String),
        required("linkage_type", Enum(&enums::LINKAGE_TYPE)),
    ];
    RESOURCE_LIMITS "spirv.resource_limits" [
        optional("max_compute_shared_memory_size", Integer),
        optional("max_compute_workgroup_invocations", Integer),
        optional("max_compute_workgroup_size", Array),
        optional("subgroup_size", Integer),
        optional("min_subgroup_size", Integer),
        optional("max_subgroup_size", Integer),
        optional("cooperative_matrix_properties_khr", Array),
        optional("cooperative_matrix_properties_nv", Array),
    ];
    COOPERATIVE_MATRIX_KHR "spirv.coop_matrix_props_khr" [
        required("m_size", Integer), required("n_size", Integer), required("k_size", Integer),
        required("a_type", Type), required("b_type", Type), required("c_type", Type),
        required("result_type", Type), required("acc_sat", Boolean),
        required("scope", Enum(&enums::SCOPE)),
    ];
    COOPERATIVE_MATRIX_NV "spirv.coop_matrix_props_nv" [
        required("m_size", Integer), required("n_size", Integer), required("k_size", Integer),
        required("a_type", Type), required("b_type", Type), required("c_type", Type),
        required("result_type", Type), required("scope", Enum(&enums::SCOPE)),
    ];
    CACHE_CONTROL_LOAD "spirv.cache_control_load_intel" [
        required("cache_level", Unsigned),
        required("load_cache_control", BareEnum(&enums::LOAD_CACHE_CONTROL)),
    ];
    CACHE_CONTROL_STORE "spirv.cache_control_store_intel" [
        required("cache_level", Unsigned),
        required("store_cache_control", BareEnum(&enums::STORE_CACHE_CONTROL)),
    ];
}
