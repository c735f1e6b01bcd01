//! Applies [`super::builtin_table`] to variables, constants and the members of blocks.

use std::fmt::{self, Display};

use rustc_hash::{FxHashMap, FxHashSet};
use spvweld_binary::facts::{BuiltInAt, DeclaredType};
use spvweld_binary::{Id, Section};
use spvweld_diagnostics::codes::target as codes;
use spvweld_spec::grammar::Properties;
use spvweld_spec::spirv::BuiltIn::{self, *};
use spvweld_spec::spirv::{Capability, Decoration, ExecutionMode, Op, StorageClass};

use super::builtin_table::{Arrayed, BuiltInRow, per_primitive_rules, row};
use super::modes::Modes;
use super::{CallGraph, CheckedEntryPoint, DeclaredVariable, Rules};
use crate::condition::When;
use crate::names::Namer;
use crate::need::one_of;
use crate::rule::{Rule, require};
use crate::{Need, Stages};

const UNIVERSAL: Rule = Rule::section("2.16.1").code(codes::BUILTIN);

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

/// A builtin with what it decorates: a variable, a constant, or a member of a struct.
#[derive(Clone, Copy)]
struct DecoratedBuiltIn<'a> {
    builtin: BuiltIn,
    target: Id,
    member: Option<u32>,
    of: DeclaredType<'a>,
}

impl<'a> DecoratedBuiltIn<'a> {
    fn of_variable(variable: &DeclaredVariable<'a>, (builtin, member): BuiltInAt) -> Option<Self> {
        let of = variable.pointee?;
        Some(match member {
            Some(index) => Self::of_member(of.without_arrays(), builtin, index),
            None => DecoratedBuiltIn { builtin, target: variable.id, member, of },
        })
    }

    fn of_member(block: DeclaredType<'a>, builtin: BuiltIn, index: u32) -> Self {
        let of = block.member(index as usize);
        DecoratedBuiltIn { builtin, target: block.id, member: Some(index), of }
    }

    fn name(self, names: Namer<'a>) -> impl Display {
        fmt::from_fn(move |f| match self.member {
            Some(index) => write!(f, "member {index}"),
            None => names.name(self.target).fmt(f),
        })
    }

    fn fits(self, row: &BuiltInRow, may_be_arrayed: bool) -> bool {
        let is_arrayed = may_be_arrayed && self.member.is_none() && self.of.is(Op::TypeArray);
        // An index past the struct's end has an error of its own.
        self.of.id == 0 || row.ty.fits(self.of) || is_arrayed && row.ty.fits(self.of.element())
    }
}

impl<'a> Rules<'a> {
    /// The rules that hold whether or not an entry point uses the builtin. They run after those of
    /// the entry points, which know better what type a builtin must have in their stage.
    pub(super) fn builtin_declarations(&mut self, graph: &CallGraph<'a>) {
        if !self.decorated.has_builtins() {
            return;
        }
        let types = self.object.types();
        for declaration in self.object.section(Section::Globals) {
            let id = declaration.result_id().unwrap_or(0);
            if declaration.is(Op::TypeStruct) {
                self.builtin_block(types.get(id));
            } else if let Some(variable) = DeclaredVariable::of(self.object, id) {
                self.builtin_variable(&variable);
            } else if declaration.op().has(Properties::DECLARES_CONSTANT)
                && let [(builtin @ WorkgroupSize, member)] = *self.decorated.builtins(id)
            {
                let of = types.of_value(id);
                self.declared_builtin(DecoratedBuiltIn { builtin, target: id, member, of });
                self.workgroup_size_users(graph, id);
            }
        }
    }

    pub(super) fn builtin_variable(&mut self, variable: &DeclaredVariable<'a>) {
        let name = self.names.name(variable.id);
        for at @ (builtin, member) in self.decorated.builtins_of(variable).to_vec() {
            let is_constant = builtin == WorkgroupSize && self.has(Capability::Shader);
            let is_kept = require!(
                self,
                !is_constant || member.is_some(),
                UNIVERSAL,
                variable.offset,
                "in a shader, the builtin `WorkgroupSize` is a constant and not a variable"
            ) && self.builtin_class(variable, builtin);
            if !is_kept {
                return;
            }
            if let Some(heap_rule) = heap_rule(builtin) {
                let is_typed = self.object.instruction(variable.offset).is(Op::Variable);
                require!(
                    self,
                    is_typed || variable.is(StorageClass::UniformConstant),
                    heap_rule.code(codes::BUILTIN),
                    variable.offset,
                    "the builtin `{builtin:?}` is in `UniformConstant` memory, which {name} is not"
                );
            }
            if member.is_none()
                && let Some(decorated) = DecoratedBuiltIn::of_variable(variable, at)
            {
                self.declared_builtin(decorated);
            }
        }
    }

