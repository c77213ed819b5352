//! Inherent methods of other crates' types, which a user's trait must not replace in a kernel alone.
//!
//! rustc cannot be asked about them in an `impl` for a number or for many types. These are the stable
//! methods that take `self`, by each crate's rustdoc. Core's lists leave out those that kernels have.

macro_rules! names {
    ($($name:ident)*) => { &[$(stringify!($name)),*] };
}

pub(crate) const INTEGER: &[&str] = names! {
    carrying_mul_add checked_ilog checked_isqrt checked_next_multiple_of checked_signed_diff
    checked_sub_signed checked_sub_unsigned eq_ignore_ascii_case escape_ascii is_ascii
    is_ascii_alphabetic is_ascii_alphanumeric is_ascii_control is_ascii_digit is_ascii_graphic
    is_ascii_hexdigit is_ascii_lowercase is_ascii_punctuation is_ascii_uppercase is_ascii_whitespace
    make_ascii_lowercase make_ascii_uppercase overflowing_add_unsigned overflowing_div_euclid
    overflowing_rem_euclid overflowing_sub_signed overflowing_sub_unsigned saturating_sub_signed
    saturating_sub_unsigned strict_abs strict_add strict_add_signed strict_add_unsigned strict_div
    strict_div_euclid strict_mul strict_neg strict_pow strict_rem strict_rem_euclid strict_shl
    strict_shr strict_sub strict_sub_signed strict_sub_unsigned to_ascii_lowercase
    to_ascii_uppercase wrapping_div_euclid wrapping_rem_euclid wrapping_sub_signed
    wrapping_sub_unsigned
};

pub(crate) const FLOAT: &[&str] = names! { abs_sub classify };

pub(crate) const SLICE: &[&str] = names! {
    array_windows as_array as_chunks as_chunks_mut as_flattened as_flattened_mut as_mut_array
    as_mut_ptr as_mut_ptr_range as_ptr as_ptr_range as_rchunks as_rchunks_mut binary_search_by_key
    chunk_by chunk_by_mut concat connect element_offset eq_ignore_ascii_case escape_ascii
    first_chunk_mut get_disjoint_mut into_vec is_ascii is_sorted_by is_sorted_by_key join
    last_chunk_mut make_ascii_lowercase make_ascii_uppercase rchunks rchunks_exact rchunks_exact_mut
    rchunks_mut repeat rsplit rsplit_mut rsplitn rsplitn_mut select_nth_unstable
    select_nth_unstable_by select_nth_unstable_by_key sort_by_cached_key split split_at_checked
    split_at_mut_checked split_first_chunk split_first_chunk_mut split_inclusive split_inclusive_mut
    split_last_chunk split_last_chunk_mut split_mut split_off split_off_first split_off_first_mut
    split_off_last split_off_last_mut split_off_mut splitn splitn_mut strip_prefix strip_suffix
    to_ascii_lowercase to_ascii_uppercase to_vec trim_ascii trim_ascii_end trim_ascii_start
    utf8_chunks write_clone_of_slice write_copy_of_slice
};

pub(crate) const ARRAY: &[&str] = names! { each_mut };

pub(crate) const OPTION: &[&str] = names! {
    as_deref as_deref_mut as_mut_slice as_pin_mut as_pin_ref as_slice get_or_insert_default inspect
    iter_mut take_if transpose unzip
};

pub(crate) const RESULT: &[&str] = names! {
    and as_deref as_deref_mut as_mut as_ref cloned copied expect_err flatten inspect inspect_err
    is_err_and iter iter_mut map_or_else or transpose unwrap_err
};

pub(crate) const COMPLEX: &[&str] = names! {
    acos acosh asin asinh atan atanh cbrt cos cosh exp2 expf fdiv finv is_infinite is_normal log
    log10 log2 powc powf sin sinh tan tanh
};

#[cfg(feature = "half")]
pub(crate) const HALF: &[&str] = names! {
    classify copysign is_finite is_infinite is_nan is_normal is_sign_negative is_sign_positive
    signum to_be_bytes to_bits to_f32 to_f32_const to_f64 to_f64_const to_le_bytes to_ne_bytes
    total_cmp
};

