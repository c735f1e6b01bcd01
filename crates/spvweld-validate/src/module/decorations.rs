//! The decorations that must go together, and those that must not.

use rustc_hash::FxHashSet;
use spvweld_binary::view::{AnyDecorate, TypeStructContinuedINTEL, View};
use spvweld_diagnostics::codes::target as codes;
use spvweld_spec::grammar::Kind;
use spvweld_spec::spirv::Decoration::{self, *};
use spvweld_spec::spirv::StorageClass;

use super::{DeclaredVariable, Rules};
use crate::need::enumerant_name;

const EXCLUSIVE: [(Decoration, Decoration); 4] = [
    (Block, BufferBlock),
    (RowMajor, ColMajor),
    (Restrict, Aliased),
    (RestrictPointer, AliasedPointer),
];

impl<'a> Rules<'a> {
    pub(super) fn decorations(&mut self) {
        let object = self.object;
        let (mut on_target, mut current) = (FxHashSet::default(), 0);
        for decoration in object.all_decorations() {
            let (kind, target) =
                (Decoration::of(decoration.kind()), object.types().get(decoration.target));
            if std::mem::replace(&mut current, decoration.target) != decoration.target {
                on_target = FxHashSet::default();
            }
            let fault = clash(&mut on_target, decoration.member, kind).or_else(|| {
                let is_of_group =
                    decoration.instruction.view::<AnyDecorate>().target() != decoration.target;
                let member = decoration.member.filter(|_| !is_of_group)?;
                let continued =
                    object.continuations(*target).filter_map(TypeStructContinuedINTEL::of);
                let continued: usize = continued.map(|it| it.member_types().len()).sum();
                member_fault(kind, (member as usize) < target.member_types().len() + continued)
                    .map(String::from)
            });
            if let Some(fault) = fault {
                let name = enumerant_name(Kind::Decoration, decoration.kind());
                self.report(
                    codes::DECORATION,
                    target.offset,
                    format!("the decoration `{name}` {fault}"),
                );
            }
        }
    }

    /// What Vulkan asks of every variable, whether or not an entry point uses it.
    pub(super) fn vulkan_decorations(&mut self) {
        for variable in DeclaredVariable::typed_globals(self.object) {
            let has = |decoration| self.object.is_decorated(variable.id, decoration);
            let is_descriptor = matches!(
                variable.class,
                StorageClass::Uniform | StorageClass::StorageBuffer | StorageClass::UniformConstant
            );
            let fault = match has(BuiltIn) {
                true if has(Location) || has(Component) => {
                    "is a builtin, so it cannot have a location"
                }
                false if is_descriptor && !(has(DescriptorSet) && has(Binding)) => {
                    "needs a descriptor set and a binding"
                }
                false if !is_descriptor && has(DescriptorSet) && !has(Binding) => {
                    "cannot have a descriptor set"
                }
                _ => continue,
            };
            self.report(
                codes::DECORATION,
                variable.offset,
                format!("in Vulkan, {} {fault}", self.name(variable.id)),
            );
        }
    }
}

/// Adds a decoration to those of one target, and says if it does not go with them.
fn clash(
    seen: &mut FxHashSet<(Option<u32>, Decoration)>,
    member: Option<u32>,
    kind: Decoration,
) -> Option<String> {
    if matches!(kind, ArrayStride | MatrixStride | Offset) {
        return (!seen.insert((member, kind))).then(|| "is given twice".to_owned());
    }
    let &(first, second) = EXCLUSIVE.iter().find(|pair| pair.0 == kind || pair.1 == kind)?;
    let rival = if kind == first { second } else { first };
    seen.insert((member, kind));
    seen.contains(&(member, rival)).then(|| format!("does not go with `{rival:?}`"))
}

fn member_fault(kind: Decoration, has_member: bool) -> Option<&'static str> {
    if !has_member {
        return Some("is on a member that this type does not have");
    }
    let is_for_wholes = matches!(
        kind,
        SpecId
            | Block
            | BufferBlock
            | ArrayStride
            | GLSLShared
            | GLSLPacked
            | CPacked
            | Aliased
            | Constant
            | Uniform
            | Index
            | Binding
            | DescriptorSet
            | FuncParamAttr
            | FPRoundingMode
            | FPFastMathMode
            | LinkageAttributes
            | NoContraction
            | InputAttachmentIndex
            | Alignment
            | NoSignedWrap
            | NoUnsignedWrap
            | NonUniform
            | RestrictPointer
            | AliasedPointer
    );
    is_for_wholes.then_some("cannot be on a member of a struct")
}