    fn builtin_class(&mut self, variable: &DeclaredVariable<'a>, builtin: BuiltIn) -> bool {
        let Some(row) = row(builtin).filter(|_| self.target.is_vulkan()) else { return true };
        require!(
            self,
            has_class(row, variable.class),
            row.class_rule.code(codes::BUILTIN),
            variable.offset,
            "in Vulkan, the builtin `{builtin:?}` is {}, but {} is in `{:?}` memory",
            match (row.input_of, row.output_of) {
                (Stages::NONE, Stages::NONE) => "not an input or an output",
                (_, Stages::NONE) => "an input",
                (Stages::NONE, _) => "an output",
                _ => "an input or an output",
            },
            self.names.name(variable.id),
            variable.class
        )
    }

    fn builtin_block(&mut self, block: DeclaredType<'a>) {
        let nested = block.member_types().iter().find(|&&id| self.decorated.is_builtin_block(id));
        if let Some(&nested) = nested {
            let message = format!(
                "{} has builtins, so it cannot be a member of another struct",
                self.names.name(nested)
            );
            self.report_broken(UNIVERSAL, (*block, nested).into(), message);
        }
        if !self.decorated.is_builtin_block(block.id) {
            return;
        }
        let decorations = self.object.decorations(block.id);
        let count = decorations.filter(|it| it.is(Decoration::BuiltIn)).count();
        require!(
            self,
            count >= block.member_types().len(),
            UNIVERSAL,
            block.offset,
            "if one member of a struct is a builtin, all must be"
        );
        for (builtin, member) in self.decorated.builtins(block.id).to_vec() {
            let Some(index) = member else { continue };
            if require!(
                self,
                !self.target.is_vulkan() || may_be_member(builtin),
                Rule::document("Vulkan, Built-In Variables").code(codes::BUILTIN),
                block.offset,
                "in Vulkan, the builtin `{builtin:?}` is a variable, and cannot be member {index}"
            ) {
                self.declared_builtin(DecoratedBuiltIn::of_member(block, builtin, index));
            }
        }
    }

    fn declared_builtin(&mut self, it: DecoratedBuiltIn<'a>) {
        let Some(row) = row(it.builtin) else { return };
        if !self.typed_builtins.contains(&(it.target, it.member)) {
            // spirv-val checks a type that depends on the stage only where the builtin is used.
            let is_arrayed = row.arrayed != Arrayed::Never;
            let rule = if is_arrayed { row.type_rule.unenforced() } else { row.type_rule };
            if !self.builtin_type(it, row, is_arrayed, rule) {
                return;
            }
        }
        let offset = self.object.types().definition(it.target).offset;
        require!(
            self,
            !matches!(it.builtin, TessLevelInner | TessLevelOuter)
                || self.decorated.has_at(it.target, it.member, Decoration::Patch),
            Rule::vuid("StandaloneSpirv-TessLevelInner-10880").code(codes::BUILTIN),
            offset,
            "in Vulkan, the builtin `{:?}` needs the decoration `Patch`",
            it.builtin
        );
    }

    fn builtin_type(
        &mut self,
        it: DecoratedBuiltIn<'a>,
        row: &BuiltInRow,
        may_be_arrayed: bool,
        rule: Rule,
    ) -> bool {
        require!(
            self,
            it.fits(row, may_be_arrayed),
            rule.code(codes::BUILTIN),
            self.object.types().definition(it.target).offset,
            "in Vulkan, the builtin `{:?}` is {}, which {} is not: it is {}",
            it.builtin,
            row.ty,
            it.name(self.names),
            self.names.type_name(it.of.id)
        )
    }

