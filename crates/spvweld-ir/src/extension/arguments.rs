//! Reads the arguments of a spelled instruction by the Khronos grammar.

use spvweld_diagnostics::did_you_mean;
use spvweld_spec::grammar::{self, Category, ExtendedSet, Kind, Quantifier};
use spvweld_spec::spirv::Op;

use crate::Attribute;
use crate::attributes::Attribute::{Dense, Enum, Scalar, String as Text, Symbol, Unit};

/// One argument, as what the grammar expects in its place.
#[derive(Clone, Copy, Debug)]
pub enum Argument<'a> {
    /// The op's next operand.
    Value,
    /// A symbol, a type, a scalar or vector constant, or the text of an `OpString`.
    Id(&'a Attribute),
    /// The name of an extended instruction set.
    Import(&'a str),
    /// The block of the function that starts with `Label` and this number.
    Label(u32),
    Literal(u32),
    Enumerant(Kind, u32),
    String(&'a str),
}

type Walked<T = ()> = Result<T, String>;

/// The grammar's row for the name that `instruction` starts with.
pub fn instruction_row(instruction: &[Attribute]) -> Walked<&'static grammar::Instruction> {
    let Some(Text(name)) = instruction.first() else {
        return Err("expected the name of an instruction".into());
    };
    grammar::instruction_named(name).ok_or_else(|| {
        let names = grammar::instructions().iter().map(|row| row.name);
        unknown("instruction", name, names)
    })
}

/// Visits the `arguments` for `operands`, which are an instruction's or an enumerant's. A result
/// and its type take no argument.
pub fn walk<'a>(
    name: &str,
    operands: &[grammar::Operand],
    arguments: &'a [Attribute],
    visit: &mut dyn FnMut(Argument<'a>),
) -> Walked {
    let takes_labels = matches!(name, "Label" | "SelectionMerge" | "LoopMerge");
    let mut walk = ArgumentWalk { name, takes_labels, rest: arguments, previous: None, visit };
    if name == "Label" {
        walk.operand(Kind::IdRef)?;
    }
    walk.operands(operands)?;
    walk.expect_end()
}

fn unknown<'a>(what: &str, name: &str, known: impl Iterator<Item = &'a str>) -> String {
    let hint = did_you_mean("", name, known).map_or(String::new(), |hint| format!("; {hint}"));
    format!("there is no {what} `{name}`{hint}")
}

struct ArgumentWalk<'a, 'w> {
    name: &'w str,
    takes_labels: bool,
    rest: &'a [Attribute],
    previous: Option<&'a Attribute>,
    visit: &'w mut dyn FnMut(Argument<'a>),
}

