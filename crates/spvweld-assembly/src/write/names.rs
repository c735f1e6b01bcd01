//! Readable names for ids, the same that spirv-dis gives.

use std::fmt::Write;
use std::ops::Range;

use hashbrown::HashTable;
use spvweld_binary::facts::Types;
use spvweld_binary::{Definitions, IdMap, Instruction, Instructions, instructions, view};
use spvweld_spec::grammar::{Kind, Properties};
use spvweld_spec::spirv::{Decoration, Op};

use crate::float::FloatFormat;
use crate::lexer::is_name_byte;
use crate::number::NumberType;
use crate::short_hash::ShortHash;

/// A longer name gives way to the id's number. Without a limit, the names of nested types could
/// grow exponentially.
const MAX_NAME_BYTES: usize = 256;

/// The built-ins that are named `gl_` and their name.
const GL_BUILT_INS: &[&str] = &[
    "Position",
    "PointSize",
    "ClipDistance",
    "CullDistance",
    "Layer",
    "ViewportIndex",
    "TessLevelOuter",
    "TessLevelInner",
    "TessCoord",
    "PatchVertices",
    "FragCoord",
    "PointCoord",
    "FrontFacing",
    "SamplePosition",
    "SampleMask",
    "FragDepth",
    "HelperInvocation",
    "LocalInvocationIndex",
    "VertexIndex",
    "InstanceIndex",
    "BaseInstance",
];

/// The built-ins that keep their name.
const KERNEL_BUILT_INS: &[&str] = &[
    "WorkDim",
    "GlobalSize",
    "EnqueuedWorkgroupSize",
    "GlobalOffset",
    "GlobalLinearId",
    "SubgroupSize",
    "SubgroupMaxSize",
    "NumSubgroups",
    "NumEnqueuedSubgroups",
    "SubgroupId",
    "SubgroupLocalInvocationId",
];

/// An id without a name is written as its number.
pub(super) struct FriendlyNames {
    /// Every name with its `%`, one after the other.
    text: String,
    /// The range of `text` for each id, which is empty if it has no name.
    ranges: IdMap<(u32, u32)>,
}

impl FriendlyNames {
    pub(super) fn of(words: &[u32], definitions: &Definitions) -> FriendlyNames {
        let module = Types { words, definitions };
        let mut namer = Namer::new(module);
        namer.read_through(module, u32::MAX);
        namer.names
    }

    /// With the `%`.
    #[inline]
    pub(super) fn get(&self, id: u32) -> Option<&str> {
        let (start, end) = self.ranges[id];
        (start != end).then(|| &self.text[start as usize..end as usize])
    }
}

/// Gives the names in the order of the words, and only as far as it is asked. Each method takes
/// the module that it was made for.
pub(super) struct Namer {
    unread: Range<u32>,
    /// Where the last instruction is that names another.
    last_annotation: Option<u32>,
    names: FriendlyNames,
    in_use: HashTable<NameInUse>,
    /// The names in use that are numbers.
    numbers_taken: Vec<u32>,
}

struct NameInUse {
    hash: ShortHash,
    /// The id that has the name.
    id: u32,
    /// The suffix to try first when the name is asked for again.
    next_suffix: u32,
}

impl Namer {
    pub(super) fn new(module: Types<'_>) -> Namer {
        let ranges = IdMap::new(module.definitions.bound(), module.words.len());
        Namer {
            unread: instructions(module.words).offset()..u32::MAX,
            last_annotation: None,
            names: FriendlyNames { text: String::new(), ranges },
            in_use: HashTable::new(),
            numbers_taken: Vec::new(),
        }
    }

    /// Names in which those of `ids` are final. A module may have thousands of constants, whose
    /// names would cost a good part of its check.
    pub(super) fn names_for(&mut self, module: Types<'_>, ids: &[u32]) -> &FriendlyNames {
        let last_annotation = *self.last_annotation.get_or_insert_with(|| {
            let declarations = instructions(module.words).take_while(|it| !it.is(Op::Function));
            let annotations = declarations.filter(|it| it.is(Op::Name) || it.is(Op::Decorate));
            annotations.last().map_or(0, |it| it.offset)
        });
        let definitions = ids.iter().filter_map(|&id| module.definitions.get(module.words, id));
        let described = definitions.filter(|it| {
            it.op().has(Properties::DECLARES_TYPE) || it.op().has(Properties::DECLARES_CONSTANT)
        });
        self.read_through(module, described.map(|it| it.offset).fold(last_annotation, u32::max));
        if !self.numbers_taken.is_empty() {
            self.read_through(module, u32::MAX);
        }
        &self.names
    }

