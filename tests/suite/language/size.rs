//! Nested calls cost what their text does, and not what inlining them all would.

use anykern::prelude::*;

/// Each function names the next four times, with variables of its own, and runs one of those calls.
macro_rules! nest {
    ($last:ident) => {
        #[device]
        fn $last(state: &mut [u32; 3], _: &[u32], x: u32) -> Option<[u32; 2]> {
            state[1] ^= x;
            (x % 5 != 0).then_some([state[0], x])
        }
    };
    ($name:ident $next:ident $($rest:ident)*) => {
        #[device]
        fn $name(state: &mut [u32; 3], table: &[u32], x: u32) -> Option<[u32; 2]> {
            let (mut own, y) = ([x, state[2], 1], x.wrapping_mul(0x9e37_79b9).rotate_left(7));
            let found = match y % 4 {
                0 => $next(&mut own, table, y),
                1 => $next(state, table, y),
                2 => $next(&mut [y; 3], &table[..], x),
                _ => $next(&mut own, table, y ^ table[x as usize % table.len()]),
            };
            state[x as usize % 3] ^= own[1];
            found.map(|[a, b]| [b, a ^ y])
        }
        nest!($next $($rest)*);
    };
}

nest!(f0 f1 f2 f3 f4 f5 f6 f7 f8 f9 f10 f11 f12 f13 f14 f15 f16 f17 f18 f19);

#[kernel]
fn deep(x: &u32, table: &[u32]) -> (Option<[u32; 2]>, [u32; 3]) {
    let mut state = [1, 2, 3];
    (f0(&mut state, table, *x), state)
}

/// Generated code numbers its helpers, and so comes to this name.
#[device]
fn f32(x: f32) -> f32 {
    f32::from(2_u8) * x.min(f32::MAX)
}

cases! {
    fn a_helper_may_have_the_name_of_a_primitive_type(x) -> f32 {
        f32(x as f32) + [1.5].map(self::f32)[0]
    }
}

#[test]
fn twenty_levels_of_four_calls() {
    assert_agrees!(deep, super::seeds(), &[5, 6, 7]);
}