impl<'a> ArgumentWalk<'a, '_> {
    fn expect_end(&self) -> Walked {
        match self.rest.first() {
            Some(_) => Err(format!("`{}` has more arguments than it takes", self.name)),
            None => Ok(()),
        }
    }

    fn operands(&mut self, operands: &[grammar::Operand]) -> Walked {
        for (index, operand) in operands.iter().enumerate() {
            let is_set =
                operands.get(index + 1).is_some_and(|it| it.kind == Kind::LiteralExtInstInteger);
            match operand.quantifier {
                _ if matches!(operand.kind, Kind::IdResult | Kind::IdResultType) => {}
                _ if is_set => return self.extended(),
                Quantifier::One => self.operand(operand.kind)?,
                Quantifier::Optional if self.rest.is_empty() => {}
                Quantifier::Optional => self.operand(operand.kind)?,
                Quantifier::Any => self.repeated(operand.kind)?,
            }
        }
        Ok(())
    }

    fn repeated(&mut self, kind: Kind) -> Walked {
        while !self.rest.is_empty() {
            self.operand(kind)?;
        }
        Ok(())
    }

    fn next(&mut self, kind: Kind) -> Walked<&'a Attribute> {
        let next = self.rest.split_off_first();
        self.previous = next;
        next.ok_or_else(|| format!("`{}` ends before its {} argument", self.name, kind.name()))
    }

    fn mismatch<T>(&self, wanted: &str) -> Walked<T> {
        let found = match self.previous {
            Some(Unit) | None => "a value".into(),
            Some(other) => format!("`{}`", other.in_list()),
        };
        Err(format!("`{}` takes {wanted} here, not {found}", self.name))
    }

    fn operand(&mut self, kind: Kind) -> Walked {
        let argument = match (kind.category(), kind) {
            (Category::Composite, _) => {
                return kind.bases().iter().try_for_each(|&base| self.operand(base));
            }
            (Category::ValueEnum | Category::BitEnum, _) => return self.enumerant(kind),
            (_, Kind::LiteralSpecConstantOpInteger) => return self.specialized(),
            (_, Kind::LiteralContextDependentNumber) => {
                self.operand(Kind::LiteralInteger)?;
                return self.repeated(Kind::LiteralInteger);
            }
            (_, Kind::LiteralString) => Argument::String(self.string(kind)?),
            (Category::Literal, _) => Argument::Literal(self.number(kind)?),
            (Category::Id, _) if self.takes_labels => Argument::Label(self.number(kind)?),
            (Category::Id, _) => match self.next(kind)? {
                Unit => Argument::Value,
                id @ (Symbol(_) | Text(_) | Attribute::Type(_)) => Argument::Id(id),
                id @ Scalar { ty, .. } if ty.is_spirv_scalar() => Argument::Id(id),
                id @ Dense(elements) if elements.ty.is_spirv_vector() => Argument::Id(id),
                _ => return self.mismatch("a value, symbol, type, string or constant"),
            },
        };
        (self.visit)(argument);
        Ok(())
    }

    fn string(&mut self, kind: Kind) -> Walked<&'a str> {
        match self.next(kind)? {
            Text(text) if !text.contains('\0') => Ok(text),
            _ => self.mismatch("a string with no zero byte"),
        }
    }

    fn number(&mut self, kind: Kind) -> Walked<u32> {
        match *self.next(kind)? {
            Scalar { bits, .. } if bits >> 32 == 0 || i32::try_from(bits as i64).is_ok() => {
                Ok(bits as u32)
            }
            _ => self.mismatch("a number of 32 bits"),
        }
    }

    fn enumerant(&mut self, kind: Kind) -> Walked {
        let are_flags = kind.category() == Category::BitEnum;
        let named = |name: &str| match kind.enumerant_named(name.trim()) {
            Some(enumerant) => Ok(enumerant.value),
            None if are_flags && name == "None" => Ok(0),
            None => Err(unknown(kind.name(), name, kind.enumerants().iter().map(|it| it.name))),
        };
        let value = match self.rest.first() {
            Some(Scalar { .. }) => self.number(kind)?,
            _ => match self.next(kind)? {
                Enum(_, value) => *value,
                Text(names) if are_flags => {
                    names.split('|').try_fold(0, |all, name| named(name).map(|it| all | it))?
                }
                Text(name) => named(name)?,
                _ => return self.mismatch(&format!("a {} in quotes", kind.name())),
            },
        };
        (self.visit)(Argument::Enumerant(kind, value));
        if !are_flags {
            return self.parameters(kind, value);
        }
        let mut flags = (0..32).map(|bit| 1 << bit).filter(|flag| value & flag != 0);
        flags.try_for_each(|flag| self.parameters(kind, flag))
    }

    fn parameters(&mut self, kind: Kind, value: u32) -> Walked {
        let unknown = || format!("the {} {value} is {}", kind.name(), grammar::NOT_IN_GRAMMAR);
        self.operands(kind.parameters(value).ok_or_else(unknown)?)
    }

    /// The set, the instruction within it, and the arguments of that.
    fn extended(&mut self) -> Walked {
        let import = self.string(Kind::IdRef)?;
        let set = ExtendedSet::named(import);
        let number = match (self.rest.first(), set) {
            (Some(Text(_)), Some(set)) => {
                let name = self.string(Kind::LiteralExtInstInteger)?;
                let names = || set.instructions().iter().map(|row| row.name);
                let row = set.instruction_named(name);
                row.ok_or_else(|| unknown("extended instruction", name, names()))?.opcode
            }
            _ => self.number(Kind::LiteralExtInstInteger)?,
        };
        (self.visit)(Argument::Import(import));
        (self.visit)(Argument::Literal(number));
        if import.starts_with("NonSemantic.") {
            return self.repeated(Kind::IdRef);
        }
        let names = || ExtendedSet::all().iter().map(|set| set.name);
        let row = set.ok_or_else(|| unknown("set", import, names()))?.instruction(number);
        self.operands(
            row.ok_or_else(|| format!("`{import}` has no instruction {number}"))?.operands,
        )
    }

    fn specialized(&mut self) -> Walked {
        const NESTING: [Op; 3] = [Op::SpecConstantOp, Op::ExtInst, Op::ExtInstWithForwardRefsKHR];
        let row = instruction_row(self.rest)?;
        self.next(Kind::LiteralSpecConstantOpInteger)?;
        if !row.has_result_type() || NESTING.iter().any(|&op| op as u32 == row.opcode) {
            return self.mismatch("an instruction that computes a constant");
        }
        (self.visit)(Argument::Literal(row.opcode));
        self.operands(row.operands)
    }
}
