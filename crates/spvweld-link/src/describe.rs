//! Symbols and types in words, for messages.

use std::fmt::Write;

use spvweld_binary::AppliedDecoration;
use spvweld_binary::view::{self, View};
use spvweld_spec::grammar::Kind;
use spvweld_spec::spirv::{self, Op};

use crate::graph::{Graph, Node, Role};
use crate::structure::constant_bits;

/// How many parts of a type a message spells out.
const MAX_PARTS: usize = 48;

pub(crate) fn enumerant(kind: Kind, value: u32) -> String {
    kind.enumerant(value).map_or_else(|| value.to_string(), |it| it.name.to_owned())
}

pub(crate) fn describe_decoration(decoration: AppliedDecoration<'_>) -> String {
    let kind = enumerant(Kind::Decoration, decoration.kind());
    let parameters =
        Kind::Decoration.enumerant(decoration.kind()).map_or(&[][..], |it| it.parameters);
    match (parameters, decoration.parameters()) {
        ([parameter], &[value]) => match parameter.kind {
            Kind::BuiltIn | Kind::FunctionParameterAttribute => enumerant(parameter.kind, value),
            Kind::LiteralInteger => format!("{kind} {value}"),
            _ => kind,
        },
        _ => kind,
    }
}

impl Graph {
    /// The name that a user knows the symbol by, or failing that its id. In assembly it is the
    /// `%name`, since that is what the marked line shows.
    pub(crate) fn label(&self, node: Node) -> String {
        let named = |node| self.name(node).filter(|name| !name.is_empty());
        let name = named(node).or_else(|| self.linkage(node).map(|linkage| linkage.name));
        // GLSL leaves a block's variable without a name.
        let of_block = || (self[node].role == Role::Variable).then(|| named(self.block(node)?))?;
        let id = self[node].id;
        let in_assembly = || Some(self.unit(node).input.assembly.as_ref()?.name_of_id(id)?.into());
        in_assembly().or(name).or_else(of_block).map_or_else(|| format!("%{id}"), String::from)
    }

    /// The type of a function, variable or constant.
    pub(crate) fn type_node(&self, node: Node) -> Node {
        let instruction = self.instruction(node);
        let of_function = view::Function::of(instruction).map(view::Function::function_type);
        self.unit(node).node(of_function.or(instruction.result_type()).unwrap_or(0))
    }

    pub(crate) fn describe_type_of(&self, node: Node) -> String {
        let mut printer = TypeDescriber::new(self);
        printer.part(self.type_node(node));
        printer.text
    }

    /// A variable or constant with all that decides whether it merges.
    pub(crate) fn describe_fully(&self, node: Node) -> String {
        let mut printer = TypeDescriber::new(self);
        printer.part(self.type_node(node));
        if self[node].role == Role::SpecConstant {
            printer.text += " = ";
            printer.value(node);
        }
        printer.decorations(node, None);
        printer.text
    }
}

struct TypeDescriber<'a> {
    graph: &'a Graph,
    text: String,
    parts_left: usize,
}

impl<'a> TypeDescriber<'a> {
    fn new(graph: &'a Graph) -> TypeDescriber<'a> {
        TypeDescriber { graph, text: String::new(), parts_left: MAX_PARTS }
    }

    fn write(&mut self, arguments: std::fmt::Arguments<'_>) {
        self.text.write_fmt(arguments).expect("a string takes any text");
    }

    fn part(&mut self, node: Node) {
        if self.parts_left == 0 {
            return self.text.push_str("...");
        }
        self.parts_left -= 1;
        let graph = self.graph;
        let instruction = graph.instruction(node);
        match instruction.op() {
            Op::TypeInt => {
                let integer = instruction.view::<view::TypeInt>();
                let sign = match integer.signedness() {
                    1 => "s",
                    _ if graph.unit(node).input.is_text() => "",
                    _ => "u",
                };
                self.write(format_args!("{sign}i{}", integer.width()));
            }
            Op::TypeFloat
                if instruction.view::<view::TypeFloat>().floating_point_encoding().is_none() =>
            {
                self.write(format_args!("f{}", instruction.view::<view::TypeFloat>().width()));
            }
            Op::TypePointer => {
                self.text += "ptr<";
                self.part(graph.operand(node, view::TypePointer::POINTEE));
                let class = instruction.word(view::TypePointer::STORAGE_CLASS);
                self.write(format_args!(", {}>", enumerant(Kind::StorageClass, class)));
            }
            Op::TypeFunction => {
                self.operands(node, view::TypeFunction::PARAMETER_TYPES, ["(", ") -> "]);
                self.part(graph.operand(node, view::TypeFunction::RETURN_TYPE));
            }
            _ if graph[node].role != Role::Type => return self.value(node),
            _ => {
                self.text += &instruction.name().trim_start_matches("Type").to_lowercase();
                let first = instruction.result_index().unwrap_or(0) + 1;
                if instruction.words.len() > first {
                    self.operands(node, first, ["<", ">"]);
                }
            }
        }
        self.decorations(node, None);
    }

    fn operands(&mut self, node: Node, first: usize, [open, close]: [&str; 2]) {
        let instruction = self.graph.instruction(node);
        self.text += open;
        for index in first..instruction.words.len().min(first + self.parts_left + 1) {
            self.text += if index == first { "" } else { ", " };
            match self.graph.unit(node).object.is_id(instruction.offset + index as u32) {
                true => self.part(self.graph.operand(node, index)),
                false => self.write(format_args!("{}", instruction.word(index))),
            }
            self.decorations(node, Some((index - first) as u32));
        }
        self.text += close;
    }

    fn value(&mut self, node: Node) {
        let instruction = self.graph.instruction(node);
        match instruction.op() {
            Op::SpecConstantTrue | Op::ConstantTrue => self.text += "true",
            Op::SpecConstantFalse | Op::ConstantFalse => self.text += "false",
            Op::SpecConstant | Op::Constant => {
                let bits = constant_bits(instruction.view::<view::AnyScalarConstant>().value());
                let of = self.graph.unit(node).object.types().of_result(instruction);
                self.text += &match (of.op(), of.width()) {
                    (Op::TypeFloat, Some(32)) => format!("{:?}", f32::from_bits(bits as u32)),
                    (Op::TypeFloat, Some(64)) => format!("{:?}", f64::from_bits(bits)),
                    (Op::TypeFloat, _) => format!("{bits:#x}"),
                    (_, Some(64)) if of.is_signed() => (bits as i64).to_string(),
                    _ if of.is_signed() => (bits as i32).to_string(),
                    _ => bits.to_string(),
                };
            }
            _ => self.text += &self.graph.label(node),
        }
    }

    fn decorations(&mut self, node: Node, member: Option<u32>) {
        let is_shown = |it: &AppliedDecoration<'_>| {
            it.member == member && !it.is(spirv::Decoration::LinkageAttributes)
        };
        let shown: Vec<_> =
            self.graph.decorations(node).filter(is_shown).map(describe_decoration).collect();
        if !shown.is_empty() {
            self.write(format_args!(" [{}]", shown.join(", ")));
        }
    }
}
