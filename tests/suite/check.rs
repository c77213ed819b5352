//! The device `check` finds seeded mistakes, says where they are, and passes their cures.

use crate::runtime::child::{Child, is_child};
use anykern::prelude::*;
use anykern::{Error, Result};

fn check() -> Device {
    Device::open("check").unwrap()
}

/// The file and line of the code whose comment is this name.
fn line(name: &str) -> String {
    let comment = format!("// {name}");
    let position = include_str!("check.rs").lines().position(|line| line.ends_with(&comment));
    format!("{}:{}", file!(), position.unwrap() + 1)
}

#[track_caller]
fn race<T: std::fmt::Debug>(result: Result<T>) -> String {
    match result {
        Err(Error::Race { message, .. }) => message.split(';').next().unwrap().into(),
        other => panic!("expected a race, got {other:?}"),
    }
}

#[test]
fn a_missing_barrier() {
    #[kernel]
    fn reverse(t: Thread, waits: bool, x: &mut u32) {
        let mut tile = t.shared::<[u32; 8]>();
        tile[t.local_index()] = *x; // fill
        if waits {
            t.barrier();
        }
        *x = tile[7 - t.local_index()]; // mirror
    }

    let mut x: Vec<u32> = (0..16).collect();
    let (fill, mirror) = (line("fill"), line("mirror"));
    assert_eq!(
        race(reverse::on(&check()).group(8).run(false, &mut x)),
        format!(
            "element 4 of the shared `tile` of group 0: thread 3 reads it at {mirror}, and thread 4 \
             writes it at {fill}"
        )
    );
    assert!(x.iter().copied().eq(0..16), "nothing is written");
    reverse::on(&check()).group(8).run(true, &mut x).unwrap();
    assert_eq!(x[8], 15);
}

#[test]
fn a_loop_with_one_barrier_of_two() {
    #[kernel]
    fn rotate(t: Thread, both: bool, x: &mut u32) {
        let mut ring = t.shared::<[u32; 4]>();
        for _ in 0..3 {
            ring[t.local_index()] = *x; // pass on
            t.barrier();
            *x = ring[(t.local_index() + 1) % 4]; // take over
            if both {
                t.barrier();
            }
        }
    }

    let mut x = [0, 1, 2, 3];
    let found = race(rotate::on(&check()).group(4).run(false, &mut x));
    assert!(found.contains(&line("pass on")) && found.contains(&line("take over")), "{found}");
    rotate::on(&check()).group(4).run(true, &mut x).unwrap();
    assert_eq!(x, [3, 0, 1, 2]);
}

#[test]
fn a_barrier_orders_only_its_own_group() {
    #[kernel]
    fn shift(t: Thread, x: &mut [u32]) {
        let next = x[(t.index() + 1) % x.len()];
        t.barrier();
        x[t.index()] = next;
    }

    let mut x: Vec<u32> = (0..8).collect();
    assert!(race(shift::on(&check()).grid(8).group(4).run(&mut x)).starts_with("element 0 of `x`"));
    shift::on(&check()).grid(8).group(8).run(&mut x).unwrap();
    assert_eq!(x, [1, 2, 3, 4, 5, 6, 7, 0]);
}

#[test]
fn a_stencil_in_place() {
    /// With a colour, it changes only the squares of that colour on a chessboard.
    #[kernel]
    fn smooth(t: Thread, colour: Option<usize>, mut u: ViewMut<f64, 2>) {
        let [i, j] = t.coords::<2>();
        if i > 0 && j > 0 && colour.is_none_or(|colour| (i + j) % 2 == colour) {
            let mean = 0.5 * (u[[i - 1, j]] + u[[i, j - 1]]); // neighbours
            u[[i, j]] = mean; // centre
        }
    }

    let mut u = check().full([4, 5], 1.0).unwrap();
    let (centre, neighbours) = (line("centre"), line("neighbours"));
    assert_eq!(
        race(smooth::on(&check()).grid([4, 5]).run(None, &mut u)),
        format!(
            "element [1, 1] of `u`: thread [1, 1] writes it at {centre}, and thread [1, 2] reads it \
             at {neighbours}"
        )
    );
    smooth::on(&check()).grid([4, 5]).run(Some(0), &mut u).unwrap();
    assert_eq!(u.to_vec().unwrap(), [1.0; 20]);
}

#[test]
fn a_plain_histogram() {
    #[device]
    fn count(bins: &mut [u32], bin: usize) {
        bins[bin] += 1; // count
    }

    #[kernel]
    fn plain(sample: &u8, bins: &mut [u32]) {
        count(bins, *sample as usize);
    }

    #[kernel]
    fn atomic(sample: &u8, bins: &[Atomic<u32>]) {
        bins[*sample as usize].fetch_add(1);
    }

    let (samples, mut bins, at) = ([0, 2, 1, 2], [0; 3], line("count"));
    assert_eq!(
        race(plain::on(&check()).run(&samples, &mut bins)),
        format!("element 2 of `bins`: thread 1 writes it at {at}, and thread 3 reads it at {at}")
    );
    atomic::on(&check()).run(&samples, &mut bins).unwrap();
    assert_eq!(bins, [1, 1, 2]);
}

