//! What the runtime does above any backend, seen from a stand-in.

use super::kernels::{add, divide, load, triple};
use super::stand_in::{self, Panel, family, info};
use crate::device::{Family, choose, open};
use crate::{Buffer, Device, DeviceKind, Error, Result};
use anykern_core::backend::{Capabilities, DeviceInfo, DriverError};
use std::sync::atomic::Ordering::Relaxed;

fn device() -> (Device, &'static Panel) {
    stand_in::device(Capabilities::ALL)
}

#[test]
fn errors_travel_without_a_wait_on_the_host() {
    let (device, panel) = device();
    let zero = device.zeros::<u32, 1>(4).unwrap();
    let mut chain: Vec<_> = (0..100).map(|_| device.upload(&[1u32; 4]).unwrap()).collect();
    divide::run(&zero, &mut chain[0]).unwrap();
    for next in 1..chain.len() {
        let [x, y] = chain.get_disjoint_mut([next - 1, next]).unwrap();
        if next % 2 == 0 { add::run(x, y) } else { divide::run(x, y) }.unwrap();
    }
    assert_eq!(panel.waits.load(Relaxed), 0);
    assert!(matches!(chain[99].to_vec(), Err(Error::Fault { .. })));
}

#[test]
fn a_host_that_runs_ahead_is_held_back() {
    let (device, panel) = device();
    let [x, mut y] = [(); 2].map(|()| device.upload(&[1u32]).unwrap());
    let one = add::on(&device).group(1);
    (0..5000).for_each(|_| one.run(&x, &mut y).unwrap());
    assert!((256..=1024).contains(&panel.most_ahead.load(Relaxed)));
    assert_eq!(y.to_vec().unwrap(), [5001]);
}

#[test]
fn freed_memory_is_reused_and_given_back_before_an_allocation_fails() {
    let (device, panel) = device();
    panel.capacity.store(1 << 20, Relaxed);
    let before = panel.allocations.load(Relaxed);
    (0..100).for_each(|n| drop(device.zeros::<u8, 1>(600_000 + n).unwrap()));
    assert_eq!(panel.allocations.load(Relaxed), before + 1);

    let large = device.zeros::<u8, 1>(900_000).unwrap();
    let error = device.zeros::<u8, 1>(200_000).unwrap_err();
    assert_eq!(error, Error::OutOfMemory { bytes: Some(200_000) });
    drop(large);
    assert_eq!(device.full::<u8, 1>(200_000, 3).unwrap().to_vec().unwrap(), [3; 200_000]);
}

#[test]
fn a_failed_build_keeps_the_log_and_is_tried_again() {
    let (device, panel) = device();
    let [x, mut y] = [(); 2].map(|()| device.upload(&[1u32]).unwrap());
    panel.builds_fail.store(true, Relaxed);
    let expected =
        Error::Driver { call: "build", code: "BROKEN".into(), log: "the log of build".into() };
    assert_eq!(add::run(&x, &mut y), Err(expected));
    panel.builds_fail.store(false, Relaxed);
    add::run(&x, &mut y).unwrap();
    assert_eq!(y.to_vec().unwrap(), [2]);
}

#[test]
fn a_lost_device_gives_errors_and_no_results() {
    let (device, panel) = device();
    let [x, mut y] = [(); 2].map(|()| device.upload(&[1u32]).unwrap());
    divide::run(&x, &mut y).unwrap();
    panel.lost.store(true, Relaxed);
    let results = [
        divide::run(&x, &mut y),
        y.to_vec().map(drop),
        y.copy_from(&[3]),
        load::sum(&x).map(drop),
        device.zeros::<u32, 1>(1 << 16).map(drop),
        device.sync(),
    ];
    assert!(
        results.iter().all(|result| matches!(result, Err(Error::Driver { .. }))),
        "{results:?}"
    );
}

#[test]
fn what_a_driver_left_half_written_is_not_passed_off_as_good() {
    let (device, panel) = device();
    let [x, mut y] = [(); 2].map(|()| device.upload(&[1u32]).unwrap());
    add::run(&x, &mut y).unwrap();
    type Write = fn(&Buffer<u32>, &mut Buffer<u32>) -> Result<()>;
    let writes: [Write; 3] = [add::run, divide::run, |x, y| y.copy_from(x)];
    for write in writes {
        panel.lost.store(true, Relaxed);
        let error = write(&x, &mut y).unwrap_err();
        panel.lost.store(false, Relaxed);
        // A kernel that was never built has written nothing.
        if !matches!(error, Error::Driver { call: "build", .. }) {
            assert_eq!(y.to_vec(), Err(error));
        }
        y.copy_from(&[5]).unwrap();
        assert_eq!(y.to_vec().unwrap(), [5]);
    }
    assert_eq!(device.sync(), Ok(()));
}