    /// A function uses the constant also through the constants that are made of it.
    fn workgroup_size_users(&mut self, graph: &CallGraph<'a>, constant: Id) {
        let (object, barred) = (self.object, Stages::WORKGROUPS.others());
        let mut functions =
            object.functions().iter().filter(|it| graph.stages(it.id).meets(barred)).peekable();
        if self.decorated.workgroup_size != Some(constant) || functions.peek().is_none() {
            return;
        }
        let mut derived = FxHashSet::from_iter([constant]);
        for declaration in object.section(Section::Globals) {
            if object.used_ids(declaration).any(|id| derived.contains(&id)) {
                derived.extend(declaration.result_id());
            }
        }
        for function in functions {
            require!(
                self,
                !object.mentions(function).iter().any(|id| derived.contains(id)),
                Rule::vuid("WorkgroupSize-WorkgroupSize-04425").code(codes::BUILTIN),
                function.offset,
                "in Vulkan, the builtin `WorkgroupSize` is only for {}, but a {} entry point uses it",
                Stages::WORKGROUPS,
                graph.stages(function.id).and(barred)
            );
        }
    }

    /// The rules on the builtins that an entry point lists or uses.
    pub(super) fn builtins(&mut self, entry: &CheckedEntryPoint<'a>, modes: &Modes<'a>) {
        let (mut seen, mut blocks) = (FxHashMap::default(), FxHashMap::default());
        for (index, variable) in entry.inputs_and_outputs() {
            let builtins = self.decorated.builtins_of(variable).to_vec();
            if builtins.is_empty() {
                continue;
            }
            self.listed_builtins(entry, variable, &mut blocks);
            for at @ (builtin, _) in builtins {
                if !self.target.is_vulkan() {
                    break;
                }
                if let Some(other) = seen.insert((builtin, variable.class), variable.id) {
                    let (vuid, direction) = match variable.class {
                        StorageClass::Input => ("StandaloneSpirv-OpEntryPoint-09658", "an input"),
                        _ => ("StandaloneSpirv-OpEntryPoint-09659", "an output"),
                    };
                    let message = format!(
                        "in Vulkan, the builtin `{builtin:?}` is {direction} twice, as {} and {}",
                        self.names.name(other),
                        self.names.name(variable.id)
                    );
                    let rule = Rule::vuid(vuid).code(codes::BUILTIN);
                    self.report_broken(rule, entry.blame(variable), message);
                } else if index < entry.used
                    && let Some(decorated) = DecoratedBuiltIn::of_variable(variable, at)
                {
                    self.used_builtin(entry, modes, variable, decorated);
                }
            }
        }
    }

    /// `blocks` has the block of builtins that each storage class has had so far.
    fn listed_builtins(
        &mut self,
        entry: &CheckedEntryPoint<'a>,
        variable: &DeclaredVariable<'a>,
        blocks: &mut FxHashMap<StorageClass, Id>,
    ) {
        let name = self.names.name(variable.id);
        let has = |decoration| self.decorated.has(variable.id, decoration);
        require!(
            self,
            !has(Decoration::Location) && !has(Decoration::Component),
            Rule::vuid("StandaloneSpirv-Location-04915").code(codes::DECORATION),
            variable.offset,
            "in Vulkan, {name} is a builtin, so it cannot have a location"
        );
        let Some(block) = variable.pointee.filter(|it| self.decorated.is_builtin_block(it.id))
        else {
            return;
        };
        require!(
            self,
            self.decorated.has(block.id, Decoration::Block),
            UNIVERSAL,
            variable.offset,
            "the struct of {name} has builtins, so it must be a `Block`"
        );
        if let Some(other) = blocks.insert(variable.class, variable.id) {
            let message = format!(
                "an entry point has one block of builtins in `{:?}` memory, but this one has {} and {name}",
                variable.class,
                self.names.name(other)
            );
            self.report_broken(UNIVERSAL, entry.blame(variable), message);
        }
    }

