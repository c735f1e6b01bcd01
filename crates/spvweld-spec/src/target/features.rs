//! What relaxes a validation rule without a capability to declare it.

use super::profile::Enable;

/// Declares [`Features`] and its union, so that no field can be left out of that.
macro_rules! features {
    ($($(#[$doc:meta])* $name:ident,)*) => {
        /// The features of a Vulkan device that relax a rule, and spirv-val's flags that do.
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
        pub struct Features {
            $($(#[$doc])* pub $name: bool,)*
            pub limits: UniversalLimits,
        }

        impl Features {
            /// Where both set a limit, that of `self` holds.
            pub fn union(self, other: Features) -> Features {
                Features { $($name: self.$name || other.$name,)* limits: self.limits.or(other.limits) }
            }
        }
    };
}

/// Declares [`UniversalLimits`] from each limit's value in the specification.
macro_rules! universal_limits {
    ($($name:ident = $default:literal,)*) => {
        /// The limits of section 2.17 that spirv-val's `--max-` flags have replaced.
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
        pub struct UniversalLimits {
            $(pub $name: Option<u32>,)*
        }

        impl UniversalLimits {
            $(
                #[inline]
                pub fn $name(&self) -> usize {
                    self.$name.unwrap_or($default) as usize
                }
            )*

            fn or(self, other: UniversalLimits) -> UniversalLimits {
                UniversalLimits { $($name: self.$name.or(other.$name),)* }
            }

            pub const SPECIFIED: UniversalLimits = UniversalLimits { $($name: None,)* };
        }
    };
}

universal_limits! {
    struct_members = 16_383,
    struct_depth = 255,
    local_variables = 524_287,
    global_variables = 65_535,
    switch_branches = 16_383,
    function_args = 255,
    control_flow_nesting_depth = 1023,
    access_chain_indexes = 255,
    id_bound = 4_194_303,
}

features! {
    relaxed_block_layout,
    uniform_buffer_standard_layout,
    scalar_block_layout,
    workgroup_scalar_block_layout,
    skip_block_layout,
    relax_logical_pointer,
    relax_struct_store,
    /// The execution mode `LocalSizeId` is allowed.
    local_size_id,
    allow_offset_texture_operand,
    /// Bit instructions take integers of other widths than 32.
    bitwise_of_any_width,
    before_hlsl_legalization,
}

impl Features {
    /// Those of a Vulkan device that `has` at least one of some ways to enable each.
    pub(super) fn of_device(has: impl Fn(&[Enable]) -> bool) -> Features {
        let is_true = |structure, member| has(&[Enable::True(structure, member)]);
        Features {
            relaxed_block_layout: has(&[
                Enable::Version(1),
                Enable::Extension("VK_KHR_relaxed_block_layout"),
            ]),
            uniform_buffer_standard_layout: is_true(
                "Vulkan12Features",
                "uniformBufferStandardLayout",
            ),
            scalar_block_layout: is_true("Vulkan12Features", "scalarBlockLayout"),
            workgroup_scalar_block_layout: is_true(
                "WorkgroupMemoryExplicitLayoutFeatures",
                "workgroupMemoryExplicitLayoutScalarBlockLayout",
            ),
            local_size_id: is_true("Vulkan13Features", "maintenance4"),
            allow_offset_texture_operand: is_true("Maintenance8Features", "maintenance8"),
            bitwise_of_any_width: is_true("Maintenance9Features", "maintenance9"),
            ..Features::default()
        }
    }
}
