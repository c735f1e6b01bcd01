//! The needs that the Khronos grammar gives: of opcodes and enumerants.

use spvweld_binary::{Instruction, WalkedOperand, walk_operands};
use spvweld_diagnostics::codes::target as codes;
use spvweld_spec::grammar::{self, Availability, Category, Class, Kind, OPCODE_LIMIT, Quantifier};
use spvweld_spec::spirv::{BuiltIn, GroupOperation, Op, each_bit};
use spvweld_spec::{Extension, Version};

use super::Scan;
use crate::condition::When;
use crate::need::one_of;
use crate::{Need, OneOf, Reason, Strength};

/// What the scan has to know of an opcode before it looks at the grammar.
#[derive(Clone, Copy)]
pub(crate) struct Digest {
    /// An instruction shorter than this has nothing that the grammar restricts.
    plain_below: u16,
    pub(crate) class: Class,
    /// Whether it is a type, an annotation or a part of the module's head.
    pub(super) is_declaration: bool,
    /// Whether it is one of the common instructions that may stand anywhere in a block.
    pub(crate) is_ordinary: bool,
}

static DIGESTS: [Digest; OPCODE_LIMIT] = {
    let mut digests = [Digest::UNKNOWN; OPCODE_LIMIT];
    let mut row = 0;
    while row < grammar::instructions().len() {
        let instruction = &grammar::instructions()[row];
        digests[instruction.opcode as usize] = Digest::new(instruction);
        row += 1;
    }
    digests
};

impl Digest {
    const UNKNOWN: Digest = Digest {
        plain_below: u16::MAX,
        class: Class::Reserved,
        is_declaration: false,
        is_ordinary: false,
    };

    #[inline]
    pub(crate) fn of(opcode: u32) -> Digest {
        DIGESTS.get(opcode as usize).copied().unwrap_or(Digest::UNKNOWN)
    }

    #[inline]
    pub(crate) fn has_tokens(self, instruction: Instruction<'_>) -> bool {
        match instruction.words.len().checked_sub(self.plain_below.into()) {
            None => false,
            // `Aligned` takes two words, and every module has it.
            Some(1) => !instruction.is_only_aligned(),
            Some(_) => true,
        }
    }

    const fn new(instruction: &grammar::Instruction) -> Digest {
        let class = instruction.class;
        let is_declaration = !instruction.has_result_type()
            && (matches!(
                class,
                Class::TypeDeclaration
                    | Class::Annotation
                    | Class::ModeSetting
                    | Class::Debug
                    | Class::Extension
            ) || instruction.has_result() && !matches!(class, Class::ControlFlow));
        let is_ordinary = is_ordinary(instruction);
        let mut digest = Digest { plain_below: u16::MAX, class, is_declaration, is_ordinary };
        let (mut index, mut required_words) = (0, 1);
        while index < instruction.operands.len() && digest.plain_below == u16::MAX {
            let operand = instruction.operands[index];
            if matches!(operand.kind.category(), Category::ValueEnum | Category::BitEnum)
                || matches!(
                    operand.kind,
                    Kind::IdScope | Kind::IdMemorySemantics | Kind::LiteralSpecConstantOpInteger
                )
            {
                digest.plain_below = required_words + 1;
            }
            required_words += matches!(operand.quantifier, Quantifier::One) as u16;
            index += 1;
        }
        if !instruction.availability.is_always() {
            digest.plain_below = 0;
        }
        digest
    }
}

const fn is_ordinary(instruction: &grammar::Instruction) -> bool {
    use Class::*;
    let opcode = instruction.opcode;
    match instruction.class {
        Arithmetic | Bit | Composite | Conversion | RelationalAndLogical => true,
        Memory => opcode != Op::Variable as u32 && opcode != Op::UntypedVariableKHR as u32,
        _ => opcode == Op::ExtInst as u32 || opcode == Op::FunctionCall as u32,
    }
}