#[cfg(feature = "glam")]
pub(crate) const GLAM: &[&str] = names! {
    abs abs_diff_eq add_mat2 add_mat3 add_mat4 all angle_between angle_to any any_orthogonal_vector
    any_orthonormal_pair any_orthonormal_vector as_dmat2 as_dmat3 as_dmat4 as_dquat as_dvec2
    as_dvec3 as_dvec4 as_i16vec2 as_i16vec3 as_i16vec4 as_i64vec2 as_i64vec3 as_i64vec4 as_i8vec2
    as_i8vec3 as_i8vec4 as_isizevec2 as_isizevec3 as_isizevec4 as_ivec2 as_ivec3 as_ivec4 as_mat2
    as_mat3 as_mat4 as_quat as_u16vec2 as_u16vec3 as_u16vec4 as_u64vec2 as_u64vec3 as_u64vec4
    as_u8vec2 as_u8vec3 as_u8vec4 as_usizevec2 as_usizevec3 as_usizevec4 as_uvec2 as_uvec3 as_uvec4
    as_vec2 as_vec3 as_vec3a as_vec4 bitmask ceil chebyshev_distance checked_add checked_add_signed
    checked_add_unsigned checked_div checked_manhattan_distance checked_mul checked_sub
    checked_sub_unsigned clamp_length clamp_length_max clamp_length_min cmpeq cmpge cmpgt cmple
    cmplt cmpne col col_mut conjugate copysign cos cross determinant diagonal distance
    distance_squared div_euclid div_scalar dot dot_into_vec element_product element_sum exp exp2
    extend floor fract fract_gl inverse inverse_or_zero is_finite is_finite_mask is_nan is_nan_mask
    is_near_identity is_negative_bitmask is_negative_mask is_normalized length length_recip
    length_squared lerp lerp_monotonic ln log2 manhattan_distance map max_element max_position
    midpoint min_element min_position move_towards mul_add mul_diagonal_scale mul_mat2 mul_mat3
    mul_mat4 mul_quat mul_scalar mul_transpose_vec2 mul_transpose_vec3 mul_transpose_vec3a
    mul_transpose_vec4 mul_vec2 mul_vec3 mul_vec3a mul_vec4 normalize normalize_and_length
    normalize_or normalize_or_zero perp perp_dot powf project project_onto project_onto_normalized
    project_point3 project_point3a recip reflect refract reject_from reject_from_normalized
    rem_euclid rotate rotate_angle rotate_axis rotate_towards rotate_x rotate_y rotate_z round row
    saturate saturating_add saturating_add_signed saturating_add_unsigned saturating_div
    saturating_mul saturating_sub saturating_sub_unsigned set set_row signum sin sin_cos slerp
    slerp_long smoothstep sqrt step sub_mat2 sub_mat3 sub_mat4 test to_angle to_array to_axis_angle
    to_cols_array to_cols_array_2d to_euler to_homogeneous to_rows_array
    to_scale_rotation_translation to_scaled_axis to_vec3 to_vec3a transform_point2 transform_point3
    transform_point3a transform_vector2 transform_vector3 transform_vector3a transpose
    transpose_mul_vec2 transpose_mul_vec3 transpose_mul_vec3a transpose_mul_vec4 trunc truncate
    try_inverse try_normalize with_w with_x with_y with_z wrapping_add wrapping_add_signed
    wrapping_add_unsigned wrapping_div wrapping_mul wrapping_sub wrapping_sub_unsigned
    write_cols_to_slice write_to_slice xyz
};

