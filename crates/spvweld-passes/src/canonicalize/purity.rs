//! The ops that do nothing but compute their result, so that they can go once it is unused.

use std::sync::LazyLock;

use spvweld_ir::{OpDef, ops};

use crate::rows::RowMap;

/// The starts of their names. As in MLIR, a load and a variable are not among them.
const PURE: &str = "
    AccessChain InBoundsPtrAccessChain PtrAccessChain mlir.addressof mlir.referenceof
    Constant EXT.ConstantCompositeReplicate SpecConstantOperation Undef ARM.GraphConstant
    GL. CL. Bit Shift Not Logical Select Composite Vector Matrix Transpose Dot
    IAdd ISub IMul IEqual INotEqual Is Ordered Unordered
    FAdd FSub FMul FDiv FMod FRem FNegate FOrd FUnord FConvert
    SDiv SMod SRem SNegate SMulExtended SLess SGreater SConvert SDot SUDot
    UDiv UMod UMulExtended ULess UGreater UConvert UDot
    ConvertFTo ConvertSToF ConvertUToF GenericCastToPtr PtrCastToGeneric
    GroupBroadcast GroupF GroupI GroupS GroupU KHR.Group
    GroupNonUniformBroadcast GroupNonUniformRotate GroupNonUniformShuffle
    ImageDrefGather ImageQuerySize KHR.CooperativeMatrixLength KHR.CooperativeMatrixMulAdd";

#[inline]
pub(super) fn is_pure(def: &'static OpDef) -> bool {
    static ROWS: LazyLock<RowMap<()>> = LazyLock::new(|| {
        let starts: Vec<_> = PURE.split_whitespace().collect();
        let is_listed = |name: &str| match name {
            "Image" => true,
            "CL.printf" => false,
            _ => starts.iter().any(|start| name.starts_with(start)),
        };
        let pure = ops::all().filter(|def| def.name.strip_prefix("spirv.").is_some_and(is_listed));
        pure.map(|def| (def, ())).collect()
    });
    ROWS.get(def).is_some()
}
