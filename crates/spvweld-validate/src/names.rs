//! How messages name ids and describe types. Nothing is formatted until it is displayed.

use std::fmt::{self, Display, Write};

use spvweld_binary::facts::{DeclaredType, Types};
use spvweld_binary::view::{self, View};
use spvweld_binary::{Id, Object};
use spvweld_spec::grammar::Properties;
use spvweld_spec::spirv::{FPEncoding, Op};

use crate::ModuleOrigin;

/// Gives the name by which the user knows an id, with its sigil: `%sum` or `@buffer`.
pub type IdNames<'a> = dyn Fn(Id) -> Option<String> + Sync + 'a;

/// How deep a description goes into a type, and how many members of a struct it lists.
const MAX_DESCRIBED_DEPTH: u8 = 4;
const MAX_DESCRIBED_MEMBERS: usize = 6;

#[derive(Clone, Copy)]
pub(crate) struct Namer<'a> {
    pub(crate) types: Types<'a>,
    /// `None` for a fragment, whose ids mean nothing to the user.
    pub(crate) module: Option<(&'a Object, ModuleOrigin)>,
    pub(crate) given: Option<&'a IdNames<'a>>,
}

impl<'a> Namer<'a> {
    pub(crate) fn of(object: &'a Object, input: ModuleOrigin) -> Namer<'a> {
        Namer { types: object.types(), module: Some((object, input)), given: None }
    }

    /// The id in backticks, or some words if the user has no name for it.
    pub(crate) fn name(self, id: Id) -> impl Display + use<'a> {
        fmt::from_fn(move |f| match self.spelling(id) {
            Some(name) => write!(f, "`{name}`"),
            None => f.write_str(match self.types.definition(id).op() {
                Op::Label => "the block",
                Op::Function => "the function",
                op if op.has(Properties::DECLARES_TYPE) => "the type",
                _ => "the value",
            }),
        })
    }

    fn spelling(self, id: Id) -> Option<String> {
        let (object, input) = self.module?;
        self.given.and_then(|names| names(id)).or_else(|| {
            Some(match (object.name(id).filter(|name| !name.is_empty()), input) {
                (Some(name), ModuleOrigin::Binary) => name.into_owned(),
                (Some(name), _) => format!("@{name}"),
                (None, _) => format!("%{id}"),
            })
        })
    }

