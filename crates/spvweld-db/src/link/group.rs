//! The input that says what to link.

use salsa::Setter;
use spvweld_link::Options;
use spvweld_spec::Target;

use crate::{Database, Db, File};

/// Files that are linked into one module. The database keeps the work of a group's last link, so
/// keep the group and [update](LinkGroup::update) it instead of making another.
#[salsa::input(debug)]
pub struct LinkGroup {
    pub definition: GroupDefinition,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct GroupDefinition {
    pub members: Vec<GroupMember>,
    pub options: Options,
    /// The target judges the linked module, and guides the deduction of a missing `requires`.
    pub target: Option<Target>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct GroupMember {
    pub file: File,
    /// The name of the file in the linker's messages and in the map.
    pub name: String,
}

impl GroupMember {
    pub fn named_by_path(db: &dyn Db, file: File) -> GroupMember {
        GroupMember { file, name: file.path(db).to_owned() }
    }
}

impl LinkGroup {
    /// A group with the default options and no target.
    pub fn of_files(db: &dyn Db, files: &[File]) -> LinkGroup {
        let members = files.iter().map(|&file| GroupMember::named_by_path(db, file)).collect();
        LinkGroup::new(db, GroupDefinition { members, ..GroupDefinition::default() })
    }

    /// Sets the definition if it differs. salsa's setter would count an equal one as a change.
    pub fn update(self, db: &mut Database, definition: GroupDefinition) {
        if *self.definition(db) != definition {
            self.set_definition(db).to(definition);
        }
    }
}
