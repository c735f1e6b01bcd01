//! What the Vulkan specification's chapter "Built-In Variables" asks of each builtin. A builtin
//! without a row is one that spirv-val does not check either.

use std::fmt;

use spvweld_binary::facts::DeclaredType;
use spvweld_spec::spirv::{BuiltIn, Op};

use self::BuiltInType::*;
use crate::Stages;
use crate::rule::Rule;

/// The type of a builtin. Its numbers have 32 bits unless the name says otherwise.
#[derive(Clone, Copy)]
pub(super) enum BuiltInType {
    Bool,
    Int,
    Unsigned,
    IntOfAnyWidth,
    Float,
    Vector(u32, &'static BuiltInType),
    Matrix(u32, &'static BuiltInType),
    Array(Option<u32>, &'static BuiltInType),
}

impl BuiltInType {
    pub(super) fn fits(self, of: DeclaredType<'_>) -> bool {
        match self {
            Bool => of.is(Op::TypeBool),
            IntOfAnyWidth => of.is(Op::TypeInt),
            Int => of.is(Op::TypeInt) && of.width() == Some(32),
            Unsigned => Int.fits(of) && !of.is_signed(),
            Float => of.is(Op::TypeFloat) && of.width() == Some(32),
            Vector(length, each) => of.vector_length() == Some(length) && each.fits(of.element()),
            Matrix(columns, each) => of.column_count() == Some(columns) && each.fits(of.element()),
            Array(length, each) => {
                let lengths = length.zip(of.default_array_length());
                of.is(Op::TypeArray)
                    && each.fits(of.element())
                    && lengths.is_none_or(|(expected, found)| expected == found)
            }
        }
    }

    fn spell(self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let spelled = |it: &'static BuiltInType| fmt::from_fn(move |f| it.spell(f));
        match self {
            Bool => f.write_str("bool"),
            Int | Unsigned | IntOfAnyWidth => f.write_str("i32"),
            Float => f.write_str("f32"),
            Vector(length, each) => write!(f, "vector<{length}x{}>", spelled(each)),
            Matrix(columns, each) => write!(f, "matrix<{columns} x {}>", spelled(each)),
            Array(_, each) => write!(f, "array<{}>", spelled(each)),
        }
    }
}

impl fmt::Display for BuiltInType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            IntOfAnyWidth => f.write_str("an integer"),
            Array(None, each) => write!(f, "an array of {each}"),
            Array(Some(length), each) => write!(f, "an array of {length} {each}"),
            _ => write!(f, "`{}`", fmt::from_fn(|f| self.spell(f))),
        }
    }
}

/// Where a variable may hold an array of the builtin, with an element for each vertex or primitive.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Arrayed {
    Never,
    PerVertex,
    PerPrimitive,
}

pub(super) struct BuiltInRow {
    pub(super) ty: BuiltInType,
    pub(super) input_of: Stages,
    pub(super) output_of: Stages,
    pub(super) arrayed: Arrayed,
    pub(super) stage_rule: Rule,
    pub(super) class_rule: Rule,
    pub(super) type_rule: Rule,
    /// These are broken by an input, or an output, of a stage that has the builtin the other way.
    pub(super) input_rule: Rule,
    pub(super) output_rule: Rule,
}

/// The rule of a builtin by the number of its VUID, which is `_` if there is none.
macro_rules! rule {
    ($builtin:ident _) => {
        Rule::document("Vulkan, Built-In Variables").when(crate::condition::When::VULKAN)
    };
    ($builtin:ident $number:literal) => {
        Rule::vuid(concat!(stringify!($builtin), "-", stringify!($builtin), "-", $number))
    };
}

