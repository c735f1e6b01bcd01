//! Sets of capabilities and of extensions, as a few words of bits.

use std::marker::PhantomData;
use std::ops::{BitAnd, BitOr, BitOrAssign, Sub};
use std::{array, fmt, iter};

use crate::{Capability, Extension};

pub type CapabilitySet = Set<Capability>;
pub type ExtensionSet = Set<Extension>;

const WORDS: usize = Capability::COUNT.div_ceil(64);
const _: () = assert!(Extension::COUNT <= WORDS * 64);

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Set<T>([u64; WORDS], PhantomData<T>);

/// What has a row in the grammar.
pub trait Member: Copy {
    const COUNT: usize;

    fn row(self) -> usize;
    fn from_row(row: usize) -> Self;
}

impl Member for Capability {
    const COUNT: usize = Capability::COUNT;

    #[inline]
    fn row(self) -> usize {
        self.0.into()
    }

    #[inline]
    fn from_row(row: usize) -> Self {
        Capability(row as u16)
    }
}

impl Member for Extension {
    const COUNT: usize = Extension::COUNT;

    #[inline]
    fn row(self) -> usize {
        self.0.into()
    }

    #[inline]
    fn from_row(row: usize) -> Self {
        Extension(row as u16)
    }
}

impl<T: Member> Set<T> {
    pub const EMPTY: Self = Set([0; WORDS], PhantomData);
    pub const ALL: Self = {
        let (mut words, mut row) = ([0; WORDS], 0);
        while row < T::COUNT {
            words[row / 64] |= 1 << (row % 64);
            row += 1;
        }
        Set(words, PhantomData)
    };

    pub fn contains(&self, member: impl Into<T>) -> bool {
        let row = member.into().row();
        self.0[row / 64] & 1 << (row % 64) != 0
    }

    pub fn insert(&mut self, member: impl Into<T>) {
        let row = member.into().row();
        self.0[row / 64] |= 1 << (row % 64);
    }

    pub fn remove(&mut self, member: impl Into<T>) {
        let row = member.into().row();
        self.0[row / 64] &= !(1 << (row % 64));
    }

    pub fn is_empty(&self) -> bool {
        self.0 == [0; WORDS]
    }

    pub fn len(&self) -> usize {
        self.0.iter().map(|word| word.count_ones() as usize).sum()
    }

    /// The members in their own order.
    pub fn iter(&self) -> impl Iterator<Item = T> + use<T> {
        let mut rest = self.0;
        iter::from_fn(move || {
            let word = rest.iter().position(|word| *word != 0)?;
            let bit = rest[word].trailing_zeros() as usize;
            rest[word] &= rest[word] - 1;
            Some(T::from_row(word * 64 + bit))
        })
    }

    fn combine(self, other: Self, combine: impl Fn(u64, u64) -> u64) -> Self {
        Set(array::from_fn(|word| combine(self.0[word], other.0[word])), PhantomData)
    }
}

impl CapabilitySet {
    /// These, and all that they imply.
    pub fn closure(&self) -> CapabilitySet {
        let mut all = *self;
        self.iter().for_each(|capability| capability.declare_in(&mut all));
        all
    }
}

impl<T: Member> Default for Set<T> {
    fn default() -> Self {
        Self::EMPTY
    }
}

impl<T: Member> FromIterator<T> for Set<T> {
    fn from_iter<I: IntoIterator<Item = T>>(members: I) -> Self {
        let mut set = Self::EMPTY;
        members.into_iter().for_each(|member| set.insert(member));
        set
    }
}

impl<T: Member> BitOr for Set<T> {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        self.combine(other, |left, right| left | right)
    }
}

impl<T: Member> BitOrAssign for Set<T> {
    fn bitor_assign(&mut self, other: Self) {
        *self = *self | other;
    }
}

impl<T: Member> BitAnd for Set<T> {
    type Output = Self;

    fn bitand(self, other: Self) -> Self {
        self.combine(other, |left, right| left & right)
    }
}

impl<T: Member> Sub for Set<T> {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        self.combine(other, |left, right| left & !right)
    }
}

impl<T: Member + fmt::Debug> fmt::Debug for Set<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.iter()).finish()
    }
}
