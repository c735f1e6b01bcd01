//! The types, storage classes and stages of builtins, by the Vulkan specification's chapter
//! "Built-In Variables". Some of ray tracing, of meshes and of vendors are not checked.

use std::fmt;

use rustc_hash::FxHashMap;
use spvweld_binary::Section;
use spvweld_binary::facts::{BuiltInAt, DeclaredType};
use spvweld_diagnostics::Diagnostic;
use spvweld_diagnostics::codes::target as codes;
use spvweld_spec::spirv::BuiltIn::{self, *};
use spvweld_spec::spirv::{Capability, Decoration, ExecutionMode, Op, StorageClass};

use super::modes::Modes;
use super::{CheckedEntryPoint, DeclaredVariable, Rules};
use crate::condition::When;
use crate::need::one_of;
use crate::{Need, Stages};

/// A type of 32-bit scalars, or a boolean.
#[derive(Clone, Copy)]
enum BuiltInType {
    Scalar(Op),
    Vector(Op, u32),
    Array(Op),
    ArrayOf(Op, u32),
}

struct BuiltInRule {
    shape: BuiltInType,
    input_of: Stages,
    output_of: Stages,
}

fn row(builtin: BuiltIn) -> Option<BuiltInRule> {
    use BuiltInType::*;
    use Op::{TypeBool as Bool, TypeFloat as Float, TypeInt as Int};
    let (none, fragment, all) = (Stages::NONE, Stages::FRAGMENT, Stages::ALL);
    let of_vertices = Stages::TESSELLATION.or(Stages::GEOMETRY);
    let makes_vertices = of_vertices.or(Stages::VERTEX).or(Stages::MESH);
    let with_object = Stages::ON_HIT.or(Stages::INTERSECTION);
    let with_ray = with_object.or(Stages::MISS);
    let (shape, input_of, output_of) = match builtin {
        Position => (Vector(Float, 4), of_vertices, makes_vertices),
        PointSize => (Scalar(Float), of_vertices, makes_vertices),
        ClipDistance | CullDistance => (Array(Float), of_vertices.or(fragment), makes_vertices),
        VertexIndex | InstanceIndex | BaseVertex | BaseInstance => {
            (Scalar(Int), Stages::VERTEX, none)
        }
        DrawIndex => (Scalar(Int), Stages::VERTEX.or(Stages::TASK).or(Stages::MESH), none),
        PrimitiveId => (
            Scalar(Int),
            of_vertices.or(fragment).or(with_object),
            Stages::GEOMETRY.or(Stages::MESH),
        ),
        InvocationId => (Scalar(Int), Stages::CONTROL.or(Stages::GEOMETRY), none),
        Layer | ViewportIndex => {
            (Scalar(Int), fragment, makes_vertices.and(Stages::CONTROL.others()))
        }
        TessLevelOuter => (ArrayOf(Float, 4), Stages::EVALUATION, Stages::CONTROL),
        TessLevelInner => (ArrayOf(Float, 2), Stages::EVALUATION, Stages::CONTROL),
        TessCoord => (Vector(Float, 3), Stages::EVALUATION, none),
        PatchVertices => (Scalar(Int), Stages::TESSELLATION, none),
        FragCoord => (Vector(Float, 4), fragment, none),
        PointCoord | SamplePosition => (Vector(Float, 2), fragment, none),
        FrontFacing | HelperInvocation => (Scalar(Bool), fragment, none),
        SampleId => (Scalar(Int), fragment, none),
        SampleMask => (Array(Int), fragment, fragment),
        FragDepth => (Scalar(Float), none, fragment),
        NumWorkgroups | WorkgroupId | LocalInvocationId | GlobalInvocationId => {
            (Vector(Int, 3), Stages::WORKGROUPS, none)
        }
        LocalInvocationIndex | NumSubgroups | SubgroupId => (Scalar(Int), Stages::WORKGROUPS, none),
        SubgroupSize | SubgroupLocalInvocationId | DeviceIndex => (Scalar(Int), all, none),
        SubgroupEqMask | SubgroupGeMask | SubgroupGtMask | SubgroupLeMask | SubgroupLtMask => {
            (Vector(Int, 4), all, none)
        }
        ViewIndex => (Scalar(Int), Stages::COMPUTE.others(), none),
        CoreIDARM | CoreCountARM | CoreMaxIDARM | WarpIDARM | WarpMaxIDARM | WarpsPerSMNV
        | SMCountNV | WarpIDNV | SMIDNV => (Scalar(Int), all, none),
        FragInvocationCountEXT | ShadingRateKHR => (Scalar(Int), fragment, none),
        FragSizeEXT => (Vector(Int, 2), fragment, none),
        FragStencilRefEXT => (Scalar(Int), none, fragment),
        FullyCoveredEXT => (Scalar(Bool), fragment, none),
        BaryCoordKHR | BaryCoordNoPerspKHR => (Vector(Float, 3), fragment, none),
        PrimitivePointIndicesEXT => (Array(Int), none, Stages::MESH),
        LaunchIdKHR | LaunchSizeKHR => (Vector(Int, 3), Stages::RAY_TRACING, none),
        WorldRayOriginKHR | WorldRayDirectionKHR => (Vector(Float, 3), with_ray, none),
        ObjectRayOriginKHR | ObjectRayDirectionKHR => (Vector(Float, 3), with_object, none),
        RayTminKHR | RayTmaxKHR => (Scalar(Float), with_ray, none),
        IncomingRayFlagsKHR | CullMaskKHR => (Scalar(Int), with_ray, none),
        InstanceId | InstanceCustomIndexKHR | RayGeometryIndexKHR => {
            (Scalar(Int), with_object, none)
        }
        HitKindKHR => (Scalar(Int), Stages::ON_HIT, none),
        PrimitiveShadingRateKHR => {
            (Scalar(Int), none, makes_vertices.and(Stages::TESSELLATION.others()))
        }
        CullPrimitiveEXT => (Scalar(Bool), none, Stages::MESH_EXT),
        VertexId => (Scalar(Int), none, none),
        _ => return None,
    };
    Some(BuiltInRule { shape, input_of, output_of })
}

