//! Which of Khronos's enumerants and extensions MLIR 22 can read. Text with any other is read here
//! too, since a decoded binary may have it. A test asks mlir-opt about each one.

use spvweld_spec::Extension;
use spvweld_spec::grammar::Kind;

use super::EnumDef;

const EXTENSIONS: &str = "\
    SPV_ALTERA_blocking_pipes SPV_AMD_gpu_shader_half_float_fetch SPV_AMD_shader_ballot \
    SPV_AMD_shader_early_and_late_fragment_tests SPV_AMD_shader_explicit_vertex_parameter \
    SPV_AMD_shader_fragment_mask SPV_AMD_shader_image_load_store_lod \
    SPV_AMD_texture_gather_bias_lod SPV_ARM_graph SPV_ARM_tensors \
    SPV_EXT_demote_to_helper_invocation SPV_EXT_descriptor_indexing \
    SPV_EXT_fragment_fully_covered SPV_EXT_fragment_invocation_density \
    SPV_EXT_fragment_shader_interlock SPV_EXT_mesh_shader SPV_EXT_physical_storage_buffer \
    SPV_EXT_replicated_composites SPV_EXT_shader_atomic_float16_add \
    SPV_EXT_shader_atomic_float_add SPV_EXT_shader_atomic_float_min_max \
    SPV_EXT_shader_image_int64 SPV_EXT_shader_stencil_export SPV_EXT_shader_viewport_index_layer \
    SPV_GOOGLE_decorate_string SPV_GOOGLE_hlsl_functionality1 SPV_GOOGLE_user_type \
    SPV_INTEL_arbitrary_precision_fixed_point SPV_INTEL_arbitrary_precision_floating_point \
    SPV_INTEL_arbitrary_precision_integers SPV_INTEL_bfloat16_conversion \
    SPV_INTEL_cache_controls SPV_INTEL_debug_module SPV_INTEL_device_side_avc_motion_estimation \
    SPV_INTEL_float_controls2 SPV_INTEL_fp_fast_math_mode SPV_INTEL_fpga_buffer_location \
    SPV_INTEL_fpga_cluster_attributes SPV_INTEL_fpga_loop_controls \
    SPV_INTEL_fpga_memory_accesses SPV_INTEL_fpga_memory_attributes SPV_INTEL_fpga_reg \
    SPV_INTEL_function_pointers SPV_INTEL_inline_assembly SPV_INTEL_io_pipes \
    SPV_INTEL_kernel_attributes SPV_INTEL_long_constant_composite SPV_INTEL_loop_fuse \
    SPV_INTEL_media_block_io SPV_INTEL_memory_access_aliasing SPV_INTEL_optnone \
    SPV_INTEL_shader_integer_functions2 SPV_INTEL_split_barrier SPV_INTEL_subgroups \
    SPV_INTEL_tensor_float32_conversion SPV_INTEL_unstructured_loop_controls \
    SPV_INTEL_usm_storage_classes SPV_INTEL_variable_length_array SPV_INTEL_vector_compute \
    SPV_KHR_16bit_storage SPV_KHR_8bit_storage SPV_KHR_bfloat16 SPV_KHR_bit_instructions \
    SPV_KHR_cooperative_matrix SPV_KHR_device_group SPV_KHR_expect_assume SPV_KHR_float_controls \
    SPV_KHR_fragment_shader_barycentric SPV_KHR_fragment_shading_rate \
    SPV_KHR_integer_dot_product SPV_KHR_linkonce_odr SPV_KHR_multiview \
    SPV_KHR_no_integer_wrap_decoration SPV_KHR_non_semantic_info SPV_KHR_physical_storage_buffer \
    SPV_KHR_post_depth_coverage SPV_KHR_ray_cull_mask SPV_KHR_ray_query SPV_KHR_ray_tracing \
    SPV_KHR_shader_atomic_counter_ops SPV_KHR_shader_ballot SPV_KHR_shader_clock \
    SPV_KHR_shader_draw_parameters SPV_KHR_storage_buffer_storage_class SPV_KHR_subgroup_rotate \
    SPV_KHR_subgroup_uniform_control_flow SPV_KHR_subgroup_vote SPV_KHR_terminate_invocation \
    SPV_KHR_uniform_group_instructions SPV_KHR_variable_pointers SPV_KHR_vulkan_memory_model \
    SPV_KHR_workgroup_memory_explicit_layout SPV_NVX_multiview_per_view_attributes \
    SPV_NV_bindless_texture SPV_NV_compute_shader_derivatives SPV_NV_cooperative_matrix \
    SPV_NV_fragment_shader_barycentric SPV_NV_geometry_shader_passthrough SPV_NV_ray_tracing \
    SPV_NV_ray_tracing_motion_blur SPV_NV_sample_mask_override_coverage \
    SPV_NV_shader_image_footprint SPV_NV_shader_sm_builtins SPV_NV_shader_subgroup_partitioned \
    SPV_NV_shading_rate SPV_NV_stereo_view_rendering SPV_NV_viewport_array2";

