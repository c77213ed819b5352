//! Launches of kernels written in IR, on every device.

use super::kernels::{Add, Axpy, Count, Divide, Load};
use crate::{Argument, Device, Error, Launch};
use anykern_core::testing;

fn devices() -> Vec<Device> {
    let features = [
        ("cpu", cfg!(feature = "cpu")),
        ("cuda", cfg!(feature = "cuda")),
        ("opencl", cfg!(feature = "opencl")),
        ("wgpu", cfg!(feature = "wgpu")),
    ];
    let built: Vec<&str> = features.iter().filter(|(_, on)| *on).map(|(name, _)| *name).collect();
    testing::devices(&built).iter().map(|name| Device::open(name).unwrap()).collect()
}

#[test]
fn host_arrays_and_buffers_mix() {
    for device in devices() {
        let x: Vec<u32> = (0..1031).collect();
        let mut y = device.full::<u32, 1>(x.len(), 5).unwrap();
        let arguments = &mut [Argument::value(&3u32), Argument::read(&x), Argument::write(&mut y)];
        Launch::new().run::<Axpy>(arguments).unwrap();
        assert_eq!(
            y.to_vec().unwrap(),
            x.iter().map(|x| 5 + 3 * x).collect::<Vec<_>>(),
            "{device}"
        );
    }
}

#[test]
fn light_and_heavy_threads_reduce() {
    for device in devices() {
        for len in [1u32, 129, 4096, 9001] {
            let mut x: Vec<u32> = (0..len).collect();
            let (on, sum) = (Launch::on(&device), len * (len - 1) / 2);
            assert_eq!(on.sum::<Load, u32>(&mut [Argument::read(&x)]), Ok(sum), "{device}");
            assert_eq!(on.max::<Load, u32>(&mut [Argument::read(&x)]), Ok(len - 1), "{device}");
            assert_eq!(on.reduce::<Load, Add, u32>(7, &mut [Argument::read(&x)]), Ok(sum + 7));
            let arguments = &mut [Argument::value(&2u32), Argument::write(&mut x)];
            assert_eq!(on.sum::<Count, u32>(arguments), Ok(sum + 2 * len), "{device}");
            assert_eq!(on.reduce::<Count, Add, u32>(0, arguments), Ok(sum + 4 * len), "{device}");
            assert_eq!(on.collect::<Count, u32>(arguments), Ok((6..len + 6).collect()), "{device}");
        }
    }
}

#[test]
fn an_error_travels_with_the_data() {
    for device in devices() {
        let x = device.upload(&[1u32, 2, 0, 4]).unwrap();
        let [mut y, mut z] = [(); 2].map(|()| device.upload(&[8u32; 4]).unwrap());
        Launch::new().run::<Divide>(&mut [Argument::read(&x), Argument::write(&mut y)]).unwrap();
        let arguments = &mut [Argument::value(&1u32), Argument::read(&y), Argument::write(&mut z)];
        Launch::new().run::<Axpy>(arguments).unwrap();
        let error: Error = z.to_vec().unwrap_err();
        let text = "kernel `Divide` failed at divide.rs:7 in thread 2: cannot divide 8 by zero";
        assert_eq!(error.to_string(), text, "{device}");
        assert_eq!(x.to_vec().unwrap(), [1, 2, 0, 4]);
    }
}
