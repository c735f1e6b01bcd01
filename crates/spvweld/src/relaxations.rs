//! spirv-val's flags that relax a rule. They are flags of every command and, by the same names, keys
//! of the manifest.

use spvweld_spec::Features;

#[derive(Clone, Copy, Debug, Default, clap::Args)]
#[command(next_help_heading = "Rules to relax, as in spirv-val")]
pub(crate) struct Relaxations {
    /// Let a vector in a block be aligned as its components are, as from Vulkan 1.1
    #[arg(long, global = true)]
    relax_block_layout: bool,
    /// Let uniform buffers have the layout of storage buffers, as from Vulkan 1.2
    #[arg(long, global = true)]
    uniform_buffer_standard_layout: bool,
    /// Let each member of a buffer be aligned as its scalars are, as from Vulkan 1.4
    #[arg(long, global = true)]
    scalar_block_layout: bool,
    /// The same for blocks in Workgroup memory
    #[arg(long, global = true)]
    workgroup_scalar_block_layout: bool,
    /// Do not check the offsets and strides of blocks
    #[arg(long, global = true)]
    skip_block_layout: bool,
    /// Let variables and results hold pointers under logical addressing
    #[arg(long, global = true)]
    relax_logical_pointer: bool,
    /// Let a struct be stored to another struct type of the same layout
    #[arg(long, global = true)]
    relax_struct_store: bool,
    /// Allow the execution mode LocalSizeId, as from Vulkan 1.3
    #[arg(long, global = true)]
    allow_localsizeid: bool,
    /// Allow the image operand Offset outside gathers, as with maintenance8
    #[arg(long, global = true)]
    allow_offset_texture_operand: bool,
    /// Let bit instructions take integers of any width, as with maintenance9
    #[arg(long, global = true)]
    allow_vulkan_32_bit_bitwise: bool,
    /// Allow what an HLSL compiler writes before spirv-opt has legalized it
    #[arg(long, global = true)]
    before_hlsl_legalization: bool,
}

impl Relaxations {
    /// The flags without their dashes, which are the manifest's keys.
    pub(crate) fn keys() -> Vec<String> {
        let command = Relaxations::command();
        command.get_arguments().filter_map(|it| Some(it.get_long()?.to_owned())).collect()
    }

    /// What one of [`Relaxations::keys`] turns on.
    pub(crate) fn of_key(key: &str) -> Option<Features> {
        let matches = Relaxations::command().try_get_matches_from([format!("--{key}")]).ok()?;
        <Relaxations as clap::FromArgMatches>::from_arg_matches(&matches).ok().map(Features::from)
    }

    fn command() -> clap::Command {
        let command = clap::Command::new("").no_binary_name(true).disable_help_flag(true);
        <Relaxations as clap::Args>::augment_args(command)
    }
}

impl From<Relaxations> for Features {
    fn from(flags: Relaxations) -> Features {
        Features {
            relaxed_block_layout: flags.relax_block_layout,
            uniform_buffer_standard_layout: flags.uniform_buffer_standard_layout,
            scalar_block_layout: flags.scalar_block_layout,
            workgroup_scalar_block_layout: flags.workgroup_scalar_block_layout,
            skip_block_layout: flags.skip_block_layout,
            relax_logical_pointer: flags.relax_logical_pointer || flags.before_hlsl_legalization,
            relax_struct_store: flags.relax_struct_store,
            local_size_id: flags.allow_localsizeid,
            allow_offset_texture_operand: flags.allow_offset_texture_operand,
            bitwise_of_any_width: flags.allow_vulkan_32_bit_bitwise,
            before_hlsl_legalization: flags.before_hlsl_legalization,
        }
    }
}