impl Scan<'_> {
    pub(crate) fn tokens(&mut self) {
        let Some(row) = grammar::instruction(self.at.opcode()) else { return };
        self.opcode(row, Reason::Instruction(row.opcode));
        // What a declared capability needs depends on the target, so the solver has that rule.
        if !matches!(self.at.op(), Op::Capability | Op::ConditionalCapabilityINTEL) {
            let mut previous = 0;
            // The reader reports words that break the grammar, and the encoder writes none.
            let _ = walk_operands(self.types.words, self.types.definitions, self.at, |it| {
                self.operand(it, std::mem::replace(&mut previous, it.value()))
            });
        }
    }

    fn opcode(&mut self, row: &grammar::Instruction, reason: Reason) {
        let mut availability = row.availability;
        if availability.is_always() {
            return;
        }
        if availability.extensions == [const { Extension::of("SPV_AMD_shader_ballot") }] {
            // The grammar asks for `Groups` too, but the extension's own text does not.
            self.need(Need::new(one_of!(Groups), reason).optional());
            availability.capabilities = &[];
        }
        // spirv-val takes it that the capability of an instruction has brought its version along.
        let mut capabilities =
            availability.capabilities.iter().map(|it| it.enumerant().availability);
        let strength = if capabilities.len() == 0 || row.opcode == Op::TerminateInvocation as u32 {
            Strength::Required
        } else if capabilities.any(|it| it.version != Some(Version::V1_0)) {
            Strength::Optional
        } else {
            Strength::Unenforced
        };
        self.available(&availability, reason, strength);
    }

    /// Notes what `availability` asks for; its version or extension with the given strength.
    fn available(&mut self, availability: &Availability, reason: Reason, strength: Strength) {
        let Availability { version: since, last_version, capabilities, extensions } = *availability;
        if !capabilities.is_empty() {
            self.need(Need::new(OneOf { capabilities, ..OneOf::NOTHING }, reason));
        }
        let origin = OneOf { extensions, since, ..OneOf::NOTHING };
        if since != Some(Version::V1_0) && origin != OneOf::NOTHING {
            self.need(Need::new(origin, reason).with_strength(strength));
        }
        if let Some(last) = last_version {
            self.need(Need::new(OneOf::until(last), reason));
        }
    }

    #[inline]
    fn operand(&mut self, operand: WalkedOperand<'_>, previous: u32) {
        let (kind, value) = (operand.kind, operand.value());
        match (kind.category(), kind) {
            (Category::ValueEnum, _) => self.enumerant(kind, value),
            (Category::BitEnum, _) => each_bit(value).for_each(|bit| self.enumerant(kind, bit)),
            (_, Kind::IdScope) => {
                self.depends_on_more();
                self.scope(operand);
            }
            (_, Kind::IdMemorySemantics) => self.semantics(operand, previous),
            (_, Kind::LiteralSpecConstantOpInteger) => self.specialized(value),
            _ => {}
        }
    }

    fn enumerant(&mut self, kind: Kind, value: u32) {
        let Some(row) = kind.enumerant(value).filter(|row| !row.availability.is_always()) else {
            return;
        };
        let reason = Reason::Enumerant(kind, value);
        let by_capability = OneOf { capabilities: row.availability.capabilities, ..OneOf::NOTHING };
        let is_one_of = |values: [u32; 3]| values.contains(&value);
        match kind {
            // Every vertex shader declares these, whether or not it uses them.
            Kind::BuiltIn
                if is_one_of(
                    [BuiltIn::PointSize, BuiltIn::ClipDistance, BuiltIn::CullDistance]
                        .map(|it| it as u32),
                ) =>
            {
                self.need(Need::new(by_capability, reason).optional());
            }
            Kind::GroupOperation if value <= GroupOperation::ExclusiveScan as u32 => {
                let extensions = one_of!(; "SPV_AMD_shader_ballot").extensions;
                self.need(Need::new(OneOf { extensions, ..by_capability }, reason));
            }
            _ => self.available(&row.availability, reason, Strength::Required),
        }
    }

    /// The capability of an enumerant that is given as a constant, which brings its version along.
    pub(crate) fn constant_enumerant(&mut self, kind: Kind, value: u32, strength: Strength) {
        let capabilities = kind.enumerant(value).map_or(&[][..], |it| it.availability.capabilities);
        if !capabilities.is_empty() {
            let need =
                Need::new(OneOf { capabilities, ..OneOf::NOTHING }, Reason::Enumerant(kind, value));
            self.need(need.with_strength(strength));
        }
    }

    /// The opcode of an `OpSpecConstantOp`.
    fn specialized(&mut self, opcode: u32) {
        use Op::*;
        let one_of = match Op::of(opcode) {
            SConvert
            | FConvert
            | SNegate
            | Not
            | IAdd
            | ISub
            | IMul
            | UDiv
            | SDiv
            | UMod
            | SRem
            | SMod
            | ShiftRightLogical
            | ShiftRightArithmetic
            | ShiftLeftLogical
            | BitwiseOr
            | BitwiseXor
            | BitwiseAnd
            | VectorShuffle
            | CompositeExtract
            | CompositeInsert
            | LogicalOr
            | LogicalAnd
            | LogicalNot
            | LogicalEqual
            | LogicalNotEqual
            | Select
            | IEqual
            | INotEqual
            | ULessThan
            | SLessThan
            | UGreaterThan
            | SGreaterThan
            | ULessThanEqual
            | SLessThanEqual
            | UGreaterThanEqual
            | SGreaterThanEqual
            | CooperativeMatrixLengthKHR
            | CooperativeMatrixLengthNV => return,
            QuantizeToF16 => one_of!(Shader),
            UConvert => one_of!(Kernel; "SPV_AMD_gpu_shader_int16").or_since(Version::V1_4),
            ConvertFToS
            | ConvertSToF
            | ConvertFToU
            | ConvertUToF
            | ConvertPtrToU
            | ConvertUToPtr
            | GenericCastToPtr
            | PtrCastToGeneric
            | Bitcast
            | FNegate
            | FAdd
            | FSub
            | FMul
            | FDiv
            | FRem
            | FMod
            | AccessChain
            | InBoundsAccessChain
            | PtrAccessChain
            | InBoundsPtrAccessChain
            | UntypedAccessChainKHR
            | UntypedInBoundsAccessChainKHR
            | UntypedPtrAccessChainKHR
            | UntypedInBoundsPtrAccessChainKHR => one_of!(Kernel),
            _ => {
                let message = "this operation cannot make a specialization constant";
                return self.forbid(true, When::ALWAYS, codes::OPERAND, message);
            }
        };
        self.need(Need::new(one_of, "this operation in a specialization constant"));
    }
}