#[cfg(feature = "nalgebra")]
pub(crate) const NALGEBRA: &[&str] = names! {
    abs ad_mul ad_mul_to ad_solve_lower_triangular ad_solve_lower_triangular_mut
    ad_solve_lower_triangular_unchecked ad_solve_lower_triangular_unchecked_mut
    ad_solve_upper_triangular ad_solve_upper_triangular_mut ad_solve_upper_triangular_unchecked
    ad_solve_upper_triangular_unchecked_mut add_scalar add_scalar_mut add_to adjoint adjoint_mut
    adjoint_to amax amin angle append_nonuniform_scaling append_nonuniform_scaling_mut
    append_scaling append_scaling_mut append_translation append_translation_mut apply apply_into
    apply_metric_distance apply_norm argmax argmin as_mut_ptr as_mut_slice as_ptr as_scalar
    as_scalar_mut as_slice as_view as_view_mut axcpy axpy bidiagonalize camax camin cap_magnitude
    cast cdpy cholesky clone_owned clone_owned_sum cmpy col_piv_qr column column_iter
    column_iter_mut column_mean column_mut column_part column_part_mut column_product column_sum
    column_variance columns columns_generic columns_generic_mut columns_generic_with_step
    columns_generic_with_step_mut columns_mut columns_range columns_range_mut columns_range_pair
    columns_range_pair_mut columns_with_step columns_with_step_mut complex_eigenvalues component_div
    component_div_assign component_div_mut component_mul component_mul_assign component_mul_mut
    compress_columns compress_rows compress_rows_tr conjugate conjugate_mut conjugate_transform_mut
    conjugate_transpose conjugate_transpose_to convolve_full convolve_same convolve_valid copy_from
    copy_from_slice cross cross_matrix determinant diagonal dot dotc eigenvalues exp fill
    fill_column fill_diagonal fill_lower_triangle fill_lower_triangle_with_upper_triangle fill_row
    fill_upper_triangle fill_upper_triangle_with_lower_triangle fill_with fill_with_identity
    fixed_columns fixed_columns_mut fixed_columns_with_step fixed_columns_with_step_mut fixed_resize
    fixed_rows fixed_rows_mut fixed_rows_with_step fixed_rows_with_step_mut fixed_slice
    fixed_slice_mut fixed_slice_with_steps fixed_slice_with_steps_mut fixed_view fixed_view_mut
    fixed_view_with_steps fixed_view_with_steps_mut fold fold_with full_piv_lu gemm gemm_ad gemm_tr
    gemv gemv_ad gemv_tr generic_slice generic_slice_mut generic_slice_with_steps
    generic_slice_with_steps_mut generic_view generic_view_mut generic_view_with_steps
    generic_view_with_steps_mut ger ger_symm gerc get get_mut hegemv hegerc hermitian_part
    hessenberg iamax iamax_full iamin icamax icamax_full imax imin inf inf_sup insert_column
    insert_columns insert_fixed_columns insert_fixed_rows insert_row insert_rows into_owned
    into_owned_sum into_scalar is_empty is_identity is_invertible is_orthogonal
    is_special_orthogonal is_square iter iter_mut kronecker lblt len lerp lower_triangle lp_norm lu
    magnitude magnitude_squared map map_diagonal map_with_location mean metric_distance mul_to ncols
    neg_mut norm norm_squared normalize normalize_mut nrows one_norm perp polar pow pow_mut
    prepend_nonuniform_scaling prepend_nonuniform_scaling_mut prepend_scaling prepend_scaling_mut
    prepend_translation prepend_translation_mut product pseudo_inverse push qr quadform quadform_tr
    quadform_tr_with_workspace quadform_with_workspace rank relative_eq remove_column remove_columns
    remove_columns_at remove_columns_generic remove_fixed_columns remove_fixed_rows remove_row
    remove_rows remove_rows_at remove_rows_generic reshape_generic resize resize_generic
    resize_horizontally resize_horizontally_mut resize_mut resize_vertically resize_vertically_mut
    row row_iter row_iter_mut row_mean row_mean_tr row_mut row_part row_part_mut row_product
    row_product_tr row_sum row_sum_tr row_variance row_variance_tr rows rows_generic
    rows_generic_mut rows_generic_with_step rows_generic_with_step_mut rows_mut rows_range
    rows_range_mut rows_range_pair rows_range_pair_mut rows_with_step rows_with_step_mut scale
    scale_mut schur select_columns select_rows set_column set_diagonal set_magnitude
    set_partial_diagonal set_row shape shape_generic simd_cap_magnitude simd_try_normalize
    simd_try_normalize_mut singular_values singular_values_unordered slerp slice slice_mut
    slice_range slice_range_mut slice_with_steps slice_with_steps_mut solve_lower_triangular
    solve_lower_triangular_mut solve_lower_triangular_unchecked solve_lower_triangular_unchecked_mut
    solve_lower_triangular_with_diag_mut solve_lower_triangular_with_diag_unchecked_mut
    solve_upper_triangular solve_upper_triangular_mut solve_upper_triangular_unchecked
    solve_upper_triangular_unchecked_mut stride strides sub_to sum sup svd svd_unordered swap
    swap_columns swap_rows sygemv syger symmetric_eigen symmetric_eigenvalues symmetric_part
    symmetric_tridiagonalize to_homogeneous to_scalar tr_copy_from tr_dot tr_mul tr_mul_to
    tr_solve_lower_triangular tr_solve_lower_triangular_mut tr_solve_lower_triangular_unchecked
    tr_solve_lower_triangular_unchecked_mut tr_solve_upper_triangular tr_solve_upper_triangular_mut
    tr_solve_upper_triangular_unchecked tr_solve_upper_triangular_unchecked_mut trace
    transform_point transform_vector transpose transpose_mut transpose_to try_cast try_inverse
    try_inverse_mut try_normalize try_normalize_mut try_polar try_schur try_set_magnitude try_svd
    try_svd_unordered try_symmetric_eigen udu unscale unscale_mut upper_triangle variance
    vector_to_matrix_index view view_mut view_range view_range_mut view_with_steps
    view_with_steps_mut xx xxx xxy xxz xy xyx xyy xyz xz xzx xzy xzz yx yxx yxy yxz yy yyx yyy yyz
    yz yzx yzy yzz zip_apply zip_fold zip_map zip_zip_apply zip_zip_map zx zxx zxy zxz zy zyx zyy
    zyz zz zzx zzy zzz
};
