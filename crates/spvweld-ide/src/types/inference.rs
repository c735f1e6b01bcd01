//! The types that an op must have, given its operands and symbols.
//!
//! No op is named here. Types that are related to the operands' are tried one by one, and the op's
//! row of the table says which of them fit. So a new op needs no work in the editor.

use rustc_hash::FxHashSet;
use spvweld_diagnostics::codes::verify;
use spvweld_ir::ops::annotation::{self, AnnotationPiece, type_list};
use spvweld_ir::ops::{self, Syntax};
use spvweld_ir::types::{StructMember, StructType};
use spvweld_ir::{Attribute, Body, NewOp, OpRef, Type, TypeKind, verifier};
use spvweld_spec::spirv::StorageClass;

use super::site::TypeSite;
use super::spelling::Speller;
use super::trial::Trial;
use crate::symbols::Symbols;

/// A type may have a great many parts. Only this many, the outermost, are tried or offered.
pub(super) const MAX_PARTS: usize = 512;

/// Each annotation among which the user may choose costs a check of the function.
const MAX_CHOICES: usize = 16;

/// These are tried as results so that a cast, which could give several, is not taken to have one.
const SCALARS: [Type; 5] = [Type::I32, Type::F32, Type::I64, Type::F16, Type::F64];

pub(super) type Annotation = Vec<AnnotationPiece>;

impl TypeSite<'_> {
    /// The annotations that fit the op. If none does, there may be one whose results are unknown.
    /// `guesses` are types to start from for an op that has no operands.
    pub(super) fn annotations(&self, guesses: &[Type]) -> Vec<Annotation> {
        let types: Vec<Type> = self.values.iter().map(|&it| self.op.body[it].ty).collect();
        let is_generic = self.part.text[self.op.span.range()].starts_with('"');
        match self.op.def.form.syntax {
            _ if self.is_list && !is_generic => vec![type_list(types)],
            Syntax::Custom { .. } if !is_generic => self.by_parsing(&types, guesses),
            _ => self.narrowed(self.by_row(&types, is_generic).unwrap_or_default()),
        }
    }

    /// The `choices` that `check` accepts. If it accepts none, the fault is not in the types.
    fn narrowed(&self, mut choices: Vec<Annotation>) -> Vec<Annotation> {
        if choices.len() < 2 {
            return choices;
        }
        choices.truncate(MAX_CHOICES);
        let (mut trial, speller) = (Trial::new(self), Speller::new(self.part, self.op.span.start));
        let (accepted, rejected): (Vec<_>, _) = choices
            .into_iter()
            .partition(|it| trial.accepts(&[self.replacement(&speller.pieces(it))]));
        if accepted.is_empty() { rejected } else { accepted }
    }

    /// A custom syntax is known only to its parser, so each candidate is written out and read.
    fn by_parsing(&self, operands: &[Type], guesses: &[Type]) -> Vec<Annotation> {
        let seeds = if operands.is_empty() { guesses } else { operands };
        let related = |&ty: &Type| {
            let held = ty.pointee().unwrap_or(ty);
            let variables = [ty, held].map(|it| Type::pointer(it, StorageClass::Function));
            [ty, held].into_iter().chain(variables.into_iter().skip(operands.is_empty().into()))
        };
        let singles = distinct(seeds.iter().filter(|ty| !ty.is_unknown()).flat_map(related));
        let singles = singles.into_iter().map(|ty| vec![AnnotationPiece::Type(ty)]);
        let list = (operands.len() > 1).then(|| type_list(operands.iter().copied()));
        let speller = Speller::new(self.part, self.op.span.start);
        // The op may have another fault, such as an initializer that is no constant.
        let fits = |pieces: &Annotation| {
            let verdict = self.verdict_with(&[self.replacement(&speller.pieces(pieces))]);
            verdict.is_some_and(|it| it.err().is_none_or(|error| error.code != verify::TYPE))
        };
        let wanted = if operands.is_empty() { guesses.len() } else { 1 };
        singles.chain(list).filter(fits).take(wanted).collect()
    }

    fn by_row(&self, operands: &[Type], is_generic: bool) -> Option<Vec<Annotation>> {
        let symbols = Symbols::new(self.part.source);
        let scope = symbols.scope_at(self.part, self.op.span.start);
        let symbol_type = |name: &str| ops::symbol_type(symbols.get(scope, name)?.attributes);
        let fits = |op: OpRef<'_>| {
            let mut fits = verifier::verify_op(op).is_ok();
            if let Some(list_uses) = op.def.form.uses.filter(|_| fits) {
                list_uses(op, &mut |used| {
                    fits &= used.ty.is_none() || used.ty == symbol_type(&used.name);
                });
            }
            fits
        };
        let spell = if is_generic { annotation::signature } else { annotation::annotation };
        let attributes = self.op.data().attributes.iter();
        let named = attributes.filter_map(|(_, it)| symbol_type(Attribute::as_symbol(it)?));
        let mut body: Body = self.op.body.clone();
        let mut add_op = |results: &[Type]| {
            let mut op = NewOp::new(self.op.def, self.op.span);
            op.attributes = self.op.attributes.clone();
            op.result_types.extend_from_slice(results);
            match is_generic {
                true if op.def.form.has_segments() => return None,
                true => op.operands.extend_from_slice(&self.values),
                false => annotation::add_written_operands(&mut op, &self.values)?,
            }
            Some(body.add_op(self.op.parent, op))
        };
        let open = add_op(&vec![Type::UNKNOWN; self.op.def.form.results.len()])?;
        let candidates = self.candidate_results(operands, &named.collect::<Vec<_>>());
        let tried: Vec<_> = candidates.iter().filter_map(|results| add_op(results)).collect();
        let mut fitting: Vec<_> =
            tried.iter().map(|&id| body.op(id)).filter(|&op| fits(op)).map(spell).collect();
        fitting.dedup();
        Some(if fitting.is_empty() { vec![spell(body.op(open))] } else { fitting })
    }

    /// Lists of result types, of which the op's own come first if they are known.
    fn candidate_results(&self, operands: &[Type], symbols: &[Type]) -> Vec<Vec<Type>> {
        let results = self.op.def.form.results;
        let own = self.op.result_types().collect::<Vec<_>>();
        let mut singles = symbols.to_vec();
        // A cast may be written with the scalar that is meant, but not in its operand's shape.
        let is_numeric = |ty: &&Type| ty.scalar().is_spirv_scalar();
        let (result, operand) =
            (own.first().filter(is_numeric), operands.first().filter(is_numeric));
        singles.extend(result.zip(operand).map(|(result, it)| it.with_scalar(result.scalar())));
        singles.extend(results.iter().filter_map(|slot| slot.constraint.fixed));
        for &operand in &distinct(operands.iter().copied().filter(|ty| !ty.is_unknown())) {
            singles.extend(results.iter().filter_map(|slot| (slot.source?.1.derive)(operand)));
            singles.extend(related_types(operand));
        }
        if !operands.is_empty() {
            singles.extend(
                SCALARS.into_iter().chain(vectors_of(Type::I32)).chain(vectors_of(Type::F32)),
            );
        }
        let returned = symbols.iter().filter_map(|ty| Some(ty.as_function()?.results.to_vec()));
        let lists = [own].into_iter().chain(returned).chain(singles.into_iter().map(|ty| vec![ty]));
        distinct(lists.filter(|list| !list.iter().any(|ty| ty.is_unknown())))
    }
}

