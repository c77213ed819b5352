//! The profiler. It is global, so each test runs in a process of its own.

use super::child::{self, Child, is_child};
use crate::devices;
use anykern::prelude::*;
use anykern::profile::{self, Direction, Topic};
use serde_json::Value;
use std::time::{Duration, Instant};

const N: usize = 1 << 12;

#[kernel]
fn größe(factor: f32, x: &f32, y: &mut f32) {
    *y += factor * x;
}

#[kernel]
fn careless(t: Thread, sum: &mut f64, table: &[f32], picks: &[u32], width: usize) {
    for k in 0..width {
        let pick = picks[t.index() * width + k]; // line of the stride
        *sum += f64::from(table[pick as usize]); // line of the check
    }
}

#[kernel]
fn careful(t: Thread, sum: &mut f32, table: &[f32], picks: View<u32, 2>) {
    for k in 0..picks.shape()[0] {
        *sum += table[(picks[[k, t.index()]] as usize).min(table.len() - 1)];
    }
}

#[derive(Clone, Copy, Default, DeviceType)]
struct Particle {
    position: [f32; 4],
    velocity: [f32; 4],
}

#[kernel]
fn drift(particle: &mut Particle) {
    for axis in 0..4 {
        particle.position[axis] += particle.velocity[axis];
    }
}

#[kernel]
fn abscissa(particle: &Particle, x: &mut f32) {
    *x = particle.position[0]; // line of the field
}

#[kernel]
fn indexed(x: &mut f32, turns: u32) {
    let mut state: [[f32; 16]; 24] = std::array::from_fn(|i| [*x + i as f32; 16]);
    for turn in 0..turns as usize {
        state[turn % 24][turn % 16] += 1.0;
    }
    *x = state[3][5];
}

#[kernel]
fn crowded(x: &mut f64, turns: u32) {
    let [mut a, mut b, mut c, mut d, mut e] = [[*x; 16]; 5];
    for _ in 0..turns {
        for i in 0..16 {
            a[i] += e[15 - i] + i as f64;
            b[i] *= a[i];
            c[i] += b[i];
            d[i] *= c[i];
            e[i] += d[i];
        }
    }
    *x = e.iter().sum();
}

/// The number of the line that ends in this comment.
fn line_of(what: &str) -> u32 {
    let ending = format!("// line of the {what}");
    include_str!("profiling.rs").lines().position(|line| line.ends_with(&ending)).unwrap() as u32
        + 1
}

fn queue_three(device: &Device) -> Buffer<f32> {
    let (x, mut y) = (device.upload(&[1.0; N]).unwrap(), device.zeros([N]).unwrap());
    (0..3).for_each(|_| größe::run(2.0, &x, &mut y).unwrap());
    y
}

#[test]
fn figures_are_there_for_the_asking() {
    if !is_child(|_| {
        for device in devices() {
            queue_three(&device);
            assert_eq!(profile::report(), Ok(profile::Report::default()), "it is off");

            profile::start();
            let (start, mut y) = (Instant::now(), queue_three(&device));
            let x = device.upload(&[0.5; N]).unwrap();
            let recording =
                device.record(|| (0..2).try_for_each(|_| größe::run(2.0, &x, &mut y)));
            recording.unwrap().replay().unwrap();
            assert_eq!(y.to_vec().unwrap(), [10.0; N]);
            profile::stop();
            größe::run(2.0, &x, &mut y).unwrap();

            let report = profile::report().unwrap();
            let [kernel] = &report.kernels[..] else { panic!("{report}") };
            assert_eq!((&*kernel.name, &kernel.device, kernel.calls), ("größe", &device, 7));
            assert_eq!(kernel.bytes, 7 * 12 * N as u64);
            assert!(kernel.time > Duration::ZERO && kernel.time < start.elapsed(), "{report}");
            for (direction, calls) in [(Direction::ToDevice, 2), (Direction::ToHost, 1)] {
                // For its dry runs, `check` also copies the values that a recording keeps.
                if (direction, device.backend()) == (Direction::ToDevice, "check") {
                    continue;
                }
                let copy = report.copies.iter().find(|copy| copy.direction == direction).unwrap();
                assert_eq!((copy.calls, copy.bytes), (calls, calls * 4 * N as u64));
            }
            assert_eq!(report.advice, []);
            profile::reset();
        }
    }) {
        assert_eq!(Child::new("").run(), "");
    }
}

#[test]
fn no_launch_of_a_long_run_is_lost() {
    if !is_child(|_| {
        profile::start();
        for device in devices() {
            let launch = || {
                let (x, mut y) = (device.upload(&[1.0]).unwrap(), device.zeros([1]).unwrap());
                (0..550).for_each(|_| größe::run(1.0, &x, &mut y).unwrap());
                assert_eq!(y.to_vec().unwrap(), [550.0]);
            };
            std::thread::scope(|scope| drop([scope.spawn(launch), scope.spawn(launch)]));
            assert_eq!(profile::report().unwrap().kernels[0].calls, 1100, "{device}");
            profile::reset();
        }
    }) {
        Child::new("").run();
    }
}

