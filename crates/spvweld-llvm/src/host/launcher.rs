//! The text that is added to the host's module, and what all launchers begin with.

use spvweld_diagnostics::codes::pass::UNSUPPORTED;
use spvweld_diagnostics::{Diagnostic, Span};
use spvweld_ir::attributes::text::{quoted, symbol};
use spvweld_ir::printer::list;
use spvweld_ir::{BlockId, Body, Name, OpId, Type, parser};
use spvweld_passes::rewrite::BlockSymbols;

use super::kernels::Kernel;

/// Appends a line, or several, to the text of a [`HostCode`] or a [`Launcher`].
macro_rules! code {
    ($out:expr, $($format:tt)*) => {{
        use std::fmt::Write;
        _ = writeln!($out.text, $($format)*);
    }};
}
pub(super) use code;

/// The functions and constants to be added to one module of the host.
pub(super) struct HostCode {
    pub(super) block: BlockId,
    /// The module's symbols, with those of the new code and of the kernels that are linked to it.
    pub(super) symbols: BlockSymbols,
    pub(super) text: String,
    declares_errx: bool,
}

impl HostCode {
    pub(super) fn new(block: BlockId, symbols: BlockSymbols) -> HostCode {
        HostCode { block, symbols, text: String::new(), declares_errx: false }
    }

    /// Takes a name like `wanted` for something that is made for `origin`.
    pub(super) fn fresh_name(&mut self, wanted: &str, origin: OpId) -> Name {
        let name = self.symbols.fresh_name(wanted);
        self.symbols.insert(name.clone(), origin);
        name
    }

    /// Adds a constant with the C string `contents`, and returns its symbol as it is written.
    pub(super) fn string(&mut self, name: &str, origin: OpId, contents: &str) -> String {
        let name = symbol(&self.fresh_name(name, origin)).to_string();
        code!(
            self,
            "llvm.mlir.global private constant {name}({})",
            quoted(format!("{contents}\0").as_bytes())
        );
        name
    }

    /// Parses the text, and appends its ops to the module.
    pub(super) fn append_to(self, body: &mut Body) -> Option<Diagnostic> {
        let span = body.owner(self.block).map_or(Span::default(), |it| it.span);
        let file_aliases = body.aliases.iter().next().map(|_| &body.aliases);
        let options = parser::ParseOptions { keep_names: true, file_aliases, ..Default::default() };
        let parse = match file_aliases {
            None => parser::parse_on_all_cores(&self.text, options),
            Some(_) => parser::parse(&self.text, options),
        };
        if let Some(error) = parse.diagnostics.iter().find(|it| it.is_error()) {
            let message =
                format!("the host's code for the launches cannot be written: {}", error.message);
            return Some(Diagnostic::new(UNSUPPORTED, span, message));
        }
        body.append_generated(self.block, parse.body, span);
        None
    }
}

/// A launcher that is being written. After [`Launcher::start`] it has these values:
///
/// | name | type | is |
/// | --- | --- | --- |
/// | `%zero`, `%one` | `i64` | 0 and 1 |
/// | `%grid0` to `%grid2`, `%block0` to `%block2` | `i64` | the sizes, each of which fits 32 bits |
/// | `%argN` | as in the launch | argument N |
pub(super) struct Launcher<'a> {
    pub(super) host: &'a mut HostCode,
    kernel: &'a Kernel,
    pub(super) text: String,
}

impl<'a> Launcher<'a> {
    pub(super) fn start(host: &'a mut HostCode, kernel: &'a Kernel) -> Launcher<'a> {
        let mut out = Launcher { host, kernel, text: String::new() };
        let sizes = ["grid", "block"].map(|kind| [0, 1, 2].map(|axis| format!("%{kind}{axis}")));
        let parameters = sizes.as_flattened().iter().map(|size| format!("{size}_given: index"));
        let arguments = kernel.arguments.iter().enumerate().filter(|(_, it)| it.ty != Type::NONE);
        let arguments = arguments.map(|(n, it)| format!("%arg{n}: {}", it.ty));
        code!(
            out,
            "func.func private {}({}) {{
            %zero = arith.constant 0 : i64
            %one = arith.constant 1 : i64
            %largest = arith.constant {} : i64",
            symbol(&kernel.launcher),
            list(parameters.chain(arguments)),
            u32::MAX
        );
        for size in sizes.as_flattened() {
            code!(out, "{size} = arith.index_cast {size}_given : index to i64");
        }
        out.check_range("grid", &sizes[0]);
        match kernel.workgroup_size {
            Some(wanted) => out.check_block(wanted, &sizes[1]),
            None => out.check_range("block", &sizes[1]),
        }
        out
    }

    pub(super) fn finish(self) {
        code!(self.host, "{}return\n}}", self.text);
    }

    fn check_range(&mut self, kind: &str, sizes: &[String]) {
        code!(
            self,
            "%{kind}_xy = arith.ori %{kind}0, %{kind}1 : i64
            %{kind}_xyz = arith.ori %{kind}_xy, %{kind}2 : i64
            %is_bad_{kind} = arith.cmpi ugt, %{kind}_xyz, %largest : i64"
        );
        let message = format!(
            "a size of the {kind} (%lld, %lld, %lld) is negative, or has more than 32 bits"
        );
        self.fail_if(&format!("%is_bad_{kind}"), &message, sizes);
    }

    fn check_block(&mut self, wanted: [u32; 3], sizes: &[String]) {
        for (axis, size) in wanted.into_iter().enumerate() {
            code!(
                self,
                "%compiled{axis} = arith.constant {size} : i64
                %differs{axis} = arith.cmpi ne, %block{axis}, %compiled{axis} : i64"
            );
        }
        code!(
            self,
            "%differs_xy = arith.ori %differs0, %differs1 : i1
            %differs = arith.ori %differs_xy, %differs2 : i1"
        );
        let message = format!(
            "its blocks have (%lld, %lld, %lld) threads, but it is compiled for ({})",
            list(wanted)
        );
        self.fail_if("%differs", &message, sizes);
    }

    /// Ends the program with status 1 if `condition` holds. `message` is a format for the `i64`s
    /// in `values`. `cf.assert` would lose its message in the buffer of standard output.
    pub(super) fn fail_if(&mut self, condition: &str, message: &str, values: &[String]) {
        if !std::mem::replace(&mut self.host.declares_errx, true) {
            code!(self.host, "llvm.func @errx(i32, !llvm.ptr, ...)");
        }
        let message = format!("cannot launch `{}`: {message}", self.kernel.path.replace('%', "%%"));
        let name = format!("{}_error", self.kernel.launcher);
        let format = self.host.string(&name, self.kernel.function, &message);
        code!(
            self,
            "scf.if {condition} {{
            %status = arith.constant 1 : i32
            %format = llvm.mlir.addressof {format} : !llvm.ptr
            llvm.call @errx(%status, %format, {}) vararg(!llvm.func<void (i32, ptr, ...)>) : (i32, !llvm.ptr{}) -> ()
            }}",
            list(values),
            ", i64".repeat(values.len())
        );
    }
}
