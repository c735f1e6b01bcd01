//! Decorations. In the dialect one is an attribute with its name in snake case, such as
//! `non_writable` or `location = 1 : i32`, and the Khronos grammar tells what its value has to be.

use std::borrow::Cow;
use std::sync::LazyLock;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use spvweld_binary::Id;
use spvweld_diagnostics::closest;
use spvweld_ir::extension::{self, Argument};
use spvweld_ir::{Attribute, Attributes, OpDef, Type};
use spvweld_spec::grammar::{Category, Kind};
use spvweld_spec::spirv::{Decoration, Op};

use super::Declarations;
use super::spelled::argument_words;
use crate::code::Word;
use crate::{Encoded, unencodable};

#[derive(Clone, Copy)]
pub(crate) enum Decorated {
    Id(Id),
    Member(Id, u32),
}

pub(crate) type Words = SmallVec<[Word; 8]>;

static BY_ATTRIBUTE: LazyLock<FxHashMap<String, u32>> = LazyLock::new(|| {
    let names = |it: &'static spvweld_spec::grammar::Enumerant| {
        it.aliases.iter().chain([&it.name]).map(|name| (snake_case(name), it.value))
    };
    Kind::Decoration.enumerants().iter().flat_map(names).collect()
});

/// The decoration that an attribute of this name stands for.
pub fn decoration_named(attribute: &str) -> Option<u32> {
    // MLIR also takes the decoration's own name, as its lowering of `gpu.printf` writes it.
    match attribute.starts_with(|first: char| first.is_ascii_uppercase()) {
        true => spvweld_ir::attributes::enums::DECORATION.value(attribute),
        false => BY_ATTRIBUTE.get(attribute).copied(),
    }
}

/// The name of the attribute for a decoration.
pub fn decoration_attribute(decoration: u32) -> Option<String> {
    spvweld_ir::attributes::enums::DECORATION.case(decoration).map(snake_case)
}

/// `FPFastMathMode` is `fp_fast_math_mode`.
fn snake_case(name: &str) -> String {
    let letters = name.as_bytes();
    let mut snake = String::new();
    for (index, &letter) in letters.iter().enumerate() {
        let is_lower = |index: usize| letters.get(index).is_some_and(u8::is_ascii_lowercase);
        if index > 0 && letter.is_ascii_uppercase() && (is_lower(index - 1) || is_lower(index + 1))
        {
            snake.push('_');
        }
        snake.push(letter.to_ascii_lowercase().into());
    }
    snake
}

/// The decorations among the `attributes` of an op of row `def`. An attribute with a dialect's
/// prefix is discardable. Any other that is not the op's own has to be a decoration.
pub(crate) fn decorations_of<'a>(
    def: &'static OpDef,
    attributes: &'a Attributes,
) -> impl Iterator<Item = Encoded<(u32, &'a Attribute)>> {
    let is_own = |name: &str| def.form.attributes.iter().any(|slot| slot.name == name);
    attributes.iter().filter_map(move |(name, value)| match decoration_named(name) {
        // An op's own `alignment` is that of an access, not a decoration.
        Some(decoration) if name != "alignment" || !is_own(name) => Some(Ok((decoration, value))),
        _ if is_own(name)
            || name.contains('.')
            || def.has_any(spvweld_ir::ops::Traits::FUNCTION) =>
        {
            None
        }
        _ => {
            let near = closest(name, BY_ATTRIBUTE.keys().map(String::as_str))
                .map(|near| format!("; did you mean `{near}`?"));
            Some(Err(unencodable(format!(
                "the attribute `{name}` is no decoration{}",
                near.unwrap_or_default()
            ))))
        }
    })
}

