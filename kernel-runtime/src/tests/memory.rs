//! What a launch takes beyond its arrays.

use super::kernels::{add, load};
use super::stand_in;
use anykern_core::backend::Capabilities;
use anykern_macros::device;
use std::sync::atomic::Ordering::Relaxed;

/// Neither associative nor commutative, so that its result tells the whole tree.
#[device]
fn mix(a: u32, b: u32) -> u32 {
    a.rotate_left(5).wrapping_mul(0x9e37_79b9) ^ b
}

fn mixed_in_order(values: &[u32], identity: u32) -> u32 {
    let lanes = values.chunks(4096).flat_map(|block| {
        let lane = |first: usize| block[first..].iter().copied().step_by(128).reduce(mix).unwrap();
        (0..block.len().min(128)).map(lane)
    });
    let mut level: Vec<_> = lanes.chain([identity]).collect();
    while level.len() > 1 {
        level = level.chunks(2).map(|pair| pair.iter().copied().reduce(mix).unwrap()).collect();
    }
    level[0]
}

#[test]
fn streams_and_reductions_take_no_more_memory_at_ten_times_the_size() {
    for len in [8191, 8192, 8200, 82_000] {
        let (device, panel) = stand_in::device(Capabilities::ALL);
        let values = Vec::from_iter(0..len);
        let (x, mut y) =
            (device.upload(&values).unwrap(), device.zeros::<u32, 1>(len as usize).unwrap());
        let arrays = panel.most_bytes.load(Relaxed);
        add::run(&x, &mut y).unwrap();
        assert_eq!(panel.most_bytes.load(Relaxed), arrays);

        assert_eq!(load::sum(&y), Ok(values.iter().sum()));
        assert_eq!(load::on(&device).reduce::<mix>(7, &y), Ok(mixed_in_order(&values, 7)), "{len}");
        assert!(panel.most_bytes.load(Relaxed) <= arrays + 4096, "{len}");
    }
}

#[test]
fn reductions_end_in_one_inbox_with_no_copy() {
    let (device, panel) = stand_in::device(Capabilities::ALL);
    panel.has_inboxes.store(true, Relaxed);
    for len in [1, 8200, 20_000] {
        let values = Vec::from_iter(0..len);
        let x = device.upload(&values).unwrap();
        assert_eq!(load::sum(&x), Ok(values.iter().sum()));
        assert_eq!(load::on(&device).reduce::<mix>(7, &x), Ok(mixed_in_order(&values, 7)), "{len}");
    }
    assert_eq!([&panel.inboxes, &panel.reads].map(|count| count.load(Relaxed)), [1, 0]);
}
