//! Replaces the ops of the `gpu` dialect in the host's functions.
//!
//! A launcher returns when its kernel has run, and takes any memory of the host. So every op is
//! synchronous, a token orders nothing, and the device's memory is the host's.

use rustc_hash::{FxHashMap, FxHashSet};
use spvweld_ir::attributes::text::symbol;
use spvweld_ir::ops::gpu_host::*;
use spvweld_ir::ops::{FOREIGN, arith, func, memref};
use spvweld_ir::printer::list;
use spvweld_ir::{Attribute, Body, Name, OpDef, OpId, Piece, Type, ValueId};
use spvweld_passes::rewrite::{Builder, ValueMap, take_ops};

use super::kernels::Kernel;
use super::launcher::{HostCode, code};

pub(super) fn is_of_host(def: &OpDef) -> bool {
    [&LAUNCH_FUNC, &WAIT, &ALLOC, &DEALLOC, &MEMCPY, &MEMSET, &HOST_REGISTER, &HOST_UNREGISTER]
        .contains(&def)
}

/// Replaces `ops`, all of which are [of the host](is_of_host) in the module of `code`.
pub(super) fn rewrite(body: &mut Body, ops: &[OpId], kernels: &[Kernel], code: &mut HostCode) {
    let launchers = kernels.iter().flat_map(|it| it.launches.iter().map(|&op| (op, &it.launcher)));
    let others = body.walk_from(&body[code.block].ops).filter(|op| !is_of_host(op.def));
    let mut rewriter = Rewriter {
        launchers: launchers.collect(),
        kept_tokens: others
            .flat_map(|op| op.data().uses())
            .filter(|&it| is_token(body[it].ty))
            .collect(),
        fillers: FxHashMap::default(),
        replaced: ValueMap::default(),
        code,
    };
    let mut seen = FxHashSet::default();
    let blocks: Vec<_> =
        ops.iter().map(|&op| body[op].parent).filter(|&it| seen.insert(it)).collect();
    for block in blocks {
        let ops = take_ops(body, block);
        let mut builder = Builder::at_end(body, block, Default::default());
        for op in ops {
            match is_of_host(builder.body[op].def) {
                true => rewriter.replace(&mut builder, op),
                false => builder.place(op),
            }
        }
    }
    rewriter.replaced.apply(body);
}

struct Rewriter<'a> {
    launchers: FxHashMap<OpId, &'a Name>,
    /// The tokens that ops of other dialects hand on.
    kept_tokens: FxHashSet<ValueId>,
    /// The function that does `gpu.memset` for each type of memref.
    fillers: FxHashMap<Type, Name>,
    replaced: ValueMap,
    code: &'a mut HostCode,
}

impl Rewriter<'_> {
    fn replace(&mut self, builder: &mut Builder<'_>, id: OpId) {
        builder.span = builder.body[id].span;
        let op = builder.body.op(id);
        let (def, results, location) = (op.def, op.results, op.location().cloned());
        let slots =
            |names: &[&str]| Vec::from_iter(names.iter().flat_map(|it| op.slot(it)).copied());
        let call =
            |callee: Name| builder.op(&func::CALL).attribute("callee", Attribute::Symbol(callee));
        let new = if def == &LAUNCH_FUNC {
            let (sizes, arguments) =
                (slots(&[GRID_SLOTS, BLOCK_SLOTS].concat()), slots(&["arguments"]));
            let call = call(self.launchers[&id].clone());
            let sizes = sizes.into_iter().map(|size| match builder.type_of(size) == Type::INDEX {
                true => size,
                false => builder.value(&arith::INDEX_CAST, &[size], Type::INDEX),
            });
            Some(call.operands(sizes).operands(arguments))
        } else if def == &MEMSET {
            let operands = slots(&["destination", "value"]);
            Some(call(self.filler(builder.type_of(operands[0]), id)).operands(operands))
        } else if def == &MEMCPY {
            let mut copy = builder.op(&FOREIGN).operands(slots(&["source", "destination"]));
            copy.extras_mut().foreign_name = Some("memref.copy".into());
            Some(copy)
        } else if def == &ALLOC {
            let mut alloc = builder.op(&memref::ALLOC).operands(slots(&["sizes", "symbols"]));
            alloc.extras_mut().segments =
                ["sizes", "symbols"].map(|it| op.slot(it).len() as u32).into();
            Some(alloc.result(op.result_type()))
        } else {
            (def == &DEALLOC).then(|| builder.op(&memref::DEALLOC).operands(slots(&["memref"])))
        };
        if let Some(mut new) = new {
            location.into_iter().for_each(|it| new.extras_mut().location = Some(it));
            let new = builder.add(new);
            for (old, new) in results.iter().zip(builder.body[new].results.iter()) {
                self.replaced.replace(old, new);
                builder.body.value_names.inherit(old, new);
            }
        }
        for token in results.iter().filter(|it| self.kept_tokens.contains(it)) {
            let done = builder.op(&arith::CONSTANT).attribute("value", Attribute::boolean(true));
            self.replaced.replace(token, builder.add_value(done.result(Type::I1)));
        }
    }

    fn filler(&mut self, ty: Type, origin: OpId) -> Name {
        let write = || {
            let name = self.code.fresh_name("__spv__memset", origin);
            let (shape, element) =
                ty.as_shaped().expect("a verified memset has a memref with a rank");
            code!(
                self.code,
                "func.func private {}(%memref: {ty}, %value: {element}) {{
                %c0 = arith.constant 0 : index
                %c1 = arith.constant 1 : index",
                symbol(&name)
            );
            for axis in 0..shape.len() {
                code!(
                    self.code,
                    "%axis{axis} = arith.constant {axis} : index
                    %size{axis} = memref.dim %memref, %axis{axis} : {ty}
                    scf.for %i{axis} = %c0 to %size{axis} step %c1 {{"
                );
            }
            let (indices, ends) =
                (list((0..shape.len()).map(|it| format!("%i{it}"))), "}\n".repeat(shape.len()));
            code!(self.code, "memref.store %value, %memref[{indices}] : {ty}\n{ends}return\n}}");
            name
        };
        self.fillers.entry(ty).or_insert_with(write).clone()
    }
}

/// Makes an `i1` of each token that still goes through a loop, a branch or a call.
pub(super) fn retype_tokens(body: &mut Body) {
    fn retyped(ty: Type) -> Type {
        match ty.as_function() {
            Some(_) => Type::new(ty.kind().map_children(retyped)),
            None if is_token(ty) => Type::I1,
            None => ty,
        }
    }
    for op in body.walk().filter(|op| !op.def.is_spirv()).map(|op| op.id).collect::<Vec<_>>() {
        let arguments =
            body.op(op).blocks().flat_map(|block| body[block].arguments.iter().copied());
        for value in body[op].results.iter().chain(arguments).collect::<Vec<_>>() {
            body[value].ty = retyped(body[value].ty);
        }
        body[op].attributes.values_mut().for_each(|it| it.map_types(&mut retyped));
        if body[op].def.is_foreign() {
            for piece in body[op].extras_mut().foreign_text.iter_mut().flatten() {
                if let Piece::Text(text) = piece
                    && text.contains(TOKEN_TYPE)
                {
                    *text = text.replace(TOKEN_TYPE, "i1");
                }
            }
        }
    }
}
