use super::{lengths, quick_devices, random};
use anykern::{Error, algo};

#[test]
fn sums_and_extremes_of_integers() {
    for device in quick_devices() {
        for len in lengths(&device, &[1, 1000, 70_001]) {
            let x = random(len, |rng| rng.bits() as i16 / 64);
            let buffer = device.upload(&x).unwrap();
            let (least, greatest) = (*x.iter().min().unwrap(), *x.iter().max().unwrap());
            assert_eq!(algo::sum(&buffer), Ok(x.iter().fold(0, |sum, x| x.wrapping_add(sum))));
            assert_eq!((algo::min(&buffer), algo::max(&buffer)), (Ok(least), Ok(greatest)));
            assert_eq!(algo::arg_min(&buffer).ok(), x.iter().position(|&x| x == least));
            assert_eq!(algo::arg_max(&buffer).ok(), x.iter().position(|&x| x == greatest));
        }
    }
}

#[test]
fn the_index_of_an_extreme_passes_over_nan_and_tells_zeros_apart() {
    let (nan, infinity) = (f32::NAN, f32::INFINITY);
    let cases = [
        ([nan, 2.0, -1.0, -1.0, 2.0, -nan], (2, 1)),
        ([0.0, -0.0, 0.0, -0.0, nan, nan], (1, 0)),
        ([nan, -nan, nan, nan, nan, nan], (0, 0)),
        ([-nan, infinity, nan, infinity, nan, nan], (1, 1)),
        ([nan, -3.0, -infinity, -2.0, -2.5, nan], (2, 3)),
    ];
    for device in quick_devices() {
        for (x, (least, greatest)) in cases {
            let x = device.upload(&x).unwrap();
            assert_eq!(
                (algo::arg_min(&x), algo::arg_max(&x)),
                (Ok(least), Ok(greatest)),
                "{device}"
            );
        }
    }
}

#[test]
fn nothing_has_a_sum_but_no_extreme() {
    for device in quick_devices() {
        let nothing = device.zeros::<i16, 2>([3, 0]).unwrap();
        assert_eq!(algo::sum(&nothing), Ok(0));
        assert!(matches!(algo::min(&nothing), Err(Error::Empty { .. })));
        let error = algo::arg_max(&nothing).unwrap_err().to_string();
        assert!(error.contains("algo::arg_max"), "{error}");
    }
}
