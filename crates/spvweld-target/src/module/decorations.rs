//! What each decoration may be on.

use rustc_hash::FxHashSet;
use spvweld_binary::Instruction;
use spvweld_diagnostics::codes::target as codes;
use spvweld_spec::grammar::Kind;
use spvweld_spec::spirv::Decoration::{self, *};
use spvweld_spec::spirv::{Op, StorageClass};

use super::{Rules, Variable};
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
        for decoration in object.decorations_within(0..u32::MAX) {
            let (Some(kind), Some(target)) =
                (Decoration::from_u32(decoration.kind()), object.definition(decoration.target))
            else {
                continue;
            };
            if std::mem::replace(&mut current, decoration.target) != decoration.target {
                on_target = FxHashSet::default();
            }
            let fault = clash(&mut on_target, decoration.member, kind).or_else(|| {
                let fault = match decoration.member {
                    // spirv-val does not look at what a group is applied to, and OpenCL's own
                    // tests rely on that.
                    _ if decoration.instruction.word(1) != decoration.target => None,
                    Some(member) => member_fault(kind, target, member),
                    None => self
                        .target_fault(kind, target)
                        .or_else(|| self.vulkan_fault(kind, decoration.target)),
                };
                fault.map(String::from)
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

    fn target_fault(&self, kind: Decoration, target: Instruction<'a>) -> Option<&'static str> {
        let op = target.op();
        let is_variable = matches!(op, Op::Variable | Op::UntypedVariableKHR);
        let is_pointer =
            matches!(self.part(target, 1).op(), Op::TypePointer | Op::TypeUntypedPointerKHR);
        let is_memory = is_variable
            || is_pointer
                && matches!(
                    op,
                    Op::FunctionParameter | Op::RawAccessChainNV | Op::BufferPointerEXT
                );
        let (is_allowed, fault) = match kind {
            SpecId => (
                matches!(
                    op,
                    Op::SpecConstant | Op::SpecConstantTrue | Op::SpecConstantFalse | Op::Nop
                ),
                "is only for a scalar specialization constant",
            ),
            Block | BufferBlock | GLSLShared | GLSLPacked | CPacked => {
                (op == Op::TypeStruct, "is only for a struct")
            }
            ArrayStride => (
                matches!(
                    op,
                    Op::TypeArray
                        | Op::TypeRuntimeArray
                        | Op::TypePointer
                        | Op::TypeUntypedPointerKHR
                ),
                "is only for an array or pointer type",
            ),
            RowMajor | ColMajor | MatrixStride => (false, "is only for a member of a struct"),
            NoPerspective | Flat | Patch | Centroid | Sample | Restrict | Aliased | Volatile
            | Coherent | NonWritable | NonReadable | XfbBuffer | XfbStride | Component | Stream
            | RestrictPointer | AliasedPointer => {
                (is_memory, "is only for a variable or a pointer parameter")
            }
            Invariant | Constant | Location | Index | Binding | DescriptorSet
            | InputAttachmentIndex => (is_variable, "is only for a variable"),
            BuiltIn => (
                is_variable || target.name().contains("Constant"),
                "is only for a variable or a constant",
            ),
            _ => return None,
        };
        (!is_allowed).then_some(fault)
    }

    fn vulkan_fault(&self, kind: Decoration, id: u32) -> Option<&'static str> {
        use StorageClass as Class;
        let variable = Variable::of(self.object, id).filter(|_| self.target.is_vulkan())?;
        let is_descriptor = matches!(
            variable.class?,
            Class::StorageBuffer
                | Class::Uniform
                | Class::UniformConstant
                | Class::TileAttachmentQCOM
        );
        let is_unlocated = is_descriptor
            || matches!(
                variable.class?,
                Class::Function | Class::Private | Class::Workgroup | Class::PushConstant
            );
        let (is_allowed, fault) = match kind {
            Location | Component if self.is_decorated(id, BuiltIn) => {
                (false, "cannot be on a builtin in Vulkan")
            }
            Location | Component => (!is_unlocated, "is only for inputs and outputs in Vulkan"),
            DescriptorSet if self.is_decorated(id, Binding) => return None,
            Binding | DescriptorSet => {
                (is_descriptor, "is only for buffers, images and samplers in Vulkan")
            }
            Flat | NoPerspective | Centroid | Sample | Invariant => {
                (variable.is_input_or_output(), "is only for inputs and outputs in Vulkan")
            }
            Index => (variable.is(Class::Output), "is only for outputs in Vulkan"),
            InputAttachmentIndex => {
                (variable.is(Class::UniformConstant), "is only for images in Vulkan")
            }
            _ => return None,
        };
        (!is_allowed).then_some(fault)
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

fn member_fault(kind: Decoration, target: Instruction<'_>, member: u32) -> Option<&'static str> {
    if !target.is(Op::TypeStruct) || member as usize >= target.words_from(2).len() {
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
