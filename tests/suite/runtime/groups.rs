//! Shared memory, barriers and collectives.

use super::assert_fails;
use super::kernels::exercise;
use crate::devices;
use anykern::prelude::*;

#[kernel]
fn reverse_blocks(t: Thread, x: &mut u32) {
    let mut tile = t.shared::<[u32; 256]>();
    tile[t.local_index()] = *x;
    t.barrier();
    *x = tile[255 - t.local_index()];
}

#[test]
fn threads_of_a_group_share_memory() {
    let expected: Vec<u32> = (0..768).map(|i| i ^ 255).collect();
    for device in devices() {
        let mut x = Vec::from_iter(0..768);
        reverse_blocks::on(&device).group(256).run(&mut x).unwrap();
        assert_eq!(x, expected, "{device}");
        assert_fails!(reverse_blocks::on(&device).run(&mut x), Shape, ".group(");
        assert_fails!(reverse_blocks::on(&device).group(100).run(&mut x), Shape, "[100]");
    }
}

#[kernel]
fn whereabouts(t: Thread) -> ([usize; 3], [[usize; 3]; 3]) {
    let flat = [t.local_index(), t.group_index(), t.group_size()];
    (flat, [t.local_coords(), t.group_coords(), t.group_shape()])
}

#[test]
fn a_thread_knows_its_place_in_its_group() {
    let (grid, group) = ([4, 6, 10], [2, 3, 5]);
    let expected = (0..240).map(|i| {
        let at = [i / 60, i / 10 % 6, i % 10];
        let (local, of) =
            ([0, 1, 2].map(|a| at[a] % group[a]), [0, 1, 2].map(|a| at[a] / group[a]));
        let flat = [(local[0] * 3 + local[1]) * 5 + local[2], (of[0] * 2 + of[1]) * 2 + of[2], 30];
        (flat, [local, of, group])
    });
    let expected: Vec<_> = expected.collect();
    for device in devices() {
        let found = whereabouts::on(&device).grid(grid).group(group).collect().unwrap();
        assert_eq!(found, expected, "{device}");
    }
    let alone = ([0, 83, 1], [[0; 3], [1, 2, 3], [1; 3]]);
    assert_eq!(whereabouts(Thread::at([1, 2, 3], grid)), alone, "the host has groups of one");
}

#[derive(Clone, Copy, Debug, PartialEq, DeviceType)]
struct Mixed {
    byte: u8,
    wide: f64,
    maybe: Option<i16>,
    pair: [bool; 2],
}

#[kernel]
fn pass_on(t: Thread, x: &Mixed) -> (Mixed, Mixed) {
    let mut ring = t.shared::<[Mixed; 7]>();
    let mut first = t.shared::<Mixed>();
    let untouched = ring[t.local_index()];
    ring[t.local_index()] = *x;
    if t.local_index() == 0 {
        first = *x;
    }
    t.barrier();
    (untouched, Mixed { byte: first.byte, ..ring[(t.local_index() + 1) % 7] })
}

#[test]
fn shared_memory_holds_any_type_and_starts_as_zeros_in_each_group() {
    let zero = Mixed { byte: 0, wide: 0.0, maybe: None, pair: [false; 2] };
    let mixed = |i: usize| Mixed {
        byte: i as u8,
        wide: i as f64,
        maybe: (i % 2 == 1).then_some(-(i as i16)),
        pair: [i % 3 == 1, true],
    };
    let x: Vec<_> = (0..700).map(mixed).collect();
    let next = |i: usize| Mixed { byte: (i / 7 * 7) as u8, ..x[i / 7 * 7 + (i + 1) % 7] };
    let expected: Vec<_> = (0..700).map(|i| (zero, next(i))).collect();
    for device in devices() {
        assert_eq!(pass_on::on(&device).group(7).collect(&x).unwrap(), expected, "{device}");
    }
    assert_eq!(pass_on(Thread::at([0], [1]), &x[5]), (zero, Mixed { byte: 5, ..zero }));
}

