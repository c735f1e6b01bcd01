//! The version, addressing model and memory model of the output.

use spvweld_binary::view;
use spvweld_diagnostics::codes;
use spvweld_spec::Version;
use spvweld_spec::grammar::Kind;
use spvweld_spec::spirv::{AddressingModel, MemoryModel};

use crate::describe::enumerant;
use crate::selection::Selection;
use crate::{Diagnostic, InputPlace, LinkInput};

// The models are kept as numbers, since the grammar may not have them.
const ADDRESSING: usize = view::MemoryModel::ADDRESSING_MODEL;
const MEMORY: usize = view::MemoryModel::MEMORY_MODEL;

const LOGICAL: u32 = AddressingModel::Logical as u32;
const BUFFER_ADDRESSES: u32 = AddressingModel::PhysicalStorageBuffer64 as u32;
const GLSL450: u32 = MemoryModel::GLSL450 as u32;
const VULKAN: u32 = MemoryModel::Vulkan as u32;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Models {
    pub(crate) version: Version,
    pub(crate) addressing: u32,
    pub(crate) memory: u32,
}

impl Models {
    pub(crate) fn is_opencl(&self) -> bool {
        self.memory == MemoryModel::OpenCL as u32
    }

    /// Whether `input` has to be upgraded from the GLSL450 memory model to Vulkan's.
    pub(crate) fn upgrades(&self, input: &LinkInput) -> bool {
        (input.object.memory_model().word(MEMORY), self.memory) == (GLSL450, VULKAN)
    }

    pub(crate) fn has_physical_pointers(&self) -> bool {
        !matches!(self.addressing, LOGICAL | BUFFER_ADDRESSES)
    }
}

pub(super) fn combine(
    inputs: &[LinkInput],
    selection: &Selection,
    diagnostics: &mut Vec<Diagnostic>,
) -> Models {
    let inputs = selection.taking_part(inputs);
    let version = inputs.clone().map(|(_, it)| it.object.version()).max().unwrap_or_default();
    let Some((first_index, first)) = inputs.clone().next() else {
        return Models { version, addressing: LOGICAL, memory: GLSL450 };
    };
    let model = first.object.memory_model();
    let mut models =
        Models { version, addressing: model.word(ADDRESSING), memory: model.word(MEMORY) };
    for (index, input) in inputs {
        let own = input.object.memory_model();
        let mut report = |what: &str, kind: Kind, word: usize| {
            let [here, there] = [own, model].map(|it| enumerant(kind, it.word(word)));
            let (file, first_file) = (&input.name, &first.name);
            let message = format!("`{file}` has the {what} {here}, but `{first_file}` has {there}");
            let place = InputPlace { input: index, word: own.offset };
            diagnostics.push(
                Diagnostic::new(codes::link::MODEL_MISMATCH, place, message)
                    .with_related(
                        InputPlace { input: first_index, word: model.offset },
                        format!("this is {there}"),
                    )
                    .with_help(format!("a module has one {what}: compile both for the same one")),
            );
        };
        match (models.addressing, own.word(ADDRESSING)) {
            (LOGICAL, BUFFER_ADDRESSES) => models.addressing = BUFFER_ADDRESSES,
            (BUFFER_ADDRESSES, LOGICAL) => {}
            (so_far, own) if so_far == own => {}
            _ => report("addressing model", Kind::AddressingModel, ADDRESSING),
        }
        match (models.memory, own.word(MEMORY)) {
            (GLSL450, VULKAN) => models.memory = VULKAN,
            (VULKAN, GLSL450) => {}
            (so_far, own) if so_far == own => {}
            _ => report("memory model", Kind::MemoryModel, MEMORY),
        }
    }
    models
}
