//! Versions of SPIR-V.

use std::fmt;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Version {
    pub major: u8,
    pub minor: u8,
}

impl Version {
    pub const V1_0: Version = Version::new(1, 0);
    pub const V1_1: Version = Version::new(1, 1);
    pub const V1_2: Version = Version::new(1, 2);
    pub const V1_3: Version = Version::new(1, 3);
    pub const V1_4: Version = Version::new(1, 4);
    pub const V1_5: Version = Version::new(1, 5);
    pub const V1_6: Version = Version::new(1, 6);
    pub const LATEST: Version = Version::V1_6;

    pub const fn new(major: u8, minor: u8) -> Version {
        Version { major, minor }
    }

    /// Every published version, oldest first.
    pub fn all() -> impl Iterator<Item = Version> {
        (0..=Version::LATEST.minor).map(|minor| Version::new(1, minor))
    }

    /// The published version that a binary's header gives as `word`.
    pub fn from_word(word: u32) -> Option<Version> {
        Version::all().find(|version| version.word() == word)
    }

    /// The published version written as `1.3`.
    pub fn named(name: &str) -> Option<Version> {
        let [b'1', b'.', minor] = name.as_bytes() else { return None };
        Version::all().find(|version| b'0' + version.minor == *minor)
    }

    pub const fn word(self) -> u32 {
        (self.major as u32) << 16 | (self.minor as u32) << 8
    }
}

impl Default for Version {
    fn default() -> Version {
        Version::V1_0
    }
}

impl fmt::Display for Version {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}", self.major, self.minor)
    }
}
