//! Small programs of the kinds that kernel compilers get wrong. Each file says which fault it shows.
#![allow(clippy::all, reason = "each is written the awkward way on purpose")]

mod array_copy_semantics;
mod bit_counts_of_zero;
mod bool_ops;
mod closures;
mod continue_in_match_in_loop;
mod dynamic_index_local_array;
mod early_return_nested_loops;
mod evaluation_order_assignment;
mod float_literal_precision;
mod float_remainder;
mod float_to_int_saturating;
mod generics_and_const_generics;
mod i32_min_literal;
mod inclusive_range_to_max;
mod iterator_adapters;
mod keyword_identifiers;
mod labelled_break_continue;
mod literals_64_bit;
mod loop_bounds_evaluated_once;
mod loop_break_value;
mod match_ranges_guards;
mod min_max_nan;
mod mul_add_contraction;
mod mut_ref_array_element;
mod nan_not_equal;
mod narrow_int_wrap;
mod negative_zero;
mod operator_overloading;
mod option_enum_payload;
mod oversize_shift;
mod powi_negative_base;
mod rem_euclid;
mod rotate;
mod round_half_away;
mod shadowing_loop_variable;
mod shadowing_same_scope;
mod short_circuit_side_effects;
mod signed_div_rem;
mod signed_overflow_wraps;
mod struct_copy;
mod tuple_swap;
mod variable_reinit_per_iteration;

use crate::devices;
use anykern::prelude::*;

fn inputs() -> Vec<u32> {
    (0..64).chain([255, 256, 65_535, (1 << 31) - 1, 1 << 31, u32::MAX]).collect()
}

macro_rules! compare_with_the_host {
    ($($name:ident)*) => {$(
        #[test]
        fn $name() {
            #[kernel]
            fn each(x: &u32) -> u64 {
                $name::case(*x)
            }

            let inputs = inputs();
            for device in devices() {
                let results = each::on(&device).collect(&inputs).unwrap();
                assert_eq!(results.len(), inputs.len());
                for (x, found) in inputs.iter().zip(results) {
                    assert_eq!(found, each(x), "for {x} on {device}");
                }
            }
        }
    )*};
}

compare_with_the_host! {
    array_copy_semantics bit_counts_of_zero bool_ops closures continue_in_match_in_loop
    dynamic_index_local_array early_return_nested_loops evaluation_order_assignment
    float_literal_precision float_remainder float_to_int_saturating generics_and_const_generics
    i32_min_literal inclusive_range_to_max iterator_adapters keyword_identifiers
    labelled_break_continue literals_64_bit loop_bounds_evaluated_once loop_break_value
    match_ranges_guards min_max_nan mul_add_contraction mut_ref_array_element nan_not_equal
    narrow_int_wrap negative_zero operator_overloading option_enum_payload oversize_shift
    powi_negative_base rem_euclid rotate round_half_away shadowing_loop_variable
    shadowing_same_scope short_circuit_side_effects signed_div_rem signed_overflow_wraps
    struct_copy tuple_swap variable_reinit_per_iteration
}
