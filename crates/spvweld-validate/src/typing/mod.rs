//! Operand typing as data. The rows themselves are in [`crate::rows`].
//!
//! A row lists the ids of an instruction in the grammar's order, under the grammar's names in snake
//! case. It starts with `result` if there is a result type, and leaves out the result id, the set of
//! an extended instruction, and all that is not an id. A test holds each row against the grammar.
//!
//! ```text
//! rows! {
//!     FAdd | FSub (result: FLOATS, operand_1: type_of(result), operand_2: type_of(result));
//!     Dot (result: FLOAT, vector_1: FLOAT_VECTOR.component_type_of(result), vector_2: type_of(vector_1));
//!     AccessChain (result: POINTER, base: POINTER.class_of(result); indexes: INTEGER) => Scan::access_chain;
//!     Kill () => |scan| scan.only_in(Stages::FRAGMENT);
//! }
//! ```
//!
//! - What each operand must be is a [`Want`]; [`vocabulary`] has the words for it.
//! - The entry after `;` is for all the remaining ids. An optional operand that is absent passes.
//!   Ids that a row does not reach, such as the parameters of a mask, only cannot be types, labels
//!   or strings. That also holds for all the ids of an executable instruction without a row.
//! - `()` checks no operand at all.
//! - The function after `=>` has the irregular rules and the needs. It runs only if the row holds,
//!   so it can rely on what the row says.
//! - `extended_rows!` is the same, with the names of an extended set's instructions.

mod check;
mod describe;
mod summary;
#[cfg(test)]
mod tests;
pub(crate) mod vocabulary;

use spvweld_spec::spirv::Op;

pub(crate) use self::check::{TypedOperand, is_value};
pub use self::describe::operand_rules;
pub(crate) use self::summary::{TypeSummaries, TypeSummary};
pub(crate) use self::vocabulary::Want;
use crate::scan::Scan;

/// The typing of the instructions `keys`, which are opcodes or the names of extended instructions.
pub(crate) struct Row<Key: 'static = Op> {
    pub(crate) keys: &'static [Key],
    pub(crate) signature: Signature,
}

pub(crate) type ExtendedRow = Row<&'static str>;

pub(crate) struct Signature {
    pub(crate) names: &'static [&'static str],
    pub(crate) wants: &'static [Want],
    /// Whether the last entry is for all the remaining ids.
    pub(crate) repeats: bool,
    pub(crate) then: Option<fn(&mut Scan<'_>)>,
}

/// An entry of a row, which the row's other entries refer to by its name.
#[derive(Clone, Copy)]
pub(crate) struct Entry(pub(crate) u8);

macro_rules! rows {
    ($($($op:ident)|+ ($($entries:tt)*) $(=> $then:expr)?;)*) => {
        &[$($crate::typing::Row {
            keys: &[$(spvweld_spec::spirv::Op::$op),+],
            signature: $crate::typing::signature!(($($entries)*) $($then)?),
        }),*]
    };
}

macro_rules! extended_rows {
    ($($($name:ident)|+ ($($entries:tt)*) $(=> $then:expr)?;)*) => {
        &[$($crate::typing::Row {
            keys: &[$(stringify!($name)),+],
            signature: $crate::typing::signature!(($($entries)*) $($then)?),
        }),*]
    };
}

macro_rules! signature {
    (($($name:ident: $want:expr),* $(,)? $(; $last:ident: $rest:expr $(,)?)?) $($then:expr)?) => {{
        #[allow(non_camel_case_types, dead_code)]
        enum Position { $($name,)* $($last)? }
        $(
            #[allow(non_upper_case_globals, dead_code)]
            const $name: $crate::typing::Entry = $crate::typing::Entry(Position::$name as u8);
        )*
        const WANTS: &[$crate::typing::Want] = &[$($want,)* $($rest)?];
        $crate::typing::Signature {
            names: &[$(stringify!($name),)* $(stringify!($last))?],
            wants: WANTS,
            repeats: $crate::typing::signature!(@has $($last)?),
            then: $crate::typing::signature!(@then $($then)?),
        }
    }};
    (@has) => { false };
    (@has $last:ident) => { true };
    (@then) => { None };
    // A method of `Scan<'a>` has one lifetime, and only a closure around it takes any.
    (@then $then:expr) => { Some(|scan| $crate::typing::apply(scan, $then)) };
}
pub(crate) use {extended_rows, rows, signature};

#[inline(always)]
pub(crate) fn apply<'a>(scan: &mut Scan<'a>, rules: impl FnOnce(&mut Scan<'a>)) {
    rules(scan);
}