/// The parts of `operand`, pointers to them, and types of its shape or made of its scalar.
fn related_types(operand: Type) -> Vec<Type> {
    let mut related = parts_of([operand]);
    let pair = |second: Type| {
        let member = |ty| StructMember { ty, offset: None, decorations: Box::default() };
        let members = [operand, second].map(member).into();
        Type::new(TypeKind::Struct(StructType { name: None, members, decorations: Box::default() }))
    };
    if let Some((_, storage)) = operand.as_pointer() {
        let pointers: Vec<_> = related[1..].iter().map(|&it| Type::pointer(it, storage)).collect();
        related.extend(pointers);
    } else if let TypeKind::Matrix { column, .. } = operand.kind() {
        let matrices = |column| (2..=4).map(move |columns| TypeKind::Matrix { columns, column });
        related.extend(vectors_of(column.scalar()).flat_map(matrices).map(Type::new));
        related.extend(vectors_of(column.scalar()));
    } else if operand.scalar().is_spirv_scalar() {
        related.extend(SCALARS.map(|scalar| operand.with_scalar(scalar)));
        related.extend(vectors_of(operand.scalar()));
        related.extend([operand, operand.with_scalar(Type::I32)].map(pair));
    }
    related
}

fn vectors_of(scalar: Type) -> impl Iterator<Item = Type> {
    (2..=4).map(move |lanes| Type::vector(lanes, scalar))
}

/// `types` and the types within them, outer ones first.
pub(super) fn parts_of(types: impl IntoIterator<Item = Type>) -> Vec<Type> {
    let mut seen = FxHashSet::default();
    let mut parts: Vec<Type> =
        types.into_iter().filter(|&ty| seen.insert(ty)).take(MAX_PARTS).collect();
    let mut next = 0;
    while let Some(&ty) = parts.get(next).filter(|_| parts.len() < MAX_PARTS) {
        next += 1;
        // A member of a recursive struct has to be spelled so that it can stand alone.
        let inner = match ty.as_struct() {
            Some(_) => (0..).map_while(|index| ty.member(index)).collect(),
            None => ty.kind().children(),
        };
        parts.extend(inner.into_iter().filter(|&ty| seen.insert(ty)));
    }
    parts
}

fn distinct<T: Clone + Eq + std::hash::Hash>(items: impl Iterator<Item = T>) -> Vec<T> {
    let mut seen = FxHashSet::default();
    items.filter(|item| seen.insert(item.clone())).collect()
}
