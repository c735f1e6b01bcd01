//! Execution modes, and the workgroup size.

use rustc_hash::{FxHashMap, FxHashSet};
use spvweld_binary::view::{self, AnyEntryPoint, AnyExecutionMode, View};
use spvweld_binary::{Id, Section};
use spvweld_diagnostics::codes::target as codes;
use spvweld_spec::grammar::{Category, Kind, Properties};
use spvweld_spec::spirv::ExecutionMode::{self, *};
use spvweld_spec::spirv::{FPFastMathMode, Op};

use super::{CheckedEntryPoint, Rules};
use crate::Stages;
use crate::condition::When;
use crate::need::{either, enumerant_name};
use crate::rule::{Rule, require};
use crate::scan::lacks_transform_flags;

const MODE: Rule = Rule::section("3.2.5");
const FLOAT_CONTROLS: Rule = Rule::document("SPV_KHR_float_controls2");

pub(super) const INTERLOCKS: &[ExecutionMode] = &[
    PixelInterlockOrderedEXT,
    PixelInterlockUnorderedEXT,
    SampleInterlockOrderedEXT,
    SampleInterlockUnorderedEXT,
    ShadingRateInterlockOrderedEXT,
    ShadingRateInterlockUnorderedEXT,
];

/// Modes that exclude each other in some stages, and whether one of them must be there.
const GROUPS: &[(Stages, &[ExecutionMode], bool)] = &[
    (Stages::FRAGMENT, &[OriginUpperLeft, OriginLowerLeft], true),
    (Stages::FRAGMENT, &[DepthGreater, DepthLess, DepthUnchanged], false),
    (Stages::FRAGMENT, INTERLOCKS, false),
    (
        Stages::FRAGMENT,
        &[StencilRefUnchangedFrontAMD, StencilRefGreaterFrontAMD, StencilRefLessFrontAMD],
        false,
    ),
    (
        Stages::FRAGMENT,
        &[StencilRefUnchangedBackAMD, StencilRefGreaterBackAMD, StencilRefLessBackAMD],
        false,
    ),
    (Stages::ALL, &[FPFastMathDefault, ContractionOff], false),
    (Stages::ALL, &[FPFastMathDefault, SignedZeroInfNanPreserve], false),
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

/// The first mode of each kind that each entry point's function has. There are few kinds, however
/// many modes a function has.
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

    pub(super) fn has(&self, entry: &CheckedEntryPoint<'a>, mode: ExecutionMode) -> bool {
        self.find(entry, mode).is_some()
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
        | NonCoherentColorAttachmentReadEXT
        | NonCoherentDepthAttachmentReadEXT
        | NonCoherentStencilAttachmentReadEXT
        | StencilRefUnchangedFrontAMD
        | StencilRefGreaterFrontAMD
        | StencilRefLessFrontAMD
        | StencilRefUnchangedBackAMD
        | StencilRefGreaterBackAMD
        | StencilRefLessBackAMD
        | RequireFullQuadsKHR
        | PostDepthCoverage
        | StencilRefReplacingEXT
        | EarlyAndLateFragmentTestsAMD => Stages::FRAGMENT,
        LocalSizeHint | LocalSizeHintId | VecTypeHint | ContractionOff => Stages::KERNEL,
        LocalSize | LocalSizeId => Stages::WORKGROUPS.or(Stages::KERNEL),
        QuadDerivativesKHR => Stages::FRAGMENT.or(Stages::COMPUTE),
        _ if INTERLOCKS.contains(&mode) => Stages::FRAGMENT,
        _ => Stages::ALL,
    }
}