#[device]
fn tree_sum(t: Thread, values: &mut [u32]) -> u32 {
    let (me, mut half) = (t.local_index(), t.group_size() / 2);
    while half > 0 {
        t.barrier();
        if me < half {
            values[me] += values[me + half];
        }
        half /= 2;
    }
    t.barrier();
    values[0]
}

#[kernel]
fn row_sums(t: Thread, rows: u32, x: &[u32]) -> u32 {
    let mut values = t.shared::<[u32; 64]>();
    let mut total = 0;
    for row in 0..rows as usize {
        values[t.local_index()] = x[row * t.grid_shape::<1>()[0] + t.index()];
        total += tree_sum(t, &mut values);
        t.barrier();
    }
    total
}

#[test]
fn barriers_work_in_loops_and_helpers_and_a_fault_among_them_ends_the_launch() {
    let x = Vec::from_iter(0..384);
    for device in devices() {
        for group in [1, 16, 64] {
            let on = row_sums::on(&device).grid(128).group(group);
            let of_group = |i: usize| {
                x.iter().filter(|&&x| x as usize % 128 / group == i / group).sum::<u32>()
            };
            assert_eq!(
                on.collect(3, &x).unwrap(),
                Vec::from_iter((0..128).map(of_group)),
                "{device}"
            );
            assert_eq!(on.sum(3, &x), Ok(group as u32 * 384 * 383 / 2), "{device}");
            assert_fails!(on.sum(3, &x[..383]), Fault, "thread 127", "the index is 383");
            assert_fails!(on.sum(u32::MAX, &x), Fault, "the len is 384");
        }
        assert_fails!(
            row_sums::on(&device).grid(128).group(128).sum(1, &x),
            Fault,
            "the len is 64"
        );
        exercise(&device);
    }
}

#[kernel]
fn collectives(t: Thread, x: &i32) -> ([i32; 6], [bool; 2], (u8, f64)) {
    let sums = [t.sum(*x), t.inclusive_scan(*x), t.exclusive_scan(*x)];
    let numbers = [sums[0], sums[1], sums[2], t.min(*x), t.max(*x), t.broadcast(*x)];
    (numbers, [t.any(*x == 50), t.all(*x != 50)], t.broadcast((*x as u8, *x as f64)))
}

#[test]
fn collectives_combine_the_whole_group() {
    let x: Vec<i32> = (0..768).map(|i| i * 37 % 101 - 50).collect();
    for group in [1, 3, 48, 256] {
        let expected = x.chunks(group).flat_map(|x| {
            let (min, max, found) =
                (*x.iter().min().unwrap(), *x.iter().max().unwrap(), x.contains(&50));
            let sum = move |count: usize| x[..count].iter().sum();
            let numbers = move |i| [sum(group), sum(i + 1), sum(i), min, max, x[0]];
            (0..group).map(move |i| (numbers(i), [found, !found], (x[0] as u8, x[0] as f64)))
        });
        let expected: Vec<_> = expected.collect();
        for device in devices() {
            let found = collectives::on(&device).group(group).collect(&x).unwrap();
            assert_eq!(found, expected, "{device}, groups of {group}");
        }
        if group == 1 {
            assert_eq!(collectives(Thread::at([9], [768]), &x[9]), expected[9]);
        }
    }
}

#[kernel]
fn float_sums(t: Thread, x: &f32) -> [f32; 2] {
    [t.sum(*x), t.inclusive_scan(*x)]
}

#[test]
fn collectives_of_floats_have_one_order() {
    let x: Vec<f32> = (1..=100).map(|i| (i * i * i % 1009) as f32 / i as f32).collect();
    let mut tree = x.clone();
    while tree.len() > 1 {
        tree = tree.chunks(2).map(|pair| pair.iter().sum()).collect();
    }
    let on = |device: &Device| float_sums::on(device).group(100).collect(&x).unwrap();
    let expected = on(&Device::open("check").unwrap());
    assert_eq!(expected[7][0], tree[0]);
    devices().iter().for_each(|device| assert_eq!(on(device), expected, "{device}"));
}

