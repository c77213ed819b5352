use super::{numbers, quick_devices};
use crate::devices;
use anykern::{Error, Result, parallel};

#[test]
fn only_the_range_is_touched() -> Result<()> {
    let x = numbers(300);
    for device in devices() {
        #[expect(clippy::reversed_empty_ranges, reason = "it is a case")]
        for range in [0..300, 1..299, 8..9, 5..5, 9..2, 400..400] {
            let (mut host, mut buffer, mut expected) =
                (vec![7.0; 310], device.full([300], 7.0)?, vec![7.0; 310]);
            range.clone().for_each(|i| expected[i] = x[i] + i as f32);
            parallel!(for i in range {
                host[i] = x[i] + i as f32;
                buffer[i] = host[i];
            })?;
            assert_eq!((&host, &buffer.to_vec()?[..]), (&expected, &expected[..300]), "{device}");
        }
    }
    Ok(())
}

#[test]
fn indices_may_be_signed_inclusive_and_stepped() -> Result<()> {
    for device in quick_devices() {
        for (first, last, step) in [(-128_i8, 127, 1), (-100, 100, 7), (3, 3, 200), (1, 0, 1)] {
            let mut seen = vec![false; 256];
            parallel!(
                device = &device,
                for i in (first..=last).step_by(step) {
                    seen[usize::from(i as u8)] = true;
                }
            )?;
            let mut expected = vec![false; 256];
            (first..=last).step_by(step).for_each(|i| expected[usize::from(i as u8)] = true);
            assert_eq!(seen, expected, "{device}");
        }
    }
    Ok(())
}

#[test]
fn a_guard_may_keep_an_index_inside_a_shorter_array() -> Result<()> {
    for device in quick_devices() {
        let mut y = [0; 5];
        parallel!(
            device = &device,
            for i in 2..9 {
                if i >= 5 {
                    continue;
                }
                y[i] = i;
            }
        )?;
        assert_eq!(y, [0, 0, 2, 3, 4], "{device}");
    }
    Ok(())
}

#[test]
fn a_range_that_cannot_be_counted_is_an_error() {
    let device = &devices()[0];
    for step in [0, 1] {
        let outcome = parallel!(device = device, for _ in (0..=u64::MAX).step_by(step) {});
        assert!(matches!(outcome, Err(Error::Shape { .. })), "{outcome:?}");
    }
}
