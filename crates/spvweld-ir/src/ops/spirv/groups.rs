//! Ops that the invocations of a workgroup or subgroup carry out together.

use spvweld_spec::spirv::{GroupOperation, Scope};

use super::memory::{parse_pointer, print_pointer};
use crate::ops::prelude::*;

const UNSIGNED: Constraint = constraint("a signless or unsigned integer", is_unsigned);
const BALLOT: Constraint =
    constraint("a vector of 4 signless or unsigned integers", |ty| is_four_of(ty, is_unsigned));
const BALLOT32: Constraint =
    constraint("a vector of 4 signless or unsigned 32-bit integers", |ty| {
        is_four_of(ty, is_unsigned32)
    });
const FOUR_INTEGER32S: Constraint =
    constraint("a vector of 4 32-bit integers", |ty| is_four_of(ty, is_integer32));
const PLAIN: Constraint =
    constraint("a scalar or a vector", |ty| is_scalar_or_vector_of(ty, Type::is_spirv_scalar));
const COMPARABLE: Constraint =
    constraint("an `i1`, an integer, a float or a vector of them", |ty| {
        is_scalar_or_vector_of(ty, |it| is_bool(it) || is_integer(it) || is_float(it))
    });

const SCOPED: Form = Form::new().attributes(slots![EXECUTION_SCOPE]).rule(verify_scope);
const COMBINING: Form = SCOPED.attributes(slots![
    EXECUTION_SCOPE,
    required("group_operation", AttributeKind::Enum(&enums::GROUP_OPERATION))
]);

macro_rules! uniform_reduction {
    ($value:expr) => {
        COMBINING
            .operands(slots![one("value", $value)])
            .results(slots![one("result", $value).like("value")])
            .format("#execution_scope #group_operation %value attrs : type(value)")
    };
}

macro_rules! reduction {
    ($value:expr) => {
        COMBINING
            .operands(slots![one("value", $value), maybe("cluster_size", INTEGER)])
            .results(slots![one("result", $value)])
            .format(REDUCTION_FORMAT)
            .rule(verify_reduction)
    };
}
const REDUCTION_FORMAT: &str = "#execution_scope #group_operation %value \
    { cluster_size ( %cluster_size ) } attrs : type(value) { , type(cluster_size) } -> type(result)";

/// Takes `value` from another invocation.
macro_rules! exchange {
    ($value:expr, $source:expr) => {
        SCOPED
            .operands(slots![one("value", $value), one("source", $source)])
            .results(slots![one("result", $value).like("value")])
            .format("#execution_scope %value , %source attrs : type(value) , type(source)")
    };
}

const VOTE: Form = SCOPED
    .operands(slots![one("predicate", BOOL)])
    .results(slots![one("result", BOOL)])
    .format("#execution_scope %predicate attrs : type(result)");
const BALLOT_SEARCH: Form = SCOPED
    .operands(slots![one("value", BALLOT)])
    .results(slots![one("result", UNSIGNED)])
    .format("#execution_scope %value attrs : type(value) , type(result)");