    fn read_through(&mut self, module: Types<'_>, offset: u32) {
        let mut unread = Instructions::within(module.words, self.unread.clone());
        while unread.offset() <= offset {
            // Everything that gives a name comes before the functions.
            let Some(instruction) = unread.next().filter(|it| !it.is(Op::Function)) else {
                return self.finish();
            };
            self.visit(module, instruction);
        }
        self.unread.start = unread.offset();
    }

    fn finish(&mut self) {
        self.unread = 0..0;
        // An `OpName` may have taken the number of another id, which then needs a name too.
        for id in std::mem::take(&mut self.numbers_taken) {
            self.assign(id, &id.to_string());
        }
    }

    #[inline]
    fn visit(&mut self, module: Types<'_>, instruction: Instruction<'_>) {
        match instruction.op() {
            Op::Name => {
                let name: view::Name = instruction.view();
                self.assign(name.target(), &name.name());
            }
            Op::Decorate => {
                let decorate: view::Decorate = instruction.view();
                let decoration = decorate.decoration();
                if decoration.kind == Decoration::BuiltIn
                    && let Some(name) = built_in_name(decoration.parameter().unwrap_or(0))
                {
                    self.assign(decorate.target(), &name);
                }
            }
            _ => {
                if let Some(name) = self.derived_name(module, instruction)
                    && let Some(id) = instruction.result_id()
                {
                    self.assign(id, &name);
                }
            }
        }
    }

    /// The name that describes a type or a constant.
    fn derived_name(&self, module: Types<'_>, instruction: Instruction<'_>) -> Option<String> {
        let name = |id| self.names.get(id).map_or_else(|| id.to_string(), |it| it[1..].to_owned());
        let enumerant = |kind: Kind, value| kind.enumerant(value).map_or("", |it| it.name);
        Some(match instruction.op() {
            Op::TypeVoid => "void".into(),
            Op::TypeBool => "bool".into(),
            Op::TypeInt => {
                let ty: view::TypeInt = instruction.view();
                integer_name(ty.width(), ty.signedness() != 0)
            }
            Op::TypeFloat => {
                let ty: view::TypeFloat = instruction.view();
                float_name(ty.width(), ty.floating_point_encoding().map(|it| it as u32))
            }
            Op::TypeVector => {
                let ty: view::TypeVector = instruction.view();
                format!("v{}{}", ty.component_count(), name(ty.component_type()))
            }
            Op::TypeMatrix => {
                let ty: view::TypeMatrix = instruction.view();
                format!("mat{}{}", ty.column_count(), name(ty.column_type()))
            }
            Op::TypeArray => {
                let ty: view::TypeArray = instruction.view();
                format!("_arr_{}_{}", name(ty.element_type()), name(ty.length()))
            }
            Op::TypeRuntimeArray => {
                let ty: view::TypeRuntimeArray = instruction.view();
                format!("_runtimearr_{}", name(ty.element_type()))
            }
            Op::TypeNodePayloadArrayAMDX => {
                let ty: view::TypeNodePayloadArrayAMDX = instruction.view();
                format!("_payloadarr_{}", name(ty.payload_type()))
            }
            Op::TypePointer => {
                let ty: view::TypePointer = instruction.view();
                let class = enumerant(Kind::StorageClass, ty.storage_class() as u32);
                format!("_ptr_{class}_{}", name(ty.pointee()))
            }
            Op::TypeUntypedPointerKHR => {
                let ty: view::TypeUntypedPointerKHR = instruction.view();
                format!("_ptr_{}", enumerant(Kind::StorageClass, ty.storage_class() as u32))
            }
            Op::TypePipe => {
                let ty: view::TypePipe = instruction.view();
                format!("Pipe{}", enumerant(Kind::AccessQualifier, ty.qualifier() as u32))
            }
            Op::TypeOpaque => format!("Opaque_{}", instruction.view::<view::TypeOpaque>().name()),
            Op::TypeStruct => format!("_struct_{}", instruction.result_id()?),
            Op::TypeEvent
            | Op::TypeDeviceEvent
            | Op::TypeReserveId
            | Op::TypeQueue
            | Op::TypePipeStorage
            | Op::TypeNamedBarrier => instruction.name()["Type".len()..].into(),
            Op::ConstantTrue => "true".into(),
            Op::ConstantFalse => "false".into(),
            Op::Constant => {
                let constant: view::Constant = instruction.view();
                let ty = constant.result_type();
                let number_type =
                    NumberType::declared_by(module.definitions.get(module.words, ty)?)?;
                let mut literal = String::new();
                let has_literal = number_type.write(constant.value(), &mut literal);
                has_literal.then(|| format!("{}_{}", name(ty), literal.replace('-', "n")))?
            }
            _ => return None,
        })
    }