impl fmt::Display for BuiltInType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let name = |scalar: &Op| match scalar {
            Op::TypeBool => "i1",
            Op::TypeInt => "i32",
            _ => "f32",
        };
        match self {
            BuiltInType::Scalar(scalar) => write!(f, "`{}`", name(scalar)),
            BuiltInType::Vector(scalar, length) => write!(f, "`vector<{length}x{}>`", name(scalar)),
            BuiltInType::Array(scalar) => write!(f, "an array of `{}`", name(scalar)),
            BuiltInType::ArrayOf(scalar, length) => {
                write!(f, "an array of {length} `{}`", name(scalar))
            }
        }
    }
}

/// What the builtins of a variable need in this stage alone.
pub(super) fn needs(builtins: &[BuiltInAt], stage: Stages, mut add: impl FnMut(Need)) {
    let is_before_geometry = stage.meets(Stages::VERTEX.or(Stages::EVALUATION));
    for (builtin, _) in builtins {
        let need = match builtin {
            Layer if is_before_geometry => Need::new(
                one_of!(ShaderLayer, ShaderViewportIndexLayerEXT),
                "the builtin `Layer` in this stage",
            ),
            ViewportIndex if is_before_geometry => Need::new(
                one_of!(ShaderViewportIndex, ShaderViewportIndexLayerEXT),
                "the builtin `ViewportIndex` in this stage",
            ),
            PrimitiveId if stage == Stages::FRAGMENT => Need::new(
                one_of!(Geometry, Tessellation, MeshShadingEXT, MeshShadingNV),
                "the builtin `PrimitiveId` in a fragment shader",
            ),
            _ => continue,
        };
        add(need.when(When::VULKAN));
        add(need.unenforced());
    }
}

impl<'a> Rules<'a> {
    /// The rules that hold whichever entry point has the builtin, if any does.
    pub(super) fn builtin_variables(&mut self) {
        for variable in DeclaredVariable::typed_globals(self.object) {
            let Some(&(builtin, member)) = self.decorated.builtins_of(&variable).first() else {
                continue;
            };
            let name = self.name(variable.id);
            let fault = match (row(builtin), variable.pointee) {
                _ if builtin == WorkgroupSize && self.has(Capability::Shader) => {
                    "in a shader, the builtin `WorkgroupSize` is a constant and not a variable"
                        .to_owned()
                }
                (_, Some(of))
                    if member.is_some()
                        && of.is(Op::TypeStruct)
                        && variable.is_input_or_output()
                        && !self.decorated.blocks.contains(&of.id) =>
                {
                    format!("the struct of {name} has builtins, so it must be a `Block`")
                }
                _ if !self.target.is_vulkan() => continue,
                (Some(_), _) if !variable.is_input_or_output() => {
                    format!(
                        "in Vulkan, the builtin `{builtin:?}` is an input or an output, which {name} is not"
                    )
                }
                (Some(row), Some(of))
                    if member.is_none()
                        && !self.fits(of, row.shape)
                        && !self.may_be_per_vertex(of, &row) =>
                {
                    format!(
                        "in Vulkan, the builtin `{builtin:?}` is {}, which {name} is not",
                        row.shape
                    )
                }
                _ => continue,
            };
            self.report(codes::BUILTIN, variable.offset, fault);
        }
    }