/// Each row ends in the VUIDs of its stages, its storage class and its type. A builtin that goes
/// both ways also has those of a misplaced input and of a misplaced output.
macro_rules! table {
    (
        inputs { $($input:ident: $input_type:expr, $readers:expr, [$is:tt $ic:tt $it:tt];)* }
        others { $($other:ident: $ty:expr, $arrayed:ident, $input_of:expr => $output_of:expr,
            [$stage:tt $class:tt $of_type:tt $as_input:tt $as_output:tt];)* }
    ) => {
        pub(super) fn row(builtin: BuiltIn) -> Option<&'static BuiltInRow> {
            Some(match builtin {
                $(BuiltIn::$input => table!(
                    @row $input, $input_type, Never, $readers, NONE, $is $ic $it $is $ic
                ),)*
                $(BuiltIn::$other => table!(
                    @row $other, $ty, $arrayed, $input_of, $output_of,
                    $stage $class $of_type $as_input $as_output
                ),)*
                _ => return None,
            })
        }
    };
    (
        @row $builtin:ident, $ty:expr, $arrayed:ident, $input_of:expr, $output_of:expr,
        $stage:tt $class:tt $of_type:tt $as_input:tt $as_output:tt
    ) => {
        &const {
            BuiltInRow {
                ty: $ty,
                input_of: $input_of,
                output_of: $output_of,
                arrayed: Arrayed::$arrayed,
                stage_rule: rule!($builtin $stage),
                class_rule: rule!($builtin $class),
                type_rule: rule!($builtin $of_type),
                input_rule: rule!($builtin $as_input),
                output_rule: rule!($builtin $as_output),
            }
        }
    };
}

const NONE: Stages = Stages::NONE;
const ALL: Stages = Stages::ALL;
const VERTEX: Stages = Stages::VERTEX;
const FRAGMENT: Stages = Stages::FRAGMENT;
const WORKGROUPS: Stages = Stages::WORKGROUPS;
const READS_VERTICES: Stages = Stages::TESSELLATION.or(Stages::GEOMETRY);
const WRITES_VERTICES: Stages = READS_VERTICES.or(VERTEX).or(Stages::MESH);
const BEFORE_RASTERIZER: Stages = WRITES_VERTICES.and(Stages::CONTROL.others());
const WITH_OBJECT: Stages = Stages::ON_HIT.or(Stages::INTERSECTION);
const WITH_RAY: Stages = WITH_OBJECT.or(Stages::MISS);
const MESH_NV: Stages = Stages::MESH.and(Stages::MESH_EXT.others());