impl<'a> Rules<'a> {
    /// Gathers the modes, and checks each by itself.
    pub(super) fn modes(&mut self) -> Modes<'a> {
        let object = self.object;
        let entries = object.section(Section::EntryPoints).filter_map(AnyEntryPoint::of);
        let mut of_functions: FxHashMap<_, Vec<AnyExecutionMode<'a>>> =
            entries.map(|it| (it.entry_point(), Vec::new())).collect();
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
                    if modes.iter().all(|it| it.mode().kind != mode) {
                        modes.push(instruction);
                    }
                    self.mode_operands(instruction);
                    continue;
                }
            };
            self.report_mode(MODE, instruction, &fault);
        }
        Modes { of_functions }
    }

    fn mode_operands(&mut self, instruction: AnyExecutionMode<'a>) {
        let (types, mode) = (self.object.types(), instruction.mode());
        let is_constant = |id: &Id| {
            let op = types.definition(*id).op();
            op.has(Properties::DECLARES_CONSTANT) || op == Op::String
        };
        let (rule, fault) = match (mode.kind, mode.parameters) {
            (FPFastMathDefault, &[of, flags]) => match self.fast_math_fault(of, flags) {
                Some(fault) => (FLOAT_CONTROLS, fault),
                None => return,
            },
            (_, ids) if instruction.is(Op::ExecutionModeId) && !ids.iter().all(is_constant) => {
                (MODE, "takes only constants")
            }
            (OpacityMicromapIdKHR, &[id]) if !types.of_value(id).is(Op::TypeBool) => {
                (Rule::document("SPV_KHR_opacity_micromap"), "takes a boolean constant")
            }
            (OriginLowerLeft, _) => {
                (Rule::vuid("StandaloneSpirv-OriginLowerLeft-04653"), "is not allowed in Vulkan")
            }
            (PixelCenterInteger, _) => {
                (Rule::vuid("StandaloneSpirv-PixelCenterInteger-04654"), "is not allowed in Vulkan")
            }
            (TileShadingRateQCOM, &[x, y, _]) if !x.is_power_of_two() || !y.is_power_of_two() => (
                Rule::document("SPV_QCOM_tile_shading").when(When::VULKAN),
                "takes a width and a height that are powers of 2",
            ),
            (LocalSizeId, _) if !self.target.features.local_size_id => {
                let message = format!(
                    "the execution mode `LocalSizeId` needs the feature `maintenance4`, which `{}` lacks",
                    self.target.name
                );
                let rule = Rule::vuid("RuntimeSpirv-LocalSizeId-06434").code(codes::EXECUTION_MODE);
                let help = "pass `--allow-localsizeid` if the device has that feature, or give its profile as the target";
                let diagnostic = self.diagnostic(rule, instruction.offset, &message);
                return self.push(diagnostic.with_help(help.to_owned()));
            }
            _ => return,
        };
        self.report_mode(rule, instruction, fault);
    }

    fn fast_math_fault(&self, of: Id, flags: Id) -> Option<&'static str> {
        let (types, type_of_flags) = (self.object.types(), self.object.types().of_value(flags));
        let is_word = type_of_flags.is(Op::TypeInt) && type_of_flags.width() == Some(32);
        let bits = types.fixed_integer(flags).filter(|_| is_word);
        Some(match bits.map(FPFastMathMode::from_bits) {
            _ if !types.get(of).is(Op::TypeFloat) => "is for a floating-point scalar type",
            None => "takes its flags as a 32-bit integer constant that cannot be specialized",
            Some(None) => "has a flag that is no `FPFastMathMode`",
            Some(Some(flags)) if flags.contains(FPFastMathMode::FAST) => "cannot have `Fast`",
            Some(Some(flags)) if lacks_transform_flags(flags) => {
                "has `AllowTransform`, so it needs `AllowContract` and `AllowReassoc`"
            }
            _ => return None,
        })
    }

    fn report_mode(&mut self, rule: Rule, mode: AnyExecutionMode<'a>, fault: &str) {
        require!(
            self,
            false,
            rule.code(codes::EXECUTION_MODE),
            mode.offset,
            "the execution mode `{}` {fault}",
            enumerant_name(Kind::ExecutionMode, mode.mode().kind as u32)
        );
    }

    fn mode_in_stage(&mut self, entry: &CheckedEntryPoint<'a>, mode: AnyExecutionMode<'a>) {
        let (rule, allowed) = match mode.mode().kind {
            NonCoherentTileAttachmentReadQCOM => {
                (Rule::vuid("StandaloneSpirv-Execution-10687"), Stages::FRAGMENT)
            }
            TileShadingRateQCOM => (Rule::vuid("StandaloneSpirv-Execution-10688"), Stages::COMPUTE),
            kind => (MODE, allowed_stages(kind)),
        };
        if !allowed.meets(entry.stage) {
            self.report_mode(rule, mode, &format!("is only for {allowed}"));
        }
        let vuid = match mode.mode().kind {
            OutputVertices => "StandaloneSpirv-MeshEXT-07330",
            OutputPrimitivesEXT => "StandaloneSpirv-MeshEXT-07331",
            _ => return,
        };
        if entry.stage == Stages::MESH_EXT && mode.mode().parameter() == Some(0) {
            self.report_mode(Rule::vuid(vuid), mode, "must be greater than 0 for `MeshEXT`");
        }
    }

    pub(super) fn entry_modes(&mut self, entry: &CheckedEntryPoint<'a>, modes: &Modes<'a>) {
        for &mode in modes.of(entry) {
            self.mode_in_stage(entry, mode);
        }
        for &(_, group, is_required) in
            GROUPS.iter().filter(|(stages, ..)| stages.meets(entry.stage))
        {
            let rule = match group.iter().filter(|mode| modes.has(entry, **mode)).count() {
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
            self.report_broken(
                MODE.code(codes::EXECUTION_MODE),
                entry.point.offset.into(),
                message,
            );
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
        let name = self.names.name(entry.point.function);
        if let Some(mode) = mode.filter(|_| modes.has(entry, TileShadingRateQCOM)) {
            let rule = Rule::vuid("StandaloneSpirv-TileShadingRateQCOM-10692");
            self.report_mode(rule, mode, "does not go with `TileShadingRateQCOM`");
        }
        let Some((given, operands)) = given else {
            if entry.stage.meets(Stages::WORKGROUPS) && !modes.has(entry, TileShadingRateQCOM) {
                let message =
                    format!("the {} entry point {name} has no workgroup size", entry.stage);
                let rule = Rule::vuid("StandaloneSpirv-None-10685").code(codes::WORKGROUP_SIZE);
                let diagnostic = self.diagnostic(rule, entry.point.offset, &message);
                let help = "give it the execution mode `LocalSize`".to_owned();
                self.push_for_every_api(diagnostic.with_help(help));
            }
            return;
        };
        let is_literal = given.is(Op::ExecutionMode);
        let (types, operands) =
            (self.object.types(), [0, 1, 2].map(|axis| operands.get(axis).copied().unwrap_or(0)));
        let sizes =
            operands.map(|it| if is_literal { Some(it) } else { types.default_integer(it) });
        let is_fixed = operands.map(|it| is_literal || types.definition(it).is(Op::Constant));
        // spirv-val judges a size only if no part of it can be specialized.
        let is_constant = is_fixed == [true; 3] && !given.is(Op::SpecConstantComposite);
        let rule = MODE.code(codes::WORKGROUP_SIZE);
        require!(
            self,
            !(0..3).any(|axis| sizes[axis] == Some(0) && is_fixed[axis]),
            if is_constant { rule } else { rule.unenforced() },
            given.offset,
            "the workgroups of {name} have a size of zero"
        );
        let [Some(x), Some(y), Some(z)] = sizes else { return };
        let invocations = u128::from(x) * u128::from(y) * u128::from(z);
        let groups = [
            (
                DerivativeGroupQuadsKHR,
                "StandaloneSpirv-DerivativeGroupQuadsKHR-10151",
                (x | y) % 2 == 0,
                "needs workgroups of even width and height",
            ),
            (
                DerivativeGroupLinearKHR,
                "StandaloneSpirv-DerivativeGroupLinearKHR-10152",
                invocations % 4 == 0,
                "needs workgroups whose size is a multiple of 4",
            ),
        ];
        for (mode, vuid, _, fault) in groups.into_iter().filter(|it| !it.2 && is_constant) {
            if let Some(mode) = modes.find(entry, mode) {
                let rule = Rule::document("SPV_KHR_compute_shader_derivatives");
                self.report_mode(self.also_in_vulkan(rule, vuid), mode, fault);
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