pub fn is_extension_in_mlir(extension: Extension) -> bool {
    EXTENSIONS.split(' ').any(|name| name == extension.name())
}

impl EnumDef {
    /// Whether MLIR 22 has a name for `value`, or for each of its flags.
    pub fn is_in_mlir(&self, value: u32) -> bool {
        let Some(kind) = self.cases.kind else { return self != &super::enums::QUAD_SWAP_DIRECTION };
        match self.cases.are_flags {
            true => {
                (0..32).map(|bit| value & 1 << bit).all(|flag| flag == 0 || has_case(kind, flag))
            }
            false => has_case(kind, value),
        }
    }
}

/// For a `value` that Khronos has.
fn has_case(kind: Kind, value: u32) -> bool {
    match kind {
        Kind::ExecutionMode => matches!(
            value,
            0..=39 | 4421..=4463 | 5017..=5027 | 5079..=5084 | 5269..=5371 | 5618..=5903 | 6154
            | 6417
        ),
        Kind::ExecutionModel => matches!(value, 0..=6 | 5313..=5365),
        Kind::LoopControl => matches!(value, 0..=8388608),
        Kind::StorageClass => matches!(value, 0..=12 | 5328..=5349 | 5402 | 5605..=5937),
        Kind::FPFastMathMode => matches!(value, 0..=131072),
        Kind::Capability => matches!(
            value,
            0..=71 | 4174..=4191 | 4422..=4472 | 4478..=4479 | 5008..=5055 | 5116..=5118
            | 5249..=5265 | 5282..=5312 | 5340..=5353 | 5363..=5379 | 5390 | 5568..=5906 | 5910
            | 5920..=5935 | 5943..=6026 | 6033..=6141 | 6400..=6425 | 6441
        ),
        Kind::BuiltIn => matches!(
            value,
            0..=43 | 4416..=4444 | 4992..=5014 | 5253..=5264 | 5286..=5334 | 5351..=5352
            | 5374..=5377 | 6021
        ),
        Kind::Decoration => matches!(
            value,
            0..=47 | 4469..=4470 | 4999 | 5248..=5271 | 5285..=5356 | 5398..=5401 | 5599..=5836 | 5899..=5907
            | 5914..=5915 | 5921..=6140 | 6442..=6443
        ),
        Kind::LinkageType => matches!(value, 0..=2),
        Kind::Dim => matches!(value, 0..=6),
        _ => true,
    }
}

#[cfg(test)]
mod tests {
    use test_support::Peer;

    use super::*;
    use crate::attributes::enums;

    #[test]
    #[ignore = "needs mlir-opt-22"]
    fn mlir_reads_exactly_these() {
        let of_the_dialect = enums::ALL.iter().filter(|def| def.name.starts_with("spirv."));
        let enumerants = of_the_dialect.flat_map(|def| {
            def.names().map(|name| {
                (
                    format!("#{}<{name}>", def.name),
                    def.value(name).is_some_and(|it| def.is_in_mlir(it)),
                )
            })
        });
        let extensions =
            Extension::all().map(|it| (format!("#spirv.ext<{it}>"), is_extension_in_mlir(it)));
        let cases: Vec<_> = enumerants.chain(extensions).collect();
        let parts: Vec<_> = cases
            .iter()
            .map(|(text, _)| format!("module attributes {{a.b = {text}}} {{}}\n"))
            .collect();
        let printed = Peer::MLIR_OPT.pipe("--split-input-file", parts.join("// -----\n")).text();
        let wrong: Vec<_> =
            cases.iter().filter(|(text, is_known)| printed.contains(text) != *is_known).collect();
        assert!(wrong.is_empty(), "{wrong:?}");
        assert!(EXTENSIONS.split(' ').all(|name| Extension::named(name).is_some()));
    }
}