#[kernel]
fn halve_until_all_are_small(t: Thread, x: &mut u32) -> u32 {
    let mut rounds = 0;
    while t.any(*x > 10) {
        *x /= 2;
        rounds += 1;
    }
    if t.broadcast(*x) > 0 && t.group_index() == 1 {
        rounds += t.sum(100);
    }
    rounds
}

#[test]
fn a_condition_from_a_collective_may_guard_a_barrier() {
    for device in devices() {
        let mut x = [1, 100, 20, 3];
        let rounds = halve_until_all_are_small::on(&device).group(2).collect(&mut x).unwrap();
        assert_eq!((x, &rounds[..]), ([0, 6, 10, 1], &[4, 4, 201, 201][..]), "{device}");
    }
}

const CONDITIONS: [u32; 3] = [line!() + 4, line!() + 11, line!() + 19];

#[kernel]
fn under_a_condition(t: Thread, x: &u32) {
    if *x > 0 {
        t.barrier();
    }
}

#[kernel]
fn after_a_return(t: Thread, x: &mut u32) {
    if t.index() >= 3 {
        return;
    }
    *x = t.sum(*x);
}

#[kernel]
fn in_an_uneven_loop(t: Thread, x: &u32) {
    for _ in 0..*x {
        t.barrier();
    }
}

#[test]
fn a_barrier_that_a_thread_could_skip_is_refused_at_the_condition() {
    for device in devices() {
        let results = [
            under_a_condition::on(&device).group(4).run(&[1; 4]),
            after_a_return::on(&device).group(4).run(&mut [1; 4]),
            in_an_uneven_loop::on(&device).group(4).run(&[1; 4]),
        ];
        for (result, line) in results.into_iter().zip(CONDITIONS) {
            assert_fails!(result, Unsupported, format!("groups.rs:{line}: "), "t.any");
        }
    }
}

#[kernel]
fn shared_in_a_loop(t: Thread, x: &mut u32) {
    while *x < 5 {
        let tile = t.shared::<[u32; 4]>();
        *x += tile[0] + 1;
    }
}

#[device]
fn make_tile(t: Thread) -> u32 {
    let tile = t.shared::<[u32; 4]>();
    tile[0]
}

#[kernel]
fn shared_in_a_helper(t: Thread, x: &mut u32) {
    *x = make_tile(t);
}

#[kernel]
fn too_much_shared(t: Thread, x: &mut u32) {
    let mut tile = t.shared::<[u32; 1 << 24]>();
    tile[*x as usize] = 1;
    *x = tile[1];
}

#[test]
fn shared_memory_belongs_to_the_kernels_own_body_and_has_a_limit() {
    for device in devices() {
        let x = &mut [0];
        assert_fails!(shared_in_a_loop::on(&device).group(1).run(x), Unsupported, "outside loops");
        assert_fails!(shared_in_a_helper::on(&device).group(1).run(x), Unsupported, "own body");
        if !matches!(device.backend(), "check" | "cpu") {
            assert_fails!(too_much_shared::on(&device).group(1).run(x), Limit, "shared memory");
        }
    }
}

#[test]
fn a_barrier_shows_a_group_what_it_wrote_to_an_array() {
    #[kernel]
    fn hand_round(t: Thread, rounds: u32, x: &mut [f32]) {
        let next = t.group_index() * 256 + (t.local_index() + 33) % 256;
        for _ in 0..rounds {
            let taken = x[next];
            t.barrier();
            x[t.index()] = taken + 1.0;
            t.barrier();
        }
    }
    for device in devices() {
        let mut x = Vec::from_iter((0..512).map(|i| i as f32));
        hand_round::on(&device).grid(512).group(256).run(5, &mut x).unwrap();
        let expected = (0..512).map(|i| (i / 256 * 256 + (i + 5 * 33) % 256 + 5) as f32);
        assert!(x.into_iter().eq(expected), "{device}");
    }
}