table! {
    inputs {
        BaryCoordKHR: Vector(3, &Float), FRAGMENT, ["04154" "04155" "04156"];
        BaryCoordNoPerspKHR: Vector(3, &Float), FRAGMENT, ["04160" "04161" "04162"];
        BaseInstance: Int, VERTEX, ["04181" "04182" "04183"];
        BaseVertex: Int, VERTEX, ["04184" "04185" "04186"];
        CoreCountARM: Int, ALL, [_ _ _];
        CoreIDARM: Int, ALL, [_ _ _];
        CoreMaxIDARM: Int, ALL, [_ _ _];
        CullMaskKHR: Int, WITH_RAY, ["06735" "06736" "06737"];
        DeviceIndex: Int, ALL, [_ "04205" "04206"];
        DrawIndex: Int, VERTEX.or(Stages::TASK).or(Stages::MESH), ["04207" "04208" "04209"];
        FragCoord: Vector(4, &Float), FRAGMENT, ["04210" "04211" "04212"];
        FragInvocationCountEXT: Int, FRAGMENT, ["04217" "04218" "04219"];
        FragSizeEXT: Vector(2, &Int), FRAGMENT, ["04220" "04221" "04222"];
        FrontFacing: Bool, FRAGMENT, ["04229" "04230" "04231"];
        FullyCoveredEXT: Bool, FRAGMENT, ["04232" "04233" "04234"];
        GlobalInvocationId: Vector(3, &Int), WORKGROUPS, ["04236" "04237" "04238"];
        HelperInvocation: Bool, FRAGMENT, ["04239" "04240" "04241"];
        HitKindKHR: Int, Stages::ON_HIT, ["04242" "04243" "04244"];
        HitTNV: Float, Stages::ON_HIT, ["04245" "04246" "04247"];
        HitTriangleVertexPositionsKHR:
            Array(Some(3), &Vector(3, &Float)), Stages::ON_HIT, ["08747" "08748" "08749"];
        IncomingRayFlagsKHR: Int, WITH_RAY, ["04248" "04249" "04250"];
        InstanceCustomIndexKHR: Int, WITH_OBJECT, ["04251" "04252" "04253"];
        InstanceId: Int, WITH_OBJECT, ["04254" "04255" "04256"];
        InstanceIndex: Int, VERTEX, ["04263" "04264" "04265"];
        InvocationId: Int, Stages::CONTROL.or(Stages::GEOMETRY), ["04257" "04258" "04259"];
        LaunchIdKHR: Vector(3, &Int), Stages::RAY_TRACING, ["04266" "04267" "04268"];
        LaunchSizeKHR: Vector(3, &Int), Stages::RAY_TRACING, ["04269" "04270" "04271"];
        LocalInvocationId: Vector(3, &Int), WORKGROUPS, ["04281" "04282" "04283"];
        LocalInvocationIndex: Int, WORKGROUPS, ["04284" "04285" "04286"];
        NumSubgroups: Int, WORKGROUPS, ["04293" "04294" "04295"];
        NumWorkgroups: Vector(3, &Int), WORKGROUPS, ["04296" "04297" "04298"];
        ObjectRayDirectionKHR: Vector(3, &Float), WITH_OBJECT, ["04299" "04300" "04301"];
        ObjectRayOriginKHR: Vector(3, &Float), WITH_OBJECT, ["04302" "04303" "04304"];
        ObjectToWorldKHR: Matrix(4, &Vector(3, &Float)), WITH_OBJECT, ["04305" "04306" "04307"];
        PatchVertices: Int, Stages::TESSELLATION, ["04308" "04309" "04310"];
        PointCoord: Vector(2, &Float), FRAGMENT, ["04311" "04312" "04313"];
        RayGeometryIndexKHR: Int, WITH_OBJECT, ["04345" "04346" "04347"];
        RayTmaxKHR: Float, WITH_RAY, ["04348" "04349" "04350"];
        RayTminKHR: Float, WITH_RAY, ["04351" "04352" "04353"];
        SampleId: Int, FRAGMENT, ["04354" "04355" "04356"];
        SamplePosition: Vector(2, &Float), FRAGMENT, ["04360" "04361" "04362"];
        ShadingRateKHR: Int, FRAGMENT, ["04490" "04491" "04492"];
        SMCountNV: Int, ALL, [_ _ _];
        SMIDNV: Int, ALL, [_ _ _];
        SubgroupEqMask: Vector(4, &Int), ALL, [_ "04370" "04371"];
        SubgroupGeMask: Vector(4, &Int), ALL, [_ "04372" "04373"];
        SubgroupGtMask: Vector(4, &Int), ALL, [_ "04374" "04375"];
        SubgroupId: Int, WORKGROUPS, ["04367" "04368" "04369"];
        SubgroupLeMask: Vector(4, &Int), ALL, [_ "04376" "04377"];
        SubgroupLocalInvocationId: Int, ALL, [_ "04380" "04381"];
        SubgroupLtMask: Vector(4, &Int), ALL, [_ "04378" "04379"];
        SubgroupSize: Int, ALL, [_ "04382" "04383"];
        TessCoord: Vector(3, &Float), Stages::EVALUATION, ["04387" "04388" "04389"];
        TileApronSizeQCOM: Vector(2, &Unsigned), ALL, [_ "10633" "10634"];
        TileDimensionQCOM: Vector(3, &Unsigned), ALL, [_ "10630" "10631"];
        TileOffsetQCOM: Vector(2, &Unsigned), ALL, [_ "10627" "10628"];
        VertexIndex: Int, VERTEX, ["04398" "04399" "04400"];
        ViewIndex: Int, Stages::COMPUTE.others(), ["04401" "04402" "04403"];
        WarpIDARM: Int, ALL, [_ _ _];
        WarpIDNV: Int, ALL, [_ _ _];
        WarpMaxIDARM: Int, ALL, [_ _ _];
        WarpsPerSMNV: Int, ALL, [_ _ _];
        WorkgroupId: Vector(3, &Int), WORKGROUPS, ["04422" "04423" "04424"];
        WorldRayDirectionKHR: Vector(3, &Float), WITH_RAY, ["04428" "04429" "04430"];
        WorldRayOriginKHR: Vector(3, &Float), WITH_RAY, ["04431" "04432" "04433"];
        WorldToObjectKHR: Matrix(4, &Vector(3, &Float)), WITH_OBJECT, ["04434" "04435" "04436"];
    }
    others {
        ClipDistance: Array(None, &Float), PerVertex, READS_VERTICES.or(FRAGMENT) => WRITES_VERTICES,
            ["04187" "04190" "04191" "04188" "04189"];
        CullDistance: Array(None, &Float), PerVertex, READS_VERTICES.or(FRAGMENT) => WRITES_VERTICES,
            ["04196" "04199" "04200" "04197" "04198"];
        CullPrimitiveEXT: Bool, PerPrimitive, NONE => Stages::MESH_EXT,
            ["07034" "07035" "07036" _ _];
        FragDepth: Float, Never, NONE => FRAGMENT, ["04213" "04214" "04215" _ _];
        FragStencilRefEXT: IntOfAnyWidth, Never, NONE => FRAGMENT, ["04223" "04224" "04225" _ _];
        Layer: Int, PerPrimitive, FRAGMENT => BEFORE_RASTERIZER,
            ["04272" _ "04276" "04274" "04275"];
        PointSize: Float, PerVertex, READS_VERTICES.or(Stages::MESH) => WRITES_VERTICES,
            ["04314" "04316" "04317" "04315" _];
        Position: Vector(4, &Float), PerVertex, READS_VERTICES => WRITES_VERTICES,
            ["04318" "04320" "04321" "04319" _];
        PrimitiveId: Int, PerPrimitive,
            READS_VERTICES.or(FRAGMENT).or(WITH_OBJECT).or(MESH_NV) => Stages::GEOMETRY.or(Stages::MESH),
            ["04330" _ "04337" "04336" "04334"];
        PrimitiveLineIndicesEXT: Array(None, &Vector(2, &Int)), Never, NONE => Stages::MESH_EXT,
            ["07047" "07049" "07050" _ _];
        PrimitivePointIndicesEXT: Array(None, &Int), Never, NONE => Stages::MESH_EXT,
            ["07041" "07043" "07044" _ _];
        PrimitiveShadingRateKHR: Int, PerPrimitive, NONE => VERTEX.or(Stages::GEOMETRY).or(Stages::MESH),
            ["04484" "04485" "04486" _ _];
        PrimitiveTriangleIndicesEXT: Array(None, &Vector(3, &Int)), Never, NONE => Stages::MESH_EXT,
            ["07053" "07055" "07056" _ _];
        SampleMask: Array(None, &Int), Never, FRAGMENT => FRAGMENT, ["04357" "04358" "04359" _ _];
        TessLevelInner: Array(Some(2), &Float), Never, Stages::EVALUATION => Stages::CONTROL,
            ["04394" _ "04397" "04395" "04396"];
        TessLevelOuter: Array(Some(4), &Float), Never, Stages::EVALUATION => Stages::CONTROL,
            ["04390" _ "04393" "04391" "04392"];
        VertexId: Int, Never, NONE => NONE, [_ _ _ _ _];
        ViewportIndex: Int, PerPrimitive, FRAGMENT => BEFORE_RASTERIZER,
            ["04404" _ "04408" "04406" "04407"];
        WorkgroupSize: Vector(3, &Int), Never, NONE => NONE, ["04425" "04426" "04427" _ _];
    }
}