#[test]
fn grids_are_split_to_suit_the_device() {
    let (device, panel) =
        stand_in::device(Capabilities { max_groups: [2; 3], ..Capabilities::ALL });
    let mut y: Vec<u32> = (0..20_011).collect();
    triple::on(&device).run(1, &mut y).unwrap();
    assert_eq!(load::on(&device).collect(&y), Ok((0..20_011).map(|n| 3 * n).collect()));
    assert_eq!(load::on(&device).sum(&y), Ok(3 * 20_011 * 10_005));
    assert_eq!(panel.most_groups.load(Relaxed), 2);
}

#[test]
fn long_grids_are_split_where_there_is_a_watchdog() {
    let (device, panel) = device();
    panel.micros_per_group.store(1000, Relaxed);
    let mut y = device.full([600 * 128], 1).unwrap();
    let mut run = || triple::run(1, &mut y);
    run().unwrap();
    let waits = panel.waits.load(Relaxed);
    run().unwrap();
    assert!(panel.most_groups.load(Relaxed) <= 300);
    assert!(panel.waits.load(Relaxed) <= waits + 2, "the pace is remembered");
    assert_eq!(y.to_vec().unwrap(), vec![9; 600 * 128]);
}

#[test]
fn a_limit_is_named_with_the_need() {
    let small = Capabilities { max_bindings: 1, max_binding_bytes: 400, ..Capabilities::ALL };
    let device = stand_in::device(small).0;
    let [x, mut y] = [(); 2].map(|()| device.upload(&[1u32]).unwrap());
    let text = "this needs 2 arrays in one launch, and the device allows 1";
    assert_eq!(add::run(&x, &mut y).unwrap_err().to_string(), text);
    let error = load::on(&device).sum(&[0; 101]).unwrap_err();
    assert_eq!(error.to_string(), "this needs 404 bytes in one array, and the device allows 400");
}

fn broken_machine() -> [Family; 4] {
    use DeviceKind::{Cpu, DiscreteGpu, IntegratedGpu, Software};
    [
        family("cuda", || Err(DriverError::Unavailable("the driver is too old".into()))),
        family("opencl", || Ok(vec![info("bad", DiscreteGpu), info("imitation", Software)])),
        family("wgpu", || Ok(vec![info("bad", DiscreteGpu), info("small", IntegratedGpu)])),
        family("cpu", || Ok(vec![info("bad", Cpu), info("cores", Cpu)])),
    ]
}

#[test]
fn the_best_device_is_the_best_that_works_and_never_an_imitation() {
    let machine = broken_machine();
    assert_eq!(choose(&machine, 0).unwrap().id(), "wgpu:1");
    assert!(matches!(choose(&machine[..2], 0), Err(Error::NoDevice { .. })));
}

#[test]
fn a_device_that_is_asked_for_is_never_replaced() {
    let machine = broken_machine();
    let text = open(&machine, "CUDA", 0).unwrap_err().to_string();
    assert!(text.contains("the driver is too old") && text.contains("wgpu:1 (small)"), "{text}");
    assert!(matches!(open(&machine, "wgpu:0", 0), Err(Error::Driver { call: "open", .. })));
    assert_eq!(open(&machine, " OpenCL : 1 ", 0).unwrap().name(), "imitation");
}

#[test]
fn processes_that_share_a_machine_go_round_the_cards_of_one_driver() {
    use DeviceKind::{DiscreteGpu, IntegratedGpu};
    fn cards() -> Vec<DeviceInfo> {
        let again = DeviceInfo { driver: "another".into(), ..info("a", DiscreteGpu) };
        vec![info("small", IntegratedGpu), info("a", DiscreteGpu), again, info("b", DiscreteGpu)]
    }
    let machine = [family("opencl", || Ok(cards())), family("wgpu", || Ok(cards()))];
    for (seat, ordinal) in [1, 3, 1, 3].into_iter().enumerate() {
        assert_eq!(choose(&machine, seat).unwrap().id(), format!("opencl:{ordinal}"));
        assert_eq!(open(&machine, "wgpu", seat).unwrap().id(), format!("wgpu:{ordinal}"));
        assert_eq!(open(&machine, "wgpu:2", seat).unwrap().id(), "wgpu:2");
    }
}
