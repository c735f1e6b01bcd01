//! Execution modes, and the workgroup size.

use rustc_hash::{FxHashMap, FxHashSet};
use spvweld_binary::view::{self, AnyExecutionMode, View};
use spvweld_binary::{Id, Section};
use spvweld_diagnostics::Diagnostic;
use spvweld_diagnostics::codes::target as codes;
use spvweld_spec::grammar::{Category, Kind};
use spvweld_spec::spirv::ExecutionMode::{self, *};
use spvweld_spec::spirv::Op;

use super::{CheckedEntryPoint, Rules};
use crate::Stages;
use crate::need::{either, enumerant_name};

/// Modes that exclude each other in some stages, and whether one of them must be there.
const GROUPS: &[(Stages, &[ExecutionMode], bool)] = &[
    (Stages::FRAGMENT, &[OriginUpperLeft, OriginLowerLeft], true),
    (Stages::FRAGMENT, &[DepthGreater, DepthLess, DepthUnchanged], false),
    (Stages::TESSELLATION, &[SpacingEqual, SpacingFractionalEven, SpacingFractionalOdd], false),
    (Stages::TESSELLATION, &[Triangles, Quads, Isolines], false),
    (Stages::TESSELLATION, &[VertexOrderCw, VertexOrderCcw], false),
    (
        Stages::GEOMETRY,
        &[InputPoints, InputLines, InputLinesAdjacency, Triangles, InputTrianglesAdjacency],
        true,
    ),
    (Stages::GEOMETRY, &[OutputPoints, OutputLineStrip, OutputTriangleStrip], true),
    (Stages::MESH_EXT, &[OutputPoints, OutputLinesEXT, OutputTrianglesEXT], true),
    (Stages::MESH_EXT, &[OutputVertices], true),
    (Stages::MESH_EXT, &[OutputPrimitivesEXT], true),
];

pub(super) struct Modes<'a> {
    of_functions: FxHashMap<Id, Vec<AnyExecutionMode<'a>>>,
}

impl<'a> Modes<'a> {
    fn of(&self, entry: &CheckedEntryPoint<'a>) -> &[AnyExecutionMode<'a>] {
        self.of_functions.get(&entry.point.function).map_or(&[], Vec::as_slice)
    }

    pub(super) fn find(
        &self,
        entry: &CheckedEntryPoint<'a>,
        mode: ExecutionMode,
    ) -> Option<AnyExecutionMode<'a>> {
        self.of(entry).iter().copied().find(|it| it.mode().kind == mode)
    }
}

fn allowed_stages(mode: ExecutionMode) -> Stages {
    match mode {
        Invocations
        | InputPoints
        | InputLines
        | InputLinesAdjacency
        | InputTrianglesAdjacency
        | OutputLineStrip
        | OutputTriangleStrip => Stages::GEOMETRY,
        OutputPoints => Stages::GEOMETRY.or(Stages::MESH),
        SpacingEqual
        | SpacingFractionalEven
        | SpacingFractionalOdd
        | VertexOrderCw
        | VertexOrderCcw
        | PointMode
        | Quads
        | Isolines => Stages::TESSELLATION,
        Triangles => Stages::GEOMETRY.or(Stages::TESSELLATION),
        OutputVertices => Stages::GEOMETRY.or(Stages::TESSELLATION).or(Stages::MESH),
        OutputLinesEXT | OutputTrianglesEXT | OutputPrimitivesEXT => Stages::MESH,
        PixelCenterInteger
        | OriginUpperLeft
        | OriginLowerLeft
        | EarlyFragmentTests
        | DepthReplacing
        | DepthGreater
        | DepthLess
        | DepthUnchanged
        | PixelInterlockOrderedEXT
        | PixelInterlockUnorderedEXT
        | SampleInterlockOrderedEXT
        | SampleInterlockUnorderedEXT
        | ShadingRateInterlockOrderedEXT
        | ShadingRateInterlockUnorderedEXT
        | PostDepthCoverage
        | StencilRefReplacingEXT
        | EarlyAndLateFragmentTestsAMD => Stages::FRAGMENT,
        LocalSizeHint | LocalSizeHintId | VecTypeHint | ContractionOff => Stages::KERNEL,
        LocalSize | LocalSizeId => Stages::WORKGROUPS.or(Stages::KERNEL),
        _ => Stages::ALL,
    }
}

