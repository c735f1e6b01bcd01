//! The op table. An op is one row: a name and a [`Form`], which says what it takes and gives, how
//! it is written and which rule it must keep. Rows that are alike share a form, so a regular op
//! costs one line. Its opcode is that of the Khronos instruction with its name.

pub mod affine;
pub mod annotation;
pub mod arith;
pub mod builtin;
pub mod cf;
pub mod constraints;
mod form;
pub(crate) mod format;
pub mod func;
pub mod gpu;
pub mod gpu_host;
pub mod index;
pub mod linalg;
pub mod lists;
pub mod llvm;
pub mod math;
pub mod memref;
pub mod mma;
pub mod newer;
pub(crate) mod prelude;
pub mod retired;
pub mod scf;
mod shapes;
mod signature;
pub mod spirv;
pub mod ub;
pub mod vector;

use std::fmt;
use std::hash::{Hash, Hasher};
use std::sync::{LazyLock, OnceLock};

use rustc_hash::FxHashMap;
use spvweld_spec::NameKey;

use crate::{Attribute, Attributes, Type};
pub(crate) use form::slot_range;
pub use form::{
    Arity, AttributeKind, AttributeSlot, Count, Form, ListUses, Relation, Slot, Syntax, Traits,
};

pub struct OpDef {
    pub name: &'static str,
    pub form: Form,
    /// What its name says, since every op is asked.
    is_spirv: bool,
    is_extension: bool,
    compiled: OnceLock<format::Compiled>,
    /// Apart from `compiled`, since finding it indexes the grammar, which a run that only parses is spared.
    instruction: OnceLock<Option<newer::NamedInstruction>>,
}

/// Declares rows, as `CONSTANT "dialect.name" = form;`, and `ROWS`, the list of them.
macro_rules! ops {
    ($($(#[$doc:meta])* $constant:ident $name:literal = $form:expr;)*) => {
        $($(#[$doc])* pub static $constant: $crate::OpDef = $crate::OpDef::new($name, $form);)*
        pub(crate) static ROWS: &[&$crate::OpDef] = &[$(&$constant),*];
    };
}
pub(crate) use ops;

/// Any op that has no row. [`crate::Op::name`] gives its name.
pub static FOREIGN: OpDef = OpDef::new("", Form::new());

pub fn all() -> impl Iterator<Item = &'static OpDef> {
    let others = [
        affine::ROWS,
        arith::ROWS,
        builtin::ROWS,
        cf::ROWS,
        func::ROWS,
        gpu::ROWS,
        gpu_host::ROWS,
        linalg::ROWS,
        retired::ROWS,
        crate::extension::ops::ROWS,
        math::ROWS,
        memref::ROWS,
        mma::ROWS,
        scf::ROWS,
        index::ROWS,
        ub::ROWS,
        vector::ROWS,
    ];
    spirv::families().into_iter().chain(others).flatten().copied()
}

#[inline]
pub fn named(name: &str) -> Option<&'static OpDef> {
    static BY_NAME: LazyLock<FxHashMap<NameKey<'_>, &OpDef>> =
        LazyLock::new(|| all().map(|def| (NameKey::of(def.name), def)).collect());
    let by_name: &FxHashMap<NameKey<'_>, &OpDef> = &BY_NAME;
    by_name.get(&NameKey::of(name)).copied()
}

/// The name of every op that can be read, of the table and of later releases of MLIR.
pub fn names() -> impl Iterator<Item = &'static str> {
    all().map(|def| def.name).chain(newer::names())
}

/// The type of the symbol that an op with these attributes defines.
pub fn symbol_type(attributes: &Attributes) -> Option<Type> {
    let written = attributes.get("function_type").or_else(|| attributes.get("type"));
    written.and_then(Attribute::as_type).or_else(|| attributes.get("default_value")?.ty())
}

impl OpDef {
    pub const fn new(name: &'static str, form: Form) -> OpDef {
        let is_extension = starts_with(name, "spvweld.");
        let is_spirv = is_extension || starts_with(name, "spirv.") || starts_with(name, "spv.");
        OpDef {
            name,
            form,
            is_spirv,
            is_extension,
            compiled: OnceLock::new(),
            instruction: OnceLock::new(),
        }
    }

    pub fn dialect(&self) -> &'static str {
        self.name.split_once('.').map_or("", |(dialect, _)| dialect)
    }

    /// Whether the op is of the SPIR-V dialect or of spvweld's extension of it.
    #[inline]
    pub fn is_spirv(&self) -> bool {
        self.is_spirv
    }

    #[inline]
    pub fn is_extension(&self) -> bool {
        self.is_extension
    }

    /// The Khronos instruction that has the op's name.
    #[inline]
    pub fn instruction(&self) -> Option<newer::NamedInstruction> {
        *self.instruction.get_or_init(|| newer::NamedInstruction::of(self.name))
    }

    #[inline]
    pub fn is_foreign(&self) -> bool {
        self == &FOREIGN
    }

    #[inline]
    pub fn has_any(&self, traits: Traits) -> bool {
        self.form.traits.has_any(traits)
    }

    #[inline(always)]
    pub(crate) fn compiled(&self) -> &format::Compiled {
        self.compiled.get_or_init(|| format::compile(self))
    }
}

/// [`str::starts_with`] is not `const`.
const fn starts_with(name: &str, prefix: &str) -> bool {
    let (mut name, mut prefix) = (name.as_bytes(), prefix.as_bytes());
    while let ([a, rest_of_name @ ..], [b, rest_of_prefix @ ..]) = (name, prefix)
        && *a == *b
    {
        (name, prefix) = (rest_of_name, rest_of_prefix);
    }
    prefix.is_empty()
}

impl PartialEq for OpDef {
    #[inline]
    fn eq(&self, other: &OpDef) -> bool {
        std::ptr::eq(self, other)
    }
}

impl Eq for OpDef {}

impl Hash for OpDef {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.name.hash(state);
    }
}

impl fmt::Debug for OpDef {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name)
    }
}

/// Whether an op of another dialect that is named `name` may be taken to end a region.
pub fn is_named_like_terminator(name: &str) -> bool {
    [".yield", ".return", ".reduce", ".in_parallel", ".terminator"]
        .iter()
        .any(|it| name.ends_with(it))
}

#[cfg(test)]
mod tests {
    #[test]
    fn every_row_compiles_and_has_its_own_name() {
        for def in super::all() {
            def.compiled();
            assert_eq!(super::named(def.name), Some(def));
        }
    }
}