    /// The rules on structs whose members are builtins.
    pub(super) fn builtin_blocks(&mut self) {
        for block in self.object.section(Section::Globals).filter(|it| it.is(Op::TypeStruct)) {
            let block = self.object.types().get(block.result_id().unwrap_or(0));
            let (id, members) = (block.id, block.member_types().len());
            let builtins = self.decorated.builtins(id);
            let misfit = |&(builtin, member): &BuiltInAt| {
                let (shape, member) = (row(builtin)?.shape, member?);
                (self.target.is_vulkan() && !self.fits(block.member(member as usize), shape))
                    .then(|| format!("in Vulkan, the builtin `{builtin:?}` is {shape}, which member {member} is not"))
            };
            let count =
                || self.object.decorations(id).filter(|it| it.is(Decoration::BuiltIn)).count();
            let fault = match builtins.iter().any(|(_, member)| member.is_some()) {
                true if count() < members => {
                    Some("if one member of a struct is a builtin, all must be".to_owned())
                }
                _ => builtins.iter().find_map(misfit),
            };
            if let Some(fault) = fault {
                self.report(codes::BUILTIN, block.offset, fault);
            }
        }
    }

    fn may_be_per_vertex(&self, of: DeclaredType<'a>, row: &BuiltInRule) -> bool {
        row.output_of.meets(Stages::MESH) && of.is_array() && self.fits(of.element(), row.shape)
    }

    fn fits(&self, of: DeclaredType<'a>, shape: BuiltInType) -> bool {
        match shape {
            BuiltInType::Scalar(op) => of.is(op) && (op == Op::TypeBool || of.width() == Some(32)),
            BuiltInType::Vector(op, length) => {
                of.vector_length() == Some(length)
                    && self.fits(of.element(), BuiltInType::Scalar(op))
            }
            BuiltInType::Array(op) => {
                of.is(Op::TypeArray) && self.fits(of.element(), BuiltInType::Scalar(op))
            }
            BuiltInType::ArrayOf(op, length) => {
                self.fits(of, BuiltInType::Array(op))
                    && of.default_array_length().is_none_or(|it| it == length)
            }
        }
    }

    pub(super) fn builtins(&mut self, entry: &CheckedEntryPoint<'a>, modes: &Modes<'a>) {
        let mut seen = FxHashMap::default();
        for (index, variable) in
            entry.variables.iter().enumerate().filter(|(_, it)| it.is_input_or_output())
        {
            let is_input = variable.is(StorageClass::Input);
            for (builtin, member) in self.decorated.builtins_of(variable).to_vec() {
                let direction = if is_input { "an input" } else { "an output" };
                let allowed = row(builtin)
                    .map_or(Stages::ALL, |row| if is_input { row.input_of } else { row.output_of });
                let other = seen
                    .insert((builtin, is_input), variable.id)
                    .filter(|other| *other != variable.id);
                let fault = match other {
                    Some(other) => format!(
                        "is {direction} twice, as {} and {}",
                        self.name(other),
                        self.name(variable.id)
                    ),
                    None if index >= entry.used || member.is_some() => continue,
                    None if !allowed.meets(entry.stage) => {
                        format!("is not {direction} of a {} entry point", entry.stage)
                    }
                    None if builtin == FragDepth
                        && modes.find(entry, ExecutionMode::DepthReplacing).is_none() =>
                    {
                        "needs the execution mode `DepthReplacing`".to_owned()
                    }
                    None => continue,
                };
                let message = format!("in Vulkan, the builtin `{builtin:?}` {fault}");
                self.report_in(entry, Diagnostic::new(codes::BUILTIN, variable.offset, message));
            }
        }
    }
}
