//! Mends interface lists, and types and decorations that are given twice.

use rustc_hash::{FxHashMap, FxHashSet};
use spvweld_binary::facts::{DeclaredVariable, UsedVariables, interface_lists};
use spvweld_binary::{AppliedDecoration, Id, Section};
use spvweld_spec::Version;
use spvweld_spec::grammar::Properties;
use spvweld_spec::spirv::StorageClass;
use spvweld_validate::may_be_declared_twice;

use super::Repairs;

impl Repairs<'_> {
    /// Before SPIR-V 1.4 an interface lists only inputs and outputs. From then on it lists every
    /// global variable that is used, and each once.
    pub(super) fn fit_interfaces(&mut self) {
        let (object, version) = (self.object, self.object.version());
        let (mut uses, mut unfit) = (UsedVariables::new(object), Vec::new());
        for entry in object.entry_points() {
            let is_for_later_version = |id: Id| {
                DeclaredVariable::of(object, id).is_some_and(|it| {
                    !it.is(StorageClass::Function) && !interface_lists(version, it.class)
                })
            };
            let mut interface = entry.interface.to_vec();
            interface.retain(|&id| !is_for_later_version(id));
            if version >= Version::V1_4 {
                // An input or output that is missing is a fault in any version, and is left.
                let used = uses.of(entry.function).into_iter();
                interface.extend(used.filter(|it| !it.is_input_or_output()).map(|it| it.id));
                let mut seen = FxHashSet::default();
                interface.retain(|&id| seen.insert(id));
            }
            if interface != entry.interface {
                unfit.push(entry.offset);
                self.interfaces.insert(entry.offset, interface);
            }
        }
        let fault = format!("this interface list does not fit SPIR-V {version}");
        self.warn(&unfit, &fault, "lists what the output's version calls for");
    }

    pub(super) fn merge_repeated_types(&mut self) {
        let (object, mut firsts, mut repeats) = (self.object, FxHashMap::default(), Vec::new());
        for declaration in object.section(Section::Globals) {
            let op = declaration.op();
            let is_unique = op.has(Properties::DECLARES_TYPE) && !may_be_declared_twice(op);
            let (Some(id), Some(index), true) =
                (declaration.result_id(), declaration.result_index(), is_unique)
            else {
                continue;
            };
            let mut key = Vec::new();
            self.append(declaration, &mut key);
            key[index] = 0;
            // Two types that differ in a decoration may differ in meaning.
            for decoration in object.decorations_within(declaration.range()) {
                key.extend(decoration.instruction.words_from(decoration.index));
            }
            let first = *firsts.entry(key).or_insert(id);
            if first != id {
                self.replacements.insert(id, first);
                self.remove(declaration);
                repeats.push(declaration.offset);
            }
        }
        self.warn(&repeats, "this type is declared twice", "keeps the first");
    }

    pub(super) fn drop_repeated_decorations(&mut self) {
        // A group may have other targets, so it is the direct decoration that goes.
        let (direct, of_groups): (Vec<_>, Vec<_>) =
            self.object.all_decorations().partition(AppliedDecoration::is_direct);
        let (mut seen, mut repeats) = (FxHashSet::default(), Vec::new());
        for it in of_groups.into_iter().chain(direct) {
            let is_new = seen.insert((it.target, it.member, it.instruction.words_from(it.index)));
            if !is_new && it.is_direct() && self.removed.insert(it.instruction.offset) {
                repeats.push(it.instruction.offset);
            }
        }
        self.warn(&repeats, "this decoration is given twice", "keeps one");
    }
}
