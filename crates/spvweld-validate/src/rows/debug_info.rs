//! The extended sets of debug information. Where their instructions may stand, and whether their
//! lines exist, is in [`crate::module`].

use spvweld_binary::Id;
use spvweld_binary::view::AnyExtInst;

use super::prelude::*;
use crate::extended_call::{ExtendedCall, OPENCL_DEBUG_INFO, SHADER_DEBUG_INFO};
use crate::rule::{Rule, require};

pub(super) const SETS: &[(&str, &[ExtendedRow])] = &[
    (OPENCL_DEBUG_INFO, COMMON),
    (OPENCL_DEBUG_INFO, OPENCL),
    (SHADER_DEBUG_INFO, COMMON),
    (SHADER_DEBUG_INFO, SHADER),
];

/// The result of one of these debug instructions.
macro_rules! debug {
    ($first:ident $(| $other:ident)*) => {
        ANY_ID.such_that(concat!("a `", stringify!($first), "`" $(, " or a `", stringify!($other), "`")*), |scan, id| {
            matches!(debug_name(scan, id), stringify!($first) $(| stringify!($other))*)
        })
    };
}

fn debug_call<'a>(scan: &Scan<'a>, id: Id) -> Option<ExtendedCall<'a>> {
    let call = ExtendedCall::of(scan.types, scan.types.definition(id))?;
    matches!(call.set.name, OPENCL_DEBUG_INFO | SHADER_DEBUG_INFO).then_some(call)
}

