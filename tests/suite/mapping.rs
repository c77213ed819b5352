//! What the runtime does only to large launches, or to loops with checks, changes no result or fault.

use crate::devices;
use anykern::Error;
use anykern::prelude::*;

/// The devices that take a million threads in their stride.
fn quick_devices() -> impl Iterator<Item = Device> {
    devices().into_iter().filter(|device| device.backend() != "check")
}

fn scattered(len: usize, below: u32) -> Vec<u32> {
    (0..len as u32).map(|i| (i.wrapping_mul(0x9e37_79b9) >> 7) % below).collect()
}

#[kernel]
fn sparse_row(t: Thread, starts: &[u32], columns: &[u32], x: &[u32]) -> (u32, u32) {
    let (mut hash, mut last) = (1u32, 0);
    for k in starts[t.index()]..starts[t.index() + 1] {
        hash = hash.wrapping_mul(31).wrapping_add(x[columns[k as usize] as usize]);
        last = k;
    }
    (hash, last)
}

#[test]
fn turns_that_overlap_keep_their_order_and_their_first_fault() {
    let starts: Vec<u32> = (0..=12).map(|row| row * row.max(1) / 2 - row / 2).collect();
    let (columns, x) = (scattered(starts[12] as usize, 50), scattered(50, 1000));
    for device in devices() {
        let run = |starts: &[u32], columns: &[u32]| {
            sparse_row::on(&device).grid(12).collect(starts, columns, &x)
        };
        let row = |i| sparse_row(Thread::at([i], [12]), &starts, &columns, &x);
        assert_eq!(run(&starts, &columns), Ok((0..12).map(row).collect()));
        let assert_fault = |result, text: String| match result {
            Err(Error::Fault { thread: 11, message, .. }) if message.contains(&text) => {}
            other => panic!("no fault with {text:?} on {device}: {other:?}"),
        };
        for at in starts[11] as usize..columns.len() {
            let mut wrong = columns.clone();
            wrong[at..].fill(u32::MAX);
            wrong[at] = 50 + at as u32;
            assert_fault(run(&starts, &wrong), format!("the index is {}", 50 + at));
            assert_fault(run(&starts, &columns[..at]), format!("the index is {at}"));
        }
        let endless = [&starts[..12], &[u32::MAX]].concat();
        assert_fault(run(&endless, &columns), format!("the index is {}", columns.len()));
    }
}

#[kernel]
fn blur(t: Thread, image: &[u32], width: usize, radius: i32) -> u32 {
    let (row, column) = (t.index() / width, t.index() % width);
    let near = |step: i32| (column as i32 + step).clamp(0, width as i32 - 1) as usize;
    (-radius..radius + 1).map(|step| image[row * width + near(step)]).sum()
}

#[test]
fn a_form_made_for_one_width_serves_no_other() {
    const LEN: usize = 256 * 300;
    let image = scattered(LEN, 256);
    for device in quick_devices() {
        let launch = blur::on(&device).grid(LEN);
        for (width, radius) in [(300, 2), (300, 1), (256, 2), (75, 0), (300, 2)] {
            let expected = (0..LEN).map(|i| blur(Thread::at([i], [LEN]), &image, width, radius));
            assert!(launch.collect(&image, width, radius) == Ok(expected.collect()), "{width}");
        }
        assert!(matches!(launch.collect(&image, 0, 2), Err(Error::Fault { .. })));
    }
}

#[kernel]
fn census(
    bin: &u32,
    counts: &[Atomic<u32>],
    weights: &[Atomic<f32>],
    least: &[Atomic<i32>],
    tickets: &[Atomic<u32>],
    many: &[Atomic<u32>],
) {
    counts[*bin as usize].fetch_add(1);
    weights[*bin as usize % 3].fetch_add(0.5);
    least[0].fetch_min(*bin as i32 + 7);
    if *bin == 0 {
        many[tickets[0].fetch_add(1) as usize].fetch_add(1);
    }
}