/// Gives `add` each instruction of one decoration. `id_of` gives the id of a symbol or constant.
pub(crate) fn decoration_instructions(
    target: Decorated,
    decoration: u32,
    value: Option<&Attribute>,
    id_of: &mut dyn FnMut(Argument<'_>) -> Encoded<Id>,
) -> Encoded<Vec<(Op, Words)>> {
    let enumerant = Kind::Decoration
        .enumerant(decoration)
        .ok_or_else(|| unencodable("this is no decoration"))?;
    let takes =
        |kind: fn(Kind) -> bool| enumerant.parameters.iter().any(|parameter| kind(parameter.kind));
    // `OpDecorateString` needs version 1.4 or an extension that comes with these two. The strings
    // of any other decoration go in an `OpDecorate`, which every version has.
    let is_text = matches!(
        Decoration::from_u32(decoration),
        Some(Decoration::UserSemantic | Decoration::UserTypeGOOGLE)
    );
    let (op, head): (Op, &[Word]) = match target {
        Decorated::Id(id) if takes(|kind| kind.category() == Category::Id) => {
            (Op::DecorateId, &[Word::Id(id)])
        }
        Decorated::Id(id) => {
            (if is_text { Op::DecorateString } else { Op::Decorate }, &[Word::Id(id)])
        }
        Decorated::Member(id, index) => (
            match takes(|kind| kind.category() == Category::Id) {
                true => Op::MemberDecorateIdEXT,
                false if is_text => Op::MemberDecorateString,
                false => Op::MemberDecorate,
            },
            &[Word::Id(id), Word::Literal(index)],
        ),
    };
    // An array of records or of arrays is the decoration several times over.
    let is_repeated = |values: &&[Attribute]| {
        matches!(values.first(), Some(Attribute::Record(_) | Attribute::Array(_)))
    };
    let values = value.and_then(Attribute::as_array).filter(is_repeated);
    let values = values.unwrap_or(std::slice::from_ref(value.unwrap_or(&Attribute::Unit)));
    let instruction = |value: &Attribute| {
        let mut words: Words = head.iter().copied().chain([Word::Literal(decoration)]).collect();
        argument_words(enumerant.name, enumerant.parameters, &parts(value), id_of, &mut words)?;
        Ok((op, words))
    };
    values.iter().map(instruction).collect()
}

fn parts(value: &Attribute) -> Cow<'_, [Attribute]> {
    match value {
        Attribute::Unit => Cow::Borrowed(&[]),
        Attribute::Array(values) => Cow::Borrowed(values),
        Attribute::Record(record) => record.values.iter().flatten().cloned().collect(),
        _ => Cow::Borrowed(std::slice::from_ref(value)),
    }
}

/// The decorations of a parameter or a block argument, whose attributes all have a dialect.
pub fn argument_decorations(
    attributes: &Attributes,
) -> impl Iterator<Item = (u32, Option<&Attribute>)> {
    attributes.iter().filter_map(|(name, value)| match name.strip_prefix(extension::PREFIX) {
        Some(name) => Some((decoration_named(name)?, Some(value))),
        None => Some((value.as_enum().filter(|_| name == "spirv.decoration")?, None)),
    })
}

impl<P: Copy + PartialEq> Declarations<'_, P> {
    pub(crate) fn decorate(
        &mut self,
        target: Decorated,
        decoration: u32,
        value: Option<&Attribute>,
    ) -> Encoded {
        for (op, words) in
            decoration_instructions(target, decoration, value, &mut |it| self.argument_id(it))?
        {
            self.annotations.add(
                self.origin,
                op,
                &[&words.iter().map(|word| word.value()).collect::<Vec<_>>()],
            )?;
        }
        Ok(())
    }

    /// Declares the ids that a decoration takes, which have to come before what it is on. What is
    /// wrong with it is reported when it is applied.
    pub(super) fn declare_parameters(&mut self, decoration: u32, value: Option<&Attribute>) {
        let parameters = Kind::Decoration.enumerant(decoration).map_or(&[][..], |it| it.parameters);
        if parameters.iter().any(|parameter| parameter.kind.category() == Category::Id) {
            let id_of = &mut |argument: Argument<'_>| self.argument_id(argument);
            let _ = decoration_instructions(Decorated::Id(0), decoration, value, id_of);
        }
    }

    /// Decorates a symbol by its attributes. One that is wrong leaves the others in place.
    pub(crate) fn decorate_all(&mut self, id: Id, def: &'static OpDef, attributes: &Attributes) {
        for found in decorations_of(def, attributes) {
            if let Err(why) = found.and_then(|(decoration, value)| {
                self.decorate(Decorated::Id(id), decoration, Some(value))
            }) {
                self.leave_out(why);
            }
        }
    }

    /// An attribute where the grammar has an id.
    pub(crate) fn id_of(&mut self, value: &Attribute) -> Encoded<Id> {
        self.global(&super::Global::of(value)?, |id| id)
    }
}

impl super::Global {
    /// What an attribute stands for where the grammar has an id.
    pub(crate) fn of(value: &Attribute) -> Encoded<Self> {
        match *value {
            Attribute::Symbol(ref name) => Ok(Self::Symbol(name.clone(), Type::I32)),
            Attribute::Scalar { bits, ty } => Ok(Self::Scalar(ty, bits)),
            Attribute::Enum(_, number) => Ok(Self::Scalar(Type::I32, number.into())),
            Attribute::Type(ty) => Ok(Self::Type(ty)),
            Attribute::String(ref text) => Ok(Self::String(text.clone())),
            Attribute::Dense(ref elements) => Ok(Self::Constant(elements.ty, value.clone())),
            _ => Err(unencodable(format!("expected a number or a symbol, found `{value}`"))),
        }
    }
}