/// It is empty if no debug instruction defines `id`.
fn debug_name(scan: &Scan<'_>, id: Id) -> &'static str {
    debug_call(scan, id).map_or("", |it| it.name())
}

fn is_type(scan: &Scan<'_>, id: Id) -> bool {
    let name = debug_name(scan, id);
    name.starts_with("DebugType") && !name.contains("Parameter") || name == "DebugInfoNone"
}

const NONE: Want = debug!(DebugInfoNone);
const SOURCE: Want = debug!(DebugSource);
const BASIC: Want = debug!(DebugTypeBasic);
const SIGNATURE: Want = debug!(DebugTypeFunction);
const LOCAL: Want = debug!(DebugLocalVariable);
const EXPRESSION: Want = debug!(DebugExpression);
const INLINED_AT: Want = debug!(DebugInlinedAt);
const MEMBER: Want = debug!(DebugTypeMember | DebugFunction | DebugTypeInheritance);
const SCOPE: Want =
    debug!(DebugCompilationUnit | DebugFunction | DebugLexicalBlock | DebugTypeComposite);
const DEBUG_TYPE: Want = ANY_ID.such_that("a debug type", is_type);
const TYPE_OR_PARAMETER: Want =
    DEBUG_TYPE.or(&debug!(DebugTypeTemplateParameter | DebugTypeTemplateTemplateParameter));
const RETURN_TYPE: Want = VOID.as_type().or(&TYPE_OR_PARAMETER);
const CONSTANT: Want = ANY_ID.defined_by(&[Op::Constant]);
const SIZE: Want = CONSTANT.or(&NONE);
const STORAGE: Want = ANY_ID.defined_by(&[Op::Variable, Op::FunctionParameter]);
const GLOBAL: Want =
    ANY_ID.such_that("an `OpVariable`, a constant or a `DebugInfoNone`", |scan, id| {
        let definition = scan.types.definition(id);
        definition.is(Op::Variable)
            || scan.is_any_constant(id)
            || debug_name(scan, id) == "DebugInfoNone"
    });
/// What `OpenCL.DebugInfo.100` has as a literal, a non-semantic set has as such a constant.
pub(super) const LITERAL: Want = U32.defined_by(&[Op::Constant]);
pub(super) const UNCHECKED_LITERAL: Want = ANY_ID
    .such_that("a 32-bit unsigned `OpConstant`", |scan, id| scan.is(id, &LITERAL))
    .unenforced();
const SPECIALIZABLE: Want = U32.constant();
const VECTOR_SIZE: Want = LITERAL
    .such_that("a 32-bit unsigned `OpConstant` from 1 to 4", |scan, id| {
        matches!(scan.types.fixed_integer(id), Some(1..=4))
    });
const ENUM_SIZE: Want = INTEGER.such_that("a positive integer `OpConstant`", |scan, id| {
    scan.types.fixed_wide_integer(id).is_some_and(|it| it != 0)
});
const LENGTH: Want = INTEGER.widths(&[32, 64]);
const LENGTH_VARIABLE: Want = ANY_ID
    .such_that("a debug variable of a 32- or 64-bit unsigned type", |scan, id| {
        integer_encoding(scan, id) == Some(UNSIGNED)
    });
const INDEX: Want = INTEGER.defined_by(&[Op::Constant]).or(&INDEX_VARIABLE);
const INDEX_VARIABLE: Want = ANY_ID
    .such_that("a debug variable of a 32- or 64-bit integer type", |scan, id| {
        matches!(integer_encoding(scan, id), Some(SIGNED | UNSIGNED))
    });

/// The instructions that have the same ids in both sets.
const COMMON: &[ExtendedRow] = extended_rows! {
    DebugInfoNone | DebugNoScope (result: VOID);
    DebugSource (result: VOID, file: STRING, text: STRING);
    DebugScope (result: VOID, scope: SCOPE, inlined_at: INLINED_AT);
    DebugExpression (result: VOID; operation: debug!(DebugOperation));
    DebugValue (result: VOID, local_variable: LOCAL, value: ANY_ID, expression: EXPRESSION; index: INDEX);
    DebugTypeTemplate (
        result: VOID, target: debug!(DebugTypeComposite | DebugFunction);
        parameter: debug!(DebugTypeTemplateParameter | DebugTypeTemplateTemplateParameter)
    );
    DebugTypePtrToMember (result: VOID, member_type: ANY_ID, parent: ANY_ID);
    DebugInlinedVariable (result: VOID, variable: ANY_ID, inlined: ANY_ID);
};

const OPENCL: &[ExtendedRow] = extended_rows! {
    DebugCompilationUnit (result: VOID, source: SOURCE);
    DebugTypeBasic (result: VOID, name: STRING, size: CONSTANT);
    DebugTypePointer (result: VOID, base_type: DEBUG_TYPE);
    DebugTypeQualifier (result: VOID, base_type: DEBUG_TYPE);
    DebugTypeVector (result: VOID, base_type: BASIC) => Scan::debug_vector;
    DebugTypeArray (result: VOID, base_type: DEBUG_TYPE; component_count: LENGTH.such_that("a positive 32- or 64-bit integer `OpConstant`", |scan, id| {
        scan.types.fixed_wide_integer(id).is_some_and(|it| it != 0)
    }).or(&LENGTH_VARIABLE));
    DebugTypedef (result: VOID, name: STRING, base_type: BASIC, source: SOURCE, parent: SCOPE);
    DebugTypeFunction (result: VOID, return_type: RETURN_TYPE; parameter_type: TYPE_OR_PARAMETER);
    DebugTypeEnum (
        result: VOID, name: STRING, underlying_type: DEBUG_TYPE, source: SOURCE, parent: SCOPE, size: ENUM_SIZE; enumerator: ANY_ID
    ) => Scan::debug_enumerators;
    DebugTypeComposite (result: VOID, name: STRING, source: SOURCE, parent: SCOPE, linkage_name: STRING, size: SIZE; member: MEMBER);
    DebugTypeMember (
        result: VOID, name: STRING, type_: TYPE_OR_PARAMETER, source: SOURCE, parent: debug!(DebugTypeComposite),
        offset: CONSTANT, size: CONSTANT, value: CONSTANT,
    );
    DebugTypeInheritance (result: VOID, child: CLASS, parent: CLASS, offset: CONSTANT, size: CONSTANT);
    DebugTypeTemplateParameter (result: VOID, name: STRING, actual_type: DEBUG_TYPE, value: SIZE, source: SOURCE);
    DebugGlobalVariable (
        result: VOID, name: STRING, type_: DEBUG_TYPE, source: SOURCE, parent: SCOPE, linkage_name: STRING, variable: GLOBAL,
        static_member_declaration: debug!(DebugTypeMember),
    );
    DebugFunctionDeclaration (result: VOID, name: STRING, type_: SIGNATURE, source: SOURCE, parent: SCOPE, linkage_name: STRING);
    DebugFunction (
        result: VOID, name: STRING, type_: SIGNATURE, source: SOURCE, parent: SCOPE, linkage_name: STRING,
        function: FUNCTION.or(&NONE), declaration: debug!(DebugFunctionDeclaration),
    );
    DebugLexicalBlock (result: VOID, source: SOURCE, parent: SCOPE, name: STRING);
    DebugInlinedAt (result: VOID, scope: SCOPE, inlined: INLINED_AT);
    DebugLocalVariable (result: VOID, name: STRING, type_: TYPE_OR_PARAMETER, source: SOURCE, parent: SCOPE);
    DebugDeclare (result: VOID, local_variable: LOCAL, variable: STORAGE, expression: EXPRESSION);
    DebugOperation (result: VOID);
    DebugModuleINTEL (
        result: VOID, name: ANY_ID, source: ANY_ID, parent: ANY_ID, configuration_macros: ANY_ID, include_path: ANY_ID, api_notes_file: ANY_ID,
    );
    DebugTypeTemplateTemplateParameter (result: VOID, name: ANY_ID, template_name: ANY_ID, source: ANY_ID);
    DebugTypeTemplateParameterPack (result: VOID, name: ANY_ID, source: ANY_ID; template_parameter: ANY_ID);
    DebugLexicalBlockDiscriminator (result: VOID, source: ANY_ID, parent: ANY_ID);
    DebugMacroDef (result: VOID, source: ANY_ID, name: ANY_ID, value: ANY_ID);
    DebugMacroUndef (result: VOID, source: ANY_ID, macro_: ANY_ID);
    DebugImportedEntity (result: VOID, name: ANY_ID, source: ANY_ID, entity: ANY_ID, parent: ANY_ID);
};

const SHADER: &[ExtendedRow] = extended_rows! {
    DebugCompilationUnit (result: VOID, version: LITERAL, dwarf_version: LITERAL, source: SOURCE, language: LITERAL);
    DebugTypeBasic (result: VOID, name: STRING, size: CONSTANT, encoding: LITERAL, flags: LITERAL, fp_encoding: LITERAL);
    DebugTypePointer (result: VOID, base_type: DEBUG_TYPE, storage_class: LITERAL, flags: LITERAL);
    DebugTypeQualifier (result: VOID, base_type: DEBUG_TYPE, type_qualifier: LITERAL);
    DebugTypeVector (result: VOID, base_type: BASIC, component_count: VECTOR_SIZE);
    DebugTypeMatrix (result: VOID, vector_type: debug!(DebugTypeVector), vector_count: VECTOR_SIZE, column_major: ANY_ID);
    DebugTypeVectorIdEXT (result: VOID, component_type: BASIC, component_count: SPECIALIZABLE);
    DebugTypeCooperativeMatrixKHR
        (result: VOID, component_type: BASIC, scope: SPECIALIZABLE, rows: SPECIALIZABLE, columns: SPECIALIZABLE, use_: SPECIALIZABLE);
    DebugTypeArray (result: VOID, base_type: DEBUG_TYPE; component_count: LENGTH.constant().or(&LENGTH_VARIABLE));
    DebugTypedef (result: VOID, name: STRING, base_type: BASIC, source: SOURCE, line: LITERAL, column: LITERAL, parent: SCOPE);
    DebugTypeFunction (result: VOID, flags: LITERAL, return_type: RETURN_TYPE; parameter_type: TYPE_OR_PARAMETER);
    DebugTypeEnum (
        result: VOID, name: STRING, underlying_type: DEBUG_TYPE, source: SOURCE, line: LITERAL, column: LITERAL, parent: SCOPE,
        size: ENUM_SIZE, flags: LITERAL; enumerator: ANY_ID
    ) => Scan::debug_enumerators;
    DebugTypeComposite (
        result: VOID, name: STRING, tag: UNCHECKED_LITERAL, source: SOURCE, line: LITERAL, column: LITERAL, parent: SCOPE,
        linkage_name: STRING, size: SIZE, flags: LITERAL; member: MEMBER
    );
    DebugTypeMember (
        result: VOID, name: STRING, type_: TYPE_OR_PARAMETER, source: SOURCE, line: LITERAL, column: LITERAL,
        offset: CONSTANT, size: CONSTANT, flags: LITERAL, value: CONSTANT,
    );
    DebugTypeInheritance (result: VOID, parent: CLASS, offset: CONSTANT, size: CONSTANT, flags: LITERAL);
    DebugTypeTemplateParameter
        (result: VOID, name: STRING, actual_type: DEBUG_TYPE, value: SIZE, source: SOURCE, line: LITERAL, column: LITERAL);
    DebugGlobalVariable (
        result: VOID, name: STRING, type_: DEBUG_TYPE, source: SOURCE, line: LITERAL, column: LITERAL, parent: SCOPE,
        linkage_name: STRING, variable: GLOBAL, flags: UNCHECKED_LITERAL, static_member_declaration: debug!(DebugTypeMember),
    );
    DebugFunctionDeclaration (
        result: VOID, name: STRING, type_: SIGNATURE, source: SOURCE, line: LITERAL, column: LITERAL, parent: SCOPE,
        linkage_name: STRING, flags: LITERAL,
    );
    DebugFunction (
        result: VOID, name: STRING, type_: SIGNATURE, source: SOURCE, line: LITERAL, column: LITERAL, parent: SCOPE,
        linkage_name: STRING, flags: LITERAL, scope_line: LITERAL, declaration: debug!(DebugFunctionDeclaration),
    );
    DebugLexicalBlock (result: VOID, source: SOURCE, line: LITERAL, column: LITERAL, parent: SCOPE, name: STRING);
    DebugInlinedAt (result: VOID, line: LITERAL, scope: SCOPE, inlined: INLINED_AT);
    DebugLocalVariable (
        result: VOID, name: STRING, type_: TYPE_OR_PARAMETER, source: SOURCE, line: LITERAL, column: LITERAL, parent: SCOPE,
        flags: LITERAL, arg_number: LITERAL,
    );
    DebugDeclare (result: VOID, local_variable: LOCAL, variable: STORAGE, expression: EXPRESSION; index: INTEGER);
    DebugOperation (result: VOID, opcode: LITERAL; operand: LITERAL);
    DebugFunctionDefinition (result: VOID, function: debug!(DebugFunction), definition: FUNCTION);
    DebugLine (result: VOID, source: SOURCE, line_start: LITERAL, line_end: LITERAL, column_start: LITERAL, column_end: LITERAL);
    DebugNoLine (result: VOID);
    DebugSourceContinued (result: VOID, text: STRING);
    DebugBuildIdentifier (result: VOID, identifier: STRING, flags: LITERAL);
    DebugStoragePath (result: VOID, path: STRING);
    DebugEntryPoint (
        result: VOID, entry_point: debug!(DebugFunction), compilation_unit: debug!(DebugCompilationUnit),
        compiler_signature: STRING, command_line_arguments: STRING,
    );
    DebugTypeTemplateTemplateParameter (result: VOID, name: ANY_ID, template_name: ANY_ID, source: ANY_ID, line: ANY_ID, column: ANY_ID);
    DebugTypeTemplateParameterPack (result: VOID, name: ANY_ID, source: ANY_ID, line: ANY_ID, column: ANY_ID; template_parameter: ANY_ID);
    DebugLexicalBlockDiscriminator (result: VOID, source: ANY_ID, discriminator: ANY_ID, parent: ANY_ID);
    DebugMacroDef (result: VOID, source: ANY_ID, line: ANY_ID, name: ANY_ID, value: ANY_ID);
    DebugMacroUndef (result: VOID, source: ANY_ID, line: ANY_ID, macro_: ANY_ID);
    DebugImportedEntity (result: VOID, name: ANY_ID, tag: ANY_ID, source: ANY_ID, entity: ANY_ID, line: ANY_ID, column: ANY_ID, parent: ANY_ID);
};

const CLASS: Want =
    ANY_ID.such_that("a `DebugTypeComposite` of a class or a structure", |scan, id| {
        const UNION: u32 = 2;
        let composite = debug_call(scan, id).filter(|it| it.name() == "DebugTypeComposite");
        composite.is_some_and(|it| match *it.operands() {
            [_name, tag, ..] => it.number(scan.types, tag).is_none_or(|tag| tag < UNION),
            _ => false,
        })
    });

// Two of the Base Type Attribute Encodings.
const SIGNED: u32 = 4;
const UNSIGNED: u32 = 6;

/// The encoding of a debug variable whose type is a `DebugTypeBasic` of 32 or 64 bits.
fn integer_encoding(scan: &Scan<'_>, id: Id) -> Option<u32> {
    let variable = debug_call(scan, id)
        .filter(|it| matches!(it.name(), "DebugLocalVariable" | "DebugGlobalVariable"))?;
    let &[_name, ty, ..] = variable.operands() else { return None };
    let basic = debug_call(scan, ty).filter(|it| it.name() == "DebugTypeBasic")?;
    let &[_name, size, encoding, ..] = basic.operands() else { return None };
    basic
        .number(scan.types, encoding)
        .filter(|_| matches!(scan.types.fixed_integer(size), Some(32 | 64)))
}

impl Scan<'_> {
    fn debug_vector(&mut self) {
        let &[_base_type, count] = self.at.view::<AnyExtInst>().operands() else { return };
        require!(
            self,
            (1..=4).contains(&count),
            Rule::INSTRUCTION,
            self.at,
            "the Component Count of `DebugTypeVector` must be from 1 to 4, but is {count}"
        );
    }

    fn debug_enumerators(&mut self) {
        let [
            _name,
            _underlying_type,
            _source,
            _line,
            _column,
            _parent,
            _size,
            _flags,
            enumerators @ ..,
        ] = self.at.view::<AnyExtInst>().operands()
        else {
            return;
        };
        for &[value, name] in enumerators.as_chunks().0 {
            self.expect_that(value, Rule::INSTRUCTION, &CONSTANT);
            self.expect_that(name, Rule::INSTRUCTION, &STRING);
        }
    }
}
