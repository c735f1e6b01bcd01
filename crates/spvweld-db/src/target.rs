//! Targets as the keys of queries.

use spvweld_ir::attributes::TargetEnv;
use spvweld_passes::triples::target_within;
use spvweld_spec::Target;

use crate::Db;

/// All that has been said about what will run a module.
#[salsa::interned(debug)]
pub(crate) struct TargetKey<'db> {
    /// The target of the command line, the manifest or the editor.
    #[returns(as_ref)]
    pub(crate) given: Option<Target>,
    /// The `spirv.target_env` around a module of text.
    #[returns(as_ref)]
    environment: Option<TargetEnv>,
}

impl<'db> TargetKey<'db> {
    pub(crate) fn of(db: &'db dyn Db, given: Option<&Target>) -> TargetKey<'db> {
        TargetKey::new(db, given.cloned(), None)
    }

    /// What judges each input of a link for `target`.
    pub(crate) fn of_link_inputs(db: &'db dyn Db, target: Option<&Target>) -> TargetKey<'db> {
        TargetKey::new(db, target.and_then(Target::relaxations_alone), None)
    }
}

/// Everything that a module may use: the capabilities and extensions that its `spirv.target_env`
/// lists or implies, as far as the given target has them too.
#[salsa::tracked]
pub(crate) fn closure<'db>(db: &'db dyn Db, key: TargetKey<'db>) -> Target {
    target_within(key.given(db), key.environment(db))
}

/// The two parts that a target plays in a check. They differ for an input of a link, whose target
/// judges only the linked module.
#[derive(Clone, Copy)]
pub(crate) struct CheckTargets<'a> {
    /// The target whose rules the file is held to.
    pub(crate) judge: Option<&'a Target>,
    /// The target from whose features a missing `requires` is deduced.
    pub(crate) guide: Option<&'a Target>,
    /// Whether a fault that a link mends is only a warning.
    pub(crate) is_link_input: bool,
}

impl<'a> CheckTargets<'a> {
    /// For a file that is no input of a link.
    pub(crate) fn of(target: Option<&'a Target>) -> CheckTargets<'a> {
        CheckTargets { judge: target, guide: target, is_link_input: false }
    }
}