/// The rules of a builtin that a `MeshEXT` entry point writes for each primitive.
pub(super) struct PerPrimitiveRules {
    /// It has the decoration `PerPrimitiveEXT`, or for indices the mode of its topology.
    pub(super) marked: Rule,
    /// A variable's array, or the array of its block, is as long as `OutputPrimitivesEXT` says.
    pub(super) variable_length: Rule,
    pub(super) block_length: Rule,
}

pub(super) fn per_primitive_rules(builtin: BuiltIn) -> Option<PerPrimitiveRules> {
    macro_rules! rules {
        ($($builtin:ident: $marked:tt $variable:tt $block:tt;)*) => {
            match builtin {
                $(BuiltIn::$builtin => Some(PerPrimitiveRules {
                    marked: rule!($builtin $marked),
                    variable_length: rule!($builtin $variable),
                    block_length: rule!($builtin $block),
                }),)*
                _ => None,
            }
        };
    }
    rules! {
        CullPrimitiveEXT: "07038" "10589" "10590";
        Layer: "07039" "10593" "10594";
        PrimitiveId: "07040" "10596" "10597";
        PrimitiveLineIndicesEXT: "07048" "07052" _;
        PrimitivePointIndicesEXT: "07042" "07046" _;
        PrimitiveShadingRateKHR: "07059" "10599" "10600";
        PrimitiveTriangleIndicesEXT: "07054" "07058" _;
        ViewportIndex: "07060" "10602" "10603";
    }
}