ops! {
    GROUP_I_ADD "spirv.GroupIAdd" = uniform_reduction!(INTEGERS);
    GROUP_S_MAX "spirv.GroupSMax" = uniform_reduction!(INTEGERS);
    GROUP_S_MIN "spirv.GroupSMin" = uniform_reduction!(INTEGERS);
    GROUP_U_MAX "spirv.GroupUMax" = uniform_reduction!(INTEGERS);
    GROUP_U_MIN "spirv.GroupUMin" = uniform_reduction!(INTEGERS);
    KHR_GROUP_I_MUL "spirv.KHR.GroupIMul" = uniform_reduction!(INTEGERS);
    GROUP_F_ADD "spirv.GroupFAdd" = uniform_reduction!(FLOATS);
    GROUP_F_MAX "spirv.GroupFMax" = uniform_reduction!(FLOATS);
    GROUP_F_MIN "spirv.GroupFMin" = uniform_reduction!(FLOATS);
    KHR_GROUP_F_MUL "spirv.KHR.GroupFMul" = uniform_reduction!(FLOATS);
    GROUP_BROADCAST "spirv.GroupBroadcast" = exchange!(SPIRV, INTEGERS).rule(verify_local_id);
    GROUP_NON_UNIFORM_I_ADD "spirv.GroupNonUniformIAdd" = reduction!(INTEGERS);
    GROUP_NON_UNIFORM_I_MUL "spirv.GroupNonUniformIMul" = reduction!(INTEGERS);
    GROUP_NON_UNIFORM_S_MAX "spirv.GroupNonUniformSMax" = reduction!(INTEGERS);
    GROUP_NON_UNIFORM_S_MIN "spirv.GroupNonUniformSMin" = reduction!(INTEGERS);
    GROUP_NON_UNIFORM_U_MAX "spirv.GroupNonUniformUMax" = reduction!(INTEGERS);
    GROUP_NON_UNIFORM_U_MIN "spirv.GroupNonUniformUMin" = reduction!(INTEGERS);
    GROUP_NON_UNIFORM_BITWISE_AND "spirv.GroupNonUniformBitwiseAnd" = reduction!(INTEGERS);
    GROUP_NON_UNIFORM_BITWISE_OR "spirv.GroupNonUniformBitwiseOr" = reduction!(INTEGERS);
    GROUP_NON_UNIFORM_BITWISE_XOR "spirv.GroupNonUniformBitwiseXor" = reduction!(INTEGERS);
    GROUP_NON_UNIFORM_F_ADD "spirv.GroupNonUniformFAdd" = reduction!(FLOATS);
    GROUP_NON_UNIFORM_F_MUL "spirv.GroupNonUniformFMul" = reduction!(FLOATS);
    GROUP_NON_UNIFORM_F_MAX "spirv.GroupNonUniformFMax" = reduction!(FLOATS);
    GROUP_NON_UNIFORM_F_MIN "spirv.GroupNonUniformFMin" = reduction!(FLOATS);
    GROUP_NON_UNIFORM_LOGICAL_AND "spirv.GroupNonUniformLogicalAnd" = reduction!(BOOLS);
    GROUP_NON_UNIFORM_LOGICAL_OR "spirv.GroupNonUniformLogicalOr" = reduction!(BOOLS);
    GROUP_NON_UNIFORM_LOGICAL_XOR "spirv.GroupNonUniformLogicalXor" = reduction!(BOOLS);
    GROUP_NON_UNIFORM_BROADCAST "spirv.GroupNonUniformBroadcast" = exchange!(SPIRV, INTEGER)
        .need(broadcast_need);
    GROUP_NON_UNIFORM_SHUFFLE "spirv.GroupNonUniformShuffle" = exchange!(PLAIN, UNSIGNED);
    GROUP_NON_UNIFORM_SHUFFLE_XOR "spirv.GroupNonUniformShuffleXor" = exchange!(PLAIN, UNSIGNED);
    GROUP_NON_UNIFORM_SHUFFLE_UP "spirv.GroupNonUniformShuffleUp" = exchange!(PLAIN, UNSIGNED);
    GROUP_NON_UNIFORM_SHUFFLE_DOWN "spirv.GroupNonUniformShuffleDown" = exchange!(PLAIN, UNSIGNED);
    /// The direction is an operand in MLIR 22, and an attribute in later releases.
    GROUP_NON_UNIFORM_QUAD_SWAP "spirv.GroupNonUniformQuadSwap" = exchange!(COMPARABLE, UNSIGNED)
        .attributes(slots![
            EXECUTION_SCOPE,
            optional("direction", AttributeKind::Enum(&enums::QUAD_SWAP_DIRECTION)),
        ])
        .operands(slots![one("value", COMPARABLE), maybe("source", UNSIGNED)])
        .format("#execution_scope { #direction } %value %source attrs \
            : type(value) { , type(source) }")
        .rule(verify_quad_swap);
    GROUP_NON_UNIFORM_ROTATE_KHR "spirv.GroupNonUniformRotateKHR" = exchange!(COMPARABLE, UNSIGNED)
        .operands(slots![
            one("value", COMPARABLE),
            one("delta", UNSIGNED),
            maybe("cluster_size", UNSIGNED),
        ])
        .format("#execution_scope %value , %delta { , cluster_size ( %cluster_size ) } attrs \
            : type(value) , type(delta) { , type(cluster_size) } -> type(result)")
        .rule(verify_cluster);
    GROUP_NON_UNIFORM_ELECT "spirv.GroupNonUniformElect" = VOTE
        .operands(&[])
        .format("#execution_scope attrs : type(result)");
    GROUP_NON_UNIFORM_ALL "spirv.GroupNonUniformAll" = VOTE.rule(verify_subgroup);
    GROUP_NON_UNIFORM_ANY "spirv.GroupNonUniformAny" = VOTE.rule(verify_subgroup);
    GROUP_NON_UNIFORM_ALL_EQUAL "spirv.GroupNonUniformAllEqual" = BALLOT_SEARCH
        .operands(slots![one("value", COMPARABLE)])
        .results(slots![one("result", BOOL)])
        .rule(verify_subgroup);
    GROUP_NON_UNIFORM_BALLOT "spirv.GroupNonUniformBallot" = VOTE
        .results(slots![one("result", BALLOT)]);
    GROUP_NON_UNIFORM_BALLOT_FIND_LSB "spirv.GroupNonUniformBallotFindLSB" = BALLOT_SEARCH;
    GROUP_NON_UNIFORM_BALLOT_FIND_MSB "spirv.GroupNonUniformBallotFindMSB" = BALLOT_SEARCH;
    GROUP_NON_UNIFORM_BALLOT_BIT_COUNT "spirv.GroupNonUniformBallotBitCount" = COMBINING
        .operands(slots![one("value", BALLOT32)])
        .results(slots![one("result", UNSIGNED)])
        .format("#execution_scope #group_operation %value attrs : type(value) -> type(result)")
        .rule(verify_subgroup);
    KHR_SUBGROUP_BALLOT "spirv.KHR.SubgroupBallot" = Form::new()
        .operands(slots![one("predicate", BOOL)])
        .results(slots![one("result", FOUR_INTEGER32S)])
        .format("%predicate attrs : type(result)");
    INTEL_SUBGROUP_BLOCK_READ "spirv.INTEL.SubgroupBlockRead" = Form::new()
        .operands(slots![one("pointer", POINTER)])
        .results(slots![one("value", SPIRV)])
        .format("%pointer attrs : type(pointer) -> type(value)")
        .rule(|op| verify_block(op, op.result_type()));
    INTEL_SUBGROUP_BLOCK_WRITE "spirv.INTEL.SubgroupBlockWrite" = Form::new()
        .operands(slots![one("pointer", POINTER), one("value", SPIRV)])
        .custom(parse_block_write, print_block_write)
        .rule(|op| verify_block(op, op.operand_type(1)));
}

