//! Readable names for ids, the same that spirv-dis gives.

use rustc_hash::FxHashMap;
use spvweld_binary::{Definitions, IdMap, Instruction, instructions};
use spvweld_spec::grammar::Kind;
use spvweld_spec::spirv::{Decoration, Op};

use crate::float::FloatFormat;
use crate::lexer::is_name_byte;
use crate::number::NumberType;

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
pub(super) struct Names {
    /// Every name with its `%`, one after the other.
    text: String,
    /// The range of `text` for each id, which is empty if it has no name.
    ranges: IdMap<(usize, usize)>,
}

impl Names {
    pub(super) fn of(words: &[u32], definitions: &Definitions) -> Names {
        let ranges = IdMap::new(definitions.bound(), words.len());
        let mut namer = Namer {
            words,
            definitions,
            names: Names { text: String::new(), ranges },
            next_suffixes: FxHashMap::default(),
            numbers_taken: Vec::new(),
        };
        // Everything that gives a name comes before the functions.
        for instruction in instructions(words).take_while(|it| !it.is(Op::Function)) {
            namer.visit(instruction);
        }
        // An `OpName` may have taken the number of another id, which then needs a name too.
        for id in std::mem::take(&mut namer.numbers_taken) {
            namer.assign(id, &id.to_string());
        }
        namer.names
    }

    /// With the `%`.
    #[inline]
    pub(super) fn get(&self, id: u32) -> Option<&str> {
        let (start, end) = self.ranges[id];
        (start != end).then(|| &self.text[start..end])
    }
}

struct Namer<'a> {
    words: &'a [u32],
    definitions: &'a Definitions,
    names: Names,
    /// For each name in use, the suffix to try first when it is asked for again.
    next_suffixes: FxHashMap<String, u32>,
    /// The names in use that are numbers.
    numbers_taken: Vec<u32>,
}

impl Namer<'_> {
    #[inline]
    fn visit(&mut self, instruction: Instruction<'_>) {
        match instruction.op() {
            Op::Name => self.assign(instruction.word(1), &instruction.string(2)),
            Op::Decorate if instruction.word(2) == Decoration::BuiltIn as u32 => {
                if let Some(name) = built_in_name(instruction.word(3)) {
                    self.assign(instruction.word(1), &name);
                }
            }
            _ => {
                if let Some(name) = self.derived_name(instruction)
                    && let Some(id) = instruction.result_id()
                {
                    self.assign(id, &name);
                }
            }
        }
    }

    /// The name that describes a type or a constant.
    fn derived_name(&self, instruction: Instruction<'_>) -> Option<String> {
        let word = |index| instruction.word(index);
        let name = |index| {
            self.names
                .get(word(index))
                .map_or_else(|| word(index).to_string(), |it| it[1..].to_owned())
        };
        let enumerant = |kind: Kind| kind.enumerant(word(2)).map_or("", |it| it.name);
        Some(match instruction.op() {
            Op::TypeVoid => "void".into(),
            Op::TypeBool => "bool".into(),
            Op::TypeInt => integer_name(word(2), word(3) != 0),
            Op::TypeFloat => float_name(word(2), instruction.words.get(3).copied()),
            Op::TypeVector => format!("v{}{}", word(3), name(2)),
            Op::TypeMatrix => format!("mat{}{}", word(3), name(2)),
            Op::TypeArray => format!("_arr_{}_{}", name(2), name(3)),
            Op::TypeRuntimeArray => format!("_runtimearr_{}", name(2)),
            Op::TypeNodePayloadArrayAMDX => format!("_payloadarr_{}", name(2)),
            Op::TypePointer => format!("_ptr_{}_{}", enumerant(Kind::StorageClass), name(3)),
            Op::TypeUntypedPointerKHR => format!("_ptr_{}", enumerant(Kind::StorageClass)),
            Op::TypePipe => format!("Pipe{}", enumerant(Kind::AccessQualifier)),
            Op::TypeOpaque => format!("Opaque_{}", instruction.string(2)),
            Op::TypeStruct => format!("_struct_{}", word(1)),
            Op::TypeEvent
            | Op::TypeDeviceEvent
            | Op::TypeReserveId
            | Op::TypeQueue
            | Op::TypePipeStorage
            | Op::TypeNamedBarrier => instruction.name()["Type".len()..].into(),
            Op::ConstantTrue => "true".into(),
            Op::ConstantFalse => "false".into(),
            Op::Constant => {
                let number_type =
                    NumberType::declared_by(self.definitions.get(self.words, word(1))?)?;
                let mut literal = String::new();
                let has_literal = number_type.write(instruction.words_from(3), &mut literal);
                has_literal.then(|| format!("{}_{}", name(1), literal.replace('-', "n")))?
            }
            _ => return None,
        })
    }

    /// Gives `id` a valid and unique name like `wanted`, unless it has one.
    fn assign(&mut self, id: u32, wanted: &str) {
        if self.names.get(id).is_some() {
            return;
        }
        let mut name: String = match wanted.len() {
            0 => "_".into(),
            1..=MAX_NAME_BYTES => {
                wanted.bytes().map(|it| if is_name_byte(it) { it.into() } else { '_' }).collect()
            }
            _ => id.to_string(),
        };
        if let Some(&first_suffix) = self.next_suffixes.get(&name) {
            let mut candidates =
                (first_suffix..).map(|suffix| (suffix, format!("{name}_{suffix}")));
            let Some((suffix, unique)) =
                candidates.find(|(_, it)| !self.next_suffixes.contains_key(it))
            else {
                return;
            };
            self.next_suffixes.insert(std::mem::replace(&mut name, unique), suffix + 1);
        }
        self.numbers_taken
            .extend(name.parse::<u32>().ok().filter(|number| number.to_string() == name));
        let start = self.names.text.len();
        self.names.text.extend(["%", &name]);
        self.names.ranges[id] = (start, self.names.text.len());
        self.next_suffixes.insert(name, 0);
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