#[test]
fn groups_that_count_apart_lose_nothing() {
    let mut bins = scattered((1 << 19) + 77, 37);
    let mut counts = vec![5; 40];
    bins.iter().for_each(|&bin| counts[bin as usize] += 1);
    let weight = |rest| 0.5 * bins.iter().filter(|&bin| bin % 3 == rest).count() as f32;
    let (weights, zeros) = ([weight(0), weight(1), weight(2), -0.0], counts[0] as usize - 5);
    for device in quick_devices() {
        let run = |bins: &[u32]| {
            let mut all = (vec![5; 40], [-0.0f32; 4], [100, 200], [0], vec![0; 1 << 16]);
            let (counts, weights, least, tickets, many) = &mut all;
            census::on(&device).run(bins, counts, weights, least, tickets, many).map(|()| all)
        };
        let last = bins.len() - 1;
        let right = std::mem::replace(&mut bins[last], 40);
        let error = run(&bins).unwrap_err();
        assert!(matches!(error, Error::Fault { thread, .. } if thread == last as u64), "{error}");
        bins[last] = right;

        let (c, w, l, _, m) = run(&bins).unwrap();
        assert_eq!((&c, w.map(f32::to_bits), l), (&counts, weights.map(f32::to_bits), [7, 200]));
        assert!(m.iter().enumerate().all(|(at, &count)| count == u32::from(at < zeros)));
    }
}

#[kernel]
fn mix_tiles(t: Thread, x: &u32, rounds: u32) -> u32 {
    let mut tile = t.shared::<[[u32; 16]; 16]>();
    let ([row, column], mut value) = (t.local_coords(), *x);
    for round in 0..rounds {
        tile[row][column] = value;
        t.barrier();
        value = tile[column][row].wrapping_add(3 * tile[round as usize % 16][column] % 1001);
        t.barrier();
    }
    value
}

#[kernel]
fn reverse_groups(t: Thread, x: &mut u32) {
    let mut tile = t.shared::<[u32; 256]>();
    if !t.local_index().is_multiple_of(3) {
        tile[t.local_index()] = *x;
    }
    t.barrier();
    *x = tile[255 - t.local_index()];
}

#[test]
fn threads_of_a_group_that_share_a_hardware_thread_still_meet() {
    const N: usize = 1024;
    let x = scattered(N * N, 1 << 20);
    let mixed = (0..2).fold(x.clone(), |x, round| {
        let mix = |(i, j): (usize, usize)| {
            let (top, left) = (i / 16 * 16, j / 16 * 16);
            x[(top + j % 16) * N + left + i % 16] + 3 * x[(top + round) * N + j] % 1001
        };
        (0..N * N).map(|at| mix((at / N, at % N))).collect()
    });
    let reversed = (0..N * N).map(|i| if (255 - i % 256) % 3 == 0 { 0 } else { x[i ^ 255] });
    let reversed: Vec<_> = reversed.collect();
    for device in quick_devices() {
        let square = View::new(&x, [N, N]).unwrap();
        assert!(mix_tiles::on(&device).group([16, 16]).collect(&square, 2).unwrap() == mixed);
        let mut found = x.clone();
        reverse_groups::on(&device).group(256).run(&mut found).unwrap();
        assert!(found == reversed);
    }
}

#[test]
fn rows_of_a_flat_index_may_be_clamped_and_chosen() {
    #[kernel]
    fn around(t: Thread, out: &mut u32, cells: &[u32], width: usize, height: usize) {
        let (i, j) = (t.index() / width, t.index() % width);
        let (above, below) = (if i == 0 { height - 1 } else { i - 1 }, (i + 1).min(height - 1));
        *out = cells[above * width + j] + 3 * cells[below * width + j] + cells[i / 3 % 5];
    }

    for device in devices().iter().filter(|device| device.backend() == "cpu") {
        // The last is large enough for its width to become a constant.
        for (width, height) in [(7, 9), (100, 20), (1000, 70)] {
            let len = width * height;
            let cells = Vec::from_iter((0..len as u32).map(|n| n * 31 % 1009));
            let (mut out, mut expected) = (vec![0; len], vec![0; len]);
            around::on(device).run(&mut out, &cells, width, height).unwrap();
            for (at, out) in expected.iter_mut().enumerate() {
                around(Thread::at([at], [len]), out, &cells, width, height);
            }
            assert_eq!(out, expected, "{width} by {height}");
        }
    }
}
