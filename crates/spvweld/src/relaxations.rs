//! spirv-val's flags that relax a rule. They are flags of every command and, by the same names, keys
//! of the manifest, except for those that set a limit.

use spvweld_spec::{Features, UniversalLimits};

pub(crate) const HEADING: &str = "Rules to relax, as in spirv-val";

#[derive(Clone, Copy, Debug, Default, clap::Args)]
#[command(next_help_heading = HEADING)]
pub(crate) struct Relaxations {
    /// Align a vector in a buffer only as its components (always on from Vulkan 1.1)
    #[arg(long, global = true)]
    relax_block_layout: bool,
    /// Allow the std430 layout in uniform buffers (always on from Vulkan 1.2)
    #[arg(long, global = true)]
    uniform_buffer_standard_layout: bool,
    /// Allow the scalar layout in buffers (always on from Vulkan 1.4)
    #[arg(long, global = true)]
    scalar_block_layout: bool,
    /// Allow the scalar layout in Workgroup memory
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
    /// Allow the execution mode LocalSizeId (always on from Vulkan 1.3)
    #[arg(long, global = true)]
    allow_localsizeid: bool,
    /// Allow the image operand Offset outside gathers, for a device with maintenance8
    #[arg(long, global = true)]
    allow_offset_texture_operand: bool,
    /// Let bit instructions take integers of any width, for a device with maintenance9
    #[arg(long, global = true)]
    allow_vulkan_32_bit_bitwise: bool,
    /// Allow what an HLSL compiler writes before spirv-opt has legalized it
    #[arg(long, global = true)]
    before_hlsl_legalization: bool,
    /// The most members that a struct may have, in a binary [default: 16383]
    #[arg(long, global = true, value_name = "N", hide_short_help = true)]
    max_struct_members: Option<u32>,
    /// How deep structs may nest, in a binary [default: 255]
    #[arg(long, global = true, value_name = "N", hide_short_help = true)]
    max_struct_depth: Option<u32>,
    /// The most variables that a function may have, in a binary [default: 524287]
    #[arg(long, global = true, value_name = "N", hide_short_help = true)]
    max_local_variables: Option<u32>,
    /// The most global variables that a module may have, in a binary [default: 65535]
    #[arg(long, global = true, value_name = "N", hide_short_help = true)]
    max_global_variables: Option<u32>,
    /// The most cases that a switch may have, in a binary [default: 16383]
    #[arg(long, global = true, value_name = "N", hide_short_help = true)]
    max_switch_branches: Option<u32>,
    /// The most parameters that a function may have, in a binary [default: 255]
    #[arg(long, global = true, value_name = "N", hide_short_help = true)]
    max_function_args: Option<u32>,
    /// How deep control flow may nest, in a binary [default: 1023]
    #[arg(long, global = true, value_name = "N", hide_short_help = true)]
    max_control_flow_nesting_depth: Option<u32>,
    /// The most indexes that an access chain may have, in a binary [default: 255]
    #[arg(long, global = true, value_name = "N", hide_short_help = true)]
    max_access_chain_indexes: Option<u32>,
    /// The highest id bound that a module may have, in a binary [default: 4194303]
    #[arg(long, global = true, value_name = "N", hide_short_help = true)]
    max_id_bound: Option<u32>,
}

impl Relaxations {
    /// The flags without their dashes, which are the manifest's keys.
    pub(crate) fn keys() -> Vec<String> {
        let command = Relaxations::command();
        let switches = command.get_arguments().filter(|it| !it.get_action().takes_values());
        switches.filter_map(|it| Some(it.get_long()?.to_owned())).collect()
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
            limits: UniversalLimits {
                struct_members: flags.max_struct_members,
                struct_depth: flags.max_struct_depth,
                local_variables: flags.max_local_variables,
                global_variables: flags.max_global_variables,
                switch_branches: flags.max_switch_branches,
                function_args: flags.max_function_args,
                control_flow_nesting_depth: flags.max_control_flow_nesting_depth,
                access_chain_indexes: flags.max_access_chain_indexes,
                id_bound: flags.max_id_bound,
            },
        }
    }
}
