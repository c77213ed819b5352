//! What would panic on the host is an error with the panic's message and line.

use anykern::prelude::*;

/// Each body must fault for `x = 7` alone.
macro_rules! faults {
    ($(fn $name:ident($x:ident) $body:block => $text:literal)*) => {$(
        #[test]
        fn $name() {
            #[kernel]
            fn case($x: &i32) -> i32 $body
            for device in crate::devices() {
                assert_eq!(case::on(&device).collect(&[1, 2]).unwrap(), [case(&1), case(&2)]);
                let error = case::on(&device).collect(&[1, 7, 2]).unwrap_err().to_string();
                assert!(error.contains($text) && error.contains("faults.rs:"), "on {device}: {error}");
            }
        }
    )*};
}

faults! {
    fn local_index(x) { [*x; 5][*x as usize] } => "index out of bounds: the len is 5 but the index is 7"
    fn range_end(x) { [1, 2, 3][..*x as usize].len() as i32 } => "range end index 7 out of range for slice of length 3"
    fn range_order(x) { [0; 9][*x as usize..4].len() as i32 } => "slice index starts at 7 but ends at 4"
    fn division(x) { 10 / (x - 7) } => "attempt to divide by zero"
    fn remainder_overflow(x) { i32::MIN % (6 - x) } => "attempt to calculate the remainder with overflow"
    fn unwrap(x) { (*x < 7).then_some(1).unwrap() } => "called `Option::unwrap()` on a `None` value"
    fn expect(x) { (*x < 7).then_some(1).expect("{small}") } => "{small}"
    fn assert(x) { assert!(*x < 7); 0 } => "assertion failed: *x < 7"
    fn assert_eq(x) { assert_eq!((x / 7, true), (0, true), "at {}", x); 0 } => "at 7 (left: (1, true), right: (0, true))"
    fn formatted(x) { if *x == 7 { panic!("{x} and {0}, {{{half}}}", -x, half = 0.5) } else { 0 } } => "7 and -7, {0.5}"
    fn unreachable(x) { match x { 1 | 2 => 0, _ => unreachable!() } } => "entered unreachable code"
    fn clamp(x) { 1.clamp(*x, 5) } => "min > max"
}

#[test]
fn the_line_is_inside_the_helper() {
    #[device]
    fn third(values: &[u32]) -> (u32, u32) {
        (values[2], line::HERE)
    }
    mod line {
        pub(super) const HERE: u32 = line!() - 3;
    }
    #[kernel]
    fn caller(len: &usize) -> (u32, u32) {
        third(&[1, 2, 3][..*len])
    }
    for device in crate::devices() {
        let error = caller::on(&device).collect(&[3, 2]).unwrap_err().to_string();
        assert!(error.contains(&format!("faults.rs:{}", line::HERE)), "on {device}: {error}");
    }
}

#[test]
fn both_arms_lead_to_a_panic_unless_they_return() {
    #[kernel]
    fn case(x: &u32, out: &mut u32, table: &[u32]) {
        let left = if x % 2 == 0 {
            for n in table {
                if n == x {
                    return *out = 1;
                }
            }
            x / 3
        } else {
            for n in table {
                if n + 1 == *x {
                    return *out = 2;
                }
            }
            x * 5
        };
        panic!("{left} is left");
    }

    for device in crate::devices() {
        let mut out = [0; 4];
        case::on(&device).run(&[2, 3, 4, 5], &mut out, &[2, 4]).unwrap();
        assert_eq!(out, [1, 2, 1, 2], "on {device}");
        let error = case::on(&device).run(&[2, 3, 7, 5], &mut out, &[2, 4]).unwrap_err();
        assert!(error.to_string().contains("35 is left"), "on {device}: {error}");
    }
}
