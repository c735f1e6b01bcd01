//! One copy of each type, for the life of the process.
//!
//! Types are few and small, and never freeing them lets every thread and every item share them
//! without a context or a reference count. A type hashes by its address, so nothing that reaches
//! the output may follow the order of a map that is keyed by types.

use std::cell::Cell;
use std::hash::{BuildHasher, Hash, Hasher};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{LazyLock, Mutex, OnceLock, PoisonError};

use hashbrown::HashTable;
use rustc_hash::FxBuildHasher;

use super::recursion::Recursion;
use super::{FloatKind, Signedness, TypeKind, size};
use crate::Attribute;

#[derive(Clone, Copy)]
pub struct Type(&'static Interned);

struct Interned {
    kind: TypeKind,
    /// What it has at any depth, as the bits below.
    parts: u8,
    written_size: u64,
    text: OnceLock<Box<str>>,
    recursion: OnceLock<Box<Recursion>>,
}

const FOREIGN_PART: u8 = 1;
const STRUCT_REFERENCE: u8 = 2;
const NAMED_STRUCT: u8 = 4;
const SYMBOL: u8 = 8;
const NEEDLESS_SPELLING: u8 = 16;
const NARROW_NUMBER: u8 = 32;

impl Interned {
    const fn new(kind: TypeKind, parts: u8, written_size: u64) -> Interned {
        Interned { kind, parts, written_size, text: OnceLock::new(), recursion: OnceLock::new() }
    }
}

macro_rules! common_types {
    ($($name:ident = $kind:expr;)*) => {
        impl Type {
            $(pub const $name: Type = {
                static INTERNED: Interned = Interned::new($kind, 0, size::WORD_BYTES);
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

/// A type with the hash of its kind, so that neither a search nor growth has to look into others.
type Entry = (u64, Type);

static ALL: LazyLock<Mutex<HashTable<Entry>>> = LazyLock::new(|| {
    let mut all = HashTable::new();
    for &ty in Type::COMMON {
        let hash = FxBuildHasher.hash_one(ty.kind());
        all.insert_unique(hash, (hash, ty), |entry: &Entry| entry.0);
    }
    Mutex::new(all)
});

static INTERNED_BYTES: AtomicUsize = AtomicUsize::new(0);

const RECENT_TYPES: usize = 1024;

thread_local! {
    /// By hash, the types that this thread met last, which it finds again without the lock.
    static RECENT: [Cell<Option<Entry>>; RECENT_TYPES] =
        const { [const { Cell::new(None) }; RECENT_TYPES] };
}

impl Type {
    pub fn new(kind: TypeKind) -> Type {
        let hash = FxBuildHasher.hash_one(&kind);
        RECENT.with(|recent| {
            let slot = &recent[hash as usize % RECENT_TYPES];
            match slot.get() {
                Some((known, ty)) if known == hash && *ty.kind() == kind => ty,
                _ => {
                    let ty = intern(hash, kind);
                    slot.set(Some((hash, ty)));
                    ty
                }
            }
        })
    }

    /// An estimate of the memory that all types so far take up, and that only the end of the
    /// process frees.
    pub fn interned_bytes() -> usize {
        INTERNED_BYTES.load(Ordering::Relaxed)
    }

    #[inline]
    pub fn kind(self) -> &'static TypeKind {
        &self.0.kind
    }

    /// The type as MLIR spells it.
    pub fn text(self) -> &'static str {
        self.0.text.get_or_init(|| {
            let text = self.kind().to_string();
            INTERNED_BYTES.fetch_add(text.len(), Ordering::Relaxed);
            text.into()
        })
    }

    /// About how many bytes [`Type::text`] has. Parts are shared, so that may be a great many.
    #[inline]
    pub fn written_size(self) -> u64 {
        self.0.written_size
    }

    pub(super) fn recursion(self) -> &'static Recursion {
        self.0.recursion.get_or_init(Box::default)
    }

    #[inline]
    pub(super) fn has_foreign_part(self) -> bool {
        self.0.parts & FOREIGN_PART != 0
    }

    #[inline]
    pub(crate) fn has_symbol(self) -> bool {
        self.0.parts & SYMBOL != 0
    }

    #[inline]
    pub(crate) fn has_named_struct(self) -> bool {
        self.0.parts & NAMED_STRUCT != 0
    }

    /// Whether a struct in it refers to itself.
    #[inline]
    pub fn is_recursive(self) -> bool {
        self.0.parts & STRUCT_REFERENCE != 0
    }

    /// Whether it has a part that a binary cannot tell from another type: an unsigned integer, a
    /// boolean with a sign, or the dialect's name for a `!spvweld.type`.
    #[inline]
    pub fn has_needless_spelling(self) -> bool {
        self.0.parts & NEEDLESS_SPELLING != 0
    }

    /// Whether it is made of numbers of 8 or 16 bits, at any depth.
    #[inline]
    pub fn has_narrow_number(self) -> bool {
        self.0.parts & NARROW_NUMBER != 0
    }
}

fn intern(hash: u64, kind: TypeKind) -> Type {
    let mut all = ALL.lock().unwrap_or_else(PoisonError::into_inner);
    let entry = all.entry(hash, |it| it.0 == hash && *it.1.kind() == kind, |it| it.0);
    let new = || {
        // The common types have no bits, so a number is noted by what holds it.
        let parts = kind.children().iter().fold(own_parts(&kind), |all, it| {
            all | it.0.parts | if matches!(it.width(), Some(8 | 16)) { NARROW_NUMBER } else { 0 }
        });
        let mut bytes = ByteCounter(size_of::<Interned>() + size_of::<Entry>());
        kind.hash(&mut bytes);
        INTERNED_BYTES.fetch_add(bytes.0, Ordering::Relaxed);
        let written_size = size::written_size(&kind);
        (hash, Type(Box::leak(Box::new(Interned::new(kind, parts, written_size)))))
    };
    entry.or_insert_with(new).get().1
}

/// Counts the bytes that a value feeds to a hasher, which include all its lists and strings.
struct ByteCounter(usize);

impl Hasher for ByteCounter {
    fn write(&mut self, bytes: &[u8]) {
        self.0 += bytes.len();
    }

    fn finish(&self) -> u64 {
        self.0 as u64
    }
}

fn own_parts(kind: &TypeKind) -> u8 {
    let symbol = if crate::extension::mentions_symbol(kind) { SYMBOL } else { 0 };
    let other = match kind {
        TypeKind::Opaque(_) | TypeKind::MemRef { layout: Some(Attribute::Opaque(_)), .. } => {
            FOREIGN_PART
        }
        TypeKind::StructReference(_) => STRUCT_REFERENCE,
        TypeKind::Struct(structure) if structure.name.is_some() => NAMED_STRUCT,
        TypeKind::Integer { signedness: Signedness::Unsigned, .. }
        | TypeKind::Integer { width: 1, signedness: Signedness::Signed } => NEEDLESS_SPELLING,
        TypeKind::Generic(generic) if generic.dialect_name.is_some() => NEEDLESS_SPELLING,
        _ => 0,
    };
    symbol | other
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