    fn used_builtin(
        &mut self,
        entry: &CheckedEntryPoint<'a>,
        modes: &Modes<'a>,
        variable: &DeclaredVariable<'a>,
        it: DecoratedBuiltIn<'a>,
    ) {
        let (builtin, stage) = (it.builtin, entry.stage);
        let Some(row) = row(builtin).filter(|row| has_class(row, variable.class)) else { return };
        let (direction, allowed, direction_rule) = match variable.class {
            StorageClass::Input => ("an input", row.input_of, row.input_rule),
            _ => ("an output", row.output_of, row.output_rule),
        };
        let is_of_stage = row.input_of.or(row.output_of).meets(stage);
        if !require!(
            self,
            allowed.meets(stage),
            (if is_of_stage { direction_rule } else { row.stage_rule }).code(codes::BUILTIN),
            entry.blame(variable),
            "in Vulkan, the builtin `{builtin:?}` is not {direction} of a {stage} entry point"
        ) {
            return;
        }
        if row.arrayed != Arrayed::Never {
            self.typed_builtins.insert((it.target, it.member));
            let has_one_vertex = stage.meets(Stages::VERTEX.or(Stages::FRAGMENT));
            let may_be_arrayed = match row.arrayed {
                _ if builtin == PrimitiveShadingRateKHR => stage.meets(Stages::MESH),
                Arrayed::PerVertex => !has_one_vertex,
                _ => true,
            };
            self.builtin_type(it, row, may_be_arrayed, row.type_rule);
        }
        require!(
            self,
            builtin != FragDepth || modes.has(entry, ExecutionMode::DepthReplacing),
            Rule::vuid("FragDepth-FragDepth-04216").code(codes::BUILTIN),
            entry.blame(variable),
            "in Vulkan, the builtin `FragDepth` needs the execution mode `DepthReplacing`"
        );
        if stage == Stages::MESH_EXT {
            self.per_primitive_builtin(entry, modes, variable, it);
        }
    }

    fn per_primitive_builtin(
        &mut self,
        entry: &CheckedEntryPoint<'a>,
        modes: &Modes<'a>,
        variable: &DeclaredVariable<'a>,
        it: DecoratedBuiltIn<'a>,
    ) {
        let builtin = it.builtin;
        let Some(rules) = per_primitive_rules(builtin) else { return };
        let topology = match builtin {
            PrimitivePointIndicesEXT => Some(ExecutionMode::OutputPoints),
            PrimitiveLineIndicesEXT => Some(ExecutionMode::OutputLinesEXT),
            PrimitiveTriangleIndicesEXT => Some(ExecutionMode::OutputTrianglesEXT),
            _ => None,
        };
        let is_marked = match topology {
            Some(mode) => modes.has(entry, mode),
            None => {
                self.decorated.has(variable.id, Decoration::PerPrimitiveEXT)
                    || self.decorated.has_at(it.target, it.member, Decoration::PerPrimitiveEXT)
            }
        };
        require!(
            self,
            is_marked,
            rules.marked.code(codes::BUILTIN),
            entry.blame(variable),
            "in a `MeshEXT` entry point, the builtin `{builtin:?}` needs the {}",
            topology.map_or("decoration `PerPrimitiveEXT`".to_owned(), |mode| format!(
                "execution mode `{mode:?}`"
            ))
        );
        require!(
            self,
            builtin != CullPrimitiveEXT
                || it.member.is_none()
                || self.decorated.has(it.target, Decoration::Block),
            Rule::vuid("CullPrimitiveEXT-CullPrimitiveEXT-07036").code(codes::BUILTIN),
            variable.offset,
            "the struct that has the builtin `CullPrimitiveEXT` must be a `Block`"
        );
        let primitives = modes.find(entry, ExecutionMode::OutputPrimitivesEXT);
        let primitives = primitives.and_then(|it| it.mode().parameter());
        let length = variable.pointee.and_then(DeclaredType::fixed_array_length);
        if let Some((primitives, length)) = primitives.zip(length) {
            let rule = if it.member.is_some() { rules.block_length } else { rules.variable_length };
            require!(
                self,
                length == primitives,
                rule.code(codes::BUILTIN),
                entry.blame(variable),
                "the builtin `{builtin:?}` must have {primitives} elements, as `OutputPrimitivesEXT` says, but it has {length}"
            );
        }
    }
}

fn has_class(row: &BuiltInRow, class: StorageClass) -> bool {
    match class {
        StorageClass::Input => row.input_of != Stages::NONE,
        StorageClass::Output => row.output_of != Stages::NONE,
        _ => false,
    }
}

fn heap_rule(builtin: BuiltIn) -> Option<Rule> {
    match builtin {
        SamplerHeapEXT => Some(Rule::vuid("SamplerHeapEXT-SamplerHeapEXT-11239")),
        ResourceHeapEXT => Some(Rule::vuid("ResourceHeapEXT-ResourceHeapEXT-11241")),
        _ => None,
    }
}

fn may_be_member(builtin: BuiltIn) -> bool {
    !matches!(
        builtin,
        SubgroupEqMask
            | SubgroupGeMask
            | SubgroupGtMask
            | SubgroupLeMask
            | SubgroupLtMask
            | SubgroupId
            | SubgroupSize
            | SubgroupLocalInvocationId
            | NumSubgroups
            | SamplerHeapEXT
            | ResourceHeapEXT
            | VertexId
    )
}
