//! Affine maps, which the IR keeps as text and reads on demand.

use smallvec::SmallVec;
use spvweld_diagnostics::limits::MAX_NESTING;

use super::Attribute;

/// `affine_map<(d0, d1)[s0] -> (d0 * 4 + s0, d1)>`
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct AffineMap {
    pub dimensions: usize,
    pub symbols: usize,
    pub results: Vec<Expression>,
}

/// The terms of an expression in postfix order.
pub type Expression = SmallVec<[Term; 3]>;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Term {
    /// A dimension, or a symbol. The symbols are numbered after the dimensions.
    Input(usize),
    Constant(i64),
    Operator(Operator),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operator {
    Add,
    Multiply,
    FloorDivide,
    CeilDivide,
    Modulo,
}

impl AffineMap {
    pub fn of(attribute: &Attribute) -> Option<AffineMap> {
        let Attribute::Opaque(opaque) = attribute else { return None };
        let rest = opaque.text.strip_prefix("affine_map")?;
        let mut reader = Reader { rest, inputs: SmallVec::new() };
        reader.expect("<")?;
        reader.expect("(")?;
        let dimensions = reader.list(")", Reader::declare)?.len();
        let symbols = if reader.eat("[") { reader.list("]", Reader::declare)?.len() } else { 0 };
        reader.expect("->")?;
        reader.expect("(")?;
        let results = reader.list(")", |reader| {
            let mut terms = Expression::new();
            reader.sum(&mut terms, 0).map(|()| terms)
        })?;
        reader.expect(">").map(|()| AffineMap { dimensions, symbols, results })
    }

    /// The dimension that each result is, or `None` for a result that is zero. There is no answer
    /// if a result is anything else, or if two are the same dimension.
    pub fn projection(&self) -> Option<Vec<Option<usize>>> {
        let mut is_taken = vec![false; self.dimensions];
        let dimension = |result: &Expression| match **result {
            [Term::Constant(0)] => Some(None),
            [Term::Input(input)] => {
                (!std::mem::replace(is_taken.get_mut(input)?, true)).then_some(Some(input))
            }
            _ => None,
        };
        self.results.iter().map(dimension).collect::<Option<_>>().filter(|_| self.symbols == 0)
    }
}

struct Reader<'a> {
    rest: &'a str,
    inputs: SmallVec<[&'a str; 8]>,
}

impl<'a> Reader<'a> {
    fn skip_blanks(&mut self) {
        self.rest = self.rest.trim_ascii_start();
        while self.rest.starts_with("//") {
            self.rest = self.rest.split_once('\n').map_or("", |it| it.1).trim_ascii_start();
        }
    }

    fn eat(&mut self, punctuation: &str) -> bool {
        self.skip_blanks();
        self.rest.strip_prefix(punctuation).map(|rest| self.rest = rest).is_some()
    }

    fn expect(&mut self, punctuation: &str) -> Option<()> {
        self.eat(punctuation).then_some(())
    }

    /// The name or number that comes next, which is empty if neither does.
    fn peek_word(&mut self) -> &'a str {
        self.skip_blanks();
        let is_part = |it: &u8| it.is_ascii_alphanumeric() || b"_$.".contains(it);
        &self.rest[..self.rest.bytes().take_while(is_part).count()]
    }

    fn word(&mut self) -> &'a str {
        let word = self.peek_word();
        self.rest = &self.rest[word.len()..];
        word
    }

    fn list<T>(&mut self, end: &str, item: impl Fn(&mut Self) -> Option<T>) -> Option<Vec<T>> {
        let mut items = Vec::new();
        while !self.eat(end) {
            if !items.is_empty() {
                self.expect(",")?;
            }
            items.push(item(self)?);
        }
        Some(items)
    }

    fn declare(&mut self) -> Option<()> {
        let name = self.word();
        let is_name = name.starts_with(|it: char| it.is_ascii_alphabetic() || it == '_');
        (is_name && !self.inputs.contains(&name)).then(|| self.inputs.push(name))
    }

    fn sum(&mut self, terms: &mut Expression, depth: u32) -> Option<()> {
        self.product(terms, depth)?;
        loop {
            let is_subtracted = self.eat("-");
            if !is_subtracted && !self.eat("+") {
                return Some(());
            }
            self.product(terms, depth)?;
            if is_subtracted {
                negate(terms);
            }
            terms.push(Term::Operator(Operator::Add));
        }
    }

    fn product(&mut self, terms: &mut Expression, depth: u32) -> Option<()> {
        self.operand(terms, depth)?;
        loop {
            let operator = match self.peek_word() {
                "floordiv" => Operator::FloorDivide,
                "ceildiv" => Operator::CeilDivide,
                "mod" => Operator::Modulo,
                _ if self.eat("*") => Operator::Multiply,
                _ => return Some(()),
            };
            if operator != Operator::Multiply {
                self.word();
            }
            self.operand(terms, depth)?;
            terms.push(Term::Operator(operator));
        }
    }

    fn operand(&mut self, terms: &mut Expression, depth: u32) -> Option<()> {
        if depth > MAX_NESTING {
            return None;
        } else if self.eat("(") {
            return self.sum(terms, depth + 1).and_then(|()| self.expect(")"));
        } else if self.eat("-") {
            return self.operand(terms, depth + 1).map(|()| negate(terms));
        }
        let word = self.word();
        terms.push(
            match (self.inputs.iter().position(|&it| it == word), word.strip_prefix("0x")) {
                (Some(input), _) => Term::Input(input),
                (None, Some(digits)) => Term::Constant(i64::from_str_radix(digits, 16).ok()?),
                (None, None) => Term::Constant(word.parse().ok()?),
            },
        );
        Some(())
    }
}

/// Negates the operand that `terms` end with.
fn negate(terms: &mut Expression) {
    match terms.last_mut() {
        Some(Term::Constant(value)) => *value = value.wrapping_neg(),
        _ => terms.extend([Term::Constant(-1), Term::Operator(Operator::Multiply)]),
    }
}
