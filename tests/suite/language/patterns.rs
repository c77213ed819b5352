//! Patterns of every kind.

use super::sample;
use anykern::prelude::*;

#[derive(Clone, Copy, Debug, PartialEq, DeviceType)]
enum Shape {
    Point,
    Circle(u32),
    Box { width: u32, height: u32 },
}

#[derive(Clone, Copy, DeviceType)]
#[repr(i16)]
enum Level {
    Low = -3,
    Middle,
    High = 400,
}

const UNIT: Shape = Shape::Box { width: 1, height: 1 };
const LIMIT: u32 = 12;

#[device]
fn shape(x: u32) -> Shape {
    match x % 3 {
        0 => Shape::Point,
        1 => Shape::Circle(x),
        _ => Shape::Box { width: x % 4, height: x % 2 },
    }
}

cases! {
    fn variants_and_constants(x) -> (u32, i32) {
        use Shape::*;
        let area = match shape(x) {
            UNIT => 1000,
            Point => 0,
            Circle(r @ (1..=LIMIT | 100)) => 3 * r * r,
            Circle(n) | Box { width: n, height: 0 } => n,
            Box { width, .. } => width + 50,
        };
        (area, [Level::Low, Level::Middle, Level::High][x as usize % 3] as i32)
    }

    fn a_guard_tries_each_alternative(x) -> (u32, u32) {
        let mut tries = 0;
        let found = match (x % 4, x % 7) {
            (n, _) | (_, n) if { tries += 1; n > 2 } => n,
            _ => 99,
        };
        (found, tries)
    }

    fn slices(x) -> (u32, [u32; 5], [u32; 7]) {
        let mut a = sample(x);
        let picked = match &a[..x as usize % 6] {
            [] => 0,
            [only] => *only,
            [1..=5, middle @ .., last] => middle.len() as u32 * 100 + last,
            &[first, .., 3 | 4] | &[_, first] => first + 1000,
            [_, rest @ ..] => rest[1],
        };
        let [_, inner @ .., _] = a;
        let [first, ref mut others @ ..] = a;
        others[x as usize % 6] += first;
        (picked, inner, a)
    }

    fn bindings_by_reference(x) -> (Shape, (u32, u32)) {
        let (mut s, mut pair) = (shape(x), (x, 1));
        match &mut s {
            Shape::Circle(r) => *r += 1,
            Shape::Box { width, height } => std::mem::swap(width, height),
            whole => *whole = Shape::Circle(0),
        }
        let (ref mut a, ref b) = pair;
        *a += *b;
        let &(mut copy, _) = &pair;
        copy += 5;
        (pair.1, _) = (copy, 0);
        (s, pair)
    }

    fn let_else_and_chains(x) -> u32 {
        let Shape::Box { width, height } = shape(x) else { return x + matches!(shape(x), Shape::Circle(4..)) as u32 };
        if let Some(less) = width.checked_sub(1) && less > 0 && let Shape::Circle(r) = shape(less + x) {
            r * 1000
        } else if let 1 = height {
            7
        } else {
            8
        }
    }

    fn many_arms(x) -> (i32, f32) {
        let table = match x as i32 - 3 {
            i32::MIN..-1 => 1, -1 => 2, 0 => 3, 1 => 5, 2 => 8, 3 => 13, 4 => 21, 5 => 34, 6 => 55, 7 => 89,
            8 if x > 100 => 0, 8 | 9 => 144, 10 => 233, n @ 11..=15 => -n, _ => 0,
        };
        (table, match x as f32 / 2.0 { 0.5 => -1.0, ..2.0 => -2.0, other => other })
    }
}
