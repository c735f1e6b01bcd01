//! One copy of each type, for the life of the process.
//!
//! Types are few and small, and never freeing them lets every thread and every item share them
//! without a context or a reference count. A type hashes by its address, so nothing that reaches
//! the output may follow the order of a map that is keyed by types.

use std::borrow::Borrow;
use std::cell::RefCell;
use std::hash::{Hash, Hasher};
use std::sync::{LazyLock, Mutex, OnceLock, PoisonError};

use rustc_hash::FxHashSet;

use super::{FloatKind, Signedness, TypeKind};
use crate::Attribute;

#[derive(Clone, Copy)]
pub struct Type(&'static Interned);

struct Interned {
    kind: TypeKind,
    has_foreign_part: bool,
    has_struct_reference: bool,
    has_named_struct: bool,
    has_symbol: bool,
    text: OnceLock<String>,
}

impl Interned {
    const fn leaf(kind: TypeKind) -> Interned {
        Interned {
            kind,
            has_foreign_part: false,
            has_struct_reference: false,
            has_named_struct: false,
            has_symbol: false,
            text: OnceLock::new(),
        }
    }
}

macro_rules! common_types {
    ($($name:ident = $kind:expr;)*) => {
        impl Type {
            $(pub const $name: Type = {
                static INTERNED: Interned = Interned::leaf($kind);
                Type(&INTERNED)
            };)*
            const COMMON: &[Type] = &[$(Type::$name),*];
        }
    };
}

const fn signless(width: u32) -> TypeKind {
    TypeKind::Integer { width, signedness: Signedness::Signless }
}

common_types! {
    UNKNOWN = TypeKind::Unknown;
    NONE = TypeKind::None;
    INDEX = TypeKind::Index;
    I1 = signless(1);
    I8 = signless(8);
    I16 = signless(16);
    I32 = signless(32);
    I64 = signless(64);
    F16 = TypeKind::Float(FloatKind::F16);
    BF16 = TypeKind::Float(FloatKind::BF16);
    F32 = TypeKind::Float(FloatKind::F32);
    F64 = TypeKind::Float(FloatKind::F64);
}

static ALL: LazyLock<Mutex<FxHashSet<ByKind>>> =
    LazyLock::new(|| Mutex::new(Type::COMMON.iter().copied().map(ByKind).collect()));

thread_local! {
    /// The types that this thread has met, which it finds again without the lock.
    static SEEN: RefCell<FxHashSet<ByKind>> = RefCell::default();
}

impl Type {
    pub fn new(kind: TypeKind) -> Type {
        SEEN.with_borrow_mut(|seen| {
            if let Some(found) = seen.get(&kind) {
                return found.0;
            }
            let ty = intern(kind);
            seen.insert(ByKind(ty));
            ty
        })
    }

    #[inline]
    pub fn kind(self) -> &'static TypeKind {
        &self.0.kind
    }

    /// The type as MLIR spells it.
    pub fn text(self) -> &'static str {
        self.0.text.get_or_init(|| super::text::spell(self))
    }

    #[inline]
    pub(super) fn has_foreign_part(self) -> bool {
        self.0.has_foreign_part
    }

    #[inline]
    pub(crate) fn has_symbol(self) -> bool {
        self.0.has_symbol
    }

    #[inline]
    pub(crate) fn has_named_struct(self) -> bool {
        self.0.has_named_struct
    }

    /// Whether a struct in it refers to itself.
    pub fn is_recursive(self) -> bool {
        self.0.has_struct_reference
    }
}

fn intern(kind: TypeKind) -> Type {
    let mut all = ALL.lock().unwrap_or_else(PoisonError::into_inner);
    if let Some(found) = all.get(&kind) {
        return found.0;
    }
    let mut interned = Interned::leaf(kind);
    interned.has_struct_reference = matches!(interned.kind, TypeKind::StructReference(_));
    interned.has_foreign_part = matches!(
        interned.kind,
        TypeKind::Opaque(_) | TypeKind::MemRef { layout: Some(Attribute::Opaque(_)), .. }
    );
    interned.has_symbol = crate::extension::mentions_symbol(&interned.kind);
    interned.has_named_struct = matches!(&interned.kind, TypeKind::Struct(it) if it.name.is_some());
    interned.kind.map_children(|child| {
        interned.has_named_struct |= child.has_named_struct();
        interned.has_symbol |= child.has_symbol();
        interned.has_foreign_part |= child.has_foreign_part();
        interned.has_struct_reference |= child.is_recursive();
        child
    });
    let ty = Type(Box::leak(Box::new(interned)));
    all.insert(ByKind(ty));
    ty
}

impl PartialEq for Type {
    #[inline]
    fn eq(&self, other: &Type) -> bool {
        std::ptr::eq(self.0, other.0)
    }
}

impl Eq for Type {}

impl Hash for Type {
    #[inline]
    fn hash<H: Hasher>(&self, state: &mut H) {
        std::ptr::hash(self.0, state);
    }
}

/// A type as the key of a set that is searched by kind.
#[derive(PartialEq, Eq)]
struct ByKind(Type);

impl Hash for ByKind {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.0.kind().hash(state);
    }
}

impl Borrow<TypeKind> for ByKind {
    fn borrow(&self) -> &TypeKind {
        self.0.kind()
    }
}