fn verify_scope_among(op: OpRef<'_>, allowed: &[Scope], description: &str) -> Verdict {
    let scope = op.enumerant(EXECUTION_SCOPE.name).unwrap_or_default();
    ensure!(
        allowed.iter().any(|&it| it as u32 == scope),
        op,
        ATTRIBUTE,
        "the scope of `{}` must be {description}, found `{}`",
        op.name(),
        enums::SCOPE.spell(scope)
    );
    Ok(())
}

fn verify_scope(op: OpRef<'_>) -> Verdict {
    verify_scope_among(op, &[Scope::Workgroup, Scope::Subgroup], "`Workgroup` or `Subgroup`")
}

fn verify_subgroup(op: OpRef<'_>) -> Verdict {
    verify_scope_among(op, &[Scope::Subgroup], "`Subgroup`")
}

fn verify_quad_swap(op: OpRef<'_>) -> Verdict {
    let has_one = op.attribute("direction").is_some() == op.slot("source").is_empty();
    ensure!(
        has_one,
        op,
        STRUCTURE,
        "a swap has one direction: an operand, or one like `<Vertical>`"
    );
    verify_subgroup(op)
}

fn verify_reduction(op: OpRef<'_>) -> Verdict {
    verify_cluster(op)?;
    let is_clustered =
        op.enumerant("group_operation") == Some(GroupOperation::ClusteredReduce as u32);
    ensure!(
        !is_clustered || !op.slot("cluster_size").is_empty(),
        op,
        STRUCTURE,
        "`ClusteredReduce` needs a `cluster_size(...)`"
    );
    Ok(())
}

fn verify_cluster(op: OpRef<'_>) -> Verdict {
    verify_scope(op)?;
    let Some(&size) = op.slot("cluster_size").first() else { return Ok(()) };
    let Some(size) = op.body.constant_integer(size) else {
        return Err(problem(op, STRUCTURE, "the cluster size must be a `spirv.Constant`"));
    };
    ensure!(
        (size as u32).is_power_of_two(),
        op,
        STRUCTURE,
        "the cluster size must be a power of two, not {size}"
    );
    Ok(())
}

fn verify_local_id(op: OpRef<'_>) -> Verdict {
    verify_scope(op)?;
    let id = op.operand_type(1);
    ensure!(lanes(id) <= 3, op, TYPE, "a local id has at most 3 components, found `{id}`");
    Ok(())
}

fn broadcast_need(op: OpRef<'_>) -> Option<Need> {
    let is_constant = |it: OpRef<'_>| it.is(&super::CONSTANT) || it.is(&super::REFERENCE_OF);
    (!op.body.may_be_defined_by(op.operands[1], is_constant)).then_some(Need::DynamicBroadcast)
}

/// A block is a scalar in memory, or one for each lane of a vector.
fn verify_block(op: OpRef<'_>, value: Type) -> Verdict {
    let (pointer, scalar) = (op.operand_type(0), value.scalar());
    ensure!(
        pointer.pointee() == Some(scalar),
        op,
        TYPE,
        "a block of `{value}` needs a pointer to `{scalar}`, found `{pointer}`"
    );
    Ok(())
}

fn parse_block_write(p: &mut Parser<'_>, op: &mut NewOp) -> Parsed {
    let (storage, pointer) = parse_pointer(p)?;
    p.expect(SyntaxKind::Comma)?;
    let (value, ty) = (p.value_use()?, p.colon_type()?);
    p.add_pointer_operand(op, pointer, ty.scalar(), storage);
    p.add_operand(op, value, ty);
    Ok(())
}

fn print_block_write(p: &mut Printer<'_>, op: OpRef<'_>) {
    print_pointer(p, op, op.operands[0]);
    p.text(", ");
    p.value(op.operands[1]);
    p.colon_type(op.operand_type(1));
    p.has_only(op, &[]);
}
