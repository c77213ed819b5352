//! Ordinary kernels lose their checks, arrays and 64-bit indices, and keep their results and faults.

use anykern::__private::Slot;
use anykern::Error;
use anykern::prelude::*;
use anykern_core::backend::Capabilities;
use anykern_core::ir::{Inst, Module, Space, Type};
use anykern_core::kernel::{Input, KernelSource};
use anykern_core::passes;

/// Declares kernels over an `n` by `n` matrix, which each read all the way to its last element.
macro_rules! over_a_matrix {
    ($($name:ident |$i:ident, $j:ident, $a:ident, $n:ident| $body:block)*) => {
        $(
            #[kernel]
            fn $name(t: Thread, $a: &[u32], $n: usize) -> u32 {
                let [$i, $j] = t.coords();
                $body
            }
        )*

        #[test]
        fn nothing_is_left_but_loads_and_narrow_arithmetic() {
            $(assert_lean(&fast_form($name::__call));)*
        }

        #[test]
        fn a_fast_form_serves_only_the_launches_that_it_suits() {
            for device in crate::devices() {
                $(launch_on_sizes($name, |a, n| $name::on(&device).grid([n, n]).collect(a, n));)*
            }
        }
    };
}

over_a_matrix! {
    stencil |i, j, a, n| {
        if i == 0 || j == 0 || i + 1 == n || j == n - 1 {
            return a[i * n + j];
        }
        a[(i - 1) * n + j] + a[(i + 1) * n + j] + a[i * n + j - 1] + a[i * n + j + 1]
    }
    periodic |i, j, a, n| {
        a[(i + 1) % n * n + j] + a[i * n + (j + n - 1) % n] + a[if j == 0 { n - 1 } else { j - 1 }]
    }
    clamped |i, j, a, n| {
        let near = |x: usize, step: i32| (x as i32 + step).clamp(0, n as i32 - 1) as usize;
        let mut around = [0; 9];
        for dy in -1..=1 {
            for dx in -1..=1 {
                around[(3 * dy + dx + 4) as usize] = a[near(i, dy) * n + near(j, dx)];
            }
        }
        around.iter().zip([1, 2, 1, 2, 4, 2, 1, 2, 1]).map(|(x, weight)| x * weight).sum()
    }
    row_times_column |i, j, a, n| {
        a[i * n..(i + 1) * n].iter().zip(a[j..].iter().step_by(n)).map(|(x, y)| x * y).sum()
    }
    strided |i, j, a, n| {
        let (mut sum, mut at) = (0, j);
        for _ in 0..n {
            sum += a[at];
            at += n;
        }
        sum + (i..n * n).step_by(n).map(|k| a[k]).sum::<u32>()
    }
    triangular |i, j, a, n| {
        let mut sum = 0;
        for k in 0..=j {
            sum += a[i * n + (j - k)];
        }
        for k in (1..=n).rev() {
            sum = sum / 2 + a[k - 1];
        }
        sum
    }
    filtered |i, j, a, n| {
        let larger = a.iter().filter(|&&x| x > a[i * n + j]);
        larger.enumerate().map(|(rank, x)| x + rank as u32).sum()
    }
    bisected |i, j, a, n| {
        let (mut low, mut high) = (0, n * n);
        while low < high {
            let middle = (low + high) / 2;
            if a[middle] < a[i * n + j] { low = middle + 1 } else { high = middle }
        }
        low as u32
    }
}

/// The form of a kernel for a matrix of 100 by 100, on a target with SIMD lanes.
fn fast_form<K: KernelSource>(_: fn(Thread, &[u32], usize, Slot<K>) -> u32) -> Module {
    let mut kernel = K::lower().unwrap();
    let bounds = |input: &Input| match input {
        Input::Index => (0, 9999),
        Input::Coordinate(_) => (0, 99),
        Input::Len(_) => (10_000, 10_000),
        _ => (100, 100),
    };
    let launch: Vec<_> = kernel.signature.inputs.iter().map(bounds).collect();
    passes::optimise(&mut kernel.module);
    let target = Capabilities { lanes: true, ..Capabilities::ALL };
    passes::fast_variant(&kernel.module, &launch, &target).expect("there is a fast form").0
}

fn assert_lean(module: &Module) {
    let entry = module.function(module.entry);
    entry.body.walk(&mut |statement| {
        let inst = &statement.inst;
        assert!(!matches!(inst, Inst::Check { .. } | Inst::Call { .. }), "{inst:?} in\n{module}");
        assert!(inst.results().iter().all(|&v| entry.ty(v) != Type::I64), "{inst:?} in\n{module}");
    });
    assert!(module.memories.iter().all(|m| matches!(m.space, Space::Global { .. })), "{module}");
}

fn launch_on_sizes(
    on_host: fn(Thread, &[u32], usize) -> u32,
    launch: impl Fn(&[u32], usize) -> anykern::Result<Vec<u32>>,
) {
    for n in [8, 12, 9, 1] {
        let a: Vec<u32> = (0..n * n).map(|k| (k * 37 % 101) as u32).collect();
        let expected = (0..n * n).map(|k| on_host(Thread::at([k / n, k % n], [n, n]), &a, n));
        assert_eq!(launch(&a, n).unwrap(), expected.collect::<Vec<_>>());
    }
    assert!(matches!(launch(&[1; 48], 7), Err(Error::Fault { .. })));
}

/// Hashes the items of ranges that end near the end of their type.
#[kernel]
fn ranges_near_the_end(t: Thread, end: i32, step: usize) -> u64 {
    let (start, mut hash) = (end.saturating_sub(t.index() as i32), 0u64);
    let mut add = |item: i64| hash = hash.wrapping_mul(31).wrapping_add(item as u64);
    for k in start..=end {
        add(k.into());
    }
    (start..=end).rev().for_each(|k| add(k.into()));
    (start as u32..=end as u32).take(20).for_each(|k| add(k.into()));
    (start..end).step_by(step).for_each(|k| add(k.into()));
    let mut steps = (start as u8..end as u8).step_by(step);
    steps.next_back().into_iter().for_each(|k| add(k.into()));
    steps.for_each(|k| add(k.into()));
    hash
}

#[test]
fn a_loop_that_was_plain_for_one_launch_still_stops_before_it_wraps() {
    for device in crate::devices() {
        for end in [100, i32::MAX, i32::MIN + 3, -1] {
            for step in [3, 257, 1 << 32, usize::MAX] {
                let expected =
                    (0..12).map(|i| ranges_near_the_end(Thread::at([i], [12]), end, step));
                let found = ranges_near_the_end::on(&device).grid(12).collect(end, step).unwrap();
                assert_eq!(found, expected.collect::<Vec<_>>(), "to {end} by {step}");
            }
        }
    }
}
