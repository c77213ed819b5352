use super::{assert_same, lengths, quick_devices, random};
use crate::devices;
use anykern::prelude::*;
use anykern::{Error, Number, algo};
use anykern_core::ir::Type;
use anykern_core::testing::Rng;

fn sorts_as_std<K: Number + Ord + std::fmt::Debug>(device: &Device, mut keys: Vec<K>) {
    let mut buffer = device.upload(&keys).unwrap();
    algo::sort(&mut buffer).unwrap();
    keys.sort();
    assert_same(&buffer.to_vec().unwrap(), &keys, device);
}

#[test]
fn keys_of_any_number_and_spread() {
    let spreads: [fn(&mut Rng) -> i32; 3] =
        [|rng| rng.bits() as i32, |rng| rng.value(Type::I32) as i32, |_| i32::MAX];
    for device in devices() {
        for len in lengths(&device, &[0, 1, 300, 5376, 5377, 40_000]) {
            let spreads = &spreads[..if len < 5000 { 1 } else { 3 }];
            spreads.iter().for_each(|spread| sorts_as_std(&device, random(len, spread)));
        }
    }
}

#[test]
fn keys_of_each_width() {
    for device in quick_devices() {
        for len in lengths(&device, &[2, 200, 17_000]) {
            sorts_as_std(&device, random(len, |rng| rng.bits() as i8));
            sorts_as_std(&device, random(len, |rng| rng.bits() as u16));
            sorts_as_std(&device, random(len, |rng| rng.bits() as u32));
            sorts_as_std(&device, random(len, |rng| rng.value(Type::I64) as usize));
        }
    }
}

#[test]
fn floats_have_their_total_order() {
    for device in quick_devices() {
        let mut keys = random(500, |rng| f32::from_bits(rng.value(Type::F32) as u32));
        let mut buffer = device.upload(&keys).unwrap();
        algo::sort(&mut buffer).unwrap();
        keys.sort_by(f32::total_cmp);
        let bits = |keys: Vec<f32>| keys.into_iter().map(f32::to_bits).collect::<Vec<_>>();
        assert_same(&bits(buffer.to_vec().unwrap()), &bits(keys), &device);
    }
}

#[test]
fn equal_keys_keep_the_order_of_their_values() {
    for device in devices() {
        for len in lengths(&device, &[200, 17_000]) {
            let keys = random(len, |rng| f64::from_bits(rng.value(Type::F64)));
            let mut values: Vec<_> = (0..len).map(|i| (i, i % 3 == 0)).collect();
            let mut expected = values.clone();
            expected.sort_by(|a, b| keys[a.0].total_cmp(&keys[b.0]));

            let mut buffer = device.upload(&keys).unwrap();
            algo::sort_by_key(&mut buffer, &mut values).unwrap();
            assert_same(&values, &expected, &device);
            let mut moved = buffer.to_vec().unwrap().into_iter().zip(values);
            assert!(moved.all(|(key, value)| key.to_bits() == keys[value.0].to_bits()), "{device}");
        }
    }
}

#[test]
fn keys_and_values_must_be_as_many() {
    let error = algo::sort_by_key(&mut [2.0, 1.0], &mut [(0_usize, true)]).unwrap_err();
    assert!(matches!(error, Error::Shape { .. }));
    assert!(
        error.to_string().contains("`keys` has shape [2] and `values` has shape [1]"),
        "{error}"
    );
}