impl<'a> Rules<'a> {
    /// Gathers the modes, and checks each by itself.
    pub(super) fn modes(&mut self) -> Modes<'a> {
        let object = self.object;
        let mut of_functions: FxHashMap<_, _> =
            object.entry_points().map(|it| (it.function, Vec::new())).collect();
        let mut seen = FxHashSet::default();
        for instruction in object.section(Section::ExecutionModes).filter_map(AnyExecutionMode::of)
        {
            let (function, mode) = (instruction.entry_point(), instruction.mode().kind);
            // These are given once for each width or type.
            let is_per_operand = matches!(
                mode,
                DenormPreserve
                    | DenormFlushToZero
                    | SignedZeroInfNanPreserve
                    | RoundingModeRTE
                    | RoundingModeRTZ
                    | FPFastMathDefault
                    | RoundingModeRTPINTEL
                    | RoundingModeRTNINTEL
                    | FloatingPointModeALTINTEL
                    | FloatingPointModeIEEEINTEL
            );
            let is_first = seen.insert((
                function,
                mode,
                instruction.mode().parameter().filter(|_| is_per_operand),
            ));
            let parameters =
                Kind::ExecutionMode.enumerant(mode as u32).map_or(&[][..], |it| it.parameters);
            let takes_ids = parameters.iter().any(|it| it.kind.category() == Category::Id);
            let fault = match (of_functions.get_mut(&function), mode) {
                (None, _) => format!("is on {}, which is not an entry point", self.name(function)),
                _ if !is_first => "is given twice".to_owned(),
                _ if takes_ids != instruction.is(Op::ExecutionModeId) => {
                    format!("cannot be given by `Op{}`", instruction.name())
                }
                (Some(modes), _) => {
                    modes.push(instruction);
                    match mode {
                        OriginLowerLeft | PixelCenterInteger if self.target.is_vulkan() => {
                            "is not allowed in Vulkan".to_owned()
                        }
                        LocalSizeId if !self.target.features.local_size_id => format!(
                            "needs the feature `maintenance4`, which `{}` lacks",
                            self.target.name
                        ),
                        _ => continue,
                    }
                }
            };
            self.report_mode(instruction, &fault);
        }
        Modes { of_functions }
    }

    fn report_mode(&mut self, mode: AnyExecutionMode<'a>, fault: &str) {
        let name = enumerant_name(Kind::ExecutionMode, mode.mode().kind as u32);
        self.report(
            codes::EXECUTION_MODE,
            mode.offset,
            format!("the execution mode `{name}` {fault}"),
        );
    }

    pub(super) fn entry_modes(&mut self, entry: &CheckedEntryPoint<'a>, modes: &Modes<'a>) {
        for &mode in modes.of(entry) {
            let allowed = allowed_stages(mode.mode().kind);
            if !allowed.meets(entry.stage) {
                self.report_mode(mode, &format!("is only for {allowed}"));
            }
        }
        for &(_, group, is_required) in
            GROUPS.iter().filter(|(stages, ..)| stages.meets(entry.stage))
        {
            let rule = match group.iter().filter(|mode| modes.find(entry, **mode).is_some()).count()
            {
                0 if is_required => "needs the execution mode",
                0 | 1 => continue,
                _ => "can have only one of the execution modes",
            };
            let names = either(group.iter().map(|mode| format!("`{mode:?}`")));
            let message = format!(
                "the {} entry point {} {rule} {names}",
                entry.stage,
                self.name(entry.point.function)
            );
            self.report(codes::EXECUTION_MODE, entry.point.offset, message);
        }
        self.workgroup_size(entry, modes);
    }

    fn workgroup_size(&mut self, entry: &CheckedEntryPoint<'a>, modes: &Modes<'a>) {
        let builtin =
            self.decorated.workgroup_size.filter(|_| entry.stage.meets(Stages::WORKGROUPS));
        let builtin = builtin.and_then(|id| self.object.definition(id));
        let builtin = builtin.map(|it| (it, it.words_from(view::ConstantComposite::CONSTITUENTS)));
        let mode = modes.find(entry, LocalSizeId).or(modes.find(entry, LocalSize));
        let given = builtin.or(mode.map(|it| (*it, it.mode().parameters)));
        let name = self.name(entry.point.function);
        let Some((given, operands)) = given else {
            if entry.stage.meets(Stages::WORKGROUPS)
                && modes.find(entry, TileShadingRateQCOM).is_none()
            {
                let message =
                    format!("the {} entry point {name} has no workgroup size", entry.stage);
                let diagnostic =
                    Diagnostic::new(codes::WORKGROUP_SIZE, entry.point.offset, message)
                        .with_help("give it the execution mode `LocalSize`".to_owned());
                self.push(Diagnostic { severity: self.vulkan_severity(), ..diagnostic });
            }
            return;
        };
        let is_literal = given.is(Op::ExecutionMode);
        let (types, operands) =
            (self.object.types(), [0, 1, 2].map(|axis| operands.get(axis).copied().unwrap_or(0)));
        let sizes =
            operands.map(|it| if is_literal { Some(it) } else { types.default_integer(it) });
        let is_fixed = operands.map(|it| is_literal || types.definition(it).is(Op::Constant));
        if (0..3).any(|axis| sizes[axis] == Some(0) && is_fixed[axis]) {
            self.report(
                codes::WORKGROUP_SIZE,
                given.offset,
                format!("the workgroups of {name} have a size of zero"),
            );
        }
        let [Some(x), Some(y), Some(z)] = sizes else { return };
        let invocations = u128::from(x) * u128::from(y) * u128::from(z);
        let groups = [
            (
                DerivativeGroupQuadsKHR,
                (x | y) % 2 == 0,
                "needs workgroups of even width and height",
            ),
            (
                DerivativeGroupLinearKHR,
                invocations % 4 == 0,
                "needs workgroups whose size is a multiple of 4",
            ),
        ];
        for (mode, _, fault) in groups.into_iter().filter(|it| !it.1 && is_fixed == [true; 3]) {
            if let Some(mode) = modes.find(entry, mode) {
                self.report_mode(mode, fault);
            }
        }
        let (limits, target) = (self.target.limits, &self.target.name);
        let limit = match (limits.workgroup_size, limits.workgroup_invocations) {
            _ if !entry.stage.meets(Stages::COMPUTE.or(Stages::KERNEL)) => return,
            (Some([most_x, most_y, most_z]), _) if x > most_x || y > most_y || z > most_z => {
                format!("{most_x} by {most_y} by {most_z}")
            }
            (_, Some(most)) if invocations > most.into() => format!("{most} invocations in all"),
            _ => return,
        };
        let message = format!(
            "the workgroups of {name} are {x} by {y} by {z}, but `{target}` takes at most {limit}"
        );
        self.report(codes::LIMIT, given.offset, message);
    }
}
