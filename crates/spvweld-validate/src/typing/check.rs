//! Holds an instruction against its row.

use std::fmt::Display;

use spvweld_binary::Id;
use spvweld_binary::view::{self, View};
use spvweld_spec::grammar::{self, OPCODE_LIMIT, Properties};
use spvweld_spec::spirv::Op;

use super::describe::title;
use super::vocabulary::{Origin, Relation, Sort};
use super::{Signature, TypeSummary, Want};
use crate::extended_call::ExtendedCall;
use crate::rule::{Blame, Rule};
use crate::scan::{Scan, Traits, takes_logical_pointers};

/// One id of the instruction that is being read.
#[derive(Clone, Copy)]
pub(crate) struct TypedOperand {
    pub(super) id: Id,
    /// The type of a value, or the id itself if it is a type.
    pub(super) ty: Id,
    /// Its index in the instruction.
    index: u16,
    /// A result type counts as a value of that type, so that one word serves for both.
    sort: Sort,
}

static SORT_OF_RESULT: [Sort; OPCODE_LIMIT] = {
    let mut sorts = [Sort::Other; OPCODE_LIMIT];
    let mut index = 0;
    while index < grammar::instructions().len() {
        let row = &grammar::instructions()[index];
        if row.properties.contains(Properties::DECLARES_TYPE) {
            sorts[row.opcode as usize] = Sort::Type;
        } else if row.has_result_type() {
            sorts[row.opcode as usize] = Sort::Value;
        }
        index += 1;
    }
    sorts[Op::String as usize] = Sort::Annotation;
    sorts[Op::ExtInstImport as usize] = Sort::Annotation;
    sorts[Op::DecorationGroup as usize] = Sort::Annotation;
    sorts[Op::Label as usize] = Sort::Label;
    sorts[Op::Function as usize] = Sort::Function;
    sorts
};

/// Whether the result of an instruction with this opcode is a value.
#[inline]
pub(crate) fn is_value(opcode: u32) -> bool {
    SORT_OF_RESULT.get(opcode as usize) == Some(&Sort::Value)
}