#[test]
fn neighbouring_bytes_and_fields_are_apart() {
    #[kernel]
    fn fill(t: Thread, overlap: usize, pairs: &mut [(u8, bool)]) -> u32 {
        match t.index() % 2 {
            0 => pairs[t.index() / 2].0 = 7,
            _ => pairs[t.index() / 2 / overlap].1 = true,
        }
        1
    }

    let mut pairs = [(0, false); 5];
    assert_eq!(fill::on(&check()).grid(10).sum(1, &mut pairs), Ok(10));
    assert_eq!(pairs, [(7, true); 5]);
    assert!(race(fill::on(&check()).grid(10).sum(2, &mut pairs)).starts_with("element 0"));
}

#[test]
fn the_last_of_a_million_threads() {
    #[kernel]
    fn scatter(t: Thread, out: &mut [u32]) {
        out[t.index() % out.len()] = 1;
    }

    let mut out = vec![0; 999_999];
    let found = race(scatter::on(&check()).grid(1_000_000).run(&mut out));
    assert!(found.contains("thread 0 writes") && found.contains("thread 999999 writes"), "{found}");
}

#[kernel]
fn gather(index: &usize, from: &[u8], to: &mut u8) {
    *to = from[*index];
    *to += 200; // add
}

#[test]
fn overflow_is_a_fault_at_its_line() {
    let error = gather::on(&check()).run(&[0, 1], &[55, 56], &mut [0; 2]).unwrap_err();
    let expected = format!("at {} in thread 1: attempt to add with overflow", line("add"));
    assert!(error.to_string().contains(&expected), "{error}");
}

#[test]
fn cores_methods_overflow_as_in_a_debug_build() {
    #[kernel]
    fn method(which: u32, x: &u8) -> u8 {
        match which {
            0 => (*x as i8).abs().cast_unsigned(),
            1 => x.pow(2),
            2 => (x + 1).next_power_of_two(),
            3 => (x | 64).next_multiple_of(150),
            4 => [*x; 2].iter().sum(),
            5 => [*x, 2].into_iter().product(),
            _ => (*x as i8).unsigned_abs() ^ x.wrapping_pow(2) ^ (5_i8.rem_euclid(*x as i8) as u8),
        }
    }

    for which in 0..6 {
        assert_eq!(method::on(&check()).collect(which, &[9]), Ok(vec![method(which, &9)]));
        let error = method::on(&check()).collect(which, &[128]).unwrap_err();
        assert!(error.to_string().contains("with overflow"), "{which}: {error}");
    }
    assert_eq!(method::on(&check()).collect(6, &[128]), Ok(vec![method(6, &128)]));
}

#[test]
fn an_ordinary_fault_travels_with_its_data_and_hides_what_follows() {
    let upload = |values: &[usize]| check().upload(values).unwrap();
    let (from, mut to) = (check().upload(&[1u8]).unwrap(), check().zeros::<u8, 1>([2]).unwrap());
    gather::run(&upload(&[0, 9]), &from, &mut to).unwrap();
    let mut last = check().zeros::<u8, 1>([1]).unwrap();
    gather::run(&upload(&[0]), &to, &mut last).unwrap();
    assert!(last.to_vec().unwrap_err().to_string().contains("out of bounds"));
}

#[test]
fn the_setting_chooses_what_is_found() {
    #[kernel]
    fn entropy(p: &f32) -> f32 {
        let logarithm = p.ln(); // logarithm
        -p * logarithm // product
    }

    #[kernel]
    fn flag(raised: &mut [bool]) {
        raised[0] = true;
    }

    if is_child(|_| {
        for p in [0.5, f32::NAN, 0.0, -1.0] {
            println!("{:?}", entropy::on(&check()).collect(&[1.0, p]).map(drop));
        }
        println!("{:?}", flag::on(&check()).grid(2).run(&mut [false]).is_ok());
        println!("{:?}", gather::on(&check()).run(&[0], &[99], &mut [0]).is_ok());
    }) {
        return;
    }
    let with = |setting: &str| Child::new("").env("ANYKERN_CHECK", setting).run();
    assert_eq!(with(""), "Ok(())\n".repeat(4) + "false\nfalse");
    assert_eq!(with("no-races, No-Overflow"), "Ok(())\n".repeat(4) + "true\ntrue");
    assert!(with("nans").contains("ANYKERN_CHECK has \"nans\""));

    let made = |at, how| {
        format!("Err(kernel `entropy` failed at {} in thread 1: `{how}` makes a NaN)\n", line(at))
    };
    let nans = made("product", "-0.0 * -inf") + &made("logarithm", "ln(-1.0)");
    assert_eq!(with("nan"), "Ok(())\n".repeat(2) + &nans + "false\nfalse");
}