    /// The structure of the type `id` in backticks, such as `vector<3xf32>`.
    pub(crate) fn type_name(self, id: Id) -> impl Display + use<'a> {
        fmt::from_fn(move |f| {
            f.write_char('`')?;
            self.describe(f, self.types.get(id), MAX_DESCRIBED_DEPTH)?;
            f.write_char('`')
        })
    }

    /// The structure of the type of `value`, in backticks.
    pub(crate) fn type_of(self, value: Id) -> impl Display + use<'a> {
        fmt::from_fn(move |f| self.type_name(self.types.of_value(value).id).fmt(f))
    }

    /// Says what `id` is, to follow "but": "`%x` has the type `f32`", or "`%5` is a label".
    pub(crate) fn found(self, id: Id) -> impl Display + use<'a> {
        fmt::from_fn(move |f| {
            let (definition, name) = (self.types.definition(id), self.name(id));
            match definition.op() {
                op if op.has(Properties::DECLARES_TYPE) => {
                    write!(f, "it is the type {}", self.type_name(id))
                }
                Op::Label => write!(f, "{name} is a label"),
                Op::Function => write!(f, "{name} is a function"),
                _ if definition.result_type().is_some() => {
                    write!(f, "{name} has the type {}", self.type_of(id))
                }
                _ => write!(f, "{name} is an `Op{}`", definition.name()),
            }
        })
    }

    /// The related place that shows where `id` is defined. Text has no place for a type or constant.
    pub(crate) fn definition(self, id: Id) -> Option<(u32, String)> {
        let definition = self.types.definitions.get(self.types.words, id)?;
        let is_binary = matches!(self.module, Some((_, ModuleOrigin::Binary)));
        let is_implicit =
            crate::analysis::is_type_or_constant(definition) || definition.is(Op::Undef);
        (is_binary || !is_implicit)
            .then(|| (definition.offset, format!("{} is defined here", self.name(id))))
    }

    fn describe(self, f: &mut fmt::Formatter<'_>, ty: DeclaredType<'a>, depth: u8) -> fmt::Result {
        let Some(depth) = depth.checked_sub(1) else { return f.write_str("...") };
        let part = |id| fmt::from_fn(move |f| self.describe(f, self.types.get(id), depth));
        let list = |ids: &'a [Id]| {
            fmt::from_fn(move |f| {
                for (index, &id) in ids.iter().enumerate().take(MAX_DESCRIBED_MEMBERS) {
                    write!(f, "{}{}", if index == 0 { "" } else { ", " }, part(id))?;
                }
                f.write_str(if ids.len() > MAX_DESCRIBED_MEMBERS { ", ..." } else { "" })
            })
        };
        let number = |id| self.types.fixed_integer(id).map_or("?".into(), |it| it.to_string());
        let element = part(ty.element().id);
        match ty.op() {
            Op::TypeVoid => f.write_str("void"),
            Op::TypeBool => f.write_str("bool"),
            Op::TypeInt => {
                write!(f, "{}{}", if ty.is_signed() { "si" } else { "i" }, ty.width().unwrap_or(0))
            }
            Op::TypeFloat => match ty.view::<view::TypeFloat>().floating_point_encoding() {
                None => write!(f, "f{}", ty.width().unwrap_or(0)),
                Some(FPEncoding::BFloat16KHR) => f.write_str("bf16"),
                Some(encoding) => write!(f, "{encoding:?}"),
            },
            Op::TypeVector => write!(f, "vector<{}x{element}>", ty.vector_length().unwrap_or(0)),
            Op::TypeVectorIdEXT => {
                let count = number(ty.view::<view::TypeVectorIdEXT>().component_count());
                write!(f, "vector_id<{count}x{element}>")
            }
            Op::TypeMatrix => write!(f, "matrix<{} x {element}>", ty.column_count().unwrap_or(0)),
            Op::TypeArray => {
                write!(f, "array<{} x {element}>", number(ty.view::<view::TypeArray>().length()))
            }
            Op::TypeRuntimeArray => write!(f, "rtarray<{element}>"),
            Op::TypeTensorARM => write!(f, "tensor<{element}>"),
            // Two structs with equal members are still two types, so the name tells them apart.
            Op::TypeStruct => match self.spelling(ty.id) {
                Some(name) => write!(f, "struct<{name}, ({})>", list(ty.member_types())),
                None => write!(f, "struct<({})>", list(ty.member_types())),
            },
            Op::TypePointer | Op::TypeUntypedPointerKHR => {
                let class = ty.view::<view::AnyPointerType>().storage_class();
                match view::TypePointer::of(*ty) {
                    Some(pointer) => write!(f, "ptr<{}, {class:?}>", part(pointer.pointee())),
                    None => write!(f, "ptr<{class:?}>"),
                }
            }
            Op::TypeFunction => {
                let it: view::TypeFunction = ty.view();
                write!(f, "({}) -> {}", list(it.parameter_types()), part(it.return_type()))
            }
            Op::TypeImage => {
                let it: view::TypeImage = ty.view();
                let arrayed = if it.arrayed() == 1 { ", Arrayed" } else { "" };
                let multisampled = if it.multisampled() == 1 { ", MultiSampled" } else { "" };
                write!(
                    f,
                    "image<{}, {:?}{arrayed}{multisampled}>",
                    part(it.sampled_type()),
                    it.dim()
                )
            }
            Op::TypeSampledImage => {
                write!(
                    f,
                    "sampled_image<{}>",
                    part(ty.view::<view::TypeSampledImage>().image_type())
                )
            }
            _ => match ty.cooperative_matrix_shape() {
                Some([_, rows, columns]) => {
                    write!(f, "coopmatrix<{}x{}x{element}>", number(rows), number(columns))
                }
                None if ty.id == 0 => f.write_str("none"),
                None => write!(f, "Op{}", ty.name()),
            },
        }
    }
}