    /// Gives `id` a valid and unique name like `wanted`, unless it has one.
    fn assign(&mut self, id: u32, wanted: &str) {
        if self.names.get(id).is_some() {
            return;
        }
        let start = self.names.text.len();
        let text = &mut self.names.text;
        text.push('%');
        match wanted.len() {
            0 => text.push('_'),
            1..=MAX_NAME_BYTES if wanted.bytes().all(is_name_byte) => text.push_str(wanted),
            1..=MAX_NAME_BYTES => {
                text.extend(wanted.bytes().map(|it| if is_name_byte(it) { it.into() } else { '_' }))
            }
            _ => text.push_str(itoa::Buffer::new().format(id)),
        }
        let stem_end = text.len();
        if let Some(mut suffix) = self.holder(start).map(|it| it.next_suffix) {
            loop {
                _ = write!(self.names.text, "_{suffix}");
                suffix += 1;
                if self.holder(start).is_none() {
                    break;
                }
                self.names.text.truncate(stem_end);
            }
            let ending = self.names.text.split_off(stem_end);
            self.holder(start).into_iter().for_each(|it| it.next_suffix = suffix);
            self.names.text += &ending;
        }
        let name = &self.names.text[start..];
        let number = name[1..].parse::<u32>().ok().filter(|it| it.to_string() == name[1..]);
        self.numbers_taken.extend(number);
        let hash = ShortHash::of(name.as_bytes());
        let entry = NameInUse { hash, id, next_suffix: 0 };
        self.in_use.insert_unique(hash.widened(), entry, |it| it.hash.widened());
        self.names.ranges[id] = (start as u32, self.names.text.len() as u32);
    }

    /// What has the name that stands at the end of the text, from `start` on.
    fn holder(&mut self, start: usize) -> Option<&mut NameInUse> {
        let (names, name) = (&self.names, &self.names.text[start..]);
        let hash = ShortHash::of(name.as_bytes());
        self.in_use.find_mut(hash.widened(), |it| it.hash == hash && names.get(it.id) == Some(name))
    }
}

fn integer_name(width: u32, is_signed: bool) -> String {
    let sign = if is_signed { "" } else { "u" };
    match width {
        8 => format!("{sign}char"),
        16 => format!("{sign}short"),
        32 => format!("{sign}int"),
        64 => format!("{sign}long"),
        _ if is_signed => format!("i{width}"),
        _ => format!("u{width}"),
    }
}

fn float_name(width: u32, encoding: Option<u32>) -> String {
    let Some(format) = FloatFormat::of(width, encoding) else { return format!("fp{width}") };
    let name = match format {
        FloatFormat::Half => "half",
        FloatFormat::Single => "float",
        FloatFormat::Double => "double",
        FloatFormat::BFloat16 => "bfloat16",
        FloatFormat::E4M3 => "fp8e4m3",
        FloatFormat::E5M2 => "fp8e5m2",
        FloatFormat::E2M3 => "fp6e2m3",
        FloatFormat::E3M2 => "fp6e3m2",
        FloatFormat::E2M1 => "fp4e2m1",
        FloatFormat::E8M0 => "fp8e8m0",
        FloatFormat::MxInt8 => "mxint8",
    };
    name.into()
}

fn built_in_name(value: u32) -> Option<String> {
    let name = Kind::BuiltIn.enumerant(value)?.name;
    Some(match name {
        _ if GL_BUILT_INS.contains(&name) => format!("gl_{name}"),
        _ if KERNEL_BUILT_INS.contains(&name) => name.into(),
        "VertexId" | "InstanceId" | "PrimitiveId" | "InvocationId" | "SampleId"
        | "NumWorkgroups" | "WorkgroupSize" | "WorkgroupId" | "LocalInvocationId"
        | "GlobalInvocationId" => {
            format!("gl_{}", name.replace("Id", "ID").replace("group", "Group"))
        }
        "SubgroupEqMask" | "SubgroupGeMask" | "SubgroupGtMask" | "SubgroupLeMask"
        | "SubgroupLtMask" => format!("{name}KHR"),
        _ => return None,
    })
}