impl Scan<'_> {
    /// Reports the first operand that does not fit. Gives whether the rules that rely on the row
    /// can run.
    #[inline]
    pub(crate) fn check_row(&mut self, signature: &'static Signature) -> bool {
        self.signature = Some(signature);
        signature.wants.is_empty() || self.check_operands(signature)
    }

    /// For an executable instruction without a row: no operand is a type, a label or a string.
    pub(crate) fn check_sorts(&mut self) -> bool {
        static NOTHING: Signature =
            Signature { names: &[], wants: &[], repeats: false, then: None };
        use Op::*;
        // The first two have no operands. The set of an extended instruction has its row, and the
        // others take a type.
        matches!(
            self.at.op(),
            Label
                | FunctionEnd
                | ExtInst
                | ExtInstWithForwardRefsKHR
                | UntypedVariableKHR
                | UntypedAccessChainKHR
                | UntypedInBoundsAccessChainKHR
                | UntypedPtrAccessChainKHR
                | UntypedInBoundsPtrAccessChainKHR
                | UntypedArrayLengthKHR
                | CooperativeMatrixLengthKHR
                | CooperativeMatrixLengthNV
                | ConstantSizeOfEXT
                | AsmINTEL
        ) || self.check_operands(&NOTHING) && self.no_pointer_operands()
    }

    /// Reports the first of the listed operands that is a logical pointer, unless the instruction
    /// is made for one. Gives whether there is none.
    pub(crate) fn no_pointer_operands(&mut self) -> bool {
        (0..self.operands.len()).all(|position| {
            let TypedOperand { id, ty, .. } = self.operands[position];
            id == ty
                || !self.summary(ty).is_pointer()
                || takes_logical_pointers(self.at.op())
                || self.no_logical_pointer(id)
        })
    }

    #[inline]
    fn check_operands(&mut self, signature: &'static Signature) -> bool {
        self.gather_operands();
        let fits = |(position, operand): (usize, TypedOperand)| match signature.want(position) {
            Some(want) => self.fits(want, operand, true) || operand.sort == Sort::Unknown,
            None => self.may_be_unlisted(operand),
        };
        self.operands.iter().copied().enumerate().all(fits) || self.report_misfit(signature)
    }

    /// Whether the value `id` is as `want` says. `want` cannot name the entries of a row.
    #[inline]
    pub(crate) fn is(&self, id: Id, want: &Want) -> bool {
        self.fits(want, self.typed_operand(id, 0), false)
    }

    /// Whether the operand may stand where the row has no entry. The further operands of a
    /// non-semantic instruction may be anything.
    #[inline]
    fn may_be_unlisted(&self, operand: TypedOperand) -> bool {
        !matches!(operand.sort, Sort::Type | Sort::Label | Sort::Annotation | Sort::Function)
            || view::AnyExtInst::of(self.at).is_some()
    }

    /// The id at an entry of the instruction's row, unless it is optional and absent.
    #[inline]
    pub(crate) fn id_of(&self, entry: super::Entry) -> Option<Id> {
        self.operands.get(usize::from(entry.0)).map(|it| it.id)
    }

    /// The ids that the instruction's row has listed, without the result type.
    pub(crate) fn operand_ids(&self) -> Vec<Id> {
        let skipped = usize::from(self.at.result_type().is_some());
        self.operands.iter().skip(skipped).map(|it| it.id).collect()
    }

    /// The traits of the types of all the values that the instruction takes.
    #[inline]
    pub(crate) fn traits_of_operands(&mut self) -> Traits {
        self.gather_operands();
        let operands = self.operands.iter().skip(usize::from(self.at.result_type().is_some()));
        let values = operands.filter(|it| matches!(it.sort, Sort::Value | Sort::Function));
        values.fold(Traits::NONE, |all, it| all.or(self.traits.get(it.ty)))
    }

    /// Reports the operand `id` unless it has the type `ty`. Any type passes for 0.
    #[inline]
    pub(crate) fn has_type(&mut self, id: Id, ty: Id) -> bool {
        let expected = format_args!("of the type {}", self.names.type_name(ty));
        self.expect(ty == 0 || self.types.of_value(id).id == ty, Rule::INSTRUCTION, id, expected)
    }

    /// Whether the type `ty` is as `want` says.
    #[inline]
    pub(crate) fn type_is(&self, ty: Id, want: &Want) -> bool {
        self.fits(want, TypedOperand { id: ty, ty, index: 0, sort: want.sort }, false)
    }

    /// Reports the operand or result type `id` unless it is as `want` says. Gives whether it is.
    #[inline]
    pub(crate) fn expect_that(&mut self, id: Id, rule: Rule, want: &Want) -> bool {
        let is_result = self.at.result_type() == Some(id);
        let fits = if is_result { self.type_is(id, want) } else { self.is(id, want) };
        self.expect(fits, rule, id, want.phrase(&[]))
    }

    /// Reports "the Operand of `OpName` must be `expected`, but `id` has the type …" unless
    /// `is_kept`, and gives `is_kept`. This is a typing error, so it is the instruction's last.
    #[inline]
    pub(crate) fn expect(
        &mut self,
        is_kept: bool,
        rule: Rule,
        id: Id,
        expected: impl Display,
    ) -> bool {
        if !is_kept && self.may_report(&rule) {
            self.report_operand(rule, id, &expected);
        }
        is_kept
    }

    #[cold]
    fn report_operand(&mut self, rule: Rule, id: Id, expected: &dyn Display) {
        self.gather_operands();
        let position = self.operands.iter().position(|it| it.id == id);
        let claim = format!("be {expected}, but {}", self.names.found(id));
        self.report_claim(rule, position, Blame::from((self.at, id)), &claim);
    }

    fn report_claim(&mut self, rule: Rule, position: Option<usize>, blame: Blame, claim: &str) {
        let name = position.and_then(|it| self.signature?.name(it));
        let is_result = position == Some(0) && self.at.result_type().is_some();
        let subject = match name.or(is_result.then_some("result")) {
            Some(name) => format!("the {}", title(name)),
            None => "this operand".into(),
        };
        let message = format!("{subject} of {} must {claim}", self.op_name());
        self.report_ill_typed(rule, blame, message);
    }

    #[inline]
    fn gather_operands(&mut self) {
        if self.operands_offset.replace(self.at.offset) == Some(self.at.offset) {
            return;
        }
        let (at, mut operands) = (self.at, std::mem::take(&mut self.operands));
        operands.clear();
        let result = at.result_index().unwrap_or(0);
        let set = if view::AnyExtInst::of(at).is_some() { view::ExtInst::SET } else { 0 };
        self.visit_id_indices(|index| {
            let id = at.word(index);
            if index < result {
                operands.push(TypedOperand { id, ty: id, index: 1, sort: Sort::Value });
            } else if index != result && index != set {
                operands.push(self.typed_operand(id, index as u16));
            }
        });
        self.operands = operands;
    }

    #[inline]
    fn typed_operand(&self, id: Id, index: u16) -> TypedOperand {
        let Some(offset) = self.types.definitions.offset(id) else {
            return TypedOperand { id, ty: 0, index, sort: Sort::Unknown };
        };
        let words = &self.types.words[offset as usize..];
        let sort = SORT_OF_RESULT.get(words[0] as usize & 0xffff).copied().unwrap_or(Sort::Other);
        // The word after the first is the result type of a value, and the id of a type.
        TypedOperand { id, ty: words[1], index, sort }
    }

    #[inline]
    fn fits(&self, want: &Want, operand: TypedOperand, with_relations: bool) -> bool {
        let fits_plainly = self.has_shape(want, operand)
            && (!with_relations || self.broken_relation(want, operand).is_none());
        if want.has_details {
            return self.fits_in_detail(want, operand, with_relations, fits_plainly);
        }
        fits_plainly
    }

    #[inline]
    fn has_shape(&self, want: &Want, operand: TypedOperand) -> bool {
        (want.sort == operand.sort || want.sort == Sort::Other || operand.sort == Sort::Unknown)
            && self.summary(operand.ty).bits & !want.allowed == 0
    }

    fn fits_in_detail(
        &self,
        want: &Want,
        operand: TypedOperand,
        with_relations: bool,
        fits_plainly: bool,
    ) -> bool {
        let ty = self.types.get(operand.ty);
        let has_class = || {
            view::AnyPointerType::of(*ty)
                .is_some_and(|it| want.classes.contains(&it.storage_class()))
        };
        let holds = |inner: &Want| {
            let ty = if ty.is_pointer() { ty.pointee().id } else { ty.element().id };
            let held = TypedOperand { id: ty, ty, sort: inner.sort, ..operand };
            ty == 0 || self.fits(inner, held, with_relations)
        };
        fits_plainly
            && (want.type_ops.is_empty() || want.type_ops.contains(&ty.op()))
            && (want.classes.is_empty() || has_class())
            && want.inner.is_none_or(holds)
            && self.has_origin(want.origin, operand.id)
            || want.alternative.is_some_and(|other| self.fits(other, operand, with_relations))
    }

    fn has_origin(&self, origin: Origin, id: Id) -> bool {
        let definition = || self.types.definition(id);
        let has_it = match origin {
            Origin::Any => return true,
            Origin::Constant => self.is_any_constant(id),
            Origin::OneOf(ops) => ops.contains(&definition().op()) || self.is_symbol(definition()),
            Origin::Test(test) => test(self, id) || self.is_symbol(definition()),
        };
        self.depends_on_more();
        has_it
    }

    #[inline]
    fn broken_relation(&self, want: &Want, operand: TypedOperand) -> Option<(Relation, usize)> {
        for relation in &want.relations {
            let (relation, entry) = (*relation)?;
            let position = usize::from(entry.0);
            if let Some(other) = self.operands.get(position)
                && !(operand.ty == other.ty && relation.is_reflexive())
                && !self.is_related(relation, operand.ty, other.ty)
            {
                return Some((relation, position));
            }
        }
        None
    }

    fn is_related(&self, relation: Relation, ty: Id, other: Id) -> bool {
        let (own, theirs) = (self.summary(ty), self.summary(other));
        let class = |id| view::AnyPointerType::of(*self.types.get(id)).map(|it| it.storage_class());
        match relation {
            Relation::Type => ty == other,
            Relation::ComponentType => own.component == theirs.component,
            Relation::Count => self.have_equal_counts(ty, other),
            Relation::Width => own.width == theirs.width,
            Relation::OtherWidth => own.width != theirs.width,
            Relation::Component => ty == theirs.component,
            Relation::Element => ty == self.types.get(other).element().id,
            Relation::Pointee => theirs.pointee == ty || theirs.pointee == 0,
            Relation::PointsTo => own.is_pointer() && (own.pointee == other || own.pointee == 0),
            Relation::SamePointee => {
                own.pointee == theirs.pointee || own.pointee == 0 || theirs.pointee == 0
            }
            Relation::Class => class(ty) == class(other),
        }
    }

    /// Whether two types have as many components, or are cooperative matrices of one scope and
    /// size. What can be specialized is taken to be equal.
    pub(crate) fn have_equal_counts(&self, ty: Id, other: Id) -> bool {
        let (own, theirs) = (self.summary(ty), self.summary(other));
        if !own.is_cooperative_matrix() && !theirs.is_cooperative_matrix() {
            let is_open =
                |it: &TypeSummary, other: &TypeSummary| it.count == 0 && other.is_vector();
            return own.count == theirs.count || is_open(own, theirs) || is_open(theirs, own);
        }
        let [own, theirs] = [ty, other].map(|id| self.types.get(id));
        let shapes = own.cooperative_matrix_shape().zip(theirs.cooperative_matrix_shape());
        own.op() == theirs.op()
            && shapes
                .is_some_and(|(a, b)| a.into_iter().zip(b).all(|(a, b)| self.may_be_equal(a, b)))
    }

    /// Whether two integer constants are equal, or may be once they are specialized.
    pub(crate) fn may_be_equal(&self, a: Id, b: Id) -> bool {
        self.types.fixed_integer(a).zip(self.types.fixed_integer(b)).is_none_or(|(a, b)| a == b)
    }

    /// An operand that is wrong by itself goes before a broken relation, which may follow from it.
    #[cold]
    fn report_misfit(&mut self, signature: &'static Signature) -> bool {
        let operands = self.operands.clone();
        for with_relations in [false, true] {
            for (position, &operand) in operands.iter().enumerate() {
                let is_unknown = operand.sort == Sort::Unknown;
                let is_no_value = self.is_surely_no_value(signature, operand);
                let want = match signature.want(position) {
                    // Where spirv-val does not check an operand's type, it still asks for a value.
                    Some(want)
                        if is_no_value
                            && want.sort == Sort::Value
                            && *want.rule == Rule::INSTRUCTION.unenforced() =>
                    {
                        &super::vocabulary::ANY
                    }
                    Some(want) => want,
                    None if self.may_be_unlisted(operand) => continue,
                    None if is_no_value => &super::vocabulary::ANY,
                    None => &super::vocabulary::UNCHECKED,
                };
                let is_new = with_relations == self.fits(want, operand, false);
                if is_new && !is_unknown && !self.fits(want, operand, with_relations) {
                    if self.may_report(want.rule) {
                        self.report_want(signature, position, want, with_relations);
                    }
                    if self.is_ill_typed {
                        return false;
                    }
                }
            }
        }
        true
    }

    /// Whether spirv-val refuses the id as a value even where it checks no types. It takes a string
    /// or an import, and a function as any operand of an instruction that invokes one.
    fn is_surely_no_value(&self, signature: &Signature, operand: TypedOperand) -> bool {
        match operand.sort {
            Sort::Type | Sort::Label => true,
            Sort::Annotation => self.types.definition(operand.id).is(Op::DecorationGroup),
            Sort::Function => !signature.names.contains(&"invoke"),
            Sort::Value | Sort::Unknown | Sort::Other => false,
        }
    }

    fn report_want(
        &mut self,
        signature: &Signature,
        position: usize,
        want: &Want,
        is_related: bool,
    ) {
        let (operand, names) = (self.operands[position], self.names);
        let blame = Blame::word(self.at, operand.index.into()).see(operand.id);
        let relation = self.broken_relation(want, operand);
        let (claim, blame) = match relation.filter(|_| is_related && want.alternative.is_none()) {
            Some((relation, other)) => {
                let (name, other) = (signature.names[other], self.operands[other]);
                let other_type = names.type_name(other.ty);
                let claim = relation.claim(format_args!("the {} ({other_type})", title(name)));
                let is_value = other.id != other.ty;
                let blame = if is_value { blame.see(other.id) } else { blame };
                (format!("{claim}, but {}", names.found(operand.id)), blame)
            }
            None => {
                // An operand that is wrong by itself is not also told of its relations.
                let entries = if is_related { signature.names } else { &[] };
                let (expected, id) = (want.phrase(entries), operand.id);
                let is_of_origin = id != operand.ty
                    && self.has_shape(want, operand)
                    && !self.has_origin(want.origin, id);
                let definition = self.types.definition(id);
                let found = match ExtendedCall::of(self.types, definition).and_then(|it| it.row) {
                    Some(row) if is_of_origin => {
                        format!("{} is the result of `{}`", names.name(id), row.name)
                    }
                    None if is_of_origin => {
                        format!("{} is an `Op{}`", names.name(id), definition.name())
                    }
                    _ => names.found(id).to_string(),
                };
                (format!("be {expected}, but {found}"), blame)
            }
        };
        self.report_claim(*want.rule, Some(position), blame, &claim);
    }
}

impl Signature {
    #[inline]
    fn want(&self, position: usize) -> Option<&'static Want> {
        self.wants.get(position).or_else(|| self.wants.last().filter(|_| self.repeats))
    }

    fn name(&self, position: usize) -> Option<&'static str> {
        self.names.get(position).or_else(|| self.names.last().filter(|_| self.repeats)).copied()
    }
}