#[test]
fn an_exit_with_work_queued_leaves_a_summary_and_a_trace() {
    const THREAD: &str = "a \"thread\" \\ \n of ours";
    if is_child(|_| {
        let queue = || Vec::from_iter(devices().iter().map(queue_three));
        let _buffers = std::thread::Builder::new().name(THREAD.into()).spawn(queue).unwrap().join();
        child::exit()
    }) {
        return;
    }
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("My \"Trace\".json");
    std::fs::write(&path, "older and longer".repeat(10_000)).unwrap();
    let text =
        Child::new("").env("ANYKERN_PROFILE", format!(" Summary, {} ", path.display())).run();
    let trace: Value = serde_json::from_slice(&std::fs::read(path).unwrap()).unwrap();
    let events = trace["traceEvents"].as_array().unwrap();
    let on_track = |name: &str, category: &str| {
        let track = events.iter().find(|event| event["args"]["name"] == name).unwrap();
        let span = |event: &Value| ["ts", "dur"].map(|field| event[field].as_f64().unwrap());
        let own = |event: &&Value| event["tid"] == track["tid"] && event["cat"] == category;
        Vec::from_iter(events.iter().filter(own).map(span))
    };

    assert!(!on_track(THREAD, "compile").is_empty() && !on_track(THREAD, "copy").is_empty());
    let launches = on_track(THREAD, "launch");
    assert_eq!(launches.len(), 3 * devices().len());
    for (device, launches) in devices().iter().zip(launches.chunks(3)) {
        let row = ["größe", &device.id(), "3"];
        assert!(text.lines().any(|line| line.split_whitespace().take(3).eq(row)), "{text}");
        let kernels = on_track(&device.to_string(), "kernel");
        assert_eq!(kernels.len(), 3);
        assert!(launches.iter().zip(&kernels).all(|(launch, kernel)| launch[0] <= kernel[0]));
        assert!(kernels.windows(2).all(|pair| pair[0][0] + pair[0][1] <= pair[1][0] + 1e-6));
    }
}

#[test]
fn a_wrong_setting_is_told_first() {
    if is_child(|_| {
        queue_three(&Device::open("check").unwrap());
        eprintln!("the program goes on");
    }) {
        return;
    }
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("missing/trace.json").display().to_string();
    for (setting, problem) in
        [(&*path, format!("cannot write {path}: ")), ("sumary", "expected".into())]
    {
        let text = Child::new("").env("ANYKERN_PROFILE", setting).run();
        assert!(text.starts_with(&format!("ANYKERN_PROFILE: {problem}")), "{text}");
        assert!(text.contains("goes on\nanykern profile of check:0"), "{text}");
    }
    assert_eq!(Child::new("").env("ANYKERN_PROFILE", " ").run(), "the program goes on\n");
}

#[test]
fn advice_names_the_line_and_spares_good_kernels() {
    if is_child(|_| {
        profile::start();
        for device in devices() {
            let (table, picks) =
                (device.upload(&[1.0; 9]).unwrap(), device.zeros([40 * 64]).unwrap());
            careless::run(&mut device.zeros([64]).unwrap(), &table, &picks, 40).unwrap();
            let (picks, mut x) = (picks.reshape([40, 64]).unwrap(), device.zeros([64]).unwrap());
            careful::run(&mut x, &table, &picks).unwrap();
            let mut particles = device.full([64], Particle::default()).unwrap();
            drift::run(&mut particles).unwrap();
            abscissa::run(&particles, &mut x).unwrap();
            let (ones, mut y) = (vec![1.0; N], device.zeros([N]).unwrap());
            for _ in 0..6 {
                größe::on(&device).run(1.0, &ones, &mut y).unwrap(); // line of the call
            }

            let mut expected = vec![
                (Topic::Uncoalesced, line_of("stride")),
                (Topic::BoundsCheck, line_of("check")),
                (Topic::SoftwareF64, line_of("check")),
                (Topic::Uncoalesced, line_of("field")),
            ];
            if device.backend() != "cpu" {
                expected.push((Topic::RepeatedCopy, line_of("call")));
            }
            let report = profile::report().unwrap();
            assert!(report.advice.iter().all(|advice| advice.file == file!()), "{report}");
            let found = Vec::from_iter(report.advice.iter().map(|it| (it.topic, it.line)));
            assert_eq!(found, expected, "{report}");
            profile::reset();
        }
    }) {
        return;
    }
    Child::new("").env("ANYKERN_TEST_WITHOUT", "float64").run();
}

#[test]
fn advice_tells_of_spills_and_their_cause() {
    if !is_child(|_| {
        profile::start();
        for device in devices() {
            let (launched, cause) = match device.backend() {
                "cuda" => (indexed::on(&device).run(&mut [0.0; 64], 100), "`state`"),
                "cpu" => (crowded::on(&device).run(&mut [0.0; 64], 3), "too many values"),
                _ => continue,
            };
            let report = launched.and_then(|()| profile::report()).unwrap();
            let [advice] = &report.advice[..] else { panic!("{report}") };
            assert!(advice.topic == Topic::SpilledRegisters, "{report}");
            assert!(advice.message.contains(cause), "{report}");
            profile::reset();
        }
    }) {
        Child::new("").run();
    }
}
